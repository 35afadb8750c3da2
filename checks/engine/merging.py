"""One decision from the searches of a claim. It depends on their order, and never on which finished first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..records.decisions import Decision, contradiction
from .support_line import support_line

_COUNTS = ["tried", "admissible", "confirmed", "certified", "unresolved", "estimated", "decided"]
_COUNTS += ["limits_enclosed", "limits_enclosed_rank_deficient"]


def is_final(decision: Decision) -> bool:
    """No later search could outrank it."""
    return decision.verdict in ("violated", "proved", "vacuous")


def _rank(decision: Decision) -> int:
    """A doubt in one search outweighs the support of all the others."""
    outranking = (is_final(decision), decision.suspect, decision.verdict == "undefined", decision.verdict == "unknown")
    return next((rank for rank, holds in enumerate(outranking) if holds), len(outranking))


def _evidence(decisions: Sequence[Decision]) -> dict[str, Any]:
    each = [decision.evidence for decision in decisions]
    total = each[0] | {key: sum(e.get(key, 0) for e in each) for key in _COUNTS if any(key in e for e in each)}
    ranges: dict[str, list[int]] = {}
    for name, ends in (item for evidence in each for item in evidence.get("ranges", {}).items()):
        ranges[name] = [min(both := [*ends, *ranges.get(name, ())]), max(both)]
    # The functions of a claim differ from search to search, and `closest` is an instance for one choice of them.
    alike = (d.evidence for d in decisions if "functions" not in d.certificate and "smallest_margin" in d.evidence)
    nearest = min(alike, key=lambda evidence: evidence["smallest_margin"], default={})
    closest = {key: nearest[key] for key in ("smallest_margin", "closest", "attained") if key in nearest}
    if any(evidence.get("rounded") for evidence in each):
        total["rounded"] = True
    return total | {"ranges": ranges, "searches": len(each)} | closest


def merged(decisions: Sequence[Decision]) -> Decision:
    """Of all the searches, or of those up to the first that is final."""
    best = min(decisions, key=_rank)
    if len(decisions) == 1:
        return best
    lost = [decision for decision in decisions if decision.interrupted]
    best = replace(best, seconds=sum(decision.seconds for decision in decisions), interrupted=bool(lost))
    if best.verdict in ("proved", "vacuous") and any(decision.witness is not None for decision in decisions):
        return contradiction()
    supporting = [decision for decision in decisions if decision.verdict == "supported"]
    if best.verdict == "supported":
        evidence = _evidence(supporting)
        reason = best.reason.replace(support_line(best.evidence), support_line(evidence))
        return replace(best, evidence=evidence, reason=reason)
    notes = []
    if best.verdict == "unknown" and supporting:
        among = f"among {_evidence(supporting)['admissible']:,} admissible instances"
        notes.append(f"{len(supporting)} of its {len(decisions)} searches ended with no counterexample {among}.")
    if lost and best.reason != lost[0].reason:
        notes.append(f"A search did not finish, so another run may differ: {lost[0].reason}.")
    return replace(best, details=[*best.details, *notes])
