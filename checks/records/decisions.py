"""What the engine says of a claim."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from lemmata.theorems import Claim, ClaimError

from .options import Options

FORMAT = 1
OUR_FAULT = "This is a fault in lemmata, not in the claim."


@dataclass(frozen=True)
class Decision:
    """What the engine says of a statement, as plain data.

    `witness` has an exact expression for each `for` variable of a violated or undefined claim. `instance`
    is the same for the point that a supported claim is certified to admit, and `suspect` for one that
    fails in mpmath but could not be certified. `sizes` are those of whichever is given.
    """

    verdict: str
    reason: str = ""
    witness: dict[str, str] | None = None
    instance: dict[str, str] | None = None
    suspect: dict[str, str] | None = None
    sizes: dict[str, str] = field(default_factory=dict)
    details: list[str] = field(default_factory=list)
    failure: dict[str, Any] = field(default_factory=dict)  # where a violated conclusion fails
    evidence: dict[str, Any] = field(default_factory=lambda: {"tried": 0, "admissible": 0, "confirmed": 0})
    certificate: dict[str, Any] = field(default_factory=dict)
    proof: list[dict[str, Any]] = field(default_factory=list)  # the lines of a proof, for people
    graphs: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # of the witness's functions
    trusts: list[str] = field(default_factory=list)
    seconds: float = 0.0
    interrupted: bool = False  # a time-out or a crash struck, so another run may differ

    def data(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(Decision)}


def contradiction() -> Decision:
    return Decision("unknown", "the kernel accepts both a proof and an instance against it", details=[OUR_FAULT])


@dataclass(frozen=True, kw_only=True, repr=False)
class Checked(Decision):
    """A decision, with the claim that it is about and how it was reached."""

    claim: Claim
    cached: bool = False
    options: Options | None = None  # of the search that repeats it; None where one instance was examined
    illustration: dict[str, Any] | None = None  # its script and curves, if they were made ahead of the report
    error: ClaimError | None = None  # a mistake in the claim that showed only as it ran, which leaves it unknown

    @property
    def id(self) -> str:
        return self.claim.id

    @property
    def as_expected(self) -> bool:
        return self.error is None and self.claim.labels.expects(self.verdict)

    @property
    def is_failed_step(self) -> bool:
        return self.claim.labels.is_step and self.verdict in ("violated", "undefined")
