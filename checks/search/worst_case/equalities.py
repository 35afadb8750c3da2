"""Equations among the constraints of a case. They leave no interior, so rounding alone would never meet them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from flint import fmpq

from lemmata.numerics import Array, Real, charge, linear_algebra, reals
from lemmata.numerics.convex import rounding

from ...kernel.gram import Cases, Constraint, Measure, Vector


@dataclass(frozen=True)
class Substitution:
    """Of `size` unknown vectors, those in `solved` are combinations of the others."""

    size: int
    solved: Mapping[int, Array] = field(default_factory=dict)

    def coefficients(self, v: Vector) -> Mapping[int, Real]:
        own = v.coefficients()
        if self.solved.keys().isdisjoint(own):
            return own
        row = _dense(own, self.size)
        for place in own.keys() & self.solved.keys():
            row[place] = reals.ZERO
            row = row + self.solved[place] * own[place]
        return {place: c for place, c in enumerate(row) if not reals.is_zero(c)}

    def row(self, v: Vector) -> Array:
        return _dense(self.coefficients(v), self.size)

    def completed(self, coordinates: Array) -> Array:
        found = coordinates.copy()
        for place, row in self.solved.items():
            found[place] = row @ coordinates
        return found


def _dense(coefficients: Mapping[int, Real], size: int) -> Array:
    row = linear_algebra.zeros(size)
    row[list(coefficients)] = list(coefficients.values())
    return row


def _zero_vectors(constraint: Constraint) -> list[Vector]:
    """The vectors that must be 0 if the constraint is minus a sum of their squares."""
    measure = constraint.measure
    if constraint.strict or measure.values or not reals.is_zero(measure.constant):
        return []
    if not all(u.key() == v.key() and reals.signs(c)[1] < 0 for (u, v), c in measure.products.items()):
        return []
    return [u for u, _ in measure.products]


def has_irrational_equation(cases: Cases) -> bool:
    vectors = (u for case in cases for constraint in case for u in _zero_vectors(constraint))
    return any(not isinstance(c, fmpq) for u in vectors for c in u.coefficients().values())


def _vanishing(constraint: Constraint, size: int) -> list[Array]:
    """Only rational equations can be solved exactly."""
    rows = [_dense(u.coefficients(), size) for u in _zero_vectors(constraint)]
    return rows if all(map(linear_algebra.is_rational, rows)) else []


def eliminated(case: tuple[Constraint, ...], size: int) -> tuple[Substitution, tuple[Constraint, ...]]:
    """Solves the equations between vectors for the latest unknowns. Returns the other constraints too."""
    vanishing = [_vanishing(constraint, size) for constraint in case]
    if not (rows := [row[::-1] for own in vanishing for row in own]):
        return Substitution(size), case
    form, solved = linear_algebra.echelon(np.array(rows, dtype=object)), {}
    for pivot, row in zip(form.pivots, form.rows, strict=False):
        place = size - 1 - pivot
        solved[place] = -row[::-1]
        solved[place][place] = reals.ZERO
    return Substitution(size, solved), tuple(c for c, own in zip(case, vanishing, strict=True) if not own)


def _quadratic(measure: Measure, unknowns: Substitution) -> Array:
    """The symmetric matrix of its inner products."""
    matrix = linear_algebra.zeros(unknowns.size, unknowns.size)
    for (u, v), c in measure.products.items():
        matrix = matrix + np.outer(unknowns.row(u), unknowns.row(v) * c / 2)
    symmetric: Array = matrix + matrix.T
    return symmetric


class Equations:
    """That some measures are 0. They are linear in the numbers, and in vectors that none multiplies together."""

    def __init__(self, measures: Sequence[Measure], unknowns: Substitution, numbers: int) -> None:
        forms = [(_quadratic(m, unknowns), _dense({**m.numbers(), numbers: m.constant}, numbers + 1)) for m in measures]
        self.forms = [form for form in forms if all(map(linear_algebra.is_rational, form))]
        charge(2000 * unknowns.size**2 * sum(len(m.products) for m in measures))
        linked = sum((A != 0 for A, _ in self.forms), np.zeros((unknowns.size, unknowns.size)))
        self.free: list[int] = []
        for place in reversed(range(unknowns.size)):
            if linked[place].any() and not linked[place, [place, *self.free]].any():
                self.free.append(place)

    def met(self, V: Array, F: Array) -> tuple[Array, Array]:
        """Exact coordinates and numbers, with as few entries moved as will meet the equations, if any will."""
        residuals = np.array([(A @ V * V).sum() + b[:-1] @ F + b[-1] for A, b in self.forms], dtype=object)
        if not residuals.any():
            return V, F
        slopes = np.array([[*b[:-1], *(2 * A[self.free] @ V).flat] for A, b in self.forms], dtype=object)
        charge(300_000 + 2000 * len(self.forms) * len(V) * V.size)
        # The steepest entries need the least move.
        order = _pivoted(slopes.astype(float))
        system = np.column_stack([slopes[:, order], -residuals])
        if (solved := next(rounding.repaired(system, [linear_algebra.zeros(len(order))]), None)) is None:
            return V, F
        change, moved = solved[np.argsort(order)], V.copy()
        moved[self.free] += change[len(F) :].reshape(len(self.free), V.shape[1])
        return moved, F + change[: len(F)]


def _pivoted(A: Array) -> Array:
    from scipy.linalg import qr

    return np.asarray(qr(A, mode="r", pivoting=True)[1]) if A.size else np.arange(0)
