"""Which tactics a goal about functions gets, before those that any goal gets."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lemmata.theorems import QUERIES, RING, Term, bare, is_apply, walk

from ...kernel.proofs import Fact, is_entrywise, normal_form
from ..core.goal_parts import gap_of, inequality, outside_loops, sides_of
from ..core.scope import ABSURD, ProofScope, Tactic
from ..tactics import induction, inequalities, logic_tactics
from ..tactics.smt_tactic import by_z3
from .candidate_inequalities import has_lengths, note_sorts, of_functions, prepare, queries
from .horizons import by_potential, fixed_horizon
from .means import by_means, by_mixing
from .quadratics import quadratic
from .step_tactics import by_values, by_weights

_FEW = 12  # inequalities, for z3


def _by_squaring(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Only to be rid of a norm, since the square of a value is of no use."""
    low, high = sides_of(goal)
    if has_lengths(scope, scope.form(gap_of(goal)[0])) and quadratic(scope.algebra, high**2 - low**2):
        return inequalities.by_squaring(scope, goal, depth)
    return None


def _is_choice(scope: ProofScope, node: Term) -> bool:
    """Between two numbers, where it is not yet known which."""
    if node.shape or not (is_apply(node, "if") or (is_apply(node, "min", "max") and len(node.parts) == 2)):
        return False
    return any(is_apply(atom.term, node.op) for atom in normal_form.scalars_in(scope.form(node)))


def _by_regimes(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """A step size or a rate that is a minimum or a maximum has other weights on each side. This costs no depth."""
    choices = [node for node in outside_loops(goal) if _is_choice(scope, node)]
    if not 0 < len(choices) <= 3 or not scope.once("regime", choices[0]):
        return None
    return logic_tactics.in_branches(scope, goal, choices[0], lambda inner: inner.show(goal, depth))


def _by_an_empty_case(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """A case that no parameters meet has no samples to find weights at."""
    is_case = bool(scope.assumptions) and any(is_apply(node, "abs", "min", "max", "if") for node in outside_loops(goal))
    return scope.plain(goal) if is_case and scope.add(by_z3(scope, ABSURD, 0)) else None


def _by_hinted_potential(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    return None if scope.session.hints.potential is None else induction.by_induction(scope, goal, depth)


def _by_potential_first(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Weights for many steps at once are long expressions in the parameters."""
    return None if fixed_horizon(goal) is None else by_potential(scope, goal, depth)


def _by_arithmetic(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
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
    (1, 0.1, _by_an_empty_case),
    (1, 0.9, _by_squaring),
    (2, 0.9, _by_regimes),
    (3, 0.5, _by_potential_first),
    (1, 0.9, by_weights),
    (2, 0.9, by_values),
    (3, 0.9, by_means),
    (3, 0.9, _by_hinted_potential),
    (3, 0.9, by_potential),
    (2, 0.9, logic_tactics.by_branches),
    (2, 0.5, _by_arithmetic),
]


def _is_ours(scope: ProofScope, goal: Term) -> bool:
    """Whether it asks something of a function, or is about inner products that an input or a hypothesis may bound."""
    statement = scope.kernel.statement
    reached = statement.reach(goal)
    if any(is_apply(node, *QUERIES) for node in reached):
        return True
    moving = any(is_apply(node, "input") and node.shape for node in reached)
    tied = any(is_apply(node, *QUERIES) for node in walk(*statement.given))
    if not (moving or tied) or inequality(goal) is None:
        return False
    measures = quadratic(scope.algebra, gap_of(goal)[0])
    return measures is not None and any(measures)


def is_linear(scope: ProofScope, goal: Term) -> bool:
    """Whether only inner products and values are in play, so that other tactics have little to add to these."""
    statement = scope.kernel.statement
    is_nonlinear = any(is_entrywise(term) and not is_apply(term, *RING, "div") for term in statement.terms)
    if is_nonlinear or any(len(term.shape) > 1 for term in statement.terms):
        return False
    return inequality(goal) is not None and any(is_apply(node, *QUERIES) for node in statement.reach(goal))


def by_classes(scope: ProofScope, goal: Term, depth: int, has_value: Callable[[], bool]) -> Fact | None:
    """Proves an inequality or a membership from the inequalities of function classes, by each tactic in turn."""
    note_sorts(scope, goal)
    if not _is_ours(scope, goal):
        return None
    if is_apply(bare(goal), "member", "or", "eq") or inequality(goal):
        prepare(scope, goal)
    if is_apply(bare(goal), "member") and has_value():
        found = scope.plain(goal) or by_mixing(scope, goal)
        return induction.by_invariants(scope.child(), goal, depth) if not found and depth > 1 else found
    if not (inequality(goal) and depth > 0 and has_value()):
        return None
    for least, share, tactic in _TACTICS:
        with scope.session.share(share), np.errstate(all="ignore"):
            if least <= depth and (found := tactic(scope.child(), goal, depth)):
                return found
    return None
