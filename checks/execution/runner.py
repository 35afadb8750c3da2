"""Checks many claims on a pool. A crash, a time-out or a lack of memory costs one claim only."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TYPE_CHECKING

from lemmata.theorems import Claim, Instance

from ..records.hints import read_hints
from ..records.options import Options
from .base_pool import Pool, PoolError
from .calls import ENGINE_LOCK, Ending, Lost
from .illustrations import illustrated
from .pools import ending_of, open_pool
from .results import Result

# The search and the cache load on first use: replay must not load the first, and does not need the other.
if TYPE_CHECKING:
    from ..search.admissible_samples import Candidate
    from .searches import Searches

type _Running = dict[Future[Ending], tuple[Searches, int]]  # with the claim and the number of each search


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `results` has every claim, and those that had not finished are `unknown`."""

    def __init__(self, results: list[Result]) -> None:
        super().__init__()
        self.results = results

    @staticmethod
    def struck(result: Result) -> bool:
        """Whether that is why a result is `unknown`, and not a limit or a crash."""
        return result.reason == Lost.stopped().reason


def candidates(claim: Claim, seed: int) -> list[Candidate]:
    """Instances that probably meet the hypotheses, each of which the kernel can be asked about."""
    from ..search.admissible_samples import admitted

    with ENGINE_LOCK:
        return admitted(claim.statement, Options(seed).seed)


def _cancel_needless(pool: Pool, running: _Running) -> None:
    """Stops the searches that their claims no longer need."""
    for future, (own, number) in [*running.items()]:
        if not own.needs(number):
            pool.cancel(future)
            own.end(number, Ending(None, Lost.stopped()))
            del running[future]


def _work(pool: Pool, claims: Sequence[Searches], on_result: Callable[[Result], None]) -> None:
    # Most claims end with their first search, so the others start only on workers that would be idle.
    waiting = deque([*((own, 0) for own in claims), *((own, n) for own in claims for n in range(1, own.count))])
    running: _Running = {}
    try:
        while waiting or running:
            slots = pool.slots()
            while waiting and len(running) < slots:
                own, number = waiting.popleft()
                if own.needs(number):
                    running[pool.submit(own.start(number))] = own, number
            # The wait ends now and then, since a cluster may have gained or lost workers.
            for future in wait(running, 1, FIRST_COMPLETED).done:
                own, number = running.pop(future)
                if result := own.end(number, ending_of(future, pool)):
                    on_result(result)
            _cancel_needless(pool, running)
    except KeyboardInterrupt:
        # A search that is stopped may still hand over a witness.
        pool.close()
        for future, (own, number) in running.items():
            if future.done() and not future.cancelled() and not future.exception():
                own.end(number, future.result())
        raise


def run(
    claims: Sequence[Claim],
    options: Options,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool = False,
    for_report: bool = False,
    at: Instance | None = None,
    subject: object = None,
    on_result: Callable[[Result], None] = lambda result: None,
) -> list[Result]:
    """Results come back in the order of the claims. Runs that follow each other with one `subject` share a worker."""
    from .searches import Searches

    with contextlib.ExitStack() as stack:
        store = None
        if cache and at is None:
            from .cache import Cache

            store = stack.enter_context(contextlib.closing(Cache()))
        searches = [Searches(claim, read_hints(claim, claims), options, at, store) for claim in claims]
        calls, limited = sum(own.count for own in searches), options.timeout is not None
        if subject is None and at is not None:
            # A test may examine one claim at thousands of instances.
            subject = claims[0]
        try:
            with open_pool(jobs, calls, limited=limited, scheduler=scheduler, subject=subject) as pool:
                _work(pool, searches, on_result)
                results = [own.result() for own in searches]
                return illustrated(results, pool, options, store) if for_report else results
        except KeyboardInterrupt as stop:
            raise Interrupted([own.result(Lost.stopped()) for own in searches]) from stop
        except PoolError as error:
            return [own.result(Lost(str(error), Lost.stopped().advice)) for own in searches]
