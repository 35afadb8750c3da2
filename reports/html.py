"""report.html: one file that needs no network. Without its script, only the filter and the copy buttons are lost."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from lemmata.checks import Options, assignment
from lemmata.theorems import Claim, statement_latex, statement_text, to_table

from . import latex, wording
from .mathml import mathml
from .plots import plots
from .sheets import Sheet, correction

_LONGEST = 12_000
_SETTING = ("For all", "where")


def _formulas(claim: Claim) -> dict[str, list[str]]:
    """Empty if one is too long to typeset."""
    parts = statement_latex(claim.statement)
    return {} if any(len(formula) > _LONGEST for formulas in parts.values() for formula in formulas) else parts


def _compared(first: dict[str, list[str]], second: dict[str, list[str]]) -> list[dict[str, list[str]]]:
    """The declarations and definitions that two forms share, and what is left of each."""
    shared = {label: [f for f in first.get(label, []) if f in second.get(label, [])] for label in _SETTING}
    rests = ({k: [f for f in v if f not in shared.get(k, [])] for k, v in form.items()} for form in (first, second))
    return [{label: formulas for label, formulas in form.items() if formulas} for form in (shared, *rests)]


def to_html(sheets: Sequence[Sheet], options: Options | None, out_of_time: Callable[[], bool]) -> str:
    """Plots are drawn until time is out."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
    )
    helpers: dict[str, Any] = {"wording": wording, "latex": latex, "mathml": mathml, "assignment": assignment}
    environment.globals.update(helpers, formulas=_formulas, compared=_compared)
    environment.globals.update(plots=lambda sheet: [] if out_of_time() else plots(sheet))
    environment.globals.update(source=lambda claim: statement_text(to_table(claim)))
    environment.globals.update(correction=lambda sheet: correction(sheet, sheets))
    script = (files(__package__) / "templates/report.js").read_text(encoding="utf-8")
    return environment.get_template("report.html").render(
        results=[sheet.result for sheet in sheets],
        groups=wording.grouped(sheets, lambda sheet: sheet.result),
        settings=wording.settings(options, sum(bool(sheet.earlier) for sheet in sheets)),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
