"""Maps free parameters onto each sort, in floats and in rationals alike, so that structure is exact."""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import fmpq

from lemmata.numerics import Algebraic, Array, Differentiating, Elementary, Exact, Real, charge, each, real_roots, reals
from lemmata.theorems import ExactValue, Term, Variable, apply, as_term, number

_FLOATS = Differentiating()


def _size(x: Array) -> Array:
    """abs, which algebraic numbers lack."""
    return np.where(_negative(x), -x, x)


def _negative(x: Array) -> Array:
    if x.dtype != object:
        return x < 0
    return each(lambda entry: bool((entry.ball() if hasattr(entry, "ball") else entry) < 0), x).astype(bool)


def _nonzero(x: Array) -> Array:
    return np.where(x == 0, x + 1, x)


def _transposed(A: Array) -> Array:
    return A.swapaxes(0, 1)


def _masked(A: Array, keep: Array) -> Array:
    return np.where(keep[..., None], A, A * 0)


def _lower(A: Array, offset: int = 0) -> Array:
    return _masked(A, np.tri(len(A), k=offset, dtype=bool))


def _diagonal(A: Array) -> Array:
    return _masked(A, np.eye(len(A), dtype=bool))


def _gram(F: Array) -> Array:
    return (BUILDER if F.dtype == object else _FLOATS).matmul(F, _transposed(F))


def _orthonormal(P: Array) -> Array:
    """One Householder reflection for each column, or none where it is 0. These stay rational."""
    if len(P) < P.shape[1]:
        return _transposed(_orthonormal(_transposed(P)))
    Q = _masked(P * 0 + 1, np.eye(*P.shape[:2], dtype=bool))
    for column in range(P.shape[1]):
        v = P[:, column]
        Q = Q - v[:, None] * (2 * (v[:, None] * Q).sum(axis=0) / _nonzero((v * v).sum(axis=0)))
    return Q


def _projection(P: Array) -> Array:
    return _gram(np.where((P[0] > 0)[None], _orthonormal(P), P * 0))


def _unit(x: Array) -> Array:
    x = np.where((x == 0).all(axis=0), x + 1, x)
    square = (x * x).sum(axis=0)
    factor = reals.reciprocal(reals.root(square[0], algebraic=True)) if x.dtype == object else 1 / np.sqrt(square)
    result: Array = x * factor
    return result


def _simplex(x: Array) -> Array:
    x = np.where((x == 0).all(axis=0), x + 1, _size(x))
    total = x.sum(axis=0)
    result: Array = x * (total[0].reciprocal() if hasattr(total[0], "reciprocal") else 1 / total)
    return result


def _whole(x: Array) -> Array:
    return np.rint(x) if x.dtype != object else x * 0 + round(x[0])


# Parameters have the shape of the value, and the lane axis last.
FAMILIES: dict[str, Callable[[Array], Array]] = {
    **dict.fromkeys(("real", "vector", "matrix"), lambda x: x),
    "positive": lambda x: _size(_nonzero(x)),
    "nonnegative": _size,
    "integer": _whole,
    "natural": lambda x: abs(_whole(x)),
    "size": lambda x: abs(_nonzero(_whole(x))),
    "unit": _unit,
    "simplex": _simplex,
    "increasing": lambda x: np.sort(abs(_nonzero(x)), axis=0),
    "decreasing": lambda x: np.sort(abs(_nonzero(x)), axis=0)[::-1],
    "symmetric": lambda A: _lower(A) + _transposed(_lower(A, -1)),
    "skew": lambda A: _lower(A, -1) - _transposed(_lower(A, -1)),
    "diagonal": _diagonal,
    "positive diagonal": lambda A: _diagonal(abs(_nonzero(A))),
    "psd": _gram,
    "pd": lambda A: _gram(_lower(A, -1) + _diagonal(_nonzero(A))),
    "orthogonal": _orthonormal,
    "projection": _projection,
    "stochastic": lambda A: _transposed(_simplex(_transposed(A))),
}

_SQUARE = ("symmetric", "psd", "pd", "projection", "positive diagonal", "skew")
_NARROWER = {
    "real": ("positive",),
    "vector": ("positive", "nonnegative", "unit", "simplex", "increasing", "decreasing"),
    "matrix": ("orthogonal", "positive", "stochastic"),
    "symmetric": _SQUARE[1:5],
    "psd": _SQUARE[2:5],
    "pd": ("positive diagonal",),
    "diagonal": ("positive diagonal",),
}


def narrower(x: Variable, shape: tuple[int, ...]) -> tuple[str, ...]:
    """Families inside the sort of x. Hypotheses often confine a variable to one, perhaps of measure zero."""
    square = x.sort == "matrix" and shape[0] == shape[1]
    return _NARROWER.get(x.sort, ()) + (_SQUARE if square else ())


def rational(x: float) -> fmpq:
    """A short fraction or decimal that rounds to the float."""
    near = Fraction(x).limit_denominator(1 << 12)
    value = near if float(near) == x else Fraction(repr(x))
    return fmpq(value.numerator, value.denominator)


def rationalised(parameters: Array) -> Array:
    charge(12_000 * parameters.size)
    return np.array([rational(float(x)) for x in parameters.flat], dtype=object).reshape(parameters.shape)


def _fraction(x: fmpq) -> Term:
    return as_term(Fraction(int(x.p), int(x.q)))


def _closed_term(x: Elementary) -> Term:
    products = []
    for (rate, symbols), c in x.terms.items():
        factors = [apply("exp", _fraction(rate))] if rate else []
        for symbol, n in sorted(symbols, key=lambda item: item[0].ball().mid()):
            base = apply("pi") if symbol.name == "pi" else apply(symbol.name, real_term(symbol.argument))
            factors.append(base if n == 1 else base ** number(n))
        products.append(reduce(operator.mul, factors if factors and c == 1 else [real_term(c), *factors]))
    return reduce(operator.add, products)


def _is_exact(x: Real) -> bool:
    return all(map(_is_exact, x.terms.values())) if isinstance(x, Elementary) else isinstance(x, fmpq | Algebraic)


def real_term(x: Real) -> Term:
    """A rational, a quadratic surd, a root of a polynomial, or a closed form."""
    if isinstance(x, Elementary):
        return _closed_term(x)
    if not isinstance(x, Algebraic):
        return _fraction(x)
    if x.polynomial.degree() == 2:
        middle = -x.polynomial[1] / 2
        square = middle * middle - x.polynomial[0]
        surd = apply("sqrt", _fraction(square))
        if reals.sign(x - middle) > 0:
            return _fraction(middle) + surd if middle else surd
        return _fraction(middle) - surd if middle else -surd
    roots = [reals.ball(root) for root, _ in real_roots(x.polynomial)]
    index = min(range(len(roots)), key=lambda i: abs(roots[i] - x.ball()).mid())
    return apply("root", [number(int(c)) for c in x.polynomial.numer().coeffs()[::-1]], index)


def to_value(entries: Array) -> ExactValue | None:
    """Exact reals as a value of an instance. None if one is only enclosed."""
    if all(isinstance(x, fmpq) for x in entries.flat):
        return entries
    if not all(map(_is_exact, entries.flat)):
        return None

    def term(part: Any) -> Term:
        return as_term([term(item) for item in part]) if isinstance(part, np.ndarray) else real_term(part)

    return term(entries if entries.ndim else entries[()])


# The arithmetic in which the search builds exact points.
BUILDER = Exact(256, algebraic=True)
