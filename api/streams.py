"""Standard streams that outlive their reader, so that a closed pipe or terminal does not end a run."""

import errno
import io
import os
import sys
from collections.abc import Buffer
from typing import Any


class _Unread(io.FileIO):
    """Drops what no one is left to read. Progress is dropped whatever the error."""

    def write(self, data: Buffer, /) -> int:
        whole = rest = bytes(data)
        try:
            while rest:
                rest = rest[super().write(rest) or 0 :]
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EIO, errno.ECONNRESET) and self.fileno() != 2:
                raise
        return len(whole)


def _tolerant(stream: Any, original: Any) -> Any:
    if stream is None:
        return open(os.devnull, "w", encoding="utf-8")
    # A console of Windows is no file, and a stream that someone has replaced is theirs.
    if stream is not original or (sys.platform == "win32" and stream.isatty()):
        return stream
    stream.flush()
    # A buffer in between would write a line again if Ctrl-C struck just after it had been written.
    raw = _Unread(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(raw, stream.encoding, "backslashreplace", write_through=True)


def tolerate_closed_streams() -> None:
    sys.stdout, sys.stderr = _tolerant(sys.stdout, sys.__stdout__), _tolerant(sys.stderr, sys.__stderr__)
