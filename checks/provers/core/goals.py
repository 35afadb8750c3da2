"""Proves a goal: first that it has a value, and then by tactics that take turns."""

from __future__ import annotations

import math

from lemmata.theorems import Term, apply, bare, is_apply, walk

from ...kernel.proofs import Fact, Kernel, as_loop
from ...records.hints import Hints
from ..tactics import citing, convergence_tactics, induction, sums, vectors
from ..tactics.instantiation import instantiate
from ..tactics.order import FACTS, LAWS, Listed, tactics_for
from ..tactics.smt_tactic import by_z3
from .rewriting import adopt
from .samples import Samples
from .scope import ProofScope, Session, Tactic

_FIRST_TURN, _SIDE_CONDITION, _AFTER_CLASSES = 2.5e8, 3e8, 5e8
_DEEPEST = 24  # goals within goals


def _has_value(scope: ProofScope, goal: Term, depth: int) -> bool:
    """Shows that the goal is defined, finding first the limits and the invariants that this needs."""
    for x in dict.fromkeys(bare(node.parts[0]) for node in walk(goal) if is_apply(node, "limit", "converges")):
        if depth > 1 and not scope.knows(apply("converges", x)):
            convergence_tactics.find_limit(scope, x, depth)
    if any(is_apply(node, "defined") for node in walk(*scope.root.conditions(goal))):
        for condition in scope.root.conditions(goal):
            instantiate(scope, condition)
        for signs_only in (True, False):
            if depth > 1 and not scope.child().valued(goal, 0):
                induction.establish(scope, goal, depth, signs_only)
    return scope.valued(goal, max(depth - 1, min(depth, 1)))


def _at_once(scope: ProofScope, goal: Term) -> Fact | None:
    """Also brings in the facts that every tactic should have."""
    if found := scope.plain(goal) or (scope.add(scope.recall(goal)) and scope.plain(goal)):
        return found
    if not is_apply(bare(goal), "and") and as_loop(scope.root, goal) is None:
        instantiate(scope, goal)
        vectors.first_laws(scope, goal)
        # The signs of sums cost more than a try without them.
        if sums.lacks_signs(scope, goal) and (found := scope.plain(goal) or by_z3(scope, goal, 0)):
            return found
        sums.note_signs(scope, goal)
    return None


def _in_turns(scope: ProofScope, goal: Term, depth: int, tactics: list[Tactic]) -> Fact | None:
    """Iterative deepening: each tactic gets a little work, and those that ran out of it get four times as much."""
    session, work, starved = scope.session, _FIRST_TURN, scope.session.starved
    while tactics:
        # The last one left gets all the work, unless it would hand that to z3, which takes whatever it is given.
        alone = len(tactics) == 1 and tactics[0] not in (tactic for _, tactic in FACTS + LAWS)
        is_last_round = alone or work >= session.left
        unfinished = []
        for tactic in tactics:
            before = session.starved
            if found := _turn(scope, goal, depth, tactic, session.left if alone else min(work, session.left)):
                session.starved = starved
                return found
            if session.starved > before:
                unfinished.append(tactic)
        if is_last_round:
            break
        tactics, work = unfinished, 4 * work
    return None


def _turn(scope: ProofScope, goal: Term, depth: int, tactic: Tactic, work: float) -> Fact | None:
    """Runs one tactic, unless it has failed on this goal, from these facts, with about as much work."""
    session, starved = scope.session, scope.session.starved
    key = (tactic, goal, depth, scope.algebra, *(fact.claim for fact in scope.facts))
    if key in session.tried and session.tried[key] * 1.5 > work:
        if session.tried[key] < math.inf:
            session.starved += 1
        return None
    with session.within(work):
        if found := tactic(scope.child(), goal, depth):
            return found
    session.tried[key] = work if session.starved > starved else math.inf
    return None


def _briefly(scope: ProofScope, goal: Term, tactics: list[Tactic]) -> Fact | None:
    """A side condition gets one short try, and asks for no more unless even that was cut short."""
    session, starved, found = scope.session, scope.session.starved, None
    with session.within(_SIDE_CONDITION):
        found = next(filter(None, (tactic(scope.child(), goal, 0) for tactic in tactics)), None)
    if session.left > _SIDE_CONDITION:
        session.starved = starved
    return found


def _search(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    listed: Listed = [(1, citing.by_lemma)] if scope.kernel.lemmas else []
    is_exhausted = False
    if scope.kernel.statement.abstract:
        from ..potentials.rate_tactics import by_classes, is_linear

        is_exhausted = is_linear(scope, goal)
        if found := by_classes(scope, goal, depth, lambda: _has_value(scope, goal, depth)):
            return found
    if is_apply(bare(goal), "and") or _has_value(scope, goal, depth):
        if found := _at_once(scope, goal):
            return found
        listed += tactics_for(scope, goal)
    else:
        # It may have a value only because it is true at the steps before.
        listed.append((2, induction.by_induction))
    tactics = [tactic for least, tactic in listed if least <= depth]
    if depth <= 0:
        return _briefly(scope, goal, tactics)
    if not is_exhausted:
        return _in_turns(scope, goal, depth, tactics)
    with scope.session.within(min(scope.session.left / 4, _AFTER_CLASSES)):
        return _in_turns(scope, goal, depth, tactics)
    return None


def show(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Proves a goal, unless it has failed before, is already open, or is false at a sample."""
    session, starved, key = scope.session, scope.session.starved, (goal, len(scope.facts))
    if scope.failed.get(goal, -1) >= depth or key in session.open_goals or len(session.open_goals) > _DEEPEST:
        return None
    if (depth or not scope.knows(goal)) and scope.is_refuted(goal):
        return None
    session.open_goals.append(key)
    try:
        found = _search(scope, goal, depth)
    finally:
        session.open_goals.pop()
    if found:
        session.proved.setdefault(scope.root.formula(goal), []).append(found)
    elif session.starved == starved:
        scope.failed[goal] = depth
    return found


def empty_scope(kernel: Kernel, samples: Samples, hints: Hints) -> ProofScope:
    """The outermost scope of a proof, with no fact yet."""
    return ProofScope(Session(kernel, show, adopt, samples, hints))
