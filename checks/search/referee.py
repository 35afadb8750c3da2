"""Takes instances to the kernel, and remembers what it said."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lemmata.theorems import UNENDING, Instance, Statement

from ..kernel import LADDER, Finding, Outcome, examine
from ..opinion import contradicts, fails, holds_with_more_digits
from .advisor import Advisor

# Rungs of the kernel's ladder.
QUICK, LONGER, THOROUGH, UTMOST = (0, 1), (2,), (0, 1, 2, 3), tuple(range(len(LADDER)))


@dataclass
class Referee:
    statement: Statement
    allowance: float  # for one instance
    existential: Callable[[Instance], tuple[Instance | None, int]] | None = None
    work: int = 0
    admissible: Finding | None = None  # the first that certainly meets the hypotheses
    holding: list[Finding] = field(default_factory=list)  # the first few at which the claim certainly holds
    violation: Finding | None = None
    undefined: Finding | None = None
    suspect: tuple[Finding, str] | None = None

    def examine(self, instance: Instance, rungs: Sequence[int] = QUICK) -> Finding:
        """Where a minimiser is one of many, the claim is about each, so a few are tried."""
        for variant in range(3):
            advisor = Advisor(self.statement, variant)
            finding = examine(self.statement, instance, advisor, rungs, self.allowance)
            self.work += finding.work + advisor.work
            if self.existential and finding.admissible and finding.outcome is Outcome.UNDECIDED:
                advisor.values, work = self.existential(instance)
                self.work += work
                if advisor.values is not None:
                    finding = examine(self.statement, instance, advisor, rungs, self.allowance)
                    self.work += finding.work
            if finding.refutes or all(solution.other is None for solution in finding.solutions.values()):
                break
        return finding

    def consider(self, instance: Instance, *, suspected: bool, rungs: Sequence[int] = QUICK) -> Finding:
        """Examines an instance and records the result. A suspect that stays open goes to mpmath."""
        finding = self.examine(instance, rungs[:1])
        if finding.outcome is Outcome.UNDECIDED and rungs[1:]:
            # Algebraic numbers settle ties, but make a long run crawl; a limit needs more steps instead.
            if finding.admissible and self.statement.uses(*UNENDING) and rungs == QUICK:
                rungs = LONGER if suspected and not finding.evaluator.slow else () if finding.limits else rungs[1:]
            finding = self.examine(instance, [rung for rung in rungs if rung]) if rungs else finding
        if finding.outcome is Outcome.UNDECIDED and suspected and not finding.evaluator.slow and not self.suspect:
            real, work = fails(self.statement, finding)
            self.work += work
            if real:
                finding = self.examine(instance, UTMOST[1:])
                still_open = finding.outcome is Outcome.UNDECIDED and not finding.evaluator.slow
                if still_open and not holds_with_more_digits(self.statement, finding):
                    why = f"the claim is probably false: it fails in mpmath at an instance, but {finding.reason}"
                    self.suspect = finding, why
        self.record(finding)
        return finding

    def record(self, finding: Finding) -> None:
        if finding.admissible:
            self.admissible = self.admissible or finding
        if finding.outcome is Outcome.HOLDS and len(self.holding) < 25:
            self.holding.append(finding)
        elif finding.outcome is Outcome.UNDEFINED:
            self.undefined = min(self.undefined or finding, finding, key=lambda found: len(str(found.instance)))
        elif finding.outcome is Outcome.VIOLATED and self.violation is None:
            if contradicts(self.statement, finding):
                self.suspect = finding, "the kernel finds a violation, but mpmath contradicts it"
            else:
                self.violation = finding
