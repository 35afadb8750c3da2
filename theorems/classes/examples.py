"""Reads an instance of a statement about functions or inputs, as people and certificates write it.

A function is a table of its `family` and that family's parameters. An input is the array of one period.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import ClaimError, refuse_unknown
from ..core.instances import Instance, as_instance, by_name, read_value, value_text
from ..core.shapes import polynomial
from ..core.statement import Statement
from ..core.substitution import substitute
from ..core.terms import Variable, number
from .families import FAMILIES
from .oracles import COLUMN_SORTS
from .queries import class_of
from .realisation import PLACEMENT, TABLE, Choice, Realisation

_CONTENTS = {"x": "the points in `x`", "g": "the gradients in `g`", "f": "the values in `f`"}


@dataclass(frozen=True)
class Example:
    """`instance` is one of the realised statement. `tables` has the text of each function that has no family."""

    realisation: Realisation
    instance: Instance
    tables: Mapping[str, Mapping[str, str]]


def _choice(f: Variable, given: Any) -> Choice:
    if not isinstance(given, Mapping) or not isinstance(family := given.get("family"), str):
        fix = f'Write {f.name} = {{family = "huber", curvature = "1", width = "1/2"}}.'
        raise ClaimError(f"the function `{f.name}` needs a family and its parameters", fix, key=(f.name,))
    if family == TABLE:
        refuse_unknown(given, ("family", *class_of(f).oracle.columns, "steps"), "parameter", f.name)
    elif family in FAMILIES:
        refuse_unknown(given, ("family", *FAMILIES[family].parameters, *PLACEMENT), "parameter", f.name)
    return Choice(family, tuple(role for role in PLACEMENT if role in given))


def _fits(parts: Mapping[str, np.ndarray], length: int | None) -> bool:
    """Whether each column has one entry for each point, of the right shape. `length` is the dimension, if known."""
    points = parts["x"].shape
    if len(points) != 2 or length not in (None, points[1]):
        return False
    shapes = {key: points if COLUMN_SORTS.get(key) == "vector" else points[:1] for key in parts}
    return all(part.shape == shapes[key] for key, part in parts.items())


def _table(f: Variable, given: Mapping[str, Any], length: int | None) -> dict[str, str]:
    columns, where = class_of(f).oracle.columns, (f.name,)
    fix = f"Give {', '.join(_CONTENTS[column] for column in columns)}."
    if missing := [column for column in columns if column not in given]:
        raise ClaimError(f"the table of `{f.name}` has no `{missing[0]}`", fix, key=where)
    values = {key: read_value(given[key]) for key in (*columns, "steps") if key in given}
    parts = {key: part for key, part in values.items() if isinstance(part, np.ndarray)}
    if parts.keys() != values.keys():
        raise ClaimError(f"the table of `{f.name}` may hold only rational numbers", key=where)
    if not _fits(parts, length):
        fix += " Each of them, and `steps`, has one item for each point."
        raise ClaimError(f"the table of `{f.name}` does not have the shape of its sort", fix, key=where)
    if any(k.q != 1 or k < 0 for k in parts.get("steps", ())):
        raise ClaimError(f"the `steps` of `{f.name}` must be whole numbers from 0", key=where)
    return {key: value_text(part) for key, part in parts.items()}


def _dimension(f: Variable, instance: Instance) -> int | None:
    """None if it depends on more than the integers of the instance."""
    integers = {name: number(value) for name, value in instance.items() if isinstance(value, int)}
    length = polynomial(substitute(f.shape[0], integers))
    return int(length) if length.is_Integer else None


def as_example(statement: Statement, values: Any) -> Example:
    """Reads values by name, where each function is a table of its `family` and that family's parameters."""
    named, functions = by_name(values), statement.functions
    specified = {name: named.pop(name, None) for name in functions}
    realisation = Realisation(statement, {name: _choice(f, specified[name]) for name, f in functions.items()})
    for name, roles in realisation.parameters.items():
        if missing := [role for role in roles if role not in specified[name]]:
            raise ClaimError(f"the function `{name}` has no `{missing[0]}`", key=(name,))
        named |= {x.name: specified[name][role] for role, x in roles.items()}
    # No array tells these sizes.
    untold = realisation.statement.variables.keys() & {*statement.sizes, realisation.period.name}
    instance = as_instance(realisation.statement, dict.fromkeys(untold, 1) | named)
    tabled = (f for name, f in functions.items() if realisation.choices[name].family == TABLE)
    tables = {f.name: _table(f, specified[f.name], _dimension(f, instance)) for f in tabled}
    return Example(realisation, instance, tables)
