"""Semidefinite programs over several samples of the parameters at once. The answers are floats, and prove nothing.

Clarabel is called directly, since a search solves dozens of these and modelling one takes longer than solving it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lemmata.numerics import Array

from ...kernel.proofs import RefusalError
from .quadratics import Layout, Quadratic
from .region import Region

# What a shortfall costs, and what the unknowns do where they have no price, so that they stay bounded.
_PENALTY, _LEAST = 1e4, 1e-4
_QUIET, _NOISY = 5e-8, 1e-6  # shortfalls that may be rounding errors


@dataclass(frozen=True)
class Program:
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

    def at(self, samples: Sequence[int]) -> Program:
        return replace(self, targets=self.targets[samples], facts=self.facts[samples], units=self.units[samples])

    def using(self, facts: Sequence[int]) -> Program:
        kept = np.array(facts, dtype=int)
        return replace(self, facts=self.facts[:, kept], is_equation=self.is_equation[kept], units=self.units[:, kept])

    def with_equation(self, constant: Array, slopes: Array) -> Program:
        """That constant + slopes @ weights is 0, at each sample."""
        row = np.concatenate([constant[:, None], -slopes * self.units], axis=1)
        row = (row / np.maximum(abs(row).max(axis=1, keepdims=True), 1e-300))[:, :, None]
        targets, facts = np.concatenate([row[:, :1], self.targets], 2), np.concatenate([row[:, 1:], self.facts], 2)
        return replace(self, targets=targets, facts=facts, zero=self.zero + 1)

    def traces(self) -> Array:
        """Of each target's matrix, by sample."""
        found: Array = self.targets[:, :, self.zero + len(self.layout.signed) :] @ _is_diagonal(
            len(self.layout.vectors)
        )
        return found

    def shortfall(self, weights: Array) -> Array:
        """At each sample, how far these weights are from fitting."""
        left = self.targets[:, 0] - np.einsum("sf,sfm->sm", np.nan_to_num(weights), self.facts)
        n, end = len(self.layout.vectors), self.zero + len(self.layout.signed)
        matrices = np.zeros((len(left), n, n))
        matrices[(slice(None), *np.tril_indices(n))] = left[:, end:] / np.where(_is_diagonal(n), 1, 2**0.5)
        parts = (-abs(left[:, : self.zero]), left[:, self.zero : end], np.linalg.eigvalsh(matrices))
        found: Array = -np.hstack([*parts, weights[:, ~self.is_equation]]).min(axis=1, initial=0)
        found /= np.maximum(1, abs(weights).max(axis=1, initial=0))
        return found


def _is_diagonal(n: int) -> Array:
    found: Array = np.equal(*np.tril_indices(n))
    return found


def table(layout: Layout, quadratics: Sequence[Quadratic], region: Region) -> Array:
    places = {measure: place for place, measure in enumerate((*layout.zero, *layout.signed, *layout.pairs))}
    found = np.zeros((region.count, len(quadratics), len(places)))
    for column, quadratic in enumerate(quadratics):
        region.algebra.ground.spend(8000 * sum(map(len, quadratic.values())))
        for measure, form in quadratic.items():
            found[:, column, places[measure]] = region.of(form)
    if not np.isfinite(found).all():
        raise RefusalError("a coefficient has no value at a sample")
    found[:, :, len(places) - len(layout.pairs) :] /= np.where(_is_diagonal(len(layout.vectors)), 1, 2**0.5)
    return found


def _scales(layout: Layout, entries: Array) -> Array:
    """For each sample and measure, a unit that brings the entries of each quadratic to one size."""
    measures = (*layout.zero, *layout.signed, *layout.pairs)
    names = list(dict.fromkeys(atom for measure in measures for atom in measure or (None,)))
    uses = np.array([[(measure or (None,)).count(name) for name in names] for measure in measures], dtype=float)
    uses = uses.reshape(len(measures), len(names))  # there may be no measure
    sizes = abs(entries)
    columns, rows = np.nonzero(sizes.max(axis=0) > 0)
    logs = np.log(np.maximum(sizes[:, columns, rows], 1e-3 * np.median(sizes[:, columns, rows], axis=0) + 1e-300))
    # An entry that vanishes at a sample says nothing of the sizes there.
    typical = np.log(sizes[:, columns, rows].max(axis=0))
    logs = np.where(sizes[:, columns, rows] > 1e-12 * np.exp(typical), logs, np.minimum(typical, 0))
    design = np.hstack([uses[rows], np.eye(entries.shape[1])[columns]])
    fit = np.linalg.solve(design.T @ design + 1e-6 * np.eye(design.shape[1]), design.T @ logs.T)
    found: Array = np.exp(-uses @ fit[: len(names)]).T
    return found


def program(layout: Layout, targets: Array, facts: Array, is_equation: Sequence[bool]) -> Program:
    scales = _scales(layout, np.concatenate([targets[:, :1], facts], axis=1))[:, None]
    targets, facts = targets * scales, facts * scales
    size, sizes = abs(targets).max(axis=(1, 2), initial=0), abs(facts).max(axis=2, initial=0)
    size, sizes = np.where(size > 0, size, 1), np.where(sizes > 0, sizes, 1)
    targets, facts = targets / size[:, None, None], facts / sizes[:, :, None]
    return Program(layout, targets, facts, np.array(is_equation, dtype=bool), size[:, None] / sizes, len(layout.zero))


@dataclass(frozen=True)
class Solution:
    shortfall: float
    coefficients: Array
    weights: list[Array]  # for each program, by sample and fact


def solve(
    programs: Sequence[Program],
    spend: Callable[[float], None],
    sizes: Array | None = None,
    gains: Array | None = None,
    prices: Array | None = None,
) -> Solution | None:
    """The least shortfall. Beside it count the coefficients' sizes, less their gains, or the prices of the facts."""
    import clarabel
    from scipy import sparse

    count = programs[0].targets.shape[1] - 1
    shared, own, right, cones, costs = [], [], [], [], []
    for one in programs:
        (samples, facts, _), n, signed = one.facts.shape, len(one.layout.vectors), len(one.layout.signed)
        bounds = -np.eye(facts)[~one.is_equation]
        lifted = np.concatenate([np.zeros(one.zero), np.ones(signed), _is_diagonal(n), np.zeros(len(bounds))])
        for targets, weighted in zip(one.targets, one.facts, strict=True):
            padded = np.hstack([targets, np.zeros((count + 1, len(bounds)))])
            shared.append(np.vstack([-lifted, -padded[1:], np.zeros((count, len(lifted)))]).T)
            own.append(sparse.csr_array(np.vstack([weighted.T, bounds])))
            right.append(padded[0])
            cones += [clarabel.ZeroConeT(one.zero), clarabel.NonnegativeConeT(signed)]
            cones += [*[clarabel.PSDTriangleConeT(n)] * bool(n), clarabel.NonnegativeConeT(len(bounds))]
            costs.append((_LEAST if prices is None else prices) * ~one.is_equation / samples)
    # The shortfall is not negative, and each coefficient lies within its size.
    unit = np.eye(count)
    limits = sparse.block_diag([sparse.coo_matrix([[-1.0]]), np.block([[unit, -unit], [-unit, -unit]])])
    matrix = sparse.bmat([[sparse.csr_array(np.vstack(shared)), sparse.block_diag(own)], [limits, None]], format="csc")
    right += [np.zeros(1 + 2 * count)]
    cones.append(clarabel.NonnegativeConeT(1 + 2 * count))
    aims = [np.zeros(count) if gains is None else -gains, np.full(count, _LEAST) if sizes is None else sizes, *costs]
    cost = np.concatenate([[1.0], *(aim / _PENALTY for aim in aims)])
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter, settings.max_threads = False, 60, 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10
    matrix.eliminate_zeros()
    flat = sparse.csc_array((len(cost), len(cost)))
    found = clarabel.DefaultSolver(flat, cost, matrix, np.concatenate(right), cones, settings).solve()
    spend(2e6 + found.iterations * (100 * matrix.nnz + 1000 * matrix.shape[0]))
    x = np.array(found.x)
    if "Infeasible" in str(found.status) or not found.r_prim < 1e-6 or not np.isfinite(x).all():
        return None
    ends = np.cumsum([one.facts.shape[0] * one.facts.shape[1] for one in programs])
    parts = zip(np.split(x[1 + 2 * count :], ends[:-1]), programs, strict=True)
    weights = [part.reshape(one.facts.shape[:2]) for part, one in parts]
    # It stalls short of its tolerance where a bound is tight, so the shortfall is given the benefit of the gap.
    return Solution(x[0] - abs(found.obj_val - found.obj_val_dual), x[1 : 1 + count], weights)


class Judge:
    """Says whether a program has a solution. The first that it sees is the widest, and shows how noisy they are."""

    def __init__(self) -> None:
        self.tolerance = 0.0

    def __call__(self, found: Solution | None) -> bool:
        if found is not None and not self.tolerance:
            self.tolerance = float(np.clip(10 * found.shortfall, _QUIET, _NOISY))
        return found is not None and found.shortfall < self.tolerance
