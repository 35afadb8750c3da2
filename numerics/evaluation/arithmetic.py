"""The primitives that an arithmetic supplies. Everything else is written once, on top of these.

An array has one more axis than its term: the last runs over the instances of a batch, called lanes.
A primitive is called only inside its domain, and may raise UndecidedError.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from lemmata.theorems import MAX_RUNS, Term

from .truth import Array, Signs, is_nonnegative, is_positive


class Source(NamedTuple):
    """The terms that some numbers are the values of, and a way to evaluate other terms in the same place.

    A rounded arithmetic estimates its error from them. An exact one has no use for them.
    """

    terms: tuple[Term, ...]
    read: Callable[[Term], Array]


class Arithmetic(ABC):
    # A difference below this share of its scale counts as a tie. None where nothing is rounded.
    tolerance: Any = None
    # Whether its arrays are numpy's own, so that one operation on many entries is cheap.
    batched = False
    # The outcomes that an expectation may run over, unless the evaluator is given another number.
    most_runs = MAX_RUNS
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
        """One of `SCALAR_FUNCTIONS`, on each entry."""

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

    def compare(self, x: Array, y: Array, source: Source, *, ordered: bool) -> tuple[Signs, Array | None]:
        """The signs of y − x and, where numbers are rounded, a margin. `ordered` is False for an equation."""
        return self.signs(y - x), None

    def signs_beside(self, differences: Array, source: Source) -> Signs:
        """The signs of differences between entries of the one matrix in `source`."""
        return self.signs(differences)

    def definite(self, A: Array, source: Source, *, strict: bool) -> tuple[Array, Array | None]:
        """Whether a symmetric matrix is PSD (PD if `strict`) and, where numbers are rounded, a margin."""
        least = self.signs(self.eigvals(A)[0])
        return (is_positive(least) if strict else is_nonnegative(least)), None

    def fingerprint(self, x: Array) -> Hashable | None:
        """Equal only for equal arrays, while both exist: a ball is known by its identity. None if it has none."""
        if x.dtype != object:
            return x.shape, *x.flat
        return x.shape, *(entry if isinstance(entry, fmpq) else ("object", id(entry)) for entry in x.flat)


def one_lane(result: Any) -> Array:
    """Gives the result for a single instance its lane axis."""
    return np.array(result, dtype=object)[..., None]
