"""When the provers run during a search, and what their success makes of a claim."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lemmata.numerics import meter
from lemmata.theorems import Instance, Statement

from ..kernel import Finding
from ..search.referee import QUICK, Referee
from ..search.state import Arena
from ..search.strategies import rounds
from .hints import Hints
from .options import EFFORTS

# The provers load on first use, which an easy false claim never reaches.
if TYPE_CHECKING:
    from ..provers.core.prove import Found, Prover
    from ..provers.core.samples import Admitted

_SAMPLES, _SAMPLING = 14, 1e8


def small_instances(arena: Arena) -> list[Instance]:
    """Those that floats or the kernel found admissible. A wrong one can only cost a proof."""
    leads = (lead for group in itertools.zip_longest(*arena.spread) for lead in group if lead and lead.counted)
    found: list[Instance] = [] if arena.statement.universals else [{}]
    found += [finding.instance for finding in arena.referee.holding[:4]]
    found += filter(None, (lead.instance() for lead in itertools.islice(leads, 4 * _SAMPLES)))
    small = (x for x in found if all(v <= 40 if isinstance(v, int) else np.size(v) <= 40 for v in x.values()))
    return list(itertools.islice(small, _SAMPLES))


def sampled(statement: Statement) -> Admitted:
    """By a short search of its own."""
    from ..provers.core.samples import Admitted
    from ..search.worst_case.explicit_families import realisation

    own = realisation(statement, 0, True) if statement.abstract else None
    if statement.abstract and own is None:
        return Admitted()
    arena = Arena(own.statement if own else statement, EFFORTS["quick"], 0)
    any(arena.work > _SAMPLING or arena.referee.violation for _ in rounds.first_round(arena))
    return Admitted(small_instances(arena), own)


def admissible_instance(arena: Arena) -> Finding | None:
    """One that the kernel certifies to meet the hypotheses. It need not settle the conclusion."""
    # Apart from the search's own referee, whose count of work decides how the search goes on.
    referee = Referee(arena.statement, arena.referee.allowance / 20)
    leads = (lead for group in itertools.zip_longest(*arena.spread) for lead in group if lead is not None)
    instances = filter(None, (lead.instance() for lead in itertools.islice(leads, 20)))
    findings = (referee.examine(instance, QUICK[:1] if arena.needs_kernel else QUICK) for instance in instances)
    return next((finding for finding in findings if finding.admissible), arena.referee.admissible)


@dataclass
class Proving:
    """Provers have a budget of their own, so the search goes the same way with or without them."""

    arena: Arena
    hints: Hints
    found: Found | None = None
    _instance: Finding | None = None
    _prover: Prover | None = None
    notes: list[str] = field(default_factory=list)

    def samples(self, statement: Statement) -> Admitted:
        from ..provers.core.samples import Admitted

        return Admitted(small_instances(self.arena)) if statement is self.arena.statement else sampled(statement)

    def _run(self, share: float, *, vacuity: bool) -> None:
        """A later run goes on from where the one before stopped."""
        from ..provers.core.prove import Prover

        self._prover = prover = self._prover or Prover(self.arena.statement, self.hints, self.samples, 0)
        prover.allowance = share * self.arena.effort.proof
        self.found = (prover.refute_hypotheses() if vacuity else prover.prove()) or self.found
        self.notes = prover.notes
        meter.collect()

    @property
    def instance(self) -> Finding | None:
        return self._instance or self.arena.referee.admissible

    def settles(self, share: float) -> bool:
        """Whether there is a proof, with an instance or a contradiction of the hypotheses to go with it."""
        referee = self.arena.referee
        if referee.violation or referee.undefined:
            return False
        self._instance = self._instance or admissible_instance(self.arena)
        if self.instance is None:
            self._run(share / 2, vacuity=True)
        if self.found is None:
            self._run(share, vacuity=False)
        return self.found is not None and (self.instance is not None or self.found.proof.verdict == "vacuous")

    def partial(self) -> dict[str, Any] | None:
        from ..provers.core.partial import partial_proof

        found = partial_proof(self.arena.statement, self.arena.effort.proof / 5)
        meter.collect()
        return found
