"""The rule of the dual certificate: what it proves, what it must refuse, and that its constraints are true."""

import copy
import itertools
import json
import operator
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from flint import fmpq

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.checks.kernel import Verified, specialised
from lemmata.checks.kernel.gram import duals
from lemmata.checks.kernel.gram.duals import is_semidefinite, lowered, scaled_problem, with_definitions
from lemmata.checks.kernel.gram.homogeneity import scalable
from lemmata.checks.kernel.gram.irrational_names import irrational
from lemmata.checks.kernel.gram.lowering import ARITHMETIC
from lemmata.checks.kernel.gram.measures import NotLinearError, Vector, as_measure
from lemmata.checks.provers.core.dual_proofs import dual_proof
from lemmata.numerics import TRUE, Budget, Evaluator, linear_algebra, reals
from lemmata.theorems import (
    FAMILIES,
    FLOOR,
    Choice,
    ClaimError,
    Realisation,
    class_of,
    from_table,
    read_statement,
    term_reader,
)
from tests.support.certificates import check_dual, check_partial

ALLOWANCE = 2e9
V = "vector(d)"
SORTS = {"f": "convex(d)", "x": V, "y": V}
SMOOTH = {"L": "positive", "f": "smooth_convex(d, L)"}


def table(then, given=(), let=None, sequence=None, **sorts):
    """`sequence` maps a name to its start and its next term."""
    sequences = {name: {"start": start, "next": following} for name, (start, following) in (sequence or {}).items()}
    return {"for": sorts, "given": list(given), "then": then, "let": let or {}, "sequence": sequences}


def statement(then, given=(), **rest):
    return read_statement(table(then, given, **(SORTS | rest)))


def proof(claim, vacuous=False):
    found = dual_proof(claim, ALLOWANCE, vacuous)
    return found if isinstance(found, Verified) else None


def accepts(claim, certificate):
    try:
        return check_dual(claim, certificate).verdict
    except ClaimError:
        return None


def method(then, following, given=(), **rest):
    rest = {"let": {"xs": "argmin(f)"}, "sequence": {"x": ("x0", following)}} | rest
    return table(then, given, x0=V, **rest)


DESCENT, NEAR = "x[t] - grad(f, x[t])/L", ["norm(x0 - xs) <= R"]
# Each bound is attained at c = 1.
TIGHT = {
    "gradient descent": method("f(x[3]) - f(xs) <= c*L*R**2/14", DESCENT, NEAR, R="positive", **SMOOTH),
    "its gradient": method("norm(grad(f, x[3])) <= c*L*R/4", DESCENT, NEAR, R="positive", **SMOOTH),
    "a long step": method("f(x[1]) - f(xs) <= c*L*norm(x0 - xs)**2/8", "x[t] - 1.5*grad(f, x[t])/L", **SMOOTH),
    "a contraction": method(
        "norm(x[2] - xs) <= c*norm(x0 - xs)/4", "x[t] - grad(f, x[t])/2", f="smooth_strongly_convex(d, 1, 3)"
    ),
    "proximal point": method(
        "12*h*(f(x[3]) - f(xs)) <= c*norm(x0 - xs)**2", "prox(f, x[t], h)", f="convex(d)", h="positive"
    ),
    "proximal gradient": method(
        "F(x[2]) - F(xs) <= c*L*norm(x0 - xs)**2/8",
        "prox(g, x[t] - grad(f, x[t])/L, 1/L)",
        let={"F": "f + g", "xs": "argmin(F)"},
        g="convex(d)",
        **SMOOTH,
    ),
    "projected gradient": method(
        "f(x[2]) - f(xs) <= c*L*norm(x0 - xs)**2/8",
        "proj(C, x[t] - grad(f, x[t])/L)",
        let={"xs": "argmin(f + C)"},
        C="indicator(d)",
        **SMOOTH,
    ),
    "subgradient": method(
        "min(f(x[j]) for j in range(0, 4)) - f(xs) <= c*M*R/2",
        "x[t] - R/(2*M)*grad(f, x[t])",
        NEAR,
        R="positive",
        M="positive",
        f="lipschitz_convex(d, M)",
    ),
    "not convex": table("norm(grad(f, x))**2 <= c*2*L*(f(x) - f(argmin(f)))", L="positive", f="smooth(d, L)", x=V),
    "a random step": method(
        "E(norm(x[2] - xs)**2) <= c*(13/32)**2*norm(x0 - xs)**2",
        "x[t] - grad(f, x[t])/(2 + 2*i[t])",
        i="uniform(2)",
        f="smooth_strongly_convex(d, 1, 3)",
    ),
}


def with_factor(claim, c):
    return claim | {"let": claim["let"] | {"c": c}}


@pytest.mark.parametrize("name", TIGHT)
def test_a_tight_bound_is_proved_and_a_shaved_one_is_not(name):
    tight, shaved = (read_statement(with_factor(TIGHT[name], c)) for c in ("1", "0.999999"))
    found = proof(tight)
    assert found.verdict == "proved"
    assert proof(shaved) is None
    with pytest.raises(ClaimError, match="no contradiction"):
        check_dual(shaved, found.certificate)


@pytest.mark.parametrize(("L", "R"), [("1", "1"), ("1e6", "1"), ("1e-6", "1"), ("1", "1e6"), ("1", "1e-6")])
@pytest.mark.parametrize(("c", "verdict"), [("1", "proved"), ("0.99", "violated")])
def test_units_do_not_change_a_verdict(L, R, c, verdict):
    let = {"xs": "argmin(f)", "L": L, "R": R}
    claim = method(f"f(x[2]) - f(xs) <= {c}*L*R**2/10", DESCENT, NEAR, let=let, f="smooth_convex(d, L)")
    assert lm.check(from_table({"id": "scaled", **claim}), effort="quick").verdict == verdict


class Explicit:
    """A statement at random explicit functions, with the values of the unknowns that its probes determine."""

    def __init__(self, claim, probes, rng, size, zero=False):
        self.rng, self.size, self.zero = rng, size, zero
        self.read = term_reader(claim, {})
        self.lowering = lowered(claim, {}, Budget(ALLOWANCE)).lowering
        while not self._draw(claim):
            pass
        pairs = [(self.form(text), self.value(text)) for text in probes]
        unknowns = self.lowering.unknowns
        vectors = [(x.coefficients(), value) for x, value in pairs if isinstance(x, Vector)]
        self.U = np.column_stack(
            [self._solve([(x, value[i]) for x, value in vectors], unknowns.vectors) for i in range(size)]
        )
        self.F = linear_algebra.zeros(unknowns.numbers)
        numbers = [(as_measure(x), value) for x, value in pairs if not isinstance(x, Vector)]
        self.F = self._solve([(x.numbers(), value - self.measured(x)) for x, value in numbers], unknowns.numbers)

    def _random(self, *shape):
        entries = [fmpq(0 if self.zero else self.rng.randint(-6, 6), 4) for _ in range(int(np.prod(shape)))]
        return np.array(entries, dtype=object).reshape(shape)

    def _draw(self, claim):
        choices = {}
        for name, f in claim.functions.items():
            fits = [key for key in FAMILIES if key in class_of(f).families]
            fits = [key for key in fits if FAMILIES[key].proximal or not claim.uses("prox")]
            placed = ("centre",) * (not choices) + ("tilt",) * (len(claim.functions) > 1) + ("level",)
            choices[name] = Choice(self.rng.choice(fits), placed)
        self.realisation = own = Realisation(claim, choices)
        self.evaluator = Evaluator(ARITHMETIC, own.statement.sequences, dict.fromkeys(own.statement.sizes, self.size))
        values = {}
        for name, x in own.statement.variables.items():
            value = self._random(*self.evaluator.integers(x.shape, self.evaluator.root)[0])
            values[name] = np.asarray(abs(value), dtype=object) if x.sort == "nonnegative" else value
        if len(claim.functions) > 1:  # the sum is 2*f + g
            values["g_tilt"] = -2 * values["f_tilt"]
        self.evaluator.bind(values)
        return all(self.evaluator.value(term).data[0] == TRUE for term in own.statement.given)

    @staticmethod
    def _solve(equations, count):
        A = linear_algebra.zeros(len(equations), count)
        for row, (coefficients, _) in zip(A, equations, strict=True):
            row[list(coefficients)] = list(coefficients.values())
        assert linear_algebra.rank(A) == count, "the probes leave an unknown open"
        found = linear_algebra.solve(A, np.array([value for _, value in equations], dtype=object))
        assert found is not None, "no values of the unknowns give the probes theirs"
        return found

    def form(self, text):
        return self.lowering.value(self.read(text), self.lowering.evaluator.root)

    def value(self, text):
        """None where there is none."""
        value = self.evaluator.value(self.realisation.realised(self.read(text)))
        return value.data[..., 0][()] if value.fault is None else None

    def measured(self, measure):
        def vector(u):
            return sum(c * self.U[place] for place, c in u.coefficients().items())

        products = sum(c * (vector(u) @ vector(v)) for (u, v), c in measure.products.items())
        return measure.constant + products + sum(c * self.F[place] for place, c in measure.numbers().items())

    def meets(self, constraint):
        return reals.sign(self.measured(constraint.measure)) >= constraint.strict


def probes_at(*points, of="f"):
    return [text for x in points for text in (x, f"{of}({x})", f"grad({of}, {x})")]


STEPS = {"z": ("x", "z[t] - grad(f, z[t])/2 + (y - z[t])/3")}
ALONE = probes_at("y", "z[0]", "z[1]", "z[2]", "argmin(f)")
PROXIMAL = [*ALONE, *probes_at("prox(f, z[1], 1/2)", "prox(3*f, y)")]
PROJECTED = "proj(g, x - grad(f, x))"
SETTINGS = {
    "smooth": ({"f": "smooth(d, 2)"}, ALONE),
    "smooth_convex": ({"f": "smooth_convex(d, 2)"}, PROXIMAL),
    "smooth_strongly_convex": ({"f": "smooth_strongly_convex(d, 1/2, 3)"}, PROXIMAL),
    "one curvature": ({"f": "smooth_strongly_convex(d, 2, 2)"}, PROXIMAL),
    "convex": ({}, PROXIMAL),
    "strongly_convex": ({"f": "strongly_convex(d, 1/2)"}, PROXIMAL),
    "lipschitz_convex": ({"f": "lipschitz_convex(d, 3)"}, PROXIMAL),
    "a tilted sum": (
        {"f": "smooth_convex(d, 2)", "g": "convex(d)"},
        [*probes_at("argmin(2*f + g)", "x"), *probes_at("y", "prox(g, x, 3)", of="g"), "g(argmin(2*f + g))"],
    ),
    "a set": (
        {"f": "smooth(d, 2)", "g": "indicator(d)"},
        [*probes_at("argmin(2*f + g)", "x", PROJECTED), "y", "proj(g, y)", f"(f + g)({PROJECTED})"],
    ),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_the_inequalities_of_a_class_hold_on_explicit_functions(name):
    sorts, probes = SETTINGS[name]
    claim = statement(" and ".join(f"{text} == {text}" for text in probes), sequence=STEPS, **sorts)
    rng, checked = random.Random(name), 0
    with ARITHMETIC.active():
        for size, zero in ((1, True), (1, False), (1, False), (2, False), (3, False)):
            at = Explicit(claim, probes, rng, size, zero)
            for f in at.lowering.functions.values():
                for kind, first, second in itertools.product(f.texts(), f.points, f.points):
                    if (kind != FLOOR or second.role == "least") and (own := f.inequality(kind, first, second)):
                        assert at.meets(own), (f.name, kind, first.name(), second.name())
                        checked += 1
    assert checked >= 50


ATOMS = ("f(x)", "f(y)", "x @ y", "a", "grad(f, x) @ y", "1", "0", "E(i[0]*a + f(x if i[1] == 0 else y))")
LENGTHS = ("norm(x)", "norm(x - y)", "norm(y)", "sqrt(a)", "sqrt(f(x) - f(y))", "1", "0")
SHAPES = ("{} + {}", "{} - {}", "-2*{}", "{}/3", "abs({})", "min({}, {})", "max({}, {})", "0*{}", "{}**2")


def random_number(rng, atoms, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(atoms)
    return f"({rng.choice(SHAPES).format(*(random_number(rng, atoms, depth - 1) for _ in range(2)))})"


def random_condition(rng, depth):
    if depth and rng.random() < 0.6:
        shape = rng.choice(("({}) and ({})", "({}) or ({})", "not ({})"))
        return shape.format(*(random_condition(rng, depth - 1) for _ in range(2)))
    if rng.random() < 0.1:
        return rng.choice(("x == y", "x != y", "x == 0", "0 != y"))
    atoms, sign = rng.choice((ATOMS, LENGTHS)), rng.choice(("<", "<=", ">", ">=", "==", "!="))
    return f"{random_number(rng, atoms, 2)} {sign} {random_number(rng, atoms, 1)}"


def test_the_cases_of_a_condition_say_when_it_holds_and_when_it_fails():
    probes, rng, seen = [*probes_at("x", "y"), "a"], random.Random(0), Counter()
    claim = statement(" and ".join(f"{text} == {text}" for text in probes), a="real", i="uniform(3)")
    with ARITHMETIC.active():
        for size, zero in ((1, True), *((1, False),) * 4, (2, False)):
            at = Explicit(claim, probes, rng, size, zero)
            for _ in range(70):
                text = random_condition(rng, 2)
                lowering = lowered(claim, {}, Budget(ALLOWANCE)).lowering
                try:
                    failing = lowering.failures(at.read(text))
                    holding = lowering.truth(at.read(text), lowering.evaluator.root)
                except NotLinearError:
                    continue
                fails, holds = (any(all(map(at.meets, case)) for case in cases) for cases in (failing, holding))
                if (truth := at.value(text)) == 0:  # two roots are too close to order
                    continue
                seen[truth] += 1
                assert fails or truth == TRUE, text
                assert truth is None or holds == (truth == TRUE), text
                assert "sqrt" in text or fails != holds, text
    assert len(seen) == 3 and min(seen.values()) >= 10


FUNCTIONS = {"g": "sequence(convex(d))"}
SET = {"C": "indicator(d)"}
CLOSE = "sqrt(2)**2 - 2"  # a ball around 0
SHIFTED = "norm({}*x - {}*y) <= 2*norm(x - y)"  # false unless the two factors are equal
ROOTS = {"sequence": {"a": ("sqrt(2)", "a[t] + 1e-300")}}
# A conclusion, what makes it true, and what makes it false or leaves it no value. `as_given` makes those hypotheses.
GUARDS = {
    "strictness": ("norm(x)**2 {} 0", ">=", ">", {}),
    "a strict hypothesis": ("f(x) > f(y)", "f(x) > f(y)", "f(x) >= f(y)", {"as_given": True}),
    "a negated hypothesis": ("f(x) > f(y)", "not f(x) <= f(y)", "not f(x) < f(y)", {"as_given": True}),
    "a disjunction": ("f(x) > 0", "f(x) > 1 or f(x) > 2", "f(x) > 1 or f(y) > 2", {"as_given": True}),
    "a maximum": ("f(x) <= 0", "max(f(x), f(y)) <= 0", "min(f(x), f(y)) <= 0", {"as_given": True}),
    "a dropped hypothesis": ("x == 0", "norm(x) <= 0", "x <= 0", {"as_given": True}),
    "another norm": ("norm(x) <= 1", "norm(x, 2) <= 1", "norm(x, 3) <= 1", {"as_given": True}),
    "a negative radius": ("{}*norm(x) <= norm(y)", "-1", "1", {}),
    "a root": ("sqrt({}) >= 0", "f(x) - f(argmin(f))", "f(x) - f(y)", {}),
    "a sum of roots": ("x != 0", "norm(x) + norm(2*x) > 0", "norm(x) + norm(y) > 0", {"as_given": True}),
    "a root times 0": ("0*sqrt({}) == 0", "x @ x", "x @ y", {}),
    "a squared root": ("sqrt({0})**2 == {0}", "x @ x", "x @ y", {}),
    "a squared maximum": ("max(norm(x), {}*norm(y))**2 >= 4*norm(y)**2", "2", "-2", {}),
    "a division": ("0*(f(x)/{}) == 0", "2", "0", {}),
    "a division by a ball": ("0*(f(x)/({})) == 0", "sqrt(2)", CLOSE, {}),
    "a division by an unknown": ("0*(1/{}) == 0*f(x)", "2", "f(x)", {}),
    "a ball's sign": ("({})*norm(x)**2 >= 0", "sqrt(2) - 1.414", f"{CLOSE} - 1e-300", {}),
    "a ball's order": ("f(x) - f(x) <= {}", "sqrt(2) - 1.414", f"{CLOSE} - 1e-300", {}),
    "two irrational numbers": (SHIFTED.format("sqrt(2)", "{}"), "sqrt(2)", "sqrt(2 + 1e-300)", {}),
    "an irrational mean": (
        "norm((sqrt(2)*x + sqrt(3)*y)/({}) - y) <= norm(x - y)",
        "sqrt(3) + sqrt(2)",
        "sqrt(3) + sqrt(2) + 1e-300",
        {},
    ),
    "two irrational terms": (SHIFTED.format("a[1]", "a[{}]"), "2 - 1", "0", ROOTS),
    "two irrational draws": (
        "norm(E(a[i[0]]*x - a[{}]*y)) <= 2*norm(x - y)",
        "i[0]",
        "0",
        {"i": "uniform(2)", **ROOTS},
    ),
    "an irrational term of each run": (
        "norm(E((1 - 2*i[0])*({}*x))) == 0",
        "sqrt(2)",
        "a[0]",
        {"i": "uniform(2)", "sequence": {"a": ("sqrt(2) + i[0]", "a[t]")}},
    ),
    "a branch": ("(f(x) if {} else 1/0) == f(x)", "1 < 2", "f(x) < 2", {}),
    "an order of reading": ("{}", "0*f(x) == 0 or f(x/0) == 0", "f(x/0) == 0 or 0*f(x) == 0", {}),
    "an index": ("0*g[{}](x) == 0", "0", "-1", FUNCTIONS),
    "an index in a sum": ("norm(prox(f + 0*g[{}], x)) >= 0", "0", "-1", FUNCTIONS),
    "a step": ("norm(z[{}]) >= 0", "0", "-1", {"sequence": STEPS}),
    "an input": ("norm(u[{}]) >= 0", "1", "-1", {"u": "sequence(vector(d))"}),
    "an empty range": ("0*min(f(x) for j in range(0, {})) == 0", "1", "0", {}),
    "an empty sum": ("F(x/{}) == 0", "1", "0", {"let": {"F": "sum(g[j] for j in range(0, 0))"}, **FUNCTIONS}),
    "a proximal step": ("norm(prox(f, x, {})) >= 0", "1", "0", {}),
    "two proximal steps": ("prox(f, x, 1) == prox(f, x, {})", "2/2", "2", {}),
    "two weights": ("argmin(f + g[0]) == argmin({}*g[0] + f)", "1", "2", FUNCTIONS),
    "two terms": ("g[0](x) == g[{}](x)", "1 - 1", "1", FUNCTIONS),
    "a kink": ("grad({}, argmin({})) == 0", "s", "f", {"s": "smooth(d, 1)"}),
    "a kink under prox": ("prox({0}, x) == x - grad({0}, prox({0}, x))", "s", "f", {"s": "smooth_convex(d, 1)"}),
    "a member of a sum": ("f(argmin({})) <= f(x)", "2*f", "f + g[0]", FUNCTIONS),
    "a set's value": ("C({}) == 0", "proj(C, x)", "x", SET),
    "a set's point": ("{} in C", "argmin(f + C)", "argmin(f)", SET),
    "a set under or": ("x in C", "x in C", "x in C or y in C", {"as_given": True, **SET}),
    "the origin": ("norm({}) == 0", "x - x", "argmin(f)", {}),
    "a tilt": ("grad(s, argmin({})) == 0", "s", "s + f", {"s": "smooth_convex(d, 1)"}),
    "a tilted slope": ("norm(grad(s, argmin(s + f))) <= {}", "1", "0.9", {"s": "lipschitz_convex(d, 1)"}),
    "a unit vector": ("norm({}) <= 1", "u", "x", {"u": "unit(d)"}),
    "a simplex": ("norm({}) >= 1", "u", "p", {"u": "unit(d)", "p": "simplex(d)"}),
    "a natural number": ("k {} 0", ">=", ">", {"k": "natural"}),
    "a sort of an input": ("{}[2] >= 0", "p", "q", {"p": "sequence(positive)", "q": "sequence(real)"}),
    "the dimension": ("{}*norm(x)**2 <= norm(x)**2", "1", "d", {}),
    "two dimensions": ("norm({}) <= norm(x)", "-x", "u", {"u": "vector(1)"}),
    "a scalar beside a vector": ("norm(x + {}) == norm(x)", "zeros(d)", "1", {}),
    "two draws": ("E(i[0]*i[{}]) == 1/2", "0", "1", {"i": "uniform(2)"}),
    "one bad draw": ("E(0/(i[0] - {})) == 0", "2", "1", {"i": "uniform(2)"}),
    "a definition times 0": ("h == 0", "2*h == 0", "0*h == 0", {"as_given": True, "h": "real"}),
    "a definition by a square": ("h == 2", "2*h == 4", "h*h == 4", {"as_given": True, "h": "real"}),
    "a scaled number": ("R*norm(x)**2 <= {}*norm(x)**2", "R", "1", {"R": "positive"}),
    "two scaled numbers": ("R <= {}", "2*R", "2*S", {"R": "positive", "S": "positive"}),
    "a scaled curvature": ("norm(grad(f, x) - grad(f, y)) <= {}*norm(x - y)", "L", "1", SMOOTH),
    "a scaled step": ("prox(f, x, {}) == prox(f, x)", "1", "R", {"R": "positive"}),
    "a scaled count": ("E({}[0]) == 0", "j", "i", {"R": "positive", "i": "uniform(floor(R))", "j": "uniform(1)"}),
}


def guarded(name, filling):
    then, _, _, rest = GUARDS[name]
    rest = dict(rest)
    if rest.pop("as_given", False):
        return statement(then, [filling], **rest)
    return statement(then.format(filling, filling), **rest)


@pytest.mark.parametrize("name", GUARDS)
def test_a_guard_refuses_the_false_neighbour_of_a_true_claim(name):
    true, false = (guarded(name, filling) for filling in GUARDS[name][1:3])
    found = proof(true)
    assert found.verdict == "proved"
    assert proof(false) is None
    positive = [name for name, x in false.variables.items() if x.sort == "positive"]
    forged = [found.certificate["cases"], [], [{"0": "0"}], [{"0": "1"}], [{"0": "1"}] * 2]
    for cases, scaled, vacuous in itertools.product(forged, {(), tuple(positive)}, (False, True)):
        assert not accepts(false, {"kind": "dual", "scaled": scaled, "cases": cases, "vacuous": vacuous})


@pytest.mark.parametrize(("sort", "start"), [("uniform(2)", "t[0] + 0*f(x)"), ("real", "t")])
def test_a_sequence_that_starts_from_a_variable_named_t_is_not_taken_to_be_constant(sort, start):
    assert proof(statement("E(z[0]) <= 0.1", t=sort, sequence={"z": (start, "z[t]")})) is None


@pytest.mark.parametrize("given", ["h*A == B", "2*h == inf", "h*x == y", "x/h == 1"])
def test_only_an_equation_of_finite_numbers_defines_one(given):
    assert with_definitions(statement("h > 0", [given], h="real", A="matrix(d, d)", B="matrix(d, d)"), {}) == {}


def test_an_exists_is_refused():
    claim = read_statement(table("f(x) <= f(x)", **SORTS) | {"exists": {"c": "positive"}})
    with pytest.raises(ClaimError, match="exists"):
        check_dual(claim, {"scaled": [], "cases": []})


@pytest.mark.parametrize(
    ("then", "names"),
    [
        ("f(x) - f(y) <= L*R**2", ["L", "R"]),
        ("f(x) - f(y) <= L*R**2 and norm(x) <= 1", ["L"]),
        ("f(x) - f(y) <= L*R**2 and norm(x) <= R", ["L", "R"]),
        ("L <= R", ["L"]),
        ("L*R <= 1", ["L"]),
        ("L + 1 <= R", []),
        ("exp(L) <= 2*R", []),
        ("L**R <= 2", []),
        ("norm(x, L) <= R", ["R"]),
        ("prod(L for j in range(0, 2)) <= R", []),
        ("sum(R for j in range(0, floor(L))) <= 2*R", ["R"]),
    ],
)
def test_only_what_is_homogeneous_is_scaled(then, names):
    assert scalable(statement(then, R="positive", **SMOOTH), ["L", "R"]) == names


@pytest.mark.parametrize("sort", ["real", "nonnegative", "natural"])
def test_only_a_positive_number_is_scaled(sort):
    with ARITHMETIC.active(), pytest.raises(ClaimError, match="cannot be scaled"):
        scaled_problem(statement("R > 0", R=sort), ["R"], Budget(ALLOWANCE))


@pytest.mark.parametrize(("bound", "verdict"), [("<", "vacuous"), ("<=", None)])
def test_vacuity_needs_a_contradiction_in_the_hypotheses_alone(bound, verdict):
    claim = statement("f(x) <= f(argmin(f))", [f"f(x) {bound} f(argmin(f))"])
    assert getattr(proof(claim, vacuous=True), "verdict", None) == verdict
    assert accepts(claim, proof(claim).certificate) == "proved"
    assert verdict or not accepts(claim, proof(claim).certificate | {"vacuous": True})


@pytest.mark.parametrize(("point", "verdict"), [("argmin(s)", "proved"), ("argmin(s + f)", None), ("y", None)])
def test_only_a_minimiser_lies_below_a_floor(point, verdict):
    claim = statement(f"s({point}) <= s(x)", s="smooth(d, 1)")
    assert accepts(claim, {"scaled": [], "cases": [{"0": "1", f"s: {FLOOR} at 1, 0": "1"}]}) == verdict


def test_a_tilted_function_has_no_floor():
    let = {"u": "argmin(s + f)", "v": "argmin(s)"}
    claim = statement("s(u) + grad(s, u) @ (v - u) >= s(v)", let=let, s="smooth(d, 1)")
    with pytest.raises(ClaimError, match="only a minimiser"):
        check_dual(claim, {"scaled": [], "cases": [{"0": "1", f"s: {FLOOR} at 0, 1": "1"}]})


def test_a_negative_multiplier_is_refused():
    claim = statement("f(x) <= f(argmin(f))")
    for weight in ("-1", "1/-1"):
        assert not accepts(claim, {"scaled": [], "cases": [{"0": "1", "f: convexity at 1, 0": weight}]})


@pytest.mark.parametrize(
    ("rows", "answer"),
    [
        ([[0, 0], [0, 0]], True),
        ([[1, 1], [1, 1]], True),
        ([[0, 1], [1, 0]], False),
        ([[0, 1], [1, 5]], False),
        ([[-1, 1], [1, -1]], False),
        ([[1, 1], [1, 1 - fmpq(1, 10**400)]], False),
    ],
)
def test_semidefiniteness_has_no_tolerance(rows, answer):
    with ARITHMETIC.active():
        assert is_semidefinite(np.array([[fmpq(x) for x in row] for row in rows], dtype=object)) is answer


def test_a_rational_function_is_a_number_just_if_it_is_one_at_random_points():
    rng, constants = random.Random(0), 0
    operations = (operator.add, operator.sub, operator.mul, lambda a, b: a * reals.reciprocal(b))
    for _ in range(300):
        # Each expression is held by names, and at two points.
        known = [(irrational(place), *(fmpq(rng.getrandbits(60)) for _ in range(2))) for place in (0, 2)]
        known.append((fmpq(2, 3),) * 3)
        for _ in range(6):
            left, right = rng.choice(known), rng.choice([own for own in known if own[1]])
            known.append(tuple(map(rng.choice(operations), left, right, strict=True)))
            found, here, there = known[-1]
            assert (found if isinstance(found, fmpq) else None) == (here if here == there else None)
            constants += here == there
    assert 200 < constants < 1000


def test_work_is_charged_for_a_range_whose_body_is_remembered(monkeypatch):
    monkeypatch.setattr(duals, "ALLOWANCE", 1e6)
    with pytest.raises(ClaimError, match="more work"):
        check_dual(statement("0*sum(f(x) for j in range(0, 20000)) == 0"), {"scaled": [], "cases": []})


def test_a_drawn_number_is_enclosed_before_it_grows_too_long():
    claim = statement("E(z[16]) > 0", i="uniform(2)", sequence={"z": ("(1 + i[0])/3", "z[t]**2")})
    found = proof(claim)
    lowering = found.grounds.lowering
    assert found.verdict == "proved"
    assert not isinstance(lowering.value(claim.then.parts[0], lowering.evaluator.root), fmpq)


JUNK = (None, True, -1, 1.5, "", "0", "-1", "1/0", "nan", "9" * 400, "²", "L", [], [[]], ["L", "L"], {}, {"0": "1"})


def damaged(data):
    """Each way to replace, remove or rename one part of some plain data."""
    yield from JUNK
    for key in list(data) if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        without = copy.copy(data)
        value = without.pop(key)
        yield without
        for other in damaged(value):
            changed = copy.copy(data)
            changed[key] = other
            yield changed
        if isinstance(key, str):
            names = ("7", "-1", "", f"g{key}", f"{key}, 0", f"{key[:-1]}9", f"{key[:-1]}-1", key.replace("at", "of"))
            yield from (without | {name: value} for name in names)


def test_a_damaged_certificate_is_refused_or_is_still_a_proof():
    claim = method("f(x[1]) - f(xs) <= c*L*R**2/6", DESCENT, NEAR, R="positive", **SMOOTH)
    tight, shaved = (read_statement(with_factor(claim, c)) for c in ("1", "0.999999"))
    verdicts = Counter()
    for certificate in damaged(proof(tight).certificate | {"vacuous": False}):
        verdicts[verdict := accepts(tight, certificate)] += 1
        assert not verdict or not accepts(shaved, certificate), certificate
    assert verdicts.keys() == {None, "proved"}
    assert verdicts[None] > 2 * verdicts["proved"]


def test_a_partial_proof_needs_the_certificate_of_each_horizon():
    claim = read_statement(method("f(x[k]) - f(xs) <= L*norm(x0 - xs)**2/(4*k + 2)", DESCENT, k="natural", **SMOOTH))
    proofs = [proof(specialised(claim, {"k": k})).certificate for k in range(3)]
    check_partial(claim, {"up_to": {"k": 2}, "proofs": proofs})
    for up_to, listed in (({"k": 3}, proofs), ({"k": 1}, proofs), ({"k": 2}, proofs[::-1]), ({"L": 1}, proofs[:1])):
        with pytest.raises(ClaimError):
            check_partial(claim, {"up_to": up_to, "proofs": listed})


def test_a_stored_result_replays_for_its_own_claim_and_verdict_only(cli):
    Path("claims.toml").write_text(from_table({"id": "descent", **with_factor(TIGHT["its gradient"], "1")}).to_toml())
    assert cli("check", "claims.toml", "--jobs", "1").status == 0
    assert cli("replay", "lemmata-report/results.json").status == 0
    (entry,) = json.loads(Path("lemmata-report/results.json").read_text())["results"]
    assert (entry["verdict"], entry["certificate"]["kind"]) == ("proved", "dual")
    assert replay_entry(entry | {"claim": with_factor(entry["claim"], "0.999999")}).accepted is False
    assert replay_entry(entry | {"verdict": "vacuous"}).accepted is False
