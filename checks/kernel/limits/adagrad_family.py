"""Recognises the Adagrad family from what one step computes.

The family: x ↦ x − (Hx − c)/D, entry by entry, where H is PSD, Hx = c has a solution, and D = √V + δ.
From step to step each entry of V grows by a constant ε >= 0 and a PSD quadratic form in the gradient.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from lemmata.numerics import Array, Exact, Real, Truth, UndecidedError, linear_algebra, polynomials, reals

from .sign_arithmetic import Assuming
from .symbolic_step import Symbolic, enclosed
from .tail_recurrence import Eventual

# Other sequences are unknown this many steps back, and written out from there. A stored gradient then
# shows as the function of x that it is.
_WRITTEN_OUT = 2


@dataclass(frozen=True)
class Coordinate:
    """With ρ² = (x − x*)ᵀH(x − x*) not rising, V grows by between ε and ε + growth·ρ² a step."""

    V: Real
    delta: Real
    epsilon: Real
    growth: Real


@dataclass(frozen=True)
class Adaptive:
    """Holds from step `symbolic.now` on. A coordinate that never moves has no entry in `moving`."""

    symbolic: Symbolic
    H: Array
    solution: Array
    moving: dict[int, Coordinate]


def _need(condition: bool) -> None:
    if not condition:
        raise UndecidedError("the recurrence is not of the Adagrad family")


def _split(change: Real) -> tuple[Real, Real, Real, Real]:
    """Writes −change as g/(β√V + δ), and returns g, β, V and δ. An enclosed rate goes into β and δ."""
    terms = polynomials.terms_of(-change)
    # Only the atoms of the state have a label.
    factors = {frozenset(item for item in monomial if item[0].label is None) for monomial in terms}
    _need(len(factors) == 1)
    (common,) = factors
    g = polynomials.from_terms({monomial - common: coefficient for monomial, coefficient in terms.items()})
    ((factor, rate),) = polynomials.terms_of(enclosed(polynomials.from_terms({common: reals.ONE}))).items()
    _need(reals.sign(rate) > 0 and all(atom.base is not None for atom, _ in factor))
    scale = reals.reciprocal(rate)
    if not factor:
        return g, scale, reals.ONE, reals.ZERO
    _need(len(factor) == 1)
    ((atom, exponent),) = factor
    if exponent == Fraction(-1, 2):
        return g, scale, atom.base, reals.ZERO
    divisor = dict(polynomials.terms_of(enclosed(atom.base)))
    delta = divisor.pop(polynomials.CONSTANT, reals.ZERO)
    _need(exponent == -1 and [len(monomial) for monomial in divisor] == [1])
    ((monomial, beta),) = divisor.items()
    ((root, half),) = monomial
    _need(half == Fraction(1, 2) and reals.sign(beta) > 0 and reals.sign(delta) >= 0)
    return g, beta * scale, root.base, delta * scale


def _row_scales(J: Array) -> Array:
    """Positive s such that J/s, row by row, is symmetric if any such scaling is. Rates may differ by entry."""
    scales: dict[int, Real] = {}
    for first in range(len(J)):
        if first in scales:
            continue
        scales[first] = J[first, first] if reals.sign(J[first, first]) else reals.ONE
        reached = [first]
        for i in reached:
            for j in range(len(J)):
                if j not in scales and reals.sign(J[i, j]):
                    # J[i, j]/s[i] = J[j, i]/s[j]
                    scales[j] = scales[i] * J[j, i] * reals.reciprocal(J[i, j])
                    _need(reals.sign(scales[j]) > 0)
                    reached.append(j)
    _need(all(reals.sign(scale) > 0 for scale in scales.values()))
    return np.array([scales[i] for i in range(len(J))], dtype=object)


def _is_zero(A: Array) -> bool:
    return not any(map(reals.sign, A.flat))


def recognise(eventual: Eventual, name: str, like: Exact, after: int) -> Adaptive:
    """The sequence as a member of the family, from `after` steps past the first that can be read on."""
    now = eventual.since + _WRITTEN_OUT + eventual.memory + after
    arithmetic = Assuming(like, lambda x: symbolic.at(x, now))
    symbolic: Symbolic = Symbolic(eventual, now, arithmetic, lambda other, lag: other == name or lag <= -_WRITTEN_OUT)
    changes = np.ravel(symbolic.following(name, 1) - symbolic.state(name, 0))
    # A guard that has yet to open hides a coordinate, so a sign that passes is reported before all else.
    arithmetic.confirm(symbolic.increment)
    symbolic.state(name, 1)
    atoms, later = symbolic.atoms[name, 0], symbolic.atoms[name, 1]
    parts = {i: _split(change) for i, change in enumerate(changes) if not reals.is_zero(change)}
    rows = polynomials.affine((parts[i][0] if i in parts else reals.ZERO for i in range(len(atoms))), atoms)
    inverse_scales = np.array([reals.reciprocal(s) for s in _row_scales(rows[:, :-1])], dtype=object)
    H, c = rows[:, :-1] * inverse_scales[:, None], -rows[:, -1] * inverse_scales
    _need(_is_zero(H - H.T) and linear_algebra.definite(H) is Truth.TRUE)
    solution = linear_algebra.solve(H, c)
    if solution is None:
        raise UndecidedError("the loss of a recurrence has no minimum")
    centre = np.array([*solution, *solution, reals.ONE], dtype=object)
    null, inverse, d = linear_algebra.null_space(H)[0], linear_algebra.pseudo_inverse(H), len(H)
    moving = {}
    for i, (_, beta, V, delta) in parts.items():
        square = reals.whole_power(beta * inverse_scales[i], 2)
        # Q is the form in the errors e now and e' next. If it vanishes where H does, it is at most
        # trace(Q·diag(H⁺, H⁺))·(eᵀHe + e'ᵀHe').
        Q = polynomials.quadratic(symbolic.increment(V), atoms + later)
        Q[:, -1] = Q.dot(centre)
        Q[-1] = centre.dot(Q)
        _need(_is_zero(Q[-1, :-1]) and linear_algebra.definite(Q) is Truth.TRUE)
        halves = Q[:d, :d], Q[d:-1, d:-1]
        _need(all(_is_zero(linear_algebra.product(half, null)) for half in halves))
        growth = 2 * square * sum((half * inverse).sum() for half in halves)
        moving[i] = Coordinate(V * square, delta * inverse_scales[i], Q[-1, -1] * square, growth)
    _close(symbolic, arithmetic, name)
    return Adaptive(symbolic, H, solution, moving)


def _close(symbolic: Symbolic, arithmetic: Assuming, name: str) -> None:
    """Completes the induction: the unknowns of the next step have values too, and the signs are the same."""
    done: set[tuple[str, int]] = set()
    while True:
        arithmetic.confirm(symbolic.increment)
        waiting = [place for place in symbolic.atoms if place[0] != name and place not in done]
        if not waiting:
            return
        for other, lag in waiting:
            symbolic.state(other, lag + 1)
            done.add((other, lag))
