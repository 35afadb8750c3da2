"""The printed proof of Theorem 5.4.3, line by line. A line has the hypotheses that it is drawn from."""

from __future__ import annotations

from fractions import Fraction

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from .setting import STEP, THESIS, A, b, c, d, eps, eta, g, k, no_zero_in_c, origin, underdetermined
from .step_ratio import G0, H, high_scale, i, low_scale, near, printed, s, short_step, sum_bounds, variables, x

G = lm.let("G", lambda m: lm.diag(1 / lm.sqrt(s[m + 1] + m * eps)))
root = lm.let("root_of_sum", lm.sqrt(s[k + 1][i] + k * eps))
proof = "in the proof of Theorem 5.4.3"

ada, gd, low, high, ci, u, S = map(lm.positive, ("ada", "gd", "low", "high", "ci", "u", "S"))
both_bounds = [
    *(eta * ci / 2 <= gd, gd <= 3 * eta * ci / 2),
    *(eta * ci / (2 * high) <= ada, ada <= 3 * eta * ci / (2 * low)),
]
scalars = "ada and gd are the sizes of the two steps, ci is |c[i]|, and low and high are the two sides of (5.96)."

CLAIMS = [
    Claim(
        "ratio-unrolled-printed",
        title="Adagrad's iterate is a geometric sum in its latest preconditioner",
        source=f"{THESIS}, (5.79) and (5.80), {proof}",
        note="The factors are put in the order in which their shapes fit. The recurrence is unrolled as if G never "
        "changed. The line is granted G at step k − 1, as (5.77) has it, and not the G at step k that it prints.",
        tags=STEP,
        variables=variables,
        given=printed,
        then=lm.eq(x[k], eta * lm.sum(lambda j: lm.mpow(lm.eye(d) - eta * G(k - 1) @ H, j), 0, k) @ G(k - 1) @ c),
        expect="violated",
        corrected="adagrad-unrolled",
    ),
    Claim(
        "adagrad-unrolled",
        title="Adagrad's iterate is the sum of its steps, each with its own preconditioner",
        source=f"{THESIS}, (5.42), which corrects (5.79)",
        note="The bound on ‖x‖ that the proof is after comes from this, as adagrad-drift.",
        tags=STEP,
        variables=[A, b, eta, eps, k],
        given=[no_zero_in_c],
        then=lm.eq(x[k], origin - eta * lm.sum(lambda j: G(j) @ g(x[j]), 0, k)),
    ),
    Claim(
        "ratio-norm-printed",
        title="A later preconditioner gives I − ηGAᵀA no larger a norm than the first",
        source=f"{THESIS}, (5.82), {proof}",
        note="The line is drawn from the choice of η alone. The entries of G fall at different rates, which undoes the "
        "tie that kept the first norm at 1. The sum in (5.82) has such a norm only from k = 2 on.",
        tags=STEP,
        variables=[A, b, eta, eps, k],
        given=[underdetermined, no_zero_in_c, k >= 2, *short_step],
        then=lm.norm(lm.eye(d) - eta * G(k) @ H) <= lm.norm(lm.eye(d) - eta * G0 @ H),
        expect="violated",
        corrected="adagrad-drift",
    ),
    Claim(
        "ratio-root-printed",
        title="The root that Adagrad divides by lies between two multiples of √k",
        source=f"{THESIS}, (5.96), {proof}",
        note="The line is drawn from (5.93). The sum has k + 1 terms, and is bounded as if it had k. Only the upper "
        "bound fails.",
        tags=STEP,
        variables=[A, b, eta, eps, k, i],
        given=[underdetermined, i < d, k >= 1, no_zero_in_c, lm.all(lambda j: near(g(x[j])[i], c[i], 0.5), 0, k + 1)],
        then=[high_scale <= root, root <= low_scale],
        expect="violated",
        corrected="adagrad-sum-bounds",
    ),
    Claim(
        "ratio-adagrad-step",
        title="The bounds on Adagrad's step",
        source=f"{THESIS}, (5.98), {proof}",
        note="ci is |c[i]|, u is the size of the gradient there, and S sums the k earlier squares. The line is true, "
        "though (5.96) is not: a gradient that enlarges the sum enlarges the step more.",
        tags=STEP,
        variables=[ci, u, S, eps, k],
        given=[k >= 1, ci / 2 <= u, u <= 3 * ci / 2, *sum_bounds(S, ci, Fraction(1, 2), k)],
        then=[
            ci / (2 * lm.sqrt(k * (9 * ci**2 / 4 + eps))) <= u / lm.sqrt(S + u**2 + k * eps),
            u / lm.sqrt(S + u**2 + k * eps) <= 3 * ci / (2 * lm.sqrt(k * (ci**2 / 4 + eps))),
        ],
    ),
    Claim(
        "ratio-quotient-printed",
        title="The bounds on the two steps give 3 as the lower constant",
        source=f"{THESIS}, (5.94) and (5.98) to (5.99), {proof}",
        note=f"{scalars} A half over three halves is 1/3. This slip is the one that reaches the theorem.",
        tags=STEP,
        variables=[ada, gd, low, high, ci, eta],
        given=[low < high, *both_bounds],
        then=[3 / high <= ada / gd, ada / gd <= 3 / low],
        expect="violated",
        corrected="ratio-quotient",
    ),
    Claim(
        "ratio-quotient",
        title="The bounds on the two steps give 1/3 as the lower constant",
        source=f"{THESIS}, (5.99), corrected",
        note=scalars,
        tags=STEP,
        variables=[ada, gd, low, high, ci, eta],
        given=both_bounds,
        then=[1 / (3 * high) <= ada / gd, ada / gd <= 3 / low],
    ),
]
