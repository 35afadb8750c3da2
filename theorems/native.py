"""Reads native sympy expressions, as sympy hands them over."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from .convert import fraction, short_float
from .errors import ClaimError
from .source import clean_name
from .statement import check_name
from .terms import Term, apply, number, over, variable

_SAME = {
    **{sympy.Abs: "abs", sympy.exp: "exp", sympy.log: "log", sympy.sign: "sign", sympy.floor: "floor"},
    **{sympy.sin: "sin", sympy.cos: "cos", sympy.tanh: "tanh", sympy.Min: "min", sympy.Max: "max"},
    **{sympy.Lt: "lt", sympy.Le: "le", sympy.Gt: "gt", sympy.Ge: "ge", sympy.Eq: "eq", sympy.Ne: "ne"},
    **{sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Mod: "mod"},
    **{sympy.Transpose: "transpose", sympy.Adjoint: "transpose", sympy.Inverse: "inv"},
    **{sympy.Trace: "trace", sympy.Determinant: "det"},
}
_FOLDED = {sympy.MatAdd: "add", sympy.HadamardProduct: "hadamard", sympy.KroneckerProduct: "kron"}
_FILLED = {sympy.Identity: "eye", sympy.ZeroMatrix: "zeros", sympy.OneMatrix: "ones"}


def _symbol(symbol: Any, *, size: bool) -> Term:
    """A variable, wrapped with the assumptions that its sort does not express. A claim unwraps it."""
    if isinstance(symbol, sympy.Dummy):
        raise ClaimError(
            f"`{symbol.name}` is a sympy Dummy, and a claim tells variables apart by name", "Use a Symbol."
        )
    narrower = not symbol.is_integer and (symbol.is_rational is not None or symbol.is_algebraic is not None)
    unusual = (symbol.is_prime, symbol.is_composite, symbol.is_infinite, symbol.is_noninteger)
    if narrower or any(unusual) or symbol.is_real is False or not symbol.is_commutative:
        raise ClaimError(f"the assumptions on `{symbol}` have no counterpart in a claim")
    if size:
        sort = "size"
    elif symbol.is_integer:
        sort = "natural" if symbol.is_nonnegative else "integer"
    else:
        sort = "positive" if symbol.is_positive else "nonnegative" if symbol.is_nonnegative else "real"
    x = variable(clean_name(symbol.name), sort)
    conditions = []
    if symbol.is_negative or symbol.is_nonpositive:
        conditions.append(x < 0 if symbol.is_negative else x <= 0)
    if symbol.is_zero is False and not symbol.is_negative and sort not in ("positive", "size"):
        conditions.append(x > 0 if symbol.is_positive else apply("ne", x, 0))
    if symbol.is_even or symbol.is_odd:
        conditions.append(apply("eq", x % 2, int(bool(symbol.is_odd))))
    return apply("assuming", x, *conditions) if conditions else apply("assuming", x, apply("open"))


def from_sympy(expression: Any, bound: Mapping[Any, Term] | None = None, *, size: bool = False) -> Term:
    """With `size`, a symbol stands for a dimension."""
    e, bound = expression, bound or {}

    def read(part: Any) -> Term:
        return from_sympy(part, bound, size=size)

    def sizes(parts: Any) -> list[Term]:
        return [from_sympy(part, bound, size=True) for part in parts]

    if isinstance(e, Term):
        return e
    if isinstance(e, sympy.MatrixBase):
        return apply("array", *([read(entry) for entry in row] for row in e.tolist()))
    if isinstance(e, sympy.MatrixSymbol):
        return variable(clean_name(e.name), "matrix", *sizes(e.shape))
    if isinstance(e, sympy.Symbol):
        return bound[e] if e in bound else _symbol(e, size=size)
    if isinstance(e, sympy.Rational):
        return fraction(int(e.p), int(e.q))
    if isinstance(e, sympy.Float):
        return short_float(repr(float(e)) if e._prec <= 53 else str(e))
    constants = {sympy.pi: apply("pi"), sympy.E: apply("exp", 1), sympy.oo: apply("inf")}
    if e in constants:
        return constants[e]
    if e is -sympy.oo:
        return -apply("inf")
    if type(e) in _SAME:
        return apply(_SAME[type(e)], *map(read, e.args))
    if type(e) in _FOLDED:
        return reduce(lambda a, b: apply(_FOLDED[type(e)], a, b), map(read, e.args))
    if type(e) in _FILLED:
        return apply(_FILLED[type(e)], *sizes(e.args))
    if isinstance(e, sympy.MatMul):
        return reduce(lambda a, b: a @ b if a.shape and b.shape else a * b, map(read, e.args))
    if isinstance(e, sympy.MatPow):
        return apply("mpow", *map(read, e.args))
    if isinstance(e, MatrixElement):
        return apply("index", *map(read, e.args))
    if isinstance(e, sympy.Add | sympy.Mul):
        return reduce(Term.__add__ if e.is_Add else Term.__mul__, map(read, e.args))
    if isinstance(e, sympy.Pow):
        if e.exp is sympy.S.NegativeOne:
            return number(1) / read(e.base)
        return apply("sqrt", read(e.base)) if e.exp is sympy.S.Half else read(e.base) ** read(e.exp)
    if isinstance(e, sympy.tan):
        return apply("sin", read(e.args[0])) / apply("cos", read(e.args[0]))
    if isinstance(e, sympy.sinh | sympy.cosh):
        up, down = apply("exp", read(e.args[0])), apply("exp", -read(e.args[0]))
        return (up - down if isinstance(e, sympy.sinh) else up + down) / 2
    if isinstance(e, sympy.ceiling):
        return -apply("floor", -read(e.args[0]))
    if isinstance(e, sympy.Implies):
        return ~read(e.args[0]) | read(e.args[1])
    if isinstance(e, sympy.Piecewise) and e.args[-1].cond is sympy.true:
        return reduce(
            lambda rest, piece: apply("if", read(piece.cond), read(piece.expr), rest),
            reversed(e.args[:-1]),
            read(e.args[-1].expr),
        )
    if isinstance(e, sympy.Sum | sympy.Product):
        *inner, (index, first, last) = e.limits
        body = type(e)(e.function, *inner) if inner else e.function
        op = "sum" if isinstance(e, sympy.Sum) else "prod"
        return over(
            op,
            check_name(clean_name(index.name)),
            read(first),
            read(last + 1),
            lambda j: from_sympy(body, {**bound, index: j}),
        )
    raise ClaimError(
        f"the sympy expression `{e}` ({type(e).__name__}) has no counterpart in a claim",
        "Numbers are real. On lemmata's own terms, call lm.exp, lm.sqrt, ..., and not sympy's functions.",
    )
