"""Theorem 4.2.1 of the thesis, quoted from Duchi et al.: the regret of Adagrad."""

from __future__ import annotations

from typing import Any

from ..core.terms import Term, step
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import full_matrix_adagrad, standard_adagrad
from .diagonal_metrics import ROUND, above_tangent, clipped, one_round
from .online import T, counted, f, regret, u, x1
from .setting import THESIS, d, eta, origin

R, eps = lm.positive("R"), lm.nonnegative("eps")

# The counterexamples have linear losses g[t] @ x on the box [0, R]^d. Its best corner is at most R from any point.
g, on_a_line = lm.sequence(lm.vector("g", d)), lm.sequence(lm.vector("g", 1))
boxed = "The losses are linear, the set is the box from 0 to R, and the run starts at 0."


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


def diagonal_invariants(x: Term, t: Term) -> list[Any]:
    g, h, H = lm.grad(f[t], x[t]), lm.sqrt(s[t] + eps), lm.sqrt(s[t + 1] + eps)
    return [
        *(s[t] >= 0, x[t] >= 0, x[t] <= R, above_tangent(f[t], x[t]), h <= H),
        *(g**2 / H <= 2 * (H - h), lm.sum(g**2 / H) <= 2 * (lm.sum(H) - lm.sum(h))),
        one_round(x[t], x[t + 1], g, h, H, R),
        2 * eta * regret(f, x, t) + lm.sum(h * (x[t] - u) ** 2) <= (R**2 + 2 * eta**2) * lm.sum(h),
    ]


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
        proof={"lemmas": ROUND, "invariant": diagonal_invariants(x_diagonal, step())},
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
    ROUND,
]
