"""Tables and progress in the terminal. Users' text is printed as text, never as markup."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lemmata.checks import Result
from lemmata.theorems import Claim, statement_text, to_table

from . import wording

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {
    **dict.fromkeys(("violated", "refused"), "red"),
    **dict.fromkeys(("undefined", "vacuous", "could"), "yellow"),
    **dict.fromkeys(("proved", "accepted"), "green"),
    "supported": "cyan",
}


def _text(text: str, style: str = "", most: int = 10**9) -> Text:
    return Text(wording.printable(text if len(text) <= most else text[: most - 1] + "…"), style)


def say(text: str, style: str = "") -> None:
    Console().print(_text(text, style), soft_wrap=True)


def style(verdict: str) -> str:
    return f"bold {_COLOURS.get(verdict, '')}"


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is an id and the second a verdict. Neither is ever cut short."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, header in enumerate(headers):
        table.add_column(header, no_wrap=position < len(headers) - 1, overflow="fold")
    for name, verdict, *rest in rows:
        table.add_row(
            _text(name), _text(verdict, _COLOURS.get(verdict.split()[0], "")), *(_text(cell, most=160) for cell in rest)
        )
    console = Console()
    if console.is_terminal:
        console.print(table)
        return
    # A log file or a pipe has no width to respect, and no use for padding.
    for line in Console(width=1000).render_lines(table, pad=False):
        say("".join(segment.text for segment in line).rstrip())


def progress_bar(activity: str, console: Console) -> Progress:
    """It vanishes when it ends. Its task's description says what finished last."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    latest = TextColumn("{task.description}", markup=False)
    columns = (TextColumn(activity), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), latest)
    return Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)


@contextmanager
def progress(total: int | None) -> Iterator[Callable[[Result], None]]:
    """A bar on a terminal; elsewhere, a line on standard error for each of several claims. None is an open count."""
    console = Console(stderr=True)
    if not console.is_terminal:
        done = itertools.count(1)

        def log(result: Result) -> None:
            if total != 1:
                count = f"{next(done)}/{total}" if total else f"{next(done)}"
                console.print(_text(f"[{count}] {result.id}: {wording.verdict(result)}"), soft_wrap=True)

        yield log
        return
    with progress_bar("checking", console) as bar:
        task = bar.add_task("", total=total)
        yield lambda result: bar.update(
            task, advance=1, description=wording.printable(f"{result.id}: {wording.verdict(result)}")
        )


def print_claim(claim: Claim) -> None:
    labels = claim.labels
    say(f"{claim.id}{f': {labels.title}' if labels.title else ''}", "bold")
    for line in filter(None, (labels.source, "\n" + statement_text(to_table(claim)) + "\n", labels.note)):
        say(line)
    say(f"Expected: {labels.expect}.{f' Corrected form: {labels.corrected}.' if labels.corrected else ''}")


def _print_finding(result: Result) -> None:
    # An expression on the command line expects nothing in particular, and `holds` is merely the default.
    surprise = "" if result.claim.labels.expect == "holds" else wording.surprise(result)
    say(f"{result.id}: {wording.verdict(result)}{surprise}", style(result.verdict))
    for line in wording.finding(result):
        say(f"  {line}")
    for heading, steps in wording.proof_parts(result):
        say(f"\n{heading}:\n{wording.proof_text(steps)}")


def print_results(results: Sequence[Result]) -> None:
    """One result in full, or several as a table followed by those that were not as expected."""
    if len(results) == 1:
        say(statement_text(to_table(results[0].claim)) + "\n")
        _print_finding(results[0])
        return
    rows = (
        (
            r.id,
            wording.verdict(r) + ("" if r.as_expected else " (!)"),
            "cached" if r.cached else f"{r.seconds:.1f} s",
            wording.summary(r),
        )
        for r in results
    )
    print_table(("Claim", "Verdict", "Time", "Witness or evidence"), rows)
    surprises = [result for result in results if not result.as_expected]
    say(f"\n{wording.counts(results)}. {f'{len(surprises)} not as expected (!):' if surprises else 'All as expected.'}")
    for result in surprises:
        say(f"  {result.id}: {wording.verdict(result)}{wording.surprise(result)}")
    if any(result.is_failed_step for result in results):
        say("A proof step that fails does not make its theorem false.")


def print_written(page: Path, scripts: Sequence[Path], earlier: int, is_complete: bool) -> None:
    if scripts[1:]:
        say(f"Scripts that show the failures: {scripts[0].parent}")
    elif scripts:
        say(f"A script that shows the failure: {scripts[0]}")
    if earlier:
        kept = "1 result of an earlier run" if earlier == 1 else f"{earlier} results of earlier runs"
        say(f"The report keeps {kept}.")
    if not is_complete:
        say("The report may lack some scripts and plots. The next run adds them.")
    say(f"Report: {page}")
