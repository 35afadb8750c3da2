"""Semidefinite programs over several samples of the parameters at once. The answers are floats, and prove nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lemmata.numerics import Array
from lemmata.numerics.convex import Cone, ConicConstraint, ConicProgram, Status, clarabel_solver, scaling, triangles

from ...kernel.proofs import RefusalError
from .quadratics import Layout, Quadratic
from .region import Region

# What a shortfall costs, and what the unknowns do where they have no price, so that they stay bounded.
_PENALTY, _LEAST = 1e4, 1e-4
_QUIET, _NOISY = 5e-8, 1e-6  # shortfalls that may be rounding errors


@dataclass(frozen=True)
class SampledProgram:
    """At each sample, a target less the weighted facts must fit the layout.

    Both arrays have an axis for the samples, one for the quadratics and one for the measures. The first target is
    fixed, and each other has an unknown coefficient that all samples share.
    """

    layout: Layout
    targets: Array
    facts: Array
    is_equation: Array
    units: Array  # what a weight of 1 here is, by sample and fact
    zero: int  # how many measures come first and must vanish

    def at(self, samples: Sequence[int]) -> SampledProgram:
        return replace(self, targets=self.targets[samples], facts=self.facts[samples], units=self.units[samples])

    def using(self, facts: Sequence[int]) -> SampledProgram:
        kept = np.array(facts, dtype=int)
        return replace(self, facts=self.facts[:, kept], is_equation=self.is_equation[kept], units=self.units[:, kept])

    def with_equation(self, constant: Array, slopes: Array) -> SampledProgram:
        """That constant + slopes @ weights is 0, at each sample."""
        row = np.concatenate([constant[:, None], -slopes * self.units], axis=1)
        row = (row / scaling.sizes(row, axis=1, keepdims=True))[:, :, None]
        targets = np.concatenate([row[:, :1], self.targets], axis=2)
        facts = np.concatenate([row[:, 1:], self.facts], axis=2)
        return replace(self, targets=targets, facts=facts, zero=self.zero + 1)

    def _parts(self, measures: Array) -> tuple[Array, Array, Array]:
        """Splits the last axis into what must be 0, what must not be negative, and a matrix."""
        end = self.zero + len(self.layout.signed)
        matrix = triangles.unpacked(measures[..., end:], len(self.layout.vectors))
        return measures[..., : self.zero], measures[..., self.zero : end], matrix

    def traces(self) -> Array:
        """Of each target's matrix, by sample."""
        found: Array = np.linalg.trace(self._parts(self.targets)[2])
        return found

    def shortfall(self, weights: Array) -> Array:
        """At each sample, how far these weights are from fitting."""
        left = self.targets[:, 0] - np.einsum("sf,sfm->sm", np.nan_to_num(weights), self.facts)
        zero, signed, matrices = self._parts(left)
        slacks = np.hstack([-abs(zero), signed, np.linalg.eigvalsh(matrices), weights[:, ~self.is_equation]])
        found: Array = -slacks.min(axis=1, initial=0) / np.maximum(1, abs(weights).max(axis=1, initial=0))
        return found

    def constraints(self, weights: Array) -> Iterator[ConicConstraint]:
        """`weights` has the place of each weight among the unknowns, by sample. The coefficients come first there."""
        coefficients = np.arange(self.targets.shape[1] - 1)
        parts = self._parts(np.concatenate([self.targets, -self.facts], axis=1))
        signs = np.eye(len(self.is_equation))[:, ~self.is_equation]
        for sample, own in enumerate(weights):
            unknowns = np.concatenate([coefficients, own])
            for cone, part in zip((Cone.ZERO, Cone.NONNEGATIVE, Cone.SEMIDEFINITE), parts, strict=True):
                if part.shape[-1]:
                    yield ConicConstraint(cone, part[sample, 0], part[sample, 1:], unknowns)
            yield ConicConstraint(Cone.NONNEGATIVE, np.zeros(signs.shape[1]), signs, own, hard=True)


def table(layout: Layout, quadratics: Sequence[Quadratic], region: Region) -> Array:
    """The coefficients by sample, quadratic and measure. Those of the inner products are a packed matrix."""
    places = {measure: place for place, measure in enumerate(layout.measures)}
    found = np.zeros((region.count, len(quadratics), len(places)))
    for column, quadratic in enumerate(quadratics):
        region.algebra.context.budget.spend(8000 * sum(map(len, quadratic.values())))
        for measure, form in quadratic.items():
            found[:, column, places[measure]] = region.of(form)
    if not np.isfinite(found).all():
        raise RefusalError("a coefficient has no value at a sample")
    found[:, :, len(places) - len(layout.pairs) :] /= triangles.factors(len(layout.vectors))
    return found


def _scales(layout: Layout, entries: Array) -> Array:
    """For each sample and measure, a unit that brings the entries of each quadratic to one size."""
    factors = [measure or (None,) for measure in layout.measures]
    names = list(dict.fromkeys(atom for own in factors for atom in own))
    exponents = np.array([[own.count(name) for name in names] for own in factors], dtype=float)
    exponents = exponents.reshape(len(factors), len(names))  # there may be no measure
    quadratics, measures = np.nonzero(abs(entries).max(axis=0) > 0)
    sizes = abs(entries[:, quadratics, measures])
    logs = np.log(np.maximum(sizes, 1e-3 * np.median(sizes, axis=0) + 1e-300))
    # An entry that vanishes at a sample says nothing of the sizes there.
    largest = sizes.max(axis=0)
    logs = np.where(sizes > 1e-12 * largest, logs, np.minimum(np.log(largest), 0))
    units = scaling.log_units(logs.T, exponents[measures], quadratics, np.ones(len(measures)), near_one=True)
    found: Array = np.exp(exponents @ units).T
    return found


def program(layout: Layout, targets: Array, facts: Array, is_equation: Sequence[bool]) -> SampledProgram:
    """Scales parts of a `table`."""
    scales = _scales(layout, np.concatenate([targets[:, :1], facts], axis=1))[:, None]
    targets, facts = targets * scales, facts * scales
    target_size, fact_sizes = scaling.sizes(targets, axis=(1, 2)), scaling.sizes(facts, axis=2)
    targets, facts = targets / target_size[:, None, None], facts / fact_sizes[:, :, None]
    units = target_size[:, None] / fact_sizes
    return SampledProgram(layout, targets, facts, np.array(is_equation, dtype=bool), units, len(layout.zero))


@dataclass(frozen=True)
class Solution:
    shortfall: float
    coefficients: Array
    weights: list[Array]  # for each program, by sample and fact


def solve(
    programs: Sequence[SampledProgram],
    spend: Callable[[float], None],
    sizes: Array | None = None,
    gains: Array | None = None,
    prices: Array | None = None,
) -> Solution | None:
    """The least shortfall. Beside it count the coefficients' sizes, less their gains, or the prices of the facts."""
    # The unknowns are the coefficients, a bound on the size of each, and the weights.
    count = programs[0].targets.shape[1] - 1
    unit = np.eye(count)
    within_sizes = np.block([[-unit, unit], [unit, unit]])
    constraints = [ConicConstraint(Cone.NONNEGATIVE, np.zeros(2 * count), within_sizes, hard=True)]
    costs = [np.zeros(count) if gains is None else -gains, np.full(count, _LEAST) if sizes is None else sizes]
    places = []
    for one in programs:
        samples, facts = one.units.shape
        places.append(sum(map(len, costs)) + np.arange(samples * facts).reshape(samples, facts))
        constraints += one.constraints(places[-1])
        costs.append(np.tile((_LEAST if prices is None else prices) * ~one.is_equation / samples, samples))
    whole = ConicProgram(np.concatenate(costs) / _PENALTY, constraints).with_margin(most=0)
    found = clarabel_solver.solve(whole, most_steps=60)
    spend(found.work)
    if found.status in (Status.INFEASIBLE, Status.UNBOUNDED):
        return None
    if not (found.residual < 1e-6 and np.isfinite(found.x).all()):
        return None
    # It stalls short of its tolerance where a bound is tight, so the shortfall is given the benefit of the gap.
    return Solution(-found.x[-1] - found.gap, found.x[:count], [found.x[own] for own in places])


class Judge:
    """Says whether a program has a solution. The first that it sees is the widest, and shows how noisy they are."""

    def __init__(self) -> None:
        self.tolerance = 0.0

    def __call__(self, found: Solution | None) -> bool:
        if found is None:
            return False
        if not self.tolerance:
            self.tolerance = float(np.clip(10 * found.shortfall, _QUIET, _NOISY))
        return found.shortfall < self.tolerance
