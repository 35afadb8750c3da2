"""The float arithmetic on traced arrays: the derivatives of its linear algebra."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..evaluation.truth import Array
from .autodiff import traced, untraced
from .floats import Floats, per_matrix

_PLAIN = Floats()
_product = _PLAIN.matmul


def _T(A: Array) -> Array:
    return A.swapaxes(0, 1)


def _eigenvectors(A: Array) -> Array:
    return per_matrix(lambda stack: np.linalg.eigh(stack).eigenvectors, A)


def _singular_vectors(A: Array) -> tuple[Array, Array]:
    def both(stack: Array) -> Array:
        U, _, Vh = np.linalg.svd(stack, full_matrices=False)
        return np.concatenate([U, Vh.mT], axis=1)

    vectors = per_matrix(both, A)
    return vectors[: len(A)], vectors[len(A) :]


class Differentiating(Floats):
    """Where a derivative does not exist, any finite guess will do: only the search follows it."""

    cost = factorising_cost = 3

    def all_positive(self, x: Array) -> bool:
        return super().all_positive(untraced(x))

    def to_integer(self, x: Array) -> int:
        return super().to_integer(untraced(x))

    def real_root(self, coefficients: Array, index: int) -> tuple[Array, Array]:
        return super().real_root(untraced(coefficients), index)

    def rank(self, A: Array) -> Array:
        return _PLAIN.rank(untraced(A))

    def matmul(self, A: Array, B: Array) -> Any:
        X, Y = untraced(A), untraced(B)
        return traced(_product(X, Y), (A, B), (lambda g: _product(g, _T(Y)), lambda g: _product(_T(X), g)))

    def inv(self, A: Array) -> Any:
        Z = _PLAIN.inv(untraced(A))
        return traced(Z, [A], [lambda g: -_product(_T(Z), _product(g, _T(Z)))])

    def pinv(self, A: Array) -> Any:
        X = untraced(A)
        Z = _PLAIN.pinv(X)

        def pullback(g: Array) -> Array:
            left, right = _product(_T(g), _product(Z, _T(Z))), _product(_product(_T(Z), Z), _T(g))
            outside = left - _product(X, _product(Z, left)) + right - _product(_product(right, Z), X)
            result: Array = outside - _product(_T(Z), _product(g, _T(Z)))
            return result

        return traced(Z, [A], [pullback])

    def det(self, A: Array) -> Any:
        value = _PLAIN.det(untraced(A))
        return traced(value, [A], [lambda g: np.nan_to_num(g * value * _T(_PLAIN.inv(untraced(A))))])

    def eigvals(self, A: Array) -> Any:
        def pullback(g: Array) -> Array:
            Q = _eigenvectors(untraced(A))
            return _product(Q * g, _T(Q))

        return traced(_PLAIN.eigvals(untraced(A)), [A], [pullback])

    def svals(self, A: Array) -> Any:
        def pullback(g: Array) -> Array:
            U, V = _singular_vectors(untraced(A))
            return _product(U * g, _T(V))

        return traced(_PLAIN.svals(untraced(A)), [A], [pullback])

    def spectral_norm(self, A: Array) -> Any:
        X = untraced(A)
        value = _PLAIN.spectral_norm(X)

        def pullback(g: Array) -> Array:
            u = _eigenvectors(_product(X, _T(X)))[:, -1:]
            result: Array = _product(u, _product(_T(u), X)) * (g / (value + 1e-300))
            return result

        return traced(value, [A], [pullback])

    def spectral(self, A: Array, exponent: Array | None) -> Any:
        """Aᵖ of a semidefinite matrix, or log A if there is no exponent, with its derivatives in A and in p."""
        X, p = untraced(A), untraced(exponent)
        result = _PLAIN.spectral(X, p)

        def pullback(g: Array) -> Array:
            """Daleckii and Krein: in the eigenbasis, scale by the divided differences of the function."""
            values, Q = abs(_PLAIN.eigvals(X)), _eigenvectors(X)
            values = values + 1e-14 * values.max(axis=0)
            f, slope = (np.log(values), 1 / values) if p is None else (values**p, p * values ** (p - 1))
            gaps = values[:, None] - values
            divided = np.where(abs(gaps) > 1e-8 * values, (f[:, None] - f) / gaps, slope)
            return _product(Q, _product(divided * _product(_T(Q), _product(g, Q)), _T(Q)))

        def along_exponent(g: Array) -> Array:
            slope: Array = (g * _product(result, _PLAIN.spectral(X, None))).sum(axis=(0, 1))
            return np.nan_to_num(slope)

        return traced(result, (A, exponent), (pullback, along_exponent))

    def spectral_radius(self, A: Array) -> Any:
        def slope(stack: Array) -> Array:
            values, V = np.linalg.eig(stack)
            lanes, top = np.arange(len(stack)), abs(values).argmax(axis=-1)
            phase = np.conj(values[lanes, top]) / abs(values[lanes, top])
            left, right = np.linalg.pinv(V)[lanes, top], V[lanes, :, top]
            result: Array = (phase[:, None, None] * left[:, :, None] * right[:, None, :]).real
            return result

        return traced(_PLAIN.spectral_radius(untraced(A)), [A], [lambda g: g * per_matrix(slope, untraced(A))])
