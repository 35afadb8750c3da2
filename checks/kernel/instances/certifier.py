"""The evaluator that the kernel uses: limits come from its rules, and minimisers from checked advice."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import numpy as np

from lemmata.numerics import (
    DIVERGENT,
    NO_VALUE,
    Array,
    Budget,
    Evaluator,
    Exact,
    Scope,
    Table,
    Tables,
    UndecidedError,
    Value,
    linear_algebra,
)
from lemmata.theorems import MAX_STEPS, Instance, Over, Recurrence

from ..limits.algebraic_limits import Limit, by_continuity, by_cycle, by_spectrum
from ..limits.eventually import BY_GROWTH, decide_late
from ..limits.residual import by_residual
from ..limits.summable import by_summable_steps
from ..limits.tail_bound import SlowError, by_tail_bound
from ..limits.tail_recurrence import Eventual
from ..limits.trapping import by_escape, by_trapping
from . import min_norm
from .farkas import Multipliers, System
from .min_norm import Program, Solution

_LIMIT_RULES = (by_spectrum, by_continuity, by_tail_bound, by_cycle, by_escape, by_residual, by_trapping)
# For a recurrence that depends on t only through powers, once those are sequences of their own.
_POWER_RULES = (by_spectrum, by_cycle, by_summable_steps, by_trapping)
# For one that depends on t only through remainders. No other rule allows for a period.
_PERIOD_RULES = (by_spectrum, by_cycle)
# A recurrence may change its form until this step. The run up to there is work like any other.
_LATEST_START = MAX_STEPS // 2


class Advice:
    """Answers from a solver or a stored certificate. The kernel checks each, so none can mislead it."""

    tables: Mapping[tuple[str, int], Table] = {}

    def solve(self, program: Program) -> Solution | None:
        return None

    def choose(self, system: System) -> Instance | Multipliers | None:
        """Values for the `exists` variables, or multipliers which show that there are none."""
        return None


class Certifier(Evaluator):
    arithmetic: Exact

    def __init__(self, arithmetic: Exact, sequences: Mapping[str, Recurrence], advice: Advice, budget: Budget) -> None:
        super().__init__(arithmetic, sequences, {}, budget)
        self.advice = advice
        self.tables = Tables(advice.tables) if advice.tables else None
        self.solutions: dict[str, Solution] = {}
        self.programs: dict[str, Program] = {}
        self.limits: dict[str, Limit] = {}
        self.accounts: list[str] = []  # of what does or does not hold eventually
        self.slow = False
        self.since = 0  # the step from which each recurrence with a certified limit keeps its form
        self._found: dict[str, Value | None] = {}

    def limit(self, name: str) -> Value:
        if self.tables is not None:
            raise UndecidedError("a table of a function says nothing of a limit")
        if name not in self._found:
            self._found[name] = None  # so that a limit which needs itself is undecided
            self._found[name] = self._certified_limit(name)
        if (value := self._found[name]) is None:
            raise UndecidedError(f"no rule decides the limit of `{name}`")
        return value

    def eventually(self, loop: Over, scope: Scope) -> Value:
        if self.tables is not None:
            raise UndecidedError("a table of a function says nothing of late steps")
        truth, account = decide_late(self, self.limits, loop, scope)
        self.accounts.append(account)
        return Value(np.array([truth], dtype=np.int8))

    @property
    def used_growth(self) -> bool:
        """Whether something was decided by orders of growth, which may show only beyond any run."""
        return any(account.endswith(f"{BY_GROWTH}.") for account in self.accounts)

    def _readings(self, name: str) -> Iterator[tuple[Eventual, tuple[Callable[..., Limit], ...]]]:
        """The ways to read a recurrence at large t, each with the rules that are sound for it."""
        with suppress(UndecidedError):
            plain = Eventual(self, name)
            if plain.since <= _LATEST_START:
                yield plain, _LIMIT_RULES
                if plain.timed:
                    with_powers = Eventual(self, name, with_powers=True)
                    if not with_powers.timed and with_powers.since <= _LATEST_START:
                        yield with_powers, _POWER_RULES
        with suppress(UndecidedError):
            periodic = Eventual(self, name, with_powers=True, periodic=True)
            if periodic.cyclic and not periodic.timed and periodic.since <= _LATEST_START:
                yield periodic, _PERIOD_RULES

    def _undefined_term(self, name: str, last: int) -> Value | None:
        """The first of the terms up to `last` that surely has no value. Then the limit has none."""
        for k in range(last + 1):
            term = self.term_of(name, k)
            if term.fault is not None and term.fault[0] >= NO_VALUE:
                return term
        return None

    def _certified_limit(self, name: str) -> Value | None:
        steps = self.arithmetic.bits // 2
        attempts = ((rule, eventual) for eventual, rules in self._readings(name) for rule in rules)
        for rule, eventual in attempts:
            try:
                limit = rule(eventual, name, self.arithmetic, steps)
            except UndecidedError as error:
                self.slow |= isinstance(error, SlowError)
                continue
            last = max(eventual.since, limit.since)
            if any(self.term_of(name, k).fault is not None for k in range(last + 1)):
                return self._undefined_term(name, last)
            self.limits[name], self.since = limit, max(self.since, eventual.since)
            if limit.value is None:
                return Value(self.one, np.array([DIVERGENT]))
            return Value(limit.value[..., None])
        return self._undefined_term(name, steps)

    def _solution(self, A: Array, b: Array, p: Array | None, weights: Array) -> tuple[Program, Solution]:
        if not all(linear_algebra.is_rational(x) for x in (A, b, weights, self.one if p is None else p)):
            raise UndecidedError("a minimum-norm problem has irrational data")
        program = Program(A[..., 0], b[..., 0], None if p is None else p[0], weights[..., 0])
        # A solution is checked against its program at each use, so two programs may safely have one key.
        solution = self.solutions.get(program.key()) or self.advice.solve(program)
        if solution is None:
            raise UndecidedError("a minimum-norm problem has no exact solution at hand")
        self.budget.spend(5_000_000)
        self.programs[program.key()] = program
        return program, self.solutions.setdefault(program.key(), solution)

    def minimiser(self, A: Array, b: Array, p: Array | None, weights: Array) -> Array:
        return min_norm.minimiser(*self._solution(A, b, p, weights))[:, None]

    def is_unique(self, A: Array, b: Array, p: Array | None, weights: Array) -> bool:
        return min_norm.is_unique(*self._solution(A, b, p, weights))
