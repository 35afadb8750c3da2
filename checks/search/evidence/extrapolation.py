"""Guesses where a falling margin is heading, from its values at lengths n, 2n, 4n and 8n."""

from __future__ import annotations

import numpy as np

from lemmata.numerics import Array

POINTS = 4
_MOST_DOUBLINGS = 60
_LEAST_FALL = 1e-4  # as a share of the margin; anything slower is too faint to extrapolate


def _geometric_factor(ratio: Array) -> Array:
    """u = qⁿ, where the falls of qᵏ from n to 2n and from 2n to 4n have this ratio, which is u(1 + u)."""
    factor: Array = (np.sqrt(1 + 4 * ratio) - 1) / 2
    return factor


def heads_below_zero(margins: Array) -> Array:
    """For each series along the first axis, whether it falls steadily towards a value that is clearly negative.

    A series is fitted by a + b·kᵖ (with log k for p = 0) or by a + b·qᵏ, whichever is nearer. A margin that only tends
    to 0 gives estimates of `a` that shrink quickly, so the last two must agree.
    """
    with np.errstate(all="ignore"):
        falls = margins[:-1] - margins[1:]
        ratios = falls[1:] / falls[:-1]
        factors = _geometric_factor(ratios)
        geometric = abs(ratios[1] - factors[0] ** 2 * (1 + factors[0] ** 2)) < abs(ratios[1] - ratios[0])
        shrinking = np.where(geometric, factors**2, ratios)
        early, late = np.where(shrinking < 1, margins[2:] - falls[1:] * shrinking / (1 - shrinking), -np.inf)
        steady = (falls > _LEAST_FALL * abs(margins[1:])).all(axis=0) & (abs(np.log(ratios[1] / ratios[0])) < 0.5)
        agreed = ((early < 0) & (late <= 0.75 * early)) | ((ratios[1] > 0.8) & (late < -4 * margins[-1]))
        heading: Array = steady & agreed & (margins[-1] > 0) & (late < -0.1 * margins[-1])
    return heading


def doublings_to_zero(margins: Array) -> int:
    """How often the length must double for one series to reach 0, if its falls keep their latest ratio."""
    left, fall = float(margins[-1]), float(margins[-2] - margins[-1])
    ratio, doublings = fall / float(margins[-3] - margins[-2]), 0
    while left > 0 and doublings < _MOST_DOUBLINGS:
        fall *= ratio
        left, doublings = left - fall, doublings + 1
    return doublings
