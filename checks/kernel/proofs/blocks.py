"""A block matrix is the sum of E @ piece @ F.T, where E and F put a piece in its place.

For the parts of one partition, E.T @ E is the identity, E.T @ F is 0, and the E @ E.T add up to the identity.
"""

from __future__ import annotations

from lemmata.theorems import Term, apply, is_apply, is_row, number

from . import normal_form
from .algebra import Algebra
from .context import Partition
from .normal_form import Form, Letter


def _embedding(algebra: Algebra, parts: Partition, place: int) -> Form:
    """The E of one part: a column of blocks, with the identity at that place and 0 elsewhere."""
    width = parts[place]

    def piece(i: int, height: Term | None) -> Term:
        if width is None:
            return number(int(i == place)) if height is None else apply("zeros", height)
        if i == place:
            return apply("row", apply("eye", width))
        return apply("row", apply("zeros", number(1) if height is None else height, width))

    atom = algebra.context.atom(apply("block", *(piece(i, height) for i, height in enumerate(parts))), kind="embedding")
    algebra.context.embeddings.setdefault(atom, (parts, place))
    return algebra.word(((atom, False),))


def joined(algebra: Algebra, left: Letter, right: Letter) -> Form | None:
    """E.T @ F is I or 0, and the last part's E @ E.T is I less those of the others. None for any other product."""
    parts, place = algebra.context.embeddings[left[0]]
    other_parts, other_place = algebra.context.embeddings[right[0]]
    if parts != other_parts or left[1] == right[1]:
        return None
    if left[1]:
        return normal_form.number(int(place == other_place))
    if place == other_place == len(parts) - 1:
        earlier = (_embedding(algebra, parts, i) for i in range(place))
        projectors = normal_form.total(algebra.times(E, algebra.transposed(E)) for E in earlier)
        return normal_form.minus(normal_form.number(1), projectors)
    return None


def _extent(algebra: Algebra, piece: Term) -> tuple[Term | None, Term | None]:
    """The height and the width of a piece, with None for a single row or column."""
    sizes = [algebra.size(size) for size in piece.shape]
    if is_row(piece):
        return None, sizes[0]
    height = sizes[0] if sizes else None
    width = sizes[1] if len(sizes) == 2 else None
    return height, width


def block(algebra: Algebra, term: Term) -> Form | None:
    """None unless the pieces line up, in two parts or more each way."""
    if algebra.context.entries or term in algebra.context.atoms:
        atom = algebra.context.atoms.get(term)
        return algebra.word(((atom, False),)) if atom in algebra.context.embeddings else None
    if not is_apply(term.parts[0], "row"):
        parts = tuple(algebra.size(piece.shape[0]) if piece.shape else None for piece in term.parts)
        pieces = (algebra.times(_embedding(algebra, parts, i), algebra.form(p)) for i, p in enumerate(term.parts))
        return normal_form.total(pieces) if parts[1:] else None
    extents = [[_extent(algebra, piece) for piece in row.parts] for row in term.parts]
    heights, widths = tuple(row[0][0] for row in extents), tuple(width for _, width in extents[0])
    if not heights[1:] or not widths[1:] or extents != [[(h, w) for w in widths] for h in heights]:
        return None
    return normal_form.total(
        algebra.product(
            _embedding(algebra, heights, i),
            algebra.transposed(algebra.form(piece)) if is_row(piece) else algebra.form(piece),
            algebra.transposed(_embedding(algebra, widths, j)),
        )
        for i, row in enumerate(term.parts)
        for j, piece in enumerate(row.parts)
    )
