"""The claims with known verdicts: no wrong certain verdict, and the false ones fall."""

import os
from collections import Counter

import pytest

import lemmata as lm
from tests.support.paths import TESTS
from tests.support.stepwise import assert_steps_hold

FOLDER = TESTS / "claims"
FILES = {path.relative_to(FOLDER).with_suffix("").as_posix(): lm.load(path) for path in sorted(FOLDER.rglob("*.toml"))}
CLAIMS = {c.id: c for claims in FILES.values() for c in claims}
# All of them take ten minutes of one core.
SAMPLES = {name: claims[:: 1 if name in ("literature", "pitfalls") else 8] for name, claims in FILES.items()}
OTHERS = [c for name, claims in FILES.items() for c in claims if c not in SAMPLES[name]]
# How many of each sample are proved or shown vacuous, and how many are broken, at quick effort.
# Raise these as they grow. The held-out files have none, which would invite tuning on them.
REACH = {
    "conjectures": (0, 4),
    "convergence_rates": (5, 0),
    "first_order_methods": (5, 7),
    "literature": (11, 19),
    "near_misses": (0, 3),
    "paper_lemmas": (6, 0),
    "pitfalls": (11, 8),
    "shaved_constants": (1, 4),
    "standard_inequalities": (5, 0),
    "textbook": (12, 0),
}
# Each needs a different part of the search, and more than quick effort.
HARD = [
    *("shapiro-20", "adam-lemma-10.3", "hardy-2.5", "bmv-word-trace", "matrix-abs-lipschitz-1.41", "vasc-strict"),
    *("adagrad-limit-min-inf-norm", "rmsprop-converges", "gd-slow-divergence", "log-below-small-power"),
    *("fenchel-young-strict", "pentagon-correlations-4.04", "unit-triangular-inverse-polynomial", "gibbs-1.85"),
    *("basis-pursuit-euclidean-size", "pole-at-cube-root"),
]


def sound_verdict(claim):
    result = lm.check(claim, effort="quick")
    assert not result.interrupted, (claim.id, result.reason)
    # A violation can hide behind a point with no value, but a true claim has neither.
    allowed = {"holds": ["proved"], "violated": ["violated", "undefined"]}.get(claim.expect, [claim.expect])
    uncertain = ["unknown"] if claim.expect == "vacuous" else ["unknown", "supported"]
    assert result.verdict in (*allowed, *uncertain), claim.id
    assert_steps_hold(claim.statement, result.certificate)
    return result.verdict


@pytest.mark.parametrize("name", SAMPLES)
def test_no_certain_verdict_is_wrong_and_none_is_lost(name):
    verdicts = {claim.id: sound_verdict(claim) for claim in SAMPLES[name]}
    counts = Counter(verdicts.values())
    if not name.startswith("held_out/"):
        proved, broken = REACH[name]
        assert counts["proved"] + counts["vacuous"] >= proved, verdicts
        assert counts["violated"] + counts["undefined"] >= broken, verdicts


if os.environ.get("LEMMATA_THOROUGH") == "1":

    @pytest.mark.parametrize("claim", OTHERS, ids=lambda claim: claim.id)
    def test_no_certain_verdict_is_wrong(claim):
        sound_verdict(claim)


@pytest.mark.parametrize("name", HARD)
def test_a_hard_false_claim_falls_at_normal_effort(name):
    assert lm.check(CLAIMS[name]).as_expected
