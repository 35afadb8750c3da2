"""A fault in one method must neither cost the verdict of the others nor go unseen."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from .decisions import OUR_FAULT

_crashes: ContextVar[list[str]] = ContextVar("crashes")


@contextmanager
def collected() -> Iterator[list[str]]:
    """Yields a list, which gets a sentence for each crash that is `contained` inside."""
    with _crashes.set(found := list[str]()):
        yield found


@contextmanager
def contained(who: str) -> Iterator[None]:
    """Where nothing collects the crash, it goes on as an exception."""
    try:
        yield
    except Exception as error:
        if (found := _crashes.get(None)) is None:
            raise
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        found.append(f"{who} crashed ({type(error).__name__}: {error}; {place}). {OUR_FAULT}")
