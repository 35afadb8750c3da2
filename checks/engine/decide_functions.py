"""From a statement about functions or inputs to a verdict: the order in which the methods take their turns."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lemmata.numerics import Evaluator, meter
from lemmata.theorems import ClaimError, Example, Instance, Realisation, Statement, as_instance, rationals

from ..kernel import Finding, Outcome, examine
from ..kernel.gram import TRUSTS, with_definitions
from ..provers.duals import fixed_horizon
from ..provers.duals.fixed_horizon import DualProof
from ..search.parametrisation import BUILDER, to_value
from ..search.referee import THOROUGH
from ..search.state import Arena
from ..search.worst_case import coverage, explicit_families, supplied
from ..search.worst_case.degeneracy import vanishing_side
from ..search.worst_case.estimation import Estimation, examined
from ..search.worst_case.explicit_families import Hunted, Turn
from . import conclusions
from .crashes import contained
from .function_decisions import lifted
from .hints import Hints
from .options import EFFORTS
from .prover_turns import admissible_instance, sampled, small_instances
from .results import Decision
from .support import support_line

if TYPE_CHECKING:
    from ..provers.core.samples import Admitted
    from .decide import Task

_FIRST = (Turn(0), Turn(1))
_LATER = (*map(Turn, (2, 1, 0, 3, 4, 5)), Turn(2, freely=True), Turn(0, freely=True))


def _plain_instances(realisation: Realisation) -> Iterator[Instance]:
    """Every size and number 1, or what the hypotheses make it, and the arrays all ones or all zeros."""
    statement = realisation.statement
    defined = with_definitions(statement, {})
    numbers = {
        name: 1 if x.sort in ("size", "natural", "integer") else rationals(1)
        for name, x in statement.universals.items()
        if not x.shape and name not in defined
    }
    with BUILDER.active():
        evaluator = Evaluator(BUILDER, statement.sequences, {})
        if evaluator.bind(numbers | defined) is not None:
            return
        known = {name: x if isinstance(x, int) else to_value(x[..., 0]) for name, x in evaluator.variables.items()}
        shapes = {
            name: evaluator.integers(x.shape, evaluator.root)[0] for name, x in statement.variables.items() if x.shape
        }
    for entry in (1, 0) if all(0 < size < 50 for shape in shapes.values() for size in shape) else ():
        with contextlib.suppress(ClaimError):
            yield as_instance(statement, known | {name: np.full(shape, entry) for name, shape in shapes.items()})


class _Run:
    def __init__(self, task: Task) -> None:
        self.task, self.statement, self.effort = task, task.statement, EFFORTS[task.options.effort]
        self.hunted: list[Hunted] = []
        self.notes: list[str] = []  # for a claim that stays open
        self.remarks: list[str] = []  # for any verdict
        self.estimation = Estimation(task.statement, np.random.default_rng(task.options.seed), self.effort.work / 5)
        self._estimates = self.estimation.search()
        self._instance: tuple[Realisation, Finding] | None = None

    def _arena(self, realisation: Realisation) -> Arena:
        return Arena(realisation.statement, self.effort, self.task.options.seed)

    def _with(self, having: Callable[[Arena], object]) -> Hunted | None:
        return next((hunted for hunted in self.hunted if having(hunted.arena)), None)

    def _counts(self, evidence: dict[str, Any]) -> dict[str, Any]:
        tallies = [hunted.arena.tally for hunted in self.hunted]
        counts = {key: max(evidence[key], sum(getattr(own, key) for own in tallies)) for key in ("tried", "admissible")}
        return evidence | counts | ({"estimated": self.estimation.solved} if self.estimation.solved else {})

    def _concluded(self, hunted: Hunted) -> Decision:
        hunted.arena.effort = replace(self.effort, work=self.effort.work / 2)
        decision = conclusions.concluded(
            hunted.arena, hunted.supplied, keep=lambda early: self.task.keep(lifted(early, hunted.realisation))
        )
        evidence = self._counts(decision.evidence)
        reason = support_line(evidence) if decision.verdict == "supported" else decision.reason
        return lifted(replace(decision, evidence=evidence, reason=reason), hunted.realisation)

    def _from_tables(self, example: Example, finding: Finding, **evidence: Any) -> Decision:
        counts = self._counts({"tried": 1, "admissible": 1, "confirmed": 1}) | evidence
        return lifted(
            conclusions.certain(example.realisation.statement, finding, counts), example.realisation, example.tables
        )

    def at(self, values: Instance) -> Decision:
        example = supplied.read(self.statement, values)
        if not example.tables:
            return lifted(
                conclusions.one_instance(self._arena(example.realisation), example.instance), example.realisation
            )
        if (finding := examined(example, 20 * self.effort.work)).refutes:
            return self._from_tables(example, finding)
        return Decision("unknown", f"the tables do not break the claim{f': {finding.reason}' * bool(finding.reason)}")

    def _example(self, example: Example, is_supplied: bool) -> tuple[Finding, Decision | None]:
        if example.tables:
            finding = examined(example, 20 * self.effort.work)
            return finding, self._from_tables(example, finding, supplied=is_supplied) if finding.refutes else None
        arena = self._arena(example.realisation)
        arena.tally.tried += 1
        usual, arena.referee.allowance = arena.referee.allowance, conclusions.by_itself(arena)
        finding = arena.referee.consider(example.instance, suspected=True, rungs=THOROUGH)
        arena.referee.allowance = usual
        if finding.admissible:
            arena.count(example.instance)
        hunted = Hunted(example.realisation, arena, [finding] if is_supplied and finding.admissible else [])
        self.hunted.append(hunted)
        return finding, self._concluded(hunted) if arena.referee.violation else None

    def examples(self) -> Decision | None:
        decision = None
        for number, values in enumerate(self.task.examples, 1):
            if decision is not None:
                self.remarks.append(f"Example {number} was not used, since an earlier one breaks the claim.")
                continue
            try:
                finding, decision = self._example(example := supplied.read(self.statement, values), True)
            except ClaimError as error:
                self.remarks.append(f"Example {number} was not used, since {error.cause}.")
                continue
            self.remarks += supplied.remarks(number, example, finding)
            if finding.outcome is Outcome.HOLDS:
                self.notes.append(f"The claim holds at example {number}.")
        drawn = (supplied.read(self.statement, values) for values in self.task.drawn[: self.effort.exact])
        return decision or next(filter(None, (self._example(example, False)[1] for example in drawn)), None)

    def families(self, turns: Sequence[Turn], share: float) -> Decision | None:
        seed, turns = (
            self.task.options.seed + len(self.hunted),
            (*explicit_families.concave_turns(self.statement), *turns),
        )
        for hunted in explicit_families.hunts(self.statement, turns, self.effort, share * self.effort.work, seed):
            self.hunted.append(hunted)
            if hunted.arena.referee.violation:
                return self._concluded(hunted)
        return None

    def estimates(self, share: float) -> Decision | None:
        estimation = self.estimation
        with contained("The search for a worst case"):
            while not estimation.violation and estimation.work < share * self.effort.work:
                if next(self._estimates, True):
                    break
        return self._from_tables(*estimation.violation) if estimation.violation else None

    def instance(self) -> tuple[Realisation, Finding] | None:
        """One that meets the hypotheses."""
        if self._instance is None and (own := explicit_families.realisation(self.statement, 0, False)) is not None:
            findings = (examine(own.statement, plain, rungs=[0], allowance=1e9) for plain in _plain_instances(own))
            self._instance = next(((own, finding) for finding in findings if finding.admissible), None)
        for hunted in self.hunted if self._instance is None else ():
            if finding := admissible_instance(hunted.arena):
                self._instance = hunted.realisation, finding
                break
        return self._instance

    def _proved(self, proof: conclusions.Told) -> Decision:
        realisation, finding = self.instance() or (None, None)
        refuted = self._with(lambda arena: arena.referee.violation or arena.referee.undefined) is not None
        evidence = self._counts({"tried": int(finding is not None), "admissible": 0, "confirmed": 0})
        decision = conclusions.proved(
            realisation.statement if realisation else self.statement, proof, finding, evidence, refuted
        )
        return lifted(decision, realisation) if realisation else decision

    def _dual(self, vacuous: bool) -> DualProof | None:
        with contained("The search for multipliers"):
            proof = fixed_horizon.dual_proof(self.statement, self.effort.proof, vacuous)
            return proof if isinstance(proof, DualProof) else None
        return None

    def _by_duals(self, proof: DualProof) -> Decision | None:
        with contained("The writing of a proof"):
            told = conclusions.Told(proof.verdict, proof.certificate, fixed_horizon.narrated(proof), [*TRUSTS])
            self.estimation.coverage.note_dropped(proof.problem)
            return self._proved(told)
        return None

    def _samples(self, statement: Statement) -> Admitted:
        from ..provers.core.samples import Admitted

        best = max(self.hunted, key=lambda hunted: hunted.arena.tally.admissible > 0, default=None)
        if best is None or statement is not self.statement:
            return sampled(statement)
        return Admitted(small_instances(best.arena), best.realisation)

    def in_general(self, share: float, vacuity: bool) -> Decision | None:
        if not self.task.proves or self._with(lambda arena: arena.referee.undefined):
            return None
        with contained("A prover"):
            if self.statement.random:
                return None if vacuity else self._by_drift(share)
            return self._by_steps(share, vacuity)
        return None

    def _by_steps(self, share: float, vacuity: bool) -> Decision | None:
        from ..provers.core.prove import Prover

        prover = Prover(self.statement, self.task.hints, self._samples, share * self.effort.proof)
        found = prover.refute_hypotheses() if vacuity else prover.prove()
        self.notes += prover.notes
        meter.collect()
        return self._proved(conclusions.told(found)) if found else None

    def _by_drift(self, share: float) -> Decision | None:
        from ..provers.core.drift_proofs import by_drift

        drifted = by_drift(self.statement, self.task.hints, sampled, share * self.effort.proof)
        meter.collect()
        return self._proved(conclusions.told_with_drift(drifted)) if drifted else None

    def vacuity(self) -> Decision | None:
        if self.instance() is not None:
            return None
        proof = self._dual(vacuous=True)
        return self._by_duals(proof) if proof else self.in_general(0.5, True)

    def _pooled(self, hunted: Hunted) -> Hunted:
        """Gives one search the ranges that all of them covered, so that its verdict can state them."""
        for other in self.hunted:
            for name, ends in [*other.arena.tally.ranges.items()]:
                for end in ends if name in hunted.realisation.statement.universals else ():
                    hunted.arena.tally.cover({name: end})
        return hunted

    def _searched(self) -> Decision:
        if not self.hunted:
            reason = f"it cannot be searched over explicit functions: {explicit_families.obstacle(self.statement)}"
            return Decision("unknown", reason)
        worst = self._with(lambda arena: arena.referee.suspect) or self._with(lambda arena: arena.referee.undefined)
        best = max(self.hunted, key=lambda hunted: hunted.arena.tally.admissible)
        return self._concluded(worst or self._pooled(best))

    def unsettled(self) -> Decision:
        decision = self._searched()
        if decision.verdict not in ("supported", "unknown"):
            return decision
        reach = coverage.narrowed(self.statement, self.hunted)
        if self.estimation.suspect and decision.suspect is None:
            reason = f"a counterexample could be neither certified nor ruled out: {self.estimation.suspect}"
            advice = "Try --effort deep, or give a function that breaks it as an `example`."
            return Decision("unknown", reason, details=[advice, *reach], evidence=decision.evidence)
        if self.statement.functions or self.estimation.solved:
            reach += self.estimation.coverage.reach()
        decision = replace(decision, details=[*decision.details, *reach])
        is_uncovered = decision.verdict == "supported" and not self.estimation.solved
        if is_uncovered and (side := vanishing_side(self.statement, self.hunted)) is not None:
            reason = f"the only instances found to meet the hypotheses are trivial: `{side}` is 0"
            advice = "The hypotheses may allow no other. If they do, give one as an `example`."
            return Decision("unknown", reason, details=[advice, *decision.details], evidence=decision.evidence)
        return conclusions.with_partial(decision, self._partial()) if decision.verdict == "supported" else decision

    def _partial(self) -> dict[str, Any] | None:
        from ..provers.core.partial import partial_proof

        return partial_proof(self.statement, self.effort.proof) if self.task.proves else None

    def decide(self) -> Decision:
        if decision := self.examples():
            return decision
        dual = None if self.estimation.is_open else self._dual(vacuous=False)
        if dual and (dual.verdict == "vacuous" or self.instance()) and (decision := self._by_duals(dual)):
            return decision
        hinted = self.task.hints != Hints()
        turns: tuple[Callable[[], Decision | None], ...] = (
            lambda: self.families(_FIRST, 0.03),
            self.vacuity,
            lambda: self._by_duals(dual) if dual else None,
            lambda: self.estimates(0.01 if hinted else 0.05),
            lambda: None if hinted or self.estimation.solved else self.families(_LATER, 0.15),
            lambda: self.in_general(2, False),
            lambda: self.estimates(0.3),
            lambda: self.families(_LATER, 0.7),
        )
        return next(filter(None, (turn() for turn in turns)), None) or self.unsettled()


def decide_abstract(task: Task) -> tuple[Decision, list[str]]:
    """With notes on hints that were not used."""
    run = _Run(task)
    decision = run.decide() if task.at is None else run.at(task.at)
    details = [*decision.details, *run.remarks, *run.estimation.coverage.left_out()]
    return replace(decision, details=details), run.notes
