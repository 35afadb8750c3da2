"""Turns cvxpy's float answers into exact advice for the kernel: round, then repair the equations."""

from __future__ import annotations

import numpy as np
from flint import fmpq

from lemmata.numerics import (
    Array,
    Budget,
    Floats,
    Truth,
    UndecidedError,
    each,
    linear_algebra,
    polynomials,
    programs,
    reals,
)
from lemmata.numerics.convex import rounding, scaling
from lemmata.theorems import Instance, Kind, Statement

from ..kernel import Advice, Multipliers, Program, Solution, System, refutes

ZERO, ONE = reals.ZERO, reals.ONE
_floats = Floats().convert
_SOLVE_WORK = 6_000_000


def _signs(x: Array) -> Array:
    return np.array([fmpq(int(entry)) for entry in np.sign(x)], dtype=object)


def _loose(program: Program, x: Array, slopes: Array) -> Array:
    """For p = 1 or ∞, the entries that can move on the optimal face.

    An interior-point solver ends with exactly one of each entry's slack and multiplier near 0.
    """
    weights = _floats(abs(program.w))
    sized, pulled = abs(x) * weights, abs(slopes) / np.where(weights > 0, weights, np.inf)
    sized, pulled = sized / sized.max(), pulled / pulled.max()
    moves = 1 - sized > pulled if program.p is None else sized > 1 - pulled
    loose: Array = moves | (weights == 0)
    return loose


def _on_max_face(program: Program, x: Array, y: Array, loose: Array, signs: Array) -> tuple[Array | None, Array | None]:
    """For p = ∞. The entries that are not loose are ±t/w, for one more unknown t."""
    A, w = program.A, abs(program.w)
    ray = np.where(loose, ZERO, signs / np.where(loose, ONE, w))
    near = np.append(x[loose], abs(x * _floats(w)).max())
    inside = None
    for z in rounding.exact_solutions(np.column_stack([A[:, loose], A.dot(ray)]), program.b, near):
        if all(abs(z[:-1] * w[loose]) < z[-1]):
            inside = ray * z[-1]
            inside[loose] = z[:-1]
            break
    duals = rounding.exact_solutions(A[:, loose].T, linear_algebra.zeros(int(loose.sum())), y / scaling.sizes(y))
    return inside, next((own for own in duals if all((own.dot(A) * signs)[~loose] > 0)), None)


def _on_sum_face(program: Program, x: Array, y: Array, loose: Array, signs: Array) -> tuple[Array | None, Array | None]:
    """For p = 1. The entries that are not loose are 0."""
    A, w = program.A, abs(program.w)
    weights = _floats(w)
    weighted, inside = weights > 0, None
    for z in rounding.exact_solutions(A[:, loose], program.b, x[loose]):
        if all((z * signs[loose] > 0)[weighted[loose]]):
            inside = linear_algebra.zeros(len(w))
            inside[loose] = z
            break
    steepest = (abs(y @ _floats(A))[weighted] / weights[weighted]).max()
    duals = rounding.exact_solutions(A[:, loose].T, (signs * w)[loose], y / steepest)
    return inside, next((own for own in duals if all(abs(own.dot(A)[~loose]) < w[~loose])), None)


def _on_face(program: Program, x: Array, y: Array) -> tuple[Array, Array, Array] | None:
    """For p = 1 or ∞: a point inside the optimal face, its multipliers, and the entries that can move."""
    slopes = y @ _floats(program.A)
    loose = _loose(program, x, slopes)
    on_face = _on_max_face if program.p is None else _on_sum_face
    inside, multipliers = on_face(program, x, y, loose, _signs(slopes))
    return None if inside is None or multipliers is None else (inside, multipliers, loose)


def _vertex(program: Program, x: Array, loose: Array, rng: np.random.Generator) -> Array | None:
    """Another minimiser, at a corner of the optimal face. None if the face is one point."""
    corner, w = None, abs(program.w)
    for _ in range(len(x)):
        if not loose.any() or (further := _towards_vertex(program, x, loose, rng)) is None:
            break
        corner = x = further
        stopped = loose & (w != 0) & (abs(w * x) == (max(abs(w * x)) if program.p is None else 0))
        loose = loose & ~stopped & stopped.any()
    return corner


def _towards_vertex(program: Program, x: Array, loose: Array, rng: np.random.Generator) -> Array | None:
    """Another minimiser, as far along the optimal face as one straight step goes."""
    null = linear_algebra.null_space(program.A[:, loose])[0]
    if not null.shape[1]:
        return None
    direction, w = linear_algebra.zeros(len(x)), abs(program.w)
    direction[loose] = null.dot(_signs(rng.choice([-1, 1], (null.shape[1],))))
    top = max(abs(w * x))
    if program.p is None:
        room = [
            ((top if d > 0 else -top) / weight - entry) / d
            for entry, d, weight in zip(x, direction, w, strict=True)
            if d and weight
        ]
    else:
        room = [-entry / d for entry, d, weight in zip(x, direction, w, strict=True) if weight and entry * d < 0]
    other: Array = x + direction * min(room, default=ONE)
    return other


def _nearly_optimal(program: Program, x: Array, y: Array) -> Solution | None:
    """For a norm whose minimiser need not be rational: the finest rounding."""
    points = list(rounding.exact_solutions(program.A, program.b, x))
    return Solution(points[-1], rounding.to_denominator(y / abs(y).max(), 10**12)) if points else None


class Advisor(Advice):
    """One `Advisor` makes one choice among minimisers. `variant` 1 takes the middle, and any other a corner."""

    def __init__(
        self, statement: Statement, variant: int = 0, values: Instance | None = None, budget: Budget | None = None
    ) -> None:
        self.statement, self.variant, self.values = statement, variant, values
        self.budget = budget or Budget()
        self._solutions: dict[str, Solution | None] = {}

    def solve(self, program: Program) -> Solution | None:
        if program.key() not in self._solutions:
            with np.errstate(all="ignore"):
                self._solutions[program.key()] = self._solve(program)
        return self._solutions[program.key()]

    def _solve(self, program: Program) -> Solution | None:
        A, b, p, w = program.A, program.b, program.p, program.w
        found: tuple[Array, Array, Array] | None
        unweighted = linear_algebra.solve(A[:, w == 0], b)
        if unweighted is not None:
            x = linear_algebra.zeros(len(w))
            x[w == 0] = unweighted
            found = x, linear_algebra.zeros(len(b)), w == 0
        elif p == 2:
            optimality = np.block([[linear_algebra.diagonal(w * w), -A.T], [A, linear_algebra.zeros(len(b), len(b))]])
            both = linear_algebra.solve(optimality, np.concatenate([w * 0, b]))
            found = None if both is None else (both[: len(w)], both[len(w) :], w == 0)
        else:
            self.budget.charge(_SOLVE_WORK + 2000 * A.size)
            answer = programs.least_norm(_floats(A), _floats(b), np.inf if p is None else float(p), _floats(w))
            if answer is None:
                return None
            if p not in (None, 1):
                return _nearly_optimal(program, *answer)
            found = _on_face(program, *answer)
        if found is None:
            return None
        x, y, loose = found
        other = _vertex(program, x, loose, np.random.default_rng(self.variant))
        return Solution(x, y, other) if other is None or self.variant == 1 else Solution(other, y, x)

    def choose(self, system: System) -> Instance | Multipliers | None:
        """A point that meets the linear matrix inequalities, or Farkas multipliers that show there is none, or None."""
        if self.values is not None:
            return self.values
        width = len(system.atoms) + 1
        equations = np.array(system.equations, dtype=object).reshape(-1, width)
        empty = [linear_algebra.zeros(*F.shape[:2]) for F, _ in system.blocks]
        # Equations that contradict each other need no solver.
        clash = linear_algebra.solve(equations.T, -linear_algebra.identity(width)[-1])
        if clash is not None:
            return Multipliers(empty, clash)
        for closed in (True, False):
            self.budget.charge(_SOLVE_WORK)
            sizes = [scaling.sizes(_floats(F)) for F, _ in system.blocks]
            scaled = [(_floats(F) / size, strict) for (F, strict), size in zip(system.blocks, sizes, strict=True)]
            if (answer := programs.most_feasible(scaled, _floats(equations), closed=closed)) is None:
                continue
            if answer.slack > -1e-7 and (values := self._point(system, equations, answer.point)) is not None:
                return values
            duals = [Z / size for Z, size in zip(answer.multipliers, sizes, strict=True)]
            if answer.slack < 1e-7 and (farkas := _farkas(system, equations, duals, answer.equation_multipliers)):
                return farkas
        return None

    def _point(self, system: System, equations: Array, near: Array) -> Instance | None:
        rows = [F[0, 0] for F, strict in system.blocks if len(F) == 1 and not strict]
        tight = [row for row in rows if abs(_floats(row) @ np.append(near, 1)) < 1e-7 * abs(_floats(row)).max()]
        for active in (equations, np.vstack([equations, *tight])):
            for y in rounding.exact_solutions(active[:, :-1], -active[:, -1], near):
                at = np.append(y, ONE)
                if all(linear_algebra.definite(F.dot(at), strict=strict) is Truth.TRUE for F, strict in system.blocks):
                    return self._values(system, dict(zip(system.atoms, y, strict=True)))
        return None

    def _values(self, system: System, y: dict[polynomials.Atom, fmpq]) -> Instance:
        values: Instance = {}
        for name, unknowns in system.values.items():
            entries = each(lambda x: polynomials.evaluate(x, y.__getitem__), unknowns[..., None])[..., 0]
            integer = self.statement.exists[name].type.kind is Kind.INTEGER
            values[name] = int(entries[()].round()) if integer else entries
        return values


def _farkas(system: System, equations: Array, duals: list[Array], weights: Array) -> Multipliers | None:
    """Keeps the multipliers that are clearly not 0, and makes their sum exactly free of the unknowns."""
    largest = max((abs(Z).max() for Z in duals), default=0.0)
    if not largest > 0:
        return None
    places = [
        (block, i, j)
        for block, Z in enumerate(duals)
        for i, j in zip(*np.triu_indices(len(Z)), strict=True)
        if min(Z[i, i], Z[j, j]) > 1e-7 * largest
    ]
    columns = [system.blocks[block][0][i, j] * (1 if i == j else 2) for block, i, j in places]
    rows = np.array([*columns, *equations], dtype=object).reshape(-1, equations.shape[1]).T
    near = np.array([*(duals[block][i, j] for block, i, j in places), *weights]) / largest
    # With a strict inequality the constant may have to vanish too.
    for kept in (rows[:-1], rows):
        for z in rounding.exact_solutions(kept, linear_algebra.zeros(len(kept)), near):
            blocks = [linear_algebra.zeros(*Z.shape) for Z in duals]
            for (block, i, j), value in zip(places, z, strict=False):
                blocks[block][i, j] = blocks[block][j, i] = value
            try:
                if refutes(system, multipliers := Multipliers(blocks, z[len(places) :])):
                    return multipliers
            except UndecidedError:
                continue
    return None
