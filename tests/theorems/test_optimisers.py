"""Each optimiser against its published formula, written out here in mpmath, at 50 digits."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from mpmath import mp

import lemmata as lm
from lemmata.numerics import Evaluator, Precise, Run
from lemmata.theorems import Recurrence, walk

opt = lm.optimisers
STEPS = 7
ROWS, TARGETS, START = [[1, 2, -1], [3, -1, 2], [0, 1, 4], [2, 2, 1], [-1, 0, 3]], [1, -2, 3, 1, 2], [1, 0, -1]
DRAWS = [3, 0, 4, 4, 1, 2, 0, 1, 3, 2, 2, 4, 0, 1]
A, b, x0, i = lm.array(ROWS), lm.array(TARGETS), lm.array(START), lm.uniform("i", 5)
g, rows = opt.least_squares_gradient(A, b), opt.row_gradient(A, b)
G = [[2, 1, 0], [1, 3, 0], [0, 0, 1]]
ETA, EPS, BETA, BETA2 = Fraction(1, 50), Fraction(1, 7), Fraction(4, 5), Fraction(19, 20)


def falling(t):
    return ETA / lm.sqrt(t + 1)


def box(y):
    return lm.min(lm.max(y, -0.95), 0.5)


def ours(x):
    arithmetic = Precise(50)
    with arithmetic.active():
        evaluator = Evaluator(arithmetic, {r.name: r for r in walk(x) if isinstance(r, Recurrence)}, {})
        evaluator.run = Run(DRAWS, 10**12)
        value = evaluator.value(x[STEPS])
    return None if value.fault is not None else value.data[..., 0]


def numbers(x):
    return np.vectorize(lambda v: mp.mpf(Fraction(v).numerator) / Fraction(v).denominator, otypes=[object])(x)


def root(x):
    return np.array([mp.sqrt(v) for v in x])


def published(name):
    """The thesis counts its steps from 1 in chapter 4, and so does this."""
    M, y, x = numbers(ROWS), numbers(TARGETS), numbers(START)
    eta, eps, beta, beta2 = numbers([ETA, EPS, BETA, BETA2])
    m, v, u, S, past = 0 * x, 0 * x, 0 * x, mp.zeros(3), []

    def mean(samples):
        return sum((M[j] @ x - y[j]) * M[j] for j in samples) / len(samples)

    def clipped(z):
        return np.clip(z, mp.mpf(-19) / 20, mp.mpf(1) / 2)

    for t in range(1, STEPS + 1):
        grad = mean([DRAWS[t - 1]]) if name.startswith("stochastic") else M.T @ (M @ x - y)
        past.append(grad**2)
        first = beta * mp.mpf(2) ** (1 - t) if "decay" in name else beta
        m, v = first * m + (1 - first) * grad, beta2 * v + (1 - beta2) * grad**2
        S += mp.matrix(np.outer(grad, grad).tolist())
        values, Q = mp.eigsy(S + eps * mp.eye(3))
        H = Q * mp.diag([*map(mp.sqrt, values)]) * Q.T
        adam = m / (1 - beta**t) / root(v / (1 - beta2**t) + eps)
        move = {
            "descent": eta * grad,
            "falling": eta / mp.sqrt(t) * grad,
            "projected online": x - clipped(x - eta / mp.sqrt(t) * mean([(t - 1) % 5])),
            "preconditioned": eta * numbers(G) @ grad,
            "momentum": eta * m,
            "stochastic descent": eta * grad,
            "random batches": eta * mean(DRAWS[2 * t - 2 : 2 * t]),
            "batches": eta * mean([[0, 1], [2, 3], [4]][(t - 1) % 3]),
            "adagrad, k eps": eta * grad / root(sum(past) + (t - 1) * eps) if all(sum(past)) else None,
            "adagrad, (k + 1) eps": eta * grad / root(sum(past) + t * eps),
            "adagrad, no eps": eta * grad / root(sum(past)) if all(sum(past)) else None,
            "standard adagrad": eta * grad / root(sum(past) + eps),
            "adagrad in a box": x - clipped(x - eta * grad / root(sum(past) + eps)),
            "stochastic adagrad": eta * grad / root(sum(past) + t * eps),
            "full matrix": eta * np.array(list(mp.lu_solve(H, mp.matrix(list(grad))))),
            "diagonal of the root": eta * grad / np.array([H[j, j] for j in range(3)]),
            "rmsprop": eta * grad / root(v + eps),
            "adadelta": root(u + eps) / root(v + eps) * grad,
            "adam": eta * adam,
            "adam with decay": eta / mp.sqrt(t) * adam,
            "variant": eta * grad / (sum(past[-3:]) + eps) ** 2,
            "variant, no eps": eta * grad / sum(past[-3:]) ** 2 if all(sum(past)) else None,
            "variant, whole past": eta * grad / (sum(past) + eps) ** 2,
        }[name]
        x, u = x - move, beta2 * u + (1 - beta2) * move**2
    return x


OURS = {
    "descent": lambda: opt.gradient_descent(g, x0, ETA),
    "falling": lambda: opt.subgradient_descent(g, x0, falling),
    "projected online": lambda: opt.online_descent(lambda x, t: rows(x, t % 5), x0, falling, onto=box),
    "preconditioned": lambda: opt.preconditioned_descent(g, x0, ETA, G),
    "momentum": lambda: opt.momentum(g, x0, ETA, BETA)[0],
    "stochastic descent": lambda: opt.sgd(rows, x0, ETA, i),
    "random batches": lambda: opt.sgd(rows, x0, ETA, i, size=2),
    "batches": lambda: opt.minibatch_descent(rows, x0, ETA, 5, 2),
    "adagrad, k eps": lambda: opt.adagrad(g, x0, ETA, EPS)[0],
    "adagrad, (k + 1) eps": lambda: opt.adagrad(g, x0, ETA, EPS, count_from=1)[0],
    "adagrad, no eps": lambda: opt.adagrad(g, x0, ETA)[0],
    "standard adagrad": lambda: opt.standard_adagrad(g, x0, ETA, EPS)[0],
    "adagrad in a box": lambda: opt.standard_adagrad(g, x0, ETA, EPS, onto=box)[0],
    "stochastic adagrad": lambda: opt.stochastic_adagrad(rows, x0, ETA, i, EPS, count_from=1)[0],
    "full matrix": lambda: opt.full_matrix_adagrad(g, x0, ETA, EPS)[0],
    "diagonal of the root": lambda: opt.full_matrix_adagrad(g, x0, ETA, EPS, diagonal=True)[0],
    "rmsprop": lambda: opt.rmsprop(g, x0, ETA, BETA2, EPS)[0],
    "adadelta": lambda: opt.adadelta(g, x0, BETA2, EPS)[0],
    "adam": lambda: opt.adam(g, x0, ETA, BETA, BETA2, EPS)[0],
    "adam with decay": lambda: opt.adam(g, x0, falling, BETA, BETA2, EPS, decay=0.5)[0],
    "variant": lambda: opt.windowed_variant(g, x0, ETA, 2, eps=EPS),
    "variant, no eps": lambda: opt.windowed_variant(g, x0, ETA, 2),
    "variant, whole past": lambda: opt.windowed_variant(g, x0, ETA, None, eps=EPS),
}


@pytest.mark.parametrize("name", OURS)
def test_an_optimiser_follows_its_formula(name):
    found = ours(OURS[name]())
    with mpmath.workdps(70):
        assert max(abs(found - published(name))) < mp.mpf(10) ** -48
        assert max(abs(found - numbers(START))) > 1e-9


def test_a_coordinate_with_no_gradient_has_no_value_unless_it_may_rest():
    flat, origin = opt.least_squares_gradient(lm.array([[1, 0]]), lm.array([1])), lm.zeros(2)
    for make in (
        lambda **more: opt.adagrad(flat, origin, ETA, EPS, **more),
        lambda **more: opt.rmsprop(flat, origin, ETA, BETA, **more),
        lambda **more: opt.adam(flat, origin, ETA, BETA, BETA2, **more),
    ):
        assert ours(make()[0]) is None
        moved, rested = ours(make(rest_at_zero=True)[0])
        assert moved > 0 == rested


d, L, k = lm.size("d"), lm.positive("L"), lm.natural("k")
f, start, C = lm.smooth_convex("f", d, L), lm.vector("x0", d), lm.indicator("C", d)
losses, given, h = lm.sequence(f), lm.sequence(lm.vector("g", d)), lm.sequence(lm.positive("h"))


@pytest.mark.parametrize(
    ("gradient", "eta", "onto", "text"),
    [
        (f, 1 / L, None, "x[t] - 1/L*grad(f, x[t])"),
        (losses, h, C, "proj(C, x[t] - h[t]*grad(f[t], x[t]))"),
        (given, lambda t: 1 / (t + 1), None, "x[t] - 1/(t + 1)*g[t]"),
        (opt.sampled_gradient(losses, i), 2, None, "x[t] - 2*grad(f[i[t]], x[t])"),
        (lm.let("p", lambda y: 2 * y), 2, None, "x[t] - 2*p(x[t])"),
        (lm.let("q", lambda y, j: j * y), 2, None, "x[t] - 2*q(x[t], t)"),
    ],
)
def test_the_ways_to_give_a_gradient_and_a_step_size(gradient, eta, onto, text):
    x = opt.gradient_descent(gradient, start, eta, onto=onto)
    assert [str(part.next) for part in x.parts if isinstance(part, Recurrence)] == [text]


@pytest.mark.parametrize("gradient", [f, losses, given, opt.sampled_gradient(losses, i, 2)])
def test_every_optimiser_states_claims_about_abstract_gradients(gradient):
    runs = [
        opt.momentum(gradient, start, h, 0.9, onto=C)[0],
        opt.adagrad(gradient, start, falling, 1)[0],
        opt.full_matrix_adagrad(gradient, start, falling, 1)[0],
        opt.rmsprop(gradient, start, h, 0.9)[0],
        opt.adadelta(gradient, start, 0.9, 1)[0],
        opt.adam(gradient, start, falling, 0.9, 0.99, decay=0.5)[0],
        opt.windowed_variant(gradient, start, h, 3),
    ]
    claims = [lm.Claim(f"c{j}", then=lm.E(lm.norm(x[k])) >= 0) for j, x in enumerate(runs)]
    assert [claim.statement for claim in lm.loads(lm.dumps(claims))] == [claim.statement for claim in claims]


def test_a_rate_of_gradient_descent_is_decided_both_ways():
    x, least = opt.gradient_descent(f, start, 1 / L), lm.argmin(f)
    claims = [lm.Claim("rate", then=f(x[2]) - f(least) <= L * lm.norm(start - least) ** 2 / c) for c in (10, 11)]
    assert [lm.check(claim, effort="quick").verdict for claim in claims] == ["proved", "violated"]


def test_an_adaptive_projection_is_given_the_metric():
    x, _ = opt.standard_adagrad(given, start, 1, 2, onto=lambda y, H: y / H)
    following = next(part.next for part in x.parts if isinstance(part, Recurrence))
    assert str(following) == "(x[t] - 1*g[t]/sqrt(s[t + 1] + 2))/sqrt(s[t + 1] + 2)"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: opt.gradient_descent(start, start, 1), "is not a gradient"),
        (lambda: opt.gradient_descent(lambda x: f(x), start, 1), "needs the shape of the point"),
        (lambda: opt.gradient_descent(lambda x, t, z: x, start, 1), "one argument or two"),
        (lambda: opt.gradient_descent(f, start, lambda x, t: 1), "takes the step alone"),
        (lambda: opt.adagrad(f, start, 1, onto=C), "projects in its own norm"),
        (lambda: opt.sgd(losses, start, 1, h), "does not give an index"),
        (lambda: opt.sgd(f, start, 1, i), "is the same for every sample"),
        (lambda: opt.minibatch_descent(g, x0, 1, 5, 2), "is the same for every sample"),
        (lambda: opt.full_matrix_adagrad(lambda x: x, 1, 1), "needs a vector"),
    ],
)
def test_slips_are_refused(make, message):
    with pytest.raises(lm.ClaimError, match=message):
        make()
