"""The rule of the dual certificate: a claim holds if, in each case in which it fails, some multipliers add its
constraints up to a contradiction.

Each constraint is not negative, and so is their sum with multipliers that are not negative. If in that sum the unknown
numbers cancel, and the inner products make a negative semidefinite form, it is at most its constant, in any dimension.
That is absurd if the constant is negative, or if it is 0 and a strict constraint took part.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from flint import fmpq

from lemmata.numerics import Array, Budget, Real, Truth, UndecidedError, linear_algebra, reals
from lemmata.theorems import (
    ClaimError,
    ExactValue,
    Kind,
    Statement,
    Term,
    Variable,
    bare,
    class_of,
    is_apply,
    item_membership,
    membership,
    minimisers,
    number,
    stated,
    substitute,
)

from ..certificates import DualCertificate
from .constraints import TRUE, Cases, Constraint, both
from .homogeneity import scalable
from .lowering import ARITHMETIC, Lowering
from .measures import Measure, NotLinearError, Vector
from .points import Function, Point

ALLOWANCE = 1e11
Sum = list[tuple[fmpq, Constraint]]


def _definition(hypothesis: Term) -> Iterable[tuple[Term, Term]]:
    """A number, and the term that it equals if this has a value."""
    sides = hypothesis.parts if is_apply(hypothesis, "eq") else ()
    if any(side.shape or side.type.kind is Kind.INFINITE for side in sides):
        return
    for left, right in itertools.permutations(map(bare, sides), 2):
        yield left, right
        if is_apply(left, "mul"):
            yield from ((bare(x), right / other) for x, other in itertools.permutations(left.parts))
        if is_apply(left, "div"):
            yield from ((bare(left.parts[0]), right * left.parts[1]), (bare(left.parts[1]), left.parts[0] / right))


def with_definitions(statement: Statement, values: Mapping[str, ExactValue]) -> dict[str, ExactValue]:
    """Adds the numbers that the hypotheses then determine."""
    found = dict(values)
    candidates = [pair for hypothesis in statement.hypotheses for pair in _definition(hypothesis)]
    for x, term in candidates * len(candidates):
        if isinstance(x, Variable) and x.name not in found:
            fits = x.type.kind is Kind.REAL or term.type.kind is Kind.INTEGER
            if fits and statement.depends_on(term) <= found.keys():
                found[x.name] = term
    return found


@dataclass(frozen=True)
class Problem:
    """`allowed` are the cases in which the hypotheses can hold. Those that have no form are left out, in `dropped`."""

    lowering: Lowering
    allowed: Cases
    failing: Cases
    dropped: list[Term]
    _named: dict[str, Constraint | None] = field(default_factory=dict)

    def cases(self, vacuous: bool = False) -> Cases:
        return self.allowed if vacuous else both((self.allowed, self.failing))

    def place(self, label: str) -> tuple[Function, str, Point, Point]:
        """`f: interpolation at 0, 1` names a function, an inequality of its class, and two of its points."""
        name, _, rest = label.partition(": ")
        kind, _, places = rest.rpartition(" at ")
        (f,) = (f for f in self.lowering.functions.values() if f.name == name)
        first, second = (f.points[int(place)] for place in places.split(", "))
        return f, kind, first, second

    def inequality(self, label: str) -> Constraint | None:
        if label not in self._named:
            f, kind, first, second = self.place(label)
            self._named[label] = f.inequality(kind, first, second)
        return self._named[label]


def conditions_of(statement: Statement) -> list[Term]:
    sorts = [substitute(c, {name: x}) for name, x in statement.variables.items() for c in membership(x)]
    sorts += [stated(f, need) for f in statement.functions.values() for need in class_of(f).needs]
    return [*sorts, *statement.hypotheses]


def lowered(statement: Statement, values: Mapping[str, ExactValue], budget: Budget) -> Problem:
    """The claim as cases of constraints on a Gram matrix, with some of its numbers fixed at `values`."""
    if statement.exists:
        raise NotLinearError("the claim has an `exists`")
    with budget.paying():
        return _problem(statement, Lowering(statement, with_definitions(statement, values), budget))


def _problem(statement: Statement, lowering: Lowering) -> Problem:
    allowed, dropped, root = TRUE, [], lowering.evaluator.root

    def assume(hypothesis: Term) -> Cases:
        try:
            if not is_apply(hypothesis, "member"):
                return both((allowed, lowering.truth(hypothesis, root)))
            lowering.place(hypothesis)
        except UndecidedError:
            dropped.append(hypothesis)
        return allowed

    # The first point is the origin of the others, and the tilts of a sum come from its minimiser.
    for term in minimisers(statement):
        with contextlib.suppress(UndecidedError):
            lowering.value(term, root)
    for hypothesis in conditions_of(statement):
        if not (allowed := assume(hypothesis)):
            return Problem(lowering, [], [], [])
    failing = lowering.failures(statement.then)
    for name, k in [key for key in lowering.variables if key[0] in statement.abstract]:
        for condition in item_membership(statement.abstract[name][number(k)]):
            allowed = assume(condition)
    return Problem(lowering, allowed, failing, dropped)


def scaled_problem(statement: Statement, names: list[str], budget: Budget) -> Problem:
    positive = all(getattr(statement.variables.get(name), "sort", "") == "positive" for name in names)
    if not positive or (names and scalable(statement, names) != names):
        raise ClaimError(f"{', '.join(names)} cannot be scaled to 1")
    return lowered(statement, dict.fromkeys(names, np.array(reals.ONE)), budget)


def _rows(vectors: list[Vector], factors: Iterable[Real], size: int) -> Array:
    rows = linear_algebra.zeros(len(vectors), size)
    for row, vector, factor in zip(rows, vectors, factors, strict=False):
        parts = vector.coefficients()
        row[list(parts)] = list(parts.values()) if factor is reals.ONE else [factor * c for c in parts.values()]
    return rows


def gram_matrix(measures: Iterable[tuple[Real, Measure]], size: int) -> Array:
    """Of the inner products in a weighted sum, doubled."""
    products = [(weight * c, u, v) for weight, measure in measures for (u, v), c in measure.products.items()]
    left = _rows([u for _, u, _ in products], (c for c, _, _ in products), size)
    half = linear_algebra.product(left.T, _rows([v for _, _, v in products], itertools.repeat(reals.ONE), size))
    matrix: Array = half + half.T
    return matrix


def is_semidefinite(S: Array) -> bool:
    """A symmetric matrix is, if it is definite on as many rows as its rank."""
    rows = [i for i in range(len(S)) if not all(map(reals.is_zero, S[i]))]
    if rows and linear_algebra.is_rational(S):
        rows = linear_algebra.echelon(S).pivots
    S = S[np.ix_(rows, rows)]
    balls = linear_algebra.from_flint(linear_algebra.to_balls(S)) if rows else S
    return linear_algebra.definite(balls, strict=True) is Truth.TRUE


def is_absurd(terms: Sum, size: int) -> bool:
    """Whether a weighted sum of constraints on `size` unknown vectors is a contradiction."""
    constant, values = reals.ZERO, dict[int, Real]()
    for weight, constraint in terms:
        constant += weight * constraint.measure.constant
        for place, c in constraint.measure.numbers().items():
            values[place] = values.get(place, reals.ZERO) + weight * c
    if any(weight < 0 for weight, _ in terms):
        return False
    is_strict = any(weight > 0 and constraint.strict for weight, constraint in terms)
    _, greatest_sign = reals.signs(constant)
    if greatest_sign > 0 or (greatest_sign == 0 and not is_strict):
        return False
    S = gram_matrix(((-weight, constraint.measure) for weight, constraint in terms), size)
    return all(map(reals.is_zero, values.values())) and is_semidefinite(S)


def named_sum(problem: Problem, case: tuple[Constraint, ...], multipliers: Mapping[str, str | int]) -> Sum:
    """A label is the place of a constraint in the case, or names an inequality of a class."""
    found = (
        (fmpq(text), case[int(label)] if label.isdigit() else problem.inequality(label))
        for label, text in multipliers.items()
    )
    return [(weight, constraint) for weight, constraint in found if constraint is not None]


def check_dual(statement: Statement, certificate: DualCertificate) -> tuple[Problem, bool]:
    """The problem that the multipliers settle, and whether they refute the hypotheses alone."""
    with ARITHMETIC.active():
        problem = scaled_problem(statement, certificate["scaled"], Budget(ALLOWANCE))
        is_vacuous = not problem.allowed or certificate.get("vacuous", False)
        for case, multipliers in zip(problem.cases(is_vacuous), certificate["cases"], strict=True):
            if not is_absurd(named_sum(problem, case, multipliers), problem.lowering.unknowns.vectors):
                raise NotLinearError("the multipliers leave no contradiction")
    return problem, is_vacuous
