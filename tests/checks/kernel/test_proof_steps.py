"""Every step of every stored proof is true at random and edge instances."""

from collections import Counter

import pytest

from lemmata.checks.kernel.proofs.rules import RULES
from lemmata.reports import read_results
from lemmata.theorems import from_table, read_statement
from tests.support.paths import TESTS
from tests.support.stepwise import assert_steps_hold, shrunk

STORED = [entry for path in sorted((TESTS / "stored").glob("*.json")) for entry in read_results(path)]


def test_every_step_of_a_stored_proof_holds():
    counts = Counter()
    for entry in STORED:
        counts += assert_steps_hold(from_table(entry["claim"]).statement, entry["certificate"])
    assert counts[True] > 2000 and counts[True] > 5 * counts[None], counts


@pytest.mark.parametrize(
    ("claim", "sorts"),
    [
        ("a/a == 1", {"a": "real"}),
        ("x @ x > 0", {"x": "vector(n)"}),
        ("is_pd(S)", {"S": "psd(n)"}),
        ("k != 987654321", {"k": "natural"}),
        ("sum(ones(n)) > 1", {"n": "size"}),
        ("f(x) >= 0", {"f": "convex(d)", "x": "vector(d)"}),
    ],
)
def test_a_false_step_is_seen_where_a_rule_lets_it_through(monkeypatch, claim, sorts):
    monkeypatch.setitem(RULES, "plain", lambda check: [check.step.claim])
    certificate = {"steps": [{"claim": claim, "rule": "plain"}]}
    with pytest.raises(AssertionError, match="fails at"):
        assert_steps_hold(read_statement({"for": sorts, "then": claim}), certificate, 40)


def test_shrinking_keeps_the_order_of_large_numbers():
    table = {"then": "x[987654321] > 0.12345 + 500000", "given": ["k12345 != 987654321"]}
    assert shrunk(table) == {"then": "x[4] > 0.12345 + 3", "given": ["k12345 != 4"]}
