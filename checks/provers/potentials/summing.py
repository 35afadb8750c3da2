"""Writes weights that were found as a step for the kernel: the gap is a sum of terms that are plainly not negative."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from lemmata.theorems import Term, Variable, apply, is_apply, number

from ...kernel.proofs import NONZERO, Atom, Fact, normal_form, spell, summed
from ..core.goal_parts import by_power, gap_of
from ..core.scope import Scope
from ..tactics.smt_tactic import by_z3
from .rational_functions import Ratio
from .readable_terms import folded, times
from .weights import Matrix, Weighing, eliminated


def _divisors(found: Weighing, ratios: list[Ratio]) -> list[Term]:
    return list(dict.fromkeys(f for r in ratios for f, _ in found.field.factors(r.below, found.region)[1]))


def _squares(scope: Scope, found: Weighing) -> Iterator[tuple[Ratio, dict[Atom, Ratio]]]:
    """Each time the pivot that brings in the fewest denominators that might be 0."""
    matrix: Matrix = found.remainder.matrix(found.layout.vectors, found.field)
    while pivots := [a for a, b in matrix if a is b and matrix[a, a]]:
        rows = {p: {b: x / matrix[p, p] for (a, b), x in matrix.items() if a is p and x} for p in pivots}
        doubts = {p: [d for d in _divisors(found, [*rows[p].values()]) if not _is_plain(scope, d)] for p in pivots}
        pivot = min(pivots, key=lambda p: (len(doubts[p]), sum(x.size for x in rows[p].values())))
        yield matrix[pivot, pivot], rows[pivot]
        matrix = eliminated(matrix, pivot)


def _is_plain(scope: Scope, divisor: Term) -> bool:
    return scope.knowledge.signs(divisor) <= NONZERO


def _shown(scope: Scope, truth: Term) -> bool:
    """With no rewriting, since the kernel reads the signs of a gap that way."""
    if not (scope.have(truth, 0) or scope.have(truth, 2)):
        return False
    known = scope.kernel.knowledge(scope.root, tuple(fact.claim for fact in scope.facts))
    return known.shows(truth) or scope.add(scope.plain(truth)) is not None


def _at_zero(scope: Scope, divisor: Term) -> None:
    """Solves `divisor == 0` for a variable, so that it rewrites."""
    form = scope.form(divisor)
    for atom in normal_form.scalars_in(form):
        parts = by_power(form, atom)
        if isinstance(atom.term, Variable) and parts.keys() == {0, 1} and _is_plain(scope, slope := spell(parts[1])):
            scope.add(by_z3(scope, apply("eq", atom.term, scope.algebra.tidy(-spell(parts[0]) / slope))))
            return
    if len(form) == 1 and is_apply(size := next(normal_form.scalars_in(form)).term, "norm"):
        x = size.parts[0]
        if scope.add(by_z3(scope, x @ x <= 0)) and scope.law("zero_length", part=0, x=x):
            scope.add(scope.plain(apply("eq", x, 0)))


def summed_up(scope: Scope, goal: Term, found: Weighing, again: Callable[[Scope], Fact | None]) -> Fact | None:
    """Where a denominator is 0, the goal is proved `again`."""
    remainder, squares = found.remainder, list(_squares(scope, found))

    def term(ratio: Ratio) -> Term:
        return found.field.term(ratio, found.region)

    used = [(w, offer) for w, offer in zip(remainder.weights, found.offers, strict=True) if offer.gap is not number(0)]
    pieces = [(w, offer.gap) for w, offer in used if w]
    for weight, row in squares:
        pieces.append((weight, apply("norm", summed([times(term(x), a.term) for a, x in row.items()])) ** 2))
    pieces += [(w, m[0].term if m else number(1)) for m in found.layout.signed if (w := remainder.left[m])]
    unsigned = [w for w, offer in used if offer.is_equation]
    divisors = _divisors(found, [*(w for w, _ in pieces), *(x for _, row in squares for x in row.values())])

    def add_up(inner: Scope, doubtful: list[Term]) -> Fact | None:
        if doubtful:
            divisor, *rest = doubtful
            if _is_plain(inner, divisor) or inner.have(divisor > 0) or inner.have(apply("ne", divisor, 0)):
                return add_up(inner, rest)

            def case(own: Scope) -> Fact | None:
                if _is_plain(own, divisor):
                    return add_up(own, rest)
                _at_zero(own, divisor)
                return again(own)

            return inner.cases(apply("ne", divisor, 0), goal, case)
        for weight in (term(w) for w, _ in pieces if not any(w is other for other in unsigned)):
            if not (gap_of(goal)[1] and inner.have(weight > 0)) and not _shown(inner, weight >= 0):
                return None
        if not all(_shown(inner, offer.gap >= 0) for w, offer in used if w and not offer.is_equation):
            return None
        gap = folded(scope, summed([times(term(weight), piece) for weight, piece in pieces]))
        return inner.step("identity", goal, terms={"gap": gap}) if inner.valued(gap) else None

    return add_up(scope, divisors) if all(offer.take() for w, offer in used if w) else None
