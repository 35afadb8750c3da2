"""The example of Wilson et al., which is the model (1) of Shah et al.: p positive and q negative examples."""

from __future__ import annotations

from ..core.terms import Term
from ..frontend import vocabulary as lm
from ..frontend.claim import Claim
from .setting import RECONSTRUCTED, SHAH, STEP

p, q = lm.sizes("p q")
positive = [lm.ones(p), lm.ones(p), lm.ones(p), lm.eye(p), *[lm.zeros(p, q)] * 5]
negative = [-lm.ones(q), lm.ones(q), lm.ones(q), lm.zeros(q, p), *[lm.eye(q)] * 5]
A = lm.let("A", lm.block([positive, negative]))
b = lm.let("b", lm.block([lm.ones(p), -lm.ones(q)]))
v = lm.let("v", lm.block([1, 1, 1, lm.ones(p), *[-lm.ones(q)] * 5]))
c = lm.block([p + q, p - q, p - q, lm.ones(p), *[-lm.ones(q)] * 5])
new = lm.let("new", lambda label: lm.block([label, 1, 1, lm.zeros(p), *[lm.zeros(q)] * 5]))
model = (
    f"{RECONSTRUCTED} The first feature is the label, the next two are 1, and a positive example has one more of its "
    "own where a negative one has five."
)
weights = "The solution of least length is Aᵀα, where α has one value on each class."


def on_classes(plus: Term, minus: Term) -> Term:
    alpha: Term = lm.let("alpha", lm.block([plus * lm.ones(p), -minus * lm.ones(q)]))
    return alpha


printed = lm.let("Delta", 9 * p + 3 * q + 8 * p * q + 3)
Delta = lm.let("Delta", 15 * p + 3 * q + 8 * p * q + 5)

# A row of AAᵀα = b for each class, and the three weights that a new example meets.
plus, minus = lm.real("plus"), lm.real("minus")
by_class = [lm.eq((3 * p + 1) * plus - q * minus, 1), lm.eq(p * plus - (3 * q + 5) * minus, -1)]
first, shared = lm.let("first", p * plus + q * minus), lm.let("shared", p * plus - q * minus)

CLAIMS = [
    Claim(
        "wilson-weights-printed",
        title="The least-norm solution of the example, in Wilson's closed form",
        source=f"{SHAH}, the model (1), with (3.2) of Wilson et al.",
        note=f"{model} {weights} The closed form is quoted at second hand, and neither publication repeats it.",
        tags=STEP,
        variables=[p, q],
        then=lm.eq(A @ (A.T @ on_classes((4 * q + 3) / printed, (4 * p + 1) / printed)), b),
        expect="violated",
        corrected="wilson-weights",
    ),
    Claim(
        "wilson-weights",
        title="The least-norm solution of the example",
        source=f"{SHAH}, the model (1), with (3.2) of Wilson et al. corrected",
        note=f"{model} {weights}",
        tags=STEP,
        variables=[p, q],
        then=lm.eq(A @ (A.T @ on_classes((4 * q + 5) / Delta, (4 * p + 1) / Delta)), b),
    ),
    Claim(
        "wilson-descent-generalises",
        title="The least-norm solution labels every new example correctly",
        source=f"{SHAH}, Section 4.2, from Wilson et al.",
        note=f"{model} {weights} The hypotheses are AAᵀα = b, a row for each class. A new example shares only the "
        "first three features. The paper asks for enough positive examples, but one of each class will do.",
        variables=[p, q, plus, minus],
        given=by_class,
        then=[first + 2 * shared > 0, -first + 2 * shared < 0],
    ),
    Claim(
        "wilson-adagrad-fails",
        title="Adagrad's solution labels every new example positive",
        source=f"{SHAH}, Section 4.2, from Wilson et al.",
        note=f"{model} With p > q, the first conclusion shows that v is sign(Aᵀb). The second is then the hypothesis "
        "of sign-solution, so Adagrad with ε = 0 tends to v/4. The others score a new example of each class.",
        variables=[p, q],
        given=[p > q],
        then=[lm.eq(A.T @ b, c), lm.eq(A @ v, 4 * b), new(1) @ v > 0, new(-1) @ v > 0],
    ),
]
