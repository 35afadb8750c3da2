"""Gaussian elimination on matrices of exact reals. It raises where a pivot's sign is unknown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from ..evaluation.truth import Array, Truth, UndecidedError
from . import reals
from .reals import ONE, ZERO, Real

_tidy = np.frompyfunc(reals.tidy, 1, 1)


def is_rational(A: Array) -> bool:
    return all(type(entry) is fmpq for entry in A.flat)


def zeros(*shape: int) -> Array:
    return np.full(shape, ZERO, dtype=object)


def diagonal(entries: Any) -> Array:
    matrix = zeros(len(entries), len(entries))
    np.fill_diagonal(matrix, entries)
    return matrix


def identity(n: int) -> Array:
    return diagonal([ONE] * n)


def to_flint(A: Array) -> fmpq_mat:
    return fmpq_mat(len(A), A.shape[1], A.ravel().tolist())


def to_balls(A: Array) -> arb_mat:
    return arb_mat(len(A), A.shape[1], [reals.ball(entry) for entry in A.flat])


def from_flint(A: Any) -> Array:
    return np.array(A.entries(), dtype=object).reshape(A.nrows(), A.ncols())


def product(A: Array, B: Array) -> Array:
    if A.shape[1] == 0:
        return zeros(len(A), B.shape[1])
    if min(*A.shape, B.shape[1]) > 4:
        kinds = {type(entry) for M in (A, B) for entry in M.flat}
        if kinds <= {fmpq, arb}:
            convert: Any = to_balls if arb in kinds else to_flint
            return from_flint(convert(A) * convert(B))
    result: Array = A.dot(B)
    return result


@dataclass(frozen=True)
class Echelon:
    rows: Array  # the reduced row echelon form
    pivots: list[int]
    scale: Real = None  # the product of the pivots and the signs of the swaps


def _pivot(column: Array) -> int | None:
    """An entry that is surely not 0: an exact one, or else the largest ball."""
    signs = [reals.signs(entry) for entry in column]
    usable = [i for i, (low, high) in enumerate(signs) if low == high != 0]
    if not usable and any(pair != (0, 0) for pair in signs):
        raise UndecidedError("a rank is not known at this precision")
    exact = [i for i in usable if not isinstance(column[i], arb)]
    return exact[0] if exact else max(usable, key=lambda i: reals.ball(column[i]).abs_lower(), default=None)


def _eliminate(A: Array, columns: int) -> Echelon:
    rows, pivots, scale = A.copy(), list[int](), ONE
    for j in range(columns):
        top = len(pivots)
        if (offset := _pivot(rows[top:, j])) is None:
            continue
        rows[[top, top + offset]] = rows[[top + offset, top]]
        scale = scale * rows[top, j] * (-1 if offset else 1)
        rows[top] = rows[top] * reals.reciprocal(rows[top, j])
        for i in range(len(rows)):
            if i != top:
                rows[i] = _tidy(rows[i] - rows[top] * rows[i, j])
        rows[:, j], rows[top, j] = ZERO, ONE
        pivots.append(j)
    return Echelon(rows, pivots, scale)


def rational_echelon(A: fmpq_mat) -> tuple[fmpq_mat, list[int]]:
    """The reduced row echelon form, and its pivots."""
    reduced, count = A.rref()
    pivots: list[int] = []
    for row in range(count):
        start = pivots[-1] + 1 if pivots else 0
        pivots.append(next(j for j in range(start, A.ncols()) if reduced[row, j]))
    return reduced, pivots


def echelon(A: Array) -> Echelon:
    if not is_rational(A):
        return _eliminate(A, A.shape[1])
    reduced, pivots = rational_echelon(to_flint(A))
    return Echelon(from_flint(reduced), pivots)


def rank(A: Array) -> int:
    return to_flint(A).rank() if is_rational(A) else len(echelon(A).pivots)


def solve(A: Array, b: Array) -> Array | None:
    """The solution of Ax = b that is 0 outside the pivots, or None if there is none."""
    form = echelon(np.column_stack([A, b]))
    if A.shape[1] in form.pivots:
        return None
    x = zeros(A.shape[1])
    x[form.pivots] = form.rows[: len(form.pivots), -1]
    return x


def null_space(A: Array) -> tuple[Array, list[int]]:
    """A basis in columns, and the rows in which it is the identity."""
    form = echelon(A)
    free = [j for j in range(A.shape[1]) if j not in form.pivots]
    basis = zeros(A.shape[1], len(free))
    basis[free], basis[form.pivots] = identity(len(free)), -form.rows[: len(form.pivots), free]
    return basis, free


def inverse(A: Array) -> Array:
    """A is invertible."""
    if is_rational(A):
        return from_flint(to_flint(A).inv())
    form = _eliminate(np.hstack([A, identity(len(A))]), len(A))
    if len(form.pivots) < len(A):
        raise UndecidedError("a matrix is singular")
    return form.rows[:, len(A) :]


def pseudo_inverse(A: Array) -> Array:
    """With C a basis of the columns and F one of the rows, A⁺ = Fᵀ(CᵀAFᵀ)⁻¹Cᵀ."""
    form = echelon(A)
    count = len(form.pivots)
    C = identity(count) if count == len(A) else A[:, form.pivots]
    F = A if count == len(A) else form.rows[:count]
    return product(F.T, product(inverse(product(C.T, product(A, F.T))), C.T))


def determinant(A: Array) -> Real:
    if is_rational(A):
        return to_flint(A).det()
    try:
        form = _eliminate(A, len(A))
    except UndecidedError:
        return to_balls(A).det()
    return form.scale if len(form.pivots) == len(A) else ZERO


def schur_complement(A: Array, pivot: int, rest: list[int], multipliers: Array) -> Array:
    """Of a symmetric matrix, on the rows `rest`. The multipliers are A[rest, pivot] / A[pivot, pivot]."""
    complement: Array = A[np.ix_(rest, rest)] - np.outer(multipliers, A[rest, pivot])
    return complement


def definite(A: Array, *, strict: bool = False) -> Truth:
    """Whether a symmetric matrix is PSD, or PD if `strict`.

    Taking the Schur complement of a positive pivot keeps both properties. With a zero diagonal,
    only the zero matrix is PSD.
    """
    while len(A):
        if not strict and all(map(reals.is_zero, A.flat)):
            break
        signs = [reals.signs(entry) for entry in A.diagonal()]
        if any(high < strict for _, high in signs):
            return Truth.FALSE
        if all(low <= 0 for low, _ in signs):
            every = {reals.signs(entry) for entry in A.flat}
            if set(signs) == {(0, 0)} and every & {(1, 1), (-1, -1)}:
                return Truth.FALSE
            return Truth.TRUE if every == {(0, 0)} else Truth.UNDECIDED
        i = next(i for i, (low, _) in enumerate(signs) if low > 0)
        rest = [j for j in range(len(A)) if j != i and not all(map(reals.is_zero, A[j]))]
        if strict and len(rest) < len(A) - 1:
            return Truth.FALSE
        A = _tidy(schur_complement(A, i, rest, A[rest, i] * reals.reciprocal(A[i, i])))
    return Truth.TRUE
