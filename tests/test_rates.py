"""What the provers must reach on function classes, for every horizon and every value of the parameters."""

from pathlib import Path

import pytest

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.checks.hints import read_hints
from lemmata.checks.provers.prove import Prover
from lemmata.checks.proving import sampled
from lemmata.theorems import from_table, to_table

FOLDER = Path(__file__).parent / "claims"
FILES = ("literature", "pitfalls", "functions_tuned", "functions_checked", "rates_tuned")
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
    assert proof_of(KNOWN[name]).proof.verdict == "proved"


@pytest.mark.parametrize("claim", lm.load(FOLDER.parent.parent / "examples" / "accelerated.toml"), ids=lambda c: c.id)
def test_an_accelerated_rate_is_proved_for_every_step(claim):
    assert any(fact.step.rule == "induction" for fact in proof_of(claim).proof.facts)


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
