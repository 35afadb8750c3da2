"""From floats to exact numbers: fractions, repaired equations, subspaces and sums of squares. And the scaling."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

from lemmata.numerics import Truth, linear_algebra, reals
from lemmata.numerics.convex import (
    Cone,
    ConicConstraint,
    ConicProgram,
    clarabel_solver,
    ldl,
    rational_basis,
    rounding,
    scaling,
)


def exact(entries):
    return np.vectorize(lambda x: fmpq(str(x)), otypes=[object])(np.array(entries, dtype=object))


def test_the_simplest_fraction_is_the_first_that_a_search_by_denominator_finds():
    ends = sorted({Fraction(p, q) for p in range(-9, 10) for q in (1, 2, 5, 7, 9)})
    for low, high in itertools.combinations_with_replacement(ends, 2):
        q = next(q for q in itertools.count(1) if math.ceil(low * q) <= high * q)
        tops = range(math.ceil(low * q), math.floor(high * q) + 1)
        assert rounding.simplest(low, high) == Fraction(min(tops, key=abs), q)


@pytest.mark.parametrize("fraction", ["0", "-3", "22/7", "-17/216", "1/5000", "5001/5000"])
@pytest.mark.parametrize("noise", [-1e-9, 0, 1e-9])
def test_a_noisy_fraction_is_recognised(fraction, noise):
    assert rounding.simplest_near(float(Fraction(fraction)) + noise, 1e-6) == Fraction(fraction)


def test_a_simplest_fraction_is_within_the_error():
    rng = np.random.default_rng(0)
    for x, error in zip(rng.standard_cauchy(300), 10 ** rng.uniform(-20, 1, 300), strict=True):
        assert x - error <= rounding.simplest_near(x, error) <= x + error


def test_decimals():
    found = rounding.to_decimals(np.array([0.126, -1234.5, 2.0]), np.array([2, -2, 5]))
    assert found.tolist() == [fmpq(13, 100), -1200, 2]


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_repaired_points_meet_redundant_equations_exactly_and_come_close(scale):
    rng = np.random.default_rng(0)
    for _ in range(10):
        A, near = exact(rng.integers(-3, 4, (4, 7))), rng.standard_normal(7) * scale
        A[3] = A[0] - A[1]
        b = A.dot(rounding.rationals(map(Fraction, near)))
        points = list(rounding.exact_solutions(A, b, near))
        assert all((A.dot(x) == b).all() for x in points)
        assert points[-1].astype(float) == pytest.approx(near, abs=1e-12 * scale)


def test_only_the_first_unknowns_are_moved():
    (x,) = rounding.repaired(exact([[1, 1, 1, 1]]), [exact(["1/2", "1/3", "1/4"])])
    assert x.tolist() == exact(["5/12", "1/3", "1/4"]).tolist()


def test_with_no_equations_a_point_is_only_rounded():
    points = rounding.exact_solutions(linear_algebra.zeros(0, 2), linear_algebra.zeros(0), np.array([1.25, 3.0]))
    assert [x.tolist() for x in points][:2] == [[1, 3], [fmpq(5, 4), 3]]


def test_nothing_comes_of_clashing_equations_or_of_a_point_that_is_not_finite():
    assert not list(rounding.exact_solutions(exact([[1, 1], [2, 2]]), exact([1, 3]), np.array([0.5, 0.5])))
    assert not list(rounding.exact_solutions(exact([[1, 1]]), exact([1]), np.array([0.5, np.nan])))


def test_an_irrational_equation_is_repaired():
    root = reals.root(fmpq(2), algebraic=True)
    x = next(rounding.exact_solutions(np.array([[root, reals.ONE]]), exact([3]), np.array([2**0.5, 1.0])))
    assert reals.is_zero(x[0] - root)
    assert x[1] == 1


def test_a_subspace_is_recovered_from_a_noisy_basis():
    rng = np.random.default_rng(0)
    for _ in range(20):
        B = exact(rng.integers(-3, 4, (2, 6)))
        noisy = np.linalg.qr(B.astype(float).T).Q.T + 1e-9 * rng.standard_normal((2, 6))
        basis, pivots = rational_basis(noisy, 1e-6)
        assert linear_algebra.rank(np.vstack([B, *basis])) == 2
        assert np.array(basis)[:, pivots].tolist() == [[1, 0], [0, 1]]


def test_a_geometric_run_is_followed_beyond_the_digits_of_a_float():
    run = [Fraction(9, 11) ** k for k in range(20)]
    (found,), _ = rational_basis(np.array([run], dtype=float) / 1000, 1e-6, [Fraction(1)] * 20)
    assert found.tolist() == rounding.rationals(run).tolist()


def test_squares_add_up_to_just_the_matrices_that_the_kernel_calls_semidefinite():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(200):
        V = exact(rng.integers(-1, 2, (4, 3)))
        A = (V * exact(rng.choice([-1, 0, 1, 2], 3))).dot(V.T)
        squares = ldl.squares(A)
        seen.add(squares is None)
        assert (squares is not None) == (linear_algebra.definite(A) is Truth.TRUE)
        if squares is not None:
            assert (sum(w * np.outer(v, v) for w, v in squares) == A).all()
            assert len(squares) == linear_algebra.rank(A)
    assert seen == {True, False}
    assert ldl.squares(exact([[0, 1], [1, 0]])) is None


def test_the_steps_of_ldl_keep_the_places_of_the_whole_matrix():
    first, second = ldl.steps(exact([[2, 0, 1], [0, 0, 0], [1, 0, 1]]), lambda _, candidates: candidates[-1])
    assert (first.weight, first.row, first.places) == (1, {0: 1, 2: 1}, [0, 1])
    assert (second.weight, second.row, second.places) == (1, {0: 1}, [1])


def test_build_solve_and_round_gives_an_exact_certificate():
    """2x⁴ + 2x³ - x² + 5 is m·Qm for m = (1, x, x²). The unknowns are Q[0, 2] and Q[1, 1]."""
    constant = exact([[5, 0, 0], [0, 0, 1], [0, 1, 2]])
    slopes = exact([[[0, 0, 1], [0, 0, 0], [1, 0, 0]], np.diag([0, 1, 0])])
    A, b = exact([[2, 1]]), exact([-1])
    constraints = [
        ConicConstraint(Cone.SEMIDEFINITE, constant.astype(float), slopes.astype(float)),
        ConicConstraint(Cone.ZERO, -b.astype(float), A.T.astype(float)),
    ]
    found = clarabel_solver.solve(ConicProgram(np.zeros(2), constraints).with_margin())
    matrices = (constant + np.tensordot(x, slopes, 1) for x in rounding.exact_solutions(A, b, found.x[:-1]))
    squares = next(filter(None, map(ldl.squares, matrices)))
    for x in range(5):
        assert sum(w * v.dot([1, x, x**2]) ** 2 for w, v in squares) == 2 * x**4 + 2 * x**3 - x**2 + 5


@pytest.mark.parametrize("near_one", [False, True])
def test_scaling_undoes_a_change_of_units(near_one):
    rng = np.random.default_rng(0)
    exponents, owners = rng.integers(0, 3, (30, 4)).astype(float), np.arange(30) // 5
    units, sizes = rng.normal(0, 10, (4, 2)), rng.normal(0, 10, (6, 2))
    logs = sizes[owners] - exponents @ units
    found = scaling.log_units(logs, exponents, owners, rng.uniform(1, 9, 30), near_one=near_one)
    np.testing.assert_allclose(found, units, atol=1e-3)
