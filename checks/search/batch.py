"""A batch of instances in floats, any one of which can be had exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lemmata.numerics import Array
from lemmata.theorems import Instance, Kind

from .families import BUILDER, FAMILIES, rationalised, to_value
from .space import Integers, Space


@dataclass(frozen=True)
class Pinned:
    """Exact values that some variables take, since no float would do: lane i has `points[which[i]]`."""

    points: Sequence[Instance]
    floats: dict[str, Array]
    which: Array


@dataclass(frozen=True)
class Batch:
    space: Space = field(repr=False)
    fixed: Integers
    families: dict[str, str]
    parameters: dict[str, Array]
    pinned: Pinned | None = None

    @property
    def lanes(self) -> int:
        return (
            len(self.pinned.which) if self.pinned else max((x.shape[-1] for x in self.parameters.values()), default=1)
        )

    def values(self) -> dict[str, Array]:
        with np.errstate(all="ignore"):
            built = {name: FAMILIES[self.families[name]](x) for name, x in self.parameters.items()}
        return built | (
            {name: x[..., self.pinned.which] for name, x in self.pinned.floats.items()} if self.pinned else {}
        )

    def select(self, lanes: Array) -> Batch:
        pinned = self.pinned and replace(self.pinned, which=self.pinned.which[lanes])
        return replace(
            self, parameters={name: x.take(lanes, axis=-1) for name, x in self.parameters.items()}, pinned=pinned
        )

    def join(self, other: Batch) -> Batch:
        """Both have the same integers, families and pinned points."""
        parameters = {name: np.concatenate([x, other.parameters[name]], axis=-1) for name, x in self.parameters.items()}
        pinned = (
            self.pinned
            and other.pinned
            and replace(self.pinned, which=np.concatenate([self.pinned.which, other.pinned.which]))
        )
        return replace(self, parameters=parameters, pinned=pinned)

    def instance(self, lane: int, swept: Integers) -> Instance | None:
        values: Instance = {
            **self.fixed,
            **swept,
            **(self.pinned.points[self.pinned.which[lane]] if self.pinned else {}),
        }
        with BUILDER.active():
            for name, x in self.parameters.items():
                if not np.isfinite(x[..., lane]).all():
                    return None
                entries = FAMILIES[self.families[name]](rationalised(x[..., lane : lane + 1]))[..., 0]
                value = int(entries.item().p) if self.space.free[name].type.kind is Kind.INTEGER else to_value(entries)
                if value is None:
                    return None
                values[name] = value
        return {name: values[name] for name in self.space.statement.universals}

    def clutter(self) -> Array:
        """For each lane, roughly how many digits it takes to write down."""
        total = np.zeros(self.lanes)
        for x in self.values().values():
            with np.errstate(all="ignore"):
                halvings = sum((x * 2**bits % 1 != 0).astype(float) for bits in (0, 1, 2, 3, 4, 6, 8, 12, 20))
                digits = np.log2(1 + abs(x)) + 1.5 * halvings + 0.3 * (x < 0)
            total += digits.reshape(-1, digits.shape[-1]).sum(axis=0)
        return total
