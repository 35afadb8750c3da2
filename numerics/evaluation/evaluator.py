"""The one evaluator: the recursion over terms, together with the rule of each operation."""

from __future__ import annotations

from collections.abc import Mapping

from lemmata.theorems import Apply, Recurrence

from .arithmetic import Arithmetic
from .budget import Budget
from .evaluation_rules import RULES
from .interpolation_data import Tables, asked
from .recursion import Evaluation, Rules
from .scopes import Scope
from .truth import Array
from .values import Value


class ArithmeticWithRules(Arithmetic):
    """Has quicker rules for some operations, and so a table of its own. No arithmetic of the kernel is one."""

    rules: Rules


class Evaluator(Evaluation):
    """The value of a term at a batch of instances, in any arithmetic.

    Use it inside `arithmetic.active()`. The variables must belong to their sorts. Limits and programs need more than
    evaluation: subclasses estimate or certify them.
    """

    def __init__(
        self,
        arithmetic: Arithmetic,
        sequences: Mapping[str, Recurrence],
        variables: Mapping[str, Array | int],
        budget: Budget | None = None,
    ) -> None:
        rules = arithmetic.rules if isinstance(arithmetic, ArithmeticWithRules) else RULES
        super().__init__(rules, arithmetic, sequences, variables, budget or Budget())
        self.tables: Tables | None = None  # what stands for the functions of a claim

    @property
    def knows_functions(self) -> bool:
        return self.tables is not None

    def ask(self, query: Apply, scope: Scope) -> Value:
        if self.tables is None:
            return super().ask(query, scope)
        return asked(self, self.tables, query, scope)
