"""The recursion over terms, and the state that it keeps. The rule of each operation is written against it."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from flint import fmpq

from lemmata.theorems import (
    MAX_STEPS,
    RING,
    Apply,
    Kind,
    Let,
    Number,
    Over,
    Recurrence,
    Sequence,
    Structure,
    Term,
    Variable,
    bare,
    circular,
    is_apply,
)

from .arithmetic import Arithmetic
from .array_operations import is_integer, number
from .budget import Budget, payer
from .distributions import Run
from .scopes import Scope, Steps
from .truth import FALSE, TRUE, UNDECIDED, Array, UndecidedError, is_zero
from .values import NO_VALUE, UNSETTLED, Value, everywhere, per_lane, worst

# The work of visiting a node, beside one unit for each float64 entry.
NODE_WORK = 8000
_STEPS_KEPT = 3

# By operation: how its value comes from the term and the scope.
type Rules = defaultdict[str, Callable[[Evaluation, Any, Scope], Value]]


@lru_cache(maxsize=32)
def _structure(recurrences: tuple[Recurrence, ...]) -> Structure:
    return Structure({recurrence.name: recurrence for recurrence in recurrences})


@lru_cache(maxsize=4096)
def _joined_pieces(term: Term) -> frozenset[Term]:
    """The arrays whose lengths are added or multiplied to give a shape, and the sequences that may hide more."""
    parts = [part for part in term.parts if part.shape or part.type.kind in (Kind.TRUTH, Kind.WORD)]
    pieces = [part for part in parts if isinstance(part, Sequence)]
    if is_apply(term, "block", "row", "kron", "entries"):
        pieces = [part for part in parts if part.shape] + pieces
    return frozenset(pieces).union(*map(_joined_pieces, parts))


class Evaluation:
    """Computes each subterm once, by the rule for its operation, and keeps count of faults and work."""

    def __init__(
        self,
        rules: Rules,
        arithmetic: Arithmetic,
        sequences: Mapping[str, Recurrence],
        variables: Mapping[str, Array | int],
        budget: Budget,
    ) -> None:
        self.rules, self.arithmetic, self.sequences, self.variables = rules, arithmetic, sequences, dict(variables)
        self.structure = _structure(tuple(sequences.values()))
        self.budget = budget
        self.guilty: list[tuple[Term, str, dict[str, int]]] = []  # by fault, from NO_VALUE on
        self.doubts: list[str] = []
        self.run: Run | None = None  # the draws, under an expectation
        self.most_runs = arithmetic.most_runs
        self.one = number(arithmetic, 1)
        self._codes: dict[tuple[Term, str], int] = {}
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Forgets every value."""
        self.root = Scope()
        self._steps = Steps(self.root, _STEPS_KEPT)
        self._terms: dict[str, list[Value]] = {name: [] for name in self.sequences}
        self._running: set[str] = set()

    def bind(self, instance: Mapping[str, Any]) -> Array | None:
        """Sets variables to the values of an exact instance. Returns the fault of any that has none."""
        faults = []
        for name, value in instance.items():
            if isinstance(value, Term):
                found = self.value(value)
                faults.append(per_lane(found.fault))
                self.variables[name] = found.data
            else:
                self.variables[name] = value if isinstance(value, int) else self.arithmetic.convert(value[..., None])
        return worst(*faults)

    def scope(self, integers: Mapping[str, int]) -> Scope:
        """Binds integers that no sequence uses, so that one run of each sequence serves them all."""
        scope = self.root
        for name, index in integers.items():
            inner = scope.memory.get(name)
            # Only the latest value is kept, or a long sweep would fill the memory.
            if inner is None or inner.index != index:
                inner = scope.memory[name] = Scope(scope, name, index)
            scope = inner
        return scope

    def value(self, term: Term, scope: Scope | None = None) -> Value:
        """It is remembered in the innermost scope that binds one of its indices."""
        if scope is None or scope.name not in term.free:
            scope = self.root if scope is None else scope.home(term.free)
        value: Value | None = scope.memory.get(term)
        if value is None:
            if payer.get() is not self.budget:
                with self.budget.paying():
                    return self.value(term, scope)
            try:
                value = self._compute(term, scope)
            except UndecidedError as error:
                value = self.unsettled(term, str(error))
            if value.lost:
                # Its data has a made-up shape, on which no later test may rest.
                value = self.lost(term, value.fault)
            scope.memory[term] = value
            self.budget.spend(NODE_WORK + value.data.size * self.arithmetic.cost)
        return value

    def in_run(self, run: Run, term: Term, scope: Scope) -> Value:
        """The value of a term where the draws come out in one way. Nothing that it computes is remembered here."""
        inner = copy.copy(self)
        inner.run = run
        inner._start_afresh()
        return inner.value(term, scope.rebased(inner.root))

    def _compute(self, term: Term, scope: Scope) -> Value:
        if isinstance(term, Apply):
            return self.rules[term.op](self, term, scope)
        if isinstance(term, Let):
            return self.value(term.value, scope)
        if isinstance(term, Variable):
            bound = self.variables[term.name] if scope.name != term.name else scope.index
            return Value(number(self.arithmetic, bound) if isinstance(bound, int) else bound)
        if isinstance(term, Number):
            return Value(number(self.arithmetic, fmpq(term.value.numerator, term.value.denominator)))
        assert isinstance(term, Over)
        return self.rules["over"](self, term, scope)

    def lost(self, term: Term, fault: Array | None) -> Value:
        """A placeholder, for a term that has no value in any lane."""
        return Value(np.zeros(1, dtype=np.int8) if term.type.kind is Kind.TRUTH else self.one, fault)

    def unsettled(self, term: Term, doubt: str) -> Value:
        """For a term whose value this arithmetic cannot tell. `doubt` says why."""
        if doubt not in self.doubts:
            self.doubts.append(doubt)
        return self.lost(term, np.array([UNSETTLED]))

    def require(self, met: Array, term: Term, why: str, scope: Scope, *prior: Array | None) -> Array | None:
        """The faults of a condition that `term` needs. Where an operand is faulty, the test was on nothing."""
        if (before := worst(*prior)) is not None:
            met = np.where(before != 0, TRUE, met)
        if (met == TRUE).all():
            return None
        code = self._codes.get((term, why), 0)
        if not code and (met == FALSE).any():
            code = self._codes[term, why] = NO_VALUE + len(self.guilty)
            self.guilty.append((term, why, dict(reversed(scope.indices().items()))))
        return np.where(met == FALSE, code, np.where(met == UNDECIDED, UNSETTLED, 0))

    def no_value(self, term: Term, why: str, scope: Scope) -> Value:
        """For a term that is undefined in every lane."""
        return self.lost(term, self.require(np.array([FALSE]), term, why, scope))

    def whole(self, term: Term, scope: Scope) -> int | None:
        """The value of plain integer arithmetic that is the same in every lane; otherwise None."""
        if term.type.kind is not Kind.INTEGER:
            return None
        if isinstance(term, Variable) and scope.name == term.name:
            return scope.index
        term = bare(term)
        if isinstance(term, Number):
            return term.value.numerator
        if isinstance(term, Variable):
            scope = scope.home(frozenset((term.name,)))
            bound = scope.index if scope.name == term.name else self.variables[term.name]
            return bound if isinstance(bound, int) else None
        if term.depth > 12 or not is_apply(term, *RING, "mod", "min", "max"):
            return None
        values = [self.whole(part, scope) for part in term.parts]
        operands = [value for value in values if value is not None]
        if len(operands) < len(values):
            return None
        if term.op in RING:
            return int(RING[term.op](*operands))
        if term.op == "mod":
            dividend, divisor = operands
            return dividend % divisor if divisor else None
        return min(operands) if term.op == "min" else max(operands)

    def integers(self, terms: tuple[Term, ...], scope: Scope) -> tuple[list[int], Array | None]:
        """Indices and sizes, which must be the same in every lane. Lanes that differ are given up."""
        found, fault = [], None
        for term in terms:
            whole = self.whole(term, scope)
            if whole is None:
                whole, own_fault = self._evaluated_integer(term, scope)
                fault = worst(fault, own_fault)
            found.append(whole)
        return found, fault

    def _evaluated_integer(self, term: Term, scope: Scope) -> tuple[int, Array | None]:
        arithmetic, value = self.arithmetic, self.value(term, scope)
        if value.lost:
            return 0, value.fault
        # 2**k has the type of an integer, even where k is negative.
        fractional = self.require(is_integer(arithmetic, value.data), term, "is not whole", scope, value.fault)
        fault = worst(value.fault, fractional)
        if everywhere(fault):
            return 0, fault
        candidates = value.data
        if fault is not None:
            data, faults = np.broadcast_arrays(value.data, fault)
            candidates = data[faults == 0]
        whole = arithmetic.to_integer(candidates)
        equal = is_zero(arithmetic.signs(value.data - number(arithmetic, whole)))
        return whole, worst(fault, np.where(equal == TRUE, 0, UNSETTLED))

    def lengths(self, term: Term, scope: Scope, shape: tuple[Term, ...] = ()) -> tuple[list[int], Array | None]:
        """The shape of a term by its type, for where its data cannot say.

        A slice or a range that ends before it starts is empty, but its type gives it a negative length. A sum
        or a product of such lengths, which the type checker relied on, would be wrong.
        """
        for piece in _joined_pieces(term):
            if isinstance(piece, Sequence) and piece.name in self.sequences:
                self.lengths(self.sequences[piece.name].start[0], self.root)
            if all(size.free <= term.free for size in piece.shape):
                sizes, fault = self.integers(piece.shape, scope)
                if fault is None and min(sizes) >= 0:
                    continue
            raise UndecidedError(f"`{piece}` may end before it starts, so the size of `{term}` is not known")
        return self.integers(shape or term.shape, scope)

    def term_of(self, name: str, k: int) -> Value:
        """Term k of a sequence. Terms are filled in order, which keeps the recursion shallow."""
        terms = self._terms[name]
        if k >= len(terms):
            if k > MAX_STEPS:
                raise UndecidedError(f"a sequence would need more than {MAX_STEPS:,} steps")
            if name in self._running:
                raise circular(name)
            self._running.add(name)
            try:
                while k >= len(terms):
                    terms.append(self._next_term(self.sequences[name], len(terms)))
            finally:
                self._running.remove(name)
        return terms[k]

    def _next_term(self, recurrence: Recurrence, k: int) -> Value:
        value = self.value(*self._steps.definition(recurrence, k))
        return value if value.fault is None else Value(value.data, per_lane(value.fault))

    @property
    def knows_functions(self) -> bool:
        """Whether `ask` has answers."""
        return False

    def ask(self, query: Apply, scope: Scope) -> Value:
        """A value, gradient, minimiser or proximal point of a function, or whether a point is in a set."""
        raise UndecidedError("a function has no values here")

    def limit(self, name: str) -> Value:
        """The limit of a sequence; its fault is DIVERGENT where there is none."""
        raise UndecidedError("a limit is not known")

    def eventually(self, loop: Over, scope: Scope) -> Value:
        """Whether the body has a value and is true at every large index."""
        raise UndecidedError("what holds eventually is not known")

    def minimiser(self, A: Array, b: Array, p: Array | None, weights: Array) -> Array:
        """One solution of a feasible minimum-norm problem. `p` is None for the maximum norm."""
        raise UndecidedError("a minimum-norm problem is not solved")

    def is_unique(self, A: Array, b: Array, p: Array | None, weights: Array) -> bool | Array:
        raise UndecidedError("a minimum-norm problem is not solved")
