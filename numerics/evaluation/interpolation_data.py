"""Functions that are given by a table of points and what they return there. One instance at a time.

Near a row, a function is that row's patch: its tangent, plus μ‖x - row‖²/2 if the class is μ-strongly convex. If the
oracle has one output, the patch is constant. A set is the whole space near a row with no normal, and a single point
at any other. Every answer is noted. Which row answers is decided in floats, and may be anything: the kernel checks
afterwards that the answers fit one function of the class.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from flint import arb, fmpq

from lemmata.theorems import Apply, Need, Term, class_of, is_sum, spread, stated, weighted

from .array_operations import matmul, number
from .domains import faults_of_needs
from .truth import FALSE, TRUE, Array, UndecidedError, is_zero
from .values import Value, every_entry, per_lane, worst

if TYPE_CHECKING:
    from .recursion import Evaluation
    from .scopes import Scope

Key = tuple[str, int]  # a function, and the step if it is a term of a sequence

_NO_VALUE = {"value": "is outside the set", "prox": Need.POSITIVE.value, "input": "has a negative index"}


Table = Mapping[str, Array]  # the columns of the class's oracle: rationals, with a row for each point


@dataclass(frozen=True)
class Answer:
    """A point and what was returned there. An output that the oracle lacks is None."""

    row: int
    x: Array
    g: Array | None
    f: Array | None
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
        self.table, self.own = self.tables.rows[key], class_of(member)
        self.bend = query.data(stated(member, self.own.strong_convexity or "0"))
        self.tables.members[key] = member
        query.evaluator.budget.spend(self.table["x"].size * 1000)

    def entry(self, column: str, row: int) -> Array:
        return self.arithmetic.convert(np.asarray(self.table[column][row], dtype=object)[..., None])

    def note(self, answer: Answer) -> None:
        # Answers with the same enclosures need only one check.
        numbers = (x for column in self.own.oracle.columns for x in getattr(answer, column).flat)
        text = repr([answer.row, answer.role, *map(_enclosure, numbers)])
        self.tables.answers.setdefault(self.key, {})[text] = answer

    def patch(self, row: int, x: Array, role: str = "") -> dict[str, Array]:
        """What the patch of a row returns at x, by column."""
        found = {column: self.entry(column, row) for column in self.own.oracle.outputs}
        if self.own.oracle.value and self.own.oracle.vector:
            away, g = x - self.entry("x", row), found["g"]
            rise = matmul(self.arithmetic, g + self.bend * away / 2, away)
            # An indicator is 0 whatever its table says, or else its slopes would not be normals.
            found = {"g": g + self.bend * away, "f": 0 * rise if self.own.is_indicator else found["f"] + rise}
        self.note(Answer(row, x, found.get("g"), found.get("f"), role))
        return found

    def normal(self, row: int, x: Array, g: Array) -> None:
        """Notes that x is in this set, and that g is a normal there."""
        self.note(Answer(row, x, g, number(self.arithmetic, 0)))

    @np.errstate(all="ignore")
    def nearest(self, x: Array) -> int:
        gaps = self.table["x"].astype(float) - self.arithmetic.to_floats(x)[:, 0]
        return int(abs(gaps).max(axis=1).argmin())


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
            earlier = weights[key][1] if key in weights else 0
            weights[key] = member, self.data(weight) + earlier
        found = [(_Function(self, weights[key][0], key), weights[key][1]) for key in sorted(weights)]
        found = [(f, weight) for f, weight in found if not self.is_zero(weight)]
        if not found:
            raise UndecidedError("a sum of no functions has no table")
        return found

    @np.errstate(all="ignore")
    def _rows(self, functions: list[tuple[_Function, Array]], x: Array, h: Array, pull: int) -> tuple[int, ...]:
        """A row for each function, all at one point X, that come closest to pull*(X - x) + h*sum(w*g) = 0."""
        floats, (points, *others) = self.arithmetic.to_floats, (f.table["x"] for f, _ in functions)
        options: list[tuple[int, ...]] = []
        for row, X in enumerate(points):
            matches = (np.flatnonzero((other == X).all(axis=1)).tolist() for other in others)
            options += itertools.product([row], *matches)
        if not options:
            raise UndecidedError("the tables of a sum have no point in common")
        picks = np.array(options).T
        slopes = (
            floats(h * w) * f.table["g"].astype(float)[rows] for (f, w), rows in zip(functions, picks, strict=True)
        )
        gaps = pull * (points.astype(float)[picks[0]] - floats(x)[:, 0]) + sum(slopes)
        return options[int(abs(gaps).max(axis=1).argmin())]

    def minimiser(self, F: Term) -> Array:
        """A point at which the vectors have the weighted sum 0. The kernel decides whether that makes it least."""
        functions, one = self.functions(F), self.evaluator.one
        if not all(f.own.has_subgradients for f, _ in functions):
            raise UndecidedError("a table gives a minimiser only of convex or smooth functions")
        exact = self.arithmetic.tolerance is None
        # Two enclosures of one weight may round differently, and then choose two minimisers for one sum.
        if exact and len(functions) > 1 and not all(isinstance(w[0], fmpq) for _, w in functions):
            raise UndecidedError("a table gives the minimiser of a sum only if its weights are rational")
        rows = self._rows(functions, one[None], one, 0)
        x = functions[0][0].entry("x", rows[0])
        role = "least" if len(functions) == 1 else "stationary"
        slopes = (w * f.patch(row, x, role)["g"] for (f, w), row in zip(functions, rows, strict=True))
        total = sum(slopes, number(self.arithmetic, 0))
        if exact and not self.is_zero(total):
            raise UndecidedError("the tables hold no minimiser")
        return x

    def proximal(self, F: Term, x: Array, h: Array) -> tuple[Array, bool]:
        """The proximal point of the patches that fit best, and whether a set's patch is a single point there."""
        functions = self.functions(F)
        rows = self._rows(functions, x, h, 1)
        chosen = [(f, w, row) for (f, w), row in zip(functions, rows, strict=True)]
        X = functions[0][0].entry("x", rows[0])
        slopes: list[Array] = [w * f.entry("g", row) for f, w, row in chosen if not f.own.is_indicator]
        bends: list[Array] = [w * f.bend for f, w, _ in chosen]
        # Typed, since mypy takes minutes over numpy's overloads around a bare `sum`.
        slope: Array | int = sum(slopes)
        bend: Array | int = sum(bends)
        rest = x - X - h * slope
        corner = any(f.own.is_indicator and any(f.table["g"][row]) for f, _, row in chosen)
        point = X if corner else X + self.arithmetic.divide(rest, 1 + h * bend)
        for f, _, row in chosen:
            if f.own.is_indicator:
                f.normal(row, point, rest if corner else 0 * X)
            else:
                f.patch(row, point)
        return point, corner

    def contains(self, C: Term, x: Array) -> bool:
        ((f, _),) = self.functions(C)
        for row in range(len(f.table["x"])):
            X = f.entry("x", row)
            if (is_zero(self.arithmetic.signs(x - X)) == TRUE).all():
                f.normal(row, x, 0 * X)
                return True
        point, corner = self.proximal(C, x, self.evaluator.one)
        return not corner or self.is_zero(point - x)

    def output(self, F: Term, x: Array) -> Value:
        """The value or the vector of one function."""
        ((f, _),) = self.functions(F)
        if self.term.op == "grad":
            return Value(f.patch(f.nearest(x), x, "grad")["g"])
        if not f.own.is_indicator:
            return Value(f.patch(f.nearest(x), x)["f"])
        if self.contains(F, x):
            return Value(0 * self.evaluator.one)
        return self.evaluator.no_value(self.term, _NO_VALUE["value"], self.scope)

    def answer(self) -> Value:
        """The value of the query: argmin F, x ∈ C, F(x), ∇F(x), or prox of hF at x, where h > 0 and is 1 by default."""
        evaluator, term = self.evaluator, self.term
        if term.op == "argmin":
            return Value(self.minimiser(term.parts[0]))
        if term.op == "member":
            point, C = term.parts
            return Value(np.array([TRUE if self.contains(C, self.data(point)) else FALSE], dtype=np.int8))
        F, point, *step = term.parts
        x = self.data(point)
        if term.op in ("value", "grad"):
            return evaluator.value(spread(term), self.scope) if is_sum(F) else self.output(F, x)
        h = self.data(step[0]) if step else evaluator.one
        if step and (fault := faults_of_needs(evaluator, term, ((2, Need.POSITIVE),), self.scope)):
            raise _FaultError(fault)
        return Value(self.proximal(F, x, h)[0])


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
