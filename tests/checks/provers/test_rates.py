"""What the provers must reach on function classes, for every horizon and every value of the parameters."""

import itertools

import numpy as np
import pytest

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.checks.provers.core.prove import Prover
from lemmata.checks.records.hints import read_hints
from lemmata.checks.search.admissible_instances import sampled
from lemmata.checks.search.worst_case.estimation import Estimation
from lemmata.theorems import from_table, rationals, to_table
from tests.support.paths import TESTS

FOLDER = TESTS / "claims"
FILES = ("literature", "pitfalls", "first_order_methods", "convergence_rates")
KNOWN = {c.id: c for name in FILES for c in lm.load(FOLDER / f"{name}.toml") if c.statement.abstract}
SHARED = [c.id for name in FILES[:2] for c in lm.load(FOLDER / f"{name}.toml") if c.statement.abstract]
# Each needs another part of the provers.
PROVED = """descent-lemma-two-sided lipschitz-values polyak-step-approaches sign-descent-one-step
    pl-from-strong-convexity subgradient-averaged-iterate nonconvex-least-gradient-norm descent-distance-exponential
    online-descent-shrinking-steps online-linear-losses adagrad-norm-bounded-iterates projected-gradient-rate
    clipped-step-descends alternating-projections-rate tseng-accelerated-projected
    nesterov-constant-momentum five-steps-strongly-convex descent-varying-steps"""


def replayed(result):
    return replay_entry({**result.data(), "claim": to_table(result.claim)}).accepted


def changed(name, **parts):
    return from_table(to_table(KNOWN[name]) | parts)


def proof_of(claim, allowance=5e9):
    return Prover(claim.statement, read_hints(claim), sampled, allowance).prove()


@pytest.mark.parametrize("name", SHARED)
def test_a_known_claim_gets_its_certain_verdict(name):
    result = lm.check(KNOWN[name])
    assert result.verdict == {"holds": "proved"}.get(KNOWN[name].expect, KNOWN[name].expect)
    assert replayed(result)


@pytest.mark.parametrize("name", PROVED.split())
def test_it_is_proved_with_no_hints(name):
    assert proof_of(KNOWN[name]).verdict == "proved"


@pytest.mark.parametrize("claim", lm.load(FOLDER.parent.parent / "examples" / "accelerated.toml"), ids=lambda c: c.id)
def test_an_accelerated_rate_is_proved_for_every_step(claim):
    assert any(fact.step.rule == "induction" for fact in proof_of(claim).grounds.facts)


SMOOTH_AND_SET = {"f": "smooth_convex(d, 1)", "g": "convex(d)", "C": "indicator(d)"}
STRONG = {"mu": "positive", "L": "positive", "f": "smooth_strongly_convex(d, mu, L)"}


@pytest.mark.parametrize(
    ("sorts", "given", "then", "verdict"),
    [
        ({"f": "convex(d)"}, ["grad(f, x) == 0"], "f(x) <= f(y)", "proved"),
        ({"f": "convex(d)"}, ["x == prox(f, x)"], "f(x) <= f(y)", "proved"),
        ({"f": "convex(d)"}, ["prox(f, x) == x", "f(y) < f(x)"], "x == y", "vacuous"),
        ({"C": "indicator(d)"}, ["proj(C, x) == x"], "x in C", "proved"),
        (SMOOTH_AND_SET, ["prox(g, x - grad(f, x)) == x"], "f(x) + g(x) <= f(y) + g(y)", "proved"),
        (SMOOTH_AND_SET, ["proj(C, x - grad(f, x)) == x", "y in C"], "f(x) <= f(y)", "proved"),
        (SMOOTH_AND_SET, ["proj(C, x - grad(f, x)) == x"], "f(x) <= f(y)", "violated"),
        (STRONG, ["grad(f, x) == grad(f, y)"], "x == y", "proved"),
    ],
)
def test_an_equation_between_vectors_is_used_where_no_multipliers_are_finite(sorts, given, then, verdict):
    points = {"x": "vector(d)", "y": "vector(d)"}
    result = lm.check(from_table({"id": "c", "for": sorts | points, "given": given, "then": then}))
    assert (result.verdict, replayed(result)) == (verdict, True)


def test_rounding_at_a_fixed_curvature_is_no_sign_of_a_failure():
    sorts = {"mu": "positive", "f": "smooth_strongly_convex(d, mu, mu)", "x0": "vector(d)", "e": "sequence(vector(d))"}
    noisy = {"x": {"start": "x0", "next": "x[t] - (grad(f, x[t]) + e[t])/mu"}}
    bound = {"given": "all(norm(e[j]) <= 1 for j in range(0, 4))", "then": "norm(x[4] - argmin(f)) <= 1/mu"}
    estimation = Estimation(from_table({"id": "c", "for": sorts, "sequence": noisy, **bound}).statement, None, 2e9)
    estimation.room_at({"mu": rationals(1)})
    assert (estimation.suspect, estimation.violation) == ("", None)


@pytest.mark.parametrize("name", ["descent-value-from-distance", "descent-contraction-any-step", "sgd-one-step"])
def test_a_program_that_floats_solve_badly_is_no_sign_of_a_failure(name):
    estimation = Estimation(KNOWN[name].statement, np.random.default_rng(0), 2e9)
    list(itertools.takewhile(lambda _: estimation.budget.spent < 1e9, estimation.search()))
    assert (estimation.suspect, estimation.violation) == ("", None)


def test_a_hinted_potential_is_the_one_that_is_used():
    potential = "t*(f(x[t]) - f(xs)) + t*(t + 1)*norm(grad(f, x[t]))**2/(2*L) + L/2*norm(x[t] - xs)**2 + 17"
    result = lm.check(changed("gd-tight-rate", proof={"potential": potential}))
    assert result.verdict == "proved"
    assert any("+ 17" in line["claim"] for line in result.proof)


@pytest.mark.parametrize("scale", ["1e6", "1e-6"])
@pytest.mark.parametrize(("constant", "verdict"), [("2", "proved"), ("2.001", "violated")])
def test_a_verdict_for_every_step_does_not_depend_on_units(scale, constant, verdict):
    given, then = [f"L == {scale}", f"R <= 1/{scale}"], f"f(x[k]) - f(xs) <= L/{scale}**2/(4*k + {constant})"
    assert lm.check(changed("gd-tight-rate", given=given, then=then)).verdict == verdict


def test_a_rate_with_no_potential_is_proved_step_by_step():
    result = lm.check(KNOWN["proximal-point-tight-rate"], effort="quick")
    assert result.verdict == "supported"
    assert result.evidence["proved_up_to"]["k"] >= 5
    assert replayed(result)


def test_a_thin_violation_on_a_line_is_a_huber_function():
    result = lm.check(KNOWN["one-step-gap-shaved"])
    assert result.certificate["functions"]["f"] == {"family": "huber", "curvature": "1", "width": "1/3"}


def test_a_proof_names_the_lines_whose_gaps_it_adds():
    last = lm.check(KNOWN["pl-from-strong-convexity"]).proof[-1]
    assert "2*mu*gap(" in last["why"]
