"""Clarabel, called directly: a search solves dozens of programs, and modelling one takes longer than solving it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..evaluation.truth import Array
from . import triangles
from .conic_program import Cone, ConicConstraint, ConicProgram, ConicSolution, Status

_STATUSES = {
    "Solved": Status.OPTIMAL,
    "PrimalInfeasible": Status.INFEASIBLE,
    "DualInfeasible": Status.UNBOUNDED,
    "MaxIterations": Status.STOPPED,
}


def _standard_form(constraints: list[ConicConstraint], count: int) -> tuple[Any, list[Array]]:
    """A sparse A, and b in a piece for each constraint, such that b − Ax lies in the cones."""
    from scipy import sparse

    rows, columns, entries = [np.zeros(0, dtype=int)], [np.zeros(0, dtype=int)], [np.zeros(0)]
    constants, height = [], 0
    for constraint in constraints:
        constant, slopes = constraint.constant, constraint.slopes
        if constraint.cone is Cone.SEMIDEFINITE:
            constant, slopes = triangles.packed(constant), triangles.packed(slopes)
        unknown, row = slopes.nonzero()
        rows.append(height + row)
        columns.append(constraint.places[unknown])
        entries.append(-slopes[unknown, row])
        constants.append(constant)
        height += len(constant)
    places = np.concatenate(rows), np.concatenate(columns)
    return sparse.csc_array((np.concatenate(entries), places), shape=(height, count)), constants


def _duals(constraints: list[ConicConstraint], constants: list[Array], z: Array) -> list[Array]:
    duals, start = [], 0
    for constraint, constant in zip(constraints, constants, strict=False):
        dual = z[start : start + len(constant)]
        start += len(constant)
        if constraint.cone is Cone.SEMIDEFINITE:
            dual = triangles.unpacked(dual, len(constraint.constant))
        duals.append(dual)
    return duals


def solve(program: ConicProgram, tolerance: float = 1e-10, most_steps: int = 80) -> ConicSolution:
    """By Clarabel's interior-point method, on one thread. A status that is almost reached counts as reached."""
    import clarabel
    from scipy import sparse

    kinds = {
        Cone.ZERO: clarabel.ZeroConeT,
        Cone.NONNEGATIVE: clarabel.NonnegativeConeT,
        Cone.SEMIDEFINITE: clarabel.PSDTriangleConeT,
    }
    constraints = program.conic_form()
    cones = [kinds[own.cone](len(own.constant)) for own in constraints if len(own.constant)]
    A, constants = _standard_form(constraints, program.count)
    b = np.concatenate([np.zeros(0), *constants])
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, most_steps, 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
    no_quadratic = sparse.csc_array((program.count, program.count))
    found = clarabel.DefaultSolver(no_quadratic, program.cost, A, b, cones, settings).solve()
    return ConicSolution(
        _STATUSES.get(str(found.status).removeprefix("Almost"), Status.FAILED),
        np.array(found.x),
        _duals(program.constraints, constants, np.array(found.z)),
        gap=abs(found.obj_val - found.obj_val_dual),
        residual=found.r_prim,
        work=2e6 + found.iterations * (100 * A.nnz + 1000 * len(b)),
    )
