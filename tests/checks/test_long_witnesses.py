"""A witness counts only if its text reads back, however long it is."""

from fractions import Fraction

import numpy as np
import pytest

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.theorems import from_table, to_table


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize(
    "x",
    [[1e12, *np.random.default_rng(0).random(3600)], [Fraction(1, 10**20), Fraction(10**5000 + 1, 3)]],
    ids=["many entries", "many digits"],
)
def test_a_round_entry_does_not_lose_a_long_witness(x):
    claim = from_table({"id": "c", "for": {"x": "vector(n)"}, "then": "x[0] < 0"})
    result = lm.check(claim, {"x": x}, effort="quick")
    assert result.verdict == "violated"
    assert replay_entry(result.data() | {"claim": to_table(claim)}).accepted
