"""Finds where a false conclusion fails: in which part, at which index of a range, and in which entry."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from lemmata.numerics import FALSE, TRUE, Evaluator, Scope, faults_of, logic
from lemmata.theorems import COMPARISONS, Let, Over, Term, bare, chains, conjuncts, is_apply, walk


@dataclass(frozen=True)
class Place:
    """`part` is false in `scope`, and that makes the conclusion false."""

    part: Term
    scope: Scope
    indices: dict[str, int] = field(default_factory=dict)  # of the ranges around the part
    chain: tuple[Term, ...] = ()  # the links of a < b <= c, if the part is one of them
    entry: tuple[int, ...] = ()


def _is(evaluator: Evaluator, term: Term, scope: Scope, state: int) -> bool:
    value = evaluator.value(term, scope)
    return value.fault is None and bool(value.data[0] == state)


def _first_entry(evaluator: Evaluator, condition: Term, scope: Scope) -> tuple[int, ...]:
    truth = logic.mask(evaluator, condition, scope)
    found = np.argwhere(((truth.data == FALSE) & (faults_of(truth) == 0))[..., 0])
    return tuple(map(int, found[0])) if len(found) else ()


def _inside(evaluator: Evaluator, place: Place) -> Place | None:
    part, scope = place.part, place.scope
    if is_apply(part, "and"):
        for links in chains(tuple(conjuncts(part))):
            for link in links:
                if _is(evaluator, link, scope, FALSE):
                    return replace(place, part=link, chain=tuple(links) if links[1:] else ())
    elif isinstance(part, Over) and part.op == "all":
        for index in range(*evaluator.integers((part.start, part.stop), scope)[0]):
            if _is(evaluator, part.body, inner := Scope(scope, part.index.name, index), FALSE):
                return Place(bare(part.body), inner, place.indices | {part.index.name: index})
    elif is_apply(part, "if"):
        return replace(place, part=bare(part.parts[1 if _is(evaluator, part.parts[0], scope, TRUE) else 2]))
    elif is_apply(part, "or") and len(part.parts) == 2 and is_apply(bare(part.parts[0]), "not"):
        # An implication, whose premise is true here.
        return replace(place, part=bare(part.parts[1]))
    elif is_apply(part, "all") and is_apply(inner_part := bare(part.parts[0]), *COMPARISONS) and inner_part.op != "ne":
        return replace(place, part=inner_part)
    return None


def locate(evaluator: Evaluator, conclusion: Term) -> Place:
    """Call it inside the evaluator's arithmetic."""
    place = Place(bare(conclusion), evaluator.root)
    while inner := _inside(evaluator, place):
        place = inner
    # A family's formula for `x in C` stands under those words, and means nothing to the claim's author.
    for node in walk(conclusion):
        if isinstance(node, Let) and not node.name.isidentifier() and place.part in conjuncts(node):
            return Place(node, place.scope, place.indices)
    if is_apply(place.part, "all"):
        return replace(place, entry=_first_entry(evaluator, place.part.parts[0], place.scope))
    if is_apply(place.part, *COMPARISONS) and place.part.op != "ne":
        return replace(place, entry=_first_entry(evaluator, place.part, place.scope))
    return place
