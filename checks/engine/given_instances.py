"""Examines instances that were handed in: one that is checked by itself, a claim's examples, and its own draws."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from lemmata.theorems import Instance

from ..explain.violations import explain
from ..kernel import Finding, Outcome, settles
from ..records.decisions import Decision
from ..records.stored_instances import Subject, point_of
from ..search.mpmath_check import DIGITS, Opinion, opinion
from ..search.referee import THOROUGH, UTMOST
from ..search.state import Arena
from ..search.supplied import unused_example
from .conclusions import FINITE, suspected
from .verdicts import by_instance, with_descriptions, with_instance

_GUESS = "Only the first steps of a run bear it out, and they are no evidence of the later ones."
_FLOATS = 'A float counts as its exact binary value. For a decimal, give text such as "0.9", or a Fraction.'


def by_itself(arena: Arena) -> float:
    """The work for an instance that was handed in."""
    return max(10 * arena.effort.work, arena.referee.allowance)


def _has_floats(instance: Instance) -> bool:
    denominators = (int(x.q) for value in instance.values() if isinstance(value, np.ndarray) for x in value.flat)
    return any(q > 2**40 and q.bit_count() == 1 for q in denominators)


def _examined(arena: Arena, instance: Instance) -> tuple[Finding, Opinion | None]:
    """With mpmath's opinion, where the hypotheses are met and the kernel leaves the conclusion open."""
    referee = arena.referee
    referee.allowance = by_itself(arena)
    finding = referee.consider(instance, suspected=True, rungs=THOROUGH[: 3 if arena.has_limits else 4])
    if finding.outcome is not Outcome.UNDECIDED or not finding.admissible:
        return finding, None
    view = opinion(arena.statement, finding, steps=4096)
    if view.confirms:
        finding = referee.break_tie(finding, arena.effort.work)
    elif not referee.suspect:
        finding = referee.consider(instance, suspected=False, rungs=UTMOST[3:5])
    return finding, view


def _why_unknown(arena: Arena, finding: Finding, view: Opinion | None) -> tuple[str, list[str]]:
    if finding.outcome is Outcome.OUTSIDE:
        advice = [_FLOATS] if _has_floats(finding.instance) else []
        return f"the instance is outside the claim: {finding.reason}", advice
    if not arena.has_limits:
        return finding.reason, []
    seems_to_hold = view is not None and view.outcome is Outcome.HOLDS
    return finding.reason, [_GUESS, FINITE] if seems_to_hold else [FINITE]


def one_instance(subject: Subject, arena: Arena, instance: Instance) -> Decision:
    """The decision at one instance, which is reported as it was given."""
    finding, view = _examined(arena, instance)
    is_certified = finding.outcome is Outcome.HOLDS
    holds = is_certified or (view is not None and view.confirms)
    evidence = {"tried": 1, "admissible": int(finding.admissible), "confirmed": int(holds or finding.refutes)}
    if arena.referee.suspect:
        return suspected(subject, arena, evidence)
    if settles(subject.claimed, finding):
        return by_instance(subject, finding, evidence)
    if not holds:
        reason, details = _why_unknown(arena, finding, view)
        return Decision("unknown", reason, details=details, evidence=evidence)
    how = "is certified to hold" if is_certified else f"holds to {DIGITS} digits"
    _, details, _ = explain(subject.statement, finding)
    evidence["certified"] = int(is_certified)
    decision = Decision("supported", f"the claim {how} at this instance", details=details, evidence=evidence)
    return with_descriptions(with_instance(decision, point_of(subject, finding)), subject, finding)


def try_given(arena: Arena, instances: Sequence[Instance], rungs: Sequence[int], work: float) -> list[Finding]:
    """Returns those that meet the hypotheses. Only the kernel can tell whether they belong to their sorts.

    With no limit on the work they are examples, and `arena.notes` says why any was not used.
    """
    findings, start, allowance = [], arena.work, arena.referee.allowance
    # An example is there because the search cannot reach it, so it gets the work of an instance checked by itself.
    if are_examples := work == math.inf:
        arena.referee.allowance = by_itself(arena)
    for number, instance in enumerate(instances, 1):
        if arena.referee.violation or arena.work - start > work:
            break
        arena.tally.tried += 1
        if (finding := arena.referee.consider(instance, suspected=True, rungs=rungs)).admissible:
            arena.count(instance)
            findings.append(finding)
        if are_examples:
            arena.notes += unused_example(number, finding)
    arena.referee.allowance = allowance
    return findings
