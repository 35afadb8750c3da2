"""The types of linear algebra and of minimum-norm programs."""

from __future__ import annotations

from ..core.errors import ClaimError
from ..core.shapes import constant, describe, same_shape
from ..core.terms import Apply, Kind, Term, Type, apply, bare, is_apply
from .operands import SCALAR, TRUTH, Signature, broadcast, misfit, need_numbers, need_rank


def product(left: Term, right: Term) -> Type:
    need_numbers(left, right)
    if not left.shape or not right.shape:
        raise misfit(left, right, "Multiply by a scalar with *.")
    if len(right.shape) == 1 and is_apply(bare(right), "transpose"):
        raise ClaimError(
            "`x @ y.T` has two readings on vectors", "Write outer(x, y) for the matrix, or x @ y for the inner product."
        )
    if not same_shape(left.shape[-1:], right.shape[:1]):
        flipped = len(left.shape) == 2 and same_shape(left.shape[:1], right.shape[:1])
        raise misfit(left, right, "Is a transpose (.T) missing?" if flipped else "")
    return Type(Kind.REAL, left.shape[:-1] + right.shape[1:])


def matrix_map(A: Term) -> Type:
    need_rank(A, 2)
    if not same_shape(A.shape[:1], A.shape[1:]):
        raise ClaimError(f"{describe(A)}, and a square matrix is needed")
    return Type(Kind.REAL, A.shape)


def square_to(result: Type) -> Signature:
    def signature(*matrices: Term) -> Type:
        for A in matrices:
            matrix_map(A)
        broadcast(*matrices)
        return result

    return signature


def matrix_to(result: Type) -> Signature:
    def signature(A: Term) -> Type:
        need_rank(A, 2)
        return result

    return signature


def pseudo_inverse(A: Term) -> Type:
    need_rank(A, 2)
    return Type(Kind.REAL, A.shape[::-1])


def matrix_power(A: Term, exponent: Term) -> Type:
    need_rank(exponent, 0)
    return matrix_map(A)


def spectrum(A: Term) -> Type:
    return Type(Kind.REAL, matrix_map(A).shape[:1])


def singular_values(A: Term) -> Type:
    need_rank(A, 2)
    rows, columns = A.shape
    square = same_shape((rows,), (columns,))
    return Type(Kind.REAL, (rows if square else apply("min", *sorted(A.shape, key=str)),))


def order_of(p: Term | None) -> str:
    """The name of a norm: "1", "2", "inf", "fro", "nuc", or "p" for any other order."""
    if p is None:
        return "2"
    named = bare(p)
    if isinstance(named, Apply) and named.op in ("inf", "fro", "nuc"):
        return named.op
    return str(constant(p)) if constant(p) in (1, 2) else "p"


def norm(x: Term, p: Term | None = None) -> Type:
    """A scalar. The order is 1, 2, inf, "fro" or "nuc" for a matrix, and may be any p > 0 for a vector."""
    need_numbers(x)
    order = order_of(p)
    if len(x.shape) == 2 and order == "p":
        raise ClaimError(
            'the order of a matrix norm is 1, 2, inf, "fro" or "nuc"',
            "Write norm(svals(A), p) for a Schatten norm, or norm(entries(A), p).",
        )
    if len(x.shape) < 2 and order == "nuc":
        raise ClaimError(f"{describe(x)}, and the nuclear norm needs a matrix")
    if p is not None and order == "p":
        need_rank(p, 0)
        if (value := constant(p)) is not None and value <= 0:
            raise ClaimError("the order of a norm is positive", "sum(where(x != 0, 1, 0)) counts nonzeros.")
    return SCALAR


def min_norm(A: Term, b: Term, p: Term | None = None, weights: Term | None = None) -> Type:
    need_rank(A, 2)
    if p is not None and order_of(p) != "inf":
        need_rank(p, 0)
        if (value := constant(p)) is not None and value < 1:
            raise ClaimError("min_norm needs an order of 1 or more")
    for vector, size in ((b, A.shape[:1]), (weights, A.shape[1:])):
        if vector is not None:
            need_numbers(vector)
            if not same_shape(vector.shape, size):
                raise misfit(A, vector, "In min_norm(A, b, p, w), b has an entry a row and w one a column.")
    return Type(Kind.REAL, A.shape[1:])


def unique(program: Term) -> Type:
    if not is_apply(bare(program), "min_norm"):
        raise ClaimError("unique takes a program", "Write unique(min_norm(A, b, p)).")
    return TRUTH
