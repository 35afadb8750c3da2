"""Draws points from a region of a few parameters: across its scales, and on its edges."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from lemmata.numerics import Array

_DRAWS, _MORE_DRAWS = 3000, 8


def _drawn(rng: np.random.Generator, signed: Array, constants: Sequence[float], spread: float) -> Array:
    shape = (len(signed), _DRAWS)
    points = np.exp(rng.normal(size=shape) * spread * rng.choice([0.2, 0.5, 1], _DRAWS))
    # A region is often cut out by a number of the claim's.
    marks = rng.choice([1.0, *constants], shape) ** rng.choice([0, 0, 1, -1], shape)
    found: Array = points * marks * np.where(signed[:, None], rng.choice([1, -1], shape), 1)
    return found


def points_in(
    admits: Callable[[Array], Array],
    signed: Array,
    constants: Sequence[float],
    rng: np.random.Generator,
    count: int,
    spread: float = 2.5,
    margin: float = 0,
) -> tuple[Array, Array]:
    """Up to `count` points inside, and as many on the edge, in columns.

    An edge point is inside, by the share `margin` of its way there.
    """
    points = _drawn(rng, signed, constants, spread)
    inside = points[:, admits(points)]
    for _ in range(_MORE_DRAWS):
        if inside.shape[1] < count:  # a thin region
            inside = np.hstack([inside, (more := _drawn(rng, signed, constants, spread))[:, admits(more)]])
    if not inside.size:
        return inside[:, :1], inside[:, :0]
    # One coordinate at a time is moved, so that the others keep their values.
    near = inside[:, rng.integers(inside.shape[1], size=40 * count)]
    moved = rng.integers(len(signed), size=near.shape[1]) == np.arange(len(signed))[:, None]
    far = np.where(moved, points[:, rng.integers(_DRAWS, size=near.shape[1])], near)
    crossing = np.flatnonzero(~admits(far))[:count]
    near, far = near[:, crossing], far[:, crossing]
    start = near
    for _ in range((12 if margin else 60) if len(crossing) else 0):
        middle = (near + far) / 2
        near, far = np.where(kept := admits(middle), middle, near), np.where(kept, far, middle)
    return inside[:, :count], near + margin * (start - near)
