"""The tables as a researcher would script them: a numpy loop for each run, and cvxpy with its default solver.

It takes the instances and the settings from lemmata, and nothing else, so it is also a second opinion on the numbers.
It computes only the printed cells.
"""

from collections import deque
from functools import cache

import cvxpy as cp
import numpy as np

from lemmata.checks.experiments import METHODS, shah, thesis


def least_norm(A, b, p):
    if p == 2:
        return np.linalg.lstsq(A, b)[0]
    x = cp.Variable(A.shape[1])
    cp.Problem(cp.Minimize(cp.norm(x, p)), [A @ x == b]).solve()
    return x.value


def _done(A, b, x, stop):
    return stop.tolerance is not None and np.linalg.norm(A @ x - b) <= stop.tolerance * np.linalg.norm(b)


def adagrad(A, b, eta, eps, stop):
    x, s = np.zeros((2, A.shape[1]))
    for k in range(1, stop.steps + 1):
        g = A.T @ (A @ x - b)
        s += g * g
        x -= eta * g / np.sqrt(s + k * eps)
        if k % stop.every == 0 and _done(A, b, x, stop):
            break
    return x


def stochastic_adagrad(A, b, eta, eps, stop, generator):
    x, s = np.zeros((2, A.shape[1]))
    for k, i in enumerate(generator.integers(len(b), size=stop.steps).tolist(), 1):
        row = A[i]
        g = (row @ x - b[i]) * row
        s += g * g
        x -= eta * g / np.sqrt(s + k * eps)
        if k % stop.every == 0 and _done(A, b, x, stop):
            break
    return x


def thesis_run(table, eta, generator):
    whole, targets = table.instance(generator)
    A, b = whole[: table.n], targets[: table.n]
    eps, stop = table.eps, table.stochastic
    if isinstance(table, thesis.Spikes):
        eps, stop = table.stochastic_eps, table.slow if eta == min(table.settings) else stop
    solutions = [least_norm(A, b, p) for p in (2, 1, "inf")]
    solutions += [
        adagrad(A, b, eta, table.eps, table.full),
        stochastic_adagrad(A, b, eta / len(b), eps, stop, generator),
    ]
    found = {}
    for method, x in zip(METHODS, solutions, strict=True):
        found[method, "LSM"] = np.linalg.norm(x) / np.linalg.norm(x, 1)
        found[method, "residual"] = np.linalg.norm(whole @ x - targets) / np.linalg.norm(targets)
    return {key: value for key, value in found.items() if key[1] in table.measures}


def descent(X, y, eta, table):
    w = np.zeros(X.shape[1])
    for k in range(1, table.descent.steps + 1):
        w -= eta * (X.T @ (X @ w - y))
        if k % table.descent.every == 0 and _done(X, y, w, table.descent):
            break
    return w


def variant(X, y, eta, table):
    w, window = np.zeros(X.shape[1]), deque(maxlen=table.window + 1)
    for _ in range(table.adaptive.steps):
        g = X.T @ (X @ w - y)
        window.append(g * g)
        w -= eta * g / (sum(window) + table.eps) ** 2
    return w


def adam(X, y, eta, table):
    w, m, v = np.zeros((3, X.shape[1]))
    for k in range(1, table.adaptive.steps + 1):
        g = X.T @ (X @ w - y)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        w -= eta / (1 - 0.9**k) * m / np.sqrt(v / (1 - 0.999**k) + table.eps)
    return w


def shah_runs(table, setting, generators):
    """It too trains only once for each count of positive examples. Without that it takes tens of times longer."""
    n, margin = setting[0], 1 / setting[1]

    @cache
    def trained(count):
        X, y = shah.training_set(n, count, margin)
        eta = 1 / np.linalg.norm(X, 2) ** 2
        return np.array([method(X, y, eta, table)[:3] for method in (descent, variant, adam)])

    runs = []
    for generator in generators:
        runs.append(found := {})
        for chance, (counts, positives) in zip(shah.CHANCES, table.drawn(n, generator), strict=True):
            labels = np.where(positives, margin, -margin)
            right = sum(y * (trained(count) @ [y, 1, 1]) > 0 for count, y in zip(counts, labels, strict=True))
            found |= {(f"{method}, {chance}", "accuracy"): x for method, x in zip(shah.METHODS, right, strict=True)}
    return runs


def run(table, setting, generators):
    if isinstance(table, shah.Shah):
        runs = shah_runs(table, setting, generators)
    else:
        runs = [thesis_run(table, setting, generator) for generator in generators]
    return {key: np.array([found[key] for found in runs]) for key in runs[0]}
