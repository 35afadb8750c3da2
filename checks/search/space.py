"""Sorts a statement's variables by how the search varies them, and lists the sizes and steps to try."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np

from lemmata.numerics import FALSE, NO_VALUE, Budget, Evaluator, ExhaustedError, Floats, faults_of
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


def _positional_integers(statement: Statement) -> list[str]:
    """The integer variables that stand where only an integer can, as a size, an index or a step does."""
    positions = {name for term in statement.terms for part in integer_operands(term) for name in part.free}
    return [name for name, x in statement.universals.items() if x.type.kind is Kind.INTEGER and name in positions]


def _hypotheses_on(statement: Statement, integers: list[str]) -> list[Term]:
    """Those that depend on these integers alone, and take no limit."""
    hypotheses = [h for h in statement.hypotheses if statement.depends_on(h) <= set(integers)]
    return [h for h in hypotheses if not any(is_apply(node, *UNENDING) for node in walk(h))]


def _branching_operands(node: Term) -> tuple[Term, ...]:
    """The operands of a node that branches on integer variables alone. Any other node has none."""
    if not is_apply(node, *_BRANCHING):
        return ()
    parts: tuple[Term, ...] = bare(node.parts[0]).parts if node.op == "floor" else node.parts
    variables = [x for x in walk(*parts) if isinstance(x, Variable)]
    if not variables or any(x.type.kind is not Kind.INTEGER for x in variables):
        return ()
    if any(is_apply(inner, "step", "E") or isinstance(inner, Over) for inner in walk(node)):
        return ()
    return parts


def _inequalities(statement: Statement) -> Iterator[tuple[Term, Term]]:
    """The lower and the upper side of each hypothesis that is an inequality."""
    for hypothesis in statement.hypotheses:
        comparison = bare(hypothesis.parts[0]) if is_apply(hypothesis, "all") else hypothesis
        if is_apply(comparison, "lt", "le"):
            yield bare(comparison.parts[0]), bare(comparison.parts[1])
        elif is_apply(comparison, "gt", "ge"):
            yield bare(comparison.parts[1]), bare(comparison.parts[0])


def _is_magnitude(term: Term) -> bool:
    """|x|, or the norm of a vector: an upper bound on it bounds each entry on both sides."""
    return is_apply(term, "abs") or (is_apply(term, "norm") and len(term.parts[0].shape) == 1)


class Space:
    """`fixed` integers have one value in a batch, `swept` ones take many in turn on the same run of the
    sequences, and each `free` variable has its own value in each lane.
    """

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        everything = statement.universals
        integers = _positional_integers(statement)
        shaping = [size for x in (*everything.values(), *statement.exists.values()) for size in x.shape]
        early = frozenset().union(*(term.free for term in (*shaping, *statement.sequences.values())))
        self.fixed = [name for name in integers if name in early]
        self.swept = [name for name in integers if name not in early]
        self.free = {name: x for name, x in everything.items() if name not in integers}
        self.sizes = [name for name in self.fixed if any(name in size.free for size in shaping)]
        self.equations = equations_in(statement.hypotheses)
        self._on_integers = _hypotheses_on(statement, integers)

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
            if not (parts := _branching_operands(node)):
                continue
            names = [name for name in (*self.fixed, *self.swept) if name in node.free]
            if not names and node.free.isdisjoint(self.free):
                names = self.swept or self.fixed
            found |= dict.fromkeys(self._large_constants(parts), names)
        return dict(sorted(found.items()))

    def _large_constants(self, parts: Iterable[Term]) -> Iterator[int]:
        """The magnitudes of the large constants among these terms and their operands."""
        for part in parts:
            for term in (part, *bare(part).parts):
                if term.free or term.type.kind not in (Kind.REAL, Kind.INTEGER):
                    continue
                if (value := self._number(term)) is not None and abs(value) > _NEAR:
                    yield int(abs(value))

    @cached_property
    def boxes(self) -> dict[str, tuple[float, float]]:
        """The bounds that sorts and hypotheses put on every entry of a variable."""
        sorts = {name: x.sort for name, x in self.free.items() if x.sort in _BOXED}
        lower = {name: 0.0 if sort in ("positive", "nonnegative") else -np.inf for name, sort in sorts.items()}
        upper = dict.fromkeys(sorts, np.inf)
        for low, high in _inequalities(self.statement):
            name = _entries_of(high)
            if name in sorts and (bound := self._number(low)) is not None:
                lower[name] = max(lower[name], bound)
            name = _entries_of(low.parts[0] if _is_magnitude(low) else low)
            if name in sorts and (bound := self._number(high)) is not None:
                upper[name] = min(upper[name], bound)
                if _is_magnitude(low):
                    lower[name] = max(lower[name], -bound)
        boxes = {name: (lower[name], upper[name]) for name in sorts if lower[name] < upper[name]}
        return {name: box for name, box in boxes.items() if np.isfinite(box).any()}

    def _number(self, term: Term) -> float | None:
        if term.shape or term.type.kind is Kind.INFINITE or self.statement.depends_on(term):
            return None
        with (floats := Floats()).active():
            value = Evaluator(floats, self.statement.sequences, {}).value(term)
        return float(value.data[0]) if value.fault is None and abs(value.data[0]) < 1e100 else None

    def _near_literals(self, name: str) -> set[int]:
        """The integers around each number that the claim mentions beside this variable."""
        mentions = [term for term in (*self.statement.hypotheses, self.statement.then) if name in term.free]
        if name in self.sizes:
            # Every array mentions its sizes, so only numbers that a size is compared with count.
            tests = (node for node in walk(*mentions) if is_apply(node, *COMPARISONS) and name in node.free)
            mentions = [test for test in tests if test.free.isdisjoint(self.free)]
        literals = {node.value for node in walk(*mentions) if isinstance(node, Number)}
        return {int(value) + shift for value in literals if 2 < value <= 20_000 for shift in (-1, 0, 1, 2)}

    def _values(self, name: str, ordinary: Iterable[int]) -> list[int]:
        """The values to try for an integer variable, smallest first."""
        sort = self.statement.universals[name].sort
        values = sorted({*ordinary, *self._near_literals(name)})
        if sort == "integer":
            return sorted({*values, *(-value for value in values)}, key=lambda value: (abs(value), value < 0))
        least = 1 if sort == "size" else 0
        return [value for value in values if value >= least]

    def admits(self, integers: Mapping[str, int]) -> bool:
        """Whether the hypotheses on these integers alone can hold."""
        with (floats := Floats()).active():
            evaluator = Evaluator(floats, self.statement.sequences, integers, Budget(_ADMITTING))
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
