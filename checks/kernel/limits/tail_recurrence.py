"""Reads a recurrence as it stands for all large t, at one instance.

The limit rules need to know how far back a step looks, and whether it depends on t. Spelling hides both:
max(0, t - J) is just t - J in the end, and a sum over the whole past is one more sequence. So is a
power such as β**t, if that is asked for; and t % n may be read as a constant, once in every n steps.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sympy.core.symbol import Str

from lemmata.numerics import Array, Evaluator, UndecidedError, Value
from lemmata.theorems import (
    COMPARISONS,
    ClaimError,
    Kind,
    Over,
    Term,
    Variable,
    bare,
    is_apply,
    number,
    reference,
    step,
    substitute,
    variable,
)

# In a rewritten step, a term whose index moves with t belongs to the sequence MOVING + name.
MOVING = "@"
# The number of steps since the one at which a rewritten step is evaluated.
ELAPSED = variable("#elapsed", "real")


def sound(value: Value) -> Array:
    """The data of a value that has no fault, without its lane."""
    if value.fault is not None:
        raise UndecidedError("a later term of a sequence may have no value")
    return value.data[..., 0]


@dataclass(frozen=True)
class Line:
    """slope·t + c, where c lies in [low, high] and does not change as t and the ranges around it shift by a period."""

    slope: int
    low: int
    high: int

    def __add__(self, other: Line) -> Line:
        return Line(self.slope + other.slope, self.low + other.low, self.high + other.high)

    @property
    def is_constant(self) -> bool:
        return self.slope == 0 and self.low == self.high

    def times(self, factor: int) -> Line:
        return Line(self.slope * factor, *sorted((self.low * factor, self.high * factor)))


Bound = Mapping[str, Line]


class Eventual:
    """For every t >= `since` and T >= `since` that differ by a multiple of `period`, term t + 1 of each sequence
    in `steps` is its rewritten step, evaluated at T with ELAPSED = t − T, and with term T + i of a moving sequence
    read as term t + i. The period is 1 unless `periodic` is asked for.
    """

    def __init__(self, evaluator: Evaluator, name: str, *, with_powers: bool = False, periodic: bool = False) -> None:
        self.evaluator, self._with_powers, self._periodic = evaluator, with_powers, periodic
        self.powers: dict[str, Term] = {}  # term k of each of these added sequences is its base to the k
        self.steps: dict[str, Term] = {}
        self.since, self.period = 0, 1
        self.memory = 0  # no step looks further back than t − memory
        self.timed = False  # some step uses ELAPSED
        self.cyclic = False  # some remainder was read as a constant
        self._sums: dict[str, Over] = {}
        self._done: dict[tuple[Term, tuple[tuple[str, Line], ...]], Term] = {}
        self._waiting = {name: evaluator.sequences[name].next}
        while self._waiting:
            name, following = self._waiting.popitem()
            self.steps[name] = following
            if name in evaluator.sequences:
                self.since = max(self.since, len(evaluator.sequences[name].start))
            try:
                self.steps[name] = self._rewrite(following, {"t": Line(1, 0, 0)})
            except ClaimError:
                raise UndecidedError("a recurrence uses its step as a size or an index") from None
        self.since = max(self.since, self.memory)

    def term(self, name: str, k: int) -> Value:
        """The true term k of a sequence in `steps`."""
        if name in self.powers:
            return self.evaluator.value(self.powers[name] ** number(k))
        if name not in self._sums:
            return self.evaluator.term_of(name, k)
        total = self._sums[name]
        return self.evaluator.value(total.with_parts([total.index, total.start, number(k), total.body]))

    @property
    def places(self) -> list[tuple[str, int]]:
        """The terms that make up the state, by name and lag."""
        return [(name, -back) for name in self.steps for back in range(self.memory + 1)]

    def state(self, k: int) -> Array:
        """The true state at step k. Unless `timed`, it and k % period determine all later ones."""
        return np.concatenate([sound(self.term(name, k + lag)).ravel() for name, lag in self.places])

    def _line(self, term: Term, bound: Bound) -> Line | None:
        """An integer as a line in t, from step `since` on. None if it is not seen to be one."""
        term = bare(term)
        if term.type.kind is not Kind.INTEGER:
            return None
        if term.free.isdisjoint(bound):
            (value,), fault = self.evaluator.integers((term,), self.evaluator.root)
            return Line(0, value, value) if fault is None else None
        if isinstance(term, Variable):
            return bound[term.name]
        is_remainder = self._periodic and is_apply(term, "mod")
        if not (is_remainder or is_apply(term, "add", "sub", "neg", "mul", "min", "max")):
            return None
        found = [self._line(part, bound) for part in term.parts]
        lines = [line for line in found if line is not None]
        if len(lines) < len(found):
            return None
        match term.op:
            case "add":
                return lines[0] + lines[1]
            case "sub":
                return lines[0] + lines[1].times(-1)
            case "neg":
                return lines[0].times(-1)
            case "mul":
                factor, other = sorted(lines, key=lambda line: (abs(line.slope), line.high - line.low))
                return other.times(factor.low) if factor.is_constant else None
            case "mod":
                return self._remainder(*lines)
        return self._extremum(term.op, lines)

    def _extremum(self, op: str, lines: list[Line]) -> Line:
        """In the end a minimum is among the lines of the least slope, and a maximum among those of the greatest."""
        pick = min if op == "min" else max
        leaders = [line for line in lines if line.slope == pick(other.slope for other in lines)]
        for line in lines:
            for leader in leaders:
                self._wait_for_order(leader, line)
        return Line(leaders[0].slope, pick(x.low for x in leaders), pick(x.high for x in leaders))

    def _remainder(self, dividend: Line, divisor: Line) -> Line | None:
        if not divisor.is_constant or divisor.low < 1:
            return None
        self.cyclic = True
        self.period = math.lcm(self.period, divisor.low // math.gcd(dividend.slope, divisor.low))
        return Line(0, 0, divisor.low - 1)

    def _wait_for_order(self, left: Line, right: Line) -> None:
        """From `since` on, lines of different slopes no longer meet."""
        gap = left + right.times(-1)
        if gap.slope:
            self.since = max(self.since, max(abs(gap.low), abs(gap.high)) // abs(gap.slope) + 1)

    def _rewrite(self, term: Term, bound: Bound) -> Term:
        term = bare(term)
        if term.free.isdisjoint(bound):
            return term
        key = (term, tuple(bound.items()))
        if key not in self._done:
            self._done[key] = self._rewritten(term, bound)
        return self._done[key]

    def _rewritten(self, term: Term, bound: Bound) -> Term:
        if (line := self._line(term, bound)) is not None:
            self.timed |= bool(line.slope)
            return term + line.slope * ELAPSED if line.slope else term
        if is_apply(term, *COMPARISONS):
            left, right = (self._line(side, bound) for side in term.parts)
            if left is not None and right is not None:
                self._wait_for_order(left, right)
                return term
        if is_apply(term, "step"):
            return self._moving(bare(term.parts[0]).name, term, term.parts[1], bound)
        if isinstance(term, Over):
            return self._range(term, bound)
        if self._with_powers and is_apply(term, "pow") and not term.shape and term.parts[0].free.isdisjoint(bound):
            exponent = self._line(term.parts[1], bound)
            if exponent is not None and exponent.slope == 1:
                return self._power(term, bound)
        return term.with_parts(self._rewrite(part, bound) for part in term.parts)

    def _power(self, term: Term, bound: Bound) -> Term:
        """`since` is at least `memory`, so the exponent is never negative from there on."""
        base, exponent = bare(term.parts[0]), term.parts[1]
        name = next((name for name, known in self.powers.items() if known is base), f"#power{len(self.powers)}")
        if name not in self.powers:
            self.powers[name] = base
            self._waiting[name] = base * reference(name, term)[step()]
        return self._moving(name, term, exponent, bound)

    def _moving(self, name: str, term: Term, index: Term, bound: Bound) -> Term:
        line = self._line(index, bound)
        if line is None or line.slope not in (0, 1):
            raise UndecidedError("a recurrence looks back by a varying number of steps")
        if line.slope == 0:
            return term
        if name not in self.steps and name in self.evaluator.sequences:
            self._waiting[name] = self.evaluator.sequences[name].next
        self.memory = max(self.memory, -line.low)
        return reference(MOVING + name, term)[index]

    def _range(self, term: Over, bound: Bound) -> Term:
        start, stop = self._line(term.start, bound), self._line(term.stop, bound)
        if start is None or stop is None:
            raise UndecidedError("a range in a recurrence does not move with the step")
        if start.slope == stop.slope:
            inner = {**bound, term.index.name: Line(start.slope, start.low, max(start.low, stop.high - 1))}
            return term.with_parts([*term.parts[:3], self._rewrite(term.body, inner)])
        outer = sorted((term.body.free - {term.index.name}) & bound.keys())
        moves = any(bound[name].slope for name in outer) or not term.start.free.isdisjoint(bound)
        if term.op != "sum" or stop.slope != 1 or moves:
            raise UndecidedError("a recurrence depends on its whole past, other than through a sum")
        if outer:
            # A sum for each i in a fixed range is entry i of one sum of arrays.
            i, line = variable(outer[0], "index"), bound[outer[0]]
            entries = Over(Str("array"), i, number(line.low), number(line.high + 1), term.body)
            return self._rewrite(term.with_parts([*term.parts[:3], entries])[i - line.low], bound)
        # The sum up to m is a sequence in m, whose step adds the body once m has passed the start.
        total = term.with_parts([term.index, term.start, term.start, term.body])
        assert isinstance(total, Over)
        name = next((name for name, known in self._sums.items() if known is total), f"#sum{len(self._sums)}")
        if name not in self._sums:
            self._sums[name] = total
            self._waiting[name] = reference(name, term)[step()] + substitute(term.body, {term.index.name: step()})
            self.since = max(self.since, start.high)
        return self._moving(name, term, term.stop, bound)
