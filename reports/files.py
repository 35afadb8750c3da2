"""Writes files, each whole or not at all, and never at the cost of one that someone else wrote or changed."""

from __future__ import annotations

import contextlib
import itertools
import os
import sys
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from lemmata.theorems import ClaimError

from .checksums import State, state_of, with_checksum

# What is near the start of a file of each kind that we wrote.
_MARKS = {".json": b'{\n "format": ', ".md": b"# lemmata report", ".html": b"<title>lemmata report"}
REPLACEABLE = (State.ABSENT, State.INTACT)


@contextlib.contextmanager
def writing(folder: Path, option: str = "--out") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ClaimError(
            f"cannot write the report: {error.strerror}", f"Choose another place with {option}.", place=str(folder)
        ) from None


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Runs that share a folder take turns to read and write it, where the system can lock a folder."""
    with writing(folder), contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            with contextlib.suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                # Closing would not do, since a forked worker may have a copy of the descriptor.
                stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield


def _is_foreign(path: Path, mark: bytes) -> bool:
    if state_of(path) is not State.UNKNOWN:
        return False
    if path.is_symlink() or not path.is_file():
        return True
    with path.open("rb") as file:
        return mark not in file.read(400)


def prepare(folder: Path, names: Sequence[str], option: str = "--out", mark: bytes = b"") -> None:
    """Fails before a long run rather than after it. A file with `mark` near its start is one of ours."""
    with writing(folder, option):
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError(13, "Permission denied")
        for name in names:
            if _is_foreign(folder / name, mark or _MARKS[Path(name).suffix]):
                raise ClaimError(
                    f"{name} is there already, and lemmata did not write it as it stands",
                    f"Move it, or choose another place with {option}.",
                    place=str(folder),
                )


def numbered(name: str, tag: str = "") -> Iterator[str]:
    """a.md, a-2.md, a-3.md, and so on."""
    path = PurePosixPath(name)
    yield str(path.with_stem(path.stem + tag))
    yield from (str(path.with_stem(f"{path.stem}{tag}-{number}")) for number in itertools.count(2))


def page_name(folder: Path, name: str) -> str:
    """A page that someone has edited stays where it is, and ours is written beside it."""
    if state_of(folder / name) is not State.EDITED:
        return name
    other = next(other for other in numbered(name) if state_of(folder / other) in REPLACEABLE)
    warnings.warn(f"{folder / name} has been edited, so it is left alone; the current one is {other}", stacklevel=1)
    return other


def remove_spare_pages(folder: Path, names: Sequence[str], current: Sequence[str]) -> None:
    """One that stood in for an edited page would otherwise go on showing old verdicts after that page has gone."""
    for name in map(PurePosixPath, names):
        for path in folder.glob(f"{name.stem}-[0-9]*{name.suffix}"):
            with contextlib.suppress(OSError):
                if path.name not in current and state_of(path) is State.INTACT:
                    path.unlink()


def set_aside(path: Path, why: str = "may have been edited") -> None:
    kept = next(name for name in numbered(path.name, "-kept") if not os.path.lexists(path.with_name(name)))
    path.rename(path.with_name(kept))
    warnings.warn(f"{path} {why}, so it is kept as {kept}", stacklevel=1)


def can_take(path: Path, content: str | bytes) -> bool:
    """Whether nothing would be lost if the file got this content."""
    if state_of(path) in REPLACEABLE:
        return True
    return path.is_file() and not path.is_symlink() and path.read_bytes() == _encoded(content)


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def write_files(folder: Path, texts: Mapping[str, str | bytes], option: str = "--out", *, keep: bool = True) -> None:
    """A failure leaves the earlier files as they were.

    With `keep`, a file in the way is set aside, unless its checksum shows it to be as we wrote it.
    """
    drafts = {name: folder / f".draft-{uuid.uuid4().hex}" for name in texts}
    with writing(folder, option):
        try:
            for name, draft in drafts.items():
                (folder / name).parent.mkdir(exist_ok=True)
                with draft.open("xb") as file:
                    file.write(with_checksum(Path(name).name, _encoded(texts[name])))
                    file.flush()
                    os.fsync(file.fileno())  # some file systems report a full disk only now
            for name, draft in drafts.items():
                if keep and not can_take(folder / name, texts[name]):
                    set_aside(folder / name)
                draft.replace(folder / name)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
