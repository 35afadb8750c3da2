"""Finds the value of a constant at which a claim turns from true to false."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real

from lemmata.theorems import Claim, ClaimError

from ..execution.calls import ENGINE_LOCK
from ..execution.pools import series
from ..execution.results import Result
from ..execution.runner import run
from ..explain.stored_point import witness_values
from ..records.options import Options
from .bisection import Bisection
from .closed_form_guess import closed_form
from .trials import TRUE_VERDICTS, Trials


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


def _plainest(search: Bisection, bad: Fraction, good: Fraction) -> Fraction:
    """A violated value within the tolerance, with as short a witness as can be had. Optimised ones are long."""
    trials = search.trials
    value = search.beside(good, bad)
    if search.whole or abs(bad - good) > search.tolerance:
        return bad
    found = [trials.at(value, witness_values(known), known) for known in trials.witnesses]
    if value not in trials.results and len(str(witness_values(trials.results[bad]))) > 80:
        found.append(trials.checked(trials.variant(value), False))
    violated = [result for result in found if result and result.verdict == "violated"]
    if not violated:
        return bad
    trials.results[value] = min(violated, key=lambda result: len(str(witness_values(result))))
    return value


def _guessed(search: Bisection, ends: tuple[Fraction, Fraction]) -> tuple[str | None, Result | None]:
    """A closed form that lies between the ends, and the result at it."""
    trials = search.trials
    if search.whole or (guess := closed_form(*sorted(ends))) is None:
        return None, None
    if re.fullmatch(r"[-\d/]+", guess):
        trials.probe(Fraction(guess))
        return guess, trials.results.get(Fraction(guess))
    adopted = (trials.at(guess, witness_values(known), known) for known in trials.witnesses)
    return guess, next(filter(None, adopted), None) or trials.checked(trials.variant(guess), True)


def _concluded(search: Bisection) -> Sharpened:
    """The nearest values on the two sides. If there is only one side, the first value found on it."""
    trials = search.trials
    guess, at_guess = None, None
    sides = [next(iter(trials.having(*verdicts)), None) for verdicts in (["violated"], TRUE_VERDICTS, ["proved"])]
    if ends := trials.ends():
        guess, at_guess = _guessed(search, ends)
        bad, good = trials.ends() or ends
        beyond = (value for value in trials.having("proved") if (value - bad) * (good - bad) > 0)
        sides = [_plainest(search, bad, good), good, min(beyond, key=lambda value: abs(value - bad), default=None)]
        if any(trials.results[value].verdict not in TRUE_VERDICTS for value in (ends[1], good)):
            # These last checks have moved the edge.
            search.close_in(thorough=True)
            return _concluded(search)
    probes = {value: Probe(value, result) for value, result in trials.results.items()}
    violated, holding, proved = (None if value is None else probes[value] for value in sides)
    return Sharpened(
        trials.claim, trials.name, search.tolerance, violated, holding, proved, guess, at_guess, (*probes.values(),)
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
    """Brackets the edge to within the tolerance, and guesses a closed form for it.

    It works with quick checks, and spends the effort that was asked for only on the value that it would report.
    """
    if not (isinstance(tolerance, Real) and 0 < tolerance < math.inf):
        raise ClaimError("the tolerance must be a positive number")

    def check(variant: Claim, thorough: bool) -> Result:
        own = options if thorough else replace(options, effort="quick")
        return run([variant], own, jobs=jobs, scheduler=scheduler, cache=cache, subject=subject, on_result=on_result)[0]

    with ENGINE_LOCK, series() as subject:
        search = Bisection(Trials(claim, name, check, subject), Fraction(str(tolerance)))
        search.close_in(thorough=options.effort == "quick")
        search.close_in(thorough=True)
        return _concluded(search)
