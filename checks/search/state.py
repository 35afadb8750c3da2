"""What every part of the search shares: the sites, the tally, the referee, and the count of work."""

from __future__ import annotations

from collections import deque

import numpy as np

from lemmata.numerics import Budget
from lemmata.theorems import UNENDING, Instance, Statement, Term

from ..records.options import Effort
from .batch import Batch
from .existential import Existential
from .population import Site
from .referee import Referee
from .sampling import Sampler
from .screen import FAILS, HOLDS, UNDEFINED, UNRESOLVED, Screened, screen
from .shrinking.coarsening import rounder
from .space import Integers, Space
from .strategies.solve_equations import Solver
from .tally import Lead, Tally, lead


class Arena:
    def __init__(self, statement: Statement, effort: Effort, seed: int) -> None:
        self.statement, self.effort = statement, effort
        self.budget = Budget()  # counts all of its work; each part of the search has limits of its own
        self.rng = np.random.default_rng(seed)
        self.space = Space(statement)
        self.sampler, self.tally = Sampler(self.space, self.rng), Tally(self.space)
        existential = Existential(statement, self.rng, self.budget) if statement.exists else None
        self.referee = Referee(statement, max(effort.work / 2, 2e9), self.budget, existential)
        self.has_limits = statement.uses(*UNENDING)
        # Floats only guess a limit, and cannot look for the values of `exists`.
        self.exact_only = self.has_limits or bool(statement.exists)
        self.needs_kernel = self.exact_only or statement.uses("min_norm")
        self.doubts: deque[Lead] = deque(maxlen=256)
        self.sites: list[Site] = []
        self.culprit: Lead | None = None  # the float instance behind the latest violation
        self.spread: list[list[Lead]] = []  # admissible or unresolved instances, a list for each batch
        self.notes: list[str] = []  # on examples that were not used, and `exists` values that were missed
        self._solvers: dict[tuple[Term, ...], Solver] = {}
        self._false_alarms = 0.0

    @property
    def work(self) -> float:
        return self.budget.spent

    def solver(self, *more: Term) -> Solver:
        """For the equations among the hypotheses, and any others that a strategy wants to hold."""
        if more not in self._solvers:
            self._solvers[more] = Solver(self.statement, [*self.space.equations.values(), *more], self.rng, self.budget)
        return self._solvers[more]

    def site(self, fixed: Integers) -> Site | None:
        shapes = self.space.shapes(fixed)
        if shapes is None or not self.space.admits(fixed) or not (sweep := self.space.sweep(fixed, self.rng)):
            return None
        return Site(fixed, sweep, sum(int(np.prod(shape)) for shape in shapes.values()), best_at=sweep[0])

    def visit(self, site: Site, batch: Batch, sweep: list[Integers] | None = None, runs: int = 0) -> Screened | None:
        """Screens what is new in a batch, and follows up whatever looks like a failure."""
        sweep = sweep or site.sweep
        self.budget.spend(1_000_000 + 100 * sum(x.size for x in batch.parameters.values()) + 200 * batch.lanes)
        batch = self.tally.new_lanes(batch, sweep)
        if not batch.lanes:
            return None
        most = self._most_lanes()
        screened = screen(batch, sweep, self.budget.share(min(self.effort.work / 4, 4e9)), most=most, runs=runs)
        self.tally.add(screened, 2 * self.effort.confirmed)
        site.learn(screened)
        if not self.exact_only and site.entries <= 200:
            self._keep_doubts(screened)
        self._keep_spread(screened)
        self._follow_up(screened)
        return screened

    def _most_lanes(self) -> int | None:
        """A cap on the lanes of a batch, where the conclusion is costly in floats."""
        if self.has_limits:
            return 128
        if self.needs_kernel and not self.statement.exists:
            return 512
        return None

    def try_instance(self, instance: Instance | None, *, suspected: bool = False) -> None:
        """Takes an exact point straight to the kernel."""
        if instance is not None:
            self.tally.tried += 1
            self.referee.consider(instance, suspected=suspected)

    def count(self, instance: Instance) -> None:
        self.tally.admissible += 1
        self.tally.cover({name: value for name, value in instance.items() if isinstance(value, int)})

    def _keep_doubts(self, screened: Screened) -> None:
        """Floats cannot see a failure inside a tie, or behind an overflow. A plain 0 is most likely a true tie."""
        tied = (screened.seen == HOLDS) & (screened.score < 1e-9)
        variable = bool(screened.batch.parameters)
        places = np.argwhere((screened.seen == UNRESOLVED) | (tied & ((screened.score != 0) | (not variable))))
        chosen = self.rng.permutation(len(places))[: 3 if variable else self.doubts.maxlen]
        self.doubts.extend(lead(screened, *map(int, places[i])) for i in np.sort(chosen)[::-1])

    def _keep_spread(self, screened: Screened) -> None:
        if len(self.spread) >= (4 * self.effort.exact if self.needs_kernel or not self.tally.admissible else 12):
            return
        places = np.argwhere((screened.seen == HOLDS) | (screened.seen == UNRESOLVED))
        count = min(len(places), 2 + self.needs_kernel * 3 * self.effort.exact // max(len(self.sites), 1))
        if count:
            chosen = places[self.rng.choice(len(places), count, replace=False)]
            self.spread.append([lead(screened, int(row), int(lane)) for row, lane in chosen])

    def _follow_up(self, screened: Screened) -> None:
        """Takes the plainest and the worst suspects to the kernel. False alarms get a share of the work."""
        referee = self.referee
        for status in (FAILS, UNDEFINED):
            rows, lanes = np.nonzero(screened.seen == status)
            if not len(rows) or (status == UNDEFINED and referee.undefined) or self._alarms_spent():
                continue
            margins = screened.score[rows, lanes]
            plainness = screened.batch.clutter()[lanes] + 3 * np.log2(1 + rows)
            clearest = np.argsort(plainness + 1e3 * (abs(margins) < 1e-6))[:2]
            picks = dict.fromkeys([*clearest, margins.argmin(), plainness.argmin(), self.rng.integers(len(rows))])
            for turn, pick in enumerate(picks):
                before, suspect = self.work, lead(screened, int(rows[pick]), int(lanes[pick]))
                plain = turn % 2 or all((x * 16 % 1 == 0).all() for x in suspect.batch.parameters.values())
                if (instance := (suspect if plain else rounder(self, suspect)).instance()) is not None:
                    referee.consider(instance, suspected=True, fails_in_floats=bool(margins[pick] < -1e-6))
                if referee.violation:
                    self.culprit = suspect
                    return
                self._false_alarms += self.work - before
                if (status == UNDEFINED and referee.undefined) or self._alarms_spent():
                    break

    def _alarms_spent(self) -> bool:
        # Once a failure is known to be real, certifying one is all that matters.
        return not self.referee.suspect and self._false_alarms > 0.03 * self.effort.work + 0.25 * self.work
