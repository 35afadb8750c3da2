"""Writes weights that were found as a step for the kernel: the gap is a sum of terms that are plainly not negative."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from lemmata.numerics import Array
from lemmata.numerics.convex import ldl
from lemmata.theorems import Term, Variable, apply, is_apply, number

from ...kernel.proofs import NONZERO, Atom, Fact, normal_form, summed, to_term
from ..core.goal_parts import by_power, gap_of
from ..core.scope import ProofScope
from ..tactics.smt_tactic import by_z3
from .rational_functions import Ratio
from .readable_terms import folded, times
from .weights import Weighing


def _divisors(found: Weighing, ratios: list[Ratio]) -> list[Term]:
    return list(dict.fromkeys(f for r in ratios for f, _ in found.field.factors(r.below, found.region)[1]))


def _squares(scope: ProofScope, found: Weighing) -> Iterator[tuple[Ratio, dict[Atom, Ratio]]]:
    """Each time the pivot that brings in the fewest denominators that might be 0."""

    def difficulty(matrix: Array, pivot: int) -> tuple[int, int]:
        row = [entry / matrix[pivot, pivot] for entry in matrix[pivot] if entry]
        doubtful = [divisor for divisor in _divisors(found, row) if not _is_plain(scope, divisor)]
        return len(doubtful), sum(entry.size for entry in row)

    def easiest(matrix: Array, candidates: list[int]) -> int:
        return min(candidates, key=lambda pivot: difficulty(matrix, pivot))

    vectors = found.layout.vectors
    for step in ldl.steps(found.remainder.matrix(vectors, found.field), easiest):
        yield step.weight, {vectors[place]: entry for place, entry in step.row.items()}


def _is_plain(scope: ProofScope, divisor: Term) -> bool:
    return scope.knowledge.signs(divisor) <= NONZERO


def _shown(scope: ProofScope, truth: Term) -> bool:
    """With no rewriting, since the kernel reads the signs of a gap that way."""
    if not (scope.have(truth, 0) or scope.have(truth, 2)):
        return False
    known = scope.kernel.knowledge(scope.root, tuple(fact.claim for fact in scope.facts))
    return known.shows(truth) or scope.add(scope.plain(truth)) is not None


def _at_zero(scope: ProofScope, divisor: Term) -> None:
    """Solves `divisor == 0` for a variable, so that it rewrites."""
    form = scope.form(divisor)
    for atom in normal_form.scalars_in(form):
        parts = by_power(form, atom)
        if isinstance(atom.term, Variable) and parts.keys() == {0, 1} and _is_plain(scope, slope := to_term(parts[1])):
            scope.add(by_z3(scope, apply("eq", atom.term, scope.algebra.normalised(-to_term(parts[0]) / slope))))
            return
    if len(form) == 1 and is_apply(size := next(normal_form.scalars_in(form)).term, "norm"):
        x = size.parts[0]
        if scope.add(by_z3(scope, x @ x <= 0)) and scope.law("zero_length", part=0, x=x):
            scope.add(scope.plain(apply("eq", x, 0)))


class _Sum:
    """The gap of a goal as weighted facts, squares and signed measures."""

    def __init__(
        self, scope: ProofScope, goal: Term, found: Weighing, again: Callable[[ProofScope], Fact | None]
    ) -> None:
        self.scope, self.goal, self.found, self.again = scope, goal, found, again
        squares = list(_squares(scope, found))
        weighted = zip(found.remainder.weights, found.offers, strict=True)
        self.used = [(weight, offer) for weight, offer in weighted if weight and offer.gap is not number(0)]
        self.pieces = [(weight, offer.gap) for weight, offer in self.used]
        for weight, row in squares:
            vector = summed([times(self._term(entry), atom.term) for atom, entry in row.items()])
            self.pieces.append((weight, apply("norm", vector) ** 2))
        for measure in found.layout.signed:
            if weight := found.remainder.left[measure]:
                self.pieces.append((weight, measure[0].term if measure else number(1)))
        entries = [entry for _, row in squares for entry in row.values()]
        self.divisors = _divisors(found, [*(weight for weight, _ in self.pieces), *entries])

    def _term(self, ratio: Ratio) -> Term:
        return self.found.field.term(ratio, self.found.region)

    def by_cases(self, scope: ProofScope, divisors: list[Term]) -> Fact | None:
        """Splits on each divisor that may be 0."""
        if not divisors:
            return self._added(scope)
        divisor, *rest = divisors
        if _is_plain(scope, divisor) or scope.have(divisor > 0) or scope.have(apply("ne", divisor, 0)):
            return self.by_cases(scope, rest)

        def case(inner: ProofScope) -> Fact | None:
            if _is_plain(inner, divisor):
                return self.by_cases(inner, rest)
            _at_zero(inner, divisor)
            return self.again(inner)

        return scope.cases(apply("ne", divisor, 0), self.goal, case)

    def _added(self, scope: ProofScope) -> Fact | None:
        is_strict = gap_of(self.goal)[1]
        of_equations = {id(weight) for weight, offer in self.used if offer.is_equation}
        for weight in (self._term(weight) for weight, _ in self.pieces if id(weight) not in of_equations):
            is_positive = is_strict and scope.have(weight > 0)
            if not is_positive and not _shown(scope, weight >= 0):
                return None
        if not all(_shown(scope, offer.gap >= 0) for _, offer in self.used if not offer.is_equation):
            return None
        gap = folded(self.scope, summed([times(self._term(weight), piece) for weight, piece in self.pieces]))
        return scope.step("identity", self.goal, terms={"gap": gap}) if scope.valued(gap) else None


def summed_up(
    scope: ProofScope, goal: Term, found: Weighing, again: Callable[[ProofScope], Fact | None]
) -> Fact | None:
    """Where a denominator is 0, the goal is proved `again`."""
    whole = _Sum(scope, goal, found, again)
    if not all(offer.take() for _, offer in whole.used):
        return None
    return whole.by_cases(scope, whole.divisors)
