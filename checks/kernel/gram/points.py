"""The points at which a claim meets its functions, and the inequalities that their classes give there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from flint import fmpq

from lemmata.numerics import Real, reals
from lemmata.theorems import FunctionClass, Number, Term, Variable, template, walk

from .constraints import Cases, Constraint, compared
from .measures import Measure, NotLinearError, Vector, inner, minus, operation, scaled, total

FLOOR = "the descent to the minimum"
Name = Callable[[], str]  # most are never needed


class Unknowns:
    """Any vectors and numbers of an instance are some values of these."""

    def __init__(self) -> None:
        self.vectors, self.numbers, self._anchored = 1, 0, False

    def direction(self) -> Vector:
        self.vectors += 1
        return Vector({self.vectors - 1: reals.ONE})

    def point(self) -> Vector:
        parts, self._anchored = self.direction().parts if self._anchored else {}, True
        return Vector(parts, reals.ONE)

    def number(self) -> Measure:
        self.numbers += 1
        return Measure(values={self.numbers - 1: reals.ONE})


@dataclass(frozen=True, eq=False)
class Point:
    """g is a subgradient at x, and f the value. `role` is `grad`, `prox`, `least`, `stationary` or `member`."""

    x: Vector
    g: Vector
    f: Any
    role: str
    name: Name


@cache
def _steps(text: str) -> list[Term]:
    """The parts of an inequality, each once and after its own parts."""
    return [term for term in walk(template(text)) if not (isinstance(term, Variable) and term.sort == "size")]


def _filled(text: str, values: Mapping[str, Any]) -> Cases:
    *parts, truth = _steps(text)
    found: dict[Term, Any] = {}
    for term in parts:
        if isinstance(term, Number):
            found[term] = fmpq(term.value.numerator, term.value.denominator)
        elif isinstance(term, Variable):
            found[term] = values[term.name]
        else:
            found[term] = operation(term.op, *map(found.__getitem__, term.parts))
    return compared(truth.op, *map(found.__getitem__, truth.parts))


@dataclass
class Function:
    """It is a function of its class, which `points` are about, plus the linear function of its `tilt`.

    A linear function can often be moved between the members of a sum with no effect. The tilts keep that freedom in
    unknowns of their own, where it cancels exactly.
    """

    name: str
    own: FunctionClass
    is_set: bool
    parameters: dict[str, Real]
    unknowns: Unknowns
    points: list[Point] = field(default_factory=list)
    tilt: dict[Vector, Real] = field(default_factory=dict)
    _at: dict[object, list[Point]] = field(default_factory=dict)

    def at(self, x: Vector) -> list[Point]:
        return self._at.setdefault(x.key(), [])

    def add(self, x: Vector, g: Vector, role: str, name: Name) -> Point:
        known = self.at(x)
        f = reals.ZERO if self.is_set else known[0].f if known else self.unknowns.number()
        known.append(point := Point(x, g, f, role, known[0].name if known else name))
        self.points.append(point)
        return point

    def value(self, x: Vector, name: Name) -> Any:
        if self.is_set and not self.at(x):
            raise NotLinearError("a point may be outside a set")
        return self.value_at(self.at(x)[0] if self.at(x) else self.gradient(x, name), x)

    def value_at(self, point: Point, x: Vector) -> Any:
        return total((scaled(inner(t, x), c) for t, c in self.tilt.items()), point.f)

    def tilted(self, g: Vector) -> Any:
        return total((scaled(t, c) for t, c in self.tilt.items()), g)

    @property
    def can_tilt(self) -> bool:
        return self.own.tilts and not (self.points or self.is_set or self.own.slope)

    def gradient(self, x: Vector, name: Name) -> Point:
        """At a kink, the subgradient that shows optimality need not be the one that `grad` chooses."""
        known = (point for point in self.at(x) if self.own.is_smooth or point.role == "grad")
        return next(known, None) or self.add(x, self.unknowns.direction(), "grad", name)

    def texts(self) -> dict[str, str]:
        return self.own.inequalities | ({} if self.own.is_convex else {FLOOR: self.own.floor})

    def inequality(self, kind: str, first: Point, second: Point) -> Constraint | None:
        """None where it says nothing."""
        if kind == FLOOR and (second.role != "least" or self.tilt):
            raise NotLinearError("only a minimiser lies below every floor")
        values = {"x": first.x, "gx": first.g, "fx": first.f, "y": second.x, "gy": second.g, "fy": second.f}
        cases = _filled(self.texts()[kind], values | self.parameters)
        return cases[0][0] if len(cases) == 1 and cases[0] else None


Weighted = list[tuple[Function, Real]]


def minimiser(functions: Weighted, unknowns: Unknowns, name: Name) -> Vector:
    """Some subgradients there add up to 0, since all but one of the functions are finite. No weight is 0."""
    x, (last, weight), role = unknowns.point(), functions[-1], "stationary" if functions[1:] else "least"
    slopes = {f.name: {unknowns.direction(): reals.ONE} for f, _ in functions[:-1]}
    slopes[last.name] = {t: -w * reals.reciprocal(weight) for f, w in functions[:-1] for t in slopes[f.name]}
    can_tilt = all(f.can_tilt for f, _ in functions)
    for f, _ in functions:
        f.tilt = slopes[f.name] if can_tilt else f.tilt
        g = total((scaled(t, c) for t, c in slopes[f.name].items()), Vector({}))
        f.add(x, minus(g, f.tilted(Vector({}))), role, name)
    return x


def proximal(functions: Weighted, x: Vector, h: Real, unknowns: Unknowns, name: Name) -> Vector:
    """It is x - h*g for a subgradient g at that point itself."""
    slopes = [unknowns.direction() for _ in functions]
    point = minus(
        x, total((scaled(f.tilted(g), h * w) for g, (f, w) in zip(slopes, functions, strict=True)), Vector({}))
    )
    for (f, _), g in zip(functions, slopes, strict=True):
        f.add(point, g, "prox", name)
    assert isinstance(point, Vector)
    return point
