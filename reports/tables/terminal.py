"""Progress and results of a reproduction in the terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

from lemmata.checks.experiments import Reproduction

from ..terminal import print_table, progress_bar, say
from . import wording


@contextmanager
def progress() -> Iterator[Callable[[int, int, str], None]]:
    """A bar on a terminal; elsewhere, a line on standard error for each piece."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda done, total, table: console.print(f"[{done}/{total}] {table}", markup=False) if done else None
        return
    with progress_bar("reproducing", console) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total, table: bar.update(task, completed=done, total=total, description=table)


def print_tables(reproduction: Reproduction) -> None:
    """The counts, and then whatever did not come out as printed."""
    rows = (
        (rerun.experiment.id, wording.tally(rerun.cells), wording.outcomes(rerun.findings))
        for rerun in reproduction.reruns
    )
    print_table(("Table", "Numbers", "Claims in words"), rows)
    if differing := [cell for cell in reproduction.cells if not cell.agrees]:
        say("\nCells that differ:")
        for cell in differing:
            printed = wording.number(cell, cell.printed)
            say(f"  {cell.table}  {cell.row}; {cell.column}: printed {printed}, ours {wording.ours(cell)}")
    if doubted := [finding for finding in reproduction.findings if finding.outcome != "holds"]:
        say("\nClaims that are not borne out:")
        for finding in doubted:
            say(f"  {finding.table}  {finding.claim}: {finding.outcome}")
    say(f"\nIn all, with {reproduction.repeats} repeats: {wording.tally(reproduction.cells)}.")
