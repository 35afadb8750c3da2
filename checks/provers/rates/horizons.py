"""The tactic for a bound at every step: finds a potential, and carries it by induction."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from lemmata.theorems import Term, Variable, class_of, number, substitute

from ...kernel.proofs.conditions import equal
from ...kernel.proofs.steps import Fact
from ...kernel.proofs.sums import over
from .. import induction
from ..reading import gap_of
from ..scope import Scope
from .ansatz import Shape
from .potentials import Stage, at_step, invariant
from .shapes import shapes
from .steps import by_weights


@dataclass(frozen=True)
class _Plan:
    """The invariant is carried from the step `first`. If `late`, the bound is drawn from it one step later."""

    truth: Term
    shape: Shape
    first: int
    late: bool
    without: str


def _stages(scope: Scope, k: Variable, plan: _Plan) -> list[Stage]:
    m, shape, one = scope.session.fresh("m", "natural"), plan.shape, number(1)
    at = m + plan.first if plan.first else m
    before = scope.child(at < k)
    step = Stage(before, number(0), ((at, -at_step(shape.rate, at)), (at + 1, one)), 14)
    if plan.late:
        end = Stage(before.child(), at_step(shape.gap, at + 1), ((at, -at_step(shape.rate, at)),), 10)
    else:
        end = Stage(scope.child(), at_step(shape.gap, k), ((k, -one),), 10)
    return [step, Stage(scope.child(), number(0), ((number(plan.first), one),), 4), end]


def _carry(scope: Scope, goal: Term, k: Variable, plan: _Plan, depth: int) -> Fact | None:
    if (found := invariant(plan.shape, _stages(scope, k, plan), plan.without)) is None:
        return None
    if (fact := scope.add(induction.invariants(scope, [], [found], plan.first, k + 1, depth - 1))) is None:
        return None
    if not plan.late:
        return by_weights(scope, goal, 1) if scope.instance(fact, k) else None
    index = scope.root.ground.index(plan.truth.free | k.free)
    later = scope.add(induction.for_each(scope, over("all", index, k, at_step(plan.truth, index + 1)), 1))
    return scope.plain(goal) if later and scope.instance(later, k - 1) else None


def _plans(scope: Scope, goal: Term, k: Variable) -> Iterator[_Plan]:
    """The weak inequalities come first, since they leave less choice, and so lead to round numbers."""
    truths = list(induction.generalised(scope, goal, k))[::-1]
    found = [(truth, list(shapes(scope, gap_of(truth)[0]))) for truth in truths]
    smooth = any(class_of(f).is_smooth for f in scope.kernel.statement.functions.values())
    for richness, without in ((0, "strong"), (0, "weak"), (1, "weak")) if smooth else ((0, "weak"), (1, "weak")):
        for (first, late), (truth, own) in itertools.product(((0, False), (0, True), (1, False)), found):
            yield from (_Plan(truth, shape, first, late, without) for shape in own[richness : richness + 1])


def by_potential(scope: Scope, goal: Term, depth: int) -> Fact | None:
    k = next((k for k in induction.counters(scope, goal) if k.sort == "natural"), None)
    if k is None or scope.hypothesis or not scope.once("potential"):
        return None
    induction.establish(scope, goal, depth, signs_only=True)
    for plan in _plans(scope, goal, k):

        def prove(inner: Scope, plan: _Plan = plan) -> Fact | None:
            if inner.knows(k < 1):
                at_zero = inner.have(substitute(goal, {k.name: number(0)}), 1) and inner.add(inner.show(equal(k, 0), 0))
                return inner.plain(goal) if at_zero else None
            return _carry(inner, goal, k, plan, depth)

        with scope.session.share(0.7):
            direct = not (plan.first or plan.late) or scope.knows(k >= 1)
            if found := prove(scope.child()) if direct else scope.cases(k >= 1, goal, prove):
                return found
    return None
