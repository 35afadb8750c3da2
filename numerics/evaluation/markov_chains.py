"""The distribution of a random run, step by step, with equal states merged.

A state holds some terms of the random sequences and some draws. The rest of the past is forgotten, and asking for it
is an error. So whatever is computed from a state depends only on that state and on draws that were never made before,
which are independent of it. Outcomes that lead to one state may therefore be merged, and their probabilities added.

Where all that follows is affine in the terms, states with the same draws and shapes may be merged into their mean too.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial

from flint import fmpq

from lemmata.theorems import MAX_STEPS, Sequence, Term, Variable, bare, circular, is_apply, walk

from .array_operations import number
from .distributions import Distribution, Place, Run, TooManyOutcomesError, leaves, weighted_sum
from .linearity import randomness
from .recursion import NODE_WORK, Evaluation
from .scopes import Scope
from .truth import Array
from .values import Value

_AHEAD = 2  # steps that a quantity may run on from the state by itself
_PROBES = (1000, 2000)  # values of t, to see how an index moves with it


class NoChainError(Exception):
    """The states that were kept do not determine the quantity."""


@dataclass(frozen=True)
class _State:
    probability: fmpq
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

    def draw(self, place: Place, distribution: Distribution[int]) -> int:
        if place not in self.known:
            if not self.memory.keeps(place, self.now):
                raise NoChainError
            self.known[place] = self.fresh.draw(place, distribution)
        return self.known[place]


class _Resumed(Evaluation):
    """Goes on from a state at step `now`, with one outcome of the draws that are still to be made."""

    def __init__(self, chain: _Chain, state: _State, now: int, run: Run) -> None:
        outer = chain.evaluator
        super().__init__(outer.rules, outer.arithmetic, outer.sequences, outer.variables, outer.budget)
        self.chain, self.now = chain, now
        self.guilty, self.doubts, self.most_runs = outer.guilty, outer.doubts, outer.most_runs
        self._codes = outer._codes
        self.terms = dict(state.terms)
        self.run = self.draws = _Draws(run, dict(state.draws), chain.memory, now)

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
        """Term k of a sequence. A random one is computed forwards from the present state, only a few steps ahead."""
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


class _Chain:
    """`levels[n + 1]` are the states once every sequence in `names` has its term n."""

    def __init__(self, evaluator: Evaluation, names: tuple[str, ...], memory: _Memory, averaged: bool) -> None:
        self.evaluator, self.names, self.memory, self.averaged = evaluator, names, memory, averaged
        self.randomness = randomness(evaluator.sequences)
        self.levels = [[_State(fmpq(1))]]
        self._failure: type[Exception] | None = None

    def outcomes[V](self, now: int, quantity: Callable[[_Resumed], V]) -> Iterator[tuple[fmpq, V]]:
        """The quantity from each state at a step, for each way to go on from it, with the probability of both."""

        def resumed(state: _State, run: Run) -> V:
            self.evaluator.budget.spend(3 * NODE_WORK)
            return quantity(_Resumed(self, state, now, run))

        for state in self._states_at(now):
            for probability, value in leaves(partial(resumed, state), self.evaluator.most_runs, TooManyOutcomesError):
                yield state.probability * probability, value

    def _states_at(self, now: int) -> list[_State]:
        while len(self.levels) <= now + 1:
            if self._failure:
                raise self._failure
            try:
                self.levels.append(self._advanced(len(self.levels) - 2))
            except (NoChainError, TooManyOutcomesError) as error:
                self._failure = type(error)
        return self.levels[now + 1]

    def _advanced(self, now: int) -> list[_State]:
        """The states at step now + 1."""

        def stepped(resumed: _Resumed) -> _Resumed:
            for name in self.names:
                resumed.term_of(name, now + 1)
            return resumed

        groups: dict[Hashable, list[_State]] = {}
        for probability, resumed in self.outcomes(now, stepped):
            terms = {place: x for place, x in resumed.terms.items() if self.memory.keeps(place, now + 1)}
            draws = {place: i for place, i in resumed.draws.known.items() if self.memory.keeps(place, now + 1)}
            marks = frozenset((place, self._mark(x)) for place, x in terms.items())
            groups.setdefault((frozenset(draws.items()), marks), []).append(_State(probability, terms, draws))
            if len(groups) > self.evaluator.most_runs:
                raise TooManyOutcomesError
        return [self._merged(group) for group in groups.values()]

    def _mark(self, term: Value) -> Hashable:
        """Terms with the same mark may be merged."""
        fault = None if term.fault is None else (term.fault.shape, term.fault.astype(int).tobytes())
        if self.averaged:
            # A shape may depend on a draw that is forgotten, and arrays of two shapes have no mean.
            return fault, term.data.shape[:-1]
        fingerprint = self.evaluator.arithmetic.fingerprint(term.data)
        if fingerprint is None:
            raise NoChainError
        return fault, fingerprint

    def _merged(self, group: list[_State]) -> _State:
        first = group[0]
        probability = sum((state.probability for state in group), fmpq(0))
        terms = dict(first.terms)
        if self.averaged and len(group) > 1:
            for place, term in first.terms.items():
                given_group = ((state.probability / probability, state.terms[place].data) for state in group)
                terms[place] = Value(weighted_sum(given_group, self._scaled, self._total), term.fault)
        return _State(probability, terms, first.draws)

    def _scaled(self, x: Array, probability: fmpq) -> Array:
        return number(self.evaluator.arithmetic, probability) * x

    def _total(self, shares: Iterator[Array]) -> Array:
        arithmetic, (first, *others) = self.evaluator.arithmetic, shares
        self.evaluator.budget.spend((1 + len(others)) * (NODE_WORK + first.size * arithmetic.cost))
        return arithmetic.tidy(sum(others, first))


def _reads(evaluator: Evaluation, term: Term, scope: Scope) -> list[Place]:
    """The places that a term reads, where their steps are plain. It is a guess: `_Resumed` refuses any other."""
    known = {*evaluator.variables, *scope.indices()}
    random = randomness(evaluator.sequences)
    places = []
    for node in walk(term):
        if not is_apply(node, "step", "input"):
            continue
        source, index = bare(node.parts[0]), node.parts[1]
        if isinstance(source, Sequence | Variable) and index.free <= known and random.is_random(node):
            k = evaluator.whole(index, scope)
            if k is not None:
                places.append((source.name, k))
    return places


def _memory(evaluator: Evaluation, names: tuple[str, ...], wanted: list[Place]) -> _Memory:
    """A place that a step reads at two distant values of t is kept for ever. Any other is kept for its lag."""
    lags: dict[str, int] = {}
    pinned = set(wanted)
    for recurrence in (evaluator.sequences[name] for name in names):
        pinned.update(place for start in recurrence.start for place in _reads(evaluator, start, evaluator.root))
        early, late = (_reads(evaluator, recurrence.next, Scope(evaluator.root, "t", t)) for t in _PROBES)
        pinned.update(set(early) & set(late))
        for name, k in set(late) - set(early):
            lags[name] = max(lags.get(name, 0), _PROBES[-1] - k)
    return _Memory(tuple(sorted(lags.items())), frozenset(pinned))


def outcomes(evaluator: Evaluation, body: Term, scope: Scope) -> Iterator[tuple[fmpq, Value]]:
    """The values of a random quantity, with their probabilities. If it is affine, only their mean is right."""
    random = randomness(evaluator.sequences)
    names, reads = random.state_of(body), _reads(evaluator, body, scope)
    steps = [k for name, k in reads if name in names]
    if not steps or evaluator.knows_functions or max(steps) > MAX_STEPS:
        raise NoChainError
    now = max(-1, min(k for k in steps if k >= max(steps) - _AHEAD))
    earlier = [(name, k) for name, k in reads if k < now]
    key = names, _memory(evaluator, names, earlier), random.is_affine(body)
    if key not in evaluator.root.memory:
        evaluator.root.memory[key] = _Chain(evaluator, *key)
    chain: _Chain = evaluator.root.memory[key]
    return chain.outcomes(now, lambda resumed: resumed.value(body, scope.rebased(resumed.root)))
