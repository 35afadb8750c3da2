"""Brings the point of a result back to the kernel, for those who tell more about it than the verdict."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

from lemmata.numerics import ExhaustedError, UndecidedError
from lemmata.theorems import ClaimError, Realisation, Statement, as_example

from .kernel import LADDER, Finding, Outcome, recheck
from .locating import Place, locate
from .results import Result


@dataclass(frozen=True)
class Revisited:
    """`statement` is the claim's, with its functions and inputs made explicit by `realisation`."""

    statement: Statement
    finding: Finding
    place: Place | None
    realisation: Realisation | None


def witness_values(result: Result) -> dict[str, Any]:
    """The whole witness, as an `example` gives it."""
    return {**result.sizes, **(result.witness or {}), **result.certificate.get("functions", {})}


def revisit(result: Result, bits: int = 0) -> Revisited | None:
    """None unless the kernel confirms a witness. `bits` asks for that precision at least."""
    statement, certificate = result.claim.statement, result.certificate
    if result.witness is None:
        return None
    try:
        finding = recheck(statement, result.witness, certificate | {"bits": max(bits, certificate.get("bits", 0))})
    except ClaimError:
        return None
    if not finding.refutes:
        return revisit(result) if bits else None
    realisation = as_example(statement, witness_values(result)).realisation if statement.abstract else None
    statement, place = realisation.statement if realisation else statement, None
    if finding.outcome is Outcome.VIOLATED and not statement.exists:
        with LADDER[finding.rung].active(), contextlib.suppress(UndecidedError, ExhaustedError):
            place = locate(finding.evaluator, statement.then)
    return Revisited(statement, finding, place, realisation)
