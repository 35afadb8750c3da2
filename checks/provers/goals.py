"""Which tactics a goal gets, and in what order."""

from __future__ import annotations

import math
from functools import reduce

from lemmata.theorems import Term, apply, bare, conjuncts, is_apply, walk

from ..kernel.proofs import forms, scalars
from ..kernel.proofs.conditions import conditions
from ..kernel.proofs.forms import NONNEGATIVE, POSITIVE
from ..kernel.proofs.formulas import formula
from ..kernel.proofs.rules import as_loop
from ..kernel.proofs.spelling import spell
from ..kernel.proofs.steps import Fact
from . import calculus, citing, closed_forms, elimination, induction, limits, matrices, spectral, squares, sums, vectors
from .arithmetic import by_z3, does_not_follow
from .instances import instantiate, number_laws
from .reading import atoms_of, compared, inequality, is_power, letters_of
from .rewriting import complete, define
from .scope import ABSURD, Scope, Tactic, negation

_FIRST_TURN, _SIDE_CONDITION = 2.5e8, 3e8


def _by_parts(scope: Scope, goal: Term, depth: int) -> Fact | None:
    return scope.step("plain", goal) if all(scope.have(part, depth) for part in conjuncts(goal)) else None


def _by_value(scope: Scope, goal: Term, depth: int) -> Fact | None:
    term = bare(bare(goal).parts[0])
    if any(
        condition is bare(goal) or (is_apply(term, "step") and condition is apply("defined", term))
        for condition in conditions(scope.root, term)
    ):
        return None
    return scope.plain(goal) if scope.valued(term, depth) else None


def _by_alternatives(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Of `p or q`, q is shown where p is false."""
    first, *rest = bare(goal).parts
    others = apply("or", *rest) if rest[1:] else rest[0]
    if scope.knows(negation(first)):
        return scope.step("plain", goal) if scope.have(others, depth) else None
    return scope.cases(
        first,
        goal,
        lambda inner: inner.plain(goal) or (inner.step("plain", goal) if inner.have(others, depth) else None),
    )


def _by_contradiction(scope: Scope, goal: Term, depth: int) -> Fact | None:
    opposite = negation(goal)
    return scope.cases(
        opposite,
        goal,
        lambda inner: inner.plain(goal) or ((inner.have(ABSURD, depth - 1) and inner.plain(goal)) or None),
    )


def _by_facts(scope: Scope, goal: Term, depth: int) -> Fact | None:
    instantiate(scope, goal)
    return scope.plain(goal) or by_z3(scope, goal, depth)


def _by_laws(scope: Scope, goal: Term, depth: int, wide: bool = False) -> Fact | None:
    unrelated = (fact.claim for fact in scope.facts if not atoms_of(scope.algebra, goal))
    if has_arrays := "eigenvalue" not in scope.done and bool(letters_of(scope.algebra, goal, *unrelated)):
        define(scope, goal)
        if complete(scope, lambda: scope.knows(goal), 6, 4 * depth):
            return scope.step("plain", goal)
    number_laws(scope, goal, wide)
    if has_arrays:
        vectors.array_laws(scope, goal, wide)
    if wide and "eigenvalue" not in scope.done:
        sums.sum_laws(scope, goal)
        number_laws(scope, goal, wide)
    return scope.plain(goal) or by_z3(scope, goal)


def _by_more_laws(scope: Scope, goal: Term, depth: int) -> Fact | None:
    return _by_laws(scope, goal, depth, wide=True)


def _by_norms(scope: Scope, goal: Term, depth: int) -> Fact | None:
    instantiate(scope, goal)
    count = len(scope.facts)
    vectors.norm_laws(scope, goal)
    if len(scope.facts) == count:
        return None
    number_laws(scope, goal, wide=False)
    return by_z3(scope, goal)


def _by_squares(scope: Scope, goal: Term, depth: int) -> Fact | None:
    on_arrays = "eigenvalue" not in scope.done and (
        goal is ABSURD or any(a.word for a in atoms_of(scope.algebra, goal))
    )
    if not on_arrays and does_not_follow(scope, goal):
        return None
    define(
        scope, goal, *(fact.claim for fact in scope.facts if is_apply(bare(fact.claim), "is_psd", "is_pd", "loewner"))
    )
    complete(scope, lambda: False, 5, 6)
    return squares.by_squares(scope, goal, depth)


def _by_squaring(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Between two sides that are not negative, squaring may remove every root."""
    gap, strict = inequality(goal) or (goal, False)
    written = bare(goal).parts if goal.op in ("lt", "le") else bare(goal).parts[::-1]

    def roots(form: forms.Form) -> int:
        return sum(atom in scope.algebra.powers and atom.kind != "group" for atom in forms.scalars_in(form))

    for low, high in (written, compared(scope.form(gap), strict).parts):
        squared = forms.minus(scope.form(high**2), scope.form(low**2))
        if roots(squared) < roots(scope.form(gap)) and scope.have(high >= 0, 1) and scope.valued(low, 0):
            needed = apply("lt" if strict else "le", low**2, high**2)
            shown = scope.add(scope.show(needed, depth)) and scope.law("squaring", a=low, b=high)
            return (scope.plain(goal) or by_z3(scope, goal)) if shown else None
    return None


def _by_factors(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Without the factors of the gap whose sign is plain, fewer variables are left."""
    gap, strict = inequality(goal) or (goal, False)
    top, below = scope.algebra.cleared(scope.form(gap))
    if not 1 < len(top) <= 200 or scope.knowledge.of_form(forms.single(below)) != POSITIVE:
        return None
    size, found = scalars.factors(scope.algebra, top)
    powers = [(spell(factor) ** e if e > 1 else spell(factor)) for factor, e in found]
    plain = [power for power in powers if scope.knowledge.signs(power) <= (POSITIVE if strict else NONNEGATIVE)]
    if not any(len(scope.form(power)) > 1 for power in plain):
        return None
    rest = compared(
        scope.algebra.product(forms.number(size), *(scope.form(p) for p in powers if p not in plain)), strict
    )
    whole = reduce(Term.__mul__, plain, rest.parts[1] - rest.parts[0])
    whole = whole / spell(forms.single(below)) if below else whole
    return (
        scope.step("identity", goal, terms={"gap": whole})
        if scope.valued(whole, 0) and scope.have(rest, depth)
        else None
    )


def _by_logarithms(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Products of real powers are sums, once logarithms are taken."""
    atoms = atoms_of(scope.algebra, goal)
    low, high = bare(goal).parts if goal.op in ("lt", "le") else bare(goal).parts[::-1]
    if any(
        is_power(scope.algebra, a) and not scope.root.ground.is_whole(a.term.parts[1]) for a in atoms
    ) and scope.once("logs"):
        logs = apply("lt" if goal.op in ("lt", "gt") else "le", apply("log", low), apply("log", high))
        if scope.have(logs, depth - 1) and scope.law("log_order", a=low, b=high):
            return scope.plain(goal)
    return None


def _against_a_hypothesis(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """For a contradiction: the opposite of one hypothesis."""
    stated = [bare(fact.claim) for fact in scope.facts if fact.step.rule == "given"]
    for claim in [c for c in stated[::-1] if is_apply(c, "lt", "le", "gt", "ge", "ne") and not scope.is_trivial(c)][:4]:
        with scope.session.share(0.5):
            if (inner := scope.child()).have(negation(claim), depth):
                return inner.plain(goal) or by_z3(inner, goal)
    return None


def _by_both_bounds(scope: Scope, goal: Term, depth: int) -> Fact | None:
    left, right = bare(goal).parts
    return scope.plain(goal) if scope.have(left <= right, depth - 1) and scope.have(right <= left, depth - 1) else None


def _by_either_bound(scope: Scope, goal: Term, depth: int) -> Fact | None:
    left, right = bare(goal).parts
    return scope.plain(goal) if scope.have(left > right, depth) or scope.have(left < right, depth) else None


def _by_branches(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """In each case abs, max, min or a choice is one of its operands, which other tactics can see into."""
    atoms = [
        a.term
        for a in atoms_of(scope.algebra, goal)
        if is_apply(a.term, "abs", "max", "min", "if") and len(a.term.parts) < 3 + (a.term.op == "if")
    ]
    if not atoms or len(atoms) > 3:
        return None
    term = atoms[-1]
    first, second = (term.parts[0], -term.parts[0]) if term.op == "abs" else term.parts[-2:]
    condition = term.parts[0] if term.op == "if" else first <= second if term.op == "min" else first >= second

    def branch(inner: Scope) -> Fact | None:
        chosen = first if inner.knows(condition) else second
        return inner.show(goal, depth - 1) if inner.add(by_z3(inner, apply("eq", term, chosen))) else None

    return scope.cases(condition, goal, branch) if scope.valued(condition, 0) else None


def _by_invariants(scope: Scope, goal: Term, depth: int) -> Fact | None:
    return scope.show(goal, depth) if induction.establish(scope, goal, depth) else None


def _tactics(scope: Scope, goal: Term) -> list[tuple[int, Tactic]]:
    """Each with the least depth at which it is tried."""
    goal = bare(goal)
    array = is_apply(goal, "eq", "ne") and any(part.shape for part in goal.parts)
    stepwise: list[tuple[int, Tactic]] = [(2, induction.by_induction), (3, _by_invariants), (3, induction.by_shifting)]
    if is_apply(goal, "and"):
        return [(0, _by_parts), (3, induction.by_induction)]
    if is_apply(goal, "defined"):
        return [(0, _by_value), (0, _by_facts)]
    if array and goal.op == "eq" and not scope.algebra.literal(goal.parts[0].shape or goal.parts[1].shape):
        return [
            (0, matrices.rewritten),
            (2, matrices.by_uniqueness),
            (2, induction.by_induction),
            (1, matrices.by_entries),
            (2, matrices.by_length),
            (2, matrices.by_kernel),
            *stepwise[1:],
        ]
    if not array and as_loop(scope.root, goal) is not None:
        return [(0, induction.for_each), *stepwise]
    if is_apply(goal, "is_psd", "is_pd", "loewner"):
        return [
            (0, _by_facts),
            (0, matrices.by_structure),
            (1, matrices.by_quadratic_form),
            (3, matrices.by_least_eigenvector),
            *stepwise,
        ]
    if is_apply(goal, "eq") and is_apply(bare(goal.parts[0]), "rank"):
        return [(0, _by_facts), (1, matrices.full_rank), (1, _by_laws)]
    found: list[tuple[int, Tactic]] = [(0, _by_facts), (1, _by_laws), (2, _by_more_laws)]
    if is_apply(goal, "or"):
        if scope.knows(negation(goal.parts[0])):
            return [(0, _by_alternatives)]
        return [*found[:1], (0, _by_alternatives), *found[1:], *stepwise]
    if is_apply(goal, "ne") and not array:
        return [*found, (1, _by_either_bound)]
    if is_apply(goal, "eq") and not array:
        middle = [(1, matrices.rewritten), (2, elimination.by_elimination), *stepwise, (2, _by_branches)]
        return [found[0], (1, sums.by_terms), *found[1:], *middle, (2, _by_both_bounds)]
    if goal is ABSURD:
        return [*found, (2, _against_a_hypothesis), (2, _by_squares)]
    if inequality(goal) is None:
        return [*found, (2, calculus.by_intervals), (2, _by_contradiction)]
    return [
        *[(0, _by_factors)] * ("eigenvalue" in scope.done),
        *found[:1],
        *[(1, _by_factors)] * ("eigenvalue" not in scope.done),
        *[(2, elimination.by_elimination)] * bool(scope.assumed),
        (1, _by_squaring),
        (1, spectral.by_spectrum),
        (1, sums.by_terms),
        *found[1:2],
        (1, _by_norms),
        (2, matrices.by_distance),
        (2, matrices.by_bounding_the_matrix),
        (2, _by_more_laws),
        *[(2, elimination.by_elimination)] * (not scope.assumed),
        (1, _by_squares),
        (1, calculus.by_slope),
        (1, calculus.by_intervals),
        (1, calculus.by_splitting),
        (2, _by_logarithms),
        (2, closed_forms.by_closed_forms),
        *stepwise,
        (2, matrices.by_extreme_vectors),
        (2, _by_branches),
    ]


def _valued(scope: Scope, goal: Term, depth: int) -> bool:
    for x in dict.fromkeys(bare(node.parts[0]) for node in walk(goal) if is_apply(node, "limit", "converges")):
        if depth > 1 and not scope.knows(apply("converges", x)):
            limits.find_limit(scope, x, depth)
    if any(is_apply(node, "defined") for node in walk(*conditions(scope.root, goal))):
        for condition in conditions(scope.root, goal):
            instantiate(scope, condition)
        if depth > 1 and not scope.child().valued(goal, 0):
            induction.establish(scope, goal, depth)
    return scope.valued(goal, max(depth - 1, min(depth, 1)))


def _in_turns(scope: Scope, goal: Term, depth: int, tactics: list[Tactic]) -> Fact | None:
    """Each tactic gets a little work, and those that ran out of it get more and more."""
    session, work, starved = scope.session, _FIRST_TURN, scope.session.starved
    while tactics:
        hungry, enough = [], work >= session.left
        for tactic in tactics:
            before, key = session.starved, (tactic, goal, depth, scope.algebra, *(f.claim for f in scope.facts))
            turn = min(work if tactics[1:] or tactic in _PATIENT else math.inf, session.left)
            # When this goal comes up again with more work in hand, what has been tried is not tried again.
            if key in session.tried and session.tried[key] * 1.5 > turn:
                hungry += [tactic] * (session.tried[key] < math.inf)
                session.starved += session.tried[key] < math.inf
                continue
            with session.within(turn):
                if found := tactic(scope.child(), goal, depth):
                    session.starved = starved
                    return found
            hungry += [tactic] * (session.starved > before)
            session.tried[key] = turn if session.starved > before else math.inf
        if enough or (len(tactics) == 1 and tactics[0] not in _PATIENT):
            break
        tactics, work = hungry, 4 * work
    return None


def show(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Proves that a goal has a value and is true."""
    session, starved = scope.session, scope.session.starved
    key = (goal, len(scope.facts))
    if scope.failed.get(goal, -1) >= depth or key in session.open_goals or len(session.open_goals) > 24:
        return None
    if not (scope.knows(goal) and not depth) and scope.is_refuted(goal):
        return None
    session.open_goals.append(key)
    try:
        found: Fact | None = None
        whole = is_apply(bare(goal), "and")
        valued = whole or _valued(scope, goal, depth)
        if valued and (found := scope.plain(goal) or (scope.add(scope.recall(goal)) and scope.plain(goal))):
            return found
        if valued and not whole and as_loop(scope.root, goal) is None:
            instantiate(scope, goal)
            vectors.first_laws(scope, goal)
            if sums.lacks_signs(scope, goal) and (found := scope.plain(goal) or by_z3(scope, goal, 0)):
                return found
            sums.note_signs(scope, goal)
        tactics = [(1, citing.by_lemma)] * bool(scope.kernel.lemmas)
        tactics += _tactics(scope, goal) if valued else [(2, induction.by_induction)]
        usable = [tactic for least, tactic in tactics if least <= depth]
        if "eigenvalue" in scope.done:
            usable = [tactic for tactic in usable if tactic not in _ON_ARRAYS]
        if depth:
            found = _in_turns(scope, goal, depth, usable)
        else:
            # A side condition gets one short try, and asks for no more.
            with session.within(_SIDE_CONDITION):
                found = next(filter(None, (tactic(scope.child(), goal, depth) for tactic in usable)), None)
            session.starved = starved if session.left > _SIDE_CONDITION else session.starved
    finally:
        session.open_goals.pop()
    if found:
        session.proved.setdefault(formula(scope.root, goal), []).append(found)
    elif session.starved == starved:
        scope.failed[goal] = depth
    return found


_PATIENT = (_by_facts, _by_laws, _by_more_laws)  # z3 takes whatever it is given, so it is given a little first
_ON_ARRAYS = (
    _by_norms,
    spectral.by_spectrum,
    sums.by_terms,
    elimination.by_elimination,
    matrices.by_extreme_vectors,
    _by_invariants,
    induction.by_shifting,
)
