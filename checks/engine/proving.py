"""The methods that look for a proof. They have a budget of their own, so the search goes the same way without them.

The provers load on first use, which an easy false claim never reaches.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from lemmata.theorems import Statement

from ..kernel import Verified
from ..records.crashes import contained
from ..records.decisions import Decision, contradiction
from ..search.admissible_instances import Admitted, sampled, small_instances
from . import verdicts
from .progress import Progress

if TYPE_CHECKING:
    from ..provers.core.prove import Prover


def without_instance(progress: Progress, share: float = 1) -> Decision | None:
    """Takes a proof that is waiting, even if no instance has been found to meet the hypotheses."""
    if progress.proof is None:
        return None
    if progress.is_refuted():
        return contradiction()
    instance = progress.instance()
    evidence = progress.counted({"tried": int(instance is not None), "admissible": 0, "confirmed": 0})
    with contained("The writing of a proof"):
        return verdicts.by_proof(progress.statement, progress.proof, instance, evidence)
    return None


def _offer(progress: Progress, found: Verified[Any] | None) -> Decision | None:
    """A proof ends the check once the hypotheses are known to be met, or to contradict each other."""
    progress.proof = found or progress.proof
    if progress.proof and (progress.proof.verdict == "vacuous" or progress.instance()):
        return without_instance(progress)
    return None


def _by_multipliers(progress: Progress, share: float, *, vacuous: bool) -> Decision | None:
    from ..provers.core import dual_proofs

    with contained("The search for multipliers"):
        found = dual_proofs.dual_proof(progress.statement, share * progress.effort.proof, vacuous)
        if isinstance(found, Verified):
            progress.estimation.coverage.note_dropped(found.grounds)
            return _offer(progress, found)
    return None


def dual_certificate(progress: Progress, share: float) -> Decision | None:
    """Multipliers for the inequalities of the classes, at a fixed horizon."""
    return None if progress.estimation.is_open else _by_multipliers(progress, share, vacuous=False)


def dual_vacuity(progress: Progress, share: float) -> Decision | None:
    return None if progress.instance() else _by_multipliers(progress, share, vacuous=True)


def _samples(progress: Progress, statement: Statement) -> Admitted:
    """Instances at which a prover tests its guesses. A lemma gets a short search of its own."""
    searches = progress.searches()
    if statement is not progress.statement or not searches:
        return sampled(statement)
    realisation, arena = max(searches, key=lambda search: search[1].tally.admissible > 0)
    return small_instances(arena, realisation)


def _prover(progress: Progress, share: float) -> Prover:
    """A later turn goes on from where the one before stopped."""
    from ..provers.core.prove import Prover

    if progress.prover is None:
        progress.prover = Prover(progress.statement, progress.task.hints, partial(_samples, progress), 0)
    progress.prover.allowance = share * progress.effort.proof
    return progress.prover


def _may_prove(progress: Progress) -> bool:
    return progress.task.proves and not progress.is_refuted()


def vacuity(progress: Progress, share: float) -> Decision | None:
    """A proof that the hypotheses contradict each other, while no instance is known to meet them."""
    if not _may_prove(progress) or progress.statement.random or progress.instance():
        return None
    found = None
    with contained("A prover"):
        found = _prover(progress, share).refute_hypotheses()
    return _offer(progress, found)


def proof(progress: Progress, share: float) -> Decision | None:
    """A proof by steps, of the claim or, if it has expectations, of its drift."""
    if not _may_prove(progress):
        return None
    found = progress.proof
    with contained("A prover"):
        if found is None and progress.statement.random:
            from ..provers.core.drift_proofs import by_drift

            found = by_drift(progress.statement, progress.task.hints, sampled, share * progress.effort.proof)
        elif found is None:
            found = _prover(progress, share).prove()
    return _offer(progress, found)


def small_cases(progress: Progress, share: float) -> Decision | None:
    """Adds proofs for the first sizes or steps to a claim that is supported."""
    decision = progress.provisional
    if decision is None or decision.verdict != "supported" or not progress.task.proves:
        return None
    from ..provers.core.partial import partial_proof

    found = partial_proof(progress.statement, share * progress.effort.proof)
    return verdicts.with_partial(decision, found) if found else None
