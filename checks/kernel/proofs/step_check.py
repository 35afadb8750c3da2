"""What a rule may use while it checks one step."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import reduce

from lemmata.theorems import Term

from .algebra import Algebra
from .knowledge import Knowledge
from .refusals import RefusalError
from .steps import Fact, Lemma, Step
from .variables import ProofVariables


class Check:
    """The check of one step. The rule adds to `assumptions`, `trusts` and `chosen`, which go into the fact.

    The assumptions of cited facts are inherited. Those of a premise are for the rule to inherit or discharge.
    `patience` is the work that z3, or branch and bound, may spend.
    """

    def __init__(
        self,
        step: Step,
        root: Algebra,
        variables: ProofVariables,
        lemmas: Mapping[str, Lemma],
        knowledge: Callable[[Algebra, tuple[Term, ...]], Knowledge],
        patience: float,
    ) -> None:
        self.step, self.root, self.variables, self.lemmas = step, root, variables, lemmas
        self.knowledge, self.patience = knowledge, patience
        self.algebra = reduce(Algebra.modulo, (fact.claim for fact in step.modulo), root)
        self.cited = tuple(fact.claim for fact in step.cites)
        inherited = (*step.cites, *step.modulo, *step.values)
        self.assumptions = frozenset[Term]().union(*(fact.assumptions for fact in inherited))
        self.trusts = frozenset[str]().union(*(fact.trusts for fact in step.uses))
        self.chosen: dict[str, frozenset[str]] = {}

    def term(self, name: str) -> Term:
        if name not in self.step.terms:
            raise RefusalError(f"the rule needs `{name}`")
        return self.step.terms[name]

    def shows(self, truth: Term, truths: tuple[Term, ...]) -> bool:
        """Whether the sign rules show one truth from others, with or without the step's equations."""
        algebras = dict.fromkeys((self.root, self.algebra))
        return any(self.knowledge(algebra, truths).shows(truth) for algebra in algebras)

    def unmet(self, term: Term, more: tuple[Term, ...] = ()) -> list[Term]:
        """The conditions for the term to be defined that follow neither from the step's facts nor with `more`."""
        truths = (*self.cited, *(fact.claim for fact in (*self.step.modulo, *self.step.values)))
        return [
            condition
            for condition in self.root.conditions(term)
            if not (self.shows(condition, truths) or (more and self.shows(condition, (*truths, *more))))
        ]

    def need_value(self, term: Term, more: tuple[Term, ...] = ()) -> None:
        """Refuses the step unless the term is defined."""
        if unmet := self.unmet(term, more):
            raise RefusalError(f"`{term}` has a value only if `{unmet[0]}`")

    def need(self, truth: Term, more: tuple[Term, ...] = ()) -> None:
        """Refuses the step unless the truth is defined, and follows from the cited facts and `more`."""
        self.need_value(truth, more)
        if more and self.shows(truth, more):
            return
        if not self.shows(truth, (*self.cited, *more)):
            raise RefusalError(f"`{truth}` does not follow")

    def discharge(self, premise: Fact, allowed: Iterable[Term], goal: Term, general: Term | None = None) -> None:
        """Establishes `allowed` ⇒ goal from a premise, for every value of the variable `general` if there is one.

        An assumption of the premise that follows from `allowed` is discharged, and any other is inherited.
        """
        allowed = tuple(allowed)
        self.need(goal, (premise.claim, *allowed))
        known = self.knowledge(self.root, allowed)
        for assumption in premise.assumptions:
            if not all(map(known.shows, (*self.root.conditions(assumption), assumption))):
                self.assumptions |= {assumption}
        if general is not None:
            self.variables.need_arbitrary(general, *self.assumptions)


# A rule raises RefusalError, or returns terms that are defined and true under the check's assumptions.
Rule = Callable[[Check], list[Term]]
