"""The distribution of a draw, the tree of the draws that a quantity meets, and the mean over that tree.

Draws at different places are independent. So a leaf's probability is the product of those of its draws, and
E(X) = Σ P(leaf)·X(leaf). The values X may be arrays, linear forms or terms: the caller says how they scale and add.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from flint import fmpq

from lemmata.theorems import MAX_RUNS, Term, Variable

from .truth import UndecidedError

Place = tuple[str, int]  # a random variable or a sequence, and a step


class Distribution[N: (int, Term)](ABC):
    """For each j in range(count), a draw is outcome(j) with probability weight(j)/total.

    The weights are positive and add up to the total. There is no distribution unless count >= 1.
    N is `int` at an instance, and `Term` where the parameters are unknown.
    """

    count: N
    total: N

    @abstractmethod
    def outcome(self, j: N) -> N: ...

    @abstractmethod
    def weight(self, j: N) -> N | int: ...


class Uniform[N: (int, Term)](Distribution[N]):
    """Each of 0, …, n − 1 with probability 1/n."""

    def __init__(self, n: N) -> None:
        self.count = self.total = n

    def outcome(self, j: N) -> N:
        return j

    def weight(self, j: N) -> int:
        return 1


# By sort. Each takes the operands of its sort.
DISTRIBUTIONS: dict[str, Callable[..., Distribution[Any]]] = {"uniform": Uniform}


def distribution_of[N: (int, Term)](x: Variable, parameters: Sequence[N]) -> Distribution[N]:
    """Of each draw of a random variable. `parameters` are the values of the operands of its sort."""
    return DISTRIBUTIONS[x.sort](*parameters)


def too_many_outcomes(most: int) -> str:
    return f"an expectation runs over more than {most:,} outcomes"


class TooManyOutcomesError(Exception):
    """The draws can come out in more ways than were allowed. It passes through the evaluator."""


class Run:
    """One way in which the draws come out: a path down their tree, which grows as they are asked for.

    The n-th new draw takes its outcome number `path[n]`, and number 0 past the end of the path.
    """

    def __init__(self, path: list[int], most: int, overflow: type[Exception] = UndecidedError) -> None:
        self.path, self.most, self.overflow = path, most, overflow
        self._outcomes: dict[Place, int] = {}
        self._taken: list[int] = []  # the number of each draw's outcome
        self._counts: list[int] = []
        self._weight = self._total = 1
        self._leaves = 1  # of a tree that branches everywhere as it does along this path

    def draw(self, place: Place, distribution: Distribution[int]) -> int:
        """The outcome at a place, which is the same each time it is asked for."""
        if place not in self._outcomes:
            depth, count = len(self._taken), distribution.count
            j = self.path[depth] if depth < len(self.path) else 0
            self._outcomes[place] = distribution.outcome(j)
            self._taken.append(j)
            self._counts.append(count)
            self._weight *= distribution.weight(j)
            self._total *= distribution.total
            self._leaves *= count
            if self._leaves > self.most:
                raise self.overflow(too_many_outcomes(self.most))
        return self._outcomes[place]

    @property
    def probability(self) -> fmpq:
        """That the draws made so far come out as they did."""
        return fmpq(self._weight, self._total)

    def following(self) -> Run | None:
        """The next path, depth first: the last draw that has a further outcome takes it."""
        for depth in reversed(range(len(self._taken))):
            further = self._taken[depth] + 1
            if further < self._counts[depth]:
                return Run([*self._taken[:depth], further], self.most, self.overflow)
        return None


def leaves[V](
    quantity: Callable[[Run], V], most: int = MAX_RUNS, overflow: type[Exception] = UndecidedError
) -> Iterator[tuple[fmpq, V]]:
    """The probability of each leaf of the tree of draws, and the quantity there. The probabilities add up to 1.

    Which draw the quantity asks for next may depend only on the outcomes so far. Along a path, the product of the
    numbers of outcomes may be `most`; beyond that, `overflow` is raised.
    """
    run: Run | None = Run([], most, overflow)
    while run is not None:
        value = quantity(run)
        yield run.probability, value
        run = run.following()


def weighted_sum[W, V](
    weighted: Iterable[tuple[W, V]], scaled: Callable[[V, W], V], total: Callable[[Iterator[V]], V]
) -> V:
    """Σ wᵢ·xᵢ, which for `leaves` is the mean. No more of them are computed than `total` asks for."""
    return total(scaled(value, weight) for weight, value in weighted)
