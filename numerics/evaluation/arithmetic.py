"""The primitives that an arithmetic supplies. Everything else is written once, on top of these.

An array has one more axis than its term: the last runs over the instances of a batch, called lanes.
A primitive is called only inside its domain, and may raise UndecidedError.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from .truth import Array, Signs, is_nonnegative, is_positive

# Keeps a margin from being the ratio of two rounding errors.
_NOISE_FLOOR = 1e-5


class Arithmetic(ABC):
    # A difference below this share of its scale counts as a tie. None where nothing is rounded.
    tolerance: Any = None
    # Whether its arrays are numpy's own, so that one operation on many entries is cheap.
    batched = False
    # The work of one entry, and of a factorisation, relative to float64.
    cost: int = 1
    factorising_cost: int = 1

    @abstractmethod
    def active(self) -> AbstractContextManager[Any]:
        """The context in which this arithmetic's numbers may be used."""

    @abstractmethod
    def convert(self, rationals: Array) -> Array: ...

    @abstractmethod
    def pi(self) -> Array: ...

    @abstractmethod
    def signs(self, x: Array) -> Signs: ...

    @abstractmethod
    def to_floats(self, x: Array) -> Array: ...

    @abstractmethod
    def function(self, name: str, x: Array) -> Array:
        """abs, sign, floor, sqrt, exp, log, sin, cos or tanh, on each entry."""

    @abstractmethod
    def minimum(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def divide(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def whole_power(self, x: Array, n: int) -> Array: ...

    @abstractmethod
    def power(self, x: Array, y: Array) -> Array: ...

    @abstractmethod
    def to_integer(self, x: Array) -> int:
        """A whole number that the scalar x equals, in as many lanes as can be."""

    @abstractmethod
    def real_root(self, coefficients: Array, index: int) -> tuple[Array, Array]:
        """A real root by its place among the distinct ones, and whether there is one."""

    @abstractmethod
    def matmul(self, A: Array, B: Array) -> Array: ...

    @abstractmethod
    def rank(self, A: Array) -> Array: ...

    @abstractmethod
    def inv(self, A: Array) -> Array: ...

    @abstractmethod
    def pinv(self, A: Array) -> Array: ...

    @abstractmethod
    def det(self, A: Array) -> Array: ...

    @abstractmethod
    def eigvals(self, A: Array) -> Array:
        """Of a symmetric matrix, in increasing order."""

    @abstractmethod
    def svals(self, A: Array) -> Array:
        """In decreasing order."""

    @abstractmethod
    def spectral(self, A: Array, exponent: Array | None) -> Array:
        """A real power of a PSD matrix; with no exponent, the logarithm of a PD one."""

    @abstractmethod
    def expm(self, A: Array) -> Array: ...

    @abstractmethod
    def spectral_radius(self, A: Array) -> Array: ...

    def spectral_norm(self, A: Array) -> Array:
        largest: Array = self.svals(A)[0]
        return largest

    def tidy(self, x: Array) -> Array:
        """The same numbers, in a form that is cheap to go on with."""
        return x

    def all_positive(self, x: Array) -> bool:
        """A quick test that spares most domain checks. False says nothing."""
        return False

    def compare(
        self, difference: Array, scale: Callable[[], Array], sides: Callable[[], Array] | None = None
    ) -> tuple[Signs, Array | None]:
        """The signs of a difference and, where numbers are rounded, its margin.

        `scale` is the size of the terms it was summed from, which tells a tie from rounding error. The
        margin is relative to `sides`, the size of what is compared, except where that is 0.
        """
        if self.tolerance is None:
            return self.signs(difference), None
        size = scale()
        size = np.where(size == 0, size + 1, size)
        relative = self.divide(difference, size)
        signs = self.signs(np.where(abs(relative) <= self.tolerance, relative * 0, relative))
        if sides is not None:
            spread = sides()
            relative = np.where(spread > 0, self.divide(difference, spread + _NOISE_FLOOR * size), relative)
        return signs, self.to_floats(relative)

    def definite(self, A: Array, scale: Callable[[], Array], *, strict: bool) -> tuple[Array, Array | None]:
        """Whether a symmetric matrix is PSD (PD if `strict`), and the margin."""
        values = self.eigvals(A)
        signs, margin = self.compare(values[0], lambda: scale().max(axis=(0, 1)), lambda: abs(values).max(axis=0))
        return (is_positive if strict else is_nonnegative)(signs), margin


def one_lane(result: Any) -> Array:
    """Gives the result for a single instance its lane axis."""
    return np.array(result, dtype=object)[..., None]
