"""A long run gives what the evaluator gives, in memory that does not grow."""

import tracemalloc

import numpy as np
import pytest

import lemmata as lm
from lemmata.checks.experiments.rollout import Rollout
from lemmata.numerics import Evaluator, Floats, Run
from lemmata.theorems import Recurrence, walk

opt = lm.optimisers
n, d = lm.sizes("n d")
A, b, eta, i = lm.matrix("A", n, d), lm.vector("b", n), lm.positive("eta"), lm.uniform("i", n)
g, rows, start = opt.least_squares_gradient(A, b), opt.row_gradient(A, b), lm.ones(d) / 10
LANES, STEPS = 3, 12

RUNS = {
    "descent": opt.gradient_descent(g, start, lambda t: eta / lm.sqrt(t + 1)),
    "box": opt.gradient_descent(g, start, eta, onto=lambda y: lm.min(lm.max(y, 0), 0.11)),
    "preconditioned": opt.preconditioned_descent(g, start, eta, lm.inv(A.T @ A + lm.eye(d))),
    "momentum": opt.momentum(g, start, eta, 0.8)[0],
    "adagrad": opt.adagrad(g, start, eta, 0.1, rest_at_zero=True)[0],
    "rmsprop": opt.rmsprop(g, start, eta, 0.9, 0.1)[0],
    "adadelta": opt.adadelta(g, start, 0.9, 0.001)[0],
    "adam": opt.adam(g, start, eta, 0.9, 0.99, 0.1, decay=0.5)[0],
    "window": opt.windowed_variant(g, start, eta, 3, eps=1),
    "whole past": opt.windowed_variant(g, start, eta, None, eps=1),
    "sgd": opt.sgd(rows, start, eta, i),
    "stochastic adagrad": opt.stochastic_adagrad(rows, start, eta / n, i, 0.1, count_from=1)[0],
    # These read or change coordinates outside the drawn row, so they must not be confined to it.
    "stochastic adam": opt.adam(opt.sampled_gradient(rows, i), start, eta, 0.9, 0.99, 0.1)[0],
    "sgd with decay": opt.sgd(lambda x, j: rows(x, j) + x, start, eta, i),
    "sgd scaled by the point": opt.sgd(lambda x, j: rows(x, j) / (1 + x @ x), start, eta, i),
}


def variables(density, lanes=slice(None)):
    rng = np.random.default_rng(1)
    matrices = rng.standard_normal((4, 30, LANES)) * (rng.random((4, 30, LANES)) < density)
    arrays = {"A": matrices, "b": rng.standard_normal((4, LANES)), "eta": np.array([0.01, 0.02, 0.03])}
    return {"n": 4, "d": 30} | {name: array[..., lanes] for name, array in arrays.items()}


def generators():
    return [np.random.default_rng(lane) for lane in range(LANES)]


@pytest.mark.parametrize("density", [1, 0.12])
@pytest.mark.parametrize("name", RUNS)
def test_it_agrees_with_the_evaluator(name, density):
    x = RUNS[name]
    rollout = Rollout(x, variables(density), generators())
    rollout.advance(STEPS)
    for lane, generator in enumerate(generators()):
        sequences = {term.name: term for term in walk(x) if isinstance(term, Recurrence)}
        evaluator = Evaluator(Floats(), sequences, variables(density, slice(lane, lane + 1)))
        evaluator.run = Run(generator.integers(4, size=STEPS).tolist(), 10**12)
        with evaluator.arithmetic.active():
            expected = evaluator.value(x[STEPS])
        assert expected.fault is None
        np.testing.assert_allclose(rollout["x"][:, lane], expected.data[:, 0], rtol=1e-11)


@pytest.mark.parametrize("density", [1, 0.12])
@pytest.mark.parametrize("name", ["stochastic adagrad", "window", "whole past"])
def test_a_lane_runs_the_same_when_others_leave(name, density):
    whole, cut = (Rollout(RUNS[name], variables(density), generators()) for _ in range(2))
    whole.advance(1100)
    cut.advance(7)
    cut.keep(np.array([False, True, True]))
    cut.advance(1093)
    np.testing.assert_allclose(cut["x"], whole["x"][:, 1:], rtol=1e-9)


@pytest.mark.parametrize("name", ["stochastic adagrad", "window", "whole past"])
def test_memory_does_not_grow_with_the_steps(name):
    rollout = Rollout(RUNS[name], variables(1), generators())
    tracemalloc.start()
    try:
        rollout.advance(50)
        early = tracemalloc.get_traced_memory()[0]
        rollout.advance(1200)
        late = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert late - early < 20 * rollout["x"].nbytes


@pytest.mark.parametrize(
    "x",
    [
        opt.full_matrix_adagrad(g, start, eta, 1)[0],
        opt.minibatch_descent(rows, start, eta, n, 2),
        opt.gradient_descent(lambda x, t: i[t] * x, start, eta),
        lm.sequence("x", start=[start, start], next=lambda x, t: x[t - 1]),
        lm.sequence("x", start=start, next=lambda x, t: x[t] / 2 + x[lm.max(0, t - 1)]),
    ],
)
def test_what_it_cannot_run_is_refused(x):
    with pytest.raises(lm.ClaimError, match="a long run"):
        Rollout(x, variables(1), generators())
