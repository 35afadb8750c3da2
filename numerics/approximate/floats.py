"""Batched float64, for search. It only ever suggests where the kernel should look."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from lemmata.theorems import SCALAR_FUNCTIONS

from ..evaluation.budget import charge
from ..evaluation.evaluation_rules import RULES
from ..evaluation.evaluator import ArithmeticWithRules
from ..evaluation.ranges import over
from ..evaluation.truth import Array, Signs, UndecidedError, states
from ..exact.reals import ball
from .tolerances import Rounded
from .unrolled import at_once

_RANK_TOLERANCE = 1e-12
_UFUNCS = {name: getattr(np, function.numpy) for name, function in SCALAR_FUNCTIONS.items()}

# glibc returns freed memory to the system unless it has seen a block this large freed. Faulting it back in for
# every batch would take as long as the arithmetic.
np.empty(30_000_000, dtype=np.uint8)


def per_matrix(function: Callable[[Array], Array], A: Array) -> Array:
    """Runs a numpy.linalg routine over the lanes. One NaN would make it raise for all of them."""
    stack = np.moveaxis(A, -1, 0)
    usable = np.asarray(np.isfinite(A).all(axis=(0, 1)))
    if not usable.all():
        stack = np.where(usable[:, None, None], stack, np.eye(*A.shape[:2]))
    try:
        result = np.moveaxis(function(stack), 0, -1)
    except np.linalg.LinAlgError:
        raise UndecidedError("a float routine failed") from None
    return np.ascontiguousarray(result) if usable.all() else np.where(usable, result, np.nan)


def _to_float(x: Any) -> float:
    return int(x.p) / int(x.q) if x.height_bits() < 1000 else float(ball(x))


def _cleaned(values: Array) -> Array:
    """Eigenvalues at the level of rounding become 0, whose root is not 1e-8."""
    return np.where(abs(values) > 1e-14 * abs(values).max(axis=-1, keepdims=True), values, 0.0)


def _largest_eigenvalue(S: Array) -> Array:
    """Of symmetric matrices. Up to 3 x 3, a formula over the lanes beats a LAPACK call for each."""
    largest: Array
    if len(S) == 1:
        largest = S[0, 0]
    elif len(S) == 2:
        largest = (S[0, 0] + S[1, 1]) / 2 + np.sqrt(((S[0, 0] - S[1, 1]) / 2) ** 2 + S[0, 1] ** 2)
    elif len(S) == 3:
        mean = (S[0, 0] + S[1, 1] + S[2, 2]) / 3
        (a, b, c), (x, y, z) = (S[i, i] - mean for i in range(3)), (S[1, 2], S[0, 2], S[0, 1])
        radius = np.sqrt((a * a + b * b + c * c + 2 * (x * x + y * y + z * z)) / 6)
        cosine = (a * (b * c - x * x) - b * y * y - c * z * z + 2 * x * y * z) / (2 * radius * radius * radius)
        largest = mean + 2 * radius * np.cos(np.arccos(np.minimum(cosine, 1)) / 3)
        # The formula loses half its digits where the two largest eigenvalues meet.
        if (close := ~(cosine > -0.9999)).any():
            largest[close] = per_matrix(np.linalg.eigvalsh, S[..., close])[-1]
    else:
        largest = per_matrix(np.linalg.eigvalsh, S)[-1]
    return np.asarray(largest)


class Floats(Rounded, ArithmeticWithRules):
    """Overflow is left to run on as inf or NaN, whose sign is unknown."""

    tolerance = 1e-10
    batched = True
    rules = RULES | {"over": partial(over, nonempty=at_once)}
    most_runs = 32  # the search mostly gains more from new instances than from longer runs

    def active(self) -> AbstractContextManager[Any]:
        return np.errstate(all="ignore")

    def convert(self, rationals: Array) -> Array:
        return np.array([_to_float(x) for x in rationals.flat]).reshape(rationals.shape)

    def pi(self) -> Array:
        return np.array([np.pi])

    def signs(self, x: Array) -> Signs:
        sign = states(x > 0, x < 0)
        lost = np.isnan(x)
        return (sign - lost, sign + lost) if lost.any() else (sign, sign)

    def to_floats(self, x: Array) -> Array:
        return x

    def all_positive(self, x: Array) -> bool:
        return bool(x.min(initial=np.inf) > 0)

    def fingerprint(self, x: Array) -> Hashable | None:
        """Up to rounding. An array that is traced for its gradient has none."""
        if not isinstance(x, np.ndarray):
            return None
        mantissas, exponents = np.frexp(x + 0.0)
        return x.shape, mantissas.round(12).tobytes(), exponents.tobytes()

    def function(self, name: str, x: Array) -> Array:
        result: Array = _UFUNCS[name](x)
        return result

    def minimum(self, x: Array, y: Array) -> Array:
        result: Array = np.minimum(x, y)
        return result

    def divide(self, x: Array, y: Array) -> Array:
        result: Array = x / y
        return result

    def whole_power(self, x: Array, n: int) -> Array:
        if abs(n) > 2**53:
            raise UndecidedError("an exponent is too large for floats")
        return x * x if n == 2 else x ** float(n)

    def power(self, x: Array, y: Array) -> Array:
        result: Array = x**y
        return result

    def to_integer(self, x: Array) -> int:
        values, counts = np.unique(np.rint(x[np.isfinite(x)]), return_counts=True)
        if not len(values):
            raise UndecidedError("an integer overflowed")
        return int(values[counts.argmax()])

    def real_root(self, coefficients: Array, index: int) -> tuple[Array, Array]:
        def one(lane: Array) -> float:
            values = np.roots(lane) if np.isfinite(lane).all() else np.zeros(0)
            real = np.sort(values.real[abs(values.imag) <= 1e-6 * abs(values)])
            roots = real[np.diff(real, prepend=-np.inf) > 1e-6 * abs(real)]
            return float(roots[index]) if 0 <= index < len(roots) else np.nan

        charge(coefficients.size * (15_000 + 300 * len(coefficients)))
        roots = np.array([one(lane) for lane in coefficients.T])
        return roots, states(~np.isnan(roots), np.isnan(roots))

    def matmul(self, A: Array, B: Array) -> Array:
        charge(len(A) * B.size // B.shape[-1] * max(A.shape[-1], B.shape[-1]) // 3 if len(B) <= 6 else A.size + B.size)
        if min(len(A), *B.shape[:2]) > 6:
            stacks = [np.ascontiguousarray(np.moveaxis(M, -1, 0)) for M in (A, B)]
            return np.ascontiguousarray(np.moveaxis(stacks[0] @ stacks[1], 0, -1))
        result: Array = np.einsum("ij...,jk...->ik...", A, B)
        return result

    def rank(self, A: Array) -> Array:
        values = self.svals(A)
        count: Array = (values > _RANK_TOLERANCE * values[0]).sum(axis=0) + 0 * values[0]
        return count

    def inv(self, A: Array) -> Array:
        def invert(stack: Array) -> Array:
            singular = (np.linalg.slogdet(stack).sign == 0)[:, None, None]
            return np.where(singular, np.nan, np.linalg.inv(np.where(singular, np.eye(len(A)), stack)))

        return per_matrix(invert, A)

    def pinv(self, A: Array) -> Array:
        return per_matrix(lambda stack: np.linalg.pinv(stack, _RANK_TOLERANCE), A)

    def det(self, A: Array) -> Array:
        # Far below Hadamard's bound it may be rounding error, which the rank can tell.
        value, bound = per_matrix(np.linalg.det, A), np.sqrt((A * A).sum(axis=0)).prod(axis=0)
        if (small := abs(value) < 1e-15 * bound).any():
            value[small] *= self.svals(A[..., small])[-1] > 0
        return value

    def eigvals(self, A: Array) -> Array:
        return A[0] if len(A) == 1 else per_matrix(lambda stack: _cleaned(np.linalg.eigvalsh(stack)), A)

    def svals(self, A: Array) -> Array:
        if min(A.shape[:2]) == 1:
            result: Array = np.sqrt((A * A).sum(axis=(0, 1)))[None]
            return result
        return per_matrix(lambda stack: _cleaned(np.linalg.svd(stack, compute_uv=False)), A)

    def spectral_norm(self, A: Array) -> Array:
        """The largest singular value loses nothing to squaring, so the small Gram matrix will do."""
        size = abs(A).max(axis=(0, 1))
        wide = (A if len(A) <= A.shape[1] else A.swapaxes(0, 1)) / np.where(size > 0, size, 1)
        result: Array = size * np.sqrt(_largest_eigenvalue(self.matmul(wide, wide.swapaxes(0, 1))))
        return result

    def spectral(self, A: Array, exponent: Array | None) -> Array:
        def function(stack: Array) -> Array:
            values, Q = np.linalg.eigh(stack)
            values = abs(_cleaned(values))
            values = np.log(values) if exponent is None else values ** exponent[:, None]
            result: Array = (Q * values[:, None, :]) @ Q.mT
            return result

        lanes = max(A.shape[-1], 1 if exponent is None else len(exponent))
        return per_matrix(function, np.broadcast_to(A, (*A.shape[:2], lanes)))

    def expm(self, A: Array) -> Array:
        """Taylor's series on A/2ⁿ, then n squarings, in all lanes at once."""
        size = np.asarray(abs(A).sum(axis=0).max(axis=0))
        halvings = np.clip(np.frexp(size)[1] + 1, 0, 24)
        identity = np.eye(len(A))[..., None]
        result: Array = identity
        small = np.where(size < 2.0**23, A / 2.0**halvings, np.nan)
        for order in range(15, 0, -1):
            result = identity + self.matmul(small, result) / order
        for done in range(halvings.max()):
            result = np.where(done < halvings, self.matmul(result, result), result)
        return result

    def spectral_radius(self, A: Array) -> Array:
        return per_matrix(lambda stack: abs(np.linalg.eigvals(stack)).max(axis=-1), A)
