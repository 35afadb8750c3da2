"""Looks for a counterexample among all functions of the classes at once, at one choice of the numbers after another."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lemmata.numerics import TRUE, Array, Budget, Evaluator, ExhaustedError, Floats, UndecidedError, faults_of, reals
from lemmata.theorems import ClaimError, ExactValue, Example, Kind, Statement, as_example, constant

from ...kernel import Advice, Finding, Outcome, examine, tables_of
from ...kernel.gram import ARITHMETIC, Constraint, Problem, conditions_of, lowered, with_definitions
from ..mpmath_check import contradicts
from ..parametrisation import rational
from .coverage import Programs, cause_of
from .equalities import has_irrational_equation
from .exact_tables import as_families, largest_dimension, tabled
from .gram_model import Model, scaled_names
from .multipliers import Worst, settle
from .parameter_draws import points_in
from .rationalising import rationalised

_HORIZONS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_REAL = 1e-6  # an excess that rounding cannot explain
_TIGHT = 1e-8  # a bound that is attained leaves a room of 0, up to this error
Values = dict[str, ExactValue]


def examined(example: Example, budget: Budget) -> Finding:
    advice = Advice()
    advice.tables = tables_of(example)
    return examine(example.realisation.statement, example.instance, advice, (0, 2), budget)


def _is_clear(model: Model, worst: Worst) -> bool:
    """Floats meet a constraint only to some error, and its root may pass for an excess."""
    error = -min(0, (model.A.reshape(len(model.A), -1) @ worst.G.ravel() + model.b @ worst.F).min())
    return bool(error < _REAL and worst.excess > 30 * np.sqrt(error + 1e-12))


def _relaxation(model: Model, at_tables: list[Finding]) -> str:
    """What the program allows and the claim does not, if anything. Then its worst case casts no doubt."""
    if model.problem.dropped:
        return "it leaves out a hypothesis"
    for f in model.problem.lowering.functions.values():
        if not f.own.interpolates:
            return f"points that meet the inequalities of `{f.name}` need not lie on a function of its class"
        roles = set() if f.own.is_convex else {point.role for point in f.points}
        if "stationary" in roles:
            return "it takes any stationary point of a sum that is not convex for its `argmin`"
        if "least" in roles and not f.own.interpolates_minimum:
            return f"the point that it takes for the `argmin` need not minimise a function of the class of `{f.name}`"
    if at_tables and all(finding.outcome is Outcome.HOLDS for finding in at_tables):
        return "the claim holds at those points in exact arithmetic"
    if not at_tables and largest_dimension(model) < len(model.vector_units):
        return "it allows more dimensions than the claim does"
    return ""


def _free_scalars(statement: Statement, fixed: Values) -> list[str]:
    """The scalar variables that are not fixed, nor defined by the fixed ones and those before them."""
    names: list[str] = []
    for name, x in statement.variables.items():
        if not x.shape and name not in with_definitions(statement, fixed | dict.fromkeys(names, 1)):
            names.append(name)
    return names


def _constant_sizes(statement: Statement) -> list[float]:
    return sorted({abs(float(c)) for term in statement.terms if (c := constant(term)) and 1e-30 < abs(c) < 1e30})


@dataclass
class Estimation:
    statement: Statement
    rng: np.random.Generator
    allowance: float  # for one choice of the numbers
    budget: Budget = field(default_factory=Budget)
    coverage: Programs = field(default_factory=Programs)
    violation: tuple[Example, Finding] | None = None
    suspect: str = ""
    is_spent: bool = False  # a program was too large, and those of later horizons would be larger
    integers: list[str] = field(init=False)

    def __post_init__(self) -> None:
        statement = self.statement
        counted = {name for x in statement.random.values() for name in x.parts[0].free}
        read = statement.universals.keys() - (statement.sizes.keys() - counted)
        self.integers = [
            name for name, x in statement.universals.items() if x.type.kind is Kind.INTEGER and name in read
        ]

    @property
    def solved(self) -> int:
        """The choices at which floats found that no function breaks the claim."""
        return self.coverage.solved

    @property
    def is_open(self) -> bool:
        """Whether a step or a count is left to choose."""
        return not with_definitions(self.statement, {}).keys() >= set(self.integers)

    @cached_property
    def scaled(self) -> Values:
        return dict.fromkeys(scaled_names(self.statement), np.array(reals.ONE))

    @cached_property
    def _rationalised(self) -> Statement | None:
        return rationalised(self.statement)

    def _certify(self, model: Model, worst: Worst) -> None:
        at_tables = []
        for table in itertools.islice(tabled(model, worst), 8):
            for values in (*as_families(model, table), table):
                with contextlib.suppress(ClaimError):
                    finding = examined(
                        example := as_example(self.statement, values), self.budget.share(20 * self.allowance)
                    )
                    if finding.outcome is Outcome.VIOLATED and not contradicts(example.realisation.statement, finding):
                        self.violation = example, finding
                        return
                    if values is table:
                        at_tables.append(finding)
        if worst.excess > _REAL and not self.suspect:
            self._note_uncertified(model, worst, at_tables)

    def _note_uncertified(self, model: Model, worst: Worst, at_tables: list[Finding]) -> None:
        """A worst case that breaks the bound in floats casts doubt on the claim, unless the program is a relaxation."""
        if relaxation := _relaxation(model, at_tables):
            self.coverage.relaxation = self.coverage.relaxation or relaxation
        elif at_tables or _is_clear(model, worst):
            fixed = ", ".join(f"{name} = {value}" for name, value in model.problem.lowering.fixed.items())
            why = next((own.reason for own in at_tables if own.reason), "no exact points were found to fit it")
            self.suspect = f"the worst case in floats breaks the bound{f' at {fixed}' if fixed else ''}, but {why}"

    def _lowered(self, statement: Statement, values: Values) -> Problem | None:
        try:
            problem = lowered(statement, values, self.budget.share(self.allowance))
        except (UndecidedError, ExhaustedError, ClaimError) as error:
            self.budget.spend(3e6)
            if statement is self.statement:
                self.coverage.obstacle = cause_of(error)
            return None
        return problem

    def _problem(self, values: Values) -> Problem | None:
        """Irrational coefficients are rounded where they would cost a hypothesis, or leave an equation unsolved."""
        problem = self._lowered(self.statement, values)
        if self._rationalised and (problem is None or problem.dropped or has_irrational_equation(problem.allowed)):
            nearby = self._lowered(self._rationalised, values)
            if nearby and (problem is None or not nearby.dropped):
                return nearby
        return problem

    def _room(self, problem: Problem, case: tuple[Constraint, ...]) -> float:
        found = settle(model := Model(problem, case, self.allowance, reduced=True), exactly=False)
        if isinstance(found, Worst) and not self.violation:
            self._certify(model, found)
        return found if isinstance(found, float) else -1

    def room_at(self, values: Values) -> float | None:
        """How far the claim is from failing, or None if it has no form at these numbers. Negative if that is open."""
        with ARITHMETIC.active(), self.budget.paying():
            if (problem := self._problem(values)) is None:
                return None
            self.coverage.note_dropped(problem)
            try:
                room = min((self._room(problem, case) for case in problem.cases()), default=np.inf)
            except (UndecidedError, ExhaustedError) as error:
                self.is_spent = isinstance(error, ExhaustedError)
                self.coverage.obstacle, room = cause_of(error), -1
            if room < np.inf:
                self.coverage.note_program({name: values.get(name) for name in self.integers}, holds=room > -_TIGHT)
            return room

    def _admits(self, fixed: Values, names: list[str], points: Array) -> Array:
        statement, lanes = self.statement, dict(zip(names, points, strict=True))
        known = with_definitions(statement, fixed | lanes)
        admitted = np.ones(points.shape[1], dtype=bool)
        with (floats := Floats()).active():
            evaluator = Evaluator(floats, statement.sequences, lanes, self.budget)
            evaluator.bind({name: value for name, value in known.items() if name not in lanes})
            for condition in conditions_of(statement):
                if statement.depends_on(condition) <= known.keys():
                    value = evaluator.value(condition)
                    admitted &= (value.data == TRUE) & (faults_of(value) == 0)
        self.budget.spend(300_000)
        return admitted

    def _parameters(self, fixed: Values, count: int) -> Iterator[Values]:
        """Edges first, since a bound is mostly stretched too far there. Each value is a short fraction."""
        statement = self.statement
        if not (names := _free_scalars(statement, fixed)):
            return
        constants = _constant_sizes(statement)
        signed = np.array([statement.variables[name].sort == "real" for name in names])
        inside, edge = points_in(lambda points: self._admits(fixed, names, points), signed, constants, self.rng, count)

        def short(points: Array, digits: int) -> Array:
            return np.array([float(f"{x:.{digits}g}") for x in points.flat]).reshape(points.shape)

        near = edge * np.exp(0.03 * self.rng.normal(size=edge.shape))
        groups = (np.ones((len(names), 1)), short(edge, 2), short(inside, 2), short(near, 3), short(edge, 5))
        kept = (group[:, self._admits(fixed, names, group)].T for group in groups if group.size)
        points = (tuple(p) for row in itertools.zip_longest(*kept) for p in row if p is not None)
        for point in itertools.islice(dict.fromkeys(points), count):
            yield fixed | {name: np.array(rational(float(x))) for name, x in zip(names, point, strict=True)}

    def _horizons(self) -> Iterator[dict[str, int]]:
        determined = with_definitions(self.statement, {})
        names = [name for name in self.integers if name not in determined]
        least = [int(self.statement.universals[name].sort == "size") for name in names]
        choices = itertools.product(*([k for k in _HORIZONS if k >= low] for low in least[:3]))
        for values in sorted(choices, key=sum):
            yield dict(zip(names, (*values, *least[3:]), strict=True))

    def search(self) -> Iterator[None]:
        """Yields after each program. Short horizons get more choices of the other numbers, since they cost less."""
        formless = 0
        for integers in itertools.takewhile(lambda _: not self.is_spent, self._horizons()):
            fixed, longest = self.scaled | integers, max(integers.values(), default=0)
            if self.room_at(fixed) is not None:
                yield
                continue
            tried = False
            for values in self._parameters(fixed, count=max(4, 24 // max(longest, 1)) if integers else 60):
                has_form = self.room_at(values) is not None
                if self.is_spent or not (has_form or tried):
                    break
                tried = True
                yield
            formless = 0 if tried else formless + 1
            if formless > 3:
                return
