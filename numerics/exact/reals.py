"""Exact real numbers. Each function returns the true result, or a ball that contains it.

A real is a rational, an algebraic number, an Arb ball, or anything else with a `ball` method.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from flint import arb, ctx, fmpq

from lemmata.theorems import SCALAR_FUNCTIONS

from ..evaluation.budget import charge
from ..evaluation.truth import UndecidedError
from .algebraic import Algebraic, radical

Real = Any

ZERO: Real = fmpq(0)
ONE: Real = fmpq(1)
# A rational is enclosed once it is this many times longer than the precision.
_RATIONAL_ROOM = 16
_SMALL_POWER = 16  # up to here, the cost of an operation covers its few products


def ball(x: Real) -> arb:
    enclosure: arb = arb(x) if isinstance(x, int | fmpq | arb) else x.ball()
    return enclosure


def is_zero(x: Real) -> bool:
    """Certainly 0. (python-flint 0.9 answers False to fmpq(0).is_zero().)"""
    return not x if isinstance(x, fmpq) else isinstance(x, arb) and x.is_zero()


def tidy(x: Real) -> Real:
    """Stops rationals from growing without bound, as they do along a nonlinear recurrence."""
    if isinstance(x, fmpq):
        if (bits := x.height_bits()) > 500:
            charge(10 * bits)
        return arb(x) if bits > _RATIONAL_ROOM * ctx.prec else x
    return ZERO if isinstance(x, arb) and x.is_zero() else x


def signs(x: Real) -> tuple[int, int]:
    """The least and the greatest sign that x may have."""
    if isinstance(x, (fmpq, int)):
        return ((x > 0) - (x < 0),) * 2
    x = ball(x)
    # A comparison of balls is True only if it holds for all their points, so none is negated.
    return (1 if x > 0 else 0 if x >= 0 else -1), (-1 if x < 0 else 0 if x <= 0 else 1)


def sign(x: Real) -> int:
    low, high = signs(x)
    if low != high:
        raise UndecidedError("a sign is not known at this precision")
    return low


def signum(x: Real) -> Real:
    low, high = signs(x)
    return fmpq(low) if low == high else arb(low).union(arb(high))


def absolute(x: Real) -> Real:
    low, high = signs(x)
    return x if low >= 0 else -x if high <= 0 else abs(ball(x))


def minimum(x: Real, y: Real) -> Real:
    low, high = signs(x - y)
    return y if low >= 0 else x if high <= 0 else ball(x).min(ball(y))


def maximum(x: Real, y: Real) -> Real:
    return -minimum(-x, -y)


def floor(x: Real) -> Real:
    if isinstance(x, fmpq):
        return fmpq(x.floor())
    enclosure = ball(x).floor()
    if not abs(enclosure) < arb(2) ** (_RATIONAL_ROOM * ctx.prec):
        return enclosure
    whole = enclosure.unique_fmpz()
    return enclosure if whole is None else fmpq(whole)


def reciprocal(x: Real) -> Real:
    """x is not 0."""
    return 1 / x if isinstance(x, fmpq | arb) else x.reciprocal()


def whole_power(x: Real, n: int) -> Real:
    """By squaring, since Arb's own power of a ball around 0 is NaN."""
    if n < 0:
        return whole_power(reciprocal(x), -n)
    if n == 0:
        return ONE
    result = x
    for bit in bin(n)[3:]:
        result = tidy(result * result * x if bit == "1" else result * result)
    if n > _SMALL_POWER:
        # Along a recurrence, a ball's exponent becomes a long number itself.
        exponent = result.abs_upper().man_exp()[1] if isinstance(result, arb) and result.is_finite() else 0
        charge(n.bit_length() * (1000 + ctx.prec + exponent.bit_length() // 16))
    return result


def root(x: Real, degree: int = 2, *, algebraic: bool = False) -> Real:
    """x is known not to be negative, though its ball may reach below 0."""
    if isinstance(x, fmpq) and x >= 0:
        guess = fmpq(x.p.root(degree), x.q.root(degree))
        if guess**degree == x:
            return guess
    enclosure = ball(x)
    if enclosure > 0:
        enclosure = enclosure.root(degree)
    else:
        top = enclosure.abs_upper()
        enclosure = arb(0) if top.is_zero() else top.root(degree).union(arb(0)).nonnegative_part()
    return radical(x, degree, enclosure) if algebraic and isinstance(x, fmpq | Algebraic) else enclosure


def power(x: Real, y: Real, *, algebraic: bool = False) -> Real:
    """x**y is known to have a value."""
    if isinstance(y, fmpq) and y.q <= 64:
        return whole_power(x if y.q == 1 else root(x, int(y.q), algebraic=algebraic), int(y.p))
    if signs(x) == (0, 0) and signs(y) == (1, 1):
        return ZERO
    return elementary("exp")(y * elementary("log")(x))


@cache
def elementary(name: str) -> Callable[[Real], Real]:
    """A scalar function, by Arb except at the point where its record gives a rational value."""
    function = SCALAR_FUNCTIONS[name]
    enclosure = getattr(arb, function.arb)
    if function.rational_at is None:
        return lambda x: enclosure(ball(x))
    argument, value = function.rational_at
    return lambda x: fmpq(value) if isinstance(x, fmpq) and x == argument else enclosure(ball(x))


def upper(x: Real) -> fmpq:
    """A rational that is at least x."""
    if isinstance(x, fmpq):
        return x
    bound = ball(x).upper()
    if not bound.is_finite() or abs(bound.man_exp()[1]) > 10**6:
        raise UndecidedError("an enclosure is too wide")
    return bound.fmpq()


def lower(x: Real) -> fmpq:
    return -upper(-x)
