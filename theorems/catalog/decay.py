"""Lemmas 5.3.4 and 5.3.5: a product of factors 1 − a/√j falls faster than a power."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from .setting import STEP, THESIS, k

m, p, a, B, first = lm.natural("p"), lm.real("p"), lm.positive("a"), lm.real("B"), lm.natural("k0")
P = lm.let("P", lambda i: lm.prod(lambda j: 1 - a / lm.sqrt(j), 1, i + 1))
later = lm.natural("m")
Q = lm.sequence("Q", start=P(first), next=lambda Q, t: Q[t] * (1 - a / lm.sqrt(first + t + 1)))
from_lemma = [a < lm.sqrt(first), a * lm.sqrt(first) >= 3, p > 1]
at_first = first**p * P(first) <= B

FACTOR = Claim(
    "product-decay-factor",
    title="Each late factor is below the fall of 1/kᵖ",
    source=f"{THESIS}, the induction step in the proof of Lemma 5.3.5",
    note="True as it stands. The proof then multiplies it by B, whose sign it does not check.",
    tags=STEP,
    variables=[a, p, first, k],
    given=[a < lm.sqrt(first), p > 1, p <= a * lm.sqrt(first), k >= first],
    then=[1 - a / lm.sqrt(k + 1) >= 0, (1 - a / lm.sqrt(k + 1)) * (k + 1) ** p <= k**p],
    proof={
        "steps": [
            *("k >= 1", "sqrt(k0) <= sqrt(k + 1)", "p/(k + 1) <= a/sqrt(k + 1)"),
            *("(1 - 1/(k + 1))**p >= 1 - p/(k + 1)", "k**p == (k + 1)**p*(1 - 1/(k + 1))**p"),
        ]
    },
)

CLAIMS = [
    Claim(
        "power-tangent",
        title="(k − 1)ᵖ lies above the tangent at k",
        source=f"{THESIS}, Lemma 5.3.4",
        note="As printed, for whole p. The derivative (5.36) in its proof has the wrong sign, which does no harm.",
        variables=[k, m],
        given=[k >= 2, m > 1],
        then=(k - 1) ** m >= k**m - m * k ** (m - 1),
    ),
    Claim(
        "power-tangent-real",
        title="The same for a real exponent",
        source=f"{THESIS}, Lemma 5.3.4, as Lemma 5.3.5 uses it",
        note="The lemma is stated for whole p, and then applied to a real one.",
        variables=[k, p],
        given=[k >= 2, p > 1],
        then=(k - 1) ** p >= k**p - p * k ** (p - 1),
        proof={"steps": ["(1 - 1/k)**p >= 1 - p/k", "(k - 1)**p == k**p*(1 - 1/k)**p", "k**(p - 1) == k**p/k"]},
    ),
    Claim(
        "product-decay-printed",
        title="The product of 1 − a/√j stays below B/kᵖ",
        source=f"{THESIS}, Lemma 5.3.5",
        note="B is the lemma's b, and k0 its k*. That a and k0 come from Lemma 5.3.2 is read as 0 < a < √k0: every "
        "such pair does, for A = [1, 1] and some b and η. The range of p is lost in the copy that was read, and is "
        "taken as 1 < p <= 3, where the proof's last line holds. The early factors can be negative, and B with them.",
        variables=[a, p, B, first, k],
        given=[*from_lemma, p <= 3, at_first, k >= first],
        then=P(k) <= B / k**p,
        expect="violated",
        corrected="product-decay",
    ),
    Claim(
        "product-decay",
        title="With B >= 0, the product of 1 − a/√j stays below B/kᵖ",
        source=f"{THESIS}, Lemma 5.3.5, corrected",
        note="The printed lemma with B >= 0, and for every p up to a√k0. Q[m] is the product up to k = k0 + m.",
        variables=[a, p, B, first, later],
        given=[*from_lemma, p <= a * lm.sqrt(first), B >= 0, at_first],
        then=Q[later] <= B / (first + later) ** p,
        proof={
            "lemmas": FACTOR,
            "steps": "k0 >= 1",
            "invariant": [
                "1 - a/sqrt(k0 + t + 1) >= 0",
                "(1 - a/sqrt(k0 + t + 1))*(k0 + t + 1)**p <= (k0 + t)**p",
                "Q[t]*(k0 + t)**p <= B",
            ],
        },
    ),
    FACTOR,
]
