"""Closed forms in π, exp and log, which decide ties such as log(6) = log(2) + log(3).

Only identities are used. Two forms that differ may still be equal, and then their balls overlap for ever.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from flint import arb, fmpq, fmpq_poly, fmpz_poly

from ..evaluation.budget import charge
from . import reals
from .algebraic import Algebraic, identify
from .reals import ONE, ZERO, Real
from .ring import Ring

_MOST_TERMS = 16
_DEEPEST = 3
_LARGEST = 256
_FACTORED_BITS = 64


@dataclass(frozen=True)
class Symbol:
    """π, or a function at an argument, which is rational or has rational coefficients."""

    name: str
    argument: Real = ZERO
    depth: int = field(default=1, compare=False)
    size: int = field(default=1, compare=False)

    def ball(self) -> arb:
        enclosure: arb = arb.pi() if self.name == "pi" else reals.elementary(self.name)(reals.ball(self.argument))
        return enclosure


# e to a rational power, times symbols to whole powers.
Monomial = tuple[fmpq, frozenset[tuple[Symbol, int]]]
_UNIT: Monomial = (ZERO, frozenset())


class Elementary(Ring):
    """A sum of monomials with rational, algebraic or enclosed coefficients, not all of it constant."""

    __slots__ = ("terms",)

    def __init__(self, terms: dict[Monomial, Real]) -> None:
        self.terms = terms

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Elementary) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))

    def ball(self) -> arb:
        charge(10_000 * len(self.terms) + 1000 * _size(self.terms))
        products = (
            math.prod((reals.whole_power(s.ball(), n) for s, n in symbols), start=reals.ball(c) * arb(rate).exp())
            for (rate, symbols), c in self.terms.items()
        )
        return sum(products, arb(0))

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, _EXACT):
            return self.ball() + other if isinstance(other, arb) else NotImplemented
        return _total([*self.terms.items(), *_terms(other).items()])

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, _EXACT):
            return self.ball() * other if isinstance(other, arb) else NotImplemented
        return _total([(_times(m, n), a * b) for m, a in self.terms.items() for n, b in _terms(other).items()])

    def reciprocal(self) -> Real:
        if len(self.terms) > 1:
            return 1 / self.ball()
        (((rate, symbols), c),) = self.terms.items()
        return Elementary({(-rate, frozenset((s, -n) for s, n in symbols)): reals.reciprocal(c)})


_EXACT = (int, fmpq, Algebraic, Elementary)


def _terms(x: Real) -> dict[Monomial, Real]:
    return x.terms if isinstance(x, Elementary) else {_UNIT: x * ONE}


def _times(left: Monomial, right: Monomial) -> Monomial:
    exponents = dict(left[1])
    for symbol, n in right[1]:
        exponents[symbol] = exponents.get(symbol, 0) + n
    return left[0] + right[0], frozenset(item for item in exponents.items() if item[1])


def _total(products: list[tuple[Monomial, Real]]) -> Real:
    charge(5000 * len(products))
    terms: dict[Monomial, Real] = {}
    for monomial, c in products:
        terms[monomial] = reals.tidy(terms[monomial] + c if monomial in terms else c)
    terms = {monomial: c for monomial, c in terms.items() if not reals.is_zero(c)}
    if terms.keys() <= {_UNIT}:
        return terms.get(_UNIT, ZERO)
    charge(1000 * (size := _size(terms)))
    return Elementary(terms) if len(terms) <= _MOST_TERMS and size <= _LARGEST else Elementary(terms).ball()


def _size(terms: dict[Monomial, Real]) -> int:
    """About the number of operations in a ball. A long product or a recurrence would raise it without end."""
    return sum(rate.height_bits() // 64 + sum(s.size + n.bit_length() for s, n in symbols) for rate, symbols in terms)


def _symbol(name: str, argument: Real = ZERO, depth: int = 1) -> Elementary:
    symbol = Symbol(name, argument, depth, 1 + _size(_terms(argument)))
    return Elementary({(ZERO, frozenset({(symbol, 1)})): ONE})


PI = _symbol("pi")


def _lone(monomial: Monomial, name: str) -> Real | None:
    """The argument, if the monomial is just one symbol of this name."""
    if monomial[0] or len(monomial[1]) != 1:
        return None
    ((symbol, n),) = monomial[1]
    return symbol.argument if (symbol.name, n) == (name, 1) else None


def _exp(terms: dict[Monomial, fmpq]) -> Real | None:
    """exp(r + Σ c·log a) = eʳ Π aᶜ."""
    powers = [(_lone(monomial, "log"), c) for monomial, c in terms.items() if monomial != _UNIT]
    if any(base is None or c.height_bits() > 12 for base, c in powers):
        return None
    start = _total([((terms.get(_UNIT, fmpq(0)), frozenset()), ONE)])
    return math.prod((reals.power(base, c, algebraic=True) for base, c in powers), start=start)


def _log(terms: dict[Monomial, fmpq]) -> Real | None:
    """log(c·eʳ) = r + the logarithms of the primes in c."""
    (rate, symbols), c = next(iter(terms.items()))
    if len(terms) > 1 or symbols or not c > 0 or c.height_bits() > _FACTORED_BITS:
        return None
    primes = [*c.p.factor(), *((prime, -n) for prime, n in c.q.factor())]
    return sum((_symbol("log", fmpq(prime)) * int(n) for prime, n in primes), rate)


def _cos(terms: dict[Monomial, fmpq], quarter_turns: int) -> Real | None:
    """cos(pπ/q) is a root of T_q − (−1)ᵖ, for Chebyshev's polynomial T_q."""
    if terms.keys() != PI.terms.keys():
        return None
    turn = next(iter(terms.values())) - fmpq(quarter_turns, 2)
    if turn.q > 24:
        return None
    return identify(fmpq_poly(fmpz_poly.chebyshev_t(int(turn.q))) - (-1 if turn.p % 2 else 1), arb(turn).cos_pi())


_IDENTITIES: dict[str, Callable[..., Real | None]] = {
    "exp": _exp,
    "log": _log,
    "cos": lambda terms: _cos(terms, 0),
    "sin": lambda terms: _cos(terms, 1),
}


def closed_form(name: str, x: Real) -> Real:
    """A transcendental function of a number in its domain."""
    if not isinstance(x, fmpq | Elementary) or not all(isinstance(c, fmpq) for c in _terms(x).values()):
        return reals.elementary(name)(x)
    if name in _IDENTITIES and (value := _IDENTITIES[name](_terms(x))) is not None:
        return value
    depth = 1 + max((symbol.depth for _, symbols in _terms(x) for symbol, _ in symbols), default=0)
    value = reals.elementary(name)(x)
    return value if isinstance(value, fmpq) or depth > _DEEPEST else _symbol(name, x, depth)
