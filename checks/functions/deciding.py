"""From a statement about functions or inputs to a verdict: the order in which the methods take their turns."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lemmata.numerics import Evaluator, meter
from lemmata.theorems import ClaimError, Example, Instance, Realisation, Statement, as_example, as_instance, rationals

from .. import concluding
from ..hints import Hints
from ..kernel import Finding, examine
from ..kernel.gram.duals import TRUSTS, with_definitions
from ..options import EFFORTS
from ..proving import admissible_instance, sampled, small_instances
from ..results import Decision
from ..search.arena import Arena
from ..search.families import BUILDER, to_value
from ..search.referee import THOROUGH
from . import explicit, horizon
from .describing import lifted
from .estimation import Estimation, examined
from .explicit import Hunted
from .horizon import DualProof

if TYPE_CHECKING:
    from ..decide import Task
    from ..provers.samples import Admitted

_FIRST = ((0, False), (1, False))
_LATER = (*((turn, False) for turn in (2, 1, 0, 3, 4, 5)), (2, True), (0, True))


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
        self.notes: list[str] = []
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
        decision = concluding.concluded(
            hunted.arena, hunted.supplied, keep=lambda early: self.task.keep(lifted(early, hunted.realisation))
        )
        return lifted(replace(decision, evidence=self._counts(decision.evidence)), hunted.realisation)

    def _from_tables(self, example: Example, finding: Finding, **evidence: Any) -> Decision:
        counts = self._counts({"tried": 1, "admissible": 1, "confirmed": 1}) | evidence
        return lifted(
            concluding.certain(example.realisation.statement, finding, counts), example.realisation, example.tables
        )

    def at(self, values: Instance) -> Decision:
        example = as_example(self.statement, values)
        if not example.tables:
            return lifted(
                concluding.one_instance(self._arena(example.realisation), example.instance), example.realisation
            )
        if (finding := examined(example, 20 * self.effort.work)).refutes:
            return self._from_tables(example, finding)
        return Decision("unknown", f"the tables do not break the claim{f': {finding.reason}' * bool(finding.reason)}")

    def examples(self) -> Decision | None:
        for place, values in enumerate((*self.task.examples, *self.task.drawn[: self.effort.exact])):
            example, supplied = as_example(self.statement, values), place < len(self.task.examples)
            if example.tables:
                if (finding := examined(example, 20 * self.effort.work)).refutes:
                    return self._from_tables(example, finding, supplied=supplied)
                continue
            arena = self._arena(example.realisation)
            findings = concluding.try_given(arena, [example.instance], THOROUGH, np.inf)
            self.hunted.append(hunted := Hunted(example.realisation, arena, findings * supplied))
            if arena.referee.violation:
                return self._concluded(hunted)
        return None

    def families(self, turns: Sequence[tuple[int, bool]], share: float) -> Decision | None:
        seed = self.task.options.seed + len(self.hunted)
        for hunted in explicit.hunts(self.statement, turns, self.effort, share * self.effort.work, seed):
            self.hunted.append(hunted)
            if hunted.arena.referee.violation:
                return self._concluded(hunted)
        return None

    def estimates(self, share: float) -> Decision | None:
        estimation = self.estimation
        while (
            not estimation.violation and estimation.work < share * self.effort.work and next(self._estimates, 0) is None
        ):
            pass
        return self._from_tables(*estimation.violation) if estimation.violation else None

    def instance(self) -> tuple[Realisation, Finding] | None:
        """One that meets the hypotheses."""
        if self._instance is None and (own := explicit.realisation(self.statement, 0, False)) is not None:
            findings = (examine(own.statement, plain, rungs=[0], allowance=1e9) for plain in _plain_instances(own))
            self._instance = next(((own, finding) for finding in findings if finding.admissible), None)
        for hunted in self.hunted if self._instance is None else ():
            if finding := admissible_instance(hunted.arena):
                self._instance = hunted.realisation, finding
                break
        return self._instance

    def _proved(self, proof: concluding.Told) -> Decision:
        realisation, finding = self.instance() or (None, None)
        refuted = self._with(lambda arena: arena.referee.violation or arena.referee.undefined) is not None
        evidence = self._counts({"tried": int(finding is not None), "admissible": 0, "confirmed": 0})
        decision = concluding.proved(
            realisation.statement if realisation else self.statement, proof, finding, evidence, refuted
        )
        return lifted(decision, realisation) if realisation else decision

    def _by_duals(self, proof: DualProof) -> Decision:
        return self._proved(concluding.Told(proof.verdict, proof.certificate, horizon.narrated(proof), [*TRUSTS]))

    def _samples(self, statement: Statement) -> Admitted:
        from ..provers.samples import Admitted

        best = max(self.hunted, key=lambda hunted: hunted.arena.tally.admissible > 0, default=None)
        if best is None or statement is not self.statement:
            return sampled(statement)
        return Admitted(small_instances(best.arena), best.realisation)

    def in_general(self, share: float, vacuity: bool) -> Decision | None:
        from ..provers.prove import Prover

        if not self.task.proves or self._with(lambda arena: arena.referee.undefined):
            return None
        if self.statement.random:
            return None if vacuity else self._by_drift(share)
        prover = Prover(self.statement, self.task.hints, self._samples, share * self.effort.proof)
        found = prover.refute_hypotheses() if vacuity else prover.prove()
        self.notes += prover.notes
        meter.collect()
        return self._proved(concluding.told(found)) if found else None

    def _by_drift(self, share: float) -> Decision | None:
        from ..provers.drifts import by_drift

        drifted = by_drift(self.statement, self.task.hints, sampled, share * self.effort.proof)
        meter.collect()
        return self._proved(concluding.told_with_drift(drifted)) if drifted else None

    def vacuity(self) -> Decision | None:
        if self.instance() is not None:
            return None
        proof = horizon.dual_proof(self.statement, self.effort.proof, vacuous=True)
        return self._by_duals(proof) if isinstance(proof, DualProof) else self.in_general(0.5, True)

    def unsettled(self) -> Decision:
        ranked = sorted(self.hunted, key=lambda hunted: -hunted.arena.tally.admissible)
        worst = self._with(lambda arena: arena.referee.suspect) or self._with(lambda arena: arena.referee.undefined)
        if not ranked:
            return Decision(
                "unknown", f"it cannot be searched over explicit functions: {explicit.obstacle(self.statement)}"
            )
        decision = self._concluded(worst or ranked[0])
        if decision.verdict in ("supported", "unknown") and self.estimation.suspect and decision.suspect is None:
            advice = "Try --effort deep, or give a function that breaks it as an `example`."
            reason = f"the claim is probably false: {self.estimation.suspect}, but none was certified"
            return Decision("unknown", reason, details=[advice], evidence=decision.evidence)
        if decision.verdict == "supported":
            reason = f"no counterexample among {decision.evidence['admissible']:,} admissible instances"
            return concluding.with_partial(replace(decision, reason=reason), self._partial())
        return decision

    def _partial(self) -> dict[str, Any] | None:
        from ..provers.partial import partial_proof

        return partial_proof(self.statement, self.effort.proof) if self.task.proves else None

    def decide(self) -> Decision:
        if decision := self.examples():
            return decision
        dual = horizon.dual_proof(self.statement, self.effort.proof) if not self.estimation.is_open else None
        if isinstance(dual, DualProof) and (dual.verdict == "vacuous" or self.instance()):
            return self._by_duals(dual)
        hinted = self.task.hints != Hints()
        turns: tuple[Callable[[], Decision | None], ...] = (
            lambda: self.families(_FIRST, 0.03),
            self.vacuity,
            lambda: self._by_duals(dual) if isinstance(dual, DualProof) else None,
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
    return run.decide() if task.at is None else run.at(task.at), run.notes
