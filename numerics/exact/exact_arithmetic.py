"""The kernel's arithmetic: rationals while they last, then algebraic numbers and closed forms, or Arb balls."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpq_poly

from ..evaluation.arithmetic import Arithmetic, Source, one_lane
from ..evaluation.budget import charge
from ..evaluation.truth import FALSE, TRUE, Array, Signs, Truth, UndecidedError
from . import linear_algebra, reals, spectra
from .algebraic import real_roots
from .elementary import PI, closed_form
from .reals import Real

_EXACT = {"abs": reals.absolute, "sign": reals.signum, "floor": reals.floor}


def each(function: Callable[..., Real], *arrays: Array) -> Array:
    result: Array = np.frompyfunc(function, len(arrays), 1)(*arrays)
    return result


def _series_work(bits: int) -> int:
    """Of exp, log or sin, beyond that of any entry. It matters only at thousands of bits."""
    return int(bits**1.7 / 25) if bits > 1024 else 0


class Exact(Arithmetic):
    """One instance at a time. Every result is the true one or encloses it, at any number of bits."""

    def __init__(self, bits: int = 128, *, algebraic: bool = False) -> None:
        self.bits, self.algebraic = bits, algebraic
        self.cost, self.factorising_cost = 800 + 2 * bits, 150 + bits // 2

    def active(self) -> AbstractContextManager[Any]:
        context: AbstractContextManager[Any] = ctx.workprec(self.bits)
        return context

    def convert(self, rationals: Array) -> Array:
        return rationals

    def pi(self) -> Array:
        return one_lane(PI if self.algebraic else arb.pi())

    def signs_of(self, x: Real) -> tuple[int, int]:
        return reals.signs(x)

    def signs(self, x: Array) -> Signs:
        pairs = np.array([self.signs_of(entry) for entry in x.flat], dtype=np.int8).reshape(*x.shape, 2)
        return pairs[..., 0], pairs[..., 1]

    def to_floats(self, x: Array) -> Array:
        return each(lambda entry: float(reals.ball(entry)), x).astype(float)

    def tidy(self, x: Array) -> Array:
        return each(reals.tidy, x)

    def function(self, name: str, x: Array) -> Array:
        if name == "sqrt":
            return each(partial(reals.root, algebraic=self.algebraic), x)
        if name not in _EXACT:
            charge(x.size * _series_work(self.bits))
        return each(_EXACT.get(name) or (partial(closed_form, name) if self.algebraic else reals.elementary(name)), x)

    def minimum(self, x: Array, y: Array) -> Array:
        return each(reals.minimum, x, y)

    def divide(self, x: Array, y: Array) -> Array:
        return self.tidy(x * self.whole_power(y, -1))

    def whole_power(self, x: Array, n: int) -> Array:
        return each(lambda entry: reals.whole_power(entry, n), x)

    def power(self, x: Array, y: Array) -> Array:
        charge(2 * max(x.size, y.size) * _series_work(self.bits))
        return each(partial(reals.power, algebraic=self.algebraic), x, y)

    def to_integer(self, x: Array) -> int:
        whole = reals.floor(x[0])
        if not isinstance(whole, fmpq):
            raise UndecidedError("an integer is not known at this precision")
        return int(whole.p)

    def real_root(self, coefficients: Array, index: int) -> tuple[Array, Array]:
        if not linear_algebra.is_rational(coefficients):
            raise UndecidedError("the coefficients of a root are not rational")
        polynomial = fmpq_poly(coefficients[::-1, 0].tolist())
        roots = real_roots(polynomial) if polynomial else []
        if not 0 <= index < len(roots):
            return one_lane(reals.ONE), np.array([FALSE])
        x = roots[index][0]
        return one_lane(x if self.algebraic or isinstance(x, fmpq) else x.ball()), np.array([TRUE])

    def matmul(self, A: Array, B: Array) -> Array:
        return self.tidy(linear_algebra.product(A[..., 0], B[..., 0]))[..., None]

    def rank(self, A: Array) -> Array:
        return one_lane(fmpq(linear_algebra.rank(A[..., 0])))

    def inv(self, A: Array) -> Array:
        return one_lane(linear_algebra.inverse(A[..., 0]))

    def pinv(self, A: Array) -> Array:
        return one_lane(linear_algebra.pseudo_inverse(A[..., 0]))

    def det(self, A: Array) -> Array:
        return one_lane(linear_algebra.determinant(A[..., 0]))

    def eigvals(self, A: Array) -> Array:
        return one_lane(spectra.eigenvalues(A[..., 0], algebraic=self.algebraic))

    def svals(self, A: Array) -> Array:
        wide = A[..., 0] if len(A) <= A.shape[1] else A[..., 0].T
        return self.function("sqrt", self.eigvals(one_lane(linear_algebra.product(wide, wide.T)))[::-1])

    def spectral(self, A: Array, exponent: Array | None) -> Array:
        power = None if exponent is None else exponent[0]
        return one_lane(spectra.matrix_function(A[..., 0], power, algebraic=self.algebraic))

    def expm(self, A: Array) -> Array:
        return one_lane(spectra.exponential(A[..., 0]))

    def spectral_radius(self, A: Array) -> Array:
        return one_lane(spectra.spectral_radius(A[..., 0], algebraic=self.algebraic))

    def definite(self, A: Array, source: Source, *, strict: bool) -> tuple[Array, Array | None]:
        truth = linear_algebra.definite(A[..., 0], strict=strict)
        if truth is Truth.UNDECIDED:
            return super().definite(A, source, strict=strict)
        return np.array([truth.value], dtype=np.int8), None
