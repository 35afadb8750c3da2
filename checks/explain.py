"""Puts a violation into words: the part of the conclusion that fails, and the values of its sides."""

from __future__ import annotations

import numpy as np
from flint import fmpq

from lemmata.numerics import DIVERGENT, FALSE, Algebraic, Array, ExhaustedError, Real, UndecidedError, reals
from lemmata.theorems import COMPARISONS, Kind, Statement, Term, Variable, conjuncts, constant, is_apply, value_text

from .kernel import LADDER, Finding, Outcome
from .search.families import real_term


def _number(x: Real, digits: int) -> str:
    if isinstance(x, fmpq) and len(str(x)) <= 24:
        return str(x)
    if isinstance(x, Algebraic) and x.polynomial.degree() == 2 and len(text := str(real_term(x))) <= 24:
        return text
    return f"{reals.ball(x).str(digits, radius=False)}…"


def array_text(x: Array, digits: int) -> str:
    if not isinstance(x, np.ndarray) or not x.ndim:
        return _number(np.asarray(x)[()], digits)
    return f"[{', '.join([*(array_text(row, digits) for row in x[:12]), *['…'] * (len(x) > 12)])}]"


def _side(x: Array, digits: int) -> str:
    """A lone square root gets its decimals too, to be compared with the other side."""
    text = array_text(x, digits)
    if np.ndim(x) or "sqrt" not in text:
        return text
    return f"{text} = {reals.ball(np.asarray(x)[()]).str(digits, radius=False)}…"


def _sides(finding: Finding, part: Term) -> list[str]:
    sides = [side for side in part.parts if side.type.kind in (Kind.REAL, Kind.INTEGER)]
    values = [finding.evaluator.value(side) for side in sides]
    known = [(side, value.data[..., 0]) for side, value in zip(sides, values, strict=True) if value.fault is None]
    # Enough digits to tell the sides apart, if they differ.
    digits = next((n for n in (7, 15, 30, 60) if len({array_text(x, n) for _, x in known}) == len(known)), 7)
    lines = [
        f"{side} = {_side(x, digits)}"
        for side, x in known
        if constant(side) is None and not isinstance(side, Variable) and array_text(x, digits) != str(side)
    ]
    if any(value.fault is not None and value.fault.max() == DIVERGENT for value in values):
        lines.append("A comparison with the limit of a divergent sequence is false.")
    return lines


def explain(statement: Statement, finding: Finding) -> tuple[str, list[str]]:
    """A one-line reason, and lines of detail."""
    details = [f"{limit.account}." for limit in finding.limits.values()]
    details += dict.fromkeys(finding.evaluator.accounts)
    details += [f"{key} is taken to be {value_text(s.x)}." for key, s in finding.solutions.items() if len(key) < 300]
    if finding.outcome is not Outcome.VIOLATED or statement.exists:
        return finding.reason, details
    failing = statement.then
    with LADDER[finding.rung].active():
        try:
            for part in conjuncts(statement.then):
                if finding.evaluator.value(part).data[0] == FALSE:
                    failing = part
                    break
            if is_apply(failing, *COMPARISONS, "is_psd", "is_pd", "loewner"):
                details += _sides(finding, failing)
        except (UndecidedError, ExhaustedError):
            pass
    return f"`{failing}` is false", details
