"""The tactic for a bound at every step: finds a potential, and carries it by induction."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from lemmata.theorems import Number, Term, class_of, constant, is_apply, number, rewrite, substitute, unabbreviated

from ...kernel.proofs import Fact, equal, over
from ...records.hints import STEP
from ..core.goal_parts import outside_loops
from ..core.scope import ProofScope
from ..tactics import induction
from .ansatz import Shape
from .potential_form import shapes
from .potential_search import Stage, at_step, invariant
from .step_tactics import by_weights

_ONE_PLAN = 2.5e9  # more work than this mostly goes into a combination that fits only the samples


@dataclass(frozen=True)
class _Plan:
    """The invariant is carried from the step `first`. If `late`, the bound is drawn from it one step later."""

    truth: Term
    shape: Shape
    first: int
    late: bool
    without: str


def _stages(scope: ProofScope, k: Term, plan: _Plan) -> list[Stage]:
    m, shape, one = scope.session.fresh("m", "natural"), plan.shape, number(1)
    at = m + plan.first if plan.first else m
    before = scope.child(at < k)
    step = Stage(before, number(0), ((at, -at_step(shape.rate, at)), (at + 1, one)), 14)
    if plan.late:
        end = Stage(before.child(), at_step(shape.gap, at + 1), ((at, -at_step(shape.rate, at)),), 10)
    else:
        end = Stage(scope.child(), at_step(shape.gap, k), ((k, -one),), 10)
    return [step, Stage(scope.child(), number(0), ((number(plan.first), one),), 4), end]


def _carry(scope: ProofScope, goal: Term, k: Term, plan: _Plan, depth: int) -> Fact | None:
    if (found := invariant(plan.shape, _stages(scope, k, plan), plan.without)) is None:
        return None
    if (fact := scope.add(induction.invariants(scope, [], [found], plan.first, k + 1, depth - 1))) is None:
        return None
    if not plan.late:
        return by_weights(scope, goal, 1) if scope.instance(fact, k) else None
    index = scope.root.context.index(plan.truth.free | k.free)
    later = scope.add(induction.for_each(scope, over("all", index, k, at_step(plan.truth, index + 1)), 1))
    return scope.plain(goal) if later and scope.instance(later, k - 1) else None


def _plans(scope: ProofScope, truths: list[Term]) -> Iterator[_Plan]:
    """The weak inequalities come first, since they leave less choice, and so lead to round numbers."""
    found = [(truth, list(shapes(scope, truth))) for truth in truths]
    smooth = any(class_of(f).is_smooth for f in scope.kernel.statement.functions.values())
    rounds = [(0, "weak"), (1, "weak")]  # which of the shapes, and the grade of inequalities to leave out
    if smooth:
        rounds.insert(0, (0, "strong"))
    for (richness, without), (first, late) in itertools.product(rounds, ((0, False), (0, True), (1, False))):
        for truth, own in found:
            if richness < len(own):
                yield _Plan(truth, own[richness], first, late, without)


def fixed_horizon(goal: Term) -> Term | None:
    """The one late step that a goal reads, if that is a number."""
    steps = {node.parts[1] for node in outside_loops(goal) if is_apply(node, "step") and node.parts[1] is not number(0)}
    if len(steps) != 1:
        return None
    (last,) = steps
    return last if isinstance(last, Number) and last.value >= 3 else None


def _about_any_step(scope: ProofScope, goal: Term) -> tuple[Term, list[Term]]:
    """The horizon, and the goal about the step t in its place."""
    for k in induction.counters(scope, goal):
        if k.sort == "natural":
            return k, list(induction.generalised(scope, goal, k))[::-1]
    if (last := fixed_horizon(goal)) is None:
        return goal, []

    def moved(node: Term) -> Term:
        count = constant(node.parts[1]) if is_apply(node, "step", "pow") else None
        if not count or count % last.value:
            return node
        return node.with_parts((node.parts[0], STEP if count == last.value else number(count / last.value) * STEP))

    return last, [rewrite(unabbreviated(goal), moved)]


def _at_start(scope: ProofScope, goal: Term, k: Term) -> Fact | None:
    """Where k < 1 is known."""
    if scope.have(substitute(goal, {k.name: number(0)}), 1) and scope.add(scope.show(equal(k, 0), 0)):
        return scope.plain(goal)
    return None


def _by_plan(scope: ProofScope, goal: Term, k: Term, plan: _Plan, depth: int) -> Fact | None:
    """A plan that starts late leaves k = 0 as a case of its own."""

    def prove(inner: ProofScope) -> Fact | None:
        return _at_start(inner, goal, k) if inner.knows(k < 1) else _carry(inner, goal, k, plan, depth)

    covers_zero = not (plan.first or plan.late)
    if covers_zero or scope.knows(k >= 1):
        return prove(scope.child())
    return scope.cases(k >= 1, goal, prove)


def by_potential(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Tries each plan in turn, with a share of the work that is left."""
    k, truths = _about_any_step(scope, goal)
    if not truths or scope.hypothesis or not scope.once("potential"):
        return None
    induction.establish(scope, goal, depth, signs_only=True)
    for plan in _plans(scope, truths):
        left = scope.session.left
        with scope.session.within(min(0.7 * left, max(_ONE_PLAN, left / 4))):
            if found := _by_plan(scope, goal, k, plan, depth):
                return found
    return None
