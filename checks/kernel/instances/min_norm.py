"""Checks the solution of a minimum-norm problem against its dual, exactly."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from flint import arb, ctx, fmpq

from lemmata.numerics import Array, Exact, Real, UndecidedError, array_operations, linear_algebra, one_lane, reals
from lemmata.theorems import value_text


@dataclass(frozen=True, eq=False)
class Program:
    """Minimise ‖wx‖ₚ subject to Ax = b, which is feasible. All is rational; p is None for the maximum norm."""

    A: Array
    b: Array
    p: fmpq | None
    w: Array

    def key(self) -> str:
        """Equal arguments get the same choice of minimiser."""
        order = "inf" if self.p is None else self.p
        return f"min_norm({value_text(self.A)}, {value_text(self.b)}, {order}, {value_text(self.w)})"


@dataclass(frozen=True, eq=False)
class Solution:
    """Untrusted: a minimiser, multipliers for Ax = b, and a second minimiser if there is one."""

    x: Array
    y: Array
    other: Array | None = None


def _norm(x: Array, p: fmpq | None) -> Real:
    order = "inf" if p is None else str(p) if p in (1, 2) else "p"
    return array_operations.norm(Exact(ctx.prec, algebraic=True), x[:, None], order, one_lane(p))[0]


def _conjugate(p: fmpq | None) -> fmpq | None:
    return fmpq(1) if p is None else None if p == 1 else p / (p - 1)


def _need(condition: bool, fault: str) -> None:
    if not condition:
        raise UndecidedError(f"the certificate of a minimum-norm problem is wrong: {fault}")


def _feasible(program: Program, x: Array) -> bool:
    return x.shape == program.w.shape and linear_algebra.is_rational(x) and bool((program.A.dot(x) == program.b).all())


def _dual(program: Program, solution: Solution) -> tuple[Array, Real]:
    """s = Aᵀy/w and its dual norm. For any feasible z, Hölder gives b·y = s·(wz) <= ‖s‖·‖wz‖."""
    y, w = solution.y, program.w
    _need(y.shape == program.b.shape and linear_algebra.is_rational(y), "its multipliers do not fit")
    slopes = y.dot(program.A)
    _need(not any(slopes[w == 0]), "its multipliers are not dual feasible")
    s = slopes / np.where(w == 0, reals.ONE, w)
    return s, _norm(s, _conjugate(program.p))


def minimiser(program: Program, solution: Solution) -> Array:
    """x itself if it attains the dual bound; for 1 < p < ∞, otherwise, balls around the one minimiser.

    The midpoint of x and the minimiser is feasible, so its norm is at least the dual bound ℓ. Clarkson's
    inequalities then give ‖w(x − x*)/2‖ʳ <= ‖wx‖ʳ − ℓʳ, for r the greater of p and its conjugate.
    """
    x, p = solution.x, program.p
    _need(_feasible(program, x), "its point is not feasible")
    value, (_, size) = _norm(program.w * x, p), _dual(program, solution)
    bound = program.b.dot(solution.y) * reals.reciprocal(size) if reals.sign(size) else reals.ZERO
    if reals.signs(value - bound) == (0, 0) or linear_algebra.rank(program.A) == len(x):
        return x
    q = _conjugate(p)
    _need(p is not None and q is not None and all(program.w) and reals.sign(bound) > 0, "it leaves a duality gap")
    assert p is not None and q is not None
    gap = reals.upper(reals.power(value, max(p, q)) - reals.power(bound, max(p, q)))
    distance = 2 * reals.ball(reals.power(gap, 1 / max(p, q)))
    return np.array([entry + arb(0, (distance / abs(w)).abs_upper()) for entry, w in zip(x, program.w, strict=True)])


def is_unique(program: Program, solution: Solution) -> bool:
    """Equality in Hölder's inequality fixes some entries of every minimiser.

    If the columns of the others are independent, Ax = b fixes them too.
    """
    x, p, w = minimiser(program, solution), program.p, program.w
    if linear_algebra.rank(program.A) == len(x) or not linear_algebra.is_rational(x):
        return True
    value, other = _norm(w * x, p), solution.other
    if other is not None:
        _need(_feasible(program, other) and any(other != x), "its second point is not another feasible one")
        _need(reals.sign(_norm(w * other, p) - value) == 0, "its second point has another norm")
        return False
    s, size = _dual(program, solution)
    if reals.sign(value) == 0 or p not in (None, 1):
        loose = w == 0
    else:
        loose = s == 0 if p is None else (abs(s) == size) | (w == 0)
    _need(linear_algebra.rank(program.A[:, loose]) == loose.sum(), "it does not settle uniqueness")
    return True
