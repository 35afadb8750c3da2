"""A realisation keeps the meaning of a claim."""

import itertools
import json
import random
from fractions import Fraction

import numpy as np
import pytest

import lemmata as lm
from lemmata.checks.execution.replay import replay_entry
from lemmata.checks.kernel import Outcome
from lemmata.theorems import CLASSES, FAMILIES, from_table, to_table
from tests.support.certificates import recheck

GRID = [Fraction(n, 4) for n in (0, 0, 1, -1, 2, 3, 4, -4, 6, -9)]


def claim_of(then, sorts, **table):
    return from_table({"id": "claim", "then": then, "for": sorts, **table})


def finding_at(then, sorts, values, **table):
    statement = claim_of(then, sorts, **table).statement
    numbers = json.loads(json.dumps(values, default=str))  # as a results.json holds them
    functions = {name: numbers.pop(name) for name in statement.functions}
    return recheck(statement, numbers, {"kind": "instance", "bits": 128, "sizes": {}, "functions": functions})


# Minimisers of sums whose members are not convex


def drawn_function(rng, family):
    roles = FAMILIES[family].parameters.items()
    own = {role: [rng.choice(GRID)] if sort == "vector" else abs(rng.choice(GRID)) for role, sort in roles}
    return {"family": family, "concavity": rng.choice([1, 1, Fraction(1, 2)]), **own}


def by_integration(function, u):
    """A member of smooth(1, 1) that is flat at 0, from its second derivative and none of the library's formulas."""
    own = {role: float(np.ravel(value)[0]) for role, value in function.items() if role != "family"}

    def curvature(role):
        return -own["concavity"] + (1 + own["concavity"]) * min(abs(own[role]), 1)

    s = np.linspace(0, 1, 4001)[:, None] * u
    if function["family"] == "quadratic":
        second = curvature("curvature") + 0 * s
    else:
        inner = np.where(s <= own["knot"] + abs(own["gap"]), curvature("middle"), curvature("right"))
        second = np.where(s < own["knot"], curvature("left"), inner)
    return np.trapezoid((u - s) * second, s, axis=0)


@pytest.mark.parametrize("families", [*itertools.product(["quadratic", "piecewise"], repeat=2)])
@pytest.mark.parametrize("constrained", [False, True])
def test_the_centre_is_taken_for_a_minimiser_only_where_it_is_one(families, constrained):
    rng, bent_down, refused = random.Random(str(families)), 0, 0
    sorts = {"w": "nonnegative", "f": "smooth(1, 1)", "g": "smooth(1, 1)"}
    for _ in range(30):
        f, g = (drawn_function(rng, family) for family in families)
        w, slope, u = abs(rng.choice(GRID)), rng.choice(GRID), np.linspace(-30, 30, 61)
        values = {"w": w, "f": f, "g": g}
        if constrained:
            below, above = abs(rng.choice(GRID)), abs(rng.choice(GRID))
            box = {"family": "box", "below": [below], "above": [above], "tilt": [-slope]}
            values |= {"g": g | {"tilt": [slope]}, "C": box}
            u = np.linspace(0 if slope > 0 else -float(below), 0 if slope < 0 else float(above), 61)
            finding = finding_at("argmin(w*f + g + C) == 0", sorts | {"C": "indicator(1)"}, values)
        else:
            finding, slope = finding_at("argmin(w*f + g) == 0", sorts, values), 0
        members = [by_integration(function, u) for function in (f, g)]
        is_least = (float(w) * members[0] + members[1] + float(slope) * u >= -1e-3 * u**2).all()
        assert finding.outcome in ((Outcome.HOLDS, Outcome.OUTSIDE) if is_least else (Outcome.OUTSIDE,)), values
        bent_down += finding.outcome is Outcome.HOLDS and min(map(np.min, members)) < -1e-2
        refused += not is_least
    assert bent_down
    assert refused


SUM = {"L": "positive", "f": "smooth(d, L)", "x": "vector(d)"}
ONLY_IF_CONVEX = {
    "two summands": claim_of(
        "(norm(grad(f, x) - grad(f, xs))**2 + norm(grad(g, x) - grad(g, xs))**2)/2 <= L*((f + g)(x) - (f + g)(xs))",
        SUM | {"g": "smooth(d, L)"},
        let={"xs": "argmin(f + g)"},
    ),
    "a finite sum": claim_of(
        "sum(norm(grad(f[i], x) - grad(f[i], xs))**2 for i in range(0, n)) <= 2*L*(F(x) - F(xs))",
        SUM | {"f": "sequence(smooth(d, L))", "n": "size"},
        let={"F": "sum(f[i] for i in range(0, n))", "xs": "argmin(F)"},
    ),
    "beside a convex one": claim_of(
        "f(x) >= f(xs) + grad(f, xs) @ (x - xs)", SUM | {"g": "convex(d)"}, let={"xs": "argmin(f + g)"}
    ),
    "over a set": claim_of(
        "f(x) >= f(xs) + grad(f, xs) @ (x - xs)", SUM | {"C": "indicator(d)"}, let={"xs": "argmin(f + C)"}
    ),
}


@pytest.mark.parametrize("name", ONLY_IF_CONVEX)
def test_a_claim_that_needs_convex_summands_is_broken(name):
    result = lm.check(ONLY_IF_CONVEX[name], effort="quick")
    assert result.verdict == "violated"
    assert replay_entry(json.loads(json.dumps(result.data() | {"claim": to_table(result.claim)}))).accepted
    again = lm.check(result.claim, result.sizes | result.witness | result.certificate["functions"])
    assert again.verdict == "violated"


def test_an_example_bends_down_under_argmin_as_it_does_elsewhere():
    f, g = ({"family": "quadratic", "curvature": [share]} for share in ("1", "1/4"))
    table = to_table(ONLY_IF_CONVEX["two summands"]) | {"example": [{"L": 1, "x": [1], "f": f, "g": g}]}
    result = lm.check(from_table(table), effort="quick")
    assert (result.verdict, result.evidence["supplied"]) == ("violated", True)


def test_a_certificate_with_no_concavity_is_convex():
    values = {"f": {"family": "quadratic", "curvature": ["1/4"]}}
    assert finding_at("f(argmin(f) + 2) == 1/2", {"f": "smooth(1, 1)"}, values).outcome is Outcome.HOLDS


def test_a_function_stays_convex_where_no_hypothesis_can_show_its_minimum():
    then = "all(f[j](argmin(f[j])) <= f[j]([1]) for j in range(0, 2))"
    values = {"f": {"family": "quadratic", "curvature": [[0]], "concavity": 1}}
    assert finding_at(then, {"f": "sequence(smooth(1, 1))"}, values).outcome is Outcome.HOLDS


# Terms with no value

FLAT = {"family": "linear"}
BOXES = {"family": "box", "below": [[1]], "above": [[1]]}


@pytest.mark.parametrize("index", ["2**k", "2**k - 1", "max(2**k, 0)", "(3*2**k) % 2"])
@pytest.mark.parametrize(
    ("truth", "sort", "value"),
    [
        ("g[J]([0]) < 9", "convex(1)", FLAT),
        ("grad(g[J], [0]) < 9", "convex(1)", FLAT),
        ("prox(g[J], [0]) < 9", "convex(1)", FLAT),
        ("argmin(g[J]) < 9", "convex(1)", FLAT),
        ("(g[0] + 0*g[J])([0]) < 9", "convex(1)", FLAT),
        ("[0] in g[J]", "indicator(1)", BOXES),
        ("trace(g[J]) < 9", "matrix(2, 2)", [[0, 0]] * 4),
        ("g[J] < 9", "vector(1)", [[0], [0]]),
        ("g[J] < 9", "real", [0, 0]),
    ],
)
def test_an_input_has_no_term_at_an_index_that_is_not_whole(truth, sort, value, index):
    sorts, then = {"k": "integer", "g": f"sequence({sort})"}, truth.replace("J", index)
    assert finding_at(then, sorts, {"k": 0, "g": value}).outcome is Outcome.HOLDS
    finding = finding_at(then, sorts, {"k": -1, "g": value})
    assert finding.outcome is Outcome.UNDEFINED
    assert "is not whole" in finding.reason


@pytest.mark.parametrize(
    ("sort", "values"),
    [
        ("uniform(3*2**k)", {}),
        ("convex(3*2**k)", {"g": FLAT}),
        ("sequence(convex(3*2**k))", {"g": FLAT}),
        ("sequence(matrix(3*2**k, 1))", {"g": [[0]] * 3, "period": 2}),
    ],
)
def test_a_size_that_is_not_whole_is_outside_the_claim(sort, values):
    assert finding_at("k >= 0", {"k": "integer", "g": sort}, values | {"k": -1}).outcome is Outcome.OUTSIDE


@pytest.mark.parametrize("family", CLASSES["convex"].families)
@pytest.mark.parametrize("query", ["0*f([1/y])", "0*grad(f, [1/y])", "(0*f)([1/y])", "grad(f/y, [0])", "argmin(f/y)"])
def test_no_family_drops_an_argument_that_has_no_value(family, query):
    roles = FAMILIES[family].parameters.items()
    f = {"family": family} | {role: [0] if sort == "vector" else 0 for role, sort in roles}
    finding = finding_at(f"{query} < 9", {"y": "nonnegative", "f": "convex(1)"}, {"y": 0, "f": f})
    assert finding.outcome is Outcome.UNDEFINED


def test_an_index_does_not_capture_a_parameter_of_a_class():
    values = {"L": 1, "f": {"family": "quadratic", "curvature": [1]}}
    sorts = {"L": "positive", "f": "smooth_convex(1, L)"}
    assert finding_at("sum(f([2]) for L in range(5, 6)) == 2", sorts, values).outcome is Outcome.HOLDS


def test_the_value_of_a_sum_is_printed_as_it_was_written():
    result = lm.check(claim_of("(f + g)([0]) > 1", {"f": "convex(1)", "g": "convex(1)"}), {"f": FLAT, "g": FLAT})
    assert result.reason == "`(f + g)([0]) > 1` is false"
