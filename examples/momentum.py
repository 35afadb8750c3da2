# The heavy ball on f(x) = a*x**2/2 overshoots, so f does not fall at every step. Its energy does.
#   lemmata check examples/momentum.py

from fractions import Fraction

import lemmata as lm

a, x0, k = lm.positive("a"), lm.real("x0"), lm.natural("k")
f = lm.let("f", lambda u: a * u**2 / 2)
x, v = lm.sequences(
    start={"x": x0, "v": 0}, next={"x": lambda x, v, t: x[t] + v[t + 1], "v": lambda x, v, t: 0.8 * v[t] - a * x[t]}
)

descends = lm.Claim(
    "momentum-descends",
    title="The heavy ball lowers the loss at every step",
    given=a <= Fraction(1, 10),
    then=f(x[k + 1]) <= f(x[k]),
    expect="violated",
    corrected="momentum-loses-energy",
)
loses_energy = lm.Claim(
    "momentum-loses-energy",
    title="The heavy ball loses energy at every step",
    given=a <= Fraction(1, 10),
    then=f(x[k + 1]) + v[k + 1] ** 2 / 2 <= f(x[k]) + v[k] ** 2 / 2,
)
