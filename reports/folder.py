"""Writes reports, each file whole or not at all, and never over a file that lemmata did not write."""

from __future__ import annotations

import contextlib
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from lemmata.checks import SCRIPT_MARK, Options, Result
from lemmata.theorems import ClaimError

from .sheets import SCRIPTS, sheets_of
from .stored import read_results, to_json

# How to tell a file of each kind as one of ours.
_MARKS = {".json": b'{\n "format": ', ".md": b"# lemmata report", ".html": b"<title>lemmata report"}
_MARKS |= {".py": SCRIPT_MARK.encode(), ".xml": b"<testsuite"}
_REPORT = ("results.json", "report.md", "report.html")


@contextlib.contextmanager
def _writing(folder: Path, option: str = "--out") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClaimError(
            f"cannot write the report: {error.strerror}", f"Choose another place with {option}.", place=str(folder)
        ) from None


def _is_free(path: Path, mark: bytes = b"") -> bool:
    if not path.is_file():
        return not os.path.lexists(path)
    with path.open("rb") as file:
        start = file.read(400)
    return not start or (mark or _MARKS[path.suffix]) in start


def prepare(folder: Path, names: Sequence[str] = _REPORT, option: str = "--out", mark: bytes = b"") -> None:
    """Fails before a long run rather than after it. A file with `mark` near its start is one of ours."""
    with _writing(folder, option):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError(13, "Permission denied")
        for name in names:
            if not _is_free(folder / name, _MARKS[".xml"] if option == "--junit" else mark):
                raise ClaimError(
                    f"{name} is there already, and lemmata did not write it as it stands",
                    f"Move it, or choose another place with {option}.",
                    place=str(folder),
                )


def write_files(folder: Path, texts: Mapping[str, str | bytes], option: str = "--out") -> None:
    """A failure leaves the earlier files as they were."""
    drafts = {name: folder / f".draft-{uuid.uuid4().hex}" for name in texts}
    with _writing(folder, option):
        try:
            for name, draft in drafts.items():
                (folder / name).parent.mkdir(exist_ok=True)
                with draft.open("xb") as file:
                    file.write(text.encode() if isinstance(text := texts[name], str) else text)
                    file.flush()
                    os.fsync(file.fileno())  # some file systems report a full disk only now
            for name, draft in drafts.items():
                draft.replace(folder / name)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)


def _earlier_scripts(folder: Path) -> list[Path]:
    """Those that the report in the folder names. A copy that someone made of one is not among them."""
    with contextlib.suppress(ClaimError):
        named = {str(entry.get("script")) for entry in read_results(folder / "results.json")}
        return [
            path for path in (folder / SCRIPTS).glob("*.py") if f"{SCRIPTS}/{path.name}" in named and _is_free(path)
        ]
    return []


def write_report(results: Result | Sequence[Result], folder: str | Path, options: Options | None = None) -> list[Path]:
    """Writes report.html, report.md, results.json, and a script for each witness. Returns the paths of the scripts."""
    from .html import to_html
    from .markdown import to_markdown

    folder, listed = Path(folder), [results] if isinstance(results, Result) else list(results)
    prepare(folder)
    with _writing(folder):
        earlier, sheets = _earlier_scripts(folder), sheets_of(listed, lambda name: _is_free(folder / name))
    scripts = {sheet.script_path: sheet.script for sheet in sheets if sheet.script and sheet.script_path}
    pages = dict(zip(_REPORT, (write(sheets, options) for write in (to_json, to_markdown, to_html)), strict=True))
    write_files(folder, scripts | pages)
    written = [folder / name for name in scripts]
    with contextlib.suppress(OSError):
        for path in set(earlier) - set(written):
            path.unlink()
        if earlier and not written:
            (folder / SCRIPTS).rmdir()
    return written
