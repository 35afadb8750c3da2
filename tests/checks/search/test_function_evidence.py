"""A verdict on functions or inputs says what it rests on and what was left out, and survives a crash."""

import json

import pytest

import lemmata as lm
from lemmata.checks import Options, run
from lemmata.checks.engine.decide import decide
from lemmata.checks.engine.task import Task
from lemmata.checks.execution.replay import replay_entry
from lemmata.theorems import from_table, to_table

VECTORS = dict.fromkeys(("x0", "x1", "x2"), "vector(d)")
BREGMAN = {
    "given": ["grad(H, x1) + grad(f, x1) == grad(H, x0)", "grad(H, x2) + grad(f, x2) == grad(H, x1)"],
    "for": {"f": "convex(d)", "H": "convex(d)"} | VECTORS,
    "let": {"xs": "argmin(f)", "D": "H(xs) - H(x0) - grad(H, x0) @ (xs - x0)"},
}
LINE_SEARCH = {
    "given": ["grad(f, x1) @ grad(f, x0) == 0", "grad(f, x1) @ (x1 - x0) == 0"],
    "for": {"f": "smooth_convex(d, 1)"} | VECTORS,
    "let": {"xs": "argmin(f)"},
}
IMPLICIT = {"given": "x1 == x0 - sqrt(2)*grad(f, x1)", "for": {"f": "convex(d)"} | VECTORS, "let": {"xs": "argmin(f)"}}
INEXACT = {
    "given": "norm(p[0] - x0/sqrt(2) - (1 - 1/sqrt(2))*xs)**2 <= norm(x0 - xs)**2/2",
    "for": {"f": "smooth_convex(d, 1)", "x0": "vector(d)", "p": "sequence(vector(d))"},
    "let": {"xs": "argmin(f)"},
}
DESCENT = {
    "for": {"f": "smooth_convex(d, 1)", "x0": "vector(d)", "k": "natural"},
    "sequence": {"x": {"start": "x0", "next": "x[t] - grad(f, x[t])"}},
}


def checked(table, **more):
    result = lm.check(from_table({"id": "claim", **table, **more}), effort="quick")
    assert "probably" not in result.reason
    return result


def says(result, *words):
    return any(all(word in line for word in words) for line in result.details)


@pytest.mark.parametrize(
    ("table", "then"),
    [
        (BREGMAN, "f(x2) - f(xs) <= 0.45*D"),
        (LINE_SEARCH, "f(x1) - f(xs) <= 0.99*norm(x0 - xs)**2/8"),
        (LINE_SEARCH | {"given": [*LINE_SEARCH["given"], "f(x0) - f(xs) == 1/3"]}, "f(x1) - f(xs) <= 0.3"),
        (INEXACT, "f(p[0]) - f(xs) <= 0.999*norm(x0 - xs)**2"),
    ],
)
def test_a_bound_that_is_too_good_falls_despite_equations_and_roots(table, then):
    result = checked(table, then=then)
    assert (result.verdict, result.interrupted) == ("violated", False)
    assert replay_entry(json.loads(json.dumps(result.data() | {"claim": to_table(result.claim)}))).accepted


SPLITTING = {
    "for": {"mu": "positive", "h": "positive", "k": "natural", "x0": "vector(d)", "g": "convex(d)"}
    | {"f": "smooth_strongly_convex(d, mu, 1)"},
    "let": {"xs": "argmin(f + g)", "zs": "xs + h*grad(f, xs)"},
    "sequence": {"z": {"start": "x0", "next": "z[t] + prox(g, 2*prox(f, z[t], h) - z[t], h) - prox(f, z[t], h)"}},
}


@pytest.mark.parametrize(
    ("table", "then"),
    [
        (BREGMAN, "f(x2) - f(xs) <= D/2"),
        (LINE_SEARCH, "f(x1) - f(xs) <= norm(x0 - xs)**2/8"),
        (SPLITTING, "norm(z[k] - zs)**2 <= max(1/(1 + h*mu), h/(1 + h))**(2*k)*norm(x0 - zs)**2"),
        (
            {"for": {"f": "convex(1)"} | dict.fromkeys("xy", "vector(1)"), "given": ["x @ y == 0", "x @ x >= 1"]},
            "grad(f, x) @ y <= 0",
        ),
    ],
)
def test_a_tight_bound_raises_no_alarm(table, then):
    assert checked(table, then=then).verdict in ("proved", "supported")


def test_a_program_holds_a_summand_that_is_not_convex():
    table = {"for": {"f": "smooth(d, 1)", "g": "convex(d)", "x": "vector(d)"}, "let": {"xs": "argmin(f + g)"}}
    result = checked(table, then="(f + g)(x) - (f + g)(xs) >= -norm(x - xs)**2")
    assert (result.verdict, result.certificate["kind"]) == ("proved", "dual")


def test_a_worst_case_that_cannot_be_certified_is_not_support(monkeypatch):
    monkeypatch.setattr("lemmata.checks.search.worst_case.estimation.tabled", lambda model, worst: iter(()))
    result = checked(BREGMAN, then="f(x2) - f(xs) <= 0.45*D")
    assert result.verdict == "unknown"
    assert "the worst case in floats breaks the bound" in result.reason


def test_trivial_instances_are_not_support():
    """Only a gradient of 0 solves the equation. A prover would see that, so none is asked."""
    table = {"for": {"f": "convex(1)", "x": "vector(1)"}, "let": {"s": "grad(f, x)[0]"}}
    claim = from_table({"id": "claim", **table, "given": "sin(s) == 2*s", "then": "s**3 <= x @ x"})
    result = decide(Task(claim.statement, Options(effort="quick"), proves=False))
    assert result.verdict == "unknown"
    assert "trivial: `s**3` is 0" in result.reason


def test_support_names_what_was_left_out():
    then = "norm(grad(f, x[k]) + 0*g[k], 3) <= norm(grad(f, x0))"
    result = checked(DESCENT | {"for": DESCENT["for"] | {"g": "sequence(vector(d))"}}, then=then)
    assert result.verdict == "supported"
    assert says(result, "`f` only from", "`huber`")
    assert says(result, "`g` to repeat")
    assert says(result, "No semidefinite program", "is not linear")


def test_a_dropped_hypothesis_is_named_whatever_the_verdict():
    sorts = {"a": "sequence(nonnegative)", "c": "positive", "T": "natural"}
    given = "all(a[t+1] <= a[t] - c*a[t]**2 for t in range(0, T+1))"
    recursion = checked({"for": sorts}, given=given, then="a[T] <= 1/(c*(T+1))")
    descent = checked(DESCENT, given=["k == 1", "sum(x0) >= 0"], then="f(x[k]) <= f(x0)")
    assert recursion.verdict in ("supported", "proved")
    assert descent.verdict == "proved"
    assert not recursion.interrupted
    assert says(recursion, "c*a[t]**2", "left out", "not linear")
    assert says(descent, "`sum(x0) >= 0`", "left out", "not linear")


@pytest.mark.parametrize(("then", "verdict"), [("f(x[k]) <= f(x0)", "proved"), ("f(x[k]) < f(x0) - 1", "violated")])
def test_an_example_that_is_not_used_says_why(then, verdict):
    flat = {"family": "linear"}
    table = {"family": "table", "x": [[0], [1]], "g": [[0], [1]], "f": [0, 9]}
    examples = [{"k": 1, "x0": [-1], "f": flat}, {"k": 1, "x0": [1], "f": table}]
    result = checked(DESCENT, given="x0 >= 0", then=then, example=examples)
    assert result.verdict == verdict
    assert says(result, "Example 1 was not used", "`x0 >= 0` is false")
    assert says(result, "Example 2 could not be decided", "fit its class")


def test_an_example_with_no_minimiser_says_so():
    example = {"f": {"family": "quadratic", "curvature": [0]}, "g": {"family": "linear"}}
    sorts = {"f": "smooth(1, 1)", "g": "convex(1)"}
    result = checked({"for": sorts}, then="(f + g)(argmin(f + g)) <= (f + g)([1])", example=[example])
    assert says(result, "Example 1 was not used", "f + g does not bend below")


@pytest.mark.parametrize(
    "table",
    [
        {"for": {"x": "real", "y": "real"}, "then": "10**400*x**4 + y**4 + 1 >= x*y"},
        DESCENT | {"given": "k >= 1", "then": "f(x[k]) - f(argmin(f)) <= 10**400*norm(x0 - argmin(f))**2/k"},
        DESCENT | {"given": "k == 2", "then": "norm(grad(f, x[k]))**2 <= 10**400*norm(grad(f, x0))**2"},
    ],
)
def test_a_coefficient_beyond_floats_crashes_no_prover(table):
    result = checked(table)
    assert not result.interrupted, result.details
    assert result.verdict != "violated"


def fail(*arguments, **options):
    raise KeyError("planted")


TRUE = DESCENT | {"given": "k == 1", "then": "norm(grad(f, x[k])) <= norm(grad(f, x0))"}
FALSE = DESCENT | {"then": "f(x[k]) < f(x0) - 1"}
RANDOM = {"for": {"i": "uniform(2)", "k": "natural"}, "then": "E(i[k]) <= 1"}
CONCRETE = {"for": {"x": "real", "y": "real"}, "then": "x**2 + y**2 >= 2*x*y"}


@pytest.mark.parametrize(
    ("place", "table", "verdicts"),
    [
        ("provers.core.dual_proofs.dual_proof", TRUE, ("supported", "proved")),
        ("explain.narration.dual_lines", TRUE, ("supported", "proved")),
        ("search.worst_case.estimation.settle", DESCENT | {"then": "f(x[k]) <= f(x0)"}, ("proved",)),
        ("engine.verdicts.descriptions", FALSE, ("violated",)),
        ("provers.core.drift_proofs.drift_of", RANDOM, ("supported",)),
        ("provers.core.prove.Prover._search", RANDOM, ("supported",)),
        ("explain.narration.narrated", CONCRETE, ("supported",)),
    ],
)
def test_a_crash_is_shown_and_costs_no_verdict(place, table, verdicts, monkeypatch):
    monkeypatch.setattr(f"lemmata.checks.{place}", fail)
    result = checked(table)
    assert result.verdict in verdicts
    assert result.interrupted
    assert says(result, "crashed", "KeyError: 'planted'")


def test_a_result_with_a_crash_is_not_cached(monkeypatch, tmp_path):
    monkeypatch.setenv("LEMMATA_CACHE", str(tmp_path))
    claims = [from_table({"id": "claim", **CONCRETE})]
    with monkeypatch.context() as patch:
        patch.setattr("lemmata.checks.explain.narration.narrated", fail)
        assert run(claims, Options(effort="quick"), cache=True)[0].verdict == "supported"
    results = [run(claims, Options(effort="quick"), cache=True)[0] for _ in range(2)]
    assert [(result.verdict, result.cached) for result in results] == [("proved", False), ("proved", True)]
