"""The two shortcuts of the float arithmetic against slower ways: unrolled ranges, and gradients."""

import tracemalloc

import numpy as np
import pytest

from lemmata.numerics import Budget, Differentiating, Evaluator, ExhaustedError, Floats, Traced, faults_of
from lemmata.numerics.approximate import unrolled
from lemmata.theorems import Kind, read_statement
from lemmata.theorems.core.parser import Fixed, parse
from tests.numerics.test_conformance import NAMES, SETTING, TERMS

RANGES = [
    "sum(x[j]*y[(j + 1) % n] for j in range(0, n))",
    "sum(a for j in range(-3, n))",
    "prod(1 + x[j]/(j + 1) for j in range(0, n))",
    "max(x[j] - x[j-1] for j in range(1, n))",
    "min(abs(x[j])**a*(-1)**j for j in range(0, n))",
    "sum(x[i]*x[j]/(i + j + 1) for i in range(0, n) for j in range(0, n))",
    "sum(A[i, j]*S[j][i] for i in range(0, n) for j in range(i, n))",
    "sum(x[i] for i in range(0, n) for j in range(0, n))",
    "sum(x[i]*y[j]*x[m] for i in range(0, n) for j in range(0, i) for m in range(j, i))",
    "sum((sum(x[j] for j in range(0, i + 1))/(i + 1))**2 for i in range(0, n))",
    "sum(sum(x[j] for j in range(i, n))**2 for i in range(0, n))",
    "sum(sum(x[j] for j in range(max(0, i - 3), i))**2 for i in range(0, n))",
    "sum(sum(x[j] for j in range(5, i))**2 for i in range(0, n))",
    "sum(y[i]*sum(x[0:i+1]) + sum(x[i:])**2 + sum(y[:i]) for i in range(0, n))",
    "sum(max(x[j] for j in range(0, i + 1))*prod(y[j] for j in range(i, n)) for i in range(0, n))",
    "sum(x[j] if j % 2 == 0 and x[j] > 0 else y[j] for j in range(0, n))",
    "sum(x[j-1] if j > 0 else 0 for j in range(0, n))",
    "[sum(x[j]**2 for j in range(0, i)) for i in range(0, n)]",
    "[b for i in range(0, n)]",
    "[[A[i, j] if j <= i else 0 for j in range(0, n)] for i in range(0, n)]",
    "[[x[i] for j in range(0, 3)] for i in range(0, n)]",
    "[[x[j] for j in range(0, n)] for i in range(0, n)]",
    "all(-2 < x[j] <= x[j+1] + 3 for j in range(0, n - 1))",
]
FAULTY = ["sum(log(x[j] + 2) for j in range(0, n))", "sum(1/(1/floor(x[j] + 2)) for j in range(0, n))"]
FAULTY += ["sum(x[j+1] for j in range(0, n))"]


def point(n, lanes):
    rng = np.random.default_rng(n)
    shapes = {"a": (), "b": (), "x": (n,), "y": (n,), "R": (n, 2), **dict.fromkeys("ASPG", (n, n))}
    return {name: rng.standard_normal((*shape, lanes)) for name, shape in shapes.items()}


def evaluate(term, variables, arithmetic, n):
    with arithmetic.active():
        square = arithmetic.matmul(variables["G"], variables["G"].swapaxes(0, 1))
        structured = {"S": variables["S"] + variables["S"].swapaxes(0, 1), "G": square, "P": square}
        evaluator = Evaluator(arithmetic, SETTING.sequences, variables | structured | {"n": n, "d": 2, "k": 2})
        return evaluator.value(term), evaluator.budget.spent


@pytest.mark.parametrize("text", RANGES + FAULTY)
def test_an_unrolled_range_is_the_loop(text, monkeypatch):
    term, variables = parse(text, Fixed(NAMES)), point(24, 16)
    fast, little_work = evaluate(term, variables, Floats(), 24)
    monkeypatch.setattr(unrolled, "SHORTEST", 10**9)
    slow, work = evaluate(term, variables, Floats(), 24)
    sound = np.broadcast_to(faults_of(slow) == 0, 16)
    assert (sound == (faults_of(fast) == 0)).all()
    assert sound.all() == (text in RANGES)
    assert np.allclose(np.where(sound, fast.data, 0), np.where(sound, slow.data, 0), rtol=1e-9)
    assert fast.data.shape[:-1] == slow.data.shape[:-1]
    assert little_work < work


SMOOTH = [
    term
    for family, terms in TERMS.items()
    for term in terms
    if family != "roots" and term.type.kind is not Kind.TRUTH and not term.free.isdisjoint("abxyRASPG")
]
SIZED = [(term, 3) for term in SMOOTH] + [(parse(text, Fixed(NAMES)), 12) for text in RANGES[:-1]]


@pytest.mark.parametrize(("term", "n"), SIZED, ids=str)
def test_a_gradient_is_the_finite_difference(term, n):
    variables, rng = point(n, 32), np.random.default_rng(0)
    directions = {name: rng.standard_normal(x.shape) for name, x in variables.items()}
    tape = []
    leaves = {name: Traced(x, tape) for name, x in variables.items()}
    value, _ = evaluate(term, leaves, Differentiating(), n)
    weights = rng.standard_normal((*value.data.shape[:-1], 32))

    def by_lane(x):
        return np.asarray(x).reshape(-1, 32).sum(axis=0)

    def moved(h):
        there = {name: x + h * directions[name] for name, x in variables.items()}
        return by_lane(evaluate(term, there, Floats(), n)[0].data * weights)

    with Floats().active():
        if isinstance(total := value.data * weights, Traced):
            total.backward()
        found = sum(by_lane(x.gradient * directions[name]) for name, x in leaves.items() if x.gradient is not None)
        expected = (moved(1e-7) - moved(-1e-7)) / 2e-7
        sound = by_lane(faults_of(value) + np.zeros(32)) == 0
        # An ill-conditioned lane or two spoils the difference, not the gradient.
        assert (sound & ~np.isclose(found, expected, rtol=1e-3, atol=1e-5)).sum() <= 1


@pytest.mark.parametrize("stop", ["n", "min(i + 3000, n)"])
def test_long_windows_are_summed_in_little_memory(stop):
    then = f"sum(sum(1.0 + 0*a[j] for j in range(i, {stop})) for i in range(0, n)) > 0"
    term = read_statement({"for": {"a": "vector(n)"}, "then": then}).then.parts[0]
    evaluator = Evaluator(floats := Floats(), {}, {"n": 4000, "a": np.zeros((4000, 1))}, Budget(2e8))
    tracemalloc.start()
    try:
        with floats.active():
            assert evaluator.value(term).data[0] == 4000 * 4001 / 2
    except ExhaustedError:
        assert stop != "n"
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 5e7
