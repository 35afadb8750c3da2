"""Tests the conditions under which an operation has a value."""

from __future__ import annotations

import numpy as np

from lemmata.theorems import Need, Term, bare, is_apply

from .arithmetic import Source
from .array_operations import number, transpose
from .recursion import Evaluation
from .scopes import Scope
from .truth import TRUE, Array, is_nonnegative, is_positive, is_zero
from .values import Value, every_entry, everywhere, per_lane, worst

_HOLDS = np.array([TRUE], dtype=np.int8)


def source_of(evaluator: Evaluation, scope: Scope, *terms: Term) -> Source:
    return Source(terms, lambda term: evaluator.value(term, scope).data)


def signs_of(evaluator: Evaluation, term: Term, scope: Scope) -> tuple[Array, Array]:
    """The form of a term, or the signs of its factors, can rule out what its ball does not."""
    low, high = evaluator.arithmetic.signs(evaluator.value(term, scope).data)
    nonnegative = evaluator.structure.nonnegative(term)
    if not nonnegative and is_apply(bare(term), "mul", "div") and (low < high).any():
        nonnegative = all((signs_of(evaluator, part, scope)[0] >= 0).all() for part in bare(term).parts)
    return (np.maximum(low, 0), np.maximum(high, 0)) if nonnegative else (low, high)


def meets(evaluator: Evaluation, need: Need, operand: Term, scope: Scope) -> Array:
    """For each entry of an array, or each lane of a matrix, whether it meets the need."""
    arithmetic, structure = evaluator.arithmetic, evaluator.structure
    data = evaluator.value(operand, scope).data
    if need in (Need.NONZERO, Need.NONNEGATIVE, Need.POSITIVE):
        if (need is Need.NONNEGATIVE and structure.nonnegative(operand)) or arithmetic.all_positive(data):
            return _HOLDS
        signs = signs_of(evaluator, operand, scope)
        if need is Need.NONZERO:
            return -is_zero(signs)
        return is_positive(signs) if need is Need.POSITIVE else is_nonnegative(signs)
    if need is Need.FULL_RANK:
        return is_zero(arithmetic.signs(arithmetic.rank(data) - number(arithmetic, min(data.shape[:2]))))
    source = source_of(evaluator, scope, operand)
    if need is Need.SYMMETRIC:
        if structure.symmetric(operand) or len(data) == 1:
            return _HOLDS
        upper = np.triu_indices(len(data), 1)
        signs = arithmetic.signs_beside((data - transpose(data))[upper], source)
        return every_entry(Value(is_zero(signs))).data
    if need is Need.PSD and structure.psd(operand):
        return _HOLDS
    return arithmetic.definite(data, source, strict=need is Need.PD)[0]


def faults_of_needs(
    evaluator: Evaluation, term: Term, needs: tuple[tuple[int, Need], ...], scope: Scope
) -> Array | None:
    """Each need is tested only where its operand has a value and has met the needs before."""
    faults: dict[int, Array | None] = {}
    for position, need in needs:
        operand = term.parts[position]
        value = evaluator.value(operand, scope)
        own_fault = per_lane(value.fault) if len(operand.shape) == 2 else value.fault
        before = worst(own_fault, faults.get(position))
        if everywhere(before):
            continue
        met = meets(evaluator, need, operand, scope)
        if met is not _HOLDS:
            faults[position] = worst(before, evaluator.require(met, term, need.value, scope, before))
    return worst(*faults.values())
