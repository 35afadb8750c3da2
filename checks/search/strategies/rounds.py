"""Strategies that draw: fresh batches, offspring of the best, and points solved onto sets of measure zero."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lemmata.theorems import Term, apply, number, reference

from ..equations import is_equation
from ..existential import pin
from ..population import Site
from ..state import Arena


def onto(arena: Arena, site: Site, turn: int, more: Sequence[Term] = (), count: int = 12) -> None:
    """Solves for the variables in the equations, and draws the others many times for each solution."""
    sampler, solver = arena.sampler, arena.solver(*more)
    families = sampler.families(site.fixed, narrow=turn % 3 == 2)
    starts = sampler.fresh(site.fixed, families, count, simple=turn % 2 == 0)
    rough = {name: np.rint(np.clip(x, -99, 99) * 16) / 16 for name, x in starts.parameters.items()}
    swept = site.sweep[int(arena.rng.random() ** 2 * len(site.sweep))]
    instances = (replace(starts, parameters=rough, plan=()).instance(lane, swept) for lane in range(starts.lanes))
    points = [point for instance in instances if instance and (point := solver.solve(instance))]
    arena.budget.spend(500_000 * count)
    if points and (names := [name for name in solver.involved if name in arena.space.free]):
        lanes = min(site.lanes, 32 * len(points))
        arena.visit(site, sampler.fresh(site.fixed, families, lanes, simple=turn == 0, pinned=pin(points, names)))


def first_round(arena: Arena) -> Iterator[None]:
    """Small integers at each size in turn, since their witnesses read best."""
    solving = 0.0
    for fixed in arena.space.configurations(arena.rng):
        if (site := arena.site(fixed)) is not None:
            arena.sites.append(site)
            families = arena.sampler.families(fixed, narrow=False)
            arena.visit(site, arena.sampler.fresh(fixed, families, min(site.lanes, 2048), simple=True))
            yield
            if arena.space.equations and solving < arena.effort.work / 6:
                before = arena.work
                onto(arena, site, 0, count=3 if site.best < 2 else 8)
                solving += arena.work - before
                yield


def in_turn(arena: Arena) -> Iterator[tuple[int, Site]]:
    """The sites again and again. Small ones come up more often, since they cost less and show as much."""
    for turn in itertools.count(1):
        for place, site in enumerate(list(arena.sites)):
            if place < 6 or (turn + place) % 2:
                yield turn, site


def sampling(arena: Arena) -> Iterator[None]:
    """Gives each site in turn a random batch, and the offspring of its best. It ends when nothing is new."""
    idle = 0
    for turn, site in in_turn(arena):
        before = arena.tally.tried
        families = arena.sampler.families(site.fixed, narrow=turn % 3 == 0)
        arena.visit(site, arena.sampler.fresh(site.fixed, families, site.lanes, simple=turn % 7 == 6))
        yield
        if site.parents is not None and site.parents.parameters:
            arena.visit(site, arena.sampler.offspring(site.parents, site.lanes))
            yield
        idle = idle + 1 if arena.tally.tried == before else 0
        if idle > 3 * len(arena.sites):
            return


def doubts(arena: Arena) -> Iterator[None]:
    """Takes what floats could not judge to the kernel, the latest first."""
    idle = 0
    while idle < 20:
        if arena.doubts:
            arena.try_instance(arena.doubts.pop().instance())
        else:
            arena.budget.spend(arena.effort.work / 1000)
            idle += 1
        yield


def equations(arena: Arena) -> Iterator[None]:
    if not arena.space.equations:
        return
    for turn, site in in_turn(arena):
        onto(arena, site, turn)
        yield


def edges(arena: Arena) -> Iterator[None]:
    """Makes a hypothesis tight, or the conclusion an equality where that would break it."""
    statement = arena.statement
    comparisons: list[tuple[Term, tuple[str, ...]]] = [(h, ("le", "ge")) for h in statement.hypotheses]
    if not arena.exact_only:
        comparisons += [(part, ("lt", "gt", "ne")) for part in statement.conclusions]
    tight = [
        h
        for h, ops in comparisons
        if is_equation(h, *ops) and (h.op == "ne" or not any(side.shape for side in h.parts))
    ]
    if not tight:
        return
    for turn, site in in_turn(arena):
        chosen = arena.rng.permutation(len(tight))[: 1 + (turn % 3 == 0)]
        onto(arena, site, turn, [tight[i] for i in sorted(chosen)], 4)
        yield


def cycles(arena: Arena) -> Iterator[None]:
    """Solves for parameters at which the whole state repeats after two or three steps, or lands after one."""
    sequences = [reference(name, recurrence.next) for name, recurrence in arena.statement.sequences.items()]
    if not arena.has_limits:
        return
    for turn, site in in_turn(arena):
        if site in arena.sites[:3]:
            start, period = [(0, 2), (1, 2), (1, 1), (0, 2), (0, 3)][turn % 5]
            onto(arena, site, turn, [apply("eq", x[number(start + period)], x[number(start)]) for x in sequences], 4)
            yield
