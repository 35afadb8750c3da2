"""An arithmetic on unknowns that can take roots and divide, by assuming that today's signs last."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from fractions import Fraction

import numpy as np
from flint import fmpq

from lemmata.numerics import (
    FALSE,
    TRUE,
    Array,
    Atom,
    Exact,
    Form,
    Real,
    Source,
    Truth,
    UndecidedError,
    each,
    linear_algebra,
    one_lane,
    polynomials,
    reals,
)

from .symbolic_step import enclosed


class PassingSignError(UndecidedError):
    """A polynomial moves one way only, but not away from 0 yet, so a later step may show a sign that lasts."""


def _key(x: Form) -> Hashable:
    rational = all(isinstance(c, fmpq) for c in x.terms.values())
    return frozenset(x.terms.items()) if rational else x


def never_negative(x: Real) -> bool:
    """A polynomial of degree 2 is a sum of squares if its matrix is PSD. A root or a quotient is no polynomial."""
    atoms = list(polynomials.atoms_of(x))
    if any(atom.base is not None for atom in atoms):
        return False
    return linear_algebra.definite(polynomials.quadratic(x, atoms)) is Truth.TRUE


class Assuming(Exact):
    """Asked for the sign of a polynomial, it answers with the sign at the present step, and notes that.

    Nothing computed with it counts until `confirm` has shown that each noted sign lasts.
    """

    def __init__(self, like: Exact, present: Callable[[Real], Real]) -> None:
        super().__init__(like.bits, algebraic=like.algebraic)
        self._present = present
        self._assumed: dict[Hashable, tuple[Form, int]] = {}
        self._wrapped: dict[Hashable, Atom] = {}

    def confirm(self, increment: Callable[[Real], Real]) -> None:
        """A sign lasts if the polynomial only ever moves away from 0, or, at 0, never moves."""
        checked = 0
        while checked < len(self._assumed):
            x, sign = list(self._assumed.values())[checked]
            change = increment(x)
            directions = (sign,) if sign else (1, -1)
            if not all(never_negative(change * direction) for direction in directions):
                monotone = never_negative(change) or never_negative(-change)
                error = PassingSignError if monotone else UndecidedError
                raise error("a sign that a recurrence depends on may change")
            checked += 1

    def signs_of(self, x: Real) -> tuple[int, int]:
        if not isinstance(x, Form):
            return reals.signs(x)
        is_polynomial = all(atom.base is None for atom in polynomials.atoms_of(x))
        sign = self._assumed_sign(x) if is_polynomial else self._sign_of_powers(enclosed(x))
        return sign, sign

    def _assumed_sign(self, x: Form) -> int:
        if _key(x) not in self._assumed:
            self._assumed[_key(x)] = x, reals.sign(self._present(x))
        return self._assumed[_key(x)][1]

    def _sign_of_powers(self, x: Real) -> int:
        """Of a sum of products of roots and reciprocals, each of which is positive unless its base is 0."""
        signs = set()
        for monomial, coefficient in polynomials.terms_of(x).items():
            if any(atom.base is None for atom, _ in monomial):
                raise UndecidedError("the sign of a term of a recurrence is not known")
            sign = reals.sign(coefficient)
            vanishes = any(self._sign(atom.base) == 0 for atom, _ in monomial)
            signs.add(0 if vanishes else sign)
        if not {1, -1} <= signs:
            return sum(signs)
        exponents = sorted([exponent for _, exponent in monomial] for monomial in x.terms)
        if exponents != [[], [Fraction(1, 2)]]:
            raise UndecidedError("the sign of a term of a recurrence is not known")
        # In x = a√v + c the two terms have opposite signs, so a√v − c has the sign of −c. Their product is a²v − c².
        c = x.terms[polynomials.CONSTANT]
        return -reals.sign(c) * self._sign((x - c) * (x - c) - c * c)

    def _sign(self, x: Real) -> int:
        return self.signs_of(x)[0] if isinstance(x, Form) else reals.sign(x)

    def _raised(self, x: Real, exponent: fmpq) -> Real:
        """x**exponent, which is known to have a value."""
        if not isinstance(x, Form) or (exponent.q == 1 and exponent >= 0):
            return reals.power(x, exponent, algebraic=self.algebraic)
        if exponent.q == 1 and self._sign(x) < 0:
            return self._raised(-x, exponent) * (-1 if exponent.p % 2 else 1)
        power = Fraction(int(exponent.p), int(exponent.q))
        (monomial, coefficient), *others = x.terms.items()
        if not others and all(atom.base is not None for atom, _ in monomial) and reals.sign(coefficient) > 0:
            raised = frozenset((atom, e * power) for atom, e in monomial)
            return polynomials.unwrapped({raised: self._raised(coefficient, exponent)})
        return Form({frozenset({(self._wrapped.setdefault(_key(x), Atom(base=x)), power)}): reals.ONE})

    def minimum(self, x: Array, y: Array) -> Array:
        def least(a: Real, b: Real) -> Real:
            if not isinstance(a - b, Form):
                return reals.minimum(a, b)
            return a if self._sign(a - b) < 0 else b

        return each(least, x, y)

    def power(self, x: Array, y: Array) -> Array:
        return each(self._raised, x, y) if linear_algebra.is_rational(y) else super().power(x, y)

    def whole_power(self, x: Array, n: int) -> Array:
        return self.power(x, one_lane(fmpq(n)))

    def function(self, name: str, x: Array) -> Array:
        if name == "abs":
            half = fmpq(1, 2)
            return each(lambda e: self._raised(e * e, half) if isinstance(e, Form) else reals.absolute(e), x)
        return self.power(x, one_lane(fmpq(1, 2))) if name == "sqrt" else super().function(name, x)

    def _diagonal(self, A: Array) -> Array | None:
        """The diagonal of a matrix with unknowns, which must be a diagonal matrix. None if it has none."""
        if not any(isinstance(entry, Form) for entry in A.flat):
            return None
        if A.shape[0] != A.shape[1] or any(map(self._sign, A[~np.eye(len(A), dtype=bool)].flat)):
            raise UndecidedError("a recurrence factorises a full matrix")
        return A[..., 0].diagonal()

    def rank(self, A: Array) -> Array:
        d = self._diagonal(A)
        return super().rank(A) if d is None else one_lane(fmpq(sum(self._sign(x) != 0 for x in d)))

    def pinv(self, A: Array) -> Array:
        if (d := self._diagonal(A)) is None:
            return super().pinv(A)
        return one_lane(
            linear_algebra.diagonal([self._raised(x, fmpq(-1)) if self._sign(x) else reals.ZERO for x in d])
        )

    inv = pinv

    def spectral(self, A: Array, exponent: Array | None) -> Array:
        if exponent is None or (d := self._diagonal(A)) is None:
            return super().spectral(A, exponent)
        return one_lane(linear_algebra.diagonal(self.power(d, exponent)))

    def definite(self, A: Array, source: Source, *, strict: bool) -> tuple[Array, Array | None]:
        if (d := self._diagonal(A)) is None:
            return super().definite(A, source, strict=strict)
        least = min(map(self._sign, d))
        holds = least > 0 if strict else least >= 0
        return np.array([TRUE if holds else FALSE], dtype=np.int8), None
