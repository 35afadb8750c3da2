"""Fact 5.3.1 to Lemma 5.3.2: in the end, each step of Adagrad contracts the residual."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import adagrad
from .setting import STEP, THESIS, A, b, d, eps, eta, full_row_rank, g, k, n, no_zero_in_c, origin, underdetermined

M, N = lm.diagonal("M", d), lm.diagonal("N", n)
x, s = adagrad(g, origin, eta, eps)
u = lm.let("u", lambda j: A @ x[j] - b)
S = lm.let("S", lambda j: s[j + 1] + j * eps)
G = lm.let("G", lambda j: eta * lm.diag(1 / lm.sqrt(S(j))))
factor = lm.let("factor", lambda j: lm.norm(lm.eye(n) - A @ G(j) @ A.T))
lowest = lm.let("lowest", lm.eigmin(A @ A.T))
a, slope, L = map(lm.positive, ("a", "slope", "L"))
defined = [underdetermined, no_zero_in_c]

# The repaired steps hold for any sums under the root, so they are stated for a vector of them.
sums = lm.vector("S", d)
rates = lm.let("G", lm.diag(eta / lm.sqrt(sums)))

CLAIMS = [
    Claim(
        "gram-eigenvalues",
        title="AᵀA and AAᵀ have no negative eigenvalue",
        source=f"{THESIS}, Fact 5.3.1",
        note="As printed.",
        variables=[A],
        then=[lm.eigmin(A.T @ A) >= 0, lm.eigmin(A @ A.T) >= 0],
    ),
    Claim(
        "weighted-gram-eigenvalues",
        title="Nor have AMAᵀ and AᵀNA, for diagonal weights that are not negative",
        source=f"{THESIS}, Corollary 5.3.1.1",
        note="The corollary has one n × n matrix in both products, and the first then does not exist unless n = d. "
        "It is read with a matrix of the right size in each.",
        variables=[A, M, N],
        given=[lm.diag(M) >= 0, lm.diag(N) >= 0],
        then=[lm.eigmin(A @ M @ A.T) >= 0, lm.eigmin(A.T @ N @ A) >= 0],
    ),
    Claim(
        "adagrad-residual-recurrence",
        title="An Adagrad step multiplies the residual by I − AGAᵀ",
        source=f"{THESIS}, (5.17)",
        note="G includes η, as in (5.15). The sentence after (5.17) multiplies by η once more.",
        tags=STEP,
        variables=[A, b, eta, eps, k],
        given=[no_zero_in_c],
        then=lm.eq(u(k + 1), (lm.eye(n) - A @ G(k) @ A.T) @ u(k)),
        proof={"steps": "x[k + 1] == x[k] - G(k) @ g(x[k])"},
    ),
    Claim(
        "adagrad-contraction-printed",
        title="In the end, ‖I − AGAᵀ‖ is below 1",
        source=f"{THESIS}, Lemma 5.3.2",
        note="The lemma puts 1 − a/√k between the norm and 1, for some a > 0. Only what follows whatever a is, is "
        "stated here. Neither the lemma nor its section assumes full row rank, and a vector that Aᵀ sends to 0 is "
        "fixed by every factor.",
        variables=[A, b, eta, eps],
        given=defined,
        then=lm.eventually(lambda k: factor(k) < 1),
        expect="violated",
        corrected="adagrad-contraction",
    ),
    Claim(
        "adagrad-contraction",
        title="At full row rank, ‖I − AGAᵀ‖ ends up between 0 and 1 − a/√k",
        source=f"{THESIS}, Lemma 5.3.2, corrected",
        note="The printed lemma at full row rank, with its constant named. The squared gradients have a finite sum, "
        "so √k·G tends to η/√ε, and any a below ηλ/√ε will do, where λ is the least eigenvalue of AAᵀ. "
        "No rule decides this at any instance, since it is tight in the limit, so the verdict is `unknown`.",
        expect="unknown",
        variables=[A, b, eta, eps, a],
        given=[*defined, full_row_rank, a < eta * lowest / lm.sqrt(eps)],
        then=lm.eventually(lambda k: (factor(k) > 0) & (factor(k) <= 1 - a / lm.sqrt(k))),
    ),
    Claim(
        "contraction-threshold-printed",
        title="Sums of at least 4η‖AAᵀ‖ make ‖AGAᵀ‖ at most 1/2",
        source=f"{THESIS}, (5.18) to (5.22), in the proof of Lemma 5.3.2",
        note="The sums stand under a root, so the threshold must be squared. They grow past either threshold, so "
        "the slip costs the proof nothing.",
        tags=STEP,
        variables=[A, b, eta, eps, k],
        given=[*defined, full_row_rank, S(k) >= 4 * eta * lm.norm(A @ A.T)],
        then=lm.norm(A @ G(k) @ A.T) <= 0.5,
        expect="violated",
        corrected="contraction-threshold",
    ),
    Claim(
        "contraction-threshold",
        title="Sums of at least 4η²‖AAᵀ‖² make ‖AGAᵀ‖ at most 1/2",
        source=f"{THESIS}, (5.18) to (5.22), corrected",
        note="S is any vector of sums, and L any bound on ‖AAᵀ‖. The conclusion is an order of matrices, as in (5.23).",
        tags=STEP,
        variables=[A, sums, eta, L],
        given=[lm.norm(A @ A.T) <= L, sums >= 4 * eta**2 * L**2],
        then=lm.loewner(A @ rates @ A.T, lm.eye(n) / 2),
        proof={
            "steps": [
                "S > 0",
                "eta/sqrt(S) <= 1/(2*L)",
                "loewner(A @ G @ A.T, A @ A.T/(2*L))",
                "loewner(A @ A.T, L*eye(n))",
            ]
        },
    ),
    Claim(
        "contraction-constant-printed",
        title="Sums of at most k·s′ put AGAᵀ above I/√(k·s′)",
        source=f"{THESIS}, after (5.30), in the proof of Lemma 5.3.2",
        note="s′ is called slope, and full row rank is granted. The choice a = 1/√s′ loses the factor η of G, and "
        "the least eigenvalue of AAᵀ.",
        tags=STEP,
        variables=[A, b, eta, eps, slope, k],
        given=[*defined, full_row_rank, k >= 1, S(k) <= k * slope, lm.norm(A @ G(k) @ A.T) <= 0.5],
        then=lm.loewner(lm.eye(n) / lm.sqrt(k * slope), A @ G(k) @ A.T),
        expect="violated",
        corrected="contraction-constant",
    ),
    Claim(
        "contraction-constant",
        title="Sums of at most k·s′ put AGAᵀ above ηAAᵀ/√(k·s′)",
        source=f"{THESIS}, after (5.30), corrected",
        note="S is any vector of sums. So a is η/√s′ times the least eigenvalue of AAᵀ.",
        tags=STEP,
        variables=[A, sums, eta, slope, k],
        given=[k >= 1, sums > 0, sums <= k * slope],
        then=lm.loewner(eta / lm.sqrt(k * slope) * (A @ A.T), A @ rates @ A.T),
    ),
]
