"""The catalogue: statements from two publications on Adagrad in underdetermined least squares."""

from __future__ import annotations

from ..claim import Claim
from . import convergence, max_norm, preconditioning, sign_solutions, step_ratio

CLAIMS: tuple[Claim, ...] = (
    *preconditioning.CLAIMS,
    *convergence.CLAIMS,
    *step_ratio.CLAIMS,
    *max_norm.CLAIMS,
    *sign_solutions.CLAIMS,
)
