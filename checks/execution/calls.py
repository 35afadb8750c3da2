"""A piece of work for a pool, and how it ended."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..records.options import MEMORY

# python-flint and mpmath each have one precision for the whole process, so threads take turns in the engine.
ENGINE_LOCK = threading.RLock()


def with_room(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function with room for the frames under it.

    CPython keeps frames in chunks of 16 kB. A loop that happens to call across the end of one maps and unmaps the
    next at every turn, and runs several times slower. A large frame gets a chunk twice its size, and so leaves room.
    """
    return function(*arguments)


with_room.__code__ = with_room.__code__.replace(co_stacksize=2**15)


@dataclass(frozen=True)
class Call:
    """The function gets one more argument, `keep`. What it last gave to that stands in if the call is lost."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout: float | None = None
    memory: float = MEMORY
    spent: float = 0.0  # the part of the timeout that earlier calls have used

    @property
    def seconds(self) -> float | None:
        return None if self.timeout is None else self.timeout - self.spent


@dataclass(frozen=True)
class Lost:
    """Why a call did not return."""

    reason: str
    advice: str

    @classmethod
    def timed_out(cls, timeout: float) -> Lost:
        return cls(f"it timed out after {timeout:g} s", "Raise --timeout.")

    @classmethod
    def stopped(cls) -> Lost:
        return cls("the run was interrupted", "Run it again. What has finished is taken from the cache, if that is on.")


@dataclass(frozen=True)
class Ending:
    value: Any
    lost: Lost | None = None
    seconds: float = 0.0
