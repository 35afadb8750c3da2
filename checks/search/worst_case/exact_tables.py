"""Turns a worst case in floats into tables of exact points, in as few dimensions and digits as will do."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from lemmata.numerics import Array, Evaluator, Real, charge, linear_algebra, reals
from lemmata.numerics.convex import rounding
from lemmata.theorems import TABLE, ExactValue, Kind, Statement, Variable, class_of, read_value, value_text

from ...kernel.gram import Function, Lowering, Point, Quantity, Vector, as_measure
from ..parametrisation import BUILDER, to_value
from .equalities import Equations
from .gram_model import Model, failing_constraints
from .multipliers import Worst, sharpened

Values = dict[str, Any]
# The share of the excess that each inequality keeps as slack against rounding, and whether the hypotheses keep it too.
_SLACKS = ((3e-2, False), (1e-3, False), (1e-3, True), (1e-5, True))


def _slacks(model: Model, V: Array, F: Array) -> Array:
    found: Array = np.einsum("mir,ir->m", model.A @ V, V) + model.b @ F
    return found


def _fitted(model: Model, V: Array, F: Array, wanted: Array) -> tuple[Array, Array] | None:
    """Gauss-Newton steps, until each constraint has the slack that is wanted of it."""
    for _ in range(40):
        slacks = _slacks(model, V, F)
        if (slacks >= wanted - 1e-16).all():
            return V, F
        short = slacks < 2 * wanted
        slopes = np.hstack([2 * (model.A[short] @ V).reshape(short.sum(), -1), model.b[short, :-1]])
        charge(200_000 + 3 * model.A.size * V.shape[1] + slopes.size * min(slopes.shape))
        change = np.linalg.lstsq(slopes, (2 * wanted - slacks)[short], rcond=1e-7)[0]
        change *= min(1, 0.3 * abs(V).max() / max(abs(change).max(), 1e-300))
        V, F = V + change[: V.size].reshape(V.shape), F + np.append(change[V.size :], 0)
    return None


def _factors(model: Model, worst: Worst, most: int) -> Iterator[tuple[Array, Array]]:
    """Coordinates for the unknown vectors, and the numbers, by rising dimension."""
    failing, places = failing_constraints(model.problem), np.arange(len(model.labels))
    denied = np.isin(places, [place for place, own in enumerate(model.case) if own in failing])
    hypotheses = (places < len(model.case)) & ~denied
    empty = ~(model.A.any(axis=(1, 2)) | model.b.any(axis=1))
    tight = model.equations() | empty
    has_constant = model.b[:, -1].any()
    size = worst.F[-1] if has_constant else np.trace(worst.G) or 1.0
    values, vectors = np.linalg.eigh(worst.G / size)
    V, F = (vectors * np.sqrt(abs(values)))[:, ::-1], np.append(worst.F[:-1] / size, 1)
    excess, rank = worst.excess / size, int((values > 1e-6 * values.max(initial=0)).sum())
    for dimension in sorted({min(r, most, len(V)) for r in (1, 2, 3, 4, 6, max(rank, 1), len(V))}):
        for share, loosens_hypotheses in _SLACKS:
            shares = np.where(denied, 0.1, share)
            shares[tight if loosens_hypotheses else tight | hypotheses] = 0
            if (found := _fitted(model, V[:, :dimension], F, excess * shares)) is not None:
                yield found


def _rounded(x: Array, units: Array, digits: int) -> Array:
    steps = np.floor(np.log10(np.broadcast_to(units, x.shape))).astype(int) - digits + 1
    exact = [
        fmpq(round(Fraction(v) / Fraction(10) ** int(s))) * fmpq(10) ** int(s)
        for v, s in zip(x.flat, steps.flat, strict=True)
    ]
    return np.array(exact, dtype=object).reshape(x.shape)


def _roundings(model: Model, equations: Equations, V: Array, F: Array) -> Iterator[tuple[Array, Array]]:
    """Exact coordinates and numbers in the claim's units. The first vectors lie along the first axes."""
    V = np.where(abs(model.A).max(axis=(0, 1))[:, None] > 1e-14, V, 0)
    turned = _turned(V)
    lengths, numbers = model.vector_units[:, None], model.number_units
    # In a homogeneous claim, the longest point gets length 1.
    scale = 1 / numbers[-1] if model.b[:, -1].any() else 1 / (abs(turned[:2] * lengths[:2]).max() or 1) ** 2
    lengths, numbers = lengths * scale**0.5, numbers * scale
    # A claim about numbers alone has no vector to take a size from.
    longest, passed = abs(turned).max() or abs(F).max() ** 0.5, 0
    strict = [place for place, constraint in enumerate(model.case) if constraint.strict]
    for digits in range(1, 17):
        exact = _rounded(turned * lengths, lengths * longest, digits)
        values = _rounded((F * numbers)[:-1], numbers[:-1] * longest**2, digits + 1)
        exact, values = equations.met(exact, values)
        slacks = _slacks(model, exact.astype(float) / lengths, np.append(values.astype(float) / numbers[:-1], 1))
        if slacks.min() > -1e-15 and (slacks[strict] > 0).all():
            passed += 1
            if passed <= 3:
                yield model.substitution.completed(exact), values


def _turned(V: Array) -> Array:
    used, turned = V.any(axis=1), np.zeros(V.shape)
    if used.any():
        R = np.linalg.qr(V[used].T).R
        turned[used, : len(R)] = R.T * np.where(R.diagonal() < 0, -1, 1)
    return turned


class _Filled:
    def __init__(self, coordinates: Array, numbers: Array, has_equations: bool) -> None:
        self.coordinates, self.numbers, self.has_equations = coordinates, numbers, has_equations

    def _short(self, x: Real) -> fmpq:
        """Unless it must meet an equation, a row need only be near its point, and long coordinates are rounded."""
        if isinstance(x, fmpq) and (self.has_equations or x.height_bits() < 120):
            return x
        value = Fraction(f"{float(reals.ball(x)):.17g}")
        return fmpq(value.numerator, value.denominator)

    def vector(self, v: Vector, length: int) -> Array:
        total = linear_algebra.zeros(length)
        for place, c in v.coefficients().items():
            total[: self.coordinates.shape[1]] += self.coordinates[place] * c
        return np.array([*map(self._short, total)], dtype=object)

    def number(self, x: Quantity) -> fmpq:
        measure, length = as_measure(x), self.coordinates.shape[1]
        inner = (c * self.vector(u, length).dot(self.vector(v, length)) for (u, v), c in measure.products.items())
        return self._short(sum(inner, sum((c * self.numbers[i] for i, c in measure.numbers().items()), reals.ZERO)))

    def _row(self, f: Function, point: Point, length: int) -> dict[str, Any]:
        value = self.number(f.value_at(point, point.x))
        return {"x": self.vector(point.x, length), "g": self.vector(f.tilted(point.g), length), "f": value}

    def table(self, x: Variable, functions: Mapping[int, Function], length: int) -> dict[str, Any]:
        """Of a function, or of a sequence of them by step. One that the claim never asks has a row of zeros."""
        rows = []
        for k, f in functions.items():
            # The first row at a point is the one that `grad` finds.
            points = sorted(f.points, key=lambda point: point.role != "grad")
            rows += [self._row(f, point, length) | {"steps": k} for point in points]
        origin = linear_algebra.zeros(length)
        rows = rows or [{"x": origin, "g": origin, "f": reals.ZERO, "steps": 0}]
        keys = list(class_of(x).oracle.columns)
        if x.type.kind is Kind.INPUT:
            keys.append("steps")
        return {"family": TABLE} | {key: value_text(np.array([row[key] for row in rows], dtype=object)) for key in keys}

    def value(self, x: Variable, found: Mapping[int, Any], length: int) -> Any:
        """Of a variable, or of one period of an input. What the claim never reads is 1."""
        default = np.array([reals.ONE] + [reals.ZERO] * (length - 1), dtype=object) if x.shape else reals.ONE
        read = (lambda v: self.vector(v, length)) if x.shape else self.number
        terms = [read(found[k]) if k in found else default for k in range(max(found, default=0) + 1)]
        return terms if x.type.kind is Kind.INPUT else terms[0]


def _fixed(
    statement: Statement, values: Mapping[str, ExactValue], dimension: int
) -> tuple[dict[str, Any], dict[str, int]] | None:
    """The numbers that were fixed, and the length of each vector."""
    with BUILDER.active():
        evaluator = Evaluator(BUILDER, statement.sequences, dict.fromkeys(statement.sizes, dimension))
        evaluator.bind(values)
        known = {name: x if isinstance(x, int) else to_value(x[..., 0]) for name, x in evaluator.variables.items()}
        shaped = {name: x.shape for name, x in statement.declared.items() if x.shape}
        lengths = {name: evaluator.integers(shape, evaluator.root)[0] for name, shape in shaped.items()}
    has_room = all(len(sizes) == 1 and sizes[0] >= dimension for sizes in lengths.values())
    if not has_room or any(x is None for x in known.values()):
        return None
    return known, {name: sizes[0] for name, sizes in lengths.items()}


def as_families(model: Model, values: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A worst case on a line is mostly a Huber function or a kink, with the steepest slope of its table."""
    functions = model.problem.lowering.functions
    if len(functions) != 1:
        return
    (((name, _), f),) = functions.items()
    family = "huber" if f.own.is_smooth else "vee"
    if family not in f.own.families or "steps" in values[name]:
        return
    slopes = np.asarray(read_value(values[name]["g"])).astype(float)
    if slopes.shape[1] != 1:
        return
    bound = float(reals.ball(f.parameters.get(f.own.smoothness or f.own.slope, reals.ONE)))
    steepest = abs(slopes).max() / (bound or 1)
    for error in (1e-2, 1e-5):
        size = str(rounding.simplest_near(steepest, error * steepest))
        huber, vee = {"curvature": "1", "width": size}, {"right": f"[{size}]", "left": f"[{size}]", "kink": "[0]"}
        yield {**values, name: {"family": family, **(huber if f.own.is_smooth else vee)}}


def largest_dimension(model: Model) -> int:
    """That the claim's sizes allow, up to the number of unknown vectors."""
    lowering = model.problem.lowering
    allowed = (r for r in range(lowering.unknowns.vectors, 0, -1) if _fixed(lowering.statement, lowering.fixed, r))
    return next(allowed, 0)


def _instance(lowering: Lowering, filled: _Filled, known: Mapping[str, Any], lengths: Mapping[str, int]) -> Values:
    statement, values = lowering.statement, dict(known)
    for name, x in statement.declared.items():
        if name in statement.functions:
            functions = {k: f for (other, k), f in lowering.functions.items() if other == name}
            values[name] = filled.table(x, functions, lengths[name])
        elif name not in known and name not in statement.random:
            found = {k: v for (other, k), v in lowering.variables.items() if other == name}
            values[name] = filled.value(x, found, lengths.get(name, 1))
    # The inputs share one period, so the shorter ones repeat their last term.
    inputs = {name: terms for name, terms in values.items() if isinstance(terms, list)}
    period = max(map(len, inputs.values()), default=1)
    return values | {name: terms + terms[-1:] * (period - len(terms)) for name, terms in inputs.items()}


def tabled(model: Model, worst: Worst) -> Iterator[Values]:
    """Values for an instance, as an `example` would give them."""
    lowering = model.problem.lowering
    worst = sharpened(model) or worst
    model.take_all()
    most = largest_dimension(model)
    if not most:
        return
    tight = filter(None, map(model.constraint, np.flatnonzero(model.equations()).tolist()))
    equations = Equations([own.measure for own in tight], model.substitution, lowering.unknowns.numbers)
    has_equations = bool(equations.forms or model.substitution.solved)
    for V, F in _factors(model, worst, most):
        known, lengths = _fixed(lowering.statement, lowering.fixed, V.shape[1]) or ({}, {})
        for coordinates, numbers in _roundings(model, equations, V, F):
            yield _instance(lowering, _Filled(coordinates, numbers, has_equations), known, lengths)
