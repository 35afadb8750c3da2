"""Finds exact multipliers for one case of a claim, or else a point at which the case is met.

It maximises the room that the multipliers leave. A tight bound leaves none: then its worst case is guessed exactly,
the multipliers are made to vanish on it, and room is sought in what remains.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat

from lemmata.numerics import Array, Cone, ExhaustedError, Floats, Real, interior_point, linear_algebra, meter, reals

from ...kernel.gram import Constraint, Vector
from ...search.worst_case.gram_model import Model, failing_constraints

_floats = Floats().convert
_ROUNDS, _FACES, _STEPS = 12, 5, 20
_LARGEST = 1000  # of the mean multiplier, which keeps the program bounded


@dataclass(frozen=True)
class Worst:
    """A Gram matrix and numbers, in the model's units, that break the claim by `excess`."""

    G: Array
    F: Array
    excess: float


@dataclass(frozen=True)
class _Face:
    """The multipliers that may be positive, exact vectors that the matrix must kill, and the rows left to it."""

    support: Array
    rows: Array
    kernel: list[Array] = field(default_factory=list)
    level: bool = False  # the constant must be 0


@dataclass(frozen=True)
class _Solved:
    weights: Array
    room: float
    G: Array
    slacks: Array  # of the constraints, and of the constant
    settled: bool  # the sign of `room` is beyond doubt


def _goal(model: Model) -> Array:
    """The multipliers that add up to 1: of the strict constraints, else of all of the case's own."""
    failing = failing_constraints(model.problem)
    strict = [constraint.strict and constraint in failing for constraint in model.case]
    strict = strict if any(strict) else [constraint.strict for constraint in model.case]
    own = strict if any(strict) else [True] * len(strict)
    return np.array(own + [False] * (len(model.labels) - len(own)), dtype=float)


def _equations(model: Model, face: _Face) -> Array:
    A, b = model.A[face.support], model.b[face.support]
    killed = [A @ (_floats(v) / model.vector_units) for v in face.kernel]
    killed = [np.where(abs(part) > 1e-13 * abs(part).max(initial=0), part, 0) for part in killed]
    columns = np.hstack([_goal(model)[face.support, None], b if face.level else b[:, :-1], *killed])
    return np.vstack([-np.eye(1, columns.shape[1]), columns])


def _cone(model: Model, face: _Face) -> Cone:
    A, m = model.A[np.ix_(face.support, face.rows, face.rows)], len(face.support)
    constant = -model.b[face.support, -1:][:, : not face.level]
    rows = np.hstack([np.eye(m), constant, np.full((m, 1), -1 / (_LARGEST * m))])
    return Cone(np.concatenate([0 * A[:1], -A])[:, None], np.vstack([np.eye(1, rows.shape[1])[:, ::-1], rows]))


def _solve(model: Model, face: _Face, to_the_end: bool = False) -> _Solved | None:
    if _STEPS * interior_point.work_of_step(len(face.support), 1, len(face.rows), len(face.support)) > model.allowance:
        raise ExhaustedError
    if (basis := interior_point.solutions_of(_equations(model, face))) is None:
        return None
    reduced = _cone(model, face).within(basis)
    if reduced.rows[0, -1] <= 0:
        return None
    cone, start = interior_point.with_margin(reduced, reduced.rows.shape[1] - 1)
    best, settled = None, False
    for at in interior_point.maximise(cone, np.eye(len(start))[-1], start):
        room = at.y[-1]
        if best is not None and at.residual > max(1e-7, 100 * best.residual):
            break
        best, settled = at, room > 1e-13 or (at.residual < 1e-9 and room + 2 * at.gap < -1e-13)
        if settled and at.gap < abs(room) * (1e-3 if to_the_end else 3 if room > 0 else 0.05):
            break
    if best is None:
        return None
    return _Solved((np.append(1, best.y[:-1]) @ basis)[1:], best.y[-1], best.X[0], best.x[:-1], settled)


def _worst(model: Model, face: _Face, solved: _Solved) -> Worst:
    """The numbers are the multipliers of the equations."""
    G, m = np.zeros(model.A.shape[1:]), len(model.labels)
    G[np.ix_(face.rows, face.rows)] = solved.G
    one = 1.0 if face.level else solved.slacks[m]
    rest = solved.slacks[:m] - model.A.reshape(m, -1) @ G.ravel() - model.b[:, -1] * one
    found = np.linalg.lstsq(np.hstack([model.b[:, :-1], -_goal(model)[:, None]]), rest, rcond=1e-12)[0]
    return Worst(G, np.append(found[:-1], one), -solved.room)


def simplest(x: float, error: float) -> Fraction:
    """The first convergent of x that is within the error."""
    (p, q), (r, s), rest = (math.floor(x), 1), (1, 0), x % 1
    while abs(p / q - x) > error and rest > 1e-15:
        whole, rest = divmod(1 / rest, 1)
        (p, q), (r, s) = (int(whole) * p + r, int(whole) * q + s), (p, q)
    return Fraction(p, q)


def _exact_row(row: Array, error: float, units: list[Fraction]) -> Array:
    """Each entry is a plain fraction, or a plain multiple of the one before, as along a geometric run."""
    exact: list[Fraction] = []
    for x, unit in zip(row, units, strict=True):
        bases = [Fraction(1), *([exact[-1] / unit] if exact and abs(exact[-1] / unit) > error else [])]
        ratios = [simplest(x / base, error / abs(base)) for base in bases]
        if len(bases) > 1 and len(exact) > 1 and exact[-2] and abs(x - exact[-1] ** 2 / exact[-2] / unit) < error:
            exact.append(exact[-1] ** 2 / exact[-2])
        else:
            ratio, base = min(zip(ratios, bases, strict=True), key=lambda pair: pair[0].denominator)
            exact.append(ratio * base * unit)
    return np.array([fmpq(x.numerator, x.denominator) for x in exact], dtype=object)


def _natural_units(model: Model) -> list[Fraction]:
    """Powers of 2 would hide a factor such as L = 1000 that a gradient carries, so they are replaced by it."""
    units = [Fraction(unit) for unit in model.vector_units]
    for f in model.problem.lowering.functions.values():
        scale = f.parameters.get(f.own.high)
        for point in f.points if isinstance(scale, fmpq) else ():
            for place in point.g.parts:
                units[place] = Fraction(model.vector_units[0]) * Fraction(int(scale.p), int(scale.q))  # type: ignore[union-attr]
    return units


def _smaller(model: Model, face: _Face, solved: _Solved, care: float) -> _Face | None:
    """The face on which every solution lies, as far as floats can tell."""
    values, vectors = np.linalg.eigh(solved.G)
    S = -np.tensordot(solved.weights, model.A[np.ix_(face.support, face.rows, face.rows)], 1)
    large = values > 30 * abs(np.einsum("ij,ik,kj->j", vectors, S, vectors))
    units, m = _natural_units(model), len(face.support)
    span = vectors[:, large].T * (model.vector_units / np.array(units, dtype=float))[face.rows]
    pivots: list[int] = []
    for i in range(len(span)):
        sizes = abs(span[i:]).max(axis=0)
        pivots.append(j := int(np.argmax(sizes >= 0.3 * sizes.max())))
        top = i + int(abs(span[i:, j]).argmax())
        span[[i, top]] = span[[top, i]]
        span[i] /= span[i, j]
        span -= np.outer(np.where(np.arange(len(span)) == i, 0, span[:, j]), span[i])
    kernel = list(face.kernel)
    for row, pivot in zip(span, pivots, strict=True):
        v = linear_algebra.zeros(len(units))
        v[face.rows] = _exact_row(row, care, [units[place] / units[face.rows[pivot]] for place in face.rows])
        kernel.append(v)
    kept = solved.slacks[:m] < 30 * abs(solved.weights)
    level = face.level or solved.slacks[m] > 30 * abs(solved.weights @ model.b[face.support, -1])
    if not pivots and kept.all() and level == face.level:
        return None
    return _Face(face.support[kept], np.delete(face.rows, pivots), kernel, level)


def _dot(u: Vector, v: Array) -> Real:
    return sum((c * v[place] for place, c in u.coefficients().items()), reals.ZERO)


def _exact_equations(constraints: list[Constraint], face: _Face, numbers: int) -> Array:
    columns = []
    for measure in (constraint.measure for constraint in constraints):
        column = linear_algebra.zeros(numbers)
        column[list(measure.values)] = list(measure.numbers().values())
        column[-1] = measure.constant if face.level else reals.ZERO
        for v in face.kernel:
            image = [reals.ZERO] * len(v)
            for (left, right), c in measure.products.items():
                for u, factor in ((left, c * _dot(right, v)), (right, c * _dot(left, v))):
                    for place, entry in u.coefficients().items() if not reals.is_zero(factor) else ():
                        image[place] += factor * entry
            column = np.append(column, image)
        columns.append(column)
    return np.array(columns, dtype=object).T


def _rounded(model: Model, face: _Face, solved: _Solved) -> dict[str, str] | None:
    """The large multipliers are solved for, so that the equations hold exactly, and the others are rounded."""
    order = np.argsort(-solved.weights, kind="stable")
    support, labels = face.support[order], [model.labels[i] for i in face.support[order]]
    found = [model.constraint(row) for row in support]
    constraints = [constraint for constraint in found if constraint is not None]
    equations = _exact_equations(constraints, face, model.b.shape[1])
    meter.charge(150_000 * len(labels) * (1 + len(face.kernel)) + 1000 * equations.size)
    if len(constraints) < len(found) or not linear_algebra.is_rational(equations):
        return None
    echelon, rank = linear_algebra.to_flint(equations).rref()
    pivots = [next(j for j in range(i, len(labels)) if echelon[i, j]) for i in range(rank)]
    sizes, cone = model.sizes[support], _cone(model, replace(face, support=support))
    wanted = solved.weights[order] / sizes
    unit = wanted[np.flatnonzero(_goal(model)[support])[0]]
    for error in solved.room * np.array([1, 1e-1, 1e-3, 1e-5]):
        places = np.ceil(-np.log10(error / (sizes * unit))).astype(int)
        scales = (fmpq(10) ** p for p in places.tolist())
        exact = [(fmpq(*(x / unit).as_integer_ratio()) * p).round() / p for x, p in zip(wanted, scales, strict=True)]
        for pivot, residual in zip(pivots, (echelon * fmpq_mat(len(exact), 1, exact)).entries(), strict=False):
            exact[pivot] -= residual
        if cone.margin(np.array([*map(float, exact)]) * sizes * unit) > solved.room / 10:
            return {labels[i]: str(exact[i]) for i in np.argsort(support)}
    return None


def _on_faces(model: Model, face: _Face, solved: _Solved, depth: int) -> Iterator[dict[str, str]]:
    if solved.settled:
        yield from filter(None, [_rounded(model, face, solved)] if solved.room > 0 else [])
        return
    tried: list[str] = []
    for care in (1e-6, 1e-4, 1e-8) if depth else ():
        smaller = _smaller(model, face, solved, care)
        if smaller is not None and len(smaller.support) and (key := str(smaller.kernel)) not in tried:
            tried.append(key)
            if (again := _nearby(model, face, smaller, solved) or _solve(model, smaller)) is not None:
                yield from _on_faces(model, smaller, again, depth - 1)


def _nearby(model: Model, face: _Face, smaller: _Face, solved: _Solved) -> _Solved | None:
    """The solution in hand, moved onto the smaller face, mostly has room there already."""
    if (basis := interior_point.solutions_of(_equations(model, smaller))) is None:
        return None
    weights = solved.weights[np.isin(face.support, smaller.support)]
    weights = basis[0, 1:] + (basis[1:, 1:] @ (weights - basis[0, 1:])) @ basis[1:, 1:]
    room = _cone(model, smaller).margin(weights)
    return replace(solved, weights=weights, room=room, settled=True) if room > 1e-7 else None


def _whole(model: Model) -> _Face:
    rows = np.flatnonzero(abs(model.A).max(axis=(0, 1), initial=0) > 1e-14)
    return _Face(np.arange(len(model.labels)), rows, level=not model.b[:, -1].any())


def settle(model: Model, exactly: bool = True) -> dict[str, str] | Worst | float | None:
    """Multipliers, or a worst case. Unless `exactly`, the room that is left stands for the multipliers."""
    for _ in range(_ROUNDS):
        face = _whole(model)
        solved = _solve(model, face) if len(face.support) and model.case else None
        if solved is None:
            if model.is_complete:
                return None
            model.take_all()
        elif solved.room > 0 or not solved.settled:
            return next(_on_faces(model, face, solved, _FACES), None) if exactly else solved.room
        else:
            worst = _worst(model, face, solved)
            if not model.take_broken(worst.G, worst.F):
                return worst
    return None


def sharpened(model: Model) -> Worst | None:
    """A worst case that is close to the optimum, and so of low rank."""
    solved = _solve(model, face := _whole(model), to_the_end=True)
    return _worst(model, face, solved) if solved is not None and solved.room < 0 else None
