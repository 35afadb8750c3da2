# The catalogue proves the two bounds of `ratio-bounds` with the constants 1/3 and 3. The best ones are not known.
#   lemmata sharpen examples/ratio_constants.py --constant low
#   lemmata sharpen examples/ratio_constants.py --constant high

from fractions import Fraction

import lemmata as lm

n, d = lm.sizes("n d")
A, b, k, i = lm.matrix("A", n, d), lm.vector("b", n), lm.natural("k"), lm.natural("i")
eta, eps, delta = lm.positive("eta"), lm.positive("eps"), lm.positive("delta")
low, high = lm.let("low", Fraction(1, 3)), lm.let("high", 3)
c, g = lm.let("c", A.T @ b), lm.let("g", lambda x: A.T @ (A @ x - b))
x, s = lm.optimisers.adagrad(g, lm.zeros(d), eta, eps)
y = lm.optimisers.gradient_descent(g, lm.zeros(d), eta, name="y")
r = lm.let("r", abs((x[k + 1] - x[k])[i] / (y[k + 1] - y[k])[i]))

# In many dimensions the two methods can start out nearly at right angles. The search does not come across that.
wide = "block([[1, zeros(100).T, {}], [0, (ones(100)/10).T, {}], [0, zeros(100).T, 0.00001]])"
rest = {"eta": "0.049", "eps": 1, "delta": 1, "k": 1, "i": 101}

claim = lm.Claim(
    "ratio-constants",
    title="Adagrad's step against that of gradient descent, in one coordinate",
    given=[
        *(n < d, i < d, k >= 1, abs(c) > 0, abs(c[i]) >= delta * lm.norm(A[:, i]), eta * lm.norm(A) ** 2 <= 2),
        k * eta * lm.norm(A) * lm.max(lm.norm(c), lm.sqrt(d)) <= delta / 2,
    ],
    then=[low / lm.sqrt(k * (9 * c[i] ** 2 / 4 + eps)) <= r, r <= high / lm.sqrt(k * (c[i] ** 2 / 4 + eps))],
    example=[
        {"A": wide.format(-0.0004, 0.0009), "b": "[10, 0.001, 500]", **rest},
        {"A": wide.format(0.0009, -0.0004), "b": "[10, 0.001, -800]", **rest},
    ],
)
