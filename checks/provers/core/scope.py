"""The facts that a prover has in hand, and how it takes a step."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import reduce

from lemmata.numerics import ExhaustedError
from lemmata.theorems import ClaimError, Statement, Term, Variable, apply, bare, conjuncts, is_apply, number, substitute

from ...kernel.gram import OPPOSITES
from ...kernel.proofs import (
    FALSE,
    TRUE,
    Algebra,
    Fact,
    Form,
    Formula,
    Kernel,
    Knowledge,
    RefusalError,
    Step,
    as_loop,
    laws,
)
from ...records.hints import Hints
from .samples import Samples

_STEMS = {"a": "lam", "k": "m"}
ABSURD = number(0) > number(0)
# A tactic proves a goal that has a value, or returns None. The number says how much deeper it may go.
Tactic = Callable[["ProofScope", Term, int], Fact | None]


@dataclass
class Session:
    """What one attempt at a claim shares.

    Adding a fact can call for a proof, and a proof adds facts. `show` and `adopt` are the two ends of that recursion,
    which `goals.empty_scope` supplies.
    """

    kernel: Kernel
    show: Tactic  # proves a goal by any tactic
    adopt: Callable[[ProofScope, Fact], None]  # turns an equation into a rewriting rule
    samples: Samples
    hints: Hints
    proved: dict[Formula, list[Fact]] = field(default_factory=dict)
    starved: int = 0  # how often more work might have helped
    patience: dict[Fact, float] = field(default_factory=dict)  # what z3 or Arb was allowed for a fact
    tried: dict[object, float] = field(default_factory=dict)  # the work with which a tactic failed
    answers: dict[object, float] = field(default_factory=dict)  # the patience with which z3 failed
    steps: dict[Term, Term] = field(default_factory=dict)  # terms of sequences, by what they are written out
    memory: dict[object, object] = field(default_factory=dict)  # what tactics have worked out about terms
    open_goals: list[object] = field(default_factory=list)
    names: Iterator[int] = field(default_factory=itertools.count)

    def fresh(self, hint: str, sort: str, *sizes: Term) -> Variable:
        """Declares a new variable of the proof."""
        names = (f"{hint}_{count}" for count in self.names)
        name = next(name for name in names if not self.kernel.context.is_taken(name))
        return self.kernel.variables.declare(name, sort, *sizes)

    @property
    def left(self) -> float:
        return self.kernel.context.budget.left

    @contextmanager
    def within(self, work: float) -> Iterator[None]:
        """Gives up quietly on a line of attack that fails, outgrows floats, or takes more than this work."""
        budget = self.kernel.context.budget
        try:
            with budget.limited_to(work):
                yield
        except ExhaustedError:
            self.starved += 1
        except RefusalError, ClaimError, RecursionError, OverflowError:
            pass
        budget.spend(0)

    def share(self, part: float) -> AbstractContextManager[None]:
        return self.within(part * self.left)


class ProofScope:
    """The facts in hand within the scope of some assumptions, as in natural deduction.

    A step cites every fact here. What it did not need is found out only for the proof that is kept.
    """

    def __init__(self, session: Session, parent: ProofScope | None = None) -> None:
        self.session, self.kernel, self.root = session, session.kernel, session.kernel.root
        self.facts: tuple[Fact, ...] = parent.facts if parent else ()
        self.equations: tuple[Fact, ...] = parent.equations if parent else ()
        self.algebra: Algebra = parent.algebra if parent else self.root
        self.done: set[object] = set(parent.done) if parent else set()  # what need not be tried again
        self.hypothesis: tuple[Fact, ...] = parent.hypothesis if parent else ()  # of an induction
        self.assumptions: tuple[Term, ...] = parent.assumptions if parent else ()
        self.chosen: tuple[tuple[frozenset[str], Term], ...] = parent.chosen if parent else ()  # variables, and how
        self.points: tuple[Term, ...] = parent.points if parent else ()  # where extrema are attained
        self.on_eigenvalue: bool = parent.on_eigenvalue if parent else False  # no array is left to reason about
        self.failed: dict[Term, int] = {}

    def child(self, *assumptions: Term) -> ProofScope:
        """A scope within this one, with more assumptions. What is added to it is not seen here."""
        inner = ProofScope(self.session, self)
        for assumption in assumptions:
            inner.add(self.kernel.accept(Step("assume", assumption)))
        inner.assumptions += assumptions
        return inner

    def once(self, *key: object) -> bool:
        """True only the first time that it is asked with this key, here or in an enclosing scope."""
        new = key not in self.done
        self.done.add(key)
        return new

    def form(self, term: Term) -> Form:
        return self.algebra.form(term)

    @property
    def knowledge(self) -> Knowledge:
        return self.kernel.knowledge(self.algebra, tuple(fact.claim for fact in self.facts))

    def knows(self, truth: Term) -> bool:
        """Whether the sign rules show it from the facts in hand."""
        truths = tuple(fact.claim for fact in self.facts)
        return any(self.kernel.knowledge(a, truths).shows(truth) for a in dict.fromkeys((self.root, self.algebra)))

    def use(self, equations: Iterable[Fact]) -> None:
        """Rewrites with just these equations from here on."""
        self.equations = tuple(equations)
        self.algebra = reduce(Algebra.modulo, (fact.claim for fact in self.equations), self.root)

    def add(self, fact: Fact | None) -> Fact | None:
        """Keeps each conjunct of a fact, if there is one, and returns the fact."""
        if fact is None:
            return None
        for part in conjuncts(fact.claim):
            if any(bare(known.claim) is part for known in self.facts):
                continue
            own = fact if part is bare(fact.claim) else self.kernel.accept(Step("plain", part, cites=(fact,)))
            self.facts += (own,)
            if is_apply(part, "eq"):
                self.session.adopt(self, own)
            elif is_apply(part, "or") and len(part.parts) == 2 and self._is_plainly_false(part.parts[0]):
                self.add(self.step("plain", part.parts[1]))
        self.failed.clear()
        return fact

    def _is_plainly_false(self, truth: Term) -> bool:
        return self.algebra.formula(truth) == FALSE

    def step(
        self,
        rule: str,
        claim: Term,
        *premises: Fact | None,
        cites: Iterable[Fact] | None = None,
        modulo: Iterable[Fact] | None = None,
        name: str = "",
        terms: dict[str, Term] | None = None,
        patience: float | None = None,
    ) -> Fact | None:
        """Hands a step to the kernel. None if it is refused, or if a premise is missing."""
        proved = tuple(premise for premise in premises if premise is not None)
        if len(proved) < len(premises):
            return None
        cited, values = (self.facts, ()) if cites is None else (tuple(cites), self.facts)
        equations = self.equations if modulo is None else tuple(modulo)
        try:
            return self.kernel.accept(Step(rule, claim, proved, cited, equations, values, terms or {}, name), patience)
        except RefusalError:
            return None

    def plain(self, claim: Term) -> Fact | None:
        known = next((fact for fact in self.facts if fact.claim is claim), None)
        return known or (self.step("plain", claim) if self.knows(claim) else None)

    def show(self, goal: Term, depth: int) -> Fact | None:
        return self.session.show(self, goal, depth)

    def have(self, goal: Term, depth: int = 0) -> bool:
        """Makes a goal plain from here on, if it can."""
        return self.valued(goal, depth) and (self.knows(goal) or self.add(self.show(goal, depth)) is not None)

    def valued(self, term: Term, depth: int = 1) -> bool:
        """Whether the term can be shown to be defined. Adds the conditions that this takes."""
        return all(self.knows(c) or self.add(self.show(c, depth)) for c in self.root.conditions(term))

    def law(
        self,
        name: str,
        depth: int = 0,
        more: Mapping[str, Term] = {},
        /,
        *,
        guarded: bool = False,
        part: int | None = None,
        **terms: Term | int,
    ) -> dict[str, Term] | None:
        """Adds an instance of a law, or of `lemma NAME`, and returns the values of its variables.

        If a hypothesis is not shown, there is none, unless `guarded`: then it is added as an implication.
        """
        rule, name = name.split(" ", 1) if " " in name else ("law", name)
        statement = self.kernel.lemmas[name].statement if rule == "lemma" else laws.law(name)
        arguments = {**more, **{key: number(v) if isinstance(v, int) else v for key, v in terms.items()}}
        key = (rule, name, part, *arguments.items())
        if key in self.done and not statement.exists:
            return arguments
        values = arguments | self._choices(statement, arguments)
        try:
            found = laws.instance(self.kernel.context, statement, values)
        except RefusalError, ClaimError:
            return None
        if not guarded and any(map(self.is_refuted, found.given)):
            return None
        if not self._is_admissible(arguments.values(), found.needs, depth):
            return None
        claim = found.then if part is None else conjuncts(found.then)[part]
        if not self._have_all(found.given, depth):
            if not guarded:
                return None
            claim = ~reduce(Term.__and__, found.given) | claim
        if self.add(self.step(rule, claim, name=name, terms=values)) is None:
            return None
        self.done.add(key)
        if statement.exists:
            fresh = frozenset(values[variable].name for variable in statement.exists)
            self.chosen += ((fresh, claim),)
        return values

    def _is_admissible(self, arguments: Iterable[Term], needs: Iterable[Term], depth: int) -> bool:
        """Whether the arguments of a law are shown to be defined, and to meet its side conditions."""
        return all(self.valued(x, depth) for x in arguments) and all(self.have(need, depth) for need in needs)

    def _have_all(self, hypotheses: Iterable[Term], depth: int) -> bool:
        return all(self.have(part, depth) for hypothesis in hypotheses for part in conjuncts(hypothesis))

    def _choices(self, statement: Statement, arguments: Mapping[str, Term]) -> dict[str, Term]:
        """A new variable for each that a law says to exist."""
        sizes = {
            s.name: n
            for key, x in arguments.items()
            for s, n in zip(statement.universals[key].shape, x.shape, strict=False)
        }
        return {
            name: self.session.fresh(_STEMS.get(name, name), x.sort, *(substitute(size, sizes) for size in x.shape))
            for name, x in statement.exists.items()
        }

    def instance(self, fact: Fact, at: Term) -> Fact | None:
        """Adds a fact about a range at one of its indices."""
        loop = as_loop(self.root, fact.claim)
        if loop is None or not self.have((loop.start <= at) & (at < loop.stop)):
            return None
        return self.add(self.step("instance", substitute(loop.body, {loop.index.name: at}), fact, terms={"at": at}))

    def cases(self, condition: Term, goal: Term, prove: Callable[[ProofScope], Fact | None]) -> Fact | None:
        """Proves a goal where a condition is true, and where it is false."""
        first = prove(self.child(condition))
        second = first and prove(self.child(negation(condition)))
        return self.step("cases", goal, first, second, terms={"on": condition})

    def is_refuted(self, truth: Term) -> bool:
        """Whether it fails at a sample that meets the assumptions, and what is known of the chosen variables in it."""
        conditions = list(self.assumptions)
        for names, condition in reversed(self.chosen):
            if any(names & term.free for term in (truth, *conditions)):
                conditions.append(condition)
        return self.session.samples.refute(truth, conditions)

    def recall(self, goal: Term) -> Fact | None:
        """What another line of attack has proved, from no more assumptions than hold here."""
        facts = self.session.proved.get(self.root.formula(goal), ())
        return next((fact for fact in facts if fact.assumptions.issubset(self.assumptions)), None)

    def is_trivial(self, truth: Term) -> bool:
        return self.algebra.formula(truth) == TRUE


def negation(truth: Term) -> Term:
    truth = bare(truth)
    if is_apply(truth, "eq", "ne") or (is_apply(truth, *OPPOSITES) and not any(part.shape for part in truth.parts)):
        return apply(OPPOSITES[truth.op], *truth.parts)
    return truth.parts[0] if is_apply(truth, "not") else ~truth
