"""Draws parameters, fresh or near good ones. Bounds break at special points, so few draws are Gaussian."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from lemmata.numerics import Array
from lemmata.theorems import Kind

from .batch import Batch, Pinned
from .parametrisation import narrower
from .retraction import Plan, find_plans
from .space import Integers, Space

Shape = tuple[int, ...]
_SMALL = [1, 1, 1, 2, 2, 3, 4, 1 / 2, 1 / 2, 1 / 4, 1 / 4, 1 / 8, 3 / 2, 3 / 4, 1 / 16]


@dataclass
class Sampler:
    space: Space
    rng: np.random.Generator
    _plans: dict[tuple[int, ...], list[Plan]] = field(default_factory=dict)

    def _signs(self, shape: Shape) -> Array:
        return self.rng.integers(0, 2, shape) * 2.0 - 1

    def _integers(self, top: int, bottom: int | None = None) -> Callable[[Shape], Array]:
        return lambda shape: self.rng.integers(-top if bottom is None else bottom, top + 1, shape).astype(float)

    def _small(self, shape: Shape) -> Array:
        values = self.rng.choice(_SMALL, shape)
        return np.where(self.rng.random(shape) < 0.25, -values, values)

    def _gaussian(self, shape: Shape) -> Array:
        return self.rng.standard_normal(shape)

    def _scales(self, shape: Shape, spread: float) -> Array:
        exponents: Array = np.rint(self._gaussian(shape) * spread)
        return np.asarray(np.exp2(exponents))

    def _constants(self, shape: Shape) -> Array:
        values = self.rng.choice([0.0, 1.0, *self.space.constants], shape) * self._signs(shape)
        nudge = self._signs(shape) * 10.0 ** -self.rng.integers(1, 9, shape) * (self.rng.random(shape) < 0.5)
        result: Array = values + nudge * np.where(values == 0, 1, values)
        return result

    def _nearly_equal(self, shape: Shape) -> Array:
        result: Array = 1 + self._gaussian(shape) * 10.0 ** -self.rng.integers(1, 6, shape[-1])
        return result

    def _sparse(self, shape: Shape) -> Array:
        return self._gaussian(shape) * (self.rng.random(shape) < self.rng.random(shape[-1]))

    def _low_rank(self, shape: Shape) -> Array:
        """A product of small integer factors, so that the rank is exact."""
        inner = max(1, min(shape[:2]) - 1)
        left, right = self._integers(2)((shape[0], inner, shape[2])), self._integers(2)((inner, *shape[1:]))
        kept = np.arange(inner)[:, None] <= self.rng.integers(0, inner, shape[2])
        result: Array = np.einsum("ik...,kj...->ij...", left * kept, right)
        return result

    def _banded(self, shape: Shape) -> Array:
        """Constant along each diagonal, and 0 outside a band: shifts, Jordan blocks, differences, triangles."""
        rows, columns, lanes = shape
        offsets = np.arange(1 - rows, columns)[:, None]
        low, high = (self.rng.choice([0, 0, 1, 1, 2, rows + columns], lanes) for _ in range(2))
        diagonals = np.choose(
            self.rng.integers(0, 4, lanes),
            [
                self._small((len(offsets), lanes)),
                self._gaussian((len(offsets), lanes)),
                self._small((lanes,)) * np.ones(offsets.shape),
                np.sign(offsets) / np.maximum(abs(offsets), 1.0),
            ],
        )
        result: Array = (diagonals * ((-low <= offsets) & (offsets <= high)))[
            np.arange(columns) - np.arange(rows)[:, None] + rows - 1
        ]
        return result

    def _profile(self, shape: Shape) -> Array:
        """Power laws, geometric decay, short periods, waves and steps, forwards or backwards."""
        places, lanes = np.arange(shape[0], dtype=float)[:, None], shape[1]
        places = np.where(self.rng.random(lanes) < 0.25, places[::-1], places)
        power = (places + 1) ** self.rng.choice([-2, -1, -0.75, -0.6, -0.5, -0.5, -0.4, -0.25, 0.5, 1], lanes)
        geometric = self.rng.choice([0.03, 0.1, 0.25, 0.5, 0.5, 0.75, 0.9, 0.9, 0.99, -0.5, -1], lanes) ** places
        # A recurrence is most strained by an input that decays at one of its own rates, or at a ratio of two.
        first, second = self.rng.choice([1.0, *(c for c in self.space.constants if 0 < c < 2)], (2, lanes))
        own = np.where(self.rng.random(lanes) < 0.5, first, first / second ** self.rng.choice([0.5, 1], lanes))
        geometric = np.where(self.rng.random(lanes) < 0.3, np.minimum(own, 1 / own) ** places, geometric)
        cycle = self._integers(3)((4, lanes))
        periodic = np.take_along_axis(cycle, (places % self.rng.integers(2, 5, lanes)).astype(int), axis=0)
        angles = np.pi * self.rng.choice([0.5, 1, 2, shape[0]], lanes) * (places + 1) / (shape[0] + 1)
        # One value up to some place, and another after it.
        cut = self.rng.choice([1, 1, 2, shape[0] // 2], lanes)
        stepped = np.where(places < cut, 1, self._small((lanes,)) * self.rng.choice([0, 1, 1 / shape[0]], lanes))
        kinds = self.rng.choice([0, 0, 0, 1, 1, 2, 2, 3, 4], lanes)
        return np.choose(kinds, [power, geometric, periodic, np.sin(angles), stepped])

    def _styles(self, rank: int, simple: bool) -> list[Callable[[Shape], Array]]:
        plain: list[Callable[[Shape], Array]] = [self._small, self._small, self._integers(2)]
        if rank:
            plain = [self._integers(1), self._signs, self._integers(2), self._integers(3), np.ones]
            plain += [self._integers(1, 0), self._integers(2, 0)]
        if simple:
            return plain
        rich: list[Callable[[Shape], Array]] = [
            *(self._gaussian, self._gaussian, self.rng.random, self._integers(9), self._constants),
            lambda shape: self._gaussian(shape) * self._scales(shape, 3),
        ]
        if rank == 0:
            return [*plain[1:], *rich, self.rng.random, lambda shape: self._gaussian(shape) * self._scales(shape, 12)]
        shaped = [self._profile] if rank == 1 else [self._low_rank, self._banded]
        return [*plain[:3], *rich, self._sparse, self._nearly_equal, *shaped]

    def _draw(self, name: str, shape: Shape, lanes: int, simple: bool) -> Array:
        styles = self._styles(len(shape), simple)
        counts = self.rng.multinomial(lanes, np.full(len(styles), 1 / len(styles)))
        x = np.concatenate([style((*shape, int(count))) for style, count in zip(styles, counts, strict=True)], axis=-1)
        if not simple and len(shape) == 2:
            # Few columns, which as a factor give a low rank; or columns on falling scales.
            columns = np.arange(shape[1])[:, None]
            ratio = self.rng.choice([1, 1, 1, 1, 1, 1, 0.3, 0.03], lanes)
            x *= ratio**columns * (columns < self.rng.choice([1, 2, 2, 3, *[shape[1]] * 20], lanes))
        if not simple and shape:
            x *= np.where(self.rng.random(lanes) < 0.3, self._scales((lanes,), 3), 1)
        if not simple and self.space.free[name].type.kind is Kind.INTEGER:
            x = np.rint(x * np.exp2(self.rng.integers(0, 11, lanes)))
        return self._boxed(name, x.take(self.rng.permutation(lanes), axis=-1), simple)

    def _boxed(self, name: str, x: Array, simple: bool) -> Array:
        """Folds entries into the bounds on a variable, and puts some on or just inside an edge."""
        if name not in self.space.boxes:
            return x
        low, high = self.space.boxes[name]
        width = high - low if np.isfinite(high - low) else 1.0
        inside = abs(x) % 1 * width if np.isfinite(high - low) else abs(x)
        if not simple:
            edge = self.rng.random(x.shape) < self.rng.choice([0, 0, 0, 0.2, 0.5, 1], x.shape[-1])
            gap = width * 10.0 ** -self.rng.integers(1, 7, x.shape[-1]) * (self.rng.random(x.shape[-1]) < 0.6)
            ends = [end for end in (low + gap, high - gap) if np.isfinite(end).all()]
            x = np.where(edge, np.where(self.rng.random(x.shape) < 0.5, ends[0], ends[-1]), x)
        return np.where((low <= x) & (x <= high), x, low + inside if np.isfinite(low) else high - inside)

    def families(self, fixed: Integers, *, narrow: bool) -> dict[str, str]:
        shapes = self.space.shapes(fixed) or {}
        chosen = {name: x.sort for name, x in self.space.free.items()}
        place = self.rng.random()
        if not narrow:
            return chosen
        for name, x in self.space.free.items():
            if (options := narrower(x, shapes[name])) and self.rng.random() < 0.75:
                # Variables of one sort mostly get the same family.
                chosen[name] = options[int((place if self.rng.random() < 0.7 else self.rng.random()) * len(options))]
        return chosen

    def plans(self, fixed: Integers) -> list[Plan]:
        """Ways to meet the equations among the hypotheses at these sizes."""
        key, space = tuple(fixed.values()), self.space
        if space.equations and key not in self._plans:
            shapes = space.shapes(fixed) or {}
            general = {
                name: self._boxed(name, self._gaussian((*shape, 48)) / 2, True) for name, shape in shapes.items()
            }
            values = Batch(space, fixed, self.families(fixed, narrow=False), general).values
            self._plans[key] = find_plans(space.statement, list(space.equations.values()), values | fixed)
        return self._plans.get(key, [])

    def fresh(
        self,
        fixed: Integers,
        families: dict[str, str],
        lanes: int,
        *,
        simple: bool = False,
        pinned: Pinned | None = None,
    ) -> Batch:
        """A batch of new random instances. A pinned variable takes its value from one of the pinned points."""
        shapes = self.space.shapes(fixed) or {}
        parameters: dict[str, Array] = {}
        for name, shape in shapes.items():
            if pinned is None or name not in pinned.floats:
                x = self._draw(name, shape, lanes, simple)
                twins = [other for other in parameters.values() if other.shape == x.shape]
                if twins and not simple:
                    # Equal and nearly equal pairs.
                    gap = 10.0 ** -self.rng.integers(1, 5, lanes) * (self.rng.random(lanes) < 0.7)
                    x = np.where(self.rng.random(lanes) < 0.12, twins[self.rng.integers(len(twins))] + gap * x, x)
                parameters[name] = x
        pinned = pinned and replace(pinned, which=self.rng.integers(0, len(pinned.points), lanes))
        plans = self.plans(fixed) if pinned is None else []
        return Batch(
            self.space, fixed, families, parameters, pinned, plans[self.rng.integers(len(plans))] if plans else ()
        )

    def stretched(self, parents: Batch, fixed: Integers) -> Batch:
        """Good instances at a larger size: stretched, repeated as a whole, or padded at either end."""
        shapes, parameters = self.space.shapes(fixed) or {}, {}
        for name, x in parents.parameters.items():
            copies = []
            for way in range(4):
                copy = x
                for axis, (old, new) in enumerate(zip(x.shape, shapes[name], strict=False)):
                    places = np.arange(new)
                    chosen = (places * old // new, places % old, places, places + old - new)[way]
                    copy = copy.take(chosen, axis, mode="clip")
                copies.append(copy)
            parameters[name] = np.concatenate(copies, axis=-1)
        return replace(parents, fixed=fixed, parameters=parameters, plan=next(iter(self.plans(fixed)), ()))

    def offspring(self, parents: Batch, lanes: int) -> Batch:
        """Copies of the parents, each changed a little. A variable that is left alone keeps its ties."""
        children = parents.select((self.rng.random(lanes) ** 2 * parents.lanes).astype(int))
        count, changed = len(children.parameters), {}
        chosen = self.rng.integers(0, max(count, 1), lanes)
        reach = 10.0 ** (0.3 - 6 * self.rng.random(lanes) ** 2)
        for position, (name, x) in enumerate(children.parameters.items()):
            largest: Array = abs(x).reshape(-1, lanes).max(axis=0)
            size: Array = np.where(largest > 0, largest, 1)
            noise: Array = self._gaussian(x.shape) * reach
            few: Array = self.rng.random(x.shape) < 1.5 * lanes / x.size
            with np.errstate(all="ignore"):
                moves: list[Array] = [
                    x + noise * size,
                    x * np.exp(noise),
                    x + few * noise * size,
                    x * self._scales((lanes,), 1.5),
                    np.where(few, self._draw(name, x.shape[:-1], lanes, False), x),
                    np.rint(x * (grid := self.rng.choice([1, 2, 4, 10, 100], lanes))) / grid,
                ]
            moved = np.choose(self.rng.choice(len(moves), lanes, p=[0.25, 0.2, 0.15, 0.15, 0.15, 0.1]), moves)
            touched = (chosen == position) | (self.rng.random(lanes) < 0.4)
            if name in self.space.boxes:
                moved = np.clip(moved, *self.space.boxes[name])
            changed[name] = np.where(touched & (abs(moved) < 1e100), moved, x)
        return replace(children, parameters=changed)
