"""Lemmas 5.4.1 and 5.4.2: the least-norm solution, and the local-sparsity metric."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from .setting import THESIS, A, b, d, full_row_rank, underdetermined

z, a, i = lm.vector("z", d), lm.real("a"), lm.natural("i")
solution = lm.let("x_star", A.T @ lm.inv(A @ A.T) @ b)
LSM = lm.let("LSM", lambda x: lm.norm(x) / lm.norm(x, 1))
w1, w2 = lm.let("w1", [0.25, 0.25, 0.15, 0.35]), lm.let("w2", [0.9, 0.02, 0.02, 0.06])

CLAIMS = [
    Claim(
        "least-norm-solution",
        title="Aᵀ(AAᵀ)⁻¹b is the solution of least length",
        source=f"{THESIS}, Lemma 5.4.1",
        note="As printed. z stands for any other solution.",
        variables=[A, b, z],
        given=[underdetermined, full_row_rank, lm.eq(A @ z, b)],
        then=[lm.eq(A @ solution, b), solution @ solution <= z @ z],
    ),
    Claim(
        "lsm-bounds",
        title="The local-sparsity metric lies between 1/√d and 1",
        source=f"{THESIS}, Lemma 5.4.2",
        note="As printed.",
        variables=[z],
        given=[lm.ne(z, 0)],
        then=[1 / lm.sqrt(d) <= LSM(z), LSM(z) <= 1],
        proof={"steps": ["z @ z > 0", "norm(z) <= norm(z, 1)", "norm(z, 1) <= sqrt(d)*norm(z)"]},
    ),
    Claim(
        "lsm-diffuse",
        title="A vector of equal entries attains the lower bound",
        source=f"{THESIS}, (5.57)",
        note="As printed.",
        variables=[d, a],
        given=[lm.ne(a, 0)],
        then=lm.eq(LSM(a * lm.ones(d)), 1 / lm.sqrt(d)),
    ),
    Claim(
        "lsm-sparse",
        title="A vector with one entry that is not 0 attains the upper bound",
        source=f"{THESIS}, (5.58)",
        note="That the other entries are 0 is written as entry i having all the weight.",
        variables=[z, i],
        given=[i < d, lm.ne(z[i], 0), lm.eq(lm.norm(z, 1), abs(z[i]))],
        then=lm.eq(LSM(z), 1),
        proof={"steps": ["abs(z[i]) <= norm(z)", "norm(z) <= norm(z, 1)"]},
    ),
    Claim(
        "lsm-example",
        title="The two example vectors score 0.51962 and 0.90244",
        source=f"{THESIS}, the example after Definition 5.4.1",
        note="Read as saying that both figures are correctly rounded.",
        then=[abs(LSM(w1) - 0.51962) < 5e-6, abs(LSM(w2) - 0.90244) < 5e-6],
    ),
]
