"""Expectations over finitely many uniform draws, summed exactly."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from flint import fmpq

from lemmata.theorems import MAX_RUNS, Apply, Kind, Term, declared

from .array_operations import number
from .interpolation_data import absent
from .linearity import randomness
from .ranges import under
from .truth import UndecidedError
from .values import Value, worst

if TYPE_CHECKING:
    from .evaluator import Evaluator, Scope

Place = tuple[str, int]  # a random index or a sequence, and a step
_FEW_OUTCOMES = 32  # up to here, nothing is cheaper than the whole tree


class TooManyOutcomesError(Exception):
    """The draws can come out in more ways than were allowed. It passes through the evaluator."""


def _too_many(most: int) -> str:
    return f"an expectation runs over more than {most:,} outcomes"


class Run:
    """One outcome of the draws that an evaluation asks for. Those past `outcomes` come out 0."""

    def __init__(self, outcomes: list[int], most: int, overflow: type[Exception] = UndecidedError) -> None:
        self.outcomes, self.most, self.overflow = outcomes, most, overflow
        self.counts: list[int] = []
        self._drawn: dict[Place, int] = {}

    def draw(self, key: Place, count: int) -> int:
        if key not in self._drawn:
            self._drawn[key] = self.outcomes[len(self.counts)] if len(self.counts) < len(self.outcomes) else 0
            self.counts.append(count)
            if math.prod(self.counts) > self.most:
                raise self.overflow(_too_many(self.most))
        return self._drawn[key]

    @property
    def chance(self) -> fmpq:
        return fmpq(1, math.prod(self.counts))

    def following(self) -> Run | None:
        drawn = list(self._drawn.values())
        while drawn and drawn[-1] + 1 == self.counts[len(drawn) - 1]:
            drawn.pop()
        return Run([*drawn[:-1], drawn[-1] + 1], self.most, self.overflow) if drawn else None


def runs(most: int = MAX_RUNS, overflow: type[Exception] = UndecidedError) -> Iterator[Run]:
    """The leaves of the tree of draws, whose chances add up to 1. Evaluate each before asking for the next."""
    run: Run | None = Run([], most, overflow)
    while run is not None:
        yield run
        run = run.following()


def _leaves(evaluator: Evaluator, body: Term, scope: Scope, most: int) -> Iterator[tuple[fmpq, Value]]:
    for run in runs(most, TooManyOutcomesError):
        value = evaluator.in_run(run, body, scope)
        yield run.chance, value


def _mean(evaluator: Evaluator, term: Apply, outcomes: Iterable[tuple[fmpq, Value]]) -> Value:
    arithmetic, total, fault = evaluator.arithmetic, number(evaluator.arithmetic, 0), None
    for chance, value in outcomes:
        if (fault := worst(fault, value.fault)) is not None and fault.all():
            return evaluator.lost(term, fault)
        total = arithmetic.tidy(total + number(arithmetic, chance) * value.data)
    return Value(total, fault)


def expectation(evaluator: Evaluator, term: Apply, scope: Scope) -> Value:
    """Over a small tree of draws; or else by linearity, over merged states, or over a large tree."""
    from . import markov_chains

    body = term.parts[0]
    with suppress(TooManyOutcomesError):
        return _mean(evaluator, term, _leaves(evaluator, body, scope, _FEW_OUTCOMES))
    if (combination := randomness(evaluator.sequences).distributed(body)) is not None:
        return evaluator.value(combination, scope)
    with suppress(TooManyOutcomesError, markov_chains.NoChainError):
        return _mean(evaluator, term, markov_chains.outcomes(evaluator, body, scope))
    if evaluator.most_runs > _FEW_OUTCOMES:
        with suppress(TooManyOutcomesError):
            return _mean(evaluator, term, _leaves(evaluator, body, scope, evaluator.most_runs))
    raise UndecidedError(_too_many(evaluator.most_runs))


def draw(evaluator: Evaluator, term: Apply, scope: Scope) -> Value:
    if term.parts[0].type.kind is not Kind.INPUT:
        return absent(evaluator, term, scope)
    index = declared(term)
    if evaluator.run is None or index.sort != "uniform":
        raise UndecidedError(f"`{index}` has no terms here")
    (k, count), fault = evaluator.integers((term.parts[1], *index.parts), scope)
    if fault is not None and fault.all():
        return evaluator.lost(term, fault)
    if k < 0 or count < 1:
        return under(fault, evaluator.no_value(term, "has a negative index" if k < 0 else "has no outcome", scope))
    return Value(number(evaluator.arithmetic, evaluator.run.draw((index.name, k), count)), fault)
