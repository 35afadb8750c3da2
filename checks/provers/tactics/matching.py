"""Matches patterns against terms. A pattern is a term of the claim language, and any of its variables may be bound."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from lemmata.theorems import Kind, Over, Sequence, Term, Variable, bare, same_shape, substitute, unabbreviated

Bindings = dict[str, Term]  # by the name of a variable or a size


def match(pattern: Term, term: Term, bound: Bindings) -> Bindings | None:
    """The bindings, extended so that the pattern is spelt like the term, abbreviations aside."""
    pattern = bare(pattern)
    if isinstance(pattern, Variable):
        return _bind(pattern, term, bound)
    term = bare(term)
    if _head(pattern) != _head(term):
        return None
    if isinstance(pattern, Sequence):
        return bound
    if isinstance(pattern, Over) and isinstance(term, Over):
        return _match_loop(pattern, term, bound)
    return _match_each(pattern.parts, term.parts, bound)


def _head(term: Term) -> object:
    """The operation with the number of its operands; or the value of a number, or the name of a sequence."""
    return term.__class__, term.args[0], len(term.parts)


def _match_each(patterns: Iterable[Term], terms: Iterable[Term], bound: Bindings) -> Bindings | None:
    for pattern, term in zip(patterns, terms, strict=True):
        if (extended := match(pattern, term, bound)) is None:
            return None
        bound = extended
    return bound


def _match_loop(pattern: Over, loop: Over, bound: Bindings) -> Bindings | None:
    body = substitute(pattern.body, {pattern.index.name: loop.index})
    found = _match_each((pattern.start, pattern.stop, body), (loop.start, loop.stop, loop.body), bound)
    if found is None:
        return None
    return {name: value for name, value in found.items() if value is not loop.index}


def _bind(variable: Variable, term: Term, bound: Bindings) -> Bindings | None:
    """The kind and the shape must fit. The rest of a sort, such as being semidefinite, is left to be proved."""
    if len(variable.shape) != len(term.shape) or term.type.kind not in (Kind.INTEGER, variable.type.kind):
        return None
    if (earlier := bound.get(variable.name)) is not None:
        return bound if _agree(variable, earlier, term) else None
    extended = bound | {variable.name: term}
    for size, length in zip(variable.shape, term.shape, strict=True):
        if isinstance(size, Variable) and not same_shape((extended.setdefault(size.name, length),), (length,)):
            return None
    return extended


def _agree(variable: Variable, earlier: Term, term: Term) -> bool:
    if earlier is term or unabbreviated(earlier) is unabbreviated(term):
        return True
    return variable.sort == "size" and same_shape((earlier,), (term,))


class TermIndex:
    """Terms by their head operation, so that a pattern is tried only against those that it may match."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._by_head: dict[object, list[Term]] = defaultdict(list)
        self._by_axes: dict[int, list[Term]] = defaultdict(list)
        self.places = {term: place for place, term in enumerate(dict.fromkeys(terms))}
        for term in self.places:
            self._by_head[_head(bare(term))].append(term)
            self._by_axes[len(term.shape)].append(term)

    def candidates(self, pattern: Term) -> list[Term]:
        """In the order given. For a lone variable, every number, every vector or every matrix."""
        if isinstance(pattern, Variable):
            return self._by_axes.get(len(pattern.shape), [])
        return self._by_head.get(_head(pattern), [])
