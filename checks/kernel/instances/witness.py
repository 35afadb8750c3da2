"""Decides a statement at one exact instance. Every `violated` and `undefined` starts here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np

from lemmata.numerics import NO_VALUE, Budget, Exact, ExhaustedError, Truth, UndecidedError, Value, linear_algebra
from lemmata.theorems import Instance, Kind, Statement, Term, Variable, membership

from ..limits.algebraic_limits import Limit
from .certifier import Advice, Certifier
from .farkas import Multipliers, derive, refutes
from .interpolation import need_interpolation
from .min_norm import Solution

# Balls come first, since they are cheap and settle all but ties.
LADDER = (Exact(128), Exact(256, algebraic=True), Exact(1024), Exact(4096, algebraic=True), Exact(16384), Exact(65536))


class Outcome(Enum):
    OUTSIDE = "outside"  # a hypothesis is false or has no value
    HOLDS = "holds"
    VIOLATED = "violated"
    UNDEFINED = "undefined"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Finding:
    """What the kernel established at an instance, and the advice that it relied on."""

    outcome: Outcome
    instance: Instance
    admissible: bool  # every hypothesis is certainly true
    reason: str
    rung: int
    evaluator: Certifier = field(repr=False)
    choice: Instance | Multipliers | None = None

    @property
    def work(self) -> float:
        return self.evaluator.budget.spent

    @property
    def solutions(self) -> dict[str, Solution]:
        return self.evaluator.solutions

    @property
    def limits(self) -> dict[str, Limit]:
        return self.evaluator.limits

    @property
    def refutes(self) -> bool:
        return self.outcome in (Outcome.VIOLATED, Outcome.UNDEFINED)


def examine(
    statement: Statement,
    instance: Instance,
    advice: Advice | None = None,
    rungs: Sequence[int] = range(len(LADDER)),
    budget: Budget | None = None,
) -> Finding:
    """Raises the precision until the question is decided, or the rungs or the budget run out."""
    budget, best = budget.share() if budget else Budget(), None
    for rung in rungs:
        case, is_exhausted = _Case(statement, instance, advice or Advice(), LADDER[rung], budget), False
        with LADDER[rung].active(), budget.paying():
            try:
                outcome, reason = case.decide()
            except UndecidedError as error:
                outcome, reason = Outcome.UNDECIDED, str(error)
            except ExhaustedError:
                outcome, reason, is_exhausted = Outcome.UNDECIDED, "it needs more work than this effort allows", True
        finding = Finding(outcome, instance, case.admissible, reason, rung, case.evaluator, case.choice)
        if outcome is not Outcome.UNDECIDED:
            return finding
        # The latest reason is the most telling, unless its rung was cut short or lost the hypotheses.
        if best is None or (not is_exhausted and (finding.admissible or not best.admissible)):
            best = finding
        if is_exhausted:
            break
    assert best is not None
    return replace(best, choice=None)


def _is_exact(value: object) -> bool:
    if isinstance(value, Term):
        return not value.free and value.type.kind in (Kind.REAL, Kind.INTEGER)
    return linear_algebra.is_rational(value) if isinstance(value, np.ndarray) else isinstance(value, int)


def _truth(value: Value) -> Truth:
    """As a condition: one that has no value is not met."""
    if value.fault is None:
        return Truth(int(value.data[0]))
    return Truth.FALSE if value.fault[0] >= NO_VALUE else Truth.UNDECIDED


class _Case:
    def __init__(
        self, statement: Statement, instance: Instance, advice: Advice, arithmetic: Exact, budget: Budget
    ) -> None:
        self.statement, self.instance = statement, instance
        self.evaluator = Certifier(arithmetic, statement.sequences, advice, budget)
        self.admissible = False
        self.choice: Instance | Multipliers | None = None

    def _doubt(self, term: Term) -> UndecidedError:
        return UndecidedError(next(iter(self.evaluator.doubts), f"`{term}` is too close to call"))

    def _unmet(self, conditions: Sequence[Term]) -> Term | None:
        """The first condition that is certainly not met. Raises if there is none, but one is undecided."""
        undecided = None
        for condition in conditions:
            truth = _truth(self.evaluator.value(condition))
            if truth is Truth.FALSE:
                return condition
            if truth is Truth.UNDECIDED and undecided is None:
                undecided = condition
        if undecided is not None:
            raise self._doubt(undecided)
        return None

    def _misfit(self, variables: Mapping[str, Variable], values: Instance) -> str:
        """Binds variables, and says why their values are not of their sorts, if they are not."""
        if values.keys() != variables.keys():
            raise UndecidedError("the instance does not name the right variables")
        if not all(map(_is_exact, values.values())):
            raise UndecidedError("a value of the instance is not exact")
        if any(isinstance(values[name], int) != (x.type.kind is Kind.INTEGER) for name, x in variables.items()):
            raise UndecidedError("the instance mixes up integers and reals")
        if (fault := self.evaluator.bind(values)) is not None:
            if fault[0] < NO_VALUE:
                raise UndecidedError("a value of the instance is not known at this precision")
            return f"`{self.evaluator.guilty[fault[0] - NO_VALUE][0]}` has no value"
        # Integers first, since shapes depend on them; and each sort before any term that presumes it.
        for name, x in sorted(
            variables.items(), key=lambda item: (item[1].depth, item[1].type.kind is not Kind.INTEGER)
        ):
            lengths, fault = self.evaluator.integers(x.shape, self.evaluator.root)
            if fault is not None and fault.max() < NO_VALUE:
                raise UndecidedError(f"the shape of `{name}` is not known")
            shape = np.shape(self.evaluator.variables[name])[:-1]
            if fault is not None or tuple(lengths) != shape or min(lengths, default=1) < 1:
                return f"`{name}` does not have the shape of its sort"
            if self._unmet(membership(x)) is not None:
                return f"`{name}` is not {x.sort}"
        return ""

    def decide(self) -> tuple[Outcome, str]:
        """With tables, nothing stands until their answers are seen to fit."""
        if self.evaluator.tables is not None and self.statement.exists:
            raise UndecidedError("a table of a function says nothing of `exists`")
        try:
            found = self._decide()
        finally:
            admissible, self.admissible = self.admissible, False
            need_interpolation(self.evaluator)
            self.admissible = admissible
        return found

    def _decide(self) -> tuple[Outcome, str]:
        statement = self.statement
        if misfit := self._misfit(statement.universals, self.instance):
            return Outcome.OUTSIDE, misfit
        if (unmet := self._unmet(statement.given)) is not None:
            false = self.evaluator.value(unmet).fault is None
            return Outcome.OUTSIDE, f"the hypothesis `{unmet}` {'is false' if false else 'has no value'}"
        self.admissible = True
        return self._exists() if statement.exists else self._conclude()

    def _conclude(self) -> tuple[Outcome, str]:
        value = self.evaluator.value(self.statement.then)
        if value.fault is not None and value.fault[0] >= NO_VALUE:
            term, why, indices = self.evaluator.guilty[value.fault[0] - NO_VALUE]
            place = ", ".join(f"{name} = {index}" for name, index in indices.items())
            return Outcome.UNDEFINED, f"`{term}` {why}{f' at {place}' if place else ''}"
        if _truth(value) is Truth.UNDECIDED:
            raise self._doubt(self.statement.then)
        return (Outcome.HOLDS if _truth(value) is Truth.TRUE else Outcome.VIOLATED), ""

    def _exists(self) -> tuple[Outcome, str]:
        symbolic, names = self.evaluator, ", ".join(self.statement.exists)
        variables = dict(symbolic.variables)
        system = derive(symbolic, self.statement)
        self.choice = symbolic.advice.choose(system)
        if isinstance(self.choice, Multipliers) and refutes(system, self.choice):
            return Outcome.VIOLATED, f"no {names} meet the conclusion, by a Farkas certificate"
        if not isinstance(self.choice, dict):
            raise UndecidedError(f"neither values for {names} nor a proof that there are none was found")
        # A new evaluator forgets the unknowns, but keeps the minimisers that were chosen.
        self.evaluator = Certifier(symbolic.arithmetic, symbolic.sequences, symbolic.advice, symbolic.budget)
        self.evaluator.variables, self.evaluator.solutions = variables, symbolic.solutions
        if not self._misfit(self.statement.exists, self.choice):
            outcome, reason = self._conclude()
            if outcome is Outcome.HOLDS or (outcome is Outcome.UNDEFINED and system.doomed):
                return outcome, reason
        raise UndecidedError(f"no values for {names} were found that meet the conclusion, nor were others ruled out")
