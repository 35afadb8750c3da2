"""The command that reruns the publications' tables. Heavy imports wait until it runs."""

from pathlib import Path
from typing import Annotated

import typer

from .arguments import REPORT, Jobs, cores
from .stopping import finishing


def reproduce(
    tables: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TABLE]...", help="6.1 to 6.7, figure-6.3, shah-1. Default: all.", show_default=False),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the page and tables.json go.")] = REPORT,
    repeats: Annotated[int, typer.Option(min=2, max=1000, help="Runs for each cell. More make a stricter test.")] = 5,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same runs.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Rerun the publications' tables, and set each printed value beside ours."""
    from lemmata.checks.experiments import chosen, reproduce
    from lemmata.reports import terminal
    from lemmata.reports.tables import prepare, print_tables, progress, write_tables

    experiments = chosen(tables or [])
    prepare(out, [experiment.id for experiment in experiments])
    with progress() as advance:
        reproduction = reproduce(experiments, repeats=repeats, seed=seed, jobs=jobs or cores(), on_progress=advance)
    with finishing():
        print_tables(reproduction)
        page = write_tables(reproduction, out)
    terminal.say(f"Report: {page}")
