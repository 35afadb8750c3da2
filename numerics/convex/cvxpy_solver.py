"""cvxpy, which reduces a p-norm in the objective to cones for Clarabel."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from ..evaluation.truth import Array
from .conic_program import Cone, ConicConstraint, ConicProgram, ConicSolution, Status, no_solution

_STATUSES = {
    "optimal": Status.OPTIMAL,
    "user_limit": Status.STOPPED,
    "infeasible": Status.INFEASIBLE,
    "unbounded": Status.UNBOUNDED,
}


def _modelled(constraint: ConicConstraint, x: Any) -> Any:
    linear = constraint.flat_slopes(x.size).T @ x
    if constraint.cone is Cone.ZERO:
        return linear == -constraint.constant
    if constraint.cone is Cone.NONNEGATIVE:
        return linear >= -constraint.constant
    return linear.reshape(constraint.constant.shape, order="C") >> -constraint.constant


def _dual(constraint: ConicConstraint, modelled: Any) -> Array:
    if modelled is None:
        return np.zeros(constraint.constant.shape)
    dual = np.reshape(modelled.dual_value, constraint.constant.shape)
    return -dual if constraint.cone is Cone.ZERO else dual


def solve(program: ConicProgram, tolerance: float = 1e-11) -> ConicSolution:
    """An interior-point method ends inside the optimal face, which shows whether that is a single point."""
    import cvxpy  # on first use, since it takes longer than most checks

    cp: Any = cvxpy
    x = cp.Variable(program.count)
    objective = program.cost @ x
    if program.norm is not None:
        norm = cp.norm(cp.multiply(program.norm.weights, x), program.norm.p)
        objective = objective + norm if program.cost.any() else norm
    modelled = [_modelled(own, x) if own.constant.size else None for own in program.constraints + program.bounds()]
    problem = cp.Problem(cp.Minimize(objective), [own for own in modelled if own is not None])
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=cp.CLARABEL, tol_gap_abs=tolerance, tol_gap_rel=tolerance, tol_feas=tolerance)
    except cp.SolverError, ValueError:
        return no_solution(Status.FAILED, program.count)
    status = _STATUSES.get(problem.status.removesuffix("_inaccurate"), Status.FAILED)
    if x.value is None:
        return no_solution(status, program.count)
    duals = [_dual(*pair) for pair in zip(program.constraints, modelled, strict=False)]
    return ConicSolution(status, np.asarray(x.value), duals)
