"""Proofs of a claim whose horizon is fixed, and whose other numbers are fixed or can be scaled away."""

from __future__ import annotations

import contextlib

from lemmata.numerics import Budget, ExhaustedError, UndecidedError
from lemmata.theorems import ClaimError, Statement

from ...kernel import DualCertificate, Verified, verify
from ...kernel.gram import ARITHMETIC, Problem, scaled_problem
from ...search.worst_case.gram_model import Model, scaled_names
from ...search.worst_case.multipliers import Worst, settle


def fixed_problem(statement: Statement, allowance: float) -> tuple[list[str], Problem] | None:
    with ARITHMETIC.active(), contextlib.suppress(UndecidedError, ExhaustedError, ClaimError):
        return (names := scaled_names(statement)), scaled_problem(statement, names, Budget(allowance))
    return None


def dual_proof(statement: Statement, allowance: float, vacuous: bool = False) -> Verified[Problem] | Worst | None:
    """A worst case says that the claim is false in floats, with every hypothesis taken into account."""
    if (fixed := fixed_problem(statement, allowance)) is None:
        return None
    names, problem = fixed
    certificate: DualCertificate = {"kind": "dual", "scaled": names, "cases": []}
    if vacuous:
        certificate["vacuous"] = True
    with ARITHMETIC.active(), contextlib.suppress(UndecidedError, ExhaustedError, ClaimError):
        for case in problem.cases(vacuous):
            found = settle(Model(problem, case, 8 * allowance))
            if not isinstance(found, dict):
                return found if isinstance(found, Worst) and not problem.dropped else None
            certificate["cases"].append({**found})
        return verify(statement, certificate)
    return None
