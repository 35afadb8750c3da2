"""Decides `eventually` by orders of growth: c·rᵏ·kᵖ·(log k)^q·… as the step k grows.

Any two orders are equal, or one over the other tends to 0, by the first of r, p, q, … in which they differ. So a sum
has the order of its greatest part, and a term ends with the sign of its coefficient, unless that may be 0.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from flint import arb, fmpq

from lemmata.numerics import Atom, Evaluator, Real, Scope, UndecidedError, polynomials, reals
from lemmata.theorems import COMPARISONS, SCALAR_FUNCTIONS, Kind, Term, Variable, bare, is_apply

from .tail_recurrence import sound

ZERO, ONE = reals.ZERO, reals.ONE
_SCALES = 4  # k, log k, log log k, …
_BOUNDS = {name: function.bound for name, function in SCALAR_FUNCTIONS.items() if function.bound}
_TRUE_AT = {"lt": (-1,), "le": (-1, 0), "gt": (1,), "ge": (0, 1), "eq": (0,), "ne": (-1, 1)}


def _unknown() -> UndecidedError:
    return UndecidedError("an order of growth is not known")


@dataclass(frozen=True)
class Growth:
    """A term that has a value at every large step, and whose ratio to its order has all its limit points in `c`.

    A rate of 0 says that the term is exactly 0 at every large step. Any other rate is positive.
    """

    c: Real
    rate: Real = ONE
    powers: tuple[Real, ...] = (ZERO,) * _SCALES

    def against(self, other: Growth) -> int:
        """1 if this order is the greater, −1 if the other is, and 0 if they are equal."""
        pairs = zip((self.rate, *self.powers), (other.rate, *other.powers), strict=True)
        return next(filter(None, (reals.sign(a - b) for a, b in pairs)), 0)

    def sign(self) -> int:
        if reals.is_zero(self.rate):
            return 0
        if not (sign := reals.sign(self.c)):
            raise _unknown()
        return sign

    def __neg__(self) -> Growth:
        return replace(self, c=-self.c)

    def __add__(self, other: Growth) -> Growth:
        order = self.against(other)
        if order == 0:
            return replace(self, c=self.c + other.c)
        return self if order > 0 else other

    def __mul__(self, other: Growth) -> Growth:
        if reals.is_zero(self.rate) or reals.is_zero(other.rate):
            return Growth(ZERO, ZERO)
        powers = tuple(a + b for a, b in zip(self.powers, other.powers, strict=True))
        return Growth(reals.tidy(self.c * other.c), reals.tidy(self.rate * other.rate), powers)

    def power(self, exponent: Real) -> Growth:
        whole = isinstance(exponent, fmpq) and exponent.q == 1
        if not whole and self.sign() != 1:
            raise _unknown()
        if whole and exponent <= 0 and self.sign() == 0:
            raise _unknown()
        powers = tuple(power * exponent if not reals.is_zero(power) else ZERO for power in self.powers)
        rate = ONE if reals.is_zero(self.rate - 1) else reals.power(self.rate, exponent)
        return Growth(reals.power(self.c, exponent), rate, powers)

    def log(self) -> Growth:
        """log c + k·log r + p·log k + …, of which the first part in k that is not 0 leads."""
        if self.sign() != 1:
            raise _unknown()
        log = reals.elementary("log")
        for place, factor in enumerate((log(self.rate), *self.powers)):
            if reals.sign(factor):
                return _scale(place, factor)
        return Growth(log(self.c))


def _scale(place: int, c: Real) -> Growth:
    """c·k at place 0, c·log k at place 1, and so on."""
    if place >= _SCALES:
        raise _unknown()
    return Growth(c, ONE, tuple(fmpq(int(i == place)) for i in range(_SCALES)))


def _bounded(x: Real) -> Real:
    if not reals.ball(x).is_finite():
        raise _unknown()
    return x if isinstance(x, fmpq) else reals.ball(x)


@dataclass(frozen=True)
class Orders:
    """`late` gives a polynomial in `atom`, whose coefficients enclose the true ones at every large `step`."""

    late: Evaluator
    scope: Scope
    step: Variable
    atom: Atom

    def truth(self, condition: Term) -> bool:
        """What the condition is at every large step. Each of its parts is shown to have a value there."""
        condition = bare(condition)
        if is_apply(condition, "and", "or", "not"):
            truths = [self.truth(part) for part in condition.parts]
            if condition.op == "not":
                return not truths[0]
            return all(truths) if condition.op == "and" else any(truths)
        if not is_apply(condition, *COMPARISONS):
            raise _unknown()
        left, right = map(self._growth, condition.parts)
        return (left + -right).sign() in _TRUE_AT[condition.op]

    def _polynomial(self, term: Term) -> Real:
        return sound(self.late.value(term, self.scope))[()]

    def _growth(self, term: Term) -> Growth:
        term = bare(term)
        if term.shape or term.type.kind not in (Kind.REAL, Kind.INTEGER):
            raise _unknown()
        self.late.budget.spend(20_000)
        if term is self.step:
            return _scale(0, ONE)
        if self.step.name in term.free and (growth := self._by_parts(term)) is not None:
            return replace(growth, c=_bounded(growth.c))
        c = _bounded(self._polynomial(term))
        return Growth(c, ZERO if reals.is_zero(c) else ONE)

    def _by_parts(self, term: Term) -> Growth | None:
        if is_apply(term, "exp", "pow"):
            return self._power(term)
        if not is_apply(term, "add", "sub", "neg", "mul", "div", "sqrt", "log", "abs", "floor", *_BOUNDS):
            return None
        parts = [self._growth(part) for part in term.parts]
        first, last = parts[0], parts[-1]
        match term.op:
            case "add":
                return reduce(Growth.__add__, parts)
            case "mul":
                return reduce(Growth.__mul__, parts)
            case "sub":
                return first + -last
            case "neg":
                return -first
            case "div":
                return first * last.power(-ONE)
            case "sqrt":
                return first.power(fmpq(1, 2))
            case "log":
                return first.log()
            case "abs":
                return replace(first, c=reals.absolute(first.c))
            case "floor":
                return first + Growth(arb(0).union(arb(-1)))
        return Growth(arb(0, _BOUNDS[term.op]))

    def _power(self, term: Term) -> Growth:
        """A constant power of anything, or a positive constant b to the power ak + d, which is bᵈ·(bᵃ)ᵏ."""
        exponent = term.parts[-1]
        if self.step.name not in exponent.free:
            return self._growth(term.parts[0]).power(_bounded(self._polynomial(exponent)))
        if term.op == "pow" and self.step.name in term.parts[0].free:
            raise _unknown()
        base = _bounded(self._polynomial(term.parts[0])) if term.op == "pow" else arb.const_e()
        if reals.sign(base) != 1:
            raise _unknown()
        slope, shift = map(_bounded, polynomials.affine([self._polynomial(exponent)], [self.atom])[0])
        rate = _bounded(reals.power(base, slope))
        if reals.sign(rate) != 1:
            raise _unknown()
        return Growth(reals.power(base, shift), rate)
