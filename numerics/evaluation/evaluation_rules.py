"""How each operation is evaluated: strictly on its operands, unless it has a rule of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lemmata.theorems import (
    COMPARISONS,
    OPERATIONS,
    QUERIES,
    Apply,
    Kind,
    Need,
    Term,
    bare,
    is_apply,
    is_function,
    order_of,
)

from . import expectation, logic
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
from .interpolation_data import absent
from .ranges import over, stack
from .recursion import Evaluation, Rules
from .scopes import Scope
from .truth import FALSE, TRUE, UNDECIDED, Array, UndecidedError, is_nonnegative, is_positive, is_zero, states
from .values import DIVERGENT, UNSETTLED, Value, everywhere, false_where_divergent, faults_of, per_lane, under, worst


@lru_cache(maxsize=8192)
def _evaluated_parts(term: Term) -> tuple[Term, ...]:
    """The operands that have a value. A word such as "fro", or an infinite order, is read from the term itself."""
    spelt = (Kind.INFINITE, Kind.WORD)
    return tuple(bare(part) for part in term.parts if part.type.kind not in spelt or is_apply(part, "row"))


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
    """The meaning of the data, wherever there is no fault."""
    if fault is None:
        return Value(meaning(*data))
    if fault.all():
        return evaluator.lost(term, fault)
    if data[0].dtype == object:
        # Unlike floats, these arithmetics raise outside a domain.
        data = tuple(np.where(fault != 0, evaluator.one, x) for x in data)
    return Value(meaning(*data), fault)


def strict(evaluator: Evaluation, term: Apply, scope: Scope, needs: tuple[tuple[int, Need], ...] = ()) -> Value:
    """Evaluates every operand, tests the domain (or else `needs`), and applies the meaning."""
    operation, values = OPERATIONS[term.op], _operands(evaluator, term, scope)
    data = [value.data for value in values]
    if term.op in FACTORISING and data[0].ndim == 3:
        if not data[0].size:
            raise UndecidedError("a matrix is empty")
        evaluator.budget.spend(logic.factorising_work(evaluator, data[0]))
    faults = [value.fault for value in values if value.fault is not None]
    needs = needs or operation.domain
    if needs and (outside := faults_of_needs(evaluator, term, needs, scope)) is not None:
        faults.append(outside)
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
    """xʸ has a value if x >= 0 or y is whole, unless x = 0 and y < 0."""
    arithmetic, base = evaluator.arithmetic, evaluator.value(term.parts[0], scope)
    if (n := evaluator.whole(term.parts[1], scope)) is not None:
        fault = base.fault
        if n < 0:
            fault = worst(fault, faults_of_needs(evaluator, term, ((0, Need.NONZERO),), scope))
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
    """A whole power of any square matrix, or a real power of a PSD one. A negative power needs an inverse."""
    arithmetic = evaluator.arithmetic
    A, exponent = _operands(evaluator, term, scope)
    fault = worst(per_lane(A.fault), exponent.fault)
    if everywhere(fault):
        return evaluator.lost(term, fault)
    whole = is_integer(arithmetic, exponent.data)
    if not A.data.size or (whole == UNDECIDED).all():
        raise UndecidedError("the exponent of a matrix may be an integer")

    if (whole == TRUE).all():
        (n,), other_lanes = evaluator.integers(term.parts[1:], scope)
        evaluator.budget.spend(A.data.size * len(A.data) * n.bit_length() * arithmetic.cost)
        invertible = ((0, Need.FULL_RANK),) if n < 0 else ()
        fault = worst(fault, faults_of_needs(evaluator, term, invertible, scope))
        return under(other_lanes, _compute(evaluator, term, fault, lambda M: matrix_power(arithmetic, M, n), A.data))

    positive = is_positive(arithmetic.signs(exponent.data))
    definite = Need.PD if (positive == FALSE).all() else Need.PSD
    fault = worst(fault, faults_of_needs(evaluator, term, ((0, Need.SYMMETRIC), (0, definite)), scope))
    whole_lanes = worst(np.where(whole == TRUE, UNSETTLED, 0))
    return under(whole_lanes, _compute(evaluator, term, fault, arithmetic.spectral, A.data, exponent.data))


def _filled(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    lengths, fault = evaluator.integers(term.parts, scope)
    if min(lengths) < 0:
        return under(fault, evaluator.no_value(term, "has a negative size", scope))
    check_size(*lengths)
    data = np.broadcast_to(number(evaluator.arithmetic, int(term.op != "zeros")), (*lengths, 1))
    return Value(diag(evaluator.arithmetic, data) if term.op == "eye" else data, fault)


def _integers_in(keys: tuple[Term, ...]) -> Iterator[Term]:
    """Each index, and each end of a slice that is not left open."""
    for key in keys:
        ends = key.parts if is_apply(key, "slice") else (key,)
        yield from (end for end in ends if not is_apply(end, "open"))


def _selection(key: Term, length: int, integers: Iterator[int]) -> int | slice | None:
    """What a key selects along an axis, given the values of its integers. None if it is out of range."""
    if not is_apply(key, "slice"):
        position = next(integers)
        return position if 0 <= position < length else None
    low = 0 if is_apply(key.parts[0], "open") else next(integers)
    high = length if is_apply(key.parts[1], "open") else next(integers)
    return slice(low, high) if 0 <= low <= length and 0 <= high <= length else None


def _index(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    array, keys = term.parts[0], term.parts[1:]
    base = evaluator.value(array, scope)
    found, fault = evaluator.integers(tuple(_integers_in(keys)), scope)
    lengths, shape_fault = list(base.data.shape), None
    if base.lost:
        lengths, shape_fault = evaluator.lengths(array, scope)
    # The limit of a divergent sequence has no entries to read, but an index can still be out of its range.
    has_shape = not base.lost or (shape_fault is None and _diverges(base))
    if everywhere(fault) or not has_shape:
        return evaluator.lost(term, worst(per_lane(base.fault), fault, shape_fault))
    integers, selections = iter(found), []
    for key, length in zip(keys, lengths, strict=False):
        selection = _selection(key, max(0, length), integers)
        if selection is None:
            return under(fault, evaluator.no_value(term, "has an index out of range", scope))
        selections.append(selection)
    data = base.data if base.lost else base.data[tuple(selections)]
    return Value(data, worst(per_lane(base.fault), fault))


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


class _Program(NamedTuple):
    """Minimise the p-norm of weights·x, subject to Ax = b. `p` is None for the maximum norm."""

    A: Array
    b: Array
    p: Array | None
    weights: Array


def _program_of(evaluator: Evaluation, term: Term, operands: list[Value]) -> _Program:
    """Of min_norm(A, b, p, weights). The order defaults to 2, and the weights to 1."""
    A, b, *rest = (value.data for value in operands)
    if order_of(term.parts[2] if len(term.parts) > 2 else None) == "inf":
        p = None
    else:
        p = rest.pop(0) if rest else number(evaluator.arithmetic, 2)
    weights = rest[0] if rest else np.broadcast_to(evaluator.one, (A.shape[1], 1))
    if not A.size:
        raise UndecidedError("a matrix is empty")
    return _Program(A, b, p, weights)


def _program_faults(
    evaluator: Evaluation, term: Term, program: _Program, scope: Scope, fault: Array | None
) -> Array | None:
    """A program has a value if rank [A b] = rank A, and p >= 1."""
    arithmetic, A = evaluator.arithmetic, program.A
    augmented = np.concatenate(same_lanes([A, program.b[:, None]]), axis=1)
    extra_rank = arithmetic.rank(augmented) - arithmetic.rank(A)
    conditions = [(is_zero(arithmetic.signs(extra_rank)), "has no feasible point")]
    if program.p is not None:
        conditions.append((is_nonnegative(arithmetic.signs(program.p - evaluator.one)), "has an order below 1"))
    fault = worst(fault, *(evaluator.require(met, term, why, scope, fault) for met, why in conditions))
    evaluator.budget.spend(4 * logic.factorising_work(evaluator, A))
    return fault


def _euclidean(evaluator: Evaluation, term: Apply, program: _Program, fault: Array | None) -> Value | None:
    """If p = 2 and no weight is 0, then z = weights·x is the shortest solution of (A/weights)z = b, which is unique."""
    arithmetic, (A, b, p, weights) = evaluator.arithmetic, program
    if p is None or not (is_zero(arithmetic.signs(p - number(arithmetic, 2))) == TRUE).all():
        return None
    regular = (is_zero(arithmetic.signs(weights)) == FALSE).all(axis=0)
    if not regular.any():
        return None
    other_lanes = worst(np.where(regular, 0, UNSETTLED))
    if term.op == "unique":
        return under(other_lanes, Value(np.array([TRUE], dtype=np.int8), fault))
    z = matmul(arithmetic, arithmetic.pinv(arithmetic.divide(A, weights[None])), b)
    return under(other_lanes, Value(arithmetic.divide(z, weights), fault))


def _min_norm(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """min_norm(…), and unique(min_norm(…))."""

    def lost(fault: Array | None) -> Value:
        placeholder = evaluator.lost(term, fault)
        return false_where_divergent(placeholder) if term.op == "unique" else placeholder

    problem = term if term.op == "min_norm" else bare(term.parts[0])
    assert isinstance(problem, Apply)
    operands = _operands(evaluator, problem, scope)
    fault = worst(*(per_lane(value.fault) for value in operands))
    if everywhere(fault):
        return lost(fault)
    program = _program_of(evaluator, problem, operands)
    fault = _program_faults(evaluator, problem, program, scope, fault)
    if everywhere(fault):
        return lost(fault)
    if (value := _euclidean(evaluator, term, program, fault)) is not None:
        return value
    if term.op == "unique":
        unique = np.atleast_1d(evaluator.is_unique(*program))
        return Value(states(unique, ~unique), fault)
    return Value(evaluator.minimiser(*program), fault)


def _query(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    if any(map(is_function, term.parts)):
        return evaluator.ask(term, scope)
    return absent(evaluator, term, scope)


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
    **dict.fromkeys(("min_norm", "unique"), _min_norm),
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
    **dict.fromkeys(QUERIES, _query),
}
