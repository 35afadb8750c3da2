"""Moves a point exactly onto a set of equations, which no random draw would ever hit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
from flint import arb, fmpq

from lemmata.numerics import (
    TRUE,
    Array,
    Atom,
    Budget,
    Evaluator,
    Exact,
    ExhaustedError,
    Form,
    Real,
    UndecidedError,
    each,
    linear_algebra,
    polynomials,
    reals,
)
from lemmata.theorems import Instance, Kind, Statement, Term, membership

from ...kernel import unknowns_for
from ..equations import gaps
from ..number_recognition import recognise
from ..parametrisation import BUILDER, to_value

Point = dict[str, Any]  # integers, and arrays of exact reals with one lane
_ALLOWANCE = 5e7
_NONLINEAR = (
    "signs",
    "function",
    "minimum",
    "power",
    "to_integer",
    "real_root",
    "rank",
    "inv",
    "pinv",
    "det",
    "eigvals",
    "svals",
    "spectral",
    "expm",
    "spectral_radius",
    "definite",
)


class _Pinning(Exact):
    """Unknowns are displacements. What is not polynomial in them keeps its value, by keeping its operands'."""

    def __init__(self) -> None:
        super().__init__(BUILDER.bits, algebraic=True)
        self.pinned: list[Real] = []
        for name in _NONLINEAR:
            setattr(self, name, self._pinning(getattr(self, name)))

    def _pin(self, x: Real) -> Real:
        if not isinstance(x, Form):
            return x
        present = x.terms.get(polynomials.CONSTANT, reals.ZERO)
        self.pinned.append(x - present)
        return present

    def _pinning(self, primitive: Callable[..., Any]) -> Callable[..., Any]:
        def pinned(*operands: Any, **named: Any) -> Any:
            return primitive(*(each(self._pin, x) if isinstance(x, np.ndarray) else x for x in operands), **named)

        return pinned

    def whole_power(self, x: Array, n: int) -> Array:
        return super().whole_power(x if n == 1 else each(self._pin, x), n)


class Solver:
    """Tries plans at random, and prefers those that have worked."""

    def __init__(
        self,
        statement: Statement,
        equations: list[Term],
        rng: np.random.Generator,
        budget: Budget,
        movable: list[str] | None = None,
    ) -> None:
        self.statement, self.equations, self.rng = statement, equations, rng
        used = statement.depends_on(*equations)
        self.involved = [name for name, x in statement.universals.items() if name in used and x.sort != "size"]
        reals_only = [name for name in self.involved if statement.universals[name].type.kind is Kind.REAL]
        self.movable = [name for name in reals_only if movable is None or name in movable]
        self.budget = budget
        self._record: dict[tuple[str, ...], list[int]] = {}

    def _evaluator(self, point: Point, arithmetic: Exact = BUILDER) -> Evaluator:
        return Evaluator(arithmetic, self.statement.sequences, point, self.budget.share(_ALLOWANCE))

    def _holds(self, point: Point, conditions: list[Term]) -> list[bool]:
        evaluator = self._evaluator(point)
        values = [evaluator.value(condition) for condition in conditions]
        return [value.fault is None and value.data[0] == TRUE for value in values]

    def solve(self, instance: Instance, keep: str = "") -> Instance | None:
        """A nearby instance that meets the equations exactly, with the variable `keep` unchanged."""
        movable = [name for name in self.movable if name != keep]
        with BUILDER.active():
            try:
                evaluator = self._evaluator({})
                evaluator.bind(instance)
                point: Point = dict(evaluator.variables)
                for _ in range(len(self.equations) + 1):
                    unmet = self._unmet(point)
                    if not unmet or not movable:
                        break
                    point = self._attempt(point, unmet, movable) or point
                else:
                    unmet = self._unmet(point)
                sorts = [c for name in movable for c in membership(self.statement.universals[name])]
                if unmet or not all(self._holds(point, sorts)):
                    return None
                moved = {name: to_value(point[name][..., 0]) for name in movable}
            except UndecidedError, ExhaustedError, ValueError, ZeroDivisionError:
                return None
        kept = {name: value for name, value in moved.items() if value is not None}
        return instance | kept if len(kept) == len(moved) else None

    def _unmet(self, point: Point) -> list[Term]:
        evaluator = self._evaluator(point)
        return [e for e in self.equations if any(reals.signs(x) != (0, 0) for x in gaps(evaluator, e))]

    def _plans(self, equation: Term, movable: list[str]) -> list[tuple[str, ...]]:
        """Each is a way to solve an equation, followed by the variables that it moves."""
        plans: list[tuple[str, ...]] = [("linear", *movable), *(("linear", name) for name in movable)]
        if len(movable) > 2:
            plans += [("linear", *(name for name in movable if name != left_out)) for left_out in movable]
        involved = [name for name in movable if name in self.statement.depends_on(equation)]
        return plans + [(way, name) for way in ("scale", "entry") for name in involved]

    def _attempt(self, point: Point, unmet: list[Term], movable: list[str]) -> Point | None:
        """A point that meets the first unmet equation, by one of the three most promising plans."""
        plans = self._plans(unmet[0], movable)
        records = [self._record.setdefault((str(self.equations.index(unmet[0])), *plan), [1, 1]) for plan in plans]
        # Thompson sampling, with a head start for linear plans, whose points are rational.
        odds = [
            self.rng.beta(*record) * (1 if plan[0] == "linear" else 0.6)
            for plan, record in zip(plans, records, strict=True)
        ]
        for choice in np.argsort(odds)[::-1][:3]:
            way, *names = plans[choice]
            try:
                found = self._linear(point, names) if way == "linear" else self._along(point, unmet[0], names[0], way)
                found = found if found is not None and unmet[0] not in self._unmet(found) else None
            except UndecidedError, ExhaustedError, ValueError, ZeroDivisionError:
                found = None
            records[choice][found is None] += 1
            if found is not None:
                return found
        return None

    def _linear(self, point: Point, names: list[str]) -> Point | None:
        """Solves those equations that are affine in the named variables, moving few entries."""
        atoms: list[Atom] = []
        moved = dict(point)
        for name in names:
            shape = list(point[name].shape[:-1])
            moved[name] = point[name] + unknowns_for(self.statement.universals[name], shape, atoms)[..., None]
        order = [atoms[i] for i in self.rng.permutation(len(atoms))]
        rows = []
        for equation in self.equations:
            evaluator = self._evaluator(moved, arithmetic := _Pinning())
            try:
                block = polynomials.affine([*gaps(evaluator, equation), *arithmetic.pinned], order)
                if linear_algebra.solve(block[:, :-1], block[:, -1]) is not None:
                    rows.append(block)
            except UndecidedError:
                continue
        if not rows:
            return None
        system = np.vstack(rows)
        if (steps := linear_algebra.solve(system[:, :-1], -system[:, -1])) is None:
            return None
        values = dict(zip(order, steps, strict=True))
        return point | {
            name: each(lambda x: polynomials.evaluate(x, values.__getitem__), moved[name]) for name in names
        }

    def _along(self, point: Point, equation: Term, name: str, way: str) -> Point | None:
        """Finds a root of one equation along a line, numerically, and then recognises it as algebraic."""
        x = self.statement.universals[name]
        direction = point[name]
        if way == "entry":
            atoms: list[Atom] = []
            unknowns = unknowns_for(x, list(direction.shape[:-1]), atoms)[..., None]
            chosen = atoms[self.rng.integers(len(atoms))]
            direction = each(lambda entry: polynomials.evaluate(entry, lambda atom: fmpq(atom is chosen)), unknowns)
        # The number to name is the new entry or the factor, not the step to it.
        offset = reals.ONE if way == "scale" else point[name].flat[np.flatnonzero(direction)[0]]
        balls = Exact(BUILDER.bits)

        def gap(s: Any) -> Any:
            evaluator = self._evaluator(point | {name: point[name] + direction * arb(s).mid()}, balls)
            entries = [reals.ball(entry) for entry in gaps(evaluator, equation)]
            self.budget.spend(100_000)
            total = sum((entry * (1 + i) for i, entry in enumerate(entries)), arb(0))
            if not total.is_finite():
                raise UndecidedError("an equation overflows")
            return mpmath.mpf(tuple(map(int, total.mid().man_exp())))

        with mpmath.workprec(BUILDER.bits - 30):
            start = self.rng.choice([-0.6, -0.3, 0.2, 0.7])
            root = arb(mpmath.findroot(gap, (start, start + 0.1), maxsteps=25, verify=False))
        value = recognise(root + reals.ball(offset), BUILDER.bits - 50)
        return None if value is None else point | {name: point[name] + direction * (value - offset)}
