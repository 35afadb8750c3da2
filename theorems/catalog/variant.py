"""Proposition 3 of Shah et al.: their variant of Adagrad, which takes no root."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import windowed_variant
from .setting import RECONSTRUCTED, SHAH, A, b, c, eps, eta, g, k, no_zero_in_c, origin, underdetermined

gamma, J = lm.real("gamma"), lm.natural("J")
v = lm.let("v", lm.sign(c) / abs(c) ** 3)
on_v = [underdetermined, no_zero_in_c, lm.eq(A @ v, gamma * b)]
x = windowed_variant(g, origin, eta, J)
damped = windowed_variant(g, origin, eta, J, eps=eps)
reconstructed = f"{RECONSTRUCTED} The variant divides by the square of the sum of the last J + 1 squared gradients"
undamped = f"{reconstructed}, with ε = 0, and a coordinate whose window sums to 0 is left where it is."

CLAIMS = [
    Claim(
        "variant-sign-limit",
        title="The Adagrad variant tends to the solution on the line through sign(c)/|c|³",
        source=f"{SHAH}, Proposition 3",
        note=f"{undamped} The paper's window is not known, so the claim is read for every J >= 0.",
        variables=[A, b, gamma, eta, J],
        given=on_v,
        then=lm.eq(lm.limit(x), v / gamma),
        expect="violated",
        corrected="variant-sign-ray",
    ),
    Claim(
        "variant-sign-ray",
        title="The Adagrad variant stays on the line through sign(c)/|c|³",
        source=f"{SHAH}, Proposition 3, the part that holds",
        note=undamped,
        variables=[A, b, gamma, eta, J, k],
        given=on_v,
        then=lm.eq(x[k], x[k][0] / v[0] * v),
        proof={
            "invariant": [
                "t == 0 or all(S(t - 1)[i] == S(t - 1)[0]*(c[i]/c[0])**2 for i in range(0, d))",
                "x[t] == x[t][0]/v[0]*v",
                "g(x[t]) == (gamma*x[t][0]/v[0] - 1)*c",
            ]
        },
    ),
    Claim(
        "variant-damped-limit",
        title="With ε > 0, the variant tends to the solution on that line",
        source=f"{SHAH}, Proposition 3, with ε in the rule (2)",
        note=f"{reconstructed} plus ε. This is the other reading. Short steps then converge, but off the line.",
        variables=[A, b, gamma, eta, eps, J],
        given=[*on_v, eta * lm.norm(A) ** 2 < eps**2],
        then=lm.eq(lm.limit(damped), v / gamma),
        expect="violated",
        corrected="variant-sign-ray",
    ),
]
