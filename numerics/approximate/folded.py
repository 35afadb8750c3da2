"""Evaluates a term at many steps at once, by giving each step its own copy of the lanes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from lemmata.theorems import Apply, Term, Variable, integer_operands, is_apply

from ..evaluation.evaluator import Evaluator
from ..evaluation.scopes import Scope
from ..evaluation.truth import Array
from ..evaluation.values import Value, faults_of, worst


class Folded(Evaluator):
    """In floats. Lane i·lanes + j is lane j of `inner` at `points[i]`, which bind the same integers."""

    def __init__(self, inner: Evaluator, points: Sequence[Mapping[str, int]], lanes: int) -> None:
        super().__init__(inner.arithmetic, inner.sequences, inner.variables, inner.budget)
        self.inner, self.points, self.lanes, self.names = inner, points, lanes, frozenset(points[0])

    def whole(self, term: Term, scope: Scope) -> int | None:
        return super().whole(term, scope) if term.free.isdisjoint(self.names) else None

    def _compute(self, term: Term, scope: Scope) -> Value:
        if term.free.isdisjoint(self.names):
            value = self.inner.value(term)
            fault, margin = (x if x is None else self._tiled(x) for x in (value.fault, value.margin))
            return Value(self._tiled(value.data), fault, margin)
        if isinstance(term, Variable):
            return Value(np.repeat([float(point[term.name]) for point in self.points], self.lanes))
        if self._one_by_one(term):
            return self._joined([self.inner.value(term, self.inner.scope(point)) for point in self.points])
        return super()._compute(term, scope)

    def _one_by_one(self, term: Term) -> bool:
        sizes = (size for part in term.parts for size in part.shape)
        moves = any(not x.free.isdisjoint(self.names) for x in (*integer_operands(term), *sizes))
        return moves or not isinstance(term, Apply) or is_apply(term, "min_norm", "unique", "E", "eventually")

    def _tiled(self, x: Array) -> Array:
        return x if x.shape[-1] == 1 else np.tile(x, len(self.points))

    def _joined(self, values: list[Value]) -> Value:
        def join(arrays: list[Array]) -> Array:
            shape = (*np.broadcast_shapes(*{x.shape[:-1] for x in arrays}), self.lanes)
            return np.concatenate([x if x.shape == shape else np.broadcast_to(x, shape) for x in arrays], axis=-1)

        margins = [np.full(1, np.nan) if value.margin is None else value.margin for value in values]
        measured = any(value.margin is not None for value in values)
        fault = worst(join([*map(faults_of, values)])) if any(value.fault is not None for value in values) else None
        return Value(join([value.data for value in values]), fault, join(margins) if measured else None)
