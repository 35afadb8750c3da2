"""Looks for values of the `exists` variables where the conclusion is not a convex condition on them."""

from __future__ import annotations

import numpy as np

from lemmata.numerics import Evaluator
from lemmata.theorems import Instance, Statement, number

from .batch import Pinned
from .equations import equations_in
from .sampling import Sampler
from .screen import FLOATS, HOLDS, screen
from .space import Space
from .strategies.solve_equations import Solver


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


class Existential:
    """The values sought are the admissible instances of another claim, whose hypotheses are the conclusion."""

    def __init__(self, statement: Statement, rng: np.random.Generator) -> None:
        self.names, self.rng = list(statement.exists), rng
        inner = Statement(
            statement.universals | statement.exists, (statement.then,), number(0) < 1, sequences=statement.sequences
        )
        self.space = Space(inner)
        self.sampler = Sampler(self.space, rng)
        equations = list(equations_in(statement.conclusions).values())
        self.solver = Solver(inner, equations, rng, self.names) if equations else None

    def __call__(self, instance: Instance) -> tuple[Instance | None, int]:
        space, work = self.space, 0
        if not set(space.fixed) <= instance.keys():
            return None, work
        known = {name: value for name, value in instance.items() if isinstance(value, int)}
        fixed = {name: known[name] for name in space.fixed}
        if space.shapes(fixed) is None:
            return None, work
        wanted = [name for name in space.swept if name in self.names]
        steps = [*range(9), *(int(8 * 1.5**i) for i in range(1, 13))] if wanted else [0]
        signs = (1, -1) if any(space.statement.variables[name].sort == "integer" for name in wanted) else (1,)
        given = {name: known[name] for name in space.swept if name not in wanted}
        sweep = [
            given | {name: sign * (k if name == wanted[0] else int(self.rng.choice(steps[:9]))) for name in wanted}
            for k in steps
            for sign in signs
        ]
        sweep = [integers for integers in sweep if space.admits(fixed | integers)]
        pinned = pin([instance], [name for name in space.free if name not in self.names])
        sampled = any(name in space.free for name in self.names)
        batch = self.sampler.fresh(
            fixed, self.sampler.families(fixed, narrow=False), 256 if sampled else 1, pinned=pinned
        )
        for _ in range((8 if sampled else 1) if sweep else 0):
            screened = screen(batch, sweep, 1e9)
            work += screened.work + 2_000_000
            row, lane = np.unravel_index(
                np.argmax((screened.seen == HOLDS) / (1 + batch.clutter()) - 1e-9 * screened.score.clip(max=9)),
                screened.seen.shape,
            )
            found = batch.instance(int(lane), sweep[row])
            if found is not None and self.solver:
                before, found = self.solver.work, self.solver.solve(found)
                work += self.solver.work - before
            if found is not None and (self.solver or screened.seen[row, lane] == HOLDS) and self._meets(found):
                return {name: found[name] for name in self.names}, work
            batch = self.sampler.offspring(batch.select(np.argsort(screened.score.min(axis=0))[:16]), 256)
        return None, work

    def _meets(self, point: Instance) -> bool:
        with FLOATS.active():
            evaluator = Evaluator(FLOATS, self.space.statement.sequences, {})
            evaluator.bind(point)
            value = evaluator.value(self.space.statement.given[0])
        return value.fault is not None or bool(value.data[0] > 0)
