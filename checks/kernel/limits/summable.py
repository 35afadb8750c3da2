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


def by_summable_steps(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """Let each step change the state by a polynomial in it, every term of which has a factor rᵗ with |r| <= ρ < 1.

    Bound those polynomials by M, with the powers as they are at step T and the state within 1 of where it is.
    While the run stays that near, step T + n is at most Mρⁿ. So if M/(1 − ρ) <= 1 it always does, its steps
    sum, and the limit is within M/(1 − ρ) of term T.
    """
    bases = [sound(eventual.evaluator.value(base))[()] for base in eventual.powers.values()]
    rate = largest(np.array(bases, dtype=object))
    if eventual.timed or eventual.memory or not rate < 1:
        raise UndecidedError("the steps of the recurrence are not seen to be summable")
    symbolic = Symbolic(eventual, eventual.since, arithmetic, lambda _, lag: lag <= 0)
    states = {other: symbolic.state(other, 0) for other in eventual.steps}
    moving = (other for other in states if other not in eventual.powers)
    changes = [enclosed(x) for other in moving for x in np.ravel(symbolic.following(other, 1) - states[other])]
    changes = [change for change in changes if not reals.is_zero(change)]
    fading = {atom for power in eventual.powers for atom in symbolic.atoms[power, 0]}
    if any(fading.isdisjoint(dict(monomial)) for change in changes for monomial in polynomials.terms_of(change)):
        raise UndecidedError("a part of a step does not shrink with t")
    T, sizes = eventual.since + steps, dict[Atom, arb]()
    for other in states:
        for atom, x in zip(symbolic.atoms[other, 0], sound(eventual.term(other, T)).flat, strict=True):
            sizes[atom] = abs(reals.ball(x)).upper() + (0 if atom in fading else 1)
    if not polynomials.atoms_of(*changes) <= sizes.keys():
        raise UndecidedError("a recurrence depends on a number that is not known")
    radius = (largest(np.array([_bound(change, sizes) for change in changes])) / (1 - rate)).upper()
    if not radius <= 1:
        raise UndecidedError("the steps of the recurrence are still too long to sum")
    term = sound(eventual.term(name, T))
    limit: Array = np.array([reals.ball(x) + arb(0, radius) for x in term.flat], dtype=object).reshape(term.shape)
    account = f"{name} stays within {float(radius):.1e} of its term {T}, as its steps shrink geometrically"
    return Limit(limit, "summable steps", account, T)
