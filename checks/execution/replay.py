"""Rechecks stored results with the kernel alone: no search, and no float solver."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from lemmata.theorems import VERDICTS, ClaimError, Statement, from_table

from ..kernel import Finding, Outcome, PartialCertificate, RefusedError, UnfinishedError, Verified, verify
from ..records.options import Options
from ..records.stored_instances import with_values
from .calls import Call
from .pools import endings, never, open_pool


@dataclass(frozen=True)
class Replay:
    accepted: bool | None  # None where the verdict needs no certificate
    reason: str
    finished: bool = True  # False where a limit or a crash stopped the kernel, which says nothing of the certificate

    @property
    def outcome(self) -> str:
        if not self.finished:
            return "could not recheck"
        return {True: "accepted", False: "refused", None: "none"}[self.accepted]


def _replayed(text: str, keep: object) -> Replay:
    return replay_entry(json.loads(text))


def replay_all(
    entries: Sequence[Mapping[str, Any]], limits: Options, jobs: int = 1, out_of_time: Callable[[], bool] = never
) -> list[Replay]:
    """In workers, since a stranger's certificate may ask for any time or memory."""
    with open_pool(jobs, len(entries), limited=True) as pool:
        # As text, since pickle cannot nest as deeply as JSON.
        calls = (Call(_replayed, (json.dumps(entry),), limits.timeout, limits.memory) for entry in entries)
        return [
            Replay(False, f"{end.lost.reason}. {end.lost.advice}", finished=False) if end.lost else end.value
            for end in endings(calls, pool, out_of_time)
        ]


def replay_entry(entry: Mapping[str, Any]) -> Replay:
    """One result of a results.json, which holds its own claim."""
    try:
        claim = from_table({"id": "stored", **table} if isinstance(table := entry.get("claim"), dict) else table)
    except ClaimError as error:
        return Replay(False, f"its claim cannot be read: {error.cause}")
    return replay_decision(claim.statement, entry)


def replay_decision(statement: Statement, stored: Mapping[str, Any]) -> Replay:
    """Whether the kernel reaches the stored verdict from the stored certificate."""
    verdict = stored.get("verdict")
    if verdict not in VERDICTS:
        return Replay(False, f"{verdict!r} is not a verdict")
    certificate = stored.get("certificate")
    if _inside(stored, "evidence", "proved_up_to") not in (None, _partial_reach(verdict, certificate)):
        return Replay(False, "its `proved_up_to` is not that of its certificate")
    if verdict == "unknown":
        return Replay(None, "there is no certificate")
    try:
        if not isinstance(certificate, dict):
            raise RefusedError("the certificate is malformed")
        if certificate.get("kind") == "instance":
            return Replay(True, _replay_instance(statement, stored, certificate))
        return Replay(True, _replay_proof(statement, stored, certificate))
    except RefusedError as error:
        return Replay(False, error.cause)
    except UnfinishedError as error:
        return Replay(False, f"the kernel did not finish: {error.cause}", finished=False)


def _inside(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def _partial_reach(verdict: str, certificate: Any) -> Any:
    """Only the partial proof of a supported claim is checked."""
    return _inside(certificate, "partial", "up_to") if verdict == "supported" else None


def _of_kind(kind: str, data: object) -> dict[str, Any]:
    """A part of a stored certificate. `verify` checks its contents."""
    if not isinstance(data, dict) or data.get("kind", kind) != kind:
        raise RefusedError(f"the certificate is malformed (its `{kind}`)")
    return data | {"kind": kind}


def _at_instance(statement: Statement, stored: Mapping[str, Any], role: str, certificate: object) -> Verified[Finding]:
    verified = verify(statement, with_values(_of_kind("instance", certificate), stored.get(role)))
    sizes = {name: str(verified.grounds.instance[name]) for name in statement.sizes}
    if stored.get("sizes", sizes) != sizes:
        raise RefusedError("its `sizes` are not those of its certificate")
    return verified


def _found_instead(finding: Finding) -> RefusedError:
    found = f"the kernel finds it {finding.outcome.value}"
    if finding.outcome is Outcome.HOLDS:
        found = "the claim holds there"
    return RefusedError(f"{found}: {finding.reason}" if finding.reason else found)


def _need_admissible(statement: Statement, stored: Mapping[str, Any], certificate: object) -> None:
    finding = _at_instance(statement, stored, "instance", certificate).grounds
    if not finding.admissible or finding.refutes:
        raise _found_instead(finding)


def _replay_proof(statement: Statement, stored: Mapping[str, Any], certificate: Any) -> str:
    proof = verify(statement, certificate)
    if proof.verdict != stored["verdict"]:
        raise RefusedError(f"its proof makes the claim {proof.verdict}" if proof.verdict else "its proof is partial")
    if stored.get("instance") is not None:
        _need_admissible(statement, stored, certificate.get("instance"))
    return f"every step follows; it trusts {', '.join(proof.trusts)}"


def _replay_instance(statement: Statement, stored: Mapping[str, Any], certificate: dict[str, Any]) -> str:
    verdict = stored["verdict"]
    if verdict == "supported":
        _need_admissible(statement, stored, certificate)
        if "partial" not in certificate:
            return "its instance meets the hypotheses; the search itself is not repeated"
        verify(statement, cast(PartialCertificate, _of_kind("partial", certificate["partial"])))
        return "its instance meets the hypotheses, and its partial proof holds"
    role = "witness" if verdict in ("violated", "undefined") else "instance"
    verified = _at_instance(statement, stored, role, certificate)
    if verified.verdict != verdict:
        raise _found_instead(verified.grounds)
    return verified.grounds.reason or "the kernel reaches the same verdict"
