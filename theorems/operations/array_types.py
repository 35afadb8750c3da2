"""The types of the operations that build arrays and take them apart."""

from __future__ import annotations

from functools import reduce

from ..core.errors import ClaimError
from ..core.shapes import Shape, constant, same_shape
from ..core.terms import Kind, Term, Type, bare, is_apply, number
from .matrix_types import spectrum
from .operands import WORD, broadcast, misfit, need_integer, need_rank


def transpose(x: Term) -> Type:
    need_rank(x, 1, 2)
    return Type(Kind.REAL, x.shape[::-1])


def literal(*items: Term) -> Type:
    for item in items:
        need_rank(item, 0, 1)
        if not same_shape(items[0].shape, item.shape):
            raise misfit(items[0], item, "The rows of a matrix have one length; block([x, y]) joins vectors.")
    return Type(Kind.REAL, (number(len(items)), *items[0].shape))


def slice_ends(*ends: Term) -> Type:
    for end in ends:
        if not is_apply(end, "open"):
            need_integer(end, "the end of a slice")
            if (constant(end) or 0) < 0:
                raise ClaimError("indices do not count from the end", "Write x[0:n - 1] for x[:-1].")
    return WORD


def index(base: Term, *keys: Term) -> Type:
    need_rank(base, *range(len(keys), 3))
    shape = []
    for key, size in zip(keys, base.shape, strict=False):
        if is_apply(key, "slice"):
            low, high = key.parts
            high = size if is_apply(high, "open") else high
            shape.append(high if is_apply(low, "open") else high - low)
        else:
            need_integer(key, "an index")
    return Type(Kind.REAL, (*shape, *base.shape[len(keys) :]))


def filled(*sizes: Term) -> Type:
    for size in sizes:
        need_integer(size, "a size")
    return Type(Kind.REAL, sizes)


def identity(size: Term) -> Type:
    return filled(size, size)


def diag(x: Term) -> Type:
    need_rank(x, 1, 2)
    return Type(Kind.REAL, x.shape * 2) if len(x.shape) == 1 else spectrum(x)


def outer(left: Term, right: Term) -> Type:
    need_rank(left, 1)
    need_rank(right, 1)
    return Type(Kind.REAL, left.shape + right.shape)


def kron(left: Term, right: Term) -> Type:
    need_rank(left, 1, 2)
    need_rank(right, len(left.shape))
    return Type(Kind.REAL, tuple(a * b for a, b in zip(left.shape, right.shape, strict=True)))


def hadamard(left: Term, right: Term) -> Type:
    need_rank(left, 1, 2)
    need_rank(right, len(left.shape))
    return Type(Kind.REAL, broadcast(left, right))


def entries(x: Term) -> Type:
    need_rank(x, 1, 2)
    return Type(Kind.REAL, (reduce(Term.__mul__, x.shape),))


def is_row(piece: Term) -> bool:
    """In a block matrix a vector is a column, and its transpose a row."""
    return len(piece.shape) == 1 and is_apply(bare(piece), "transpose")


def as_column(value: Term) -> Term:
    """The same value, fit to stand for a term that is not a row."""
    return as_column(bare(value).parts[0]) if is_row(value) else value


def _as_block(piece: Term) -> Shape:
    need_rank(piece, 0, 1, 2)
    one = number(1)
    if is_row(piece):
        return (one, *piece.shape)
    return (*piece.shape, one, one)[:2]  # a scalar is 1 × 1, and a vector a column


def _total(sizes: list[Term]) -> Term:
    return reduce(Term.__add__, sizes)


def block(*rows: Term) -> Type:
    """A vector, of pieces end to end; or a matrix, of rows of blocks whose heights and total widths agree."""
    if not any(is_apply(row, "row") for row in rows):
        for piece in rows:
            need_rank(piece, 0, 1)
        return Type(Kind.REAL, (_total([piece.shape[0] if piece.shape else number(1) for piece in rows]),))
    heights, widths = [], []
    for row in rows:
        if not is_apply(row, "row") or not row.parts:
            raise ClaimError("each row of a block matrix is a list", "Write block([[A, B], [C, D]]).")
        for piece in row.parts:
            if not same_shape(_as_block(piece)[:1], _as_block(row.parts[0])[:1]):
                raise misfit(row.parts[0], piece, "In a block matrix x is a column, and x.T a row.")
        heights.append(_as_block(row.parts[0])[0])
        widths.append(_total([_as_block(piece)[1] for piece in row.parts]))
        if not same_shape((widths[0],), (widths[-1],)):
            raise ClaimError(f"one row of blocks is {widths[0]} wide, and another {widths[-1]}")
    return Type(Kind.REAL, (_total(heights), widths[0]))
