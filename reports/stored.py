"""results.json: written so that it replays alone, and read back without running anything."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lemmata.checks import FORMAT, Options, Result
from lemmata.theorems import ClaimError, read_text, to_table


def to_json(results: Sequence[Result], options: Options | None) -> str:
    entries = [
        {
            "id": result.id,
            "verdict": result.verdict,
            "expect": result.claim.labels.expect,
            "as_expected": result.as_expected,
            "cached": result.cached,
            "claim": to_table(result.claim),
            **result.data(),
        }
        for result in results
    ]
    return json.dumps({"format": FORMAT, "options": options and vars(options), "results": entries}, indent=1) + "\n"


def read_results(path: Path) -> list[dict[str, Any]]:
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise ClaimError(f"this is not valid JSON: {error.msg}", place=f"{path}:{error.lineno}") from None
    except (RecursionError, ValueError) as error:
        if isinstance(error, ClaimError):
            raise
        raise ClaimError("this file is nested too deeply, or has too long a number", place=str(path)) from None
    results = document.get("results") if isinstance(document, dict) else None
    if not isinstance(results, list) or not results or not all(isinstance(entry, dict) for entry in results):
        raise ClaimError(
            "this file holds no results", "Give the results.json that `lemmata check` wrote.", place=str(path)
        )
    if document.get("format") != FORMAT:
        raise ClaimError(f"this version reads format {FORMAT}, not {document.get('format')!r}", place=str(path))
    return results
