"""Finds exact semidefinite matrices that meet linear equations: solves in floats, then rounds.

A tight inequality has no solution with room around it. So the directions in which every solution is singular
are guessed as rationals and removed, until what is left has room.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from lemmata.numerics import Array, linear_algebra

Column = dict[int, fmpq]  # by equation


@dataclass(frozen=True)
class Block:
    """The matrix is basis @ X @ basis.T, and its entry (i, j), for i <= j, multiplies a column."""

    columns: dict[tuple[int, int], Column]
    basis: Array

    def reduced(self) -> list[tuple[tuple[int, int], Column]]:
        """The columns of the entries of X."""
        found = []
        used = [np.flatnonzero(column != 0).tolist() for column in self.basis.T]
        for a, b in zip(*np.triu_indices(self.basis.shape[1]), strict=True):
            column: Column = {}
            for i in used[a]:
                for j in used[b]:
                    factor = self.basis[i, a] * self.basis[j, b] * (1 if a == b else 2)
                    for row, c in self.columns.get((min(i, j), max(i, j)), {}).items():
                        column[row] = column.get(row, 0) + factor * c
            found.append(((int(a), int(b)), column))
        return found


def _floats(columns: list[Column], rows: int) -> Array:
    A = np.zeros((rows, len(columns)))
    for j, column in enumerate(columns):
        A[list(column), j] = [float(c) for c in column.values()]
    return A


def _solved(sizes: list[int], A: Array, target: Array, sparse: bool) -> tuple[float, Array] | None:
    """The entries of each block in turn, then the free numbers. With the most room, or else the least trace."""
    import cvxpy
    from scipy import sparse as matrices

    x, room = cvxpy.Variable(A.shape[1]), cvxpy.Variable()
    scale = np.maximum(abs(A).max(axis=1), 1e-30)
    constraints = [matrices.csr_array(A / scale[:, None]) @ x == target / scale, room == 0 if sparse else room <= 1]
    start, single, diagonal = 0, [], []
    for size in sizes:
        places = np.zeros((size, size), dtype=int)
        places[np.triu_indices(size)] = start + np.arange(size * (size + 1) // 2)
        places, start = np.maximum(places, places.T), start + size * (size + 1) // 2
        diagonal += list(places.diagonal())
        if size == 1:
            single.append(places[0, 0])
        else:
            constraints.append(x[places.ravel()].reshape((size, size), order="C") >> room * np.eye(size))
    constraints += [x[single] >= room] if single else []
    trace = (1 + np.arange(len(diagonal)) / len(diagonal)) @ x[diagonal]
    constraints += [] if sparse else [trace <= 1000 * len(diagonal)]
    problem = cvxpy.Problem(cvxpy.Minimize(trace if sparse else -room), constraints)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            problem.solve(solver="CLARABEL", tol_gap_abs=1e-12, tol_gap_rel=1e-12, tol_feas=1e-12, max_iter=80)  # type: ignore[no-untyped-call]
    except cvxpy.SolverError:
        return None
    found = np.append(x.value, room.value) if x.value is not None and room.value is not None else None
    return None if found is None or found[-1] < -1e-6 else (float(found[-1]), found[:-1])


def _matrices(sizes: list[int], x: Array) -> list[Array]:
    found, start = [], 0
    for size in sizes:
        X = np.zeros((size, size), dtype=x.dtype)
        upper = np.triu_indices(size)
        X[upper] = X.T[upper] = x[start : start + len(upper[0])]
        found.append(X)
        start += len(upper[0])
    return found


def _simplest(value: float, error: float) -> fmpq:
    guesses = (Fraction(value).limit_denominator(4**digits) for digits in range(30))
    guess = next((guess for guess in guesses if abs(guess - value) <= error), Fraction(value))
    return fmpq(guess.numerator, guess.denominator)


def _range(X: Array, floor: float) -> Array:
    """A rational basis of the space on which a matrix is not small."""
    from scipy.linalg import qr

    values, vectors = np.linalg.eigh(X)
    kept = vectors[:, values > floor]
    if kept.shape[1] in (0, len(X)):
        return linear_algebra.identity(len(X))[:, : kept.shape[1]]
    pivots = np.sort(qr(kept.T, pivoting=True)[2][: kept.shape[1]])
    noise = max(abs(values[values <= floor]).max(), 1e-12) / values[values > floor].min()
    basis = kept @ np.linalg.inv(kept[pivots])
    return np.array([[_simplest(v, min(10 * noise**0.5, 0.01)) for v in row] for row in basis], dtype=object)


def squares(X: Array) -> list[tuple[fmpq, Array]] | None:
    """X as a sum of positive multiples of outer squares, if it is semidefinite."""
    found = []
    for i in range(len(X)):
        if X[i, i] < 0 or (X[i, i] == 0 and any(X[i])):
            return None
        if X[i, i] > 0:
            found.append((X[i, i], X[i] / X[i, i]))
            X = X - np.outer(X[i], found[-1][1])
    return found


def _rounded(sizes: list[int], columns: list[Column], target: Column, rows: int, x: Array, unit: fmpq) -> Array | None:
    """The entries that the equations leave free are rounded, ever more finely, and the others solved for."""
    system = fmpq_mat(rows, len(columns) + 1)
    for j, column in enumerate([*columns, target]):
        for row, c in column.items():
            system[row, j] = c
    echelon, rank = system.rref()
    pivots, j = [], 0
    for row in range(rank):
        while not echelon[row, j]:
            j += 1
        pivots.append(j)
    if len(columns) in pivots:
        return None
    for error in (0.3, 0.03, 1e-3, 1e-5, 1e-8):
        exact = [fmpq(0) if j in pivots else unit * _simplest(v, error * max(abs(v), 0.01)) for j, v in enumerate(x)]
        residual = (echelon * fmpq_mat(len(x) + 1, 1, [*exact, -1])).entries()
        for row, j in enumerate(pivots):
            exact[j] = -residual[row]
        if all(squares(X) is not None for X in _matrices(sizes, np.array(exact, dtype=object))):
            return np.array(exact, dtype=object)
    return None


def solve(
    blocks: list[Block], free: list[Column], target: Column, rows: int, sparse: bool, spend: Callable[[float], None]
) -> tuple[list[list[tuple[fmpq, Array]]], list[fmpq]] | None:
    """Each block as a sum of squares, and the multiples of the free columns, that add up to the target."""
    unit = max(map(abs, target.values()), default=fmpq(1))
    for turn in range(6):
        live = [block for block in blocks if block.basis.shape[1]]
        sizes = [block.basis.shape[1] for block in live]
        columns = [column for block in live for _, column in block.reduced()] + free
        spend(
            2e7
            + 1.5e6 * sum(size > 1 for size in sizes)
            + 30 * rows * len(columns)
            + sum(size**6 for size in sizes) / 4
        )
        goal = _floats([{row: c / unit for row, c in target.items()}], rows)[:, 0]
        if not live or (found := _solved(sizes, _floats(columns, rows), goal, sparse and not turn)) is None:
            return None
        room, x = found
        if (room > 1e-9 or turn) and (exact := _rounded(sizes, columns, target, rows, x, unit)) is not None:
            parts = iter(_matrices(sizes, exact))
            full = (b.basis.dot(next(parts)).dot(b.basis.T) if b.basis.shape[1] else b.basis[:0] for b in blocks)
            return [squares(X) or [] for X in full], list(exact[len(exact) - len(free) :])
        matrices = iter(_matrices(sizes, x))
        floor = 1e-6 * max(1, abs(x).max()) if turn or not sparse else 1e-7
        smaller = []
        for block in blocks:
            if block.basis.shape[1]:
                X = next(matrices)
                # The least trace tells which squares can go. Its null space belongs to that one solution.
                kept = (
                    linear_algebra.identity(len(X))[:, X.diagonal() > floor]
                    if sparse and not turn
                    else _range(X, floor)
                )
                block = Block(block.columns, linear_algebra.product(block.basis, kept))
            smaller.append(block)
        if (turn or not sparse) and sum(block.basis.shape[1] for block in smaller) == sum(sizes):
            return None
        blocks = smaller
    return None
