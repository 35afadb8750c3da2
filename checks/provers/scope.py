"""The facts that a prover has in hand, and how it takes a step."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce

from lemmata.theorems import ClaimError, Instance, Term, Variable, apply, bare, conjuncts, is_apply, number, substitute

from ..kernel.proofs import laws
from ..kernel.proofs.algebra import Algebra, SpentError
from ..kernel.proofs.conditions import conditions
from ..kernel.proofs.forms import Form, RefusalError
from ..kernel.proofs.formulas import TRUE, formula
from ..kernel.proofs.knowledge import Knowledge
from ..kernel.proofs.rules import as_loop
from ..kernel.proofs.steps import Fact, Kernel, Step

ABSURD = number(0) > number(0)
# A tactic proves a goal that has a value, or returns None. The number says how much deeper it may go.
Tactic = Callable[["Scope", Term, int], Fact | None]


@dataclass
class Session:
    """What one attempt at a claim shares."""

    kernel: Kernel
    show: Tactic
    samples: Sequence[Instance] = ()  # admissible instances, to discard false guesses
    invariants: Sequence[Term] = ()  # hints, about the step t
    potential: Term | None = None
    open_goals: list[object] = field(default_factory=list)
    names: Iterator[int] = field(default_factory=itertools.count)

    def fresh(self, hint: str, sort: str, *sizes: Term) -> Variable:
        names = (f"{hint}_{count}" for count in self.names)
        return self.kernel.declare(next(n for n in names if not self.kernel.ground.is_taken(n)), sort, *sizes)

    @contextmanager
    def share(self, part: float) -> Iterator[None]:
        """Gives up quietly on a line of attack that fails, or that takes more than its part of the work left."""
        ground = self.kernel.ground
        whole = ground.allowance
        ground.allowance = ground.work + part * (whole - ground.work)
        try:
            yield
        except (RefusalError, ClaimError, RecursionError):
            pass
        finally:
            ground.allowance = whole
        ground.spend(0)


class Scope:
    """A step cites every fact here. What it did not need is found out only for the proof that is kept."""

    def __init__(self, session: Session, parent: Scope | None = None) -> None:
        self.session, self.kernel, self.root = session, session.kernel, session.kernel.root
        self.facts: tuple[Fact, ...] = parent.facts if parent else ()
        self.equations: tuple[Fact, ...] = parent.equations if parent else ()
        self.algebra: Algebra = parent.algebra if parent else self.root
        self.done: set[object] = set(parent.done) if parent else set()  # what need not be tried again
        self.assumed: tuple[Fact, ...] = parent.assumed if parent else ()  # the latest assumptions
        self.failed: dict[Term, int] = {}

    def child(self, *assumptions: Term) -> Scope:
        inner = Scope(self.session, self)
        for assumption in assumptions:
            inner.add(self.kernel.accept(Step("assume", assumption)))
        inner.assumed = inner.facts[len(self.facts) :] or self.assumed
        return inner

    def once(self, *key: object) -> bool:
        new = key not in self.done
        self.done.add(key)
        return new

    def form(self, term: Term) -> Form:
        return self.algebra.form(term)

    @property
    def knowledge(self) -> Knowledge:
        return self.kernel.knowledge(self.algebra, tuple(fact.claim for fact in self.facts))

    def knows(self, truth: Term) -> bool:
        truths = tuple(fact.claim for fact in self.facts)
        return any(self.kernel.knowledge(a, truths).shows(truth) for a in dict.fromkeys((self.root, self.algebra)))

    def use(self, equations: Iterable[Fact]) -> None:
        self.equations = tuple(equations)
        self.algebra = reduce(Algebra.given, (fact.claim for fact in self.equations), self.root)

    def add(self, fact: Fact | None) -> Fact | None:
        from .rewriting import adopt

        if fact is not None:
            for part in conjuncts(fact.claim):
                if not any(bare(known.claim) is part for known in self.facts):
                    own = fact if part is bare(fact.claim) else self.kernel.accept(Step("plain", part, cites=(fact,)))
                    self.facts += (own,)
                    if is_apply(part, "eq"):
                        adopt(self, own)
            self.failed.clear()
        return fact

    def step(
        self,
        rule: str,
        claim: Term,
        *premises: Fact | None,
        cites: Iterable[Fact] | None = None,
        modulo: Iterable[Fact] | None = None,
        name: str = "",
        terms: dict[str, Term] | None = None,
    ) -> Fact | None:
        proved = tuple(premise for premise in premises if premise is not None)
        if len(proved) < len(premises):
            return None
        cited, values = (self.facts, ()) if cites is None else (tuple(cites), self.facts)
        equations = self.equations if modulo is None else tuple(modulo)
        try:
            return self.kernel.accept(Step(rule, claim, proved, cited, equations, values, terms or {}, name))
        except SpentError:
            raise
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
        return all(self.knows(c) or self.add(self.show(c, depth)) for c in conditions(self.root, term))

    def law(self, name: str, depth: int = 0, *, guarded: bool = False, **terms: Term | int) -> dict[str, Term] | None:
        """Adds an instance of a law or a lemma, and returns the values of its variables.

        If a hypothesis is not shown, there is none, unless `guarded`: then it is added as an implication.
        """
        lemma = self.kernel.lemmas.get(name.removeprefix("lemma ")) if name.startswith("lemma ") else None
        statement = lemma.statement if lemma else laws.law(name)
        values = {key: number(value) if isinstance(value, int) else value for key, value in terms.items()}
        key = (name, *values.items())
        if key in self.done and not statement.exists:
            return values
        for x in statement.exists.values():
            pairs = (
                (statement.universals[key].shape, value.shape) for key, value in list(values.items()) if key in terms
            )
            sizes = {
                s.name: n for shape, own in pairs for s, n in zip(shape, own, strict=False) if isinstance(s, Variable)
            }
            hint = {"a": "lam", "k": "m"}.get(x.name, x.name)
            values[x.name] = self.session.fresh(hint, x.sort, *(substitute(size, sizes) for size in x.shape))
        try:
            found = laws.instance(self.kernel.ground, statement, values)
        except SpentError:
            raise
        except (RefusalError, ClaimError):
            return None
        if not all(self.valued(values[key], depth) for key in terms) or not all(
            self.have(n, depth) for n in found.needs
        ):
            return None
        claim = found.then
        if not all(self.have(hypothesis, depth) for hypothesis in found.given):
            if not guarded:
                return None
            claim = ~reduce(Term.__and__, found.given) | claim
        rule = "lemma" if lemma else "law"
        if self.add(self.step(rule, claim, name=name.removeprefix("lemma "), terms=values)) is None:
            return None
        self.done.add(key)
        return values

    def instance(self, fact: Fact, at: Term) -> Fact | None:
        loop = as_loop(self.root, fact.claim)
        if loop is None or not self.have((loop.start <= at) & (at < loop.stop)):
            return None
        return self.add(self.step("instance", substitute(loop.body, {loop.index.name: at}), fact, terms={"at": at}))

    def cases(self, condition: Term, goal: Term, prove: Callable[[Scope], Fact | None]) -> Fact | None:
        first = prove(self.child(condition))
        second = first and prove(self.child(negation(condition)))
        return self.step("cases", goal, first, second, terms={"on": condition})

    def is_trivial(self, truth: Term) -> bool:
        return formula(self.algebra, truth) == TRUE


def negation(truth: Term) -> Term:
    truth = bare(truth)
    opposites = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}
    if is_apply(truth, "eq", "ne") or (is_apply(truth, *opposites) and not any(part.shape for part in truth.parts)):
        return apply(opposites[truth.op], *truth.parts)
    return truth.parts[0] if is_apply(truth, "not") else ~truth
