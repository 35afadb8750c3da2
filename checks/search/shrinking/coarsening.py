"""Rounds failing instances in many ways at once, in floats, so that the kernel starts from plain numbers."""

from __future__ import annotations

from dataclasses import replace
from typing import Protocol

import numpy as np

from lemmata.numerics import Array, Budget

from ...records.options import Effort
from ..batch import Batch
from ..sampling import Sampler
from ..screen import FAILS, screen
from ..tally import Lead

_TOPS = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50, 100, 200, 500, 1e3, 3e3, 1e4, 1e5, 1e6, 1e8])


class Search(Protocol):
    """What rounding needs of a search."""

    effort: Effort
    rng: np.random.Generator
    sampler: Sampler
    budget: Budget


def _largest(x: Array) -> Array:
    size: Array = abs(x).reshape(-1, x.shape[-1]).max(axis=0)
    return np.where(size > 0, size, 1)


def _rounded(batch: Batch, top: Array, way: Array) -> Batch:
    """Each lane on a grid of 1/top, as integers up to top (each array alone, or all together), or to its digits."""
    arrays = {name: x for name, x in batch.parameters.items() if x.ndim > 1} or batch.parameters
    together, parameters = np.max([*map(_largest, arrays.values())], axis=0), {}
    for name, x in batch.parameters.items():
        with np.errstate(all="ignore"):
            digits = np.ceil(np.log10(top + 1)) - 1 - np.floor(np.log10(np.where(x == 0, 1, abs(x))))
            unit = 10.0 ** abs(digits)
            significant = np.where(digits >= 0, np.rint(x * unit) / unit, np.rint(x / unit) * unit)
            whole = [np.rint(x * top / size) if name in arrays else significant for size in (_largest(x), together)]
            parameters[name] = np.choose(way, [np.rint(x * top) / top, *whole, significant])
    return replace(batch, parameters=parameters)


def _failing(arena: Search, batch: Batch, suspect: Lead) -> Array:
    """The lanes that fail by a fair share of the suspect's margin."""
    screened = screen(batch, [suspect.swept], arena.budget.share(arena.effort.work / 20))
    arena.budget.spend(1_000_000 + 100 * sum(x.size for x in batch.parameters.values()))
    return np.flatnonzero((screened.seen[0] == FAILS) & (screened.score[0] < max(-1e-7, suspect.score / 100)))


def rounder(arena: Search, suspect: Lead, work: float = 0) -> Lead:
    """The coarsest rounding that floats still see fail. With `work`, it wanders among failures to find one."""
    walkers, tops, end = suspect.batch, _TOPS, arena.budget.spent + work
    if suspect.score > -1e-9 or not walkers.parameters:
        return suspect
    best, copies = suspect, int(np.clip(200 // sum(x.size for x in walkers.parameters.values()), 1, 8)) if work else 1
    while len(tops):
        top = np.repeat(tops, 4 * copies * len(_TOPS) // len(tops))
        rounded = _rounded(walkers.select(arena.rng.integers(0, walkers.lanes, len(top))), top, np.arange(len(top)) % 4)
        if len(failing := _failing(arena, rounded, suspect)):
            best, tops = replace(suspect, batch=rounded.select(failing[:1])), tops[tops < top[failing[0]]]
        if arena.budget.spent >= end:
            break
        children = arena.sampler.offspring(walkers, len(top))
        if len(failing := _failing(arena, children, suspect)):
            walkers = children.select(failing).join(walkers.select(np.arange(min(walkers.lanes, 8))))
    return best
