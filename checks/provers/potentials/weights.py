"""Proves an inequality as a weighted sum of known ones and of squares, with weights that are rational functions.

Floats at a few samples of the parameters pick the facts that are needed. The weights are then pinned down in exact
arithmetic by one linear equation after another, each kept only if the floats still find a solution.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpq

from lemmata.numerics import Array
from lemmata.numerics.convex import ldl, rounding

from ...kernel.proofs import Atom
from ..core.scope import ProofScope
from .candidate_inequalities import Offer
from .conic import Judge, SampledProgram, Solution, program, solve, table
from .quadratics import Layout, Measure, Quadratic, layout, pair, parameters
from .rational_functions import Field, Ratio
from .region import Region

_SAMPLES, _TRIES = 6, 40
_MOST_PRUNED, _MOST_FACTS = 20, 16


@dataclass(frozen=True)
class Remainder:
    """The weights, and what they leave of the goal, both linear in the unknowns."""

    weights: list[Ratio]
    left: dict[Measure, Ratio]

    def solving(self, equation: Ratio) -> Remainder:
        field = equation.field
        unknown = min(field.unknowns_in(equation), key=lambda j: equation.slope(j).size)
        excess = equation / equation.slope(unknown)

        def without(ratio: Ratio) -> Ratio:
            return ratio - ratio.slope(unknown) * excess

        return Remainder([*map(without, self.weights)], {key: without(ratio) for key, ratio in self.left.items()})

    def matrix(self, vectors: Sequence[Atom], field: Field) -> Array:
        """The symmetric matrix of the inner products that are left."""
        half = field.number(fmpq(1, 2))
        matrix = np.empty((len(vectors), len(vectors)), dtype=object)
        for (i, a), (j, b) in itertools.product(enumerate(vectors), repeat=2):
            entry = self.left.get(pair(a, b), field.zero)
            matrix[i, j] = entry if i == j else entry * half
        return matrix


@dataclass(frozen=True)
class Weighing:
    offers: list[Offer]
    remainder: Remainder
    layout: Layout
    field: Field
    region: Region


def _short_pivot(matrix: Array, candidates: list[int]) -> int | None:
    pivot = min(candidates, key=lambda i: matrix[i, i].size)
    return pivot if len(candidates) > 1 and matrix[pivot, pivot].size <= 60 else None


def program_of(target: Quadratic, offers: Sequence[Offer], region: Region) -> SampledProgram:
    quadratics = [target, *(offer.quadratic for offer in offers)]
    own = layout(quadratics)
    entries = table(own, quadratics, region)
    return program(own, entries[:, :1], entries[:, 1:], [offer.is_equation for offer in offers])


class _Search:
    def __init__(self, scope: ProofScope, target: Quadratic, region: Region, samples: list[int]) -> None:
        self.algebra, self.target, self.region, self.samples = scope.algebra, target, region, samples
        self.tries, self.fits = _TRIES, Judge()
        self.missed: int | None = None

    def solved(self, own: SampledProgram, prices: Array | None = None) -> Solution | None:
        return solve([own.at(self.samples)], self.algebra.context.budget.spend, prices=prices)

    def _suffice(self, whole: SampledProgram, facts: list[int]) -> bool:
        return self.fits(self.solved(whole.using(facts)))

    def _usage(self, whole: SampledProgram) -> Array:
        """Each fact's weight as a share of the largest, made sparse by reweighted ℓ₁."""
        used = prices = np.ones(len(whole.is_equation))
        for _ in range(2):
            if (found := self.solved(whole, prices)) is not None:
                largest = abs(found.weights[0]).max(axis=0, initial=0)
                used = largest / largest.max(initial=1e-9)
                prices = 0.1 / (used + 0.03)
        return used

    def needed(self, offers: list[Offer]) -> list[Offer] | None:
        """Some that suffice, with none to spare."""
        whole = program_of(self.target, offers, self.region)
        if not self.fits(self.solved(whole)):
            return None
        kept, used = list(range(len(offers))), self._usage(whole)
        for least in (1e-2, 1e-4):
            if self._suffice(whole, fewer := [j for j in kept if used[j] > least]):
                kept = fewer
                break
        if len(kept) > _MOST_PRUNED:
            return None
        for j in sorted(kept, key=lambda j: used[j]):
            if self._suffice(whole, fewer := [i for i in kept if i != j]):
                kept = fewer
        return [offers[j] for j in kept] if len(kept) <= _MOST_FACTS else None

    def weighed(self, offers: list[Offer]) -> Weighing | int | None:
        """Or a sample at which the weights that were found do not fit."""
        quadratics = [self.target, *(offer.quadratic for offer in offers)]
        self.field = field = Field(self.algebra, parameters(self.algebra, quadratics), len(offers))
        left = {measure: field.of(form) for measure, form in self.target.items()}
        for weight, offer in zip(field.unknowns, offers, strict=True):
            for measure, form in offer.quadratic.items():
                left[measure] = left.get(measure, field.zero) - weight * field.of(form)
        self.whole = program_of(self.target, offers, self.region)
        self.layout = self.whole.layout
        found = self._pinned(Remainder(field.unknowns, left), self.whole)
        return self.missed if found is None else Weighing(offers, found, self.layout, field, self.region)

    def _forced(self, remainder: Remainder) -> Remainder | None:
        """With the measures that must vanish solved for. A square that has gone takes its products along."""
        while True:
            left, vectors = remainder.left, self.layout.vectors
            gone = [pair(a, b) for a in vectors if not left[a, a] for b in vectors]
            if not (equations := [left[m] for m in (*self.layout.zero, *gone) if left.get(m)]):
                return remainder
            if not self.field.unknowns_in(equation := min(equations, key=lambda ratio: ratio.size)):
                return None
            remainder = remainder.solving(equation)

    def _row(self, equation: Ratio) -> tuple[Array, Array]:
        field, slopes = self.field, np.zeros(self.whole.units.shape)
        for j in field.unknowns_in(equation):
            slopes[:, j] = field.floats(equation.slope(j), self.region)
        return field.floats(equation, self.region), slopes

    def _is_open(self, remainder: Remainder) -> bool:
        return any(map(self.field.unknowns_in, remainder.weights))

    def _fits_everywhere(self, remainder: Remainder) -> bool:
        """At every sample of the region. The worst is noted if the search has not used it."""
        weights = np.array([self.field.floats(w, self.region) for w in remainder.weights])
        shortfall = self.whole.shortfall(weights.T.reshape(self.whole.units.shape) / self.whole.units)
        worst = int(np.argmax(np.nan_to_num(shortfall, nan=1)))
        if worst not in self.samples:
            self.missed = self.missed or worst
        return bool(shortfall[worst] < 1e-9)

    def _pinned(self, before: Remainder, own: SampledProgram) -> Remainder | None:
        """A depth-first search for equations that leave no unknown."""
        if (remainder := self._forced(before)) is None:
            return None
        if not self._is_open(remainder):
            return remainder if self._fits_everywhere(remainder) else None
        if (centre := self.solved(own)) is None:
            return None
        inside = centre.weights[0] * own.units[self.samples]
        for equation in self._equations(remainder, inside):
            constant, slopes = self._row(equation)
            if self.tries <= 0 or not np.isfinite(slopes).all():
                return None
            after = remainder.solving(equation)
            narrower = own.with_equation(constant, slopes)
            if self._is_open(after):
                self.tries -= 1
                if not self.fits(self.solved(narrower)):
                    continue
            if (found := self._pinned(after, narrower)) is not None:
                return found
        return None

    def _is_met(self, equation: Ratio, inside: Array) -> bool:
        constant, slopes = (part[self.samples] for part in self._row(equation))
        size = abs(constant) + abs(slopes * inside).sum(axis=1)
        return bool((abs(constant + (slopes * inside).sum(axis=1)) <= 3e-3 * size).all())

    def _roots(self, ratio: Ratio) -> Iterator[Ratio]:
        """Where a factor is 0, or is greatest along an unknown."""
        field = self.field
        if not field.unknowns_in(ratio) or ratio.size >= 400:
            return
        for factor, _ in ratio.top.factor()[1]:
            whole, degree = field.ratio(factor), max(field.degrees(factor))
            if degree == 1:
                yield whole
            elif degree == 2:
                yield from filter(field.unknowns_in, map(whole.slope, field.unknowns_in(whole)))

    def _may_vanish(self, remainder: Remainder) -> list[Ratio]:
        """Entries of what is left, differences of weights, 2 × 2 minors, and entries of Schur complements."""
        vectors = self.layout.vectors
        matrix = remainder.matrix(vectors, self.field)
        pairs = list(itertools.combinations(range(len(vectors)), 2))
        found = [*matrix.diagonal(), *(remainder.left[m] for m in self.layout.signed)]
        found += [matrix[i, j] for i, j in pairs]
        found += [a - b for a, b in itertools.combinations(remainder.weights, 2)]
        found += [matrix[i, i] * matrix[j, j] - matrix[i, j] ** 2 for i, j in pairs]
        for step in ldl.steps(matrix, _short_pivot):
            serials = [vectors[place].serial for place in step.places]
            found += list(step.remainder[np.less_equal.outer(serials, serials)])
        return found

    def _round_values(self, remainder: Remainder, inside: Array) -> Iterator[Ratio]:
        """That an unknown weight is a simple multiple of a known one, or of 1."""
        field = self.field
        known = [w for w in remainder.weights if not field.unknowns_in(w)]
        for (j, weight), unit in itertools.product(enumerate(remainder.weights), [*known[:2], field.one]):
            shares = inside[:, j] / field.floats(unit, self.region)[self.samples]
            if field.unknowns_in(weight) and np.isfinite(middle := np.median(shares)):
                for share in dict.fromkeys(Fraction(middle).limit_denominator(most) for most in (2, 12, 1000)):
                    yield weight - unit * field.number(rounding.rational(share))

    def _equations(self, remainder: Remainder, inside: Array) -> Iterator[Ratio]:
        """Those that the middle of the solutions meets come first, since every solution may have to."""
        roots = (root for ratio in self._may_vanish(remainder) for root in self._roots(ratio))
        distinct = {str(root.top / root.top.leading_coefficient()): root for root in roots}
        yield from sorted(distinct.values(), key=lambda equation: not self._is_met(equation, inside))
        yield from self._round_values(remainder, inside)


def weighings(scope: ProofScope, target: Quadratic, offers: list[Offer]) -> Iterator[Weighing]:
    """With the plainer inequalities of the classes by preference, then with the strongest alone."""
    region = Region(scope, parameters(scope.algebra, [target, *(offer.quadratic for offer in offers)]))
    samples = list(range(min(_SAMPLES, region.count)))
    plainer = [offer for offer in offers if offer.grade != "strong"]
    strongest = [offer for offer in offers if offer.grade != "weak"]
    trial = _Search(scope, target, region, samples)
    if not trial.fits(trial.solved(program_of(target, strongest, region))):
        return
    choices = [plainer, strongest, offers] if len(strongest) < len(offers) else [offers]
    for listed in choices:
        for _ in range(3):
            search = _Search(scope, target, region, samples)
            needed = search.needed(listed)
            found = None if needed is None else search.weighed(needed)
            if isinstance(found, Weighing):
                yield found
            if not isinstance(found, int):
                break
            samples = [*samples, found]
