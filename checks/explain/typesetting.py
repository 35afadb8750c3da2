"""A result as LaTeX formulas, for notebooks and reports."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from lemmata.theorems import ClaimError, displayed, name_latex, parse_value, statement_latex, to_latex

from ..records.decisions import Checked

_LONGEST = 600  # characters of a value that is still worth typesetting
_SHORT = 100  # characters of a value that is never abbreviated
_ROW = re.compile(r"\[([^\[\]]*)\]")


def _times(entry: str, array: str) -> str:
    if entry == "1":
        return array
    return f"{entry}*{array}" if entry.isdigit() else f"({entry})*{array}"


def _diagonal(rows: list[list[str]]) -> str | None:
    """A diagonal matrix, by `eye` or `diag`. None for any other."""
    off_diagonal = {entry for i, row in enumerate(rows) for j, entry in enumerate(row) if i != j}
    if len(rows) != len(rows[0]) or off_diagonal != {"0"}:
        return None
    diagonal = [row[i] for i, row in enumerate(rows)]
    if len(set(diagonal)) == 1:
        return _times(diagonal[0], f"eye({len(rows)})")
    return f"diag([{', '.join(diagonal)}])"


def briefly(value: str) -> str:
    """The same value, with a long array that is constant or diagonal written as people would."""
    if len(value) <= _SHORT:
        return value
    rows = [row.split(", ") for row in _ROW.findall(value)]
    entries = {entry for row in rows for entry in row}
    written = ", ".join(f"[{', '.join(row)}]" for row in rows)
    # An entry with a comma or a bracket of its own would be split wrongly.
    if value not in (written, f"[{written}]") or any(x.count("(") != x.count(")") for x in entries):
        return value
    if len(entries) > 1:
        return _diagonal(rows) or value
    is_vector = value == written
    shape = f"{len(rows[0])}" if is_vector else f"{len(rows)}, {len(rows[0])}"
    return f"zeros({shape})" if entries == {"0"} else _times(rows[0][0], f"ones({shape})")


def assignment(name: str, value: str) -> str | None:
    if len(value := briefly(value)) <= _LONGEST:
        with contextlib.suppress(ClaimError):
            return f"{name_latex(name)} = {to_latex(parse_value(value))}"
    return None


def _point_formulas(values: dict[str, Any]) -> list[str]:
    return [
        assignment(name, value) or rf"{name_latex(name)} \text{{ is too long to show}}"
        for name, value in values.items()
    ]


def _functions(result: Checked) -> list[str]:
    if result.witness is None:
        return []
    formulas = []
    for name, parts in result.certificate.get("functions", {}).items():
        own = _point_formulas({key: text for key, text in parts.items() if key != "family"})
        family = re.sub(r"\W", "", parts["family"])
        formulas += [rf"{name_latex(name)} \text{{ ({family})}}", *own]
    return formulas


def witness_parts(result: Checked) -> dict[str, list[str]]:
    if result.witness is None:
        label, point = "suspect", result.suspect
    else:
        label, point = "supplied witness" if result.evidence.get("supplied") else "witness", result.witness
    formulas = [] if point is None else [*_point_formulas(result.sizes | point), *_functions(result)]
    return {label: formulas} if formulas else {}


def result_latex(result: Checked) -> str:
    verdict = f"{result.verdict} (a step of a proof, not its theorem)" if result.is_failed_step else result.verdict
    outcome = {"verdict": [rf"\textbf{{{verdict}}}"]}
    return displayed(statement_latex(result.claim.statement) | outcome | witness_parts(result))
