"""Evaluates a statement on a batch in floats, and says where it seems to fail or nearly fail."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from lemmata.numerics import (
    FALSE,
    NO_VALUE,
    TRUE,
    Arithmetic,
    Array,
    Budget,
    Estimator,
    ExhaustedError,
    Floats,
    Folded,
    Value,
    faults_of,
)
from lemmata.theorems import Instance, Statement, Term

from .batch import Batch
from .space import Integers

FLOATS = Floats()
# Arrays of about this many entries stay in the cache, and still hide the cost of a call.
_FOLDED_ENTRIES = 16_000
# What was seen at an instance, in rising order of interest.
OUTSIDE, UNRESOLVED, HOLDS, UNDEFINED, FAILS = range(5)


@dataclass(frozen=True)
class Screened:
    """`seen` and `score` have a row for each entry of `sweep`, and a column for each lane.

    The score is the conclusion's margin, at most 1.125, where the hypotheses hold. Elsewhere it is above 2,
    and falls as they come closer to holding.
    """

    batch: Batch
    sweep: list[Integers]
    seen: Array
    score: Array
    rejected: dict[Term, int]


def margin_of(value: Value) -> Array:
    margin = value.data.astype(float) if value.margin is None else value.margin
    clean = faults_of(value) == 0
    result: Array = np.where(np.isnan(margin) | ~clean, value.data * clean, np.clip(margin, -1.125, 1.125))
    return result


class _Sieve:
    """Reads hypotheses from left to right, over the lanes that have passed those before."""

    def __init__(self, lanes: int) -> None:
        self.inside, self.sure = np.ones(lanes, dtype=bool), np.ones(lanes, dtype=bool)
        self.shortfall = np.zeros(lanes)

    def take(self, lanes: Array) -> _Sieve:
        sieve = _Sieve(0)
        sieve.inside, sieve.sure, sieve.shortfall = self.inside[lanes], self.sure[lanes], self.shortfall[lanes]
        return sieve

    def read(self, value: Value) -> int:
        fault = faults_of(value)
        unmet = (fault >= NO_VALUE) | ((fault == 0) & (value.data == FALSE))
        self.sure &= (fault == 0) & (value.data == TRUE)
        rejected = int((self.inside & unmet).sum())
        if unmet.any():
            self.inside &= ~unmet
            self.shortfall += unmet * (0.01 + abs(margin_of(value)) + (fault != 0))
        return rejected


def _chunks(sweep: list[Integers], most: int) -> Iterator[slice]:
    """Runs of rows to evaluate at once. Late steps stand apart, so that they cannot use up the work of early ones."""

    def key(row: int) -> tuple[int, int]:
        return row // most, (max(map(abs, sweep[row].values()), default=0) // 40).bit_length()

    for _, group in itertools.groupby(range(len(sweep)), key):
        rows = list(group)
        yield slice(rows[0], rows[-1] + 1)


def _reader(evaluator: Estimator, points: list[Integers], lanes: int) -> Callable[[Term], Value]:
    """Evaluates a term at all of these points at once, with the lanes of one point after those of another."""
    if len(points) > 1:
        return Folded(evaluator, points, lanes).value
    return partial(evaluator.value, scope=evaluator.scope(points[0]))


def screen(
    batch: Batch, sweep: list[Integers], budget: Budget, steps: int = 512, most: int | None = None, runs: int = 0
) -> Screened:
    """`most` caps the lanes on which a costly conclusion is evaluated. The others are left out.

    `runs` lets an expectation have more outcomes than it usually may in floats.
    """
    space, statement = batch.space, batch.space.statement
    late = [h for h in statement.hypotheses if not h.free.isdisjoint(space.swept)]
    rejected = dict.fromkeys(batch.hypotheses, 0)
    values, sieve = batch.values, _Sieve(batch.lanes)
    seen = np.full((len(sweep), batch.lanes), OUTSIDE, dtype=np.int8)
    score = np.full(seen.shape, np.inf)
    with FLOATS.active():
        evaluator = Estimator(FLOATS, statement.sequences, values | batch.fixed, budget, steps)
        try:
            for hypothesis in batch.hypotheses:
                if hypothesis not in late:
                    rejected[hypothesis] += sieve.read(evaluator.value(hypothesis)) * len(sweep)
            score[:] = np.where(sieve.inside, np.inf, 2 + len(late) + sieve.shortfall)
            lanes = np.flatnonzero(sieve.inside)[:most]
            if 0 < len(lanes) < batch.lanes:
                values = {name: x.take(lanes, axis=-1) for name, x in values.items()}
                budget = Budget(budget.allowance, budget.parent)  # what the hypotheses needed is computed again
                evaluator = Estimator(FLOATS, statement.sequences, values | batch.fixed, budget, steps)
            evaluator.most_runs = max(evaluator.most_runs, runs)
            entries = max((x.size for x in values.values()), default=1)
            # Each further step multiplies the cost of an expectation, so its steps stand apart too.
            together = 1 if statement.random else max(1, _FOLDED_ENTRIES // entries)
            for rows in _chunks(sweep, together) if len(lanes) else ():
                points = sweep[rows]
                read = _reader(evaluator, points, len(lanes))
                narrower = sieve.take(np.tile(lanes, len(points)))
                for hypothesis in late:
                    rejected[hypothesis] += narrower.read(read(hypothesis))
                status, margin = np.full(1, UNRESOLVED), np.full(1, 1.5)
                if narrower.inside.any() and not statement.exists:
                    status, margin = _conclusion(read(statement.then))
                status = np.where(narrower.inside, np.where(narrower.sure, status, UNRESOLVED), OUTSIDE)
                seen[rows, lanes] = status.reshape(len(points), -1)
                score[rows, lanes] = np.where(narrower.inside, margin, 2 + narrower.shortfall).reshape(len(points), -1)
                evaluator.budget.spend(100_000 + 60 * len(status) + 3000 * len(points))
        except ExhaustedError:
            pass
    return Screened(batch, sweep, seen, score, {h: rejected[h] for h in statement.hypotheses})


def margin_at(statement: Statement, instance: Instance, arithmetic: Arithmetic, budget: Budget) -> float:
    """The score of one instance in a rounded arithmetic, or NaN where that cannot tell."""
    with arithmetic.active():
        evaluator = Estimator(arithmetic, statement.sequences, {}, budget)
        try:
            evaluator.bind(instance)
            for condition in (*statement.hypotheses, statement.then):
                value = evaluator.value(condition)
                if value.fault is not None or value.data[0] != TRUE:
                    break
        except ExhaustedError:
            return np.nan
    margin = float(margin_of(value)[0]) if value.fault is None and value.data[0] else np.nan
    return margin if condition is statement.then else 2 - margin


def _conclusion(value: Value) -> tuple[Array, Array]:
    fault = faults_of(value)
    status = np.select(
        [fault >= NO_VALUE, fault != 0, value.data == TRUE, value.data == FALSE],
        [UNDEFINED, UNRESOLVED, HOLDS, FAILS],
        UNRESOLVED,
    )
    return status, np.where((status == HOLDS) | (status == FAILS), margin_of(value), 1.5)
