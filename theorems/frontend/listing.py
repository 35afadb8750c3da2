"""Lays out a claim as labelled lines of text, for reports."""

from __future__ import annotations

from collections.abc import Mapping


def _statement_lines(table: Mapping[str, object]) -> list[tuple[str, str]]:
    """A claim's TOML form as labelled lines of its own language."""

    def section(key: str) -> dict[str, object]:
        value = table.get(key, {})
        return value if isinstance(value, dict) else {}

    def listed(value: object) -> list[object]:
        return value if isinstance(value, list) else [value]

    lines = [("for", f"{name}: {sort}") for name, sort in section("for").items()]
    lines += [("let", f"{name} = {value}") for name, value in section("let").items()]
    for name, parts in section("sequence").items():
        if isinstance(parts, dict):
            lines += [("let", f"{name}[{k}] = {term}") for k, term in enumerate(listed(parts.get("start")))]
            lines.append(("let", f"{name}[t+1] = {parts.get('next')}"))
    lines += [("given", str(hypothesis)) for hypothesis in listed(table.get("given", []))]
    lines += [("exists", f"{name}: {sort}") for name, sort in section("exists").items()]
    lines += [("then", str(part)) for part in listed(table.get("then"))]
    return lines


def statement_text(table: Mapping[str, object], repeat: bool = False) -> str:
    """A label stands on the first of its lines, or with `repeat` on each."""
    rows, previous = [], ""
    for label, text in _statement_lines(table):
        shown = label if repeat or label != previous else ""
        rows.append(f"{shown:<7}{text}")
        previous = label
    return "\n".join(rows)
