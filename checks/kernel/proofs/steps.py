"""Facts, and the one function that makes them.

A fact says: for all values of the claim's variables that meet its hypotheses, and all values of the proof's own
variables, if the assumptions have values and are true, then so has and is this term. A variable that a law
chose is a function of what that law was applied to.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce

from lemmata.theorems import ClaimError, Kind, Statement, Term, Variable, variable

from .algebra import Algebra, Ground
from .definedness import conditions
from .knowledge import Knowledge
from .normal_form import RefusalError

LOCAL_SORTS = ("real", "natural", "vector")


@dataclass(frozen=True, eq=False)
class Step:
    rule: str
    claim: Term
    premises: tuple[Fact, ...] = ()  # what the rule takes apart, in its own order
    cites: tuple[Fact, ...] = ()
    modulo: tuple[Fact, ...] = ()  # equations to rewrite with
    values: tuple[Fact, ...] = ()  # cited only to show that terms have values
    terms: Mapping[str, Term] = field(default_factory=dict)
    name: str = ""  # of a law, a lemma or an engine

    @property
    def uses(self) -> tuple[Fact, ...]:
        return (*self.premises, *self.cites, *self.modulo, *self.values)


@dataclass(frozen=True, eq=False)
class Fact:
    claim: Term
    assumptions: frozenset[Term]
    trusts: frozenset[str]
    step: Step
    serial: int


@dataclass(frozen=True)
class Lemma:
    statement: Statement
    trusts: frozenset[str]


class Check:
    """What a rule may use while it checks one step, and what it notes for the fact."""

    def __init__(self, kernel: Kernel, step: Step) -> None:
        self.kernel, self.step, self.root = kernel, step, kernel.root
        self.algebra = reduce(Algebra.given, (fact.claim for fact in step.modulo), kernel.root)
        self.cited = tuple(fact.claim for fact in step.cites)
        self.assumptions = frozenset[Term]().union(*(f.assumptions for f in (*step.cites, *step.modulo, *step.values)))
        self.trusts = frozenset[str]().union(*(fact.trusts for fact in step.uses))
        self.chosen: dict[str, frozenset[str]] = {}

    def term(self, name: str) -> Term:
        if name not in self.step.terms:
            raise RefusalError(f"the rule needs `{name}`")
        return self.step.terms[name]

    def shows(self, truth: Term, truths: tuple[Term, ...]) -> bool:
        algebras = dict.fromkeys((self.root, self.algebra))
        return any(self.kernel.knowledge(algebra, truths).shows(truth) for algebra in algebras)

    def unmet(self, term: Term, more: tuple[Term, ...] = ()) -> list[Term]:
        """The conditions for a value that are not plain, each taken with those before it."""
        truths = (*self.cited, *(fact.claim for fact in (*self.step.modulo, *self.step.values)))
        return [
            condition
            for condition in conditions(self.root, term)
            if not (self.shows(condition, truths) or (more and self.shows(condition, (*truths, *more))))
        ]

    def need_value(self, term: Term, more: tuple[Term, ...] = ()) -> None:
        if unmet := self.unmet(term, more):
            raise RefusalError(f"`{term}` has a value only if `{unmet[0]}`")

    def need(self, truth: Term, more: tuple[Term, ...] = ()) -> None:
        self.need_value(truth, more)
        if not (more and self.shows(truth, more)) and not self.shows(truth, (*self.cited, *more)):
            raise RefusalError(f"`{truth}` does not follow")

    def discharge(self, premise: Fact, allowed: Iterable[Term], goal: Term, general: Term | None = None) -> None:
        """The premise shows the goal wherever `allowed` are true, for every value of the variable `general`."""
        allowed = tuple(allowed)
        self.need(goal, (premise.claim, *allowed))
        known = self.kernel.knowledge(self.root, allowed)
        left = {a for a in premise.assumptions if not all(map(known.shows, (*conditions(self.root, a), a)))}
        self.assumptions |= left
        if general is not None:
            self.kernel.need_arbitrary(general, *self.assumptions)


Rule = Callable[[Check], list[Term]]


class Kernel:
    """`patience` is the work that z3, or branch and bound, may spend on one step."""

    def __init__(self, statement: Statement, entries: int, allowance: float, patience: float) -> None:
        from .rules import RULES

        self.statement, self.patience, self._rules = statement, patience, RULES
        self.ground = Ground(statement, entries, allowance)
        self.root = Algebra(self.ground)
        self.lemmas: dict[str, Lemma] = {}
        self.locals: dict[str, Variable] = {}
        self._mentioned: set[str] = set()
        self._chosen: dict[str, frozenset[str]] = {}
        self._knowledge: dict[tuple[Algebra, tuple[Term, ...]], Knowledge] = {}
        self._count = 0

    def declare(self, name: str, sort: str, *sizes: Term) -> Variable:
        if self.ground.is_taken(name) or name in self.locals or sort not in LOCAL_SORTS:
            raise RefusalError(f"`{name}` cannot be a variable of the proof")
        if not all(size.free <= self.statement.universals.keys() for size in sizes):
            raise RefusalError(f"the size of `{name}` is not the claim's")
        self.locals[name] = variable(name, sort, *sizes)
        return self.locals[name]

    def knowledge(self, algebra: Algebra, truths: tuple[Term, ...]) -> Knowledge:
        if (algebra, truths) not in self._knowledge:
            self._knowledge[algebra, truths] = Knowledge(algebra, truths)
        return self._knowledge[algebra, truths]

    def depends(self, *terms: Term) -> frozenset[str]:
        free = frozenset[str]().union(*(term.free for term in terms))
        return free.union(*(self._chosen.get(name, ()) for name in free))

    def is_new(self, x: Term) -> bool:
        return isinstance(x, Variable) and self.locals.get(x.name) is x and x.name not in self._mentioned

    def need_arbitrary(self, x: Term, *terms: Term) -> None:
        if not isinstance(x, Variable) or self.locals.get(x.name) is not x or x.name in self._chosen:
            raise RefusalError(f"`{x}` is not an arbitrary variable of the proof")
        if x.name in self.depends(*terms):
            raise RefusalError(f"`{x}` is not arbitrary, since the conclusion or an assumption depends on it")

    def accept(self, step: Step) -> Fact:
        if step.rule not in self._rules or step.claim.type.kind is not Kind.TRUTH:
            raise RefusalError(f"`{step.rule}` is not a rule, or `{step.claim}` is not a truth value")
        mentioned = frozenset[str]().union(*(term.free for term in (step.claim, *step.terms.values())))
        if not mentioned <= {*self.statement.universals, *self.statement.abstract, *self.locals}:
            raise RefusalError("a step uses a variable that is not declared")
        self.ground.spend(100_000 + 2000 * len(step.uses))
        try:
            check = Check(self, step)
            truths = tuple(self._rules[step.rule](check))
            if step.claim not in truths:
                check.need(step.claim, truths)
        except (ClaimError, RecursionError) as error:
            raise RefusalError(f"a term cannot be formed: {getattr(error, 'cause', 'it nests too deeply')}") from None
        self._mentioned |= mentioned
        self._chosen |= check.chosen
        self._count += 1
        return Fact(step.claim, check.assumptions, check.trusts, step, self._count)
