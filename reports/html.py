"""report.html: one file that needs no network and no script."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jinja2

from lemmata.checks import Options, Result
from lemmata.theorems import ClaimError, name_latex, parse_value, statement_latex, to_latex, to_table

from . import wording
from .mathml import mathml

_LONGEST_TYPESET = 600


def _assignment(name: str, value: str) -> Any:
    """Typeset if it is short."""
    try:
        return (
            mathml(f"{name_latex(name)} = {to_latex(parse_value(value))}") if len(value) <= _LONGEST_TYPESET else None
        )
    except ClaimError:
        return None


def _formulas(result: Result) -> dict[str, list[Any]]:
    parts = statement_latex(result.claim.statement)
    if any(len(formula) > 20 * _LONGEST_TYPESET for formulas in parts.values() for formula in formulas):
        return {}
    return {label: [*map(mathml, formulas)] for label, formulas in parts.items()}


def to_html(results: Sequence[Result], options: Options | None) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
    )
    return environment.get_template("report.html").render(
        results=results,
        options=options,
        wording=wording,
        anchors={result.id: f"claim-{number}" for number, result in enumerate(results, 1)},
        formulas=_formulas,
        assignment=_assignment,
        source=lambda result: wording.statement_text(to_table(result.claim)),
    )
