"""The best instances seen at one choice of the sizes, from which the next are bred."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from lemmata.numerics import Array

from .batch import Batch
from .screen import FAILS, Screened
from .space import Integers

_PARENTS = 24
_TIE = 1e-9
# Rounds without progress after which a population starts afresh.
_PATIENCE = 8


@dataclass(eq=False)
class Site:
    """One choice of the fixed integers."""

    fixed: Integers
    sweep: list[Integers]
    entries: int
    parents: Batch | None = None
    scores: Array = field(default_factory=lambda: np.full(1, np.inf))
    best: float = np.inf  # the lowest margin short of a tie, and
    best_at: Integers = field(default_factory=dict)  # the swept integers that gave it
    starts: int = 0  # lanes for a descent, once that is known
    _stalled: int = 0

    @property
    def lanes(self) -> int:
        latest = max((abs(k) for swept in self.sweep for k in swept.values()), default=0)
        return int(np.clip(60_000 // max(self.entries * max(1, latest // 32), 1), 8, 4096))

    def learn(self, screened: Screened) -> None:
        """Ties lead nowhere, and a float failure that the kernel dismissed would only breed rounding error."""
        table = np.where((screened.seen == FAILS) | (screened.score < _TIE), 1.2, screened.score)
        scores, batch = table.min(axis=0), screened.batch
        if scores.min() < self.best:
            self.best, self.best_at = float(scores.min()), screened.sweep[int(table.min(axis=1).argmin())]
        self._stalled = 0 if scores.min() < 0.97 * self.scores[0] else self._stalled + 1
        if self._stalled > _PATIENCE or self.scores[0] < 100 * _TIE:
            # It sits in a local minimum, or on the way to a case of equality.
            self.parents, self.scores, self._stalled = None, np.full(1, np.inf), 0
            return
        best = np.argpartition(scores, min(_PARENTS, len(scores) - 1))[:_PARENTS]
        batch, scores = batch.select(best), scores[best]
        if self.parents is not None and self.parents.is_like(batch):
            batch, scores = self.parents.join(batch), np.concatenate([self.scores, scores])
        elif self.scores[0] < scores.min():
            return
        best = np.argsort(scores)[:_PARENTS]
        self.parents, self.scores = batch.select(best), scores[best]
