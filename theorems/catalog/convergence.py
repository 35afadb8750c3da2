"""Theorem 5.3.6 and Lemma 5.3.3: Adagrad converges."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from .contraction import G, x
from .setting import STEP, THESIS, A, b, eps, eta, full_row_rank, g, k, n, no_zero_in_c, underdetermined

from_zero, from_one = (
    lm.sequence("P", start=[lm.eye(n)] * count, next=lambda P, t: (lm.eye(n) - A @ G(t) @ A.T) @ P[t])
    for count in (1, 2)
)
reaches_a_minimiser = [lm.converges(x), lm.eq(g(lm.limit(x)), 0)]

CLAIMS = [
    Claim(
        "adagrad-converges-printed",
        title="Adagrad converges to a least-squares solution",
        source=f"{THESIS}, Theorem 5.3.6, with the update (5.5)",
        note="To the letter: (5.5) adds kε under the root, which is 0 at the first step, and the thesis gives 0/0 no "
        "meaning. A least-squares solution is read as a zero of the gradient.",
        variables=[A, b, eta, eps],
        given=[underdetermined],
        then=reaches_a_minimiser,
        expect="undefined",
        corrected="adagrad-converges",
    ),
    Claim(
        "adagrad-converges",
        title="With no zero in c, Adagrad converges to a least-squares solution",
        source=f"{THESIS}, Theorem 5.3.6, corrected",
        note="The main reading: the printed theorem, wherever its first step is defined. A may have any rank, and "
        "Ax = b need not have a solution.",
        variables=[A, b, eta, eps],
        given=[underdetermined, no_zero_in_c],
        then=reaches_a_minimiser,
    ),
    Claim(
        "adagrad-residual-printed",
        title="Adagrad's residual tends to 0",
        source=f"{THESIS}, Lemma 5.3.3",
        note="Read with no zero in c, so that the iteration is defined. The lemma assumes nothing about the "
        "rank of A or about b. Only the part of the residual in the range of A tends to 0.",
        variables=[A, b, eta, eps],
        given=[underdetermined, no_zero_in_c],
        then=lm.eq(A @ lm.limit(x), b),
        expect="violated",
        corrected="adagrad-converges",
    ),
    Claim(
        "residual-product-printed",
        title="The residual is the first one times the factors from step 1 on",
        source=f"{THESIS}, the product in the proof of Lemma 5.3.3",
        note="P is the product of the factors 1 to k − 1, with later ones on the left. That of step 0 is missing.",
        tags=STEP,
        variables=[A, b, eta, eps, k],
        given=[underdetermined, no_zero_in_c, full_row_rank, k >= 2],
        then=lm.eq(A @ x[k] - b, from_one[k] @ -b),
        expect="violated",
        corrected="residual-product",
    ),
    Claim(
        "residual-product",
        title="The residual is the first one times the factors from step 0 on",
        source=f"{THESIS}, the product in the proof of Lemma 5.3.3, corrected",
        note="P is the product of the factors 0 to k − 1, with later ones on the left.",
        tags=STEP,
        variables=[A, b, eta, eps, k],
        given=[no_zero_in_c],
        then=lm.eq(A @ x[k] - b, from_zero[k] @ -b),
        proof={"invariant": ["s[t + 1] > 0", "x[t + 1] == x[t] - G(t) @ g(x[t])"]},
    ),
]
