"""An arithmetic that encloses a function and its slopes over a whole box of states."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import numpy as np
from flint import arb, fmpq

from lemmata.numerics import Array, Exact, Real, Ring, UndecidedError, charge, each, reals
from lemmata.theorems import OPERATIONS, SCALAR_FUNCTIONS, Numbers, ScalarFunction, formula_term


def _on_balls(function: ScalarFunction) -> Callable[[Real], Real]:
    """Outside the domain, Arb gives a ball that is not finite, and so a slope that is not known."""
    return lambda x: getattr(reals.ball(x), function.arb)()


_BALLS = Numbers(lambda c: fmpq(c.numerator, c.denominator), reals.whole_power, _on_balls)
_SLOPES = {op: _BALLS.compiled(formula_term(f.derivative), op) for op, f in SCALAR_FUNCTIONS.items() if f.derivative}


class Jet(Ring):
    """For all s and s' in the box, f(s) is in `value`, and f(s) − f(s') = g·(s − s') for some g in `slopes`."""

    __slots__ = ("slopes", "value")

    def __init__(self, value: arb, slopes: Array) -> None:
        self.value, self.slopes = value, slopes
        charge(2000 + 600 * len(slopes))

    def ball(self) -> NoReturn:
        """Code that knows nothing of jets would take the ball for a constant."""
        raise UndecidedError("the slopes of a recurrence are not known")

    def chain(self, value: Real, slope: Real) -> Jet:
        """A function of this one, from enclosures of its values and its slopes on `self.value`."""
        return Jet(reals.ball(value), self.slopes * reals.ball(slope))

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Jet):
            return Jet(self.value + other.value, self.slopes + other.slopes)
        return NotImplemented if isinstance(other, np.ndarray) else Jet(self.value + reals.ball(other), self.slopes)

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Jet):
            return Jet(self.value * other.value, self.slopes * other.value + other.slopes * self.value)
        return NotImplemented if isinstance(other, np.ndarray) else self.chain(self.value * reals.ball(other), other)

    def reciprocal(self) -> Jet:
        inverse = 1 / self.value
        return self.chain(inverse, -inverse * inverse)


def value_of(x: Real) -> Real:
    return x.value if isinstance(x, Jet) else x


def _function(name: str, x: Real) -> Real:
    if not isinstance(x, Jet):
        return Exact().function(name, np.array([x], dtype=object))[0]
    if name == "abs":
        low, high = reals.signs(x.value)
        if low >= 0:
            return x.chain(abs(x.value), 1)
        return x.chain(abs(x.value), -1 if high <= 0 else arb(0, 1))
    if name in ("sign", "floor"):
        step = reals.signum(x.value) if name == "sign" else reals.floor(x.value)
        if not isinstance(step, fmpq):
            raise UndecidedError("a recurrence may jump")
        return step
    # Each need of a number is met where it is positive.
    if name not in _SLOPES or (OPERATIONS[name].domain and not x.value > 0):
        raise UndecidedError("a recurrence may be infinitely steep")
    value = reals.elementary(name)(x.value)
    return x.chain(value, _SLOPES[name](x.value, value))


def _power(x: Real, y: Real) -> Real:
    constant = not isinstance(x, Jet) and not isinstance(y, Jet)
    if constant or (isinstance(y, fmpq) and y.q == 1):
        return reals.power(x, y)
    if not reals.ball(value_of(x)) > 0:
        raise UndecidedError("a recurrence may be infinitely steep")
    return _function("exp", y * _function("log", x))


def _minimum(x: Real, y: Real) -> Real:
    low, high = reals.signs(value_of(x) - value_of(y))
    if low >= 0:
        return y
    if high <= 0:
        return x
    return (x + y - _function("abs", x - y)) * fmpq(1, 2)


class Jets(Exact):
    """A sign is known only if it is the same on the whole box, so a branch that is taken is taken everywhere."""

    def signs_of(self, x: Real) -> tuple[int, int]:
        return reals.signs(value_of(x))

    def function(self, name: str, x: Array) -> Array:
        return each(partial(_function, name), x)

    def minimum(self, x: Array, y: Array) -> Array:
        return each(_minimum, x, y)

    def power(self, x: Array, y: Array) -> Array:
        return each(_power, x, y)
