"""Looks for values of the `exists` variables where the conclusion is not a convex condition on them."""

from __future__ import annotations

import itertools

import numpy as np

from lemmata.numerics import Budget, Evaluator
from lemmata.theorems import Instance, Statement, number

from .batch import Batch, Pinned
from .equations import equations_in
from .sampling import Sampler
from .screen import FLOATS, HOLDS, Screened, screen
from .space import Integers, Space
from .strategies.solve_equations import Solver

_ROUNDS, _LANES, _PARENTS = 8, 256, 16  # of the evolutionary search
_SMALL = list(range(9))
_LARGE = [int(8 * 1.5**i) for i in range(1, 13)]


def pin(points: list[Instance], names: list[str]) -> Pinned:
    """Exact points, beside their values in floats."""
    columns = []
    with FLOATS.active():
        for point in points:
            evaluator = Evaluator(FLOATS, {}, {})
            evaluator.bind({name: point[name] for name in names})
            columns.append({name: np.atleast_1d(evaluator.variables[name]).astype(float) for name in names})
    floats = {name: np.concatenate([column[name] for column in columns], axis=-1) for name in names}
    return Pinned([{name: point[name] for name in names} for point in points], floats, np.zeros(0, dtype=int))


def _best(screened: Screened) -> tuple[int, int]:
    """The row and lane of the simplest instance that holds, or else of the one that comes closest."""
    simplicity = (screened.seen == HOLDS) / (1 + screened.batch.clutter())
    row, lane = np.unravel_index(np.argmax(simplicity - 1e-9 * screened.score.clip(max=9)), screened.seen.shape)
    return int(row), int(lane)


class Existential:
    """The values sought are the admissible instances of another claim, whose hypotheses are the conclusion."""

    def __init__(self, statement: Statement, rng: np.random.Generator, budget: Budget) -> None:
        self.budget = budget
        self.names, self.rng = list(statement.exists), rng
        inner = Statement(
            statement.universals | statement.exists, (statement.then,), number(0) < 1, sequences=statement.sequences
        )
        self.space = Space(inner)
        self.sampler = Sampler(self.space, rng)
        equations = list(equations_in(statement.conclusions).values())
        self.solver = Solver(inner, equations, rng, budget, self.names) if equations else None

    def __call__(self, instance: Instance) -> Instance | None:
        """Values of the `exists` variables that seem to meet the conclusion at this instance."""
        space = self.space
        if not set(space.fixed) <= instance.keys():
            return None
        known = {name: value for name, value in instance.items() if isinstance(value, int)}
        fixed = {name: known[name] for name in space.fixed}
        if space.shapes(fixed) is None:
            return None
        sweep = [integers for integers in self._sweep(known) if space.admits(fixed | integers)]
        pinned = pin([instance], [name for name in space.free if name not in self.names])
        is_sampled = any(name in space.free for name in self.names)
        rounds, lanes = (_ROUNDS, _LANES) if is_sampled else (1, 1)
        batch = self.sampler.fresh(fixed, self.sampler.families(fixed, narrow=False), lanes, pinned=pinned)
        if not sweep:
            return None
        return self._evolve(batch, sweep, rounds)

    def _sweep(self, known: Integers) -> list[Integers]:
        """The first integer that is sought runs through a range, and any others are small and random."""
        space = self.space
        sought = [name for name in space.swept if name in self.names]
        given = {name: known[name] for name in space.swept if name not in sought}
        if not sought:
            return [given]
        is_signed = any(space.statement.variables[name].sort == "integer" for name in sought)
        signs = (1, -1) if is_signed else (1,)
        sweep = []
        for k, sign in itertools.product(_SMALL + _LARGE, signs):
            others = {name: sign * int(self.rng.choice(_SMALL)) for name in sought[1:]}
            sweep.append(given | {sought[0]: sign * k} | others)
        return sweep

    def _evolve(self, batch: Batch, sweep: list[Integers], rounds: int) -> Instance | None:
        """Tries the best instance of each round, and breeds the next round from the best lanes."""
        for _ in range(rounds):
            screened = screen(batch, sweep, self.budget.share(1e9))
            self.budget.spend(2_000_000)
            row, lane = _best(screened)
            found = batch.instance(lane, sweep[row])
            if found is not None and self.solver:
                found = self.solver.solve(found)
            if found is not None and (self.solver or screened.seen[row, lane] == HOLDS) and self._meets(found):
                return {name: found[name] for name in self.names}
            parents = batch.select(np.argsort(screened.score.min(axis=0))[:_PARENTS])
            batch = self.sampler.offspring(parents, _LANES)
        return None

    def _meets(self, point: Instance) -> bool:
        with FLOATS.active():
            evaluator = Evaluator(FLOATS, self.space.statement.sequences, {})
            evaluator.bind(point)
            value = evaluator.value(self.space.statement.given[0])
        return value.fault is not None or bool(value.data[0] > 0)
