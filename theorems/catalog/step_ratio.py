"""Theorem 5.4.3: Adagrad's step against that of gradient descent, in one coordinate."""

from __future__ import annotations

from .. import vocabulary as lm
from ..claim import Claim
from ..optimisers import adagrad, gradient_descent
from .setting import THESIS, A, b, c, d, eps, eta, g, k, no_zero_in_c, origin, underdetermined

delta, i = lm.positive("delta"), lm.natural("i")
x, _ = adagrad(g, origin, eta, eps)
y = gradient_descent(g, origin, eta, name="y")
H = lm.let("H", A.T @ A)
G0 = lm.let("G0", lm.diag(1 / abs(c)))
r = lm.let("r", abs((x[k + 1] - x[k])[i] / (y[k + 1] - y[k])[i]))
theta = lm.let("theta", k * eta * lm.norm(A) * lm.max(lm.norm(c), lm.sqrt(d)) / delta)
low_scale = lm.sqrt(k * (9 * c[i] ** 2 / 4 + eps))
high_scale = lm.sqrt(k * (c[i] ** 2 / 4 + eps))

variables = [A, b, eta, eps, delta, k, i]
common = [underdetermined, i < d, k >= 1, no_zero_in_c, abs(c[i]) >= delta * lm.norm(A[:, i])]
printed = [
    *common,
    lm.norm(lm.eye(d) - eta * H) <= 1,
    lm.norm(lm.eye(d) - eta * G0 @ H) <= 1,
    k <= delta / (2 * eta * lm.norm(A) * lm.norm(c) * lm.max(1, lm.norm(G0))),
]
reading = (
    "k starts at 1, since the bound divides by √k. G₀ is diag(1/|c|), without η, so c has no zero. The "
    "thesis asks for η <= η₁, η₂, two steps at which the two norms are at most 1; a norm is convex in the "
    "step, so that is the same as asking it of η. The second norm is at most 1 only where entries of |c| tie."
)

CLAIMS = [
    Claim(
        "ratio-lower-printed",
        title="The lower bound on the ratio of Adagrad's step to gradient descent's",
        source=f"{THESIS}, Theorem 5.4.3, left side of (5.63)",
        note=f"{reading} The constant 3 should be 1/3.",
        variables=variables,
        given=printed,
        then=3 / low_scale <= r,
        expect="violated",
        corrected="ratio-bounds",
    ),
    Claim(
        "ratio-upper-printed",
        title="The upper bound on the ratio of Adagrad's step to gradient descent's",
        source=f"{THESIS}, Theorem 5.4.3, right side of (5.63)",
        note=reading,
        variables=variables,
        given=printed,
        then=r <= 3 / high_scale,
    ),
    Claim(
        "ratio-bounds",
        title="The ratio of the two steps, corrected and sharpened",
        source=f"{THESIS}, Theorem 5.4.3, corrected",
        note="The lower constant is 1/3, and the condition on η₂ is dropped. θ <= 1/2 allows every step k "
        "that the printed window does. The second pair of bounds closes in on r as η falls.",
        variables=variables,
        given=[*common, eta * lm.norm(A) ** 2 <= 2, theta <= 0.5],
        then=[
            1 / (3 * low_scale) <= r,
            r <= 3 / high_scale,
            (1 - theta) / (1 + theta) ** 2 <= (scaled := r * lm.sqrt((k + 1) * c[i] ** 2 + k * eps)),
            scaled <= (1 + theta) / (1 - theta) ** 2,
        ],
    ),
]
