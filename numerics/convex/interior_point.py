"""A dense interior-point method for semidefinite programs with few unknowns.

It factorises a matrix with a row for each unknown, where Clarabel's has one for each entry of the blocks too
(`python -m benchmarks solvers`). Every iterate is strictly feasible, so a caller can stop as soon as it knows enough.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..evaluation.budget import charge
from ..evaluation.truth import Array
from .conic_program import Cone, ConicConstraint, ConicProgram, ConicSolution, Status, no_solution

_MOST_STEPS = 80
_FRACTION = 0.95  # of the way to the boundary of the cone
_ACCURATE = 1e-7  # the relative gap and residual that count as optimal once rounding stops the method


@dataclass(frozen=True)
class AffineSpace:
    """The points `origin + z @ directions`. The directions are orthonormal, and the origin is the least point."""

    origin: Array
    directions: Array

    def nearest(self, x: Array) -> Array:
        found: Array = self.origin + (self.directions @ (x - self.origin)) @ self.directions
        return found

    def restricted(self, constraint: ConicConstraint) -> ConicConstraint:
        """The constraint on z."""
        shape, slopes = constraint.constant.shape, constraint.flat_slopes(len(self.origin))
        constant = constraint.constant + (self.origin @ slopes).reshape(shape)
        along = (self.directions @ slopes).reshape(len(self.directions), *shape)
        return ConicConstraint(constraint.cone, constant, along, hard=constraint.hard)


def solutions_of(constraints: list[ConicConstraint], count: int) -> AffineSpace | None:
    """The solutions of the equations among the constraints, if there are any."""
    parts = [np.vstack([own.constant, own.flat_slopes(count)]) for own in constraints if own.cone is Cone.ZERO]
    equations = np.hstack([np.zeros((1 + count, 0)), *parts])
    sizes = abs(equations).max(axis=0)
    equations = equations[:, sizes > 0] / sizes[sizes > 0]
    charge(int(count * equations.size + count**3))
    constant, slopes = equations[0], equations[1:]
    U, values, V = np.linalg.svd(slopes, full_matrices=count > len(constant))
    rank = int((values > 1e-10 * values.max(initial=0)).sum())
    origin = U[:, :rank] @ (V[:rank] @ -constant / values[:rank])
    if abs(constant + origin @ slopes).max(initial=0) > 1e-8 * (1 + abs(origin).max(initial=0)):
        return None
    return AffineSpace(origin, U[:, rank:].T)


class _Stack:
    """Inequalities in m unknowns, as `blocks` of shape (1 + m, count, n, n) and `rows` of shape (1 + m, count).

    The constants come first. A smaller block is padded with the identity.
    """

    def __init__(self, inequalities: list[ConicConstraint], count: int) -> None:
        self.inequalities = inequalities
        matrices = [own for own in inequalities if own.cone is Cone.SEMIDEFINITE]
        n = max((len(own.constant) for own in matrices), default=0)
        self.blocks = np.zeros((1 + count, len(matrices), n, n))
        self.blocks[0] = np.eye(n)
        for place, own in enumerate(matrices):
            size = len(own.constant)
            self.blocks[0, place, :size, :size] = own.constant
            self.blocks[1 + own.places, place, :size, :size] = own.slopes
        vectors = [own for own in inequalities if own.cone is Cone.NONNEGATIVE]
        rows = [np.vstack([own.constant, own.flat_slopes(count)]) for own in vectors]
        self.rows = np.hstack([np.zeros((1 + count, 0)), *rows])
        self._flat = self.blocks.reshape(1 + count, -1)

    def at(self, y: Array, constant: float = 1.0) -> tuple[Array, Array]:
        weights = np.concatenate([[constant], y])
        return (weights @ self._flat).reshape(self.blocks.shape[1:]), weights @ self.rows

    def adjoint(self, X: Array, x: Array) -> Array:
        """The inner product of the multipliers with each unknown's slopes."""
        found: Array = (self._flat @ X.ravel() + self.rows @ x)[1:]
        return found

    def duals(self, X: Array, x: Array) -> list[Array]:
        """A multiplier for each inequality."""
        found, matrices = [], iter(X)
        for own in self.inequalities:
            size = len(own.constant)
            if own.cone is Cone.SEMIDEFINITE:
                found.append(next(matrices)[:size, :size])
            else:
                found.append(x[:size])
                x = x[size:]
        return found


class _Iterate(NamedTuple):
    """y is feasible. X and x are the multipliers, and `residual` says how far they are from being feasible."""

    y: Array
    X: Array
    x: Array
    gap: float
    residual: float


class _Move(NamedTuple):
    """Changes of the unknowns, the slacks and the multipliers, and how much of them to take."""

    dy: Array
    dS: Array
    ds: Array
    dX: Array
    dx: Array
    y_length: float
    x_length: float


def _lengths(inverse_factors: Array, changes: Array, *rates: Array) -> list[float]:
    """The longest steps, up to 1, that keep well inside the cone: for the first half of the blocks, and the second."""
    values = np.linalg.eigvalsh(inverse_factors @ changes @ inverse_factors.mT)
    least = values.reshape(2, values.size // 2).min(axis=1, initial=0)
    return [
        -_FRACTION / min(float(worst), float(rate.min(initial=0)), -_FRACTION)
        for worst, rate in zip(least, rates, strict=True)
    ]


def _step(stack: _Stack, cost: Array, at: _Iterate) -> _Iterate:
    """Mehrotra's predictor and corrector, in the direction of Helmberg, Kojima and Monteiro."""
    (S, s), X, x, m = stack.at(at.y), at.X, at.x, len(cost)
    factors = np.linalg.cholesky(np.concatenate([S, X]))
    inverse_factors = np.linalg.inv(factors)
    under_S = inverse_factors[: len(S)]
    S_inverse = under_S.mT @ under_S
    halves = (under_S @ stack.blocks[1:] @ factors[len(S) :]).reshape(m, -1)
    sides = stack.rows[1:] * np.sqrt(x / s)
    schur = halves @ halves.T + sides @ sides.T
    schur.flat[:: m + 1] *= 1 + 1e-15

    def towards(aim: Array | float, aim_rows: Array | float, pull: Array) -> _Move:
        dy = np.linalg.solve(schur, pull)
        dS, ds = stack.at(dy, 0.0)
        dX, dx = aim - X - X @ dS @ S_inverse, aim_rows - x - x * ds / s
        dX = (dX + dX.mT) / 2
        return _Move(dy, dS, ds, dX, dx, *_lengths(inverse_factors, np.concatenate([dS, dX]), ds / s, dx / x))

    def gap_after(move: _Move) -> float:
        of_blocks = np.vdot(X + move.x_length * move.dX, S + move.y_length * move.dS)
        return float(of_blocks + (x + move.x_length * move.dx) @ (s + move.y_length * move.ds))

    predictor = towards(0, 0, -cost)
    gap = np.vdot(X, S) + x @ s
    centring = min(max(gap_after(predictor) / gap, 0.05), 1) ** 2
    mu = gap * centring / (len(S) * S.shape[1] + len(s))
    aim, aim_rows = mu * S_inverse - predictor.dX @ predictor.dS @ S_inverse, (mu - predictor.dx * predictor.ds) / s
    move = towards(aim, aim_rows, stack.adjoint(aim, aim_rows) - cost)
    new_X, new_x = X + move.x_length * move.dX, x + move.x_length * move.dx
    residual = float(abs(stack.adjoint(new_X, new_x) - cost).max())
    return _Iterate(at.y + move.y_length * move.dy, new_X, new_x, gap_after(move), residual)


def work_of_step(unknowns: int, blocks: int, size: int, rows: int) -> int:
    entries = blocks * size**2
    products = unknowns * entries * (2 + size / 3) + unknowns**2 * (entries + rows + unknowns) / 20
    return int(400_000 + 20_000 * blocks + products)


def _iterates(stack: _Stack, cost: Array, start: Array, size: float) -> Iterator[_Iterate]:
    """From a start strictly inside the cone, until rounding stops the method or spoils its multipliers."""
    S, s = stack.at(start)
    at = _Iterate(start, size * np.linalg.inv(S), size / s, np.inf, np.inf)
    for _ in range(_MOST_STEPS):
        charge(work_of_step(len(cost), len(S), S.shape[1], len(s)))
        before = at.residual
        try:
            with np.errstate(all="ignore"):
                at = _step(stack, cost, at)
        except np.linalg.LinAlgError:
            return
        if not np.isfinite(at.gap + at.residual) or at.residual > max(1e-7, 100 * before):
            return
        yield at
        if at.gap < 1e-14:
            return


Enough = Callable[[float, float, float], bool]  # of the margin, the gap and the residual


def _followed(
    program: ConicProgram, start: Array, enough: Callable[[_Iterate], bool], size: float = 1
) -> ConicSolution:
    """The central path of a program with no equations. The multipliers start at `size` over the slacks."""
    stack, last = _Stack(program.conic_form(), program.count), None
    for last in _iterates(stack, program.cost, start, size):
        if enough(last):
            break
    if last is None:
        return no_solution(Status.FAILED, program.count)
    status = Status.OPTIMAL if _error(program, last) < _ACCURATE else Status.STOPPED
    return ConicSolution(status, last.y, stack.duals(last.X, last.x), last.gap, last.residual)


def _error(program: ConicProgram, at: _Iterate) -> float:
    return float(max(at.gap / (1 + abs(program.cost @ at.y)), at.residual / (1 + abs(program.cost).max())))


def _widest(inequalities: list[ConicConstraint], count: int, enough: Enough, most: float = np.inf) -> ConicSolution:
    """Starts at 0, with a margin so low that every inequality that is not hard holds strictly."""
    origin = np.zeros(count)
    slacks = [(own.slack(origin), own.hard) for own in inequalities]
    if any(hard and slack <= 0 for slack, hard in slacks):
        return no_solution(Status.FAILED, count + 1)
    least = min([0.0, *(slack for slack, _ in slacks)])
    program = ConicProgram(origin, inequalities).with_margin(most)
    return _followed(program, np.append(origin, 2 * least - 1), lambda at: enough(at.y[-1], at.gap, at.residual))


def _lifted(program: ConicProgram, space: AffineSpace, found: ConicSolution) -> ConicSolution:
    """In the program's own unknowns, followed by the margin if there is one. An equation gets no multiplier."""
    count = len(space.directions)
    x = np.concatenate([space.origin + found.x[:count] @ space.directions, found.x[count:]])
    duals, nothing = iter(found.duals), np.zeros(0)
    every = [nothing if own.cone is Cone.ZERO else next(duals, nothing) for own in program.constraints]
    return replace(found, x=x, duals=every)


def widest(program: ConicProgram, enough: Enough) -> ConicSolution:
    """Maximises the margin of the constraints, as `with_margin` does, until it is `enough`. The cost plays no part.

    The hard inequalities must hold strictly at the least solution of the equations.
    """
    constraints = program.conic_form()
    if (space := solutions_of(constraints, program.count)) is None:
        return no_solution(Status.INFEASIBLE, program.count + 1)
    inequalities = [space.restricted(own) for own in constraints if own.cone is not Cone.ZERO]
    return _lifted(program, space, _widest(inequalities, len(space.directions), enough))


def _is_ray(program: ConicProgram, direction: Array) -> bool:
    """Whether the cost falls for ever along the direction."""
    direction = direction / (abs(direction).max() or 1)
    slacks = (replace(own, constant=0 * own.constant).slack(direction) for own in program.constraints)
    return bool(program.cost @ direction < -1e-5 * abs(program.cost).max()) and all(slack > -1e-9 for slack in slacks)


def solve(program: ConicProgram, tolerance: float = 1e-9) -> ConicSolution:
    """Finds a strictly feasible point, and goes on from there.

    It fails if there is none, or if some direction changes no constraint.
    """
    constraints = program.conic_form()
    if (space := solutions_of(constraints, program.count)) is None:
        return no_solution(Status.INFEASIBLE, program.count)
    inequalities = [replace(space.restricted(own), hard=False) for own in constraints if own.cone is not Cone.ZERO]
    reduced = ConicProgram(space.directions @ program.cost, inequalities)
    inside = _widest(inequalities, reduced.count, lambda margin, gap, _: margin > min(gap, 0.1), most=1)
    margin = inside.x[-1]
    if not margin > 1e-12:
        is_infeasible = inside.residual < _ACCURATE and margin + 2 * inside.gap < -1e-9
        return no_solution(Status.INFEASIBLE if is_infeasible else Status.FAILED, program.count)
    if not reduced.cost.any():
        duals = [0 * own.constant for own in inequalities]
        return _lifted(program, space, ConicSolution(Status.OPTIMAL, inside.x[:-1], duals, 0, 0))
    start = inside.x[:-1]
    # Multipliers that start far too small send the corrector astray, so the first gap is about as large as the cost.
    size = 10 * float(abs(reduced.cost).sum() * (1 + abs(start).max()))
    found = _followed(reduced, start, lambda at: _error(reduced, at) < tolerance, size)
    if found.status is Status.STOPPED and _is_ray(reduced, found.x - start):
        return no_solution(Status.UNBOUNDED, program.count)
    return _lifted(program, space, found)
