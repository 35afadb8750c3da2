"""The checker of proofs, and the one function that makes a fact."""

from __future__ import annotations

from collections.abc import Mapping
from typing import final

from lemmata.numerics import Budget
from lemmata.theorems import ClaimError, Kind, Statement, Term

from .algebra import Algebra
from .context import ProofContext
from .knowledge import Knowledge
from .normaliser import Normaliser
from .refusals import RefusalError
from .rules import RULES
from .step_check import Check
from .steps import Fact, Lemma, Step
from .variables import ProofVariables


@final
class Kernel:
    """Checks the steps of one proof of one statement.

    `budget` pays for all of them, and `patience` is what z3 or branch and bound may spend on one.
    """

    def __init__(self, statement: Statement, entries: int, budget: Budget, patience: float) -> None:
        self.statement = statement
        self.context = ProofContext(statement, entries, budget)
        self.root: Algebra = Normaliser(self.context)
        self.variables = ProofVariables(self.context)
        self._patience = patience
        self._lemmas: dict[str, Lemma] = {}
        self._knowledge: dict[tuple[Algebra, tuple[Term, ...]], Knowledge] = {}
        self._count = 0

    @property
    def lemmas(self) -> Mapping[str, Lemma]:
        return self._lemmas

    def add_lemma(self, name: str, lemma: Lemma) -> None:
        """Lets steps cite a statement. The caller has checked its proof."""
        self._lemmas[name] = lemma

    def knowledge(self, algebra: Algebra, truths: tuple[Term, ...]) -> Knowledge:
        if (algebra, truths) not in self._knowledge:
            self._knowledge[algebra, truths] = Knowledge(algebra, truths)
        return self._knowledge[algebra, truths]

    def accept(self, step: Step, patience: float | None = None) -> Fact:
        """The fact that a step establishes, or a RefusalError.

        The rule gives some true terms. The claim must be one of them, or follow from them and the cited facts by the
        sign rules.
        """
        if step.rule not in RULES or step.claim.type.kind is not Kind.TRUTH:
            raise RefusalError(f"`{step.rule}` is not a rule, or `{step.claim}` is not a truth value")
        mentioned = frozenset[str]().union(*(term.free for term in (step.claim, *step.terms.values())))
        if not mentioned <= {*self.statement.universals, *self.statement.abstract, *self.variables.declared}:
            raise RefusalError("a step uses a variable that is not declared")
        self.context.budget.spend(100_000 + 2000 * len(step.uses))
        patience = self._patience if patience is None else patience
        try:
            check = Check(step, self.root, self.variables, self._lemmas, self.knowledge, patience)
            truths = tuple(RULES[step.rule](check))
            if step.claim not in truths:
                check.need(step.claim, truths)
        except (ClaimError, RecursionError) as error:
            raise RefusalError(f"a term cannot be formed: {getattr(error, 'cause', 'it nests too deeply')}") from None
        self.variables.record(mentioned, check.chosen)
        self._count += 1
        return Fact(step.claim, check.assumptions, check.trusts, step, self._count)
