"""What the kernel checks before it relies on the shape of a term.

The rules take a term's type for the shape of its value. That is right if every size in it is a whole number, and if
the sizes that the type checker took for equal are equal. A size that is evaluated with its term has a value where the
term has one. But an array may take its size from a part that is not evaluated: a branch that is not taken, the body
of an empty sum, or the first term of a sequence. Such a size must have a value wherever the hypotheses hold.
"""

from __future__ import annotations

from lemmata.theorems import (
    Kind,
    Number,
    Over,
    Sequence,
    Term,
    Variable,
    bare,
    is_apply,
    matched_sizes,
    substitute,
    variable,
    walk,
)

from .algebra import Algebra
from .refusals import RefusalError
from .syntax import from_zero


def need_sound_shapes(algebra: Algebra, term: Term) -> None:
    """Of the term, of its parts, and of the sequences that it uses."""
    context, met = algebra.context, set[tuple[Term, bool]]()
    stack = [(term, False)]
    while stack:
        if (visit := stack.pop()) in met or visit in context.well_shaped:
            continue
        met.add(visit)
        node, is_lent = visit
        if is_lent or isinstance(node, Sequence):
            for size in node.shape:
                _need_value(algebra, size)
        _need_equal(algebra, matched_sizes(node))
        parts = list(node.parts)
        if isinstance(node, Over):
            parts = [node.start, node.stop, from_zero(algebra, node)[2]]
        elif isinstance(node, Sequence):
            parts = defining_terms(algebra, node.name)
            _need_equal(algebra, [pair for part in parts for pair in zip(node.shape, part.shape, strict=True)])
        stack += [(part, _lends_sizes(node, is_lent)) for part in parts]
    context.well_shaped |= met


def _is_scalar(term: Term) -> bool:
    return not term.shape and term.type.kind in (Kind.REAL, Kind.INTEGER)


def _lends_sizes(term: Term, is_lent: bool) -> bool:
    """Whether the sizes of the term's parts may be used where those parts are not evaluated."""
    if is_apply(term, "where", "all", "any"):
        return True
    if _is_scalar(term):
        return False
    return is_lent or (bool(term.shape) and (isinstance(term, Over | Sequence) or is_apply(term, "if")))


def defining_terms(algebra: Algebra, name: str) -> list[Term]:
    """The first terms of a sequence, and then any later one."""
    recurrence = algebra.context.statement.sequences[name]
    later = algebra.context.index(frozenset()) + (len(recurrence.start) - 1)
    return [*recurrence.start, substitute(recurrence.next, {"t": later})]


def need_sound_joins(algebra: Algebra, term: Term) -> None:
    """For a term whose shape only the type of a part gives, since that part may not be evaluated.

    A slice that ends before it starts is empty, and its type has a negative size. Only if none is negative do they add.
    That is no condition for a value: a true term is taken to meet its conditions, and neither a hypothesis nor the
    argument of a lemma vouches for a part that it does not evaluate. So it must follow from the hypotheses.
    """
    for size in _joined_sizes(algebra, term):
        _need_value(algebra, size)
        if not algebra.follows_from_hypotheses(size >= 0):
            raise RefusalError(f"the size `{size}` may be negative")


def _joined_sizes(algebra: Algebra, term: Term) -> list[Term]:
    """The sizes that the term's own may be a sum or a product of, but for those that move with an inner index."""
    met, stack, sizes = {term}, [term], dict[Term, None]()
    while stack:
        node = stack.pop()
        if is_apply(node, "block", "row", "kron", "entries"):
            sizes |= dict.fromkeys(size for piece in node.parts for size in piece.shape)
        parts = algebra.context.statement.sequences[node.name].parts if isinstance(node, Sequence) else node.parts
        stack += [part for part in parts if part not in met and not _is_scalar(part)]
        met.update(parts)
    outer = term.free.union(algebra.context.statement.universals)
    return [size for size in sizes if not _has_free_index(size, outer)]


def _has_free_index(size: Term, outer: frozenset[str]) -> bool:
    """An index that a range inside the size binds does not make it move."""
    unbound = size.free - outer
    return any(isinstance(x, Variable) and x.sort == "index" and x.name in unbound for x in walk(size))


def _need_equal(algebra: Algebra, pairs: list[tuple[Term, Term]]) -> None:
    """Sizes are equal if their normal forms are."""
    for left, right in pairs:
        if algebra.form(left) == algebra.form(right):
            continue
        # With each size as a natural number plus 1, it is plain that min(d, n*d) is d.
        sizes = (x for x in walk(left, right) if isinstance(x, Variable) and x.sort == "size")
        shifted = {x.name: variable(f"{x.name}#less", "natural") + 1 for x in sizes}
        if algebra.form(substitute(left, shifted)) != algebra.form(substitute(right, shifted)):
            raise RefusalError(f"the sizes `{left}` and `{right}` are not plainly equal")


def _need_value(algebra: Algebra, size: Term) -> None:
    """The size is an integer that is defined wherever the hypotheses hold."""
    context = algebra.context
    if isinstance(bare(size), Number | Variable):
        return
    if not context.is_whole(size):
        raise RefusalError(f"the size `{size}` may not be an integer")
    if size in context.open_sizes:
        raise RefusalError(f"the size `{size}` depends on an array of that size")
    context.open_sizes.add(size)
    try:
        needs = algebra.conditions(size)
    finally:
        context.open_sizes.remove(size)
    for condition in needs:
        if not algebra.follows_from_hypotheses(condition):
            raise RefusalError(f"the size `{size}` has a value only if `{condition}`")
