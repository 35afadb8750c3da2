"""The tree of draws, and that the evaluator, the Gram lowering and the drift rule all read one distribution."""

import pytest
from flint import fmpq

from lemmata.checks.kernel import Outcome, examine
from lemmata.checks.kernel.drift import drift_of
from lemmata.checks.kernel.gram import ARITHMETIC, Lowering
from lemmata.numerics import Budget, Distribution, Evaluator, Exact, Floats, Precise, UndecidedError, leaves
from lemmata.numerics.evaluation.distributions import DISTRIBUTIONS, Uniform
from lemmata.theorems import as_instance, read_statement


class Rising(Distribution):
    """The odd number 2j + 1, with weight 2j + 1."""

    def __init__(self, n):
        self.count, self.total = n, n * n

    def outcome(self, j):
        return 2 * j + 1

    def weight(self, j):
        return 2 * j + 1


def moment(n, order):
    return fmpq(sum((2 * j + 1) ** (order + 1) for j in range(n)), n * n)


@pytest.fixture
def rising(monkeypatch):
    monkeypatch.setitem(DISTRIBUTIONS, "uniform", Rising)


def walk_claim(then, n):
    sorts = {"i": f"uniform({n})", "c": "real"}
    return read_statement({"for": sorts, "then": then, "sequence": {"s": {"start": "0", "next": "s[t] + i[t]"}}})


def test_the_leaves_of_an_uneven_tree_have_their_probabilities():
    def quantity(run):
        first = run.draw(("i", 0), Uniform(3))
        second = run.draw(("i", 1), Rising(2)) if first == 1 else None
        return first, second, run.draw(("i", 0), Uniform(3))

    assert list(leaves(quantity)) == [
        (fmpq(1, 3), (0, None, 0)),
        (fmpq(1, 12), (1, 1, 1)),
        (fmpq(1, 4), (1, 3, 1)),
        (fmpq(1, 3), (2, None, 2)),
    ]


def test_a_tree_may_have_just_as_many_leaves_as_allowed():
    def three_flips(run):
        return [run.draw(("i", k), Uniform(2)) for k in range(3)]

    assert len(list(leaves(three_flips, 8))) == 8
    with pytest.raises(UndecidedError, match="more than 7 outcomes"):
        list(leaves(three_flips, 7))


@pytest.mark.parametrize("arithmetic", [Exact(), Floats(), Precise()], ids=lambda own: type(own).__name__)
@pytest.mark.parametrize(
    ("quantity", "mean"),
    [
        pytest.param("s[2]", 2 * moment(2, 1), id="tree"),
        pytest.param("sum(i[j] for j in range(0, 9))", 9 * moment(2, 1), id="linearity"),
        pytest.param("s[40]", 40 * moment(2, 1), id="mean states"),
        pytest.param("s[14]**2", 14 * moment(2, 2) + 14 * 13 * moment(2, 1) ** 2, id="merged states"),
    ],
)
def test_the_evaluator_follows_the_distribution(rising, arithmetic, quantity, mean):
    statement = walk_claim(f"E({quantity}) <= c", 2)
    with arithmetic.active():
        value = Evaluator(arithmetic, statement.sequences, {}).value(statement.then.parts[0])
    assert value.fault is None
    assert float(value.data[0]) == pytest.approx(float(mean), rel=1e-12)


def test_the_gram_lowering_follows_the_distribution(rising):
    statement = walk_claim("E(c*s[2]) <= 1", 3)
    with ARITHMETIC.active():
        lowering = Lowering(statement, {}, Budget(1e9))
        mean = lowering.value(statement.then.parts[0], lowering.evaluator.root)
    assert list(mean.numbers().values()) == [2 * moment(3, 1)]


@pytest.mark.parametrize("n", [3, 6], ids=["written out", "as a range"])
def test_the_drift_follows_the_distribution(rising, n):
    drift = drift_of(walk_claim("E(s[2]) == c", n))

    def outcome(c):
        values = dict.fromkeys(drift.universals, 1) | {"c": str(c)}
        return examine(drift, as_instance(drift, values), rungs=[0]).outcome

    assert outcome(2 * moment(n, 1)) is Outcome.HOLDS
    assert outcome(2 * moment(n, 1) + fmpq(1, 1000)) is Outcome.VIOLATED
