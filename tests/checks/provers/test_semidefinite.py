"""Exact sums of squares for polynomials in one variable, where tight ones need facial reduction."""

import pytest
from flint import fmpq, fmpq_poly

from lemmata.checks.provers.core import semidefinite
from lemmata.numerics import linear_algebra

X = fmpq_poly([0, 1])


def squares_of(polynomial, sparse):
    size = polynomial.degree() // 2 + 1
    columns = {(i, j): {i + j: fmpq(1)} for i in range(size) for j in range(i, size)}
    target = {power: c for power, c in enumerate(polynomial.coeffs()) if c}
    block = semidefinite.Block(columns, linear_algebra.identity(size))
    found = semidefinite.solve([block], [], target, 2 * size - 1, sparse, lambda work: None)
    return found and found[0][0]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    "polynomial",
    [
        X**4 - X + 1,
        (X**2 - 1) ** 2,
        (3 * X + 1) ** 2 * (X**4 + X + 2),
        (X - 1) ** 2 * (2 * X + 1) ** 2 * (X**2 + 1) * 10**9,
        ((4 * X - 3) * (3 * X - 1) * (4 * X - 1)) ** 2,
    ],
    ids=str,
)
def test_the_squares_add_up_exactly(polynomial, sparse):
    squares = squares_of(polynomial, sparse)
    assert all(weight > 0 for weight, _ in squares)
    assert sum(weight * fmpq_poly(list(vector)) ** 2 for weight, vector in squares) == polynomial


@pytest.mark.parametrize("dip", [fmpq(1), fmpq(1, 10**15)])
def test_a_polynomial_that_dips_below_zero_has_none(dip):
    assert squares_of((X**2 - 1) ** 2 - dip, sparse=False) is None
