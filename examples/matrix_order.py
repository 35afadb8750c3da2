# Squaring keeps the order of numbers, but not that of matrices.
#   lemmata check examples/matrix_order.py

import lemmata as lm

A, B = lm.psd("A", "n"), lm.psd("B", "n")

claims = [
    lm.Claim(
        "square-keeps-order",
        title="Squaring keeps the semidefinite order",
        given=lm.loewner(A, B),
        then=lm.loewner(A @ A, B @ B),
        expect="violated",
        corrected="square-keeps-trace-order",
    ),
    lm.Claim(
        "square-keeps-trace-order",
        title="It keeps the order of the traces",
        given=lm.loewner(A, B),
        then=lm.trace(A @ A) <= lm.trace(B @ B),
    ),
]
