"""The command line. Heavy imports wait until a command needs them."""

import gc
import os
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from .reproducing import reproduce

app = typer.Typer(
    help="Check theorems in optimisation and linear algebra.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class Effort(StrEnum):
    quick = "quick"
    normal = "normal"
    deep = "deep"


class Required(StrEnum):
    proved = "proved"


# A cap for claims that hang. Ordinary ones end long before, when their work is spent.
_TIMEOUTS = {Effort.quick: 120.0, Effort.normal: 600.0, Effort.deep: 7200.0}

Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TARGET]...",
        help="Catalogue ids or globs, .toml or .py files, or folders of .toml files. Default: the catalogue.",
        show_default=False,
    ),
]


@app.command()
def check(
    targets: Targets = None,
    expression: Annotated[
        list[str] | None,
        typer.Option("-e", "--expression", metavar="EXPR", help="Check this conclusion instead of a target."),
    ] = None,
    declarations: Annotated[
        list[str] | None, typer.Option("--for", metavar="'NAME: SORT'", help="A variable of -e. Repeatable.")
    ] = None,
    given: Annotated[list[str] | None, typer.Option(metavar="EXPR", help="A hypothesis of -e. Repeatable.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the report goes. Default: lemmata-report, or nowhere with -e."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and effort give the same results.")] = 0,
    effort: Annotated[Effort, typer.Option(help="How much work to spend on each claim.")] = Effort.normal,
    timeout: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="A hard cap for each claim. Default: 120, 600 or 7200, by effort."),
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Worker processes. Default: one for each core.")] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither read nor write cached results.")] = False,
    require: Annotated[
        Required | None, typer.Option(help="Fail where a claim that should hold is only supported.")
    ] = None,
) -> None:
    """Decide claims, and write a report. Exits 0 if every verdict is as expected, and 1 if not."""
    # Imports make many objects and no garbage, and frozen objects stay shared with forked workers.
    gc.disable()
    from lemmata.checks import Options, run
    from lemmata.reports import prepare, terminal, write_report
    from lemmata.theorems import ClaimError

    from .targets import find, from_expression

    gc.freeze()
    gc.enable()
    if expression and (targets or expression[1:]):
        raise ClaimError(
            "-e takes one expression, and no target beside it", "Put it in quotes, and join parts with `and`."
        )
    if not expression and (declarations or given):
        raise ClaimError("--for and --given go with -e")
    options = Options(seed, effort.value, _TIMEOUTS[effort] if timeout is None else timeout)
    claims = [from_expression(expression[0], declarations or [], given or [])] if expression else find(targets or [])
    folder = out or (None if expression else Path("lemmata-report"))
    if folder:
        prepare(folder)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with terminal.progress(len(claims)) as advance:
        results = run(claims, options, jobs=jobs or cores, cache=not (no_cache or expression), on_result=advance)
    try:
        if folder:
            write_report(results, folder, options)
    finally:
        terminal.print_results(results)
    if folder:
        terminal.say(f"Report: {folder / 'report.html'}")
    unproved = [result.id for result in results if require and result.verdict == "supported"]
    if unproved:
        terminal.say(f"Required to be proved, but only supported: {', '.join(unproved)}")
    raise typer.Exit(0 if all(result.as_expected for result in results) and not unproved else 1)


@app.command("list")
def list_claims(targets: Targets = None) -> None:
    """List claims, with the verdict that each expects."""
    from lemmata.reports import terminal

    from .targets import find

    rows = ((claim.id, claim.labels.expect, claim.labels.title) for claim in find(targets or []))
    terminal.print_table(("Claim", "Expected", "Title"), rows)


@app.command()
def show(
    target: Annotated[str, typer.Argument(metavar="ID", help="A catalogue id, or any other target.")],
    toml: Annotated[bool, typer.Option("--toml", help="Print a claim file, to copy and change.")] = False,
) -> None:
    """Print a claim: its statement, its source, and how the source was read."""
    from lemmata.reports import terminal
    from lemmata.theorems import dumps

    from .targets import find

    claims = find([target])
    if toml:
        sys.stdout.buffer.write(dumps(claims).encode())
        return
    for position, claim in enumerate(claims):
        if position:
            terminal.say("")
        terminal.print_claim(claim)


@app.command()
def replay(path: Annotated[Path, typer.Argument(metavar="RESULTS.json")]) -> None:
    """Recheck every certificate, with no search and no float solver. Exits 1 if one is refused."""
    from lemmata.checks import replay_entry
    from lemmata.reports import read_results, terminal

    entries = read_results(path / "results.json" if path.is_dir() else path)
    replays = [replay_entry(entry) for entry in entries]
    words = {True: "accepted", False: "refused", None: "none"}
    rows = (
        (str(e.get("id")), words[r.accepted], str(e.get("verdict")), r.reason)
        for e, r in zip(entries, replays, strict=True)
    )
    terminal.print_table(("Claim", "Certificate", "Verdict", "Why"), rows)
    accepted, refused = (sum(r.accepted is state for r in replays) for state in (True, False))
    terminal.say(f"\n{accepted} accepted, {refused} refused.")
    raise typer.Exit(1 if refused else 0)


app.command()(reproduce)


def main() -> None:
    # The work is spread over processes, and the matrices are small, so BLAS threads only get in the way.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    warnings.formatwarning = lambda message, *place, **more: f"warning: {message}\n"
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="lemmata")
    except ValueError as error:
        from lemmata.reports import printable
        from lemmata.theorems import ClaimError

        if not isinstance(error, ClaimError):
            raise
        print(printable(f"error: {error}"), file=sys.stderr)
        sys.exit(2)
    finally:
        # Otherwise Python spends a tenth of a second at exit on looking for cycles in sympy.
        gc.freeze()
