"""Rechecks stored results with the kernel alone: no search, and no float solver."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lemmata.numerics import UndecidedError
from lemmata.theorems import VERDICTS, ClaimError, Statement, from_table

from ..engine.options import Options
from ..kernel import Outcome, recheck, verdict_of
from .calls import Call
from .pools import endings, never, open_pool

# What data of the wrong shape raises, in a kernel that presumes the right one.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, SyntaxError, OverflowError)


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


def _is_refusal(error: BaseException | None, outer: BaseException | None) -> bool:
    """The kernel turns whatever stops it into a ClaimError, so what did stop it is found in that error's context."""
    from ..kernel.proofs.algebra import SpentError
    from ..kernel.proofs.normal_form import RefusalError
    from ..kernel.proofs.smt import GaveUpError

    while error is not None and error is not outer:
        if isinstance(error, GaveUpError | SpentError):
            return False
        if not isinstance(error, (RefusalError, UndecidedError, *_MALFORMED)):
            return False
        error = error.__context__
    return True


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
    outer = sys.exception()
    try:
        if isinstance(certificate, dict) and certificate.get("kind") in ("proof", "dual", "drift"):
            return _replay_proof(statement, stored, certificate)
        return _replay_instance(statement, stored, verdict, certificate)
    except Exception as error:
        # Whatever stops the kernel, nothing has been accepted.
        cause = error.cause if isinstance(error, ClaimError) else f"{type(error).__name__}: {error}"
        if not _is_refusal(error, outer):
            cause = re.sub("^the proof is (refused:|malformed) ", "", cause)
            return Replay(False, f"the kernel did not finish: {cause}", finished=False)
        return Replay(False, cause if isinstance(error, ClaimError) else f"the certificate is malformed ({cause})")


def _inside(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def _partial_reach(verdict: str, certificate: Any) -> Any:
    """Only the partial proof of a supported claim is checked."""
    return _inside(certificate, "partial", "up_to") if verdict == "supported" else None


def _replay_proof(statement: Statement, stored: Mapping[str, Any], certificate: dict[str, Any]) -> Replay:
    from ..explain.narration import trusted
    from ..kernel.drift import check_drift
    from ..kernel.gram.duals import TRUSTS, check_dual
    from ..kernel.proofs.certificate import check_proof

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
                from ..kernel.proofs.certificate import check_partial

                check_partial(statement, certificate["partial"])
                return Replay(True, "its instance meets the hypotheses, and its partial proof holds")
            return Replay(True, "its instance meets the hypotheses; the search itself is not repeated")
    elif verdict_of(statement, finding) == verdict:
        return Replay(True, finding.reason or "the kernel reaches the same verdict")
    found = (
        "the claim holds there" if finding.outcome is Outcome.HOLDS else f"the kernel finds it {finding.outcome.value}"
    )
    return Replay(False, f"{found}{f': {finding.reason}' if finding.reason else ''}")
