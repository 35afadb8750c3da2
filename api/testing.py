"""Claims inside a test suite: an assertion, and a Hypothesis strategy."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from lemmata.checks import ENGINE_LOCK, Result, candidates
from lemmata.numerics import Evaluator, Floats
from lemmata.reports import account, printable
from lemmata.theorems import Claim, ClaimError, Term

from .checking import check, need_claim

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy


def assert_holds(
    claim: Claim,
    at: Mapping[Any, Any] | None = None,
    *,
    require: str | None = None,
    seed: int = 0,
    effort: str = "normal",
    timeout: float | None = None,
) -> Result:
    """Raises AssertionError, with the witness, unless the claim is proved or supported. `expect` plays no part."""
    __tracebackhide__ = True
    if require not in (None, "proved"):
        raise ClaimError(f"cannot require {require!r}", 'Write require="proved", or leave it out.')
    result = check(claim, at, seed=seed, effort=effort, timeout=timeout)
    if result.verdict not in ("proved", require or "supported"):
        raise AssertionError(printable(account(result)))
    return result


def _fraction(x: Any) -> Fraction:
    return Fraction(int(x.p), int(x.q))


def _usable(value: Any, floats: bool) -> Any:
    """In Python's and numpy's own types."""
    if isinstance(value, Term) and floats:
        with (arithmetic := Floats()).active():
            return np.array(Evaluator(arithmetic, {}, {}).value(value).data[..., 0])[()]
    if not isinstance(value, np.ndarray):
        return value
    exact = np.array([*map(_fraction, value.flat)], dtype=object).reshape(value.shape)
    converted = exact.astype(float) if floats else exact
    return converted if converted.ndim else converted.item()


def instances(claim: Claim, *, floats: bool = False, seed: int = 0) -> SearchStrategy[dict[str, Any]]:
    """Points that the kernel has certified to meet the hypotheses, as dicts by name, with the sizes.

    The values are ints, Fractions and numpy arrays of Fractions, or terms where the hypotheses force irrational ones.
    `floats` rounds them, after which a hypothesis that is tight may miss by a rounding error.
    """
    from hypothesis import strategies

    need_claim(claim)

    def point(candidate: Any) -> dict[str, Any] | None:
        with ENGINE_LOCK:
            found = candidate.certified()
            return None if found is None else {name: _usable(value, floats) for name, value in found.items()}

    def strategy() -> SearchStrategy[Any]:
        if not (found := candidates(claim, seed)):
            raise ClaimError(
                "no instance that meets the hypotheses was found",
                "They may contradict each other: lm.check says more.",
                place=f"claim `{claim.id}`",
            )
        points = strategies.integers(0, len(found) - 1).map(found.__getitem__).map(point)
        return points.filter(lambda point: point is not None)

    # The search waits until a test runs, so that collecting tests stays quick.
    return strategies.deferred(strategy)
