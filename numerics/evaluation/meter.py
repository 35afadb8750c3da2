"""Counts work whose cost the size of an array does not show: long numbers, polynomials, factorisations."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_owed: ContextVar[int] = ContextVar("owed", default=0)


def charge(work: int) -> None:
    _owed.set(_owed.get() + work)


def collect() -> int:
    """The work charged since the last call."""
    if owed := _owed.get():
        _owed.set(0)
    return owed


@contextmanager
def unmetered() -> Iterator[None]:
    """For an aside that must not change how the work around it goes on."""
    token = _owed.set(0)
    try:
        yield
    finally:
        _owed.reset(token)
