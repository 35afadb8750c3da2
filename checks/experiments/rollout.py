"""Runs recurrences for very many steps in floats, keeping only their latest terms.

The evaluator remembers every term and visits every node, which suits a claim and not 100,000 steps. Here `next` is
turned once into a list of numpy calls, and whatever does not change with t is left to the evaluator. Inside, lanes
come first, so that each is contiguous. Nothing tracks faults: where a term has no value, it is NaN or infinite.
"""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lemmata.numerics import Array, Evaluator, Floats
from lemmata.theorems import (
    ClaimError,
    Number,
    Over,
    Recurrence,
    Term,
    declared,
    is_apply,
    step,
    substitute,
    unabbreviated,
    walk,
)

_SPARSE = 0.2  # the share of nonzero entries below which it pays to skip the zeros
_DRAWS = 1024  # drawn at once; fixed, so that a run does not depend on how it is cut into calls

# On numpy's scalars an operator is many times quicker than its ufunc.
_OPERATORS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}
_UFUNCS: dict[str, Callable[..., Any]] = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "neg": np.negative, "pow": np.power,
    "sqrt": np.sqrt, "abs": np.abs, "min": np.minimum, "max": np.maximum,
}  # fmt: skip
_CHOICES: dict[str, Callable[..., Any]] = {
    "where": np.where, "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge,
}  # fmt: skip

# A function, what fetches its operands from the list of values, and the place of its result.
_Instruction = tuple[Callable[..., Any], Callable[[list[Any]], Any], int]


def _refused(term: Term) -> ClaimError:
    return ClaimError(f"a long run cannot compute `{term}`")


def _changes(term: Term) -> bool:
    return "t" in term.free


def _is_sparse(M: Array) -> bool:
    return bool(np.count_nonzero(M) < _SPARSE * M.size)


def _times(M: Array) -> Callable[[Array], Array]:
    """Multiplies the vector of each lane by the matrix of that lane."""
    if not _is_sparse(M):
        return lambda x: (M @ x[..., None])[..., 0]
    from scipy import sparse

    blocks = sparse.block_diag([*map(sparse.coo_array, M)], format="csr" if M.shape[1] <= M.shape[2] else "csc")
    return lambda x: (blocks @ x.ravel()).reshape(len(x), -1)


def _vanishes(term: Term, row: Term) -> bool:
    """Whether a vector is 0 wherever `row` is."""
    if term is row or not term.shape:
        return term is row
    if is_apply(term, "mul"):
        return any(_vanishes(part, row) for part in term.parts)
    squared = is_apply(term, "pow") and isinstance(term.parts[1], Number) and term.parts[1].value > 0
    return (squared or is_apply(term, "div", "neg")) and _vanishes(term.parts[0], row)


def _updates_support(name: str, following: Term, row: Term) -> bool:
    """Whether the next term is x[t] ± d, for the sequence x of that name and a d that is 0 wherever `row` is."""
    if not is_apply(following, "add", "sub"):
        return False
    current, change = following.parts[:2]
    if not is_apply(current, "step") or not _vanishes(change, row):
        return False
    sequence, index = current.parts[:2]
    return sequence.name == name and index is step()


def _reads_support(term: Term, row: Term) -> bool:
    """Whether an operation can do without the coordinates where `row` is 0."""
    arrays = [part for part in term.parts if part.shape]
    if is_apply(term, "index", "step") or not arrays:
        return True
    if not all(map(_changes, arrays)):
        return False
    if term.shape:
        return is_apply(term, *_UFUNCS)
    return is_apply(term, "matmul") and any(_vanishes(part, row) for part in arrays)


def _only_row(following: Mapping[str, Term]) -> Term | None:
    """The row of a matrix, if a step reads and changes the sequences only where that row is not 0."""
    moving = [term for term in walk(*following.values()) if _changes(term)]
    rows = [term for term in moving if is_apply(term, "index") and term.shape]
    if len(rows) != 1 or _changes(rows[0].parts[0]):
        return None
    (row,) = rows
    if not all(_updates_support(name, term, row) for name, term in following.items()):
        return None
    return row if all(_reads_support(term, row) for term in moving) else None


@dataclass
class _Window:
    """A sum up to the current step. Taking old terms off a running total would lose the small ones to rounding."""

    slides: bool
    terms: deque[Array]

    def __call__(self, term: Array, count: float) -> Array:
        self.terms.append(term)
        while self.slides and len(self.terms) > max(count, 0):
            self.terms.popleft()
        total = np.zeros_like(term)
        for kept in self.terms:
            total += kept
        if not self.slides:
            self.terms = deque([total])
        return total


@dataclass
class _Call:
    function: Callable[..., Any]
    operands: list[int]
    result: int
    in_place: bool  # a ufunc on vectors, which may write over an operand that nothing else needs


class Rollout:
    """The sequence x and those that it uses, from t = 0. Arrays come and go with lanes last, as for the evaluator.

    Each lane takes its `uniform` draws from its own generator, so it runs the same in any company. Where a step is
    confined to a sparse row, the other coordinates are skipped, and so a 0/0 among them counts as 0.
    """

    def __init__(
        self, x: Term, variables: Mapping[str, Array | int], generators: Sequence[np.random.Generator] = ()
    ) -> None:
        self.t, self.variables, self._generators = 0, dict(variables), list(generators)
        self._recurrences = {term.name: term for term in walk(x) if isinstance(term, Recurrence)}
        self._following = {name: unabbreviated(term.next) for name, term in self._recurrences.items()}
        self._lanes = max(1, len(generators), *(v.shape[-1] for v in variables.values() if not isinstance(v, int)))
        self._evaluator = Evaluator(Floats(), self._recurrences, variables)
        self._windows: dict[Term, _Window] = {}
        self._drawn: dict[Term, Array] = {}
        self._state: dict[str, Array] = {}
        for name, recurrence in self._recurrences.items():
            if len(recurrence.start) > 1 or len(recurrence.start[0].shape) != 1:
                raise ClaimError(f"a long run needs `{name}` to start from one vector")
            self._state[name] = self._constant(recurrence.start[0]).copy()
        self._compile()

    def __getitem__(self, name: str) -> Array:
        """The latest term of a sequence."""
        return self._state[name].copy().T

    def keep(self, lanes: Array) -> None:
        """Drops the lanes where the mask is False."""
        self._lanes = int(lanes.sum())
        for name, value in self.variables.items():
            if not isinstance(value, int) and value.shape[-1] > 1:
                self.variables[name] = np.moveaxis(np.moveaxis(value, -1, 0)[lanes], 0, -1)
        self._evaluator = Evaluator(Floats(), self._recurrences, self.variables)
        self._generators = [generator for generator, kept in zip(self._generators, lanes, strict=False) if kept]
        self._state = {name: value[lanes] for name, value in self._state.items()}
        self._drawn = {term: block[:, lanes] for term, block in self._drawn.items()}
        for window in self._windows.values():
            window.terms = deque(term[lanes] if term.ndim else term for term in window.terms)
        self._compile()

    def advance(self, steps: int) -> None:
        """Takes that many steps in every lane."""
        values, calls, state, support = self._values, self._program, self._state, self._support
        with np.errstate(all="ignore"):
            for _ in range(steps):
                values[0] = np.float64(self.t)
                for function, operands, result in calls:
                    values[result] = function(*operands(values))
                for name, result in self._results.items():
                    if support is None:
                        state[name] = values[result]
                    else:
                        state[name].reshape(-1)[values[support]] = values[result]
                self.t += 1

    def _constant(self, term: Term) -> Any:
        """With lanes first. A scalar is a column, or a plain number if the lanes share it."""
        with self._evaluator.arithmetic.active():
            value = self._evaluator.value(term)
        if value.fault is not None:
            raise ClaimError(f"`{term}` has no value")
        data = np.moveaxis(value.data, -1, 0)
        if not term.shape:
            return np.float64(data[0]) if len(data) == 1 else data[:, None]
        return np.broadcast_to(data, (self._lanes, *data.shape[1:]))

    def _compile(self) -> None:
        self._values: list[Any] = [None]
        self._calls: list[_Call] = []
        self._places: dict[Term, int] = {step(): 0}
        self._support: int | None = None
        if (row := _only_row(self._following)) is not None and _is_sparse(M := self._constant(row.parts[0])):
            self._confine(row, M)
        self._results = {name: self._place(term) for name, term in self._following.items()}
        self._program = self._linked()

    def _linked(self) -> list[_Instruction]:
        """The calls, ready to run. A ufunc writes over an intermediate vector that it is the last to read."""
        last_use = {place: call for call in self._calls for place in call.operands}
        # A window holds on to its terms.
        held = {place for call in self._calls if isinstance(call.function, _Window) for place in call.operands}
        spare = {call.result for call in self._calls if call.in_place} - {*self._results.values(), *held}
        program: list[_Instruction] = []
        for call in self._calls:
            out = [place for place in call.operands if call.in_place and place in spare and last_use[place] is call]
            first, *rest = *call.operands, *out[:1]
            fetch = operator.itemgetter(first, *rest) if rest else operator.itemgetter(slice(first, first + 1))
            program.append((call.function, fetch, call.result))
        return program

    def _confine(self, row: Term, M: Array) -> None:
        """From here on a vector holds only the coordinates of the row's support, padded with some where it is 0."""
        width = max(1, int(np.count_nonzero(M, axis=-1).max()))
        columns = np.argsort(M == 0, axis=-1, kind="stable")[..., :width]
        positions = columns + M.shape[-1] * np.arange(self._lanes)[:, None, None]
        self._support = self._pick(positions, row.parts[1])
        self._places[row] = self._pick(np.take_along_axis(M, columns, axis=-1), row.parts[1])

    def _call(self, function: Callable[..., Any], *operands: int, in_place: bool = False) -> int:
        self._values.append(None)
        self._calls.append(_Call(function, list(operands), len(self._values) - 1, in_place))
        return len(self._values) - 1

    def _place(self, term: Term) -> int:
        """Where the value of a term will be. Equal terms share it, so a gradient is computed once a step."""
        if is_apply(term, "input"):
            raise _refused(term)  # the place of a draw holds positions across the lanes, and not the draw
        if term not in self._places:
            if _changes(term):
                self._places[term] = self._emit(term)
            else:
                self._values.append(self._constant(term))
                self._places[term] = len(self._values) - 1
        return self._places[term]

    def _emit(self, term: Term) -> int:
        if isinstance(term, Over):
            return self._window(term)
        if len(term.shape) > 1:
            raise _refused(term)
        if is_apply(term, "step"):
            return self._term_of(term)
        if is_apply(term, "index") and len(term.parts) == 2 and not _changes(term.parts[0]):
            return self._pick(self._constant(term.parts[0]), term.parts[1])
        if is_apply(term, "matmul"):
            left, right = term.parts
            if len(left.shape) == 2 and not _changes(left):
                return self._call(_times(self._constant(left)), self._place(right))
            if not term.shape:
                return self._call(partial(np.vecdot, keepdims=True), self._place(left), self._place(right))
        if is_apply(term, *_CHOICES):
            return self._call(_CHOICES[term.op], *map(self._place, term.parts))
        if is_apply(term, *_UFUNCS):
            return self._entrywise(term)
        raise _refused(term)

    def _entrywise(self, term: Term) -> int:
        is_extreme = term.op in ("min", "max")
        if is_extreme and len(term.parts) != 2:
            raise _refused(term)
        function, parts = _UFUNCS[term.op], term.parts
        if term.op == "pow" and isinstance(parts[1], Number) and parts[1].value == 2:
            function, parts = np.square, parts[:1]
        if not term.shape:
            function = _OPERATORS.get(term.op, function)
        # numpy wants the `out` of a minimum or a maximum by name.
        return self._call(function, *map(self._place, parts), in_place=bool(term.shape) and not is_extreme)

    def _term_of(self, term: Term) -> int:
        name, index, state = term.parts[0].name, term.parts[1], self._state
        if index is step() + 1:
            return self._place(self._following[name])
        if index is not step():
            raise _refused(term)
        if self._support is None:
            return self._call(lambda t: state[name], 0)
        return self._call(lambda positions: state[name].take(positions), self._support)

    def _pick(self, array: Array, index: Term) -> int:
        """Each lane's entry or row at a draw."""
        if not is_apply(index, "input") or declared(index).sort != "uniform" or index.parts[1] is not step():
            raise _refused(index)
        count = int(self._constant(declared(index).parts[0]))
        if count > array.shape[1] or len(self._generators) != self._lanes:
            raise ClaimError(f"`{index}` needs a generator for each lane, and must stay in range")
        if index not in self._places:
            offsets = count * np.arange(self._lanes)
            positions = self._drawn[index] + offsets if index in self._drawn else offsets

            def draw(t: float) -> Array:
                nonlocal positions
                if not self.t % _DRAWS:
                    self._drawn[index] = np.stack([g.integers(count, size=_DRAWS) for g in self._generators], axis=1)
                    positions = self._drawn[index] + offsets
                drawn: Array = positions[self.t % _DRAWS]
                return drawn

            self._places[index] = self._call(draw, 0)
        rows = np.ascontiguousarray(array[:, :count]).reshape(self._lanes * count, -1)
        return self._call(partial(rows.take, axis=0), self._places[index])

    def _window(self, term: Over) -> int:
        """`sum(e for j in range(a, t + 1))`, where e does not use t, and a is 0 or max(0, t - J)."""
        start, body = term.start, term.body
        zero = isinstance(start, Number) and start.value == 0
        lag = start.parts[1] if is_apply(start, "max") and len(start.parts) == 2 else None
        slides = lag is not None and is_apply(lag, "sub") and lag.parts[0] is step() and not _changes(lag.parts[1])
        slides = slides and isinstance(start.parts[0], Number) and start.parts[0].value == 0
        if term.op != "sum" or term.stop is not step() + 1 or _changes(body) or not (zero or slides):
            raise _refused(term)
        window = self._windows.setdefault(term, _Window(slides, deque()))
        return self._call(
            window, self._place(substitute(body, {term.index.name: step()})), self._place(term.stop - start)
        )
