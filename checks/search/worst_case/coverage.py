"""What the search over functions and inputs covered, and what it left out, in sentences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lemmata.numerics import Budget, ExhaustedError, UndecidedError
from lemmata.theorems import (
    ClaimError,
    Kind,
    Statement,
    Term,
    has_one_centre,
    is_apply,
    minimisers,
    nonconvex_minimised,
)

from ...kernel.gram import ARITHMETIC, Lowering, Problem
from .explicit_families import Hunted


def _listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def cause_of(error: Exception) -> str:
    if isinstance(error, ExhaustedError):
        return "it needs more work than this effort allows"
    return error.cause if isinstance(error, ClaimError) else str(error)


def _why_dropped(problem: Problem, hypothesis: Term) -> str:
    """`lowered` keeps no reason, so the hypothesis is lowered once more by itself."""
    old = problem.lowering
    try:
        with ARITHMETIC.active():
            lowering = Lowering(old.statement, old.fixed, Budget(old.evaluator.budget.allowance))
            if is_apply(hypothesis, "member"):
                lowering.place(hypothesis)
            else:
                lowering.truth(hypothesis, lowering.evaluator.root)
    except (UndecidedError, ExhaustedError, ClaimError) as error:
        return cause_of(error)
    return "with the other hypotheses, it makes too many cases"


@dataclass
class Programs:
    """Of the semidefinite programs for one claim."""

    solved: int = 0  # showed in floats that the claim holds
    unsolved: int = 0
    furthest: dict[str, int] = field(default_factory=dict)  # the largest steps and counts of those solved
    dropped: dict[Term, str] = field(default_factory=dict)  # hypotheses, with reasons
    obstacle: str = ""  # why the latest that could not be set up or solved could not
    relaxation: str = ""  # why a worst case that broke the bound says nothing of the claim

    def note_dropped(self, problem: Problem) -> None:
        self.dropped |= {term: _why_dropped(problem, term) for term in problem.dropped if term not in self.dropped}

    def note_program(self, integers: Mapping[str, object], holds: bool) -> None:
        if not holds:
            self.unsolved += 1
            return
        self.solved += 1
        for name, value in integers.items():
            if isinstance(value, int):
                self.furthest[name] = max(value, self.furthest.get(name, value))

    def left_out(self) -> list[str]:
        return [
            f"The hypothesis `{hypothesis}` was left out of the semidefinite program: {why}."
            for hypothesis, why in self.dropped.items()
        ]

    def reach(self) -> Iterator[str]:
        if self.solved:
            steps = _listed([f"{name} <= {k}" for name, k in self.furthest.items()]) if self.furthest else ""
            yield (
                f"In floats, a semidefinite program found no counterexample in the whole classes at {self.solved:,} "
                f"of {self.solved + self.unsolved:,} choices of the numbers{f', with {steps}' if steps else ''}."
            )
        elif not self.relaxation:
            why = self.obstacle or "floats did not settle it"
            yield f"No semidefinite program covered the whole classes: {why}."
        if self.relaxation:
            yield f"The worst case of a semidefinite program breaks the bound, but {self.relaxation}."


def _families(statement: Statement, searched: Sequence[Hunted]) -> Iterator[str]:
    for name in statement.functions:
        names = [*dict.fromkeys(f"`{hunted.realisation.choices[name].family}`" for hunted in searched)]
        yield f"The search took `{name}` only from the {'families' if names[1:] else 'family'} {_listed(names)}."


def _periods(statement: Statement, searched: Sequence[Hunted]) -> Iterator[str]:
    inputs = (name for name, x in statement.abstract.items() if x.type.kind is Kind.INPUT)
    if names := [f"`{name}`" for name in inputs if name not in statement.random]:
        longest = max(own.arena.tally.ranges.get(own.realisation.period.name, (1, 1))[1] for own in searched)
        yield f"The search took {_listed(names)} to repeat, with a period of at most {longest:,}."


def _minimisers(statement: Statement) -> Iterator[str]:
    terms = [term for term in statement.terms if is_apply(term, "argmin")]
    if has_one_centre(statement) and (terms[1:] or terms != minimisers(statement)):
        yield "In the search, every `argmin` was the same point."
    for name, bends_down in nonconvex_minimised(statement).items():
        how = "bent down only as far as a parabola below it showed the minimum"
        if not bends_down:
            how = "was convex or a `well`, since its `argmin` varies with an index, a draw or an `exists`"
        yield f"In the search, `{name}` {how}."


def narrowed(statement: Statement, hunts: Sequence[Hunted]) -> list[str]:
    """How the instances that met the hypotheses fall short of all functions and inputs."""
    if not (searched := [hunted for hunted in hunts if hunted.arena.tally.admissible]):
        return []
    return [*_families(statement, searched), *_minimisers(statement), *_periods(statement, searched)]
