"""What a report holds already, and which of those results a new run replaces."""

from __future__ import annotations

import copy
import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from lemmata.checks import Curves, Decision, Interrupted, Options, Result, wants_illustration
from lemmata.theorems import VERDICTS, from_table, statement_table

from . import wording
from .checksums import without_checksum
from .sheets import SCRIPTS
from .sources import file_id, is_edit
from .stored import read_document, time_text


@dataclass(frozen=True)
class Earlier:
    """An entry of the results.json in a folder."""

    folder: Path
    entry: dict[str, Any]

    @property
    def is_of_version_0_2(self) -> bool:
        return "file_id" not in self.entry

    @property
    def script_path(self) -> str | None:
        path = str(self.entry.get("script"))
        return path if re.fullmatch(rf"{SCRIPTS}/[a-z0-9-]+\.py", path) else None

    @cached_property
    def script(self) -> str | None:
        if self.script_path is None or not os.path.isfile(path := self.folder / self.script_path):
            return None
        return without_checksum(path.read_bytes()).decode(errors="replace")

    @cached_property
    def result(self) -> Result | None:
        """None if this version cannot read it."""
        try:
            return self._restored()
        except ValueError, TypeError, LookupError, AttributeError, RecursionError:
            return None

    def _restored(self) -> Result:
        entry, claim = self.entry, from_table(self.entry["claim"])
        claim.origin = tuple(map(str, entry.get("origin", ())))
        options = Options(**entry["options"]) if entry["options"] else None
        fields = {key: entry[key] for key in Decision("unknown").data() if key in entry}
        result = Result(**fields, claim=claim, cached=bool(entry.get("cached")), options=options)
        if result.verdict not in VERDICTS:
            raise ValueError(result.verdict)
        # What cannot be put into words now would fail later, as the pages are written.
        wording.account(result)
        wording.proof_text(result.proof)
        if entry.get("curves") is None:
            return result
        curves = [own | {"lines": {k: _floats(v) for k, v in own["lines"].items()}} for own in entry["curves"]]
        return replace(result, illustration={"script": self.script, "curves": [vars(Curves(**own)) for own in curves]})

    def states(self, new: Result) -> bool:
        """Whether it is a result for the same mathematics."""
        old = self.result
        return old is not None and statement_table(old.claim.statement) == statement_table(new.claim.statement)


def _floats(line: list[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in line]


def read_earlier(path: Path) -> list[Earlier]:
    """Nothing, if the file is missing. ClaimError if it cannot be read."""
    if not path.exists() or not path.stat().st_size:
        return []
    document = read_document(path, may_be_empty=True)
    time = document.get("time") or time_text(datetime.fromtimestamp(path.stat().st_mtime, UTC))
    return [
        Earlier(path.parent, {"options": document.get("options")} | entry | {"earlier": entry.get("earlier") or time})
        for entry in document["results"]
    ]


def _is_certain(result: Result) -> bool:
    return result.verdict not in ("supported", "unknown")


def _strength(result: Result) -> tuple[bool, bool, bool]:
    return _is_certain(result), not result.interrupted, result.interrupted and result.verdict != "unknown"


def _answers_again(new: Result, old: Earlier) -> bool:
    """Claims that share an id are one claim if they say the same, or if one is an edit of the other in its file."""
    if old.result is None:
        return True
    if not old.states(new):
        # Version 0.2 named no file. Its results.json has been set aside whole, so nothing is lost.
        return old.is_of_version_0_2 or is_edit(file_id(new.claim, old.folder), old.entry["file_id"])
    if new.options is not None:
        return True
    # A result at one instance that was handed in says nothing of any other, but a witness corrects a search.
    if old.result.options is not None and old.result.witness is None:
        return new.witness is not None
    return (new.witness, new.instance) == (old.result.witness, old.result.instance)


def _outlasts(old: Earlier, new: Result, is_refused: Callable[[Earlier], bool]) -> bool:
    if old.result is None or not old.states(new):
        return new.interrupted and new.verdict == "unknown" and not old.entry.get("interrupted")
    if _strength(old.result) <= _strength(new) or (new.witness is not None and old.result.witness is None):
        return False
    # A certain verdict that a search has not found again stands only if its certificate does.
    # After a signal there is no time to look.
    return Interrupted.struck(new) or not _is_certain(old.result) or not is_refused(old)


def _places_by_id(earlier: Sequence[Earlier]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, old in enumerate(earlier):
        places.setdefault(str(old.entry.get("id")), []).append(place)
    return places


def merged(
    earlier: Sequence[Earlier], results: Sequence[Result], is_refused: Callable[[Earlier], bool]
) -> list[Earlier | Result]:
    """A new result takes the place of those that it replaces, or else goes at the end."""
    slots: list[list[Earlier | Result]] = [[old] for old in earlier]
    places = _places_by_id(earlier)
    for new in results:
        rivals = [place for place in places.get(new.id, ()) if _answers_again(new, earlier[place])]
        beaten = [place for place in rivals if not _outlasts(earlier[place], new, is_refused)]
        for place in beaten:
            slots[place] = [item for item in slots[place] if item is not earlier[place]]
        if any(earlier[place].states(new) for place in rivals if place not in beaten):
            continue
        if beaten:
            slots[beaten[0]].append(new)
        else:
            slots.append([new])
    return [item for slot in slots for item in slot]


def inherited(new: Result, earlier: Sequence[Earlier]) -> Result:
    """With what it lacks, and an earlier entry for its claim has."""
    for old in (old.result for old in earlier if old.entry.get("id") == new.id and old.result and old.states(new)):
        # A claim that was read from a results.json must still be replaced once it is edited in its own file.
        if old.claim.origin and not new.claim.origin:
            new = replace(new, claim=copy.copy(new.claim))
            new.claim.origin = old.claim.origin
        # There may have been no time to make its script and curves again.
        point = old.witness, old.evidence.get("closest")
        if wants_illustration(new) and (new.witness, new.evidence.get("closest")) == point:
            new = replace(new, illustration=old.illustration)
    return new
