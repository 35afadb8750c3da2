"""Finds a potential: a quadratic in the state, with simple weights, that carries a bound from step to step.

The invariant is the goal's own budget, less an unknown combination of squares and values of the state. Its
coefficients are shared by semidefinite programs for the start, one step and the end, at many samples.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from lemmata.numerics import Array
from lemmata.numerics.convex import rounding
from lemmata.theorems import Term, number, substitute

from ...kernel.proofs import rational, summed
from ...records.hints import STEP
from ..core.scope import ProofScope
from .ansatz import Ansatz, Shape
from .candidate_inequalities import offers, prepare
from .conic import Judge, SampledProgram, Solution, program, solve, table
from .quadratics import layout, need_quadratic, parameters
from .readable_terms import times
from .region import Region

_ROUNDING = (0.01, 0.04, 0.15)


@dataclass(frozen=True)
class Stage:
    """That `extra`, plus the invariant at some steps times some factors, is not negative."""

    scope: ProofScope
    extra: Term
    steps: tuple[tuple[Term, Term], ...]
    samples: int


class _Sampled:
    def __init__(self, stage: Stage, shape: Shape, without: str) -> None:
        self.stage, self.scope, scope = stage, stage.scope, stage.scope
        self.fixed = summed([stage.extra, *(by * at_step(shape.budget, at) for at, by in stage.steps)])
        measures = [[at_step(measure, at) for measure in shape.measures] for at, _ in stage.steps]
        about = [self.fixed, *itertools.chain(*measures)]
        prepare(scope, *about)
        self.targets = [need_quadratic(scope.algebra, term) for term in about]
        self.offers = offers(scope, about, self.targets, without)
        self.quadratics = [*self.targets, *(offer.quadratic for offer in self.offers)]

    def program(self, shape: Shape, ansatz: Ansatz) -> SampledProgram:
        """The stage's inequality at sampled parameters, linear in the ansatz's coefficients and the multipliers."""
        scope, stage = self.scope, self.stage
        weights = [[scope.form(by * at_step(w, at)) for _, w, _ in ansatz] for at, by in stage.steps]
        region = Region(scope, parameters(scope.algebra, self.quadratics, itertools.chain(*weights)))
        own = layout(self.quadratics)
        entries = table(own, self.quadratics, region)[: stage.samples]
        targets = np.zeros((len(entries), 1 + len(ansatz), entries.shape[2]))
        targets[:, 0] = entries[:, 0]
        for place, forms in enumerate(weights):
            for column, ((measure, _, _), form) in enumerate(zip(ansatz, forms, strict=True), 1):
                moved = entries[:, 1 + place * len(shape.measures) + measure]
                targets[:, column] -= np.nan_to_num(region.of(form))[: len(entries), None] * moved
        return program(own, targets, entries[:, len(self.targets) :], [offer.is_equation for offer in self.offers])


def at_step(term: Term, step: Term) -> Term:
    return substitute(term, {STEP.name: step})


def _is_simple(value: Fraction) -> bool:
    return value.denominator <= 16 and (abs(value.numerator) <= 16 or value.denominator <= 2)


class _Coefficients:
    """Looks for few and simple ones."""

    def __init__(self, scope: ProofScope, programs: list[SampledProgram], costs: Array) -> None:
        self.programs, self.costs, self.spend = programs, costs, scope.root.context.budget.spend
        self.fits = Judge()

    def _solved(self, fixed: Mapping[int, Fraction], left: list[int], **aims: Array) -> Solution | None:
        """With some coefficients fixed, those that are `left` unknown, and the others 0."""

        def narrowed(own: SampledProgram) -> SampledProgram:
            known = sum((float(value) * own.targets[:, 1 + j] for j, value in fixed.items()), own.targets[:, 0])
            return replace(own, targets=np.concatenate([known[:, None], own.targets[:, [1 + j for j in left]]], axis=1))

        return solve([*map(narrowed, self.programs)], self.spend, **aims)

    def _can_fit(self, fixed: Mapping[int, Fraction], left: list[int]) -> bool:
        return self.fits(self._solved(fixed, left))

    def _sparse(self, gains: Array) -> dict[int, float] | None:
        """Few coefficients that will do, by reweighted ℓ₁."""
        left, values = list(range(len(self.costs))), np.ones(len(self.costs))
        for _ in range(2):
            shares = abs(values[left]) / abs(values[left]).max(initial=1e-9)
            found = self._solved({}, left, sizes=self.costs[left] / (shares + 0.2) / 100, gains=gains[left])
            if found is None:
                return None
            values[left] = found.coefficients
            largest = abs(values[left]).max(initial=0)
            for share in (1e-2, 1e-4):
                used = [j for j in left if abs(values[j]) > share * largest]
                if used == left or self._can_fit({}, used):
                    left = used
                    break
        return {j: values[j] for j in left} if len(left) <= 20 else None

    def _rounded(self, values: Mapping[int, float]) -> dict[int, Fraction] | None:
        for error in _ROUNDING:
            rounded = {j: rounding.simplest(x - error * abs(x), x + error * abs(x)) for j, x in values.items()}
            if all(map(_is_simple, rounded.values())) and self._can_fit(rounded, []):
                return rounded
        return None

    def _simple_values(self, fixed: Mapping[int, Fraction], left: list[int]) -> list[Fraction]:
        """For the first coefficient that is left: the simplest in its range, and the simplest well inside that."""
        first = np.eye(len(left))[0] / 100
        one, other = (self._solved(fixed, left, gains=sign * first) for sign in (-1, 1))
        if one is None or other is None:
            return []
        low, high = sorted((one.coefficients[0], other.coefficients[0]))
        inset, error = (high - low) / 20, 2e-3 * min(abs(low), abs(high)) + 1e-6
        options = rounding.simplest(low - error, high + error), rounding.simplest(low + inset, high - inset)
        return [value for value in dict.fromkeys(options) if value.denominator <= 100 or abs(value.numerator) <= 3]

    def _one_by_one(self, order: list[int]) -> dict[int, Fraction] | None:
        """Each takes the simplest value in the range that those before it leave."""
        fixed: dict[int, Fraction] = {}
        for place, j in enumerate(order):
            for value in self._simple_values(fixed, order[place:]):
                if self._can_fit(fixed | {j: value}, order[place + 1 :]):
                    fixed[j] = value
                    break
            else:
                return None
        return fixed

    def found(self) -> dict[int, Fraction] | None:
        """A potential that takes up the whole budget at the start has the least freedom, and so round numbers."""
        if not self._can_fit({}, list(range(len(self.costs)))):
            return None
        traces = -self.programs[1].traces()[:, 1:].mean(axis=0)
        for gains in (traces / max(abs(traces).max(initial=0), 1e-9), 0 * traces):
            if (values := self._sparse(gains)) is not None and (rounded := self._rounded(values)) is not None:
                return rounded
        if values is None:
            return None
        left = list(values)
        for j in sorted(left, key=lambda j: abs(values[j]) / self.costs[j]):
            if self._can_fit({}, fewer := [i for i in left if i != j]):
                left = fewer
        return self._one_by_one(sorted(left, key=lambda j: -self.costs[j]))


def invariant(shape: Shape, stages: Sequence[Stage], without: str) -> Term | None:
    """The stages are the step, the start and the end. The inequalities of one grade are left out."""
    step, *others = [_Sampled(stage, shape, without) for stage in stages]
    ansatz = shape.ansatz(step.scope, stages[0].steps[0][0], step.quadratics)
    programs = [own.program(shape, ansatz) for own in (step, *others)]
    if (found := _Coefficients(step.scope, programs, np.array([cost for _, _, cost in ansatz])).found()) is None:
        return None
    weights: dict[int, list[Term]] = {}
    for j, c in sorted(found.items()):
        weights.setdefault(ansatz[j][0], []).append(rational(rounding.rational(c)) * ansatz[j][1])
    tidied = ((step.scope.root.normalised(summed(own)), shape.measures[j]) for j, own in weights.items())
    return summed([times(weight, measure) for weight, measure in tidied if weight is not number(0)]) <= shape.budget
