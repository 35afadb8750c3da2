"""Applies the lemmas that a claim cites: finds the terms that their variables stand for."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from lemmata.theorems import Let, Statement, Term

from ...kernel.proofs import Fact
from ..core.scope import ProofScope
from .matching import Bindings, match


def _completed(scope: ProofScope, lemma: Statement, found: Bindings) -> Iterator[Bindings]:
    """A variable that is still open takes the claim's term of its name, or what a known fact has in its place."""
    statement = scope.kernel.statement
    named = {x.name: x for x in statement.terms if isinstance(x, Let) and not x.arguments and "t" not in x.free}
    for name, x in lemma.variables.items():
        if name not in found and (own := (named | statement.universals).get(name)) is not None:
            found = match(x, own, found) or found

    def extended(found: Bindings, hypotheses: tuple[Term, ...]) -> Iterator[Bindings]:
        if lemma.variables.keys() <= found.keys():
            yield {name: found[name] for name in lemma.variables}
        elif hypotheses:
            open_ = hypotheses[0].free & lemma.variables.keys() - found.keys()
            for fact in scope.facts[::-1] if open_ else ():
                if (more := match(hypotheses[0], fact.claim, found)) is not None:
                    yield from extended(more, hypotheses[1:])
            yield from extended(found, hypotheses[1:])

    return extended(found, lemma.hypotheses)


def cite_by_name(scope: ProofScope) -> None:
    """Each lemma whose variables all have their names in the claim, or are fixed by its hypotheses."""
    for name, lemma in scope.kernel.lemmas.items():
        for terms in itertools.islice(_completed(scope, lemma.statement, {}), 4):
            with scope.session.share(0.1):
                scope.law(f"lemma {name}", 1, terms)


def _for_goal(scope: ProofScope, lemma: Statement, goal: Term) -> Iterator[Bindings]:
    for conclusion in lemma.conclusions:
        if found := match(conclusion, goal, {}):
            yield from itertools.islice(_completed(scope, lemma, found), 12)


def by_lemma(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """A lemma with a conclusion that is spelt like the goal."""
    for name, lemma in scope.kernel.lemmas.items():
        for terms in _for_goal(scope, lemma.statement, goal):
            inner = scope.child()
            if inner.law(f"lemma {name}", depth - 1, terms) and (fact := inner.plain(goal)):
                return fact
    return None
