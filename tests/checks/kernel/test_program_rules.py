"""Certificates for `min_norm`, `unique` and `exists`: right ones are accepted, and wrong ones mislead nobody."""

import copy
import itertools

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from lemmata.checks.kernel import Advice, Multipliers, Outcome, Program, Solution, examine
from lemmata.checks.kernel.instances.min_norm import is_unique, minimiser
from lemmata.checks.search.advisor import Advisor
from lemmata.numerics import UndecidedError, linear_algebra, reals
from lemmata.theorems import ClaimError, as_instance, from_table, instance_text, rationals
from tests.support.certificates import certificate_of, recheck

HOLDS, VIOLATED, UNDEFINED, UNDECIDED = Outcome.HOLDS, Outcome.VIOLATED, Outcome.UNDEFINED, Outcome.UNDECIDED
ONE, TWO = fmpq(1), fmpq(2)


def examples(count):
    return settings(derandomize=True, deadline=None, max_examples=count, phases=[Phase.explicit, Phase.generate])


def statement_of(then, **table):
    return from_table({"id": "claim", "then": then, **table}).statement


def find(then, advice=None, **table):
    statement = statement_of(then, **table)
    return examine(statement, {}, advice or Advisor(statement), range(2))


def program_of(A, b, p, w):
    return Program(rationals(A), rationals(b), p, rationals(w))


def lists(length, entries=(1, 0, -1, 2)):
    return st.lists(st.sampled_from(entries), min_size=length, max_size=length)


@st.composite
def programs(draw, orders):
    n, d = draw(st.integers(1, 2)), draw(st.sampled_from([3, 2, 1]))
    A = np.array([draw(lists(d)) for _ in range(n)])
    return program_of(A, A @ draw(lists(d)), draw(st.sampled_from(orders)), draw(lists(d, (1, 1, 2, 0, -1))))


def cost(program, x):
    """The norm, or its square where p is 2."""
    sizes = abs(program.w * x)
    return max(sizes) if program.p is None else sum(sizes ** int(program.p))


def brute_force(program):
    """The least cost and whether one point alone attains it, for p = 1, 2 or inf."""
    A, b, w, d = program.A, program.b, program.w, len(program.w)
    W = linear_algebra.diagonal(w)
    flat = linear_algebra.rank(np.vstack([A, W])) < d
    if program.p == 2:
        x, null = linear_algebra.solve(A, b), linear_algebra.null_space(A)[0]
        if null.size:
            x = x - null.dot(linear_algebra.pseudo_inverse(W.dot(null)).dot(w * x))
        return cost(program, x), not flat
    # The cost is linear between these hyperplanes, so each corner of the optimal set lies on d of them at most.
    planes = [*W, *(u + sign * v for u, v in itertools.combinations(W, 2) for sign in (1, -1))]
    choices = (rows for count in range(d + 1) for rows in itertools.combinations(planes, count))
    points = (
        linear_algebra.solve(np.vstack([A, *rows]), np.append(b, linear_algebra.zeros(len(rows)))) for rows in choices
    )
    costs = {tuple(x): cost(program, x) for x in points if x is not None}
    least = min(costs.values())
    return least, not flat and list(costs.values()).count(least) == 1


def accepted(rule, program, solution):
    try:
        with ctx.workprec(128):
            return rule(program, solution)
    except UndecidedError:
        return None


@examples(120)
@given(programs([ONE, None, TWO]), st.integers(0, 1))
@example(program_of([[1, 1]], [1], ONE, [1, 1]), 0)
@example(program_of([[1, 0]], [1], None, [1, 1]), 0)
@example(program_of([[1, 1], [2, 2]], [0, 0], ONE, [0, 0]), 0)
@example(program_of([[0]], [0], None, [1]), 0)
def test_a_solver_s_certificate_agrees_with_brute_force(program, variant):
    solution, (least, unique) = Advisor(None, variant).solve(program), brute_force(program)
    x = accepted(minimiser, program, solution)
    assert (program.A.dot(x) == program.b).all()
    assert cost(program, x) == least
    assert accepted(is_unique, program, solution) is unique


@examples(100)
@given(programs([ONE, None, TWO]))
def test_no_small_certificate_passes_for_a_wrong_answer(program):
    least, unique = brute_force(program)
    n, d = program.A.shape
    grid = (rationals(x) for x in itertools.product((0, 1, -1, 2), repeat=d))
    points = [x for x in grid if (program.A.dot(x) == program.b).all()][:5]
    true = Advisor(None).solve(program).x
    for x, y in itertools.product([*points, true + 1], itertools.product((0, 1, -1), repeat=n)):
        found = accepted(minimiser, program, Solution(x, rationals(y)))
        if found is not None and linear_algebra.is_rational(found):
            assert (program.A.dot(found) == program.b).all()
            assert cost(program, found) == least
        elif found is not None:
            with ctx.workprec(200):
                assert unique
                assert all(entry.overlaps(arb(exact)) for entry, exact in zip(found, true, strict=True))
        for other in (None, x, points[-1], x + 1):
            assert accepted(is_unique, program, Solution(x, rationals(y), other)) in (None, unique)


@examples(40)
@given(lists(2, (1, -1, 2, 3)), lists(2, (1, 2, -3)), st.integers(-2, 2), st.sampled_from([fmpq(3), fmpq(3, 2)]))
def test_other_orders_enclose_the_minimiser_however_poor_the_advice(row, w, b, p):
    program = program_of([row], [b], p, w)

    def point(first):
        return np.array([first, (b - row[0] * first) / row[1]])

    best = point(minimize_scalar(lambda s: np.linalg.norm(w * point(s), float(p)), tol=1e-12).x)
    solutions = [Advisor(None).solve(program)]
    solutions += [Solution(point(fmpq(first, 2)), rationals([b])) for first in range(-2, 3) if b]
    for solution in solutions:
        x = accepted(minimiser, program, solution)
        assert all(reals.ball(entry).overlaps(arb(near, 1e-6)) for entry, near in zip(x, best, strict=True))
        assert accepted(is_unique, program, solution) is True
    assert all(reals.ball(entry).rad() < 0.01 for entry in accepted(minimiser, program, solutions[0]))


@pytest.mark.parametrize(
    ("then", "outcome"),
    [
        ("min_norm([[1, 2]], [2], 1) == [0, 1]", HOLDS),
        ("min_norm([[1, 2]], [3], inf) == [1, 1]", HOLDS),
        ("min_norm([[1, 2]], [5]) == [1, 2]", HOLDS),
        ("min_norm([[1, 2]], [5], 2, [0, 1]) == [5, 0]", HOLDS),
        ("min_norm([[1, 1]], [2], 3) == [1, 1]", HOLDS),
        ("min_norm([[1, 1]], [1], 1) - min_norm([[2/2, 1]], [3 - 2], 1, [1, 1]) == 0", HOLDS),
        ("unique(min_norm([[1, 1]], [1], 1))", VIOLATED),
        ("unique(min_norm([[1, 1]], [0], 1))", HOLDS),
        ("unique(min_norm([[1, 0]], [1], 2, [1, 0]))", VIOLATED),
        ("unique(min_norm([[0]], [1], 1))", UNDEFINED),
        ("min_norm([[1]], [1], sqrt(1/4)) == 1", UNDEFINED),
        ("min_norm([[1, pi]], [1], 1) >= 0", UNDECIDED),
    ],
)
def test_programs_in_claims(then, outcome):
    assert find(then).outcome is outcome


EXISTS = [
    ("real", "y >= 1 and y <= 1", HOLDS),
    ("real", "y > 1 and y <= 1", VIOLATED),
    ("real", "y >= 1e-3 and y <= 0", VIOLATED),
    ("real", "y == 1 and 2*y == 3", VIOLATED),
    ("real", "abs(y - 3) <= 1 and max(y, 0) < min(2, 5)", VIOLATED),
    ("real", "y > 0 and 1 < 0", VIOLATED),
    ("real", "y > 0 and y < inf and y < 1", HOLDS),
    ("real", "y > 0 and y > 1/0", UNDEFINED),
    ("real", "y > 0 and y < 0 and y > 1/0", VIOLATED),
    ("positive", "y <= 0", VIOLATED),
    ("nonnegative", "y <= 0", HOLDS),
    ("natural", "y < 0", VIOLATED),
    ("integer", "all(j < y for j in range(0, y)) and y > 1 and y < 0", VIOLATED),
    ("simplex(2)", "y >= 1/2", HOLDS),
    ("simplex(2)", "all(y[j] > 1/2 for j in range(0, 2))", VIOLATED),
    ("vector(2)", "norm(y) <= 5 and y == [3, 4]", HOLDS),
    ("vector(2)", "norm(y) <= 1 and y[0] >= 2", VIOLATED),
    ("vector(2)", "norm(y, 1) <= 1 and y[0] - y[1] >= 1", HOLDS),
    ("vector(2)", "norm(y, 1) < 1 and y[0] - y[1] >= 1", VIOLATED),
    ("vector(2)", "norm(y, inf) <= 1 and sum(y) == 2", HOLDS),
    ("vector(2)", "norm(y, inf) < 1 and sum(y) == 2", VIOLATED),
    ("matrix(2, 2)", "norm(y) <= 1 and trace(y) >= 1.9", HOLDS),
    ("matrix(2, 2)", "norm(y, 'fro') <= 1 and trace(y) >= 1.9", VIOLATED),
    ("matrix(2, 2)", "is_psd(y) and y[0, 1] > y[1, 0]", VIOLATED),
    ("psd(2)", "y[0, 0] == 0", HOLDS),
    ("pd(2)", "y[0, 0] == 0", VIOLATED),
    ("psd(2)", "trace(y) <= 1 and y[0, 1] >= 1", VIOLATED),
    ("pd(2)", "is_pd(y - [[0, 0], [2, 0]] @ y @ [[0, 2], [0, 0]])", HOLDS),
    ("pd(2)", "loewner(4*y, y)", VIOLATED),
    ("diagonal(2)", "y[0, 1] == 1", VIOLATED),
]


@pytest.mark.parametrize(("sort", "then", "outcome"), EXISTS)
def test_exists_is_decided_and_replays(sort, then, outcome):
    statement = statement_of(then, exists={"y": sort})
    finding = examine(statement, {}, Advisor(statement), range(2))
    assert finding.outcome is outcome
    assert recheck(statement, {}, certificate_of(statement, finding)).outcome is outcome


class Guess(Advice):
    """Multipliers of the right shapes, with no regard to what they are for."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def choose(self, system):
        blocks = [self.rng.choice([0, 0, 1, 1, -1], F.shape[:2]) for F, _ in system.blocks]
        weights = self.rng.integers(-1, 2, len(system.equations))
        return Multipliers([rationals(np.triu(Z) + np.triu(Z, 1).T) for Z in blocks], rationals(weights))


@pytest.mark.parametrize(
    ("sort", "then"),
    [
        *((sort, then) for sort, then, outcome in EXISTS if outcome is HOLDS),
        ("real", "y < 0 or y > 1"),
        ("real", "not (y < 0 and y > 0)"),
        ("real", "abs(y) >= 1 and y < 0"),
        ("real", "min(y, 1) <= 0 and max(y, 1) >= 1"),
        ("real", "y*y == 2 and y > sqrt(2) - 1"),
        ("real", "y > 0 or 1/0 > 0"),
        ("vector(2)", "y != 0 and y[0] == 0"),
        ("vector(2)", "any(y > 0) and y[0] < 0"),
        ("vector(2)", "norm(y) >= 1 and sum(y) == 0"),
        ("real", "y <= min([1][0:0], 0) and y >= 1"),
        ("real", "max([1][0:0], y) <= 0 and y >= 1"),
    ],
)
def test_what_has_a_solution_is_never_refuted(sort, then):
    statement = statement_of(then, exists={"y": sort})
    for advice in (Advisor(statement), *map(Guess, range(25))):
        assert examine(statement, {}, advice, [0]).outcome in (HOLDS, UNDECIDED)


@examples(60)
@given(
    st.lists(
        st.tuples(st.integers(-2, 2), st.sampled_from(["<", "<=", "==", ">=", ">"]), st.integers(-2, 2)),
        min_size=1,
        max_size=3,
    )
)
def test_linear_conditions_against_a_grid(conditions):
    """The ends of the solution set are halves, so it holds a quarter if it holds anything."""
    then = " and ".join(f"{a}*y {sign} {c}" for a, sign, c in conditions)
    allowed = {"<": [-1], "<=": [-1, 0], "==": [0], ">=": [0, 1], ">": [1]}
    grid = np.arange(-12, 13) / 4
    solvable = any(all(np.sign(a * y - c) in allowed[sign] for a, sign, c in conditions) for y in grid)
    assert find(then, exists={"y": "real"}).outcome is (HOLDS if solvable else VIOLATED)


@pytest.mark.parametrize(
    "values",
    [{}, {"z": rationals(2)}, {"y": rationals(0)}, {"y": rationals(-2)}, {"y": rationals([2])}, {"y": np.array(2.0)}],
)
def test_wrong_values_decide_nothing(values):
    statement = statement_of("1/y < 1", exists={"y": "nonnegative"})
    assert examine(statement, {}, Advisor(statement, values=values), [0]).outcome is UNDECIDED
    assert examine(statement, {}, Advisor(statement, values={"y": rationals(2)}), [0]).outcome is HOLDS


JUNK = [
    *(
        None,
        True,
        0,
        -1,
        1.5,
        float("nan"),
        float("inf"),
        10**30,
        [],
        {},
        [[]],
        ["1"],
        [1, 0],
        {"x": "1"},
        ["1", "[1]"],
    ),
    *("", "x", "0", "-1", "1/0", "[]", "[0]", "[-1]", "[1, 0]", "[0, 1]", "[2, -1]", "[0, 0, 0]", "[[1]]", "[[0]]"),
    *("[[-1]]", "[[1], [1, 2]]", "[[1, 0], [0, 1]]", "[[0, 1], [1, 0]]", "[[1, 2], [0, 1]]", "[sqrt(2), 0]", "1 < 2"),
    *("svals([[1, 2]])", "zeros(0)", "[" * 300),
]


def damaged(data):
    """Copies with one field, at any depth, dropped or replaced."""
    yield from JUNK
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        without = copy.copy(data)
        del without[key]
        yield without
        for value in damaged(data[key]):
            changed = copy.copy(data)
            changed[key] = value
            yield changed


@pytest.mark.parametrize(
    ("then", "exists", "outcome"),
    [
        ("unique(min_norm([[1, 1]], b, 1))", {}, VIOLATED),
        ("unique(min_norm([[1, 2]], b, inf))", {}, HOLDS),
        ("min_norm([[1, 2]], b, 1) == [0, 1/2]", {}, HOLDS),
        ("min_norm([[1, 2]], b, 3) > 0", {}, HOLDS),
        ("y > 0 and sum(y) == b and m > 0", {"y": "vector(2)", "m": "natural"}, HOLDS),
        ("trace(y) == b and y[0, 1] >= 1", {"y": "psd(2)"}, VIOLATED),
    ],
)
def test_a_damaged_certificate_is_refused_or_still_right(then, exists, outcome):
    statement = statement_of(then, exists=exists, **{"for": {"b": "vector(1)"}})
    finding = examine(statement, as_instance(statement, {"b": [1]}), Advisor(statement))
    values, certificate = instance_text(finding.instance), certificate_of(statement, finding)
    assert recheck(statement, values, certificate).outcome is outcome

    def replayed(stored):
        try:
            return recheck(statement, values, stored).outcome
        except ClaimError:
            return None

    assert set(map(replayed, damaged(certificate))) == {outcome, UNDECIDED, None}
