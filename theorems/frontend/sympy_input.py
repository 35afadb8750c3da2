"""Reads native sympy expressions, as sympy hands them over."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy
from sympy.core.facts import InconsistentAssumptions
from sympy.matrices.expressions.matexpr import MatrixElement

from ..core.errors import ClaimError
from ..core.literals import fraction, refuse_truth_value
from ..core.names import check_name, clean_name
from ..core.substitution import over
from ..core.terms import Term, Variable, apply, as_term, number, variable
from ..operations.table import OPERATIONS
from .placeholders import refuse_sequences_of
from .python_values import sympy_float
from .unordered import unordered
from .unpacking import spelt

_SAME = {getattr(sympy, operation.sympy): name for name, operation in OPERATIONS.items() if operation.sympy}
_SAME[sympy.Adjoint] = "transpose"  # since numbers are real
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
    elif facts.is_positive:
        sort = "positive"
    else:
        sort = "nonnegative" if facts.is_nonnegative else "real"
    x = spelt(variable(clean_name(symbol.name), sort), symbol.name, str(sorted(symbol.assumptions0.items())))
    conditions = _conditions(x, facts) or [apply("open")]
    return apply("assuming", x, *conditions)


def _conditions(x: Variable, facts: Any) -> list[Term]:
    """The facts about a symbol that the sort of its variable leaves out."""
    conditions = []
    if facts.is_nonpositive:
        conditions.append(x < 0 if facts.is_negative else x <= 0)
    if facts.is_nonzero and not facts.is_negative and x.sort != "positive":
        conditions.append(x > 0 if facts.is_positive else apply("ne", x, 0))
    if facts.is_even or facts.is_odd:
        conditions.append(apply("eq", x % 2, int(bool(facts.is_odd))))
    if facts.is_integer is False:
        conditions.append(apply("ne", x % 1, 0))
    return conditions


@as_term.register(sympy.Basic | sympy.MatrixBase)
def _native(expression: Any) -> Term:
    if expression is sympy.true or expression is sympy.false:
        refuse_truth_value(expression)
    return from_sympy(expression)


def from_sympy(expression: Any, *, size: bool = False) -> Term:
    """With `size`, the expression is a dimension, and its symbols are integers."""
    return _Reader({}, size).read(expression)


@dataclass(frozen=True)
class _Reader:
    bound: Mapping[Any, Term]  # the indices of the sums around the expression
    is_size: bool

    def read(self, e: Any) -> Term:
        for reading in (self._leaf, self._matrix, self._scalar, self._logical):
            if (term := reading(e)) is not None:
                return term
        raise ClaimError(
            f"the sympy expression `{e}` ({type(e).__name__}) has no counterpart in a claim",
            "Numbers are real. On lemmata's own terms, call lm.exp, lm.sqrt, ..., and not sympy's functions.",
        )

    def _operands(self, e: Any) -> Iterator[Term]:
        return map(self.read, e.args)

    def _sizes(self, parts: Any) -> list[Term]:
        return [_Reader(self.bound, is_size=True).read(part) for part in parts]

    def _leaf(self, e: Any) -> Term | None:
        match e:
            case Term():
                # In Sum(x[j], (j, 0, 2)), our vector x has read j as a variable of the claim.
                indices = {index: j for index, j in self.bound.items() if clean_name(index.name) in e.free}
                return as_term(e.subs(indices))
            case sympy.MatrixBase():
                return apply("array", *([self.read(entry) for entry in row] for row in e.tolist()))
            case sympy.MatrixSymbol():
                return spelt(variable(clean_name(e.name), "matrix", *self._sizes(e.shape)), e.name)
            case sympy.Symbol():
                return self.bound[e] if e in self.bound else _symbol(e, whole=self.is_size)
            case sympy.Rational():
                return fraction(int(e.p), int(e.q))
            case sympy.Float():
                return sympy_float(e)
        constants = {sympy.pi: apply("pi"), sympy.E: apply("exp", 1), sympy.oo: apply("inf"), -sympy.oo: -apply("inf")}
        return constants.get(e)

    def _matrix(self, e: Any) -> Term | None:
        """Tried before `_scalar`, since a `MatAdd` is also an `Add`, and a `MatMul` a `Mul`."""
        if type(e) in _FOLDED:
            return reduce(lambda a, b: apply(_FOLDED[type(e)], a, b), self._operands(e))
        if type(e) in _FILLED:
            return apply(_FILLED[type(e)], *self._sizes(e.args))
        match e:
            case sympy.MatMul():
                return reduce(lambda a, b: a @ b if a.shape and b.shape else a * b, self._operands(e))
            case sympy.Inverse():
                return apply("inv", self.read(e.arg))
            case sympy.MatPow():
                return apply("mpow", *self._operands(e))
            case MatrixElement():
                return apply("index", *self._operands(e))
        return None

    def _scalar(self, e: Any) -> Term | None:
        if type(e) in _SAME:
            return apply(_SAME[type(e)], *self._operands(e))
        match e:
            case sympy.Add():
                return reduce(Term.__add__, self._operands(e))
            case sympy.Mul():
                return reduce(Term.__mul__, self._operands(e))
            case sympy.Pow() if e.exp is sympy.S.NegativeOne:
                return number(1) / self.read(e.base)
            case sympy.Pow() if e.exp is sympy.S.Half:
                return apply("sqrt", self.read(e.base))
            case sympy.Pow():
                return apply("pow", *self._operands(e))
            case sympy.tan():
                [x] = self._operands(e)
                return apply("sin", x) / apply("cos", x)
            case sympy.sinh() | sympy.cosh():
                [x] = self._operands(e)
                up, down = apply("exp", x), apply("exp", -x)
                return (up - down if isinstance(e, sympy.sinh) else up + down) / 2
            case sympy.ceiling():
                [x] = self._operands(e)
                return -apply("floor", -x)
            case sympy.Sum() | sympy.Product():
                return self._loop(e)
        return None

    def _logical(self, e: Any) -> Term | None:
        match e:
            case sympy.And() | sympy.Or():
                # sympy sorts the operands, so a guard may have come to stand after what it guards.
                return unordered("and" if isinstance(e, sympy.And) else "or", [*self._operands(e)])
            case sympy.Implies():
                premise, conclusion = self._operands(e)
                return ~premise | conclusion
            case sympy.Piecewise() if e.args[-1].cond is sympy.true:
                term = self.read(e.args[-1].expr)
                for piece in reversed(e.args[:-1]):
                    term = apply("if", self.read(piece.cond), self.read(piece.expr), term)
                return term
        return None

    def _loop(self, e: Any) -> Term:
        *inner, (index, first, last) = e.limits
        body = type(e)(e.function, *inner) if inner else e.function

        def body_at(j: Variable) -> Term:
            term = _Reader({**self.bound, index: j}, is_size=False).read(body)
            refuse_sequences_of(j, term)
            return term

        op = "sum" if isinstance(e, sympy.Sum) else "prod"
        return over(op, check_name(clean_name(index.name)), self.read(first), self.read(last + 1), body_at)
