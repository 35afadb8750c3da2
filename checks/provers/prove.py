"""From a statement and its hints to a certificate that the kernel has accepted."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lemmata.theorems import ClaimError, Instance, Statement, Term, bare, constant, is_apply, statement_table, walk

from ..kernel.proofs.certificate import MOST_ENTRIES, Proof, check_proof
from ..kernel.proofs.conditions import is_total
from ..kernel.proofs.forms import RefusalError
from ..kernel.proofs.rules import hypotheses
from ..kernel.proofs.steps import Fact, Lemma
from . import goals, writing
from .guesses import sequences_of
from .reading import inequality
from .scope import ABSURD, Scope, Session

_DEPTH = 4


@dataclass(frozen=True)
class Hints:
    """`[claim.proof]`, read. Invariants and the potential are about the step t."""

    invariants: tuple[Term, ...] = ()
    potential: Term | None = None
    steps: tuple[Term, ...] = ()
    lemmas: Mapping[str, tuple[Statement, Hints]] = field(default_factory=dict)


@dataclass(frozen=True)
class Found:
    certificate: dict[str, Any]
    proof: Proof


class Prover:
    def __init__(self, statement: Statement, hints: Hints, samples: Sequence[Instance], allowance: float) -> None:
        self.statement, self.hints, self.samples, self.allowance = statement, hints, samples, allowance
        self.work = 0
        self.notes: list[str] = []
        self._lemmas: dict[str, Found] | None = None

    def lemmas(self) -> dict[str, Found]:
        """Each has a budget of its own, since it is a claim of its own."""
        if self._lemmas is None:
            self._lemmas = {}
            for name, (statement, hints) in self.hints.lemmas.items():
                if (found := Prover(statement, hints, (), self.allowance).prove()) is not None:
                    self._lemmas[name] = found
                else:
                    self.notes.append(f"The lemma `{name}` was not proved, so it was not used.")
        return self._lemmas

    def _written_out(self) -> list[int]:
        """Whether to write arrays of literal size out, in the order to try."""
        sizes = [constant(size) for term in self.statement.terms for size in term.shape]
        literal = [int(size) for size in sizes if size is not None and size <= MOST_ENTRIES]
        if not literal:
            return [0]
        return [max(literal), 0] if max(literal) <= 4 and len(literal) == len(sizes) else [0, max(literal)]

    def _scope(self, entries: int, allowance: float, patience: float) -> Scope:
        kernel = writing.Draft(self.statement, entries, allowance, patience)
        for name, found in self.lemmas().items():
            kernel.lemmas[name] = Lemma(self.hints.lemmas[name][0], found.proof.trusts)
        return Scope(Session(kernel, goals.show, self.samples, self.hints.invariants, self.hints.potential))

    def _start(self, scope: Scope) -> None:
        for x in sequences_of(scope, *self.statement.terms[-1:]):
            is_total(scope.root, x)
        for hypothesis in hypotheses(scope.root):
            guard = bare(hypothesis).parts[0] if is_apply(bare(hypothesis), "or") else hypothesis
            if not scope.is_trivial(hypothesis) or inequality(hypothesis):
                fact = scope.add(scope.step("given", hypothesis, cites=[], modulo=[]))
                if (
                    fact
                    and is_apply(guard, "not")
                    and is_apply(guard.parts[0], "defined")
                    and scope.have(guard.parts[0], 2)
                ):
                    rest = bare(hypothesis).parts[1:]
                    scope.add(scope.show(rest[0] if len(rest) == 1 else hypothesis.with_parts(rest), 0))

    def _cite(self, scope: Scope) -> None:
        """A lemma's variables stand for those of the claim with their names."""
        for name in self.lemmas():
            for terms in itertools.islice(_bindings(self.hints.lemmas[name][0], self.statement), 6):
                with scope.session.share(0.3):
                    scope.law(f"lemma {name}", 2, guarded=False, **terms)

    def _attempt(self, goal: Term, entries: int, allowance: float, patience: float) -> Found | None:
        scope, last = self._scope(entries, allowance, patience), None
        try:
            self._start(scope)
            self._cite(scope)
            for hint in self.hints.steps if goal is not ABSURD else ():
                with scope.session.share(0.5):
                    if scope.have(hint, _DEPTH):
                        continue
                self.notes.append(f"The hint `{hint}` was not proved, so it was not used.")
            last = scope.show(goal, _DEPTH if goal is not ABSURD else 2)
        except (RefusalError, ClaimError, RecursionError):
            pass
        self.work += scope.kernel.ground.work
        return None if last is None else self._certified(scope, last)

    def _certified(self, scope: Scope, last: Fact) -> Found | None:
        scope.kernel.ground.allowance = float("inf")
        certificate = writing.certificate(scope.kernel, last)
        cited = {step["name"] for step in certificate["steps"] if step["rule"] == "lemma"}
        for name in (name for name in self.lemmas() if name in cited):
            lemma = {"claim": statement_table(self.hints.lemmas[name][0]), "proof": self.lemmas()[name].certificate}
            certificate.setdefault("lemmas", {})[name] = lemma
        try:
            return Found(certificate, check_proof(self.statement, certificate))
        except ClaimError as error:
            self.notes.append(f"A proof was found, but {error.cause}.")
            return None

    def prove(self, goal: Term | None = None) -> Found | None:
        """With little patience for z3 first, so that a wrong turn is cheap."""
        goal = self.statement.then if goal is None else goal
        if self.statement.exists and goal is not ABSURD:
            return None
        rounds = [(entries, patience) for patience in (3e7, self.allowance / 12) for entries in self._written_out()]
        start = self.work
        for place, (entries, patience) in enumerate(rounds):
            left = self.allowance - (self.work - start)
            if found := self._attempt(goal, entries, left if place == len(rounds) - 1 else 0.6 * left, patience):
                return found
        return None

    def refute_hypotheses(self) -> Found | None:
        return self.prove(ABSURD) if self.statement.given else None


def _bindings(lemma: Statement, statement: Statement) -> Iterator[dict[str, Term]]:
    """By name where the claim has the name, as a variable or an abbreviation, and otherwise by shape."""
    named: dict[str, Term] = {
        node.name: node for node in walk(*statement.terms) if getattr(node, "header", "(").isidentifier()
    }
    named |= statement.universals
    options = [
        [named[name]]
        if name in named
        else [y for y in named.values() if len(y.shape) == len(x.shape) and y.type.kind is x.type.kind]
        for name, x in lemma.variables.items()
    ]
    for values in itertools.product(*options):
        yield dict(zip(lemma.variables, values, strict=True))
