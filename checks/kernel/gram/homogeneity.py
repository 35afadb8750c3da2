"""Shows that some positive parameters may be taken to be 1, by dimensional analysis.

Give each variable an exponent a, and multiply it by c**a; a function is stretched along both axes. If the exponents
meet the equations below, every term is multiplied by a power of c, both sides of each comparison alike, and each
function still meets the inequalities of its class. So the claim holds at the new instance just as it does at the old.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq

from lemmata.numerics import Array, linear_algebra
from lemmata.theorems import (
    COMPARISONS,
    Kind,
    Number,
    Over,
    Statement,
    Term,
    Variable,
    bare,
    class_of,
    constant,
    is_apply,
    item_membership,
    membership,
    parameters_of,
    step,
    template,
)

Exponent = Mapping[str, Fraction] | None  # a combination of unknown ones. None, for the number 0, is any
_LENGTH = {"#length": Fraction(1)}
_ALIKE = (*COMPARISONS, "add", "sub", "min", "max", "neg", "abs", "transpose", "sum", "E")
_FIRST = ("norm", "index", "step", "input")


def _sum(*scaled: tuple[Exponent, Fraction | int]) -> Exponent:
    total: dict[str, Fraction] = {}
    for exponent, factor in scaled:
        if exponent is None:
            return None
        for name, c in exponent.items():
            total[name] = total.get(name, Fraction(0)) + c * factor
    return {name: c for name, c in total.items() if c}


class _Analysis:
    def __init__(self, equations: list[Mapping[str, Fraction]], known: Mapping[str, Exponent]) -> None:
        self.equations, self.known, self._found = equations, known, dict[Term, Exponent]()

    def alike(self, *exponents: Exponent) -> Exponent:
        known = [exponent for exponent in exponents if exponent is not None]
        self.equations += filter(None, (_sum((known[0], 1), (other, -1)) for other in known[1:]))
        return known[0] if known else None

    def of(self, term: Term) -> Exponent:
        if (term := bare(term)) not in self._found:
            self._found[term] = self._exponent(term)
        return self._found[term]

    def _exponent(self, term: Term) -> Exponent:
        if isinstance(term, Number):
            return {} if term.value else None
        if isinstance(term, Variable) or term.type.kind is Kind.SEQUENCE:
            is_draw = isinstance(term, Variable) and term.sort == "uniform"
            is_fixed = is_draw or term.type.kind is Kind.INTEGER
            return self.known.get(term.name, {} if is_fixed else {term.name: Fraction(1)})
        parts = [self.of(part) for part in term.parts]
        result = self._of_operation(term, parts)
        # An integer has to stay one.
        return self.alike({}, result) if term.type.kind is Kind.INTEGER and result is not None else result

    def _of_operation(self, term: Term, parts: list[Exponent]) -> Exponent:
        if isinstance(term, Over):
            return self.alike({}, parts[-1]) if term.op == "prod" else parts[-1]
        if is_apply(term, *_ALIKE, "if", "where"):
            result = self.alike(*parts)
            return None if term.type.kind is Kind.TRUTH else result
        if is_apply(term, *_FIRST):
            self.alike({}, *parts[1:])
            return parts[0]
        match term.op:
            case "and" | "or" | "not" | "zeros" | "inf":
                return None
            case "mul" | "matmul" | "div":
                return _sum((parts[0], 1), (parts[1], -1 if term.op == "div" else 1))
            case "sqrt":
                return _sum((parts[0], Fraction(1, 2)))
            case "pow" if parts[0] is not None and (power := constant(term.parts[1])) is not None:
                return _sum((parts[0], power))
            case "value" | "grad":
                self.alike(_LENGTH, parts[1])
                return parts[0] if term.op == "value" else _sum((parts[0], 1), (_LENGTH, -1))
            case "member":
                self.alike(_LENGTH, parts[0])
                return None
            case "argmin" | "proj" | "prox":
                if term.op == "prox":
                    self.alike(_sum((_LENGTH, 2), (parts[0], -1)), parts[2] if parts[2:] else {})
                return self.alike(_LENGTH, *parts[1:2])
        return self.alike({}, *parts)


def _keep_in_class(analysis: _Analysis, f: Variable) -> None:
    """The exponent of a function is that of its value. Its vector has that of a value over a length."""
    own, value = class_of(f), analysis.of(f)
    row = {"x": _LENGTH, "g": _sum((value, 1), (_LENGTH, -1)), "f": value}
    parameters = {name: analysis.of(term) for name, term in parameters_of(f).items()}
    inner = _Analysis(analysis.equations, own.oracle.pair(row, row) | parameters)
    for text in (*own.inequalities.values(), *own.needs):
        inner.of(template(text))


def _equations(statement: Statement) -> list[Mapping[str, Fraction]]:
    analysis = _Analysis([], {})
    for name, x in statement.declared.items():
        for part in x.parts:  # a size, or the number of outcomes of a draw, may be floor(R)
            analysis.of(part)
        if name in statement.functions:
            _keep_in_class(analysis, x)
            continue
        for condition in membership(x) if name in statement.variables else item_membership(x[step()]):
            analysis.of(condition)
    for name, recurrence in statement.sequences.items():
        analysis.alike({name: Fraction(1)}, *map(analysis.of, recurrence.parts))
    for term in (*statement.given, statement.then):
        analysis.of(term)
    return analysis.equations


def scalable(statement: Statement, names: Sequence[str]) -> list[str]:
    """Those of some positive variables, the first ones by preference, that one scaling takes to 1 together."""
    equations = _equations(statement)
    every = list(dict.fromkeys((*names, *(name for equation in equations for name in equation))))
    rows = [[Fraction(equation.get(name, 0)) for name in every] for equation in (*equations, {})]
    matrix: Array = np.array([[fmpq(c.numerator, c.denominator) for c in row] for row in rows], dtype=object)
    if not names:
        return []
    freedom = linear_algebra.null_space(matrix)[0][: len(names)].T
    if not freedom.size:
        return []
    return [names[place] for place in linear_algebra.echelon(freedom).pivots]
