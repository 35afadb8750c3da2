"""`all` and `any` of a list, whose meaning must not depend on where they stand."""

from __future__ import annotations

from collections.abc import Sequence

from ..operations.scalar_types import mask_shape
from .substitution import over, rewrite
from .terms import Apply, Let, Term, apply, bare, is_apply, number, walk


def joined(op: str, conditions: Sequence[Term]) -> Term:
    return apply(op, *conditions) if conditions[1:] else conditions[0]


class _Item(Apply):
    """`all(x > 0)` for the item `x > 0` of a list, until it is known whether the list is read entry by entry."""


def quantified(word: str, conditions: Sequence[Term]) -> Term:
    """`all` or `any` of a list. Each item is one truth value, so the result is one, even inside `where`."""
    return joined("and" if word == "all" else "or", [*map(_one_truth, conditions)])


def _one_truth(condition: Term) -> Term:
    if is_apply(condition, "and", "or", "not"):
        return apply(condition.op, *map(_one_truth, condition.parts))
    if isinstance(condition, Let) and is_apply(bare(condition), "and", "or", "not"):
        if _one_truth(bare(condition)) is bare(condition):
            return condition
        # The body of a loop is never read entry by entry, and the abbreviation keeps its name there.
        return over("all", "j", number(0), number(1), lambda j: condition)
    if not mask_shape(condition):
        return condition
    return _Item(*apply("any" if is_apply(bare(condition), "ne") else "all", condition).args)


def explicit(term: Term) -> Term:
    """A term that may come to stand anywhere, with `all` or `any` written round each item of a list."""
    return rewrite(term, lambda node: Apply(*node.args) if isinstance(node, _Item) else node)


def in_place(term: Term) -> Term:
    """A whole term, in which the items of a list are left bare where they are one truth value anyway.

    The provers do more with `x > 0` than with `all(x > 0)`.
    """

    def with_explicit_mask(node: Term) -> Term:
        has_mask = is_apply(node, "where", "all", "any")
        return node.with_parts([explicit(node.parts[0]), *node.parts[1:]]) if has_mask else node

    if not any(isinstance(node, _Item) for node in walk(term)):
        return term
    return rewrite(rewrite(term, with_explicit_mask), lambda node: node.parts[0] if isinstance(node, _Item) else node)
