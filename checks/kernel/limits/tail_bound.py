"""The tail bound that encloses the limit of a member of the Adagrad family."""

from __future__ import annotations

from contextlib import suppress
from functools import reduce

import numpy as np
from flint import arb, fmpq

from lemmata.numerics import (
    Array,
    Atom,
    Exact,
    Real,
    Truth,
    UndecidedError,
    linear_algebra,
    polynomials,
    reals,
    spectra,
)

from .adagrad_family import Adaptive, recognise
from .algebraic_limits import Limit
from .sign_arithmetic import PassingSignError
from .tail_recurrence import Eventual, sound

# Candidates for θ < 2. A smaller one gives a tighter bound.
_THETAS = [2 - fmpq(1, 2**n) for n in (0, 1, 3, 6, 12)]


class SlowError(UndecidedError):
    """The recurrence is of the family, but the steps allowed do not reach its calm phase."""


def _largest(values: list[arb]) -> arb:
    return reduce(arb.max, values).upper()


def _theta(H: Array, D: dict[int, arb]) -> fmpq:
    """The least candidate θ with H ≺ θD. It is shown for lower bounds on D, with 1 for an entry that never moves."""
    below = linear_algebra.diagonal([reals.lower(D[i]) if i in D else reals.ONE for i in range(len(H))])
    for theta in _THETAS:
        if linear_algebra.definite(below * theta - H, strict=True) is Truth.TRUE:
            return theta
    raise SlowError("Adagrad's steps are still too long for its tail bound")


def _kappas(
    family: Adaptive, V: dict[int, arb], D: dict[int, arb], rho: arb, rate: arb, M: arb, delta: arb
) -> dict[int, arb]:
    """For each entry that moves, a κ_i with E/D_i <= κ_i for ever. The letters are those of `_radii`, and λ is `rate`.

    Let a = max growth. If every ε > 0, then M/V_i is a mediant of its value at K and ratios of increments, each at
    most (max ε + aρ²)/ε_i. If every ε = 0, then T = Σ‖r‖² obeys T <= q(√(M + aT) + δ) with q = ρ²/λ, so
    T <= 2q(√M + δ) + aq², and E never exceeds √(M + aT) + δ.
    """
    moving = family.moving
    a = _largest([reals.ball(c.growth) for c in moving.values()])
    epsilon = _largest([reals.ball(c.epsilon) for c in moving.values()])
    if epsilon > 0:
        ratios = {i: (M / V[i]).max((epsilon + a * rho * rho) / reals.ball(c.epsilon)) for i, c in moving.items()}
        return {i: ratios[i].sqrt() + delta / D[i] for i in moving}
    q = rho * rho / rate
    T = 2 * q * (M.sqrt() + delta) + a * q * q
    E = (M + a * T).sqrt() + delta
    return {i: E / D[i] for i in moving}


def _radii(family: Adaptive, x: Array, K: int, least: arb) -> list[arb]:
    """Bounds on |limit − x| by entry, where x is term K and `least` is below H's nonzero eigenvalues.

    Let r = H^½(x − x*), so that r ↦ (I − H^½ D⁻¹ H^½)r, and let ρ = ‖r‖ at K. Suppose H ⪯ θD at K with
    θ < 2; D only grows, so this lasts. Let E >= max D be √M + max δ, where M starts at max V and grows by
    max ε + max growth·‖r‖² a step. Then ‖r‖ shrinks by at least λ/E of itself, for λ = min(least, (2 − θ)E).
    E grows like a square root at most, so r → 0. Entry i moves by at most √H_ii·‖r‖/D_i, which is at most
    κ_i√H_ii/λ times the fall in ‖r‖ if κ_i >= E/D_i for ever. Those falls sum to ρ, so the radius is κ_i√H_ii·ρ/λ.
    """
    H, moving = family.H, family.moving
    error = x - family.solution
    rho = reals.ball(reals.root(error.dot(H.dot(error)))).upper()
    if rho.is_zero():
        return [arb(0)] * len(x)

    V = {i: reals.ball(family.symbolic.at(c.V, K)) for i, c in moving.items()}
    D = {i: reals.ball(reals.root(V[i]) + c.delta) for i, c in moving.items()}
    theta = _theta(H, D)
    M = _largest(list(V.values()))
    delta = _largest([reals.ball(c.delta) for c in moving.values()])
    rate = least.min((2 - theta) * (M.sqrt() + delta)).lower()

    radii = [arb(0)] * len(x)
    for i, kappa in _kappas(family, V, D, rho, rate, M, delta).items():
        radii[i] = kappa * reals.ball(reals.root(H[i, i])) * rho / rate
    if not (rate > 0 and all(radius.is_finite() for radius in radii)):
        raise SlowError("the enclosure of Adagrad's run is too wide")
    return [radius.abs_upper() for radius in radii]


def _recognise(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Adaptive:
    """An accumulator that is still 0 has a sign that does not last, so later steps are tried too."""
    for after in (0, 8):
        with suppress(PassingSignError):
            return recognise(eventual, name, arithmetic, after)
    return recognise(eventual, name, arithmetic, steps // 2)


def _tightest(family: Adaptive, name: str, nullity: int, bits: int, steps: int) -> tuple[arb, int, list[Real]] | None:
    """The narrowest enclosure of the limit found within these steps: its radius, its step and its entries."""
    eventual, best = family.symbolic.eventual, None
    least = reals.ball(spectra.eigenvalues(family.H)[nullity]).lower()
    K, last = family.symbolic.now, family.symbolic.now + steps
    while last >= K and eventual.term(name, K).fault is None:
        x = sound(eventual.term(name, K)).ravel()
        with suppress(UndecidedError):
            radii = _radii(family, x, K, least)
            balls = [e if r.is_zero() else reals.ball(e) + arb(0, r) for e, r in zip(x, radii, strict=True)]
            width = _largest([reals.ball(entry).rad() for entry in balls])
            if best is None or width < best[0]:
                best = width, K, balls
            elif not _largest([reals.ball(e).rad() for e in x]) < best[0]:
                break
            if not nullity or width < arb(2) ** -(bits * 3 // 4):
                break
        K = min(2 * K, last) if last > K else K + 1
    return best


def by_tail_bound(eventual: Eventual, name: str, arithmetic: Exact, steps: int) -> Limit:
    """The limit solves Hx = c exactly, so only its free coordinates are balls. `_radii` has the proof."""
    family = _recognise(eventual, name, arithmetic, steps)
    now = family.symbolic.now
    x = sound(eventual.term(name, now))
    if not family.moving:
        return Limit(x, "fixed point", f"{name} is constant from step {now} on", now)
    growing = {reals.sign(c.epsilon) for c in family.moving.values()}
    null, free = linear_algebra.null_space(family.H)
    if len(growing) != 1 or len(free) == len(family.H):
        raise UndecidedError("the recurrence is not of the Adagrad family")
    if best := _tightest(family, name, len(free), arithmetic.bits, steps):
        width, K, balls = best
        account = f"its tail after step {K} is within {float(width):.1e}"
    elif growing == {1}:
        # With ε > 0, D grows without bound, so the proof applies from some step on, though we cannot reach it.
        balls = [arb(0, "inf") if i in family.moving else entry for i, entry in enumerate(x.flat)]
        account = "it converges"
    else:
        raise SlowError("Adagrad's steps are still too long for its tail bound")
    coordinates = [
        polynomials.unknown(Atom(enclosure=balls[i])) if isinstance(balls[i], arb) else balls[i] for i in free
    ]
    limit = family.solution + null.dot(np.array(coordinates, dtype=object) - family.solution[free])
    return Limit(limit.reshape(x.shape), "tail bound", f"{name} is of the Adagrad family; {account}", now, bool(best))
