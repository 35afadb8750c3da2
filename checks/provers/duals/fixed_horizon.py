"""Proofs of a claim whose horizon is fixed, and whose other numbers are fixed or can be scaled away."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from lemmata.numerics import ExhaustedError, UndecidedError
from lemmata.theorems import ClaimError, Statement, parameters_of

from ...kernel.gram import ARITHMETIC, Problem, scalable, scaled_problem, verdict_of
from ...search.worst_case.gram_model import Model, failing_constraints
from .multipliers import Worst, settle


@dataclass(frozen=True)
class DualProof:
    verdict: str
    certificate: dict[str, Any]
    problem: Problem


def scaled_names(statement: Statement) -> list[str]:
    """The greatest curvature or slope by preference, since the others are measured against it."""
    first = [name for f in statement.functions.values() for p in [*parameters_of(f).values()][-1:] for name in p.free]
    positive = [name for name, x in statement.variables.items() if x.sort == "positive"]
    return scalable(statement, sorted(positive, key=lambda name: name not in first)) if positive else []


def fixed_problem(statement: Statement, allowance: float) -> tuple[list[str], Problem] | None:
    with ARITHMETIC.active(), contextlib.suppress(UndecidedError, ExhaustedError, ClaimError):
        return (names := scaled_names(statement)), scaled_problem(statement, names, allowance)
    return None


def dual_proof(statement: Statement, allowance: float, vacuous: bool = False) -> DualProof | Worst | None:
    """A worst case says that the claim is false in floats, with every hypothesis taken into account."""
    if (fixed := fixed_problem(statement, allowance)) is None:
        return None
    names, problem = fixed
    certificate: dict[str, Any] = {"kind": "dual", "scaled": names, "cases": []} | (
        {"vacuous": True} if vacuous else {}
    )
    with ARITHMETIC.active(), contextlib.suppress(UndecidedError, ExhaustedError, ClaimError):
        for case in problem.cases(vacuous):
            if not isinstance(found := settle(Model(problem, case, 8 * allowance)), dict):
                return found if isinstance(found, Worst) and not problem.dropped else None
            certificate["cases"].append(found)
        return DualProof(verdict_of(problem, certificate), certificate, problem)
    return None


def _short(weight: str) -> str:
    return weight if len(weight) <= 12 else f"{float(fmpq(weight)):.6g}…"


def _said(problem: Problem, label: str) -> str:
    f, kind, first, second = problem.place(label)
    where = f"at {second.name()}" if first is second else f"at {first.name()}, from {second.name()}"
    return f"{kind} for {f.name} {where}"


def narrated(proof: DualProof) -> list[dict[str, Any]]:
    problem, certificate = proof.problem, proof.certificate
    lines = [
        (f"{name} == 1", "without loss of generality, since the claim is homogeneous", 0)
        for name in certificate["scaled"]
    ]
    for case, multipliers in zip(problem.cases(proof.verdict == "vacuous"), certificate["cases"], strict=True):
        first, failing = len(lines) + 1, failing_constraints(problem)
        for label, weight in multipliers.items():
            if label.isdigit():
                own = case[int(label)]
                claim, why = own.says, "assumed" if own in failing else "given"
            else:
                claim, why = _said(problem, label), "by its class"
            lines.append((claim, f"{why}; weight {_short(weight)}", 1))
        why = "the values cancel, and what is left is a sum of squares of the wrong sign"
        lines.append(("a contradiction", f"by adding ({first}) to ({len(lines)}) with their weights: {why}", 1))
    if proof.verdict == "proved":
        lines.append((str(problem.lowering.statement.then), "since no case is left in which it fails", 0))
    elif not certificate["cases"]:
        lines.append(("a contradiction", "since a hypothesis is false at the only numbers that the others allow", 0))
    return [{"number": n, "depth": depth, "claim": claim, "why": why} for n, (claim, why, depth) in enumerate(lines, 1)]
