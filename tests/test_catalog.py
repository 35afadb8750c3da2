"""The catalogue's verdicts, and those of copies with other names, spellings and constants."""

import re

import pytest

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.theorems import to_table

CATALOG = lm.catalog()
VIOLATED = "precond-limit-printed adagrad-residual-printed ratio-lower-printed linf-weights-any-minimiser"
VIOLATED += " linf-precond-printed sign-solution-printed variant-sign-limit"
PROVED = "precond-closed-form precond-limit linf-precond ratio-bounds variant-sign-ray ratio-core adagrad-drift"
PROVED += " descent-drift gradient-near-start adagrad-sum-bounds"
HOLDING = f"{PROVED} adagrad-converges ratio-upper-printed linf-weights sign-solution"
EXPECTED = dict.fromkeys(VIOLATED.split(), "violated") | dict.fromkeys(HOLDING.split(), "holds")
EXPECTED["adagrad-converges-printed"] = "undefined"
NAMES = {"A": "X", "b": "labels", "eta": "α", "eps": "floor_", "n": "rows", "d": "p", "x": "w", "k": "T", "G": "Q"}


def copy(name, *edits, rename=True):
    """Through TOML, with no label that could give the claim away."""
    text = lm.Claim("copy", then=CATALOG[name].statement).to_toml()
    for old, new in edits:
        assert old in text, text
        text = text.replace(old, new)
    if rename:
        text = re.sub(r"(?<![\w.])\w+\b|(?<=sequence\.)\w+", lambda word: NAMES.get(word[0], word[0]), text)
    return lm.loads(text.replace("\nα =", '\n"α" ='))[0]


def test_the_catalogue_expects_the_audited_verdicts():
    assert {name: claim.expect for name, claim in CATALOG.items()} == EXPECTED


@pytest.mark.parametrize("name", CATALOG)
def test_an_entry_says_how_it_was_read_and_stores_no_witness(name):
    claim = CATALOG[name]
    assert claim.labels.source and claim.labels.note and not claim.examples
    assert claim.expect == "holds" or CATALOG[claim.labels.corrected].expect == "holds"
    assert ("Shah" in claim.labels.source) == ("reconstructed" in claim.labels.note)


@pytest.mark.parametrize("name", CATALOG)
def test_verdict_at_normal_effort(name):
    result = lm.check(CATALOG[name])
    assert result.as_expected
    assert result.verdict == "proved" or name not in PROVED.split()
    assert replay_entry({**result.data(), "claim": to_table(result.claim)}).accepted
    if result.verdict == "supported":
        assert result.evidence["admissible"] >= (100 if name == "linf-weights" else 1000)
        assert result.evidence["ranges"]["d"][1] >= 6
    elif result.verdict != "proved":
        assert int(result.sizes["d"]) <= 3
        assert max(map(len, re.findall(r"\d+", str(result.witness)))) <= 2
    if name == "adagrad-converges":
        assert result.evidence["limits_enclosed"] >= 100
        assert result.evidence["limits_enclosed_rank_deficient"] >= 5


@pytest.mark.parametrize("name", CATALOG)
def test_a_renamed_copy_gets_the_same_verdict(name):
    verdict = lm.check(copy(name), effort="normal" if EXPECTED[name] == "violated" else "quick", seed=1).verdict
    assert CATALOG[name].labels.expects(verdict)


@pytest.mark.parametrize(
    ("name", "edits", "expected"),
    [
        ("precond-limit", [("norm(W) < 2", "norm(W) <= 2")], "violated"),
        ("precond-limit", [("norm(W) < 2", "eigmax(W) < 1.5")], "holds"),
        ("precond-closed-form", [("W, k)", "W, k + 1)")], "violated"),
        ("linf-precond", [("< 2", "< 2.01")], "violated"),
        ("linf-precond-printed", [("diag(D) > 0", "diag(D) > 0 and eta*norm(A @ G @ A.T) <= 1")], "holds"),
        ("ratio-lower-printed", [('then = "3/', 'then = "(1/3)/')], "holds"),
        ("ratio-upper-printed", [("r <= 3/", "r <= 0.9/")], "violated"),
        ("adagrad-converges", [("eta*g(x[t])/sqrt(s[t + 1] + t*eps)", "g(x[t])*eta*(eps*t + s[t+1])**-0.5")], "holds"),
        ("adagrad-converges-printed", [("t*eps", "(t + 1)*eps")], "holds"),
        ("adagrad-residual-printed", [("n < d", "n < d and rank(A) == n")], "holds"),
        ("sign-solution", [("v/gamma", "1.001*v/gamma")], "violated"),
        ("variant-sign-ray", [("abs(c)**3", "abs(c)**2")], "violated"),
    ],
)
def test_a_changed_copy_gets_its_own_verdict(name, edits, expected):
    verdict = lm.check(copy(name, *edits), effort="normal" if expected == "violated" else "quick").verdict
    assert verdict in (("proved", "supported") if expected == "holds" else (expected,))
