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


def _is_entrywise(part: Term) -> bool:
    """A comparison that is false as soon as it is false in one entry."""
    return is_apply(part, *COMPARISONS) and part.op != "ne"


def _false_conjunct(evaluator: Evaluator, place: Place) -> Place | None:
    for links in chains(tuple(conjuncts(place.part))):
        for link in links:
            if _is(evaluator, link, place.scope, FALSE):
                return replace(place, part=link, chain=tuple(links) if len(links) > 1 else ())
    return None


def _false_index(evaluator: Evaluator, place: Place, part: Over) -> Place | None:
    for index in range(*evaluator.integers((part.start, part.stop), place.scope)[0]):
        inner = Scope(place.scope, part.index.name, index)
        if _is(evaluator, part.body, inner, FALSE):
            return Place(bare(part.body), inner, place.indices | {part.index.name: index})
    return None


def _inside(evaluator: Evaluator, place: Place) -> Place | None:
    """The place one level down that makes this one false, if there is one."""
    part = place.part
    if is_apply(part, "and"):
        return _false_conjunct(evaluator, place)
    if isinstance(part, Over) and part.op == "all":
        return _false_index(evaluator, place, part)
    if is_apply(part, "if"):
        condition, then, otherwise = part.parts
        return replace(place, part=bare(then if _is(evaluator, condition, place.scope, TRUE) else otherwise))
    if is_apply(part, "or") and len(part.parts) == 2 and is_apply(bare(part.parts[0]), "not"):
        # An implication, whose premise is true here.
        return replace(place, part=bare(part.parts[1]))
    if is_apply(part, "all") and _is_entrywise(comparison := bare(part.parts[0])):
        return replace(place, part=comparison)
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
    if _is_entrywise(place.part):
        return replace(place, entry=_first_entry(evaluator, place.part, place.scope))
    return place
