"""Ends a search that has no proof: shrinks its witness, or weighs what it saw as evidence."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from lemmata.numerics import Budget
from lemmata.theorems import Instance, is_apply

from ..kernel import Finding, Outcome
from ..records.decisions import Decision
from ..records.stored_instances import Subject, point_of
from ..search.admissible_samples import margins
from ..search.evidence.closest_calls import Confirmed, confirm, evidence_of
from ..search.evidence.reach import reach
from ..search.evidence.slow_divergence import drifting
from ..search.evidence.trivial import only_trivial
from ..search.mpmath_check import contradicts
from ..search.portfolio import certify_spread
from ..search.shrinking.smallest import smallest
from ..search.state import Arena
from .support_line import support_line
from .verdicts import by_instance, with_descriptions, with_instance

FINITE = "Try a claim about finitely many steps, such as a bound at step k."


def suspected(subject: Subject, arena: Arena, evidence: dict[str, Any]) -> Decision:
    assert arena.referee.suspect is not None
    finding, why = arena.referee.suspect
    advice = FINITE if arena.has_limits else "Try --effort deep, or check a nearby instance with plainer numbers."
    point = point_of(subject, finding)
    decision = Decision("unknown", why, suspect=point.values, sizes=point.sizes, details=[advice], evidence=evidence)
    return with_descriptions(decision, subject, finding)


def _shrunk(
    subject: Subject, arena: Arena, found: Finding, evidence: dict[str, Any], keep: Callable[[Decision], None]
) -> Decision:
    """`keep` gets the witness before it is shrunk, which may take long."""
    early = None
    # This aside must not change the count of the work that shrinks it.
    # A witness that is too unwieldy to explain may still shrink to one that is not.
    with Budget().paying(), contextlib.suppress(Exception):
        early = by_instance(subject, found, evidence)
        keep(early)
    small = smallest(arena, found)
    if small is not found and not (small.outcome is Outcome.VIOLATED and contradicts(arena.statement, small)):
        decision = by_instance(subject, small, evidence)
        if decision.witness is not None:
            return decision
    return early or by_instance(subject, found, evidence)


def _none_admissible(arena: Arena, evidence: dict[str, Any]) -> Decision:
    reason = "no instance was certified to meet the hypotheses"
    if hardest := evidence.get("most_rejecting"):
        reason += f"; `{hardest['hypothesis']}` rejected the most"
    elif not arena.sites:
        reason += "; no sizes or steps that were tried meet them"
    advice = "The hypotheses may contradict each other. If they do not, give an instance as an `example`."
    return Decision("unknown", reason, details=[advice], evidence=evidence)


def _none_decided(arena: Arena, admissible: Finding, evidence: dict[str, Any]) -> Decision:
    reason = f"the conclusion could not be decided at any instance: {admissible.reason or 'mpmath cannot settle it'}"
    advice = FINITE if arena.has_limits else "Try --effort deep, or give an easy instance as an `example`."
    return Decision("unknown", reason, details=[advice], evidence=evidence)


def _ranges(instances: Sequence[Instance]) -> dict[str, list[int]]:
    integers = {name: [x for own in instances if isinstance(x := own[name], int)] for name in instances[0]}
    return {name: [min(values), max(values)] for name, values in integers.items() if values}


def _weighed(arena: Arena, findings: Sequence[Finding], confirmed: Confirmed, evidence: dict[str, Any]) -> Decision:
    """Supported, unless the search has a doubt or decided only trivial instances."""
    exact = [finding for finding in findings if finding.outcome is Outcome.HOLDS]
    in_mpmath = [finding for finding, _ in confirmed]
    decided = list({str(finding.instance): finding.instance for finding in (*exact, *in_mpmath)}.values())
    if doubt := arena.referee.doubt or only_trivial(arena, decided):
        return Decision("unknown", doubt.reason, details=[doubt.advice], evidence=evidence)
    evidence |= margins(arena)
    if arena.has_limits:
        # Floats only guessed the others.
        evidence |= {"decided": len(decided), "ranges": _ranges(decided)}
        evidence["admissible"] = max(evidence["admissible"], len(decided))
    is_equality = any(is_apply(part, "eq") for part in arena.statement.conclusions)
    if (is_equality or not exact) and any(finding.outcome is not Outcome.HOLDS for finding in in_mpmath):
        evidence["rounded"] = True
    return Decision("supported", support_line(evidence), evidence=evidence)


def concluded(
    subject: Subject,
    arena: Arena,
    supplied: Sequence[Finding] = (),
    drawn: Sequence[Finding] = (),
    keep: Callable[[Decision], None] = lambda decision: None,
) -> Decision:
    """Each of the last looks may still find a violation."""
    with arena.budget.paying():
        return _concluded(subject, arena, supplied, drawn, keep)


def _concluded(
    subject: Subject,
    arena: Arena,
    supplied: Sequence[Finding],
    drawn: Sequence[Finding],
    keep: Callable[[Decision], None],
) -> Decision:
    referee = arena.referee
    certified = certify_spread(arena)
    confirmed = [] if referee.violation else confirm(arena, [*supplied, *drawn, *(certified or referee.holding)])
    if not (referee.violation or referee.undefined or referee.suspect):
        reach(arena)
        if confirmed and not referee.doubt:
            referee.doubt = drifting(arena)
    evidence = evidence_of(arena, certified, confirmed)
    if found := referee.violation or (None if referee.suspect else referee.undefined):
        evidence |= {"confirmed": len(confirmed) + 1, "admissible": max(1, evidence["admissible"])}
        if any(found is example for example in supplied):
            evidence["supplied"] = True
        return _shrunk(subject, arena, found, evidence, keep)
    if referee.suspect:
        return suspected(subject, arena, evidence)
    if referee.admissible is None:
        return _none_admissible(arena, evidence)
    if not confirmed:
        return _none_decided(arena, referee.admissible, evidence)
    decision = _weighed(arena, (*supplied, *certified, *referee.holding), confirmed, evidence)
    if decision.verdict != "supported":
        return decision
    return with_instance(decision, point_of(subject, referee.admissible))
