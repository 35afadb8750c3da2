"""A supported claim says at how many instances the solver missed its `exists` values."""

import pytest

import lemmata as lm
from lemmata.checks.search import portfolio
from lemmata.checks.search.evidence.exists_misses import weigh_misses
from lemmata.theorems import from_table


@pytest.mark.usefixtures("in_process")
def test_a_rare_miss_is_reported(monkeypatch):
    monkeypatch.setattr(portfolio, "weigh_misses", lambda arena, met, _: weigh_misses(arena, met[:1] * 19, met[:1]))
    claim = from_table({"id": "c", "for": {"a": "real"}, "exists": {"b": "real"}, "then": "b >= a"})
    result = lm.check(claim, effort="quick")
    assert result.verdict == "supported"
    assert "At 1 of 20 instances, no b were found at the first try." in result.details
