"""A result as LaTeX formulas, for notebooks and reports."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from lemmata.theorems import ClaimError, displayed, name_latex, parse_value, statement_latex, to_latex

from ..engine.decisions import Checked

_LONGEST = 600  # characters of a value that is still worth typesetting
_ROW = re.compile(r"\[([^\[\]]*)\]")


def _times(entry: str, array: str) -> str:
    return array if entry == "1" else f"{entry}*{array}" if entry.isdigit() else f"({entry})*{array}"


def briefly(value: str) -> str:
    """The same value, with a long array that is constant or diagonal written as people would."""
    rows = [row.split(", ") for row in _ROW.findall(value)] if len(value) > 100 else []
    written = ", ".join(f"[{', '.join(row)}]" for row in rows)
    # An entry with a comma or a bracket of its own would be split wrongly.
    if value not in (written, f"[{written}]") or any(x.count("(") != x.count(")") for row in rows for x in row):
        return value
    shape = f"{len(rows)}, " * (value != written) + str(len(rows[0]))
    if len(entries := {entry for row in rows for entry in row}) == 1:
        return f"zeros({shape})" if entries == {"0"} else _times(rows[0][0], f"ones({shape})")
    off = (entry for i, row in enumerate(rows) for j, entry in enumerate(row) if i != j)
    if len(rows) != len(rows[0]) or set(off) != {"0"}:
        return value
    diagonal = [row[i] for i, row in enumerate(rows)]
    return _times(diagonal[0], f"eye({len(rows)})") if len(set(diagonal)) == 1 else f"diag([{', '.join(diagonal)}])"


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
    formulas = []
    for name, parts in result.certificate.get("functions", {}).items() if result.witness is not None else ():
        own = _point_formulas({key: text for key, text in parts.items() if key != "family"})
        family = re.sub(r"\W", "", parts["family"])
        formulas += [rf"{name_latex(name)} \text{{ ({family})}}", *own]
    return formulas


def witness_parts(result: Checked) -> dict[str, list[str]]:
    point = result.witness if result.witness is not None else result.suspect
    formulas = [] if point is None else [*_point_formulas(result.sizes | point), *_functions(result)]
    label = (
        "suspect" if result.witness is None else "supplied witness" if result.evidence.get("supplied") else "witness"
    )
    return {label: formulas} if formulas else {}


def result_latex(result: Checked) -> str:
    verdict = result.verdict + " (a step of a proof, not its theorem)" * result.is_failed_step
    outcome = {"verdict": [rf"\textbf{{{verdict}}}"]}
    return displayed(statement_latex(result.claim.statement) | outcome | witness_parts(result))
