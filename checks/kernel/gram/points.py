"""The points at which a claim meets its functions, and the inequalities that their classes give there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

from flint import fmpq

from lemmata.numerics import Real, reals
from lemmata.theorems import FLOOR, FunctionClass, Number, Term, Variable, template, walk

from .constraints import Cases, Constraint, compared
from .measures import Measure, NotLinearError, Quantity, Vector, combination, inner, minus, operation, scaled, total

Name = Callable[[], str]  # most are never needed


class Unknowns:
    """Any vectors and numbers of an instance are some values of these."""

    def __init__(self) -> None:
        self.vectors, self.numbers, self._anchored = 1, 0, False

    def direction(self) -> Vector:
        self.vectors += 1
        return Vector({self.vectors - 1: reals.ONE})

    def point(self) -> Vector:
        """The first point is unknown 0, and each later one is that plus a new direction."""
        offset = self.direction().parts if self._anchored else {}
        self._anchored = True
        return Vector(offset, reals.ONE)

    def number(self) -> Measure:
        self.numbers += 1
        return Measure(values={self.numbers - 1: reals.ONE})


@dataclass(frozen=True, eq=False)
class Point:
    """The vector g and the value f at x. An output that the oracle lacks is 0 here, and no inequality names it.

    `role` says how the claim came to the point: `grad`, `prox`, `least`, `stationary` or `member`.
    """

    x: Vector
    g: Vector
    f: Quantity
    role: str
    name: Name


@cache
def _steps(text: str) -> list[Term]:
    """The parts of an inequality, each once and after its own parts."""
    return [term for term in walk(template(text)) if not (isinstance(term, Variable) and term.sort == "size")]


def _filled(text: str, values: Mapping[str, Quantity]) -> Cases:
    *parts, truth = _steps(text)
    found: dict[Term, Quantity] = {}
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

    def new_vector(self) -> Vector:
        return self.unknowns.direction() if self.own.oracle.vector else Vector({})

    def _new_value(self) -> Quantity:
        return self.unknowns.number() if self.own.oracle.value and not self.is_set else reals.ZERO

    def add(self, x: Vector, g: Vector, role: str, name: Name) -> Point:
        """A function has one value at a point, however many subgradients it has there."""
        known = self.at(x)
        f, name = (known[0].f, known[0].name) if known else (self._new_value(), name)
        point = Point(x, g, f, role, name)
        known.append(point)
        self.points.append(point)
        return point

    def value(self, x: Vector, name: Name) -> Quantity:
        if known := self.at(x):
            return self.value_at(known[0], x)
        if self.is_set:
            raise NotLinearError("a point may be outside a set")
        return self.value_at(self.gradient(x, name), x)

    def value_at(self, point: Point, x: Vector) -> Quantity:
        return total((scaled(inner(t, x), c) for t, c in self.tilt.items()), point.f)

    def tilted(self, g: Vector) -> Vector:
        return combination(self.tilt.items(), g)

    @property
    def can_tilt(self) -> bool:
        return self.own.tilts and not (self.points or self.is_set or self.own.slope)

    def gradient(self, x: Vector, name: Name) -> Point:
        """At a kink, the subgradient that shows optimality need not be the one that `grad` chooses."""
        for point in self.at(x):
            if point.role == "grad" or not self.own.has_kinks:
                return point
        return self.add(x, self.new_vector(), "grad", name)

    def texts(self) -> Mapping[str, str]:
        """The inequalities, by name. For a convex function, FLOOR would add nothing to a subgradient of 0."""
        if self.own.is_convex or not self.own.oracle.value:
            return self.own.inequalities
        return self.own.inequalities | {FLOOR: self.own.floor}

    def inequality(self, kind: str, first: Point, second: Point) -> Constraint | None:
        """None where it says nothing."""
        if kind == FLOOR and (second.role != "least" or self.tilt):
            raise NotLinearError("only a minimiser lies below every floor")
        values = self.own.oracle.pair(vars(first), vars(second))
        cases = _filled(self.texts()[kind], values | self.parameters)
        return cases[0][0] if len(cases) == 1 and cases[0] else None


Weighted = list[tuple[Function, Real]]


def minimiser(functions: Weighted, unknowns: Unknowns, name: Name) -> Vector:
    """A minimiser of a sum with positive weights. If the class has no subgradients, it meets FLOOR and no more."""
    if all(f.own.has_subgradients for f, _ in functions):
        return _stationary_point(functions, unknowns, name)
    if len(functions) > 1:
        raise NotLinearError("a sum is minimised, and a member of it is neither convex nor smooth")
    f, x = functions[0][0], unknowns.point()
    f.add(x, f.new_vector(), "least", name)
    return x


def _stationary_point(functions: Weighted, unknowns: Unknowns, name: Name) -> Vector:
    """Some subgradients there have the weighted sum 0, since all but one of the functions are finite."""
    *others, (last, last_weight) = functions
    x, role = unknowns.point(), "stationary" if others else "least"
    slopes = {f.name: {unknowns.direction(): reals.ONE} for f, _ in others}
    slopes[last.name] = {t: -w * reals.reciprocal(last_weight) for f, w in others for t in slopes[f.name]}
    can_tilt = all(f.can_tilt for f, _ in functions)
    for f, _ in functions:
        if can_tilt:
            f.tilt = slopes[f.name]
        f.add(x, minus(combination(slopes[f.name].items()), f.tilted(Vector({}))), role, name)
    return x


def proximal(functions: Weighted, x: Vector, h: Real, unknowns: Unknowns, name: Name) -> Vector:
    """Of a sum of convex functions: p = x - h*Σw*g, where each g is a subgradient at p itself."""
    slopes = [(f, weight, unknowns.direction()) for f, weight in functions]
    point = minus(x, combination((f.tilted(g), h * weight) for f, weight, g in slopes))
    for f, _, g in slopes:
        f.add(point, g, "prox", name)
    return point
