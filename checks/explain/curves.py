"""The numbers behind a report's plots. They illustrate a verdict, and no verdict rests on them."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lemmata.numerics import TRUE, Array, Evaluator, ExhaustedError, Precise, Scope, Tables, UndecidedError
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

from ..engine.decisions import Checked
from .stored_point import Revisited

_WORK, _POINTS, _ENTRIES = 3e8, 48, 4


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


def _counter(statement: Statement, part: Term, indices: dict[str, int]) -> str | None:
    """The integer that counts steps or terms in a part, and that no array's shape depends on."""
    shapes = {name for x in statement.variables.values() for size in x.shape for name in size.free}
    integers = [*indices, *(name for name, x in statement.variables.items() if x.type.kind is Kind.INTEGER)]
    nodes = list(walk(part))
    steps = {name for node in nodes if is_apply(node, "step") for name in node.parts[1].free}
    entries = {name for node in nodes if is_apply(node, "index") for key in node.parts[1:] for name in key.free}
    ends = {name for node in nodes if isinstance(node, Over) for name in node.stop.free}
    options = [name for name in integers if name in part.free - shapes and name in steps | ends | (part.free - entries)]
    return min(options, key=lambda name: name not in steps, default=None)


def _entry(x: Array, entry: tuple[int, ...]) -> float:
    """An array may be shorter at an earlier step."""
    if not x.ndim:
        return float(x)
    return float(x[entry]) if np.less(entry, x.shape).all() else math.nan


class _Sampler:
    def __init__(self, statement: Statement, instance: Instance, tables: Tables | None = None) -> None:
        self.statement, self.instance, self.tables = statement, instance, tables
        self.evaluator = self._evaluator(instance, _WORK)

    def _evaluator(self, instance: Instance, allowance: float) -> Evaluator:
        evaluator = Evaluator(Precise(), self.statement.sequences, {}, allowance)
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
            self.evaluator = self._evaluator(self.instance | {name: k}, self.evaluator.allowance - self.evaluator.work)
        return self.evaluator.scope(indices | {name: k})

    def _admits(self, scope: Scope) -> bool:
        values = (self.evaluator.value(hypothesis, scope) for hypothesis in self.statement.hypotheses)
        return all(value.fault is None and value.data[0] == TRUE for value in values)

    def sides(self, part: Term, indices: dict[str, int], entry: tuple[int, ...], fails: bool) -> Curves | None:
        name = _counter(self.statement, part, indices) if is_apply(part, *COMPARISONS) else None
        if name is None or any(map(infinity_sign, part.parts)) or (not entry and any(s.shape for s in part.parts)):
            return None
        now = indices.get(name, self.instance.get(name))
        assert isinstance(now, int)
        # A table says nothing of the function beyond the points that the witness visits.
        first, last = min(0, now), now if self.tables else max(now + now // 2 + 4, 12 if fails else 30)
        wanted = sorted({now, *np.linspace(first, last, min(_POINTS, last - first + 1)).round().astype(int).tolist()})
        rows, outside = dict[int, list[float]](), list[int]()
        with contextlib.suppress(ExhaustedError):
            for k in wanted:
                scope = self._scope(name, k, indices)
                arrays = [self.array(side, scope) for side in part.parts]
                outside += [k] * (name not in indices and k != now and not self._admits(scope))
                if len(outside) > 2 and outside[-3] > now and outside[-3:-1] == [*rows][-2:]:
                    outside.pop()
                    break
                rows[k] = [_entry(x, entry) for x in arrays]
        suffix = f" [{', '.join(map(str, entry))}]" * bool(entry)
        labels = [f"{side}{suffix * bool(side.shape)}" for side in part.parts]
        lines = {label: [row[i] for row in rows.values()] for i, label in enumerate(labels)}
        usable = sum(all(map(math.isfinite, row)) for row in rows.values()) >= 2
        return Curves(name, [*rows], lines, now if fails else None, outside) if usable and now in rows else None

    def run(self, part: Term, *ops: str) -> Curves | None:
        """The first terms of the sequence that one of these operations is about."""
        found = (bare(node.parts[0]) for node in walk(part) if is_apply(node, *ops))
        if not isinstance(x := next(found, None), Sequence):
            return None
        rows: list[list[float]] = []
        with contextlib.suppress(ExhaustedError):
            while len(rows) < 40 and (abs(row := np.ravel(self.array(x[number(len(rows))]))) < 1e9).all():
                rows.append(row[:_ENTRIES].tolist())
                # Once it has settled or is cycling, more steps show nothing new.
                if len(rows) > 12 and np.allclose(rows[-6:], rows[-12:-6], rtol=1e-3, atol=0):
                    break
        if len(rows) < 3:
            return None
        names = [
            f"{x.name}[t]" + f"[{i}]" * bool(x.shape) if len(x.shape) < 2 else f"entry {i}" for i in range(len(rows[0]))
        ]
        sides = [bare(side) for side in part.parts] if is_apply(part, "eq") and "limit" in ops else []
        others = [side for side in sides if not is_apply(side, "limit")]
        targets = np.ravel(self.array(others[0]))[:_ENTRIES].tolist() if len(others) == 1 else []
        lines = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
        return Curves("t", [*range(len(rows))], lines, targets=[*filter(math.isfinite, targets)], is_run=True)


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
