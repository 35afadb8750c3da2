"""Brings the point of a result back to the kernel, for those who tell more about it than the verdict."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

from lemmata.numerics import ExhaustedError, UndecidedError
from lemmata.theorems import TABLE, ClaimError, Realisation, Statement, as_example

from ..kernel import LADDER, Finding, Outcome, verify
from ..records.decisions import Checked
from ..records.stored_instances import with_values
from .failure_location import Place, locate


@dataclass(frozen=True)
class Revisited:
    """`statement` is the claim's, with its functions and inputs made explicit by `realisation`."""

    statement: Statement
    finding: Finding
    place: Place | None
    realisation: Realisation | None


def witness_values(result: Checked) -> dict[str, Any]:
    """The whole witness, as an `example` gives it."""
    return {**result.sizes, **(result.witness or {}), **result.certificate.get("functions", {})}


def _refutation(result: Checked) -> Finding | None:
    certificate = result.certificate
    # A script prints a table from the kernel's enclosures, which must then be good to every digit of it.
    has_table = any(parts.get("family") == TABLE for parts in certificate.get("functions", {}).values())
    stored = certificate.get("bits", 0)
    for bits in dict.fromkeys((max(stored, 1024) if has_table else stored, stored)):
        with contextlib.suppress(ClaimError):
            finding = verify(result.claim.statement, with_values(certificate | {"bits": bits}, result.witness)).grounds
            if finding.refutes:
                return finding
    return None


def revisit(result: Checked) -> Revisited | None:
    """None unless the kernel confirms a witness."""
    if result.witness is None or (finding := _refutation(result)) is None:
        return None
    statement = result.claim.statement
    realisation = as_example(statement, witness_values(result)).realisation if statement.abstract else None
    statement, place = realisation.statement if realisation else statement, None
    if finding.outcome is Outcome.VIOLATED and not statement.exists:
        with LADDER[finding.rung].active(), contextlib.suppress(UndecidedError, ExhaustedError):
            place = locate(finding.evaluator, statement.then)
    return Revisited(statement, finding, place, realisation)
