"""Rechecks stored results with the kernel alone: no search, and no float solver."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lemmata.theorems import VERDICTS, ClaimError, Statement, from_table

from .calls import Call
from .kernel import Outcome, recheck, verdict_of
from .options import Options
from .pools import ending_of, open_pool


@dataclass(frozen=True)
class Replay:
    accepted: bool | None  # None where the verdict needs no certificate
    reason: str


def _replayed(text: str, keep: object) -> Replay:
    return replay_entry(json.loads(text))


def replay_all(entries: Sequence[Mapping[str, Any]], limits: Options, jobs: int = 1) -> list[Replay]:
    """In workers, since a stranger's certificate may ask for any time or memory. One that does is refused."""
    with open_pool(jobs, len(entries), limited=True) as pool:
        # As text, since pickle cannot nest as deeply as JSON.
        calls = (Call(_replayed, (json.dumps(entry),), limits.timeout, limits.memory) for entry in entries)
        endings = [ending_of(future, pool) for future in [*map(pool.submit, calls)]]
    return [Replay(False, f"{end.lost.reason}. {end.lost.advice}") if end.lost else end.value for end in endings]


def replay_entry(entry: Mapping[str, Any]) -> Replay:
    """One result of a results.json, which holds its own claim."""
    try:
        claim = from_table({"id": "stored", **table} if isinstance(table := entry.get("claim"), dict) else table)
    except ClaimError as error:
        return Replay(False, f"its claim cannot be read: {error.cause}")
    return replay_decision(claim.statement, entry)


def replay_decision(statement: Statement, stored: Mapping[str, Any]) -> Replay:
    verdict = stored.get("verdict")
    if verdict not in VERDICTS:
        return Replay(False, f"{verdict!r} is not a verdict")
    certificate = stored.get("certificate")
    if _inside(stored, "evidence", "proved_up_to") not in (None, _partial_reach(verdict, certificate)):
        return Replay(False, "its `proved_up_to` is not that of its certificate")
    if verdict == "unknown":
        return Replay(None, "there is no certificate")
    try:
        if isinstance(certificate, dict) and certificate.get("kind") in ("proof", "dual", "drift"):
            return _replay_proof(statement, stored, certificate)
        return _replay_instance(statement, stored, verdict, certificate)
    except ClaimError as error:
        return Replay(False, error.cause)
    except Exception as error:
        # The kernel presumes that advice has the right shapes. Whatever stops it has not been accepted.
        return Replay(False, f"the kernel cannot check the certificate ({type(error).__name__}: {error})")


def _inside(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def _partial_reach(verdict: str, certificate: Any) -> Any:
    """Only the partial proof of a supported claim is checked."""
    return _inside(certificate, "partial", "up_to") if verdict == "supported" else None


def _replay_proof(statement: Statement, stored: Mapping[str, Any], certificate: dict[str, Any]) -> Replay:
    from .kernel.expectations import check_drift
    from .kernel.gram.duals import TRUSTS, check_dual
    from .kernel.proofs.certificate import check_proof
    from .narration import trusted

    if certificate["kind"] == "dual":
        verdict, trusts = check_dual(statement, certificate)[0], TRUSTS
    else:
        proof = (check_drift if certificate["kind"] == "drift" else check_proof)(statement, certificate)
        verdict, trusts = proof.verdict, trusted(proof)
    if verdict != stored["verdict"]:
        return Replay(False, f"its proof makes the claim {verdict}")
    if stored.get("instance") is not None:
        instance = _replay_instance(statement, stored, "supported", certificate.get("instance"))
        if not instance.accepted:
            return instance
    return Replay(True, f"every step follows; it trusts {', '.join(trusts)}")


def _replay_instance(statement: Statement, stored: Mapping[str, Any], verdict: str, certificate: Any) -> Replay:
    finding = recheck(
        statement, stored.get("witness" if verdict in ("violated", "undefined") else "instance"), certificate
    )
    sizes = {name: str(finding.instance[name]) for name in statement.sizes}
    if stored.get("sizes", sizes) != sizes:
        return Replay(False, "its `sizes` are not those of its certificate")
    if verdict == "supported":
        if finding.admissible and not finding.refutes:
            if "partial" in certificate:
                from .kernel.proofs.certificate import check_partial

                check_partial(statement, certificate["partial"])
                return Replay(True, "its instance meets the hypotheses, and its partial proof holds")
            return Replay(True, "its instance meets the hypotheses; the search itself is not repeated")
    elif verdict_of(statement, finding) == verdict:
        return Replay(True, finding.reason or "the kernel reaches the same verdict")
    found = (
        "the claim holds there" if finding.outcome is Outcome.HOLDS else f"the kernel finds it {finding.outcome.value}"
    )
    return Replay(False, f"{found}{f': {finding.reason}' if finding.reason else ''}")
