"""One case of a lowered claim in floats, scaled so that its units do not matter."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lemmata.numerics import Array, ExhaustedError, UndecidedError, charge, reals
from lemmata.numerics.convex import scaling
from lemmata.theorems import FLOOR, Statement, parameters_of

from ...kernel.gram import Constraint, Function, Measure, Point, Problem, Vector, as_measure, scalable
from .equalities import Substitution, eliminated

_MOST_ENTRIES = 25_000_000  # of the constraints' matrices together
_ROUNDING = 1e-14
_LARGEST = 1e100  # three coefficients are multiplied


def _floats(parts: Iterable[tuple[int, object]], size: int) -> Array:
    row = np.zeros(size)
    for place, c in parts:
        row[place] = float(reals.ball(c))
    if not (abs(row) < _LARGEST).all():
        raise UndecidedError("a coefficient is too large for floats")
    return row


def _rows(vectors: Iterable[Vector], unknowns: Substitution) -> Array:
    rows = [_floats(unknowns.coefficients(v).items(), unknowns.size) for v in vectors]
    return np.array(rows).reshape(-1, unknowns.size)


def _form(measure: Measure, vectors: Substitution, numbers: int) -> tuple[Array, Array]:
    """The matrix of the inner products, and the coefficients of the numbers with the constant last."""
    weights = _floats(enumerate(measure.products.values()), len(measure.products))
    left, right = (_rows((product[side] for product in measure.products), vectors) for side in (0, 1))
    half, bound = (left.T * weights) @ right / 2, abs(left.T * weights) @ abs(right)
    # What is left of terms that cancel is rounding, and would be scaled up to the size of a constraint.
    matrix = np.where(abs(half + half.T) > _ROUNDING * (bound + bound.T), half + half.T, 0)
    return matrix, _floats([*measure.numbers().items(), (numbers, measure.constant)], numbers + 1)


def _has_one_curvature(f: Function) -> bool:
    """Then the inequalities of its class are equations."""
    low, high = f.own.low, f.own.high
    return low in f.parameters and high in f.parameters and bool(f.parameters[low] == f.parameters[high])


def _kinds(f: Function) -> list[str]:
    """The inequalities that imply the others. Where the curvature is fixed, the class's own say nothing of values."""
    own = f.own
    implied = own.is_smooth and own.interpolates and not _has_one_curvature(f)
    return [kind for kind in f.texts() if kind in own.pairs or kind == FLOOR or not implied]


def _pairs(f: Function, kind: str) -> list[tuple[int, int]]:
    places = range(len(f.points))
    if f.own.is_pointwise(f.texts()[kind]):
        return [(i, i) for i in places]
    pairs = itertools.permutations(places, 2)
    if kind == FLOOR:
        return [(i, j) for i, j in pairs if f.points[j].role == "least" and not f.tilt]
    return [(i, j) for i, j in pairs if not f.is_set or f.points[j].g.parts]


@dataclass
class _Family:
    """One inequality of one function, at each of some pairs of its points."""

    f: Function
    kind: str
    pairs: Array
    matrix: Array  # over x, gx, y and gy
    numbers: Array  # of fx, fy and 1
    vectors: Array  # x and g of each point
    values: Array

    def forms(self, chosen: Array) -> tuple[Array, Array]:
        pairs = self.pairs[chosen]
        rows = self.vectors[pairs].reshape(len(pairs), 4, self.vectors.shape[-1])
        numbers = self.numbers[:2] @ self.values[pairs]
        numbers[:, -1] += self.numbers[2]
        return rows.swapaxes(1, 2) @ self.matrix @ rows, numbers

    def relative_slacks(self, G: Array, F: Array) -> Array:
        """At each pair, the value of the inequality over the sum of the sizes of its terms."""
        flat = self.vectors.reshape(-1, len(G))
        places = (2 * self.pairs[:, :, None] + np.arange(2)).reshape(-1, 4)
        products = (flat @ G @ flat.T)[places[:, :, None], places[:, None]] * self.matrix
        numbers = (self.values @ F)[self.pairs] * self.numbers[:2]
        slacks = products.sum(axis=(1, 2)) + numbers.sum(axis=1) + self.numbers[2] * F[-1]
        relative: Array = slacks / (abs(products).sum(axis=(1, 2)) + abs(numbers).sum(axis=1) + 1e-300)
        return relative

    def first(self) -> Array:
        """Neighbours, and each point with a minimiser, are enough for most methods."""
        special = np.array([point.role in ("least", "stationary", "member") for point in self.f.points])
        order = np.cumsum(~special)
        near: Array = special[self.pairs].any(axis=1) | (abs(np.diff(order[self.pairs])[:, 0]) <= 1)
        return near


def _family(f: Function, kind: str, vectors: Substitution, numbers: int) -> _Family | None:
    units = [Vector({place: reals.ONE}) for place in range(4)]
    points = [Point(units[2 * i], units[2 * i + 1], Measure(values={i: reals.ONE}), "least", str) for i in (0, 1)]
    if not (pairs := _pairs(f, kind)) or (constraint := f.inequality(kind, *points)) is None:
        return None
    rows = _rows((v for point in f.points for v in (point.x, point.g)), vectors).reshape(-1, 2, vectors.size)
    values = np.array([_floats(as_measure(point.f).numbers().items(), numbers + 1) for point in f.points])
    return _Family(f, kind, np.array(pairs), *_form(constraint.measure, Substitution(4), 2), rows, values)


def failing_constraints(problem: Problem) -> set[Constraint]:
    """Those that come from denying the conclusion, and not from a hypothesis."""
    return {constraint for case in problem.failing for constraint in case}


class Model:
    """Constraint i is <A[i], G> + b[i] @ F >= 0, where G is a Gram matrix and F has the numbers and then 1.

    The first ones are the case's own. The classes' are brought in as they are needed. If `reduced`, equations
    between vectors are solved and leave the case. That helps to find a worst case, but its multipliers prove nothing.
    """

    def __init__(self, problem: Problem, case: tuple[Constraint, ...], allowance: float, reduced: bool = False) -> None:
        self.allowance = allowance  # for one solution
        lowering, self.problem = problem.lowering, problem
        sizes = lowering.unknowns.vectors, lowering.unknowns.numbers
        self.substitution, case = eliminated(case, sizes[0]) if reduced else (Substitution(sizes[0]), case)
        self.case = case
        found = (
            _family(f, kind, self.substitution, sizes[1]) for f in lowering.functions.values() for kind in _kinds(f)
        )
        self.families = [family for family in found if family is not None]
        self.taken = [np.zeros(len(family.pairs), dtype=bool) for family in self.families]
        own = [_form(constraint.measure, self.substitution, sizes[1]) for constraint in case]
        self.labels = [str(place) for place in range(len(case))]
        self.A = np.array([A for A, _ in own]).reshape(-1, sizes[0], sizes[0])
        self.b = np.array([b for _, b in own]).reshape(-1, sizes[1] + 1)
        self.vector_units, self.number_units, self.sizes = np.ones(sizes[0]), np.ones(sizes[1] + 1), np.ones(len(case))
        self.take([family.first() for family in self.families])
        self._balance()

    @property
    def is_complete(self) -> bool:
        return all(taken.all() for taken in self.taken)

    def constraint(self, row: int) -> Constraint | None:
        label = self.labels[row]
        return self.case[int(label)] if label.isdigit() else self.problem.inequality(label)

    def equations(self) -> Array:
        """Which constraints have their opposite among the others."""
        rows = np.hstack([self.A.reshape(len(self.A), -1), self.b])
        marks = np.round(rows @ np.sin(np.arange(1, rows.shape[1] + 1) ** 1.5), 11)
        paired: Array = np.isin(-marks, marks) & (marks != 0)
        return paired

    def take(self, chosen: list[Array]) -> None:
        """Adds the interpolation inequalities that each family's mask selects, if they are new and not constant."""
        if (len(self.labels) + sum(wanted.sum() for wanted in chosen)) * len(self.vector_units) ** 2 > _MOST_ENTRIES:
            raise ExhaustedError
        for family, taken, wanted in zip(self.families, self.taken, chosen, strict=True):
            new = wanted & ~taken
            taken |= new
            A, b, sizes = self._scaled(*family.forms(new))
            kept = A.any(axis=(1, 2)) | b[:, :-1].any(axis=1)
            self.labels += [f"{family.f.name}: {family.kind} at {i}, {j}" for i, j in family.pairs[new][kept]]
            self.A = np.concatenate([self.A, A[kept]])
            self.b = np.concatenate([self.b, b[kept]])
            self.sizes = np.concatenate([self.sizes, sizes[kept]])
            charge(100_000 + 20 * self.A.size)

    def _groups(self) -> tuple[Array, Array]:
        """The gradients of one function share a unit, and so do its values."""
        vectors, numbers = np.zeros(len(self.vector_units), dtype=int), np.zeros(len(self.number_units), dtype=int)
        names: dict[object, int] = {"points": 0, "one": 1}
        numbers[-1], lowering = 1, self.problem.lowering
        for (name, _), x in lowering.variables.items():
            if not isinstance(x, Vector):
                numbers[list(x.values)] = names.setdefault(name, len(names))
            elif not x.shift:
                vectors[list(x.parts)] = names.setdefault(name, len(names))
        for (name, _), f in lowering.functions.items():
            for t in f.tilt:
                vectors[list(t.parts)] = names.setdefault((name, "gradients"), len(names))
            for point in f.points:
                if len(point.g.parts) == 1 and not vectors[list(point.g.parts)].any():
                    vectors[list(point.g.parts)] = names.setdefault((name, "gradients"), len(names))
                numbers[list(as_measure(point.f).values)] = names.setdefault((name, "values"), len(names))
        return vectors, numbers

    def _balance(self) -> None:
        """Chooses units that bring the parts of each constraint to one size, by least squares on logarithms."""
        vectors, numbers = self._groups()
        units = np.eye(max(vectors.max(), numbers.max()) + 1)
        parts = [(abs(self.b[:, numbers == u]).max(axis=1), units[u]) for u in set(numbers)]
        for u, v in itertools.combinations_with_replacement(set(vectors), 2):
            parts.append((abs(self.A[:, vectors == u][:, :, vectors == v]).max(axis=(1, 2)), units[u] + units[v]))
        sizes, powers = np.array([size for size, _ in parts]).T, np.array([power for _, power in parts])
        owners, present = np.nonzero(sizes > 0)
        # Constraints of the case are few, but only they tie the units to the constant.
        weights = np.where(owners < len(self.case), 9.0, 1.0)
        found = scaling.log_units(np.log2(sizes[owners, present, None]), powers[present], owners, weights)[:, 0]
        self.vector_units, self.number_units = 2 ** np.rint(found[vectors]), 2 ** np.rint(found[numbers])
        self.A, self.b, sizes = self._scaled(self.A, self.b)
        self.sizes = self.sizes * sizes

    def _scaled(self, A: Array, b: Array) -> tuple[Array, Array, Array]:
        """Constraints in the model's units, each divided by its largest entry, and those entries."""
        A, b = A * np.outer(self.vector_units, self.vector_units), b * self.number_units
        sizes = scaling.sizes(np.column_stack([abs(A).max(axis=(1, 2), initial=0), b]), axis=1)
        return A / sizes[:, None, None], b / sizes[:, None], sizes

    def take_broken(self, G: Array, F: Array) -> bool:
        """Brings in the inequalities that a solution breaks most. False if it breaks none."""
        G, F = G * np.outer(self.vector_units, self.vector_units), F * self.number_units
        chosen = []
        for family, taken in zip(self.families, self.taken, strict=True):
            slacks = np.where(taken, 0, family.relative_slacks(G, F))
            worst = np.sort(slacks)[: 3 * len(family.values)]
            chosen.append(slacks <= min(-1e-9, worst[-1]))
        self.take(chosen)
        return any(wanted.any() for wanted in chosen)

    def take_all(self) -> None:
        self.take([~taken for taken in self.taken])


def scaled_names(statement: Statement) -> list[str]:
    """The greatest curvature or slope by preference, since the others are measured against it."""
    first = [name for f in statement.functions.values() for p in [*parameters_of(f).values()][-1:] for name in p.free]
    positive = [name for name, x in statement.variables.items() if x.sort == "positive"]
    return scalable(statement, sorted(positive, key=lambda name: name not in first)) if positive else []
