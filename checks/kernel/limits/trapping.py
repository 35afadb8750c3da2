"""The rules for nonlinear recurrences: a box that traps the run and contracts, and escape to infinity."""

from __future__ import annotations

from functools import reduce

import numpy as np
from flint import arb, arb_mat, fmpq

from lemmata.numerics import (
    Array,
    Evaluator,
    Exact,
    Scope,
    UndecidedError,
    Value,
    each,
    linear_algebra,
    polynomials,
    reals,
)
from lemmata.theorems import Term

from .algebraic_limits import Limit
from .jets import Jet, Jets, value_of
from .symbolic_step import Symbolic, enclosed
from .tail_recurrence import Eventual, sound

_LONGEST_PERIOD = 16
MOST_ENTRIES = 64


def largest(values: Array) -> arb:
    """A bound on the size of every entry."""
    return reduce(arb.max, (abs(reals.ball(x)) for x in values.flat), arb(0)).upper()


class _Boxed(Symbolic):
    """Each entry of the state at step `now` is a jet, over all points within `radius` of the true state."""

    def __init__(self, eventual: Eventual, now: int, bits: int, radius: arb) -> None:
        super().__init__(eventual, now, Jets(bits), lambda _, lag: lag <= 0)
        state = eventual.state(now)
        self.zero = np.full(len(state), arb(0), dtype=object)
        units = iter(linear_algebra.identity(len(state)) + self.zero)
        for name, lag in eventual.places:
            term = sound(eventual.term(name, now + lag))
            jets = [Jet(reals.ball(x) + arb(0, radius), next(units)) for x in term.flat]
            self._states[name, lag] = np.array(jets, dtype=object).reshape(term.shape)

    def _compute(self, term: Term, scope: Scope) -> Value:
        if not self._is_constant(term, scope):
            return Evaluator._compute(self, term, scope)
        value = self.eventual.evaluator.value(term)
        if value.data.dtype != object:
            return value
        return Value(each(lambda x: x if isinstance(x, fmpq) else reals.ball(x), value.data), value.fault)

    def balls(self, name: str, lag: int) -> Array:
        """Around the term at this lag, wherever in the box the run is."""
        return each(lambda x: reals.ball(value_of(x)), self.state(name, lag)[..., None])[..., 0]

    def slopes(self, period: int) -> arb_mat:
        """Of the map that takes the state `period` steps on. Every term on the way has a value."""
        for lag in range(1, period + 1):
            for name in self.eventual.steps:
                self.state(name, lag)
        later = (x for name, lag in self.eventual.places for x in self.state(name, lag + period).flat)
        return linear_algebra.to_balls(np.array([x.slopes if isinstance(x, Jet) else self.zero for x in later]))


def total_gain(J: arb_mat) -> arb:
    """A bound on the sum over n >= 0 of ‖J₁⋯Jₙ‖∞, for any matrices in J.

    Split a product into blocks whose lengths are the binary digits of n. With aᵢ >= ‖J^(2ⁱ)‖ and a_q < 1,
    the sum is at most (1 + a₀)⋯(1 + a_{q−1})/(1 − a_q).
    """
    gain = arb(1)
    for _ in range(24):
        norm = largest(abs(linear_algebra.from_flint(J)).sum(axis=1))
        if norm < 0.5:
            return (gain / (1 - norm)).upper()
        gain, J = gain * (1 + norm), J * J
    raise UndecidedError("the recurrence is not seen to contract")


def closest_return(eventual: Eventual, bits: int, steps: int) -> tuple[int, dict[int, arb]]:
    """A step at which the run nearly repeats, and for each period a bound on how far it moves."""
    best: tuple[arb, int, dict[int, arb]] | None = None
    after = 8
    while after <= steps:
        now = eventual.since + after
        state = eventual.state(now)
        moves = {p: largest(eventual.state(now + p) - state) for p in range(1, _LONGEST_PERIOD + 1)}
        least = reduce(arb.min, moves.values())
        if least.is_finite() and (best is None or least < best[0]):
            best = least, now, moves
        blur = largest(np.array([reals.ball(x).rad() for x in state]))
        if not least > 16 * blur or least < arb(2) ** -bits:
            break
        after *= 2
    if best is None:
        raise UndecidedError("the enclosure of the run is too wide")
    return best[1:]


def _trapped(eventual: Eventual, name: str, now: int, period: int, move: arb, bits: int) -> Limit:
    radius = 8 * move
    for _ in range(3):
        boxed = _Boxed(eventual, now, bits, radius)
        reach = (total_gain(boxed.slopes(period)) * move).upper()
        if reach <= radius:
            break
        radius = (2 * reach).upper()
    else:
        raise UndecidedError("no box is seen to trap the run")
    phases = [boxed.balls(name, lag) for lag in range(period)]
    if period == 1:
        account = f"{name} stays within {float(radius):.1e} of its term {now}, in a box where each step contracts"
        return Limit(phases[0], "contraction", account, now)
    if any(not reals.ball(gap).contains(0) for phase in phases[1:] for gap in np.ravel(phase - phases[0])):
        account = f"{name} diverges: from step {now} on it is trapped near a cycle of period {period}"
        return Limit(None, "trapping", account, now)
    raise UndecidedError("the phases of the run are not apart")


def by_trapping(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """Let G take the state p steps on, let s₀, s₁, … be the true run of G, and let J hold G's slopes on a box.

    While the run is in the box, sₙ₊₁ − sₙ = J₁⋯Jₙ(s₁ − s₀). So if the box holds all points within
    `total_gain`·‖s₁ − s₀‖ of s₀, the run never leaves it, and its steps sum to a limit. For p = 1 that is the
    limit sought. For p > 1 the sequence diverges if two of its phases stay in balls that do not meet.
    """
    if eventual.timed or not 0 < len(eventual.state(eventual.since)) <= MOST_ENTRIES:
        raise UndecidedError("the recurrence depends on t, or its state is large")
    now, moves = closest_return(eventual, arithmetic.bits, steps)
    least = reduce(arb.min, moves.values())
    period = next(p for p, move in moves.items() if move <= 1024 * least or p == _LONGEST_PERIOD)
    return _trapped(eventual, name, now, period, moves[period], arithmetic.bits)


def by_escape(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """Let one entry obey x ↦ aₙxⁿ + … + a₀ by itself, with n >= 2, and let every step have a value.

    Once |x| >= 1 and |aₙx| >= 2 + Σ|aᵢ| over i < n, the entry at least doubles in size at each step.
    """
    symbolic = Symbolic(eventual, eventual.since, arithmetic, lambda _, lag: lag <= 0)
    # The whole state must have values: a term that this step passes over may be read by a later one.
    for place in eventual.places:
        symbolic.state(*place)
    following = {other: symbolic.following(other, 1) for other in eventual.steps}
    for entry, (atom, image) in enumerate(zip(symbolic.atoms[name, 0], following[name].flat, strict=True)):
        polynomial = enclosed(image)
        if polynomials.atoms_of(polynomial) != {atom}:
            continue
        sizes = {int(dict(monomial).get(atom, 0)): abs(reals.ball(a)) for monomial, a in polynomial.terms.items()}
        degree = max(sizes)
        if degree < 2:
            continue
        leading, rest = sizes.pop(degree), sum(sizes.values())
        for k in range(eventual.since, eventual.since + steps):
            x = abs(reals.ball(sound(eventual.term(name, k)).flat[entry]))
            if x >= 1 and leading * x >= 2 + rest:
                return Limit(None, "escape", f"{name} diverges: from step {k} on it at least doubles at each step", k)
    raise UndecidedError("the run is not seen to escape")
