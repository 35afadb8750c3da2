"""The variables that a proof introduces, and the side conditions of the quantifier rules on them."""

from __future__ import annotations

from collections.abc import Mapping

from lemmata.theorems import Term, Variable, variable

from .context import ProofContext
from .refusals import RefusalError

LOCAL_SORTS = ("real", "natural", "vector")


class ProofVariables:
    """Each is arbitrary, unless a law that says that something exists has chosen it.

    A chosen variable is a Skolem function: it depends on the variables of the terms that the law was applied to.
    """

    def __init__(self, context: ProofContext) -> None:
        self._context = context
        self._declared: dict[str, Variable] = {}
        self._mentioned: set[str] = set()
        self._chosen: dict[str, frozenset[str]] = {}  # what each depends on

    @property
    def declared(self) -> Mapping[str, Variable]:
        return self._declared

    def declare(self, name: str, sort: str, *sizes: Term) -> Variable:
        if self._context.is_taken(name) or name in self._declared or sort not in LOCAL_SORTS:
            raise RefusalError(f"`{name}` cannot be a variable of the proof")
        if not all(size.free <= self._context.statement.universals.keys() for size in sizes):
            raise RefusalError(f"the size of `{name}` is not the claim's")
        self._declared[name] = variable(name, sort, *sizes)
        return self._declared[name]

    def dependencies(self, *terms: Term) -> frozenset[str]:
        """The free variables of some terms, and those that a chosen one among them depends on."""
        free = frozenset[str]().union(*(term.free for term in terms))
        return free.union(*(self._chosen.get(name, ()) for name in free))

    def is_fresh(self, x: Variable) -> bool:
        """The condition for choosing x (∃-elimination): no accepted step mentions it."""
        return self._declared.get(x.name) is x and x.name not in self._mentioned

    def need_arbitrary(self, x: Term, *terms: Term) -> None:
        """The condition for generalising over x (∀-introduction): it is not chosen, and no term depends on it."""
        if not isinstance(x, Variable) or self._declared.get(x.name) is not x or x.name in self._chosen:
            raise RefusalError(f"`{x}` is not an arbitrary variable of the proof")
        if x.name in self.dependencies(*terms):
            raise RefusalError(f"`{x}` is not arbitrary, since the conclusion or an assumption depends on it")

    def record(self, mentioned: frozenset[str], chosen: Mapping[str, frozenset[str]]) -> None:
        """Notes the variables that an accepted step mentions, and those that it chose."""
        self._mentioned |= mentioned
        self._chosen |= chosen
