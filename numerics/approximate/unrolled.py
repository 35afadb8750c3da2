"""Evaluates a long range in floats all at once, with an array axis for its index, in place of a loop."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sympy.core.symbol import Str

from lemmata.theorems import (
    OPERATIONS,
    RING,
    SCALAR_FUNCTIONS,
    TRANSCENDENTAL,
    Apply,
    Kind,
    Over,
    Term,
    Variable,
    bare,
    conjuncts,
    infinity_sign,
    is_apply,
    number,
)

from ..evaluation.array_operations import MEANINGS
from ..evaluation.logic import in_order
from ..evaluation.ranges import in_a_loop, keeper
from ..evaluation.recursion import Evaluation
from ..evaluation.scopes import Scope
from ..evaluation.truth import Array
from ..evaluation.values import UNSETTLED, Value, per_lane, worst

# Below this many items a loop is as fast.
SHORTEST = 4
_MOST_ENTRIES = 8_000_000
_ENTRYWISE = (*RING, "div", "mod", "magnitude", *SCALAR_FUNCTIONS)
# Where these have no value, numpy may give an infinity in place of a NaN.
_WITH_POLES = ("div", *(name for name in TRANSCENDENTAL if OPERATIONS[name].domain))
_TESTS: dict[str, Any] = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal, "eq": np.equal}
_TESTS |= {"ne": np.not_equal, "and": np.logical_and, "or": np.logical_or, "not": np.logical_not}
_NEUTRAL = {"sum": 0.0, "prod": 1.0, "min": np.inf, "max": -np.inf}


class _NeedsLoopError(Exception):
    """The body has a part that only the loop can evaluate."""


@dataclass
class _Grid:
    """Scalars at every value of some indices. Each index has an axis, the innermost first, and lanes come last.

    NaN stands where a scalar has no value.
    """

    evaluator: Evaluation
    scope: Scope
    indices: dict[str, Array]
    lanes: int

    def _fixed(self, term: Term) -> Any:
        value = self.evaluator.value(term, self.scope)
        if value.lost:
            raise _NeedsLoopError
        return value.data if value.fault is None else np.where(value.fault != 0, np.nan, value.data)

    def integers(self, term: Term) -> Array:
        """The same in every lane, and so without the lane axis."""
        if (whole := None if term.free & self.indices.keys() else self.evaluator.whole(term, self.scope)) is not None:
            return np.array(whole if abs(whole) < 2**40 else -1)
        data = np.asarray(self.scalars(term))
        if data.shape[-1] != 1 or not (abs(data) < 2**40).all():
            raise _NeedsLoopError
        return data[..., 0].astype(int)

    def scalars(self, term: Term) -> Any:
        term = bare(term)
        if term.shape or term.type.kind not in (Kind.REAL, Kind.INTEGER):
            raise _NeedsLoopError
        if term.free.isdisjoint(self.indices):
            return self._fixed(term)
        data = self._varying(term)
        self.evaluator.budget.spend(12_000 + 2 * data.size * self.evaluator.arithmetic.cost)
        return data

    def _varying(self, term: Term) -> Any:
        if isinstance(term, Variable):
            return self.indices[term.name][..., None].astype(float)
        if isinstance(term, Over):
            return self._reduced(term)
        assert isinstance(term, Apply)
        if term.op == "index":
            return self._entries(term.parts[0], [self.integers(key) for key in term.parts[1:]])
        if term.op == "sum" and is_apply(piece := bare(term.parts[0]), "index") and len(piece.parts[0].shape) == 1:
            ends = zip(piece.parts[1].parts, (number(0), piece.parts[0].shape[0]), strict=True)
            low, high = (self.integers(default if is_apply(end, "open") else end) for end, default in ends)
            return _window_sums(self._whole_array(piece.parts[0]), low, high)
        if term.op in ("if", "where"):
            return np.where(self._test(term.parts[0]), *map(self.scalars, term.parts[1:]))
        if term.op == "pow":
            return _finite(self.scalars(term.parts[0]) ** self.scalars(term.parts[1]))
        if term.op in _ENTRYWISE or (term.op in ("min", "max") and term.parts[1:]):
            data = MEANINGS[term.op](self.evaluator.arithmetic, term, *map(self.scalars, term.parts))
            return _finite(data) if term.op in _WITH_POLES else data
        raise _NeedsLoopError

    def _test(self, term: Term) -> Any:
        term = bare(term)
        if not is_apply(term, *_TESTS) or len(term.parts) > 2:
            raise _NeedsLoopError
        read = self._test if term.op in ("and", "or", "not") else self.scalars
        return _TESTS[term.op](*map(read, term.parts))

    def _whole_array(self, term: Term) -> Any:
        if not term.free.isdisjoint(self.indices) or not (data := self._fixed(term)).size:
            raise _NeedsLoopError
        return data

    def _entries(self, base: Term, keys: list[Array]) -> Any:
        if is_apply(row := bare(base), "index") and len(row.parts) == 2 and not is_apply(row.parts[1], "slice"):
            return self._entries(row.parts[0], [self.integers(row.parts[1]), *keys])
        data = self._whole_array(base)
        inside = tuple(np.clip(key, 0, length - 1) for key, length in zip(keys, data.shape, strict=False))
        outside = np.asarray(sum(key != clipped for key, clipped in zip(keys, inside, strict=True)))
        return np.where(outside[..., None], np.nan, data[inside]) if outside.any() else data[inside]

    def along(self, term: Over, outer: dict[str, Array]) -> tuple[Any, Array, Array, Array]:
        """The body at each index that any range reaches, those indices, and the ends of the ranges."""
        start, stop = self.integers(term.start), self.integers(term.stop)
        shape = np.broadcast_shapes(*(index.shape for index in outer.values()))
        length = int(stop.max() - start.min())
        if not 0 < length * np.prod(shape, dtype=float) * self.lanes <= _MOST_ENTRIES:
            raise _NeedsLoopError
        index = (start.min() + np.arange(length)).reshape(-1, *[1] * len(shape))
        inner = _Grid(self.evaluator, self.scope, outer | {term.index.name: index}, self.lanes)
        body = bare(term.body)
        rows = term.op == "array" and isinstance(body, Over) and body.op == "array"
        items = inner.array(body) if rows else inner.scalars(body)
        if items.shape[rows : rows + 1] != (length,) or items.ndim < index.ndim + 1:
            items = items + np.zeros((*index.shape, 1))
        return items, index, start, stop

    def array(self, term: Over) -> Any:
        """Its own axis comes first. Rows of one matrix start together."""
        if not (term.start.free | term.stop.free).isdisjoint(self.indices):
            raise _NeedsLoopError
        return self.along(term, self.indices)[0]

    def _reduced(self, term: Over) -> Any:
        if term.op == "sum" and (term.body.free - {term.index.name}).isdisjoint(self.indices):
            items, _, start, stop = self.along(term, {})
            return _window_sums(items, start - start.min(), np.maximum(start, stop) - start.min())
        items, index, start, stop = self.along(term, self.indices)
        if not (inside := (start <= index) & (index < stop)).all():
            items = np.where(inside[..., None], items, _NEUTRAL[term.op])
        return getattr(items, term.op)(axis=0)


def _finite(data: Any) -> Any:
    """A pole has no value, and 1/inf would hide that."""
    return np.where(infinite, np.nan, data) if (infinite := np.isinf(data)).any() else data


def _window_sums(items: Any, low: Array, high: Array) -> Any:
    """Sums of items[low:high], in linear time where all start, or all end, together."""
    if low.min() < 0 or high.max() > len(items) or (low > high).any():
        raise _NeedsLoopError
    if low.size > 1 and high.size == 1:
        return _window_sums(items[::-1], len(items) - high, len(items) - low)
    if low.size > 1 and float((high - low).max()) * (high - low).size * items.shape[-1] > _MOST_ENTRIES:
        if high.min() < high.max():
            raise _NeedsLoopError
        return _window_sums(items, low, high.max())
    if low.size > 1:
        # A difference of two prefix sums would lose a small window to rounding.
        offsets = np.arange(max(1, (high - low).max())).reshape(-1, *[1] * max(low.ndim, high.ndim))
        window = items[np.minimum(low + offsets, len(items) - 1)]
        return np.where((low + offsets < high)[..., None], window, 0.0).sum(axis=0)
    sums = np.concatenate([np.zeros((1, items.shape[-1])), items[int(low.item()) :].cumsum(axis=0)])
    return sums[high - low]


def _unrolled(evaluator: Evaluation, term: Over, scope: Scope) -> Value | None:
    """None where only the loop will do. A lane in which some item has no value is left unsettled."""
    lanes = max((x.shape[-1] for x in evaluator.variables.values() if not isinstance(x, int)), default=1)
    grid = _Grid(evaluator, scope, {}, lanes)
    try:
        if term.op == "array":
            data = grid.array(term)
            data = data.swapaxes(0, 1) if len(term.shape) == 2 else data
        else:
            data = getattr(grid.along(term, {})[0], term.op)(axis=0)
    except _NeedsLoopError:
        return None
    if data.ndim != len(term.shape) + 1:
        return None
    return Value(data, worst(per_lane(np.where(np.isnan(data), UNSETTLED, 0))))


def _on_scalars(comparison: Term) -> bool:
    return all(not side.shape and not infinity_sign(side) for side in comparison.parts)


def _all_at_once(evaluator: Evaluation, term: Over, scope: Scope) -> Value | None:
    """Comparisons of numbers at every index, as comparisons of arrays."""
    links = conjuncts(term.body)
    if not all(is_apply(link, "lt", "le", "gt", "ge", "eq") and _on_scalars(link) for link in links):
        return None
    listed = (link.with_parts(Over(Str("array"), *term.parts[:3], side) for side in link.parts) for link in links)
    value = in_order((partial(evaluator.value, link, scope) for link in listed), disjunction=False)
    # The loop would have stopped at the first false item, before a later one that has no value.
    return value if value.fault is None else None


def at_once(evaluator: Evaluation, term: Over, scope: Scope, start: int, stop: int) -> Value:
    """The value over a range that is not empty: at once if that pays, and otherwise in a loop."""
    # The loop reuses the partial results of a range that grows step by step.
    grows = keeper(term, scope) is not scope
    if stop - start >= SHORTEST and term.op != "any" and not grows:
        value = _all_at_once(evaluator, term, scope) if term.op == "all" else _unrolled(evaluator, term, scope)
        # Only the loop names the subterm that has no value, and a short one costs little.
        if value is not None and (value.fault is None or stop - start >= 3 * SHORTEST):
            return value
    return in_a_loop(evaluator, term, scope, start, stop)
