"""Minimises the margin of a goal from many starts. Bounds are parametrised away; other hypotheses are penalised."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lemmata.numerics import TRUE, Array, Differentiating, Evaluator, ExhaustedError, Traced, Value, faults_of
from lemmata.theorems import Kind, Term, is_apply, order_of

from .arena import Arena
from .batch import Batch
from .goals import conclusion_goals, domain_goals
from .minimise import adam, quasi_newton
from .polish import Polisher
from .population import Site
from .rounds import onto
from .space import Integers

_ARITHMETIC = Differentiating()


def _margin(value: Value) -> Any:
    return value.data * 1.0 if value.margin is None else value.margin


class Landscape:
    """The penalised margin as a function of unconstrained coordinates, a column for each lane."""

    def __init__(self, arena: Arena, template: Batch, swept: Integers, goals: list[Term], logarithmic: bool) -> None:
        self.arena, self.template, self.swept, self.goals, self.logarithmic = arena, template, swept, goals, logarithmic
        # Goals share most of their terms, so one run serves them all, each in its own lanes.
        self.aims = np.arange(template.lanes) % len(goals)
        self.names = [name for name in template.parameters if arena.space.free[name].type.kind is Kind.REAL]
        self.weight = arena.rng.choice([1.0, 4.0, 30.0], template.lanes)
        # The lowest margin seen at a point that meets the hypotheses, apart from equations, in each lane.
        self.lowest, self.best = np.full(template.lanes, np.inf), self.coordinates(template)

    def _inside(self, name: str, u: Any) -> Any:
        low, high = self.arena.space.boxes.get(name, (-np.inf, np.inf))
        if np.isfinite(high - low):
            return low + (high - low) * (1 + np.sin(u)) / 2
        distance = np.exp(u) if self.logarithmic else u * u
        return low + distance if np.isfinite(low) else high - distance if np.isfinite(high) else u

    def coordinates(self, batch: Batch) -> Array:
        columns = []
        for name in self.names:
            x, (low, high) = batch.parameters[name], self.arena.space.boxes.get(name, (-np.inf, np.inf))
            if np.isfinite(high - low):
                x = np.arcsin(np.clip(2 * (x - low) / (high - low) - 1, -0.999, 0.999))
            elif np.isfinite(low) or np.isfinite(high):
                distance = abs(x - (low if np.isfinite(low) else high)) + 1e-6
                x = np.log(distance) if self.logarithmic else np.sqrt(distance)
            columns.append(x.reshape(-1, batch.lanes))
        return np.concatenate(columns)

    def _parameters(self, u: Any) -> dict[str, Any]:
        parameters, start = dict(self.template.parameters), 0
        for name in self.names:
            shape = parameters[name].shape
            stop = start + parameters[name].size // shape[-1]
            parameters[name], start = self._inside(name, u[start:stop].reshape(*shape)), stop
        return parameters

    def batch(self, u: Array) -> Batch:
        return replace(self.template, parameters=self._parameters(u))

    def __call__(self, u: Array) -> tuple[Array, Array]:
        arena, template, leaf = self.arena, self.template, Traced(u, [])
        values = template.build(self._parameters(leaf), _ARITHMETIC)
        evaluator = Evaluator(_ARITHMETIC, arena.statement.sequences, values | template.fixed, arena.effort.work / 100)
        scope = evaluator.scope(self.swept)
        total, usable = np.zeros(1), np.zeros(1, dtype=bool)
        for aim, goal in enumerate(self.goals):
            value = evaluator.value(goal, scope)
            total = np.where(self.aims == aim, _margin(value), total)
            usable = np.where(self.aims == aim, faults_of(value) == 0, usable)
        margin, met = np.asarray(total), usable
        for hypothesis in template.hypotheses:
            value = evaluator.value(hypothesis, scope)
            usable = usable & (faults_of(value) == 0)
            equation = hypothesis in arena.space.equations
            met = met & ((np.asarray(_margin(value)) > -1e-3) if equation else value.data == TRUE)
            if (short := np.asarray(_margin(value)) < 1e-9).any() and not is_apply(hypothesis, "ne"):
                total = total + np.where(short, self.weight * (1e-9 - _margin(value)), 0.0)
        arena.spend(evaluator.work + 14_000 * len(leaf.tape) + 40 * u.size + 250_000)
        arena.tally.tried += template.lanes
        record = met & usable & (margin < self.lowest)
        self.lowest, self.best = np.where(record, margin, self.lowest), np.where(record, u, self.best)
        if isinstance(total, Traced):
            total.backward()
        leaf.tape.clear()
        gradient = np.zeros(u.shape) if leaf.gradient is None else np.nan_to_num(leaf.gradient, posinf=0, neginf=0)
        return np.where(usable & np.isfinite(total), np.asarray(total), np.inf) + np.zeros(template.lanes), gradient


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
        gaussian = rng.standard_normal(x.shape) * rng.choice([0.5, 1, 2], lanes)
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

    def work(lanes: int) -> int:
        landscape, before = Landscape(arena, _starts(arena, site, lanes, 0), swept, goals, False), arena.work
        with suppress(ExhaustedError):
            landscape(landscape.best)
        return arena.work - before

    few, more = work(8), work(16)
    return int(np.clip(8 * (2 * few - more) // max(more - few, 1), 16, 512))


def descend(
    arena: Arena, site: Site, goals: list[Term], turn: int, polisher: Polisher, steps: int = 100
) -> Iterator[None]:
    rng = arena.rng
    swept = (
        site.best_at
        if turn % 2 and max(site.best_at.values(), default=0) <= max(32, arena.effort.steps // 100)
        else site.sweep[int(rng.random() ** 2 * len(site.sweep))]
    )
    with _ARITHMETIC.active():
        lanes = site.starts = site.starts or _balanced_lanes(arena, site, swept, goals)
        landscape = Landscape(arena, _starts(arena, site, lanes, turn), swept, goals, logarithmic=turn % 3 == 2)
    u, failing = landscape.best, 0
    for method, count in [(adam, 3 * steps // 2), (quasi_newton, steps // 2)] if turn % 2 else [(quasi_newton, steps)]:
        path = method(landscape, u, count)
        while failing < 8:
            with _ARITHMETIC.active():
                try:
                    u = next(path)
                except (StopIteration, ExhaustedError):
                    break
            # A few more steps make a failure wide enough to survive rounding.
            failing += landscape.lowest.min() < -1e-5
            yield
    order = np.argsort(landscape.lowest)[: np.isfinite(landscape.lowest).sum()]
    if len(order):
        with _ARITHMETIC.active():
            best = landscape.batch(landscape.best).select(order)
        arena.visit(site, best, [swept])
        yield
        for aim, goal in enumerate(goals):
            own = np.flatnonzero(landscape.aims[order] == aim)
            yield from polisher.follow(best.select(own), landscape.lowest[order][own], swept, goal)


def _movable(arena: Arena) -> bool:
    """A linear program has no gradient to follow."""
    programs = (term for term in arena.statement.terms if is_apply(term, "min_norm") and term.parts[2:])
    smooth = not arena.exact_only and all(order_of(program.parts[2]) == "2" for program in programs)
    return smooth and any(x.type.kind is Kind.REAL for x in arena.space.free.values())


def descent(arena: Arena) -> Iterator[None]:
    goals, polisher = conclusion_goals(arena.statement), Polisher(arena)
    visits: dict[Site, int] = {}
    spent: dict[Site, int] = {}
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
        arena.spend(5_000_000)
        yield


def domains(arena: Arena) -> Iterator[None]:
    """Aims at points where a denominator, a root or a determinant fails."""
    goals, polisher = domain_goals(arena.statement), Polisher(arena)
    for turn, goal in enumerate(itertools.cycle(goals)):
        if arena.referee.undefined:
            return
        site = arena.sites[(turn // len(goals) + turn % len(goals) // 3) % min(4, len(arena.sites))]
        if (
            is_apply(goal, "ne", "gt")
            and not goal.parts[0].shape
            and not any(is_apply(x, "limit") for x in arena.statement.reach(goal))
        ):
            onto(arena, site, turn // len(goals), [goal], 4)
            yield
        if _movable(arena):
            yield from descend(arena, site, [goal], turn // len(goals), polisher, steps=40)
        arena.spend(1_000_000)
        yield
