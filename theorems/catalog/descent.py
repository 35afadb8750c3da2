"""Sections 3.2.1 and 3.2.4 of the thesis: gradient descent and subgradient descent, over whole classes."""

from __future__ import annotations

from typing import Any

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import gradient_descent, subgradient_descent
from .setting import STEP, THESIS, d, eta, k

L, alpha, share = map(lm.positive, ("L", "alpha", "share"))
x0, y, z, T = lm.vector("x0", d), lm.vector("y", d), lm.vector("z", d), lm.natural("T")
convex, smooth = lm.convex("f", d), lm.smooth("f", d, L)
smooth_convex, lipschitz = lm.smooth_convex("f", d, L), lm.lipschitz_convex("f", d, L)
strong, smooth_strong = lm.strongly_convex("f", d, alpha), lm.smooth_strongly_convex("f", d, alpha, L)
attained = "The minimum is taken to be attained."


def best(f: Term) -> Term:
    minimiser: Term = lm.let("x_star", lm.argmin(f))
    return minimiser


def decrease(f: Term, gain: Any) -> Any:
    return f(y - eta * lm.grad(f, y)) <= f(y) - gain * lm.norm(lm.grad(f, y)) ** 2


def convex_rate(f: Term) -> Any:
    x = gradient_descent(f, x0, eta)
    return f(x[k]) - f(best(f)) <= lm.norm(x0 - best(f)) ** 2 / (2 * eta * k)


contracting = gradient_descent(smooth_strong, x0, 1 / L)

rates = lm.sequence(lm.positive("eta"))
x = subgradient_descent(lipschitz, x0, rates)
best_gap = lm.min(lambda j: lipschitz(x[j]), 0, T) - lipschitz(best(lipschitz))
distance, total = lm.norm(x0 - best(lipschitz)) ** 2, 2 * lm.sum(lambda j: rates[j], 0, T)
by_gradients = (distance + lm.sum(lambda j: rates[j] ** 2 * lm.norm(lm.grad(lipschitz, x[j])) ** 2, 0, T)) / total
by_constant = (distance + L**2 * lm.sum(lambda j: rates[j] ** 2, 0, T)) / total

w = subgradient_descent(strong, x0, lambda t: 1 / (alpha * (t + 1)))
mean_gap = lm.sum(lambda j: strong(w[j]) - strong(best(strong)), 0, T) / T
logarithmic = mean_gap <= L**2 * lm.sum(lambda j: 1 / (1 + j), 0, T) / (2 * alpha * T)

CLAIMS = [
    Claim(
        "convex-local-global",
        title="If some point is lower, so is every point on the way to it",
        source=f"{THESIS}, Theorem 3.2.1, as (3.14)",
        note="A neighbourhood cannot be stated, so this is the inequality that puts a lower point in each one.",
        variables=[convex, y, z, share],
        given=[share < 1, convex(z) < convex(y)],
        then=convex(share * y + (1 - share) * z) < convex(y),
    ),
    Claim(
        "fermat",
        title="The gradient vanishes at a minimiser",
        source=f"{THESIS}, Theorem 3.2.2",
        note="For a global minimiser of an L-smooth function, which is the case that the chapter uses.",
        variables=[L, smooth],
        then=lm.eq(lm.grad(smooth, best(smooth)), 0),
    ),
    Claim(
        "gd-convex-rate",
        title="Gradient descent on a smooth convex function converges like 1/k",
        source=f"{THESIS}, Theorem 3.2.4",
        note=f"k starts at 1, since the bound divides by it. {attained}",
        variables=[L, smooth_convex, x0, eta, k],
        given=[eta * L <= 1, k >= 1],
        then=convex_rate(smooth_convex),
    ),
    Claim(
        "gd-step-range-printed",
        title="That rate holds for any step up to L",
        source=f"{THESIS}, the remark after Theorem 3.2.6",
        note="The remark gives (0, L] as the range of steps in Theorem 3.2.4, which has (0, 1/L].",
        variables=[L, smooth_convex, x0, eta, k],
        given=[eta <= L, k >= 1],
        then=convex_rate(smooth_convex),
        expect="violated",
        corrected="gd-convex-rate",
    ),
    Claim(
        "gd-descent-lemma",
        title="A gradient step gains η(1 − Lη/2) times the squared gradient",
        source=f"{THESIS}, (3.21), in the proof of Theorem 3.2.4",
        note="The printed argument uses a Hessian, which need not exist. Neither that nor convexity is assumed here.",
        tags=STEP,
        variables=[L, smooth, y, eta],
        then=decrease(smooth, (1 - L * eta / 2) * eta),
    ),
    Claim(
        "gd-decrease",
        title="A step of at most 1/L gains η/2 times the squared gradient",
        source=f"{THESIS}, (3.22), in the proof of Theorem 3.2.4",
        note="As printed, but convexity is not needed.",
        tags=STEP,
        variables=[L, smooth, y, eta],
        given=[eta * L <= 1],
        then=decrease(smooth, eta / 2),
    ),
    Claim(
        "gd-backtracking-printed",
        title="A short enough step gains η times the squared gradient",
        source=f"{THESIS}, (3.27)",
        note="The test at which backtracking is said to stop. It has lost the 1/2 of (3.16), and on a quadratic no "
        "step meets it.",
        variables=[L, smooth_convex, y, eta],
        given=[eta * L <= 1],
        then=decrease(smooth_convex, eta),
        expect="violated",
        corrected="gd-decrease",
    ),
    Claim(
        "gd-strongly-convex-rate",
        title="With strong convexity, the distance to the minimiser falls geometrically",
        source=f"{THESIS}, Theorem 3.2.5",
        note="As printed.",
        variables=[alpha, L, smooth_strong, x0, k],
        then=lm.norm(contracting[k] - best(smooth_strong)) <= (1 - alpha / L) ** k * lm.norm(x0 - best(smooth_strong)),
    ),
    Claim(
        "subgradient-lipschitz",
        title="A convex function with subgradients of length at most L is L-Lipschitz",
        source=f"{THESIS}, Theorem 3.2.8",
        note="One half of the theorem, in the Euclidean norm. The class is defined by the other.",
        variables=[L, lipschitz, y, z],
        then=lipschitz(y) - lipschitz(z) <= L * lm.norm(y - z),
    ),
    Claim(
        "subgradient-rate",
        title="The best iterate of subgradient descent, for any steps",
        source=f"{THESIS}, Theorem 3.2.9, (3.47)",
        note=f"The steps are taken to be positive. {attained}",
        variables=[L, lipschitz, x0, rates, T],
        given=[T >= 1],
        then=[best_gap <= by_gradients, by_gradients <= by_constant],
    ),
    Claim(
        "subgradient-strong-printed",
        title="On a Lipschitz and strongly convex function, the mean gap falls like log T/T",
        source=f"{THESIS}, Theorem 3.2.9, (3.48)",
        note="The theorem bounds the subgradients on the whole space, where strong convexity makes them grow. Its "
        "bound is asked here at just one point z far from the minimiser, and already no function meets it.",
        variables=[alpha, L, strong, x0, z, T],
        given=[T >= 1, alpha * lm.norm(z - best(strong)) > L, lm.norm(lm.grad(strong, z)) <= L],
        then=logarithmic,
        expect="vacuous",
        corrected="subgradient-strong",
    ),
    Claim(
        "subgradient-strong",
        title="With the subgradients bounded along the run, the mean gap falls like log T/T",
        source=f"{THESIS}, Theorem 3.2.9, (3.48), corrected",
        note="The bound on the subgradients is asked only at the iterates. The least gap is at most the mean.",
        variables=[alpha, L, strong, x0, T],
        given=[T >= 1, lm.all(lambda j: lm.norm(lm.grad(strong, w[j])) <= L, 0, T)],
        then=logarithmic,
    ),
]
