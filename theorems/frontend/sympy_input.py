"""Reads native sympy expressions, as sympy hands them over."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import Any

import sympy
from sympy.core.facts import InconsistentAssumptions
from sympy.matrices.expressions.matexpr import MatrixElement

from ..core.coercion import fraction, sympy_float
from ..core.connectives import unordered
from ..core.errors import ClaimError
from ..core.names import check_name, clean_name
from ..core.terms import Term, apply, number, over, spelt, variable

_SAME = {
    **{sympy.Abs: "abs", sympy.exp: "exp", sympy.log: "log", sympy.sign: "sign", sympy.floor: "floor"},
    **{sympy.sin: "sin", sympy.cos: "cos", sympy.tanh: "tanh", sympy.Min: "min", sympy.Max: "max"},
    **{sympy.Lt: "lt", sympy.Le: "le", sympy.Gt: "gt", sympy.Ge: "ge", sympy.Eq: "eq", sympy.Ne: "ne"},
    **{sympy.Not: "not", sympy.ITE: "if", sympy.Mod: "mod"},
    **{sympy.Transpose: "transpose", sympy.Adjoint: "transpose"},
    **{sympy.Trace: "trace", sympy.Determinant: "det"},
}
_FOLDED = {sympy.MatAdd: "add", sympy.HadamardProduct: "hadamard", sympy.KroneckerProduct: "kron"}
_FILLED = {sympy.Identity: "eye", sympy.ZeroMatrix: "zeros", sympy.OneMatrix: "ones"}


_EXPRESSIBLE = ("positive", "negative", "zero", "even", "odd")


def _facts(symbol: Any, *, whole: bool) -> Any:
    """A real symbol with the same assumptions, so that `negative=False` comes to say `nonnegative`."""
    refusal = ClaimError(
        f"the assumptions on `{symbol}` have no counterpart in a claim",
        "A symbol is real, and may have a sign, be an integer, and be even or odd. One in a shape is an integer.",
    )
    stated = symbol.assumptions0
    added = {"real": True, "integer": True} if whole else {"real": True}
    if any(stated.get(fact) is False for fact in added) or (symbol.is_complex and symbol.is_extended_real is None):
        raise refusal
    try:
        real = sympy.Symbol("x", **stated | added)
    except InconsistentAssumptions, ValueError:
        raise refusal from None
    kept = {fact: value for fact, value in real.assumptions0.items() if fact in (*_EXPRESSIBLE, "real", "integer")}
    if not real.is_integer:
        # That a number is not even, with nothing on whether it is whole, is not a parity.
        kept = {fact: value for fact, value in kept.items() if fact not in ("even", "odd")}
    if sympy.Symbol("x", **kept) != real:
        raise refusal
    return real


def _symbol(symbol: Any, *, whole: bool) -> Term:
    """A variable, wrapped with the assumptions that its sort does not express. A claim unwraps it."""
    if isinstance(symbol, sympy.Dummy):
        raise ClaimError(
            f"`{symbol.name}` is a sympy Dummy, and a claim tells variables apart by name", "Use a Symbol."
        )
    facts = _facts(symbol, whole=whole)
    if facts.is_integer:
        sort = "natural" if facts.is_nonnegative else "integer"
    else:
        sort = "positive" if facts.is_positive else "nonnegative" if facts.is_nonnegative else "real"
    x = spelt(variable(clean_name(symbol.name), sort), symbol.name, str(sorted(symbol.assumptions0.items())))
    conditions = []
    if facts.is_nonpositive:
        conditions.append(x < 0 if facts.is_negative else x <= 0)
    if facts.is_nonzero and not facts.is_negative and sort != "positive":
        conditions.append(x > 0 if facts.is_positive else apply("ne", x, 0))
    if facts.is_even or facts.is_odd:
        conditions.append(apply("eq", x % 2, int(bool(facts.is_odd))))
    if facts.is_integer is False:
        conditions.append(apply("ne", x % 1, 0))
    return apply("assuming", x, *conditions) if conditions else apply("assuming", x, apply("open"))


def from_sympy(expression: Any, bound: Mapping[Any, Term] | None = None, *, size: bool = False) -> Term:
    """With `size`, the expression is a dimension, and its symbols are integers."""
    e, bound = expression, bound or {}

    def read(part: Any) -> Term:
        return from_sympy(part, bound, size=size)

    def sizes(parts: Any) -> list[Term]:
        return [from_sympy(part, bound, size=True) for part in parts]

    if isinstance(e, Term):
        # In Sum(x[j], (j, 0, 2)), our vector x has read j as a variable of the claim.
        return e.subs({index: j for index, j in bound.items() if clean_name(index.name) in e.free})
    if isinstance(e, sympy.MatrixBase):
        return apply("array", *([read(entry) for entry in row] for row in e.tolist()))
    if isinstance(e, sympy.MatrixSymbol):
        return spelt(variable(clean_name(e.name), "matrix", *sizes(e.shape)), e.name)
    if isinstance(e, sympy.Symbol):
        return bound[e] if e in bound else _symbol(e, whole=size)
    if isinstance(e, sympy.Rational):
        return fraction(int(e.p), int(e.q))
    if isinstance(e, sympy.Float):
        return sympy_float(e)
    constants = {sympy.pi: apply("pi"), sympy.E: apply("exp", 1), sympy.oo: apply("inf")}
    if e in constants:
        return constants[e]
    if e is -sympy.oo:
        return -apply("inf")
    if type(e) in _SAME:
        return apply(_SAME[type(e)], *map(read, e.args))
    if isinstance(e, sympy.And | sympy.Or):
        # sympy sorts the operands, so a guard may have come to stand after what it guards.
        return unordered("and" if isinstance(e, sympy.And) else "or", [*map(read, e.args)])
    if type(e) in _FOLDED:
        return reduce(lambda a, b: apply(_FOLDED[type(e)], a, b), map(read, e.args))
    if type(e) in _FILLED:
        return apply(_FILLED[type(e)], *sizes(e.args))
    if isinstance(e, sympy.MatMul):
        return reduce(lambda a, b: a @ b if a.shape and b.shape else a * b, map(read, e.args))
    if isinstance(e, sympy.Inverse):
        return apply("inv", read(e.arg))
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
