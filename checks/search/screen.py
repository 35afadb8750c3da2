"""Evaluates a statement on a batch in floats, and says where it seems to fail or nearly fail."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lemmata.numerics import FALSE, NO_VALUE, TRUE, Array, Estimator, ExhaustedError, Floats, Value, faults_of
from lemmata.theorems import Term

from .batch import Batch
from .space import Integers

FLOATS = Floats()
# What was seen at an instance, in rising order of interest.
OUTSIDE, UNRESOLVED, HOLDS, UNDEFINED, FAILS = range(5)


@dataclass(frozen=True)
class Screened:
    """`seen` and `score` have a row for each entry of `sweep`, and a column for each lane.

    The score is the conclusion's margin, in [-1, 1], where the hypotheses hold. Elsewhere it is above 2,
    and falls as they come closer to holding.
    """

    batch: Batch
    sweep: list[Integers]
    seen: Array
    score: Array
    rejected: dict[Term, int]
    work: int


def margin_of(value: Value) -> Array:
    margin = value.data.astype(float) if value.margin is None else value.margin
    clean = faults_of(value) == 0
    result: Array = np.where(np.isnan(margin) | ~clean, value.data * clean, np.clip(margin, -1, 1))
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


def screen(
    batch: Batch, sweep: list[Integers], allowance: float, steps: int = 512, most: int | None = None
) -> Screened:
    """`most` caps the lanes on which a costly conclusion is evaluated. The others are left out."""
    space, statement = batch.space, batch.space.statement
    late = [h for h in statement.hypotheses if not h.free.isdisjoint(space.swept)]
    rejected = dict.fromkeys(statement.hypotheses, 0)
    values, sieve, work = batch.values(), _Sieve(batch.lanes), 0
    seen = np.full((len(sweep), batch.lanes), OUTSIDE, dtype=np.int8)
    score = np.full(seen.shape, np.inf)
    with FLOATS.active():
        evaluator = Estimator(FLOATS, statement.sequences, values | batch.fixed, allowance, steps)
        try:
            for hypothesis in statement.hypotheses:
                if hypothesis not in late:
                    rejected[hypothesis] += sieve.read(evaluator.value(hypothesis)) * len(sweep)
            score[:] = np.where(sieve.inside, np.inf, 2 + len(late) + sieve.shortfall)
            lanes = np.flatnonzero(sieve.inside)[:most]
            if 0 < len(lanes) < batch.lanes:
                values, work = {name: x.take(lanes, axis=-1) for name, x in values.items()}, evaluator.work
                evaluator = Estimator(FLOATS, statement.sequences, values | batch.fixed, allowance, steps)
            for row, swept in enumerate(sweep if len(lanes) else ()):
                scope, narrower = evaluator.scope(swept), sieve.take(lanes)
                for hypothesis in late:
                    rejected[hypothesis] += narrower.read(evaluator.value(hypothesis, scope))
                status, margin = np.full(1, UNRESOLVED), np.full(1, 1.5)
                if narrower.inside.any() and not statement.exists:
                    status, margin = _conclusion(evaluator.value(statement.then, scope))
                seen[row, lanes] = np.where(narrower.inside, np.where(narrower.sure, status, UNRESOLVED), OUTSIDE)
                score[row, lanes] = np.where(narrower.inside, margin, 2 + narrower.shortfall)
                evaluator.spend(40_000 + 30 * len(lanes))
        except ExhaustedError:
            pass
    return Screened(batch, sweep, seen, score, rejected, work + evaluator.work)


def _conclusion(value: Value) -> tuple[Array, Array]:
    fault = faults_of(value)
    status = np.select(
        [fault >= NO_VALUE, fault != 0, value.data == TRUE, value.data == FALSE],
        [UNDEFINED, UNRESOLVED, HOLDS, FAILS],
        UNRESOLVED,
    )
    return status, np.where((status == HOLDS) | (status == FAILS), margin_of(value), 1.5)
