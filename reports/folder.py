"""Adds the results of a run to the report in a folder."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lemmata.checks import Options, Result, illustrate, illustrate_all, never, replay_all
from lemmata.theorems import ClaimError

from .checksums import State, state_of
from .files import can_take, locked, page_name, prepare, remove_spare_pages, set_aside, write_files
from .history import Earlier, inherited, merged, read_earlier
from .sheets import SCRIPTS, Sheet, script_names
from .stored import document, report_entry
from .wording import printable

REPORT_FILES = ("results.json", "report.md", "report.html")
_REPLAY = Options(timeout=120)


@dataclass(frozen=True)
class Written:
    page: Path
    scripts: list[Path]  # for the results of this run
    earlier: int  # results of earlier runs that the report keeps
    is_complete: bool  # False if there was no time for some script or plot


def _earlier(folder: Path) -> list[Earlier]:
    try:
        return read_earlier(folder / "results.json")
    except ClaimError:
        # Even if we wrote it so, as a later version may have, nothing in it will be carried over.
        set_aside(folder / "results.json", "cannot be read")
        return []


def _script_paths(kept: Iterable[Earlier]) -> set[str | None]:
    return {old.script_path for old in kept if old.script is not None}


def _new_scripts(sheets: Sequence[Sheet], kept_paths: set[str | None]) -> dict[str, str]:
    """The text of each script that is still to be written, by its path."""
    scripts = {sheet.script_path: sheet.script for sheet in sheets if sheet.script and sheet.script_path}
    return {path: text for path, text in scripts.items() if path not in kept_paths}


def _free_script_path(result: Result, script: str, folder: Path, taken: set[str | None]) -> str:
    """The first name for a script that neither another result nor a user's file has."""
    return next(name for name in script_names(result.id) if name not in taken and can_take(folder / name, script))


def _sheets(
    items: Sequence[Earlier | Result], folder: Path, options: Options, out_of_time: Callable[[], bool]
) -> list[Sheet]:
    """An earlier result keeps its script, whatever has been done to that."""
    taken = _script_paths(item for item in items if isinstance(item, Earlier))
    pairs = [(item.result, item) if isinstance(item, Earlier) else (item, None) for item in items]
    readable = [(result, old) for result, old in pairs if result]
    results = illustrate_all([result for result, _ in readable], options, out_of_time)
    sheets = []
    for number, (result, (_, old)) in enumerate(zip(results, readable, strict=True), 1):
        script, curves = illustrate(result) if result.illustration else (None, [])
        path = None
        if old and old.script is not None:
            script, path = old.script, old.script_path
        elif script:
            path = _free_script_path(result, script, folder, taken)
            taken.add(path)
        sheets.append(Sheet(result, f"claim-{number}", curves, script, path, old.entry if old else {}))
    return sheets


def _unreadable(kept: Sequence[Earlier]) -> list[Earlier]:
    unread = [old for old in kept if old.result is None]
    if unread:
        names = printable(", ".join(f"`{old.entry.get('id')!s:.80}`" for old in unread))
        warnings.warn(f"results.json keeps {names}, which this version cannot read or show", stacklevel=1)
    return unread


def _warn_of_outlasting(kept: Sequence[Earlier], results: Sequence[Result]) -> None:
    """The terminal shows the weaker verdict of this run, which must not pass for the last word."""
    for new in results:
        for old in (old for old in kept if old.entry.get("id") == new.id and old.states(new)):
            if new.options and not new.interrupted and (verdict := old.entry["verdict"]) != new.verdict:
                message = f"an earlier run found `{new.id}` {verdict}, and the report keeps that result"
                warnings.warn(printable(message), stacklevel=1)


def _without_refused(
    items: Sequence[Earlier | Result], folder: Path, out_of_time: Callable[[], bool]
) -> list[Earlier | Result]:
    """A results.json of version 0.2, or an edited one, may hold wrong verdicts. It is set aside, and keeps them."""
    if state_of(folder / "results.json") is State.INTACT:
        return list(items)
    # One that cannot be read may be from a later version, unless it is known to be from an older one.
    kept = [item for item in items if isinstance(item, Earlier) and (item.result or item.is_of_version_0_2)]
    replays = replay_all([old.entry for old in kept], _REPLAY, 1, out_of_time)
    refused = [old for old, replay in zip(kept, replays, strict=True) if replay.outcome == "refused"]
    if refused:
        names = printable(", ".join(f"`{old.entry.get('id')!s:.80}`" for old in refused))
        warnings.warn(f"replay refuses the earlier result for {names}, so the report leaves it out", stacklevel=1)
    return [item for item in items if not any(item is old for old in refused)]


def _remove_scripts(folder: Path, names: set[str | None]) -> None:
    for name in filter(None, names):
        with contextlib.suppress(OSError):
            if state_of(folder / name) is State.INTACT:
                (folder / name).unlink()
                (folder / SCRIPTS).rmdir()  # which fails unless it is empty


def update_report(
    results: Sequence[Result], folder: Path, options: Options | None, out_of_time: Callable[[], bool] = never
) -> Written:
    """Once time is out, it goes without the scripts and plots that are still to be made. A later run makes them."""
    from .html import to_html
    from .markdown import to_markdown

    def is_refused(old: Earlier) -> bool:
        return replay_all([old.entry], _REPLAY, 1, out_of_time)[0].outcome == "refused"

    prepare(folder, REPORT_FILES)
    limits = options or Options()
    results = illustrate_all(results, limits, out_of_time)
    with locked(folder):
        earlier = _earlier(folder)
        items = merged(earlier, [inherited(result, earlier) for result in results], is_refused)
        items = _without_refused(items, folder, out_of_time)
        kept = [item for item in items if isinstance(item, Earlier)]
        sheets, unread = _sheets(items, folder, limits, out_of_time), _unreadable(kept)
        _warn_of_outlasting(kept, results)
        kept_paths = _script_paths(kept)
        scripts = _new_scripts(sheets, kept_paths)
        markdown, html = (page_name(folder, name) for name in REPORT_FILES[1:])
        entries = [*(report_entry(sheet, folder) for sheet in sheets), *(old.entry for old in unread)]
        pages = {
            "results.json": document(entries, options),
            markdown: to_markdown(sheets, options),
            html: to_html(sheets, options, out_of_time),
        }
        write_files(folder, scripts | pages)
        remove_spare_pages(folder, REPORT_FILES[1:], (markdown, html))
        _remove_scripts(folder, {old.script_path for old in earlier} - kept_paths - scripts.keys())
    own = [folder / sheet.script_path for sheet in sheets if sheet.script_path and not sheet.earlier]
    return Written(folder / html, own, len(kept), not out_of_time())


def write_report(results: Result | Sequence[Result], folder: str | Path, options: Options | None = None) -> list[Path]:
    """Adds results to report.html, report.md and results.json, with a script for each witness.

    Returns the paths of those scripts.
    """
    return update_report([results] if isinstance(results, Result) else list(results), Path(folder), options).scripts
