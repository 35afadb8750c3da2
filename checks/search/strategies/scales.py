"""Follows the margin to scales that no float can hold, in mpmath, and takes the lowest point to the kernel."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
from flint import fmpq

from lemmata.numerics import Precise
from lemmata.theorems import Instance

from ..screen import margin_at
from ..state import Arena
from .rounds import in_turn

_PRECISE = Precise(50)
_EXPONENTS = [6, 12, 20, 50, 150, 400, 1000, 3000]


def _scaled(instance: Instance, powers: dict[str, int], exponent: int) -> Instance:
    scaled = dict(instance)
    for name, power in powers.items():
        if isinstance(value := instance[name], np.ndarray):
            scaled[name] = np.asarray(value * fmpq(10) ** (power * exponent), dtype=object)
        elif isinstance(value, int):
            scaled[name] = value * 10 ** min(abs(power) * exponent, 400)
    return scaled


def _margin(arena: Arena, instance: Instance) -> float:
    margin = margin_at(arena.statement, instance, _PRECISE, arena.budget.share(2e7))
    arena.budget.spend(200_000)
    return 2.0 if np.isnan(margin) else margin


def _lowest(arena: Arena, instance: Instance, powers: dict[str, int]) -> int:
    """The exponent with the lowest margin: the best of a coarse grid, refined by halving."""
    margins = {exponent: _margin(arena, _scaled(instance, powers, exponent)) for exponent in _EXPONENTS}
    best = min(margins, key=margins.__getitem__)
    if not 1e-40 < margins[best] < min(1.125, margins[_EXPONENTS[0]]):
        # mpmath sees only ties, or a failure already. The kernel sees further.
        return best if margins[best] < 0 else int(arena.rng.choice(_EXPONENTS))
    step = best // 2
    while step and margins[best] > 0:
        for exponent in (best - step, min(best + step, _EXPONENTS[-1])):
            margins[exponent] = _margin(arena, _scaled(instance, powers, exponent))
        best, step = min(margins, key=margins.__getitem__), step // 2
    return best


def extremes(arena: Arena) -> Iterator[None]:
    """Scales the variables of small instances far up or down, and takes the results to the kernel."""
    scalable = [name for name, x in arena.space.free.items() if x.sort not in ("unit", "simplex", "orthogonal")]
    if not scalable or arena.exact_only:
        return
    small = ((turn, site) for turn, site in in_turn(arena) if site in arena.sites[:4])
    for turn, site in itertools.islice(small, 20 * arena.effort.confirmed):
        families = arena.sampler.families(site.fixed, narrow=False)
        swept = site.sweep[int(arena.rng.random() ** 3 * len(site.sweep))]
        instance = arena.sampler.fresh(site.fixed, families, 1, simple=turn % 2 == 0).instance(0, swept)
        arena.budget.spend(1_000_000)
        if instance is not None:
            choices = np.array([0, 1, 1, -1] if scalable[1:] else [1]) * arena.rng.choice([-1, 1])
            powers = {name: int(arena.rng.choice(choices)) for name in scalable}
            arena.try_instance(_scaled(instance, powers, _lowest(arena, instance, powers)))
        yield
