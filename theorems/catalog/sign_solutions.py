"""Lemma 5.6.1, from Wilson et al.: adaptive methods that stay on the line through sign(c)."""

from __future__ import annotations

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from ..optimisers import adagrad, adam, rmsprop
from .setting import STEP, THESIS, A, b, c, d, eps, eta, g, k, no_zero_in_c, origin, underdetermined

gamma, beta, beta1, beta2 = lm.real("gamma"), *map(lm.nonnegative, ("beta", "beta1", "beta2"))
signs = lm.let("v", lm.sign(c))
on_signs = [underdetermined, no_zero_in_c, lm.eq(A @ signs, gamma * b)]
labels = lm.eq(abs(b), 1)

x_damped, _ = adagrad(g, origin, eta, eps)
x_plain, _ = adagrad(g, origin, eta)
x_rmsprop, _ = rmsprop(g, origin, eta, beta, squares="s")
x_adam, _, _ = adam(g, origin, eta, beta1, beta2, squares="s")
x_averaged, _ = rmsprop(g, origin, eta, beta, squares="s", rest_at_zero=True)
x_moments, _, _ = adam(g, origin, eta, beta1, beta2, squares="s", rest_at_zero=True)
fairest = "Read with ε = 0, as Wilson et al. have it, with labels ±1, and with no zero in c."


# At x = a·v the gradient is (γa − 1)c, and each of these methods cancels the size of an entry of c.
def along(a: Term) -> Term:
    gradient: Term = gamma * a - 1
    return gradient


a_rmsprop, _ = rmsprop(along, 0, eta, beta, name="a", squares="r")
a_adam, _, _ = adam(along, 0, eta, beta1, beta2, name="a", squares="r")
a_averaged, _ = rmsprop(along, 0, eta, beta, name="a", squares="r", rest_at_zero=True)
a_moments, _, _ = adam(along, 0, eta, beta1, beta2, name="a", average="p", squares="r", rest_at_zero=True)
on_the_line = "The iterates are a·v, where a is the same method run on γa − 1. So this is the lemma with"
ON_LINE = ["x[t] == a[t]*v", "g(x[t]) == (gamma*a[t] - 1)*c"]
LAST_MOVE = "where({1}[t]/(1 - beta2**t) > 0, eta*({0}[t]/(1 - beta1**t))/sqrt({1}[t]/(1 - beta2**t)), 0)"
SQUARES = "s[t] == r[t]*c**2"

# One step of Adam, whose two moments are multiples of c and c², with the corrections w1 and w2.
m, s, p, r = lm.vector("m", d), lm.vector("s", d), lm.real("p"), lm.nonnegative("r")
first, w1, w2 = lm.vector("c", d), lm.positive("w1"), lm.positive("w2")


def move(m: Term, s: Term) -> Term:
    return lm.where(s / w2 > 0, eta * (m / w1) / lm.sqrt(s / w2), 0)


SCALE_FREE = Claim(
    "adam-scale-free",
    title="Adam's step keeps only the signs of c",
    source=f"{THESIS}, in the corrected proof of Lemma 5.6.1",
    note="m and s are the two moments, and w1 and w2 the corrections of their bias.",
    tags=STEP,
    variables=[first, m, s, p, r, w1, w2, eta],
    given=[abs(first) > 0, lm.eq(s, r * first**2), lm.eq(m, p * first)],
    then=lm.eq(move(m, s), move(p, r) * lm.sign(first)),
)

CLAIMS = [
    Claim(
        "sign-solution",
        title="With ε = 0, Adagrad tends to the solution proportional to sign(c)",
        source=f"{THESIS}, Lemma 5.6.1, for Adagrad",
        note="The main reading for Adagrad: the section points to (4.12), which has no ε. With no zero in c, the "
        "first step is defined and γ is not 0. The labels need not be ±1.",
        variables=[A, b, gamma, eta],
        given=on_signs,
        then=lm.eq(lm.limit(x_plain), signs / gamma),
    ),
    Claim(
        "sign-solution-printed",
        title="With the thesis's ε, Adagrad tends to the solution proportional to sign(c)",
        source=f"{THESIS}, Lemma 5.6.1, with the update (5.5)",
        note="The other reading: the Adagrad of the rest of the chapter, to which the section applies the lemma. "
        "With ε > 0 the iterates leave the line.",
        variables=[A, b, gamma, eta, eps],
        given=[*on_signs, labels],
        then=lm.eq(lm.limit(x_damped), signs / gamma),
        expect="violated",
        corrected="sign-solution",
    ),
    Claim(
        "sign-solution-exists-printed",
        title="Under the lemma's hypothesis, a multiple of sign(c) solves Ax = b",
        source=f"{THESIS}, Lemma 5.6.1, where γ = 0",
        note="The lemma speaks of the solution on the line, but lets its scalar γ be 0. That happens when c = 0, "
        "and then no multiple of v is a solution, as Av = 0. γ is the lemma's c.",
        variables=[A, b, gamma],
        given=[underdetermined, labels, lm.eq(A @ signs, gamma * b)],
        then=lm.ne(A @ signs, 0),
        expect="violated",
        corrected="sign-solution",
    ),
    Claim(
        "rmsprop-sign-printed",
        title="RMSProp tends to the solution proportional to sign(c)",
        source=f"{THESIS}, Lemma 5.6.1, for RMSProp",
        note=f"{fairest} The step is constant, as in (4.23). Near the solution the average decays, and the steps "
        "stay as long as ever.",
        variables=[A, b, gamma, eta, beta],
        given=[*on_signs, labels, beta < 1],
        then=lm.eq(lm.limit(x_rmsprop), signs / gamma),
        expect="violated",
        corrected="rmsprop-sign-ray",
    ),
    Claim(
        "rmsprop-sign-recommended",
        title="At the recommended decay 0.9, RMSProp tends to that solution",
        source=f"{THESIS}, Lemma 5.6.1, for RMSProp on the line",
        note=f"{on_the_line} the decay that the thesis recommends, which shows that the fault is not one of β = 0.",
        variables=[gamma, eta, beta],
        given=[gamma > 0, lm.eq(beta, 0.9)],
        then=lm.eq(lm.limit(a_rmsprop), 1 / gamma),
        expect="violated",
        corrected="rmsprop-sign-ray",
    ),
    Claim(
        "rmsprop-sign-ray",
        title="RMSProp stays on the line through sign(c)",
        source=f"{THESIS}, Lemma 5.6.1, for RMSProp, corrected",
        note="This much is what Wilson et al. prove. a is the same method run on γa − 1, and 0/0 is read as 0.",
        variables=[A, b, gamma, eta, beta, k],
        given=[*on_signs, beta < 1],
        then=lm.eq(x_averaged[k], a_averaged[k] * signs),
        proof={"invariant": [SQUARES, *ON_LINE]},
    ),
    Claim(
        "adam-sign-printed",
        title="Adam tends to the solution proportional to sign(c)",
        source=f"{THESIS}, Lemma 5.6.1, for Adam",
        note=f"{fairest} The step is constant, as in (4.36), and both decays range over [0, 1), as in Algorithm 8.",
        variables=[A, b, gamma, eta, beta1, beta2],
        given=[*on_signs, labels, beta1 < 1, beta2 < 1],
        then=lm.eq(lm.limit(x_adam), signs / gamma),
        expect="violated",
        corrected="adam-sign-ray",
    ),
    Claim(
        "adam-sign-averaging",
        title="With both decays positive, Adam tends to that solution",
        source=f"{THESIS}, Lemma 5.6.1, for Adam on the line",
        note=f"{on_the_line} one pair of positive decays. At the recommended pair, 0.9 and 0.999, no rule of the "
        "kernel decides the run.",
        variables=[gamma, eta, beta1, beta2],
        given=[gamma > 0, lm.eq(beta1, 0.1), lm.eq(beta2, 0.8)],
        then=lm.eq(lm.limit(a_adam), 1 / gamma),
        expect="violated",
        corrected="adam-sign-ray",
    ),
    Claim(
        "adam-sign-ray",
        title="Adam stays on the line through sign(c)",
        source=f"{THESIS}, Lemma 5.6.1, for Adam, corrected",
        note="This much is what Wilson et al. prove. a is the same method run on γa − 1, and 0/0 is read as 0.",
        variables=[A, b, gamma, eta, beta1, beta2, k],
        given=[*on_signs, beta1 < 1, beta2 < 1],
        then=lm.eq(x_moments[k], a_moments[k] * signs),
        proof={
            "lemmas": SCALE_FREE,
            "invariant": [
                *("t == 0 or beta1**t < 1", "t == 0 or beta2**t < 1", "r[t] >= 0", SQUARES, "m[t] == p[t]*c"),
                f"t == 0 or {LAST_MOVE.format('m', 's')} == {LAST_MOVE.format('p', 'r')}*v",
                *ON_LINE,
            ],
        },
    ),
    SCALE_FREE,
]
