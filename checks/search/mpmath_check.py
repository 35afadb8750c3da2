"""mpmath's opinion of an instance: it confirms close calls, and can veto a violation."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lemmata.numerics import (
    NO_VALUE,
    TRUE,
    Array,
    Budget,
    Estimator,
    ExhaustedError,
    Precise,
    Scope,
    Tables,
    UndecidedError,
    Value,
    one_lane,
)
from lemmata.theorems import Over, Statement, Term

from ..kernel import LADDER, Finding, Outcome, Solution

DIGITS = 50
_ALLOWANCE = 4e9


@dataclass(frozen=True)
class Opinion:
    """`margin` belongs to the hypothesis that fails, or else to the conclusion. It is 0 at a tie.

    It is `guessed` if it takes the first steps of a run for the whole, where the kernel has not enclosed the limit.
    """

    outcome: Outcome
    margin: float = math.nan
    guessed: bool = False

    @property
    def confirms(self) -> bool:
        return self.outcome is Outcome.HOLDS and not self.guessed


class _Following(Estimator):
    """Takes the minimisers that the kernel used, since they are choices."""

    finding: Finding
    guessed = False

    def limit(self, name: str) -> Value:
        self.guessed |= name not in self.finding.limits or not self.finding.limits[name].enclosed
        return super().limit(name)

    def eventually(self, loop: Over, scope: Scope) -> Value:
        self.guessed = True
        if self.finding.evaluator.used_growth or self.since > self.steps // 4:
            raise UndecidedError("the run is too short to tell what holds eventually")
        return super().eventually(loop, scope)

    def _solution(self, A: Array, b: Array, p: Array | None, weights: Array) -> Solution:
        for key, program in self.finding.evaluator.programs.items():
            exact = (program.A, program.b, program.w, np.array(program.p or 0))
            given = (A, b, weights, one_lane(0) if p is None else p)
            if all(x.shape == y.shape[:-1] and self._close(x, y[..., 0]) for x, y in zip(exact, given, strict=True)):
                return self.finding.solutions[key]
        raise UndecidedError("the kernel did not solve this program")

    def _close(self, exact: Array, rounded: Array) -> bool:
        converted = self.arithmetic.convert(np.ravel(exact) + self.finding.evaluator.one * 0)
        return bool((abs(converted - np.ravel(rounded)) <= self.arithmetic.tolerance * abs(converted).max()).all())

    def minimiser(self, A: Array, b: Array, p: Array | None, weights: Array) -> Array:
        if p is not None and p[0] not in (1, 2):
            raise UndecidedError("this minimiser is only enclosed")
        return self.arithmetic.convert(self._solution(A, b, p, weights).x[:, None])

    def is_unique(self, A: Array, b: Array, p: Array | None, weights: Array) -> bool:
        return self._solution(A, b, p, weights).other is None


def opinion(
    statement: Statement,
    finding: Finding,
    digits: int = DIGITS,
    steps: int = 512,
    patient: bool = False,
    budget: Budget | None = None,
) -> Opinion:
    """Evaluates the statement in mpmath at a finding's instance. A margin within rounding error of 0 is a tie."""
    arithmetic = Precise(digits)
    with arithmetic.active():
        evaluator = _Following(arithmetic, statement.sequences, {}, Budget(_ALLOWANCE, budget), steps, patient)
        evaluator.finding, evaluator.since = finding, finding.evaluator.since
        evaluator.tables = finding.evaluator.tables and Tables(finding.evaluator.tables.rows)
        try:
            outcome, value = _judge(statement, finding, evaluator)
        except ExhaustedError, UndecidedError:
            return Opinion(Outcome.UNDECIDED)
    margin = math.nan if value.margin is None or value.fault is not None else float(value.margin[0])
    return Opinion(outcome, 0.0 if abs(margin) <= 10.0 ** (5 - digits) else margin, evaluator.guessed)


def _judge(statement: Statement, finding: Finding, evaluator: _Following) -> tuple[Outcome, Value]:
    chosen = finding.choice if isinstance(finding.choice, dict) else {}
    if evaluator.bind(finding.instance | chosen) is not None:
        raise UndecidedError("a value is out of reach")
    for hypothesis in statement.hypotheses:
        value = evaluator.value(hypothesis)
        if value.fault is not None and value.fault[0] < NO_VALUE:
            return Outcome.UNDECIDED, value
        if value.fault is not None or value.data[0] != TRUE:
            return Outcome.OUTSIDE, value
    evaluator.guessed &= not finding.admissible
    if statement.exists and not chosen:
        raise UndecidedError("there is nothing to evaluate")
    value = evaluator.value(statement.then)
    if value.fault is not None:
        return (Outcome.UNDEFINED if value.fault[0] >= NO_VALUE else Outcome.UNDECIDED), value
    return (Outcome.HOLDS if value.data[0] == TRUE else Outcome.VIOLATED), value


def contradicts(statement: Statement, finding: Finding) -> bool:
    """Whether mpmath clearly disagrees with a violation. Rounding can mislead it, so it gets more digits."""
    digits = max(DIGITS, LADDER[finding.rung].bits // 3)
    for factor in (1, 3, 9, 27):
        view = opinion(statement, finding, min(digits * factor, 40_000), steps=128)
        if not (
            (view.outcome is Outcome.HOLDS and view.margin > 0) or (view.outcome is Outcome.OUTSIDE and view.margin < 0)
        ):
            return False
    return True


def holds_with_more_digits(statement: Statement, finding: Finding) -> bool:
    """An unstable recurrence can lose hundreds of digits, and then fail alike at two precisions."""
    views = (opinion(statement, finding, digits, steps=0) for digits in (20 * DIGITS, 100 * DIGITS, 400 * DIGITS))
    return any(view.outcome in (Outcome.HOLDS, Outcome.OUTSIDE) for view in views)


def _is_extreme(finding: Finding) -> bool:
    """Then a gap such as exp(-x) can lie below any precision, so a tie is no sign of a failure."""
    values = (np.ravel(value) for value in finding.instance.values() if not isinstance(value, Term))
    return any(x and not 1 <= 200 * abs(x) <= 40_000 for entries in values for x in entries)


def fails(statement: Statement, finding: Finding, budget: Budget) -> bool | None:
    """Whether the claim fails here in the same way at two precisions, or None if mpmath cannot tell."""
    first = opinion(statement, finding, steps=1024, patient=True, budget=budget)
    if first.outcome is Outcome.UNDECIDED:
        return None
    if first.outcome not in (Outcome.VIOLATED, Outcome.UNDEFINED) or (first.margin == 0 and _is_extreme(finding)):
        return False
    second = opinion(statement, finding, 4 * DIGITS, steps=2048, patient=True, budget=budget)
    alike = first.margin == second.margin or not abs(first.margin - second.margin) > 1e-3 * abs(first.margin)
    return second.outcome is first.outcome and alike
