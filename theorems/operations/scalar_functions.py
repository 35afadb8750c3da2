"""The functions of one number, which act on a vector entry by entry. One record here adds one to all of lemmata."""

from __future__ import annotations

from typing import Any

from ..core.guarantees import Sign
from .record import Need, Operation, ScalarFunction
from .scalar_types import entrywise


def _scalar(
    name: str,
    function: ScalarFunction,
    *,
    need: Need | None = None,
    on_matrices: str = "",
    integer: bool | None = False,
    **fields: Any,
) -> Operation:
    """`on_matrices` is what to write for a matrix instead, and `integer` is as in `entrywise`."""
    signature = entrywise(name, on_matrices, integer=integer)
    domain = () if need is None else ((0, need),)
    return Operation(name, "x", signature, domain=domain, entrywise=True, function=function, **fields)


RECORDS = [
    _scalar(
        "abs",
        ScalarFunction(numpy="absolute", mpmath="fabs", arb="__abs__", transcendental=False),
        integer=None,
        sign=Sign.OF_MAGNITUDE,
        sympy="Abs",
        latex=r"\left|#0\right|",
        on_matrices="sqrtm(A.T @ A) for the matrix absolute value",
    ),
    _scalar(
        "sqrt",
        ScalarFunction(numpy="sqrt", mpmath="sqrt", arb="sqrt", derivative="1/(2*sqrt(x))", transcendental=False),
        need=Need.NONNEGATIVE,
        sign=Sign.OF_MAGNITUDE,
        latex=r"\sqrt{#0}",
        on_matrices="sqrtm(A) for the matrix root",
    ),
    _scalar(
        "exp",
        ScalarFunction(numpy="exp", mpmath="exp", arb="exp", derivative="exp(x)", rational_at=(0, 1)),
        sign=Sign.POSITIVE,
        sympy="exp",
        on_matrices="expm(A) for the matrix exponential",
    ),
    _scalar(
        "log",
        ScalarFunction(numpy="log", mpmath="log", arb="log", derivative="1/x", rational_at=(1, 0)),
        need=Need.POSITIVE,
        sympy="log",
        on_matrices="logm(A) for the matrix logarithm",
    ),
    _scalar(
        "sin",
        ScalarFunction(
            numpy="sin", mpmath="sin", arb="sin", derivative="cos(x)", rational_at=(0, 0), parity=-1, bound=1
        ),
        sympy="sin",
    ),
    _scalar(
        "cos",
        ScalarFunction(
            numpy="cos", mpmath="cos", arb="cos", derivative="-sin(x)", rational_at=(0, 1), parity=1, bound=1
        ),
        sympy="cos",
    ),
    _scalar(
        "tanh",
        ScalarFunction(
            numpy="tanh",
            mpmath="tanh",
            arb="tanh",
            derivative="1 - tanh(x)**2",
            identity="1 - 2/(exp(2*x) + 1)",
            rational_at=(0, 0),
        ),
        sympy="tanh",
    ),
    _scalar(
        "sign",
        ScalarFunction(numpy="sign", mpmath="sign", arb="sgn", rational_at=(0, 0), parity=-1, transcendental=False),
        integer=True,
        sign=Sign.OF_ARGUMENT,
        sympy="sign",
    ),
    _scalar(
        "floor",
        ScalarFunction(numpy="floor", mpmath="floor", arb="floor", transcendental=False),
        integer=True,
        sympy="floor",
        latex=r"\left\lfloor #0 \right\rfloor",
    ),
]

SCALAR_FUNCTIONS = {record.name: record.function for record in RECORDS if record.function}
TRANSCENDENTAL = tuple(name for name, function in SCALAR_FUNCTIONS.items() if function.transcendental)
