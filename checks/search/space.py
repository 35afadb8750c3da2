"""Sorts a statement's variables by how the search varies them, and lists the sizes and steps to try."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from lemmata.numerics import FALSE, NO_VALUE, Evaluator, ExhaustedError, Floats, faults_of
from lemmata.theorems import (
    COMPARISONS,
    MAX_ENTRIES,
    UNENDING,
    Kind,
    Number,
    Over,
    Statement,
    Term,
    Variable,
    bare,
    constant,
    integer_operands,
    is_apply,
    walk,
)

from .equations import equations_in

Integers = dict[str, int]
_BOXED = ("real", "positive", "nonnegative", "vector", "matrix", "symmetric", "diagonal")


def _entries_of(term: Term) -> str:
    """The variable whose free entries a term lists, if any."""
    term = bare(term)
    inner = bare(term.parts[0]) if is_apply(term, "entries", "diag") else term
    if not isinstance(inner, Variable) or (inner.sort == "diagonal") != is_apply(term, "diag"):
        return ""
    return inner.name


_BRANCHING = (*COMPARISONS, "mod", "floor", "min", "max")
_NEAR = 8  # every integer up to here is tried anyway
_ADMITTING = 5e6  # work


class Space:
    """`fixed` integers have one value in a batch, `swept` ones take many in turn on the same run of the
    sequences, and each `free` variable has its own value in each lane.
    """

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        everything = statement.universals
        positions = {name for term in statement.terms for part in integer_operands(term) for name in part.free}
        integers = [name for name, x in everything.items() if x.type.kind is Kind.INTEGER and name in positions]
        shaping = [size for x in (*everything.values(), *statement.exists.values()) for size in x.shape]
        early = frozenset().union(*(term.free for term in (*shaping, *statement.sequences.values())))
        self.fixed = [name for name in integers if name in early]
        self.swept = [name for name in integers if name not in early]
        self.free = {name: x for name, x in everything.items() if name not in integers}
        self.sizes = [name for name in self.fixed if any(name in size.free for size in shaping)]
        self.equations = equations_in(statement.hypotheses)
        on_integers = [h for h in statement.hypotheses if statement.depends_on(h) <= set(integers)]
        self._on_integers = [h for h in on_integers if not any(is_apply(node, *UNENDING) for node in walk(h))]

    @cached_property
    def constants(self) -> list[float]:
        """The numbers that the claim mentions. Its edge cases are often at one of them."""
        found = (constant(term) for term in self.statement.terms if isinstance(term, Number) or is_apply(term, "div"))
        return sorted({float(value) for value in found if value and 1e-300 < abs(value) < 1e300})

    @cached_property
    def thresholds(self) -> dict[int, list[str]]:
        """The large sizes and steps at which the conclusion or a recurrence changes its form, as in `t > 10000`,
        `min(k, 500)` or `t // 1000`. Each comes with the integers that must grow to reach it.
        """
        statement, found = self.statement, dict[int, list[str]]()
        for node in statement.reach(statement.then):
            parts = bare(node.parts[0]).parts if is_apply(node, "floor") else node.parts
            variables = [x for x in walk(*parts) if isinstance(x, Variable)] if is_apply(node, *_BRANCHING) else []
            if not variables or any(x.type.kind is not Kind.INTEGER for x in variables):
                continue
            if any(is_apply(inner, "step", "E") or isinstance(inner, Over) for inner in walk(node)):
                continue
            names = [name for name in (*self.fixed, *self.swept) if name in node.free]
            if not names and node.free.isdisjoint(self.free):
                names = self.swept or self.fixed
            closed = (inner for part in parts for inner in (part, *bare(part).parts) if not inner.free)
            for value in (self._number(term) for term in closed if term.type.kind in (Kind.REAL, Kind.INTEGER)):
                if value is not None and abs(value) > _NEAR:
                    found[int(abs(value))] = names
        return dict(sorted(found.items()))

    @cached_property
    def boxes(self) -> dict[str, tuple[float, float]]:
        """The bounds that sorts and hypotheses put on every entry of a variable."""
        boxes = {
            name: [0.0 if x.sort in ("positive", "nonnegative") else -np.inf, np.inf]
            for name, x in self.free.items()
            if x.sort in _BOXED
        }
        for hypothesis in self.statement.hypotheses:
            comparison = bare(hypothesis.parts[0]) if is_apply(hypothesis, "all") else hypothesis
            if is_apply(comparison, "lt", "le", "gt", "ge"):
                low, high = map(bare, comparison.parts[::-1] if comparison.op in ("gt", "ge") else comparison.parts)
                if (name := _entries_of(high)) in boxes and (bound := self._number(low)) is not None:
                    boxes[name][0] = max(boxes[name][0], bound)
                both = is_apply(low, "abs") or (is_apply(low, "norm") and len(low.parts[0].shape) == 1)
                if (name := _entries_of(low.parts[0] if both else low)) in boxes and (
                    bound := self._number(high)
                ) is not None:
                    boxes[name] = [max(boxes[name][0], -bound if both else -np.inf), min(boxes[name][1], bound)]
        return {
            name: (low, high) for name, (low, high) in boxes.items() if low < high and np.isfinite([low, high]).any()
        }

    def _number(self, term: Term) -> float | None:
        if term.shape or term.type.kind is Kind.INFINITE or self.statement.depends_on(term):
            return None
        with (floats := Floats()).active():
            value = Evaluator(floats, self.statement.sequences, {}).value(term)
        return float(value.data[0]) if value.fault is None and abs(value.data[0]) < 1e100 else None

    def _values(self, name: str, ordinary: Iterable[int]) -> list[int]:
        sort = self.statement.universals[name].sort
        mentions = [term for term in (*self.statement.hypotheses, self.statement.then) if name in term.free]
        if name in self.sizes:
            # Every array mentions its sizes, so only numbers that a size is compared with count.
            tests = (node for node in walk(*mentions) if is_apply(node, *COMPARISONS) and name in node.free)
            mentions = [test for test in tests if test.free.isdisjoint(self.free)]
        literals = {node.value for node in walk(*mentions) if isinstance(node, Number)}
        near = {int(value) + shift for value in literals if 2 < value <= 20_000 for shift in (-1, 0, 1, 2)}
        values = sorted({*ordinary, *near})
        if sort == "integer":
            return sorted({*values, *(-value for value in values)}, key=lambda value: (abs(value), value < 0))
        return [value for value in values if value >= (sort == "size")]

    def admits(self, integers: Mapping[str, int]) -> bool:
        """Whether the hypotheses on these integers alone can hold."""
        with (floats := Floats()).active():
            evaluator = Evaluator(floats, self.statement.sequences, integers, _ADMITTING)
            # What takes too long to tell is left to the screening, which counts its work.
            with contextlib.suppress(ExhaustedError):
                for hypothesis in self._on_integers:
                    if self.statement.depends_on(hypothesis) <= integers.keys():
                        value = evaluator.value(hypothesis)
                        if value.data[0] == FALSE or faults_of(value)[0] >= NO_VALUE:
                            return False
        return True

    def shapes(self, fixed: Mapping[str, int]) -> dict[str, tuple[int, ...]] | None:
        """The shape of each free variable, or None if these sizes give one none."""
        shapes = {}
        with (floats := Floats()).active():
            evaluator = Evaluator(floats, {}, fixed)
            for name, x in self.free.items():
                if any(not size.free <= fixed.keys() for size in x.shape):
                    return None
                lengths, fault = evaluator.integers(x.shape, evaluator.root)
                if fault is not None or min(lengths, default=1) < 1 or np.prod(lengths, dtype=float) > MAX_ENTRIES:
                    return None
                shapes[name] = tuple(lengths)
        return shapes

    def _combinations(
        self, names: list[str], ordinary: list[int], known: Integers, most: int, rng: np.random.Generator
    ) -> list[Integers]:
        """The smallest admitted combinations, and some larger ones at random."""
        choices = [self._values(name, ordinary) for name in names]
        if np.prod([len(values) for values in choices], dtype=float) <= 3000:
            tuples = list(itertools.product(*choices))
        else:
            ranks = rng.random((3000, 1)) ** 2 * rng.random((3000, len(names)))
            drawn = (tuple(v[int(r * len(v))] for v, r in zip(choices, row, strict=True)) for row in ranks)
            tuples = list(dict.fromkeys(drawn))
        tuples.sort(key=lambda values: (sum(map(abs, values)), max(map(abs, values), default=0)))

        def admitted(candidates: Iterable[tuple[int, ...]], count: int) -> list[tuple[int, ...]]:
            named = ((values, known | dict(zip(names, values, strict=True))) for values in candidates)
            usable = (
                v for v, integers in named if self.admits(integers) and (known or self.shapes(integers) is not None)
            )
            return list(itertools.islice(usable, count))

        small = admitted(tuples, most - most // 3)
        rest = tuples[tuples.index(small[-1]) + 1 :] if small else []
        larger = admitted((rest[i] for i in rng.permutation(len(rest))), most // 3)
        return [dict(zip(names, values, strict=True)) for values in small + sorted(larger, key=tuples.index)]

    def configurations(self, rng: np.random.Generator) -> list[Integers]:
        """Values of the fixed integers, smallest first."""
        return self._combinations(self.fixed, [0, 1, 2, 3, 4, 5, 6, 8], {}, 18, rng)

    def sweep(self, fixed: Integers, rng: np.random.Generator) -> list[Integers]:
        """Values of the swept integers, smallest first."""
        if not self.swept:
            return [{}]
        ends = [value + shift for value in fixed.values() for shift in (-1, 0) if value > 8]
        return self._combinations(self.swept, [*range(9), 10, 12, 16, 24, 32, *ends], fixed | {"": 0}, 24, rng)
