"""The count of work: shares, limits, and who pays for an operation on numbers."""

import pytest

from lemmata.numerics import Budget, Evaluator, Exact, ExhaustedError, charge
from lemmata.theorems import read_statement


def test_a_share_counts_at_its_rate_and_stops_at_either_limit():
    whole = Budget(100)
    part = whole.share(20, rate=3)
    part.spend(20)
    assert (part.spent, whole.spent, whole.left) == (20, 60, 40)
    with pytest.raises(ExhaustedError):
        part.spend(1)
    with pytest.raises(ExhaustedError):
        whole.share(1000).spend(38)


def test_a_limit_for_a_block_is_lifted_after_it():
    budget = Budget(100)
    with pytest.raises(ExhaustedError), budget.limited_to(10):
        budget.spend(11)
    budget.spend(89)
    with pytest.raises(ExhaustedError), budget.limited_to(10):
        budget.spend(1)


def test_a_charge_reaches_only_the_budget_that_is_paying():
    outer, inner = Budget(1), Budget(1)
    charge(1)
    with outer.paying():
        charge(10)
        with inner.paying():
            charge(100)
        charge(1000)
    assert (outer.spent, inner.spent) == (1010, 100)


def test_an_evaluator_pays_for_its_own_numbers_and_for_no_others():
    def spent(term, before):
        own, other = Budget(), Budget()
        with (exact := Exact(4096)).active(), other.paying():
            charge(before)
            Evaluator(exact, {}, {}, own).value(read_statement({"then": f"{term} > 0"}).then)
        assert other.spent == before
        return own.spent

    assert spent("exp(2)", 0) == spent("exp(2)", 10**9) > spent("abs(2)", 0)
