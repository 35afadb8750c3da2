"""Tactics that follow the logical shape of a goal."""

from __future__ import annotations

from collections.abc import Callable

from lemmata.theorems import Term, apply, bare, conjuncts, is_apply

from ...kernel.proofs import Fact, defined
from ..core.goal_parts import atoms_of
from ..core.scope import ABSURD, ProofScope, negation
from .smt_tactic import by_z3


def by_parts(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    return scope.step("plain", goal) if all(scope.have(part, depth) for part in conjuncts(goal)) else None


def by_conditions(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """That a term has a value, unless that is itself one of its conditions."""
    term = bare(bare(goal).parts[0])
    if defined(term) in scope.root.conditions(term):
        return None
    return scope.plain(goal) if scope.valued(term, depth) else None


def by_alternatives(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Of `p or q`, q is shown where p is false."""
    first, *rest = bare(goal).parts

    def otherwise(inner: ProofScope) -> Fact | None:
        shown = inner.knows(goal) or inner.have(apply("or", *rest) if rest[1:] else rest[0], depth)
        return inner.step("plain", goal) if shown else None

    return otherwise(scope) if scope.knows(negation(first)) else scope.cases(first, goal, otherwise)


def by_contradiction(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    def prove(inner: ProofScope) -> Fact | None:
        return inner.plain(goal) if inner.knows(goal) or inner.have(ABSURD, depth - 1) else None

    return scope.cases(negation(goal), goal, prove)


def against_a_hypothesis(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """For a contradiction, the opposite of one hypothesis. The last ones are the likeliest."""
    stated = [bare(fact.claim) for fact in scope.facts[::-1] if fact.step.rule == "given"]
    for claim in [c for c in stated if is_apply(c, "lt", "le", "gt", "ge", "ne") and not scope.is_trivial(c)][:4]:
        with scope.session.share(0.5):
            if (inner := scope.child()).have(negation(claim), depth):
                return inner.plain(goal) or by_z3(inner, goal)
    return None


def by_both_bounds(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    left, right = bare(goal).parts
    return scope.plain(goal) if scope.have(left <= right, depth - 1) and scope.have(right <= left, depth - 1) else None


def by_either_bound(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    left, right = bare(goal).parts
    return scope.plain(goal) if scope.have(left > right, depth) or scope.have(left < right, depth) else None


def by_branches(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """In each case abs, max, min or a choice is one of its operands, which other tactics can see into."""
    terms = (atom.term for atom in atoms_of(scope.algebra, goal))
    choices = [t for t in terms if is_apply(t, "abs", "if") or (is_apply(t, "max", "min") and len(t.parts) == 2)]
    if not 0 < len(choices) <= 3:
        return None
    return in_branches(scope, goal, choices[-1], lambda inner: inner.show(goal, depth - 1))


def in_branches(scope: ProofScope, goal: Term, term: Term, prove: Callable[[ProofScope], Fact | None]) -> Fact | None:
    first, second = (term.parts[0], -term.parts[0]) if term.op == "abs" else term.parts[-2:]
    condition = term.parts[0] if term.op == "if" else apply("le" if term.op == "min" else "ge", first, second)

    def branch(inner: ProofScope) -> Fact | None:
        chosen = first if inner.knows(condition) else second
        return prove(inner) if inner.add(by_z3(inner, apply("eq", term, chosen))) else None

    return scope.cases(condition, goal, branch) if scope.valued(condition, 0) else None
