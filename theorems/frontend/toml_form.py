"""Reads a claim from its TOML form, which is a table of plain data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..core.errors import ClaimError, refuse_unknown, under
from ..core.table_reader import items_of, read_statement, section_of
from .claim import LABEL_KEYS, Claim, Labels, to_table
from .example_text import checked_values

_KEYS = (*LABEL_KEYS, "given", "then", "for", "exists", "let", "sequence", "example", "proof")


def _refuse_misplaced(table: Mapping[str, Any]) -> None:
    for section in ("for", "exists", "let"):
        for key in section_of(table, section).keys() & {"given", "then", "expect"}:
            with under(section, key):
                raise ClaimError(
                    f"`{key}` stands under [claim.{section}], so TOML reads it as a name there",
                    f"Move it above [claim.{section}].",
                )


def from_table(table: Any) -> Claim:
    """The inverse of `to_table`."""
    if not isinstance(table, dict):
        raise ClaimError("a claim must be a table", "Start each claim with [[claim]].")
    refuse_unknown(table, _KEYS, "key")
    _refuse_misplaced(table)
    labels = {key: table[key] for key in LABEL_KEYS if key in table}
    Labels(**{"id": "", **labels})
    statement = read_statement(table)
    examples = []
    for position, example in enumerate(items_of(table.get("example", []))):
        try:
            examples.append(checked_values(statement, example))
        except ClaimError as error:
            error.key = ("example", position, *error.key)
            raise
    return Claim(then=statement, example=examples, proof=section_of(table, "proof"), **labels)


def restated(claim: Claim, **parts: Any) -> Claim:
    """The claim with some keys of its TOML form replaced. It keeps its lemmas and its strategy."""
    changed = from_table(to_table(claim) | parts)
    changed.lemmas, changed.strategy = claim.lemmas, claim.strategy
    return changed
