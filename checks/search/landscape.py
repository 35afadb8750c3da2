"""The margin as a function to minimise. Bounds are parametrised away, and other hypotheses are penalised."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lemmata.numerics import TRUE, Array, Differentiating, Evaluator, ExhaustedError, Traced, Value, faults_of
from lemmata.theorems import Kind, Term, is_apply

from .batch import Batch
from .minimise import Method
from .population import Site
from .space import Integers
from .state import Arena

ARITHMETIC = Differentiating()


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
        if np.isfinite(low):
            return low + distance
        return high - distance if np.isfinite(high) else u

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
        values = template.build(self._parameters(leaf), ARITHMETIC)
        evaluator = Evaluator(
            ARITHMETIC, arena.statement.sequences, values | template.fixed, arena.budget.share(arena.effort.work / 100)
        )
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
        arena.budget.spend(18_000 * len(leaf.tape) + 40 * u.size + 250_000)
        arena.tally.tried += template.lanes
        record = met & usable & (margin < self.lowest)
        self.lowest, self.best = np.where(record, margin, self.lowest), np.where(record, u, self.best)
        if isinstance(total, Traced):
            total.backward()
        leaf.tape.clear()
        gradient = np.zeros(u.shape) if leaf.gradient is None else np.nan_to_num(leaf.gradient, posinf=0, neginf=0)
        return np.where(usable & np.isfinite(total), np.asarray(total), np.inf) + np.zeros(template.lanes), gradient

    def minimise(self, site: Site, methods: Sequence[tuple[Method, int]]) -> Generator[None, None, tuple[Batch, Array]]:
        """Runs each method for its steps, and screens the lowest points. Returns them in order, and their lanes."""
        u, failing = self.best, 0
        for method, steps in methods:
            path = method(self, u, steps)
            while failing < 8:
                with ARITHMETIC.active():
                    try:
                        u = next(path)
                    except StopIteration, ExhaustedError:
                        break
                # A few more steps make a failure wide enough to survive rounding.
                failing += self.lowest.min() < -1e-5
                yield
        order = np.argsort(self.lowest)[: np.isfinite(self.lowest).sum()]
        with ARITHMETIC.active():
            best = self.batch(self.best).select(order)
        if len(order):
            self.arena.visit(site, best, [self.swept])
            yield
        return best, order
