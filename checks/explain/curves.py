"""The numbers behind a report's plots. They illustrate a verdict, and no verdict rests on them."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lemmata.numerics import TRUE, Array, Budget, Evaluator, ExhaustedError, Precise, Scope, Tables, UndecidedError
from lemmata.theorems import (
    COMPARISONS,
    ClaimError,
    Instance,
    Kind,
    Over,
    Sequence,
    Statement,
    Term,
    as_example,
    as_instance,
    bare,
    infinity_sign,
    is_apply,
    number,
    walk,
)

from ..records.decisions import Checked
from .stored_point import Revisited

_WORK, _POINTS, _ENTRIES = 3e8, 48, 4
_RUN_LENGTH = 40


@dataclass(frozen=True)
class Curves:
    """Lines over whole numbers, with NaN where one has no value. `outside` marks those that miss a hypothesis."""

    axis: str
    steps: list[int]
    lines: dict[str, list[float]]
    failure: int | None = None
    outside: list[int] = field(default_factory=list)
    targets: list[float] = field(default_factory=list)  # what the claim says that a run tends to
    is_run: bool = False


def _positions(part: Term) -> tuple[set[str], set[str], set[str]]:
    """The names that a part uses in the step of a sequence, in the index of an entry, and in the end of a range."""
    steps, entries, ends = set[str](), set[str](), set[str]()
    for node in walk(part):
        if is_apply(node, "step"):
            steps |= node.parts[1].free
        elif is_apply(node, "index"):
            entries.update(*(key.free for key in node.parts[1:]))
        elif isinstance(node, Over):
            ends |= node.stop.free
    return steps, entries, ends


def _counter(statement: Statement, part: Term, indices: dict[str, int]) -> str | None:
    """The integer that counts steps or terms in a part, and that no array's shape depends on."""
    shapes = {name for x in statement.variables.values() for size in x.shape for name in size.free}
    integers = [*indices, *(name for name, x in statement.variables.items() if x.type.kind is Kind.INTEGER)]
    steps, entries, ends = _positions(part)
    options = [name for name in integers if name in part.free - shapes and name in steps | ends | (part.free - entries)]
    return min(options, key=lambda name: name not in steps, default=None)


def _entry(x: Array, entry: tuple[int, ...]) -> float:
    """An array may be shorter at an earlier step."""
    if not x.ndim:
        return float(x)
    return float(x[entry]) if np.less(entry, x.shape).all() else math.nan


def _side_label(side: Term, entry: tuple[int, ...]) -> str:
    if entry and side.shape:
        return f"{side} [{', '.join(map(str, entry))}]"
    return f"{side}"


def _run_label(x: Sequence, entry: int) -> str:
    if not x.shape:
        return f"{x.name}[t]"
    return f"{x.name}[t][{entry}]" if len(x.shape) == 1 else f"entry {entry}"


def _has_plottable_sides(part: Term, entry: tuple[int, ...]) -> bool:
    """It compares two finite numbers, or one entry of two arrays."""
    if not is_apply(part, *COMPARISONS) or any(map(infinity_sign, part.parts)):
        return False
    return bool(entry) or not any(side.shape for side in part.parts)


def _has_left_hypotheses(outside: list[int], drawn: list[int], now: int) -> bool:
    """Three steps in a row after `now` miss a hypothesis: the last two that were drawn, and the next."""
    return len(outside) > 2 and outside[-3] > now and outside[-3:-1] == drawn[-2:]


class _Sampler:
    def __init__(self, statement: Statement, instance: Instance, tables: Tables | None = None) -> None:
        self.statement, self.instance, self.tables = statement, instance, tables
        self.evaluator = self._evaluator(instance, _WORK)

    def _evaluator(self, instance: Instance, allowance: float) -> Evaluator:
        evaluator = Evaluator(Precise(), self.statement.sequences, {}, Budget(allowance))
        evaluator.tables = self.tables and Tables(self.tables.rows)
        evaluator.bind(instance)
        return evaluator

    def array(self, term: Term, scope: Scope | None = None) -> Array:
        value = self.evaluator.value(term, scope)
        return (
            np.full((), math.nan)
            if value.fault is not None
            else self.evaluator.arithmetic.to_floats(value.data)[..., 0]
        )

    def _scope(self, name: str, k: int, indices: dict[str, int]) -> Scope:
        if name not in indices and any(name in rule.free for rule in self.statement.sequences.values()):
            # A step size that knows the horizon makes a new run for each.
            self.evaluator = self._evaluator(self.instance | {name: k}, self.evaluator.budget.left)
        return self.evaluator.scope(indices | {name: k})

    def _admits(self, scope: Scope) -> bool:
        values = (self.evaluator.value(hypothesis, scope) for hypothesis in self.statement.hypotheses)
        return all(value.fault is None and value.data[0] == TRUE for value in values)

    def _steps_around(self, now: int, fails: bool) -> list[int]:
        # A table says nothing of the function beyond the points that the witness visits.
        first = min(0, now)
        last = now if self.tables else max(now + now // 2 + 4, 12 if fails else 30)
        spaced = np.linspace(first, last, min(_POINTS, last - first + 1)).round().astype(int)
        return sorted({now, *spaced.tolist()})

    def sides(self, part: Term, indices: dict[str, int], entry: tuple[int, ...], fails: bool) -> Curves | None:
        """Both sides of a comparison against its step. None if it has no step, or under two points to draw."""
        if not _has_plottable_sides(part, entry) or (name := _counter(self.statement, part, indices)) is None:
            return None
        now = indices.get(name, self.instance.get(name))
        assert isinstance(now, int)
        rows, outside = dict[int, list[float]](), list[int]()
        with contextlib.suppress(ExhaustedError):
            for k in self._steps_around(now, fails):
                scope = self._scope(name, k, indices)
                arrays = [self.array(side, scope) for side in part.parts]
                if name not in indices and k != now and not self._admits(scope):
                    outside.append(k)
                if _has_left_hypotheses(outside, [*rows], now):
                    outside.pop()
                    break
                rows[k] = [_entry(x, entry) for x in arrays]
        finite = sum(all(map(math.isfinite, row)) for row in rows.values())
        if finite < 2 or now not in rows:
            return None
        lines = {_side_label(side, entry): [row[i] for row in rows.values()] for i, side in enumerate(part.parts)}
        return Curves(name, [*rows], lines, now if fails else None, outside)

    def _first_terms(self, x: Sequence) -> list[list[float]]:
        """The first entries of each term, for as long as they are of a size to draw."""
        rows: list[list[float]] = []
        with contextlib.suppress(ExhaustedError):
            for t in range(_RUN_LENGTH):
                row = np.ravel(self.array(x[number(t)]))
                if not (abs(row) < 1e9).all():
                    break
                rows.append(row[:_ENTRIES].tolist())
                # Once it has settled or is cycling, more steps show nothing new.
                if len(rows) > 12 and np.allclose(rows[-6:], rows[-12:-6], rtol=1e-3, atol=0):
                    break
        return rows

    def _claimed_limit(self, part: Term) -> list[float]:
        """The first entries of c, if the part is `limit(x) == c`."""
        if not is_apply(part, "eq"):
            return []
        others = [side for side in map(bare, part.parts) if not is_apply(side, "limit")]
        if len(others) != 1:
            return []
        return [*filter(math.isfinite, np.ravel(self.array(others[0]))[:_ENTRIES].tolist())]

    def run(self, part: Term, *ops: str) -> Curves | None:
        """The first terms of the sequence that one of these operations is about."""
        found = (bare(node.parts[0]) for node in walk(part) if is_apply(node, *ops))
        if not isinstance(x := next(found, None), Sequence):
            return None
        rows = self._first_terms(x)
        if len(rows) < 3:
            return None
        targets = self._claimed_limit(part) if "limit" in ops else []
        lines = {_run_label(x, i): list(column) for i, column in enumerate(zip(*rows, strict=True))}
        return Curves("t", [*range(len(rows))], lines, targets=targets, is_run=True)


def _at_witness(seen: Revisited) -> Iterator[Curves | None]:
    if place := seen.place:
        sampler = _Sampler(seen.statement, seen.finding.instance, seen.finding.evaluator.tables)
        if is_apply(place.part, "eventually"):
            index, _, _, body = place.part.parts[0].parts
            late = sampler.sides(bare(body), {index.name: 0}, (), False)
            yield late or sampler.run(body, "step")
            return
        yield sampler.run(place.part, "limit", "converges") or sampler.sides(
            place.part, place.indices, place.entry, True
        )


def _at_closest(result: Checked) -> Iterator[Curves | None]:
    statement, values = result.claim.statement, result.evidence.get("closest")
    if values and (functions := result.certificate.get("functions", {})).keys() == statement.functions.keys():
        if statement.abstract:
            statement = as_example(statement, result.sizes | (result.instance or {}) | functions).realisation.statement
        sampler = _Sampler(statement, as_instance(statement, values))
        yield from (sampler.sides(part, {}, (), False) for part in statement.conclusions[:2])


def curves_of(result: Checked, seen: Revisited | None) -> list[Curves]:
    """Both sides of the bound against the step, at the witness or at the closest call. For a limit, the run."""
    with Precise().active(), contextlib.suppress(ExhaustedError, UndecidedError, ClaimError):
        return list(filter(None, _at_witness(seen) if seen else _at_closest(result)))
    return []
