"""Terms in floats at the tables' sizes, where `min_norm` has thousands of columns."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from lemmata.numerics import Array, Evaluator, Floats, programs
from lemmata.numerics.convex import Cone, ConicConstraint, ConicProgram, highs_solver
from lemmata.theorems import Term

_KEPT = 3  # columns for each row in the first small program
_REWEIGHTINGS = 20
_SLACK = 1e-7
_WORTH = 4  # how many times smaller the first program must be


def _guess(A: Array, b: Array, *, maximum: bool) -> Array:
    """Multipliers near the optimal ones, by reweighted least squares."""
    weights = np.ones(A.shape[1])
    for _ in range(_REWEIGHTINGS):
        scaled = A * np.sqrt(weights)
        y: Array = np.linalg.solve(scaled @ scaled.T, b)
        scores = abs(y @ A)
        weights = 1 / np.maximum(scores, 1e-3 * scores.mean()) if maximum else weights * scores + 1e-12
    return y


def by_few_columns(A: Array, b: Array, *, maximum: bool) -> Array | None:
    """A least ℓ₁ or ℓ∞ solution from small programs, or None if one of them fails.

    With multipliers y, a column whose |y·a| is below the largest has x = 0 in ℓ₁, and one whose y·a is not 0 has x at
    the bound in ℓ∞. So the columns that a guess is sure of are dropped, or added up into one. The answer stands only
    when its own multipliers bear out every such column, which shows it optimal in the whole program.
    """
    try:
        scores = _guess(A, b, maximum=maximum) @ A
    except np.linalg.LinAlgError:
        return None
    signs = np.sign(scores) if maximum else np.zeros(len(scores))
    free = np.zeros(A.shape[1], dtype=bool)
    free[np.argsort(abs(scores) if maximum else -abs(scores))[: _KEPT * len(A)]] = True
    while True:
        small = np.column_stack([A[:, free], A[:, ~free] @ signs[~free]]) if maximum else A[:, free]
        answer = programs.least_norm(small, b, np.inf if maximum else 1, np.ones(small.shape[1]))
        if answer is None:
            return None
        scores = answer[1] @ A
        level = abs(scores[free]).max()
        contradicted = scores * signs < -_SLACK * level if maximum else abs(scores) > (1 + _SLACK) * level
        wrong = contradicted & ~free
        if not wrong.any():
            x: Array = signs * answer[0][-1]
            x[free] = answer[0][: free.sum()]
            return x
        free |= wrong


def _least_norm(A: Array, b: Array, p: float) -> Array:
    # With zeros in A the ℓ∞ minimiser is seldom unique, and a smaller program would pick another one.
    if A.shape[1] > _WORTH * _KEPT * len(A) and (p == 1 or (p == np.inf and A.all())):
        x = by_few_columns(A, b, maximum=p != 1)
        if x is not None:
            return x
    answer = programs.least_norm(A, b, p, np.ones(A.shape[1]))
    return np.full(A.shape[1], np.nan) if answer is None else answer[0]


def simplex_corner(A: Array, b: Array) -> Array:
    """A corner of the least ℓ∞ solutions, by HiGHS. Posed as max s with Au = sb and |u| <= 1, which suits simplex."""
    d = A.shape[1]
    equations = ConicConstraint(Cone.ZERO, np.zeros(len(b)), np.vstack([A.T, -b]))
    lower, upper = np.append(-np.ones(d), 0), np.append(np.ones(d), np.inf)
    found = highs_solver.solve(ConicProgram(np.append(np.zeros(d), -1), [equations], lower, upper))
    x: Array = found.x[:d] / found.x[d]
    return x


def _gram(A: Array, spread: float) -> tuple[Array, Array] | None:
    """A and AAᵀ with lanes first, if the eigenvalues of the latter are within a factor `spread` in every lane."""
    stack = np.ascontiguousarray(np.moveaxis(A, -1, 0))
    values = np.linalg.eigvalsh(gram := stack @ stack.mT)
    return (stack, gram) if (spread * values[:, 0] > values[:, -1]).all() else None


class _Wide(Floats):
    """`min_norm` asks for two ranks and a pseudo-inverse. Where it is safe, the small Gram matrix spares their SVDs."""

    def rank(self, A: Array) -> Array:
        return np.full(A.shape[-1], float(len(A))) if _gram(A, 1e13) else super().rank(A)

    def pinv(self, A: Array) -> Array:
        if (found := _gram(A, 1e8)) is None:
            return super().pinv(A)
        inverse: Array = np.linalg.inv(found[1]) @ found[0]
        return np.moveaxis(inverse.mT, 0, -1)


class _Solving(Evaluator):
    def minimiser(self, A: Array, b: Array, p: Array | None, weights: Array) -> Array:
        assert (weights == 1).all()
        order = np.inf if p is None else float(p[0])
        return np.stack([_least_norm(A[..., lane], b[:, lane], order) for lane in range(A.shape[-1])], axis=-1)


def value_of(term: Term, variables: Mapping[str, Array | int]) -> Array:
    """In each lane, with NaN where the term has no value."""
    arithmetic = _Wide()
    with arithmetic.active():
        value = _Solving(arithmetic, {}, variables).value(term)
    return value.data if value.fault is None else np.where(value.fault == 0, value.data, np.nan)
