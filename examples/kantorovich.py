# Kantorovich's inequality, as a draft might state it: with more hypotheses than it needs.
#   lemmata ablate examples/kantorovich.py

import lemmata as lm

A, x, m, M = lm.pd("A", "n"), lm.unit("x", "n"), lm.positive("m"), lm.positive("M")

claim = lm.Claim(
    "kantorovich",
    title="Kantorovich's inequality",
    given=[m <= lm.eigmin(A), lm.eigmax(A) <= M, m < M],
    then=(x @ A @ x) * (x @ lm.inv(A) @ x) <= (m + M) ** 2 / (4 * m * M),
)
