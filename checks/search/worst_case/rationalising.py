"""A nearby statement with rational coefficients, for a program that only looks for a worst case."""

from __future__ import annotations

from dataclasses import replace

from sympy.core.symbol import Str

from lemmata.theorems import (
    TRANSCENDENTAL,
    Kind,
    Recurrence,
    Statement,
    Term,
    apply,
    constant,
    is_apply,
    number,
    rewrite,
)

_IRRATIONAL = ("sqrt", "pi", *TRANSCENDENTAL)
_PLACES = 30


def _may_be_irrational(term: Term) -> bool:
    if is_apply(term, "pow"):
        return term.parts[1].type.kind is not Kind.INTEGER and constant(term) is None
    return is_apply(term, *_IRRATIONAL)


def rationalised(statement: Statement) -> Statement | None:
    """Rounds the irrational numbers that depend on no vector, function or input. None if there are none."""
    numbers = {name for name, x in statement.universals.items() if not x.shape} | {"t"}
    bound = {term.name for term in statement.terms if getattr(term, "sort", "") == "index"}
    scale = number(10**_PLACES)

    def rounded(term: Term) -> Term:
        if term.shape or not _may_be_irrational(term) or not statement.depends_on(term) <= numbers | bound:
            return term
        # An offset that is not a short fraction keeps a rational value off the jump of `floor`.
        return apply("floor", term * scale + number(1) / 7) / scale

    if all(rounded(term) is term for term in statement.terms):
        return None
    sequences = {
        name: Recurrence(Str(name), *(rewrite(part, rounded) for part in recurrence.parts))
        for name, recurrence in statement.sequences.items()
    }
    given = tuple(rewrite(term, rounded) for term in statement.given)
    return replace(statement, given=given, then=rewrite(statement.then, rounded), sequences=sequences)
