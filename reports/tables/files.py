"""Writes tables.json, tables.md, tables.html and the plots, each whole or not at all."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lemmata.checks.experiments import ORDER_TEST, Reproduction

from .. import folder as files
from . import wording
from .wording import MARK

FORMAT = 1


def prepare(folder: Path, tables: Sequence[str]) -> None:
    """Fails before a long run rather than after it, and never lets a file replace someone else's."""
    names = ["tables.json", "tables.md", "tables.html"]
    names += [wording.plot_file(table, plot) for table in tables for plot in wording.PLOTS]
    files.prepare(folder, names, mark=MARK.encode())


def _finite(value: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_finite, value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(reproduction: Reproduction) -> str:
    tables = [
        {
            "table": rerun.experiment.id,
            "title": rerun.experiment.title,
            "assumptions": rerun.experiment.assumptions,
            "test": rerun.experiment.test,
            "notes": rerun.notes,
            "seconds": round(rerun.seconds, 2),
        }
        for rerun in reproduction.reruns
    ]
    data = {"format": FORMAT, "kind": MARK, "seed": reproduction.seed, "repeats": reproduction.repeats}
    data |= {"tables": tables, "cells": [*map(asdict, reproduction.cells)]}
    data |= {"claims": [*map(asdict, reproduction.findings)]}
    return json.dumps(_finite(data), indent=1) + "\n"


def _contents(reproduction: Reproduction) -> dict[str, bytes]:
    import jinja2

    from .plots import plots

    drawn = {rerun.experiment.id: [*plots(rerun)] for rerun in reproduction.reruns}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lemmata.reports"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    names = {"run": reproduction, "plots": drawn, "wording": wording, "mark": MARK, "order_test": ORDER_TEST}
    texts = {name: environment.get_template(name).render(names) for name in ("tables.md", "tables.html")}
    texts["tables.json"] = to_json(reproduction)
    images = {plot.file: plot.png for own in drawn.values() for plot in own}
    return images | {name: text.encode() for name, text in texts.items()}


def write_tables(reproduction: Reproduction, folder: Path) -> None:
    """Nothing is replaced until everything is written, so a failure leaves the earlier files as they were."""
    contents = _contents(reproduction)
    prepare(folder, [rerun.experiment.id for rerun in reproduction.reruns])
    files.write_files(folder, contents)
