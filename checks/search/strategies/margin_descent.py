"""Minimises margins from many starts: at each size afresh, and from one size to the next."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lemmata.numerics import ExhaustedError
from lemmata.theorems import Kind, Term, is_apply, order_of

from ..batch import Batch
from ..landscape import ARITHMETIC, Landscape
from ..minimise import adam, quasi_newton
from ..objectives import conclusion_goals, domain_goals
from ..population import Site
from ..space import Integers
from ..state import Arena
from .growth import grown
from .polish import Polisher
from .rounds import onto


def _starts(arena: Arena, site: Site, lanes: int, turn: int) -> Batch:
    """Gaussian at three scales, some with zero columns, beside structured points and the site's best."""
    rng, sampler = arena.rng, arena.sampler
    families = sampler.families(site.fixed, narrow=turn % 4 == 3)
    batch = sampler.fresh(site.fixed, families, lanes)
    if site.parents is not None and site.parents.is_like(batch):
        batch = batch.select(np.arange(lanes - lanes // 8)).join(sampler.offspring(site.parents, lanes // 8))
    plain, parameters = np.arange(lanes) < 0.65 * lanes, {}
    kept = rng.integers(1, 2 + int(np.sqrt(site.entries)), lanes)
    for name, x in batch.parameters.items():
        gaussian: np.ndarray = rng.standard_normal(x.shape) * rng.choice([0.5, 1, 2], lanes)
        if families[name] == "psd":
            gaussian *= np.arange(x.shape[1])[:, None] < kept
        if name in arena.space.boxes:
            low, high = arena.space.boxes[name]
            squared = gaussian * gaussian
            gaussian = (
                rng.uniform(low, high, x.shape)
                if np.isfinite(high - low)
                else low + squared
                if np.isfinite(low)
                else high - squared
            )
        shaken = x + 1e-3 * abs(x).max(axis=tuple(range(x.ndim - 1))) * rng.standard_normal(x.shape)
        parameters[name] = np.where(plain, gaussian, shaken) if arena.space.free[name].type.kind is Kind.REAL else x
    return replace(batch, parameters=parameters)


def _balanced_lanes(arena: Arena, site: Site, swept: Integers, goals: list[Term]) -> int:
    """As many starts as double the cost of a step, most of which is otherwise Python's."""

    def work(lanes: int) -> float:
        landscape, before = Landscape(arena, _starts(arena, site, lanes, 0), swept, goals, False), arena.work
        with suppress(ExhaustedError):
            landscape(landscape.best)
        return arena.work - before

    few, more = work(8), work(16)
    return int(np.clip(8 * (2 * few - more) // max(more - few, 1), 16, 512))


def descend(
    arena: Arena, site: Site, goals: list[Term], turn: int, polisher: Polisher, steps: int = 100
) -> Iterator[None]:
    """Minimises the goals' margins from many starts at one site, and polishes the lowest points of each goal."""
    rng = arena.rng
    swept = (
        site.best_at
        if turn % 2 and max(site.best_at.values(), default=0) <= max(32, arena.effort.steps // 100)
        else site.sweep[int(rng.random() ** 2 * len(site.sweep))]
    )
    with ARITHMETIC.active():
        lanes = site.starts = site.starts or _balanced_lanes(arena, site, swept, goals)
        landscape = Landscape(arena, _starts(arena, site, lanes, turn), swept, goals, logarithmic=turn % 3 == 2)
    methods = [(adam, 3 * steps // 2), (quasi_newton, steps // 2)] if turn % 2 else [(quasi_newton, steps)]
    best, order = yield from landscape.minimise(site, methods)
    for aim, goal in enumerate(goals):
        own = np.flatnonzero(landscape.aims[order] == aim)
        yield from polisher.follow(best.select(own), landscape.lowest[order][own], swept, goal)


def _movable(arena: Arena) -> bool:
    """A linear program has no gradient to follow."""
    programs = (term for term in arena.statement.terms if is_apply(term, "min_norm") and term.parts[2:])
    smooth = not arena.exact_only and all(order_of(program.parts[2]) == "2" for program in programs)
    return smooth and any(x.type.kind is Kind.REAL for x in arena.space.free.values())


def descent(arena: Arena) -> Iterator[None]:
    """Gradient descent on the margins of the conclusion, at each site in turn."""
    goals, polisher = conclusion_goals(arena.statement), Polisher(arena)
    visits: dict[Site, int] = {}
    spent: dict[Site, float] = {}
    while goals and _movable(arena):
        # Each site gets a like share of the work, and a little more if it is small.
        site = min(
            arena.sites, key=lambda site: (spent.get(site, 0) + 1e7 * site.entries**0.5) * (3 + site.entries) ** 0.25
        )
        # Neighbouring sizes behave alike, so they start with different methods.
        turn = visits[site] = visits.get(site, len(visits) % 2 * (site.entries <= 200) - 1) + 1
        chosen = [goals[(4 * turn + i) % len(goals)] for i in range(min(4, len(goals)))]
        run = descend(arena, site, chosen, turn, polisher)
        while True:
            before = arena.work
            if next(run, False) is False:
                break
            spent[site] = spent.get(site, 0) + arena.work - before
            yield
        spent[site] = spent.get(site, 0) + 5_000_000
        arena.budget.spend(5_000_000)
        yield


def continuation(arena: Arena) -> Iterator[None]:
    """While the least margin falls with the size, each size starts from the minima of the one before."""
    goals, names = conclusion_goals(arena.statement)[:1], tuple(arena.space.fixed)
    for turn in range(6 if goals and names and _movable(arena) else 0):
        site: Site | None = arena.sites[min(2 + turn, len(arena.sites) - 1)]
        direction = names if turn % 2 == 0 else (names[turn // 2 % len(names)],)
        best, margins = None, [np.inf, np.inf]
        while site is not None and site.entries <= 4000 and max(site.fixed.values()) <= arena.effort.size:
            with ARITHMETIC.active():
                starts = _starts(arena, site, 16, 0) if best is None else _warm_starts(arena, best, site)
                landscape = Landscape(
                    arena, starts, site.sweep[-1] if turn % 3 else site.sweep[0], goals, turn % 3 == 1
                )
            best, order = yield from landscape.minimise(site, [(quasi_newton, 50)])
            margins.append(landscape.lowest.min())
            if not len(order) or not 1e-7 < margins[-1] < 0.9 * margins[-3]:
                break
            length = max(site.fixed[name] for name in direction)
            site = grown(arena, site, direction, max(length + 2, min(length * 8 // 5, arena.effort.size)))


def _warm_starts(arena: Arena, best: Batch, site: Site) -> Batch:
    batch = arena.sampler.stretched(best.select(np.arange(min(2, best.lanes))), site.fixed)
    # Equal entries would have equal gradients in a symmetric claim, and never part.
    shaken = {name: x * (1 + 1e-3 * arena.rng.standard_normal(x.shape)) for name, x in batch.parameters.items()}
    return replace(batch, parameters=shaken)


def domains(arena: Arena) -> Iterator[None]:
    """Aims at points where a denominator, a root or a determinant fails."""
    goals, polisher, patience = domain_goals(arena.statement), Polisher(arena), 4
    for turn, goal in enumerate(itertools.cycle(goals)):
        # The first such point is often an ugly one, so a few more turns are spent.
        if (patience := patience - bool(arena.referee.undefined)) < 0:
            return
        site = arena.sites[(turn // len(goals) + turn % len(goals) // 3) % min(4, len(arena.sites))]
        if (
            is_apply(goal, "ne", "gt")
            and not goal.parts[0].shape
            and not any(is_apply(x, "limit") for x in arena.statement.reach(goal))
        ):
            # Solving exactly through the steps of a sequence is slow, so it gets fewer starts.
            onto(arena, site, turn // len(goals), [goal], 2 if arena.statement.sequences else 8)
            yield
        if _movable(arena):
            yield from descend(arena, site, [goal], turn // len(goals), polisher, steps=40)
        arena.budget.spend(1_000_000)
        yield
