"""Puts a violation into words: the part of the conclusion that fails, where, and the values of its sides."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np
from flint import fmpq

from lemmata.numerics import DIVERGENT, Algebraic, Array, ExhaustedError, Real, UndecidedError, reals
from lemmata.theorems import (
    COMPARISONS,
    Kind,
    Statement,
    Term,
    Variable,
    apply,
    bare,
    constant,
    is_apply,
    value_text,
    walk,
)

from ..kernel import LADDER, Finding, Outcome
from ..search.parametrisation import real_term
from .failure_location import Place, locate
from .plurals import plural

_DEFINITE = ("is_psd", "is_pd", "loewner")
_MOST_SHOWN = 12  # entries along each axis
_DIGITS = (7, 15, 30, 60)


def _number(x: Real, digits: int) -> str:
    if isinstance(x, fmpq) and len(str(x)) <= 24:
        return str(x)
    if isinstance(x, Algebraic) and x.polynomial.degree() == 2 and len(text := str(real_term(x))) <= 24:
        return text
    return f"{reals.ball(x).str(digits, radius=False)}…"


def array_text(x: Array, digits: int) -> str:
    if not isinstance(x, np.ndarray) or not x.ndim:
        return _number(np.asarray(x)[()], digits)
    rows = [array_text(row, digits) for row in x[:_MOST_SHOWN]]
    if len(x) > _MOST_SHOWN:
        rows.append("…")
    return f"[{', '.join(rows)}]"


def _side(x: Array, digits: int) -> str:
    """A lone square root gets its decimals too, to be compared with the other side."""
    text = array_text(x, digits)
    if np.ndim(x) or "sqrt" not in text:
        return text
    return f"{text} = {reals.ball(np.asarray(x)[()]).str(digits, radius=False)}…"


def shown_terms(part: Term) -> list[Term]:
    """The terms whose values let a reader see that a part is false."""
    if is_apply(part, *_DEFINITE):
        return [*part.parts, apply("eigmin", part.parts[1] - part.parts[0] if part.parts[1:] else part.parts[0])]
    if is_apply(part, "not", "or", "any", "all"):
        return [*dict.fromkeys(side for inner in part.parts for side in shown_terms(bare(inner)))]
    sides = part.parts if is_apply(part, *COMPARISONS) else ()
    return [side for side in sides if side.type.kind in (Kind.REAL, Kind.INTEGER)]


def _distinguishing_digits(values: list[Array]) -> int:
    """Enough digits to tell the values apart, if they differ."""
    for digits in _DIGITS:
        if len({array_text(x, digits) for x in values}) == len(values):
            return digits
    return _DIGITS[0]


def _is_worth_showing(side: Term, x: Array, digits: int) -> bool:
    """The reader has the value of a constant in the claim, and that of a variable in the witness."""
    return constant(side) is None and not isinstance(side, Variable) and array_text(x, digits) != str(side)


def _entry_line(entry: tuple[int, ...], sides: list[Array], digits: int) -> str:
    where = f"It first fails in entry [{', '.join(map(str, entry))}]"
    if len(sides) != 2:
        return f"{where}."
    return f"{where}: {_side(sides[0], digits)} against {_side(sides[1], digits)}"


def _sides(finding: Finding, place: Place) -> tuple[dict[str, str], list[str]]:
    """The value of each side of the failing part, as data and as lines of detail."""
    values = {side: finding.evaluator.value(side, place.scope) for side in shown_terms(place.part)}
    known = {side: value.data[..., 0] for side, value in values.items() if value.fault is None}
    deciding = [x[place.entry] if x.ndim and place.entry else x for x in known.values()]
    digits = _distinguishing_digits(deciding)
    lines = [f"{side} = {_side(x, digits)}" for side, x in known.items() if _is_worth_showing(side, x, digits)]
    if place.entry and any(x.size > 1 for x in known.values()):
        lines.append(_entry_line(place.entry, deciding, digits))
    if any(value.fault is not None and value.fault.max() == DIVERGENT for value in values.values()):
        lines.append("A comparison with the limit of a divergent sequence is false.")
    return {str(side): array_text(x, digits) for side, x in known.items()}, lines


def _steps(finding: Finding, place: Place) -> list[int]:
    """Those at which the failing part reads a sequence."""
    bound = finding.instance.keys() | place.indices.keys()
    keys = [node.parts[1] for node in walk(place.part) if is_apply(node, "step") and node.parts[1].free <= bound]
    found = (finding.evaluator.whole(key, place.scope) for key in keys if key.free or len(keys) < 10)
    return sorted({step for step in found if step is not None})


def _failure(finding: Finding, place: Place) -> tuple[dict[str, Any], list[str]]:
    failure: dict[str, Any] = {"part": str(place.part), "indices": place.indices, "entry": list(place.entry)}
    lines = []
    if place.chain:
        failure["link"] = place.chain.index(place.part) + 1
        lines.append(f"It is link {failure['link']} of {len(place.chain)} in `{apply('and', *place.chain)}`.")
    failure["steps"] = steps = _steps(finding, place)
    # The start of a run is in most bounds, and is not where they fail.
    if steps[1:] and steps[-2] + 1 == steps[-1]:
        lines.append(f"It fails from step {steps[-2]} to step {steps[-1]}.")
    elif later := [step for step in steps if step] or steps:
        lines.append(f"It fails at {plural('step', len(later))} {' and '.join(map(str, later))}.")
    failure["sides"], values = _sides(finding, place)
    return failure, lines + values


def explain(statement: Statement, finding: Finding) -> tuple[str, list[str], dict[str, Any]]:
    """A one-line reason, lines of detail, and the place of a violation as data."""
    details = [f"{limit.account}." for limit in finding.limits.values()]
    details += dict.fromkeys(finding.evaluator.accounts)
    details += [f"{key} is taken to be {value_text(s.x)}." for key, s in finding.solutions.items() if len(key) < 300]
    if finding.outcome is not Outcome.VIOLATED or statement.exists:
        return finding.reason, details, {}
    place, failure, lines = Place(statement.then, finding.evaluator.root), dict[str, Any](), list[str]()
    with LADDER[finding.rung].active(), contextlib.suppress(UndecidedError, ExhaustedError):
        place = locate(finding.evaluator, statement.then)
        failure, lines = _failure(finding, place)
    where = ", ".join(f"{name} = {index}" for name, index in place.indices.items())
    reason = f"`{place.part}` is false at {where}" if where else f"`{place.part}` is false"
    return reason, details + lines, failure
