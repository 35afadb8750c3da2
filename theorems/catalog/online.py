"""Section 3.3 and the start of chapter 4 of the thesis: online descent, moving averages, and a fixed metric."""

from __future__ import annotations

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import momentum, online_descent, preconditioned_descent
from .setting import THESIS, d, eta, k

D, L, C, c, beta = map(lm.positive, ("D", "L", "C", "c", "beta"))
x1, u, T = lm.vector("x1", d), lm.vector("u", d), lm.natural("T")
f, bounded = lm.sequence(lm.convex("f", d)), lm.sequence(lm.lipschitz_convex("f", d, L))
V, rates = lm.indicator("V", d), lm.sequence(lm.positive("eta"))
inside = [lm.member(x1, V), lm.member(u, V)]
counted = "Rounds count from 0 here, so the start x[0] is the thesis's x₁."


def regret(f: Term, x: Term, rounds: Term = T) -> Term:
    return lm.sum(lambda j: f[j](x[j]) - f[j](u), 0, rounds)


x, varying = online_descent(f, x1, eta, onto=V), online_descent(f, x1, rates, onto=V)
squares = lm.let("squares", lm.sum(lambda j: lm.norm(lm.grad(f[j], x[j])) ** 2, 0, T))
fixed_step_bound = regret(f, x) <= lm.norm(u - x1) ** 2 / (2 * eta) + eta / 2 * squares
tuned = online_descent(bounded, x1, eta, onto=V)

theta = lm.sequence(lm.real("theta"))
_, average = momentum(theta, 0, 1, beta, average="V")

A, S = lm.pd("A", d), lm.pd("S", d)
scaled = preconditioned_descent(f, x1, eta, lm.inv(A))
apart = lm.let("apart", lambda v: (v - u) @ A @ (v - u))
dual_squares = lm.let(
    "dual_squares", lambda m: lm.sum(lambda j: lm.grad(f[j], scaled[j]) @ lm.inv(A) @ lm.grad(f[j], scaled[j]), 0, m)
)
cost = lm.let("cost", lambda M: lm.trace(S @ lm.inv(M) @ S))
gram = "S is the root of the summed outer products of the gradients, taken to be invertible."

CLAIMS = [
    Claim(
        "ogd-falling-steps",
        title="The regret of online descent, with steps that do not rise",
        source=f"{THESIS}, Theorem 3.3.1, (3.54)",
        note=f"{counted} Of the diameter D, only that it bounds the distances from the iterates to u is assumed.",
        variables=[f, V, x1, u, rates, D, T],
        given=[
            *(T >= 1, *inside),
            lm.all(lambda j: rates[j + 1] <= rates[j], 0, T - 1),
            lm.all(lambda j: lm.norm(varying[j] - u) <= D, 0, T),
        ],
        then=regret(f, varying)
        <= D**2 / (2 * rates[T - 1]) + lm.sum(lambda j: rates[j] / 2 * lm.norm(lm.grad(f[j], varying[j])) ** 2, 0, T),
    ),
    Claim(
        "ogd-fixed-step",
        title="The regret of online descent, with a fixed step",
        source=f"{THESIS}, Theorem 3.3.1, (3.55), and again as (4.6)",
        note=f"{counted} The losses need not be differentiable.",
        variables=[f, V, x1, u, eta, T],
        given=inside,
        then=fixed_step_bound,
    ),
    Claim(
        "ogd-best-step",
        title="The regret at the step that is best in hindsight",
        source=f"{THESIS}, (3.56) and (3.57)",
        note=f"{counted} The gradients depend on the step, so (3.56) is read as an equation that the step meets.",
        variables=[f, V, x1, u, eta, T],
        given=[*inside, lm.eq(eta * lm.sqrt(squares), lm.norm(x1 - u))],
        then=regret(f, x) <= lm.norm(x1 - u) * lm.sqrt(squares),
        proof={"steps": [lm.eq(eta**2 * squares, lm.norm(x1 - u) ** 2), fixed_step_bound]},
    ),
    Claim(
        "ogd-root-regret",
        title="With the step D/(L√T), the regret is at most DL√T",
        source=f"{THESIS}, (3.58) and (3.59)",
        note=f"{counted} Of the diameter D, only that it bounds the distance from the start to u is assumed.",
        variables=[L, bounded, V, x1, u, eta, D, T],
        given=[*inside, lm.norm(x1 - u) <= D, lm.eq(D, eta * L * lm.sqrt(T))],
        then=regret(bounded, tuned) <= D * L * lm.sqrt(T),
        proof={"steps": regret(bounded, tuned) <= lm.norm(u - x1) ** 2 / (2 * eta) + eta * L**2 * T / 2},
    ),
    Claim(
        "moving-average",
        title="A moving average gives each value a weight that falls with its age",
        source=f"{THESIS}, (4.2)",
        note="theta[j] is the thesis's θ at j + 1. The sentence after (4.2) has the exponent i for t − i.",
        variables=[theta, beta, k],
        given=[beta < 1],
        then=lm.eq(average[k], (1 - beta) * lm.sum(lambda j: beta ** (k - 1 - j) * theta[j], 0, k)),
    ),
    Claim(
        "metric-regret",
        title="The regret of online descent in a fixed metric A",
        source=f"{THESIS}, (4.10)",
        note=f"{counted} A is read as positive definite, since it is inverted. There is no constraint, as the "
        "language has no projection in the norm of A.",
        variables=[f, A, x1, u, eta, T],
        then=regret(f, scaled) <= apart(x1) / (2 * eta) + eta / 2 * dual_squares(T),
        proof={
            "invariant": [
                "f[t](x[t]) - f[t](u) <= grad(f[t], x[t]) @ (x[t] - u)",
                lambda t: 2 * eta * regret(f, scaled, t) + apart(scaled[t]) <= apart(x1) + eta**2 * dual_squares(t),
            ]
        },
    ),
    Claim(
        "best-metric",
        title="Among metrics of trace at most C, the best is C·S/tr S",
        source=f"{THESIS}, (4.11) and (4.12)",
        note=f"{gram} The main reading takes c as large as the bound on the trace allows.",
        variables=[S, A, C],
        given=[lm.trace(A) <= C],
        then=lm.trace(S) ** 2 / C <= cost(A),
        proof={"steps": "trace((C*S - trace(S)*A) @ inv(A) @ (C*S - trace(S)*A)) >= 0"},
    ),
    Claim(
        "best-metric-any-scale",
        title="Any multiple of S within the bound on the trace is best",
        source=f"{THESIS}, (4.12), to the letter",
        note=f"{gram} The other reading: the thesis asks of c only that the trace be at most C.",
        variables=[S, A, C, c],
        given=[lm.trace(A) <= C, c * lm.trace(S) <= C],
        then=cost(c * S) <= cost(A),
        expect="violated",
        corrected="best-metric",
    ),
]
