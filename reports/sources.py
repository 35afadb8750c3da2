"""Which file a claim comes from, so that a report can tell an edited claim from another one with its id."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
from pathlib import Path

from lemmata.theorems import Claim


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _path_id(path: str, folder: Path) -> str:
    """As seen from the report, since the two move together when a project is renamed or cloned."""
    path = os.path.realpath(path)
    with contextlib.suppress(ValueError):  # on another drive
        path = os.path.relpath(path, os.path.realpath(folder))
    return _digest(os.fsencode(path))


def _script_id(folder: Path) -> str | None:
    """One script may make many claims with one id, in a loop or from its arguments, so its text counts too."""
    path = str(getattr(sys.modules.get("__main__"), "__file__", ""))
    if path.endswith(".py") and Path(path).name != "__main__.py":
        with contextlib.suppress(OSError):
            return f"{_path_id(path, folder)}-{_digest(Path(path).read_bytes())}"
    return None


def file_id(claim: Claim, folder: Path) -> str | None:
    """Stands for the file that holds a claim, or the script that made it, however its path was spelt."""
    if not claim.origin:
        return _script_id(folder)
    if os.path.isfile(claim.origin[0]):
        return _path_id(claim.origin[0], folder)
    return "catalogue" if claim.origin == (claim.id,) else None


def is_edit(new: str | None, old: object) -> bool:
    """Whether two statements with one id, and with these file ids, are versions of one claim."""
    if new is None:
        return False
    path, _, text = new.partition("-")
    return path == str(old).partition("-")[0] and not (text and new == old)
