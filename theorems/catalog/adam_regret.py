"""Theorem 4.4.1 of the thesis and its corollary, quoted from Kingma and Ba: the regret of Adam."""

from __future__ import annotations

from typing import Any

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import adam
from .diagonal_metrics import clipped
from .online import T, counted, f, regret, u
from .setting import THESIS, d, eta, origin

eps = lm.nonnegative("eps")
G, D = lm.positive("G"), lm.positive("D")
beta1, beta2, decay = lm.nonnegative("beta1"), lm.positive("beta2"), lm.positive("decay")
losses = lm.sequence(lm.lipschitz_convex("f", d, G))
gamma = lm.let("gamma", beta1**2 / lm.sqrt(beta2))
x, _, v = adam(losses, origin, lambda t: eta / lm.sqrt(t + 1), beta1, beta2, eps, decay=decay)
spread = lm.let("spread", lm.max(u, lm.max(lambda j: x[j], 0, T)) - lm.min(u, lm.min(lambda j: x[j], 0, T)))
adam_variables = [G, losses, u, eta, beta1, beta2, decay, eps, D, T]
adam_hypotheses = [
    *(T > 1, beta1 < 1, beta2 < 1, gamma < 1, decay < 1),
    lm.eq(lm.sum(lambda j: lm.grad(losses[j], u), 0, T), 0),
    lm.norm(spread) <= D,
]
adam_reading = (
    f"{counted} u minimises the total loss. The thesis does not ask that it lie within D of the iterates, but that "
    "is granted. G and D serve for both norms, and decay is λ."
)


def adam_bound(moments: Term, gradients: Term) -> Term:
    first = D**2 / (2 * eta * (1 - beta1)) * moments
    second = eta * (1 + beta1) * G / ((1 - beta1) * lm.sqrt(1 - beta2) * (1 - gamma) ** 2) * gradients
    bound: Term = first + second + d * D**2 * G * lm.sqrt(1 - beta2) / (2 * eta * (1 - beta1) * (1 - gamma) ** 2)
    return bound


def drifting(rounds: int) -> dict[str, Any]:
    """One steep loss and two mild ones in turn. Adam all but forgets the steep one, and moves the wrong way."""
    huber = {"family": "huber", "curvature": "[16, 4, 4]", "width": "[1/4, 1/4, 1/4]", "centre": "[[-1], [1], [1]]"}
    numbers = {"eta": "1/2", "beta1": 0, "beta2": "1/100", "decay": "1/10", "eps": 0, "G": 4, "D": "5/2"}
    return {"f": huber, "u": "[-7/8]", "T": rounds, **numbers}


x_plain, _, v_plain = adam(f, origin, lambda t: eta / lm.sqrt(t + 1), 0, beta2, eps, onto=lambda y: clipped(y, D))
scale = lm.sequence(
    "scale", start=origin, next=lambda _, t: lm.sqrt(t + 1) * lm.sqrt(v_plain[t + 1] / (1 - beta2 ** (t + 1)) + eps)
)
squares = lm.sum(lambda j: lm.sum(lm.grad(f[j], x_plain[j]) ** 2 / scale[j + 1]), 0, T)

CLAIMS = [
    Claim(
        "adam-regret-printed",
        title="Adam's regret bound",
        source=f"{THESIS}, Theorem 4.4.1",
        note=f"{adam_reading} The regret can grow in proportion to T, so no other constants would do.",
        variables=adam_variables,
        given=adam_hypotheses,
        then=regret(losses, x)
        <= adam_bound(
            lm.sum(lm.sqrt(T * v[T] / (1 - beta2**T))),
            lm.sum(lm.sqrt(lm.sum(lambda j: lm.grad(losses[j], x[j]) ** 2, 0, T))),
        ),
        example=drifting(300),
        expect="violated",
        corrected="adam-regret",
    ),
    Claim(
        "adam-average-regret-printed",
        title="Adam's regret grows no faster than √T",
        source=f"{THESIS}, Corollary 4.4.1.1",
        note=f"{adam_reading} (4.38) says that the regret is bounded, and is read as the weaker R(T)/T = O(1/√T) that "
        "it stands for. No finite run refutes an O, so its constant is the theorem's, with G for each gradient.",
        variables=adam_variables,
        given=adam_hypotheses,
        then=regret(losses, x) <= adam_bound(d * G * lm.sqrt(T), d * G * lm.sqrt(T)),
        example=drifting(900),
        expect="violated",
        corrected="adam-regret",
    ),
    Claim(
        "adam-regret",
        title="Adam's regret, along a run whose rates do not rise",
        source=f"{THESIS}, Theorem 4.4.1, corrected",
        note=f"{counted} The proof needs η/scale not to rise in any coordinate, which Adam does not ensure. This is "
        "the bound under that hypothesis, without momentum, on the box from 0 to D. It is the sum of "
        "diagonal-round over the rounds.",
        variables=[f, u, eta, beta2, eps, D, T],
        given=[*(beta2 < 1, eps > 0, u >= 0, u <= D), lm.all(lambda j: scale[j] <= scale[j + 1], 0, T)],
        then=regret(f, x_plain) <= D**2 / (2 * eta) * lm.sum(scale[T]) + eta / 2 * squares,
    ),
]
