"""Tells a dual certificate that the kernel has checked, as numbered lines."""

from __future__ import annotations

from typing import Any

from flint import fmpq

from ..kernel import DualCertificate
from ..kernel.gram import Problem
from ..search.worst_case.gram_model import failing_constraints


def _short(weight: str) -> str:
    return weight if len(weight) <= 12 else f"{float(fmpq(weight)):.6g}…"


def _said(problem: Problem, label: str) -> str:
    f, kind, first, second = problem.place(label)
    where = f"at {second.name()}" if first is second else f"at {first.name()}, from {second.name()}"
    return f"{kind} for {f.name} {where}"


def dual_lines(problem: Problem, certificate: DualCertificate, *, is_vacuous: bool) -> list[dict[str, Any]]:
    """For each case in which the claim could fail: its weighted inequalities, and the contradiction they sum to."""
    lines = [
        (f"{name} == 1", "without loss of generality, since the claim is homogeneous", 0)
        for name in certificate["scaled"]
    ]
    for case, multipliers in zip(problem.cases(is_vacuous), certificate["cases"], strict=True):
        first, failing = len(lines) + 1, failing_constraints(problem)
        for label, weight in multipliers.items():
            if label.isdigit():
                own = case[int(label)]
                claim, why = own.says, "assumed" if own in failing else "given"
            else:
                claim, why = _said(problem, label), "by its class"
            lines.append((claim, f"{why}; weight {_short(str(weight))}", 1))
        why = "the values cancel, and what is left is a sum of squares of the wrong sign"
        lines.append(("a contradiction", f"by adding ({first}) to ({len(lines)}) with their weights: {why}", 1))
    if not is_vacuous:
        lines.append((str(problem.lowering.statement.then), "since no case is left in which it fails", 0))
    elif not certificate["cases"]:
        lines.append(("a contradiction", "since a hypothesis is false at the only numbers that the others allow", 0))
    return [{"number": n, "depth": depth, "claim": claim, "why": why} for n, (claim, why, depth) in enumerate(lines, 1)]
