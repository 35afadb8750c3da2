"""Where calls run: in this process, in workers on this machine, or on a cluster. Each gives standard futures."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from weakref import WeakKeyDictionary

from lemmata.theorems import ClaimError

from .calls import Call, Ending, Lost, with_room


class PoolError(Exception):
    """Nothing more can run."""


class Pool:
    """Runs each call at once in this process, where no limit can be enforced."""

    def slots(self) -> int:
        """How many calls can run at a time."""
        return 1

    def submit(self, call: Call) -> Future[Ending]:
        future = Future[Ending]()
        future.set_result(Ending(with_room(call.function, *call.arguments, lambda value: None)))
        return future

    def cancel(self, future: Future[Ending]) -> None:
        """Ends a call even if it is running."""
        future.cancel()

    def close(self) -> None:
        """Ends every call, and every process that the pool started."""


def ending_of(future: Future[Ending], pool: Pool) -> Ending:
    """Waits for it. Only bad input is raised, and a PoolError if there is nothing left to run it."""
    while not wait([future], 1).done:
        pool.slots()
    try:
        return future.result()
    except ClaimError:
        raise
    except (Exception, CancelledError) as error:
        return Ending(None, Lost(f"its worker was lost ({type(error).__name__}: {error})", "Run it again."))


class _Local(Pool):
    def __init__(self, jobs: int) -> None:
        from .workers import Workers

        self._jobs, self._workers, self._threads = jobs, Workers(jobs), ThreadPoolExecutor(jobs)
        self._cancelled = WeakKeyDictionary[Future[Ending], threading.Event]()
        self._closed = False

    def slots(self) -> int:
        return self._jobs

    def submit(self, call: Call) -> Future[Ending]:
        cancelled = threading.Event()
        future = self._threads.submit(self._workers.run, call, lambda: self._closed or cancelled.is_set())
        self._cancelled[future] = cancelled
        return future

    def cancel(self, future: Future[Ending]) -> None:
        self._cancelled[future].set()

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(cancel_futures=True)
        self._workers.close()


@contextlib.contextmanager
def open_pool(jobs: int, calls: int, *, limited: bool = False, scheduler: str | None = None) -> Iterator[Pool]:
    """With one job and no limit to enforce, no process is started."""
    if not isinstance(jobs, int) or jobs < 1:
        raise ClaimError("the number of jobs must be a whole number, 1 or more")
    if scheduler is not None:
        from .cluster import Cluster

        pool: Pool = Cluster(scheduler)
    else:
        pool = _Local(min(jobs, calls)) if calls and (limited or jobs > 1) else Pool()
    with contextlib.closing(pool):
        yield pool
