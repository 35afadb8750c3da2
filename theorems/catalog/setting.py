"""The setting that both publications share: minimise ‖Ax − b‖²/2 from x = 0, with fewer rows than columns."""

from __future__ import annotations

from ..frontend import vocabulary as lm
from ..optimisers import least_squares_gradient

THESIS = "Rambidis, Algorithmic Behaviours of Adagrad in Underdetermined Linear Regression (Waterloo, 2023)"
SHAH = "Shah, Kyrillidis and Sanghavi, arXiv:1811.07055"
RECONSTRUCTED = "The formulas are reconstructed: the copy of the paper that was read had lost them."

n, d = lm.sizes("n d")
A, b = lm.matrix("A", n, d), lm.vector("b", n)
eta, eps, k = lm.positive("eta"), lm.positive("eps"), lm.natural("k")
c = lm.let("c", A.T @ b)
g = least_squares_gradient(A, b)
origin = lm.zeros(d)

underdetermined = n < d
full_row_rank = lm.eq(lm.rank(A), n)
full_column_rank = lm.eq(lm.rank(A), d)
no_zero_in_c = abs(c) > 0

STEP = "step"  # the tag of a line of a proof, whose verdict is not that of its theorem
