# The textbook bound L*R**2/(2*N) on gradient descent, for every smooth convex function, at N = 3. It is not tight.
#   lemmata sharpen examples/descent_rate.py --constant C

from fractions import Fraction

import lemmata as lm

L = lm.positive("L")
f, x0 = lm.smooth_convex("f", "d", L), lm.vector("x0", "d")
C, xs = lm.let("C", Fraction(1, 6)), lm.let("xs", lm.argmin(f))
x = lm.sequence("x", start=x0, next=lambda x, t: x[t] - lm.grad(f, x[t]) / L)

claim = lm.Claim(
    "descent-rate",
    title="Three steps of gradient descent on a smooth convex function",
    then=f(x[3]) - f(xs) <= C * L * lm.norm(x0 - xs) ** 2,
)
