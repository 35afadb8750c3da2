"""Eigenvalues and matrix functions over exact reals."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import mpmath
import numpy as np
from flint import acb_mat, arb, arb_mat, ctx, fmpq

from ..evaluation.budget import charge
from ..evaluation.truth import Array, UndecidedError
from . import reals
from .algebraic import Algebraic, complex_roots, real_roots
from .linear_algebra import diagonal, from_flint, identity, is_rational, product, to_balls, to_flint
from .reals import Real


def is_diagonal(A: Array) -> bool:
    return all(reals.signs(entry) == (0, 0) for entry in A[~np.eye(len(A), dtype=bool)])


def _distinct(A: Array, algebraic: bool) -> list[tuple[Real, int]]:
    roots = real_roots(to_flint(A).charpoly())
    return [(x.ball() if isinstance(x, Algebraic) and not algebraic else x, count) for x, count in roots]


def _frobenius(A: arb_mat) -> arb:
    return sum((entry.abs_upper() ** 2 for entry in A.entries()), arb(0)).sqrt().upper()


def _diagonalise(A: Array) -> tuple[arb_mat, list[arb], arb]:
    """Balls around an orthogonal U, increasing numbers d, and a bound on ‖A − U diag(d) Uᵀ‖_F.

    Q and d come from mpmath, untrusted. The polar factor U of Q is orthogonal, and
    ‖Q − U‖ <= ‖QᵀQ − I‖ because |σ − 1| <= |σ² − 1| for each singular value σ.
    """
    balls, n = to_balls(A), len(A)
    charge(n**3 * (30_000 + 20 * ctx.prec))
    if not all(entry.is_finite() for entry in balls.entries()):
        raise UndecidedError("an enclosure is too wide")
    # mpmath allows itself iterations in proportion to the digits.
    with mpmath.workprec(max(ctx.prec + 10, 64)):
        middle = [[mpmath.mpf(tuple(map(int, entry.mid().man_exp()))) for entry in row] for row in balls.tolist()]
        try:
            values, vectors = mpmath.eigsy(mpmath.matrix(middle))
        except RuntimeError:
            raise UndecidedError("the eigenvalues did not converge") from None
    order = sorted(range(n), key=lambda i: values[i])
    d = [arb(values[i]).mid() for i in order]
    Q = arb_mat([[arb(vectors[i, j]).mid() for j in order] for i in range(n)])
    slack = arb(0, _frobenius(Q.transpose() * Q - to_balls(identity(n))))
    U = arb_mat(n, n, [entry + slack for entry in Q.entries()])
    return U, d, _frobenius(balls - U * to_balls(diagonal(d)) * U.transpose())


def eigenvalues(A: Array, *, algebraic: bool = False) -> list[Real]:
    """Of a symmetric matrix, in increasing order. By Weyl, a perturbation moves each by at most its norm."""
    if is_diagonal(A):
        values = list(A.diagonal())
        for end in range(len(values) - 1, 0, -1):
            for i in range(end):
                values[i : i + 2] = reals.minimum(*values[i : i + 2]), reals.maximum(*values[i : i + 2])
        return values
    if is_rational(A):
        return [x for x, count in _distinct(A, algebraic) for _ in range(count)]
    _, d, error = _diagonalise(A)
    return [x + arb(0, error) for x in d]


def matrix_function(A: Array, exponent: Real | None, *, algebraic: bool = False) -> Array:
    """A**exponent of a PSD matrix where that has a value; with no exponent, log A of a PD one."""

    def f(x: Real) -> Real:
        return reals.elementary("log")(x) if exponent is None else reals.power(x, exponent, algebraic=algebraic)

    if is_diagonal(A):
        return diagonal([f(x) for x in A.diagonal()])
    if is_rational(A) and len(A) <= 12:
        return _interpolate(A, f, [x for x, _ in _distinct(A, algebraic)])
    U, d, error = _diagonalise(A)
    d = [x if x > 0 else arb(0) for x in d]
    error = _frobenius(to_balls(A) - U * to_balls(diagonal(d)) * U.transpose())
    low, high = (d[0] - error).lower(), (d[-1] + error).upper()
    if low > 0:
        # In the Frobenius norm, f on symmetric matrices is as Lipschitz as on their spectra.
        p = arb(0) if exponent is None else reals.ball(exponent)
        slope = (low ** (p - 1)).max(high ** (p - 1)) * (1 if exponent is None else abs(p))
        radius = slope * error
    elif isinstance(exponent, fmpq) and 0 < exponent <= 1:
        # ‖Aᵖ − Bᵖ‖ <= ‖A − B‖ᵖ for PSD matrices and 0 < p <= 1.
        radius = reals.ball(reals.power(error, exponent))
    else:
        raise UndecidedError("an eigenvalue is too close to 0")
    result: Array = from_flint(U * to_balls(diagonal([f(x) for x in d])) * U.transpose()) + arb(0, radius.abs_upper())
    return result


def _interpolate(A: Array, f: Callable[[Real], Real], nodes: list[Real]) -> Array:
    """f(A) = p(A) for any polynomial p that agrees with f on the spectrum. This is Newton's form of p."""
    differences = [f(x) for x in nodes]
    for gap in range(1, len(nodes)):
        for i in range(len(nodes) - 1, gap - 1, -1):
            differences[i] = (differences[i] - differences[i - 1]) * reals.reciprocal(nodes[i] - nodes[i - gap])
    result = diagonal([differences[-1]] * len(A))
    for x, c in zip(nodes[-2::-1], differences[-2::-1], strict=True):
        result = product(result, A - diagonal([x] * len(A))) + diagonal([c] * len(A))
    return result


def exponential(A: Array) -> Array:
    if is_diagonal(A):
        return diagonal([reals.elementary("exp")(x) for x in A.diagonal()])
    return from_flint(to_balls(A).exp())


def spectral_radius(A: Array, *, algebraic: bool = False) -> Real:
    if is_diagonal(np.triu(A)) or is_diagonal(np.tril(A)):
        return reduce(reals.maximum, map(reals.absolute, A.diagonal()))
    if is_rational(A) and len(A) <= 5:
        # The eigenvalues of A ⊗ A are the products of two of A's, so the greatest real one is ρ².
        return reals.root(_distinct(np.kron(A, A), algebraic)[-1][0], algebraic=algebraic)
    try:
        values = complex_roots(to_flint(A).charpoly()) if is_rational(A) else acb_mat(to_balls(A)).eig(multiple=True)
    except ValueError:
        raise UndecidedError("the eigenvalues cannot be separated") from None
    return reduce(reals.maximum, map(abs, values))
