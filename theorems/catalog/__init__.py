"""The catalogue: statements from two publications on Adagrad in underdetermined least squares."""

from __future__ import annotations

from ..claim import Claim


def catalog_claims() -> list[Claim]:
    """Built on first use, which spares every other command the time."""
    from . import convergence, max_norm, preconditioning, sign_solutions, step_ratio

    chapters = (preconditioning, convergence, step_ratio, max_norm, sign_solutions)
    return [claim for chapter in chapters for claim in chapter.CLAIMS]
