"""Carries a minimum on in mpmath where float64 runs out, and names the exact point that it tends to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from flint import arb, fmpq
from mpmath import mp

from lemmata.numerics import Arithmetic, Array, Evaluator, ExhaustedError, Precise, UndecidedError, each
from lemmata.theorems import Kind, Term, bare, is_apply

from ..batch import Batch
from ..number_recognition import recognise
from ..parametrisation import BUILDER, rationalised
from ..space import Integers
from ..state import Arena

_PRECISE = Precise(150)
_MOST_PARAMETERS = 9
# The families whose formulas take mpmath's numbers and algebraic ones as they are.
_RATIONAL_FAMILIES = {"real", "positive", "nonnegative", "vector", "simplex", "matrix", "symmetric", "diagonal"}
_RATIONAL_FAMILIES |= {"psd", "pd", "integer", "natural"}


class _Gap:
    """The difference of the sides of a comparison, at one lane's parameters in mpmath."""

    def __init__(self, arena: Arena, batch: Batch, swept: Integers, goal: Term) -> None:
        self.arena, self.batch, self.swept, self.goal = arena, batch, swept, goal
        self.names = [name for name in batch.parameters if arena.space.free[name].type.kind is Kind.REAL]
        self.start = np.concatenate([batch.parameters[name].ravel() for name in self.names])

    def parameters(self, point: Array, arithmetic: Arithmetic) -> dict[str, Array]:
        given = self.batch.parameters
        parts = np.split(point, np.cumsum([given[name].size for name in self.names])[:-1])
        integers = {name: arithmetic.convert(rationalised(x)) for name, x in given.items() if name not in self.names}
        return integers | {name: x.reshape(given[name].shape) for name, x in zip(self.names, parts, strict=True)}

    def __call__(self, point: Array) -> Any:
        variables = self.batch.build(self.parameters(point, _PRECISE), _PRECISE) | self.batch.fixed | self.swept
        evaluator = Evaluator(_PRECISE, self.arena.statement.sequences, variables, self.arena.budget.share(2e7))
        left, right = (evaluator.value(side) for side in self.goal.parts)
        self.arena.budget.spend(100_000)
        if left.fault is not None or right.fault is not None:
            raise UndecidedError("a side has no value")
        gaps = np.ravel(right.data - left.data if self.goal.op in ("lt", "le") else left.data - right.data)
        return gaps.dot(gaps) if self.goal.op == "ne" else min(gaps, default=mp.one)


def _derivatives(gap: _Gap, x: Array, free: list[int]) -> tuple[Any, Any]:
    h = mp.mpf(10) ** -45
    steps = [np.where(np.arange(len(x)) == i, h, 0) for i in free]
    here, ahead, behind = gap(x), [gap(x + s) for s in steps], [gap(x - s) for s in steps]
    H = mp.matrix(len(free))
    for i, s in enumerate(steps):
        H[i, i] = (ahead[i] - 2 * here + behind[i]) / h**2
        for j in range(i):
            H[i, j] = H[j, i] = (gap(x + s + steps[j]) - ahead[i] - ahead[j] + here) / h**2
    return mp.matrix([(a - b) / (2 * h) for a, b in zip(ahead, behind, strict=True)]), H


def _curved(H: Array) -> list[int]:
    """Coordinates that determine the minimum, by pivoted Cholesky. Along the others it is flat."""
    chosen: list[int] = []
    floor = 1e-4 * abs(H).max()
    while len(chosen) < len(H) and H[i := int(abs(H.diagonal()).argmax()), i] ** 2 > floor**2:
        chosen.append(i)
        H = H - np.outer(H[i], H[i]) / H[i, i]
    return chosen


def _newton(gap: _Gap) -> Array:
    """Flat coordinates are held at round values, so that the others tend to numbers that can be named."""
    x = np.array([mp.mpf(value) for value in gap.start])
    free = _curved(np.array(_derivatives(gap, x, list(range(len(x))))[1].tolist(), dtype=float))
    largest = abs(gap.start).max()
    for i in set(range(len(x))) - set(free):
        x[i] = mp.mpf(f"{gap.start[i]:.1e}") if abs(gap.start[i]) > 1e-5 * largest else mp.zero
    for _ in range(10 if free else 0):
        gradient, H = _derivatives(gap, x, free)
        move = mp.lu_solve(H, gradient)
        x[free] -= list(move)
        if not 1e-42 * largest < mp.norm(move) < largest:
            break
    return x


def _can_polish(batch: Batch, goal: Term) -> bool:
    """Whether the goal compares finite sides, and the batch has few parameters, all of rational families."""
    if not is_apply(goal, "lt", "le", "gt", "ge", "ne") or any(side.type.kind is Kind.INFINITE for side in goal.parts):
        return False
    is_rational = set(batch.families.values()) <= _RATIONAL_FAMILIES
    return is_rational and sum(x.size for x in batch.parameters.values()) <= _MOST_PARAMETERS * batch.lanes


class Polisher:
    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self._seen: list[Array] = []
        self._work = 0.0

    def follow(self, best: Batch, margins: Array, swept: Integers, goal: Term) -> Iterator[None]:
        """Takes up the lanes that floats cannot judge: those near 0, and failures that miss an equation."""
        yield from self._solve_equations(best, margins, swept)
        if _can_polish(best, goal := bare(goal)):
            yield from self._polish_ties(best, margins, swept, goal)

    def _solve_equations(self, best: Batch, margins: Array, swept: Integers) -> Iterator[None]:
        """Rounds the first few failures, and solves the equations of the hypotheses exactly from there."""
        arena = self.arena
        if not arena.space.equations:
            return
        for lane in np.flatnonzero(margins < -1e-6)[:3]:
            rounded = replace(best, parameters={name: x.round(3) for name, x in best.parameters.items()})
            if (instance := rounded.instance(int(lane), swept)) is not None:
                arena.try_instance(arena.solver().solve(instance))
                yield

    def _polish_ties(self, best: Batch, margins: Array, swept: Integers, goal: Term) -> Iterator[None]:
        """Each lane whose margin is near 0 and whose direction is new, in random order, within a share of the work."""
        arena = self.arena
        for lane in arena.rng.permutation(np.flatnonzero(abs(margins) < 1e-9)):
            if self._work > 0.05 * arena.effort.work + 0.1 * arena.work:
                return
            gap, before = _Gap(arena, best.select(np.array([lane])), swept, goal), arena.work
            direction = gap.start / (abs(gap.start).max() or 1)
            if not any(old.shape == direction.shape and abs(old - direction).max() < 1e-2 for old in self._seen):
                self._seen.append(direction)
                self._polish(gap)
                self._work += arena.work - before
                yield

    def _polish(self, gap: _Gap) -> None:
        try:
            with _PRECISE.active(), np.errstate(all="ignore"):
                x = _newton(gap)
                if gap(x) > 1e-60 * max(1, abs(gap.start).max()) and gap.goal.op != "ne":
                    return
                with BUILDER.active():
                    balls = [arb(entry) for entry in x]
        except UndecidedError, ExhaustedError, ZeroDivisionError, TypeError:
            return
        with BUILDER.active():
            named = [recognise(entry, 200) for entry in balls]
            decimal = each(
                lambda entry: fmpq((entry * 10**60).mid().floor().unique_fmpz() or 0, 10**60), np.array(balls)
            )
            point = np.array(named, dtype=object) if all(entry is not None for entry in named) else decimal
            instance = gap.batch.instance_at(gap.parameters(point, BUILDER), gap.swept)
        self.arena.budget.spend(3_000_000)
        self.arena.try_instance(instance)
