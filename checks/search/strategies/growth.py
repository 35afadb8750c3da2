"""Follows a margin that falls with the size or the step, to sizes in the hundreds and steps in the thousands."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from lemmata.theorems import MAX_RUNS

from ..population import Site
from ..screen import HOLDS
from ..state import Arena

# Every size up to here is tried; beyond it, only while the margin falls.
_ALWAYS_ENTRIES = 450
_MOST_ENTRIES = 40_000


def _ladder(top: int) -> list[int]:
    sizes = [10, 13]
    while sizes[-1] < top:
        sizes.append(min(top, round(sizes[-1] * 1.6)))
    return sizes


def grown(arena: Arena, base: Site, names: tuple[str, ...], length: int) -> Site | None:
    """The named integers at this length. The others keep their distance from them if they must."""
    shift = length - max(base.fixed[name] for name in names)
    moved = {name: value + shift for name, value in base.fixed.items()}
    return arena.site(base.fixed | {name: moved[name] for name in names}) or arena.site(moved)


def sizes(arena: Arena) -> Iterator[None]:
    names = arena.space.fixed
    directions = [(name,) for name in names] + [tuple(names)] * (len(names) > 1)
    if arena.exact_only or not names:
        return
    latest = {direction: min(arena.sites, key=lambda site: site.best) for direction in directions}
    small, falls = min(arena.sites, key=lambda site: site.entries), dict.fromkeys(directions, 2)
    for length in _ladder(arena.effort.size):
        for direction in directions:
            before = latest[direction]
            site = grown(arena, small, direction, length)
            if site is None or site.entries > (_MOST_ENTRIES if falls[direction] > 0 else _ALWAYS_ENTRIES):
                continue
            families = arena.sampler.families(site.fixed, narrow=False)
            arena.visit(site, arena.sampler.fresh(site.fixed, families, max(site.lanes, 400 * (site.entries < 2000))))
            yield
            if before.parents is not None and before.parents.pinned is None and before.parents.parameters:
                arena.visit(site, arena.sampler.stretched(before.parents, site.fixed))
                yield
            if site.parents is not None and site.parents.parameters:
                arena.visit(site, arena.sampler.offspring(site.parents, site.lanes))
                yield
            falling = site.best < 0.98 * before.best
            falls[direction] = 2 if falling else falls[direction] - 1
            latest[direction] = site
            if site.entries <= 200 or (falling and length <= 150 and site.entries <= 1000):
                arena.sites.append(site)


def _draws(arena: Arena, name: str) -> Iterator[None]:
    """Each step multiplies the outcomes of an expectation, so they are taken one by one, while the margin falls."""
    site = min(arena.sites[:4], key=lambda site: site.best)
    batch = arena.sampler.fresh(site.fixed, arena.sampler.families(site.fixed, narrow=False), 128)
    if site.parents is not None and site.parents.is_like(batch) and batch.parameters:
        batch = batch.join(site.parents)
    least = [np.inf, np.inf]
    for k in range(3, MAX_RUNS.bit_length()):
        screened = arena.visit(site, batch, [site.best_at | {name: k}], MAX_RUNS)
        yield
        margins = (
            np.empty(0) if screened is None else screened.score[(screened.seen == HOLDS) & (screened.score > 1e-9)]
        )
        least.append(margins.min(initial=np.inf))
        if not least[-1] < 0.98 * least[-3]:
            return


def steps(arena: Arena) -> Iterator[None]:
    """One long run tests every step on the way."""
    statement = arena.statement
    names = [
        name for name in arena.space.swept if any(swept[name] > 16 for site in arena.sites for swept in site.sweep)
    ]
    if arena.exact_only or not names:
        return
    if statement.random:
        for name in names:
            yield from _draws(arena, name)
        return
    reach = 256
    for turn in range(10**6):
        name = names[turn // 2 % len(names)]
        small = [site for site in arena.sites if site.entries <= 40] or arena.sites[:1]
        site = min(small, key=lambda site: site.best) if turn % 2 else small[turn // 2 % min(4, len(small))]
        # A step costs much the same for any batch of up to a few thousand entries, but every term is kept.
        lanes = int(np.clip(min(1500, 2_000_000 // reach) // max(site.entries, 1), 16, 256))
        batch = arena.sampler.fresh(
            site.fixed, arena.sampler.families(site.fixed, narrow=False), lanes * (2 if statement.given else 1)
        )
        if site.parents is not None and site.parents.is_like(batch) and batch.parameters:
            batch = batch.join(arena.sampler.offspring(site.parents, lanes))
        screened = arena.visit(site, batch, [site.best_at | {name: k} for k in range(9, reach + 1)])
        yield
        if screened is None and not batch.parameters and reach == arena.effort.steps:
            return
        falling = False
        if screened is not None:
            margins = np.where(screened.seen == HOLDS, screened.score, np.inf)
            early, late = margins[: len(margins) // 2].min(axis=0), margins[len(margins) // 2 :].min(axis=0)
            falling = bool(((late < 0.999 * early) & (late > 1e-9)).any())
        reach = min(4 * reach, arena.effort.steps) if falling or reach < 1024 or not batch.parameters else 256
