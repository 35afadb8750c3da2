"""When the provers run during a search, and what their success makes of a claim."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lemmata.numerics import meter
from lemmata.theorems import Instance, Statement

from .hints import Hints
from .kernel import Finding
from .kernel.proofs.certificate import partial_cases, specialised
from .options import EFFORTS
from .provers.prove import Found, Prover
from .search import rounds
from .search.arena import Arena
from .search.referee import QUICK, Referee

_SAMPLES, _SAMPLING = 14, 1e8
# How far a partial proof goes, for sizes and for steps.
_FURTHEST = {"size": 3, "natural": 20}


def small_instances(arena: Arena) -> list[Instance]:
    """Those that floats or the kernel found admissible. A wrong one can only cost a proof."""
    leads = (lead for group in itertools.zip_longest(*arena.spread) for lead in group if lead and lead.counted)
    found = [finding.instance for finding in arena.referee.holding[:4]]
    found += filter(None, (lead.instance() for lead in itertools.islice(leads, 4 * _SAMPLES)))
    small = (x for x in found if all(v <= 40 if isinstance(v, int) else np.size(v) <= 40 for v in x.values()))
    return list(itertools.islice(small, _SAMPLES))


@dataclass
class Proving:
    """Provers have a budget of their own, so the search goes the same way with or without them."""

    arena: Arena
    hints: Hints
    found: Found | None = None
    _instance: Finding | None = None
    notes: dict[str, None] = field(default_factory=dict)

    def samples(self, statement: Statement) -> list[Instance]:
        """A lemma gets a short search of its own."""
        arena = self.arena
        if statement is not arena.statement:
            arena = Arena(statement, EFFORTS["quick"], 0)
            any(arena.work > _SAMPLING or arena.referee.violation for _ in rounds.first_round(arena))
        return small_instances(arena)

    def _run(self, share: float, *, vacuity: bool) -> None:
        statement = self.arena.statement
        prover = Prover(statement, self.hints, self.samples, share * self.arena.effort.proof)
        self.found = (prover.refute_hypotheses() if vacuity else prover.prove()) or self.found
        self.notes = dict.fromkeys(prover.notes) or self.notes
        meter.collect()

    def _find_instance(self) -> None:
        """One that the kernel certifies to meet the hypotheses. It need not settle the conclusion."""
        arena = self.arena
        # Apart from the search's own referee, whose count of work decides how the search goes on.
        referee = Referee(arena.statement, arena.referee.allowance / 20)
        leads = (lead for group in itertools.zip_longest(*arena.spread) for lead in group if lead is not None)
        for lead in itertools.islice(leads, 20):
            if self.instance is None and (instance := lead.instance()) is not None:
                finding = referee.examine(instance, QUICK[:1] if arena.needs_kernel else QUICK)
                self._instance = finding if finding.admissible else None

    @property
    def instance(self) -> Finding | None:
        return self._instance or self.arena.referee.admissible

    def settles(self, share: float) -> bool:
        """Whether there is a proof, with an instance or a contradiction of the hypotheses to go with it."""
        referee = self.arena.referee
        if referee.violation or referee.undefined or referee.suspect:
            return False
        self._find_instance()
        if self.instance is None:
            self._run(share / 2, vacuity=True)
        if self.found is None:
            self._run(share, vacuity=False)
        return self.found is not None and (self.instance is not None or self.found.proof.verdict == "vacuous")

    def partial(self) -> dict[str, Any] | None:
        """Proofs at each small size, or else at each early step, as far as a share of the budget goes."""
        statement, left = self.arena.statement, self.arena.effort.proof / 4
        for sort, furthest in _FURTHEST.items():
            names = _counters(statement, sort)
            proofs: dict[tuple[int, ...], Found] = {}
            reached = None
            for bound in range(sort == "size", furthest + 1) if 0 < len(names) <= 2 else ():
                cases = [tuple(case.values()) for case in partial_cases(statement, dict.fromkeys(names, bound))]
                for case in (case for case in cases if case not in proofs and left > 0):
                    prover = Prover(
                        specialised(statement, dict(zip(names, case, strict=True))), Hints(), lambda _: (), left / 2
                    )
                    found = prover.prove()
                    left -= prover.work + (found.proof.work * 5 if found else 0)
                    if found is None:
                        break
                    proofs[case] = found
                if not all(case in proofs for case in cases):
                    break
                reached = bound, [proofs[case] for case in cases]
            meter.collect()
            if reached and reached[0] > (sort == "size") and any(f.proof.verdict == "proved" for f in reached[1]):
                return {"up_to": dict.fromkeys(names, reached[0]), "proofs": [f.certificate for f in reached[1]]}
        return None


def _counters(statement: Statement, sort: str) -> list[str]:
    stepping = statement.uses("step", "pow", "mpow") or any(
        getattr(term, "stop", None) is not None for term in statement.terms
    )
    return [
        name
        for name, x in statement.universals.items()
        if x.sort == sort and name != "t" and (stepping or sort == "size")
    ]
