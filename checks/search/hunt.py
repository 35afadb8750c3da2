"""The search for a counterexample: what is tried, in what order, under one budget."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lemmata.theorems import Instance, Statement, Term

from ..kernel import Finding, Outcome
from ..options import Effort
from .batch import Batch
from .existential import Existential, pin
from .referee import QUICK, Referee
from .sampling import Sampler
from .screen import FAILS, HOLDS, UNDEFINED, UNRESOLVED, Screened, screen
from .shrink import Shrinker
from .space import Integers, Space
from .tally import Lead, Tally, lead
from .thin import Solver, is_equation

_PARENTS = 24


@dataclass
class Site:
    """One choice of the fixed integers, and the best instances seen there."""

    fixed: Integers
    sweep: list[Integers]
    lanes: int
    parents: Batch | None = None
    scores: np.ndarray | None = None


class Hunt:
    def __init__(self, statement: Statement, effort: Effort, seed: int) -> None:
        self.statement, self.effort = statement, effort
        self.rng = np.random.default_rng(seed)
        self.space = Space(statement)
        self.sampler, self.tally = Sampler(self.space, self.rng), Tally(self.space)
        existential = Existential(statement, self.rng) if statement.exists else None
        self.referee = Referee(statement, max(effort.work, 2e9), existential)
        self.equations = [h for h in self.space.hypotheses if is_equation(h, "eq")]
        self.edges = [
            h for h in self.space.hypotheses if is_equation(h, "le", "ge") and not any(s.shape for s in h.parts)
        ]
        self.has_limits = statement.uses("limit", "converges")
        self.sites: list[Site] = []
        self.spread: list[list[Lead]] = []  # admissible or unresolved instances, a list for each batch
        self._solvers: dict[Term | None, Solver] = {}
        self._work = 0
        self._false_alarms = 0

    @property
    def work(self) -> int:
        return self._work + self.referee.work + sum(solver.work for solver in self._solvers.values())

    def solver(self, edge: Term | None = None) -> Solver:
        if edge not in self._solvers:
            self._solvers[edge] = Solver(self.statement, self.equations + ([] if edge is None else [edge]), self.rng)
        return self._solvers[edge]

    def run(self) -> None:
        """Ends at the first violation. The first round sees every size, whatever it costs."""
        for fixed in self.space.configurations(self.rng):
            entries = sum(int(np.prod(shape)) for shape in (self.space.shapes(fixed) or {}).values())
            if sweep := self.space.sweep(fixed, self.rng):
                self.sites.append(Site(fixed, sweep, int(np.clip(40_000 // max(entries, 1), 4, 2048))))
        idle = 0
        for turn in itertools.count():
            before = self.tally.tried
            for site in self.sites:
                for batch in self._batches(site, turn):
                    self.visit(site, batch)
                    if self.referee.violation or self._done(turn):
                        return
            idle = idle + 1 if self.tally.tried == before else 0
            if idle > 3 or self._done(turn):
                return

    def _done(self, turn: int) -> bool:
        floats_decide = self.tally.admissible or not self.tally.unresolved
        enough = self.tally.admissible >= self.effort.admissible if floats_decide else self.tally.unresolved > 0
        if enough and not floats_decide and turn >= 2:
            return True
        return self.work > self.effort.work * (1 if enough and turn else 3)

    def _batches(self, site: Site, turn: int) -> Iterator[Batch]:
        """Small integers first, since their witnesses read best."""
        families = self.sampler.families(site.fixed, narrow=turn % 3 == 2)
        yield self.sampler.fresh(site.fixed, families, site.lanes, simple=turn % 6 in (0, 5))
        if self.equations:
            yield from self._on_equations(site, turn, None)
        if self.edges and turn % 2:
            yield from self._on_equations(site, turn, self.edges[self.rng.integers(len(self.edges))])
        if site.parents is not None and site.parents.parameters and turn:
            yield self.sampler.offspring(site.parents, site.lanes)

    def _on_equations(self, site: Site, turn: int, edge: Term | None) -> Iterator[Batch]:
        """Solves for the variables in the equations, and draws the others many times for each solution."""
        solver = self.solver(edge)
        families = self.sampler.families(site.fixed, narrow=turn % 3 == 2)
        starts = self.sampler.fresh(site.fixed, families, 6 if edge is not None else 16, simple=True)
        if turn % 2 == 0 and turn:
            rough = self.sampler.fresh(site.fixed, families, starts.lanes).parameters
            starts = replace(
                starts, parameters={name: np.rint(np.clip(x, -99, 99) * 8) / 8 for name, x in rough.items()}
            )
        swept = site.sweep[self.rng.integers(len(site.sweep))]
        instances = (starts.instance(lane, swept) for lane in range(starts.lanes))
        points = [point for instance in instances if instance and (point := solver.solve(instance))]
        if points and (names := [name for name in solver.involved if name in self.space.free]):
            lanes = min(site.lanes, 24 * len(points))
            yield self.sampler.fresh(site.fixed, families, lanes, simple=turn == 0, pinned=pin(points, names))

    def visit(self, site: Site, batch: Batch) -> Screened | None:
        self._work += 400_000 + 120 * sum(x.size for x in batch.parameters.values())
        batch = self.tally.new_lanes(batch, site.sweep)
        if not batch.lanes or (not batch.parameters and not batch.pinned and site.scores is not None):
            return None
        screened = screen(batch, site.sweep, self.effort.work, most=192 if self.has_limits else None)
        self._work += screened.work
        self.tally.add(screened, 2 * self.effort.confirmed)
        self._keep_parents(site, screened)
        self._keep_spread(screened)
        self._follow_up(screened)
        return screened

    def _keep_parents(self, site: Site, screened: Screened) -> None:
        # A float failure that the kernel has dismissed would only breed more rounding error.
        scores = np.where(screened.seen == FAILS, 1.0, np.maximum(screened.score, 1e-9)).min(axis=0)
        scores = scores * (1 + 1e-6 * self.rng.random(len(scores)))
        batch, old = screened.batch, site.parents
        if old is not None and site.scores is not None:
            if old.families == batch.families and (old.pinned and old.pinned.points) is (
                batch.pinned and batch.pinned.points
            ):
                batch, scores = old.join(batch), np.concatenate([site.scores * 1.02, scores])
            elif site.scores[0] < scores.min():
                site.scores = site.scores * 1.2
                return
        best = np.argsort(scores)[:_PARENTS]
        site.parents, site.scores = batch.select(best), scores[best]

    def _keep_spread(self, screened: Screened) -> None:
        places = np.argwhere((screened.seen == HOLDS) | (screened.seen == UNRESOLVED))
        if len(places) and len(self.spread) < 4 * self.effort.exact:
            chosen = places[self.rng.choice(len(places), min(len(places), self.effort.exact), replace=False)]
            self.spread.append(
                [
                    lead(screened, int(row), int(lane))
                    for row, lane in chosen[: 2 + 4 * self.effort.exact * self._needs_kernel() // len(self.sites)]
                ]
            )

    def _needs_kernel(self) -> bool:
        return self.has_limits or bool(self.statement.exists) or self.statement.uses("min_norm")

    def _follow_up(self, screened: Screened) -> None:
        """Takes the plainest and the worst suspects to the kernel. False alarms get a share of the work."""
        for status in (FAILS, UNDEFINED):
            places = np.argwhere(screened.seen == status)
            if not len(places) or (status == UNDEFINED and self.referee.undefined):
                continue
            rows, lanes = places.T
            margins = screened.score[rows, lanes]
            plainness = screened.batch.clutter()[lanes] + 3 * rows
            picks = [*np.argsort(plainness + 1e3 * (abs(margins) < 1e-6))[:2], margins.argmin(), plainness.argmin()]
            for pick in dict.fromkeys(picks):
                if self._false_alarms > 0.1 * self.effort.work + 0.4 * self.work:
                    return
                before = self.work
                if (instance := lead(screened, int(rows[pick]), int(lanes[pick])).instance()) is not None:
                    self.referee.consider(instance, suspected=True)
                if self.referee.violation or (status == UNDEFINED and self.referee.undefined):
                    break
                self._false_alarms += self.work - before
            if self.referee.violation:
                return

    def certify_spread(self) -> list[Finding]:
        """Runs the kernel across the sizes, where floats cannot be believed or cannot tell."""
        wanted = self.effort.exact if self._needs_kernel() or not self.tally.admissible else 1
        findings: list[Finding] = []
        start = self.work
        leads = (item for group in itertools.zip_longest(*self.spread) for item in group if item is not None)
        for count, item in enumerate(leads):
            if self.referee.violation or len(findings) >= wanted or count > 10 * wanted + 50:
                break
            if self.work - start > 5 * self.effort.work or (instance := item.instance()) is None:
                continue
            finding = self.referee.consider(
                instance, suspected=False, rungs=QUICK[: 1 if self.has_limits and count > 20 and findings else 2]
            )
            enclosed = all(limit.rule != "tail bound, no enclosure" for limit in finding.limits.values())
            if finding.admissible and enclosed and (finding.outcome is Outcome.HOLDS or finding.limits or wanted == 1):
                findings.append(finding)
                if not item.counted and finding.outcome is Outcome.HOLDS:
                    self.count(instance)
                    self.tally.unresolved -= 1
        return findings

    def count(self, instance: Instance) -> None:
        self.tally.admissible += 1
        self.tally.cover({name: value for name, value in instance.items() if isinstance(value, int)})

    def shrink(self, finding: Finding) -> Finding:
        rungs = tuple(range(max(finding.rung, 1) + 1))
        solver = self.solver() if self.equations else None
        shrinker = Shrinker(
            self.space, lambda instance: self.referee.examine(instance, rungs), solver, max(self.effort.work / 2, 1e9)
        )
        return shrinker.shrink(finding)
