"""Writes the report's files, each whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lemmata.checks import Options, Result
from lemmata.theorems import ClaimError

from .markdown import to_markdown
from .stored import to_json

# How to tell each file as one of ours.
_MARKS = {"results.json": b'{\n "format": ', "report.md": b"# lemmata report", "report.html": b"<title>lemmata report"}


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClaimError(
            f"cannot write the report: {error.strerror}", "Choose another folder with --out.", place=str(folder)
        ) from None


def prepare(folder: Path) -> None:
    """Fails before a long run rather than after it, and never lets a report replace someone else's file."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError(13, "Permission denied")
        for name, mark in _MARKS.items():
            if (folder / name).exists() and mark not in (folder / name).read_bytes()[:400]:
                raise ClaimError(
                    f"{name} is there already, and lemmata did not write it as it stands",
                    "Move it, or choose another folder with --out.",
                    place=str(folder),
                )


def write_report(results: Result | Sequence[Result], folder: str | Path, options: Options | None = None) -> None:
    """Writes report.html, report.md and results.json. A failure leaves the earlier report as it was."""
    from .html import to_html

    writers = {"results.json": to_json, "report.md": to_markdown, "report.html": to_html}
    folder, listed = Path(folder), [results] if isinstance(results, Result) else list(results)
    prepare(folder)
    drafts = {folder / f".{name}.{os.getpid()}": name for name in writers}
    with _writing(folder):
        try:
            for draft, name in drafts.items():
                draft.write_text(writers[name](listed, options), encoding="utf-8", newline="\n")
            for draft, name in drafts.items():
                draft.replace(folder / name)
        finally:
            for draft in drafts:
                draft.unlink(missing_ok=True)
