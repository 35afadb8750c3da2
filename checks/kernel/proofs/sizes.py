"""What the kernel checks before it relies on the shape of a term.

The rules take a term's type for the shape of its value. That is right if every size in it has a value, and if the
sizes that the type checker took for equal are equal. A size can come from a part that is never evaluated, such as a
branch that is not taken or the first term of a sequence. So each must have a value wherever the hypotheses hold.
"""

from __future__ import annotations

from lemmata.theorems import Number, Over, Sequence, Term, Variable, bare, matched_sizes, substitute

from .algebra import Algebra
from .forms import RefusalError
from .sums import from_zero


def need_sound_shapes(algebra: Algebra, term: Term) -> None:
    """Of the term, of its parts, and of the sequences that it uses."""
    ground, met = algebra.ground, set[Term]()
    stack = [term]
    while stack:
        if (node := stack.pop()) in met or node in ground.well_shaped:
            continue
        met.add(node)
        for size in node.shape:
            _need_value(algebra, size)
        if any(part.shape for part in node.parts) or node.type.shape:
            _need_equal(algebra, matched_sizes(node))
        if isinstance(node, Over):
            stack += [node.start, node.stop, from_zero(algebra, node)[2]]
        elif isinstance(node, Sequence):
            stack += (terms := defining_terms(algebra, node.name))
            _need_equal(algebra, [pair for own in terms for pair in zip(node.shape, own.shape, strict=True)])
        else:
            stack += node.parts
    ground.well_shaped |= met


def defining_terms(algebra: Algebra, name: str) -> list[Term]:
    """The first terms of a sequence, and then any later one."""
    recurrence = algebra.ground.statement.sequences[name]
    later = algebra.ground.index(frozenset()) + (len(recurrence.start) - 1)
    return [*recurrence.start, substitute(recurrence.next, {"t": later})]


def _need_equal(algebra: Algebra, pairs: list[tuple[Term, Term]]) -> None:
    for left, right in pairs:
        if algebra.form(left) != algebra.form(right):
            raise RefusalError(f"the sizes `{left}` and `{right}` are not plainly equal")


def _need_value(algebra: Algebra, size: Term) -> None:
    from .conditions import conditions

    if isinstance(bare(size), Number | Variable):
        return
    for condition in conditions(algebra, size):
        if not _follows_from_hypotheses(algebra, condition):
            raise RefusalError(f"the size `{size}` has a value only if `{condition}`")


def _follows_from_hypotheses(algebra: Algebra, condition: Term) -> bool:
    from .knowledge import Knowledge
    from .rules import hypotheses

    ground = algebra.ground
    if ground.given is None:
        # A hypothesis whose own sizes need another one is refused meanwhile, and so left out.
        ground.given = Knowledge(algebra, ())
        ground.given = Knowledge(algebra, hypotheses(algebra))
    return ground.given.shows(condition)
