"""Makes a witness small enough to check on paper. The kernel rechecks every step."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np
from flint import fmpq

from lemmata.numerics import Array, Evaluator, each, reals
from lemmata.theorems import ExactValue, Instance, Term, Variable, shape_of

from ...kernel import Finding, Outcome
from ..parametrisation import BUILDER, FAMILIES, to_value
from ..screen import FLOATS, margin_at
from ..space import Space
from ..state import Arena

_PLAIN = [fmpq(*pair) for pair in ((0, 1), (1, 1), (-1, 1), (2, 1), (-2, 1), (1, 2), (3, 1), (4, 1), (1, 4))]
_MOST_BY_ENTRY = 400  # in a larger array, changing a few entries only spoils its pattern
_MIRRORED = ("symmetric", "psd", "pd")


def _digits(x: fmpq) -> float:
    return math.log2(abs(int(x.p)) + 1) + 1.2 * math.log2(int(x.q)) + 0.25 * (x < 0)


def _clutter(value: ExactValue) -> float:
    if isinstance(value, Term):
        return 1000 + 4 * len(str(value))
    return _digits(fmpq(value)) if isinstance(value, int) else sum(map(_digits, value.flat))


def order(space: Space, instance: Instance) -> tuple[float, ...]:
    """The one order on witnesses: size, then steps, then digits."""
    steps = [name for name in (*space.fixed, *space.swept) if name not in space.sizes]
    totals = (sum(abs(_integer(instance[name])) for name in names) for names in (space.sizes, steps))
    return (*totals, round(sum(_clutter(instance[name]) for name in space.free), 6))


def is_cluttered(space: Space, instance: Instance) -> bool:
    """Whether a small instance has more than about two digits an entry."""
    entries = sum(math.prod(shape_of(instance[name])) for name in space.free)
    return entries <= 100 and order(space, instance)[-1] > 7 * entries


def _integer(value: ExactValue) -> int:
    assert isinstance(value, int)
    return value


def _near(x: fmpq, denominator: int) -> fmpq:
    near = Fraction(int(x.p), int(x.q)).limit_denominator(denominator)
    return fmpq(near.numerator, near.denominator)


def _inward(x: fmpq, denominator: int) -> fmpq:
    """Whole numbers stay, and the rest move towards 0, which takes a witness off the edge of a cone."""
    size = max(0, int((abs(x) * denominator - fmpq(1, 2)).floor()))
    return x if x.q == 1 else fmpq(size if x > 0 else -size, denominator)


def _multiple(x: fmpq, unit: fmpq) -> fmpq:
    return unit * (x / unit + fmpq(1, 2)).floor()


def _rescaled(x: fmpq, unit: fmpq) -> fmpq:
    return _multiple(x, unit) / unit


def _significant(x: fmpq, digits: int) -> fmpq:
    if not x:
        return x
    unit = fmpq(10) ** (math.floor(math.log10(abs(int(x.p))) - math.log10(int(x.q))) + 1 - digits)
    return _multiple(x, unit)


def _map(function: Callable[[fmpq], fmpq], x: Array) -> Array:
    return each(function, x[..., None])[..., 0]


def _entries(value: ExactValue) -> Array:
    """As exact reals. Call it inside the builder's arithmetic."""
    evaluator = Evaluator(BUILDER, {}, {})
    return evaluator.value(value).data[..., 0] if isinstance(value, Term) else np.asarray(value)


class Shrinker:
    def __init__(self, arena: Arena, finding: Finding) -> None:
        self.arena, self.space, self.best = arena, arena.space, finding
        self._rungs = sorted({0, 0 if arena.has_limits else 1, finding.rung})
        self._allowance = max(arena.effort.work / 6, 1e9)
        self._tried: set[str] = set()
        # Where the kernel is slow and floats see the failure too, they weed out candidates for it.
        self._weeding = finding.work > 2e6 and not arena.needs_kernel and self._margin(finding.instance) < 0

    def shrink_sizes(self) -> Finding:
        self._make(self._smaller)
        return self.best

    def shrink(self) -> Finding:
        while self._allowance > 1e7:
            before = self.best
            for moves in (self._smaller, self._earlier, self._rounder, self._plainer):
                self._make(moves)
            if self.best is before:
                break
        return self.best

    def _make(self, moves: Callable[[], Iterator[tuple[str, Instance]]]) -> None:
        """No kind of move may take more than half of the work that is left."""
        start = self.arena.work
        for name, candidate in moves():
            self._try(name, candidate)
            if self.arena.work - start > self._allowance / 2:
                break
        self._allowance -= self.arena.work - start

    def _margin(self, instance: Instance) -> float:
        margin = margin_at(self.space.statement, instance, FLOATS, self.arena.budget.share(self._allowance))
        self.arena.budget.spend(100_000)
        return margin

    def _try(self, name: str, candidate: Instance, repair: bool = True) -> None:
        key = repr([(value.tolist() if isinstance(value, np.ndarray) else value) for value in candidate.values()])
        self.arena.budget.spend(50_000 + 1000 * len(key))
        if key in self._tried or order(self.space, candidate) >= order(self.space, self.best.instance):
            return
        self._tried.add(key)
        if self._weeding and (margin := self._margin(candidate)) > 1e-7:
            outside = margin >= 2
        else:
            finding = self.arena.referee.examine(candidate, self._rungs)
            outside = finding.outcome is Outcome.OUTSIDE
            if finding.outcome in (self.best.outcome, Outcome.VIOLATED):
                self.best = finding
        if outside and repair and self.space.equations and (mended := self.arena.solver().solve(candidate, keep=name)):
            self._try(name, mended, repair=False)

    def _smaller(self) -> Iterator[tuple[str, Instance]]:
        """Drops indices of one size from every array: the last half, the last quarter, ..., then each one."""
        for size in self.space.sizes:
            length = _integer(self.best.instance[size])
            cuts = [range(length - (length >> shift), length) for shift in range(1, length.bit_length())]
            for cut in (*cuts, *(range(i, i + 1) for i in reversed(range(min(length, 12))))):
                while cut and cut.start < _integer(self.best.instance[size]) > len(cut):
                    before = self.best
                    yield from (("", candidate) for candidate in self._without(size, cut))
                    if self.best is before:
                        break
                    cut = range(max(0, cut.start - len(cut)), cut.start)

    def _normalised(self, name: str, entries: Array) -> ExactValue | None:
        """Any change takes a vector off the sphere or the simplex, so it is scaled back."""
        if (sort := self.space.free[name].sort) in ("unit", "simplex"):
            with BUILDER.active():
                return to_value(FAMILIES[sort](entries[..., None])[..., 0])
        return to_value(entries)

    def _without(self, size: str, cut: range) -> Iterator[Instance]:
        old = self.best.instance
        fixed = {name: _integer(old[name]) for name in self.space.fixed} | {size: _integer(old[size]) - len(cut)}
        if (shapes := self.space.shapes(fixed)) is None:
            return
        instance: Instance = {**old, **fixed}
        with BUILDER.active():
            for name, shape in shapes.items():
                if shape != shape_of(old[name]):
                    entries = _entries(old[name])
                    for axis, length in enumerate(shape):
                        surplus = entries.shape[axis] - length
                        start = min(cut.start, length)
                        entries = np.delete(entries, range(start, start + surplus), axis)
                    if entries.shape != shape or (value := self._normalised(name, entries)) is None:
                        return
                    instance[name] = value
        yield instance
        # An index into the arrays moves with them.
        for name in self.space.swept:
            if _integer(old[name]) >= cut.stop:
                yield instance | {name: _integer(old[name]) - len(cut)}

    def _earlier(self) -> Iterator[tuple[str, Instance]]:
        for name, value in self.best.instance.items():
            if isinstance(value, int) and name not in self.space.sizes:
                yield from ((name, self.best.instance | {name: small}) for small in (0, 1, -1, 2, 3, -value))
                for shift in range(1, value.bit_length() + 1):
                    now = _integer(self.best.instance[name])
                    yield (
                        name,
                        self.best.instance | {name: now - max(1, max(value, -value) >> shift) * (1 if now > 0 else -1)},
                    )

    def _arrays(self) -> Iterator[tuple[str, Variable]]:
        return ((name, x) for name, x in self.space.free.items() if not isinstance(self.best.instance[name], int))

    def _rational(self, name: str) -> Array:
        with BUILDER.active():
            return _map(
                lambda x: _near(reals.upper(x), 10**30) if not isinstance(x, fmpq) else x,
                _entries(self.best.instance[name]),
            )

    def _rounder(self) -> Iterator[tuple[str, Instance]]:
        """Rounds all variables at once, then each one, as it is or rescaled."""
        names = [name for name, _ in self._arrays()]
        for group in (names, *([name] for name in names if names[1:])):
            values = {name: self._rational(name) for name in group}
            sizes = [abs(entry) for x in values.values() for entry in x.flat if entry]
            if not sizes:
                continue
            roundings: list[Callable[[fmpq], fmpq]] = [lambda x: fmpq((x > 0) - (x < 0))]
            for top in (1, 2, 3, 5, 10, 30, 100, 1000, 10**4, 10**6):
                roundings += [partial(_rescaled, unit=max(sizes) / top), partial(_near, denominator=top)]
                roundings += [partial(_significant, digits=len(str(top))), partial(_inward, denominator=top)]
            roundings += [partial(_significant, digits=digits) for digits in (9, 12)]
            roundings += [lambda x: -x, lambda x: abs(x), lambda x: x * 2, lambda x: x / 2]
            for rounding in roundings:
                rounded = ((name, self._normalised(name, _map(rounding, x))) for name, x in values.items())
                yield group[0], self.best.instance | {name: x for name, x in rounded if x is not None}

    def _plainer(self) -> Iterator[tuple[str, Instance]]:
        for name, x in self._arrays():
            if math.prod(shape_of(self.best.instance[name])) > _MOST_BY_ENTRY:
                continue
            for place in np.ndindex(*shape_of(self.best.instance[name])):
                if x.sort in _MIRRORED and place[0] > place[1]:
                    continue
                entry: fmpq = self._rational(name).item(place)
                nearby = (_near(entry, top) for top in (1, 2, 3, 4, 5, 8, 10, 20, 50, 100, 1000, 10**4, 10**6))
                outward = (
                    fmpq(entry.floor()),
                    fmpq(entry.ceil()),
                    _significant(entry, 1),
                    _significant(entry, 2),
                    entry / 2,
                    entry * 2,
                )
                for value in sorted({*_PLAIN, *nearby, *outward, -entry}, key=lambda v: (_digits(v), v)):
                    entries = self._rational(name).copy()
                    if _digits(value) >= _digits(entries.item(place)):
                        break
                    entries[place] = value
                    if x.sort in _MIRRORED:
                        entries[place[::-1]] = value
                    yield name, self.best.instance | {name: entries}
