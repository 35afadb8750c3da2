"""A result as LaTeX formulas, for notebooks and reports."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from lemmata.theorems import ClaimError, displayed, name_latex, parse_value, statement_latex, to_latex

from .results import Result

_LONGEST = 600  # characters of a value that is still worth typesetting


def assignment(name: str, value: str) -> str | None:
    if len(value) <= _LONGEST:
        with contextlib.suppress(ClaimError):
            return f"{name_latex(name)} = {to_latex(parse_value(value))}"
    return None


def _point_formulas(values: dict[str, Any]) -> list[str]:
    return [
        assignment(name, value) or rf"{name_latex(name)} \text{{ is too long to show}}"
        for name, value in values.items()
    ]


def _functions(result: Result) -> list[str]:
    formulas = []
    for name, parts in result.certificate.get("functions", {}).items() if result.witness is not None else ():
        own = _point_formulas({key: text for key, text in parts.items() if key != "family"})
        family = re.sub(r"\W", "", parts["family"])
        formulas += [rf"{name_latex(name)} \text{{ ({family})}}", *own]
    return formulas


def witness_parts(result: Result) -> dict[str, list[str]]:
    point = result.witness if result.witness is not None else result.suspect
    formulas = [] if point is None else [*_point_formulas(result.sizes | point), *_functions(result)]
    label = (
        "suspect" if result.witness is None else "supplied witness" if result.evidence.get("supplied") else "witness"
    )
    return {label: formulas} if formulas else {}


def result_latex(result: Result) -> str:
    verdict = result.verdict + " (a step of a proof, not its theorem)" * result.is_failed_step
    outcome = {"verdict": [rf"\textbf{{{verdict}}}"]}
    return displayed(statement_latex(result.claim.statement) | outcome | witness_parts(result))
