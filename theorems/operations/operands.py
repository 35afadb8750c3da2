"""What an operation may ask of its operands, and the message when they do not fit."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..core.errors import ClaimError
from ..core.shapes import Shape, describe, same_shape
from ..core.terms import Kind, Term, Type

Signature = Callable[..., Type]
SCALAR = Type(Kind.REAL)
TRUTH = Type(Kind.TRUTH)
WORD = Type(Kind.WORD)


_NOT_A_NUMBER = {
    Kind.TRUTH: "To count a condition, write where(condition, 1, 0).",
    Kind.SEQUENCE: "Write x[k] for one term of a sequence, or limit(x).",
    Kind.FUNCTION: "Write f(x) for its value. Functions can be added, and multiplied or divided by a number.",
    Kind.INPUT: "Write g[t] for one term.",
    Kind.INFINITE: "inf can be the order of a norm, one side of a comparison, or in min(x, inf) or max(x, -inf).",
    Kind.WORD: "",
}


def need_numbers(*terms: Term) -> None:
    for term in terms:
        if term.type.kind in _NOT_A_NUMBER:
            raise ClaimError(f"{describe(term)}, and a number is needed", _NOT_A_NUMBER[term.type.kind])


def need_truths(*terms: Term) -> None:
    for term in terms:
        if term.type.kind is not Kind.TRUTH:
            raise ClaimError(f"{describe(term)}, and a truth value is needed", "Compare it with something.")


def need_integer(term: Term, role: str) -> None:
    if term.type != Type(Kind.INTEGER):
        raise ClaimError(
            f"{role} must be an integer, and `{term}` need not be one",
            "Declare the variable `natural` or `integer`, or round with floor(...).",
        )


def need_rank(term: Term, *ranks: int) -> None:
    need_numbers(term)
    if len(term.shape) not in ranks:
        wanted = " or ".join(("a scalar", "a vector", "a matrix")[rank] for rank in ranks)
        raise ClaimError(f"{describe(term)}, and {wanted} is needed")


def wrong_count(word: str, parameters: Iterable[str], count: int) -> ClaimError:
    given = "1 argument" if count == 1 else f"{count} arguments"
    return ClaimError(f"`{word}` cannot take {given}", f"Write {word}({', '.join(parameters)}).")


def misfit(left: Term, right: Term, fix: str = "") -> ClaimError:
    return ClaimError(f"the shapes do not fit: {describe(left)}, and {describe(right)}", fix)


def ambiguous(what: str, fix: str) -> ClaimError:
    return ClaimError(f"{what} has two readings on a matrix", fix)


def has_matrix(*terms: Term) -> bool:
    return any(len(term.shape) == 2 for term in terms)


def broadcast(*terms: Term) -> Shape:
    need_numbers(*terms)
    arrays = [term for term in terms if term.shape]
    for other in arrays[1:]:
        if not same_shape(arrays[0].shape, other.shape):
            raise misfit(arrays[0], other)
    return arrays[0].shape if arrays else ()
