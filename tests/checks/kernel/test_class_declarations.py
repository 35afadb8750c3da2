"""A class is its declaration: a new one needs no other code, and the kernel assumes nothing that it does not state."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from operator import and_

import pytest

import lemmata as lm
from lemmata.checks.execution.replay import replay_entry
from lemmata.checks.kernel import Outcome, examine
from lemmata.checks.kernel.proofs import of_optimum
from lemmata.theorems import (
    CLASSES,
    Choice,
    ClaimError,
    FunctionClass,
    Oracle,
    Realisation,
    as_instance,
    from_table,
    stated,
    stated_at,
    to_table,
    vocabulary,
)
from tests.support.certificates import recheck

BOTH, VECTOR, VALUE = (
    Oracle(value=True, vector=True),
    Oracle(value=False, vector=True),
    Oracle(value=True, vector=False),
)

PL = FunctionClass(
    BOTH, "mu L", ("mu > 0", "L > 0", "mu <= L"), {"the PL inequality": "fy - fx <= norm(gy)**2/(2*mu)"}, smoothness="L"
)
STRONG = {"needs": ("mu > 0", "L > 0"), "is_convex": True, "strong_convexity": "mu"}
DECLARED = {
    # Both of these interpolate, by Kirszbraun's theorem.
    "cocoercive": FunctionClass(
        VECTOR,
        "beta",
        ("beta > 0",),
        {"cocoercivity": "(gx - gy) @ (x - y) >= beta*norm(gx - gy)**2"},
        interpolates=True,
    ),
    "lipschitz_map": FunctionClass(
        VECTOR, "L", ("L > 0",), {"the Lipschitz bound": "norm(gx - gy)**2 <= L**2*norm(x - y)**2"}, interpolates=True
    ),
    "strongly_monotone": FunctionClass(
        VECTOR, "mu", ("mu > 0",), {"monotonicity": "(gx - gy) @ (x - y) >= mu*norm(x - y)**2"}, interpolates=True
    ),
    "oscillating": FunctionClass(VALUE, "c", ("c > 0",), {"the oscillation": "fx - fy <= c"}, interpolates=True),
    "bounded": FunctionClass(
        BOTH, pairs={"the oscillation": "fx - fy <= 1", "the length": "gy @ gy <= 1"}, interpolates=True
    ),
    "smooth_pl": PL,
}


@pytest.fixture(autouse=True)
def declared(monkeypatch):
    for name, own in DECLARED.items():
        monkeypatch.setitem(CLASSES, name, own)


def claim_of(then, sorts, **table):
    return from_table({"id": "claim", "then": then, "for": sorts, **table})


def checked(then, sorts, **table):
    result = lm.check(claim_of(then, sorts, **table), effort="quick")
    assert not result.interrupted
    return result


def finding_at(then, sorts, function, **values):
    certificate = {"kind": "instance", "bits": 128, "sizes": {}, "functions": {"f": function}}
    return recheck(claim_of(then, sorts).statement, values, certificate)


def table(**columns):
    return {"family": "table", **columns}


def replays(result):
    return replay_entry(json.loads(json.dumps(result.data() | {"claim": to_table(result.claim)}))).accepted


# Each family against the inequalities

GRID = [Fraction(n, 4) for n in (0, 0, 1, -1, 2, 3, 4, -4, 6, -9)]


def inequalities_at(f, x, y, own):
    if not own.is_indicator:
        return [stated_at(f, text, x, y) for text in own.inequalities.values()]
    # A set has no `grad`. What a projection takes away is a normal.
    p, q = lm.proj(f, x), lm.proj(f, y)
    rows = own.oracle.pair({"x": p, "g": x - p, "f": f(p)}, {"x": q, "g": y - q, "f": f(q)})
    return [stated(f, text, **rows) for text in own.inequalities.values()]


def breaks_its_class(name, family):
    """Whether some random member of the family fails one of the class's declared inequalities."""
    own = CLASSES[name]
    parameters = own.parameters.split()
    sorts = dict.fromkeys(parameters, "nonnegative") | dict.fromkeys("xy", "vector(2)")
    statement = claim_of("0 < 1", sorts | {"f": f"{name}({', '.join(['2', *parameters])})"}).statement
    then = reduce(and_, inequalities_at(*(statement.declared[key] for key in "fxy"), own))
    placed = ("centre", "level", "tilt") if own.tilts else ("centre", "level")
    realised = Realisation(replace(statement, then=then), {"f": Choice(family, placed)}).statement
    rng, held = random.Random(0), 0
    for _ in range(1000):
        values = {
            key: rng.choices(GRID, k=2) if v.shape else abs(rng.choice(GRID)) for key, v in realised.variables.items()
        }
        values |= {key: values[key] + 4 * (place + 1) for place, key in enumerate(parameters)}
        outcome = examine(realised, as_instance(realised, values), rungs=[1]).outcome
        if outcome not in (Outcome.HOLDS, Outcome.OUTSIDE):
            return True
        if (held := held + (outcome is Outcome.HOLDS)) == 30:
            return False
    pytest.fail("too few members met the bound on the slope")


@pytest.mark.parametrize(
    ("name", "family"), [(name, family) for name, own in CLASSES.items() for family in own.families]
)
def test_each_declared_family_meets_the_inequalities_of_its_class(name, family):
    assert not breaks_its_class(name, family)


def test_a_family_that_is_wrongly_declared_is_noticed(monkeypatch):
    monkeypatch.setitem(CLASSES, "smooth_pl", replace(PL, families=("huber",)))
    assert breaks_its_class("smooth_pl", "huber")


@pytest.mark.parametrize(
    ("oracle", "parts", "fault"),
    [
        (VECTOR, {"pairs": {"a bound": "fx <= fy"}}, "neither a parameter nor an output"),
        (VALUE, {"slope": "L"}, "neither a parameter nor an output"),
        (VECTOR, {"is_convex": True}, "neither a parameter nor an output"),
        (VALUE, {"smoothness": "L"}, "neither a parameter nor an output"),
        (BOTH, {"pairs": {"a bound": "fx <= M"}}, "`M` in a bound"),
        (BOTH, {"parameters": "L gx"}, "cannot be called `gx`"),
        (BOTH, {"needs": ("M > 0",)}, "not a parameter"),
        (BOTH, {"is_convex": True, "strong_convexity": "mu"}, "needs `mu >= 0`"),
        (BOTH, {"smoothness": "mu"}, "needs `mu > 0`"),
        (BOTH, {"strong_convexity": "L"}, "needs `is_convex`"),
        (BOTH, {"is_indicator": True}, "needs `is_convex`"),
        (BOTH, {"is_indicator": True, "is_convex": True, "slope": "L"}, "has no bound"),
        (BOTH, {"tilts": True}, "convex or a smooth"),
        (BOTH, {"families": ("linear",)}, "convex or a smooth"),
        (BOTH, {"interpolates": True, "interpolates_minimum": True}, "for a smooth class"),
        (BOTH, {"is_convex": True, "families": ("cubic",)}, "no family"),
        (BOTH, {"is_convex": True, "families": ("box",)}, "both of sets"),
        (BOTH, {"is_convex": True, "families": ("well",)}, "not convex"),
        (BOTH, {"smoothness": "L", "families": ("vee",)}, "not smooth"),
        (BOTH, {"is_convex": True, "slope": "L", "families": ("quadratic",)}, "no bound on its slope"),
        (BOTH, {"needs": ("2*L > 0",), "slope": "2*L"}, "is not a parameter"),
        (BOTH, {"needs": ("L + 1 > 0",), "smoothness": "L + 1"}, "is not a parameter"),
        (BOTH, {"is_convex": True, "pairs": {"convexity": "fx >= fy + gy @ (x - y) + 1"}}, "title `convexity`"),
        (BOTH, {"pairs": {"the descent to the minimum": "fx <= fy + 1"}}, "title `the descent"),
        (BOTH, {"is_convex": True, "strong_convexity": "L", "slope": "L"}, "strongly convex function has no bound"),
        (BOTH, STRONG | {"smoothness": "L"}, "needs `mu <= L`"),
    ],
)
def test_a_declaration_that_does_not_add_up_is_refused(oracle, parts, fault):
    with pytest.raises(ValueError, match=fault):
        FunctionClass(oracle, **{"parameters": "mu L", "needs": ("L > 0",), **parts})


def test_a_class_is_a_word_in_python():
    assert vocabulary.cocoercive("f", 2, 1) is claim_of("0 < 1", {"f": "cocoercive(2, 1)"}).statement.declared["f"]


# A vector and no value

OPERATOR = {"beta": "positive", "f": "cocoercive(d, beta)", "x0": "vector(d)", "z": "vector(d)"}
FORWARD = {"given": "grad(f, z) == 0", "sequence": {"x": {"start": "x0", "next": "x[t] - beta*grad(f, x[t])"}}}


def test_a_bound_for_an_operator_has_a_dual_certificate():
    result = checked("beta**2*norm(grad(f, x[3]))**2 <= norm(x0 - z)**2/4", OPERATOR, **FORWARD)
    assert (result.verdict, result.certificate["kind"]) == ("proved", "dual")
    assert replays(result)


def test_a_false_bound_for_an_operator_is_broken_by_a_table_with_no_values(tmp_path):
    result = checked("beta**2*norm(grad(f, x[3]))**2 <= norm(x0 - z)**2/10", OPERATOR, **FORWARD)
    assert result.verdict == "violated"
    assert result.certificate["functions"]["f"].keys() == {"family", "x", "g"}
    assert replays(result)
    (script := tmp_path / "witness.py").write_text(result.script(), encoding="utf-8")
    assert "cocoercivity" in result.script()
    assert subprocess.run([sys.executable, script], capture_output=True).returncode == 0


@pytest.mark.parametrize(("factor", "verdict"), [("2", "proved"), ("199/100", "violated")])
def test_operators_add(factor, verdict):
    """A cocoercive operator is Lipschitz too."""
    sorts = {"f": "cocoercive(d, 1)", "g": "lipschitz_map(d, 1)", "x": "vector(d)", "y": "vector(d)"}
    assert checked(f"norm(grad(f + g, x) - grad(f + g, y)) <= {factor}*norm(x - y)", sorts).verdict == verdict


@pytest.mark.parametrize(
    ("term", "sort", "cause"),
    [
        ("f(x)", "cocoercive(d, 1)", "no value"),
        ("(g + 2*f)(x)", "cocoercive(d, 1)", "no value"),
        ("f[0](x)", "sequence(cocoercive(d, 1))", "no value"),
        ("argmin(f)", "cocoercive(d, 1)", "no value"),
        ("prox(f, x)", "cocoercive(d, 1)", "no value"),
        ("grad(f, x)", "oscillating(d, 1)", "no vector"),
        ("grad(f + g, x)", "oscillating(d, 1)", "no vector"),
        ("prox(f, x)", "bounded(d)", "needs a convex function"),
    ],
)
def test_what_a_class_does_not_return_cannot_be_asked_for(term, sort, cause):
    with pytest.raises(ClaimError, match=cause):
        claim_of(f"{term} >= 0", {"f": sort, "g": "convex(d)", "x": "vector(d)"})


def test_a_table_has_the_columns_of_the_oracle():
    then, sorts = "grad(f, [0]) == 0", {"f": "cocoercive(1, 1)"}
    assert finding_at(then, sorts, table(x=[[0]], g=[[1]])).outcome is Outcome.VIOLATED
    with pytest.raises(ClaimError, match="unknown parameter `f`"):
        finding_at(then, sorts, table(x=[[0]], g=[[1]], f=[0]))
    with pytest.raises(ClaimError, match="has no `g`"):
        finding_at(then, sorts, table(x=[[0]]))
    with pytest.raises(ClaimError, match="shape"):
        finding_at(then, sorts, table(x=[[0]], g=[[1], [2]]))


def test_two_answers_from_one_row_are_checked_like_any_others():
    """Near a row the operator is constant, which no strongly monotone one is."""
    then, sorts = "grad(f, [0]) != grad(f, [1/10])", {"f": "strongly_monotone(1, 1)"}
    finding = finding_at(then, sorts, table(x=[[0]], g=[[0]]))
    assert finding.outcome is Outcome.UNDECIDED
    assert "not seen to fit" in finding.reason


def test_a_class_of_sets_need_not_hold_the_whole_space(monkeypatch):
    """The hull of the rows is a member, so the class interpolates. The patch of a row with no normal is not one."""
    pairs = {"the diameter": "norm(x - y)**2 <= 1"}
    small = FunctionClass(BOTH, pairs=pairs, is_convex=True, is_indicator=True, interpolates=True)
    monkeypatch.setitem(CLASSES, "small_set", small)
    finding = finding_at("not ([0] in f and [5] in f)", {"f": "small_set(1)"}, table(x=[[0]], g=[[0]], f=[0]))
    assert finding.outcome is Outcome.UNDECIDED
    assert "not seen to fit" in finding.reason


# A value and no vector


@pytest.mark.parametrize(("bound", "verdict"), [("2*c", "proved"), ("19*c/10", "violated")])
def test_a_class_may_return_only_a_value(bound, verdict):
    sorts = {"c": "positive", "f": "oscillating(d, c)", "x": "vector(d)", "y": "vector(d)"}
    result = checked(f"2*f(x) - 2*f(y) <= {bound}", sorts, given="norm(x - y) >= 1")
    assert result.verdict == verdict
    assert replays(result)


# Nothing by default

BOUNDED = {"f": "bounded(d)", "x": "vector(d)", "y": "vector(d)"}


@pytest.mark.parametrize(
    ("then", "verdict"),
    [
        ("f(argmin(f)) <= f(x)", "proved"),
        ("f(x) <= f(y) + grad(f, y) @ (x - y) + 2", "proved"),
        ("f(x) >= f(y) + grad(f, y) @ (x - y)", "violated"),
        ("2*f((x + y)/2) <= f(x) + f(y)", "violated"),
        ("grad(f, argmin(f)) == 0", "unknown"),
    ],
)
def test_a_class_with_only_inequalities_is_given_no_more(then, verdict):
    assert checked(then, BOUNDED, given="1/2 <= norm(x - y) <= 1").verdict == verdict


def test_a_minimiser_meets_no_optimality_condition_without_subgradients():
    f, g = vocabulary.bounded("f", 1), lm.convex("g", 1)
    assert of_optimum(lm.argmin(f)).keys() == of_optimum(lm.argmin(f + g)).keys() == {"minimality"}
    assert of_optimum(lm.argmin(g)).keys() == {"minimality", "optimality"}


def test_a_vector_of_zero_shows_no_minimiser_without_subgradients():
    rows = table(x=[[0], [1]], g=[[0], [1]], f=[0, -1])
    assert finding_at("f(argmin(f)) <= f([1])", {"f": "bounded(1)"}, rows).outcome is Outcome.UNDECIDED


# Smooth functions that meet the Polyak-Łojasiewicz inequality

PL_SORTS = {"f": "smooth_pl(d, 1, 2)", "x": "vector(d)"}
PL_BOUND = "f(x) - f(argmin(f)) <= norm(grad(f, x))**2/2"
HUBER = {"family": "huber", "curvature": 1, "width": "1/9"}


def test_the_pl_inequality_and_its_linear_rate_are_proved():
    assert checked(PL_BOUND, PL_SORTS).verdict == "proved"
    rate = "f(x - grad(f, x)/2) - f(argmin(f)) <= (f(x) - f(argmin(f)))/2"
    assert checked(rate, PL_SORTS).verdict == "proved"


def test_a_class_holds_no_function_that_it_does_not_declare():
    open_claim = checked("f(x) - f(argmin(f)) <= norm(grad(f, x))**2/9", PL_SORTS)
    assert open_claim.verdict == "unknown"
    assert "names no family" in open_claim.reason
    for function in (HUBER, table(x=[[0]], g=[[0]], f=[0])):
        with pytest.raises(ClaimError, match="class"):
            finding_at(PL_BOUND, PL_SORTS, function, x=[9])


@pytest.mark.parametrize(
    ("then", "rows"),
    [
        (PL_BOUND, table(x=[[0], [9]], g=[[0], [1]], f=[0, 8])),  # from a Huber function
        ("f(x) - f(0*x) <= norm(grad(f, x))**2/2", table(x=[[0], [9]], g=[[0], [1]], f=[0, 8])),
        ("f(x) - f(0*x) <= norm(grad(f, x))**2/2", table(x=[[9]], g=[[1]], f=[0])),  # one tangent answers for both
    ],
)
def test_no_table_breaks_the_pl_inequality_even_if_the_class_says_that_it_interpolates(monkeypatch, then, rows):
    assert finding_at(then, {**PL_SORTS, "f": "smooth(d, 2)"}, rows, x=[9]).outcome is Outcome.VIOLATED
    monkeypatch.setitem(CLASSES, "smooth_pl", replace(PL, interpolates=True))
    assert finding_at(then, PL_SORTS, rows, x=[9]).outcome is Outcome.UNDECIDED


def test_no_proof_moves_a_linear_term_out_of_a_class():
    # It would follow if f less its tangent at xs were in the class.
    then = "f(xs) - f(x) - grad(f, xs) @ (xs - x) <= 0"
    assert checked(then, PL_SORTS | {"g": "convex(d)"}, let={"xs": "argmin(f + g)"}).verdict == "unknown"


def test_a_class_is_not_tilted_unless_it_says_so(monkeypatch):
    monkeypatch.setitem(CLASSES, "smooth_pl", replace(PL, families=("linear",)))
    with pytest.raises(ClaimError, match="a tilt may take"):
        finding_at("f(x) <= 0", PL_SORTS, {"family": "linear", "tilt": [1]}, x=[9])
