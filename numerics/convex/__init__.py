"""Convex programs: build a `ConicProgram`, give it to a back end, and round the answer to exact numbers.

Each back end is a module with `solve(program)`. Its answer is in floats, and proves nothing.

- `clarabel_solver`: any size and cone, sparse.
- `interior_point`: dense semidefinite programs; can stop early, and is the quicker from about 15 × 15.
- `simplex`: a batch of small linear programs at once.
- `highs_solver`: a vertex of a large linear program.
- `cvxpy_solver`: programs with a p-norm in the objective, which it reduces to cones.
"""

from . import clarabel_solver, cvxpy_solver, highs_solver, interior_point, ldl, rounding, scaling, simplex, triangles
from .conic_program import Cone, ConicConstraint, ConicProgram, ConicSolution, Norm, Status
from .facial_reduction import rational_basis
from .rounding import simplest

__all__ = [
    "Cone",
    "ConicConstraint",
    "ConicProgram",
    "ConicSolution",
    "Norm",
    "Status",
    "clarabel_solver",
    "cvxpy_solver",
    "highs_solver",
    "interior_point",
    "ldl",
    "rational_basis",
    "rounding",
    "scaling",
    "simplest",
    "simplex",
    "triangles",
]
