"""Checks on recurrences: each keeps its shape, and none needs itself."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sympy.core.symbol import Str

from ..operations.operands import need_numbers
from .errors import ClaimError
from .shapes import describe, describe_shape, polynomial, same_shape
from .terms import Over, Recurrence, Sequence, Term, Variable, bare, is_apply, number, step, substitute, walk

# A sequence, one that it uses, and how many steps the term that is used lies after the one that is defined.
Lead = tuple[str, str, float]


def reference(name: str, first: Term) -> Sequence:
    if name == "t":
        raise ClaimError("`t` is the step of a sequence, so it cannot also be its name", "Rename the sequence.")
    need_numbers(first)
    return Sequence(Str(name), *first.shape)


def recurrence(name: str, start: list[Term], following: Term) -> Recurrence:
    need_numbers(*start, following)
    if any(is_apply(node, "eventually") for node in walk(*start, following)):
        raise ClaimError(f"the sequence `{name}` cannot be defined by `eventually`", "Put it in `given` or `then`.")
    for term in (*start[1:], following):
        if same_shape(start[0].shape, term.shape):
            continue
        if any("t" in size.free for size in term.shape):
            raise ClaimError(
                f"the shape of `{name}` changes with the step `t`: {describe(term)}", "Give every term one shape."
            )
        raise ClaimError(
            f"the sequence `{name}` starts as {describe_shape(start[0].shape)}, but {describe(term)}",
            "Give every term one shape: a vector of zeros is zeros(d).",
        )
    return Recurrence(Str(name), following, *start)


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


def _longest(leads: Iterable[Lead]) -> dict[tuple[str, str], float]:
    """The greatest total lead of a chain of uses from one sequence to another, by Floyd and Warshall."""
    longest: dict[tuple[str, str], float] = {}
    for name, used, lead in leads:
        longest[name, used] = max(lead, longest.get((name, used), lead))
    for via, first, last in itertools.product(dict.fromkeys(itertools.chain(*longest)), repeat=3):
        if (first, via) in longest and (via, last) in longest:
            lead = longest[first, via] + longest[via, last]
            longest[first, last] = max(lead, longest.get((first, last), lead))
    return longest


def circular_names(leads: Iterable[Lead]) -> set[str]:
    """The sequences in which a term needs itself or a later one, through uses at fixed lags."""
    return {name for (name, used), lead in _longest(leads).items() if name == used and lead >= 0}


def _bounded_names(hypotheses: Iterable[Term]) -> set[str]:
    """The variables that a hypothesis may bound from above. The greater side of an inequality is not one."""
    names: set[str] = set()
    for hypothesis in hypotheses:
        sides = list(hypothesis.parts)
        if is_apply(hypothesis, "lt", "le", "gt", "ge"):
            greater = sides[hypothesis.op in ("lt", "le")]
            if isinstance(greater, Variable):
                sides.remove(greater)
        names.update(*(side.free for side in sides))
    return names


def refuse_circles(recurrences: Mapping[str, Recurrence], hypotheses: Iterable[Term]) -> None:
    """Finds those that the indices show. Any other is an error when a run meets it."""
    uses = [(name, use) for name, definition in recurrences.items() for use in _uses(definition.next)]
    fixed = {(name, use): (name, use.name, lead) for name, use in uses if (lead := _fixed_lead(use)) is not None}
    circles = circular_names(fixed.values())
    if name := next((name for name in recurrences if name in circles), None):
        raise circular(name, "next")
    back = _longest(lead for (_, use), lead in fixed.items() if not use.is_guarded)
    bounded = _bounded_names(hypotheses)
    for name, definition in recurrences.items():
        first = len(definition.start) - 1
        parts = [("start", number(k), term) for k, term in enumerate(definition.start)]
        for key, defined, term in (*parts, ("next", step() + 1, definition.next)):
            for use in _uses(term):
                home = 0 if use.name == name else back.get((use.name, name))
                if use.is_guarded or home is None or use.term.op != "step":
                    continue
                starts = 0 if use.name == name else len(recurrences[use.name].start)
                lead = _greatest_lead(use.term.parts[1], defined, first, starts, bounded)
                if lead is not None and lead + home >= 0:
                    raise circular(name, key, use.term)


def circular(name: str, key: str = "", through: Term | None = None) -> ClaimError:
    where = "" if through is None else f", through `{through}`"
    return ClaimError(
        f"the definition of `{name}` is circular: a term needs itself or a later term{where}",
        f"`next` is {name}[t+1], and its step is always called `t`. It may use {name}[t], earlier terms, "
        f"and other sequences at t+1 if those do not use {name}[t+1].",
        key=("sequence", name, key) if key else (),
    )
