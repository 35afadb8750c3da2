"""Proofs of a claim whose horizon is fixed, and whose other numbers are fixed or can be scaled away."""

from __future__ import annotations

import contextlib

from lemmata.numerics import Budget, ExhaustedError, UndecidedError
from lemmata.theorems import ClaimError, Statement, parameters_of

from ...kernel import DualCertificate, Verified, verify
from ...kernel.gram import ARITHMETIC, Problem, scalable, scaled_problem
from ...search.worst_case.gram_model import Model
from .multipliers import Worst, settle


def scaled_names(statement: Statement) -> list[str]:
    """The greatest curvature or slope by preference, since the others are measured against it."""
    first = [name for f in statement.functions.values() for p in [*parameters_of(f).values()][-1:] for name in p.free]
    positive = [name for name, x in statement.variables.items() if x.sort == "positive"]
    return scalable(statement, sorted(positive, key=lambda name: name not in first)) if positive else []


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
