"""Tables and progress in the terminal. Users' text is printed as text, never as markup."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from lemmata.checks import Result
from lemmata.theorems import Claim, Unsupported, to_table

from . import wording

_COLOURS = {
    **dict.fromkeys(("violated", "refused"), "red"),
    **dict.fromkeys(("undefined", "vacuous"), "yellow"),
    **dict.fromkeys(("proved", "accepted"), "green"),
    "supported": "cyan",
}


def _text(text: str, style: str = "", most: int = 10**9) -> Text:
    return Text(wording.printable(text if len(text) <= most else text[: most - 1] + "…"), style)


def say(text: str, style: str = "") -> None:
    Console().print(_text(text, style), soft_wrap=True)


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
    # A log file or a pipe has no width to respect.
    Console(width=console.width if console.is_terminal else 400).print(table)


@contextmanager
def progress(total: int) -> Iterator[Callable[[Result], None]]:
    """A bar on a terminal; elsewhere, a line on standard error for each claim."""
    console = Console(stderr=True)
    columns = (
        TextColumn("checking"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    live = console.is_terminal
    with Progress(
        *columns, console=console, transient=True, disable=not live, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("", total=total)

        def advance(result: Result) -> None:
            line = wording.printable(f"{result.id}: {result.verdict}")
            bar.update(task, advance=1, description=line)
            if not live and total > 1:
                console.print(Text(f"[{bar.tasks[0].completed:.0f}/{total}] {line}"), soft_wrap=True)

        yield advance


def print_claim(claim: Claim | Unsupported) -> None:
    labels = claim.labels
    say(f"{claim.id}{f': {labels.title}' if labels.title else ''}", "bold")
    for line in filter(None, (labels.source, "\n" + wording.statement_text(to_table(claim)) + "\n", labels.note)):
        say(line)
    say(f"Expected: {labels.expect}.{f' Corrected form: {labels.corrected}.' if labels.corrected else ''}")


def _print_finding(result: Result) -> None:
    say(f"{result.id}: {result.verdict}", f"bold {_COLOURS.get(result.verdict, '')}")
    name, values = wording.point(result)
    lines = [wording.sentence(result.reason), *[f"{name}: {wording.assignments(values)}"] * bool(values)]
    for line in (*lines, *result.details, *wording.coverage(result)):
        say(f"  {line}")


def print_results(results: Sequence[Result]) -> None:
    if len(results) == 1:
        say(wording.statement_text(to_table(results[0].claim)) + "\n")
        _print_finding(results[0])
        return
    rows = (
        (
            r.id,
            r.verdict + ("" if r.as_expected else " (!)"),
            "cached" if r.cached else f"{r.seconds:.1f} s",
            wording.summary(r),
        )
        for r in results
    )
    print_table(("Claim", "Verdict", "Time", "Witness or evidence"), rows)
    surprises = sum(not result.as_expected for result in results)
    say(f"\n{wording.counts(results)}. {f'{surprises} not as expected (!).' if surprises else 'All as expected.'}")
