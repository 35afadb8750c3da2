"""Before a claim is called supported: goes to the sizes and steps that its own numbers and its margins point to."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lemmata.numerics import FALSE, NO_VALUE, TRUE, Array, Estimator, ExhaustedError, Scope, Value, faults_of
from lemmata.theorems import MAX_RUNS, Term, bare, infinity_sign, is_apply

from ..batch import Batch
from ..population import Site
from ..referee import Doubt
from ..screen import FLOATS, margin_of
from ..space import Integers
from ..state import Arena
from ..strategies.growth import grown
from ..strategies.landmarks import directions, first_picks, patterned
from .extrapolation import POINTS, doublings_to_zero, heads_below_zero

_LANES, _TIE = 44, 1e-7
_ENTRIES, _MOST_ENTRIES = 50_000, 1_000_000  # of all the lanes together, and of one
_LONGEST = 2**40
_SETTLED = 16  # before this length, a margin that does not fall may still begin to
_FAR = 5  # doublings
_LEAST_SHARE = 6e7  # a few hundred steps
_LEAST_WORK = 2e9  # for a trend that points to a failure, at any effort


class _CapError(Exception):
    """The work, or a limit on sizes, steps or outcomes, does not allow this length."""


def _early(site: Site) -> Integers:
    """Swept integers for a ray along which they stay fixed. At step 0 most claims are a tie."""
    return min(site.sweep, key=lambda swept: sum(abs(k - 2) for k in swept.values()))


def _relative_margin(value: Value) -> Array:
    """At least 0 where a condition holds, -1 where it fails, and NaN where floats cannot tell."""
    margin = margin_of(value)
    return np.where(value.data == TRUE, np.maximum(margin, 0), np.where(value.data == FALSE, -1, np.nan))


def _gap(evaluator: Estimator, inequality: Term, scope: Scope) -> Array:
    """The greater side minus the lesser, in the entry where that is least."""
    left, right = (evaluator.value(side, scope).data for side in inequality.parts)
    gap = right - left if inequality.op in ("lt", "le") else left - right
    least: Array = gap.min(axis=tuple(range(gap.ndim - 1)), initial=np.inf)
    return least


class _Ray:
    """Some instances whose `names` grow together: plain patterns, or else the lanes of `drawn`."""

    def __init__(self, arena: Arena, base: Site, names: tuple[str, ...], drawn: Batch | None = None) -> None:
        self.arena, self.base, self.names, self.drawn = arena, base, names, drawn
        self.picks = first_picks(arena.space)[:, :_LANES]
        self.lanes = np.arange(drawn.lanes if drawn else self.picks.shape[1])
        self.is_step = names[0] not in base.fixed
        # One run of the sequences then serves every step, so no lane is dropped.
        self.shares_run = self.is_step and bool(arena.statement.sequences)
        self._evaluator: Estimator | None = None
        self._undefined = np.zeros(0, dtype=int)  # the lanes whose conclusion had no value at the latest length

    def integers(self, length: int) -> Integers:
        return self.base.fixed | _early(self.base) | dict.fromkeys(self.names, length)

    def at(self, length: int) -> tuple[Batch, Integers] | None:
        """None where the hypotheses rule this length out."""
        arena = self.arena
        if self.is_step:
            site, swept = self.base, _early(self.base) | dict.fromkeys(self.names, length)
        elif (larger := grown(arena, self.base, self.names, length)) is not None:
            site, swept = larger, _early(larger)
        elif length > 64 and arena.space.admits(self.integers(length)):
            raise _CapError
        else:
            return None
        if site.entries > _MOST_ENTRIES:
            raise _CapError
        arena.budget.spend(500_000 + 100 * site.entries * len(self.lanes))
        batch = self.drawn.select(self.lanes) if self.drawn else patterned(arena.space, site, self.picks[:, self.lanes])
        return batch, swept

    def _estimator(self, batch: Batch, swept: Integers) -> Estimator:
        """The same one for every length if they share a run, and otherwise a new one."""
        if self._evaluator is None or not self.shares_run:
            # As a variable, an integer lets a long sum be evaluated at once.
            integers = batch.fixed if self.shares_run else batch.fixed | swept
            sequences = self.arena.statement.sequences
            self._evaluator = Estimator(FLOATS, sequences, batch.values | integers, self.arena.budget.share())
            self._evaluator.most_runs = MAX_RUNS
        return self._evaluator

    def margins(self, length: int, deadline: float) -> Array:
        """A row for the relative margin, and one for the plain gap of each inequality; a column for each lane.

        A failure has the relative margin -1. It is NaN outside the hypotheses, and where floats cannot tell.
        """
        statement = self.arena.statement
        inequalities = [part for part in statement.conclusions if _is_inequality(part)]
        unknown = np.full((1 + len(inequalities), len(self.lanes)), np.nan)
        self._undefined = self._undefined[:0]
        if self.arena.work > deadline:
            raise _CapError
        if (found := self.at(length)) is None:
            return unknown
        batch, swept = found
        with FLOATS.active():
            evaluator = self._estimator(batch, swept)
            evaluator.budget.allowance = evaluator.budget.spent + deadline - self.arena.work
            evaluator.doubts = []
            scope = evaluator.scope(swept if self.shares_run else {})
            try:
                met = np.ones(len(self.lanes), dtype=bool)
                for value in (evaluator.value(hypothesis, scope) for hypothesis in batch.hypotheses):
                    met &= (faults_of(value) == 0) & (value.data == TRUE)
                if not met.any():
                    return unknown
                value = evaluator.value(statement.then, scope)
                if value.lost and evaluator.doubts:
                    raise _CapError
                self._undefined = np.flatnonzero(met & (faults_of(value) >= NO_VALUE))
                rows = [_relative_margin(value), *(_gap(evaluator, part, scope) for part in inequalities)]
            except ExhaustedError:
                self._evaluator = None
                raise _CapError from None
        return np.array([np.where(met & (faults_of(value) == 0), row, unknown[0]) for row in rows])

    def keep(self, wanted: Array, length: int) -> Array:
        """Drops the other lanes, and more if they are large. Returns the places of those that stay."""
        if self.shares_run:
            return np.arange(len(self.lanes))
        shapes = self.arena.space.shapes(self.integers(length)) or {}
        entries = max(length, sum(int(np.prod(shape)) for shape in shapes.values()))
        kept = wanted[: max(2, _ENTRIES // entries)]
        self.lanes = self.lanes[kept]
        return kept

    def certify_undefined(self, length: int) -> None:
        """Takes to the kernel a lane whose conclusion had no value, at the length that was just evaluated."""
        found = self.at(length) if self._undefined.size else None
        if found and (instance := found[0].instance(int(self._undefined[0]), found[1])):
            self.arena.referee.consider(instance, suspected=False)

    def certify(self, margins: Array, holding: int, failing: int, deadline: float) -> None:
        """Takes a lane that fails to the kernel, at the least length that the work lets a bisection find."""
        lane = int(np.flatnonzero(margins[0] < 0)[0])
        if not self.shares_run:
            self.lanes, lane = self.lanes[[lane]], 0
        with contextlib.suppress(_CapError):
            while failing - holding > 1:
                middle = (holding + failing) // 2
                fails = self.margins(middle, deadline)[0, lane] < 0
                holding, failing = (holding, middle) if fails else (middle, failing)
        if (found := self.at(failing)) and (instance := found[0].instance(lane, found[1])):
            self.arena.referee.consider(instance, suspected=True, fails_in_floats=True)


def _is_inequality(part: Term) -> bool:
    return is_apply(part, "lt", "le", "gt", "ge") and not any(infinity_sign(bare(side)) for side in part.parts)


def _bases(arena: Arena) -> list[Site]:
    """The smallest site, and the smallest without a size of 1, at which there may be nothing to draw or to mix."""
    sites = sorted(arena.sites, key=lambda site: site.entries)
    return list(dict.fromkeys([sites[0], *[site for site in sites if min(site.fixed.values(), default=2) > 1][:1]]))


def _rays(arena: Arena) -> Iterator[_Ray]:
    bases, closest = _bases(arena), min(arena.sites, key=lambda site: site.best)
    for names in reversed(directions(arena.space)):
        for base in bases[:1] if set(names) >= set(arena.space.fixed) else bases:
            yield _Ray(arena, base, names)
        if names[0] not in closest.fixed and closest.parents is not None and closest.parents.parameters:
            yield _Ray(arena, replace(closest, sweep=[closest.best_at]), names, closest.parents)


def _follow(ray: _Ray, share: float, more: float) -> Doubt | None:
    """Doubles the length while a margin falls. One that heads for a failure gets `more` work than its share."""
    arena, history = ray.arena, list[Array]()
    start, length, heading, least = arena.work, 1, np.zeros((1, 1), dtype=bool), np.inf
    with contextlib.suppress(_CapError):
        while length <= _LONGEST:
            margins = ray.margins(length, start + (more if heading.any() else share))
            if (margins[0] < 0).any():
                ray.certify(margins, length // 2, length, arena.work + more / 4)
                return None
            history = [*history[1 - POINTS :], np.where(margins[0] > _TIE, margins, np.nan)]
            if not arena.space.free and np.isfinite(margins[0]).any():
                arena.tally.cover(ray.integers(length))
            if len(history) == POINTS:
                heading = heads_below_zero(np.array(history))
            if length >= _SETTLED and np.isfinite(history[-2]).any():
                least = np.fmin.reduce(history[-1][0], initial=least)
                falling = (history[-1] < history[-2]).any(axis=0)
                if not falling.any():
                    return None
                order = np.lexsort((history[-1][0], ~heading.any(axis=0)))
                kept = ray.keep(order[falling[order]], 2 * length)
                history, heading = [past[:, kept] for past in history], heading[:, kept]
            elif length >= arena.effort.steps:
                return None
            length *= 2
    return _beyond(ray, length // 2, np.array(history), heading, least) if heading.any() else None


def _beyond(ray: _Ray, reached: int, history: Array, heading: Array, least: float) -> Doubt | None:
    """Of the series that were `heading` for a failure when a cap stopped them. `least` is the least margin seen."""
    doublings, name = min(map(doublings_to_zero, history[:, heading].T)), ray.names[0]
    # A margin that is not the least may only be on its way to the others, unless its plain gap is about to close.
    is_least = least >= 0.9 * history[-1, 0, heading.any(axis=0)].min()
    if not is_least and (doublings > _FAR or not heading[1:].any()):
        return None
    if not ray.arena.space.admits(ray.integers(reached << max(doublings - 1, 0))):
        return None
    return Doubt(
        f"the search had to stop at {name} = {reached:,}, where the margin was falling steadily towards a failure",
        f"At that rate it would reach 0 by about {name} = {reached << doublings:.3g}. Try --effort deep, give such an "
        f"instance as an `example`, or bound {name} in a hypothesis.",
    )


def _visit_threshold(rays: list[_Ray], threshold: int, deadline: float) -> Doubt | None:
    """Looks at both sides of a size or a step at which the claim's own formulas change."""
    for ray in rays:
        lengths = [n for n in (threshold + 2, threshold + 1, threshold) if ray.arena.space.admits(ray.integers(n))]
        seen = False
        with contextlib.suppress(_CapError):
            for length in (*lengths, 2 * threshold + 2):
                if ((margins := ray.margins(length, deadline))[0] < 0).any():
                    ray.certify(margins, threshold - 2, length, deadline)
                    return None
                ray.certify_undefined(length)
                seen = True
        if lengths and not seen:
            return Doubt(
                f"the claim changes near {ray.names[0]} = {threshold:,}, which the search could not reach",
                "Try --effort deep, or check the claim with a smaller number there.",
            )
    return None


def reach(arena: Arena) -> None:
    """Ends at a violation, or at the first reason for doubt, which it leaves with the referee."""
    referee, space = arena.referee, arena.space
    if arena.exact_only or not arena.sites:
        return
    more = max(arena.effort.work, _LEAST_WORK)
    rays, deadline = list(_rays(arena)), arena.work + more

    def at_thresholds() -> Iterator[Doubt | None]:
        for threshold, names in space.thresholds.items():
            yield _visit_threshold([_Ray(arena, _bases(arena)[-1], (name,)) for name in names], threshold, deadline)

    # An expectation costs so much that a share would not show its trend.
    share = max((more / 4 if arena.statement.random else arena.effort.work / 8) / max(len(rays), 1), _LEAST_SHARE)
    trends = (_follow(ray, share, max(share, deadline - arena.work)) for ray in rays)
    for doubt in itertools.chain(at_thresholds(), trends):
        referee.doubt = referee.doubt or doubt
        if referee.violation or referee.suspect:
            return
