"""The claims with known verdicts: no wrong certain verdict, and the false ones fall."""

import os

import pytest

import lemmata as lm
from tests.support.paths import TESTS
from tests.support.stepwise import assert_steps_hold

FOLDER = TESTS / "claims"
FILES = {path.stem: lm.load(path) for path in sorted(FOLDER.glob("*.toml"))}
CLAIMS = {c.id: c for claims in FILES.values() for c in claims}
# All of them take ten minutes of one core.
STRIDE = 1 if os.environ.get("LEMMATA_THOROUGH") == "1" else 8
SWEPT = [c for name, claims in FILES.items() for c in claims[:: 1 if name in ("literature", "pitfalls") else STRIDE]]
# Each needs a different part of the search, and more than quick effort.
HARD = [
    *("shapiro-20", "adam-lemma-10.3", "hardy-2.5", "bmv-word-trace", "matrix-abs-lipschitz-1.41", "vasc-strict"),
    *("adagrad-limit-min-inf-norm", "rmsprop-converges", "gd-slow-divergence", "log-below-small-power"),
    *("fenchel-young-strict", "pentagon-correlations-4.04", "unit-triangular-inverse-polynomial", "gibbs-1.85"),
    *("basis-pursuit-euclidean-size", "pole-at-cube-root"),
]


@pytest.mark.parametrize("claim", SWEPT, ids=lambda claim: claim.id)
def test_no_certain_verdict_is_wrong(claim):
    result = lm.check(claim, effort="quick")
    assert not result.interrupted, result.reason
    # A violation can hide behind a point with no value, but a true claim has neither.
    allowed = {"holds": ["proved"], "violated": ["violated", "undefined"]}.get(claim.expect, [claim.expect])
    assert result.verdict in (*allowed, "unknown", *["supported"] * (claim.expect != "vacuous"))
    assert_steps_hold(claim.statement, result.certificate)


@pytest.mark.parametrize("name", HARD)
def test_a_hard_false_claim_falls_at_normal_effort(name):
    assert lm.check(CLAIMS[name]).as_expected
