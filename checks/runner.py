"""Checks many claims in worker processes. A crash or a time-out costs one claim only."""

from __future__ import annotations

import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, as_completed

import pebble

from lemmata.theorems import Claim, ClaimError, Instance, Unsupported

from .cache import Cache
from .decide import Task, decide
from .options import EFFORTS, Options
from .results import Decision, Result
from .search.strategies import draw

# A fork starts at once, with everything imported. Other systems cannot fork safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def _unknown(reason: str, advice: str, seconds: float) -> Decision:
    return Decision("unknown", reason, details=[advice], seconds=seconds, interrupted=True)


def _task(claim: Claim, options: Options, at: Instance | None) -> Task:
    # Strategies seldom pickle, so they are drawn from here and not in a worker.
    drawn = draw(claim, EFFORTS[options.effort].admissible, options.seed) if at is None else []
    return Task(claim.statement, options, claim.examples, drawn, at)


def guarded(task: Task) -> Decision:
    start = time.perf_counter()
    try:
        return decide(task)
    except ClaimError:
        raise
    except Exception as error:
        reason = f"the check crashed: {type(error).__name__}: {error}"
        return _unknown(reason, "This is a fault in lemmata, not in the claim.", time.perf_counter() - start)


def _outcome(future: Future[Decision], claim: Claim, options: Options) -> Decision:
    try:
        return future.result()
    except TimeoutError:
        limit = options.timeout or 0.0
        return _unknown(f"it timed out after {limit:g} s", "Raise --timeout, or lower --effort.", limit)
    except pebble.ProcessExpired as error:
        return _unknown(f"its worker died with exit code {error.exitcode}", "It may have run out of memory.", 0.0)
    except ClaimError as error:
        error.place = f"claim `{claim.id}`"
        raise


def run(
    claims: Sequence[Claim | Unsupported],
    options: Options,
    *,
    jobs: int = 1,
    cache: bool = False,
    at: Instance | None = None,
    on_result: Callable[[Result], None] = lambda result: None,
) -> list[Result]:
    """Results come back in the order of the claims. With no timeout and one job, no process is started."""
    results: dict[int, Result] = {}
    store = Cache(options) if cache and at is None else None

    def finish(position: int, decision: Decision, cached: bool = False) -> None:
        results[position] = Result(**decision.data(), claim=claims[position], cached=cached)
        on_result(results[position])

    waiting: dict[int, Claim] = {}
    for position, claim in enumerate(claims):
        if isinstance(claim, Unsupported):
            finish(position, Decision("unknown", claim.reason))
        elif store and (stored := store.get(claim)):
            finish(position, stored, cached=True)
        else:
            waiting[position] = claim

    def computed(position: int, decision: Decision) -> None:
        if store:
            store.put(waiting[position], decision)
        finish(position, decision)

    if jobs == 1 and options.timeout is None:
        for position, claim in waiting.items():
            computed(position, guarded(_task(claim, options, at)))
    elif waiting:
        context = multiprocessing.get_context(START_METHOD)
        ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)
        pool = pebble.ProcessPool(
            min(jobs, len(waiting)), initializer=signal.signal, initargs=ignore_ctrl_c, context=context
        )
        try:
            futures: dict[Future[Decision], int] = {
                pool.schedule(guarded, [_task(claim, options, at)], timeout=options.timeout): position
                for position, claim in waiting.items()
            }
            for future in as_completed(futures):
                computed(futures[future], _outcome(future, waiting[futures[future]], options))
        finally:
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()
    return [results[position] for position in range(len(claims))]
