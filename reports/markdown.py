"""report.md, in the Markdown of GitHub, which typesets `math` blocks."""

from __future__ import annotations

import difflib
import re
from collections.abc import Sequence

from lemmata.checks import Options, Result
from lemmata.theorems import displayed, statement_latex, statement_text, to_table

from . import latex, wording
from .sheets import Sheet, correction

_LONGEST_TYPESET = 6000
_LONGEST_UNFOLDED = 12  # lines of a proof


def _text(text: str) -> str:
    """Plain text on one line, whatever Markdown or HTML it looks like."""
    line = " ".join(wording.printable(text).split())
    line = re.sub(r"[\\`*_\[\]|~#$!@]|^[-+=]|:(?=//)|(?<=www)\.", r"\\\g<0>", line)
    line = re.sub(r"^(\d+)([.)])", r"\1\\\2", line)
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _prose(text: str) -> str:
    """One of our own sentences, where backticks mark terms."""
    parts = " ".join(wording.printable(text).split()).split("`")
    return "".join(
        f"`{part}`" if i % 2 and part else re.sub(r"\S(.*\S)?", lambda m: _text(m[0]), part)
        for i, part in enumerate(parts)
    )


def _block(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{wording.printable(text)}\n{fence}"


def _folded(summary: str, *parts: str) -> str:
    return "\n\n".join([f"<details><summary>{summary}</summary>", *parts, "</details>"])


def _correction(sheet: Sheet, sheets: Sequence[Sheet]) -> list[str]:
    claim, (repaired, other) = sheet.result.claim, correction(sheet, sheets)
    name = _text(claim.labels.corrected)
    parts = [f"Corrected form: {f'[{name}](#{other.anchor}), {wording.verdict(other.result)}' if other else name}."]
    if repaired:
        printed, corrected = (statement_text(to_table(form), repeat=True).split("\n") for form in (claim, repaired))
        changes = [line for line in difflib.ndiff(printed, corrected) if line[0] in "+-"]
        if changes:
            parts.append(_block("\n".join(changes), "diff"))
    return parts


def _remarks(sheet: Sheet) -> str:
    """A list, which may be empty."""
    lines = [*map(_prose, wording.marked_remarks(sheet.result))]
    if sheet.earlier:
        lines.append(_text(wording.earlier_run(sheet.earlier)))
    if sheet.script:
        lines.append(f"[A script]({sheet.script_path}) shows the failure with mpmath alone.")
    return "\n".join(f"- {line}" for line in lines)


def _proof(result: Result) -> list[str]:
    parts = []
    for heading, steps in wording.proof_parts(result):
        parts += [f"{_prose(heading)}:", _block(wording.proof_text(steps))]
    return parts if len(result.proof) <= _LONGEST_UNFOLDED else [_folded("The proof", *parts)]


def _claim(sheet: Sheet, sheets: Sequence[Sheet]) -> list[str]:
    result, labels = sheet.result, sheet.result.claim.labels
    text, typeset = _block(statement_text(to_table(result.claim))), displayed(statement_latex(result.claim.statement))
    parts = [f'### <a id="{sheet.anchor}"></a>{_text(result.id)}']
    if labels.title.strip():
        parts.append(f"**{_text(labels.title)}**")
    if labels.source:
        parts.append(f"Source: {_text(labels.source)}")
    parts.append(_block(typeset, "math") if len(typeset) <= _LONGEST_TYPESET else text)
    if note := _text(labels.note):
        parts.append(note)
    parts.append(f"**{wording.verdict(result)}**{wording.surprise(result)}. {_prose(wording.sentence(result.reason))}")
    name, values = wording.point(result)
    if values:
        parts += [f"{name}:", _block("\n".join(wording.assignments({key: value}) for key, value in values.items()))]
    if remarks := _remarks(sheet):
        parts.append(remarks)
    if labels.corrected:
        parts += _correction(sheet, sheets)
    parts += _proof(result)
    parts.append(_folded("As text, and as LaTeX", text, _block(latex.to_latex(result), "latex")))
    return [*parts, "To repeat:", _block(wording.command(result), "sh")]


def _row(sheet: Sheet) -> str:
    result, anchor = sheet.result, sheet.anchor
    verdict = wording.verdict(result) + ("" if result.as_expected else " (not as expected)")
    verdict += " (earlier run)" if sheet.earlier else ""
    return f"| [{_text(result.id)}](#{anchor}) | {verdict} | {_text(result.claim.labels.title)} |"


def to_markdown(sheets: Sequence[Sheet], options: Options | None) -> str:
    groups = wording.grouped(sheets, lambda sheet: sheet.result)
    rows = [_row(sheet) for group in groups.values() for sheet in group]
    counts = wording.sentence(wording.counts([sheet.result for sheet in sheets]))
    settings = wording.settings(options, sum(bool(sheet.earlier) for sheet in sheets))
    parts = ["# lemmata report", f"{counts} {settings}".strip()]
    parts.append("\n".join(["| Claim | Verdict | Title |", "|---|---|---|", *rows]))
    for kind, group in groups.items():
        heading, meaning = wording.HEADINGS[kind]
        parts += [f"## {heading}", meaning, *(part for sheet in group for part in _claim(sheet, sheets))]
    return "\n\n".join(parts) + "\n"
