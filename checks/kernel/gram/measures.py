"""Vectors as combinations of unknown ones, and numbers that are linear in their inner products.

None of it depends on the dimension. Coefficients are rationals or balls.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NoReturn, overload

from flint import fmpq

from lemmata.numerics import Real, UndecidedError, reals

from .irrational_names import Ratio

ZERO, ONE, _MINUS_ONE = reals.ZERO, reals.ONE, -reals.ONE
_MOST_OPTIONS = 2000

type Formal = fmpq | Ratio  # a known number, written exactly
type Quantity = Real | Measure | Extreme | Vector  # what a term of the claim stands for


class NotLinearError(UndecidedError):
    """The term has no form here, or may have no value."""


@dataclass(frozen=True, eq=False)
class Vector:
    """`shift` is the coefficient of unknown 0, which every point shares, so that it drops out of differences.

    No ball could show that, so a shift that is not rational is a `Ratio` of the irrational numbers.
    """

    parts: Mapping[int, Real]
    shift: Formal = ZERO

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
    """The greatest or the least of some numbers."""

    is_max: bool
    options: tuple[Quantity, ...]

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

    def mapped(self, increasing: Callable[[Quantity], Quantity]) -> Extreme:
        return Extreme(self.is_max, tuple(map(increasing, self.options)))


def is_known(x: Quantity) -> bool:
    """Whether it is a number that depends on no unknown."""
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


def as_measure(x: Quantity) -> Measure:
    if isinstance(x, (Vector, Extreme)):
        raise NotLinearError("a number is needed")
    return x if isinstance(x, Measure) else Measure(x)


def _added_vectors(u: Vector, v: Vector) -> Vector:
    if not v.parts and v.shift == 0:
        return u
    return Vector(_merged(u.parts, v.parts), u.shift + v.shift)


def _added_measures(x: Measure, y: Measure) -> Measure:
    if not x.values:
        values, unit = y.values, y.unit
    elif not y.values:
        values, unit = x.values, x.unit
    else:
        values, unit = _merged(x.numbers(), y.numbers()), ONE
    return Measure(x.constant + y.constant, values, _merged(x.products, y.products), _merged(x.roots, y.roots), unit)


def added(x: Quantity, y: Quantity) -> Quantity:
    if isinstance(x, Vector) and isinstance(y, Vector):
        return _added_vectors(x, y)
    if isinstance(x, Extreme):
        return x.mapped(lambda option: added(option, y))
    if isinstance(y, Extreme):
        return added(y, x)
    if isinstance(x, (Vector, Measure)) or isinstance(y, (Vector, Measure)):
        return _added_measures(as_measure(x), as_measure(y))
    return x + y


def _no_form(*place: int) -> NoReturn:
    raise NotLinearError("a point has an irrational coefficient")


def _scaled_vector(v: Vector, c: Real, formal: Callable[[], Formal] = _no_form) -> Vector:
    if reals.is_zero(c):
        return Vector({})
    if v.shift == 0:
        return Vector(_scaled(v.parts, c))
    factor = c if isinstance(c, fmpq) else formal()
    return Vector(_scaled(v.parts, c), factor * v.shift)


def scaled(x: Quantity, c: Real, formal: Callable[[], Formal] = _no_form) -> Quantity:
    """c*x. `formal` gives an irrational c as a rational function."""
    if isinstance(x, Vector):
        return _scaled_vector(x, c, formal)
    if not isinstance(x, (Measure, Extreme)):
        return c * x
    if reals.is_zero(c):
        return ZERO
    if isinstance(x, Extreme):
        return Extreme(x.is_max == (reals.sign(c) > 0), tuple(scaled(option, c) for option in x.options))
    values, unit = (_scaled(x.values, c), x.unit) if isinstance(c, fmpq) else (x.values, c * x.unit)
    return Measure(reals.tidy(c * x.constant), values, _scaled(x.products, c), _scaled(x.roots, c), unit)


@overload
def minus(x: Vector, y: Vector) -> Vector: ...
@overload
def minus(x: Quantity, y: Quantity) -> Quantity: ...
def minus(x: Quantity, y: Quantity) -> Quantity:
    # Balls would not cancel.
    if x is y and isinstance(x, Vector):
        return Vector({})
    return added(x, scaled(y, _MINUS_ONE))


def total(
    items: Iterable[Quantity], zero: Quantity, watch: Callable[[Quantity], object] = lambda so_far: None
) -> Quantity:
    """The sum of `zero` and the items. `watch` sees each partial sum."""
    result = zero
    for item in items:
        result = added(item, result) if result is zero else added(result, item)
        watch(result)
    return result


def combination(terms: Iterable[tuple[Vector, Real]], start: Vector | None = None) -> Vector:
    """start + Σ c*v."""
    result = total((scaled(v, c) for v, c in terms), start or Vector({}))
    assert isinstance(result, Vector)
    return result


def inner(u: Quantity, v: Quantity) -> Measure:
    if not (isinstance(u, Vector) and isinstance(v, Vector)):
        raise NotLinearError("only two vectors have an inner product here")
    return Measure(products={(u, v): ONE} if u.coefficients() and v.coefficients() else {})


def root(square: Measure) -> Measure:
    """Where the square is not negative."""
    if square.roots:
        raise NotLinearError("a root is nested")
    return Measure(roots={square: ONE})


def squared(x: Quantity) -> Quantity:
    """Of a multiple of a root, or of the greatest or least of some positive multiples."""
    if isinstance(x, Extreme):
        lengths = [as_measure(option).lone_root() for option in x.options]
        if all(length is not None and reals.sign(length[1]) > 0 for length in lengths):
            return x.mapped(squared)
    elif isinstance(x, Measure) and (lone := x.lone_root()) is not None:
        return scaled(lone[0], lone[1] * lone[1])
    raise NotLinearError("a square is not linear")


def operation(
    op: str, x: Quantity, y: Quantity | None = None, *, formal: Callable[[int], Formal] = _no_form
) -> Quantity:
    """Arithmetic, which both claims and the classes' inequalities use. `formal` gives an operand by name."""
    match op:
        case "add":
            return added(x, y)
        case "sub":
            return minus(x, y)
        case "neg":
            return scaled(x, -ONE)
        case "mul" if is_known(x):
            return scaled(y, x, partial(formal, 0))
        case "mul" if is_known(y):
            return scaled(x, y, partial(formal, 1))
        case "mul" if x is y:
            return squared(x)
        case "div" if is_known(y) and reals.sign(y):
            return scaled(x, reals.reciprocal(y), lambda: reals.reciprocal(formal(1)))
        case "pow" if isinstance(y, fmpq) and y == 2:
            return scaled(x, x) if is_known(x) else squared(x)
        case "matmul":
            return inner(x, y)
        case "norm" if isinstance(x, Vector) and (y is None or (isinstance(y, fmpq) and y == 2)):
            return root(inner(x, x))
        case "abs" | "norm" if y is None and not isinstance(x, Vector):
            return Extreme(True, (x, scaled(x, -ONE)))
    raise NotLinearError(f"`{op}` is not linear here")
