"""Scales a program so that its units do not matter."""

from __future__ import annotations

import numpy as np

from ..evaluation.truth import Array

_RIDGE = 1e-6


def sizes(x: Array, axis: int | tuple[int, ...] | None = None, *, keepdims: bool = False) -> Array:
    """What to divide by: the largest absolute value along the axis, or 1 where all are 0."""
    largest: Array = np.maximum.reduce(abs(x), axis=axis, keepdims=keepdims, initial=0)
    return np.where(largest > 0, largest, 1.0)


def log_units(logs: Array, exponents: Array, owners: Array, weights: Array, *, near_one: bool = False) -> Array:
    """The logarithms u of the units that bring the entries of each constraint closest to one size.

    Entry i belongs to the constraint `owners[i]`, and in the new units its size has the logarithm
    `logs[i] + exponents[i]·u`. This minimises Σᵢ weights[i]·(logs[i] + exponents[i]·u − c[owners[i]])² over u and
    a size c for each constraint. Where that leaves a choice, u is least; with `near_one`, (u, c) is.
    `logs` has a column for each of several programs, and so has the answer.
    """
    # The best c is the weighted mean over its constraint, which leaves normal equations in u alone.
    both = np.hstack([exponents, logs])
    weighted = both * weights[:, None]
    totals = np.bincount(owners, weights) + (_RIDGE if near_one else 0)
    sums = np.zeros((len(totals), both.shape[1]))
    np.add.at(sums, owners, weighted)
    means = sums / np.where(totals > 0, totals, 1)[:, None]
    count = exponents.shape[1]
    normal = weighted[:, :count].T @ (both - means[owners])
    return -np.linalg.solve(normal[:, :count] + _RIDGE * np.eye(count), normal[:, count:])
