"""The types of functions, of what is asked of them, and of per-step inputs."""

from __future__ import annotations

from collections.abc import Iterator

from ..classes.declarations import CLASSES
from ..core.errors import ClaimError
from ..core.shapes import describe, same_shape
from ..core.sorts import type_of_item
from ..core.structure import Structure
from ..core.terms import Kind, Term, Type, Variable, bare, is_apply
from .operands import SCALAR, TRUTH, misfit, need_integer, need_numbers, need_rank


def is_function(term: Term) -> bool:
    return term.type.kind is Kind.FUNCTION


def pieces(F: Term) -> Iterator[Term]:
    """A sum of functions, and the functions inside it."""
    F = bare(F)
    yield F
    if not is_apply(F, "input"):
        yield from (piece for part in F.parts if is_function(part) for piece in pieces(part))


def members(F: Term) -> list[Term]:
    """The function variables, or terms of sequences of them, that a sum is made of."""
    return [piece for piece in pieces(F) if isinstance(piece, Variable) or is_apply(piece, "input")]


def declared(member: Term) -> Variable:
    """The variable that a member of a sum is, or is a term of."""
    x = bare(member.parts[0]) if is_apply(member, "input") else member
    assert isinstance(x, Variable)
    return x


def is_indicator(member: Term) -> bool:
    return CLASSES[declared(member).item_sort].is_indicator


def _need_function(F: Term) -> None:
    if not is_function(F):
        fix = "Write f[t] for one term." if F.type.kind is Kind.INPUT else 'Declare one, as in f = "convex(d)".'
        raise ClaimError(f"{describe(F)}, and a function is needed", fix)


def _need_values(F: Term) -> None:
    for member in members(F):
        CLASSES[declared(member).item_sort].oracle.need_value(member)


def _need_point(F: Term, x: Term) -> Type:
    _need_function(F)
    need_numbers(x)
    if not same_shape(F.shape, x.shape):
        raise misfit(F, x, "A function takes a vector, also in dimension 1: write f([a]).")
    return Type(Kind.REAL, x.shape)


def added(left: Term, right: Term) -> Type:
    """Two sets are refused, since the normals of their intersection need not split between them."""
    if not (is_function(left) and is_function(right)):
        raise ClaimError("a function can be added only to a function", "Write f(x) for its value.")
    if not same_shape(left.shape, right.shape):
        raise misfit(left, right)
    if sum(map(is_indicator, members(left) + members(right))) > 1:
        raise ClaimError("a sum can hold only one indicator", "Declare one indicator for the intersection.")
    return left.type


def repeated(F: Term, weight: Term | None = None) -> Type:
    """A multiple of a function, or its sum over a range."""
    if weight is not None:
        need_rank(weight, 0)
    if any(map(is_indicator, members(F))):
        raise ClaimError("an indicator cannot be scaled or summed over a range", "Add it last, as in 2*f + C.")
    return F.type


def value(F: Term, x: Term) -> Type:
    _need_point(F, x)
    _need_values(F)
    return SCALAR


def gradient(F: Term, x: Term) -> Type:
    result = _need_point(F, x)
    if any(map(is_indicator, members(F))):
        raise ClaimError("an indicator has no gradient", "Write proj(C, x), or take the gradient of the other terms.")
    for member in members(F):
        CLASSES[declared(member).item_sort].oracle.need_vector(member)
    return result


def minimiser(F: Term) -> Type:
    _need_function(F)
    _need_values(F)
    scaled = (piece for piece in pieces(F) if is_apply(piece, "mul", "div"))
    for weight in (part for piece in scaled for part in piece.parts if not is_function(part)):
        if not Structure({}).nonnegative(weight):
            raise ClaimError(
                f"the weight `{weight}` of a function that is minimised may be negative",
                f"Declare it `positive`, or write abs({weight}).",
            )
    return Type(Kind.REAL, F.shape)


def proximal(F: Term, x: Term, *step: Term) -> Type:
    minimiser(F)
    for h in step:
        need_rank(h, 0)
    if not all(CLASSES[declared(member).item_sort].is_convex for member in members(F)):
        raise ClaimError("`prox` needs a convex function", "Otherwise there may be several proximal points, or none.")
    return _need_point(F, x)


def projection(C: Term, x: Term) -> Type:
    result = _need_point(C, x)
    if members(C) != [bare(C)] or not is_indicator(bare(C)):
        raise ClaimError(f"`{C}` is not a set", 'Declare C = "indicator(d)", or write prox(f, x, h).')
    return result


def inside(x: Term, C: Term) -> Type:
    if not is_function(C):
        raise ClaimError("`in` needs a set", 'Declare C = "indicator(d)", or write the bounds out: 0 <= x <= 1.')
    projection(C, x)
    return TRUTH


def item(sequence: Term, *keys: Term) -> Type:
    if len(keys) != 1 or is_apply(keys[0], "slice"):
        raise ClaimError("a sequence takes one index", "Write g[k][i] for an entry of a term.")
    need_integer(keys[0], "a step")
    x = bare(sequence)
    assert isinstance(x, Variable)
    return type_of_item(x)


def expectation(x: Term) -> Type:
    if x.type.kind is Kind.TRUTH:
        raise ClaimError("`E` takes a number or an array", "For a probability, write E(where(condition, 1, 0)).")
    need_numbers(x)
    return Type(Kind.REAL, x.shape)
