"""Theorems 4.2.1 and 4.4.1 of the thesis: the regret of Adagrad and of Adam."""

from __future__ import annotations

from typing import Any

from .. import vocabulary as lm
from ..claim import Claim
from ..optimisers import adam, full_matrix_adagrad, standard_adagrad
from ..terms import Term
from .online import T, counted, f, regret, u, x1
from .setting import THESIS, d, eta, origin

R, eps = lm.positive("R"), lm.nonnegative("eps")

# The counterexamples have linear losses g[t] @ x on the box [0, R]^d. Its best corner is at most R from any point.
g, on_a_line = lm.sequence(lm.vector("g", d)), lm.sequence(lm.vector("g", 1))
boxed = "The losses are linear, the set is the box from 0 to R, and the run starts at 0."


def clipped(y: Term) -> Term:
    return lm.min(lm.max(y, 0), R)


def corner(g: Term) -> Term:
    best: Term = lm.let("x_star", lm.where(lm.sum(lambda j: g[j], 0, T) < 0, R, 0))
    return best


def linear_regret(g: Term, x: Term) -> Term:
    return lm.sum(lambda j: g[j] @ (x[j] - corner(g)), 0, T)


def lengths(s: Term) -> Term:
    return lm.sum(lm.sqrt(s[T]))


tuned = R / lm.sqrt(2)
far_corner = lm.any(corner(g) > 0)
x_line, S_line = full_matrix_adagrad(on_a_line, lm.zeros(1), tuned, eps, onto=clipped)
x_box, s_box = standard_adagrad(g, origin, eta, onto=clipped)
x_literal, _ = full_matrix_adagrad(g, origin, tuned, eps, diagonal=True, onto=clipped)

x_full, S = full_matrix_adagrad(f, x1, eta, eps)
x_diagonal, s = standard_adagrad(f, x1, eta, eps, onto=clipped)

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


x_plain, _, v_plain = adam(f, origin, lambda t: eta / lm.sqrt(t + 1), 0, beta2, eps)
scale = lm.let("scale", lambda i: lm.sqrt(i + 1) * lm.sqrt(v_plain[i + 1] / (1 - beta2 ** (i + 1)) + eps))

CLAIMS = [
    Claim(
        "adagrad-full-regret-printed",
        title="Full-matrix Adagrad has regret at most R·tr H",
        source=f"{THESIS}, Theorem 4.2.1, (4.16)",
        note=f"{boxed} There is one coordinate, so that clipping is the projection in every norm. The theorem names "
        "no step, and is granted R/√2, the best for its proof. A factor √2 is missing even then.",
        variables=[on_a_line, R, eps, T],
        given=[corner(on_a_line) > 0],
        then=linear_regret(on_a_line, x_line) <= R * lm.trace(lm.sqrtm(S_line[T] + eps * lm.eye(1))),
        expect="violated",
        corrected="adagrad-full-regret",
    ),
    Claim(
        "adagrad-full-regret",
        title="Full-matrix Adagrad has regret at most (R²/2η + η)·tr H",
        source=f"{THESIS}, Theorem 4.2.1, (4.16), corrected",
        note=f"{counted} At η = R/√2 the bound is √2·R·tr H. There is no constraint, as the language has no "
        "projection in the norm of H.",
        variables=[f, x1, u, eta, eps, R, T],
        given=[eps > 0, lm.all(lambda j: lm.norm(x_full[j] - u) <= R, 0, T)],
        then=regret(f, x_full) <= (R**2 / (2 * eta) + eta) * lm.trace(lm.sqrtm(S[T] + eps * lm.eye(d))),
    ),
    Claim(
        "adagrad-diagonal-regret",
        title="Diagonal Adagrad has regret at most (R²/2η + η) times the summed lengths of the gradients",
        source=f"{THESIS}, Theorem 4.2.1, (4.17), with its step",
        note=f"{counted} The main reading takes the usual update (4.20), on the box from 0 to R, and puts the step "
        "into the bound. At η = R/√2 and as ε falls, this is the printed bound with √2 for 2.",
        variables=[f, x1, u, eta, eps, R, T],
        given=[eps > 0, x1 >= 0, x1 <= R, u >= 0, u <= R],
        then=regret(f, x_diagonal) <= (R**2 / (2 * eta) + eta) * lm.sum(lm.sqrt(s[T] + eps)),
    ),
    Claim(
        "adagrad-diagonal-regret-printed",
        title="Whatever the step, diagonal Adagrad has regret at most 2R times those lengths",
        source=f"{THESIS}, Theorem 4.2.1, (4.17) and (4.18), for any step",
        note=f"{boxed} The other reading, to the letter: the theorem names no step. With one loss in every round, "
        "the same inequality divided by T is (4.18).",
        variables=[g, R, eta, T],
        given=[far_corner, abs(g[0]) > 0, lm.all(lambda j: lm.eq(g[j], g[0]), 0, T)],
        then=linear_regret(g, x_box) <= 2 * R * lengths(s_box),
        expect="violated",
        corrected="adagrad-diagonal-regret",
    ),
    Claim(
        "adagrad-diagonal-of-root",
        title="With the diagonal of the root, and the best step, the regret is at most 2R times those lengths",
        source=f"{THESIS}, Theorem 4.2.1, (4.17), with the update (4.13)",
        note=f"{boxed} The theorem cites (4.13), which takes the diagonal of the matrix root, where (4.20) takes the "
        "root of the diagonal. Its steps are up to √d times longer, which shows only in dozens of coordinates.",
        variables=[g, R, eps, T],
        given=[eps > 0, lm.any(lambda j: lm.eq(lm.norm(x_literal[j] - corner(g), lm.inf), R), 0, T)],
        then=linear_regret(g, x_literal) <= 2 * R * lm.sum(lm.sqrt(lm.sum(lambda j: g[j] ** 2, 0, T) + eps)),
        example={"g": [[-1] * 36, [1] * 36], "R": 1, "eps": "1e-4", "T": 18},
        expect="violated",
        corrected="adagrad-diagonal-regret",
    ),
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
        "it stands for. No finite run refutes an O, so its constant is taken from the theorem, with G for each gradient.",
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
        "the bound under that hypothesis, without momentum.",
        variables=[f, u, eta, beta2, eps, D, T],
        given=[
            *(T >= 1, beta2 < 1, eps > 0),
            lm.all(lambda j: scale(j) <= scale(j + 1), 0, T - 1),
            lm.all(lambda j: abs(x_plain[j] - u) <= D, 0, T),
        ],
        then=regret(f, x_plain)
        <= D**2 / (2 * eta) * lm.sum(scale(T - 1))
        + eta / 2 * lm.sum(lambda j: lm.sum(lm.grad(f[j], x_plain[j]) ** 2 / scale(j)), 0, T),
    ),
]
