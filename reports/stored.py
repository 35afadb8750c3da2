"""results.json: written so that it replays alone, and read back without running anything."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lemmata.checks import FORMAT, Options, Result
from lemmata.theorems import MAX_RESULTS_FILE, ClaimError, read_text, to_table

from .sheets import Sheet


def entry(result: Result, script: str | None = None) -> dict[str, Any]:
    return {
        "id": result.id,
        "verdict": result.verdict,
        "failed_step": result.is_failed_step,
        "expect": result.claim.labels.expect,
        "as_expected": result.as_expected,
        "cached": result.cached,
        "script": script,
        "claim": to_table(result.claim),
        **result.data(),
    }


def document(entries: list[dict[str, Any]], options: Options | None, **findings: Any) -> str:
    return (
        json.dumps({"format": FORMAT, **findings, "options": options and vars(options), "results": entries}, indent=1)
        + "\n"
    )


def to_json(sheets: Sequence[Sheet], options: Options | None) -> str:
    return document([entry(sheet.result, sheet.script_path) for sheet in sheets], options)


def read_results(path: Path) -> list[dict[str, Any]]:
    try:
        stored = json.loads(read_text(path, MAX_RESULTS_FILE))
    except json.JSONDecodeError as error:
        raise ClaimError(f"this is not valid JSON: {error.msg}", place=f"{path}:{error.lineno}") from None
    except (RecursionError, ValueError) as error:
        if isinstance(error, ClaimError):
            raise
        raise ClaimError("this file is nested too deeply, or has too long a number", place=str(path)) from None
    results = stored.get("results") if isinstance(stored, dict) else None
    if not isinstance(results, list) or not results or not all(isinstance(entry, dict) for entry in results):
        raise ClaimError(
            "this file holds no results", "Give the results.json that `lemmata check` wrote.", place=str(path)
        )
    if stored.get("format") != FORMAT:
        raise ClaimError(f"this version reads format {FORMAT}, not {stored.get('format')!r}", place=str(path))
    return results
