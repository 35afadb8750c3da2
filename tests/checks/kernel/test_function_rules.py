"""The rules about functions and inputs: their truths at explicit functions, their guards, and whole certificates."""

import itertools
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import lemmata as lm
from lemmata.checks.kernel import Outcome, examine
from lemmata.checks.kernel.proofs.checker import Kernel
from lemmata.checks.kernel.proofs.definedness import is_exact
from lemmata.checks.kernel.proofs.function_rules import of_class, of_optimum
from lemmata.checks.kernel.proofs.syntax import equal
from lemmata.checks.provers.core.prove import Prover
from lemmata.checks.records.hints import Hints
from lemmata.checks.search.admissible_instances import sampled
from lemmata.numerics import Budget
from lemmata.theorems import (
    FAMILIES,
    Choice,
    ClaimError,
    Kind,
    Realisation,
    apply,
    as_instance,
    class_of,
    constant,
    is_apply,
    number,
    read_statement,
    rewrite,
    statement_table,
    substitute,
    term_reader,
)
from tests.checks.kernel.test_proof_rules import ABSURD, cited, lemma, step, table, text
from tests.checks.kernel.test_proof_soundness import changed, damage, field_of, paths
from tests.support.certificates import check_proof
from tests.support.paths import TESTS

CLASSES = {
    "convex": "convex(d)",
    "strong": "strongly_convex(d, mu)",
    "lipschitz": "lipschitz_convex(d, M)",
    "smooth": "smooth(d, L)",
    "smooth convex": "smooth_convex(d, L)",
    "smooth strong": "smooth_strongly_convex(d, mu, L)",
}
PLAIN = {
    **dict.fromkeys(("a", "mu", "M"), "nonnegative"),
    **dict.fromkeys("xy", "vector(d)"),
    **{"L": "positive", "h": "positive", "b": "real", "k": "natural", "r": "integer"},
}

# Explicit instances

GRID = [Fraction(x) for x in ("-2", "-1", "-1/2", "0", "1/2", "1", "3")]
POOLS = {"size": [1, 1, 2], "natural": [0, 1, 2, 3], "integer": [-1, 0, 1, 2], "nonnegative": GRID[3:]}
POOLS["positive"] = GRID[4:]


def realised(rng, statement, placed):
    def choice(f):
        fitting = [name for name in FAMILIES if name in class_of(f).families]
        explicit = [name for name in fitting if FAMILIES[name].proximal or not statement.uses("prox")]
        return Choice(rng.choice(explicit), placed(f))

    return Realisation(statement, {name: choice(f) for name, f in statement.functions.items()}).statement


def drawn(rng, statement):
    """Small values, with zeros and ties."""
    whole = {name: rng.choice(POOLS[x.sort]) for name, x in statement.universals.items() if x.type.kind is Kind.INTEGER}
    values = dict(whole)
    for name, x in statement.universals.items():
        shape = [int(constant(substitute(size, {n: number(v) for n, v in whole.items()}))) for size in x.shape]
        pool = [0, 0, 0, 1, Fraction(-1, 2)] if name.endswith("tilt") else POOLS.get(x.sort, GRID)
        values.setdefault(
            name, np.array([rng.choice(pool) for _ in np.ndindex(*shape)], object).reshape(shape).tolist()
        )
    return values


def outcomes(statement, placed=lambda f: ("centre", "tilt", "level"), kinds=3, count=6, adjust=dict):
    rng, found = random.Random(str(statement.then)), Counter()
    for own in (realised(rng, statement, placed) for _ in range(kinds)):
        found.update(examine(own, as_instance(own, adjust(drawn(rng, own))), rungs=[0]).outcome for _ in range(count))
    return found


def assert_true(statement, **options):
    found = outcomes(statement, **options)
    assert not found[Outcome.VIOLATED] + found[Outcome.UNDEFINED], (str(statement.then), found)
    return found[Outcome.HOLDS]


def about(given=(), **sorts):
    statement = read_statement(table("0 < 1", given, PLAIN | sorts))
    return statement, term_reader(statement, {})


def proved(statement, truth, rule, name="", also=(), **terms):
    """The statement of a truth that the kernel draws by one rule, from the hypotheses and from `also`."""
    statement = replace(statement, then=truth)
    steps = [*(step(str(h), "given") for h in statement.given), *also]
    last = step(str(truth), rule, cites=range(1, len(steps) + 1), name=name, **terms)
    assert check_proof(statement, {"steps": [*steps, last]}).verdict == "proved"
    return statement


@pytest.mark.parametrize("sort", CLASSES.values())
def test_the_inequalities_of_a_class_hold(sort):
    statement, read = about(f=sort)
    for name in class_of(read("f")).inequalities:
        truth = of_class(read("f"), name, read("x"), read("y"))
        own = proved(statement, truth, "class", name, f="f", x="x", y="y")
        assert assert_true(own, kinds=5)
        assert assert_true(own, adjust=lambda values: values | {"mu": values["L"], "M": 0})


def optimal_truths(F, point, **sorts):
    """Each truth about the point, at another that is in the set if there is one."""
    mention = [f"{point} == {point}"] * point.startswith("argmin")
    statement, read = about(mention + ["proj(C, y) in C"] * ("C" in F), **sorts)
    other = "proj(C, y)" if "C" in F else "y"
    inside = [step(f"{point} in C", "optimum", name="membership", of=point)] * ("C" in F)
    for name, truth in of_optimum(read(point)).items():
        yield proved(statement, truth(read(other)), "optimum", name, inside, of=point, x=other), read


@pytest.mark.parametrize("sort", CLASSES.values())
@pytest.mark.parametrize("F", ["f", "a*f"])
def test_what_is_said_of_the_minimiser_of_one_function_holds(F, sort):
    for statement, _ in optimal_truths(F, f"argmin({F})", f=sort):
        assert assert_true(statement, placed=lambda f: ("centre", "level"))


@pytest.mark.parametrize(
    ("F", "f", "g"),
    [
        ("f + a*g", "smooth", "strong"),
        ("f + a*g", "smooth", "smooth strong"),
        ("f + a*g", "convex", "lipschitz"),
        ("f + C", "smooth", ""),
        ("f + C", "strong", ""),
    ],
)
def test_what_is_said_of_the_minimiser_of_a_sum_holds(F, f, g):
    def balanced(values):
        tilt = values["g_tilt" if g else "C_tilt"]
        return values | {"f_tilt": [-(values["a"] if g else 1) * entry for entry in tilt]}

    sorts = {"f": CLASSES[f]} | ({"g": CLASSES[g]} if g else {"C": "indicator(d)"})
    for statement, _ in optimal_truths(F, f"argmin({F})", **sorts):
        assert assert_true(statement, placed=lambda f: ("tilt", "centre")[: 1 + (f.name == "f")], adjust=balanced)


@pytest.mark.parametrize("sort", [sort for name, sort in CLASSES.items() if name != "smooth"])
@pytest.mark.parametrize("point", ["prox(f, x)", "prox(a*f, x, h)"])
def test_what_is_said_of_a_proximal_point_holds(point, sort):
    for statement, _ in optimal_truths("f", point, f=sort):
        assert assert_true(statement)


RANGE = "sum(abs(j - 1)*g[j] for j in range(0, k))/h"


@pytest.mark.parametrize(
    ("point", "known", "kind"),
    [
        ("proj(C, x)", "proj(C, x)", "convex"),
        (f"prox({RANGE}, x + h*grad({RANGE}, x), h)", "x", "smooth strong"),
        (f"prox({RANGE}, x + h*grad({RANGE}, x), h)", "x", "strong"),
        ("prox(a*g[k] + C, x + h*a*grad(g[k], proj(C, x)), h)", "proj(C, x)", "smooth convex"),
        ("prox(a*g[k] + C, x + h*a*grad(g[k], proj(C, x)), h)", "proj(C, x)", "strong"),
    ],
)
def test_what_is_said_of_the_proximal_point_of_a_sum_holds(point, known, kind):
    """No family has a formula for it, so the argument is built from the answer."""
    for statement, read in optimal_truths(point, point, g=f"sequence({CLASSES[kind]})", C="indicator(d)"):
        assert assert_true(replace(statement, then=statement.then.subs(read(point), read(known))))


def summed(body, stop="k", start="0"):
    return f"sum({body} for j in range({start}, {stop}))"


def mean(weight, point):
    return f"{summed(f'{weight}*{point}')}/{summed(weight)}"


def jensen(weight="w[j]", point="v[j]", f="f", **terms):
    bound = f"{summed(weight)}*{f}({mean(weight, point)}) <= {summed(f'{weight}*{f}({point})')}"
    claim = f"{mean(weight, point)} in C" if f == "C" else bound
    return step(claim, "jensen", **{"f": f, "weights": summed(weight), "points": summed(point)} | terms)


@pytest.mark.parametrize("kind", [name for name in CLASSES if name != "smooth"] + ["set"])
def test_jensen_holds(kind):
    point = "(x + u[j]*y)"
    last = jensen("abs(w[j])", *((f"proj(C, {point})", "C") if kind == "set" else (point,)))
    given = [f"{summed('abs(w[j])')} > 0", *[f"all(proj(C, {point}) in C for j in range(0, k))"] * (kind == "set")]
    sorts = {"C": "indicator(d)"} if kind == "set" else {"f": CLASSES[kind]}
    statement, read = about(w="sequence(real)", u="sequence(real)", **sorts)
    statement = replace(statement, given=tuple(map(read, given)))
    assert assert_true(proved(statement, read(last["claim"]), "jensen", **last["with"]), count=8)


@pytest.mark.parametrize(
    ("sort", "true", "false"),
    [
        ("positive", "g[k] > 0", "g[k] >= 1"),
        ("nonnegative", "g[k] >= 0", "g[k] > 0"),
        ("natural", "g[k] >= 0", "g[k] >= 1"),
        ("unit(d)", "g[k] @ g[k] == 1", "g[k] >= 0"),
        ("simplex(d)", "sum(g[k]) == 1 and g[k] >= 0", "g[k] > 0"),
        ("psd(d)", "is_psd(g[k])", "is_pd(g[k])"),
        ("pd(d)", "is_pd(g[k])", "g[k] == g[k + 1]"),
        ("orthogonal(d)", "g[k].T @ g[k] == eye(d)", "g[k] == g[k].T"),
    ],
)
def test_a_term_of_an_input_is_of_its_sort_and_no_more(sort, true, false):
    statement, read = about(g=f"sequence({sort})")
    proved(statement, read(true), "sort", of="g[k]")
    alone, read_alone = about(g=sort)
    assert assert_true(replace(alone, then=read_alone(true.replace("[k]", ""))), kinds=1, count=30)
    with pytest.raises(ClaimError, match="step 1"):
        proved(statement, read(false), "sort", of="g[k]")


def test_the_instances_break_what_is_false():
    for sort, false in [
        ("smooth", "f(x) >= f(y) + grad(f, y) @ (x - y)"),
        ("convex", "grad(f, argmin(f)) == 0"),
        ("strong", "f(x) >= f(y) + grad(f, y) @ (x - y) + mu*norm(x - y)**2"),
    ]:
        statement, read = about(f=CLASSES[sort])
        assert outcomes(replace(statement, then=read(false)), lambda f: ("centre",), kinds=24)[Outcome.VIOLATED], false


# Normal forms and conditions

INDICES = ["k", "r", "k - 1", "0", "r - r + 1"]


def random_term(rng, kind, depth, indices=INDICES):
    def part(own, more=()):
        return random_term(rng, own, depth - 1, [*indices, *more])

    at, j = rng.choice(indices), rng.choice("jjk")
    loop = f"for {j} in range({rng.choice(['0', '0', '1', 'r'])}, {rng.choice(['k', 'k + 1', '2', 'r'])})"
    if depth <= 0:
        leaves = {"number": ["b", "a", f"w[{at}]", f"({at})"], "vector": ["x", f"(w[{at}]*x)", f"z[{at}]"]}
        return rng.choice(leaves.get(kind, ["f", f"g[{at}]"]))
    shapes = {
        "function": ["({F} + {F})", "({n}*{F})", "({F}/{n})", "sum({Fj} {loop})"],
        "vector": ["grad({F}, {v})", "({v} - {n}*{v})", "prox(g[{at}], {v}, {n})", "proj(C, {v})", "sum({vj} {loop})"],
        "number": ["{F}({v})", "({F} + C)({v})", "({v} @ {v})", "sum({nj} {loop})", "({n} if {v} in C else {n})"],
    }
    first, *rest = rng.choice(shapes[kind]).split("{")
    kinds = {"F": "function", "v": "vector", "n": "number"}
    for key, after in (piece.split("}") for piece in rest):
        first += {"at": at, "loop": loop}.get(key) or part(kinds[key[0]], [j] * 5 * len(key[1:]))
        first += after
    return first


def check_random_terms(seed, count):
    rng, held = random.Random(seed), 0
    for _ in range(count):
        size = rng.choice(["d", "d", "1", "2"])
        sorts = {"f": "smooth(d, L)", "g": "sequence(convex(d))", "C": "indicator(d)", "x": "vector(d)"}
        sorts = {name: sort.replace("(d", f"({size}") for name, sort in sorts.items()}
        sorts |= {name: PLAIN[name] for name in "abkrL"} | {"w": "sequence(real)"}
        following = text(rng, ["z[t]", "w[t]*x", "w[t - 1]*x"], ["{} - grad(f, {})", "prox(g[t], {}, a)"], 1)
        source = random_term(rng, rng.choice(["number", "vector"]), rng.choice([1, 2, 2]))
        statement = read_statement(table(f"{source} == {source}", sorts=sorts, z=("x", following)))
        algebra, term = Kernel(statement, 2, Budget(1e11), 0).root, statement.then.parts[0]
        needs = algebra.conditions(term)
        # The evaluator has no `defined`, but a comparison says the same.
        needs = tuple(rewrite(c, lambda n: equal(*n.parts * 2) if is_apply(n, "defined") else n) for c in needs)
        held += assert_true(replace(statement, given=needs, then=equal(term, algebra.normalised(term))), kinds=1)
        if needs and is_exact(algebra, statement.then):
            assert_true(replace(statement, given=(statement.then,), then=apply("and", *needs, *needs)), kinds=1)
    return held


def test_forms_and_conditions_agree_with_the_evaluator():
    assert check_random_terms(0, 60) > 100


# Guards

SORTS = PLAIN | {"f": "convex(d)", "s": "smooth(d, L)", "C": "indicator(d)", "g": "sequence(convex(d))"}
SORTS |= {"w": "sequence(nonnegative)", "u": "sequence(real)", "v": "sequence(vector(d))"}


def case(*steps, given=(), sorts=None, lemmas=None, then=None, **sequences):
    """The hypotheses are the first steps, and the last step cites them and is the conclusion."""
    last = steps[-1] | {"cites": steps[-1]["cites"] or list(range(1, len(given) + 1))}
    proof = {
        "steps": [*(step(h, "given") for h in given), *steps[:-1], last],
        "lemmas": {"L": lemmas} if lemmas else {},
    }
    return table(then or last["claim"], given, SORTS | (sorts or {}), **sequences), proof


def tangent(f, name="convexity", x="x"):
    return step(f"{f}({x}) >= {f}(y) + grad({f}, y) @ ({x} - y)", "class", name=name, f=f, x=x, y="y")


def optimum(claim, name, of, x="y"):
    return step(claim, "optimum", name=name, of=of, x=x)


def between(share, claim=None, given=("x in C", "y in C")):
    return case(step(claim or f"x + ({share})*(y - x) in C", "between", x="x", y="y", share=share), given=given)


def valued(term):
    return step(f"{term} == {term}")


LEAST = optimum("f(argmin(f)) <= f(y)", "minimality", "argmin(f)")
WEIGHED, SIGNED = f"{summed('w[j]')} > 0", f"{summed('u[j]')} > 0"
INSIDE = "all(v[j] in C for j in range(0, k))"
STEEP = lemma("M > 0", {"M": "real", "f": "smooth(d, M)"}, steps=[step("M > 0", "given")])
SIGN = lemma("f[0] >= 0", {"f": "sequence(nonnegative)"})
EXISTS = "argmin(f) == argmin(f)"
EMPTY = f"{summed('f')}(x/b) == 0"

# Each misuse stands beside the nearest use that is accepted.
GUARDS = {
    "a tangent of a function that is not convex": (case(tangent("f")), case(tangent("s"))),
    "an inequality of another class": (
        case(tangent("f")),
        case(step("norm(grad(f, y))**2 <= M**2", "class", name="the Lipschitz bound", f="f", x="x", y="y")),
    ),
    "a point past the far end": (between("1"), between("3/2")),
    "a point before the near end": (between("0"), between("-1/2")),
    "an end outside the set": (between("1/2"), between("1/2", given=["x in C"])),
    "a point off the segment": (between("1/2", "(x + y)/2 in C"), between("1/2", "(x - y)/2 in C")),
    "the class of a multiple": (case(tangent("g[k]")), case(tangent("(b*f)"))),
    "a member at a negative index": (case(tangent("g[r]"), given=["r >= 0"]), case(tangent("g[r]"))),
    "a point with no value": (case(tangent("f", x="x/h")), case(tangent("f", x="x/a"))),
    "a minimiser that is not assumed": (case(LEAST), case(LEAST, then="0 < 1")),
    "the minimiser of another sum": (case(LEAST), case(LEAST, then="argmin(f + C) in C")),
    "a minimiser at a bound index": (case(valued("argmin(g[k])")), case(valued(summed("argmin(g[j])")))),
    "a weight that may be negative": (
        case(optimum("a*f(argmin(a*f)) <= a*f(y)", "minimality", "argmin(a*f)")),
        case(optimum("0 < 1", "minimality", "argmin(b*f)")),
    ),
    "a member of a minimised sum": (
        case(optimum("(f + s)(argmin(f + s)) <= f(y) + s(y)", "minimality", "argmin(f + s)")),
        case(optimum("f(argmin(f + s)) <= f(y)", "minimality", "argmin(f + s)")),
    ),
    "a proximal point as a minimiser": (
        case(LEAST),
        case(optimum("f(prox(f, x)) <= f(y)", "minimality", "prox(f, x)")),
    ),
    "any point as a minimiser": (case(LEAST), case(optimum("f(x) <= f(y)", "minimality", "x"))),
    "a subgradient at a minimiser": tuple(
        case(optimum(f"grad({F}, argmin({F})) == 0", "stationarity", f"argmin({F})")) for F in ("a*s", "s + f")
    ),
    "a gradient at the edge of a set": tuple(
        case(optimum(f"grad(s, argmin({F})) == 0", "stationarity", f"argmin({F})")) for F in ("s", "s + C")
    ),
    "a descent out of a set": tuple(
        case(optimum(f"s({p}) <= s(y) - norm(grad(s, y))**2/(2*L)", "the descent to the minimum", p))
        for p in ("argmin(s)", "argmin(s + C)")
    ),
    "the slope of a multiple": tuple(
        case(optimum(f"norm(x - {p})**2 <= M**2", "the bounded slope", p), sorts={"f": CLASSES["lipschitz"]})
        for p in ("prox(f, x)", "prox(2*f, x)")
    ),
    "a point outside the set": tuple(
        case(optimum("(x - proj(C, x)) @ (y - proj(C, x)) <= 0", "optimality", "proj(C, x)"), given=given)
        for given in (["y in C"], ["x in C"])
    ),
    "a step of 0": tuple(case(optimum(f"{p} in C", "membership", p)) for p in ("prox(C, x, h)", "prox(C, x, a)")),
    "a proximal point of a function that is not convex": tuple(
        case(optimum("0 < 1", "optimality", p)) for p in ("prox(f, x)", "prox(s, x)")
    ),
    "a mean under a function that is not convex": tuple(case(jensen(f=f), given=[WEIGHED]) for f in "fs"),
    "a mean under a multiple": tuple(case(jensen(f=f), given=[WEIGHED]) for f in ("g[k]", "(b*f)")),
    "a negative weight": (case(jensen(), given=[WEIGHED]), case(jensen("u[j]"), given=[SIGNED])),
    "an empty mean": (case(jensen("1"), given=["k >= 1"]), case(jensen("1"))),
    "fewer weights than points": tuple(case(jensen(weights=summed("w[j]", n)), given=[WEIGHED]) for n in "k1"),
    "weights that start late": tuple(case(jensen(weights=summed("w[j]", "k", n)), given=[WEIGHED]) for n in "01"),
    "a mean of points outside the set": tuple(case(jensen(f="C"), given=g) for g in ([WEIGHED, INSIDE], [WEIGHED])),
    "the sort of a term with no value": tuple(case(step(f"w[{i}] >= 0", "sort", of=f"w[{i}]")) for i in "kr"),
    "the sort of what is no input": tuple(case(step("0 < 1", "sort", of=of)) for of in ("w[k]", "x[0]")),
    "the sort of a function": tuple(case(step("0 < 1", "sort", of=of)) for of in ("v[k]", "g[k]")),
    "an indicator off its set": tuple(case(step("(f + C)(x) == f(x)"), given=[f"{p} in C"]) for p in "xy"),
    "another set": tuple(
        case(step(f"x in D[{i}]"), given=["x in D[k]"], sorts={"D": "sequence(indicator(d))"}) for i in ("k + 0", "0")
    ),
    "a weight with no value": tuple(case(valued(f"prox(f/{c}, x)")) for c in "ha"),
    "a range from a negative index": tuple(case(valued(f"{summed('g[j]', 'k', i)}(x)")) for i in "0r"),
    "a captured index": tuple(
        case(step(f"sum({summed('g[j]')}(v[j]) for j in range(0, k)) == sum({inner} for i in range(0, k))"))
        for inner in (summed("g[j](v[i])"), summed("g[j](v[j])"))
    ),
    "the point of an empty sum": tuple(
        (table("b != 0", [h], SORTS), {"steps": [step("b != 0", "given")]}) for h in ("f(x/b) == 0", EMPTY)
    ),
    "a sequence that reads an input too early": tuple(
        case(valued("z[k]"), z=("x", f"z[t] + v[{i}]")) for i in ("t", "t - 1")
    ),
    "a sequence that leaves the set": tuple(case(valued("z[k]"), z=("0", f"z[t] + {F}(x)")) for F in "fC"),
    "a need that the class does not have": tuple(
        case(step(need, "given"), sorts={"f": "smooth_strongly_convex(d, b, L)"}) for need in ("b <= L", "b < L")
    ),
    "a lemma about another class": tuple(
        case(cited("0 < 1", d="d"), lemmas=lemma("0 < 1", {"f": "convex(d)"}), sorts={"f": sort})
        for sort in ("convex(d)", "smooth(d, L)")
    ),
    "a lemma at another parameter": tuple(
        case(cited(f"{M} > 0", d="d", M=M), lemmas=STEEP, sorts={"f": "smooth(d, b)"}) for M in "ba"
    ),
    "a lemma about another input": tuple(
        case(cited("f[0] >= 0"), lemmas=SIGN, sorts={"f": f"sequence({s})"}) for s in ("nonnegative", "real")
    ),
    "a lemma that assumes a minimiser": tuple(
        case(cited(EXISTS, d="d"), lemmas=lemma(EXISTS, {"f": "convex(d)"}), then=then) for then in (EXISTS, "0 < 1")
    ),
    "a function for a vector": tuple(
        case(step("0 < 1", "law", name="gram_two", x=x, y="y")) for x in ("grad(f, x)", "f")
    ),
    "a whole input for a number": tuple(case(step("0 < 1", "law", name="circle", a=a)) for a in ("u[0]", "u")),
}


@pytest.mark.parametrize("why", GUARDS)
def test_a_misuse_is_refused_at_its_own_step(why):
    (claim, proof), (other, misuse) = GUARDS[why]
    assert check_proof(read_statement(claim), proof).verdict == "proved"
    statement = read_statement(other)
    with pytest.raises(ClaimError, match=f"refused: step {len(misuse['steps'])}:|may be negative|needs a convex"):
        check_proof(statement, misuse)


def test_a_random_draw_is_refused():
    with pytest.raises(ClaimError, match="random draws"):
        check_proof(read_statement(table("0 < 1", sorts={"i": "uniform(2)"})), {"steps": [step("0 < 1")]})


@pytest.mark.parametrize(
    "claim",
    [
        case(
            step(ABSURD), given=["z[1] == x"], sorts={"t": "positive", "f": "smooth(d, 1/t)"}, z=("x", "grad(f, z[t])")
        ),
        case(step("z[1] == 1"), sorts={"t": "natural"}, q=("ones(t + 1)", "q[t]"), z=("0", "sum(q[t])")),
    ],
    ids=["a parameter", "a shape"],
)
def test_unfolding_does_not_move_the_claims_own_t(claim):
    with pytest.raises(ClaimError, match="`t`"):
        check_proof(read_statement(claim[0]), claim[1])


# Whole certificates

# Each claim, with a place in it and a text there that makes it false or leaves it with no value.
FALSE = {
    "pl-from-strong-convexity": [
        (("then",), "2.01*mu*(f(x) - f(argmin(f))) <= grad(f, x) @ grad(f, x)"),
        (("for", "f"), "smooth_convex(d, L)"),
    ],
    "prox-firmly-nonexpansive": [(("for", "h"), "nonnegative"), (("let", "q"), "prox(f, y, 2*h)")],
    "projection-obtuse-angle": [(("given",), ["x + y in C"]), (("then",), "(x - proj(C, x)) @ (y - proj(C, x)) < 0")],
    "subgradient-averaged-iterate": [
        (("given", 0), "k >= 0"),
        (("for", "f"), "lipschitz_convex(d, 2*M)"),
        (("sequence", "x", "next"), "x[t] + h*grad(f, x[t])"),
    ],
    "online-projected-gradient-regret": [
        (("given", 1), "2*u in C"),
        (("sequence", "x", "next"), "proj(C, x[t] - eta*grad(f[t + 1], x[t]))"),
        (("sequence", "x", "next"), "proj(C, x[t] - eta*grad(f[t - 1], x[t]))"),
    ],
}


@cache
def certified(name):
    (claim,) = (c for c in lm.load(TESTS / "claims" / "first_order_methods.toml") if c.id == name)
    found = Prover(claim.statement, Hints(), sampled, 5e9).prove()
    own = statement_table(claim.statement)
    return claim.statement, found.certificate, [read_statement(changed(own, *edit)) for edit in FALSE[name]]


@pytest.mark.parametrize("name", FALSE)
def test_a_certificate_is_refused_for_a_false_mutant(name):
    statement, certificate, mutants = certified(name)
    assert check_proof(statement, certificate).verdict == "proved"
    for mutant in mutants:
        with pytest.raises(ClaimError, match="the proof is refused"):
            check_proof(mutant, certificate)


@pytest.mark.parametrize("name", FALSE)
def test_a_damaged_certificate_is_refused_or_still_a_proof(name):
    statement, certificate, mutants = certified(name)
    rng, fields, refused = random.Random(name), {}, 0
    for path, value in paths(certificate):
        fields.setdefault(field_of(path), []).append((path, value))
    for places in fields.values():
        path, value = rng.choice(places)
        broken = changed(certificate, path, damage(rng, value, [other for _, other in places]))
        try:
            verdict = check_proof(statement, broken).verdict
        except ClaimError:
            refused += 1
        else:
            assert verdict == "proved"
            with pytest.raises(ClaimError):
                check_proof(rng.choice(mutants), broken)
    assert refused >= len(fields) / 3


@pytest.mark.parametrize("rule", ["class", "optimum", "jensen", "between", "sort"])
def test_no_term_of_any_type_crashes_a_rule(rule):
    """A crash inside a rule would be reported as a malformed proof."""
    uses = {"class": tangent("f"), "optimum": LEAST, "jensen": jensen(), "sort": step("0 < 1", "sort", of="w[k]")}
    uses["between"] = step("x in C", "between", x="x", y="y", share="0")
    claim, _ = case(LEAST, given=[WEIGHED], z=("x", "z[t]"))
    odd = ["C", "g", "z", "b", "eye(d)", "b > 0", "inf", '"fro"', summed("f"), "all(j > 0 for j in range(0, k))"]
    statement = read_statement(claim)
    for key, term in itertools.product(uses[rule]["with"], odd):
        misuse = changed(uses[rule], ("with", key), term) | {"claim": ABSURD, "cites": [1]}
        with pytest.raises(ClaimError, match="refused: step 2:"):
            check_proof(statement, {"steps": [step(WEIGHED, "given"), misuse]})
