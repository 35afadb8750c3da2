"""The cases of a statement at fixed sizes or steps, which are what a partial proof is about."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from functools import cache

from lemmata.theorems import (
    ClaimError,
    Let,
    Recurrence,
    Sequence,
    Statement,
    Term,
    as_word,
    assemble,
    number,
    recurrence,
    reference,
    rewrite,
)

_LEAST = {"size": 1, "natural": 0}


def specialised(statement: Statement, values: Mapping[str, int]) -> Statement:
    """The statement with some of its sizes or steps fixed. Each becomes an abbreviation of its value."""
    for name, value in values.items():
        x = statement.universals.get(name)
        # `t` is also the step of each recurrence.
        if x is None or x.sort not in _LEAST or name == "t" or type(value) is not int or value < _LEAST[x.sort]:
            raise ClaimError(f"`{name}` cannot be fixed at {value}")
    lets = {name: str(value) for name, value in values.items()}
    replacements: dict[Term, Term] = {
        statement.universals[name]: Let(as_word(name), as_word(lets[name]), number(value))
        for name, value in values.items()
    }

    def replaced(node: Term) -> Term:
        if isinstance(node, Sequence):
            # As everywhere, a sequence has the shape of its first term, spelt the same way.
            return reference(node.name, fixed(statement.sequences[node.name].start[0]))
        return replacements.get(node, node)

    @cache
    def fixed(term: Term) -> Term:
        return rewrite(term, replaced)

    def fixed_recurrence(definition: Recurrence) -> Recurrence:
        return recurrence(definition.name, [*map(fixed, definition.start)], fixed(definition.next))

    return assemble(
        map(fixed, statement.given),
        fixed(statement.then),
        variables=[fixed(x) for name, x in statement.declared.items() if name not in values],
        exists=map(fixed, statement.exists.values()),
        sequences=map(fixed_recurrence, statement.sequences.values()),
        lets=statement.lets | lets,
    )


def partial_cases(statement: Statement, up_to: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Each choice of the named sizes and steps, up to their bounds."""
    ranges = [range(_LEAST[statement.universals[name].sort], bound + 1) for name, bound in up_to.items()]
    return (dict(zip(up_to, values, strict=True)) for values in itertools.product(*ranges))
