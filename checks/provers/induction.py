"""Induction on a step or a length: of the goal itself, of hints, and of guessed invariants."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import reduce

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

from ..hints import STEP
from ..kernel.proofs.meanings import entry
from ..kernel.proofs.rules import as_loop, cases_of
from ..kernel.proofs.steps import Fact
from ..kernel.proofs.sums import over
from .guesses import sequences_of, simple_invariants, telescoped
from .reading import outside_loops
from .scope import Scope


def for_each(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """A truth about every index or entry, at an arbitrary one."""
    loop, m = as_loop(scope.root, goal), scope.session.fresh("i", "natural")
    if loop is None:
        return None
    (inside, _), there = cases_of(scope.root, loop, m)
    return scope.step("induction", goal, scope.child(inside).show(there, depth), terms={"index": m})


def _loop(scope: Scope, truths: list[Term], first: int, stop: Term) -> Over:
    index = scope.root.ground.index(frozenset().union(stop.free, *(truth.free for truth in truths)))
    body = substitute(reduce(Term.__and__, truths), {STEP.name: index})
    return Over(over("all", index, stop, body).args[0], index, number(first), stop, body)


def _case(scope: Scope, loop: Over, offset: Term, bases: int) -> Scope:
    """With the claim at all earlier indices, and at the last few of them in particular."""
    inside, before = cases_of(scope.root, loop, offset)[0]
    scope = scope.child()
    scope.done |= {("established",), ("shift",), *(("induction", name) for name in offset.free)}
    if offset is number(0):
        return scope.child(inside)
    inner = scope.child(inside, before)
    earlier, count = inner.facts[-1], len(inner.facts)
    for at in (scope.root.tidy(offset - back) for back in range(bases, 0, -1) if scope.knows(offset >= back)):
        inner.once("instance", earlier, at)
        inner.instance(earlier, at)
    inner.assumed = inner.facts[count:]
    return inner


def _shown(scope: Scope, truth: Term, at: Term, depth: int, share: float) -> bool:
    with scope.session.share(share):
        return scope.add(scope.show(substitute(truth, {STEP.name: at}), depth)) is not None
    return False


def _attempt(
    scope: Scope, guesses: list[Term], needed: list[Term], first: int, stop: Term, depth: int, more: int
) -> Fact | list[Term]:
    """That the truths hold at each step t of a range; or else some that were not shown."""
    loop, m = _loop(scope, guesses + needed, first, stop), scope.session.fresh("m", "natural")
    recurrences = scope.kernel.statement.sequences
    lags = max([1, *(len(recurrences[x.name].start) - first for x in sequences_of(scope, loop))])
    offsets = [*map(number, range(lags + more)), m + (lags + more)]
    cases = [(_case(scope, loop, offset, lags), scope.root.tidy(first + offset)) for offset in offsets]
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
    return min(
        depth,
        2
        if is_apply(guess, "defined", "is_pd", "is_psd")
        else 0
        if any(node.shape for node in guess.parts[-1].parts[:1] + guess.parts[:1])
        else 1,
    )


def _carried(
    scope: Scope, guesses: list[Term], needed: list[Term], first: int, stop: Term, depth: int
) -> Fact | Term | None:
    """Drops guesses until the rest, with those that are needed, carry each other. Or else one that is needed and fails."""
    guesses = [guess for guess in guesses if guess not in needed]
    # What is known only from the second term on is of no use in the step from the first.
    known = [
        *guesses,
        *(part for fact in scope.facts if isinstance(fact.claim, Over) for part in conjuncts(fact.claim.body)),
    ]
    more = int(not first and any(is_apply(truth, "or") and is_apply(truth.parts[0], "eq") for truth in known))
    while guesses or needed:
        found = _attempt(scope, guesses, needed, first, stop, depth, more)
        if isinstance(found, Fact):
            return found
        if not more and any(is_apply(truth, "defined") for truth in found):
            # The first step may have a value for a reason of its own.
            more = 1
            continue
        if missed := [truth for truth in found if truth in needed]:
            return missed[0]
        guesses = [guess for guess in guesses if guess not in found]
    return None


def invariants(
    scope: Scope, guesses: list[Term], needed: list[Term], first: int, stop: Term, depth: int
) -> Fact | None:
    found = _carried(scope, guesses, needed, first, stop, depth)
    return found if isinstance(found, Fact) else None


def counters(scope: Scope, goal: Term) -> list[Variable]:
    """The integers that count steps, terms or factors in a goal."""
    places = []
    for node in walk(goal):
        if isinstance(node, Over):
            places.append(node.stop)
        elif is_apply(node, "step", "pow", "mpow"):
            places.append(node.parts[1])
        elif is_apply(node, "sum", "prod") and len(node.parts[0].shape) == 1:
            places.append(node.parts[0].shape[0])
    found = (
        x for x in walk(*places) if isinstance(x, Variable) and x.name in goal.free and x.sort in ("natural", "size")
    )
    stepping = {name for node in walk(goal) if is_apply(node, "step") for name in node.parts[1].free}
    return sorted(dict.fromkeys(found), key=lambda x: x.name not in stepping)


def horizon(scope: Scope, goal: Term) -> Term:
    """A step past all those that a goal reads."""
    stepping = [
        x
        for x in counters(scope, goal)
        if any(
            is_apply(n, "step") and (x.name in n.parts[1].free or not n.parts[1].free <= goal.free) for n in walk(goal)
        )
    ]
    ahead = [scope.root.form(node.parts[1]).get(((), ()), 0) for node in walk(goal) if is_apply(node, "step")]
    return scope.root.tidy(reduce(Term.__add__, stepping, number(max(2, int(max(ahead, default=0)) + 1))))


def _in_ranges(scope: Scope, term: Term, n: Variable, move: Callable[[Term], Term]) -> Term:
    """With t for a counter, where a reduction over a vector of that length stops at t too."""
    if n.name not in term.free or (
        term.shape
        and not isinstance(term, Over)
        and not is_apply(term, "step", "mpow")
        and n.name in term.shape[0].free
    ):
        return term
    vectors = [part for part in term.parts if len(part.shape) == 1 and n.name in part.shape[0].free]
    index = scope.root.ground.index(term.free)
    if vectors and is_apply(term, "sum", "prod", "matmul", "norm") and len(vectors) == len(term.parts):
        x = entry(vectors[0], index)
        body = x if term.op in ("sum", "prod") else x * entry(vectors[-1], index)
        whole = over("prod" if term.op == "prod" else "sum", index, move(vectors[0].shape[0]), body)
        return apply("sqrt", whole) if term.op == "norm" else whole
    if isinstance(term, Variable):
        return move(term)
    return term.with_parts(_in_ranges(scope, part, n, move) for part in term.parts)


def generalised(scope: Scope, goal: Term, k: Variable) -> Iterator[Term]:
    """The goal about the step t in place of k; and then with k kept wherever it does not count steps."""
    goal = unabbreviated(goal)

    def move(term: Term) -> Term:
        return substitute(term, {k.name: STEP})

    sized = any(k.name in size.free for node in walk(goal) for size in node.shape)
    with contextlib.suppress(ClaimError):
        yield _in_ranges(scope, goal, k, move) if sized else move(goal)

    def in_steps(term: Term) -> Term:
        if isinstance(term, Over):
            return term.with_parts((term.index, term.start, move(term.stop), term.body))
        return move(term) if is_apply(term, "step") else term.with_parts(map(in_steps, term.parts))

    if not sized and k.name in scope.kernel.statement.depends_on(*sequences_of(scope, goal)):
        yield in_steps(goal)


def _firsts(scope: Scope, k: Variable) -> list[int]:
    least = max(c for c in range(12) if c == 0 or scope.knows(k >= c))
    return [least] if least != 1 else [1, 0]


def hinted(scope: Scope, depth: int) -> Term | None:
    """Adds the invariants that the claim gives, at each step that it reads. Returns one that is not proved."""
    then, needed = scope.kernel.statement.then, list(scope.session.hints.invariants)
    if not counters(scope, then):
        return None
    guesses, stop = simple_invariants(scope, then), horizon(scope, then)
    found: Fact | Term | None = needed[0]
    # The hypotheses may bound the claim's own step, and then say nothing of the one after.
    for reach in (scope.root.tidy(stop - 1), stop):
        with scope.session.share(0.8):
            found = _carried(scope, guesses, needed, 0, reach, depth)
        if isinstance(found, Fact):
            scope.add(found)
            for k in counters(scope, then):
                scope.instance(found, k)
            return None
    return found


def establish(scope: Scope, goal: Term, depth: int) -> bool:
    """Adds the simple invariants that can be shown of every step that the goal reads."""
    if not sequences_of(scope, goal) or not scope.once("established"):
        return False
    guesses = simple_invariants(scope, goal)
    return bool(guesses) and scope.add(invariants(scope, guesses, [], 0, horizon(scope, goal), depth)) is not None


def _potentials(scope: Scope) -> list[Term]:
    V = scope.session.hints.potential
    return [] if V is None else [substitute(V, {STEP.name: number(0)}) >= V]


def by_induction(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """The goal, or something stronger, is carried from step to step, with any guesses that need it in turn."""
    if "eigenvalue" in scope.done and sequences_of(scope, goal):
        return None
    # Inside an induction on the step, a size is not what the goal turns on.
    for k in (k for k in counters(scope, goal)[:2] if k.sort != "size" or not scope.assumed):
        if not scope.once("induction", k.name):
            continue
        for truth in generalised(scope, goal, k):
            stronger = [
                [s] for s in (*_potentials(scope), *(s for part in conjuncts(truth) for s in telescoped(scope, part)))
            ]
            for needed in (
                *stronger[: len(_potentials(scope))],
                conjuncts(truth),
                *stronger[len(_potentials(scope)) :],
            ):
                for first in _firsts(scope, k):
                    if scope.is_refuted(_loop(scope, needed, first, k + 1)):
                        continue
                    known = {f.claim for f in scope.facts}
                    guesses = (
                        simple_invariants(scope, goal)
                        if not any(isinstance(c, Over) and sequences_of(scope, c) for c in known)
                        or not scope.child().valued(goal, 0)
                        else []
                    )
                    inner = scope.child()
                    with scope.session.share(0.6):
                        fact = invariants(inner, guesses, needed, first, k + 1, depth - 1)
                        if (
                            fact
                            and inner.add(fact)
                            and inner.instance(fact, k)
                            and (found := inner.show(goal, 0 if needed == conjuncts(truth) else depth - 1))
                        ):
                            return found
    return None


def by_shifting(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """With k >= 1 written as m + 1, so that x[k] unfolds. The case k == 0 is taken apart if it may occur."""
    steps = [scope.form(node.parts[1]) for node in outside_loops(goal) if is_apply(node, "step")]
    for k in counters(scope, goal)[:1]:
        if scope.form(k) not in steps or not scope.once("shift"):
            return None

        def shifted(inner: Scope, k: Variable = k) -> Fact | None:
            if inner.knows(k >= 1):
                inner.law("count", r=k, s=1)
            elif not inner.add(inner.show(apply("eq", k, 0), 0)):
                return None
            return inner.show(goal, depth - 1)

        return shifted(scope) if scope.knows(k >= 1) else scope.cases(k >= 1, goal, shifted)
    return None
