"""Follows a margin that falls with the size or the step, to sizes in the hundreds and steps in the thousands."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from lemmata.theorems import MAX_RUNS

from ..batch import Batch
from ..population import Site
from ..screen import HOLDS, Screened
from ..state import Arena

# Every size up to here is tried; beyond it, only while the margin falls.
_ALWAYS_ENTRIES = 450
_MOST_ENTRIES = 40_000
_FALL = 0.98  # a margin falls if it shrinks by this factor
_PATIENCE = 2  # sizes in a row at which it may fail to
_SHORT_RUN, _LONG_RUN = 256, 1024  # steps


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


def _explore(arena: Arena, site: Site, smaller: Site) -> Iterator[None]:
    """Visits a new size with random instances, the best of a smaller size, and then the offspring of its own best."""
    families = arena.sampler.families(site.fixed, narrow=False)
    lanes = max(site.lanes, 400) if site.entries < 2000 else site.lanes
    arena.visit(site, arena.sampler.fresh(site.fixed, families, lanes))
    yield
    if smaller.parents is not None and smaller.parents.pinned is None and smaller.parents.parameters:
        arena.visit(site, arena.sampler.stretched(smaller.parents, site.fixed))
        yield
    if site.parents is not None and site.parents.parameters:
        arena.visit(site, arena.sampler.offspring(site.parents, site.lanes))
        yield


def sizes(arena: Arena) -> Iterator[None]:
    """Grows each fixed integer alone, and all of them together. Large sizes are tried only while the margin falls."""
    names = arena.space.fixed
    if arena.exact_only or not names:
        return
    directions: list[tuple[str, ...]] = [(name,) for name in names]
    if len(names) > 1:
        directions.append(tuple(names))
    latest = dict.fromkeys(directions, min(arena.sites, key=lambda site: site.best))
    patience = dict.fromkeys(directions, _PATIENCE)
    smallest = min(arena.sites, key=lambda site: site.entries)
    for length, direction in itertools.product(_ladder(arena.effort.size), directions):
        site = grown(arena, smallest, direction, length)
        most_entries = _MOST_ENTRIES if patience[direction] > 0 else _ALWAYS_ENTRIES
        if site is None or site.entries > most_entries:
            continue
        yield from _explore(arena, site, latest[direction])
        falling = site.best < _FALL * latest[direction].best
        patience[direction] = _PATIENCE if falling else patience[direction] - 1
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
        if not least[-1] < _FALL * least[-3]:
            return


def _small_site(arena: Arena, turn: int) -> Site:
    """On odd turns the one with the least margin, and on even turns each of the first few."""
    small = [site for site in arena.sites if site.entries <= 40] or arena.sites[:1]
    if turn % 2:
        return min(small, key=lambda site: site.best)
    return small[turn // 2 % min(4, len(small))]


def _batch_for_run(arena: Arena, site: Site, length: int) -> Batch:
    # A step costs much the same for any batch of up to a few thousand entries, but every term is kept.
    lanes = int(np.clip(min(1500, 2_000_000 // length) // max(site.entries, 1), 16, 256))
    families = arena.sampler.families(site.fixed, narrow=False)
    batch = arena.sampler.fresh(site.fixed, families, 2 * lanes if arena.statement.given else lanes)
    if site.parents is not None and site.parents.is_like(batch) and batch.parameters:
        return batch.join(arena.sampler.offspring(site.parents, lanes))
    return batch


def _falls_late(screened: Screened | None) -> bool:
    """Whether some lane's least margin is lower in the second half of its run than in the first, and is no tie."""
    if screened is None:
        return False
    margins = np.where(screened.seen == HOLDS, screened.score, np.inf)
    half = len(margins) // 2
    early, late = margins[:half].min(axis=0), margins[half:].min(axis=0)
    return bool(((late < 0.999 * early) & (late > 1e-9)).any())


def _long_runs(arena: Arena, names: list[str]) -> Iterator[None]:
    """Runs get four times as long while the margin falls, and start short again when it does not."""
    length = _SHORT_RUN
    for turn in range(10**6):
        name, site = names[turn // 2 % len(names)], _small_site(arena, turn)
        batch = _batch_for_run(arena, site, length)
        screened = arena.visit(site, batch, [site.best_at | {name: k} for k in range(9, length + 1)])
        yield
        if screened is None and not batch.parameters and length == arena.effort.steps:
            return
        if _falls_late(screened) or length < _LONG_RUN or not batch.parameters:
            length = min(4 * length, arena.effort.steps)
        else:
            length = _SHORT_RUN


def steps(arena: Arena) -> Iterator[None]:
    """One long run tests every step on the way."""
    names = [
        name for name in arena.space.swept if any(swept[name] > 16 for site in arena.sites for swept in site.sweep)
    ]
    if arena.exact_only or not names:
        return
    if arena.statement.random:
        for name in names:
            yield from _draws(arena, name)
    else:
        yield from _long_runs(arena, names)
