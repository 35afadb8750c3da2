"""Reads the formulas in the record of a scalar function: as a term, or as a function on any kind of number."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from ..core.parser import Fixed, parse
from ..core.shapes import RING, constant
from ..core.substitution import substitute
from ..core.terms import Term, bare, is_apply, variable
from .record import ScalarFunction
from .scalar_functions import SCALAR_FUNCTIONS

# From x and f(x). Most derivatives are cheaper with f(x) in hand.
Formula = Callable[[Any, Any], Any]
_FIELD: dict[str, Callable[..., Any]] = RING | {"div": operator.truediv}


@cache
def formula_term(text: str) -> Term:
    return parse(text, Fixed({"x": variable("x", "real")}))


def formula_at(text: str, x: Term) -> Term:
    return substitute(formula_term(text), {"x": x})


@dataclass(frozen=True)
class Numbers:
    """What a formula needs of a kind of number, besides the operators + - * and /."""

    rational: Callable[[Fraction], Any]
    whole_power: Callable[[Any, int], Any]
    function: Callable[[ScalarFunction], Callable[[Any], Any]]

    def compiled(self, term: Term, op: str) -> Formula:
        """A formula in the record of `op`, or a part of one."""
        term, argument = bare(term), formula_term("x")
        if term is argument:
            return lambda x, y: x
        if is_apply(term, op) and term.parts[0] is argument:
            return lambda x, y: y
        if (value := constant(term)) is not None:
            rational = self.rational(value)
            return lambda x, y: rational
        if is_apply(term, "pow") and (n := constant(term.parts[1])) is not None and n.denominator == 1:
            base, exponent = self.compiled(term.parts[0], op), int(n)
            return lambda x, y: self.whole_power(base(x, y), exponent)
        if not is_apply(term, *_FIELD, *SCALAR_FUNCTIONS):
            raise ValueError(f"`{term}` cannot be part of a formula for `{op}`")
        outer: Callable[..., Any] = _FIELD[term.op] if term.op in _FIELD else self.function(SCALAR_FUNCTIONS[term.op])
        first, *others = (self.compiled(part, op) for part in term.parts)
        if not others:
            return lambda x, y: outer(first(x, y))
        (second,) = others
        return lambda x, y: outer(first(x, y), second(x, y))
