"""Refuses on loading the circular definitions that the indices show.

The evaluator and the kernel do not count on it: they look for circles themselves.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..core.recurrences import circular, circular_names, longest_leads
from ..core.shapes import polynomial
from ..core.statement import refuse_circles
from ..core.substitution import substitute
from ..core.terms import Over, Recurrence, Sequence, Term, Variable, bare, is_apply, number, step, walk


class _Use(NamedTuple):
    term: Term  # a term of a sequence, or its limit
    is_guarded: bool  # it stands under a condition, or in a range that is empty at some steps

    @property
    def name(self) -> str:
        return str(bare(self.term.parts[0]).name)


def _uses(term: Term) -> Iterator[_Use]:
    """A range is read at its last index."""
    seen: set[_Use] = set()
    stack = [(term, False)]
    while stack:
        node, is_guarded = stack.pop()
        if (use := _Use(node := bare(node), is_guarded)) in seen:
            continue
        seen.add(use)
        if is_apply(node, "step", "limit", "converges"):
            yield use
        if isinstance(node, Over):
            last = substitute(node.body, {node.index.name: node.stop - 1})
            may_be_skipped = node.op in ("all", "any") or "t" in node.start.free | node.stop.free
            stack += [(node.start, is_guarded), (node.stop, is_guarded), (last, is_guarded or may_be_skipped)]
        elif is_apply(node, "if", "where", "and", "or"):
            stack += [(node.parts[0], is_guarded), *((part, True) for part in node.parts[1:])]
        elif not isinstance(node, Sequence | Variable):
            stack += [(part, is_guarded) for part in node.parts]


def _fixed_lead(use: _Use) -> float | None:
    """How far past t + 1 it lies, if that is the same at every step."""
    if use.term.op != "step":
        return math.inf
    lead = polynomial(use.term.parts[1] - step() - 1)
    return int(lead) if lead.is_Integer else None


def _greatest_lead(index: Term, defined: Term, first: int, starts: int, bounded: set[str]) -> float | None:
    """How far an index can lie past that of the term that is being defined, where its polynomial shows that.

    `first` is the first step, and `starts` the number of first terms of the sequence that is indexed. A size or a
    natural number can be large, unless it is named in `bounded`.
    """
    if (fixed := polynomial(index)).is_Integer and fixed < starts:
        return None
    lead, t = polynomial(index - defined), polynomial(step())
    variables = (x for x in walk(index) if isinstance(x, Variable) and x.name not in bounded)
    counts = {polynomial(x) for x in variables if x.sort in ("natural", "size")}
    if lead.free_symbols == {t} and lead.as_poly(t).LC() > 0:
        return math.inf
    if (at_first := lead.xreplace({t: polynomial(number(first))}).expand()).is_Integer:
        return int(at_first)
    growing = all(c > 0 for monomial, c in at_first.as_coefficients_dict().items() if monomial != 1)
    return math.inf if growing and at_first.free_symbols <= counts else None


def _bounded_names(hypotheses: Iterable[Term]) -> set[str]:
    """The variables that a hypothesis may bound from above. The greater side of an inequality is not one."""
    names: set[str] = set()
    for hypothesis in hypotheses:
        sides = list(hypothesis.parts)
        if is_apply(hypothesis, "lt", "le", "gt", "ge"):
            greater = sides[1] if hypothesis.op in ("lt", "le") else sides[0]
            if isinstance(greater, Variable):
                sides.remove(greater)
        names.update(*(side.free for side in sides))
    return names


@refuse_circles.provide
def _refuse_circles(recurrences: Mapping[str, Recurrence], hypotheses: Iterable[Term]) -> None:
    uses = [(name, use) for name, definition in recurrences.items() for use in _uses(definition.next)]
    fixed = {(name, use): (name, use.name, lead) for name, use in uses if (lead := _fixed_lead(use)) is not None}
    circles = circular_names(fixed.values())
    for name in recurrences:
        if name in circles:
            raise circular(name, "next")
    back = longest_leads(lead for (_, use), lead in fixed.items() if not use.is_guarded)
    bounded = _bounded_names(hypotheses)
    for name, definition in recurrences.items():
        first = len(definition.start) - 1
        for key, defined, use in _sure_uses(definition):
            home = 0 if use.name == name else back.get((use.name, name))
            if home is None:
                continue
            starts = 0 if use.name == name else len(recurrences[use.name].start)
            lead = _greatest_lead(use.term.parts[1], defined, first, starts, bounded)
            if lead is not None and lead + home >= 0:
                raise circular(name, key, use.term)


def _sure_uses(definition: Recurrence) -> Iterator[tuple[str, Term, _Use]]:
    """Each term of a sequence that a definition always reads, with the key and the index of the term that reads it."""
    starts = [("start", number(k), term) for k, term in enumerate(definition.start)]
    for key, defined, term in (*starts, ("next", step() + 1, definition.next)):
        for use in _uses(term):
            if use.term.op == "step" and not use.is_guarded:
                yield key, defined, use
