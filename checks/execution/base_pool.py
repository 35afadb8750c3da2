"""What every pool offers: a standard future for each call."""

from __future__ import annotations

from concurrent.futures import Future

from .calls import ENGINE_LOCK, Call, Ending, with_room


class PoolError(Exception):
    """Nothing more can run."""


class Pool:
    """Runs each call at once in this process, where no limit can be enforced."""

    def slots(self) -> int:
        """How many calls can run at a time."""
        return 1

    def submit(self, call: Call) -> Future[Ending]:
        future = Future[Ending]()
        with ENGINE_LOCK:
            future.set_result(Ending(with_room(call.function, *call.arguments, lambda value: None)))
        return future

    def cancel(self, future: Future[Ending]) -> None:
        """Ends a call even if it is running."""
        future.cancel()

    def close(self) -> None:
        """Ends every call, and every process that the pool started."""
