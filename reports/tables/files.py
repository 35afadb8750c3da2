"""Writes tables.json, tables.md, tables.html and the plots, each whole or not at all."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

from lemmata.checks.experiments import ORDER_TEST, Reproduction, Rerun

from .. import files
from . import wording
from .stored import Table, Tables, read_tables, to_json
from .wording import MARK


def prepare(folder: Path, tables: Sequence[str]) -> None:
    """Fails before a long run rather than after it, and never lets a file replace someone else's."""
    names = ["tables.json", "tables.md", "tables.html"]
    names += [wording.plot_file(table, plot) for table in tables for plot in wording.PLOTS]
    files.prepare(folder, names, mark=MARK.encode())


def _table(rerun: Rerun, run: Reproduction, captions: dict[str, str]) -> Table:
    own = rerun.experiment
    about = own.id, own.title, own.assumptions, own.test, rerun.notes, round(rerun.seconds, 2)
    return Table(*about, run.seed, run.repeats, captions, rerun.cells, rerun.findings)


def _earlier(path: Path) -> Tables:
    if path.exists() and path.stat().st_size:
        try:
            return read_tables(path)
        except ValueError, TypeError, LookupError:
            files.set_aside(path, "cannot be read")
    return Tables([], [])


def _page(name: str, tables: Tables, images: Mapping[str, bytes]) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lemmata.reports"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    names = {"run": tables, "images": images, "wording": wording, "mark": MARK, "order_test": ORDER_TEST}
    return environment.get_template(name).render(names)


def write_tables(run: Reproduction, folder: Path) -> Path:
    """Adds the tables to those in the folder, and returns the path of the page."""
    from .plots import plots

    drawn = [[*plots(rerun)] for rerun in run.reruns]
    new = [_table(r, run, {plot.file: plot.caption for plot in own}) for r, own in zip(run.reruns, drawn, strict=True)]
    images = {plot.file: plot.png for own in drawn for plot in own}
    prepare(folder, [table.table for table in new])
    with files.locked(folder):
        tables = _earlier(folder / "tables.json").updated(new, run.across)
        shown = {file: images.get(file) or (folder / file).read_bytes() for t in tables.tables for file in t.plots}
        markdown, html = (files.page_name(folder, name) for name in ("tables.md", "tables.html"))
        texts = {markdown: _page("tables.md", tables, shown), html: _page("tables.html", tables, shown)}
        files.write_files(folder, {**images, **texts, "tables.json": to_json(tables, run.seed, run.repeats)})
    return folder / html
