"""mpmath at a chosen number of digits: the second opinion, which shares no code with the kernel's balls."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from typing import Any

import mpmath
import numpy as np
from mpmath import mp

from lemmata.theorems import SCALAR_FUNCTIONS

from ..evaluation.arithmetic import one_lane
from ..evaluation.budget import charge
from ..evaluation.truth import FALSE, TRUE, Array, Signs, UndecidedError
from ..exact.exact_arithmetic import each
from .tolerances import Rounded

# mpmath has no overflow, so without a bound exp(exp(100)) would fill the memory.
_HUGE = 1e18
_MOST_PRODUCTS = 2_000_000  # in one product of matrices, which no allowance can stop half way


def _matrix(A: Array) -> Any:
    charge(A.size * len(A) * (10_000 + 10 * mp.prec))
    return mp.matrix(A[..., 0].tolist())


def _bounded(x: Any) -> Any:
    if abs(x) > _HUGE:
        raise UndecidedError("a number is too large for mpmath")
    return x


def _decomposed(method: Callable[..., Any], A: Array, **options: bool) -> Any:
    try:
        return method(_matrix(A), **options)
    except RuntimeError:
        raise UndecidedError("the eigenvalues did not converge") from None


class Precise(Rounded):
    """One instance at a time. Two sides that agree to `digits` digits count as equal."""

    def __init__(self, digits: int = 50) -> None:
        self.digits = digits
        self.tolerance = mpmath.mpf(10) ** -digits
        self.cost, self.factorising_cost = 4000 + 5 * digits, 1500 + digits

    def active(self) -> AbstractContextManager[Any]:
        # The guard digits grow with the rest, so that more digits cure a run that loses many.
        context: AbstractContextManager[Any] = mp.workdps(self.digits + max(15, self.digits // 3))
        return context

    def fingerprint(self, x: Array) -> Hashable:
        return x.shape, *x.flat

    def convert(self, rationals: Array) -> Array:
        return each(lambda x: mp.mpf(int(x.p)) / int(x.q), rationals)

    def pi(self) -> Array:
        return one_lane(+mp.pi)

    def signs(self, x: Array) -> Signs:
        sign = (x > 0).astype(np.int8) - (x < 0)
        return sign, sign

    def to_floats(self, x: Array) -> Array:
        return x.astype(float)

    def function(self, name: str, x: Array) -> Array:
        if name == "sqrt":
            return each(lambda entry: mp.sqrt(abs(entry)), x)
        if name == "floor":
            # Rounding must not turn an integer into the one below.
            return each(lambda entry: mp.floor(entry + min(abs(entry) * self.tolerance, 0.25)), x)
        function = getattr(mp, SCALAR_FUNCTIONS[name].mpmath)
        return each(function, x if name in ("abs", "sign", "log") else each(_bounded, x))

    def minimum(self, x: Array, y: Array) -> Array:
        return each(min, x, y)

    def divide(self, x: Array, y: Array) -> Array:
        result: Array = x / y
        return result

    def whole_power(self, x: Array, n: int) -> Array:
        return each(lambda entry: entry ** _bounded(n), x)

    def power(self, x: Array, y: Array) -> Array:
        def one(base: Any, exponent: Any) -> Any:
            _bounded(exponent * mp.mag(base) if base else 0)
            return base ** (mp.nint(exponent) if base < 0 else exponent)

        return each(one, x, y)

    def to_integer(self, x: Array) -> int:
        return int(mp.nint(_bounded(x[0])))

    def real_root(self, coefficients: Array, index: int) -> tuple[Array, Array]:
        """The distinct real root of that rank from below, by the companion matrix, and whether there is one."""
        leading = np.trim_zeros(coefficients[:, 0], "f")
        values = []
        if len(leading) > 1:
            companion = np.eye(len(leading) - 1, k=-1, dtype=object)
            companion[0] = -leading[1:] / leading[0]
            with mp.workdps(mp.dps * len(leading)):
                values = self._eigenvalues(companion[..., None])
        near = mp.mpf(10) ** -(self.digits // len(coefficients))
        real = sorted(+z.real for z in values if abs(z.imag) <= near * abs(z))
        roots = [x for i, x in enumerate(real) if i == 0 or x - real[i - 1] > near * abs(x)]
        found = 0 <= index < len(roots)
        return one_lane(roots[index] if found else mp.one), np.array([TRUE if found else FALSE])

    def matmul(self, A: Array, B: Array) -> Array:
        if (products := A.size * B.shape[1]) > _MOST_PRODUCTS:
            raise UndecidedError("a product of matrices is too large for mpmath")
        charge(products * 2000)
        result: Array = (A[..., 0].dot(B[..., 0]) + mp.zero)[..., None]
        return result

    def rank(self, A: Array) -> Array:
        values = self.svals(A)[:, 0]
        return one_lane(mp.mpf(int((values > self.tolerance * values[0]).sum())))

    def inv(self, A: Array) -> Array:
        try:
            return one_lane(mp.inverse(_matrix(A)).tolist())
        except ZeroDivisionError, TypeError:
            raise UndecidedError("a matrix is singular to this precision") from None

    def pinv(self, A: Array) -> Array:
        U, values, V = _decomposed(mp.svd_r, A)
        inverted = [1 / x if x > self.tolerance * max(values) else 0 for x in values]
        return one_lane((V.T * mp.diag(inverted) * U.T).tolist())

    def det(self, A: Array) -> Array:
        return one_lane(mp.det(_matrix(A)) + mp.zero if self.rank(A)[0] == len(A) else mp.zero)

    def _cleaned(self, values: Any) -> list[Any]:
        largest = max(abs(x) for x in values)
        return [x if abs(x) > largest * mp.eps * 1e6 else mp.zero for x in values]

    def eigvals(self, A: Array) -> Array:
        return one_lane(sorted(self._cleaned(_decomposed(mp.eigsy, A, eigvals_only=True))))

    def svals(self, A: Array) -> Array:
        return one_lane(sorted(self._cleaned(_decomposed(mp.svd_r, A, compute_uv=False)), reverse=True))

    def spectral(self, A: Array, exponent: Array | None) -> Array:
        values, Q = _decomposed(mp.eigsy, A)
        clipped = np.array([abs(x) for x in self._cleaned(values)], dtype=object)
        f: Callable[[Array], Array] = (
            (lambda x: self.function("log", x)) if exponent is None else (lambda x: self.power(x, exponent))
        )
        return one_lane((Q * mp.diag(list(f(clipped))) * Q.T).tolist())

    def expm(self, A: Array) -> Array:
        return one_lane(mp.expm(_matrix(each(_bounded, A))).tolist())

    @staticmethod
    def _eigenvalues(A: Array) -> list[Any]:
        charge(len(A) ** 3 * (100_000 + 100 * mp.prec))
        return [mp.mpf(A[0, 0, 0])] if len(A) == 1 else list(_decomposed(mp.eig, A, right=False))

    def spectral_radius(self, A: Array) -> Array:
        return one_lane(max(abs(z) for z in self._eigenvalues(A)))
