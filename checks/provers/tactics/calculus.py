"""Inequalities in transcendental functions: by the sign of a derivative, or by branch and bound."""

from __future__ import annotations

import itertools
from fractions import Fraction

from flint import fmpq

from lemmata.theorems import (
    TRANSCENDENTAL,
    Kind,
    Over,
    Term,
    Variable,
    apply,
    bare,
    constant,
    integer_operands,
    is_apply,
    number,
    substitute,
    walk,
)

from ...kernel.proofs import Fact, Form, defined, derivative, equal, normal_form, rational, to_term
from ..core.goal_parts import atoms_of, compared, gap_of, inequality, is_power, outside_loops, relevant, replaced
from ..core.scope import ProofScope
from .smt_tactic import by_z3

_ABOVE_PI = Fraction("3.1416")


def _curved(scope: ProofScope, goal: Term) -> list[Term]:
    atoms = atoms_of(scope.algebra, goal)
    return [a.term for a in atoms if is_apply(a.term, *TRANSCENDENTAL) or is_power(scope.algebra, a)]


def _unknowns(scope: ProofScope, goal: Term) -> list[Term]:
    """The plain atoms on which a curved function depends."""
    inside = (atom for term in _curved(scope, goal) for atom in atoms_of(scope.algebra, term))
    plain = (a.term for a in inside if a.word or isinstance(a.term, Variable | Over) or is_apply(a.term, "step"))
    places = (place for node in walk(goal) for place in (*node.shape, *integer_operands(node)))
    sizes = {name for place in places for name in place.free}
    return sorted(
        (x for x in dict.fromkeys(plain) if getattr(x, "name", "") not in sizes),
        key=lambda term: term.type.kind is Kind.INTEGER,
    )


def _rises(scope: ProofScope, f: Term, x: Variable, low: Term, high: Term, strict: bool, depth: int) -> Fact | None:
    closed, inside = scope.child(low <= x, x <= high), scope.child(low < x, x < high)
    slope = derivative(f, x)
    if not (valued := closed.show(defined(f), 1)) or not inside.valued(slope):
        return None
    needed = compared(inside.root.form(slope), strict)
    rising = inside.have(needed, depth) and inside.step("plain", slope > 0 if strict else slope >= 0)
    ends = [substitute(f, {x.name: end}) for end in (low, high)]
    claim = (ends[0] <= ends[1]) & (equal(low, high) | (ends[0] < ends[1])) if strict else ends[0] <= ends[1]
    terms = {"variable": x, "function": f, "from": low, "to": high}
    return scope.step("slope", claim, valued, rising or None, terms=terms)


def _from_point(scope: ProofScope, goal: Term, f: Term, x: Variable, at: Term, base: Term, depth: int) -> Fact | None:
    strict = gap_of(goal)[1] and not scope.knows(substitute(f, {x.name: base}) > 0)

    def side(inner: ProofScope) -> Fact | None:
        above = inner.have(base <= at)
        if not above and not inner.have(at <= base):
            return None
        fact = _rises(inner, f, x, base, at, strict, depth) if above else _rises(inner, -f, x, at, base, strict, depth)
        return by_z3(inner, goal) if inner.add(fact) else None

    return side(scope) if scope.have(base <= at) or scope.have(at <= base) else scope.cases(base <= at, goal, side)


def _count_marks(scope: ProofScope, name: str) -> int:
    """How many goals around this one were reached by the tactic that leaves this mark."""
    return sum(isinstance(mark, tuple) and mark[0] == name for mark in scope.done)


def _from_some_point(scope: ProofScope, goal: Term, gap: Form, at: Term, depth: int) -> Fact | None:
    """With the gap as a function f of one unknown, from the first likely point where f is plainly not negative."""
    atoms = atoms_of(scope.algebra, goal)
    others = [atom.term for atom in atoms if atom.term is not at and (atom.word or isinstance(atom.term, Variable))]
    x = scope.session.fresh("s", "real")
    f = replaced(to_term(gap), at, x)
    for base in [number(0), number(1), *others[:2], *_ends(scope, at)]:
        inner, there = scope.child(), substitute(f, {x.name: base})
        inner.done.add(("slope", x))
        with scope.session.share(0.5):
            if not inner.valued(there, 0) or not inner.knows(there >= 0):
                continue
            if proved := _from_point(inner, goal, f, x, at, base, depth):
                return proved
    return None


def by_slope(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """From a point where the two sides are equal, or at an end of the range, the gap only grows."""
    if (found := inequality(goal)) is None or _count_marks(scope, "slope") > 3:
        return None
    if not (unknowns := _unknowns(scope, goal)[:2]):
        return None
    gaps = [scope.form(found[0])]
    top, below = scope.algebra.cleared(gaps[0])
    if below and scope.knowledge.of_form(normal_form.single(below)) == normal_form.POSITIVE:
        gaps.append(top)
    for at, gap in itertools.product(unknowns, gaps):
        if proved := _from_some_point(scope, goal, gap, at, depth):
            return proved
    return None


def _ends(scope: ProofScope, x: Term) -> list[Term]:
    """What the hypotheses compare a variable with."""
    claims = [bare(fact.claim) for fact in scope.facts if inequality(fact.claim)]
    return [
        other
        for c in claims
        for own, other in (c.parts, c.parts[::-1])
        if bare(own) is x and constant(other) not in (0, 1)
    ]


def by_splitting(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """If the slope changes sign: by the slope near the point where the gap closes, and elsewhere by intervals."""
    unknowns = _unknowns(scope, goal)
    if len(unknowns) != 1 or _count_marks(scope, "split") > 1:
        return None
    (x,) = unknowns
    if not isinstance(x, Variable) or goal.free != {x.name}:
        return None
    for point in (number(Fraction(halves, 2)) for halves in (0, 1, -1, 2, -2)):
        if scope.once("at", x, point) and not scope.have(x <= point) and not scope.have(x >= point):
            if point is not number(0):
                scope.done.add(("split", x, point))
            return scope.cases(x <= point, goal, lambda inner: inner.show(goal, depth))
    return None


def _range(scope: ProofScope, x: Variable, sizes: list[Fraction]) -> dict[str, Term] | None:
    points = [rational(fmpq(c.numerator, c.denominator)) for c in sorted({s * c for c in sizes for s in (1, -1)})]
    least = next((c for c in points[::-1] if scope.have(c <= x)), None)
    if least is None:
        return None
    greatest = next((c for c in points if scope.have(x <= c)), None)
    return None if greatest is None else {f"least {x.name}": least, f"greatest {x.name}": greatest}


def _box(scope: ProofScope, goal: Term, variables: list[Variable]) -> dict[str, Term] | None:
    """Proved bounds on each variable, from among 0, the constants of the hypotheses and a few multiples of π."""
    stated = [fact.claim for fact in relevant(scope, goal, 3) if fact.step.rule != "law"]
    constants = {c for term in outside_loops(*stated) if (c := constant(term)) is not None}
    if scope.kernel.statement.uses("pi"):
        scope.add(scope.step("intervals", apply("pi") < number(_ABOVE_PI), cites=[], modulo=[]))
        constants |= {_ABOVE_PI * Fraction(n, 4) for n in (1, 2, 4, 8)}
    sizes = [Fraction(0), *sorted(constants)[:8]]
    box: dict[str, Term] = {}
    for x in variables:
        if (ends := _range(scope, x, sizes)) is None:
            return None
        box |= ends
    return box


def _is_constraint(fact: Fact, goal: Term) -> bool:
    """Whether it is an inequality in the goal's variables alone, with no sequence, and not an instance of a law."""
    if not inequality(fact.claim) or not fact.claim.free <= goal.free or fact.step.rule == "law":
        return False
    return not any(node.type.kind is Kind.SEQUENCE for node in walk(fact.claim))


def by_intervals(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """By branch and bound in Arb, over a box whose ends are among the constants of the hypotheses."""
    variables = list(dict.fromkeys(node for node in walk(goal) if isinstance(node, Variable) and node.sort != "index"))
    if len(variables) > 3 or any(x.shape or x.type.kind is not Kind.REAL for x in variables):
        return None
    if variables and not _curved(scope, goal):
        return None
    if (box := _box(scope, goal, variables)) is None:
        return None
    constraints = [fact for fact in scope.facts if _is_constraint(fact, goal)]
    patience, budget = scope.session.left / 2, scope.kernel.context.budget
    before = budget.spent
    if found := scope.step("intervals", goal, cites=constraints, modulo=[], terms=box, patience=patience):
        scope.session.patience[found] = patience
    if budget.spent - before > patience:
        scope.session.starved += 1
    return found
