"""Theorem 5.2.1: gradient descent with a fixed preconditioner."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import preconditioned_descent
from .setting import THESIS, A, b, d, eta, full_row_rank, g, k, n, origin, underdetermined

G, z = lm.pd("G", d), lm.vector("z", d)
x = preconditioned_descent(g, origin, eta, G)
W = lm.let("W", A @ G @ A.T)
Y = lm.let("Y", A @ lm.sqrtm(G))
solution = lm.let("x_star", G @ A.T @ lm.inv(W) @ b)
small_step = eta * lm.norm(W) < 2

CLAIMS = [
    Claim(
        "precond-limit-printed",
        title="Preconditioned descent tends to the limit (5.8)",
        source=f"{THESIS}, Theorem 5.2.1",
        note="The theorem puts no bound on the step, and already fails for long ones. It is read here with "
        "η‖W‖ < 2 added, so that the witness faults the formula itself: (5.8) is the limit in the rescaled "
        "variable of the proof, and lacks a factor √G.",
        variables=[A, b, G, eta],
        given=[underdetermined, full_row_rank, small_step],
        then=lm.eq(lm.limit(x), Y.T @ lm.inv(Y @ Y.T) @ b),
        expect="violated",
        corrected="precond-limit",
    ),
    Claim(
        "precond-converges-printed",
        title="Preconditioned descent converges, whatever the step",
        source=f"{THESIS}, Theorem 5.2.1, with no bound on the step",
        note="The other reading, to the letter: the theorem names no η, and says that the iterates converge.",
        variables=[A, b, G, eta],
        given=[underdetermined, full_row_rank],
        then=lm.converges(x),
        expect="violated",
        corrected="precond-limit",
    ),
    Claim(
        "precond-closed-form",
        title="The iterates of preconditioned descent, in closed form",
        source=f"{THESIS}, Theorem 5.2.1, corrected",
        note="Not printed in this form. It sums the geometric series of the residual, and holds for any step.",
        variables=[A, b, G, eta, k],
        given=[underdetermined, full_row_rank],
        then=lm.eq(x[k], G @ A.T @ lm.inv(W) @ (lm.eye(n) - lm.mpow(lm.eye(n) - eta * W, k)) @ b),
    ),
    Claim(
        "precond-limit",
        title="Preconditioned descent tends to the solution of least G⁻¹-norm",
        source=f"{THESIS}, Theorem 5.2.1, corrected",
        note="The printed theorem, with a bound on the step and with the limit mapped back by √G. "
        "z stands for any other solution.",
        variables=[A, b, G, eta, z],
        given=[underdetermined, full_row_rank, small_step, lm.eq(A @ z, b)],
        then=[
            lm.eq(lm.limit(x), solution),
            lm.eq(A @ solution, b),
            solution @ lm.inv(G) @ solution <= z @ lm.inv(G) @ z,
        ],
    ),
]
