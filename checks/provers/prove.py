"""From a statement and its hints to a certificate that the kernel has accepted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lemmata.theorems import ClaimError, Instance, Statement, Term, bare, constant, is_apply, statement_table

from ..hints import Hints
from ..kernel.proofs.certificate import MOST_ENTRIES, Proof, check_proof
from ..kernel.proofs.conditions import is_total
from ..kernel.proofs.forms import RefusalError
from ..kernel.proofs.rules import hypotheses
from ..kernel.proofs.steps import Fact, Lemma
from . import citing, goals, induction, writing
from .guesses import sequences_of
from .reading import inequality
from .samples import Samples
from .scope import ABSURD, Scope, Session

_DEPTH = 4
Sampler = Callable[[Statement], Sequence[Instance]]  # admissible instances


@dataclass(frozen=True)
class Found:
    certificate: dict[str, Any]
    proof: Proof


class Prover:
    def __init__(self, statement: Statement, hints: Hints, samples: Sampler, allowance: float) -> None:
        self.statement, self.hints, self.sampler, self.allowance = statement, hints, samples, allowance
        self.work = 0.0
        self.notes: list[str] = []
        self._lemmas: dict[str, Found] | None = None

    def lemmas(self) -> dict[str, Found]:
        """Each has a budget of its own, since it is a claim of its own."""
        if self._lemmas is None:
            self._lemmas = {}
            for name, (statement, hints) in self.hints.lemmas.items():
                if (found := Prover(statement, hints, self.sampler, self.allowance).prove()) is not None:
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

    def _scope(self, entries: int, allowance: float) -> Scope:
        kernel = writing.Draft(self.statement, entries, allowance, allowance / 10)
        for name, found in self.lemmas().items():
            kernel.lemmas[name] = Lemma(self.hints.lemmas[name][0], found.proof.trusts)
        return Scope(Session(kernel, goals.show, Samples(kernel, self.sampler(self.statement)), self.hints))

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

    def _follow_hints(self, scope: Scope) -> None:
        """The steps in their order, with the invariants just before the first that is about a sequence."""
        citing.cite_by_name(scope)
        for hint in (*self.hints.steps, None):
            if self.hints.invariants and (hint is None or sequences_of(scope, hint)) and scope.once("hinted"):
                missed = induction.hinted(scope, _DEPTH)
                self.notes += [f"The invariant `{truth}` was not proved, so none was used." for truth in missed]
            if hint is not None:
                with scope.session.share(0.6):
                    if scope.add(scope.show(hint, _DEPTH)):
                        continue
                self.notes.append(f"The hint `{hint}` was not proved, so it was not used.")

    def _attempt(self, goal: Term, entries: int, allowance: float) -> Found | None:
        scope = self._scope(entries, allowance)
        self.notes = [note for note in self.notes if note.startswith("The lemma")]
        try:
            self._start(scope)
            if goal is not ABSURD:
                self._follow_hints(scope)
            last = scope.show(goal, _DEPTH if goal is not ABSURD else _DEPTH - 1)
            return None if last is None else self._certified(scope, last)
        except (RefusalError, ClaimError, RecursionError):
            return None
        except Exception as error:
            # Its failure means nothing, and must not cost the search's verdict.
            self.notes.append(f"A prover crashed ({type(error).__name__}: {error}). This is a fault in lemmata.")
            return None
        finally:
            self.work += min(scope.kernel.ground.work, allowance)

    def _certified(self, scope: Scope, last: Fact) -> Found | None:
        scope.kernel.ground.allowance = float("inf")
        certificate = writing.certificate(scope.session, last)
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
        goal = self.statement.then if goal is None else goal
        options = self._written_out() if goal is ABSURD or not self.statement.exists else []
        attempts = (self._attempt(goal, entries, self.allowance / len(options)) for entries in options)
        return next(filter(None, attempts), None)

    def refute_hypotheses(self) -> Found | None:
        return self.prove(ABSURD) if self.statement.given else None
