"""Theorem 5.4.3: Adagrad's step against that of gradient descent, in one coordinate."""

from __future__ import annotations

from typing import Any

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import adagrad, gradient_descent
from .setting import STEP, THESIS, A, b, c, d, eps, eta, g, k, no_zero_in_c, origin, underdetermined

delta, i = lm.positive("delta"), lm.natural("i")
x, s = adagrad(g, origin, eta, eps)
y = gradient_descent(g, origin, eta, name="y")
H = lm.let("H", A.T @ A)
G0 = lm.let("G0", lm.diag(1 / abs(c)))
r = lm.let("r", abs((x[k + 1] - x[k])[i] / (y[k + 1] - y[k])[i]))
theta = lm.let("theta", k * eta * lm.norm(A) * lm.max(lm.norm(c), lm.sqrt(d)) / delta)
low_scale = lm.sqrt(k * (9 * c[i] ** 2 / 4 + eps))
high_scale = lm.sqrt(k * (c[i] ** 2 / 4 + eps))

variables = [A, b, eta, eps, delta, k, i]
common = [underdetermined, i < d, k >= 1, no_zero_in_c, abs(c[i]) >= delta * lm.norm(A[:, i])]
short_step = [lm.norm(lm.eye(d) - eta * H) <= 1, lm.norm(lm.eye(d) - eta * G0 @ H) <= 1]
printed = [*common, *short_step, k <= delta / (2 * eta * lm.norm(A) * lm.norm(c) * lm.max(1, lm.norm(G0)))]
reading = (
    "k starts at 1, since the bound divides by √k. G₀ is diag(1/|c|), without η, so c has no zero. The "
    "thesis asks for η <= η₁, η₂, two steps at which the two norms are at most 1; a norm is convex in the "
    "step, so that is the same as asking it of η. The second norm is at most 1 only where entries of |c| tie."
)

# The proof of the corrected theorem, in pieces. u and w stand for the two gradients in coordinate i.
z, ci, u, w, S = lm.vector("z", d), lm.real("ci"), lm.real("u"), lm.real("w"), lm.real("S")
tau, ratio = lm.nonnegative("theta"), lm.real("r")
step_of_proof = f"{THESIS}, in the corrected proof of Theorem 5.4.3"


def near(gradient: Term, start: Term, share: Any) -> Term:
    close: Term = abs(gradient + start) <= share * abs(start)
    return close


def sum_bounds(total: Term, start: Term, share: Any, count: Term) -> list[Term]:
    """On the sum of `count` squared gradients, of which the first is exact and the others near it."""
    return [
        (1 + (count - 1) * (1 - share) ** 2) * start**2 <= total,
        total <= (1 + (count - 1) * (1 + share) ** 2) * start**2,
    ]


def ratio_bounds(r: Any, start: Any, share: Any) -> list[Term]:
    scaled = r * lm.sqrt((k + 1) * start**2 + k * eps)
    return [
        1 / (3 * lm.sqrt(k * (9 * start**2 / 4 + eps))) <= r,
        r <= 3 / lm.sqrt(k * (start**2 / 4 + eps)),
        (1 - share) / (1 + share) ** 2 <= scaled,
        scaled <= (1 + share) / (1 - share) ** 2,
    ]


LEMMAS = [
    Claim(
        "adagrad-drift",
        title="An Adagrad step moves each coordinate by at most η",
        source=step_of_proof,
        tags=STEP,
        note="The sum under the root includes the square of the gradient that it divides.",
        variables=[A, b, eta, eps, k],
        given=[no_zero_in_c],
        then=lm.norm(x[k]) <= k * eta * lm.sqrt(d),
        proof={"steps": "x[k]**2 <= (k*eta)**2"},
    ),
    Claim(
        "descent-drift",
        title="A step of gradient descent is no longer than the first",
        source=step_of_proof,
        tags=STEP,
        note="A step multiplies the gradient by I − ηAᵀA, whose norm is at most 1.",
        variables=[A, b, eta, k],
        given=[eta * lm.norm(A) ** 2 <= 2],
        then=lm.norm(y[k]) <= k * eta * lm.norm(c),
        proof={"invariant": lambda t: lm.norm(g(y[t])) <= lm.norm(c)},
    ),
    Claim(
        "gradient-near-start",
        title="Near the start, a coordinate of the gradient is near its first value",
        source=step_of_proof,
        tags=STEP,
        note="z stands for an iterate of either method.",
        variables=[A, b, z, delta, tau, i],
        given=[i < d, abs(c[i]) >= delta * lm.norm(A[:, i]), lm.norm(A) * lm.norm(z) <= tau * delta],
        then=near(g(z)[i], c[i], tau),
        proof={"steps": abs(A[:, i] @ (A @ z)) <= lm.norm(A[:, i]) * lm.norm(A @ z)},
    ),
    Claim(
        "adagrad-sum-bounds",
        title="Adagrad's sum of squares, while the gradients stay near the first",
        source=step_of_proof,
        tags=STEP,
        note="The first gradient is −c exactly.",
        variables=[A, b, eta, eps, tau, k, i],
        given=[i < d, k >= 1, no_zero_in_c, tau <= 1, lm.all(lambda j: near(g(x[j])[i], c[i], tau), 0, k + 1)],
        then=sum_bounds(s[k][i], c[i], tau, k),
    ),
    Claim(
        "ratio-core",
        title="The scalar core of the ratio bound",
        source=step_of_proof,
        tags=STEP,
        note="u and w are the gradients of Adagrad and of gradient descent in one coordinate, and S is Adagrad's sum "
        "of the earlier squares.",
        variables=[ci, u, w, S, ratio, tau, eps, k],
        given=[
            *(k >= 1, tau <= 0.5, lm.ne(ci, 0), near(u, ci, tau), near(w, ci, tau), *sum_bounds(S, ci, tau, k)),
            lm.eq(ratio, abs(u / w) / lm.sqrt(S + u**2 + k * eps)),
        ],
        then=ratio_bounds(ratio, ci, tau),
        proof={
            "steps": [
                *(abs(u / w) <= (1 + tau) / (1 - tau), abs(u / w) >= (1 - tau) / (1 + tau)),
                *sum_bounds(S + u**2, ci, tau, k + 1),
                (1 - tau) * (exact := lm.sqrt((k + 1) * ci**2 + k * eps)) <= (root := lm.sqrt(S + u**2 + k * eps)),
                root <= (1 + tau) * exact,
                lm.sqrt(k * (ci**2 / 4 + eps)) <= root,
            ]
        },
    ),
]

WINDOW = Claim(
    "ratio-window",
    title="The printed hypotheses imply the corrected ones",
    source=step_of_proof,
    tags=STEP,
    note="No entry of c is below 1/‖G₀‖, so ‖c‖·‖G₀‖ is at least √d.",
    variables=[A, b, eta, delta, k, i],
    given=printed,
    then=[eta * lm.norm(A) ** 2 <= 2, theta <= 0.5],
    proof={
        "steps": [
            "norm(eta*H) <= 2",
            "eta*norm(A)**2 <= 2",
            "1/abs(c) <= norm(G0)",
            "c**2*norm(G0)**2 >= 1",
            "norm(c)**2*norm(G0)**2 >= d",
            "max(norm(c), sqrt(d)) <= norm(c)*max(1, norm(G0))",
        ]
    },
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
        proof={"lemmas": ["ratio-window", "ratio-bounds"]},
    ),
    Claim(
        "ratio-bounds",
        title="The ratio of the two steps, corrected and sharpened",
        source=f"{THESIS}, Theorem 5.4.3, corrected",
        note="The lower constant is 1/3, and the condition on η₂ is dropped. θ <= 1/2 allows every step k "
        "that the printed window does. The second pair of bounds closes in on r as η falls.",
        variables=variables,
        given=[*common, eta * lm.norm(A) ** 2 <= 2, theta <= 0.5],
        then=ratio_bounds(r, c[i], theta),
        proof={
            "lemmas": LEMMAS,
            "invariant": [lambda t: lm.norm(x[t]) <= t * eta * lm.sqrt(d), lambda t: near(g(x[t])[i], c[i], theta)],
            "steps": [near(g(y[k])[i], c[i], theta), *sum_bounds(s[k][i], c[i], theta, k)],
        },
    ),
    *LEMMAS,
    WINDOW,
]
