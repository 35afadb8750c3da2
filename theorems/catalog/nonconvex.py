"""Theorem 5.3.7, quoted from Défossez et al.: Adagrad on a smooth function that need not be convex."""

from __future__ import annotations

from typing import Any

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import standard_adagrad
from .setting import THESIS, d, eps

L, R, alpha, beta = map(lm.positive, ("L", "R", "alpha", "beta"))
N, x0, f = lm.natural("N"), lm.vector("x0", d), lm.smooth("f", d, L)
weight = lm.let("weight", lambda j: 1 - beta ** (N - j))


def rate(gap: Term, d: Any) -> Any:
    bound = 2 * R * gap / (alpha * lm.sqrt(N))
    return bound + (4 * d * R**2 + alpha * d * R * L) * lm.log(1 + N * R**2 / eps) / lm.sqrt(N)


x, _ = standard_adagrad(f, x0, alpha, eps)
exact_mean = lm.sum(lambda j: weight(j) * lm.norm(lm.grad(f, x[j])) ** 2, 0, N) / lm.sum(lambda j: weight(j), 0, N)

# One Huber function of one variable, with slope at most R − √ε, and the run on which the noise is always z.
y0, z, rare = lm.real("x0"), lm.real("z"), lm.positive("rare")
top = lm.let("top", R - lm.sqrt(eps))
slope = lm.let("slope", lambda v: lm.min(lm.max(L * v, -top), top))
y, _ = standard_adagrad(lambda v: slope(v) + z, y0, alpha, eps)
least = lm.min(lambda j: slope(y[j]) ** 2, 0, N)

CLAIMS = [
    Claim(
        "adagrad-nonconvex-rate",
        title="Adagrad's mean squared gradient falls like log N/√N",
        source=f"{THESIS}, Theorem 5.3.7",
        note="The main reading follows the prose, which bounds the gradients that Adagrad is given. It has the fixed "
        "ε of (4.20), the weights of (5.47), and a function that attains its minimum. The gradients are exact: the "
        "bound says nothing before hundreds of steps, and an expectation over so many draws cannot be summed.",
        variables=[L, f, x0, alpha, beta, eps, R, N],
        given=[N >= 1, beta < 1, lm.all(lambda j: lm.norm(lm.grad(f, x[j]), lm.inf) <= R - lm.sqrt(eps), 0, N)],
        then=exact_mean <= rate(f(x0) - f(lm.argmin(f)), d),
    ),
    Claim(
        "adagrad-nonconvex-rate-literal",
        title="The same bound, when only the true gradient is bounded",
        source=f"{THESIS}, Theorem 5.3.7, by the formula (5.48)",
        note="The other reading: (5.48) bounds ∇F, and so leaves the noise free. F is a Huber function, and the noise "
        "is z but for a rare value that makes its mean 0. The left side counts only the run in which the rare value "
        "never comes, at its best step, so it is at most the theorem's. A failure takes thousands of steps.",
        variables=[L, y0, z, rare, alpha, eps, R, N],
        given=[N >= 1, rare < 1, top > 0],
        then=(1 - rare) ** N * least <= rate(slope(y0) * (y0 - slope(y0) / (2 * L)), 1),
        example={"L": 1, "x0": 1, "z": -2, "rare": "1e-6", "alpha": "1/4", "eps": "0.01", "R": "1.1", "N": 6000},
        expect="violated",
        corrected="adagrad-nonconvex-rate",
    ),
]
