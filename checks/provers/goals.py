"""Which tactics a goal gets, and in what order."""

from __future__ import annotations

from collections.abc import Iterator

from lemmata.theorems import Over, Term, apply, bare, conjuncts, is_apply, walk

from ..kernel.proofs import forms
from ..kernel.proofs.conditions import conditions
from ..kernel.proofs.formulas import formula
from ..kernel.proofs.rules import as_loop
from ..kernel.proofs.scalars import reciprocal
from ..kernel.proofs.spelling import spell
from ..kernel.proofs.steps import Fact
from . import calculus, induction, limits, matrices, spectral, squares, sums, vectors
from .arithmetic import by_z3
from .instances import instantiate, number_laws
from .reading import atoms_of, by_power, compared, inequality, letters_of
from .rewriting import complete, define
from .scope import Scope, Tactic, negation


def _by_parts(scope: Scope, goal: Term, depth: int) -> Fact | None:
    return scope.step("plain", goal) if all(scope.have(part, depth) for part in conjuncts(goal)) else None


def _by_value(scope: Scope, goal: Term, depth: int) -> Fact | None:
    term = bare(bare(goal).parts[0])
    if any(
        condition is bare(goal) or is_apply(term, "step") and condition is apply("defined", term)
        for condition in conditions(scope.root, term)
    ):
        return None
    return scope.plain(goal) if scope.valued(term, depth) else None


def _by_alternatives(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Of `p or q`, q is shown where p is false."""
    first, *rest = bare(goal).parts
    others = apply("or", *rest) if rest[1:] else rest[0]
    return scope.cases(
        first,
        goal,
        lambda inner: inner.plain(goal) or (inner.step("plain", goal) if inner.have(others, depth) else None),
    )


def _by_contradiction(scope: Scope, goal: Term, depth: int) -> Fact | None:
    from .scope import ABSURD

    opposite = negation(goal)
    return scope.cases(
        opposite, goal, lambda inner: inner.plain(goal) or (inner.have(ABSURD, depth - 1) and inner.plain(goal) or None)
    )


def _by_facts(scope: Scope, goal: Term, depth: int) -> Fact | None:
    instantiate(scope, goal)
    return scope.plain(goal) or by_z3(scope, goal)


def _by_laws(scope: Scope, goal: Term, depth: int) -> Fact | None:
    instantiate(scope, goal)
    has_arrays = bool(
        letters_of(scope.algebra, goal, *(fact.claim for fact in scope.facts if not atoms_of(scope.algebra, goal)))
    )
    if has_arrays:
        define(scope, goal)
        if complete(scope, lambda: scope.knows(goal), 6, 4 * depth):
            return scope.step("plain", goal)
    for wide in (False, True)[: 1 + (depth > 1)]:
        inner = scope.child()
        number_laws(inner, goal, wide)
        if has_arrays:
            vectors.array_laws(inner, goal, wide)
        if wide:
            sums.sum_laws(inner, goal, depth)
        if found := inner.plain(goal) or by_z3(inner, goal):
            return found
    return None


def _by_norms(scope: Scope, goal: Term, depth: int) -> Fact | None:
    instantiate(scope, goal)
    count = len(scope.facts)
    vectors.norm_laws(scope, goal)
    if len(scope.facts) == count:
        return None
    number_laws(scope, goal, wide=False)
    return by_z3(scope, goal)


def _prepared(tactic: Tactic) -> Tactic:
    def prepared(scope: Scope, goal: Term, depth: int) -> Fact | None:
        instantiate(scope, goal)
        define(scope, goal)
        complete(scope, lambda: False, 5, 6)
        return tactic(scope, goal, depth)

    prepared.__name__ = tactic.__name__
    return prepared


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
            if scope.add(scope.show(needed, depth - 1)):
                return scope.step(
                    "arithmetic", goal, cites=[f for f in scope.facts if f.claim in (needed, high >= 0)], name="nlsat"
                ) or by_z3(scope, goal)
            return None
    return None


def _less_a_fact(scope: Scope, goal: Term) -> Iterator[tuple[Fact, Term, Term, Term]]:
    """The multiple of an assumption that removes one atom from the goal, and what is left."""
    gap, strict = inequality(goal) or (bare(goal).parts[1] - bare(goal).parts[0], False)
    form = scope.form(gap)
    for fact in dict.fromkeys((*scope.assumed[::-1], *scope.facts[::-1])):
        claim = bare(fact.claim)
        stated = inequality(claim) or (
            is_apply(claim, "eq") and not claim.parts[0].shape and (claim.parts[1] - claim.parts[0], False)
        )
        if not stated or fact.step.rule == "law" or len(known := scope.form(stated[0])) < 2:
            continue
        shared = [
            a
            for a in forms.scalars_in(known)
            if a.word or isinstance(a.term, Over) or is_apply(a.term, "pow", "norm", "log", "step")
        ]
        for atom in sorted(shared, key=lambda a: not (isinstance(a.term, Over) or is_apply(a.term, "pow")))[:2]:
            ours, theirs = by_power(form, atom), by_power(known, atom)
            if (power := max(theirs)) > 0 and ours.keys() - {0} == {power} == theirs.keys() - {0}:
                multiple = scope.algebra.tidy(
                    spell(scope.algebra.times(ours[power], reciprocal(scope.algebra, theirs[power])))
                )
                if len(scope.form(multiple)) > 1 and (ratio := _ratio(scope, ours[power], theirs[power])) is not None:
                    multiple = ratio
                rest = compared(scope.form(gap - multiple * stated[0]), strict and not stated[1])
                yield fact, multiple, stated[0], apply("eq", *rest.parts) if is_apply(bare(goal), "eq") else rest


def _ratio(scope: Scope, top: forms.Form, below: forms.Form) -> Term | None:
    from ..kernel.proofs.scalars import factors

    (top, under), (below, over) = scope.algebra.cleared(top), scope.algebra.cleared(below)
    (a, ours), (b, theirs) = factors(scope.algebra, top), factors(scope.algebra, below)
    left = [f for f, e in ours for _ in range(e)]
    for factor in (f for f, e in theirs for _ in range(e)):
        if factor not in left:
            return None
        left.remove(factor)
    return spell(scope.algebra.product({(forms.merged(over, forms.inverted(under)), ()): a / b}, *left))


def _by_elimination(scope: Scope, goal: Term, depth: int) -> Fact | None:
    instantiate(scope, goal)
    tried: set[Term] = set()
    for fact, multiple, gap, rest in _less_a_fact(scope, goal):
        if rest in tried or len(tried) > 2 or ("eliminated", fact) in scope.done:
            continue
        inner = scope.child()
        inner.done.add(("eliminated", fact))
        with scope.session.share(0.5):
            if inner.valued(multiple, 0) and (is_apply(bare(fact.claim), "eq") or inner.have(multiple >= 0, 1)):
                tried.add(rest)
                if inner.have(rest, depth - 1):
                    whole = rest.parts[1] - rest.parts[0] + multiple * gap
                    return inner.step("identity", goal, terms={"gap": whole}) or by_z3(inner, goal)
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
        return [(0, _by_facts), (1, matrices.by_quadratic_form), (3, matrices.by_least_eigenvector), *stepwise]
    if is_apply(goal, "eq") and is_apply(bare(goal.parts[0]), "rank"):
        return [(0, _by_facts), (1, matrices.full_rank), (1, _by_laws)]
    found: list[tuple[int, Tactic]] = [(0, _by_facts), (1, _by_laws)]
    if is_apply(goal, "or"):
        return [*found[:1], (0, _by_alternatives), *found[1:], *stepwise]
    if is_apply(goal, "ne") and not array:
        return [*found, (1, _by_either_bound)]
    if is_apply(goal, "eq") and not array:
        return [
            *found,
            (1, matrices.rewritten),
            (2, _by_elimination),
            (2, sums.by_terms),
            *stepwise,
            (2, _by_branches),
            (2, _by_both_bounds),
        ]
    if inequality(goal) is None:
        return [*found, (2, calculus.by_intervals), (2, _by_contradiction)]
    return [
        *found,
        (1, _by_norms),
        (2, _by_squaring),
        (2, spectral.by_spectrum),
        (2, matrices.by_bounding_the_matrix),
        (1, sums.by_terms),
        (2, _by_elimination),
        (1, _prepared(squares.by_squares)),
        (1, calculus.by_slope),
        (1, calculus.by_intervals),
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


def show(scope: Scope, goal: Term, depth: int) -> Fact | None:
    """Proves that a goal has a value and is true."""
    session = scope.session
    key = (formula(scope.algebra, goal), goal, len(scope.facts))
    if scope.failed.get(goal, -1) >= depth or key in session.open_goals or len(session.open_goals) > 24:
        return None
    session.open_goals.append(key)
    try:
        valued = is_apply(bare(goal), "and") or _valued(scope, goal, depth)
        if valued and (found := scope.plain(goal)):
            return found
        tactics = _tactics(scope, goal) if valued else [(2, induction.by_induction)]
        usable = [tactic for least, tactic in tactics if least <= depth]
        for place, tactic in enumerate(usable):
            with session.share(1 if place == len(usable) - 1 else 0.7 if len(usable) < 5 else 0.5):
                if found := tactic(scope.child(), goal, depth):
                    return found
    finally:
        session.open_goals.pop()
    scope.failed[goal] = depth
    return None
