"""Evaluates comparisons, connectives and choices, from left to right and only as far as needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from lemmata.theorems import (
    COMPARISONS,
    OPERATIONS,
    Apply,
    Kind,
    Term,
    apply,
    bare,
    infinity_sign,
    is_apply,
    mask_shape,
)

from .array_operations import check_size
from .domains import faults_of_needs, source_of
from .recursion import Evaluation
from .scopes import Scope
from .truth import FALSE, TRUE, Array, UndecidedError, is_nonnegative, is_positive, is_zero
from .values import (
    DIVERGENT,
    Value,
    choice,
    conjunction,
    every_entry,
    everywhere,
    false_where_divergent,
    faults_of,
    negation,
    per_lane,
    settles_conjunction,
    worst,
)


def _compare_entries(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """The comparison at each entry, with `!=` read as `==`, and divergence still a fault."""
    low, high = term.parts[::-1] if term.op in ("gt", "ge") else term.parts
    values = [evaluator.value(side, scope) for side in (low, high) if not infinity_sign(side)]
    fault = worst(*(value.fault for value in values))
    if everywhere(fault):
        return evaluator.lost(term, fault)
    margin: Array | None
    if len(values) < 2 or bare(low) is bare(high):
        shape = values[0].data.shape if values else (1,)
        sign = np.full(shape, np.sign(infinity_sign(high) - infinity_sign(low)), dtype=np.int8)
        signs, margin = (sign, sign), sign.astype(float)
    else:
        x, y = (value.data for value in values)
        source = source_of(evaluator, scope, low, high)
        signs, margin = evaluator.arithmetic.compare(x, y, source, ordered=term.op not in ("eq", "ne"))
    if term.op in ("eq", "ne"):
        return Value(is_zero(signs), fault, None if margin is None else -abs(margin))
    if term.op in ("lt", "gt"):
        return Value(is_positive(signs), fault, margin)
    return Value(is_nonnegative(signs), fault, margin)


def comparison(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    truth = every_entry(_compare_entries(evaluator, term, scope))
    return false_where_divergent(negation(truth) if term.op == "ne" else truth)


def in_order(truths: Iterable[Callable[[], Value]], *, disjunction: bool) -> Value:
    """The conjunction, read only until it is settled in every lane. A disjunction is ¬(¬p ∧ ¬q ∧ …)."""
    total = Value(np.array([TRUE], dtype=np.int8))
    for truth in truths:
        if settles_conjunction(total):
            break
        total = conjunction(total, negation(truth()) if disjunction else truth())
    return negation(total) if disjunction else total


def _connect(term: Apply, read: Callable[[Term], Value]) -> Value:
    if term.op == "not":
        return negation(read(term.parts[0]))
    return in_order((partial(read, part) for part in term.parts), disjunction=term.op == "or")


def connective(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    return _connect(term, lambda part: evaluator.value(part, scope))


def mask(evaluator: Evaluation, condition: Term, scope: Scope) -> Value:
    """A condition read entry by entry."""
    condition = bare(condition)
    if isinstance(condition, Apply) and condition.op in COMPARISONS:
        truth = _compare_entries(evaluator, condition, scope)
        return false_where_divergent(negation(truth) if condition.op == "ne" else truth)
    if isinstance(condition, Apply) and condition.op in ("and", "or", "not"):
        return _connect(condition, lambda part: mask(evaluator, part, scope))
    return evaluator.value(condition, scope)


def quantifier(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """`all` or `any`, over the entries of a condition."""
    truth = mask(evaluator, term.parts[0], scope)
    if truth.data.ndim == 1 and not truth.lost and (shape := mask_shape(term.parts[0])):
        # A scalar part settled the condition, but there may be no entry for it to be about.
        lengths, fault = evaluator.lengths(term.parts[0], scope, shape)
        if fault is not None or min(lengths) < 0:
            raise UndecidedError("the shape of a condition is not known")
        if 0 in lengths:
            truth = Value(np.zeros((0, 1), dtype=np.int8), truth.fault)
    return every_entry(truth) if term.op == "all" else negation(every_entry(negation(truth)))


def conditional(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """`if` takes one branch for a whole array, and `where` one for each entry."""
    condition, *branches = term.parts
    test = mask(evaluator, condition, scope) if term.op == "where" else evaluator.value(condition, scope)

    def branch(part: Term, state: int) -> Value:
        if not ((test.data == state) & (faults_of(test) == 0)).any():
            return evaluator.lost(term, None)
        value = evaluator.value(part, scope)
        return value if term.op == "where" else Value(value.data, per_lane(value.fault), value.margin)

    value = choice(test, branch(branches[0], TRUE), branch(branches[1], FALSE))
    if term.type.kind is Kind.TRUTH or value.lost or value.data.ndim > len(term.shape):
        return value
    # A scalar branch stands for a whole array.
    lengths, fault = evaluator.lengths(term, scope)
    if fault is not None or min(lengths) < 0:
        raise UndecidedError("the shape of a choice is not known")
    check_size(*lengths)
    return Value(np.broadcast_to(value.data, (*lengths, value.data.shape[-1])), value.fault)


def definiteness(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """is_psd(A), is_pd(A), and loewner(A, B), which says that B − A is PSD."""
    values = [evaluator.value(part, scope) for part in term.parts]
    if not all(value.data.size for value in values):
        raise UndecidedError("a matrix is empty")
    needs = faults_of_needs(evaluator, term, OPERATIONS[term.op].domain, scope)
    fault = worst(needs, *(per_lane(value.fault) for value in values))
    if everywhere(fault):
        return false_where_divergent(evaluator.lost(term, fault))
    matrix = term.parts[0] if term.op != "loewner" else apply("sub", *term.parts[::-1])
    data, source = evaluator.value(matrix, scope).data, source_of(evaluator, scope, matrix)
    state, margin = evaluator.arithmetic.definite(data, source, strict=term.op == "is_pd")
    evaluator.budget.spend(factorising_work(evaluator, data))
    if term.op != "is_pd" and (evaluator.structure.psd(matrix) or _is_reflexive(term)):
        state = np.ones_like(state)
    return false_where_divergent(Value(state, fault, margin))


def _is_reflexive(term: Apply) -> bool:
    return is_apply(term, "loewner") and bare(term.parts[0]) is bare(term.parts[1])


def factorising_work(evaluator: Evaluation, A: Array) -> int:
    if A.ndim < 3:
        return 0
    rows, columns, lanes = A.shape
    return int((600 + rows * columns * (100 + 3 * min(rows, columns))) * lanes * evaluator.arithmetic.factorising_cost)


def converges(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    fault = evaluator.value(apply("limit", term.parts[0]), scope).fault
    divergent = np.zeros(1, dtype=bool) if fault is None else fault == DIVERGENT
    return false_where_divergent(Value(np.ones(divergent.shape, np.int8), fault, np.ones(divergent.shape)))
