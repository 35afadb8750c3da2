"""The least-squares problem that all the tables share, as terms, and an optimiser's run on it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lemmata.numerics import Array
from lemmata.theorems import Term, optimisers
from lemmata.theorems import vocabulary as lm

from .rollout import Rollout
from .solvers import value_of

n, d = lm.sizes("n d")
A, b, eta = lm.matrix("A", n, d), lm.vector("b", n), lm.positive("eta")
gradient, origin = optimisers.least_squares_gradient(A, b), lm.zeros(d)

_point = lm.vector("x", d)
SPARSITY = lm.norm(_point) / lm.norm(_point, 1)
RESIDUAL = lm.norm(A @ _point - b) / lm.norm(b)
FIT = A @ _point

Problem = dict[str, Array | int]


def problem(matrices: Array, targets: Array, **more: float) -> Problem:
    """The variables of the terms, from arrays whose first axis runs over the lanes."""
    scalars = {name: np.array([value]) for name, value in more.items()}
    _, rows, columns = matrices.shape
    return {"n": rows, "d": columns, "A": np.moveaxis(matrices, 0, -1), "b": targets.T, **scalars}


def measured(term: Term, on: Mapping[str, Array | int], x: Array) -> Array:
    """A term about the point x, with lanes first."""
    return value_of(term, {**on, "x": x}).T


@dataclass(frozen=True)
class Stop:
    """After `steps`, or at a look that finds the relative residual within `tolerance`."""

    steps: int
    tolerance: float | None = None
    every: int = 100

    def __str__(self) -> str:
        if self.tolerance is None:
            return f"for {self.steps:,} steps"
        return f"to a relative residual of {self.tolerance:g} or {self.steps:,} steps"


def fitted(x: Term, on: Problem, stop: Stop, generators: Sequence[np.random.Generator] = ()) -> Array:
    """The last iterate of each lane. Lanes leave as they finish, so that a slow one does not carry the others."""
    rollout = Rollout(x, on, generators)
    last = rollout[x.name]
    going = np.arange(last.shape[-1])
    while len(going) and rollout.t < stop.steps:
        # Looks grow rarer, since each costs as much as many steps. A run goes at most a twentieth too far.
        steps = stop.steps if stop.tolerance is None else max(stop.every, rollout.t // 20)
        rollout.advance(min(steps, stop.steps - rollout.t))
        last[:, going] = rollout[x.name]
        if stop.tolerance is not None:
            unfinished = measured(RESIDUAL, rollout.variables, last[:, going]) > stop.tolerance
            going = going[unfinished]
            if len(going) and not unfinished.all():
                rollout.keep(unfinished)
    return last
