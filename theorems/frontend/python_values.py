"""Turns the numbers and arrays of users' programs into terms, and into the entries of an instance.

In a term a float means its decimal, and one that looks rounded is refused. In an instance it means its binary value.
"""

from __future__ import annotations

import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import fmpq
from numpy.typing import NDArray

from ..core.errors import ClaimError
from ..core.input_limits import MAX_DIGITS
from ..core.instances import as_rational
from ..core.literals import decimal, fraction, refuse_truth_value, too_long
from ..core.terms import Term, as_term
from ..operations.operands import need_numbers

# A float with more digits than this is probably the rounded result of a computation.
_SHORT_FLOAT = 12
_DOUBLE = 15  # the digits that a double is sure to keep


as_term.register(np.bool_, refuse_truth_value)
as_term.register(Decimal, decimal)


@as_term.register(numbers.Rational)
def _rational(value: numbers.Rational) -> Term:
    return fraction(int(value.numerator), int(value.denominator))


@as_term.register(np.ndarray)
def _array(value: NDArray[Any]) -> Term:
    if np.ma.is_masked(value):
        raise ClaimError("the array has masked entries")
    if value.dtype == object and any(isinstance(entry, Term) and entry.shape for entry in value.flat):
        raise ClaimError(
            "numpy has taken a vector or a matrix for a single entry",
            "Write c @ x for c.dot(x), and lm.array([x, y]) for np.array([x, y]).",
        )
    return as_term(list(np.asarray(value)) if value.ndim else value[()])


def is_callable(value: Any) -> bool:
    """A term can be called too, but that gives the value of a function variable."""
    return callable(value) and not isinstance(value, Term)


@as_term.register(float | np.floating)
def _float(value: Any) -> Term:
    """Of Python or numpy, in any width."""
    limits = np.finfo(type(value) if isinstance(value, np.floating) else float)
    if 0 < abs(value) < limits.smallest_normal:
        raise ClaimError(f"the float {value!s} has underflowed, and claims are exact", 'Write Fraction("1e-400").')
    shortest = Decimal(np.format_float_scientific(value))
    if not shortest.is_finite():
        return decimal(shortest)
    return _short_decimal(shortest, Fraction(*value.as_integer_ratio()), limits.precision)


def _refuse_huge(value: Any) -> None:
    if abs(mpmath.mag(value or 1)) > 4 * MAX_DIGITS:
        raise too_long()


def sympy_float(value: Any) -> Term:
    """Never by way of a double, in which 1e-400 is 0."""
    _refuse_huge(value)
    digits, exact = mpmath.libmp.prec_to_dps(value._prec), Fraction(*map(int, mpmath.libmp.to_rational(value._mpf_)))
    text = mpmath.libmp.to_str(value._mpf_, digits)
    if mpmath.libmp.from_str(text, value._prec, "n") != value._mpf_:
        text = mpmath.libmp.to_str(value._mpf_, max(digits, _DOUBLE) + 3)
    return _short_decimal(Decimal(text), exact, digits)


def _short_decimal(value: Decimal, binary: Fraction, precision: int) -> Term:
    """The decimal that a float prints as. A narrow float is rounded if it uses all of its `precision` digits."""
    digits = len("".join(map(str, value.as_tuple().digits)).rstrip("0"))
    if digits > _SHORT_FLOAT or (digits >= precision and binary != Fraction(value)):
        near = binary.limit_denominator(10_000 if precision >= _DOUBLE else 100)
        simple = abs(near - binary) * 10 ** (min(precision, _DOUBLE) - 1) <= abs(binary)
        exact = f"Fraction({near.numerator}, {near.denominator})" if simple else f'Fraction("{value:g}")'
        raise ClaimError(
            f"the float {value:g} looks rounded, and claims are exact",
            f"Write {exact}, or build the number from terms, as in lm.sqrt(2).",
        )
    return decimal(value)


@as_rational.register(float | np.floating)
def _float_entry(value: Any) -> fmpq:
    if not np.isfinite(value):
        raise ClaimError(f"{value} is not a real number")
    return fmpq(*np.longdouble(value).as_integer_ratio())


@as_rational.register(sympy.Float | mpmath.mpf)
def _long_float_entry(value: Any) -> fmpq:
    if not mpmath.isfinite(value):
        return as_rational.dispatch(object)(value)
    _refuse_huge(value)
    return fmpq(*map(int, mpmath.libmp.to_rational(value._mpf_)))


@as_rational.register(Decimal)
def _decimal_entry(value: Decimal) -> fmpq:
    need_numbers(decimal(value))
    return fmpq(*value.as_integer_ratio())
