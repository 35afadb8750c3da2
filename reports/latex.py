"""A statement or a witness as LaTeX to paste into a paper. It needs amsmath and amssymb."""

from __future__ import annotations

from lemmata.checks import Result, witness_parts
from lemmata.theorems import Claim, ClaimError, Term, displayed, statement_latex
from lemmata.theorems import to_latex as term_latex

from . import wording

_MOST_COLUMNS = 10  # of a matrix, until amsmath is told otherwise


def _text(text: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    line = " ".join(wording.printable(text).split())
    return str(unicode_to_latex(line, unknown_char_policy="unihex", unknown_char_warning=False))


def _display(parts: dict[str, list[str]]) -> str:
    rows = (row for formulas in parts.values() for formula in formulas for row in formula.split(r"\\"))
    columns = max((row.count("&") + 1 for row in rows), default=0)
    wider = f"\\setcounter{{MaxMatrixCols}}{{{columns}}}\n" if columns > _MOST_COLUMNS else ""
    return f"{wider}\\[\n{displayed(parts)}\n\\]"


def statement(claim: Claim) -> str:
    labels = claim.labels
    source = f" ({_text(labels.source)})" if labels.source else ""
    title = _text(labels.title.strip() or labels.id)
    return f"\\noindent\\textbf{{{title}}}{source}\n{_display(statement_latex(claim.statement))}"


def witness(result: Result) -> str:
    """Empty if there is none."""
    parts = witness_parts(result) if result.witness is not None else {}
    if not parts:
        return ""
    subject = "This step of the proof" if result.is_failed_step else "The claim"
    failure = "is false" if result.verdict == "violated" else "has no value"
    return f"{subject} {failure} at\n{_display(parts)}"


def to_latex(subject: Term | Claim | Result) -> str:
    """A term as a formula, a claim as a titled display, and a result as its claim with its witness or verdict."""
    if isinstance(subject, Result):
        return f"{statement(subject.claim)}\n{witness(subject) or f'Verdict: {wording.verdict(subject)}.'}"
    if not isinstance(subject, Claim | Term):
        raise ClaimError(f"a term, a claim or a result is needed, not a {type(subject).__name__}")
    return statement(subject) if isinstance(subject, Claim) else term_latex(subject)
