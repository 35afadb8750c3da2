"""Conditions on measures, as lists of cases. Wherever a condition has a value, it is true just if some case is."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace

from lemmata.numerics import reals

from .measures import Extreme, Measure, NotLinearError, Quantity, Vector, as_measure, inner, is_known, minus, scaled

_MOST_CASES = 128
OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


@dataclass(frozen=True, eq=False)
class Constraint:
    """The measure, which has no roots, is not negative, or is positive if `strict`."""

    measure: Measure
    strict: bool = False
    says: str = ""


Cases = list[tuple[Constraint, ...]]
TRUE: Cases = [()]
FALSE: Cases = []


def either(parts: Iterable[Cases]) -> Cases:
    """It stops at a part that is plainly true, as evaluation does."""
    cases: Cases = []
    for part in parts:
        if () in part:
            return TRUE
        if len(cases := cases + part) > _MOST_CASES:
            raise NotLinearError("there are too many cases")
    return cases


def both(parts: Iterable[Cases]) -> Cases:
    cases = TRUE
    for part in parts:
        if len(cases) * len(part) > _MOST_CASES:
            raise NotLinearError("there are too many cases")
        if not (cases := [left + right for left, right in itertools.product(cases, part)]):
            break
    return cases


def _without_roots(x: Measure, strict: bool) -> Cases:
    """a*sqrt(p) + b*sqrt(q), where q may be 1. Between sides that are not negative, squaring keeps the order."""
    terms = list(x.roots.items())
    if not reals.is_zero(x.constant):
        terms.append((Measure(reals.ONE), x.constant))
    if x.values or x.products or len(terms) > 2:
        raise NotLinearError("a root is compared with something other than a number or a root")
    signs = [reals.sign(c) for _, c in terms]
    squares = [scaled(square, c * c * sign) for (square, c), sign in zip(terms, signs, strict=True)]
    if len(set(signs)) == 2:
        return positive(minus(squares[0], scaled(squares[1], -reals.ONE)), strict)
    return (either if signs[0] > 0 else both)(positive(square, strict) for square in squares)


def positive(x: Quantity, strict: bool) -> Cases:
    """That x is positive, or not negative."""
    if isinstance(x, Extreme):
        return (either if x.is_max else both)(positive(option, strict) for option in x.options)
    x = as_measure(x)
    if x.roots:
        return _without_roots(x, strict)
    if not x.values and not x.products:
        (low, high), wanted = reals.signs(x.constant), 1 if strict else 0
        if low < wanted <= high:
            raise NotLinearError("two numbers are too close to order")
        return TRUE if low >= wanted else FALSE
    if x.values and x.unit is not reals.ONE:
        x = _over_unit(x)
    return [(Constraint(x, strict),)]


def _over_unit(x: Measure) -> Measure:
    """x/|unit|, in which the unknown numbers have exact coefficients."""
    sign = reals.ONE * reals.sign(x.unit)
    rest = as_measure(scaled(replace(x, values={}, unit=reals.ONE), reals.reciprocal(x.unit * sign)))
    return replace(rest, values={key: c * sign for key, c in x.values.items()}, unit=reals.ONE)


def compared(op: str, left: Quantity, right: Quantity) -> Cases:
    if isinstance(left, Vector) or isinstance(right, Vector):
        sides = [Vector({}) if is_known(side) and reals.is_zero(side) else side for side in (left, right)]
        if op not in ("eq", "ne"):
            raise NotLinearError("entries are compared")
        gap = minus(*sides)
        return compared("le" if op == "eq" else "gt", inner(gap, gap), reals.ZERO)
    if op in ("eq", "ne"):
        ops = ("le", "ge") if op == "eq" else ("lt", "gt")
        return (both if op == "eq" else either)(compared(own, left, right) for own in ops)
    return positive(minus(left, right) if op in ("gt", "ge") else minus(right, left), op in ("lt", "gt"))


def saying(cases: Cases, says: str) -> Cases:
    return [tuple(own if own.says else replace(own, says=says) for own in case) for case in cases]
