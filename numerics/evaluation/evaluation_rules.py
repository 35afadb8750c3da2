"""How each operation is evaluated: strictly on its operands, unless it has a rule of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from lemmata.theorems import COMPARISONS, OPERATIONS, QUERIES, Apply, Kind, Need, Term, bare, is_apply, order_of

from . import expectation, interpolation_data, logic
from .array_operations import (
    FACTORISING,
    MEANINGS,
    check_size,
    diag,
    is_integer,
    matmul,
    matrix_power,
    number,
    same_lanes,
)
from .domains import faults_of_needs, signs_of
from .ranges import over, stack
from .recursion import Evaluation, Rules
from .scopes import Scope
from .truth import FALSE, TRUE, Array, UndecidedError, is_nonnegative, is_positive, is_zero, states
from .values import DIVERGENT, UNSETTLED, Value, everywhere, false_where_divergent, faults_of, per_lane, under, worst


@lru_cache(maxsize=8192)
def _evaluated_parts(term: Term) -> tuple[Term, ...]:
    return tuple(bare(p) for p in term.parts if p.type.kind not in (Kind.INFINITE, Kind.WORD) or is_apply(p, "row"))


def _operands(evaluator: Evaluation, term: Apply, scope: Scope) -> list[Value]:
    return [evaluator.value(part, scope) for part in _evaluated_parts(term)]


def _plain(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """`strict` for the binary operations that fill most recurrences, which have no domain."""
    left, right = _evaluated_parts(term)
    x, y = evaluator.value(left, scope), evaluator.value(right, scope)
    if x.fault is None and y.fault is None:
        return Value(MEANINGS[term.op](evaluator.arithmetic, term, x.data, y.data))
    return strict(evaluator, term, scope)


def _compute(
    evaluator: Evaluation, term: Term, fault: Array | None, meaning: Callable[..., Array], *data: Array
) -> Value:
    if fault is None:
        return Value(meaning(*data))
    if fault.all():
        return evaluator.lost(term, fault)
    if data[0].dtype == object:
        # Unlike floats, these arithmetics raise outside a domain.
        data = tuple(np.where(fault != 0, evaluator.one, x) for x in data)
    return Value(meaning(*data), fault)


def strict(evaluator: Evaluation, term: Apply, scope: Scope, needs: tuple[tuple[int, Need], ...] = ()) -> Value:
    operation, values = OPERATIONS[term.op], _operands(evaluator, term, scope)
    data = [value.data for value in values]
    if term.op in FACTORISING and data[0].ndim == 3:
        if not data[0].size:
            raise UndecidedError("a matrix is empty")
        evaluator.spend(logic.factorising_work(evaluator, data[0]))
    faults = [value.fault for value in values if value.fault is not None]
    if needs := needs or operation.domain:
        faults += [fault for fault in [faults_of_needs(evaluator, term, needs, scope)] if fault is not None]
    if not faults:
        return Value(MEANINGS[term.op](evaluator.arithmetic, term, *data))
    entrywise = operation.entrywise or (term.op in ("min", "max") and len(term.parts) > 1)
    fault = worst(*(faults if entrywise else map(per_lane, faults)))
    return _compute(evaluator, term, fault, lambda *x: MEANINGS[term.op](evaluator.arithmetic, term, *x), *data)


def _diverges(value: Value) -> bool:
    return bool((faults_of(value) == DIVERGENT).all())


def _extremum(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    if len(term.parts) == 1:
        operand = evaluator.value(term.parts[0], scope)
        lengths, fault = list(operand.data.shape), None
        if _diverges(operand):
            lengths, fault = evaluator.lengths(term.parts[0], scope)
        if fault is not None:
            return evaluator.lost(term, fault)
        if min(lengths) < 1:
            return evaluator.no_value(term, "has no entries to choose from", scope)
    return strict(evaluator, term, scope)


def _rearranged(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """Joins arrays. If one may be empty, `lengths` refuses a size that its type gets wrong."""
    if any(not value.data.size or _diverges(value) for value in _operands(evaluator, term, scope)):
        evaluator.lengths(term, scope)
    return strict(evaluator, term, scope)


def _norm(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    general = len(term.parts) == 2 and order_of(term.parts[1]) == "p"
    return strict(evaluator, term, scope, ((1, Need.POSITIVE),) if general else ())


def _power(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    arithmetic, base = evaluator.arithmetic, evaluator.value(term.parts[0], scope)
    if (n := evaluator.whole(term.parts[1], scope)) is not None:
        fault = (
            worst(base.fault, faults_of_needs(evaluator, term, ((0, Need.NONZERO),), scope)) if n < 0 else base.fault
        )
        return _compute(evaluator, term, fault, lambda x: arithmetic.whole_power(x, n), base.data)
    exponent = evaluator.value(term.parts[1], scope)
    fault = worst(base.fault, exponent.fault)
    if not arithmetic.all_positive(base.data) and not (base.lost or exponent.lost):
        x, y = signs_of(evaluator, term.parts[0], scope), arithmetic.signs(exponent.data)
        real = is_nonnegative(x)
        if not (real == TRUE).all():
            real = np.maximum(real, is_integer(arithmetic, exponent.data))
        finite = np.maximum(-is_zero(x), is_nonnegative(y))
        fault = worst(
            fault,
            evaluator.require(real, term, "raises a negative number to a fractional power", scope, fault),
            evaluator.require(finite, term, Need.NONZERO.value, scope, fault),
        )
    return _compute(evaluator, term, fault, arithmetic.power, base.data, exponent.data)


def _matrix_power(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """A whole power of any square matrix, or a real power of a PSD one."""
    arithmetic, (A, exponent) = evaluator.arithmetic, _operands(evaluator, term, scope)
    fault = worst(per_lane(A.fault), exponent.fault)
    if everywhere(fault):
        return evaluator.lost(term, fault)
    whole = is_integer(arithmetic, exponent.data)
    if not A.data.size or (whole == 0).all():
        raise UndecidedError("the exponent of a matrix may be an integer")
    needs: tuple[tuple[int, Need], ...]
    if (whole == TRUE).all():
        (n,), other_lanes = evaluator.integers(term.parts[1:], scope)
        needs = ((0, Need.FULL_RANK),) if n < 0 else ()
        evaluator.spend(A.data.size * len(A.data) * n.bit_length() * arithmetic.cost)
        fault = worst(fault, faults_of_needs(evaluator, term, needs, scope))
        return under(other_lanes, _compute(evaluator, term, fault, lambda M: matrix_power(arithmetic, M, n), A.data))
    positive = is_positive(arithmetic.signs(exponent.data))
    needs = ((0, Need.SYMMETRIC), (0, Need.PD if (positive == FALSE).all() else Need.PSD))
    fault = worst(fault, faults_of_needs(evaluator, term, needs, scope))
    whole_lanes = worst(np.where(whole == TRUE, UNSETTLED, 0))
    return under(whole_lanes, _compute(evaluator, term, fault, arithmetic.spectral, A.data, exponent.data))


def _filled(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    lengths, fault = evaluator.integers(term.parts, scope)
    if min(lengths) < 0:
        return under(fault, evaluator.no_value(term, "has a negative size", scope))
    check_size(*lengths)
    data = np.broadcast_to(number(evaluator.arithmetic, int(term.op != "zeros")), (*lengths, 1))
    return Value(diag(evaluator.arithmetic, data) if term.op == "eye" else data, fault)


def _index(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    base = evaluator.value(term.parts[0], scope)
    ends = tuple(end for key in term.parts[1:] for end in (key.parts if is_apply(key, "slice") else (key,)))
    found, fault = evaluator.integers(tuple(end for end in ends if not is_apply(end, "open")), scope)
    lengths, unknown = evaluator.lengths(term.parts[0], scope) if base.lost else (list(base.data.shape), None)
    # The limit of a divergent sequence has no entries to read, but an index can still be out of its range.
    if (everywhere(fault)) or (base.lost and (unknown is not None or not _diverges(base))):
        return evaluator.lost(term, worst(per_lane(base.fault), fault, unknown))
    numbers, keys = iter(found), list[int | slice]()
    for key, length in zip(term.parts[1:], (max(0, length) for length in lengths), strict=False):
        if is_apply(key, "slice"):
            low, high = (
                default if is_apply(end, "open") else next(numbers)
                for end, default in zip(key.parts, (0, length), strict=True)
            )
            inside = 0 <= low <= length and 0 <= high <= length
            keys.append(slice(low, high))
        else:
            keys.append(position := next(numbers))
            inside = 0 <= position < length
        if not inside:
            return under(fault, evaluator.no_value(term, "has an index out of range", scope))
    return Value(base.data if base.lost else base.data[tuple(keys)], worst(per_lane(base.fault), fault))


def _step(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    (k,), fault = evaluator.integers(term.parts[1:], scope)
    if everywhere(fault):
        return evaluator.lost(term, fault)
    if k < 0:
        return under(fault, evaluator.no_value(term, "has a negative index", scope))
    return under(fault, evaluator.term_of(bare(term.parts[0]).name, k))


def _root(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    coefficients = evaluator.value(term.parts[0], scope)
    (index,), fault = evaluator.integers(term.parts[1:], scope)
    fault = worst(fault, per_lane(coefficients.fault))
    if everywhere(fault):
        return evaluator.lost(term, fault)
    data, found = evaluator.arithmetic.real_root(coefficients.data, index)
    return Value(data, worst(fault, evaluator.require(found, term, "has no such real root", scope, fault)))


def _program(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """min_norm, and unique of it."""
    program = term if term.op == "min_norm" else bare(term.parts[0])
    assert isinstance(program, Apply)
    arithmetic, values = evaluator.arithmetic, _operands(evaluator, program, scope)
    fault = worst(*(per_lane(value.fault) for value in values))
    if fault is None or not fault.all():
        order = order_of(program.parts[2] if program.parts[2:] else None)
        A, b, *rest = (value.data for value in values)
        p = None if order == "inf" else rest.pop(0) if rest else number(arithmetic, 2)
        weights = rest[0] if rest else np.broadcast_to(evaluator.one, (A.shape[1], 1))
        if not A.size:
            raise UndecidedError("a matrix is empty")
        extra = arithmetic.rank(np.concatenate(same_lanes([A, b[:, None]]), axis=1)) - arithmetic.rank(A)
        conditions = [(is_zero(arithmetic.signs(extra)), "has no feasible point")]
        if p is not None:
            conditions.append((is_nonnegative(arithmetic.signs(p - evaluator.one)), "has an order below 1"))
        fault = worst(fault, *(evaluator.require(met, program, why, scope, fault) for met, why in conditions))
        evaluator.spend(4 * logic.factorising_work(evaluator, A))
    if everywhere(fault):
        lost = evaluator.lost(term, fault)
        return false_where_divergent(lost) if term.op == "unique" else lost
    if p is not None and (is_zero(arithmetic.signs(p - number(arithmetic, 2))) == TRUE).all():
        regular = (is_zero(arithmetic.signs(weights)) == FALSE).all(axis=0)
        if regular.any():
            # With z = wx this is the least-length solution of (A/w)z = b, which is unique.
            if term.op == "unique":
                return under(worst(np.where(regular, 0, UNSETTLED)), Value(np.ones(1, np.int8), fault))
            z = matmul(arithmetic, arithmetic.pinv(arithmetic.divide(A, weights[None])), b)
            return under(worst(np.where(regular, 0, UNSETTLED)), Value(arithmetic.divide(z, weights), fault))
    if term.op == "unique":
        unique = np.atleast_1d(evaluator.is_unique(A, b, p, weights))
        return Value(states(unique, ~unique), fault)
    return Value(evaluator.minimiser(A, b, p, weights), fault)


RULES: Rules = defaultdict(lambda: strict)
RULES |= {
    **dict.fromkeys(("add", "sub", "mul", "matmul"), _plain),
    **dict.fromkeys(COMPARISONS, logic.comparison),
    **dict.fromkeys(("and", "or", "not"), logic.connective),
    **dict.fromkeys(("all", "any"), logic.quantifier),
    **dict.fromkeys(("if", "where"), logic.conditional),
    **dict.fromkeys(("is_psd", "is_pd", "loewner"), logic.definiteness),
    **dict.fromkeys(("min", "max"), _extremum),
    **dict.fromkeys(("zeros", "ones", "eye"), _filled),
    **dict.fromkeys(("block", "row", "kron", "entries"), _rearranged),
    **dict.fromkeys(("min_norm", "unique"), _program),
    "array": lambda evaluator, term, scope: stack(evaluator, term, _operands(evaluator, term, scope)),
    "limit": lambda evaluator, term, scope: evaluator.limit(bare(term.parts[0]).name),
    "converges": logic.converges,
    "eventually": lambda evaluator, term, scope: evaluator.eventually(term.parts[0], scope),
    "over": over,
    "norm": _norm,
    "pow": _power,
    "mpow": _matrix_power,
    "index": _index,
    "step": _step,
    "root": _root,
    "E": expectation.expectation,
    "input": expectation.draw,
    **dict.fromkeys(QUERIES, interpolation_data.asked),
}
