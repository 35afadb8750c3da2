"""Which tactics a goal about functions gets, before those that any goal gets."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lemmata.theorems import QUERIES, Term, bare, is_apply

from ...kernel.proofs.steps import Fact
from .. import induction, inequalities, logic
from ..reading import gap_of, inequality, sides_of
from ..scope import Scope, Tactic
from .horizons import by_potential
from .means import by_means
from .offers import has_lengths, note_sorts, prepare
from .quadratics import quadratic
from .steps import by_values, by_weights


def _by_squaring(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Only to be rid of a norm, since the square of a value is of no use."""
    low, high = sides_of(goal)
    if has_lengths(scope, scope.form(gap_of(goal)[0])) and quadratic(scope.algebra, high**2 - low**2):
        return inequalities.by_squaring(scope, goal, depth)
    return None


def _by_hinted_potential(scope: Scope, goal: Term, depth: int) -> Fact | None:
    return None if scope.session.hints.potential is None else induction.by_induction(scope, goal, depth)


_TACTICS: list[tuple[int, Tactic]] = [
    (1, _by_squaring),
    (1, by_weights),
    (2, by_values),
    (3, by_means),
    (3, _by_hinted_potential),
    (3, by_potential),
    (2, logic.by_branches),
]


def by_classes(scope: Scope, goal: Term, depth: int, has_value: Callable[[], bool]) -> Fact | None:
    note_sorts(scope, goal)
    if not any(is_apply(node, *QUERIES) for node in scope.kernel.statement.reach(goal)):
        return None
    if is_apply(bare(goal), "member", "or", "eq") or inequality(goal):
        prepare(scope, goal)
    if is_apply(bare(goal), "member") and has_value() and depth > 1:
        return scope.plain(goal) or induction.by_invariants(scope.child(), goal, depth)
    if not inequality(goal) or depth < 1 or not has_value():
        return None
    for tactic in (tactic for least, tactic in _TACTICS if least <= depth):
        with scope.session.share(0.9), np.errstate(all="ignore"):
            if found := tactic(scope.child(), goal, depth):
                return found
    return None
