"""Spells the terms of a proof about functions as a reader would: x[m + 1], and not its definition."""

from __future__ import annotations

from lemmata.theorems import Term, is_apply, number

from ..core.goal_parts import outside_loops
from ..core.scope import ProofScope
from ..tactics.invariants import sequences_of


def times(weight: Term, term: Term) -> Term:
    """The product, with its sign in front and no factor of 1."""
    if is_apply(weight, "neg"):
        return -times(weight.parts[0], term)
    if weight is number(1):
        return term
    return weight if term is number(1) else weight * term


def note_steps(scope: ProofScope, *terms: Term) -> None:
    """Remembers how each step that the terms read looks when it is written out."""
    steps = dict.fromkeys(node.parts[1] for node in outside_loops(*terms) if is_apply(node, "step"))
    for term in (x[at] for x in sequences_of(scope, *terms) for at in steps):
        if (written := scope.root.normalised(term)) is not term and written.depth > 3:
            scope.session.steps.setdefault(written, term)


def folded(scope: ProofScope, term: Term) -> Term:
    """With the steps that were noted in place of their definitions."""
    done = dict(scope.session.steps)

    def visit(node: Term) -> Term:
        if node not in done:
            done[node] = node.with_parts(map(visit, node.parts)) if hasattr(node, "op") else node
        return done[node]

    return visit(term)
