"""Three-valued truth. Balls that overlap are neither below nor above each other."""

from __future__ import annotations

from enum import Enum
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# The least and the greatest sign that each entry may have.
Signs = tuple[Array, Array]

# In arrays, `and` is the minimum, `or` the maximum and `not` the negative.
FALSE, UNDECIDED, TRUE = -1, 0, 1


class Truth(Enum):
    FALSE = FALSE
    UNDECIDED = UNDECIDED
    TRUE = TRUE

    def __bool__(self) -> NoReturn:
        raise TypeError("a three-valued truth has no bool: test `is Truth.TRUE` or `is Truth.FALSE`")


class UndecidedError(Exception):
    """This arithmetic, at this precision, cannot tell. It never means no."""


def states(true: Array, false: Array) -> Array:
    result: Array = np.asarray(true, dtype=np.int8) - np.asarray(false, dtype=np.int8)
    return result


def is_positive(signs: Signs) -> Array:
    return states(signs[0] > 0, signs[1] <= 0)


def is_nonnegative(signs: Signs) -> Array:
    return states(signs[0] >= 0, signs[1] < 0)


def is_zero(signs: Signs) -> Array:
    low, high = signs
    return states((low == 0) & (high == 0), (low > 0) | (high < 0))
