"""Functions that are given by a table of points, values and subgradients. One instance at a time.

Near a row, a function is that row's patch: its tangent, bent by the least curvature m >= 0 of the class. A set is
everything near a row with no normal, and a corner at any other. Every answer is noted. Which row answers is
decided in floats, and may be anything: the kernel checks afterwards that the answers fit one function of the class.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import arb, fmpq

from lemmata.theorems import Apply, Need, Term, class_of, is_indicator, is_sum, spread, stated, weighted

from .array_operations import matmul, number
from .domains import faults_of_needs
from .truth import FALSE, TRUE, Array, UndecidedError, is_zero
from .values import Value, every_entry, per_lane, worst

if TYPE_CHECKING:
    from .recursion import Evaluation
    from .scopes import Scope

Key = tuple[str, int]  # a function, and the step if it is a term of a sequence

_NO_VALUE = {"value": "is outside the set", "prox": Need.POSITIVE.value, "input": "has a negative index"}


@dataclass(frozen=True)
class Table:
    """Rationals, a row for each point."""

    x: Array
    g: Array
    f: Array


@dataclass(frozen=True)
class Answer:
    row: int
    x: Array
    g: Array
    f: Array
    role: str = ""  # `grad` if g was handed out as the gradient, and `least` if x was as the minimiser


@dataclass
class Tables:
    rows: Mapping[Key, Table]
    answers: dict[Key, dict[str, Answer]] = field(default_factory=dict)
    members: dict[Key, Term] = field(default_factory=dict)


class _FaultError(Exception):
    def __init__(self, fault: Array | None) -> None:
        self.fault = per_lane(fault)


class _Function:
    def __init__(self, query: _Query, member: Term, key: Key) -> None:
        self.arithmetic, self.tables, self.key = query.evaluator.arithmetic, query.tables, key
        if key not in self.tables.rows:
            raise UndecidedError(f"`{member}` has no table")
        self.table, self.is_set, own = self.tables.rows[key], is_indicator(member), class_of(member)
        self.bend = query.data(stated(member, own.low if own.is_convex else "0"))
        self.tables.members[key] = member
        query.evaluator.spend(self.table.x.size * 1000)

    def row(self, part: Array, row: int) -> Array:
        return self.arithmetic.convert(np.asarray(part[row], dtype=object)[..., None])

    def note(self, answer: Answer) -> Answer:
        # Answers with the same enclosures need only one check.
        text = repr([answer.row, answer.role, *(map(_enclosure, (*answer.x.flat, *answer.g.flat, *answer.f.flat)))])
        self.tables.answers.setdefault(self.key, {})[text] = answer
        return answer

    def patch(self, row: int, x: Array, role: str = "") -> Answer:
        away, g = x - self.row(self.table.x, row), self.row(self.table.g, row)
        rise = matmul(self.arithmetic, g + self.bend * away / 2, away)
        # An indicator is 0 whatever its table says, or else its slopes would not be normals.
        value = 0 * rise if self.is_set else self.row(self.table.f, row) + rise
        return self.note(Answer(row, x, g + self.bend * away, value, role))


def _enclosure(x: object) -> object:
    """Of an exact number. Anything else is told apart from all others."""
    if isinstance(x, arb) and x.is_finite():
        return x.mid().man_exp(), x.rad().man_exp()
    return x if isinstance(x, fmpq) else id(x)


class _Query:
    def __init__(self, evaluator: Evaluation, tables: Tables, term: Apply, scope: Scope) -> None:
        self.evaluator, self.tables, self.term, self.scope = evaluator, tables, term, scope
        self.arithmetic = evaluator.arithmetic

    def data(self, term: Term) -> Array:
        value = self.evaluator.value(term, self.scope)
        if value.fault is not None:
            raise _FaultError(value.fault)
        return value.data

    def integer(self, term: Term) -> int:
        (whole,), fault = self.evaluator.integers((term,), self.scope)
        if fault is not None:
            raise _FaultError(fault)
        return whole

    def is_zero(self, x: Array) -> bool:
        truth = every_entry(Value(is_zero(self.arithmetic.signs(x)))).data[0]
        if not truth:
            raise UndecidedError("a table cannot tell whether two points are the same")
        return bool(truth == TRUE)

    def functions(self, F: Term) -> list[tuple[_Function, Array]]:
        """In one order however the sum is written, so that equal sums get equal minimisers."""
        weights: dict[Key, tuple[Term, Array]] = {}
        for member, key, weight in weighted(F, self.integer, self.data):
            if key[1] < 0:
                raise _FaultError(self.evaluator.no_value(member, _NO_VALUE["input"], self.scope).fault)
            weights[key] = member, self.data(weight) + (weights[key][1] if key in weights else 0)
        found = [(_Function(self, weights[key][0], key), weights[key][1]) for key in sorted(weights)]
        if not (found := [(f, weight) for f, weight in found if not self.is_zero(weight)]):
            raise UndecidedError("a sum of no functions has no table")
        return found

    @np.errstate(all="ignore")
    def _rows(self, functions: list[tuple[_Function, Array]], x: Array, h: Array, pull: int) -> tuple[Any, ...]:
        """A row for each function, all at one point X, that come closest to pull*(X - x) + h*sum(w*g) = 0."""
        floats, first = self.arithmetic.to_floats, functions[0][0].table.x
        options = [
            rows
            for row, X in enumerate(first)
            for rows in itertools.product(
                [row], *(np.flatnonzero((f.table.x == X).all(axis=1)) for f, _ in functions[1:])
            )
        ]
        if not options:
            raise UndecidedError("the tables of a sum have no point in common")
        picks = np.array(options).T
        slope = sum(
            floats(h * w) * f.table.g.astype(float)[rows] for (f, w), rows in zip(functions, picks, strict=True)
        )
        gaps = pull * (first.astype(float)[picks[0]] - floats(x)[:, 0]) + slope
        return options[int(abs(gaps).max(axis=1).argmin())]

    def minimiser(self, F: Term) -> Array:
        functions, one = self.functions(F), self.evaluator.one
        exact = self.arithmetic.tolerance is None
        # Two enclosures of one weight may round differently, and then choose two minimisers for one sum.
        if exact and functions[1:] and not all(isinstance(w[0], fmpq) for _, w in functions):
            raise UndecidedError("a table gives the minimiser of a sum only if its weights are rational")
        rows = self._rows(functions, one[None], one, 0)
        x = functions[0][0].row(functions[0][0].table.x, rows[0])
        role = "least" if len(functions) == 1 else "stationary"
        slopes = (w * f.patch(row, x, role).g for (f, w), row in zip(functions, rows, strict=True))
        total = sum(slopes, number(self.arithmetic, 0))
        if exact and not self.is_zero(total):
            raise UndecidedError("the tables hold no minimiser")
        return x

    def proximal(self, F: Term, x: Array, h: Array) -> tuple[Array, bool]:
        """The point, and whether it is at a corner."""
        functions = self.functions(F)
        rows = self._rows(functions, x, h, 1)
        chosen = [(f, w, row) for (f, w), row in zip(functions, rows, strict=True)]
        X = functions[0][0].row(functions[0][0].table.x, rows[0])
        rest = x - X - h * sum(w * f.row(f.table.g, row) for f, w, row in chosen if not f.is_set)
        corner = any(f.is_set and any(f.table.g[row]) for f, _, row in chosen)
        point = X if corner else X + self.arithmetic.divide(rest, 1 + h * sum(w * f.bend for f, w, _ in chosen))
        for f, _, row in chosen:
            if f.is_set:
                f.note(Answer(row, point, rest if corner else 0 * X, number(self.arithmetic, 0)))
            else:
                f.patch(row, point)
        return point, corner

    def contains(self, C: Term, x: Array) -> bool:
        ((f, _),) = self.functions(C)
        for row in range(len(f.table.x)):
            if (is_zero(self.arithmetic.signs(x - f.row(f.table.x, row))) == TRUE).all():
                f.note(Answer(row, x, 0 * f.row(f.table.x, row), number(self.arithmetic, 0)))
                return True
        point, corner = self.proximal(C, x, self.evaluator.one)
        return not corner or self.is_zero(point - x)

    def answer(self) -> Value:
        evaluator, term, (F, *operands) = self.evaluator, self.term, self.term.parts
        if term.op == "argmin":
            return Value(self.minimiser(F))
        if term.op == "member":
            return Value(np.array([TRUE if self.contains(operands[0], self.data(F)) else FALSE], dtype=np.int8))
        x, h = self.data(operands[0]), self.data(operands[1]) if operands[1:] else evaluator.one
        if term.op in ("value", "grad") and is_sum(F):
            return evaluator.value(spread(term), self.scope)
        if term.op in ("prox", "proj"):
            if operands[1:] and (fault := faults_of_needs(evaluator, term, ((2, Need.POSITIVE),), self.scope)):
                raise _FaultError(fault)
            return Value(self.proximal(F, x, h)[0])
        ((f, _),) = self.functions(F)
        if f.is_set:
            inside = self.contains(F, x)
            return Value(0 * h) if inside else evaluator.no_value(term, _NO_VALUE["value"], self.scope)
        answer = f.patch(self._rows([(f, 0 * h)], x, h, 1)[0], x, "grad" * (term.op == "grad"))
        return Value(answer.g if term.op == "grad" else answer.f)


def absent(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """What a realised statement keeps of a query or an input, for where its last operand leaves it no value.

    A test on the limit of a divergent sequence is false too, and then that is the fault.
    """
    faults = [per_lane(evaluator.value(part, scope).fault) for part in term.parts[1:]]
    own = evaluator.require(np.array([FALSE]), term, _NO_VALUE[term.op], scope, faults[-1])
    return evaluator.lost(term, worst(own, *faults))


def asked(evaluator: Evaluation, tables: Tables, term: Apply, scope: Scope) -> Value:
    try:
        return _Query(evaluator, tables, term, scope).answer()
    except _FaultError as error:
        return evaluator.lost(term, error.fault)
    except OverflowError:
        raise UndecidedError("a table holds a number that is too large for floats") from None
