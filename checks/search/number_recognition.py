"""Names a number that is known to many digits."""

from __future__ import annotations

from flint import arb, fmpq_poly, fmpz_mat

from lemmata.numerics import Real, one_lane, real_roots, reals

from .parametrisation import BUILDER


def _algebraic(x: arb, bits: int, degrees: tuple[int, ...]) -> Real | None:
    """One of small height, by lattice reduction."""
    if not (x.is_finite() and abs(x) < 1e15):
        return None
    for degree in degrees:
        # A short vector has small coefficients c and a small residue 2^bits·Σ cᵢxⁱ.
        rows = []
        for i in range(degree + 1):
            power = (reals.whole_power(x.mid(), i) * arb(2) ** bits).mid().floor().unique_fmpz()
            rows.append([*(int(i == j) for j in range(degree + 1)), power or 0])
        lattice = fmpz_mat(rows)
        *coefficients, residue = lattice.lll().tolist()[0]
        height = max(abs(int(c)) for c in (*coefficients, residue)).bit_length()
        # Any number has a relation whose coefficients use up all the bits. A true one is much shorter.
        if height * (degree + 1) < 0.7 * bits and any(coefficients[1:]):
            roots = [root for root, _ in real_roots(fmpq_poly(coefficients))]
            return min(roots, key=lambda root: abs(reals.ball(root) - x).mid(), default=None)
    return None


def recognise(x: arb, bits: int) -> Real | None:
    """An algebraic number that agrees with x to about `bits` bits; or log q, ±exp q or qπ for a rational q."""
    if (found := _algebraic(x, bits, (1, 2, 3, 4, 6))) is not None or not 1e-9 < abs(x) < 1e9:
        return found
    if abs(x) < 20 and (q := _algebraic(x.exp(), bits, (1,))) is not None:
        return BUILDER.function("log", one_lane(q))[0]
    if (q := _algebraic(abs(x).log(), bits, (1,))) is not None:
        return BUILDER.function("exp", one_lane(q))[0] * reals.sign(x)
    if (q := _algebraic(x / arb.pi(), bits, (1,))) is not None:
        return BUILDER.pi()[0] * q
    return None
