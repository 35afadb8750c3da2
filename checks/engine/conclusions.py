"""From what a search or a prover has found to a verdict: certify, shrink, confirm."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lemmata.numerics import linear_algebra, meter
from lemmata.theorems import Instance, Statement, instance_text, is_apply

from ..explain.violations import explain
from ..kernel import Finding, Outcome, certificate_of, verdict_of
from ..search.admissible_samples import margins
from ..search.evidence.reach import reach
from ..search.evidence.slow_divergence import drifting
from ..search.evidence.trivial import only_trivial
from ..search.mpmath_check import Opinion, contradicts, opinion
from ..search.portfolio import certify_spread
from ..search.referee import QUICK, THOROUGH, UTMOST
from ..search.shrinking.smallest import smallest
from ..search.state import Arena
from .notes import unused_example
from .results import Decision, contradiction
from .support import DIGITS, support_line

if TYPE_CHECKING:
    from ..provers.core.drift_proofs import Drifted
    from ..provers.core.prove import Found

_TIES = 3  # that are asked again with many more digits
_GUESS = "Only the first steps of a run bear it out, and they are no evidence of the later ones."
_FINITE = "Try a claim about finitely many steps, such as a bound at step k."


def by_itself(arena: Arena) -> float:
    """The work for an instance that was handed in."""
    return max(10 * arena.effort.work, arena.referee.allowance)


def _point(statement: Statement, finding: Finding, role: str) -> dict[str, Any]:
    texts = instance_text(finding.instance)
    return {
        role: {name: texts[name] for name in statement.variables},
        "sizes": {name: texts[name] for name in statement.sizes},
        "certificate": {} if role == "suspect" else certificate_of(statement, finding),
    }


def certain(statement: Statement, finding: Finding, evidence: dict[str, Any]) -> Decision:
    verdict = verdict_of(statement, finding)
    assert verdict is not None
    reason, details, failure = explain(statement, finding)
    point = _point(statement, finding, "witness" if finding.refutes else "instance")
    reason = reason or "the claim has no variables, and is true"
    return Decision(verdict, reason, details=details, failure=failure, evidence=evidence, **point)


def _suspected(arena: Arena, evidence: dict[str, Any]) -> Decision:
    assert arena.referee.suspect is not None
    finding, why = arena.referee.suspect
    advice = _FINITE if arena.has_limits else "Try --effort deep, or check a nearby instance with plainer numbers."
    return Decision("unknown", why, details=[advice], evidence=evidence, **_point(arena.statement, finding, "suspect"))


def _has_floats(instance: Instance) -> bool:
    denominators = (int(x.q) for value in instance.values() if isinstance(value, np.ndarray) for x in value.flat)
    return any(q > 2**40 and q.bit_count() == 1 for q in denominators)


def one_instance(arena: Arena, instance: Instance) -> Decision:
    statement, referee = arena.statement, arena.referee
    referee.allowance = by_itself(arena)
    finding = referee.consider(instance, suspected=True, rungs=THOROUGH[: 3 if arena.has_limits else 4])
    view = (
        opinion(statement, finding, steps=4096) if finding.outcome is Outcome.UNDECIDED and finding.admissible else None
    )
    if view is not None and view.confirms:
        finding = referee.break_tie(finding, arena.effort.work)
    elif view is not None and not referee.suspect:
        finding = referee.consider(instance, suspected=False, rungs=UTMOST[3:5])
    holds = finding.outcome is Outcome.HOLDS or (view is not None and view.confirms)
    evidence = {"tried": 1, "admissible": int(finding.admissible), "confirmed": int(holds or finding.refutes)}
    if referee.suspect:
        return _suspected(arena, evidence)
    if verdict_of(statement, finding) is not None:
        return certain(statement, finding, evidence)
    if not holds:
        outside = finding.outcome is Outcome.OUTSIDE
        reason = f"the instance is outside the claim: {finding.reason}" if outside else finding.reason
        hint = 'A float counts as its exact binary value. For a decimal, give text such as "0.9", or a Fraction.'
        details = [hint] if outside and _has_floats(instance) else []
        if not outside and arena.has_limits:
            details = [_GUESS, _FINITE] if view is not None and view.outcome is Outcome.HOLDS else [_FINITE]
        return Decision("unknown", reason, details=details, evidence=evidence)
    how = "is certified to hold" if finding.outcome is Outcome.HOLDS else f"holds to {DIGITS} digits"
    evidence["certified"] = int(finding.outcome is Outcome.HOLDS)
    return Decision(
        "supported",
        f"the claim {how} at this instance",
        details=explain(statement, finding)[1],
        evidence=evidence,
        **_point(statement, finding, "instance"),
    )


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


@dataclass(frozen=True)
class Told:
    """A proof that the kernel has accepted, with its lines for people."""

    verdict: str
    certificate: dict[str, Any]
    lines: list[dict[str, Any]]
    trusts: list[str]


def told(found: Found) -> Told:
    from ..explain.narration import narrated, trusted

    proof = found.proof
    return Told(proof.verdict, {"kind": "proof", **found.certificate}, narrated(proof), trusted(proof))


def told_with_drift(drifted: Drifted) -> Told:
    from ..explain.narration import drift_line

    own = told(drifted.found)
    last = drift_line(drifted.statement, drifted.drift, drifted.certificate, len(own.lines) + 1)
    return replace(own, certificate=drifted.certificate, lines=[*own.lines, *[last] * (own.verdict == "proved")])


def proved(
    statement: Statement, proof: Told, found: Finding | None, evidence: dict[str, Any], refuted: bool
) -> Decision:
    """`found` meets the hypotheses, and `refuted` says that the search has an instance against the claim."""
    if refuted or (found and (found.refutes or proof.verdict == "vacuous")):
        return contradiction()
    point: dict[str, Any] = _point(statement, found, "instance") if found else {}
    point["certificate"] = proof.certificate | ({"instance": point["certificate"]} if point else {})
    what = "the hypotheses contradict each other" if proof.verdict == "vacuous" else "it holds for all values"
    lacking = proof.verdict == "proved" and found is None
    return Decision(
        proof.verdict,
        f"{what}, by a proof of {len(proof.lines)} step{'s' * (len(proof.lines) > 1)}",
        details=["No instance that meets the hypotheses was found, so they may contradict each other."] * lacking,
        evidence=evidence | {"admissible": max(evidence["admissible"], 1) if found else 0},
        proof=proof.lines,
        trusts=proof.trusts,
        **point,
    )


def concluded(
    arena: Arena,
    supplied: Sequence[Finding] = (),
    drawn: Sequence[Finding] = (),
    keep: Callable[[Decision], None] = lambda decision: None,
) -> Decision:
    """At the end of a search that has no proof. `keep` gets a witness before it is shrunk, which may take long."""
    statement, referee = arena.statement, arena.referee
    certified = certify_spread(arena)
    confirmed = _confirm(arena, [*supplied, *drawn, *(certified or referee.holding)]) if not referee.violation else []
    if not (referee.violation or referee.undefined or referee.suspect):
        reach(arena)
        referee.doubt = referee.doubt or (drifting(arena) if confirmed else None)
    evidence = _evidence(arena, certified, confirmed)
    if found := referee.violation or (None if referee.suspect else referee.undefined):
        evidence |= {"confirmed": len(confirmed) + 1, "admissible": max(1, evidence["admissible"])}
        evidence |= {"supplied": True} if any(found is f for f in supplied) else {}
        # A witness that is too unwieldy to explain may still shrink to one that is not.
        with meter.unmetered(), contextlib.suppress(Exception):
            keep(certain(statement, found, evidence))
        small = smallest(arena, found)
        if small is not found and small.outcome is Outcome.VIOLATED and contradicts(statement, small):
            small = found
        return certain(statement, small, evidence)
    if referee.suspect:
        return _suspected(arena, evidence)
    if referee.admissible is None:
        return _none_admissible(arena, evidence)
    exact = [finding for finding in (*supplied, *certified, *referee.holding) if finding.outcome is Outcome.HOLDS]
    decided = list({str(f.instance): f.instance for f in (*exact, *(f for f, _ in confirmed))}.values())
    if not confirmed:
        why = referee.admissible.reason or "mpmath cannot settle it"
        advice = _FINITE if arena.has_limits else "Try --effort deep, or give an easy instance as an `example`."
        reason = f"the conclusion could not be decided at any instance: {why}"
        return Decision("unknown", reason, details=[advice], evidence=evidence)
    if doubt := referee.doubt or only_trivial(arena, decided):
        return Decision("unknown", doubt.reason, details=[doubt.advice], evidence=evidence)
    evidence |= margins(arena)
    if arena.has_limits:
        # Floats only guessed the others.
        evidence |= {"decided": len(decided), "ranges": _ranges(decided)}
        evidence["admissible"] = max(evidence["admissible"], len(decided))
    is_equality = any(is_apply(part, "eq") for part in statement.conclusions)
    if (is_equality or not exact) and any(finding.outcome is not Outcome.HOLDS for finding, _ in confirmed):
        evidence["rounded"] = True
    point = _point(statement, referee.admissible, "instance")
    return Decision("supported", support_line(evidence), evidence=evidence, **point)


def _ranges(instances: Sequence[Instance]) -> dict[str, list[int]]:
    integers = {name: [x for own in instances if isinstance(x := own[name], int)] for name in instances[0]}
    return {name: [min(values), max(values)] for name, values in integers.items() if values}


def with_partial(decision: Decision, cases: dict[str, Any] | None) -> Decision:
    if cases is None:
        return decision
    bounds = " and ".join(f"{name} <= {bound}" for name, bound in cases["up_to"].items())
    return replace(
        decision,
        reason=f"{decision.reason}; proved for {bounds}",
        evidence=decision.evidence | {"proved_up_to": cases["up_to"]},
        certificate=decision.certificate | {"partial": cases},
    )


def _none_admissible(arena: Arena, evidence: dict[str, Any]) -> Decision:
    reason = "no instance was certified to meet the hypotheses"
    if hardest := evidence.get("most_rejecting"):
        reason += f"; `{hardest['hypothesis']}` rejected the most"
    elif not arena.sites:
        reason += "; no sizes or steps that were tried meet them"
    advice = "The hypotheses may contradict each other. If they do not, give an instance as an `example`."
    return Decision("unknown", reason, details=[advice], evidence=evidence)


def _confirm(arena: Arena, certified: list[Finding]) -> list[tuple[Finding, Opinion]]:
    """Repeats the closest calls exactly and in mpmath. A failure too thin for floats shows up here."""
    referee, effort, start = arena.referee, arena.effort, arena.work
    confirmed: list[tuple[Finding, Opinion]] = []
    ties = 0
    # Exact arithmetic outranks 50 digits, where mpmath cannot follow.
    exact = [(finding, Opinion(Outcome.HOLDS)) for finding in certified if finding.outcome is Outcome.HOLDS]
    instances = (close.instance() for close in arena.tally.closest[: effort.confirmed])
    closest = (referee.consider(instance, suspected=False, rungs=QUICK) for instance in instances if instance)
    # Limits are slow to reach 50 digits, so the plainer certified instances take turns with the closest.
    pairs = itertools.zip_longest(closest, certified)
    for finding in (f for pair in pairs for f in pair if f is not None):
        if referee.violation or (len(confirmed) >= effort.confirmed and arena.has_limits):
            break
        if finding.outcome is Outcome.OUTSIDE or finding.refutes:
            continue
        view = opinion(arena.statement, finding)
        referee.work += view.work
        if finding.outcome is Outcome.UNDECIDED and view.confirms and view.margin == 0 and ties < _TIES:
            finding, ties = referee.break_tie(finding, effort.work / 20), ties + 1
        if view.confirms or (view.outcome is Outcome.HOLDS and finding.outcome is Outcome.HOLDS):
            confirmed.append((finding, view))
        elif finding.outcome is Outcome.UNDECIDED and view.outcome in (Outcome.VIOLATED, Outcome.UNDEFINED):
            referee.consider(finding.instance, suspected=True)
        elif finding.outcome is Outcome.HOLDS and view.outcome is not Outcome.UNDECIDED:
            view = opinion(arena.statement, finding, 20 * DIGITS)
            confirmed += [(finding, view)] * (view.outcome is Outcome.HOLDS)
        if arena.work - start > effort.work * (1 / 6 if confirmed or exact else 2):
            break

    return confirmed or exact[: effort.confirmed]


def _rank_deficient(finding: Finding) -> bool:
    matrices = (value for value in finding.instance.values() if isinstance(value, np.ndarray) and value.ndim == 2)
    return any(linear_algebra.rank(A) < min(A.shape) for A in matrices)


def _evidence(arena: Arena, certified: list[Finding], confirmed: list[tuple[Finding, Opinion]]) -> dict[str, Any]:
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
