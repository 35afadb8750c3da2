"""Least ℓ₁ and ℓ∞ solutions in floats, in all lanes at once. A solver call for each lane would take far longer."""

from __future__ import annotations

import numpy as np

from ..evaluation.meter import charge
from ..evaluation.truth import Array

_TINY = 1e-9


def _vertex(A: Array, b: Array, costs: Array) -> Array:
    """Minimises each row of `costs` in turn over Az = b, z >= 0. Lanes come first, and one that fails is NaN."""
    (count, rows, columns), lanes = A.shape, np.arange(len(A))
    system = np.concatenate([A, b[..., None]], axis=-1) * np.where(b < 0, -1, 1)[..., None]
    # The first objective is the infeasibility of the start, where no column is in the basis.
    objectives = [-system.sum(axis=1, keepdims=True), np.pad(costs, ((0, 0), (0, 0), (0, 1)))]
    tableau = np.concatenate([system, *objectives], axis=1)
    basis, going = np.full((count, rows), columns), np.ones(count, dtype=bool)
    for _ in range(4 * (rows + columns)):
        charge(100_000 + 4 * tableau.size)
        reduced = tableau[:, rows:, :-1]
        level = (abs(reduced) > _TINY).argmax(axis=1)
        leading = np.take_along_axis(reduced, level[:, None], axis=1)[:, 0]
        gain = np.where(leading < -_TINY, leading / (1 - leading) - reduced.shape[1] + level, 0)
        if not (going := gain.min(axis=1) < 0).any():
            break
        entering = gain.argmin(axis=1)
        column = tableau[lanes, :, entering]
        room = np.where(column[:, :rows] > _TINY, tableau[:, :rows, -1] / column[:, :rows], np.inf)
        leaving = room.argmin(axis=1)
        moves = going & np.isfinite(room.min(axis=1))
        pivot_row = np.where(moves[:, None], tableau[lanes, leaving] / column[lanes, leaving, None], 0)
        column[lanes, leaving] -= 1
        tableau -= column[..., None] * pivot_row[:, None]
        basis[moves, leaving[moves]] = entering[moves]
        if not moves.any():
            break
    z = np.zeros((count, columns + 1))
    np.put_along_axis(z, basis, tableau[:, :rows, -1], axis=1)
    return np.where(going[:, None], np.nan, np.where(abs(z) > 1e-13, z, 0)[:, :-1])


def corner(A: Array, b: Array, weights: Array, *, maximum: bool, side: int = 1) -> Array:
    """A corner of the set of minimisers. The two sides give the same one only if there is no other."""
    lanes = max(x.shape[-1] for x in (A, b, weights))
    A, b, w = (np.moveaxis(np.broadcast_to(x, (*x.shape[:-1], lanes)), -1, 0) for x in (A, b, abs(weights)))

    def size(x: Array) -> Array:
        largest = abs(x).max(axis=-1, keepdims=True)
        return np.where(largest > 0, largest, 1)

    A, b, w, d = A / size(A), b / size(A)[..., 0], w / size(w), A.shape[-1]
    scale, tilt = size(b), side * np.sin(np.arange(1, d + 1) ** 2) * np.ones((lanes, 1))
    # z holds the positive parts of x, then the negative ones.
    A, b = np.concatenate([A, -A], axis=-1), b / scale
    costs = np.stack([np.hstack([w, w]), np.hstack([tilt, -tilt])], axis=1)
    if maximum:
        # Then come a slack for each |wx| <= t, and t.
        weighted, identity = w[:, None] * np.eye(d), np.eye(d) * np.ones((lanes, 1, 1))
        bounds = np.concatenate([weighted, weighted, identity, -np.ones((lanes, d, 1))], axis=-1)
        A, costs = (np.pad(x, ((0, 0), (0, 0), (0, d + 1))) for x in (A, costs))
        A, b = np.concatenate([A, bounds], axis=1), np.pad(b, ((0, 0), (0, d)))
        costs[:, 0] = np.arange(3 * d + 1) == 3 * d
    z = _vertex(A, b, costs)
    x: Array = ((z[:, :d] - z[:, d : 2 * d]) * scale).T
    return x
