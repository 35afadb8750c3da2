"""Checks many claims in worker processes. A crash or a time-out costs one claim only."""

from __future__ import annotations

import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, as_completed
from typing import TYPE_CHECKING

from lemmata.theorems import Claim, ClaimError, Instance

from .hints import Hints, read_hints
from .options import EFFORTS, Options
from .results import Decision, Result

# The search, the pool and the cache load on first use: replay must not load the first, and needs neither other.
if TYPE_CHECKING:
    from .decide import Task
    from .sampling import Candidate

# A fork starts at once, with everything imported. Other systems cannot fork safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def _unknown(reason: str, advice: str, seconds: float) -> Decision:
    return Decision("unknown", reason, details=[advice], seconds=seconds, interrupted=True)


def _task(claim: Claim, hints: Hints, options: Options, at: Instance | None) -> Task:
    from .decide import Task
    from .search.strategies import draw

    # Strategies seldom pickle, so they are drawn from here and not in a worker.
    drawn = draw(claim, EFFORTS[options.effort].admissible, options.seed) if at is None else []
    return Task(claim.statement, options, claim.examples, drawn, at, hints)


def guarded(task: Task, name: str) -> Decision:
    from .decide import decide

    start = time.perf_counter()
    try:
        return decide(task)
    except ClaimError as error:
        error.place = f"claim `{name}`"
        raise
    except Exception as error:
        reason = f"the check crashed: {type(error).__name__}: {error}"
        return _unknown(reason, "This is a fault in lemmata, not in the claim.", time.perf_counter() - start)


def _in_workers(
    tasks: Mapping[int, tuple[Task, str]], options: Options, jobs: int, done: Callable[[int, Decision], None]
) -> None:
    import multiprocessing

    import pebble

    # The pool polls, and its default of 0.1 s is longer than an easy claim takes.
    pebble.CONSTS.sleep_unit = 0.01
    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)
    context = multiprocessing.get_context(START_METHOD)
    pool = pebble.ProcessPool(min(jobs, len(tasks)), initializer=signal.signal, initargs=ignore_ctrl_c, context=context)
    try:
        futures: dict[Future[Decision], int] = {
            pool.schedule(guarded, [*task], timeout=options.timeout): position for position, task in tasks.items()
        }
        for future in as_completed(futures):
            try:
                decision = future.result()
            except TimeoutError:
                limit = options.timeout or 0.0
                decision = _unknown(f"it timed out after {limit:g} s", "Raise --timeout, or lower --effort.", limit)
            except pebble.ProcessExpired as error:
                reason = f"its worker died with exit code {error.exitcode}"
                decision = _unknown(reason, "It may have run out of memory.", 0.0)
            done(futures[future], decision)
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()


def candidates(claim: Claim, seed: int) -> list[Candidate]:
    """Instances that probably meet the hypotheses, each of which the kernel can be asked about."""
    from .sampling import admitted

    return admitted(claim.statement, Options(seed).seed)


def run(
    claims: Sequence[Claim],
    options: Options,
    *,
    jobs: int = 1,
    cache: bool = False,
    at: Instance | None = None,
    on_result: Callable[[Result], None] = lambda result: None,
) -> list[Result]:
    """Results come back in the order of the claims. With no timeout and one job, no process is started."""
    if not isinstance(jobs, int) or jobs < 1:
        raise ClaimError("the number of jobs must be a whole number, 1 or more")
    results: dict[int, Result] = {}
    store = None
    if cache and at is None:
        from .cache import Cache

        store = Cache(options)

    def finish(position: int, decision: Decision, cached: bool = False) -> None:
        searched = options if at is None else None
        results[position] = Result(**decision.data(), claim=claims[position], cached=cached, options=searched)
        on_result(results[position])

    waiting: dict[int, Claim] = {}
    hints = {position: read_hints(claim, claims) for position, claim in enumerate(claims)}
    for position, claim in enumerate(claims):
        if store and (stored := store.get(claim, hints[position])):
            finish(position, stored, cached=True)
        else:
            waiting[position] = claim

    def computed(position: int, decision: Decision) -> None:
        if store:
            store.put(waiting[position], hints[position], decision)
        finish(position, decision)

    tasks = ((position, (_task(claim, hints[position], options, at), claim.id)) for position, claim in waiting.items())
    if jobs == 1 and options.timeout is None:
        for position, task in tasks:
            computed(position, guarded(*task))
    elif waiting:
        # Tasks are made before the pool starts, so that no import is under way when its workers fork.
        _in_workers(dict(tasks), options, jobs, computed)
    return [results[position] for position in range(len(claims))]
