"""Moves every lane of a batch onto the equations among the hypotheses, in floats and exactly alike.

A plan is a few moves. Which plans suit a claim is found by trying them.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from lemmata.numerics import (
    TRUE,
    Arithmetic,
    Array,
    Atom,
    Budget,
    Evaluator,
    ExhaustedError,
    Floats,
    UndecidedError,
    array_operations,
    charge,
    faults_of,
    linear_algebra,
    payer,
    polynomials,
)
from lemmata.theorems import Kind, Statement, Term, Variable, membership, number

from ..kernel import unknowns_for
from .equations import gaps
from .parametrisation import BUILDER

Values = dict[str, Any]  # arrays in one arithmetic, and the fixed integers
_FLOATS = Floats()
_MOST_UNKNOWNS = 500
_MOST_PLANS = 3
_MET, _USEFUL = 0.9, 0.1  # shares of the lanes that a plan brings onto the equations


def _evaluator(arithmetic: Arithmetic, statement: Statement, values: Values) -> Evaluator:
    """A retraction is a part of building a batch's numbers, so whoever pays for those pays for it."""
    return Evaluator(arithmetic, statement.sequences, values, Budget(3e8, payer.get()))


class Move(Protocol):
    @property
    def names(self) -> tuple[str, ...]: ...

    def apply(self, arithmetic: Arithmetic, statement: Statement, values: Values) -> Values: ...


Plan = tuple[Move, ...]


@dataclass(frozen=True)
class Solve:
    """For an equation that is affine in the last entry of a variable, or entry by entry in all of it."""

    equation: Term
    names: tuple[str]

    def apply(self, arithmetic: Arithmetic, statement: Statement, values: Values) -> Values:
        """One secant step on g = left − right, which is exact where g is affine: x = 1 − g(1) / (g(2) − g(1))."""
        x, (left, right) = values[self.names[0]], self.equation.parts
        places = np.arange(x.size // x.shape[-1]).reshape(*x.shape[:-1], 1)
        chosen = (places == places.max()) | bool((left - right).shape)

        def gap(at: int) -> Any:
            moved = {self.names[0]: np.where(chosen, array_operations.number(arithmetic, at), x)}
            return _evaluator(arithmetic, statement, values | moved).value(left - right).data

        # Not at 0, where a denominator might vanish.
        first, second = gap(1), gap(2)
        slope = second - first
        usable = chosen & (arithmetic.signs(slope)[0] != 0)
        solved = 1 - arithmetic.divide(first, np.where(usable, slope, array_operations.number(arithmetic, 1)))
        return {self.names[0]: np.where(usable, solved, x)}


@dataclass(frozen=True)
class Scale:
    """For an equation with one side homogeneous in some variables, and the other free of them."""

    factor: Term
    names: tuple[str, ...]
    axes: tuple[int, ...] = (0,)  # a vector of factors scales the rows (0), the columns (1), or both

    def apply(self, arithmetic: Arithmetic, statement: Statement, values: Values) -> Values:
        evaluator = _evaluator(arithmetic, statement, values)
        value = evaluator.value(self.factor)
        factor, scaled = np.where(faults_of(value) == 0, value.data, evaluator.one), {}
        for name in self.names:
            scaled[name] = x = values[name]
            for axis in self.axes:
                scaled[name] = scaled[name] * (factor[:, None] if factor.ndim + 1 == x.ndim == 3 + axis else factor)
        return scaled


@dataclass(frozen=True, eq=False)
class Project:
    """For linear equations with constant coefficients: some entries become affine functions of the others."""

    names: tuple[str]
    matrix: Array  # the new entries from the old ones, then the constant

    @cached_property
    def _rounded(self) -> Array:
        return _FLOATS.convert(self.matrix)

    def apply(self, arithmetic: Arithmetic, statement: Statement, values: Values) -> Values:
        x = values[self.names[0]]
        M = (self._rounded if arithmetic.batched else arithmetic.convert(self.matrix))[..., None]
        charge(M.size * x.shape[-1] * arithmetic.cost // 4)
        return {
            self.names[0]: (
                array_operations.matmul(arithmetic, M[:, :-1], array_operations.entries(x)) + M[:, -1]
            ).reshape(*x.shape)
        }


def retract(plan: Plan, arithmetic: Arithmetic, statement: Statement, values: Values) -> Values:
    """Call it inside the arithmetic. Lanes that a move cannot mend stay off the equations."""
    for move in plan:
        try:
            values = values | move.apply(arithmetic, statement, values)
        except UndecidedError, ExhaustedError:
            continue
    return values


def sorts_at_risk(plan: Plan, statement: Statement) -> tuple[Term, ...]:
    """A move can take a variable out of its sort, so these join the hypotheses."""
    names = dict.fromkeys(name for move in plan for name in move.names)
    return tuple(condition for name in names for condition in membership(statement.variables[name]))


def _projection(statement: Statement, equations: list[Term], name: str, values: Values) -> Project | None:
    x, shape, atoms = statement.variables[name], list(values[name].shape[:-1]), list[Atom]()
    if np.prod(shape) > _MOST_UNKNOWNS:
        return None
    unknowns = unknowns_for(x, shape, atoms)
    known = {key: value for key, value in values.items() if isinstance(value, int)} | {name: unknowns[..., None]}
    rows = []
    for equation in (e for e in equations if statement.depends_on(e) <= known.keys()):
        try:
            with BUILDER.active():
                block = polynomials.affine(gaps(_evaluator(BUILDER, statement, known), equation), atoms)
            rows += list(block) if linear_algebra.is_rational(block) else []
        except UndecidedError, ExhaustedError:
            continue
    form = linear_algebra.echelon(np.array(rows, dtype=object)) if rows else None
    if form is None or not form.pivots or len(atoms) in form.pivots:
        return None
    solved = linear_algebra.identity(len(atoms) + 1)
    solved[form.pivots] -= form.rows[: len(form.pivots)]
    spread = polynomials.affine(unknowns.flat, atoms)
    # Each unknown is read from the first entry that holds it.
    matrix = linear_algebra.zeros(len(spread), len(spread) + 1)
    matrix[:, [*(spread[:, :-1] != 0).argmax(axis=0), -1]] = linear_algebra.product(spread, solved)
    charge(1000 * matrix.size)
    return Project((name,), matrix)


def _factors(side: Term, other: Term) -> tuple[Term, Term]:
    """The scalings that take `side` to `other`, if it is homogeneous of degree 1 or of degree 2."""
    ratio = other / side
    return ratio, ratio ** (number(1) / 2)


def _scalings(equation: Term, movable: list[Variable]) -> Iterator[Scale]:
    """For an equation of numbers: scales the variables that only one side has, together and one by one."""
    for side, other in (equation.parts, equation.parts[::-1]):
        names = tuple(x.name for x in movable if x.name not in other.free)
        if not names or other is number(0):
            continue
        for group in dict.fromkeys([names, *((name,) for name in names)]):
            yield from (Scale(factor, group) for factor in _factors(side, other))


def _diagonal_scalings(equation: Term, movable: list[Variable], length: Term) -> Iterator[Scale]:
    """For an equation of vectors: scales the rows of a matrix that only one side has, its columns, or both."""
    for x, (side, other) in itertools.product(movable, (equation.parts, equation.parts[::-1])):
        if len(x.shape) != 2 or x.name in other.free:
            continue
        fitting = [axes for axes in ((0,), (1,), (0, 1)) if all(x.shape[axis] is length for axis in axes)]
        for factor in _factors(side, other):
            yield from (Scale(factor, (x.name,), axes) for axes in fitting)


def _moves(statement: Statement, equation: Term) -> Iterator[Move]:
    if equation.op != "eq":
        return
    real = [x for x in statement.variables.values() if x.type.kind is Kind.REAL and x.name in equation.free]
    movable = [x for x in real if x.sort not in ("unit", "simplex", "orthogonal")]
    shape = (equation.parts[0] - equation.parts[1]).shape
    if not shape:
        yield from _scalings(equation, movable)
    elif len(shape) == 1:
        yield from _diagonal_scalings(equation, movable, shape[0])
    yield from (Solve(equation, (x.name,)) for x in reversed(movable) if not shape or x.shape == shape)


def _share(plan: Plan, statement: Statement, equations: list[Term], values: Values) -> float:
    """Of the lanes that the plan brings onto these equations."""
    with _FLOATS.active():
        evaluator = _evaluator(_FLOATS, statement, retract(plan, _FLOATS, statement, values))
        met = np.ones(1, dtype=bool)
        for condition in (*equations, *sorts_at_risk(plan, statement)):
            try:
                value = evaluator.value(condition)
            except ExhaustedError:
                return 0
            met = met & (faults_of(value) == 0) & (value.data == TRUE)
    return float(met.mean())


def _linear_plan(statement: Statement, equations: list[Term], values: Values) -> Plan:
    """A projection for each array that the equations constrain linearly."""
    used = [x for x in statement.variables.values() if any(x.name in e.free for e in equations)]
    arrays = [x.name for x in used if x.sort in ("vector", "matrix", "symmetric", "diagonal")]
    return tuple(filter(None, (_projection(statement, equations, name, values) for name in arrays)))


def find_plans(statement: Statement, equations: list[Term], values: Values) -> list[Plan]:
    """The best few, by beam search on a batch in general position. An equation that no move meets is left out."""
    equations = [e for e in equations if statement.depends_on(e) <= values.keys()]
    linear = _linear_plan(statement, equations, values)
    plans = [linear]
    met = [equation for equation in equations if _share(linear, statement, [equation], values) > _MET]
    for equation in equations:
        if equation in met:
            continue
        longer = [(*plan, move) for plan, move in itertools.product(plans, _moves(statement, equation))]
        shares = [_share(plan, statement, [*met, equation], values) for plan in longer]
        ranking = np.argsort(np.negative(shares), kind="stable")
        if best := [longer[i] for i in ranking[:_MOST_PLANS] if shares[i] > _USEFUL]:
            plans = best
            met.append(equation)
    return [plan for plan in plans if plan]
