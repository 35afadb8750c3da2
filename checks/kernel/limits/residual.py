"""The rule for a run that settles on one of a whole plane of fixed points, as RMSProp's or Adam's does."""

from __future__ import annotations

import numpy as np
from flint import arb, fmpq

from lemmata.numerics import (
    Array,
    Atom,
    Exact,
    Form,
    Real,
    Scope,
    UndecidedError,
    Value,
    each,
    linear_algebra,
    polynomials,
    reals,
)
from lemmata.theorems import Structure, Term

from .algebraic_limits import Limit
from .symbolic_step import Symbolic
from .tail_recurrence import MOVING, Eventual, sound
from .trapping import MOST_ENTRIES, closest_return, largest, total_gain


def _bounded(x: Real) -> Real:
    """What is not a polynomial becomes an unknown of its own, so that the coefficients stay rational."""
    return x if isinstance(x, fmpq | Form) else polynomials.unknown(Atom(enclosure=reals.ball(x)))


class _Bounding(Exact):
    """Polynomials in bounded unknowns, and in the number of steps that have elapsed, which is not negative."""

    elapsed: Atom

    def signs_of(self, x: Real) -> tuple[int, int]:
        if self.elapsed not in polynomials.atoms_of(x):
            return reals.signs(x)
        slope, now = map(reals.sign, polynomials.affine([x], [self.elapsed])[0])
        return (now, now) if slope == now else (-1, 1)

    def whole_power(self, x: Array, n: int) -> Array:
        return each(_bounded, super().whole_power(x, n))

    def power(self, x: Array, y: Array) -> Array:
        return each(self._power, x, y)

    def _power(self, base: Real, exponent: Real) -> Real:
        if self.elapsed not in polynomials.atoms_of(exponent):
            return reals.power(base, exponent)
        slope, now = polynomials.affine([exponent], [self.elapsed])[0]
        if not isinstance(base, fmpq) or [reals.sign(x) for x in (base, 1 - base, slope)] != [1, 1, 1]:
            raise UndecidedError("a power in a recurrence does not fall with the step")
        return reals.ball(reals.power(base, now)).union(arb(0))


class _Boxed(Symbolic):
    """One step, at every true state from step `now` on that is within `radius` of the state at `now`."""

    def __init__(self, eventual: Eventual, now: int, bits: int, radius: arb) -> None:
        arithmetic = _Bounding(bits)
        super().__init__(eventual, now, arithmetic, lambda _, lag: lag <= 0)
        arithmetic.elapsed = self.elapsed
        # The box may reach below 0 where the true terms, such as sums of squares, never do.
        self.structure = Structure({**self.sequences, **{MOVING + name: r for name, r in self.sequences.items()}})
        self.unknowns: list[Atom] = []
        for place in eventual.places:
            term = sound(eventual.term(place[0], now + place[1]))
            atoms = [Atom(place, reals.ball(x) + arb(0, radius)) for x in term.flat]
            self._states[place] = np.array([*map(polynomials.unknown, atoms)], dtype=object).reshape(term.shape)
            self.unknowns += atoms

    def _compute(self, term: Term, scope: Scope) -> Value:
        value = super()._compute(term, scope)
        return Value(each(_bounded, value.data), value.fault) if value.data.dtype == object else value

    def changes(self) -> list[Real]:
        steps = (self.state(name, lag + 1) - self.state(name, lag) for name, lag in self.eventual.places)
        return [change for step in steps for change in np.ravel(step)]


def _on_plane(x: Real, plane: dict[Atom, Real]) -> Real:
    return polynomials.evaluate(x, lambda atom: plane.get(atom, polynomials.unknown(atom)))


def _terms_on(boxed: _Boxed, x: Real, plane: dict[Atom, Real]) -> list[tuple[polynomials.Monomial, Real]]:
    """One monomial can expand to thousands, so each is paid for before the next."""
    products = []
    for monomial, c in polynomials.terms_of(x).items():
        with boxed.budget.paying():
            products.append(_on_plane(polynomials.from_terms({monomial: c}), plane))
        boxed.budget.spend(0)
    return [
        (monomial, c)
        for monomial, c in polynomials.terms_of(polynomials.sum_of(products)).items()
        if not reals.is_zero(c)
    ]


def _fixed_plane(boxed: _Boxed, changes: list[Real]) -> dict[Atom, Real]:
    """Some unknowns as affine functions of the others, where the changes seem to vanish. Only a guess."""
    unknowns = boxed.unknowns
    rows, plane, known = list[Array](), dict[Atom, Real](), set(unknowns)
    for _ in unknowns:
        factors: dict[object, dict[polynomials.Monomial, Real]] = {}
        for i, change in enumerate(changes):
            for monomial, c in _terms_on(boxed, change, plane):
                own = frozenset(item for item in monomial if item[0] in known)
                factors.setdefault((i, monomial - own), {})[own] = c
        affine = [terms for terms in factors.values() if all(sum(e for _, e in own) <= 1 for own in terms)]
        if not affine:
            break
        rows += list(polynomials.affine(map(polynomials.from_terms, affine), unknowns))
        system = np.array(rows)
        form = linear_algebra.echelon(system) if linear_algebra.is_rational(system) else None
        if form is None or len(unknowns) in form.pivots:
            raise UndecidedError("the fixed points of the recurrence are not a plane")
        point = np.array([*map(polynomials.unknown, unknowns), reals.ONE], dtype=object)
        plane = {unknowns[j]: point[j] - row.dot(point) for j, row in zip(form.pivots, form.rows, strict=False)}
    return plane


def _gains(boxed: _Boxed, changes: list[Real], plane: dict[Atom, Real], residuals: list[Atom]) -> Array:
    """Balls around K, where the changes are K times the residuals."""
    shifted = {atom: x + polynomials.unknown(e) for (atom, x), e in zip(plane.items(), residuals, strict=True)}
    K = linear_algebra.zeros(len(changes), len(residuals))
    for i, change in enumerate(changes):
        for monomial, c in _terms_on(boxed, change, shifted):
            exponents = dict(monomial)
            j = next((j for j, e in enumerate(residuals) if e in exponents), None)
            if j is None:
                raise UndecidedError("the fixed points of the recurrence are not a plane")
            exponents[residuals[j]] -= 1
            K[i, j] += reals.ball(polynomials.from_terms({frozenset(item for item in exponents.items() if item[1]): c}))
    return K


def _limit(boxed: _Boxed, name: str, plane: dict[Atom, Real]) -> Array:
    """On the plane, with its free coordinates in the box. Their atoms are new, since a label marks a state."""
    free = {atom: polynomials.unknown(Atom(enclosure=atom.enclosure)) for atom in boxed.unknowns}
    return each(lambda x: _on_plane(_on_plane(x, plane), free), boxed.state(name, 0)[..., None])[..., 0]


def by_residual(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """Let each step in a box change the state s by Ke, for a bounded K and the residual e = Ls − c.

    Then e ↦ (I + LK)e, so the sizes of the residuals sum to at most `total_gain`·‖e₀‖, and those of the steps
    to ‖K‖ times that. If the box has this radius the run stays in it, and tends to a point with Ls = c.
    K need not be continuous, and may depend on t.
    """
    if not 0 < len(eventual.state(eventual.since)) <= MOST_ENTRIES:
        raise UndecidedError("the state of the recurrence is large")
    now, moves = closest_return(eventual, arithmetic.bits, steps)
    radius = (64 * moves[1]).upper()
    for _ in range(3):
        boxed = _Boxed(eventual, now, arithmetic.bits, radius)
        changes, unknowns = boxed.changes(), boxed.unknowns
        if not (plane := _fixed_plane(boxed, changes)):
            break
        gaps = [polynomials.unknown(atom) - x for atom, x in plane.items()]
        rows = polynomials.affine(gaps, unknowns)
        K = _gains(boxed, changes, plane, [Atom(enclosure=reals.ball(gap)) for gap in gaps])
        J = linear_algebra.identity(len(gaps)) + linear_algebra.product(rows[:, :-1], K)
        first = largest(rows[:, :-1].dot(eventual.state(now)) + rows[:, -1])
        reach = (largest(abs(K).sum(axis=1)) * total_gain(linear_algebra.to_balls(J)) * first).upper()
        if reach.is_finite() and reach <= radius:
            account = f"{name} stays within {float(radius):.1e} of its term {now}, as its residual contracts"
            return Limit(_limit(boxed, name, plane), "residual", account, now)
        radius = (2 * reach).upper()
    raise UndecidedError("no box is seen to trap the run")
