"""Writes a statement as a table of texts."""

from __future__ import annotations

from typing import Any

from ..core.statement import Statement
from ..core.terms import Recurrence
from .printer import sort_text


def statement_table(statement: Statement) -> dict[str, Any]:
    """The keys of the TOML form that hold the mathematics, as text that `read_statement` reads back."""
    table: dict[str, Any] = {
        "given": [str(hypothesis) for hypothesis in statement.given],
        "then": str(statement.then),
        "for": {name: sort_text(x) for name, x in statement.declared.items()},
    }
    optional = {
        "exists": {name: sort_text(x) for name, x in statement.exists.items()},
        "let": dict(statement.lets),
        "sequence": {name: _recurrence_table(definition) for name, definition in statement.sequences.items()},
    }
    return table | {key: value for key, value in optional.items() if value}


def _recurrence_table(definition: Recurrence) -> dict[str, Any]:
    start = [*map(str, definition.start)]
    return {"start": start if len(start) > 1 else start[0], "next": str(definition.next)}
