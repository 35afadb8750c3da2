"""Sorts a statement's variables by how the search varies them, and lists the sizes and steps to try."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from lemmata.numerics import FALSE, NO_VALUE, Evaluator, Floats, faults_of
from lemmata.theorems import MAX_ENTRIES, Kind, Number, Over, Statement, Term, Variable, constant, is_apply, walk

Integers = dict[str, int]


def _positions(term: Term) -> tuple[Term, ...]:
    """The operands of a term that must be the same integer across a batch."""
    if isinstance(term, Over):
        return term.start, term.stop
    if isinstance(term, Variable) or is_apply(term, "zeros", "ones", "eye"):
        return term.parts
    return term.parts[1:] if is_apply(term, "index", "step", "mpow", "root") else ()


class Space:
    """`fixed` integers have one value in a batch, `swept` ones take many in turn on the same run of the
    sequences, and each `free` variable has its own value in each lane.
    """

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        everything = statement.universals
        positions = {name for term in statement.terms for part in _positions(term) for name in part.free}
        integers = [name for name, x in everything.items() if x.type.kind is Kind.INTEGER and name in positions]
        shaping = [size for x in (*everything.values(), *statement.exists.values()) for size in x.shape]
        early = frozenset().union(*(term.free for term in (*shaping, *statement.sequences.values())))
        self.fixed = [name for name in integers if name in early]
        self.swept = [name for name in integers if name not in early]
        self.free = {name: x for name, x in everything.items() if name not in integers}
        self.sizes = [name for name in self.fixed if any(name in size.free for size in shaping)]
        on_integers = [h for h in statement.hypotheses if statement.depends_on(h) <= set(integers)]
        self._on_integers = [
            h for h in on_integers if not any(is_apply(node, "limit", "converges") for node in walk(h))
        ]
        self.hypotheses = [h for h in statement.hypotheses if h not in self._on_integers]

    @cached_property
    def constants(self) -> list[float]:
        """The numbers that the claim mentions. Its edge cases are often at one of them."""
        found = (constant(term) for term in self.statement.terms if isinstance(term, Number) or is_apply(term, "div"))
        return sorted({float(value) for value in found if value and 1e-300 < abs(value) < 1e300})

    def _values(self, name: str, ordinary: Iterable[int]) -> list[int]:
        sort = self.statement.universals[name].sort
        mentions = [term for term in (*self.statement.hypotheses, self.statement.then) if name in term.free]
        literals = {node.value for node in walk(*mentions) if isinstance(node, Number)}
        near = {int(value) + shift for value in literals if 2 < value <= 20_000 for shift in (-1, 0, 1, 2)}
        values = sorted({*ordinary, *near})
        if sort == "integer":
            return sorted({*values, *(-value for value in values)}, key=lambda value: (abs(value), value < 0))
        return [value for value in values if value >= (sort == "size")]

    def admits(self, integers: Mapping[str, int]) -> bool:
        """Whether the hypotheses on these integers alone can hold."""
        with (floats := Floats()).active():
            evaluator = Evaluator(floats, self.statement.sequences, integers)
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
