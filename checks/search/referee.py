"""Takes instances to the kernel, and remembers what it said."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from lemmata.numerics import Budget
from lemmata.theorems import UNENDING, Instance, Kind, Statement, rationals, shape_of

from ..kernel import LADDER, Finding, Outcome, examine
from .advisor import Advisor
from .mpmath_check import contradicts, fails, holds_with_more_digits

# Rungs of the kernel's ladder.
QUICK, LONGER, THOROUGH, UTMOST = (0, 1), (2,), (0, 1, 2, 3), tuple(range(len(LADDER)))
FINEST = (2, 4, 5)
_MORE_WORK = 4
_RULELESS_WORK = 5e9
_ORDINARY_ENTRIES, _MOST_SHARES = 2500, 10  # a larger instance gets more work, up to so many times
_MOST_KEPT = 25  # findings of each kind
_PLAIN = (Fraction(1), Fraction(1, 2), Fraction(1, 10), Fraction(3, 4))


@dataclass(frozen=True)
class Doubt:
    """Why a search that found no violation is no support either, and what to try."""

    reason: str
    advice: str


def has_no_rule(finding: Finding) -> bool:
    """An admissible instance is undecided, and not for want of a narrower enclosure or a longer run."""
    return (
        finding.admissible and finding.outcome is Outcome.UNDECIDED and not (finding.limits or finding.evaluator.slow)
    )


def _is_open(finding: Finding) -> bool:
    """It is undecided, and not because its run is too slow."""
    return finding.outcome is Outcome.UNDECIDED and not finding.evaluator.slow


@dataclass
class Referee:
    statement: Statement
    allowance: float  # for one instance
    budget: Budget = field(default_factory=Budget)
    existential: Callable[[Instance], Instance | None] | None = None
    admissible: Finding | None = None  # the first that certainly meets the hypotheses
    holding: list[Finding] = field(default_factory=list)  # the first few at which the claim certainly holds
    ruleless: list[Finding] = field(default_factory=list)  # the first few at which no rule for limits applies
    violation: Finding | None = None
    undefined: Finding | None = None
    suspect: tuple[Finding, str] | None = None
    doubt: Doubt | None = None

    def examine(self, instance: Instance, rungs: Sequence[int] = QUICK, allowance: float | None = None) -> Finding:
        """Where a minimiser is one of many, the claim is about each, so a few are tried."""
        entries = sum(math.prod(shape_of(value)) for value in instance.values())
        allowance = (allowance or self.allowance) * min(max(1, entries / _ORDINARY_ENTRIES), _MOST_SHARES)
        for variant in range(3):
            advisor = Advisor(self.statement, variant, budget=self.budget)
            finding = examine(self.statement, instance, advisor, rungs, self.budget.share(allowance))
            if self.existential and finding.admissible and finding.outcome is Outcome.UNDECIDED:
                advisor.values = self.existential(instance)
                if advisor.values is not None:
                    finding = examine(self.statement, instance, advisor, rungs, self.budget.share(allowance))
            if finding.refutes or all(solution.other is None for solution in finding.solutions.values()):
                break
        return finding

    def consider(
        self, instance: Instance, *, suspected: bool, rungs: Sequence[int] = QUICK, fails_in_floats: bool = False
    ) -> Finding:
        """Examines an instance and records the result. A suspect that stays open goes to mpmath."""
        finding = self.examine(instance, rungs[:1])
        if finding.outcome is Outcome.UNDECIDED and (further := self._further_rungs(finding, rungs, suspected)):
            finding = self.examine(instance, further)
        if suspected and _is_open(finding) and not self.suspect:
            finding = self._pursue(instance, finding, fails_in_floats)
        self.record(finding)
        return finding

    def _further_rungs(self, finding: Finding, rungs: Sequence[int], suspected: bool) -> Sequence[int]:
        """Those to try where the first rung decided nothing."""
        if not rungs[1:]:
            return ()
        # Algebraic numbers settle ties, but make a long run crawl; a limit needs more steps instead.
        if finding.admissible and self.statement.uses(*UNENDING) and rungs == QUICK:
            if suspected and not finding.evaluator.slow:
                return LONGER
            if finding.limits:
                return ()
        return [rung for rung in rungs if rung]

    def _pursue(self, instance: Instance, finding: Finding, fails_in_floats: bool) -> Finding:
        """Asks mpmath about an undecided suspect. If it fails there too, the kernel tries every rung."""
        real = fails(self.statement, finding, self.budget)
        has_limits = self.statement.uses(*UNENDING)
        if real is None and fails_in_floats and not has_limits:
            return self._beyond_mpmath(finding)
        if not real or self._breaks_nearby(instance):
            return finding
        # More digits and steps seldom make a rule for limits apply.
        ruleless = has_limits and has_no_rule(finding)
        allowance = min(self.allowance, _RULELESS_WORK) if ruleless else None
        finding = self.examine(instance, UTMOST[1:], allowance)
        if _is_open(finding) and not holds_with_more_digits(self.statement, finding):
            self.suspect = finding, self._undecided(finding)
        return finding

    def _undecided(self, finding: Finding) -> str:
        if self.statement.uses(*UNENDING):
            return f"an instance could not be decided, and the first steps of its run settle nothing: {finding.reason}"
        return f"an instance that does not pass in mpmath could not be decided exactly: {finding.reason}"

    def _beyond_mpmath(self, finding: Finding) -> Finding:
        """Only floats have seen this instance through. The first such gets more work."""
        if self.doubt is None:
            finding = self.examine(finding.instance, QUICK, _MORE_WORK * self.allowance)
        if self.doubt is None and finding.outcome is Outcome.UNDECIDED:
            integers = [f"{name} = {value:,}" for name, value in finding.instance.items() if isinstance(value, int)]
            where = f" with {', '.join(integers)}" if integers else ""
            reason = f"an instance{where} that does not pass in floats could not be decided: {finding.reason}"
            self.doubt = Doubt(reason, "Try --effort deep, or check the claim with smaller numbers.")
        return finding

    def break_tie(self, finding: Finding, allowance: float) -> Finding:
        """Sides that agree to 50 digits may still differ, by as little as one of the claim's own numbers."""
        if self.statement.uses(*UNENDING):
            return finding
        finer = self.examine(finding.instance, FINEST, allowance)
        self.record(finer)
        return finding if finer.outcome is Outcome.UNDECIDED else finer

    def _breaks_nearby(self, instance: Instance) -> bool:
        """A run that fails may be too slow or too irregular for any rule, where one with plainer numbers is not."""
        if not self.statement.uses(*UNENDING):
            return False
        start = self.budget.spent
        names = [name for name, x in self.statement.variables.items() if x.type.kind is Kind.REAL and not x.shape]
        for value, name in itertools.product(_PLAIN, names):
            if self.budget.spent - start > self.allowance:
                break
            nearby = instance | {name: rationals(value)}
            if self.examine(nearby, QUICK[:1]).admissible:
                # Every number that can be 1 stays so.
                instance = nearby if value == 1 else instance
                if (finding := self.examine(nearby, LONGER)).outcome is Outcome.VIOLATED:
                    self.record(finding)
                    return True
        return False

    def record(self, finding: Finding) -> None:
        """Files a finding by its outcome. A violation counts only if mpmath does not contradict it."""
        if finding.admissible:
            self.admissible = self.admissible or finding
        if finding.outcome is Outcome.HOLDS and len(self.holding) < _MOST_KEPT:
            self.holding.append(finding)
        elif has_no_rule(finding) and len(self.ruleless) < _MOST_KEPT:
            self.ruleless.append(finding)
        elif finding.outcome is Outcome.UNDEFINED:
            self.undefined = min(self.undefined or finding, finding, key=lambda found: len(str(found.instance)))
        elif finding.outcome is Outcome.VIOLATED and self.violation is None:
            if contradicts(self.statement, finding):
                self.suspect = finding, "the kernel finds a violation, but mpmath contradicts it"
            else:
                self.violation = finding
