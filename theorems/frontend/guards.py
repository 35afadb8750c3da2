"""Refuses what a user's program asks of a term as if it were a value, and says what to write instead."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import sympy

from ..core import protocols
from ..core.errors import ClaimError
from ..core.terms import Kind, Term, Variable, is_apply, walk

# For each use: the error, its cause, and its fix. Python probes `iter` and `index` by catching a TypeError.
_REFUSALS: dict[str, tuple[type[Exception], str, str]] = {
    "bool": (
        ClaimError,
        "`{term}` is a term, so Python cannot tell whether it is true",
        "Write (0 < x) & (x < 1) for a chain, & | ~ for and, or, not, and lm.max, lm.min, "
        "lm.where or lm.ifelse for a choice.",
    ),
    "iter": (TypeError, "a term cannot be iterated: write lm.sum(x), or lm.sum(lambda j: x[j], 0, n)", ""),
    "index": (
        TypeError,
        "`{term}` is a term, not a Python number: write lm.sqrt(x), or lm.sum(lambda j: x[j], 0, n)",
        "",
    ),
    "in": (ClaimError, "Python turns `in` into a plain True or False", "Write lm.member(x, C)."),
    "^": (ClaimError, "`^` is not a power in Python", "Write **."),
    "sympy": (ClaimError, "sympy's functions cannot take the term `{term}`", "Write lm.sqrt, lm.abs, lm.exp, ...."),
    # numpy takes a term for one number, so np.dot(x, y) would be x*y and np.transpose(A) would be A.
    "numpy": (
        ClaimError,
        "numpy's `{detail}` cannot take the term `{term}`",
        "Write x @ y, A.T, lm.sum(x), lm.norm(x), ....",
    ),
    "assumption": (
        ClaimError,
        "`{detail}` is a question for sympy's expressions, and `{term}` is a term",
        "Write the condition, as in lm.ifelse(lm.eq(j % 2, 0), 1, 0).",
    ),
}


@protocols.refusal.provide
def refusal(term: Term, use: str, detail: str = "") -> Exception:
    error, cause, fix = _REFUSALS[use]
    cause = cause.format(term=term, detail=detail)
    return error(cause, fix) if fix else error(cause)


@protocols.guard_equality.provide
def _refuse_values(term: Term, other: object) -> None:
    """Python would take `j == 0` for False, and build a different claim without a word."""
    if isinstance(other, Term):
        numeric = {term.type.kind, other.type.kind} <= {Kind.REAL, Kind.INTEGER}
        about_values = numeric or term.has_placeholder or other.has_placeholder
    else:
        about_values = isinstance(other, numbers.Number | sympy.Basic | sympy.MatrixBase | np.ndarray | list | tuple)
    if about_values:
        raise ClaimError(
            f"Python cannot tell whether `{term}` equals `{other!s:.60}`, so ==, != and `in` do not work on terms",
            "Write lm.eq(a, b) or lm.ne(a, b), and lm.ifelse(lm.eq(j, 0), 1, 0) for a choice. "
            "`a is b` asks whether two terms are the same.",
        )


def holds_symbol_of(term: Term, expression: Any) -> bool:
    """Whether the term was built from a sympy symbol that the expression has too."""
    if not isinstance(expression, sympy.Basic):
        return False
    matrices = {symbol.name for symbol in expression.atoms(sympy.MatrixSymbol)}
    if matrices and any(isinstance(x, Variable) and x.sort == "matrix" and x.spelling in matrices for x in walk(term)):
        return True
    names = {symbol.name for symbol in expression.atoms(sympy.Symbol) if not symbol.is_Dummy}
    return bool(names) and any(is_apply(x, "assuming") and x.parts[0].spelling in names for x in walk(term))


@protocols.guard_symbols.provide
def _refuse_hidden_symbols(term: Term, patterns: tuple[Any, ...] | None) -> None:
    """sympy cannot see its symbols inside a term.

    It would sum x[j] over j as a constant, and sympy.limit would return a*p unchanged as p tends to 0.
    """
    if patterns is None:
        is_hidden = any(is_apply(node, "assuming") for node in walk(term))
    else:
        is_hidden = any(holds_symbol_of(term, pattern) for pattern in patterns)
    if is_hidden:
        raise refusal(term, "sympy")
