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

from ...kernel.proofs import Atom
from ..core.scope import Scope
from .candidate_inequalities import Offer
from .conic import Judge, Program, Solution, program, solve, table
from .quadratics import Layout, Measure, Quadratic, layout, pair, parameters
from .rational_functions import Field, Ratio
from .region import Region

_SAMPLES, _TRIES = 6, 40
Matrix = dict[tuple[Atom, Atom], Ratio]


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

    def matrix(self, vectors: Sequence[Atom], field: Field) -> Matrix:
        half = field.number(fmpq(1, 2))
        entries = {(a, b): self.left.get(pair(a, b), field.zero) for a in vectors for b in vectors}
        return {(a, b): entry if a is b else entry * half for (a, b), entry in entries.items()}


@dataclass(frozen=True)
class Weighing:
    offers: list[Offer]
    remainder: Remainder
    layout: Layout
    field: Field
    region: Region


def eliminated(matrix: Matrix, pivot: Atom) -> Matrix:
    factors = {a: entry / matrix[pivot, pivot] for (a, b), entry in matrix.items() if b is pivot}
    return {(a, b): x - factors[a] * matrix[pivot, b] for (a, b), x in matrix.items() if pivot not in (a, b)}


def program_of(target: Quadratic, offers: Sequence[Offer], region: Region) -> Program:
    own = layout(quadratics := [target, *(offer.quadratic for offer in offers)])
    entries = table(own, quadratics, region)
    return program(own, entries[:, :1], entries[:, 1:], [offer.is_equation for offer in offers])


class _Search:
    def __init__(self, scope: Scope, target: Quadratic, region: Region, samples: list[int]) -> None:
        self.algebra, self.target, self.region, self.samples = scope.algebra, target, region, samples
        self.tries, self.fits = _TRIES, Judge()
        self.missed: int | None = None

    def solved(self, own: Program, prices: Array | None = None) -> Solution | None:
        return solve([own.at(self.samples)], self.algebra.ground.spend, prices=prices)

    def needed(self, offers: list[Offer]) -> list[Offer] | None:
        """Some that suffice, with none to spare."""
        whole, prices = program_of(self.target, offers, self.region), np.ones(len(offers))
        if not self.fits(self.solved(whole)):
            return None
        kept, used = list(range(len(offers))), prices
        for _ in range(2):
            if (found := self.solved(whole, prices)) is not None:
                used = abs(found.weights[0]).max(axis=0, initial=0) / max(abs(found.weights[0]).max(initial=0), 1e-9)
                prices = 0.1 / (used + 0.03)
        lists = ([j for j in kept if used[j] > least] for least in (1e-2, 1e-4))
        kept = next((own for own in lists if self.fits(self.solved(whole.using(own)))), kept)
        for j in sorted(kept, key=lambda j: used[j]) if len(kept) <= 20 else ():
            if self.fits(self.solved(whole.using(fewer := [i for i in kept if i != j]))):
                kept = fewer
        return [offers[j] for j in kept] if len(kept) <= 16 else None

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

    def _pinned(self, before: Remainder, own: Program) -> Remainder | None:
        if (remainder := self._forced(before)) is None:
            return None
        if not any(map(self.field.unknowns_in, remainder.weights)):
            weights = np.array([self.field.floats(w, self.region) for w in remainder.weights])
            shortfall = self.whole.shortfall(weights.T.reshape(own.units.shape) / own.units)
            if (worst := int(np.argmax(np.nan_to_num(shortfall, nan=1)))) not in self.samples:
                self.missed = self.missed or worst
            return remainder if shortfall[worst] < 1e-9 else None
        if (centre := self.solved(own)) is None:
            return None
        inside = centre.weights[0] * own.units[self.samples]
        for equation in self._equations(remainder, inside):
            constant, slopes = self._row(equation)
            if self.tries <= 0 or not np.isfinite(slopes).all():
                return None
            after = remainder.solving(equation)
            narrower = own.with_equation(constant, slopes)
            if any(map(self.field.unknowns_in, after.weights)):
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
        for factor, _ in ratio.top.factor()[1] if field.unknowns_in(ratio) and ratio.size < 400 else ():
            whole, degree = field.ratio(factor), max(field.degrees(factor))
            linear = [whole] if degree == 1 else map(whole.slope, field.unknowns_in(whole) * (degree == 2))
            yield from filter(field.unknowns_in, linear)

    def _equations(self, remainder: Remainder, inside: Array) -> Iterator[Ratio]:
        """Those that the middle of the solutions meets come first, since every solution may have to."""
        field, vectors = self.field, self.layout.vectors
        matrix = remainder.matrix(vectors, field)
        entries = [matrix[a, a] for a in vectors] + [remainder.left[m] for m in self.layout.signed]
        entries += [matrix[a, b] for a, b in itertools.combinations(vectors, 2)]
        entries += [a - b for a, b in itertools.combinations(remainder.weights, 2)]
        minors = [matrix[a, a] * matrix[b, b] - matrix[a, b] ** 2 for a, b in itertools.combinations(vectors, 2)]
        while len(live := [a for a, b in matrix if a is b and matrix[a, a]]) > 1:
            if matrix[(pivot := min(live, key=lambda a: matrix[a, a].size)), pivot].size > 60:
                break
            matrix = eliminated(matrix, pivot)
            minors += [entry for (a, b), entry in matrix.items() if a.serial <= b.serial]
        found = {str(e.top / e.top.leading_coefficient()): e for own in entries + minors for e in self._roots(own)}
        yield from sorted(found.values(), key=lambda equation: not self._is_met(equation, inside))
        known = [w for w in remainder.weights if not field.unknowns_in(w)]
        for weight, unit in itertools.product(range(len(remainder.weights)), [*known[:2], field.one]):
            shares = inside[:, weight] / field.floats(unit, self.region)[self.samples]
            if field.unknowns_in(remainder.weights[weight]) and np.isfinite(middle := np.median(shares)):
                for share in dict.fromkeys(Fraction(middle).limit_denominator(most) for most in (2, 12, 1000)):
                    yield remainder.weights[weight] - unit * field.number(fmpq(share.numerator, share.denominator))


def weighings(scope: Scope, target: Quadratic, offers: list[Offer]) -> Iterator[Weighing]:
    """With the plainer inequalities of the classes by preference, then with the strongest alone."""
    region = Region(scope, parameters(scope.algebra, [target, *(offer.quadratic for offer in offers)]))
    samples = list(range(min(_SAMPLES, region.count)))
    lists = [[offer for offer in offers if offer.grade != grade] for grade in ("strong", "weak")]
    if not Judge()(_Search(scope, target, region, samples).solved(program_of(target, lists[1], region))):
        return
    for listed in [*lists, offers] if len(lists[1]) < len(offers) else [offers]:
        for _ in range(3):
            search = _Search(scope, target, region, samples)
            found = None if (needed := search.needed(listed)) is None else search.weighed(needed)
            if not isinstance(found, int):
                yield from filter(None, [found])
                break
            samples = [*samples, found]
