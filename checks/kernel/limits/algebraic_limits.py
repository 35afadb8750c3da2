"""The rules for limits that need only exact algebra: cycles, linear recurrences, and polynomial images."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from flint import fmpq

from lemmata.numerics import Algebraic, Array, Atom, Exact, Real, UndecidedError, linear_algebra, polynomials, reals

from .symbolic_step import Symbolic, enclosed
from .tail_recurrence import Eventual, sound


@dataclass(frozen=True)
class Limit:
    """Every term after both `since` and `Eventual.since` has a value. `value` is None if the sequence diverges."""

    value: Array | None
    rule: str
    account: str
    since: int = 0
    enclosed: bool = True  # False where the sequence is only known to converge


def _same(left: Array, right: Array) -> bool:
    return not any(map(reals.sign, np.ravel(left - right)))


def _fingerprint(x: Real) -> Hashable:
    if isinstance(x, Algebraic):
        return (*x.polynomial.coeffs(), f"{float(x.ball()):.8e}")
    if not isinstance(x, fmpq):
        raise UndecidedError("no exact cycle was found")
    return x


def by_cycle(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """If no step depends on t, the last few terms of all the sequences and the place in the period fix the future.

    So once that whole state repeats exactly, the run is periodic, and converges only if it is constant.
    """
    if eventual.timed:
        raise UndecidedError("the recurrence depends on t, so a repeated state proves nothing")

    seen: dict[Hashable, int] = {}
    for k in range(eventual.since, eventual.since + steps):
        first = seen.setdefault((k % eventual.period, *map(_fingerprint, eventual.state(k))), k)
        if first < k and _same(eventual.state(first), eventual.state(k)):
            terms = [sound(eventual.term(name, i)) for i in range(first, k)]
            if all(_same(terms[0], term) for term in terms):
                return Limit(terms[0], "fixed point", f"{name} is constant from step {first} on")
            return Limit(None, "cycle", f"{name} diverges: from step {first} on it cycles with period {k - first}")
    raise UndecidedError("no exact cycle was found")


def is_stable(coefficients: list[Real]) -> bool:
    """Whether all roots of a monic polynomial (lowest degree first) are inside the unit circle.

    Schur and Cohn: they are if and only if |p(0)| < 1 and those of (p − p(0)·reversed p)/z are.
    """
    while len(coefficients) > 1:
        first = coefficients[0]
        room = 1 - first * first
        if reals.sign(room) <= 0:
            return False
        scale = reals.reciprocal(room)
        pairs = zip(coefficients[1:-1], coefficients[-2:0:-1], strict=True)
        coefficients = [*(reals.tidy((a - first * b) * scale) for a, b in pairs), reals.ONE]
    return True


def _on_differences(changes: list[Real], atoms: list[Atom]) -> Array:
    """The matrix of s ↦ s + changes, on a subspace that holds every difference of two successive states.

    Whatever the atoms are, the changes lie in the span of their coefficients. That span holds the range of
    M − I, so M keeps it. This leaves out conserved quantities, whose eigenvalue 1 no ball could decide.
    """
    M: Array = polynomials.affine(map(enclosed, changes), atoms)[:, :-1] + linear_algebra.identity(len(atoms))
    terms = [polynomials.terms_of(x) for x in changes]
    monomials = dict.fromkeys(monomial for x in terms for monomial in x)
    coefficients = np.array([[x.get(monomial, reals.ZERO) for x in terms] for monomial in monomials], dtype=object)
    if not atoms or not linear_algebra.is_rational(coefficients):
        return M
    span = linear_algebra.echelon(coefficients)
    return linear_algebra.product(M[span.pivots], span.rows[: len(span.pivots)].T)


def _linear_step(eventual: Eventual, now: int, arithmetic: Exact) -> Array:
    """The matrix of the step from `now`, on differences. A step that is not affine in the state is refused."""
    symbolic = Symbolic(eventual, now, arithmetic, lambda _, lag: lag <= 0)
    places = eventual.places
    for place in places:
        symbolic.state(*place)
    atoms = [atom for place in places for atom in symbolic.atoms[place]]
    changes = [np.ravel(symbolic.state(other, lag + 1) - symbolic.state(other, lag)) for other, lag in places]
    return _on_differences(list(np.concatenate(changes)), atoms)


def by_spectrum(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """If the state obeys s ↦ Ms + q in dimension N, the differences of x obey a recurrence of order N.

    If M and q repeat with a period P, then P steps are one matrix on (s, 1). Its characteristic polynomial χ is the
    same from every start and has the root 1. So x obeys χ(zᴾ), and its differences an order of P(N + 1) − 1.

    The shortest recurrence μ that so many consecutive windows of them obey therefore holds for ever. The
    differences tend to 0, and then geometrically, exactly when the roots of μ are inside the unit circle.
    Since μ applied to x is constant, the limit is that constant over μ(1).
    """
    start, period = eventual.since, eventual.period
    order = period * (len(eventual.state(start)) + 1) - 1
    if period > 1 and order > 2 * steps:
        raise UndecidedError("the period is too long")
    M, *others = (_linear_step(eventual, start + phase, arithmetic) for phase in range(period))
    terms = np.array([sound(eventual.term(name, start + k)).ravel() for k in range(2 * order + 2)])
    differences = terms[1:] - terms[:-1]
    try:
        windows = np.array([differences[j : j + order].ravel() for j in range(order + 1)]).T
        form = linear_algebra.echelon(windows)
        degree = len(form.pivots)
        shortest = [*(-form.rows[:degree, degree]), reals.ONE]
    except UndecidedError:
        if others:
            raise
        # With balls no rank is exact, but the characteristic polynomial is a multiple of μ.
        shortest = [*linear_algebra.to_balls(M).charpoly().coeffs()[:-1], reals.ONE]
        if not is_stable(shortest):
            raise
    if not is_stable(shortest):
        return Limit(None, "spectrum", f"{name} diverges: it is linear, with a mode that does not decay")
    weights = np.array(shortest, dtype=object) * reals.reciprocal(sum(shortest))
    limit = weights.dot(terms[: len(weights)]).reshape(sound(eventual.term(name, start)).shape)
    return Limit(limit, "spectrum", f"{name} is linear, and each of its modes decays")


def by_continuity(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """A polynomial in terms of other sequences that converge tends to its value at their limits."""
    symbolic = Symbolic(eventual, eventual.since, arithmetic, lambda _, lag: True)
    following = symbolic.following(name, 1)
    if any(other == name or other not in eventual.evaluator.sequences for other, _ in symbolic.atoms):
        raise UndecidedError("the sequence depends on its own past")
    limits: dict[Atom, Real] = {}
    for (other, _), atoms in symbolic.atoms.items():
        limits |= zip(atoms, sound(eventual.evaluator.limit(other)).flat, strict=True)
    limits |= {
        atom: polynomials.unknown(atom) for atom in polynomials.atoms_of(*following.flat) if atom.enclosure is not None
    }
    if not polynomials.atoms_of(*following.flat) <= limits.keys():
        raise UndecidedError("the recurrence depends on t")
    limit = np.array([polynomials.evaluate(x, limits.__getitem__) for x in following.flat], dtype=object)
    return Limit(limit.reshape(following.shape), "continuity", f"{name} is a polynomial in convergent sequences")
