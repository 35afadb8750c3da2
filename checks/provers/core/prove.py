"""From a statement and its hints to a certificate that the kernel has accepted."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import cast

from lemmata.numerics import Budget, ExhaustedError
from lemmata.theorems import ClaimError, Statement, Term, constant, is_apply, statement_table

from ...kernel import ProofCertificate, RefusedError, UnfinishedError, Verified, verify
from ...kernel.proofs import MOST_ENTRIES, Fact, Kernel, Lemma, Proof, RefusalError, hypotheses
from ...records.crashes import contained
from ...records.hints import Hints
from ...search.admissible_instances import Admitted
from ..tactics import citing, induction
from ..tactics.invariants import sequences_of
from . import certificate_writer, goals
from .goal_parts import inequality
from .samples import Samples
from .scope import ABSURD, ProofScope

_DEPTH, _READING = 4, 1.5e8
Sampler = Callable[[Statement], Admitted]


def steps_of(found: Verified[Proof]) -> ProofCertificate:
    """The certificate of a proof that `Prover` found, to put inside another."""
    assert found.certificate["kind"] == "proof"
    return found.certificate


def _is_wieldy(scope: ProofScope, goal: Term) -> bool:
    """Twenty steps of a recurrence that is not linear, written out, are too long for any prover."""
    with scope.session.within(_READING):
        return scope.root.consequences(goal) is not None
    return False


class Prover:
    def __init__(self, statement: Statement, hints: Hints, samples: Sampler, allowance: float) -> None:
        self.statement, self.hints, self.sampler, self.allowance = statement, hints, samples, allowance
        self.budget = Budget()  # of all its turns; `allowance` limits one
        self._scopes: dict[tuple[Term, int], ProofScope | None] = {}
        self.notes: list[str] = []
        self._lemmas: dict[str, Verified[Proof]] | None = None

    def lemmas(self) -> dict[str, Verified[Proof]]:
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

    def _scope(self, goal: Term, entries: int, allowance: float) -> ProofScope | None:
        """With the hypotheses and the hints in hand."""
        kernel = Kernel(self.statement, entries, self.budget.share(allowance), allowance / 10)
        lemmas = {} if goal is ABSURD else self.lemmas()
        for name, found in lemmas.items():
            kernel.add_lemma(name, Lemma(self.hints.lemmas[name][0], found.grounds.trusts))
        scope = goals.empty_scope(kernel, Samples(kernel, self.sampler(self.statement)), self.hints)
        if not _is_wieldy(scope, goal):
            return None
        self._start(scope)
        if goal is not ABSURD:
            self._follow_hints(scope)
        return scope

    def _start(self, scope: ProofScope) -> None:
        for hypothesis in hypotheses(scope.root):
            # A sort's bound is plain as it stands, but not once its variable has been replaced.
            if scope.is_trivial(hypothesis) and not inequality(hypothesis):
                continue
            scope.add(scope.step("given", hypothesis, cites=[], modulo=[]))
            guard = hypothesis.parts[0] if is_apply(hypothesis, "or") else hypothesis
            if is_apply(guard, "not") and is_apply(valued := guard.parts[0], "defined") and scope.have(valued, 2):
                scope.add(scope.show(valued.parts[0], 0))

    def _follow_hints(self, scope: ProofScope) -> None:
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

    def _search(self, goal: Term, entries: int, allowance: float) -> Verified[Proof] | None:
        before = self.budget.spent
        if (goal, entries) not in self._scopes:
            self._scopes[goal, entries] = self._scope(goal, entries, allowance)
        if (scope := self._scopes[goal, entries]) is None:
            return None
        budget = scope.kernel.context.budget
        budget.allowance = budget.spent + allowance - (self.budget.spent - before)
        last = scope.child().show(goal, _DEPTH if goal is not ABSURD else _DEPTH - 1)
        return None if last is None else self._certified(scope, last)

    def _attempt(self, goal: Term, entries: int, allowance: float) -> Verified[Proof] | None:
        with contained("A prover"), suppress(ExhaustedError, RefusalError, ClaimError, RecursionError):
            return self._search(goal, entries, allowance)
        return None

    def _certified(self, scope: ProofScope, last: Fact) -> Verified[Proof] | None:
        scope.kernel.context.budget.allowance = float("inf")
        written = certificate_writer.certificate(scope.session, last)
        certificate = cast(ProofCertificate, {"kind": "proof", **written})
        cited = {step["name"] for step in certificate["steps"] if step["rule"] == "lemma"}
        for name in (name for name in self.lemmas() if name in cited):
            claim, proof = statement_table(self.hints.lemmas[name][0]), steps_of(self.lemmas()[name])
            certificate.setdefault("lemmas", {})[name] = {"claim": claim, "proof": proof}
        try:
            return verify(self.statement, certificate)
        except RefusedError as error:
            self.notes.append(f"A proof was found, but {error.cause}.")
        except UnfinishedError as error:
            self.notes.append(f"A proof was found, but the kernel did not finish: {error.cause}.")
        return None

    def prove(self, goal: Term | None = None) -> Verified[Proof] | None:
        goal = self.statement.then if goal is None else goal
        options = self._written_out() if goal is ABSURD or not self.statement.exists else []
        attempts = (self._attempt(goal, entries, self.allowance / len(options)) for entries in options)
        return next(filter(None, attempts), None)

    def refute_hypotheses(self) -> Verified[Proof] | None:
        return self.prove(ABSURD) if self.statement.given else None
