"""tables.json: the tables of this run, with those of earlier runs that it has not repeated."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from lemmata.checks.experiments import EXPERIMENTS, Cell, Finding

from ..stored import finite
from . import wording

FORMAT = 1


@dataclass(frozen=True)
class Table:
    table: str
    title: str
    assumptions: list[str]
    test: str
    notes: list[str]
    seconds: float
    seed: int
    repeats: int
    plots: dict[str, str]  # the caption for each file
    cells: list[Cell]
    findings: list[Finding]


@dataclass(frozen=True)
class Tables:
    tables: list[Table]
    across: list[Finding]
    earlier: list[dict[str, Any]] = field(default_factory=list)  # those since rerun with another seed or repeats

    @property
    def cells(self) -> list[Cell]:
        return [cell for table in self.tables for cell in table.cells]

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for table in self.tables for finding in table.findings), *self.across]

    def updated(self, tables: Sequence[Table], across: list[Finding]) -> Tables:
        new = {table.table: table for table in tables}
        repeated = [(table.table, table.seed, table.repeats) for table in tables]
        replaced = [*(asdict(table) for table in self.tables if table.table in new), *self.earlier]
        earlier = [old for old in replaced if (old["table"], old["seed"], old["repeats"]) not in repeated]
        current = {table.table: table for table in self.tables} | new
        places = {name: place for place, name in enumerate(EXPERIMENTS)}
        ordered = sorted(current.values(), key=lambda table: places.get(table.table, len(places)))
        return Tables(ordered, across or self.across, earlier)


def to_json(tables: Tables, seed: int, repeats: int) -> str:
    heads = [{k: v for k, v in vars(table).items() if k not in ("cells", "findings")} for table in tables.tables]
    data = {"format": FORMAT, "kind": wording.MARK, "seed": seed, "repeats": repeats, "tables": heads}
    data |= {"cells": [*map(asdict, tables.cells)], "claims": [*map(asdict, tables.findings)]}
    return json.dumps(finite(data | {"earlier": tables.earlier}), indent=1) + "\n"


def _cell(stored: dict[str, Any]) -> Cell:
    no_value: dict[str, Any] = {key: math.nan for key in stored if stored[key] is None}
    return Cell(**stored | no_value)


def read_tables(path: Path) -> Tables:
    """A file that is not as `to_json` writes it raises a ValueError, a TypeError or a LookupError."""
    data = json.loads(path.read_bytes())
    if data["format"] != FORMAT:
        raise ValueError("another format")
    cells = [*map(_cell, data["cells"])]
    findings, tables = [Finding(**finding) for finding in data["claims"]], []
    for head in data["tables"]:
        name = head["table"]
        files = [wording.plot_file(name, plot) for plot in wording.PLOTS if name in EXPERIMENTS]
        captions = dict(head.get("plots", dict.fromkeys(files, "")))
        own = {
            "plots": {file: captions[file] for file in files if file in captions and path.with_name(file).is_file()},
            "cells": [cell for cell in cells if cell.table == name],
            "findings": [finding for finding in findings if finding.table == name],
        }
        tables.append(Table(**{"seed": data["seed"], "repeats": data["repeats"]} | head | own))
    names = [table.table for table in tables]
    return Tables(tables, [finding for finding in findings if finding.table not in names], data.get("earlier", []))
