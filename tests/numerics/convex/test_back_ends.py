"""Each back end finds the optimum of programs that were built around one, and says so when there is none."""

from dataclasses import replace

import numpy as np
import pytest

from lemmata.numerics import programs
from lemmata.numerics.convex import (
    Cone,
    ConicConstraint,
    ConicProgram,
    Norm,
    Status,
    clarabel_solver,
    cvxpy_solver,
    highs_solver,
    interior_point,
    simplex,
)

CONIC = [interior_point, clarabel_solver, cvxpy_solver]


def name(module):
    return module.__name__.rpartition(".")[2]


def constraint(cone, constant, slopes, **more):
    return ConicConstraint(cone, np.array(constant, dtype=float), np.array(slopes, dtype=float), **more)


def with_known_optimum(seed, sizes=(4, 2), count=5, rows=6, equations=1, degenerate=False):
    """Chooses a point with complementary slacks and multipliers, and then the data that make it optimal.

    Moving along the first unknown leads strictly inside. If `degenerate`, some slacks vanish with their multipliers.
    """
    rng = np.random.default_rng(seed)
    x, parts = rng.standard_normal(count), []

    def complementary(n):
        active = np.arange(n) < (n + 1) // 2
        pulling = active & (np.arange(n) > 0) if degenerate else active
        return rng.uniform(0.5, 2, n) * ~active, rng.uniform(0.5, 2, n) * pulling

    for n in sizes:
        slopes, Q = rng.standard_normal((count, n, n)), np.linalg.qr(rng.standard_normal((n, n))).Q
        slopes = slopes + slopes.mT
        slopes[0] = np.eye(n)
        parts.append((Cone.SEMIDEFINITE, slopes, *(Q * values @ Q.T for values in complementary(n))))
    slopes = np.vstack([np.ones(rows), rng.standard_normal((count - 1, rows))])
    parts.append((Cone.NONNEGATIVE, slopes, *complementary(rows)))
    slopes = np.vstack([np.zeros(equations), rng.standard_normal((count - 1, equations))])
    parts.append((Cone.ZERO, slopes, np.zeros(equations), rng.standard_normal(equations)))
    constraints = [
        ConicConstraint(cone, slack - np.tensordot(x, slopes, 1), slopes) for cone, slopes, slack, _ in parts
    ]
    cost = sum(np.tensordot(slopes, dual, dual.ndim) for _, slopes, _, dual in parts)
    return ConicProgram(cost, constraints), cost @ x


def assert_optimal(program, found, optimum):
    assert found.status is Status.OPTIMAL
    assert program.cost @ found.x == pytest.approx(optimum, rel=1e-6, abs=1e-6)
    assert min(own.slack(found.x) for own in program.conic_form()) > -1e-6


SHAPES = {
    "two blocks": {},
    "degenerate": {"degenerate": True},
    "one large block": {"sizes": (12,), "count": 20, "rows": 0, "equations": 0},
    "many equations": {"count": 8, "equations": 7},
    "linear": {"sizes": (), "rows": 12},
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("back_end", CONIC, ids=name)
def test_a_known_optimum_is_found(back_end, shape):
    for seed in range(12 if back_end is interior_point else 2):
        program, optimum = with_known_optimum(seed, **SHAPES[shape])
        assert_optimal(program, back_end.solve(program), optimum)


@pytest.mark.parametrize("degenerate", [False, True])
def test_highs_finds_a_known_optimum(degenerate):
    for seed in range(4):
        program, optimum = with_known_optimum(seed, sizes=(), rows=12, degenerate=degenerate)
        assert_optimal(program, highs_solver.solve(program), optimum)


@pytest.mark.parametrize("back_end", CONIC, ids=name)
def test_the_multipliers_show_optimality(back_end):
    program, optimum = with_known_optimum(0, equations=0 if back_end is interior_point else 2)
    pairs = list(zip(program.constraints, back_end.solve(program).duals, strict=True))
    assert sum(np.tensordot(own.slopes, Z, Z.ndim) for own, Z in pairs) == pytest.approx(program.cost, abs=1e-6)
    assert -sum(np.vdot(own.constant, Z) for own, Z in pairs) == pytest.approx(optimum)
    assert all(replace(own, constant=Z).slack(np.zeros(5)) > -1e-9 for own, Z in pairs[:-1])


@pytest.mark.parametrize("back_end", [*CONIC, highs_solver], ids=name)
def test_bounds_and_constraints_on_some_unknowns(back_end):
    """The least of -x - y + z, with 2y + z <= 4, x <= 3 and z >= 1."""
    some = constraint(Cone.NONNEGATIVE, [4], [[-1], [-2]], unknowns=np.array([2, 1]))
    lower, upper = np.array([-np.inf, 0, 1]), np.array([3, np.inf, np.inf])
    found = back_end.solve(ConicProgram(np.array([-1.0, -1, 1]), [some], lower, upper))
    assert found.x == pytest.approx([3, 1.5, 1], abs=1e-6)


# [[x, 1], [1, y]] ⪰ 0
HYPERBOLA = constraint(Cone.SEMIDEFINITE, [[0, 1], [1, 0]], [np.diag([1, 0]), np.diag([0, 1])])


@pytest.mark.parametrize("back_end", CONIC, ids=name)
@pytest.mark.parametrize(
    ("cost", "more", "status"),
    [
        ([1, 1], [constraint(Cone.NONNEGATIVE, [1], [[-1], [-1]])], Status.INFEASIBLE),
        ([1, 1], [constraint(Cone.ZERO, [-3, -4], [[1, 1], [1, 1]])], Status.INFEASIBLE),
        ([1, 1], [constraint(Cone.ZERO, [1, 1], np.eye(2))], Status.INFEASIBLE),
        ([1, -1], [], Status.UNBOUNDED),
        ([1, 1], [constraint(Cone.ZERO, [-2, -2], np.eye(2))], Status.OPTIMAL),
        ([0, 0], [], Status.OPTIMAL),
    ],
    ids=["inequality", "clashing equations", "one point outside", "unbounded", "one point inside", "no cost"],
)
def test_the_status(back_end, cost, more, status):
    found = back_end.solve(ConicProgram(np.array(cost, dtype=float), [HYPERBOLA, *more]))
    assert found.status is status
    assert found.has_point == (status is Status.OPTIMAL)
    assert not found.has_point or HYPERBOLA.slack(found.x) > -1e-8


def widest(program):
    return interior_point.widest(program, lambda margin, gap, residual: gap < 1e-11)


@pytest.mark.parametrize("total", [1, 2, 3])
def test_the_margin_tells_infeasible_from_tight_from_strictly_feasible(total):
    """With x + y = total, the least eigenvalue is at most total/2 - 1."""
    program = ConicProgram(np.zeros(2), [HYPERBOLA, constraint(Cone.ZERO, [-total], [[1], [1]])])
    for found in (widest(program), clarabel_solver.solve(program.with_margin())):
        assert found.x == pytest.approx([total / 2, total / 2, total / 2 - 1], abs=1e-6)
        # The multiplier is the direction in which the margin is least, which facial reduction removes.
        np.testing.assert_allclose(found.duals[0], [[0.5, -0.5], [-0.5, 0.5]], atol=1e-5)


def test_with_no_interior_the_interior_point_claims_neither_an_optimum_nor_infeasibility():
    program = ConicProgram(np.array([1.0, 0]), [HYPERBOLA, constraint(Cone.NONNEGATIVE, [2], [[-1], [-1]])])
    found = interior_point.solve(program)
    assert found.status is Status.FAILED
    assert not found.has_point


def test_the_margin_agrees_with_clarabel():
    for seed in range(10):
        program, _ = with_known_optimum(seed)
        program = replace(program, cost=0 * program.cost, lower=-3, upper=3)
        ours, theirs = widest(program), clarabel_solver.solve(program.with_margin())
        assert ours.x[-1] == pytest.approx(theirs.x[-1], abs=1e-7)
        assert min(own.slack(ours.x[:-1]) for own in program.constraints[:-1]) >= ours.x[-1]


def test_the_interior_point_stops_when_it_is_told_to():
    program = ConicProgram(np.zeros(2), [HYPERBOLA], upper=5)
    found = interior_point.widest(program, lambda margin, gap, residual: margin > 0)
    assert found.status is Status.STOPPED
    assert 0 < found.x[-1] < 3.9


def standard(A, b, cost):
    """Lanes come first."""
    return ConicProgram(np.array(cost, dtype=float), [constraint(Cone.ZERO, -np.array(b), np.array(A).mT)], lower=0)


def lane_of(program, lane):
    constraints = [replace(own, constant=own.constant[lane], slopes=own.slopes[lane]) for own in program.constraints]
    return replace(program, cost=program.cost[lane], constraints=constraints)


def test_the_simplex_agrees_with_highs_in_each_lane():
    """Small whole numbers make many lanes degenerate, redundant, infeasible or unbounded."""
    rng = np.random.default_rng(0)
    A, b, cost = rng.integers(-2, 3, (150, 4, 8)), rng.integers(-1, 2, (150, 4)), rng.integers(-1, 4, (150, 8))
    A[:30, 3], b[:20, 3] = A[:30, 0], b[:20, 0]
    program, seen = standard(A, b, cost), set()
    for lane, x in enumerate(simplex.solve(program).x):
        theirs = highs_solver.solve(lane_of(program, lane))
        alone = simplex.solve(standard(A[[lane]], b[[lane]], cost[[lane]]))
        assert alone.status is theirs.status
        seen.add(theirs.status)
        if theirs.has_point:
            assert_optimal(lane_of(program, lane), replace(alone, x=x), cost[lane] @ theirs.x)
            assert np.count_nonzero(x) <= 4
        else:
            assert np.isnan(x).all()
    assert seen == {Status.OPTIMAL, Status.INFEASIBLE, Status.UNBOUNDED}


def test_the_simplex_does_not_cycle_on_the_example_of_beale():
    A = [[1, 0, 0, 1 / 4, -8, -1, 9], [0, 1, 0, 1 / 2, -12, -1 / 2, 3], [0, 0, 1, 0, 0, 1, 0]]
    cost = np.array([0, 0, 0, -3 / 4, 20, -1 / 2, 6])
    rng = np.random.default_rng(0)
    orders = np.array([rng.permutation(7) for _ in range(200)])
    found = simplex.solve(standard(np.array(A)[:, orders].swapaxes(0, 1), [[0, 0, 1]] * 200, cost[orders]))
    assert (found.x * cost[orders]).sum(axis=1) == pytest.approx(-5 / 4)


def test_a_lane_that_is_not_a_number_spoils_no_other():
    found = simplex.solve(standard([[[1, np.nan]], [[1, 2]]], [[1], [1]], [[1, 1], [1, 1]]))
    assert found.status is Status.FAILED
    np.testing.assert_array_equal(found.x, [[np.nan, np.nan], [0, 0.5]])


@pytest.mark.parametrize("p", [1, np.inf])
def test_a_corner_is_the_least_norm_solution_at_any_scale(p):
    rng = np.random.default_rng(0)
    A, b, w = rng.standard_normal((3, 6, 4)), rng.standard_normal((3, 4)), rng.uniform(0.5, 2, (6, 4))
    rows = np.array([1e-12, 1, 1e12])[:, None]
    corners = simplex.corner(A * rows[:, None], 1e9 * b * rows, 1e-7 * w, maximum=p != 1) / 1e9
    for lane in range(4):
        assert corners[:, lane] == pytest.approx(
            programs.least_norm(A[..., lane], b[:, lane], p, w[:, lane])[0], abs=1e-7
        )


def test_the_two_sides_differ_just_where_there_are_several_minimisers():
    A = np.array([[[1.0, 1.0], [1.0, 2.0]]])
    one, other = (simplex.corner(A, np.ones((1, 1)), np.ones((2, 1)), maximum=False, side=side) for side in (1, -1))
    assert (one != other).any(axis=0).tolist() == [True, False]


@pytest.mark.parametrize("back_end", [interior_point, clarabel_solver, highs_solver, simplex], ids=name)
def test_a_norm_is_refused_and_not_ignored(back_end):
    with pytest.raises(ValueError, match="only"):
        back_end.solve(ConicProgram(np.ones(2), [], lower=0, norm=Norm(2, np.ones(2))))


@pytest.mark.parametrize("back_end", [highs_solver, simplex], ids=name)
def test_a_linear_solver_refuses_a_matrix_inequality(back_end):
    with pytest.raises(ValueError, match="only"):
        back_end.solve(ConicProgram(np.ones(2), [HYPERBOLA], lower=0))
