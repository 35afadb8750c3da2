"""Finds exact semidefinite matrices that meet linear equations: solves in floats, then rounds.

A tight inequality has no solution with a margin. So the directions in which every solution is singular
are guessed as rationals and removed, until what is left has one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from flint import fmpq, fmpq_mat

from lemmata.numerics import Array, linear_algebra
from lemmata.numerics.convex import (
    Cone,
    ConicConstraint,
    ConicProgram,
    clarabel_solver,
    ldl,
    rational_basis,
    rounding,
    scaling,
)

Column = dict[int, fmpq]  # by equation
Squares = list[tuple[fmpq, Array]]  # weights w and vectors v, for the matrix Σ w·vvᵀ

_TURNS = 6
_LARGEST = 1000  # of the mean diagonal entry, which keeps the program bounded


@dataclass(frozen=True)
class Block:
    """The matrix is basis @ X @ basis.T, and its entry (i, j), for i <= j, multiplies a column."""

    columns: dict[tuple[int, int], Column]
    basis: Array

    @property
    def size(self) -> int:
        """Of X."""
        return int(self.basis.shape[1])

    def reduced(self) -> Iterator[Column]:
        """The columns of the entries of X, by rows of its upper triangle."""
        used = [np.flatnonzero(column != 0).tolist() for column in self.basis.T]
        for a, b in zip(*np.triu_indices(self.size), strict=True):
            column: Column = {}
            for i in used[a]:
                for j in used[b]:
                    factor = self.basis[i, a] * self.basis[j, b] * (1 if a == b else 2)
                    for row, c in self.columns.get((min(i, j), max(i, j)), {}).items():
                        column[row] = column.get(row, 0) + factor * c
            yield column

    def within(self, basis: Array) -> Block:
        return Block(self.columns, linear_algebra.product(self.basis, basis))

    def squares(self, X: Array) -> Squares:
        return (ldl.squares(self.basis.dot(X).dot(self.basis.T)) or []) if self.size else []


class _System:
    """Equations in the entries of each block in turn, and then the free numbers."""

    def __init__(self, blocks: list[Block], free: list[Column], target: Column, rows: int) -> None:
        self.columns = [column for block in blocks for column in block.reduced()] + free
        self.target, self.rows = target, rows
        self.unit = max(map(abs, target.values()), default=fmpq(1))  # of the unknowns, in floats
        self.places: list[Array] = []  # for each block, the unknown at each entry
        start = 0
        for block in blocks:
            upper, places = np.triu_indices(block.size), np.zeros((block.size, block.size), dtype=int)
            places[upper] = places.T[upper] = start + np.arange(len(upper[0]))
            self.places.append(places)
            start += len(upper[0])

    def work(self) -> float:
        sizes = [len(places) for places in self.places]
        cones = sum(size > 1 for size in sizes)
        return 2e7 + 1.5e6 * cones + 30 * self.rows * len(self.columns) + sum(size**6 for size in sizes) / 4

    def _equations(self) -> ConicConstraint:
        slopes, constant = np.zeros((len(self.columns), self.rows)), np.zeros(self.rows)
        for j, column in enumerate(self.columns):
            slopes[j, list(column)] = [float(c) for c in column.values()]
        constant[list(self.target)] = [-float(c / self.unit) for c in self.target.values()]
        sizes = scaling.sizes(slopes, axis=0)
        return ConicConstraint(Cone.ZERO, constant / sizes, slopes / sizes)

    def _constraints(self) -> list[ConicConstraint]:
        single = np.array([places[0, 0] for places in self.places if len(places) == 1], dtype=int)
        found = [self._equations(), ConicConstraint(Cone.NONNEGATIVE, 0.0 * single, np.eye(len(single)), single)]
        for places in self.places:
            if len(places) > 1:
                own = np.unique(places)
                found.append(ConicConstraint(Cone.SEMIDEFINITE, 0.0 * places, 1.0 * np.equal.outer(own, places), own))
        return found

    def solved(self, *, least_trace: bool) -> tuple[float, Array] | None:
        """A margin and a solution: with the largest margin, or else with the least trace."""
        diagonal = np.concatenate([places.diagonal() for places in self.places])
        trace = np.zeros(len(self.columns))
        trace[diagonal] = 1 + np.arange(len(diagonal)) / len(diagonal)  # uneven, so that no two squares tie
        if least_trace:
            program = ConicProgram(trace, self._constraints())
        else:
            most = np.array([_LARGEST * len(diagonal)])
            bounded = ConicConstraint(Cone.NONNEGATIVE, most, -trace[:, None], hard=True)
            program = ConicProgram(0 * trace, [*self._constraints(), bounded]).with_margin(most=1)
        found = clarabel_solver.solve(program, tolerance=1e-12)
        margin = 0.0 if least_trace else float(found.x[-1])
        return (margin, found.x[: len(trace)]) if found.has_point and margin >= -1e-6 else None

    def rounded(self, x: Array) -> Array | None:
        """The first of ever finer roundings that is semidefinite once the equations are repaired."""
        system = fmpq_mat(self.rows, len(self.columns) + 1)
        for j, column in enumerate([*self.columns, self.target]):
            for row, c in column.items():
                system[row, j] = c
        points = (
            rounding.rationals(rounding.simplest_near(v, error * max(abs(v), 0.01)) for v in x.tolist()) * self.unit
            for error in (0.3, 0.03, 1e-3, 1e-5, 1e-8)
        )
        for exact in rounding.repaired(system, points):
            if all(ldl.squares(exact[places]) is not None for places in self.places):
                return exact
        return None


def _range(X: Array, floor: float, care: float) -> Array:
    """A rational basis of the space on which a matrix is not small, in columns."""
    values, vectors = np.linalg.eigh(X)
    large = values > floor
    if large.all() or not large.any():
        return linear_algebra.identity(len(X))[:, large]
    noise = max(abs(values[~large]).max(), 1e-12) / values[large].min()
    basis, pivots = rational_basis(vectors[:, large].T, care * min(10 * noise**0.5, 0.01))
    return np.column_stack(basis)[:, np.argsort(pivots)]


def _faces(blocks: list[Block], matrices: list[Array], floor: float) -> Iterator[list[Block]]:
    """Guesses at the smaller blocks that hold every solution: with the simplest fractions, then with closer ones."""
    tried = [str([block.basis.tolist() for block in blocks])]
    for care in (1, 0.1):
        smaller = [block.within(_range(X, floor, care)) for block, X in zip(blocks, matrices, strict=True)]
        if (key := str([block.basis.tolist() for block in smaller])) not in tried:
            tried.append(key)
            yield smaller


def _used(X: Array) -> Array:
    """The least trace tells which squares can go. Its null space belongs to that one solution, and is not used."""
    return linear_algebra.identity(len(X))[:, X.diagonal() > 1e-7]


def solve(
    blocks: list[Block], free: list[Column], target: Column, rows: int, sparse: bool, spend: Callable[[float], None]
) -> tuple[list[Squares], list[fmpq]] | None:
    """Each block as a sum of squares, and the multiples of the free columns, that add up to the target.

    If `sparse`, a first turn drops the squares that the solution of least trace does without.
    """
    guesses = iter([blocks])
    for turn in range(_TURNS):
        is_pruning = sparse and turn == 0
        for blocks in guesses:
            system = _System(blocks, free, target, rows)
            spend(system.work())
            if any(block.size for block in blocks) and (found := system.solved(least_trace=is_pruning)) is not None:
                break
        else:
            return None
        margin, x = found
        pairs = list(zip(blocks, system.places, strict=True))
        if (margin > 1e-9 or turn > 0) and (exact := system.rounded(x)) is not None:
            return [block.squares(exact[places]) for block, places in pairs], list(exact[len(exact) - len(free) :])
        if is_pruning:
            guesses = iter([[block.within(_used(x[places])) for block, places in pairs]])
        else:
            guesses = _faces(blocks, [x[places] for places in system.places], 1e-6 * max(1, abs(x).max()))
    return None
