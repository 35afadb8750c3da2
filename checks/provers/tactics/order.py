"""Which tactics a goal gets, in what order, and from what depth on.

Depth 0 is for side conditions, and gets the facts in hand alone. A tactic that starts a search of its own
passes on a smaller depth, which keeps the whole search finite.
"""

from __future__ import annotations

from lemmata.theorems import Term, bare, is_apply

from ...kernel.proofs import as_loop
from ..core.goal_parts import inequality
from ..core.scope import ABSURD, ProofScope, Tactic, negation
from . import calculus, closed_sums, elimination, induction, inequalities, logic_tactics, matrices, spectral, sums

Listed = list[tuple[int, Tactic]]

FACTS: Listed = [(0, inequalities.by_facts)]
LAWS: Listed = [(1, inequalities.by_laws), (2, inequalities.by_more_laws)]
STEPS: Listed = [(2, induction.by_induction), (3, induction.by_invariants), (3, induction.by_shifting)]
ELIMINATION: Listed = [(2, elimination.by_elimination)]
ANALYSIS: Listed = [
    (1, inequalities.by_squares),
    (1, calculus.by_slope),
    (1, calculus.by_intervals),
    (1, calculus.by_splitting),
    (2, inequalities.by_logarithms),
]
ARRAY_EQUATIONS: Listed = [
    (0, matrices.rewritten),
    (2, matrices.by_uniqueness),
    *STEPS[:1],
    (1, matrices.by_entries),
    (2, matrices.by_length),
    (2, matrices.by_kernel),
    *STEPS[1:],
]
DEFINITENESS: Listed = [
    *FACTS,
    (0, matrices.by_structure),
    (1, matrices.by_quadratic_form),
    (3, matrices.by_least_eigenvector),
    *STEPS,
]


def _for_inequality(scope: ProofScope) -> Listed:
    if scope.on_eigenvalue:
        first: Listed = [(0, inequalities.by_factors), *FACTS, (1, inequalities.by_squaring)]
        return [*first, *LAWS, *ANALYSIS, *STEPS[:1], (2, logic_tactics.by_branches)]
    return [
        *FACTS,
        (1, inequalities.by_factors),
        *(ELIMINATION if scope.hypothesis else []),
        (1, inequalities.by_squaring),
        (1, spectral.by_spectrum),
        (2, sums.by_rewriting_terms),
        (1, sums.by_terms),
        LAWS[0],
        (1, inequalities.by_norms),
        (2, matrices.by_distance),
        (2, matrices.by_bounding_the_matrix),
        LAWS[1],
        *([] if scope.hypothesis else ELIMINATION),
        *ANALYSIS,
        (2, closed_sums.by_closed_forms),
        *STEPS,
        (2, matrices.by_extreme_vectors),
        (2, logic_tactics.by_branches),
    ]


def _for_equation(scope: ProofScope, goal: Term) -> Listed:
    left, right = goal.parts
    if shape := left.shape or right.shape:
        return [*FACTS, *LAWS, (2, logic_tactics.by_contradiction)] if scope.algebra.literal(shape) else ARRAY_EQUATIONS
    if is_apply(bare(left), "rank"):
        return [*FACTS, (1, matrices.full_rank), LAWS[0]]
    last: Listed = [(2, logic_tactics.by_branches), (2, logic_tactics.by_both_bounds)]
    return [
        *FACTS,
        (2, sums.by_rewriting_terms),
        (1, sums.by_terms),
        *LAWS,
        (1, matrices.rewritten),
        *ELIMINATION,
        *STEPS,
        *last,
    ]


def tactics_for(scope: ProofScope, goal: Term) -> Listed:
    """The tactics for a goal of this form, in the order to try them, each with the least depth that it needs."""
    goal = bare(goal)
    if is_apply(goal, "and"):
        return [(0, logic_tactics.by_parts), (3, induction.by_induction)]
    if is_apply(goal, "or"):
        alternatives: Listed = [(0, logic_tactics.by_alternatives)]
        return alternatives if scope.knows(negation(goal.parts[0])) else [*FACTS, *alternatives, *LAWS, *STEPS]
    if is_apply(goal, "defined"):
        return [(0, logic_tactics.by_conditions), *FACTS]
    if is_apply(goal, "eq"):
        return _for_equation(scope, goal)
    if as_loop(scope.root, goal) is not None:
        return [(0, induction.for_each), *STEPS]
    if is_apply(goal, "is_psd", "is_pd", "loewner"):
        return DEFINITENESS
    if is_apply(goal, "ne") and not any(part.shape for part in goal.parts):
        return [*FACTS, *LAWS, (1, logic_tactics.by_either_bound)]
    if goal is ABSURD:
        return [*FACTS, *LAWS, (2, logic_tactics.against_a_hypothesis), (2, inequalities.by_squares)]
    if inequality(goal) is not None:
        return _for_inequality(scope)
    return [*FACTS, *LAWS, (2, calculus.by_intervals), (2, logic_tactics.by_contradiction)]
