"""Turns Python numbers, lists, numpy arrays and native sympy expressions into terms."""

from __future__ import annotations

import math
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from .errors import ClaimError
from .limits import MAX_DIGITS
from .terms import Term, apply, number

# A float with more digits than this is probably the rounded result of a computation.
_SHORT_FLOAT = 12


def as_term(value: Any) -> Term:
    if isinstance(value, Term):
        return value
    if isinstance(value, bool | np.bool_) or value is sympy.true or value is sympy.false:
        raise ClaimError(
            f"got a plain {bool(value)} where a term is needed: it was decided before lemmata saw it",
            "Write lm.eq(a, b) for a == b, and lm.ne(a, b) for a != b.",
        )
    if isinstance(value, sympy.Basic | sympy.MatrixBase):
        from .native import from_sympy

        return from_sympy(value)
    if isinstance(value, numbers.Rational):
        return fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal):
        return decimal(value)
    if isinstance(value, float | np.floating):
        return short_float(str(value))
    if isinstance(value, np.ndarray):
        return as_term(list(np.asarray(value)) if value.ndim else value[()])
    if isinstance(value, list | tuple) and value:
        return apply("array", *value)
    if isinstance(value, str) and value in ("fro", "nuc", "inf"):
        return apply(value)
    fix = "Build terms with lm.real, lm.vector, ...; lm.loads reads text." if isinstance(value, str) else ""
    raise ClaimError(f"{value!r:.60} cannot be part of a claim", fix)


def is_callable(value: Any) -> bool:
    """A term can be called too, but that gives the value of a function variable."""
    return callable(value) and not isinstance(value, Term)


def too_long() -> ClaimError:
    return ClaimError(f"a number may have at most {MAX_DIGITS:,} digits, and an exponent up to the same")


def fraction(top: int, bottom: int) -> Term:
    if max(abs(top), bottom).bit_length() > MAX_DIGITS * math.log2(10):
        raise too_long()
    return number(top) if bottom == 1 else number(top) / number(bottom)


def decimal(value: Decimal) -> Term:
    if value.is_nan():
        raise ClaimError("nan is not a number")
    if value.is_infinite():
        return apply("inf") if value > 0 else -apply("inf")
    if len(value.as_tuple().digits) > MAX_DIGITS or abs(value.adjusted()) > MAX_DIGITS:
        raise too_long()
    return number(Fraction(value))


def short_float(text: str) -> Term:
    value = Decimal(text)
    if value.is_finite() and len(value.normalize().as_tuple().digits) > _SHORT_FLOAT:
        near = Fraction(value).limit_denominator(10_000)
        simple = math.isclose(near, value, rel_tol=1e-14)
        exact = f"Fraction({near.numerator}, {near.denominator})" if simple else f'Fraction("{text}")'
        raise ClaimError(
            f"the float {text} looks rounded, and claims are exact",
            f"Write {exact}, or build the number from terms, as in lm.sqrt(2).",
        )
    return decimal(value)
