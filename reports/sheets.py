"""What the files of one report must agree on: each claim's anchor, its script and its curves."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lemmata.checks import Curves, Result
from lemmata.theorems import Claim

from .files import numbered

SCRIPTS = "witnesses"


@dataclass(frozen=True)
class Sheet:
    result: Result
    anchor: str
    curves: list[Curves]
    script: str | None
    script_path: str | None  # inside the report's folder
    stored: Mapping[str, Any]  # its entry in results.json, if it is kept from an earlier run

    @property
    def earlier(self) -> str | None:
        """The time of that run."""
        return str(self.stored["earlier"]) if self.stored else None


def script_names(name: str) -> Iterator[str]:
    # The hyphen keeps a script from being imported in place of a module of the same name.
    stem = "-".join(["show", *re.findall("[a-z0-9]+", name.lower())])[:80]
    return numbered(f"{SCRIPTS}/{stem}.py")


def correction(sheet: Sheet, sheets: Sequence[Sheet]) -> tuple[Claim | None, Sheet | None]:
    """The corrected form of a claim, and its sheet if it is in the report too."""
    claim = sheet.result.claim
    named = [other for other in sheets if other.result.id == claim.labels.corrected]
    # Claims from different files may share an id.
    other = min(named, key=lambda other: other.result.claim.origin[:1] != claim.origin[:1], default=None)
    return other.result.claim if other else claim.correction, other
