"""Terms for exact values: integers, fractions, decimals, lists of them, and the names of norms."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn

from .errors import ClaimError
from .input_limits import MAX_DIGITS
from .terms import Term, apply, as_term, number

NORM_NAMES = ("fro", "nuc", "inf")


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


@as_term.register(bool)
def refuse_truth_value(value: Any) -> NoReturn:
    raise ClaimError(
        f"got a plain {bool(value)} where a term is needed: it was decided before lemmata saw it",
        "Write lm.eq(a, b) for a == b, and lm.ne(a, b) for a != b.",
    )


@as_term.register(int | Fraction)
def _rational(value: int | Fraction) -> Term:
    return fraction(int(value.numerator), int(value.denominator))


@as_term.register(list | tuple)
def _array(items: list[Any] | tuple[Any, ...]) -> Term:
    if not items:
        raise ClaimError(f"{items!r} cannot be part of a claim")
    return apply("array", *items)


@as_term.register(str)
def _norm_name(text: str) -> Term:
    if text not in NORM_NAMES:
        fix = "Build terms with lm.real, lm.vector, ...; lm.loads reads text."
        raise ClaimError(f"{text!r:.60} cannot be part of a claim", fix)
    return apply(text)
