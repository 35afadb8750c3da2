"""One round of online descent in a diagonal metric that grows: the lemmas behind the corrected regret bounds."""

from __future__ import annotations

from typing import Any

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from .setting import STEP, THESIS, d, eta

x, y, u, g, h, H = (lm.vector(name, d) for name in "xyughH")
R = lm.positive("R")


def clipped(y: Term, side: Term = R) -> Term:
    """The projection on the box from 0 to `side`, in any diagonal metric."""
    return lm.min(lm.max(y, 0), side)


def above_tangent(f: Term, x: Term) -> Term:
    bound: Term = f(x) - f(u) <= lm.grad(f, x) @ (x - u)
    return bound


def one_round(x: Term, y: Term, g: Term, h: Term, H: Term, R: Term) -> Any:
    """From x to y along the gradient g, as the metric grows from h to H."""
    paid = 2 * eta * (g @ (x - u)) + lm.sum(H * (y - u) ** 2)
    return paid <= lm.sum(h * (x - u) ** 2) + R**2 * (lm.sum(H) - lm.sum(h)) + eta**2 * lm.sum(g**2 / H)


ROUND = Claim(
    "diagonal-round",
    title="What one round in a growing diagonal metric adds to the regret",
    source=f"{THESIS}, in the corrected proofs of Theorems 4.2.1 and 4.4.1",
    note="The thesis cites both proofs and prints neither. y is the next iterate, on the box from 0 to R.",
    tags=STEP,
    variables=[x, y, u, g, h, H, eta, R],
    given=[H > 0, h <= H, x >= 0, x <= R, u >= 0, u <= R, lm.eq(y, clipped(x - eta * g / H))],
    then=one_round(x, y, g, h, H, R),
    proof={
        "steps": [
            (x - u) ** 2 <= R**2,
            (y - u) ** 2 <= (x - eta * g / H - u) ** 2,
            H * (y - u) ** 2 <= H * (x - eta * g / H - u) ** 2,
            (H - h) * (x - u) ** 2 <= (H - h) * R**2,
            2 * eta * g * (x - u) + H * (y - u) ** 2 <= h * (x - u) ** 2 + R**2 * (H - h) + eta**2 * g**2 / H,
        ]
    },
)
