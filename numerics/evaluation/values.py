"""The value of a term in each lane, and the faults that stand where it has none."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from .truth import FALSE, TRUE, UNDECIDED, Array

# Faults. Of two, the greater stands. From NO_VALUE on, each names one guilty subterm.
DIVERGENT = 1  # it needs the limit of a divergent sequence
UNSETTLED = 2  # the arithmetic cannot tell its value, or whether it has one
NO_VALUE = 3


@dataclass(slots=True)
class Value:
    """`fault` broadcasts against `data`, which means nothing where the fault is not 0.

    The data of a truth value is FALSE, UNDECIDED or TRUE. In a rounded arithmetic it also has a `margin`:
    how far it is from turning false, as a share of the size of its terms.
    """

    data: Array
    fault: Array | None = None
    margin: Array | None = None

    @property
    def lost(self) -> bool:
        """No entry has a value, so the data is a placeholder of any shape."""
        return self.fault is not None and bool(self.fault.all())


def worst(*faults: Array | None) -> Array | None:
    """The greatest fault at each entry, or None if there is none."""
    present = [fault for fault in faults if fault is not None]
    if not present:
        return None
    merged = reduce(np.maximum, present)
    return merged if merged.any() else None


def everywhere(fault: Array | None) -> bool:
    """Whether a fault leaves no entry of any lane with a value."""
    return fault is not None and bool(fault.all())


def per_lane(fault: Array | None) -> Array | None:
    """An array with one faulty entry is faulty as a whole."""
    if fault is None or fault.ndim == 1:
        return fault
    result: Array = fault.max(axis=tuple(range(fault.ndim - 1)))
    return result


def faults_of(value: Value) -> Array:
    return np.zeros(1, dtype=np.int32) if value.fault is None else value.fault


def under(fault: Array | None, value: Value) -> Value:
    """Where an index is faulty, the value was computed for some other index, and so were its faults."""
    if fault is None:
        return value
    return Value(value.data, np.where(fault != 0, fault, faults_of(value)), value.margin)


def negation(truth: Value) -> Value:
    return Value(-truth.data, truth.fault, None if truth.margin is None else -truth.margin)


def conjunction(first: Value, second: Value) -> Value:
    """`second` is read only where `first` is true, so elsewhere its faults do not count."""
    fault = first.fault
    if second.fault is not None:
        read = np.where(first.data == TRUE, second.fault, 0)
        read = np.where((first.data == UNDECIDED) & (second.fault != 0), UNSETTLED, read)
        fault = worst(np.where(faults_of(first) != 0, faults_of(first), read))
    margin = first.margin if second.margin is None else second.margin
    if first.margin is not None and second.margin is not None:
        margin = np.fmin(first.margin, np.where(faults_of(second) != 0, np.nan, second.margin))
    return Value(np.minimum(first.data, second.data), fault, margin)


def settles_conjunction(first: Value) -> bool:
    """Whether it is false or faulty in every lane, so that what follows is not read."""
    return bool(((first.data == FALSE) | (faults_of(first) != 0)).all())


def every_entry(truth: Value) -> Value:
    def over_entries(x: Array, empty: float) -> Array:
        result: Array = x.min(axis=tuple(range(x.ndim - 1)), initial=empty)
        return result

    margin = None if truth.margin is None else over_entries(truth.margin, 1.0)
    return Value(over_entries(truth.data, TRUE), per_lane(truth.fault), margin)


def false_where_divergent(truth: Value) -> Value:
    """A test on the limit of a divergent sequence is false, and not undefined."""
    if truth.fault is None or not (divergent := truth.fault == DIVERGENT).any():
        return truth
    margin = np.where(divergent, -1.0, np.nan if truth.margin is None else truth.margin)
    return Value(np.where(divergent, FALSE, truth.data), worst(np.where(divergent, 0, truth.fault)), margin)


def choice(condition: Value, chosen: Value, otherwise: Value) -> Value:
    """Only the branch that is taken needs a value."""
    taken = condition.data == TRUE
    fault = np.where(taken, faults_of(chosen), faults_of(otherwise))
    fault = np.where(condition.data == UNDECIDED, UNSETTLED, fault)
    fault = np.where(faults_of(condition) != 0, faults_of(condition), fault)
    margins = [np.nan if branch.margin is None else branch.margin for branch in (chosen, otherwise)]
    margin = None if chosen.margin is None and otherwise.margin is None else np.where(taken, *margins)
    return Value(np.where(taken, chosen.data, otherwise.data), worst(fault), margin)
