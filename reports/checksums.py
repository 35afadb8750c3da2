"""Each generated file ends with a checksum of its name and content, which shows whether anyone has changed it."""

from __future__ import annotations

import hashlib
from enum import Enum, auto
from pathlib import Path

_LABEL = b"lemmata-checksum:"
_DIGITS = 16


class State(Enum):
    ABSENT = auto()  # or empty
    INTACT = auto()
    EDITED = auto()  # or copied under another name
    UNKNOWN = auto()  # it has no checksum


def _endings(content: bytes) -> tuple[bytes, bytes]:
    """How the content ends, and what takes the place of that: a field of JSON, or else a comment."""
    if content.startswith(b"{"):
        return b"\n}\n", b',\n "checksum": "%s"\n}\n'
    if content.startswith(b"# ") and not content.startswith(b"# lemmata "):
        return b"", b"# %s\n"
    return b"", b"\n<!-- %s -->\n"


def with_checksum(name: str, content: bytes) -> bytes:
    plain, marked = _endings(content)
    digest = hashlib.sha256(ascii(name).encode() + content).hexdigest()[:_DIGITS]
    return content.removesuffix(plain) + marked % (_LABEL + digest.encode())


def without_checksum(content: bytes) -> bytes:
    """Content that does not end with one is returned as it is."""
    plain, marked = _endings(content)
    length = len(marked % _LABEL) + _DIGITS
    return content[:-length] + plain if content[-length:].startswith(marked.partition(b"%s")[0] + _LABEL) else content


def state_of(path: Path) -> State:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        return State.UNKNOWN
    if not path.exists() or not (content := path.read_bytes()):
        return State.ABSENT
    if _LABEL not in content:
        return State.UNKNOWN
    return State.INTACT if content == with_checksum(path.name, without_checksum(content)) else State.EDITED
