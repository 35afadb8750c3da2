"""The types of arithmetic, comparisons, logic and choices."""

from __future__ import annotations

from ..core.errors import ClaimError
from ..core.shapes import Shape, constant, describe_shape, same_shape
from ..core.terms import Kind, Term, Type, bare, is_apply
from . import function_types
from .function_types import is_function
from .operands import (
    SCALAR,
    TRUTH,
    Signature,
    ambiguous,
    broadcast,
    has_matrix,
    need_integer,
    need_numbers,
    need_rank,
    need_truths,
)

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


_SCALAR_AS_MATRIX = "Write c*eye(n) for a multiple of the identity, or c*ones(n, d) for every entry."


def _kind(*terms: Term) -> Kind:
    return Kind.INTEGER if all(term.type == Type(Kind.INTEGER) for term in terms) else Kind.REAL


def _alike(what: str, fix: str, *terms: Term) -> Type:
    """Entry by entry. The only scalar that means one thing beside a matrix is 0."""
    if has_matrix(*terms) and any(not term.shape and constant(term) != 0 for term in terms):
        need_numbers(*terms)
        raise ambiguous(what, fix)
    return Type(_kind(*terms), broadcast(*terms))


def addition(left: Term, right: Term) -> Type:
    return function_types.added(left, right) if is_function(left) or is_function(right) else subtraction(left, right)


def subtraction(left: Term, right: Term) -> Type:
    return _alike("adding a scalar", _SCALAR_AS_MATRIX, left, right)


def negation(x: Term) -> Type:
    if x.type.kind is not Kind.INFINITE:
        need_numbers(x)
    return x.type


def multiplication(left: Term, right: Term) -> Type:
    if is_function(left) or is_function(right):
        F, weight = (left, right) if is_function(left) else (right, left)
        return function_types.repeated(F, weight)
    if left.shape and right.shape and has_matrix(left, right):
        raise ambiguous("`*`", "Write A @ B for the matrix product, or hadamard(A, B) entry by entry.")
    return Type(_kind(left, right), broadcast(left, right))


def division(left: Term, right: Term) -> Type:
    if is_function(left):
        return function_types.repeated(left, right)
    if right.shape and has_matrix(left, right):
        raise ambiguous("`/`", "Write A @ inv(B) for the inverse, or entries(A) / entries(B).")
    return Type(Kind.REAL, broadcast(left, right))


def entrywise(name: str, on_matrices: str = "", *, integer: bool | None = False) -> Signature:
    """`integer` says whether a scalar result is an integer; None means that it follows the operands."""

    def signature(*terms: Term) -> Type:
        if has_matrix(*terms):
            need_numbers(*terms)
            fix = f"Write {on_matrices}, or use" if on_matrices else "Use"
            raise ambiguous(f"`{name}`", f"{fix} entries(A), the vector of its entries.")
        shape = broadcast(*terms)
        if integer is None:
            return Type(_kind(*terms), shape)
        return Type(Kind.INTEGER if integer and not shape else Kind.REAL, shape)

    return signature


def power(base: Term, exponent: Term) -> Type:
    """2**k has the type of an integer, so that it can be an index or a size. Where k is negative, it is not whole."""
    on_matrices = "mpow(A, k) or inv(A) for a matrix power, hadamard(A, A) for squares"
    is_negative = (constant(exponent) or 0) < 0
    return entrywise("**", on_matrices, integer=False if is_negative else None)(base, exponent)


def infinity_sign(term: Term) -> int:
    """1 for inf, -1 for -inf, and 0 for any other term."""
    if term.type.kind is not Kind.INFINITE:
        return 0
    return -infinity_sign(bare(term).parts[0]) if is_apply(bare(term), "neg") else 1


def extremum(name: str) -> Signature:
    neutral = 1 if name == "min" else -1

    def signature(*terms: Term) -> Type:
        if len(terms) == 1:
            return reduction(*terms)
        finite = [term for term in terms if infinity_sign(term) != neutral]
        return entrywise(name, integer=None)(*(finite or terms))

    return signature


def reduction(x: Term) -> Type:
    need_rank(x, 1, 2)
    return SCALAR


def _finite(left: Term, right: Term) -> list[Term]:
    return [side for side in (left, right) if not infinity_sign(side)] or [left]


def ordering(left: Term, right: Term) -> Type:
    if has_matrix(left, right):
        need_numbers(left, right)
        raise ambiguous(
            "an inequality", "Write is_psd(A) or loewner(A, B) (A below B), or compare entries(A) entry by entry."
        )
    broadcast(*_finite(left, right))
    return TRUTH


def equality(left: Term, right: Term) -> Type:
    _alike("comparing with a scalar", _SCALAR_AS_MATRIX, *_finite(left, right))
    return TRUTH


def connective(*terms: Term) -> Type:
    need_truths(*terms)
    return TRUTH


def mask_shape(condition: Term) -> Shape:
    """The shape of a condition that is read entry by entry, inside `where`, `all` or `any`."""
    need_truths(condition)
    condition = bare(condition)
    if is_apply(condition, *COMPARISONS):
        return broadcast(*_finite(*condition.parts))
    if not is_apply(condition, "and", "or", "not"):
        return ()
    shapes = [shape for part in condition.parts if (shape := mask_shape(part))]
    if not all(same_shape(shapes[0], shape) for shape in shapes):
        raise ClaimError(f"the parts of `{condition}` compare arrays of different shapes")
    return shapes[0] if shapes else ()


def quantifier(condition: Term) -> Type:
    mask_shape(condition)
    return TRUTH


def conditional(condition: Term, chosen: Term, otherwise: Term) -> Type:
    need_truths(condition)
    if chosen.type.kind is Kind.TRUTH:
        return connective(chosen, otherwise)
    return _alike("a scalar branch", _SCALAR_AS_MATRIX, chosen, otherwise)


def where(condition: Term, chosen: Term, otherwise: Term) -> Type:
    need_numbers(chosen, otherwise)
    mask, branches = mask_shape(condition), conditional(condition, chosen, otherwise)
    if mask and branches.shape and not same_shape(mask, branches.shape):
        raise ClaimError(
            f"the condition is on {describe_shape(mask)}, and a choice is {describe_shape(branches.shape)}"
        )
    return Type(Kind.REAL, mask) if mask else branches


def root(coefficients: Term, position: Term) -> Type:
    need_rank(coefficients, 1)
    need_integer(position, "the index of a root")
    return SCALAR
