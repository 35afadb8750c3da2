"""The search for moves onto equations stays within its work."""

import numpy as np

from lemmata.checks.search.retraction import find_plans
from lemmata.numerics import Budget
from lemmata.theorems import from_table


def test_earlier_work_does_not_exhaust_the_search_for_a_plan():
    sorts = dict.fromkeys("PQ", "matrix(n, n)")
    given = ["P @ ones(n) == ones(n)", "Q @ ones(n) == ones(n)"]
    statement = from_table({"id": "rows", "for": sorts, "given": given, "then": "0 < 1"}).statement
    values = {"n": 3} | {name: np.random.default_rng(0).normal(size=(3, 3, 48)) for name in sorts}
    with (budget := Budget(spent=10**9)).paying():
        assert find_plans(statement, list(statement.hypotheses), values)
    assert budget.spent > 10**9
