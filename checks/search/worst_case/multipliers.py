"""Finds exact multipliers for one case of a claim, or else a point at which the case is met.

It maximises the room that the multipliers leave. A tight bound leaves none: then its worst case is guessed exactly,
the multipliers are made to vanish on it, and room is sought in what remains.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from flint import fmpq

from lemmata.numerics import Array, ExhaustedError, Floats, Real, charge, linear_algebra, reals
from lemmata.numerics.convex import Cone, ConicConstraint, ConicProgram, interior_point, rational_basis, rounding

from ...kernel.gram import Constraint, Measure, Vector
from .gram_model import Model, failing_constraints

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
    own = [constraint.strict and constraint in failing for constraint in model.case]
    if not any(own):
        own = [constraint.strict for constraint in model.case]
    goal = np.zeros(len(model.labels))
    goal[: len(own)] = own if any(own) else 1
    return goal


def _equations(model: Model, face: _Face) -> ConicConstraint:
    """The goal's multipliers add up to 1, the numbers cancel, and the matrix kills the face's vectors."""
    A, b = model.A[face.support], model.b[face.support]
    killed = [A @ (_floats(v) / model.vector_units) for v in face.kernel]
    killed = [np.where(abs(part) > 1e-13 * abs(part).max(initial=0), part, 0) for part in killed]
    slopes = np.hstack([_goal(model)[face.support, None], b if face.level else b[:, :-1], *killed])
    return ConicConstraint(Cone.ZERO, -np.eye(1, slopes.shape[1])[0], slopes)


def _inequalities(model: Model, face: _Face) -> list[ConicConstraint]:
    """The weighted sum has a matrix ⪯ 0 and a constant <= 0, and the multipliers are not negative and not huge."""
    A, m = model.A[np.ix_(face.support, face.rows, face.rows)], len(face.support)
    signs = np.eye(m) if face.level else np.hstack([np.eye(m), -model.b[face.support, -1:]])
    return [
        ConicConstraint(Cone.SEMIDEFINITE, np.zeros(A.shape[1:]), -A),
        ConicConstraint(Cone.NONNEGATIVE, np.zeros(signs.shape[1]), signs),
        ConicConstraint(Cone.NONNEGATIVE, np.ones(1), np.full((m, 1), -1 / (_LARGEST * m)), hard=True),
    ]


def _room(inequalities: list[ConicConstraint], weights: Array) -> float:
    return min(inequality.slack(weights) for inequality in inequalities)


def program_of(model: Model, face: _Face | None = None) -> ConicProgram:
    """In the multipliers of a face, by default of every constraint that the model has taken in."""
    face = face or _whole(model)
    return ConicProgram(np.zeros(len(face.support)), [*_inequalities(model, face), _equations(model, face)])


def _is_settled(room: float, gap: float, residual: float) -> bool:
    return room > 1e-13 or (residual < 1e-9 and room + 2 * gap < -1e-13)


def _solve(model: Model, face: _Face, to_the_end: bool = False) -> _Solved | None:
    if _STEPS * interior_point.work_of_step(len(face.support), 1, len(face.rows), len(face.support)) > model.allowance:
        raise ExhaustedError

    def enough(room: float, gap: float, residual: float) -> bool:
        # Any room will do for a proof, but a worst case must be close enough to show its rank.
        share = 3 if room > 0 else 0.05
        return _is_settled(room, gap, residual) and gap < abs(room) * (1e-3 if to_the_end else share)

    found = interior_point.widest(program_of(model, face), enough)
    if not found.has_point:
        return None
    weights, room = found.x[:-1], found.x[-1]
    return _Solved(weights, room, found.duals[0], found.duals[1], _is_settled(room, found.gap, found.residual))


def _worst(model: Model, face: _Face, solved: _Solved) -> Worst:
    """The numbers are the multipliers of the equations."""
    G, m = np.zeros(model.A.shape[1:]), len(model.labels)
    G[np.ix_(face.rows, face.rows)] = solved.G
    one = 1.0 if face.level else solved.slacks[m]
    rest = solved.slacks[:m] - model.A.reshape(m, -1) @ G.ravel() - model.b[:, -1] * one
    found = np.linalg.lstsq(np.hstack([model.b[:, :-1], -_goal(model)[:, None]]), rest, rcond=1e-12)[0]
    return Worst(G, np.append(found[:-1], one), -solved.room)


def _natural_units(model: Model) -> list[Fraction]:
    """Powers of 2 would hide a factor such as L = 1000 that a gradient carries, so they are replaced by it."""
    units = [Fraction(unit) for unit in model.vector_units]
    for f in model.problem.lowering.functions.values():
        scale = f.parameters.get(f.own.high)
        if isinstance(scale, fmpq):
            unit = Fraction(model.vector_units[0]) * Fraction(int(scale.p), int(scale.q))
            for place in (place for point in f.points for place in point.g.parts):
                units[place] = unit
    return units


def _smaller(model: Model, face: _Face, solved: _Solved, care: float) -> _Face | None:
    """The face on which every solution lies, as far as floats can tell."""
    values, vectors = np.linalg.eigh(solved.G)
    S = -np.tensordot(solved.weights, model.A[np.ix_(face.support, face.rows, face.rows)], 1)
    large = values > 30 * abs(np.einsum("ij,ik,kj->j", vectors, S, vectors))
    units, m = _natural_units(model), len(face.support)
    span = vectors[:, large].T * (model.vector_units / np.array(units, dtype=float))[face.rows]
    basis, pivots = rational_basis(span, care, [units[place] for place in face.rows])
    kernel = list(face.kernel)
    for entries in basis:
        v = linear_algebra.zeros(len(units))
        v[face.rows] = entries
        kernel.append(v)
    kept = solved.slacks[:m] < 30 * abs(solved.weights)
    level = face.level or solved.slacks[m] > 30 * abs(solved.weights @ model.b[face.support, -1])
    if not pivots and kept.all() and level == face.level:
        return None
    return _Face(face.support[kept], np.delete(face.rows, pivots), kernel, level)


def _dot(u: Vector, v: Array) -> Real:
    return sum((c * v[place] for place, c in u.coefficients().items()), reals.ZERO)


def _image(measure: Measure, v: Array) -> list[Real]:
    """Twice the matrix of the measure's inner products, applied to v."""
    image = [reals.ZERO] * len(v)
    for (left, right), c in measure.products.items():
        for u, factor in ((left, c * _dot(right, v)), (right, c * _dot(left, v))):
            if not reals.is_zero(factor):
                for place, entry in u.coefficients().items():
                    image[place] += factor * entry
    return image


def _exact_equations(constraints: list[Constraint], face: _Face, numbers: int) -> Array:
    """With a column for each multiplier. Their right sides are 0."""
    columns = []
    for measure in (constraint.measure for constraint in constraints):
        column = linear_algebra.zeros(numbers)
        column[list(measure.values)] = list(measure.numbers().values())
        column[-1] = measure.constant if face.level else reals.ZERO
        for v in face.kernel:
            column = np.append(column, _image(measure, v))
        columns.append(column)
    return np.array(columns, dtype=object).T


def _rounded(model: Model, face: _Face, solved: _Solved) -> dict[str, str] | None:
    """The large multipliers are solved for, so that the equations hold exactly, and the others are rounded."""
    order = np.argsort(-solved.weights, kind="stable")
    support = face.support[order]
    constraints = [constraint for constraint in map(model.constraint, support) if constraint is not None]
    equations = _exact_equations(constraints, face, model.b.shape[1])
    charge(150_000 * len(support) * (1 + len(face.kernel)) + 1000 * equations.size)
    if len(constraints) < len(support) or not linear_algebra.is_rational(equations):
        return None
    # In the claim's units, with the largest multiplier of the goal at 1.
    wanted = solved.weights[order] / model.sizes[support]
    first = wanted[np.flatnonzero(_goal(model)[support])[0]]
    wanted, units = wanted / first, model.sizes[support] * first
    errors = solved.room * np.array([1, 1e-1, 1e-3, 1e-5])
    points = (rounding.to_decimals(wanted, np.ceil(-np.log10(error / units)).astype(int)) for error in errors)
    system = np.column_stack([equations, linear_algebra.zeros(len(equations))])
    inequalities = _inequalities(model, replace(face, support=support))
    for exact in rounding.repaired(system, points):
        if _room(inequalities, exact.astype(float) * units) > solved.room / 10:
            return {model.labels[support[i]]: str(exact[i]) for i in np.argsort(support)}
    return None


def _on_faces(model: Model, face: _Face, solved: _Solved, depth: int) -> dict[str, str] | None:
    """Rounds a solution that has room, and otherwise looks on smaller faces, guessed with more or less care."""
    if solved.settled:
        return _rounded(model, face, solved) if solved.room > 0 else None
    if not depth:
        return None
    tried: set[str] = set()
    for care in (1e-6, 1e-4, 1e-8):
        smaller = _smaller(model, face, solved, care)
        if smaller is None or not len(smaller.support) or (key := str(smaller.kernel)) in tried:
            continue
        tried.add(key)
        again = _nearby(model, face, smaller, solved) or _solve(model, smaller)
        if again is not None and (found := _on_faces(model, smaller, again, depth - 1)):
            return found
    return None


def _nearby(model: Model, face: _Face, smaller: _Face, solved: _Solved) -> _Solved | None:
    """The solution in hand, moved onto the smaller face, mostly has room there already."""
    if (space := interior_point.solutions_of([_equations(model, smaller)], len(smaller.support))) is None:
        return None
    weights = space.nearest(solved.weights[np.isin(face.support, smaller.support)])
    room = _room(_inequalities(model, smaller), weights)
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
            return _on_faces(model, face, solved, _FACES) if exactly else solved.room
        else:
            worst = _worst(model, face, solved)
            if not model.take_broken(worst.G, worst.F):
                return worst
    return None


def sharpened(model: Model) -> Worst | None:
    """A worst case that is close to the optimum, and so of low rank."""
    solved = _solve(model, face := _whole(model), to_the_end=True)
    return _worst(model, face, solved) if solved is not None and solved.room < 0 else None
