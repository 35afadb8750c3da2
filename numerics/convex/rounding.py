"""From floats to exact numbers: simple fractions, and points that meet linear equations exactly."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from ..evaluation.truth import Array
from ..exact import linear_algebra


def simplest(low: Fraction | float, high: Fraction | float, near: Fraction | None = None) -> Fraction:
    """The fraction of least denominator in a closed interval, and of those the nearest to 0.

    With `near`, the last term of its continued fraction is the one that comes closest to that number. So a float
    for 1/5000 gives 1/5000 back, even if 1/4999 lies in the interval too.
    """
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest(-high, -low, None if near is None else -near)
    least, most = math.ceil(low), math.floor(high)
    if least <= most:
        return Fraction(least if near is None else min(max(round(near), least), most))
    rest = None if near is None else 1 / (near - most)
    return most + 1 / simplest(1 / (Fraction(high) - most), 1 / (Fraction(low) - most), rest)


def simplest_near(x: float, error: float) -> Fraction:
    """The fraction that x stands for, if it is off by at most the error."""
    return simplest(x - error, x + error, Fraction(x))


def rational(x: Fraction | float) -> fmpq:
    return fmpq(*x.as_integer_ratio())


def rationals(values: Iterable[Fraction]) -> Array:
    return np.array([rational(x) for x in values], dtype=object)


def to_denominator(x: Array, most: int) -> Array:
    """The nearest fractions whose denominators are at most `most`."""
    return rationals(Fraction(float(entry)).limit_denominator(most) for entry in x)


def to_decimals(x: Array, places: Array) -> Array:
    """Each entry to its own number of decimal places, which may be negative."""
    scales = (fmpq(10) ** count for count in places.tolist())
    rounded = [(rational(entry) * scale).round() / scale for entry, scale in zip(x.tolist(), scales, strict=True)]
    return np.array(rounded, dtype=object)


def repaired(system: Array | fmpq_mat, points: Iterable[Array]) -> Iterator[Array]:
    """Each exact point, moved so that Ax = b, where `system` is [A | b]. Nothing if there is no solution.

    Only the pivots of the echelon form move. So put first the unknowns that have most room to.
    """
    if not isinstance(system, fmpq_mat):
        if not linear_algebra.is_rational(system):
            yield from _repaired_over_reals(system[:, :-1], system[:, -1], points)
            return
        system = linear_algebra.to_flint(system)
    echelon, pivots = linear_algebra.rational_echelon(system)
    if system.ncols() - 1 in pivots:
        return
    for point in points:
        residuals = (echelon * fmpq_mat(len(point) + 1, 1, [*point, -1])).entries()
        x = point.copy()
        x[pivots] -= np.array(residuals[: len(pivots)], dtype=object)
        yield x


def _repaired_over_reals(A: Array, b: Array, points: Iterable[Array]) -> Iterator[Array]:
    """Elimination may turn closed forms into balls, so it is applied to the residual, which is often exactly 0."""
    for x in points:
        if (correction := linear_algebra.solve(A, b - A.dot(x))) is None:
            return
        yield x + correction


def exact_solutions(A: Array, b: Array, near: Array) -> Iterator[Array]:
    """Exact solutions of Ax = b, ever closer to a float one. The plainest come first."""
    if not np.isfinite(near).all():
        return
    largest_first = np.argsort(-abs(near), kind="stable")
    scale = fmpq(2) ** int(np.floor(np.log2(min(1.0, abs(near).max(initial=0) or 1.0))))
    scaled = near[largest_first] / float(scale)
    points = (to_denominator(scaled, most) * scale for most in (1, 4, 30, 1000, 10**6, 10**12))
    for x in repaired(np.column_stack([A[:, largest_first], b]), points):
        yield x[np.argsort(largest_first)]
