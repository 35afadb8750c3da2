"""Writes an instance with its functions and inputs as text, in the form that `as_example` reads."""

from __future__ import annotations

from typing import Any

from ..classes.examples import Example, as_example
from ..core.instances import Instance, as_instance
from ..core.statement import Statement
from .value_writer import instance_text


def example_text(example: Example) -> dict[str, Any]:
    """The values of the claim's own variables. A function is a table of its `family` and its parameters."""
    realisation, texts = example.realisation, instance_text(example.instance)
    original = realisation.original
    values: dict[str, Any] = {name: texts[name] for name in (*original.sizes, *original.declared) if name in texts}
    for name, roles in realisation.parameters.items():
        parameters = {role: texts[x.name] for role, x in roles.items()}
        values[name] = {"family": realisation.choices[name].family, **parameters, **example.tables.get(name, {})}
    return values


def checked_values(statement: Statement, values: Any) -> Instance:
    """An instance of any statement. With functions or inputs it is kept as text, for `as_example`."""
    if statement.abstract:
        return example_text(as_example(statement, values))
    return as_instance(statement, values)
