"""Vectors as combinations of unknown ones, and numbers that are linear in their inner products.

None of it depends on the dimension. Coefficients are rationals or balls.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NoReturn

from flint import fmpq

from lemmata.numerics import Real, UndecidedError, reals

ZERO, ONE, _MINUS_ONE = reals.ZERO, reals.ONE, -reals.ONE
_MOST_OPTIONS = 2000


class NotLinearError(UndecidedError):
    """The term has no form here, or may have no value."""


@dataclass(frozen=True, eq=False)
class Vector:
    """`shift` is the coefficient of unknown 0, which every point shares, so that it drops out of differences.

    No ball could show that, so a shift that is not rational is a `Ratio` of the irrational numbers.
    """

    parts: Mapping[int, Real]
    shift: Any = ZERO

    def coefficients(self) -> Mapping[int, Real]:
        if not isinstance(self.shift, fmpq):
            raise NotLinearError("a vector is not an exact combination of points")
        return {0: self.shift, **self.parts} if self.shift else self.parts

    def key(self) -> object:
        """Equal keys mean equal vectors."""
        exact = all(isinstance(c, fmpq) for c in (self.shift, *self.parts.values()))
        return (self.shift, frozenset(self.parts.items())) if exact else self


@dataclass(frozen=True, eq=False)
class Measure:
    """constant + unit*(a combination of unknown numbers) + Σ c*u@v + Σ c*sqrt(q).

    `unit` stands apart so that an irrational multiple of f(x) - f(y) can be divided out exactly.
    """

    constant: Real = ZERO
    values: Mapping[int, Real] = field(default_factory=dict)
    products: Mapping[tuple[Vector, Vector], Real] = field(default_factory=dict)
    roots: Mapping[Measure, Real] = field(default_factory=dict)
    unit: Real = ONE

    def numbers(self) -> Mapping[int, Real]:
        return self.values if self.unit is ONE else _scaled(self.values, self.unit)

    def lone_root(self) -> tuple[Measure, Real] | None:
        plain = self.values or self.products or not reals.is_zero(self.constant)
        return next(iter(self.roots.items())) if len(self.roots) == 1 and not plain else None


@dataclass(frozen=True, eq=False)
class Extreme:
    is_max: bool
    options: tuple[Any, ...]

    def __post_init__(self) -> None:
        if self.size > _MOST_OPTIONS:
            raise NotLinearError("there are too many cases")

    @cached_property
    def size(self) -> int:
        return sum(option.size if isinstance(option, Extreme) else 1 for option in self.options)

    @cached_property
    def nodes(self) -> int:
        """What a walk over it visits."""
        return 1 + sum(option.nodes if isinstance(option, Extreme) else 1 for option in self.options)

    def mapped(self, increasing: Callable[[Any], Any]) -> Extreme:
        return Extreme(self.is_max, tuple(map(increasing, self.options)))


def is_known(x: Any) -> bool:
    return not isinstance(x, (Vector, Measure, Extreme))


def _scaled[Key](parts: Mapping[Key, Real], c: Real) -> dict[Key, Real]:
    return {key: c * x for key, x in parts.items()} if parts else {}


def _merged[Key](left: Mapping[Key, Real], right: Mapping[Key, Real]) -> Mapping[Key, Real]:
    if not right:
        return left
    total = dict(left)
    for key, x in right.items():
        total[key] = x = total[key] + x if key in total else x
        if reals.is_zero(x):
            del total[key]
    return total


def as_measure(x: Any) -> Measure:
    if isinstance(x, (Vector, Extreme)):
        raise NotLinearError("a number is needed")
    return x if isinstance(x, Measure) else Measure(x)


def added(x: Any, y: Any) -> Any:
    if isinstance(x, Vector) and isinstance(y, Vector):
        if not y.parts and y.shift == 0:
            return x
        return Vector(_merged(x.parts, y.parts), x.shift + y.shift)
    if isinstance(x, Extreme):
        return x.mapped(lambda option: added(option, y))
    if isinstance(y, Extreme):
        return added(y, x)
    if is_known(x) and is_known(y):
        return x + y
    x, y = as_measure(x), as_measure(y)
    lone = y if not x.values else x if not y.values else None
    values, unit = (_merged(x.numbers(), y.numbers()), ONE) if lone is None else (lone.values, lone.unit)
    return Measure(x.constant + y.constant, values, _merged(x.products, y.products), _merged(x.roots, y.roots), unit)


def _no_form(*place: int) -> NoReturn:
    raise NotLinearError("a point has an irrational coefficient")


def scaled(x: Any, c: Real, formal: Callable[[], Any] = _no_form) -> Any:
    """`formal` gives an irrational c as a rational function."""
    if is_known(x):
        return c * x
    if reals.is_zero(c):
        return Vector({}) if isinstance(x, Vector) else ZERO
    if isinstance(x, Vector):
        shift = ZERO if x.shift == 0 else (c if isinstance(c, fmpq) else formal()) * x.shift
        return Vector(_scaled(x.parts, c), shift)
    if isinstance(x, Extreme):
        return Extreme(x.is_max == (reals.sign(c) > 0), tuple(scaled(option, c) for option in x.options))
    exact = isinstance(c, fmpq)
    values, unit = (_scaled(x.values, c), x.unit) if exact else (x.values, c * x.unit)
    return Measure(reals.tidy(c * x.constant), values, _scaled(x.products, c), _scaled(x.roots, c), unit)


def minus(x: Any, y: Any) -> Any:
    return Vector({}) if x is y and isinstance(x, Vector) else added(x, scaled(y, _MINUS_ONE))


def total(items: Iterable[Any], zero: Any, meter: Callable[[Any], object] = lambda so_far: None) -> Any:
    result = zero
    for item in items:
        result = added(item, result) if result is zero else added(result, item)
        meter(result)
    return result


def inner(u: Any, v: Any) -> Measure:
    if not (isinstance(u, Vector) and isinstance(v, Vector)):
        raise NotLinearError("only two vectors have an inner product here")
    return Measure(products={(u, v): ONE} if u.coefficients() and v.coefficients() else {})


def root(square: Measure) -> Measure:
    """Where the square is not negative."""
    if square.roots:
        raise NotLinearError("a root is nested")
    return Measure(roots={square: ONE})


def squared(x: Any) -> Any:
    if isinstance(x, Extreme):
        lengths = [as_measure(option).lone_root() for option in x.options]
        if all(length is not None and reals.sign(length[1]) > 0 for length in lengths):
            return x.mapped(squared)
    elif isinstance(x, Measure) and (lone := x.lone_root()) is not None:
        return scaled(lone[0], lone[1] * lone[1])
    raise NotLinearError("a square is not linear")


def operation(op: str, x: Any, y: Any = None, *, formal: Callable[[int], Any] = _no_form) -> Any:
    """Arithmetic, which both claims and the classes' inequalities use. `formal` gives an operand by name."""
    match op:
        case "add":
            return added(x, y)
        case "sub":
            return minus(x, y)
        case "neg":
            return scaled(x, -ONE)
        case "mul" if is_known(x) or is_known(y):
            place = int(not is_known(x))
            return scaled((y, x)[place], (x, y)[place], partial(formal, place))
        case "mul" if x is y:
            return squared(x)
        case "div" if is_known(y) and reals.sign(y):
            return scaled(x, reals.reciprocal(y), lambda: reals.reciprocal(formal(1)))
        case "pow" if isinstance(y, fmpq) and y == 2:
            return x * x if is_known(x) else squared(x)
        case "matmul":
            return inner(x, y)
        case "norm" if isinstance(x, Vector) and (y is None or (isinstance(y, fmpq) and y == 2)):
            return root(inner(x, x))
        case "abs" | "norm" if y is None and not isinstance(x, Vector):
            return Extreme(True, (x, scaled(x, -ONE)))
    raise NotLinearError(f"`{op}` is not linear here")
