"""Looks for a counterexample among all functions of the classes at once, at one choice of the numbers after another."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lemmata.numerics import TRUE, Array, Evaluator, ExhaustedError, Floats, UndecidedError, faults_of, meter, reals
from lemmata.theorems import ClaimError, ExactValue, Example, Kind, Statement, as_example, constant

from ..kernel import Advice, Finding, Outcome, examine, tables_of
from ..kernel.gram.duals import Problem, conditions_of, lowered, with_definitions
from ..kernel.gram.lowering import ARITHMETIC
from ..opinion import contradicts
from ..search.families import rational
from .domains import points_in
from .horizon import scaled_names
from .model import Model
from .multipliers import Worst, settle
from .tabling import as_families, tabled

_HORIZONS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
_REAL = 1e-6  # an excess that rounding cannot explain
Values = dict[str, ExactValue]


def examined(example: Example, allowance: float) -> Finding:
    advice = Advice()
    advice.tables = tables_of(example)
    return examine(example.realisation.statement, example.instance, advice, (0, 2), allowance)


@dataclass
class Estimation:
    statement: Statement
    rng: np.random.Generator
    allowance: float  # for one choice of the numbers
    work: float = 0
    solved: int = 0  # choices at which floats found no counterexample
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
    def is_open(self) -> bool:
        """Whether a step or a count is left to choose."""
        return not with_definitions(self.statement, {}).keys() >= set(self.integers)

    @cached_property
    def scaled(self) -> Values:
        return dict.fromkeys(scaled_names(self.statement), np.array(reals.ONE))

    def _certify(self, model: Model, worst: Worst) -> None:
        tables, fitted = itertools.islice(tabled(model, worst), 8), False
        for values in (own for table in tables for own in (*as_families(model, table), table)):
            fitted = True
            with contextlib.suppress(ClaimError):
                finding = examined(example := as_example(self.statement, values), 20 * self.allowance)
                self.work += finding.work
                if finding.outcome is Outcome.VIOLATED and not contradicts(example.realisation.statement, finding):
                    self.violation = example, finding
                    return
        # The minimiser of a sum that is not convex is taken for any stationary point, which allows too much.
        functions = model.problem.lowering.functions.values()
        loose = any(point.role == "stationary" for f in functions if not f.own.is_convex for point in f.points)
        # Floats meet a constraint only to some error, and its root may pass for an excess.
        error = -min(0, (model.A.reshape(len(model.A), -1) @ worst.G.ravel() + model.b @ worst.F).min())
        is_clear = error < _REAL and worst.excess > 30 * np.sqrt(error + 1e-12)
        if worst.excess > _REAL and not model.problem.dropped and not loose and (fitted or is_clear):
            fixed = ", ".join(f"{name} = {value}" for name, value in model.problem.lowering.fixed.items())
            self.suspect = (
                self.suspect or f"in floats some function of the class breaks it{f' at {fixed}' * bool(fixed)}"
            )

    def _problem(self, values: Values) -> Problem | None:
        with contextlib.suppress(UndecidedError, ExhaustedError, ClaimError):
            problem = lowered(self.statement, values, self.allowance)
            self.work += problem.lowering.evaluator.work
            return problem
        self.work += 3e6
        return None

    def room_at(self, values: Values) -> float | None:
        """How far the claim is from failing, or None if it has no form at these numbers."""
        with ARITHMETIC.active():
            if (problem := self._problem(values)) is None:
                return None
            room = np.inf
            try:
                for case in problem.cases():
                    found = settle(model := Model(problem, case, self.allowance), exactly=False)
                    if isinstance(found, Worst) and not self.violation:
                        self._certify(model, found)
                    room = min(room, found if isinstance(found, float) else 0 if found is None else -1)
            except ExhaustedError:
                self.is_spent = True
            except UndecidedError:
                pass
            self.solved += int(0 <= room < np.inf)
            self.work += meter.collect()
            return room

    def _admits(self, fixed: Values, names: list[str], points: Array) -> Array:
        statement, lanes = self.statement, dict(zip(names, points, strict=True))
        known = with_definitions(statement, fixed | lanes)
        admitted = np.ones(points.shape[1], dtype=bool)
        with (floats := Floats()).active():
            evaluator = Evaluator(floats, statement.sequences, lanes)
            evaluator.bind({name: value for name, value in known.items() if name not in lanes})
            for condition in conditions_of(statement):
                if statement.depends_on(condition) <= known.keys():
                    value = evaluator.value(condition)
                    admitted &= (value.data == TRUE) & (faults_of(value) == 0)
        self.work += evaluator.work + 300_000
        return admitted

    def _parameters(self, fixed: Values, count: int) -> Iterator[Values]:
        """Edges first, since a bound is mostly stretched too far there. Each value is a short fraction."""
        statement, names = self.statement, list[str]()
        for name, x in statement.variables.items():
            if not x.shape and name not in with_definitions(statement, fixed | dict.fromkeys(names, 1)):
                names.append(name)
        constants = sorted(
            {abs(float(c)) for term in statement.terms if (c := constant(term)) and 1e-30 < abs(c) < 1e30}
        )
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
            count = max(4, 24 // max(longest, 1)) if integers else 60
            free = self.statement.variables.keys() - with_definitions(self.statement, fixed).keys()
            for values in (
                self._parameters(fixed, count) if any(not self.statement.variables[n].shape for n in free) else ()
            ):
                if (self.room_at(values) is None and not tried) or self.is_spent:
                    break
                tried = True
                yield
            if (formless := 0 if tried else formless + 1) > 3:
                return
