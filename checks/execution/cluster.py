"""Runs calls on a Dask cluster. Each thread there has a worker process of ours, so the limits hold as they do here."""

from __future__ import annotations

import contextlib
import os
import pickle
import time
from concurrent.futures import Future
from typing import Any

from lemmata.theorems import ClaimError

from .base_pool import Pool, PoolError
from .cache import engine
from .calls import Call, Ending
from .workers import lasting_workers

PATIENCE = 60.0  # seconds that a cluster may be without workers
_CONNECTING = 10.0


def _remotely(call: bytes, source: str) -> Ending:
    from distributed import get_worker

    # A worker may have joined since the run began.
    if source != engine():
        raise ClaimError("a worker has another version of lemmata", "Install the same one there.", place="--scheduler")
    worker: Any = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # Dask cannot stop a thread. It only marks the task, when the client cancels it or goes away.
    return lasting_workers(os.getpid()).run(pickle.loads(call), lambda: task.state == "cancelled")


class Cluster(Pool):
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            fix = 'Install lemmata with its `cluster` extra: pip install ".[cluster]" in a clone.'
            raise ClaimError("a cluster needs Dask", fix, place="--scheduler") from None
        try:
            if not isinstance(address, str) or not address.strip():
                raise ValueError("it is not an address")
            connect: Any = distributed.Client
            self._client = connect(address, timeout=_CONNECTING, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            fix = "Give the address that `dask scheduler` prints."
            raise ClaimError(f"cannot reach a scheduler at `{address}`: {error}", fix, place="--scheduler") from None
        self._executor = self._client.get_executor(pure=False)
        self._slots: int = 0
        self._counted = 0.0
        try:
            self.slots()
            # A worker that lacks lemmata could not even read a task.
            self._client.run(engine)
        except BaseException as error:
            self.close()
            if not isinstance(error, Exception):
                raise
            fix = "Start `dask worker` where this version of lemmata is installed."
            raise ClaimError(f"the cluster cannot run lemmata: {error}", fix, place="--scheduler") from None

    def slots(self) -> int:
        """Workers may come and go during a run."""
        if self._slots and time.monotonic() < self._counted + 1:
            return self._slots
        start = time.monotonic()
        try:
            while not (slots := sum(self._client.nthreads().values())) and time.monotonic() < start + PATIENCE:
                time.sleep(0.1)
        except Exception as error:
            raise PoolError("the scheduler was lost") from error
        if not slots:
            raise PoolError(f"the cluster had no worker for {PATIENCE:g} s")
        self._slots, self._counted = slots, time.monotonic()
        return int(self._slots)

    def submit(self, call: Call) -> Future[Ending]:
        try:
            # As bytes, since Dask would search the terms for futures of its own.
            future: Future[Ending] = self._executor.submit(_remotely, pickle.dumps(call), engine())
        except Exception as error:
            raise PoolError("the scheduler was lost") from error
        return future

    def close(self) -> None:
        # The scheduler cancels the tasks of a client that leaves.
        with contextlib.suppress(OSError):
            self._client.close()
