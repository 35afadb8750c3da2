"""The dual simplex method of HiGHS, for a vertex of a linear program."""

from __future__ import annotations

import numpy as np

from ..evaluation.truth import Array
from .conic_program import Cone, ConicProgram, ConicSolution, Status, no_solution

_STATUSES = {0: Status.OPTIMAL, 2: Status.INFEASIBLE, 3: Status.UNBOUNDED}


def _stacked(program: ConicProgram, cone: Cone) -> tuple[Array, Array]:
    """A and b such that Ax + b lies in the cone."""
    constraints = [own for own in program.constraints if own.cone is cone]
    A = np.vstack([np.zeros((0, program.count)), *(own.flat_slopes(program.count).T for own in constraints)])
    return A, np.concatenate([np.zeros(0), *(own.constant for own in constraints)])


def solve(program: ConicProgram) -> ConicSolution:
    from scipy.optimize import linprog

    if program.norm is not None or any(own.cone is Cone.SEMIDEFINITE for own in program.constraints):
        raise ValueError("HiGHS takes only linear programs")
    (A, b), (G, h) = _stacked(program, Cone.ZERO), _stacked(program, Cone.NONNEGATIVE)
    bounds = np.column_stack([np.broadcast_to(bound, program.count) for bound in (program.lower, program.upper)])
    found = linprog(program.cost, -G, h, A, -b, bounds, method="highs-ds", options={"presolve": False})
    if not found.success:
        return no_solution(_STATUSES.get(found.status, Status.FAILED), program.count)
    return ConicSolution(Status.OPTIMAL, found.x)
