"""The verdicts on one claim at many values of a constant.

Each value tried is a claim of its own, and gets its verdict in the ordinary way. A witness found at one value is put to
the kernel at the others.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

from lemmata.theorems import Claim, ClaimError, Statement, checked_values, restated

from ..execution.pools import interruptibly
from ..execution.results import Result
from ..execution.runner import run
from ..explain.stored_point import witness_values
from ..kernel import verify
from ..records.options import Options
from ..records.stored_instances import with_values
from .constants import number_text

TRUE_VERDICTS = ("proved", "supported", "vacuous")


def _is_violated(statement: Statement, values: dict[str, Any], certificate: dict[str, Any]) -> bool:
    numbers = {name: value for name, value in values.items() if name not in statement.functions}
    return verify(statement, with_values(certificate, numbers)).verdict == "violated"


class Trials:
    """`check` decides a claim: with the effort that was asked for if its flag is set, and otherwise quickly."""

    def __init__(self, claim: Claim, name: str, check: Callable[[Claim, bool], Result], subject: object) -> None:
        self.claim, self.name, self.check = claim, name, check
        self.subject = subject  # of all its calls, so that they share one worker
        self.results: dict[Fraction, Result] = {}
        self.thorough, self.checks = False, 0
        self.witnesses: list[Result] = []  # the latest first
        self.doubted: set[Fraction] = set()  # those that only a quick check has passed

    def variant(self, value: Fraction | str) -> Claim:
        """The claim with the constant at this value."""
        value = number_text(value) if isinstance(value, Fraction) else value
        lets = self.claim.statement.lets | {self.name: value}
        return restated(
            self.claim, id=f"{self.claim.id} at {self.name} = {value}", let=lets, expect="holds", corrected=""
        )

    def probe(self, value: Fraction) -> None:
        """Gives a value its verdict: by a known witness if one breaks it, and otherwise by a check."""
        if value in self.results and not (self.thorough and value in self.doubted):
            return
        try:
            variant = self.variant(value)
        except ClaimError:
            return
        if not any(self.adopt(value, witness_values(known), known) for known in self.witnesses):
            self._record(value, self.checked(variant, self.thorough))

    def _record(self, value: Fraction, result: Result) -> None:
        self.results[value] = result
        self.doubted.discard(value)
        if result.verdict in ("supported", "unknown") and not self.thorough:
            self.doubted.add(value)
        self._learn(result)

    def checked(self, variant: Claim, thorough: bool) -> Result:
        self.checks += 1
        self._learn(result := self.check(variant, thorough))
        if result.error and self.checks == 1:
            # The first value is the claim's own.
            raise result.error
        return result

    def _learn(self, result: Result) -> None:
        """No value may stay supported that a witness of this run breaks, so each is held against them all."""
        values = witness_values(result)
        if result.verdict == "violated" and all(values != witness_values(known) for known in self.witnesses):
            self.witnesses.insert(0, result)
            for other in self.having("supported", "unknown"):
                self.adopt(other, values, result)

    def having(self, *verdicts: str) -> list[Fraction]:
        return [value for value, result in self.results.items() if result.verdict in verdicts]

    def ends(self) -> tuple[Fraction, Fraction] | None:
        """The nearest violated and true values, in that order."""
        pairs = [(bad, good) for bad in self.having("violated") for good in self.having(*TRUE_VERDICTS)]
        return min(pairs, key=lambda pair: abs(pair[0] - pair[1]), default=None)

    def breaks(self, value: Fraction | str, values: dict[str, Any], certificate: dict[str, Any]) -> bool:
        """Whether the kernel finds that these values violate the claim at this value of the constant."""
        functions = {name: values[name] for name in self.claim.statement.functions}
        with contextlib.suppress(ClaimError):
            statement = self.variant(value).statement
            certificate = certificate | {"functions": functions}
            return bool(interruptibly(self.subject, _is_violated, statement, values, certificate))
        return False

    def at(self, value: Fraction | str, values: dict[str, Any], origin: Result) -> Result | None:
        """The result at a point that comes from an earlier witness, if the kernel finds that it breaks this value."""
        if not self.breaks(value, values, origin.certificate):
            return None
        variant = self.variant(value)
        at = checked_values(variant.statement, values)
        (found,) = run([variant], Options(effort="quick"), at=at, subject=self.subject)
        return replace(found, evidence=found.evidence | ({"supplied": True} if origin.evidence.get("supplied") else {}))

    def adopt(self, value: Fraction, values: dict[str, Any], origin: Result) -> bool:
        """Records the result at a point from an earlier witness, if that point breaks this value."""
        found = self.at(value, values, origin)
        if found is None or found.verdict not in ("violated", "unknown"):
            return False
        self._record(value, found)
        return True
