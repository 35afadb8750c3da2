"""Propositions 1 and 2 of Shah et al.: a preconditioner that changes at each step."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import preconditioned_descent
from .closed_forms import H, K, least_squares, tall, wide
from .setting import RECONSTRUCTED, SHAH, A, b, c, d, eta, g, k, n, origin

D = lm.sequence(lm.pd("D", d))
x = preconditioned_descent(g, origin, eta, D)
P = lm.sequence("P", start=lm.eye(d), next=lambda P, t: (lm.eye(d) - eta * H @ D[t]) @ P[t])
Q = lm.sequence("P", start=lm.eye(n), next=lambda P, t: (lm.eye(n) - eta * A @ D[t] @ A.T) @ P[t])
products = f"{RECONSTRUCTED} P is the product of the factors so far, with later ones on the left."

r, floor = lm.positive("r"), lm.positive("m")
fading = preconditioned_descent(g, origin, eta, lambda t: r**t * lm.eye(d))
contracting = [r <= 1, eta * lm.norm(A) ** 2 < 1]
stalls = (
    f"{RECONSTRUCTED} The paper allows any positive definite preconditioners, with a step so short that each factor "
    "has norm below 1. Here they are rᵗ·I. Such factors need not multiply to 0."
)
E, z = lm.pd("D", d), lm.vector("z", d)
y = preconditioned_descent(g, z, eta, E)
W = lm.let("W", eta * A @ E @ A.T)
bounded = [lm.loewner(floor * lm.eye(d), E), lm.loewner(W, lm.eye(n))]
repair = (
    f"{RECONSTRUCTED} This is one step, from any point z. If all the preconditioners stay above one m·I, it gives a "
    "linear rate, and so the paper's limit."
)
error = lm.let("u", lambda j: A @ (y[j] - least_squares))
residual = lm.let("u", lambda j: A @ y[j] - b)
SHORTER = [
    *("is_psd(W)", "loewner(W @ W, W)", "u(1) == u(0) - W @ u(0)"),
    "m*norm(A.T @ u(0))**2 <= (A.T @ u(0)) @ D @ (A.T @ u(0))",
    "norm(u(1))**2 <= norm(u(0))**2 - eta*m*norm(A.T @ u(0))**2",
]

CLAIMS = [
    Claim(
        "varying-tall-closed-form",
        title="A changing preconditioner in closed form, with no fewer rows than columns",
        source=f"{SHAH}, Proposition 1",
        note=products,
        variables=[A, b, D, eta, k],
        given=tall,
        then=lm.eq(x[k], lm.inv(H) @ (lm.eye(d) - P[k]) @ c),
    ),
    Claim(
        "varying-tall-limit-printed",
        title="There it tends to the least-squares solution",
        source=f"{SHAH}, after Proposition 1",
        note=stalls,
        variables=[A, b, eta, r],
        given=[*tall, *contracting],
        then=lm.eq(lm.limit(fading), least_squares),
        expect="violated",
        corrected="varying-tall-rate",
    ),
    Claim(
        "varying-tall-rate",
        title="A preconditioner above m·I shrinks the error by a fixed share",
        source=f"{SHAH}, after Proposition 1, corrected",
        note=repair,
        variables=[A, b, z, E, eta, floor],
        given=[*tall, *bounded],
        then=lm.norm(error(1)) ** 2 <= (1 - eta * floor * lm.eigmin(H)) * lm.norm(error(0)) ** 2,
        proof={"steps": [*SHORTER, "is_psd(H @ H - eigmin(H)*H)", "eigmin(H)*norm(u(0))**2 <= norm(A.T @ u(0))**2"]},
    ),
    Claim(
        "varying-wide-predictions",
        title="Its predictions in closed form, with fewer rows than columns",
        source=f"{SHAH}, Proposition 2",
        note=products,
        variables=[A, b, D, eta, k],
        given=[n < d],
        then=lm.eq(A @ x[k], (lm.eye(n) - Q[k]) @ b),
    ),
    Claim(
        "varying-wide-limit-printed",
        title="There it ends by fitting the data",
        source=f"{SHAH}, after Proposition 2",
        note=stalls,
        variables=[A, b, eta, r],
        given=[*wide, *contracting],
        then=lm.eq(A @ lm.limit(fading), b),
        expect="violated",
        corrected="varying-wide-rate",
    ),
    Claim(
        "varying-wide-rate",
        title="A preconditioner above m·I shrinks the residual by a fixed share",
        source=f"{SHAH}, after Proposition 2, corrected",
        note=repair,
        variables=[A, b, z, E, eta, floor],
        given=[*wide, *bounded],
        then=lm.norm(residual(1)) ** 2 <= (1 - eta * floor * lm.eigmin(K)) * lm.norm(residual(0)) ** 2,
        proof={"steps": [*SHORTER, "eigmin(K)*norm(u(0))**2 <= norm(A.T @ u(0))**2"]},
    ),
]
