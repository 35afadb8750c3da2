"""The cases of a statement at fixed sizes or steps, which are what a partial proof is about."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping

from lemmata.theorems import ClaimError, Statement, read_statement, statement_table

_LEAST = {"size": 1, "natural": 0}


def specialised(statement: Statement, values: Mapping[str, int]) -> Statement:
    """The statement with some of its sizes or steps fixed."""
    for name, value in values.items():
        x = statement.universals.get(name)
        # `t` is also the step of each recurrence.
        if x is None or x.sort not in _LEAST or name == "t" or type(value) is not int or value < _LEAST[x.sort]:
            raise ClaimError(f"`{name}` cannot be fixed at {value}")
    table = statement_table(statement)
    table["for"] = {name: sort for name, sort in table["for"].items() if name not in values}
    table["let"] = table.get("let", {}) | {name: str(value) for name, value in values.items()}
    return read_statement(table)


def partial_cases(statement: Statement, up_to: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Each choice of the named sizes and steps, up to their bounds."""
    ranges = [range(_LEAST[statement.universals[name].sort], bound + 1) for name, bound in up_to.items()]
    return (dict(zip(up_to, values, strict=True)) for values in itertools.product(*ranges))
