"""The rule for a run whose steps shrink geometrically, wherever they point."""

from __future__ import annotations

import math

import numpy as np
from flint import arb

from lemmata.numerics import Array, Atom, Exact, Real, UndecidedError, polynomials, reals

from .algebraic_limits import Limit
from .symbolic_step import Symbolic, enclosed
from .tail_recurrence import Eventual, sound
from .trapping import largest


def _bound(change: Real, sizes: dict[Atom, arb]) -> arb:
    """On the size of a polynomial, where no atom is larger than its size."""
    terms = polynomials.terms_of(change).items()
    products = (math.prod((sizes[atom] ** int(e) for atom, e in m), start=abs(reals.ball(c))) for m, c in terms)
    return sum(products, arb(0))


def _increments(eventual: Eventual, symbolic: Symbolic) -> list[Real]:
    """The entries of x[t + 1] − x[t] that are not 0, as polynomials in the state, for each x that is not a power."""
    states = {name: symbolic.state(name, 0) for name in eventual.steps}
    increments: list[Real] = []
    for name, state in states.items():
        if name not in eventual.powers:
            increments += map(enclosed, np.ravel(symbolic.following(name, 1) - state))
    return [increment for increment in increments if not reals.is_zero(increment)]


def _fades(increment: Real, fading: set[Atom]) -> bool:
    """Whether each of its monomials has one of the powers rᵗ as a factor."""
    return all(not fading.isdisjoint(dict(monomial)) for monomial in polynomials.terms_of(increment))


def _sizes(eventual: Eventual, symbolic: Symbolic, fading: set[Atom], T: int) -> dict[Atom, arb]:
    """Bounds from step T on: |rᵀ| for a power, and |x[T]| + 1 for any other entry while it stays within 1 of x[T]."""
    sizes = {}
    for name in eventual.steps:
        for atom, x in zip(symbolic.atoms[name, 0], sound(eventual.term(name, T)).flat, strict=True):
            sizes[atom] = abs(reals.ball(x)).upper() + (0 if atom in fading else 1)
    return sizes


def by_summable_steps(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """Let each step change the state by a polynomial in it, every term of which has a factor rᵗ with |r| <= ρ < 1.

    Bound those polynomials by M, with the powers as they are at step T and the state within 1 of where it is.
    While the run stays that near, step T + n is at most Mρⁿ. So if M/(1 − ρ) <= 1 it always does, its steps
    sum, and the limit is within M/(1 − ρ) of term T.
    """
    bases = [sound(eventual.evaluator.value(base))[()] for base in eventual.powers.values()]
    rho = largest(np.array(bases, dtype=object))
    if eventual.timed or eventual.memory or not rho < 1:
        raise UndecidedError("the steps of the recurrence are not seen to be summable")

    symbolic = Symbolic(eventual, eventual.since, arithmetic, lambda _, lag: lag <= 0)
    increments = _increments(eventual, symbolic)
    fading = {atom for power in eventual.powers for atom in symbolic.atoms[power, 0]}
    if not all(_fades(increment, fading) for increment in increments):
        raise UndecidedError("a part of a step does not shrink with t")

    T = eventual.since + steps
    sizes = _sizes(eventual, symbolic, fading, T)
    if not polynomials.atoms_of(*increments) <= sizes.keys():
        raise UndecidedError("a recurrence depends on a number that is not known")
    M = largest(np.array([_bound(increment, sizes) for increment in increments]))
    radius = (M / (1 - rho)).upper()
    if not radius <= 1:
        raise UndecidedError("the steps of the recurrence are still too long to sum")

    term = sound(eventual.term(name, T))
    limit: Array = np.array([reals.ball(x) + arb(0, radius) for x in term.flat], dtype=object).reshape(term.shape)
    account = f"{name} stays within {float(radius):.1e} of its term {T}, as its steps shrink geometrically"
    return Limit(limit, "summable steps", account, T)
