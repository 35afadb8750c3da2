"""Where calls run: in this process, in workers on this machine, or on a cluster. Each gives standard futures."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any
from weakref import WeakKeyDictionary

from lemmata.theorems import ClaimError

from . import workers
from .base_pool import Pool
from .calls import Call, Ending, Lost


def never() -> bool:
    return False


def ending_of(future: Future[Ending], pool: Pool, out_of_time: Callable[[], bool] = never) -> Ending:
    """Waits for it. Only bad input is raised, and a PoolError if there is nothing left to run it."""
    while not future.done():
        if out_of_time():
            pool.cancel(future)
            return Ending(None, Lost.stopped())
        wait([future], 0.1)
        pool.slots()
    try:
        return future.result()
    except ClaimError:
        raise
    except (Exception, CancelledError) as error:
        return Ending(None, Lost(f"its worker was lost ({type(error).__name__}: {error})", "Run it again."))


def endings(calls: Iterable[Call], pool: Pool, out_of_time: Callable[[], bool] = never) -> Iterator[Ending]:
    """In the order of the calls. Those that have not ended when time is out are stopped."""
    for future in [*map(pool.submit, calls)]:
        yield ending_of(future, pool, out_of_time)


class _Local(Pool):
    def __init__(self, jobs: int, subject: object) -> None:
        self._lasting = True
        if jobs == 1 and not workers.can_fork():
            self._workers = workers.lasting_workers(os.getpid())
        elif jobs == 1 and subject is not None and _hears_ctrl_c():
            self._workers = workers.workers_for(subject)
        else:
            self._workers, self._lasting = workers.Workers(jobs), False
        self._jobs, self._threads = jobs, ThreadPoolExecutor(jobs)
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
        if not self._lasting:
            self._workers.close()


def _hears_ctrl_c() -> bool:
    # In an atexit handler the main thread counts as ended, and Python starts none of the threads that a pool needs.
    thread = threading.current_thread()
    return thread is threading.main_thread() and thread.is_alive() and not workers.is_worker


@contextlib.contextmanager
def open_pool(
    jobs: int, calls: int, *, limited: bool = False, scheduler: str | None = None, subject: object = None
) -> Iterator[Pool]:
    """Native code is deaf to Ctrl-C, so a thread that may hear it leaves even one job to a worker.

    Pools that follow each other with the same `subject` share that worker.
    """
    if not isinstance(jobs, int) or jobs < 1:
        raise ClaimError("the number of jobs must be a whole number, 1 or more")
    if scheduler is not None:
        from .cluster import Cluster

        pool: Pool = Cluster(scheduler)
    else:
        pool = _Local(min(jobs, calls), subject) if calls and (limited or jobs > 1 or _hears_ctrl_c()) else Pool()
    with contextlib.closing(pool):
        yield pool


@contextlib.contextmanager
def series() -> Iterator[object]:
    """A `subject` whose worker ends with the block."""
    try:
        yield object()
    finally:
        if _hears_ctrl_c():
            workers.release_kept()


def _without_keep(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments[:-1])


def interruptibly[Value](subject: object, function: Callable[..., Value], *arguments: Any) -> Value | None:
    """Calls a function where Ctrl-C can stop it. None if its worker was lost."""
    with open_pool(1, 1, subject=subject) as pool:
        value: Value | None = pool.submit(Call(_without_keep, (function, *arguments))).result().value
    return value
