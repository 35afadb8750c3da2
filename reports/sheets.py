"""What the files of one report must agree on: each claim's anchor, its script and its curves."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lemmata.checks import Curves, Result, illustrate
from lemmata.theorems import Claim

SCRIPTS = "witnesses"


@dataclass(frozen=True)
class Sheet:
    result: Result
    anchor: str
    curves: list[Curves]
    script: str | None
    script_path: str | None  # inside the report's folder


def sheets_of(results: Sequence[Result], is_free: Callable[[str], bool]) -> list[Sheet]:
    sheets, taken = [], set[str]()
    for number, result in enumerate(results, 1):
        (script, curves), path = illustrate(result), None
        if script:
            # The hyphen keeps a script from being imported in place of a module of the same name.
            stem = "-".join(["show", *re.findall("[a-z0-9]+", result.id.lower())])[:80]
            paths = (f"{SCRIPTS}/{stem}{f'-{n}' * (n > 1)}.py" for n in itertools.count(1))
            taken.add(path := next(path for path in paths if path not in taken and is_free(path)))
        sheets.append(Sheet(result, f"claim-{number}", curves, script, path))
    return sheets


def correction(sheet: Sheet, sheets: Sequence[Sheet]) -> tuple[Claim | None, Sheet | None]:
    """The corrected form of a claim, and its sheet if it is in the report too."""
    claim = sheet.result.claim
    other = next((s for s in sheets if s.result.id == claim.labels.corrected), None) if claim.labels.corrected else None
    return other.result.claim if other else claim.correction, other
