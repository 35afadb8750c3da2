"""What the command line does about Ctrl-C, and about the signal with which CI cancels a job."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

INTERRUPTED = 130


@contextmanager
def _handling(handler: Callable[..., object]) -> Iterator[None]:
    # Only the main thread can set a handler. A signal that the caller ignores stays ignored.
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {n: signal.signal(n, handler) for n in numbers if signal.getsignal(n) is not signal.SIG_IGN}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def interruptible() -> Iterator[None]:
    with _handling(signal.default_int_handler):
        yield


@contextmanager
def finishing() -> Iterator[None]:
    """One Ctrl-C does not cost the report of a long run. A second one does."""
    warned = False

    def handler(*_: object) -> None:
        nonlocal warned
        if warned:
            raise KeyboardInterrupt
        warned = True
        print("Writing the report. Press Ctrl-C again to go without it.", file=sys.stderr)

    with _handling(handler):
        yield
