"""Theorems 5.5.2 and 5.5.3: weights, and a preconditioner, that give the solution of least maximum norm."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import preconditioned_descent
from .setting import THESIS, A, b, d, eta, full_row_rank, g, n, origin, underdetermined

x_inf = lm.let("x_inf", lm.min_norm(A, b, lm.inf))
S, y = lm.diagonal("S", d), lm.vector("y", n)
is_a_weighted_minimiser = [lm.diag(S) > 0, lm.eq(S @ x_inf, A.T @ y)]
optimality = "S stands for D². A solution x has least ‖Dx‖ exactly when Sx = Aᵀy for some y."

D = lm.diagonal("D", d)
G = lm.let("G", lm.inv(D @ D))
x = preconditioned_descent(g, origin, eta, G)
reaches_the_weighted_minimiser = lm.eq(lm.limit(x), lm.min_norm(A, b, 2, lm.diag(D)))

CLAIMS = [
    Claim(
        "linf-weights",
        title="A unique least-ℓ∞ solution is a weighted least-squares solution",
        source=f"{THESIS}, Theorem 5.5.2",
        note="The thesis speaks of one solution to each problem, which is read as uniqueness. D is asked to "
        f"be positive, since D = 0 would make every solution a minimiser. {optimality}",
        variables=[A, b],
        given=[underdetermined, full_row_rank, lm.unique(x_inf)],
        exists=[S, y],
        then=is_a_weighted_minimiser,
    ),
    Claim(
        "linf-weights-any-minimiser",
        title="Any least-ℓ∞ solution is a weighted least-squares solution",
        source=f"{THESIS}, Theorem 5.5.2, without uniqueness",
        note=f"The other reading of the theorem, whose hypotheses do not mention uniqueness. {optimality}",
        variables=[A, b],
        given=[underdetermined, full_row_rank],
        exists=[S, y],
        then=is_a_weighted_minimiser,
        expect="violated",
        corrected="linf-weights",
    ),
    Claim(
        "linf-precond-printed",
        title="G = D⁻² reaches the solution of least ‖Dx‖",
        source=f"{THESIS}, Theorem 5.5.3",
        note="The theorem puts no bound on the step. D is read as any positive diagonal matrix, which is all "
        "that its proof uses, and the start as 0.",
        variables=[A, b, D, eta],
        given=[underdetermined, full_row_rank, lm.diag(D) > 0],
        then=reaches_the_weighted_minimiser,
        expect="violated",
        corrected="linf-precond",
    ),
    Claim(
        "linf-precond",
        title="With a short enough step, G = D⁻² reaches the solution of least ‖Dx‖",
        source=f"{THESIS}, Theorem 5.5.3, corrected",
        note="The printed theorem with a bound on the step.",
        variables=[A, b, D, eta],
        given=[underdetermined, full_row_rank, lm.diag(D) > 0, eta * lm.norm(A @ G @ A.T) < 2],
        then=reaches_the_weighted_minimiser,
    ),
]
