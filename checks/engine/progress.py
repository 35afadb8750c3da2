"""What the methods have found out about one claim so far."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from lemmata.theorems import Realisation, Statement

from ..kernel import Finding, Verified
from ..records.decisions import Decision
from ..records.options import EFFORTS
from ..records.stored_instances import Subject
from ..search.admissible_instances import admissible_instance, plain_instance
from ..search.portfolio import Hunt
from ..search.state import Arena
from .task import Task

# These load on first use, which an easy false claim never reaches.
if TYPE_CHECKING:
    from ..provers.core.prove import Prover
    from ..search.worst_case.estimation import Estimation
    from ..search.worst_case.explicit_families import Hunted


class Progress:
    def __init__(self, task: Task) -> None:
        self.task, self.statement, self.effort = task, task.statement, EFFORTS[task.options.effort]
        self.hunted: list[Hunted] = []  # the searches of an abstract claim, each over some explicit functions
        self.supplied: Sequence[Finding] = ()  # at a concrete claim's examples
        self.drawn: Sequence[Finding] = ()  # and at the draws of its strategy
        self.prover: Prover | None = None
        self.proof: Verified[Any] | None = None  # it waits here for an instance that meets the hypotheses
        self.provisional: Decision | None = None  # supported or unknown, unless a later method does better
        self.remarks: list[str] = []  # for any verdict
        self.notes: list[str] = []  # for a claim that stays open
        self._instance: tuple[Subject, Finding] | None = None
        self._looked_at: tuple[float, ...] | None = None

    def new_arena(self, statement: Statement) -> Arena:
        return Arena(statement, self.effort, self.task.options.seed)

    @cached_property
    def hunt(self) -> Hunt:
        """The one search of a concrete claim."""
        return Hunt(self.new_arena(self.statement))

    @cached_property
    def estimation(self) -> Estimation:
        """The search of an abstract claim for its worst case, by semidefinite programs."""
        from ..search.worst_case.estimation import Estimation

        return Estimation(self.statement, np.random.default_rng(self.task.options.seed), self.effort.work / 5)

    @cached_property
    def estimates(self) -> Iterator[None]:
        """Its pieces of work, which later turns take up where the last stopped."""
        return self.estimation.search()

    def searches(self) -> list[tuple[Realisation | None, Arena]]:
        if self.statement.abstract:
            return [(hunted.realisation, hunted.arena) for hunted in self.hunted]
        return [(None, self.hunt.arena)]

    def is_refuted(self) -> bool:
        return any(arena.referee.violation or arena.referee.undefined for _, arena in self.searches())

    def instance(self) -> tuple[Subject, Finding] | None:
        """One that meets the hypotheses. It is looked for again only after more search."""
        searched = tuple(arena.work for _, arena in self.searches())
        if self._instance is None and searched != self._looked_at:
            self._instance, self._looked_at = self._find_instance(), searched
        return self._instance

    def _find_instance(self) -> tuple[Subject, Finding] | None:
        if self.statement.abstract and self._looked_at is None and (plain := plain_instance(self.statement)):
            realisation, finding = plain
            return Subject.realised(realisation), finding
        for own, arena in self.searches():
            if found := admissible_instance(arena):
                return Subject(arena.statement, own), found
        return None

    def counted(self, evidence: dict[str, Any]) -> dict[str, Any]:
        """With the instances and the programs of every search."""
        tallies = [arena.tally for _, arena in self.searches()]
        counts = {
            "tried": max(evidence["tried"], sum(tally.tried for tally in tallies)),
            "admissible": max(evidence["admissible"], sum(tally.admissible for tally in tallies)),
        }
        if self.statement.abstract and self.estimation.solved:
            counts["estimated"] = self.estimation.solved
        return evidence | counts

    def all_remarks(self) -> list[str]:
        of_search = self.estimation.coverage.left_out() if self.statement.abstract else self.hunt.arena.notes
        return [*self.remarks, *of_search]

    def all_notes(self) -> list[str]:
        of_prover = self.prover.notes if self.prover else ()
        return [*dict.fromkeys((*self.task.hints.notes, *self.notes, *of_prover))]
