"""Induction on a step or a length: of the goal itself, of hints, and of guessed invariants."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce

from lemmata.theorems import Over, Term, Variable, apply, conjuncts, is_apply, number, step, substitute, walk

from ..kernel.proofs.laws import unabbreviated
from ..kernel.proofs.meanings import entry
from ..kernel.proofs.rules import as_loop, cases_of
from ..kernel.proofs.steps import Fact
from ..kernel.proofs.sums import over
from .guesses import sequences_of, simple_invariants, survives, telescoped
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
    body = substitute(reduce(Term.__and__, truths), {"t": index})
    return Over(over("all", index, stop, body).args[0], index, number(first), stop, body)


def _attempt(
    scope: Scope, truths: list[Term], first: int, stop: Term, depths: list[int], needed: list[Term]
) -> Fact | list[Term]:
    """That the truths hold at each step t of a range; or else the first few of them that were not shown."""
    loop, m = _loop(scope, truths, first, stop), scope.session.fresh("m", "natural")
    recurrences = scope.kernel.statement.sequences
    bases = max([1, *(len(recurrences[x.name].start) - first for x in sequences_of(scope, *truths))])
    premises, failed = [], []
    for offset in [*map(number, range(bases)), m + bases]:
        (inside, before), whole = cases_of(scope.root, loop, offset)
        inner = scope.child(inside, *[before] * (offset is not number(0)))
        earlier = inner.facts[-1]
        for back in range(bases, 0, -1) if offset is not number(0) else ():
            if scope.knows(offset >= back):
                inner.once("instance", earlier, at := scope.root.tidy(offset - back))
                count = len(inner.facts)
                inner.instance(earlier, at)
                inner.assumed = inner.facts[count:]
        for truth, depth in zip(truths, depths, strict=True):
            here = substitute(truth, {"t": scope.root.tidy(first + offset)})
            with scope.session.share(0.8 if truth in needed else 0.2):
                if inner.have(here, depth):
                    continue
            failed.append(truth)
            if truth in needed:
                return failed
        if failed:
            return failed
        premises.append(inner.step("plain", whole))
    return scope.step("induction", loop, *premises, terms={"index": m}) or truths


def invariants(
    scope: Scope, guesses: list[Term], needed: list[Term], first: int, stop: Term, depth: int
) -> Fact | None:
    """Drops guesses until the rest, with those that are needed, carry each other from step to step."""
    truths = list(dict.fromkeys([*guesses, *needed]))
    while truths:
        depths = [
            depth if truth in needed else min(depth, 2 if is_apply(truth, "defined", "is_pd") else 1)
            for truth in truths
        ]
        found = _attempt(scope, truths, first, stop, depths, needed)
        if isinstance(found, Fact):
            return found
        if any(truth in needed for truth in found):
            return None
        truths = [truth for truth in truths if truth not in found]
    return None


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
        return substitute(term, {k.name: step()})

    sized = any(k.name in size.free for node in walk(goal) for size in node.shape)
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


def establish(scope: Scope, goal: Term, depth: int) -> bool:
    """Adds what can be shown of every step that the goal reads: the hints, or else simple invariants."""
    stop = horizon(scope, goal)
    if not sequences_of(scope, goal) or "t" in goal.free or not scope.once("established"):
        return False
    guesses = simple_invariants(scope, goal)
    if scope.session.invariants:
        # A hint may hold only as far as the claim's own step, since the hypotheses bound that.
        for reach in (stop - 1, stop):
            with scope.session.share(0.8):
                if scope.add(
                    invariants(scope, guesses, list(scope.session.invariants), 0, scope.root.tidy(reach), depth)
                ):
                    return True
    return bool(guesses) and scope.add(invariants(scope, guesses, [], 0, stop, depth)) is not None


def _potentials(scope: Scope) -> list[Term]:
    V = scope.session.potential
    return [] if V is None else [V <= substitute(V, {"t": number(0)})]


def by_induction(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """The goal, or something stronger, is carried from step to step, with any guesses that need it in turn."""
    if "t" in goal.free:
        return None
    for k in counters(scope, goal)[:2]:
        if not scope.once("induction", k.name.partition("_")[0] if k.name in scope.kernel.locals else k):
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
                    if not all(survives(scope, part, first) for part in needed):
                        continue
                    known = {f.claim for f in scope.facts}
                    guesses = (
                        simple_invariants(scope, goal)
                        if not any(isinstance(c, Over) and sequences_of(scope, c) for c in known)
                        or not scope.child().valued(goal, 0)
                        else []
                    )
                    inner = scope.child()
                    inner.done.add(("established",))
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
