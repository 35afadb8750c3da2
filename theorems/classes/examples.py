"""An instance of a statement about functions or inputs: as people and certificates write it, and as it is checked.

A function is a table of its `family` and that family's parameters. An input is the array of one period.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.errors import ClaimError, refuse_unknown
from ..core.instances import Instance, as_instance, by_name, instance_text, read_value, value_text
from ..core.shapes import polynomial
from ..core.statement import Statement
from ..core.substitution import substitute
from ..core.terms import number
from .families import FAMILIES
from .realisation import PLACEMENT, TABLE, Choice, Realisation

TABLE_KEYS = ("x", "g", "f", "steps")


@dataclass(frozen=True)
class Example:
    """`instance` is one of the realised statement. `tables` has the text of each function that has no family."""

    realisation: Realisation
    instance: Instance
    tables: Mapping[str, Mapping[str, str]]

    def text(self) -> dict[str, Any]:
        original, texts = self.realisation.original, instance_text(self.instance)
        values: dict[str, Any] = {name: texts[name] for name in (*original.sizes, *original.declared) if name in texts}
        for name, roles in self.realisation.parameters.items():
            own = {role: texts[x.name] for role, x in roles.items()}
            values[name] = {"family": self.realisation.choices[name].family, **own, **self.tables.get(name, {})}
        return values


def _choice(name: str, given: Any) -> Choice:
    if not isinstance(given, Mapping) or not isinstance(family := given.get("family"), str):
        fix = f'Write {name} = {{family = "huber", curvature = "1", width = "1/2"}}.'
        raise ClaimError(f"the function `{name}` needs a family and its parameters", fix, key=(name,))
    if family == TABLE or family in FAMILIES:
        roles = TABLE_KEYS if family == TABLE else (*FAMILIES[family].parameters, *PLACEMENT)
        refuse_unknown(given, ("family", *roles), "parameter", name)
    return Choice(family, tuple(role for role in PLACEMENT if role in given))


def _table(name: str, given: Mapping[str, Any], length: int | None) -> dict[str, str]:
    if missing := [key for key in "xgf" if key not in given]:
        fix = "Give the points in `x`, the gradients in `g` and the values in `f`."
        raise ClaimError(f"the table of `{name}` has no `{missing[0]}`", fix, key=(name,))
    values = {key: read_value(given[key]) for key in TABLE_KEYS if key in given}
    parts = {key: part for key, part in values.items() if isinstance(part, np.ndarray)}
    if parts.keys() != values.keys():
        raise ClaimError(f"the table of `{name}` may hold only rational numbers", key=(name,))
    x, g, f = (parts[key].shape for key in "xgf")
    rows_fit = len(x) == 2 and x == g and f == x[:1] == parts.get("steps", parts["f"]).shape
    if not rows_fit or length not in (None, x[1]):
        fix = "Give each point a row in `x` and in `g`, and an entry in `f` and in `steps`."
        raise ClaimError(f"the table of `{name}` does not have the shape of its sort", fix, key=(name,))
    if any(k.q != 1 or k < 0 for k in parts.get("steps", ())):
        raise ClaimError(f"the `steps` of `{name}` must be whole numbers from 0", key=(name,))
    return {key: value_text(part) for key, part in parts.items()}


def as_example(statement: Statement, values: Any) -> Example:
    named = by_name(values)
    specified = {name: named.pop(name, None) for name in statement.functions}
    realisation = Realisation(statement, {name: _choice(name, given) for name, given in specified.items()})
    for name, roles in realisation.parameters.items():
        if missing := [role for role in roles if role not in specified[name]]:
            raise ClaimError(f"the function `{name}` has no `{missing[0]}`", key=(name,))
        named |= {x.name: specified[name][role] for role, x in roles.items()}
    realised = realisation.statement
    # No array tells these sizes.
    named = dict.fromkeys(realised.variables.keys() & {*statement.sizes, realisation.period.name}, 1) | named
    instance = as_instance(realised, named)
    integers = {name: number(value) for name, value in instance.items() if isinstance(value, int)}
    tables = {}
    for name in (name for name, given in specified.items() if given["family"] == TABLE):
        length = polynomial(substitute(statement.functions[name].shape[0], integers))
        tables[name] = _table(name, specified[name], int(length) if length.is_Integer else None)
    return Example(realisation, instance, tables)


def checked_values(statement: Statement, values: Any) -> Instance:
    """An instance of any statement. With functions or inputs it is kept as text, for `as_example`."""
    return as_instance(statement, values) if not statement.abstract else as_example(statement, values).text()
