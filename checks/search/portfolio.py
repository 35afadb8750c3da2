"""The portfolio: which strategies run, and how they share one budget."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator

from ..kernel import Finding, Outcome
from .evidence.exists_misses import weigh_misses
from .state import Arena
from .strategies import growth, landmarks, margin_descent, rounds, scales
from .tally import Lead

# A strategy yields after each small piece of work, and ends when it has nothing to add.
Strategy = Callable[[Arena], Iterator[None]]

SHARES: dict[Strategy, float] = {
    rounds.sampling: 4.5,
    rounds.equations: 4,
    rounds.doubts: 0.8,
    rounds.edges: 0.7,
    rounds.cycles: 0.5,
    scales.extremes: 0.7,
    growth.sizes: 2.5,
    growth.steps: 2.5,
    landmarks.landmarks: 1,
    margin_descent.descent: 6,
    margin_descent.continuation: 3,
    margin_descent.domains: 0.5,
}


def _done(arena: Arena) -> bool:
    tally, effort = arena.tally, arena.effort
    if arena.referee.violation:
        return True
    if tally.unresolved and not tally.admissible:
        # Floats decide nothing here, so they only gather instances for the kernel.
        return arena.work > effort.work / 20
    budget = effort.work * (0.5 if arena.exact_only and not arena.referee.suspect else 1)
    return arena.work > budget * (3 if 0 < tally.admissible < effort.admissible else 1)


def _turns(arena: Arena, strategies: Iterable[Strategy]) -> Iterator[bool]:
    """Yields after each piece of work. The strategy that is furthest behind its share goes next."""
    # Exact solving matters little where batches can be moved onto the equations.
    shares = SHARES | ({rounds.equations: 1} if arena.tally.admissible > 10 * arena.effort.admissible else {})
    running = {strategy: strategy(arena) for strategy in strategies if arena.sites}
    spent = dict.fromkeys(running, 0.0)
    while running:
        strategy = min(running, key=lambda strategy: spent[strategy] / shares[strategy])
        before = arena.work
        if next(running[strategy], False) is False:
            del running[strategy]
        arena.budget.spend(20_000)
        spent[strategy] += arena.work - before
        yield True


def share_out(arena: Arena, strategies: Iterable[Strategy], done: Callable[[], bool]) -> None:
    turns = _turns(arena, strategies)
    with arena.budget.paying():
        while not done() and next(turns, False):
            pass


class Hunt:
    """The whole portfolio on one statement. It can be paused, and it ends at the first violation."""

    def __init__(self, arena: Arena) -> None:
        self.arena = arena
        self._turns = _turns(arena, SHARES)
        self._has_begun = self._is_over = False

    def until(self, work: float) -> None:
        """The first round is not paused."""
        arena = self.arena
        with arena.budget.paying():
            if not self._has_begun:
                self._has_begun = True
                stops = (
                    arena.referee.violation or arena.work > 2 * arena.effort.work for _ in rounds.first_round(arena)
                )
                self._is_over = any(stops)
            while not self._is_over and arena.work <= work:
                self._is_over = _done(arena) or not next(self._turns, False)


def hunt(arena: Arena) -> None:
    Hunt(arena).until(math.inf)


def _spread_leads(arena: Arena) -> Iterator[Lead]:
    """One instance from each batch in turn."""
    for group in itertools.zip_longest(*arena.spread):
        yield from (item for item in group if item is not None)


def _is_evidence(finding: Finding, wanted: int) -> bool:
    """Its limits are all enclosed, or it holds. Where only one instance is wanted, it need only be admissible."""
    if not finding.admissible:
        return False
    if finding.limits:
        return all(limit.enclosed for limit in finding.limits.values())
    return finding.outcome is Outcome.HOLDS or wanted == 1


def _kernel_share(arena: Arena) -> float:
    """The work that `certify_spread` may do, as a multiple of the effort's."""
    if arena.referee.undefined:
        return 0.2
    # Where floats have admitted nothing, these instances are all the evidence there is.
    return 0.7 if arena.tally.admissible else 2


def certify_spread(arena: Arena) -> list[Finding]:
    """Runs the kernel across the sizes, where floats cannot be believed or cannot tell."""
    effort, start = arena.effort, arena.work
    wanted = effort.exact if arena.needs_kernel or not arena.tally.admissible else 1
    allowance = effort.work * _kernel_share(arena)
    findings: list[Finding] = []
    unmet: list[Finding] = []
    for count, item in enumerate(_spread_leads(arena)):
        # Where the kernel can enclose nothing, a few tries show it.
        patience = 10 * len(findings) + 3 * effort.confirmed
        if arena.referee.violation or len(findings) >= wanted or count > patience:
            break
        if arena.work - start > (allowance if findings else effort.work / 2):
            break
        if (instance := item.instance()) is None:
            continue
        finding = arena.referee.consider(instance, suspected=False)
        if arena.statement.exists and finding.admissible and finding.outcome is Outcome.UNDECIDED:
            unmet.append(finding)
        if _is_evidence(finding, wanted):
            findings.append(finding)
            if not item.counted and finding.outcome is Outcome.HOLDS:
                arena.count(instance)
                arena.tally.unresolved -= 1
    if arena.statement.exists:
        weigh_misses(arena, findings, unmet)
    return findings
