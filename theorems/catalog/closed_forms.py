"""Sections 3 and 7.2 of Shah et al.: plain descent and a constant preconditioner, in both regimes."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import gradient_descent, preconditioned_descent
from .setting import RECONSTRUCTED, SHAH, A, b, c, d, eta, full_column_rank, full_row_rank, g, k, n, origin

D, R, M = lm.pd("D", d), lm.pd("R", d), lm.matrix("M", d, d)
H, K, W = lm.let("H", A.T @ A), lm.let("K", A @ A.T), lm.let("W", A @ D @ A.T)
plain, scaled = gradient_descent(g, origin, eta), preconditioned_descent(g, origin, eta, D)
tall, wide = [n >= d, full_column_rank], [n < d, full_row_rank]
least_squares = lm.let("x_star", lm.inv(H) @ c)
short = f"{RECONSTRUCTED} The paper's bound on the step is lost too, and this one is the widest that works."

z = lm.vector("z", d)
choose = lm.let("choose", lambda i: lm.prod(lambda j: (k - j) / (j + 1), 0, i))

CLAIMS = [
    Claim(
        "powers-vanish",
        title="The powers of a matrix of norm below 1 fall geometrically",
        source=f"{SHAH}, Theorem 1",
        note=f"{RECONSTRUCTED} The whole statement is lost, and this is the use that the paper makes of it.",
        variables=[M, z, k],
        then=lm.norm(lm.mpow(M, k) @ z) <= lm.norm(M) ** k * lm.norm(z),
    ),
    Claim(
        "descent-tall-binomial",
        title="Gradient descent, unfolded into powers of AᵀA",
        source=f"{SHAH}, Sections 3.1 and 7.1",
        note=f"{RECONSTRUCTED} It holds in both regimes.",
        variables=[A, b, eta, k],
        then=lm.eq(plain[k], lm.sum(lambda m: choose(m + 1) * eta * (lm.mpow(-eta * H, m) @ c), 0, k)),
    ),
    Claim(
        "descent-tall-closed-form",
        title="Gradient descent in closed form, with no fewer rows than columns",
        source=f"{SHAH}, Section 3.1",
        note=RECONSTRUCTED,
        variables=[A, b, eta, k],
        given=tall,
        then=lm.eq(plain[k], lm.inv(H) @ (lm.eye(d) - lm.mpow(lm.eye(d) - eta * H, k)) @ c),
    ),
    Claim(
        "descent-tall-limit",
        title="There it tends to the least-squares solution",
        source=f"{SHAH}, Section 3.1",
        note=short,
        variables=[A, b, eta],
        given=[*tall, eta * lm.norm(H) < 2],
        then=lm.eq(lm.limit(plain), least_squares),
    ),
    Claim(
        "descent-wide-closed-form",
        title="Gradient descent in closed form, with fewer rows than columns",
        source=f"{SHAH}, Section 3.2",
        note=RECONSTRUCTED,
        variables=[A, b, eta, k],
        given=wide,
        then=lm.eq(plain[k], A.T @ lm.inv(K) @ (lm.eye(n) - lm.mpow(lm.eye(n) - eta * K, k)) @ b),
    ),
    Claim(
        "descent-wide-limit",
        title="There it tends to the solution of least length",
        source=f"{SHAH}, Section 3.2",
        note=f"{short} The thesis draws the same from Lemma 5.4.1.",
        variables=[A, b, eta],
        given=[*wide, eta * lm.norm(A) ** 2 < 2],
        then=lm.eq(lm.limit(plain), A.T @ lm.inv(K) @ b),
    ),
    Claim(
        "constant-tall-closed-form",
        title="A constant preconditioner in closed form, with no fewer rows than columns",
        source=f"{SHAH}, Section 7.2",
        note=RECONSTRUCTED,
        variables=[A, b, D, eta, k],
        given=tall,
        then=lm.eq(scaled[k], lm.inv(H) @ (lm.eye(d) - lm.mpow(lm.eye(d) - eta * H @ D, k)) @ c),
    ),
    Claim(
        "constant-tall-limit",
        title="There it tends to the same solution as gradient descent",
        source=f"{SHAH}, Section 7.2",
        note=f"{short} The preconditioner is written R², as any positive definite matrix can be.",
        variables=[A, b, R, eta],
        given=[*tall, eta * lm.norm(R @ H @ R) < 2],
        then=lm.eq(lm.limit(preconditioned_descent(g, origin, eta, R @ R)), least_squares),
        proof={
            "steps": [
                "is_pd(H)",
                "loewner(eigmin(H)*R @ R, R @ H @ R)",
                "is_pd(R @ R)",
                "eigmin(H) > 0",
                "is_pd(R @ H @ R)",
            ]
        },
    ),
    Claim(
        "constant-wide-predictions",
        title="Its predictions in closed form, with fewer rows than columns",
        source=f"{SHAH}, Section 7.2",
        note=f"{RECONSTRUCTED} The iterates themselves are precond-closed-form.",
        variables=[A, b, D, eta, k],
        given=[n < d],
        then=lm.eq(A @ scaled[k], (lm.eye(n) - lm.mpow(lm.eye(n) - eta * W, k)) @ b),
    ),
    Claim(
        "constant-wide-limit",
        title="There it ends by fitting the data",
        source=f"{SHAH}, Section 7.2",
        note=short,
        variables=[A, b, D, eta],
        given=[*wide, eta * lm.norm(W) < 2],
        then=[lm.eq(lm.limit(scaled), D @ A.T @ lm.inv(W) @ b), lm.eq(A @ lm.limit(scaled), b)],
    ),
]
