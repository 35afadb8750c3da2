"""Induction on a step or a length: of the goal itself, of hints, and of guessed invariants."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from functools import reduce

from sympy.core.symbol import Str

from lemmata.theorems import (
    ClaimError,
    Over,
    Term,
    Variable,
    apply,
    conjuncts,
    is_apply,
    number,
    substitute,
    unabbreviated,
    walk,
)

from ...kernel.proofs import UNIT, Fact, as_loop, cases_of, entry, over
from ...records.hints import STEP
from ..core.goal_parts import outside_loops
from ..core.scope import ProofScope
from .invariants import sequences_of, simple_invariants, telescoped


def for_each(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """A truth about every index or entry, at an arbitrary one."""
    loop, m = as_loop(scope.root, goal), scope.session.fresh("i", "natural")
    if loop is None:
        return None
    (inside, _), there = cases_of(scope.root, loop, m)
    return scope.step("induction", goal, scope.child(inside).show(there, depth), terms={"index": m})


def _loop(scope: ProofScope, truths: list[Term], first: int, stop: Term) -> Over:
    index = scope.root.context.index(frozenset().union(stop.free, *(truth.free for truth in truths)))
    body = substitute(reduce(Term.__and__, truths), {STEP.name: index})
    return Over(Str("all"), index, number(first), stop, body)


def _case(scope: ProofScope, loop: Over, offset: Term, bases: int) -> ProofScope:
    """With the claim at all earlier indices, and at the last few of them in particular."""
    inside, before = cases_of(scope.root, loop, offset)[0]
    scope = scope.child()
    scope.done |= {("established", False), ("shift",), *(("induction", name) for name in offset.free)}
    if offset is number(0):
        return scope.child(inside)
    inner = scope.child(inside, before)
    earlier, count = inner.facts[-1], len(inner.facts)
    for at in (scope.root.normalised(offset - back) for back in range(bases, 0, -1) if scope.knows(offset >= back)):
        inner.once("instance", earlier, at)
        inner.instance(earlier, at)
    inner.hypothesis = inner.facts[count:]
    return inner


def _shown(scope: ProofScope, truth: Term, at: Term, depth: int, share: float) -> bool:
    with scope.session.share(share):
        return scope.add(scope.show(substitute(truth, {STEP.name: at}), depth)) is not None
    return False


def _attempt(
    scope: ProofScope, guesses: list[Term], needed: list[Term], first: int, stop: Term, depth: int, more: int
) -> Fact | list[Term]:
    """That the truths hold at each step t of a range; or else some that were not shown."""
    loop, m = _loop(scope, guesses + needed, first, stop), scope.session.fresh("m", "natural")
    recurrences = scope.kernel.statement.sequences
    lags = max([1, *(len(recurrences[x.name].start) - first for x in sequences_of(scope, loop))])
    offsets = [*map(number, range(lags + more)), m + (lags + more)]
    cases = [(_case(scope, loop, offset, lags), number(first) + offset if first else offset) for offset in offsets]
    for inner, at in cases:
        if failed := [guess for guess in guesses if not _shown(inner, guess, at, _effort(guess, depth), 0.2)]:
            return failed
    for inner, at in cases:
        if (missed := next((truth for truth in needed if not _shown(inner, truth, at, depth, 0.8)), None)) is not None:
            return [missed]
    premises = [
        inner.step("plain", cases_of(scope.root, loop, o)[1]) for (inner, _), o in zip(cases, offsets, strict=True)
    ]
    return scope.step("induction", loop, *premises, terms={"index": m}) or guesses + needed


def _effort(guess: Term, depth: int) -> int:
    """Little goes into a guess, unless everything else needs it."""
    if is_apply(guess, "defined", "is_pd", "is_psd"):
        return min(depth, 2)
    return 0 if any(node.shape for node in walk(guess)) else min(depth, 1)


def _starts_late(scope: ProofScope, guesses: list[Term]) -> bool:
    """Whether something is known only from the second term on, and so is of no use in the step from the first."""
    known = (part for fact in scope.facts if isinstance(fact.claim, Over) for part in conjuncts(fact.claim.body))
    return any(is_apply(truth, "or") and is_apply(truth.parts[0], "eq") for truth in (*guesses, *known))


def _carried(
    scope: ProofScope, guesses: list[Term], needed: list[Term], first: int, stop: Term, depth: int
) -> Fact | list[Term]:
    """Drops guesses until the rest and the needed ones carry each other. Or else the needed one that fails."""
    guesses = [guess for guess in guesses if guess not in needed]
    more = 0
    while guesses or needed:
        starved, found = scope.session.starved, _attempt(scope, guesses, needed, first, stop, depth, more)
        if isinstance(found, Fact):
            return found
        missed = [truth for truth in found if truth in needed]
        late = missed and scope.session.starved == starved and _starts_late(scope, guesses)
        if not more and (late or any(is_apply(truth, "defined") for truth in found)):
            # The first step may hold, or have a value, for a reason of its own.
            more = 1
        elif missed:
            return missed
        else:
            guesses = [guess for guess in guesses if guess not in found]
    return []


def invariants(
    scope: ProofScope, guesses: list[Term], needed: list[Term], first: int, stop: Term, depth: int
) -> Fact | None:
    found = _carried(scope, guesses, needed, first, stop, depth)
    return found if isinstance(found, Fact) else None


def counters(scope: ProofScope, goal: Term) -> list[Variable]:
    """The integers that count steps, terms or factors in a goal."""
    places = []
    for node in walk(goal):
        if isinstance(node, Over):
            places.append(node.stop)
        elif is_apply(node, "step", "input", "pow", "mpow"):
            places.append(node.parts[1])
        elif is_apply(node, "sum", "prod") and len(node.parts[0].shape) == 1:
            places.append(node.parts[0].shape[0])
    found = (
        x for x in walk(*places) if isinstance(x, Variable) and x.name in goal.free and x.sort in ("natural", "size")
    )
    stepping = {name for node in walk(goal) if is_apply(node, "step") for name in node.parts[1].free}
    return sorted(dict.fromkeys(found), key=lambda x: x.name not in stepping)


def horizon(scope: ProofScope, goal: Term) -> Term:
    """A step past all those that a goal reads."""
    steps = [node.parts[1] for node in walk(goal) if is_apply(node, "step")]
    # Under a sum, a step is bounded by the range.
    stepping = [k for k in counters(scope, goal) if any(k.name in at.free or not at.free <= goal.free for at in steps)]
    ahead = max((int(scope.root.form(at).get(UNIT, 0)) for at in steps), default=0)
    return scope.root.normalised(reduce(Term.__add__, stepping, number(max(2, ahead + 1))))


def _as_loop_to_step(scope: ProofScope, reduction: Term, n: Variable) -> Term:
    """Σ x_i, Π x_i, Σ x_i·y_i or √(Σ x_i²), over a range that has t where the length of the vectors has n."""
    x, y = reduction.parts[0], reduction.parts[-1]
    index = scope.root.context.index(reduction.free)
    length = substitute(x.shape[0], {n.name: STEP})
    if reduction.op in ("sum", "prod"):
        return over(reduction.op, index, length, entry(x, index))
    inner_product = over("sum", index, length, entry(x, index) * entry(y, index))
    return apply("sqrt", inner_product) if reduction.op == "norm" else inner_product


def _in_ranges(scope: ProofScope, term: Term, n: Variable) -> Term:
    """With t for a size, where a reduction over a vector of that length stops at t too."""
    is_array = bool(term.shape) and not isinstance(term, Over) and not is_apply(term, "step", "mpow")
    if n.name not in term.free or (is_array and n.name in term.shape[0].free):
        return term
    vectors = [part for part in term.parts if len(part.shape) == 1 and n.name in part.shape[0].free]
    if vectors and is_apply(term, "sum", "prod", "matmul", "norm") and len(vectors) == len(term.parts):
        return _as_loop_to_step(scope, term, n)
    return STEP if term is n else term.with_parts(_in_ranges(scope, part, n) for part in term.parts)


def generalised(scope: ProofScope, goal: Term, k: Variable) -> Iterator[Term]:
    """The goal about the step t in place of k; and then with k kept wherever it does not count steps."""
    goal = unabbreviated(goal)

    def move(term: Term) -> Term:
        return substitute(term, {k.name: STEP})

    sized = any(k.name in size.free for node in walk(goal) for size in node.shape)
    with contextlib.suppress(ClaimError):
        yield _in_ranges(scope, goal, k) if sized else move(goal)

    def in_steps(term: Term) -> Term:
        if isinstance(term, Over):
            return term.with_parts((term.index, term.start, move(term.stop), term.body))
        return move(term) if is_apply(term, "step") else term.with_parts(map(in_steps, term.parts))

    equations = (fact.claim for fact in scope.equations)
    if not sized and k.name in scope.kernel.statement.depends_on(*sequences_of(scope, goal), *equations):
        yield in_steps(goal)


def _firsts(scope: ProofScope, k: Variable) -> list[int]:
    least = max(c for c in range(12) if c == 0 or scope.knows(k >= c))
    return [least] if least != 1 else [1, 0]


def hinted(scope: ProofScope, depth: int) -> list[Term]:
    """Adds the invariants that the claim gives, at each step that it reads. Returns one that is not proved, if any."""
    then, needed = scope.kernel.statement.then, list(scope.session.hints.invariants)
    if not (counted := counters(scope, then)):
        return []
    guesses, stop = simple_invariants(scope, then, signs_only=True), horizon(scope, then)
    # The hypotheses may bound the claim's own step, and then say nothing of the one after.
    stops = [scope.root.normalised(stop - 1), stop] if stop.free else [counted[0] + 1]
    missed = needed[:1]
    for first, stop in itertools.product(sorted(_firsts(scope, counted[0])), stops):
        found: Fact | list[Term] = missed
        with scope.session.share(0.8):
            found = _carried(scope, guesses, needed, first, stop, depth)
        if isinstance(found, Fact):
            scope.add(found)
            for k in counted:
                scope.instance(found, k)
            return []
        missed = found
    return missed


def establish(scope: ProofScope, goal: Term, depth: int, signs_only: bool = False) -> bool:
    """Adds the simple invariants that can be shown of every step that the goal reads."""
    if (
        not sequences_of(scope, goal)
        or ("established", False) in scope.done
        or not scope.once("established", signs_only)
    ):
        return False
    guesses = simple_invariants(scope, goal, signs_only)
    return bool(guesses) and scope.add(invariants(scope, guesses, [], 0, horizon(scope, goal), depth)) is not None


def by_invariants(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    return scope.show(goal, depth) if establish(scope, goal, depth) else None


def _to_carry(scope: ProofScope, truth: Term) -> list[list[Term]]:
    """That the hinted potential never grows, the goal itself, and the goal with a potential guessed."""
    V = scope.session.hints.potential
    falling = [] if V is None else [[apply("le", V, substitute(V, {STEP.name: number(0)}))]]
    return [*falling, conjuncts(truth), *([own] for part in conjuncts(truth) for own in telescoped(scope, part))]


def _induct(scope: ProofScope, goal: Term, k: Variable, truth: Term, depth: int) -> Fact | None:
    established = any(isinstance(fact.claim, Over) and sequences_of(scope, fact.claim) for fact in scope.facts)
    for needed, first in itertools.product(_to_carry(scope, truth), _firsts(scope, k)):
        if scope.is_refuted(_loop(scope, needed, first, k + 1)):
            continue
        inner = scope.child()
        guesses = [] if established and scope.child().valued(goal, 0) else simple_invariants(scope, goal)
        with scope.session.share(0.6):
            fact = inner.add(invariants(inner, guesses, needed, first, k + 1, depth - 1))
            left = 0 if needed == conjuncts(truth) else depth - 1
            if fact and inner.instance(fact, k) and (found := inner.show(goal, left)):
                return found
    return None


def by_induction(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """The goal, or something stronger, is carried from step to step, with any guesses that need it in turn."""
    if scope.on_eigenvalue and sequences_of(scope, goal):
        return None
    # Inside an induction on the step, a size is not what the goal turns on.
    usable = (k for k in counters(scope, goal)[:2] if k.sort != "size" or not scope.hypothesis)
    truths = ((k, truth) for k in usable if scope.once("induction", k.name) for truth in generalised(scope, goal, k))
    return next(filter(None, (_induct(scope, goal, k, truth, depth) for k, truth in truths)), None)


def by_shifting(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """With k >= 1 written as m + 1, so that x[k] unfolds. The case k == 0 is taken apart if it may occur."""
    steps = [scope.form(node.parts[1]) for node in outside_loops(goal) if is_apply(node, "step")]
    for k in counters(scope, goal)[:1]:
        if scope.form(k) not in steps or not scope.once("shift"):
            return None

        def shifted(inner: ProofScope, k: Variable = k) -> Fact | None:
            if inner.knows(k >= 1):
                inner.law("count", r=k, s=1)
            elif not inner.add(inner.show(apply("eq", k, 0), 0)):
                return None
            return inner.show(goal, depth - 1)

        return shifted(scope) if scope.knows(k >= 1) else scope.cases(k >= 1, goal, shifted)
    return None
