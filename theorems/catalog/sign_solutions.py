"""Lemma 5.6.1, and Proposition 3 of Shah et al.: adaptive methods that stay on one line."""

from __future__ import annotations

from .. import vocabulary as lm
from ..claim import Claim
from ..optimisers import adagrad, windowed_variant
from .setting import SHAH, THESIS, A, b, c, eps, eta, g, k, no_zero_in_c, origin, underdetermined

gamma, J = lm.real("gamma"), lm.natural("J")

signs = lm.let("v", lm.sign(c))
on_signs = [underdetermined, no_zero_in_c, lm.eq(A @ signs, gamma * b)]
x_damped, _ = adagrad(g, origin, eta, eps)
x_plain, _ = adagrad(g, origin, eta)

v = lm.let("v", lm.sign(c) / abs(c) ** 3)
on_v = [underdetermined, no_zero_in_c, lm.eq(A @ v, gamma * b)]
x = windowed_variant(g, origin, eta, J)
reconstructed = (
    "The formulas are reconstructed: the copy of the paper that was read had lost them. The variant divides "
    "by the square of the sum of the last J + 1 squared gradients, with ε = 0, and a coordinate whose "
    "window sums to 0 is left where it is."
)

CLAIMS = [
    Claim(
        "sign-solution-printed",
        title="Adagrad tends to the solution proportional to sign(c)",
        source=f"{THESIS}, Lemma 5.6.1",
        note="Read for Adagrad with the thesis's update (5.5), so with ε > 0, and with no zero in c. That "
        "makes γ nonzero, and the solution v/γ. The lemma comes from Wilson et al., who take ε = 0.",
        variables=[A, b, gamma, eta, eps],
        given=on_signs,
        then=lm.eq(lm.limit(x_damped), signs / gamma),
        expect="violated",
        corrected="sign-solution",
    ),
    Claim(
        "sign-solution",
        title="With ε = 0, Adagrad tends to the solution proportional to sign(c)",
        source=f"{THESIS}, Lemma 5.6.1, corrected",
        note="The printed lemma for Adagrad alone, with ε = 0 and no zero in c.",
        variables=[A, b, gamma, eta],
        given=on_signs,
        then=lm.eq(lm.limit(x_plain), signs / gamma),
    ),
    Claim(
        "variant-sign-ray",
        title="The Adagrad variant stays on the line through sign(c)/|c|³",
        source=f"{SHAH}, Proposition 3, the part that holds",
        note=reconstructed,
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
        "variant-sign-limit",
        title="The Adagrad variant tends to the solution on that line",
        source=f"{SHAH}, Proposition 3",
        note=f"{reconstructed} The paper's window is not known, so the claim is read for every J >= 0.",
        variables=[A, b, gamma, eta, J],
        given=on_v,
        then=lm.eq(lm.limit(x), v / gamma),
        expect="violated",
        corrected="variant-sign-ray",
    ),
]
