"""Evaluates sums, products, extrema, quantifiers and arrays over a range of integers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from lemmata.theorems import MAX_STEPS, Over, Term

from .array_operations import check_size, maximum, number, same_lanes
from .logic import in_order
from .recursion import Evaluation
from .scopes import Scope
from .truth import FALSE, TRUE, UndecidedError
from .values import Value, everywhere, faults_of, per_lane, under, worst

# The value of a term over range(start, stop).
type RangeRule = Callable[[Evaluation, Over, Scope, int, int], Value]


def stack(evaluator: Evaluation, term: Term, items: list[Value]) -> Value:
    """Each item keeps its own fault, so that `where` can pass over it."""
    whole = [item for item in items if not item.lost]
    if not whole:
        return evaluator.lost(term, worst(*(per_lane(item.fault) for item in items)))
    check_size(len(items), *whole[0].data.shape[:-1])
    placeholder = np.broadcast_to(evaluator.one, whole[0].data.shape)
    data = np.stack(same_lanes([placeholder if item.lost else item.data for item in items]))
    if all(item.fault is None for item in items):
        return Value(data)
    faults = [faults_of(item) for item in items]
    shape = (*data.shape[1:-1], max(fault.shape[-1] for fault in faults))
    if 0 in shape:
        return Value(data, worst(*map(per_lane, faults)))
    return Value(data, np.stack([np.broadcast_to(fault, shape) for fault in faults]))


def _empty(evaluator: Evaluation, term: Over, scope: Scope) -> Value:
    if term.op in ("min", "max"):
        return evaluator.no_value(term, "runs over an empty range", scope)
    if term.op in ("all", "any"):
        return Value(np.array([TRUE if term.op == "all" else FALSE], dtype=np.int8))
    lengths, fault = evaluator.lengths(term, scope, term.body.shape) if term.body.shape else ([], None)
    if fault is not None or min(lengths, default=0) < 0:
        raise UndecidedError("the shape of an empty sum is not known")
    check_size(*lengths)
    if term.op == "array":
        lengths = [0, *lengths]
    neutral = number(evaluator.arithmetic, 1 if term.op == "prod" else 0)
    return Value(np.broadcast_to(neutral, (*lengths, 1)))


def _combine(evaluator: Evaluation, term: Over, total: Value, item: Value) -> Value:
    arithmetic, fault = evaluator.arithmetic, worst(total.fault, item.fault)
    if everywhere(fault):
        return evaluator.lost(term, fault)
    match term.op:
        case "sum":
            return Value(arithmetic.tidy(total.data + item.data), fault)
        case "prod":
            return Value(arithmetic.tidy(total.data * item.data), fault)
        case "min":
            return Value(arithmetic.minimum(total.data, item.data), fault)
    return Value(maximum(arithmetic, total.data, item.data), fault)


def keeper(term: Over, scope: Scope) -> Scope:
    """Where partial results are kept, so that prefix sums take linear time.

    A window that slides never meets its start again, so it is forgotten with its step.
    """
    return scope.home(term.start.free | (term.body.free - {term.index.name}))


def in_a_loop(evaluator: Evaluation, term: Over, scope: Scope, start: int, stop: int) -> Value:
    """The value over a range that is not empty, item by item."""
    home = scope.home(term.body.free - {term.index.name})
    # Entry n is item n of an array, and otherwise the result over the first n + 1 items.
    done: list[Value] = keeper(term, scope).memory.setdefault((term.op, term.index, term.body, start), [])
    while len(done) < stop - start:
        item = partial(evaluator.value, term.body, Scope(home, term.index.name, start + len(done)))
        if term.op in ("all", "any"):
            truths: list[Callable[[], Value]] = [lambda: done[-1], item] if done else [item]
            done.append(in_order(truths, disjunction=term.op == "any"))
        elif term.op == "array" or not done:
            done.append(item())
        else:
            done.append(_combine(evaluator, term, done[-1], item()))
        evaluator.budget.spend(2000 + done[-1].data.size * evaluator.arithmetic.cost)
    if term.op == "array":
        return stack(evaluator, term, done[: stop - start])
    return done[stop - start - 1]


def over(evaluator: Evaluation, term: Over, scope: Scope, nonempty: RangeRule = in_a_loop) -> Value:
    (start, stop), fault = evaluator.integers((term.start, term.stop), scope)
    if everywhere(fault):
        return evaluator.lost(term, fault)
    if stop - start > MAX_STEPS:
        raise UndecidedError(f"a range is longer than {MAX_STEPS:,}")
    if stop <= start:
        return under(fault, _empty(evaluator, term, scope))
    return under(fault, nonempty(evaluator, term, scope, start, stop))
