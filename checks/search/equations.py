"""Finds the equations among conditions, however they are spelt, and measures by how much they fail."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from lemmata.numerics import Array, Evaluator, Scope, UndecidedError
from lemmata.theorems import Kind, Over, Term, apply, bare, constant, infinity_sign, is_apply


def is_equation(term: Term, *ops: str) -> bool:
    """A comparison of real numbers, which can be made to hold with equality."""
    real = any(side.type.kind is Kind.REAL for side in term.parts)
    return is_apply(term, *ops) and real and not any(map(infinity_sign, term.parts))


def _as_equation(term: Term) -> Term | None:
    term = bare(term)
    if is_apply(term, "all"):
        return _as_equation(term.parts[0])
    if isinstance(term, Over):
        body = _as_equation(term.body) if term.op == "all" else None
        return None if body is None else term.with_parts([*term.parts[:3], body])
    if is_apply(term, "or") and len(term.parts) == 2 and _as_equation(term.parts[1]) is not None:
        # This is how a loop's `if` reads.
        return term if all(side.type.kind is Kind.INTEGER for side in _leaves(term.parts[0])) else None
    if is_apply(term, "eq", "le") and is_apply(size := bare(term.parts[0]), "norm") and constant(term.parts[1]) == 0:
        return apply("eq", size.parts[0], 0)
    return term if is_equation(term, "eq") else None


def _leaves(condition: Term) -> list[Term]:
    if condition.type.kind is not Kind.TRUTH:
        return [condition]
    return [leaf for part in condition.parts for leaf in _leaves(part)]


def equations_in(conditions: Iterable[Term]) -> dict[Term, Term]:
    """Each condition that is an equation, or one for every index of a range, and its plainest form."""
    return {term: plain for term in conditions if (plain := _as_equation(term)) is not None}


def gaps(evaluator: Evaluator, equation: Term, scope: Scope | None = None) -> list[Array]:
    """The entries of the left side less the right, at one instance."""
    scope, equation = scope or evaluator.root, bare(equation)
    if isinstance(equation, Over):
        (start, stop), _ = evaluator.integers((equation.start, equation.stop), scope)
        scopes = (Scope(scope, equation.index.name, j) for j in range(start, stop))
        return [gap for inner in scopes for gap in gaps(evaluator, equation.body, inner)]
    if is_apply(equation, "or", "all"):
        excused = equation.op == "or" and evaluator.value(equation.parts[0], scope).data[0] > 0
        return [] if excused else gaps(evaluator, equation.parts[-1], scope)
    left, right = (evaluator.value(side, scope) for side in equation.parts)
    if left.fault is not None or right.fault is not None:
        raise UndecidedError("an equation has no value here")
    return list(np.ravel(left.data - right.data))
