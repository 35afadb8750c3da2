"""The catalogue's verdicts, the pages that record them, and copies with other names, spellings and constants."""

import os
import re
from collections import Counter

import pytest

import lemmata as lm
from lemmata.checks import Options, replay_entry
from lemmata.reports.findings import COMMAND, fingerprint, recorded, to_findings
from lemmata.theorems import to_table
from tests.support.paths import ROOT
from tests.support.stepwise import assert_steps_hold

CATALOG = lm.catalog()
PAGE = (ROOT / "reports/catalog.md").read_text(encoding="utf-8")
VERDICTS = {name: verdict for name, (verdict, _) in recorded(PAGE).items()}
STALE = f"reports/catalog.md is out of date: run `{COMMAND}`"

THOROUGH = os.environ.get("LEMMATA_THOROUGH") == "1"
# Seconds each. They are decided only in a thorough run, which also gives the supported ones their full effort.
SLOW = """
adagrad-diagonal-of-root adagrad-diagonal-regret adagrad-nonconvex-rate-literal adagrad-sum-bounds adagrad-unrolled
adam-average-regret-printed adam-sign-ray constant-tall-limit contraction-constant convex-local-global descent-drift
descent-tall-limit gd-descent-lemma linf-construction-printed linf-precond metric-regret moving-average
ogd-best-step ogd-falling-steps ogd-root-regret power-tangent-real product-decay product-decay-factor
product-decay-printed ratio-core ratio-upper-printed ratio-window rmsprop-sign-ray subgradient-lipschitz
subgradient-rate subgradient-strong variant-damped-limit variant-sign-ray varying-tall-closed-form
sgd-falling-step
"""
CORE = re.compile(r"Theorem 5\.(2\.1|3\.6|4\.3|5\.2|5\.3)|Lemma 5\.6\.1|Proposition 3")
CORE_FAULTS = [
    name
    for name, c in CATALOG.items()
    if c.expect == "violated" and CORE.search(c.labels.source) and "step" not in c.labels.tags
]
UNREFUTED = ("holds", "unknown")
NAMES = {"A": "X", "b": "labels", "eta": "α", "eps": "floor_", "n": "rows", "d": "p", "x": "w", "k": "T", "G": "Q"}


def copy(name, *edits):
    """Through TOML, with no label that could give the claim away."""
    text = lm.Claim("copy", then=CATALOG[name].statement).to_toml()
    for old, new in edits:
        assert old in text, text
        text = text.replace(old, new)
    text = re.sub(r"(?<![\w.])\w+\b|(?<=sequence\.)\w+", lambda word: NAMES.get(word[0], word[0]), text)
    return lm.loads(text.replace("\nα =", '\n"α" ='))[0]


def test_the_findings_page_is_about_these_very_claims():
    marks = {name: mark for name, (_, mark) in recorded(PAGE).items()}
    assert list(marks.items()) == [(name, fingerprint(claim)) for name, claim in CATALOG.items()], STALE


def test_the_verdicts_are_those_expected_and_most_are_certain():
    assert [name for name, claim in CATALOG.items() if not claim.labels.expects(VERDICTS[name])] == []
    counts = Counter(VERDICTS.values())
    assert (counts["proved"] >= 25, counts["violated"] >= 20, counts["unknown"] <= 2) == (True, True, True)


@pytest.mark.parametrize("name", [name for name in CATALOG if THOROUGH or name not in SLOW.split()])
def test_the_recorded_verdict_is_todays(name):
    claim, verdict = CATALOG[name], VERDICTS[name]
    hurried = verdict in ("supported", "undefined", "unknown") and not THOROUGH
    result = lm.check(claim, effort="quick" if hurried else "normal")
    assert result.verdict == verdict, STALE
    assert bool(result.evidence.get("supplied")) == bool(claim.examples)
    # A proof has just been checked from its text, and `unknown` has no certificate.
    if verdict != "unknown" and (verdict != "proved" or THOROUGH):
        assert replay_entry({**result.data(), "claim": to_table(claim)}).accepted
    assert_steps_hold(claim.statement, result.certificate)
    if name in CORE_FAULTS:
        assert int(result.sizes.get("d", 1)) <= 3
        assert max(map(len, re.findall(r"\d+", str(result.witness)))) <= 2
    if name == "adagrad-converges" and THOROUGH:
        assert result.evidence["limits_enclosed"] >= 100
        assert result.evidence["limits_enclosed_rank_deficient"] >= 5


def test_each_entry_says_how_it_was_read_and_a_false_one_what_holds():
    for name, claim in CATALOG.items():
        labels = claim.labels
        assert (bool(labels.title), bool(labels.source), bool(labels.note)) == (True, True, True), name
        assert claim.expect in UNREFUTED or CATALOG[labels.corrected].expect in UNREFUTED, name
        assert ("Shah" in labels.source) == ("reconstructed" in labels.note), name
        assert "proof of" not in labels.source or "step" in labels.tags, name
        assert not (claim.examples and CORE.search(labels.source)), name


def test_the_manual_places_every_entry_and_names_no_other():
    manual = (ROOT / "docs/catalog.md").read_text(encoding="utf-8")
    tables = manual[manual.index("## Thesis") : manual.index("## What has no claim")]
    assert set(re.findall(r"`([\w-]+)`", tables)) == CATALOG.keys()


def test_the_engine_names_no_entry():
    files = (path for folder in ("numerics", "checks", "api") for path in (ROOT / folder).rglob("*.py"))
    words = {word for path in files for word in re.findall(r"[\w-]+", path.read_text(encoding="utf-8"))}
    assert words & CATALOG.keys() == set()


def test_the_page_tells_a_step_from_a_theorem_and_a_supplied_witness_from_a_found_one():
    a = lm.real("a")
    claims = [
        lm.Claim("line", then=a * a > 0, tags="step", source="(1)", corrected="whole"),
        lm.Claim("needle", then=lm.ne(a**3 + a, 123456**3 + 123456), example={"a": 123456}, source="(2)"),
        lm.Claim("whole", then=a * a >= 0, title="A square | is not negative", source="(3)"),
    ]
    page = to_findings({"Part": lm.check_all(claims, effort="quick")}, Options())
    verdicts = ("violated", "violated", "proved")
    assert recorded(page) == {c.id: (verdict, fingerprint(c)) for c, verdict in zip(claims, verdicts, strict=True)}
    statements, steps = page[page.index("## Statements that fail") :].split("## Steps of proofs that fail")
    assert re.findall(r"### \w+|supplied|search found|not that of the theorem", statements) == [
        "### needle",
        "supplied",
    ]
    assert re.findall(r"### \w+|supplied|not that of the theorem", steps) == ["### line", "not that of the theorem"]
    assert "What holds is `whole`, which is proved." in steps
    assert fingerprint(claims[2]) != fingerprint(lm.Claim("whole", then=a * a > 0, title=claims[2].labels.title))


def test_the_corollary_as_printed_does_not_fit_its_shapes():
    n, d = lm.sizes("n d")
    with pytest.raises(lm.ClaimError, match="n"):
        lm.matrix("A", n, d) @ lm.diagonal("M", n)


@pytest.mark.parametrize(
    ("name", "A", "eta", "k"),
    [
        ("ratio-root-printed", [[1, 1, 1], [-4, 4, 4]], "1/100", 1),
        ("ratio-norm-printed", [[1, 1, 1], [0, 1, 2]], "1/20", 2),
    ],
)
def test_two_steps_fail_even_under_all_the_hypotheses_of_their_theorem(name, A, eta, k):
    values = {"A": A, "b": [1, 0], "eta": eta, "eps": 1, "k": k, "i": 0, "delta": "1/sqrt(17)" if k == 1 else 1}
    assert lm.check(CATALOG["ratio-upper-printed"], at=values).verdict == "supported"
    own = {key: values[key] for key in CATALOG[name].statement.variables}
    assert lm.check(CATALOG[name], at=own).verdict == "violated"


@pytest.mark.parametrize("name", CORE_FAULTS)
def test_a_renamed_copy_is_violated_too(name):
    assert lm.check(copy(name), seed=1).verdict == "violated"


@pytest.mark.parametrize(
    ("name", "edits", "expected"),
    [
        ("precond-limit", [("norm(W) < 2", "norm(W) <= 2")], "violated"),
        ("precond-closed-form", [("W, k)", "W, k + 1)")], "violated"),
        ("linf-precond", [("< 2", "< 2.01")], "violated"),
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
