"""Guesses limits, what holds eventually, and minimisers, in the rounded arithmetics. No verdict rests on a guess."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce

import numpy as np

from lemmata.theorems import Over, Recurrence

from ..convex.simplex import corner
from ..evaluation.arithmetic import Arithmetic
from ..evaluation.array_operations import entries, same_lanes
from ..evaluation.budget import Budget
from ..evaluation.evaluator import Evaluator
from ..evaluation.scopes import Scope
from ..evaluation.truth import FALSE, TRUE, UNDECIDED, Array, UndecidedError
from ..evaluation.values import DIVERGENT, NO_VALUE, UNSETTLED, Value, faults_of, worst

_FIRST_LOOK = _WINDOW = 8


class Estimator(Evaluator):
    """Runs a sequence for at most `steps`. Unless `patient`, it stops once that is seen not to be enough."""

    def __init__(
        self,
        arithmetic: Arithmetic,
        sequences: Mapping[str, Recurrence],
        variables: Mapping[str, Array | int],
        budget: Budget | None = None,
        steps: int = 512,
        patient: bool = False,
    ) -> None:
        super().__init__(arithmetic, sequences, variables, budget)
        self.steps, self.patient = steps, patient
        self.since = 0  # a run says nothing of its limit before this step

    def limit(self, name: str) -> Value:
        """Looks at the run each time its length doubles, and keeps each lane's first clear answer."""
        fault, open_lanes = np.zeros(1, dtype=np.int32), np.ones(1, dtype=bool)
        limit, steps = self.one, max(_FIRST_LOOK, 2 * self.since)
        while True:
            run = [self.term_of(name, k) for k in range(steps + 1)]
            broken = faults_of(Value(self.one, worst(*(term.fault for term in run))))
            settled = endless = hopeless = np.zeros(1, dtype=bool)
            if not broken.all():
                limit = np.where(open_lanes, run[-1].data, limit)
                settled, endless, hopeless = self._judge([entries(term.data) for term in run])
            verdict = np.select([broken != 0, settled, endless], [broken, 0, DIVERGENT], UNSETTLED)
            fault = np.where(open_lanes, verdict, fault)
            open_lanes = open_lanes & (verdict == UNSETTLED) & (broken == 0)
            if steps >= self.steps or not (open_lanes & (~hopeless | self.patient)).any():
                return Value(limit, worst(fault))
            steps *= 2

    def eventually(self, loop: Over, scope: Scope) -> Value:
        """Looks at the middle and the end of the run. A condition that fails, but is gaining, is left open.

        The guess has no margin, since a near miss at one step says nothing of the later ones.
        """
        if self.steps < 8 * _WINDOW:
            raise UndecidedError("the run is too short to tell what holds eventually")
        (early, before), (late, after) = (self._window(loop, scope, last) for last in (self.steps // 2, self.steps))
        lasting = (early == FALSE) & (late == FALSE) & ~(after > before).astype(bool)
        settled = lasting | ((early == TRUE) & (late == TRUE))
        return Value(np.where(lasting, FALSE, TRUE).astype(np.int8), worst(np.where(settled, 0, UNSETTLED)))

    def _window(self, loop: Over, scope: Scope, last: int) -> tuple[Array, Array]:
        """Whether the body holds at each of a few steps, and its least margin there."""
        home = scope.home(loop.free)
        states, margins = [], []
        for k in range(last - _WINDOW, last):
            value = self.value(loop.body, Scope(home, loop.index.name, k))
            fault = faults_of(value)
            states.append(np.select([fault >= NO_VALUE, fault != 0], [FALSE, UNDECIDED], value.data))
            margins.append(np.where(fault != 0, -1.0, 0.0 if value.margin is None else value.margin))
        return reduce(np.minimum, states), reduce(np.fmin, margins)

    def _corner(self, A: Array, b: Array, p: Array | None, weights: Array, side: int) -> Array:
        if not self.arithmetic.batched or (p is not None and (p != 1).any()):
            raise UndecidedError("a minimum-norm problem is not a linear program")
        return corner(A, b, weights, maximum=p is None, side=side)

    def minimiser(self, A: Array, b: Array, p: Array | None, weights: Array) -> Array:
        return self._corner(A, b, p, weights, 1)

    def is_unique(self, A: Array, b: Array, p: Array | None, weights: Array) -> bool | Array:
        first, second = (self._corner(A, b, p, weights, side) for side in (1, -1))
        close: Array = abs(first - second).max(axis=0) <= 1e-7 * abs(first).max(axis=0)
        return close

    def _judge(self, run: list[Array]) -> tuple[Array, Array, Array]:
        """Which lanes have settled, which seem never to, and which close in too slowly to wait for."""
        last = len(run) - 1
        terms = np.stack(same_lanes([*run[:2], *run[last // 2 :]]))
        first, late = terms[:2], terms[2:]
        self.budget.spend(4 * terms.size * self.arithmetic.cost)
        size = abs(first).max(axis=(0, 1), initial=0) + abs(late[-1]).max(axis=0, initial=0)
        size = np.where(size == 0, size + 1, size)

        def relative(x: Array) -> Array:
            """In units of the tolerance, so that mpmath's digits fit in a float."""
            return self.arithmetic.to_floats(abs(x).max(axis=1, initial=0) / (size * self.arithmetic.tolerance))

        distance, moves = relative(late[:-1] - late[-1]), relative(np.diff(late, axis=0))
        half = len(moves) // 2
        settled = distance[half:].max(axis=0) <= 0.01
        cycling = (distance.min(axis=0) <= 0.01) & (moves[half:].max(axis=0) > 1e6)
        cycling &= np.isclose(moves[:half].max(axis=0), moves[half:].max(axis=0), rtol=1e-6)
        with np.errstate(all="ignore"):
            rate = moves[half:].max(axis=0) / moves[:half].max(axis=0)
            hopeless = (rate < 1) & (moves[-1] * rate ** (4 * self.steps / last) > 1) & (last >= 64)
        overflowed = ~np.isfinite(self.arithmetic.to_floats(size))
        # A slow run that converges calms down steadily. An irregular one only seems to, now and then.
        peaks = np.array([part.max(axis=0) for part in np.array_split(moves, 4)])
        unsteady = (peaks[1:] >= (1 - (1e-9 if self.arithmetic.batched else 1e-14)) * peaks[:-1]).any(axis=0)
        unabated = unsteady & (rate > 0.5) & (last >= self.steps) & (moves[half:].max(axis=0) > 1e3)
        return settled & ~overflowed, cycling | overflowed | unabated, hopeless
