"""Repeats a search's closest calls with more digits, and counts what it has seen."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from lemmata.numerics import linear_algebra
from lemmata.theorems import instance_text, is_apply

from ...kernel import Finding, Outcome
from ..mpmath_check import Opinion, opinion
from ..referee import QUICK
from ..state import Arena

type Confirmed = list[tuple[Finding, Opinion]]

_TIES = 3  # that are asked again with many more digits
_MANY_DIGITS = 1000


def _candidates(arena: Arena, certified: list[Finding]) -> Iterator[Finding]:
    """Limits are slow to reach 50 digits, so the plainer certified instances take turns with the closest calls."""
    instances = (close.instance() for close in arena.tally.closest[: arena.effort.confirmed])
    closest = (arena.referee.consider(instance, suspected=False, rungs=QUICK) for instance in instances if instance)
    for pair in itertools.zip_longest(closest, certified):
        yield from (finding for finding in pair if finding is not None)


def _confirmation(arena: Arena, finding: Finding, view: Opinion) -> Opinion | None:
    """mpmath's opinion that the claim holds. Where it contradicts the kernel, it is asked again with more digits."""
    if view.confirms:
        return view
    if finding.outcome is not Outcome.HOLDS or view.outcome is Outcome.UNDECIDED:
        return None
    if view.outcome is not Outcome.HOLDS:
        view = opinion(arena.statement, finding, _MANY_DIGITS)
    return view if view.outcome is Outcome.HOLDS else None


def confirm(arena: Arena, certified: list[Finding]) -> Confirmed:
    """Repeats the closest calls exactly and in mpmath. A failure too small for floats shows up here."""
    referee, effort, start = arena.referee, arena.effort, arena.work
    confirmed: Confirmed = []
    ties = 0
    # Exact arithmetic outranks 50 digits, where mpmath cannot follow.
    exact = [(finding, Opinion(Outcome.HOLDS)) for finding in certified if finding.outcome is Outcome.HOLDS]
    for finding in _candidates(arena, certified):
        if referee.violation or (len(confirmed) >= effort.confirmed and arena.has_limits):
            break
        if finding.outcome is Outcome.OUTSIDE or finding.refutes:
            continue
        view = opinion(arena.statement, finding, budget=arena.budget)
        is_tie = finding.outcome is Outcome.UNDECIDED and view.confirms and view.margin == 0
        if is_tie and ties < _TIES:
            finding = referee.break_tie(finding, effort.work / 20)
            ties += 1
        if (confirmation := _confirmation(arena, finding, view)) is not None:
            confirmed.append((finding, confirmation))
        elif finding.outcome is Outcome.UNDECIDED and view.outcome in (Outcome.VIOLATED, Outcome.UNDEFINED):
            referee.consider(finding.instance, suspected=True)
        if arena.work - start > effort.work * (1 / 6 if confirmed or exact else 2):
            break

    return confirmed or exact[: effort.confirmed]


def _rank_deficient(finding: Finding) -> bool:
    matrices = (value for value in finding.instance.values() if isinstance(value, np.ndarray) and value.ndim == 2)
    return any(linear_algebra.rank(A) < min(A.shape) for A in matrices)


def evidence_of(arena: Arena, certified: list[Finding], confirmed: Confirmed) -> dict[str, Any]:
    """The counts that a result stores, and the instance with the least margin."""
    tally, statement = arena.tally, arena.statement
    holding = {id(f): f for f in (*certified, *(f for f, _ in confirmed)) if f.outcome is Outcome.HOLDS}
    evidence: dict[str, Any] = {
        "tried": tally.tried,
        "admissible": tally.admissible,
        "confirmed": len(confirmed),
        "certified": len(holding),
        "unresolved": tally.unresolved,
        "ranges": {name: list(tally.ranges[name]) for name in statement.universals if name in tally.ranges},
    }
    if enclosed := [finding for finding in certified if finding.limits]:
        evidence["limits_enclosed"] = len(enclosed)
        evidence["limits_enclosed_rank_deficient"] = sum(map(_rank_deficient, enclosed))
    if +tally.rejected:
        ((hypothesis, count),) = tally.rejected.most_common(1)
        evidence["most_rejecting"] = {"hypothesis": str(hypothesis), "rejected": count}
    measured = [(view.margin, finding) for finding, view in confirmed if view.margin >= 0]
    if measured and not any(is_apply(part, "eq", "converges", "eventually") for part in statement.conclusions):
        margin, finding = min(measured, key=lambda pair: (pair[0], len(str(instance_text(pair[1].instance)))))
        evidence |= {"smallest_margin": margin, "closest": instance_text(finding.instance), "attained": margin == 0}
    return evidence
