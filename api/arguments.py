"""The arguments and options that several commands share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lemmata.checks import Options


class Effort(StrEnum):
    quick = "quick"
    normal = "normal"
    deep = "deep"


class Required(StrEnum):
    proved = "proved"


REPORT = Path("lemmata-report")

Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TARGET]...",
        help="Catalogue ids or globs, .toml or .py files, or folders of .toml files. Default: the catalogue.",
        show_default=False,
    ),
]
Target = Annotated[str, typer.Argument(metavar="TARGET", help="A catalogue id, a claim file, or any other target.")]
Only = Annotated[list[str] | None, typer.Option(metavar="ID", help="Take only this claim or glob. Repeatable.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the findings go.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed and effort give the same results.")]
Work = Annotated[Effort, typer.Option(help="How much work to spend on each claim.")]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="A hard cap for each claim. Default: 120, 600 or 7200, by effort."),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one for each core.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write cached results.")]
Memory = Annotated[float | None, typer.Option(metavar="GB", help="A cap on the memory for each worker. Default: 4.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster that has this scheduler, not here.")
]
Searches = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Searches of each claim, which workers share. Default: 1, or 4 if deep."),
]


def options_of(
    seed: int, effort: Effort, timeout: float | None, memory: float | None, searches: int | None = None
) -> Options:
    from lemmata.checks import TIMEOUTS, Options

    timeout = TIMEOUTS[effort.value] * (searches or 1) if timeout is None else timeout
    return Options(seed, effort.value, timeout, Options.memory if memory is None else memory, searches)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
