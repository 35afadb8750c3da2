"""A small dense interior-point method for semidefinite programs. Its answers are floats, and prove nothing.

At these sizes a modelling layer, and the import of one, take far longer than the solution does.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..evaluation.meter import charge
from ..evaluation.truth import Array

_MOST_STEPS = 80


@dataclass(frozen=True)
class Cone:
    """`blocks` has the shape (1 + m, count, n, n) and `rows` (1 + m, count).

    At y, the first of each plus the others weighted by y must be semidefinite, or not negative.
    """

    blocks: Array
    rows: Array

    def at(self, y: Array, constant: float = 1.0) -> tuple[Array, Array]:
        weights = np.concatenate([[constant], y])
        return (weights @ self.blocks.reshape(len(weights), -1)).reshape(self.blocks.shape[1:]), weights @ self.rows

    def against(self, X: Array, x: Array) -> Array:
        found: Array = self.blocks.reshape(len(self.blocks), -1) @ X.ravel() + self.rows @ x
        return found

    def within(self, basis: Array) -> Cone:
        """In new unknowns z, where (1, y) is (1, z) @ basis."""
        return Cone(np.tensordot(basis, self.blocks, 1), basis @ self.rows)

    def margin(self, y: Array) -> float:
        S, s = self.at(y)
        return float(min(np.linalg.eigvalsh(S).min(initial=np.inf), s.min(initial=np.inf)))


@dataclass(frozen=True)
class Iterate:
    """y is feasible. X and x are the multipliers, and `residual` says how far they are from being feasible."""

    y: Array
    X: Array
    x: Array
    gap: float
    residual: float


def _room(inverse_factors: Array, changes: Array, *rates: Array) -> list[float]:
    """The longest steps, up to 1, that keep well inside the cone: for the first half of the blocks, and the second."""
    values = np.linalg.eigvalsh(inverse_factors @ changes @ inverse_factors.swapaxes(1, 2))
    least = values.reshape(2, values.size // 2).min(axis=1, initial=0)
    return [
        -0.95 / min(float(worst), float(rate.min(initial=0)), -0.95) for worst, rate in zip(least, rates, strict=True)
    ]


def _step(cone: Cone, gain: Array, at: Iterate) -> Iterate:
    """Mehrotra's predictor and corrector, in the direction of Helmberg, Kojima and Monteiro."""
    (S, s), X, x = cone.at(at.y), at.X, at.x
    factors = np.linalg.cholesky(np.concatenate([S, X]))
    inverses = np.linalg.inv(factors)
    under_S, m = inverses[: len(S)], len(gain)
    inverse = under_S.swapaxes(1, 2) @ under_S
    halves = (under_S @ cone.blocks[1:] @ factors[len(S) :]).reshape(m, -1)
    sides = cone.rows[1:] * np.sqrt(x / s)
    schur = halves @ halves.T + sides @ sides.T
    schur.flat[:: m + 1] *= 1 + 1e-15

    def direction(aim: Array, aim_rows: Array) -> tuple[Array, Array, Array, Array, Array, float, float]:
        dy = np.linalg.solve(schur, gain + cone.against(aim, aim_rows)[1:])
        dS, ds = cone.at(dy, 0.0)
        dX, dx = aim - X - X @ dS @ inverse, aim_rows - x - x * ds / s
        dX = (dX + dX.swapaxes(1, 2)) / 2
        dual, primal = _room(inverses, np.concatenate([dS, dX]), ds / s, dx / x)
        return dy, dS, ds, dX, dx, dual, primal

    _, dS, ds, dX, dx, dual, primal = direction(0 * X, 0 * x)
    gap = np.vdot(X, S) + x @ s
    hoped = np.vdot(X + primal * dX, S + dual * dS) + (x + primal * dx) @ (s + dual * ds)
    mu = gap * min(max(hoped / gap, 0.05), 1) ** 2 / (len(S) * S.shape[1] + len(s))
    dy, dS, ds, dX, dx, dual, primal = direction(mu * inverse - dX @ dS @ inverse, (mu - dx * ds) / s)
    X, x = X + primal * dX, x + primal * dx
    gap = np.vdot(X, S + dual * dS) + x @ (s + dual * ds)
    return Iterate(at.y + dual * dy, X, x, float(gap), float(abs(gain + cone.against(X, x)[1:]).max()))


def work_of_step(unknowns: int, blocks: int, size: int, rows: int) -> int:
    entries = blocks * size**2
    products = unknowns * entries * (2 + size / 3) + unknowns**2 * (entries + rows + unknowns) / 20
    return int(400_000 + 20_000 * blocks + products)


def maximise(cone: Cone, gain: Array, start: Array) -> Iterator[Iterate]:
    """Ever better values of gain @ y, from a start strictly inside the cone, until rounding stops it."""
    (S, s), m = cone.at(start), len(gain)
    at = Iterate(start, np.linalg.inv(S), 1 / s, np.inf, np.inf)
    for _ in range(_MOST_STEPS):
        charge(work_of_step(m, len(S), S.shape[1], len(s)))
        try:
            with np.errstate(all="ignore"):
                at = _step(cone, gain, at)
        except np.linalg.LinAlgError:
            return
        if not np.isfinite(at.gap + at.residual):
            return
        yield at
        if at.gap < 1e-14:
            return


def with_margin(cone: Cone, soft: int) -> tuple[Cone, Array]:
    """A last unknown is taken off the blocks and the first `soft` rows. With a start, where the others are 0."""
    count, n = cone.blocks.shape[1:3]
    lowered = np.broadcast_to(-np.eye(n), (1, count, n, n))
    rows = np.concatenate([cone.rows, -1.0 * (np.arange(cone.rows.shape[1]) < soft)[None]])
    start = np.zeros(len(cone.rows))
    start[-1] = 2 * min(Cone(cone.blocks, cone.rows[:, :soft]).margin(start[:-1]), 0) - 1
    return Cone(np.concatenate([cone.blocks, lowered]), rows), start


def solutions_of(equations: Array) -> Array | None:
    """For `Cone.within`: the y with (1, y) @ equations = 0, if there are any."""
    count = len(equations) - 1
    equations = equations[:, (sizes := abs(equations).max(axis=0)) > 0] / sizes[sizes > 0]
    charge(int(count * equations.size + count**3))
    U, values, V = np.linalg.svd(equations[1:], full_matrices=count > equations.shape[1])
    rank = int((values > 1e-10 * values.max(initial=0)).sum())
    particular = U[:, :rank] @ (V[:rank] @ -equations[0] / values[:rank])
    if abs(equations[0] + particular @ equations[1:]).max(initial=0) > 1e-8 * (1 + abs(particular).max(initial=0)):
        return None
    basis = np.zeros((1 + count - rank, 1 + count))
    basis[0], basis[1:, 1:] = [1, *particular], U[:, rank:].T
    return basis
