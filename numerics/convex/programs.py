"""The programs that a claim itself can pose: `min_norm`, and the constraints on its `exists` variables."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..evaluation.truth import Array
from . import cvxpy_solver
from .conic_program import Cone, ConicConstraint, ConicProgram, Norm
from .scaling import sizes


def least_norm(A: Array, b: Array, p: float, weights: Array) -> tuple[Array, Array] | None:
    """A minimiser of ‖wx‖ₚ subject to Ax = b, and multipliers y, up to a positive factor."""
    if not all(np.isfinite(x).all() for x in (A, b, weights)):
        return None
    rows = sizes(A, axis=1)
    size = sizes(b / rows)
    equations = ConicConstraint(Cone.ZERO, -b / rows / size, A.T / rows)
    found = cvxpy_solver.solve(ConicProgram(np.zeros(A.shape[1]), [equations], norm=Norm(p, weights / sizes(weights))))
    return (found.x * size, found.duals[0] / rows) if found.has_point else None


@dataclass(frozen=True)
class Feasibility:
    """`slack` is by how much the constraints can be met. Below 0 they cannot, and the multipliers show why."""

    point: Array
    slack: float
    multipliers: list[Array]
    equation_multipliers: Array


def _affine(cone: Cone, F: Array, *, hard: bool = False) -> ConicConstraint:
    """The last axis of F has the coefficient of each unknown, and then the constant."""
    return ConicConstraint(cone, F[..., -1], np.moveaxis(F[..., :-1], -1, 0), hard=hard)


def most_feasible(blocks: list[tuple[Array, bool]], equations: Array, *, closed: bool) -> Feasibility | None:
    """Maximises the slack of affine matrix inequalities F(y, 1) ⪰ 0, subject to E(y, 1) = 0.

    A block F has shape (m, m, unknowns + 1), and says whether it is strict. Only the strict ones are asked
    for slack, unless `closed`.
    """
    # The blocks of one entry go together, since modelling takes time for each constraint.
    groups = [(Cone.SEMIDEFINITE, [i], closed or strict) for i, (F, strict) in enumerate(blocks) if len(F) > 1]
    for soft in (True, False):
        members = [i for i, (F, strict) in enumerate(blocks) if len(F) == 1 and soft == (closed or strict)]
        if members:
            groups.append((Cone.NONNEGATIVE, members, soft))
    constraints = []
    for cone, members, soft in groups:
        F = blocks[members[0]][0] if cone is Cone.SEMIDEFINITE else np.array([blocks[i][0][0, 0] for i in members])
        constraints.append(_affine(cone, F, hard=not soft))
    program = ConicProgram(np.zeros(equations.shape[1] - 1), [*constraints, _affine(Cone.ZERO, equations)])
    found = cvxpy_solver.solve(program.with_margin(most=1))
    if not found.has_point:
        return None
    multipliers: dict[int, Array] = {}
    for (_, members, _), dual in zip(groups, found.duals, strict=False):
        size = len(blocks[members[0]][0])
        multipliers.update(zip(members, dual.reshape(-1, size, size), strict=True))
    return Feasibility(found.x[:-1], float(found.x[-1]), [multipliers[i] for i in range(len(blocks))], found.duals[-1])
