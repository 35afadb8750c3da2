"""Real algebraic numbers, which decide the ties that no ball can."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from flint import acb, arb, arb_poly, ctx, fmpq, fmpq_mat, fmpq_poly

from ..evaluation.budget import charge
from ..evaluation.truth import UndecidedError
from .ring import Ring

_X = fmpq_poly([0, 1])


class Algebraic(Ring):
    """A root of an irreducible monic polynomial of degree 2 or more, and a ball that contains it.

    The ball need not isolate the root: every operation uses only those two facts.
    """

    __slots__ = ("enclosure", "polynomial")

    def __init__(self, polynomial: fmpq_poly, enclosure: arb) -> None:
        self.polynomial = polynomial / polynomial.leading_coefficient()
        self.enclosure = enclosure
        charge(6000)

    def ball(self) -> arb:
        return self.enclosure

    def __repr__(self) -> str:
        return f"Algebraic({self.polynomial}, {self.enclosure.str(12)})"

    def __add__(self, other: Any) -> Any:
        if isinstance(other, int | fmpq):
            return Algebraic(self.polynomial(_X - other), self.enclosure + other)
        if isinstance(other, Algebraic):
            return _combine(self, other, self.enclosure + other.enclosure, product=False)
        return self.enclosure + other if isinstance(other, arb) else NotImplemented

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, int | fmpq):
            return Algebraic(self.polynomial(_X / other), self.enclosure * other) if other else fmpq(0)
        if isinstance(other, Algebraic):
            return _combine(self, other, self.enclosure * other.enclosure, product=True)
        return self.enclosure * other if isinstance(other, arb) else NotImplemented

    def reciprocal(self) -> Algebraic:
        return Algebraic(fmpq_poly(self.polynomial.coeffs()[::-1]), 1 / self.enclosure)


def identify(polynomial: fmpq_poly, enclosure: arb) -> fmpq | Algebraic | arb:
    """A number, given a nonzero polynomial that it is a root of and a ball that it lies in.

    Some factor vanishes at the number, so its value on the ball contains 0. If only one does, that is it.
    """
    charge(80_000 + polynomial.degree() ** 2 * (2000 + 8 * _height(polynomial)))
    if not enclosure.is_finite() or _too_large(polynomial.degree(), _height(polynomial)):
        return enclosure
    factors = [factor for factor, _ in polynomial.factor()[1]]
    possible = [f for f in factors if arb_poly([arb(c) for c in f.coeffs()])(enclosure).contains(0)]
    return _root_of(possible[0], enclosure) if len(possible) == 1 else enclosure


def _height(polynomial: fmpq_poly) -> int:
    return polynomial.numer().height_bits()


def _too_large(degree: int, height: int) -> bool:
    """Then a result is only enclosed: exactness would cost more than this precision is likely to settle."""
    return degree > (16 if ctx.prec < 1000 else 36) or height > min(8 * ctx.prec, 6000)


def _root_of(irreducible: fmpq_poly, enclosure: arb) -> fmpq | Algebraic:
    return -irreducible[0] / irreducible[1] if irreducible.degree() == 1 else Algebraic(irreducible, enclosure)


def _companion(x: Algebraic) -> Any:
    matrix = np.eye(x.polynomial.degree(), k=-1, dtype=object)
    matrix[:, -1] = [-c for c in x.polynomial.coeffs()[:-1]]
    return matrix


def _combine(x: Algebraic, y: Algebraic, enclosure: arb, *, product: bool) -> Any:
    """x·y is an eigenvalue of X ⊗ Y, and x + y one of X ⊗ I + I ⊗ Y, for companion matrices X and Y."""
    m, n = x.polynomial.degree(), y.polynomial.degree()
    if _too_large(m * n, max(n * _height(x.polynomial), m * _height(y.polynomial))):
        return enclosure
    X, Y = _companion(x), _companion(y)
    if product:
        both = np.kron(X, Y)
    else:
        both = np.kron(X, np.eye(len(Y), dtype=object)) + np.kron(np.eye(len(X), dtype=object), Y)
    return identify(fmpq_mat(both.tolist()).charpoly(), enclosure)


def radical(x: fmpq | Algebraic, degree: int, enclosure: arb) -> fmpq | Algebraic | arb:
    """The root of x of this degree that lies in the ball."""
    polynomial = x.polynomial if isinstance(x, Algebraic) else _X - x
    if _too_large(polynomial.degree() * degree, 0):
        return enclosure
    return identify(polynomial(_X**degree), enclosure)


def complex_roots(polynomial: fmpq_poly) -> list[acb]:
    with_multiplicities: Any = polynomial.complex_roots()
    return [z for z, _ in with_multiplicities]


def real_roots(polynomial: fmpq_poly) -> list[tuple[fmpq | Algebraic, int]]:
    """The distinct real roots in increasing order, with their multiplicities."""
    charge(100_000 + 20_000 * polynomial.degree() ** 2)
    found = []
    for factor, count in polynomial.factor()[1]:
        # Arb isolates the roots, and gives the real ones an imaginary part of exactly 0.
        found += [(z.real, factor, count) for z in complex_roots(factor) if z.imag.is_zero()]
    found.sort(key=lambda root: root[0].mid())
    if not all(left[0] < right[0] for left, right in pairwise(found)):
        raise UndecidedError("two roots are too close to order")
    return [(_root_of(factor, enclosure), count) for enclosure, factor, count in found]
