"""Convex programs in cvxpy. Their answers are floats, and prove nothing until they are made exact."""

from __future__ import annotations

import importlib
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..evaluation.truth import Array


def _cvxpy() -> Any:
    """Imported on first use, since it takes longer than most checks."""
    return importlib.import_module("cvxpy")


def _solved(problem: Any) -> bool:
    cp = _cvxpy()
    # An interior-point method ends inside the optimal face, which shows whether that is a single point.
    tight = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-11)
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=cp.CLARABEL, **tight)
    except cp.SolverError, ValueError:
        return False
    return problem.status in cp.settings.SOLUTION_PRESENT


def least_norm(A: Array, b: Array, p: float, weights: Array) -> tuple[Array, Array] | None:
    """A minimiser of ‖wx‖ₚ subject to Ax = b, and multipliers y, up to a positive factor."""
    if not all(np.isfinite(x).all() for x in (A, b, weights)):
        return None
    cp = _cvxpy()
    rows, columns = abs(A).max(axis=1), abs(weights).max()
    rows = np.where(rows > 0, rows, 1.0)
    size = abs(b / rows).max() or 1.0
    x = cp.Variable(A.shape[1])
    system = (A / rows[:, None]) @ x == b / rows / size
    objective = cp.norm(cp.multiply(weights / (columns or 1.0), x), p)
    if not _solved(cp.Problem(cp.Minimize(objective), [system])):
        return None
    return np.asarray(x.value) * size, -np.asarray(system.dual_value) / rows


@dataclass(frozen=True)
class Feasibility:
    """`slack` is by how much the constraints can be met. Below 0 they cannot, and the multipliers show why."""

    point: Array
    slack: float
    multipliers: list[Array]
    equation_multipliers: Array


def most_feasible(blocks: list[tuple[Array, bool]], equations: Array, *, closed: bool) -> Feasibility | None:
    """Maximises the slack of affine matrix inequalities F(y, 1) ⪰ 0, subject to E(y, 1) = 0.

    A block F has shape (m, m, unknowns + 1), and says whether it is strict. Only the strict ones are asked
    for slack, unless `closed`.
    """
    cp = _cvxpy()
    y, slack = cp.Variable(equations.shape[1] - 1), cp.Variable()

    def at(rows: Array) -> Any:
        return rows[:, :-1] @ y + rows[:, -1]

    scalars = [i for i, (F, _) in enumerate(blocks) if len(F) == 1]
    rows = np.array([blocks[i][0][0, 0] for i in scalars]).reshape(-1, equations.shape[1])
    wanted = np.array([closed or strict for _, strict in blocks], dtype=float)
    linear = [at(rows) >= slack * wanted[scalars]] if scalars else []
    conic = {
        i: cp.reshape(at(F.reshape(len(F) ** 2, -1)), F.shape[:2], order="C") >> slack * wanted[i] * np.eye(len(F))
        for i, (F, _) in enumerate(blocks)
        if len(F) > 1
    }
    system = [at(equations) == 0] if len(equations) else []
    if not _solved(cp.Problem(cp.Maximize(slack), [*linear, *conic.values(), *system, slack <= 1])):
        return None
    duals = {i: np.asarray(constraint.dual_value) for i, constraint in conic.items()}
    duals |= {i: np.reshape(linear[0].dual_value, -1)[row].reshape(1, 1) for row, i in enumerate(scalars)}
    return Feasibility(
        np.zeros(y.size) if y.value is None else np.asarray(y.value),
        float(np.asarray(slack.value)),
        [duals[i] for i in range(len(blocks))],
        -np.reshape(system[0].dual_value, -1) if system else np.zeros(0),
    )
