"""Builds terms and takes them apart as they are written, with no normalisation: loops, and entries of vectors."""

from __future__ import annotations

from collections.abc import Callable

from sympy.core.symbol import Str

from lemmata.theorems import (
    COMPARISONS,
    OPERATIONS,
    Apply,
    Over,
    Term,
    Variable,
    apply,
    bare,
    is_apply,
    mask_shape,
    number,
    substitute,
)

from .algebra import Algebra
from .refusals import RefusalError


def defined(term: Term) -> Term:
    return apply("defined", term)


def equal(left: Term, right: object) -> Term:
    return apply("eq", left, right)


def over(op: str, index: Variable, length: Term, body: Term) -> Over:
    """The loop `op(body for index in range(length))`."""
    return Over(Str(op), index, number(0), length, body)


def from_zero(algebra: Algebra, loop: Over) -> tuple[Variable, Term, Term]:
    """The index, length and body of the same loop, counted from 0."""
    index, shifted = algebra.context.index(loop.free), loop.start is not number(0)
    body = substitute(loop.body, {loop.index.name: loop.start + index if shifted else index})
    return index, loop.stop - loop.start if shifted else loop.stop, body


def along(algebra: Algebra, op: str, term: Term, length: Term, body: Callable[[Term], Term]) -> Over:
    """A loop over a length, with an index that is not free in the term."""
    index = algebra.context.index(term.free | length.free)
    return over(op, index, length, body(index))


def is_entrywise(term: Term) -> bool:
    if not isinstance(term, Apply) or len(term.shape) != 1:
        return False
    return OPERATIONS[term.op].entrywise or term.op in ("where", "if", "min", "max")


def entry(term: Term, index: Term) -> Term:
    """One entry of a vector, with the index moved through entrywise operations.

    It stays outside `a if c else b`, which has a value only if every entry of its branch has one.
    """
    if not term.shape:
        return term
    if not is_entrywise(inner := bare(term)) or is_apply(inner, "if"):
        return term[index]
    return entry_by_parts(inner, index)


def entry_by_parts(inner: Term, index: Term) -> Term:
    """An entrywise operation, applied to one entry of each operand."""
    if is_apply(inner, "where", "if"):
        test = masked(inner.parts[0], index) if inner.op == "where" else inner.parts[0]
        return apply("if", test, *(entry(part, index) for part in inner.parts[1:]))
    return apply("mul" if inner.op == "hadamard" else inner.op, *(entry(part, index) for part in inner.parts))


def masked(condition: Term, index: Term) -> Term:
    """One entry of a condition that is read entry by entry."""
    condition = bare(condition)
    if len(mask_shape(condition)) == 2:
        raise RefusalError("a condition on the entries of a matrix")
    if is_apply(condition, *COMPARISONS):
        return condition.with_parts(entry(part, index) for part in condition.parts)
    if is_apply(condition, "and", "or", "not"):
        return condition.with_parts(masked(part, index) for part in condition.parts)
    return condition
