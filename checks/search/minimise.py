"""Local minimisers that move every lane of a batch at once, with one evaluation a step."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from lemmata.numerics import Array

# From points in columns to their values and gradients. A point with no value gives inf.
Objective = Callable[[Array], tuple[Array, Array]]
Method = Callable[[Objective, Array, int], Iterator[Array]]


def _dot(x: Array, y: Array) -> Array:
    result: Array = np.einsum("ij,ij->j", x, y)
    return result


def quasi_newton(objective: Objective, x: Array, steps: int) -> Iterator[Array]:
    """L-BFGS. Each lane keeps its own step length, and backtracks while the others go on."""
    value, gradient = objective(x)
    history: deque[tuple[Array, Array, Array]] = deque(maxlen=10)
    scale = 0.1 * np.sqrt((1e-6 + _dot(x, x)) / (1e-300 + _dot(gradient, gradient)))
    length, earlier = np.ones(x.shape[1]), value
    for step in range(1, steps + 1):
        direction, weights = -gradient, []
        for s, y, inverse in reversed(history):
            weights.append(inverse * _dot(s, direction))
            direction = direction - weights[-1] * y
        direction = direction * scale
        for (s, y, inverse), weight in zip(history, reversed(weights), strict=True):
            direction = direction + (weight - inverse * _dot(y, direction)) * s
        # No step is longer than the point itself, which keeps lanes from leaping onto a plateau.
        reach = np.sqrt((1 + _dot(x, x)) / (1e-300 + _dot(direction, direction)))
        move = direction * length * np.minimum(1, reach / 2)
        trial, slope = objective(x + move)
        better = trial <= value + 1e-4 * _dot(move, gradient)
        change = slope - gradient
        curvature = _dot(move, change)
        useful = better & (curvature > 1e-10 * np.sqrt(_dot(move, move) * _dot(change, change)))
        history.append((np.where(useful, move, 0), np.where(useful, change, 0), np.where(useful, 1 / curvature, 0)))
        scale = np.where(useful, curvature / _dot(change, change), scale * np.where(better, 2, 0.5))
        x, value, gradient = (
            np.where(better, x + move, x),
            np.where(better, trial, value),
            np.where(better, slope, gradient),
        )
        length = np.where(better, np.minimum(1, 4 * length), length / 4)
        yield x
        if step % 10 == 0:
            # A few stragglers are not worth a step, unless one of them leads.
            falling = earlier - value > 1e-3 * abs(value) + 1e-13
            if falling.mean() < 0.1 and not falling[value.argmin()]:
                return
            earlier = value


def adam(objective: Objective, x: Array, steps: int) -> Iterator[Array]:
    """Its long early steps cross the kinks and shallow valleys that stop L-BFGS."""
    mean, square = np.zeros(x.shape), np.zeros(x.shape)
    for step in range(1, steps + 1):
        gradient = objective(x)[1]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient * gradient
        rate = 0.2 * (1.02 - step / steps)
        x = x - rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-14)
        yield x
