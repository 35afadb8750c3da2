"""Fact 5.5.1, the proof of Theorem 5.5.2, and the remark after Theorem 5.5.3: conditions for an optimum."""

from __future__ import annotations

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from .max_norm import x_inf
from .setting import STEP, THESIS, A, b, d, full_row_rank, n, underdetermined

f, h, x, z = lm.convex("f", d), lm.convex("h", d), lm.vector("x", d), lm.vector("z", d)
w, G = lm.vector("w", n), lm.diagonal("G", d)

lam, mu = lm.vector("lam", d), lm.vector("mu", d)
top = lm.let("top", lm.norm(x_inf, lm.inf))
solvable = [underdetermined, full_row_rank, lm.ne(b, 0)]
restored = "The copy that was read lacks Aᵀw = λ − μ, μ >= 0 and the slackness of μ. They are restored."


def multipliers(total: Term) -> list[Term]:
    signs = [lam >= 0, mu >= 0, lm.eq(A.T @ w, lam - mu)]
    return [*signs, lm.eq(lam * (top - x_inf), 0), lm.eq(mu * (top + x_inf), 0), lm.eq(lm.sum(total), 1)]


# Equality in Hölder's bound says the same as the KKT system, with q = λ − μ up to scale.
q = lm.let("q", A.T @ w)

CLAIMS = [
    Claim(
        "kkt-sufficient",
        title="A point that meets the KKT conditions is optimal",
        source=f"{THESIS}, Fact 5.5.1",
        note="One half of the fact. h is the sum of the convex constraints times their multipliers, so it is 0 at x by "
        "slackness, and at most 0 at any feasible z. Stationarity is taken along z − x, where the affine constraints "
        "drop out. That the conditions are necessary asks for some subgradient, and `grad` stands for any.",
        variables=[f, h, x, z],
        given=[lm.eq((lm.grad(f, x) + lm.grad(h, x)) @ (z - x), 0), lm.eq(h(x), 0), h(z) <= 0],
        then=f(x) <= f(z),
    ),
    Claim(
        "linf-kkt-printed",
        title="The least-ℓ∞ solution has multipliers whose differences sum to 1",
        source=f"{THESIS}, the KKT system of (P1′), in the proof of Theorem 5.5.2",
        note=f"{restored} What is left is a sign: λ + μ sums to 1, not λ − μ.",
        tags=STEP,
        variables=[A, b],
        given=solvable,
        exists=[lam, mu, w],
        then=multipliers(lam - mu),
        expect="violated",
        corrected="linf-kkt",
    ),
    Claim(
        "linf-kkt",
        title="The least-ℓ∞ solution has multipliers that sum to 1",
        source=f"{THESIS}, the KKT system of (P1′), corrected",
        note=restored,
        tags=STEP,
        variables=[A, b],
        given=solvable,
        exists=[lam, mu, w],
        then=multipliers(lam + mu),
    ),
    Claim(
        "linf-construction-printed",
        title="The weights built from the multipliers single out the least-ℓ∞ solution",
        source=f"{THESIS}, (5.102) and the four cases, in the proof of Theorem 5.5.2",
        note="q is λ − μ, up to scale. The construction gives weight 0 where q is 0, and whether the weighted problem "
        "has one minimiser depends on nothing else. The least-ℓ∞ solution is granted to be unique.",
        tags=STEP,
        variables=[A, b, w],
        given=[*solvable, lm.ne(q, 0), lm.eq(b @ w, lm.norm(q, 1) * top), lm.unique(x_inf)],
        then=lm.unique(lm.min_norm(A, b, 2, abs(q))),
        expect="violated",
        corrected="linf-weights",
    ),
    Claim(
        "linf-unreachable-printed",
        title="No finite preconditioner reaches a least-ℓ∞ solution with a small entry",
        source=f"{THESIS}, the remark after Theorem 5.5.3",
        note="The weights that the proof builds are indeed 0 at such entries. The remark concludes that no G attains "
        "the solution, but other weights do. The left side is the limit of preconditioned descent.",
        variables=[A, b, G],
        given=[*solvable, lm.diag(G) > 0, lm.unique(x_inf), lm.any(abs(x_inf) < top)],
        then=lm.ne(G @ A.T @ lm.inv(A @ G @ A.T) @ b, x_inf),
        expect="violated",
        corrected="linf-weights",
    ),
]
