"""Counts what the search has covered, and keeps the instances that deserve a closer look."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lemmata.numerics import Array
from lemmata.theorems import Instance, Kind, Term

from .batch import Batch
from .screen import HOLDS, OUTSIDE, UNRESOLVED, Screened
from .space import Integers, Space


@dataclass(frozen=True)
class Lead:
    """One instance of a batch, not yet made exact."""

    batch: Batch
    swept: Integers
    score: float
    counted: bool = True  # it is among the admissible instances already

    def instance(self) -> Instance | None:
        return self.batch.instance(0, self.swept)


def lead(screened: Screened, row: int, lane: int) -> Lead:
    batch, counted = screened.batch.select(np.array([lane])), screened.seen[row, lane] >= HOLDS
    return Lead(batch, screened.sweep[row], float(screened.score[row, lane]), bool(counted))


@dataclass
class Tally:
    space: Space
    tried: int = 0
    admissible: int = 0  # met the hypotheses, and the conclusion was evaluated
    unresolved: int = 0  # may have met them, but floats could not tell the conclusion
    rejected: Counter[Term] = field(default_factory=Counter)
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    nonzero: set[str] = field(default_factory=set)  # the variables that were not 0 in some admissible instance
    closest: list[Lead] = field(default_factory=list)
    _known: dict[Any, Array] = field(default_factory=dict)

    def new_lanes(self, batch: Batch, sweep: list[Integers]) -> Batch:
        """The lanes that have not been tried, so that no instance is counted twice."""
        fingerprint = np.zeros(batch.lanes)
        with np.errstate(all="ignore"):
            for position, x in enumerate(batch.values[name] for name in batch.space.free):
                rows = x.reshape(-1, x.shape[-1])
                fingerprint += np.sin(np.arange(1, len(rows) + 1) ** 1.5 + 7.3 * position) @ rows
        marks, first = np.unique(fingerprint, return_index=True)
        key = (*batch.fixed.items(), *sweep[-1].items())
        known = self._known.get(key, np.zeros(0))
        places = np.searchsorted(known, marks)
        new = known.take(places, mode="clip") != marks if len(known) else np.ones(len(marks), dtype=bool)
        if len(known) < 200_000:
            self._known[key] = np.insert(known, places[new], marks[new])
        return batch if new.sum() == batch.lanes else batch.select(np.sort(first[new]))

    def cover(self, integers: Integers) -> None:
        for name, value in integers.items():
            low, high = self.ranges.get(name, (value, value))
            self.ranges[name] = min(low, value), max(high, value)

    def _cover_free(self, batch: Batch, lanes: Array) -> None:
        """Notes which free variables are not 0 in these lanes, and the ranges of the integers among them."""
        for name, x in self.space.free.items():
            if name not in self.nonzero and ((batch.values[name] != 0) & lanes).any():
                self.nonzero.add(name)
            if x.type.kind is Kind.INTEGER:
                values = np.broadcast_to(batch.values[name], lanes.shape)[lanes]
                self.cover({name: int(values.min())})
                self.cover({name: int(values.max())})

    def add(self, screened: Screened, keep: int) -> None:
        """Counts a screened batch, and keeps the `keep` instances with the least margins so far."""
        seen, evaluated = screened.seen, screened.seen >= HOLDS
        self.tried += int(((seen != OUTSIDE) | np.isfinite(screened.score)).sum())
        self.admissible += int(evaluated.sum())
        self.unresolved += int((seen == UNRESOLVED).sum())
        self.rejected.update(screened.rejected)
        for row in np.flatnonzero(evaluated.any(axis=1)):
            self.cover(screened.batch.fixed | screened.sweep[row])
        if evaluated.any():
            self._cover_free(screened.batch, evaluated.any(axis=0))
        margins = np.where(seen == HOLDS, screened.score, np.inf).ravel()
        # Two from a batch at most, so that the closest calls are not all one point.
        for place in np.argpartition(margins, min(1, len(margins) - 1))[:2]:
            if np.isfinite(margins[place]):
                self.closest.append(lead(screened, *divmod(int(place), seen.shape[1])))
        self.closest = sorted(self.closest, key=lambda close: close.score)[:keep]
