"""Moves a witness so that it breaks as good a value of a constant as it can, by local optimisation in floats.

The search stops at any violation, and near the edge it seldom finds one afresh. The kernel rechecks what is proposed.
"""

from __future__ import annotations

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from lemmata.numerics import Array, Budget, Evaluator, ExhaustedError, Floats, faults_of
from lemmata.theorems import (
    Example,
    Instance,
    Kind,
    Statement,
    as_example,
    as_instance,
    example_text,
    instance_text,
    is_apply,
)

from ..search.parametrisation import BUILDER, FAMILIES, rationalised, to_value
from ..search.screen import margin_of

_FLOATS = Floats()
_MOST_ENTRIES, _WORK, _SLACK, _STEP = 400, 8e9, 2e-8, 1e-6
_DIGITS = (1, 2, 3, 4, 6, 8, 10, 12, 15)


def _families(statement: Statement) -> dict[str, str]:
    """The parametrisation of each real variable that may move: one that is not orthogonal, and is in no equation."""
    held = statement.depends_on(*(h for h in statement.hypotheses if is_apply(h, "eq")))
    families = {}
    for name, x in statement.variables.items():
        if x.type.kind is Kind.REAL and name not in held and x.sort != "orthogonal":
            families[name] = "psd" if x.sort == "pd" else x.sort
    return families


def _parameters_at(instance: Instance, families: dict[str, str]) -> dict[str, Array]:
    """In floats. The parameter of a semidefinite matrix P is a factor B with P = BBᵀ."""
    evaluator = Evaluator(_FLOATS, {}, {})
    evaluator.bind(instance)
    parameters = {}
    for name, family in families.items():
        x = np.array(evaluator.variables[name])
        if family == "psd":
            values, vectors = np.linalg.eigh(x[..., 0])
            x = (vectors * np.sqrt(abs(values)))[..., None]
        parameters[name] = x
    return parameters


def _scale(x: Array, entrywise: bool) -> Any:
    """Entry by entry, zeros and signs stay as they are. By the largest entry, they can change."""
    if entrywise and x.ndim > 1:
        return abs(x)
    return abs(x).max() or 1


class _Problem:
    """A point is a vector of offsets from the witness: relative ones, or logarithms for positive variables."""

    def __init__(
        self, statement: Statement, instance: Instance, constant: str, budget: Budget, entrywise: bool
    ) -> None:
        self.statement, self.instance, self.constant, self.budget = statement, instance, constant, budget
        self.families = _families(statement)
        self.hypotheses = [h for h in statement.hypotheses if statement.depends_on(h) & self.families.keys()]
        self.start = _parameters_at(instance, self.families)
        self.size = sum(x.size for x in self.start.values())
        self.scales = {name: _scale(x, entrywise) for name, x in self.start.items()}
        is_finite = all(np.isfinite(x).all() for x in self.start.values())
        self.is_usable = constant in self.families and self.size <= _MOST_ENTRIES and is_finite

    def parameters(self, points: Array) -> dict[str, Array]:
        """Of several points, one in each column."""
        pieces = np.split(points, np.cumsum([x.size for x in self.start.values()])[:-1])
        found = {}
        for (name, x), piece in zip(self.start.items(), pieces, strict=True):
            offset = piece.reshape(*x.shape[:-1], -1)
            found[name] = x * np.exp(offset) if self.families[name] == "positive" else x + offset * self.scales[name]
        return found

    def measure(self, points: Array) -> Array:
        """A row for the constant, and one for each margin that must stay positive for a point to be a witness."""
        values = {name: FAMILIES[self.families[name]](x) for name, x in self.parameters(points).items()}
        evaluator = Evaluator(_FLOATS, self.statement.sequences, {}, self.budget)
        evaluator.bind(self.instance)
        evaluator.variables |= values
        rows = [values[self.constant]]
        for term, sign in (*((h, 1) for h in self.hypotheses), (self.statement.then, -1)):
            value = evaluator.value(term)
            rows.append(np.where(faults_of(value) == 0, sign * margin_of(value), -1))
        self.budget.charge(self.size**3 + 2e6)
        return np.array([np.broadcast_to(row, points.shape[1:]) for row in rows])

    def witnesses(self, origin: float, limit: float, nudge: Array) -> list[tuple[float, Array]]:
        """Those that the optimiser passed, going from the origin towards the limit."""
        from scipy.optimize import minimize

        offsets = _STEP * np.eye(self.size)
        seen: dict[bytes, tuple[Array, Array]] = {}
        found: list[tuple[float, Array]] = []

        def at(point: Array) -> tuple[Array, Array]:
            """The share of the way to the limit, then the margins; and the slopes of all these."""
            if (key := point.tobytes()) not in seen:
                rows = self.measure(point[:, None] + np.hstack([np.zeros((self.size, 1)), offsets, -offsets]))
                value, rows[0] = rows[0, 0], (rows[0] - origin) / (limit - origin)
                if rows[0, 0] > 0 and (rows[1:, 0] > _SLACK / 100).all():
                    found.append((value, point.copy()))
                rows[0] *= abs(limit - origin) / (abs(origin) or 1)
                ahead, behind = np.split(rows[:, 1:], 2, axis=1)
                seen.clear()
                seen[key] = rows[:, 0], np.nan_to_num((ahead - behind) / (2 * _STEP))
            return seen[key]

        margins = {"type": "ineq", "fun": lambda p: at(p)[0][1:] - _SLACK, "jac": lambda p: at(p)[1][1:]}
        # Far from a witness the margins level off and mislead, so each run stays near its start.
        reach = np.concatenate(
            [np.full(x.size, 2 if self.families[n] == "positive" else 0.8) for n, x in self.start.items()]
        )
        settings = {"bounds": np.c_[-reach, reach], "constraints": margins, "options": {"maxiter": 25, "ftol": 1e-12}}
        with contextlib.suppress(ExhaustedError), warnings.catch_warnings(action="ignore"):
            point = minimize(lambda p: (-at(p)[0][0], -at(p)[1][0]), nudge, jac=True, method="SLSQP", **settings).x
            # The optimiser comes from outside, so Newton's method takes its last point back in.
            for _ in range(8):
                values, slopes = (part[1:] for part in at(point))
                if (values > _SLACK / 2).all():
                    break
                tight = values < 1e-3
                point = point + np.linalg.lstsq(slopes[tight], np.maximum(_SLACK - values[tight], 0), rcond=1e-9)[0]
        return found

    def rounded(self, point: Array, digits: int) -> Instance | None:
        exact: dict[str, Any] = {}
        with BUILDER.active():
            for name, x in self.parameters(point[:, None]).items():
                negligible = 10.0**-digits * self.scales[name] if x.ndim > 1 else 0
                kept = np.where(abs(x) > negligible, x, 0)
                short = np.array([float(f"{entry:.{digits}g}") for entry in kept.flat]).reshape(x.shape)
                exact[name] = to_value(FAMILIES[self.families[name]](rationalised(short))[..., 0])
        return None if any(value is None for value in exact.values()) else self.instance | exact


def _neighbours(statement: Statement, instance: Instance) -> list[Instance]:
    """Those that differ from an instance in one step or index."""
    shapes = {name for x in statement.variables.values() for size in x.shape for name in size.free}
    counts = {name: k for name, k in instance.items() if isinstance(k, int) and name not in shapes}
    changes = ({name: other} for name, k in counts.items() for other in sorted({1, k // 2, k - 1, k + 1, 2 * k} - {k}))
    return [instance | change for change in changes if min(change.values()) >= 0]


def _climb(
    statement: Statement, instance: Instance, constant: str, limit: float
) -> list[tuple[float, _Problem, Array]]:
    """Each turn starts from the best witness so far, and from its neighbours. The furthest come first."""
    rng, budget, origin = np.random.default_rng(0), Budget(_WORK), float(np.asarray(instance[constant])[()])
    found: list[tuple[float, _Problem, Array]] = []
    reached = origin
    for turn in itertools.count():
        # A nudge takes a witness off the symmetries and corners that shrinking has put it on.
        starts = [(instance, 1e-5, True), (instance, 1e-3, False)]
        if turn % 2 == 0:
            starts += [*((other, 1e-3, False) for other in _neighbours(statement, instance)), (instance, 0.3, False)]
        for start, spread, entrywise in starts:
            if budget.left > 0 and (problem := _Problem(statement, start, constant, budget, entrywise)).is_usable:
                points = problem.witnesses(origin, limit, rng.normal(0, spread, problem.size))
                found += [(value, problem, point) for value, point in points]
        found.sort(key=lambda item: -abs(item[0] - origin))
        if found and abs(found[0][0] - reached) > 1e-7 * (abs(reached) or 1):
            reached, instance = found[0][0], found[0][1].rounded(found[0][2], 15) or instance
        elif turn % 2 == 0:
            break
    return found


def pushed(
    statement: Statement, values: dict[str, Any], constant: str, limit: float
) -> Iterator[tuple[float, dict[str, Any]]]:
    """The constant is a variable here. Yields values of it, each with a likely witness: far and plain ones first."""
    example = as_example(statement, values) if statement.abstract else None
    own = example.realisation.statement if example else statement
    if own.functions or own.exists or own.uses("limit", "converges", "min_norm"):
        return
    with _FLOATS.active():
        found = _climb(own, example.instance if example else as_instance(own, values), constant, limit)
    # Floats may have gone too far to be believed, so some earlier points follow.
    for place in dict.fromkeys(len(found) * share // 16 for share in (0, 1, 4, 8, 14)) if found else ():
        value, problem, point = found[place]
        for instance in filter(None, (problem.rounded(point, digits) for digits in _DIGITS)):
            text = example_text(Example(example.realisation, instance, {})) if example else instance_text(instance)
            yield value, {name: entry for name, entry in text.items() if name != constant}
