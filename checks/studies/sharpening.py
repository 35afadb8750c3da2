"""Finds the value of a constant at which a claim turns from true to false.

Each value tried is a claim of its own, and gets its verdict in the ordinary way. This module only chooses the values.
"""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real
from typing import Any

from lemmata.numerics import Evaluator, Precise
from lemmata.numerics.convex import simplest
from lemmata.theorems import (
    Claim,
    ClaimError,
    Kind,
    Let,
    Statement,
    checked_values,
    constant,
    did_you_mean,
    number,
    restated,
    statement_table,
)

from ..execution.calls import ENGINE_LOCK
from ..execution.pools import interruptibly, series
from ..execution.results import Result
from ..execution.runner import run
from ..explain.stored_point import witness_values
from ..kernel import verify
from ..records.options import Options
from ..records.stored_instances import with_values
from .closed_form_guess import closed_form

_TRUE = ("proved", "supported", "vacuous")
_MOST_CHECKS = 90


@dataclass(frozen=True)
class Probe:
    value: Fraction
    result: Result


@dataclass(frozen=True)
class Sharpened:
    """`violated` and `holding` are the nearest values on the two sides, and `proved` is the nearest with a proof."""

    claim: Claim
    constant: str
    tolerance: Fraction
    violated: Probe | None
    holding: Probe | None
    proved: Probe | None
    guess: str | None
    at_guess: Result | None
    probes: tuple[Probe, ...]

    @property
    def violated_at(self) -> Fraction | None:
        return self.violated.value if self.violated else None

    @property
    def holds_at(self) -> Fraction | None:
        return self.holding.value if self.holding else None

    @property
    def gap(self) -> Fraction | None:
        return abs(self.violated.value - self.holding.value) if self.violated and self.holding else None

    def __repr__(self) -> str:
        sides = f"violated at {self.violated_at}, holds at {self.holds_at}"
        return f"<{self.constant} in {self.claim.id}: {sides}, guess {self.guess}>"


def number_text(value: Fraction) -> str:
    """A fraction, or a decimal where that is exact and shorter."""
    is_decimal = 10 ** value.denominator.bit_length() % value.denominator == 0
    return min(str(value), str(number(value)), key=len) if is_decimal else str(value)


def _constants(claim: Claim) -> dict[str, Fraction]:
    """The abbreviations in use that stand for plain numbers."""
    found, statement = {}, claim.statement
    for use in statement.terms:
        numeric = use.type.kind in (Kind.REAL, Kind.INTEGER) and not use.shape
        if isinstance(use, Let) and numeric and not use.arguments and not statement.depends_on(use):
            with (arithmetic := Precise(30)).active():
                value = Evaluator(arithmetic, statement.sequences, {}).value(use)
            if value.fault is None and math.isfinite(near := float(value.data[0])):
                found[use.name] = exact if (exact := constant(use)) is not None else Fraction(f"{near:.9g}")
    return found


def first_value(claim: Claim, name: str) -> Fraction:
    known = _constants(claim)
    if name in known:
        return known[name]
    place = f"claim `{claim.id}`"
    if name in claim.statement.declared:
        fix = f'Move it to [claim.let], with a first guess: {name} = "1".'
        raise ClaimError(f"`{name}` is a variable, and a constant is needed", fix, place=place)
    if name in (header.partition("(")[0] for header in claim.statement.lets):
        fix = f'Give it a plain number, as in {name} = "1", and use it in the claim.'
        raise ClaimError(f"`{name}` is not a number that the claim uses", fix, place=place)
    advice = f'Write {name} in place of the number, and {name} = "1" under [claim.let].'
    fix = did_you_mean(name, known, f"Its constants are: {', '.join(known)}." if known else advice)
    raise ClaimError(f"there is no constant `{name}`", fix, place=place)


def _is_violated(statement: Statement, values: dict[str, Any], certificate: dict[str, Any]) -> bool:
    numbers = {name: value for name, value in values.items() if name not in statement.functions}
    return verify(statement, with_values(certificate, numbers)).verdict == "violated"


def _pushed(statement: Statement, start: dict[str, Any], name: str, limit: float) -> list[tuple[float, dict[str, Any]]]:
    from .optimise_witness import pushed

    return list(pushed(statement, start, name, limit))


class _Search:
    """Works with quick checks, and spends the effort that was asked for only on the value that it would report."""

    def __init__(
        self, claim: Claim, name: str, tolerance: Fraction, check: Callable[[Claim, bool], Result], subject: object
    ) -> None:
        self.claim, self.name, self.tolerance, self.check = claim, name, tolerance, check
        self.subject = subject  # of all its calls, so that they share one worker
        self.start = first_value(claim, name)
        self.results: dict[Fraction, Result] = {}
        self.thorough, self.checks, self.whole = False, 0, False
        self.witnesses: list[Result] = []  # the latest first
        self.doubted: set[Fraction] = set()  # those that only a quick check has passed
        try:
            self.variant(Fraction(1, 3))
        except ClaimError:
            # It is a size, an index or the end of a range.
            self.whole, self.tolerance = True, max(Fraction(1), tolerance)

    def variant(self, value: Fraction | str) -> Claim:
        value = number_text(value) if isinstance(value, Fraction) else value
        lets = self.claim.statement.lets | {self.name: value}
        return restated(
            self.claim, id=f"{self.claim.id} at {self.name} = {value}", let=lets, expect="holds", corrected=""
        )

    def probe(self, value: Fraction) -> None:
        if value in self.results and not (self.thorough and value in self.doubted):
            return
        try:
            variant = self.variant(value)
        except ClaimError:
            return
        if not any(self._adopt(value, witness_values(known), known) for known in self.witnesses):
            self._record(value, self._checked(variant, self.thorough))

    def _record(self, value: Fraction, result: Result) -> None:
        self.results[value] = result
        self.doubted.discard(value)
        if result.verdict in ("supported", "unknown") and not self.thorough:
            self.doubted.add(value)
        self._learn(result)

    def _checked(self, variant: Claim, thorough: bool) -> Result:
        self.checks += 1
        self._learn(result := self.check(variant, thorough))
        if result.error and self.checks == 1:
            # The first value is the claim's own.
            raise result.error
        return result

    def _learn(self, result: Result) -> None:
        """No value may stay supported that a witness of this run breaks, so each is held against them all."""
        values = witness_values(result)
        if result.verdict == "violated" and all(values != witness_values(known) for known in self.witnesses):
            self.witnesses.insert(0, result)
            for other in self.having("supported", "unknown"):
                self._adopt(other, values, result)

    def having(self, *verdicts: str) -> list[Fraction]:
        return [value for value, result in self.results.items() if result.verdict in verdicts]

    def _outwards(self) -> Iterator[Fraction]:
        start, unit = self.start, abs(self.start) or Fraction(1)
        yield start
        for factor in (2, 8, 1000, 10**6):
            values = (start * factor, start / factor) if start else (unit * factor / 2, -unit * factor / 2)
            yield from (Fraction(round(value)) if self.whole else value for value in values)
        yield from (Fraction(0), -start, -1000 * start)

    def ends(self) -> tuple[Fraction, Fraction] | None:
        """The nearest violated and true values, in that order."""
        pairs = [(bad, good) for bad in self.having("violated") for good in self.having(*_TRUE)]
        return min(pairs, key=lambda pair: abs(pair[0] - pair[1]), default=None)

    def bracket(self) -> tuple[Fraction, Fraction] | None:
        for value in self._outwards():
            if self.ends():
                break
            self.probe(value)
        return self.ends()

    def middle(self, one: Fraction, other: Fraction) -> Fraction:
        """The plainest number in the middle third."""
        value = simplest(*sorted(((2 * one + other) / 3, (one + 2 * other) / 3)))
        return Fraction(round(value)) if self.whole else value

    def beside(self, end: Fraction, other: Fraction, reach: Fraction | None = None) -> Fraction:
        """A short decimal within the tolerance of one end, towards the other."""
        step = (reach or self.tolerance) * (1 if other > end else -1)
        return end + int(step) if self.whole else round(end + step / 2, 1 - math.floor(math.log10(abs(step))))

    def _breaks(self, value: Fraction | str, values: dict[str, Any], certificate: dict[str, Any]) -> bool:
        functions = {name: values[name] for name in self.claim.statement.functions}
        with contextlib.suppress(ClaimError):
            statement = self.variant(value).statement
            certificate = certificate | {"functions": functions}
            return bool(interruptibly(self.subject, _is_violated, statement, values, certificate))
        return False

    def _at(self, value: Fraction | str, values: dict[str, Any], origin: Result) -> Result | None:
        """The result at a point that comes from an earlier witness, if the kernel finds that it breaks this value."""
        if not self._breaks(value, values, origin.certificate):
            return None
        variant = self.variant(value)
        at = checked_values(variant.statement, values)
        (found,) = run([variant], Options(effort="quick"), at=at, subject=self.subject)
        return replace(found, evidence=found.evidence | ({"supplied": True} if origin.evidence.get("supplied") else {}))

    def _adopt(self, value: Fraction, values: dict[str, Any], origin: Result) -> bool:
        found = self._at(value, values, origin)
        if found is None or found.verdict not in ("violated", "unknown"):
            return False
        self._record(value, found)
        return True

    def _stretch(self, bad: Fraction, limit: Fraction) -> Fraction:
        """A witness mostly breaks nearby values too, which the kernel can tell with no search."""
        result, reached = self.results[bad], bad
        values = witness_values(result)
        while abs(limit - reached) > (1 if self.whole else self.tolerance / 8):
            value = self.middle(reached, limit)
            reached, limit = (value, limit) if self._breaks(value, values, result.certificate) else (reached, value)
        return reached if reached != bad and self._adopt(reached, values, result) else bad

    def _push(self, bad: Fraction, limit: Fraction) -> None:
        result, statement = self.results[bad], self.claim.statement
        lets = {header: text for header, text in statement.lets.items() if header != self.name}
        variables = statement_table(statement)["for"] | {self.name: "real"}
        with contextlib.suppress(ClaimError):
            freed = restated(self.claim, let=lets, example=[], proof={}, **{"for": variables}).statement
            start = witness_values(result) | {self.name: bad}
            for far, values in interruptibly(self.subject, _pushed, freed, start, self.name, float(limit)) or ():
                value = self.beside(Fraction(far), bad, self.tolerance / 2)
                is_gain = (value - bad) / (limit - bad) > 0 and abs(value - bad) > self.tolerance / 4
                if is_gain and self._adopt(value, values, result):
                    return

    def advance(self, bad: Fraction, limit: Fraction) -> None:
        reached = self._stretch(bad, limit)
        if not self.whole:
            self._push(reached, limit)

    def _open_gap(self, bad: Fraction, good: Fraction) -> tuple[Fraction, Fraction] | None:
        """Values with no verdict may lie between the two sides. Each side then closes in on them."""
        inner = sorted((v for v in self.results if (v - bad) * (good - v) > 0), key=lambda v: abs(v - bad))
        gaps = [(bad, inner[0]), (inner[-1], good)] if inner else [(bad, good)]
        # A little inside the tolerance, so that the two sides are within it in floats too.
        least = self.tolerance if self.whole else self.tolerance * 9 / 10
        least = max(least, abs(inner[0] - inner[-1]) / 8) if inner else least
        return next((gap for gap in gaps if abs(gap[0] - gap[1]) > least), None)

    def narrow(self) -> None:
        stretched, hoped, stood = set[Fraction](), False, dict[Fraction, int]()
        while self.checks < _MOST_CHECKS and (ends := self.ends()):
            bad, good = ends
            if self.thorough and good in self.doubted:
                self.probe(good)
                continue
            if (gap := self._open_gap(bad, good)) is None:
                return
            if gap[0] == bad and bad not in stretched:
                stretched.add(bad)
                self.advance(*gap)
                # A witness that has broken the far end too has further to go.
                if self.results[gap[1]].verdict != "violated":
                    stretched |= set(self.having("violated"))
                    best = min(stretched, key=lambda value: abs(value - gap[1]))
                    if not hoped and best != bad and abs(best - gap[1]) > self.tolerance:
                        # The witness may be the worst there is. One check settles that.
                        hoped = True
                        self.probe(self.beside(best, gap[1]))
                continue
            stood, hoped = {end: stood.get(end, 0) + 1 for end in gap}, False
            # If the other side keeps creeping up on one value, that may be the edge itself.
            steady = [(end, other) for end, other in (gap, gap[::-1]) if stood[end] == 3]
            value = self.beside(*steady[0]) if steady else self.middle(*gap)
            before = len(self.results)
            self.probe(value)
            if len(self.results) == before:
                return

    def plainest(self, bad: Fraction, good: Fraction) -> Fraction:
        """A violated value within the tolerance, with as short a witness as can be had. Optimised ones are long."""
        value = self.beside(good, bad)
        if self.whole or abs(bad - good) > self.tolerance:
            return bad
        found = [self._at(value, witness_values(known), known) for known in self.witnesses]
        if value not in self.results and len(str(witness_values(self.results[bad]))) > 80:
            found.append(self._checked(self.variant(value), False))
        violated = [result for result in found if result and result.verdict == "violated"]
        if not violated:
            return bad
        self.results[value] = min(violated, key=lambda result: len(str(witness_values(result))))
        return value

    def guessed(self, ends: tuple[Fraction, Fraction]) -> tuple[str | None, Result | None]:
        if self.whole or (guess := closed_form(*sorted(ends))) is None:
            return None, None
        if re.fullmatch(r"[-\d/]+", guess):
            self.probe(Fraction(guess))
            return guess, self.results.get(Fraction(guess))
        adopted = (self._at(guess, witness_values(known), known) for known in self.witnesses)
        return guess, next(filter(None, adopted), None) or self._checked(self.variant(guess), True)

    def close_in(self, thorough: bool) -> None:
        """A better witness may break every value that held, and then there is a new side to find."""
        self.thorough = thorough
        while self.checks < _MOST_CHECKS and self.bracket():
            self.narrow()
            if self.ends():
                return

    def found(self) -> Sharpened:
        guess, at_guess = None, None
        sides = [next(iter(self.having(*verdicts)), None) for verdicts in (["violated"], _TRUE, ["proved"])]
        if ends := self.ends():
            guess, at_guess = self.guessed(ends)
            bad, good = self.ends() or ends
            beyond = (value for value in self.having("proved") if (value - bad) * (good - bad) > 0)
            sides = [self.plainest(bad, good), good, min(beyond, key=lambda value: abs(value - bad), default=None)]
            if any(self.results[value].verdict not in _TRUE for value in (ends[1], good)):
                # These last checks have moved the edge.
                self.close_in(True)
                return self.found()
        probes = {value: Probe(value, result) for value, result in self.results.items()}
        bad_side, holding, proved = (None if value is None else probes[value] for value in sides)
        return Sharpened(
            self.claim, self.name, self.tolerance, bad_side, holding, proved, guess, at_guess, (*probes.values(),)
        )


def sharpen(
    claim: Claim,
    name: str,
    options: Options,
    *,
    tolerance: float = 1e-6,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool = False,
    on_result: Callable[[Result], None] = lambda result: None,
) -> Sharpened:
    if not (isinstance(tolerance, Real) and 0 < tolerance < math.inf):
        raise ClaimError("the tolerance must be a positive number")

    def check(variant: Claim, thorough: bool) -> Result:
        own = options if thorough else replace(options, effort="quick")
        return run([variant], own, jobs=jobs, scheduler=scheduler, cache=cache, subject=subject, on_result=on_result)[0]

    with ENGINE_LOCK, series() as subject:
        search = _Search(claim, name, Fraction(str(tolerance)), check, subject)
        search.close_in(options.effort == "quick")
        search.close_in(True)
        return search.found()
