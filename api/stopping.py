"""What the command line does about Ctrl-C, a job that is cancelled, and a terminal that hangs up."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

INTERRUPTED = 130

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE = 2.5  # seconds after a signal during which scripts and plots are still made


@dataclass
class _Stop:
    time: float = math.inf  # of the first signal
    is_finishing: bool = False
    has_warned: bool = False


_stop = _Stop()


def out_of_time() -> bool:
    return time.monotonic() > _stop.time + _GRACE


def _handle(number: int, frame: object) -> None:
    is_first = _stop.time == math.inf
    _stop.time = min(_stop.time, time.monotonic())
    if not _stop.is_finishing:
        # Shells and `timeout` send a signal twice, and the second must not cut short what the first has begun.
        if is_first or out_of_time():
            raise KeyboardInterrupt
    elif number == signal.SIGINT:
        if _stop.has_warned:
            raise KeyboardInterrupt
        _stop.has_warned = True
        print("Writing the report. Press Ctrl-C again to go without it.", file=sys.stderr)


@contextmanager
def interruptible() -> Iterator[None]:
    global _stop
    # Only the main thread can set a handler. A signal that the caller ignores stays ignored.
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    before = {n: signal.signal(n, _handle) for n in numbers if signal.getsignal(n) is not signal.SIG_IGN}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
        _stop = _Stop()


@contextmanager
def finishing() -> Iterator[None]:
    """A signal does not cost the report of a long run. Only a second Ctrl-C does."""
    _stop.is_finishing = True
    try:
        yield
    finally:
        _stop.is_finishing = False
