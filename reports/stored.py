"""results.json: written so that it replays alone, and read back without running anything."""

from __future__ import annotations

import json
import math
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lemmata.checks import FORMAT, Options, Result, wants_illustration
from lemmata.theorems import MAX_RESULTS_FILE, ClaimError, read_text, to_table

from .sheets import Sheet
from .sources import file_id


def entry(result: Result) -> dict[str, Any]:
    return {
        "id": result.id,
        "verdict": result.verdict,
        "failed_step": result.is_failed_step,
        "expect": result.claim.labels.expect,
        "as_expected": result.as_expected,
        "cached": result.cached,
        "script": None,
        "claim": to_table(result.claim),
        **result.data(),
    }


def finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(finite, value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def report_entry(sheet: Sheet, folder: Path) -> dict[str, Any]:
    """With all that a later run needs to show the result again."""
    result, options = sheet.result, sheet.result.options
    drawn = {
        "script": sheet.script_path,
        "curves": None if wants_illustration(result) else finite([*map(asdict, sheet.curves)]),
    }
    if sheet.stored:
        return {**sheet.stored, **drawn}
    return {
        **entry(result),
        **drawn,
        "earlier": None,
        "options": options and {"seed": options.seed, "effort": options.effort, "searches": options.searches},
        "origin": result.claim.origin,
        "file_id": file_id(result.claim, folder),
    }


def time_text(time: datetime) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC")


def document(entries: list[dict[str, Any]], options: Options | None, **findings: Any) -> str:
    head = {"format": FORMAT, "time": time_text(datetime.now(UTC)), **findings, "options": options and vars(options)}
    return json.dumps(head | {"results": entries}, indent=1) + "\n"


def read_results(path: Path) -> list[dict[str, Any]]:
    """With those of the earlier studies that a sharpen.json or an ablate.json keeps."""
    stored = read_document(path)
    return [entry for part in (stored, *earlier_studies(stored)) for entry in part["results"]]


def _has_results(stored: Any) -> bool:
    results = stored.get("results") if isinstance(stored, dict) else None
    return isinstance(results, list) and all(isinstance(entry, dict) for entry in results)


def earlier_studies(stored: dict[str, Any]) -> list[dict[str, Any]]:
    earlier = stored.get("earlier")
    return [*filter(_has_results, earlier)] if isinstance(earlier, list) else []


def read_document(path: Path, *, may_be_empty: bool = False) -> dict[str, Any]:
    """The contents of a file of results. Raises ClaimError if it is malformed, or of another format."""
    try:
        stored = json.loads(read_text(path, MAX_RESULTS_FILE))
    except json.JSONDecodeError as error:
        raise ClaimError(f"this is not valid JSON: {error.msg}", place=f"{path}:{error.lineno}") from None
    except (RecursionError, ValueError) as error:
        if isinstance(error, ClaimError):
            raise
        raise ClaimError("this file is nested too deeply, or has too long a number", place=str(path)) from None
    if not _has_results(stored) or not (stored["results"] or may_be_empty or earlier_studies(stored)):
        raise ClaimError(
            "this file holds no results", "Give the results.json that `lemmata check` wrote.", place=str(path)
        )
    if stored.get("format") != FORMAT:
        raise ClaimError(f"this version reads format {FORMAT}, not {stored.get('format')!r}", place=str(path))
    return dict(stored)
