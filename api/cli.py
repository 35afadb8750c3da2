"""The command line. Heavy imports wait until a command needs them."""

import gc
import os
import shlex
import sys
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .arguments import (
    REPORT,
    Effort,
    Jobs,
    Memory,
    NoCache,
    Only,
    Out,
    Required,
    Scheduler,
    Searches,
    Seed,
    Target,
    Targets,
    Timeout,
    Work,
    cores,
    options_of,
)
from .reproducing import reproduce
from .stopping import INTERRUPTED, finishing, interruptible, out_of_time
from .streams import tolerate_closed_streams

if TYPE_CHECKING:
    from lemmata.checks import Options, Result

BAD_INPUT, NOT_RECHECKED = 2, 3

app = typer.Typer(
    help="Check theorems in optimisation and linear algebra.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_error(error: Exception) -> None:
    from lemmata.reports import printable

    print(printable(f"error: {error}"), file=sys.stderr)


def _exit_on_errors(results: Iterable[Result]) -> None:
    """A mistake that showed only as a claim ran is bad input too, but the other claims have been reported first."""
    errors = [result.error for result in results if result.error]
    for error in errors:
        _print_error(error)
    if errors:
        raise typer.Exit(BAD_INPUT)


def _exit_if_none_finished(results: Iterable[Result]) -> None:
    from lemmata.reports import terminal

    if all(result.interrupted and result.verdict == "unknown" for result in results):
        terminal.say("Interrupted before any claim had finished. Nothing was written.")
        raise typer.Exit(INTERRUPTED)


def _refuse_misplaced_expression(expression: list[str] | None, has_target: bool, has_context: bool) -> None:
    """`has_context` says that --for or --given was used."""
    from lemmata.theorems import ClaimError

    if expression and (has_target or len(expression) > 1):
        raise ClaimError(
            "-e takes one expression, and no target beside it", "Put it in quotes, and join parts with `and`."
        )
    if not expression and has_context:
        raise ClaimError("--for and --given go with -e")


def _report(
    results: list[Result], options: Options, folder: Path | None, junit: Path | None, proof_required: bool
) -> None:
    """Writes the files, and prints the results even if that fails."""
    from lemmata.reports import terminal, update_report, write_junit

    try:
        with finishing():
            written = update_report(results, folder, options, out_of_time) if folder else None
            if junit:
                write_junit(results, junit, proof_required)
    finally:
        terminal.print_results(results)
    if written:
        terminal.print_written(written.page, written.scripts, written.earlier, written.is_complete)
    unproved = [result.id for result in results if result.verdict == "supported"]
    if proof_required and unproved:
        terminal.say(f"Required to be proved, but only supported: {', '.join(unproved)}")


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Without .toml or .py, it becomes NAME.claims.toml.")],
) -> None:
    """Write a commented claim file to start from."""
    from .starting import new_file

    path = new_file(name)
    print(f"Wrote {path}. Change the claim in it, then run:\n  lemmata check {shlex.quote(str(path))}")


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
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML, for CI.")] = None,
    only: Only = None,
    seed: Seed = 0,
    effort: Work = Effort.normal,
    searches: Searches = None,
    timeout: Timeout = None,
    memory: Memory = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
    require: Annotated[
        Required | None, typer.Option(help="Fail where a claim that should hold is only supported.")
    ] = None,
) -> None:
    """Decide claims, and write a report. Exits 0 if every verdict is as expected, and 1 if not."""
    # Imports make many objects and no garbage, and frozen objects stay shared with forked workers.
    gc.disable()
    from lemmata.checks import Interrupted, run
    from lemmata.reports import REPORT_FILES, complaint, prepare, prepare_junit, terminal

    from .targets import find, from_expression

    gc.freeze()
    gc.enable()
    _refuse_misplaced_expression(expression, has_target=bool(targets or only), has_context=bool(declarations or given))
    options = options_of(seed, effort, timeout, memory, searches)
    if expression:
        claims, folder = [from_expression(expression[0], declarations or [], given or [])], out
    else:
        claims, folder = find(targets or [], only), out or REPORT
    if junit:
        prepare_junit(junit, folder)
    if folder:
        prepare(folder, REPORT_FILES)
    cache, interrupted = not (no_cache or expression), False
    try:
        with terminal.progress(len(claims)) as advance:
            results = run(
                claims,
                options,
                jobs=jobs or cores(),
                scheduler=scheduler,
                cache=cache,
                for_report=bool(folder),
                on_result=advance,
            )
    except Interrupted as stop:
        results, interrupted = stop.results, True
    if interrupted:
        _exit_if_none_finished(results)
    _report(results, options, folder, junit, proof_required=bool(require))
    if interrupted:
        terminal.say("Interrupted. The same command goes on from here." if cache else "Interrupted.")
        raise typer.Exit(INTERRUPTED)
    _exit_on_errors(results)
    raise typer.Exit(1 if any(complaint(result, bool(require)) for result in results) else 0)


@app.command()
def sharpen(
    target: Target,
    constant: Annotated[str, typer.Option(metavar="NAME", help="A `let` name that stands for a number.")],
    tolerance: Annotated[float, typer.Option(help="How close the two sides should come.")] = 1e-6,
    only: Only = None,
    out: Out = REPORT,
    seed: Seed = 0,
    effort: Work = Effort.normal,
    timeout: Timeout = None,
    memory: Memory = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
) -> None:
    """Find the best value of a constant. Exits 1 unless it finds a value that holds and one that does not."""
    from lemmata import checks
    from lemmata.reports import prepare, studies, terminal

    from .targets import find_with_constant

    options, claim = options_of(seed, effort, timeout, memory), find_with_constant(target, only, constant)
    checks.first_value(claim, constant)
    prepare(out, ["sharpen.json"])
    with terminal.progress(None) as advance:
        found = checks.sharpen(
            claim,
            constant,
            options,
            tolerance=tolerance,
            jobs=jobs or cores(),
            scheduler=scheduler,
            cache=not no_cache,
            on_result=advance,
        )
    with finishing():
        studies.print_sharpened(found)
        studies.write_sharpened(found, options, out / "sharpen.json")
    terminal.say(f"Certificates: {out / 'sharpen.json'}")
    raise typer.Exit(1 if found.gap is None else 0)


@app.command()
def ablate(
    target: Target,
    keep_sorts: Annotated[bool, typer.Option("--keep-sorts", help="Drop only `given`, and widen no sort.")] = False,
    only: Only = None,
    out: Out = REPORT,
    seed: Seed = 0,
    effort: Work = Effort.normal,
    timeout: Timeout = None,
    memory: Memory = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    no_cache: NoCache = False,
) -> None:
    """Drop each hypothesis in turn, and say which are needed. Exits 1 if a claim fails with all of them."""
    from lemmata import checks
    from lemmata.reports import prepare, studies, terminal

    from .targets import find

    options, claims, found = options_of(seed, effort, timeout, memory), find([target], only), []
    prepare(out, ["ablate.json"])
    try:
        for claim in claims:
            with terminal.progress(None) as advance:
                study = checks.ablate(
                    claim,
                    options,
                    sorts=not keep_sorts,
                    jobs=jobs or cores(),
                    scheduler=scheduler,
                    cache=not no_cache,
                    on_result=advance,
                )
            found.append(study)
            studies.print_ablation(study)
            terminal.say("")
    finally:
        # The studies that have finished are kept, whatever stops the rest.
        if found:
            with finishing():
                studies.write_ablations(found, options, not keep_sorts, out / "ablate.json")
            terminal.say(f"Certificates: {out / 'ablate.json'}")
    _exit_on_errors(study.whole for study in found)
    raise typer.Exit(1 if any(study.whole.witness is not None for study in found) else 0)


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
    latex: Annotated[bool, typer.Option("--latex", help="Print the statement as LaTeX.")] = False,
    only: Only = None,
) -> None:
    """Print a claim: its statement, its source, and how the source was read."""
    from lemmata.reports import terminal, to_latex
    from lemmata.theorems import dumps

    from .targets import find

    claims = find([target], only)
    if toml or latex:
        text = dumps(claims) if toml else "\n\n".join(map(to_latex, claims)) + "\n"
        sys.stdout.buffer.write(text.encode())
        return
    for position, claim in enumerate(claims):
        if position:
            terminal.say("")
        terminal.print_claim(claim)


@app.command()
def replay(
    path: Annotated[Path, typer.Argument(metavar="RESULTS.json")],
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="A hard cap for each certificate.")] = 120,
    memory: Memory = None,
    jobs: Jobs = None,
) -> None:
    """Recheck every certificate, with no search. Exits 1 if one is refused, else 3 if one could not be rechecked."""
    from lemmata.checks import replay_all
    from lemmata.reports import read_results, terminal

    entries = read_results(path / "results.json" if path.is_dir() else path)
    replays = replay_all(entries, options_of(0, Effort.normal, timeout, memory), jobs or cores())
    rows = (
        (str(e.get("id")), r.outcome, str(e.get("verdict")), r.reason) for e, r in zip(entries, replays, strict=True)
    )
    terminal.print_table(("Claim", "Certificate", "Verdict", "Why"), rows)
    counts = Counter(replay.outcome for replay in replays)
    refused, unfinished = counts["refused"], counts["could not recheck"]
    rest = f", {unfinished} could not be rechecked" if unfinished else ""
    terminal.say(f"\n{counts['accepted']} accepted, {refused} refused{rest}.")
    if refused:
        raise typer.Exit(1)
    raise typer.Exit(NOT_RECHECKED if unfinished else 0)


app.command()(reproduce)


def main() -> None:
    """Runs the command line, and turns bad input and Ctrl-C into their exit codes."""
    # The work is spread over processes, and the matrices are small, so BLAS threads only get in the way.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    warnings.formatwarning = lambda message, *place, **more: f"warning: {message}\n"
    tolerate_closed_streams()
    try:
        with interruptible():
            app(prog_name="lemmata")
    except ValueError as error:
        from lemmata.theorems import ClaimError

        if not isinstance(error, ClaimError):
            raise
        _print_error(error)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        # Otherwise Python spends a tenth of a second at exit on looking for cycles in sympy.
        gc.freeze()
