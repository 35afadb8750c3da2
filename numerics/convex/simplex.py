"""The simplex method on a batch of small linear programs at once. A solver call for each would take far longer."""

from __future__ import annotations

import numpy as np

from ..evaluation.budget import charge
from ..evaluation.truth import Array
from .conic_program import Cone, ConicConstraint, ConicProgram, ConicSolution, Status
from .scaling import sizes

_TINY = 1e-9


def _tableau(program: ConicProgram, tie_break: Array | None) -> Array:
    """The equations with their right sides last and not negative, and then the objectives by rank."""
    is_standard = program.norm is None and np.all(program.lower == 0) and np.all(program.upper == np.inf)
    if not is_standard or any(own.cone is not Cone.ZERO or own.unknowns is not None for own in program.constraints):
        raise ValueError("the simplex method takes only equations in unknowns that are not negative")
    parts = [np.concatenate([own.slopes.mT, -own.constant[..., None]], axis=-1) for own in program.constraints]
    system = np.concatenate(parts, axis=1)
    costs = [program.cost] if tie_break is None else [program.cost, tie_break]
    rows = system.shape[1]
    tableau = np.zeros((len(system), rows + 1 + len(costs), program.count + 1))
    tableau[:, :rows] = system * np.where(system[..., -1:] < 0, -1, 1)
    # The first objective is the infeasibility of the start, where no column is in the basis.
    tableau[:, rows] = -tableau[:, :rows].sum(axis=1)
    for place, cost in enumerate(costs, rows + 1):
        tableau[:, place, :-1] = cost
    return tableau


def _gains(reduced: Array) -> Array:
    """Below 0 for a column that improves the first objective that it changes: least for the first, and the steepest."""
    level = (abs(reduced) > _TINY).argmax(axis=1)
    leading = np.take_along_axis(reduced, level[:, None], axis=1)[:, 0]
    gains: Array = np.where(leading < -_TINY, leading / (1 - leading) - reduced.shape[1] + level, 0)
    return gains


@np.errstate(all="ignore")
def solve(program: ConicProgram, tie_break: Array | None = None) -> ConicSolution:
    """An optimal vertex of Ax = b, x >= 0 in each lane, and of those one that is least for `tie_break`.

    The entries should be scaled to about 1. A lane with no solution is NaN, and the status is that of such a lane.
    """
    tableau = _tableau(program, tie_break)
    lanes, columns = np.arange(len(tableau)), program.count
    rows = sum(own.constant.shape[-1] for own in program.constraints)
    basis = np.full((len(lanes), rows), columns)
    infeasibility = 1 - tableau[:, rows, -1]
    for step in range(4 * (rows + columns)):
        charge(100_000 + 4 * tableau.size)
        gains = _gains(tableau[:, rows:, :-1])
        improvable = moves = gains.min(axis=1) < 0
        if not improvable.any():
            break
        # The steepest column is quick but may cycle. Bland's rule, the first column and the first tied row, cannot.
        is_late = step >= 2 * (rows + columns)
        entering = (gains < 0).argmax(axis=1) if is_late else gains.argmin(axis=1)
        column = tableau[lanes, :, entering]
        room = np.where(column[:, :rows] > _TINY, tableau[:, :rows, -1] / column[:, :rows], np.inf)
        least = room.min(axis=1)
        order = np.where(room <= least[:, None] + 1e-12, basis, columns + 1) if is_late else room
        leaving = order.argmin(axis=1)
        moves = improvable & np.isfinite(least)
        if not moves.any():
            break
        pivot_row = np.where(moves[:, None], tableau[lanes, leaving] / column[lanes, leaving, None], 0)
        column[lanes, leaving] -= 1
        tableau -= column[..., None] * pivot_row[:, None]
        basis[moves, leaving[moves]] = entering[moves]
    x = np.zeros((len(lanes), columns + 1))
    np.put_along_axis(x, basis, tableau[:, :rows, -1], axis=1)
    x = np.where(abs(x) > 1e-13, x, 0)[:, :-1]
    left = abs(tableau[:, rows, -1]) / infeasibility
    failures = {
        Status.FAILED: moves | np.isnan(tableau[:, rows:]).any(axis=(1, 2)),
        Status.INFEASIBLE: left > 1e-6,
        Status.UNBOUNDED: improvable,
    }
    for failed in failures.values():
        x[failed] = np.nan
    return ConicSolution(next((status for status, failed in failures.items() if failed.any()), Status.OPTIMAL), x)


def least_norm_program(A: Array, b: Array, weights: Array, *, maximum: bool) -> ConicProgram:
    """Minimising ‖wx‖₁ or ‖wx‖∞ subject to Ax = b, in standard form. Lanes come first.

    The unknowns are the positive parts of x, then the negative ones, and for ℓ∞ a slack for each |wx| <= t, and t.
    """
    lanes, rows, d = A.shape
    if not maximum:
        equations = ConicConstraint(Cone.ZERO, -b, np.concatenate([A, -A], axis=-1).mT)
        return ConicProgram(np.hstack([weights, weights]), [equations], lower=0)
    system = np.concatenate([A, -A, np.zeros((lanes, rows, d + 1))], axis=-1)
    weighted, identity = weights[:, None] * np.eye(d), np.broadcast_to(np.eye(d), (lanes, d, d))
    below_t = np.concatenate([weighted, weighted, identity, -np.ones((lanes, d, 1))], axis=-1)
    constraints = [
        ConicConstraint(Cone.ZERO, -b, system.mT),
        ConicConstraint(Cone.ZERO, np.zeros((lanes, d)), below_t.mT),
    ]
    cost = np.zeros((lanes, 3 * d + 1))
    cost[:, -1] = 1
    return ConicProgram(cost, constraints, lower=0)


def corner(A: Array, b: Array, weights: Array, *, maximum: bool, side: int = 1) -> Array:
    """A corner of the least ℓ₁ or ℓ∞ solutions, with lanes last. The two sides agree only if there is no other."""
    lanes = max(x.shape[-1] for x in (A, b, weights))
    A, b, w = (np.moveaxis(np.broadcast_to(x, (*x.shape[:-1], lanes)), -1, 0) for x in (A, b, abs(weights)))
    rows, d = sizes(A, axis=-1), A.shape[-1]
    A, b, w = A / rows[..., None], b / rows, w / sizes(w, axis=-1, keepdims=True)
    scale = sizes(b, axis=-1, keepdims=True)
    program = least_norm_program(A, b / scale, w, maximum=maximum)
    generic = side * np.sin(np.arange(1, d + 1) ** 2)
    z = solve(program, np.concatenate([generic, -generic, np.zeros(program.count - 2 * d)])).x
    x: Array = ((z[:, :d] - z[:, d : 2 * d]) * scale).T
    return x
