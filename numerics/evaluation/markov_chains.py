"""The distribution of a random run, step by step, with equal states merged.

A state holds some terms of the random sequences and some draws. The rest of the past is forgotten, and asking for it
is an error. So whatever is computed from a state depends only on that state and on draws that were never made before,
which are independent of it. Outcomes that lead to one state may therefore be merged, and their chances added.

Where all that follows is affine in the terms, states with the same draws and shapes may be merged into their mean too.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np
from flint import fmpq
from mpmath import mpf

from lemmata.theorems import MAX_STEPS, Sequence, Term, Variable, bare, circular, is_apply, walk

from .array_operations import number
from .evaluator import NODE_WORK, Evaluator, Scope
from .expectation import Place, Run, TooManyOutcomesError, runs
from .linearity import randomness
from .truth import Array
from .values import Value

_AHEAD = 2  # steps that a quantity may run on from the state by itself
_PROBES = (1000, 2000)  # values of t, to see how an index moves with it


class NoChainError(Exception):
    """The states that were kept do not determine the quantity."""


@dataclass(frozen=True)
class _State:
    chance: fmpq
    terms: dict[Place, Value] = field(default_factory=dict)
    draws: dict[Place, int] = field(default_factory=dict)


@dataclass(frozen=True)
class _Memory:
    """What a state keeps: the latest few steps of each sequence and random index, and some places for ever."""

    lags: tuple[tuple[str, int], ...]
    pinned: frozenset[Place]

    def keeps(self, place: Place, now: int) -> bool:
        name, k = place
        return k >= now - dict(self.lags).get(name, 0) or place in self.pinned


class _Draws(Run):
    """Those that a state remembers, and one outcome of those that are `fresh`."""

    def __init__(self, fresh: Run, known: dict[Place, int], memory: _Memory, now: int) -> None:
        super().__init__([], fresh.most)
        self.fresh, self.known, self.memory, self.now = fresh, known, memory, now

    def draw(self, key: Place, count: int) -> int:
        if key not in self.known:
            if not self.memory.keeps(key, self.now):
                raise NoChainError
            self.known[key] = self.fresh.draw(key, count)
        return self.known[key]


class _Resumed(Evaluator):
    """Goes on from a state at step `now`, with one outcome of the draws that are still to be made."""

    def __init__(self, chain: _Chain, state: _State, now: int, run: Run) -> None:
        outer = chain.evaluator
        super().__init__(outer.arithmetic, outer.sequences, outer.variables)
        self.chain, self.now = chain, now
        self.guilty, self.doubts, self.most_runs = outer.guilty, outer.doubts, outer.most_runs
        self._codes = outer._codes
        self.terms = dict(state.terms)
        self.run = self.draws = _Draws(run, dict(state.draws), chain.memory, now)

    def spend(self, work: int) -> None:
        self.chain.evaluator.spend(work)

    def minimiser(self, A: Array, b: Array, p: Array | None, weights: Array) -> Array:
        return self.chain.evaluator.minimiser(A, b, p, weights)

    def is_unique(self, A: Array, b: Array, p: Array | None, weights: Array) -> bool | Array:
        return self.chain.evaluator.is_unique(A, b, p, weights)

    def _compute(self, term: Term, scope: Scope) -> Value:
        # Both are the same in every state, so the outer evaluator remembers them.
        if is_apply(term, "E") or (scope.parent is None and not self.chain.randomness.is_random(term)):
            return self.chain.evaluator.value(term, scope if scope.parent else None)
        return super()._compute(term, scope)

    def term_of(self, name: str, k: int) -> Value:
        if not self.chain.randomness.is_random(self.sequences[name]):
            return self.chain.evaluator.term_of(name, k)
        if (name, k) not in self.terms:
            if not self.now < k <= self.now + 4 * _AHEAD:
                raise NoChainError
            if name in self._running:
                raise circular(name)
            # In order, as the evaluator fills them.
            if k - 1 > self.now:
                self.term_of(name, k - 1)
            self._running.add(name)
            try:
                self.terms[name, k] = self._next_term(self.sequences[name], k)
            finally:
                self._running.remove(name)
        return self.terms[name, k]


def _fingerprint(x: Array | None) -> Hashable:
    """Equal only for equal numbers, up to rounding in floats. A ball is known by its identity."""
    if x is None:
        return None
    if not isinstance(x, np.ndarray):
        raise NoChainError
    if x.dtype == object:
        return x.shape, *(entry if isinstance(entry, fmpq | mpf) else ("object", id(entry)) for entry in x.flat)
    mantissas, exponents = np.frexp(x + 0.0)
    return x.shape, mantissas.round(12).tobytes(), exponents.tobytes()


class _Chain:
    """`levels[n + 1]` are the states once every sequence in `names` has its term n."""

    def __init__(self, evaluator: Evaluator, names: tuple[str, ...], memory: _Memory, averaged: bool) -> None:
        self.evaluator, self.names, self.memory, self.averaged = evaluator, names, memory, averaged
        self.randomness = randomness(evaluator.sequences)
        self.levels = [[_State(fmpq(1))]]
        self._failure: type[Exception] | None = None

    def outcomes(self, now: int) -> Iterator[tuple[_State, _Resumed]]:
        """Each state at a step, with each way to go on from it. Evaluate each before asking for the next."""
        while len(self.levels) <= now + 1:
            if self._failure:
                raise self._failure
            try:
                self.levels.append(self._advanced(len(self.levels) - 2))
            except (NoChainError, TooManyOutcomesError) as error:
                self._failure = type(error)
        for state in self.levels[now + 1]:
            for run in runs(self.evaluator.most_runs, TooManyOutcomesError):
                self.evaluator.spend(3 * NODE_WORK)
                yield state, _Resumed(self, state, now, run)

    def _advanced(self, now: int) -> list[_State]:
        groups: dict[Hashable, list[_State]] = {}
        for state, resumed in self.outcomes(now):
            for name in self.names:
                resumed.term_of(name, now + 1)
            terms = {place: x for place, x in resumed.terms.items() if self.memory.keeps(place, now + 1)}
            draws = {place: i for place, i in resumed.draws.known.items() if self.memory.keeps(place, now + 1)}
            key = frozenset(draws.items()), frozenset((place, self._mark(x)) for place, x in terms.items())
            groups.setdefault(key, []).append(_State(state.chance * resumed.draws.fresh.chance, terms, draws))
            if len(groups) > self.evaluator.most_runs:
                raise TooManyOutcomesError
        return [self._merged(group) for group in groups.values()]

    def _mark(self, term: Value) -> Hashable:
        # A shape may depend on a draw that is forgotten, and arrays of two shapes have no mean.
        return _fingerprint(term.fault), term.data.shape[:-1] if self.averaged else _fingerprint(term.data)

    def _merged(self, group: list[_State]) -> _State:
        arithmetic, first = self.evaluator.arithmetic, group[0]
        chance, terms = sum((state.chance for state in group), fmpq(0)), dict(first.terms)
        if self.averaged and len(group) > 1:
            for place, term in first.terms.items():
                shares = [number(arithmetic, state.chance / chance) * state.terms[place].data for state in group]
                self.evaluator.spend(len(shares) * (NODE_WORK + shares[0].size * arithmetic.cost))
                terms[place] = Value(arithmetic.tidy(sum(shares[1:], shares[0])), term.fault)
        return _State(chance, terms, first.draws)


def _reads(evaluator: Evaluator, term: Term, scope: Scope) -> list[Place]:
    """The places that a term reads, where their steps are plain. It is a guess: `_Resumed` refuses any other."""
    known, outer = set(evaluator.variables), scope
    while outer.parent is not None:
        known.add(outer.name)
        outer = outer.parent
    reading = (node for node in walk(term) if is_apply(node, "step", "input"))
    nodes = [node for node in reading if isinstance(bare(node.parts[0]), Sequence | Variable)]
    found = (
        (bare(node.parts[0]).name, evaluator.whole(node.parts[1], scope))
        for node in nodes
        if node.parts[1].free <= known and randomness(evaluator.sequences).is_random(node)
    )
    return [(name, k) for name, k in found if k is not None]


def _memory(evaluator: Evaluator, names: tuple[str, ...], wanted: list[Place]) -> _Memory:
    lags: dict[str, int] = {}
    pinned = set(wanted)
    for recurrence in (evaluator.sequences[name] for name in names):
        pinned.update(place for start in recurrence.start for place in _reads(evaluator, start, evaluator.root))
        early, late = (_reads(evaluator, recurrence.next, Scope(evaluator.root, "t", t)) for t in _PROBES)
        pinned.update(set(early) & set(late))
        for name, k in set(late) - set(early):
            lags[name] = max(lags.get(name, 0), _PROBES[-1] - k)
    return _Memory(tuple(sorted(lags.items())), frozenset(pinned))


def outcomes(evaluator: Evaluator, body: Term, scope: Scope) -> Iterator[tuple[fmpq, Value]]:
    """The values of a random quantity, with chances that add up to 1. If it is affine, only their mean is right."""
    random = randomness(evaluator.sequences)
    names, reads = random.state_of(body), _reads(evaluator, body, scope)
    steps = [k for name, k in reads if name in names]
    if not steps or evaluator.tables is not None or max(steps) > MAX_STEPS:
        raise NoChainError
    now = max(-1, min(k for k in steps if k >= max(steps) - _AHEAD))
    key = names, _memory(evaluator, names, [place for place in reads if place[1] < now]), random.is_affine(body)
    if key not in evaluator.root.memory:
        evaluator.root.memory[key] = _Chain(evaluator, *key)
    for state, resumed in evaluator.root.memory[key].outcomes(now):
        value = resumed.value(body, _rebased(scope, resumed.root))
        yield state.chance * resumed.draws.fresh.chance, value


def _rebased(scope: Scope, root: Scope) -> Scope:
    """The same integers, with nothing remembered."""
    return root if scope.parent is None else Scope(_rebased(scope.parent, root), scope.name, scope.index)
