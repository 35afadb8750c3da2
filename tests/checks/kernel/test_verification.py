"""One function makes every certain verdict, from a certificate whose types it checks."""

import pytest

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.checks.kernel import RefusedError, verification, verify
from lemmata.theorems import from_table, to_table

FUNCTION = {"f": "smooth_convex(d, 1)", "x": "vector(d)"}
STEP = "f(x - grad(f, x))"
# The kind of certificate, the verdict, and a claim that gets them.
CASES = [
    ("instance", "violated", {"for": {"a": "real"}, "then": "a**2 > 0"}),
    ("instance", "undefined", {"for": {"a": "real"}, "then": "a/a == 1"}),
    ("instance", "proved", {"then": "exp(1) < 3"}),
    ("instance", "vacuous", {"given": "1 > 2", "then": "1 > 3"}),
    ("instance", "violated", {"for": FUNCTION, "then": f"{STEP} < f(x) - 1"}),
    ("proof", "proved", {"for": {"a": "real"}, "then": "a**2 + 1 >= 2*a"}),
    ("proof", "vacuous", {"for": {"a": "real"}, "given": "a**2 < 0", "then": "a > 1"}),
    ("dual", "proved", {"for": FUNCTION, "then": f"{STEP} <= f(x)"}),
    ("drift", "proved", {"for": {"i": "uniform(2)", "k": "natural"}, "then": "E(i[k]) <= 1"}),
]
SQUARE = from_table({"id": "c", "for": {"a": "real", "k": "natural"}, "then": "a**2 >= 0"}).statement
PLAIN = {"claim": "a**2 >= 0", "rule": "plain"}


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize(("kind", "verdict", "table"), CASES)
def test_no_run_and_no_replay_is_certain_without_the_kernel(kind, verdict, table, monkeypatch):
    claim = from_table({"id": "c", **table})
    result = lm.check(claim, effort="quick")
    assert (result.certificate["kind"], result.verdict) == (kind, verdict)
    stored = result.data() | {"claim": to_table(claim)}
    assert replay_entry(stored).accepted
    monkeypatch.setattr(verification, "KINDS", {})
    assert not replay_entry(stored).accepted
    assert lm.check(claim, effort="quick").verdict in ("supported", "unknown")


@pytest.mark.parametrize(
    "certificate",
    [
        None,
        [],
        {"steps": [PLAIN]},
        {"kind": ["proof"], "steps": [PLAIN]},
        {"kind": "proof", "steps": []},
        {"kind": "proof", "steps": [PLAIN], "entries": True},
        {"kind": "proof", "steps": [PLAIN, PLAIN | {"cites": [True]}]},
        {"kind": "proof", "steps": [PLAIN, PLAIN | {"cites": [1.0]}]},
        {"kind": "proof", "steps": [PLAIN], "lemmas": {"l": {"claim": {"then": "1 < 2"}, "proof": {"steps": "1"}}}},
        {"kind": "dual", "scaled": [], "cases": [], "vacuous": "yes"},
        {"kind": "drift", "proof": {"steps": [PLAIN]}, "first": "0"},
        {"kind": "instance", "bits": "128", "sizes": {}, "values": {"a": "1", "k": "0"}},
        {"kind": "instance", "bits": 128, "sizes": {}, "values": {"a": None, "k": "0"}},
        {"kind": "partial", "up_to": {"k": True}, "proofs": [{"steps": [PLAIN]}] * 2},
    ],
)
def test_a_certificate_of_the_wrong_type_is_refused(certificate):
    assert verify(SQUARE, {"kind": "proof", "steps": [PLAIN]}).verdict == "proved"
    with pytest.raises(RefusedError):
        verify(SQUARE, certificate)


def test_a_case_of_a_partial_proof_needs_more_than_an_instance():
    proof = {"steps": [PLAIN]}
    instance = {"kind": "instance", "bits": 128, "sizes": {}, "values": {"a": "1"}}
    assert verify(SQUARE, {"kind": "partial", "up_to": {"k": 1}, "proofs": [proof, proof]}).verdict is None
    with pytest.raises(RefusedError, match="not proved"):
        verify(SQUARE, {"kind": "partial", "up_to": {"k": 1}, "proofs": [proof, instance]})
