"""Samples of a claim's admissible instances: for users' own tests, and to show how the margins spread."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lemmata.numerics import Budget
from lemmata.theorems import Example, Instance, Realisation, Statement, Term, apply, example_text, is_apply, number

from ..records.options import EFFORTS
from .batch import Batch
from .population import Site
from .portfolio import share_out
from .screen import HOLDS, UNRESOLVED, Screened, screen
from .space import Integers
from .state import Arena
from .strategies import rounds
from .tally import Lead, lead

TIE = -12  # the power of ten from which down floats cannot tell a margin from 0
_LANES, _KEPT, _POOL = 128, 24, 4000


def margins(arena: Arena) -> dict[str, Any]:
    """Counts of relative margins by half powers of ten, on fresh draws: the search's own lean towards failure."""
    if arena.needs_kernel or any(is_apply(part, "eq", "ne") for part in arena.statement.conclusions):
        return {}
    found = [np.array([item.score for group in arena.spread for item in group if item.counted])]
    budget = Budget(arena.effort.work / 100)
    for site in arena.sites:
        if budget.left <= 0:
            break
        families = arena.sampler.families(site.fixed, narrow=False)
        screened = screen(
            arena.sampler.fresh(site.fixed, families, min(site.lanes, _LANES)), site.sweep, budget.share()
        )
        found.append(screened.score[screened.seen == HOLDS])
        budget.charge(1_000_000)
    scores = np.clip(np.concatenate(found), 10.0**TIE, 0.999)
    counts = Counter(np.floor(2 * np.log10(scores)).astype(int).tolist())
    return {"margins": [[half / 2, counts[half]] for half in sorted(counts)]} if len(scores) >= 20 else {}


class _Gathering(Arena):
    """A search that keeps some of the admissible instances of every batch."""

    def __init__(self, statement: Statement, seed: int) -> None:
        # The conclusion is never read, but it still says which integers are steps and sizes.
        harmless = replace(statement, then=apply("or", number(0) <= 1, statement.then), exists={})
        super().__init__(harmless, EFFORTS["quick"], seed)
        self.leads: list[Lead] = []

    def visit(self, site: Site, batch: Batch, sweep: list[Integers] | None = None, runs: int = 0) -> Screened | None:
        if (screened := super().visit(site, batch, sweep, runs)) is not None:
            places = np.argwhere((screened.seen == HOLDS) | (screened.seen == UNRESOLVED))
            self.leads += [lead(screened, *map(int, place)) for place in self.rng.permutation(places)[:_KEPT]]
        return screened

    def gather(self) -> None:
        def done() -> bool:
            return len(self.leads) >= _POOL or self.work > self.effort.work * (1 if self.leads else 4)

        with self.budget.paying():
            any(self.work > 4 * self.effort.work for _ in rounds.first_round(self))
        share_out(self, (rounds.sampling, rounds.equations, rounds.edges), done)


def _is_irrational(instance: Instance) -> bool:
    return any(isinstance(value, Term) for value in instance.values())


@dataclass(frozen=True)
class Candidate:
    """An instance that floats admit. The kernel sees it only if it is drawn."""

    arena: Arena
    lead: Lead
    realisation: Realisation | None
    rational: bool = False  # an irrational instance is passed over

    def __repr__(self) -> str:
        return "an instance"

    def plainness(self) -> tuple[float, ...]:
        batch, swept = self.lead.batch, self.lead.swept
        return sum(map(abs, batch.fixed.values())), float(batch.clutter()[0]) + sum(map(abs, swept.values()))

    def certified(self) -> Instance | None:
        instance = self.lead.instance()
        if instance is None or (self.rational and _is_irrational(instance)):
            return None
        if not self.arena.referee.examine(instance).admissible:
            return None
        if self.realisation is None:
            return instance
        functions = example_text(Example(self.realisation, instance, {}))
        return {name: instance.get(name, text) for name, text in functions.items()}


def admitted(statement: Statement, seed: int = 0) -> list[Candidate]:
    """The plainest come first, so that Hypothesis shrinks towards them. Empty if the kernel admits none of a sample."""
    from .worst_case.explicit_families import realisation

    turns = range(3) if statement.functions else range(1)
    realisations = (
        [own for turn in turns if (own := realisation(statement, turn, False))] if statement.abstract else [None]
    )
    found: list[Candidate] = []
    for own in realisations:
        arena = _Gathering(own.statement if own else statement, seed)
        arena.gather()
        found += [Candidate(arena, item, own) for item in arena.leads]
    certified = (candidate.certified() for candidate in found[:: math.ceil(len(found) / 30) or 1])
    irrational = [_is_irrational(instance) for instance in certified if instance is not None]
    # Users' code can compute with fractions, so other numbers come only where the hypotheses leave little else.
    rational = 3 * sum(irrational) <= 2 * len(irrational)
    return [replace(c, rational=rational) for c in sorted(found, key=Candidate.plainness)] if irrational else []
