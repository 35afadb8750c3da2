"""Theorems 3.2.6 and 3.2.7 of the thesis, quoted from Bottou et al.: stochastic gradient descent."""

from __future__ import annotations

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import sgd
from .descent import L, alpha, best
from .descent import smooth_strong as f
from .setting import THESIS, d, eta, k

mu, beta, gamma = map(lm.positive, ("mu", "beta", "gamma"))
w0, z, coin = lm.vector("w0", d), lm.vector("z", d), lm.uniform("i", 2)
M = lm.let("M", lm.norm(z) ** 2)
gap = lm.let("gap", lambda v: f(v) - f(best(f)))
noise = (
    "The stochastic gradient is μ∇f ± z, by the toss of a coin. That meets the moment limits with M = ‖z‖² and "
    "M_G = μ², but is not the most general noise that does."
)
from_one = (
    "The main reading starts at k = 1, from which the bound is measured, and takes the mean of f(w₁), which is random."
)
from_zero = "The other reading: the thesis counts 0 among the naturals, and Algorithm 3 starts at w₀."


def noisy(v: Term, i: Term) -> Term:
    gradient: Term = mu * lm.grad(f, v) + (2 * i - 1) * z
    return gradient


w = sgd(noisy, w0, eta, coin, name="w")
floor = lm.let("floor_", eta * L * M / (2 * alpha * mu))
to_the_floor = lm.E(gap(w[k])) <= floor + (1 - eta * alpha * mu) ** (k - 1) * (lm.E(gap(w[1])) - floor)
short_step = eta * L * mu <= 1

v = sgd(noisy, w0, lambda t: beta / (gamma + t), coin, name="w")
nu = lm.let("nu", lm.max(beta**2 * L * M / (2 * (beta * alpha * mu - 1)), (gamma + 1) * lm.E(gap(v[1]))))
falling = [beta * alpha * mu > 1, beta * L * mu <= gamma + 1]

CLAIMS = [
    Claim(
        "sgd-fixed-step",
        title="With a fixed step, the expected gap falls geometrically to a floor",
        source=f"{THESIS}, Theorem 3.2.6",
        note=f"{from_one} {noise}",
        variables=[alpha, L, f, mu, z, coin, w0, eta, k],
        given=[short_step, k >= 1],
        then=to_the_floor,
    ),
    Claim(
        "sgd-fixed-step-from-zero",
        title="The same bound, from step 0",
        source=f"{THESIS}, Theorem 3.2.6, with 0 in ℕ",
        note=f"{from_zero} {noise}",
        variables=[alpha, L, f, mu, z, coin, w0, eta, k],
        given=[short_step, eta * alpha * mu < 1],
        then=to_the_floor,
        expect="violated",
        corrected="sgd-fixed-step",
    ),
    Claim(
        "sgd-falling-step",
        title="With steps β/(γ + k), the expected gap falls like 1/k",
        source=f"{THESIS}, Theorem 3.2.7",
        note=f"{from_one} {noise}",
        variables=[alpha, L, f, mu, z, coin, w0, beta, gamma, k],
        given=[*falling, k >= 1],
        then=lm.E(gap(v[k])) <= nu / (gamma + k),
    ),
    Claim(
        "sgd-falling-step-from-zero",
        title="The same bound, from step 0",
        source=f"{THESIS}, Theorem 3.2.7, with 0 in ℕ",
        note=f"{from_zero} {noise}",
        variables=[alpha, L, f, mu, z, coin, w0, beta, gamma, k],
        given=falling,
        then=lm.E(gap(v[k])) <= nu / (gamma + k),
        expect="violated",
        corrected="sgd-falling-step",
    ),
]
