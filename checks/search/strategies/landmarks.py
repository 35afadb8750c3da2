"""Follows the arrays that people try first, such as the identity, to sizes and steps that random draws never reach."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from lemmata.numerics import Array

from ..batch import Batch
from ..population import Site
from ..screen import FAILS, HOLDS, screen
from ..space import Space
from ..state import Arena
from .growth import grown

# Entries from their places: i for a vector, i and j for a matrix.
_PATTERNS: tuple[tuple[Callable[..., Array | float], ...], ...] = (
    (lambda: 1, lambda: 1 / 16),
    (lambda i: 1, lambda i: i == 0, lambda i: i + 1, lambda i: (-1) ** i, lambda i: 1 / (i + 1), lambda i: i % 2),
    (
        *(lambda i, j: i == j, lambda i, j: 1, lambda i, j: i == 0, lambda i, j: j == 0, lambda i, j: i >= j),
        *(lambda i, j: j == i + 1, lambda i, j: (i == j) * (i + 1), lambda i, j: (i == j) / (i + 1)),
        *(lambda i, j: (i == j) * 2 - (abs(i - j) == 1), lambda i, j: (i == j) * 1 - (j == i + 1)),
        lambda i, j: np.where(np.bitwise_count(i & j) % 2, -1, 1),
    ),
)
_SCALES = (1, 2, 1 / 2, 1, 1)
_ENTRIES = 20_000  # of all the lanes that go on to the next length
_LANES, _FIRST, _TIE = 99, 8, 1e-7


def first_picks(space: Space) -> Array:
    """A pattern for each variable in each lane. The first lanes give all variables of a kind the same one."""
    picks = np.random.default_rng(0).integers(0, 330, (len(space.free), _LANES if space.free else 1))
    picks[:, : _LANES // 3] = np.arange(picks.shape[1])[: _LANES // 3]
    return picks


def patterned(space: Space, site: Site, picks: Array) -> Batch:
    parameters = {}
    for (name, shape), own in zip((space.shapes(site.fixed) or {}).items(), picks, strict=True):
        patterns, places = _PATTERNS[len(shape)], np.indices(shape)
        shown = (divmod(pick, len(patterns)) for pick in own)
        lanes = [
            np.broadcast_to(patterns[which](*places), shape) * _SCALES[turn % len(_SCALES)] for turn, which in shown
        ]
        parameters[name] = np.stack(lanes, axis=-1, dtype=float).clip(*space.boxes.get(name, (-np.inf, np.inf)))
    return Batch(space, site.fixed, {name: x.sort for name, x in space.free.items()}, parameters)


def directions(space: Space) -> list[tuple[str, ...]]:
    """The integers that grow together: all the sizes, and then each by itself."""
    each = [tuple(space.sizes), *((name,) for name in (*space.fixed, *space.swept))]
    return [names for names in dict.fromkeys(each) if names]


@dataclass(frozen=True)
class _Trail:
    """Choices of a pattern for each variable, one in each lane, and the integers that grow."""

    arena: Arena
    base: Site
    names: tuple[str, ...]
    picks: Array  # by variable and lane

    def site(self, length: int) -> Site | None:
        arena, base = self.arena, self.base
        if self.names[0] in base.fixed:
            site = grown(arena, base, self.names, length)
        else:
            # As a fixed integer, it lets a long sum be evaluated at once.
            others = {name: k for name, k in base.sweep[0].items() if name not in self.names}
            site = replace(base, fixed=base.fixed | dict.fromkeys(self.names, length), sweep=[others])
        return site if site and max(site.entries, length) <= arena.effort.size**2 / 4 else None

    def at(self, length: int) -> tuple[Site, Batch] | None:
        site = self.site(length)
        return None if site is None else (site, patterned(self.arena.space, site, self.picks))

    def margins(self, length: int) -> Array:
        """Negative where a lane clearly fails, and NaN where floats cannot tell or the hypotheses are not met."""
        if (found := self.at(length)) is None:
            return np.full(self.picks.shape[1], np.nan)
        site, batch = found
        screened = screen(batch, site.sweep, self.arena.budget.share(self.arena.effort.work / 40))
        self.arena.budget.spend(1_000_000 + 100 * site.entries * batch.lanes)
        judged = (screened.seen == HOLDS) | (screened.seen == FAILS)
        scores = np.where(abs(screened.score) > _TIE, screened.score, _TIE)
        return np.broadcast_to(np.fmin.reduce(np.where(judged, scores, np.nan), axis=0), self.picks.shape[1:])

    def only(self, lanes: Array) -> _Trail:
        return replace(self, picks=self.picks[:, lanes])


def _certify(trail: _Trail, holding: int, failing: int) -> None:
    """Takes one lane to the kernel, at the least length at which it fails."""
    while failing - holding > 1:
        middle = (holding + failing) // 2
        holding, failing = (holding, middle) if trail.margins(middle)[0] < 0 else (middle, failing)
    if found := trail.at(failing):
        trail.arena.visit(*found)


def _follow(trail: _Trail) -> Iterator[None]:
    """Doubles the length, with ever fewer of the lanes whose margin falls."""
    length, before = _FIRST, trail.margins(_FIRST)
    while len(before):
        yield
        sites = ((n, own) for n in (2 * length, 3 * length // 2, 9 * length // 8) if (own := trail.site(n)))
        longer, site = next(sites, (0, None))
        if site is None:
            return
        now = trail.margins(longer)
        if (failing := np.flatnonzero((now < 0) & ~(before < 0))).size:
            _certify(trail.only(failing[[now[failing].argmin()]]), length, longer)
        # Lanes with one margin mostly differ only by a scale that does not matter.
        distinct = np.sort(np.unique(now.round(9), return_index=True)[1])
        falling = distinct[((now > 0) & (now < 0.995 * before))[distinct]]
        kept = falling[np.argsort((2 * now - before)[falling], kind="stable")][: max(3, _ENTRIES // (site.entries + 1))]
        trail, length, before = trail.only(kept), longer, now[kept]


def landmarks(arena: Arena) -> Iterator[None]:
    space = arena.space
    if arena.exact_only or arena.statement.random:
        return
    base = min(arena.sites, key=lambda site: site.entries)
    for names in directions(space):
        yield from _follow(_Trail(arena, base, names, first_picks(space)))
