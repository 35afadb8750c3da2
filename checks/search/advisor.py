"""Turns cvxpy's float answers into exact advice for the kernel: round, then repair the equations."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from flint import fmpq

from lemmata.numerics import Array, Floats, Truth, UndecidedError, each, linear_algebra, polynomials, programs, reals
from lemmata.theorems import Instance, Kind, Statement

from ..kernel import Advice, Multipliers, Program, Solution, System, refutes

ZERO, ONE = reals.ZERO, reals.ONE
_floats = Floats().convert
_SOLVE_WORK = 6_000_000


def _rounded(x: Array, denominator: int) -> Array:
    def one(entry: float) -> fmpq:
        near = Fraction(entry).limit_denominator(denominator)
        return fmpq(near.numerator, near.denominator)

    return np.array([one(float(entry)) for entry in x.flat], dtype=object).reshape(x.shape)


def repairs(A: Array, b: Array, near: Array) -> Iterator[Array]:
    """Exact solutions of Ax = b, ever closer to a float one. The plainest come first."""
    if not np.isfinite(near).all():
        return
    # Corrections fall on the pivots, so let those be the largest entries.
    order = np.argsort(-abs(near), kind="stable")
    scale = fmpq(2) ** int(np.floor(np.log2(min(1.0, abs(near).max(initial=0) or 1.0))))
    for denominator in (1, 4, 30, 1000, 10**6, 10**12):
        x = _rounded(near / float(scale), denominator) * scale
        if len(A) and len(x):
            if (correction := linear_algebra.solve(A[:, order], b - A.dot(x))) is None:
                return
            x[order] += correction
        yield x


def _signs(x: Array) -> Array:
    return np.array([fmpq(int(entry)) for entry in np.sign(x)], dtype=object)


def _on_face(program: Program, x: Array, y: Array) -> tuple[Array, Array, Array] | None:
    """For p = 1 or ∞: a point inside the optimal face, its multipliers, and the entries that can move.

    An interior-point solver ends with exactly one of each entry's slack and multiplier near 0.
    """
    A, b, w = program.A, program.b, abs(program.w)
    weights, slopes = _floats(w), y @ _floats(A)
    sized, pulled = abs(x) * weights, abs(slopes) / np.where(weights > 0, weights, np.inf)
    sized, pulled = sized / sized.max(), pulled / pulled.max()
    loose = ((1 - sized > pulled) if program.p is None else (sized > 1 - pulled)) | (weights == 0)
    signs = _signs(slopes)
    if program.p is None:
        # The other entries are ±t/w, for one more unknown t.
        ray = np.where(loose, ZERO, signs / np.where(loose, ONE, w))
        basis = np.column_stack([A[:, loose], A.dot(ray)])
        primal = (basis, np.append(x[loose], abs(x * weights).max()))
        dual = repairs(A[:, loose].T, linear_algebra.zeros(int(loose.sum())), y / (abs(y).max() or 1))
    else:
        ray, primal = linear_algebra.zeros(len(w)), (A[:, loose], x[loose])
        dual = repairs(A[:, loose].T, (signs * w)[loose], y / (abs(slopes)[weights > 0] / weights[weights > 0]).max())

    def point(z: Array) -> Array:
        full: Array = ray * z[-1] if len(z) else ray.copy()
        full[loose] = z[: loose.sum()]
        return full

    def strictly_inside(z: Array) -> bool:
        if program.p is None:
            return all(abs(point(z) * w)[loose] < z[-1])
        return all((point(z) * signs > 0)[loose & (weights > 0)])

    def complementary(multipliers: Array) -> bool:
        s = multipliers.dot(A)[~loose]
        return all(s * signs[~loose] > 0) if program.p is None else all(abs(s) < w[~loose])

    z = next(filter(strictly_inside, repairs(primal[0], b, primal[1])), None)
    multipliers = next(filter(complementary, dual), None)
    return None if z is None or multipliers is None else (point(z), multipliers, loose)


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


class Advisor(Advice):
    """One `Advisor` makes one choice among minimisers. `variant` 1 takes the middle, and any other a corner."""

    def __init__(self, statement: Statement, variant: int = 0, values: Instance | None = None) -> None:
        self.statement, self.variant, self.values = statement, variant, values
        self.work = 0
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
            self.work += _SOLVE_WORK + 2000 * A.size
            answer = programs.least_norm(_floats(A), _floats(b), np.inf if p is None else float(p), _floats(w))
            if answer is None:
                return None
            if p not in (None, 1):
                *_, x = (None, *repairs(A, b, answer[0]))
                return None if x is None else Solution(x, _rounded(answer[1] / abs(answer[1]).max(), 10**12))
            found = _on_face(program, *answer)
        if found is None:
            return None
        x, y, loose = found
        other = _vertex(program, x, loose, np.random.default_rng(self.variant))
        return Solution(x, y, other) if other is None or self.variant == 1 else Solution(other, y, x)

    def choose(self, system: System) -> Instance | Multipliers | None:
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
            self.work += _SOLVE_WORK
            sizes = [abs(_floats(F)).max() or 1.0 for F, _ in system.blocks]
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
            for y in repairs(active[:, :-1], -active[:, -1], near):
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
        for z in repairs(kept, linear_algebra.zeros(len(kept)), near):
            blocks = [linear_algebra.zeros(*Z.shape) for Z in duals]
            for (block, i, j), value in zip(places, z, strict=False):
                blocks[block][i, j] = blocks[block][j, i] = value
            try:
                if refutes(system, multipliers := Multipliers(blocks, z[len(places) :])):
                    return multipliers
            except UndecidedError:
                continue
    return None
