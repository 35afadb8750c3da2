"""Chooses the values of a constant to try: outwards until the verdict changes, and then inwards by bisection."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from lemmata.numerics.convex import simplest
from lemmata.theorems import ClaimError, Statement, restated, statement_table

from ..execution.pools import interruptibly
from ..explain.stored_point import witness_values
from .constants import first_value
from .trials import Trials

_MOST_CHECKS = 90


def _pushed(statement: Statement, start: dict[str, Any], name: str, limit: float) -> list[tuple[float, dict[str, Any]]]:
    from .optimise_witness import pushed

    return list(pushed(statement, start, name, limit))


class Bisection:
    """Closes in on the edge between a violated value, called `bad`, and a true one, called `good`."""

    def __init__(self, trials: Trials, tolerance: Fraction) -> None:
        self.trials, self.tolerance, self.whole = trials, tolerance, False
        self.start = first_value(trials.claim, trials.name)
        try:
            trials.variant(Fraction(1, 3))
        except ClaimError:
            # It is a size, an index or the end of a range.
            self.whole, self.tolerance = True, max(Fraction(1), tolerance)

    def close_in(self, thorough: bool) -> None:
        """A better witness may break every value that held, and then there is a new side to find."""
        self.trials.thorough = thorough
        while self.trials.checks < _MOST_CHECKS and self._bracket():
            self._narrow()
            if self.trials.ends():
                return

    def _outwards(self) -> Iterator[Fraction]:
        start, unit = self.start, abs(self.start) or Fraction(1)
        yield start
        for factor in (2, 8, 1000, 10**6):
            values = (start * factor, start / factor) if start else (unit * factor / 2, -unit * factor / 2)
            yield from (Fraction(round(value)) if self.whole else value for value in values)
        yield from (Fraction(0), -start, -1000 * start)

    def _bracket(self) -> tuple[Fraction, Fraction] | None:
        for value in self._outwards():
            if self.trials.ends():
                break
            self.trials.probe(value)
        return self.trials.ends()

    def _middle(self, one: Fraction, other: Fraction) -> Fraction:
        """The plainest number in the middle third."""
        value = simplest(*sorted(((2 * one + other) / 3, (one + 2 * other) / 3)))
        return Fraction(round(value)) if self.whole else value

    def beside(self, end: Fraction, other: Fraction, reach: Fraction | None = None) -> Fraction:
        """A short decimal within the tolerance of one end, towards the other."""
        step = (reach or self.tolerance) * (1 if other > end else -1)
        return end + int(step) if self.whole else round(end + step / 2, 1 - math.floor(math.log10(abs(step))))

    def _stretch(self, bad: Fraction, limit: Fraction) -> Fraction:
        """A witness mostly breaks nearby values too, which the kernel can tell with no search."""
        result, reached = self.trials.results[bad], bad
        values = witness_values(result)
        resolution = 1 if self.whole else self.tolerance / 8
        while abs(limit - reached) > resolution:
            value = self._middle(reached, limit)
            if self.trials.breaks(value, values, result.certificate):
                reached = value
            else:
                limit = value
        return reached if reached != bad and self.trials.adopt(reached, values, result) else bad

    def _push(self, bad: Fraction, limit: Fraction) -> None:
        """Optimises the witness with the constant as a variable, and adopts the first point that gains ground."""
        trials, name = self.trials, self.trials.name
        result, statement = trials.results[bad], trials.claim.statement
        lets = {header: text for header, text in statement.lets.items() if header != name}
        variables = statement_table(statement)["for"] | {name: "real"}
        with contextlib.suppress(ClaimError):
            freed = restated(trials.claim, let=lets, example=[], proof={}, **{"for": variables}).statement
            start = witness_values(result) | {name: bad}
            for far, values in interruptibly(trials.subject, _pushed, freed, start, name, float(limit)) or ():
                value = self.beside(Fraction(far), bad, self.tolerance / 2)
                is_gain = (value - bad) / (limit - bad) > 0 and abs(value - bad) > self.tolerance / 4
                if is_gain and trials.adopt(value, values, result):
                    return

    def _advance(self, bad: Fraction, limit: Fraction) -> None:
        reached = self._stretch(bad, limit)
        if not self.whole:
            self._push(reached, limit)

    def _open_gap(self, bad: Fraction, good: Fraction) -> tuple[Fraction, Fraction] | None:
        """Values with no verdict may lie between the two sides. Each side then closes in on them."""
        inner = sorted((v for v in self.trials.results if (v - bad) * (good - v) > 0), key=lambda v: abs(v - bad))
        gaps = [(bad, inner[0]), (inner[-1], good)] if inner else [(bad, good)]
        # A little inside the tolerance, so that the two sides are within it in floats too.
        least = self.tolerance if self.whole else self.tolerance * 9 / 10
        least = max(least, abs(inner[0] - inner[-1]) / 8) if inner else least
        return next((gap for gap in gaps if abs(gap[0] - gap[1]) > least), None)

    def _narrow(self) -> None:
        """Shrinks the bracket to the tolerance. Each new witness is first taken as far as it goes, with no check."""
        trials = self.trials
        stretched: set[Fraction] = set()
        stood: dict[Fraction, int] = {}  # for how many bisections in a row each end has stayed
        hoped = False
        while trials.checks < _MOST_CHECKS and (ends := trials.ends()):
            bad, good = ends
            if trials.thorough and good in trials.doubted:
                trials.probe(good)
                continue
            if (gap := self._open_gap(bad, good)) is None:
                return
            near, far = gap
            if near == bad and bad not in stretched:
                best = self._farthest(bad, far, stretched)
                if not hoped and best != bad and abs(best - far) > self.tolerance:
                    # The witness may be the worst there is. One check settles that.
                    hoped = True
                    trials.probe(self.beside(best, far))
                continue
            stood, hoped = {end: stood.get(end, 0) + 1 for end in gap}, False
            before = len(trials.results)
            trials.probe(self._inside(near, far, stood))
            if len(trials.results) == before:
                return

    def _farthest(self, bad: Fraction, limit: Fraction, stretched: set[Fraction]) -> Fraction:
        """Takes a witness towards the limit, and adds to `stretched` the values whose witnesses need no more of that.

        Returns the nearest of them to the limit, or `bad` if the limit has been broken too.
        """
        stretched.add(bad)
        self._advance(bad, limit)
        if self.trials.results[limit].verdict == "violated":
            return bad  # the new witness has further to go
        stretched |= set(self.trials.having("violated"))
        return min(stretched, key=lambda value: abs(value - limit))

    def _inside(self, near: Fraction, far: Fraction, stood: dict[Fraction, int]) -> Fraction:
        """The next value to try. If one side keeps creeping up on the other's end, that may be the edge itself."""
        if stood[near] == 3:
            return self.beside(near, far)
        if stood[far] == 3:
            return self.beside(far, near)
        return self._middle(near, far)
