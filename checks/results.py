"""The result of checking one claim."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from lemmata.theorems import Claim

FORMAT = 1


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
    evidence: dict[str, Any] = field(default_factory=lambda: {"tried": 0, "admissible": 0, "confirmed": 0})
    certificate: dict[str, Any] = field(default_factory=dict)
    proof: list[dict[str, Any]] = field(default_factory=list)  # the lines of a proof, for people
    graphs: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # of the witness's functions
    trusts: list[str] = field(default_factory=list)
    seconds: float = 0.0
    interrupted: bool = False  # a time-out or a crash struck, so another run may differ

    def data(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(Decision)}


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Decision):
    claim: Claim
    cached: bool = False

    @property
    def id(self) -> str:
        return self.claim.id

    @property
    def as_expected(self) -> bool:
        return self.claim.labels.expects(self.verdict)

    def __repr__(self) -> str:
        point = ", ".join(f"{name} = {value}" for name, value in (self.sizes | (self.witness or {})).items())
        return f"<{self.id}: {self.verdict}{f' at {point}' if self.witness else ''}. {self.reason}>"
