"""Which tactics a goal about functions gets, before those that any goal gets."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lemmata.theorems import QUERIES, Term, bare, is_apply

from ...kernel.proofs.steps import Fact
from .. import induction, inequalities, logic
from ..arithmetic import by_z3
from ..reading import gap_of, inequality, sides_of
from ..scope import Scope, Tactic
from .horizons import by_potential, fixed_horizon
from .means import by_means
from .offers import has_lengths, note_sorts, of_functions, prepare, queries
from .quadratics import quadratic
from .steps import by_values, by_weights

_FEW = 12  # inequalities, for z3


def _by_squaring(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Only to be rid of a norm, since the square of a value is of no use."""
    low, high = sides_of(goal)
    if has_lengths(scope, scope.form(gap_of(goal)[0])) and quadratic(scope.algebra, high**2 - low**2):
        return inequalities.by_squaring(scope, goal, depth)
    return None


def _by_hinted_potential(scope: Scope, goal: Term, depth: int) -> Fact | None:
    return None if scope.session.hints.potential is None else induction.by_induction(scope, goal, depth)


def _by_potential_first(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Weights for many steps at once are long expressions in the parameters."""
    return None if fixed_horizon(goal) is None else by_potential(scope, goal, depth)


def _by_arithmetic(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """For a goal in which values or inner products multiply each other."""
    if quadratic(scope.algebra, gap_of(goal)[0]) is not None:
        return None
    known = of_functions(scope, queries(scope, goal))
    takes = [take for truth, take, grade in known if grade != "strong" and not scope.is_trivial(truth)]
    for take in takes[:_FEW]:
        take()
    return by_z3(scope, goal)


# The least depth, the share of the work that is left, and the tactic.
_TACTICS: list[tuple[int, float, Tactic]] = [
    (1, 0.9, _by_squaring),
    (3, 0.5, _by_potential_first),
    (1, 0.9, by_weights),
    (2, 0.9, by_values),
    (3, 0.9, by_means),
    (3, 0.9, _by_hinted_potential),
    (3, 0.9, by_potential),
    (2, 0.9, logic.by_branches),
    (2, 0.5, _by_arithmetic),
]


def _is_ours(scope: Scope, goal: Term) -> bool:
    """Whether it asks something of a function, or is about the inner products of an input."""
    reached = scope.kernel.statement.reach(goal)
    if any(is_apply(node, *QUERIES) for node in reached):
        return True
    moving = any(is_apply(node, "input") and node.shape for node in reached) and inequality(goal) is not None
    return moving and any(quadratic(scope.algebra, gap_of(goal)[0]) or ())


def by_classes(scope: Scope, goal: Term, depth: int, has_value: Callable[[], bool]) -> Fact | None:
    note_sorts(scope, goal)
    if not _is_ours(scope, goal):
        return None
    if is_apply(bare(goal), "member", "or", "eq") or inequality(goal):
        prepare(scope, goal)
    if is_apply(bare(goal), "member") and has_value() and depth > 1:
        return scope.plain(goal) or induction.by_invariants(scope.child(), goal, depth)
    for least, share, tactic in _TACTICS if inequality(goal) and depth > 0 and has_value() else ():
        with scope.session.share(share), np.errstate(all="ignore"):
            if least <= depth and (found := tactic(scope.child(), goal, depth)):
                return found
    return None
