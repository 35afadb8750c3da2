"""A batch of instances in floats, any one of which can be had exactly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lemmata.numerics import Arithmetic, Array, Floats
from lemmata.theorems import ExactValue, Instance, Kind, Term

from .parametrisation import BUILDER, FAMILIES, rationalised, to_value
from .retraction import Plan, retract, sorts_at_risk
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
    plan: Plan = ()

    @property
    def lanes(self) -> int:
        return (
            len(self.pinned.which) if self.pinned else max((x.shape[-1] for x in self.parameters.values()), default=1)
        )

    @property
    def hypotheses(self) -> tuple[Term, ...]:
        return (*sorts_at_risk(self.plan, self.space.statement), *self.space.statement.hypotheses)

    def build(self, parameters: dict[str, Any], arithmetic: Arithmetic) -> dict[str, Any]:
        """The variables that these parameters stand for. Call it inside the arithmetic."""
        values = {name: FAMILIES[self.families[name]](x) for name, x in parameters.items()}
        moved = retract(self.plan, arithmetic, self.space.statement, values | self.fixed)
        return {name: moved[name] for name in values}

    @cached_property
    def values(self) -> dict[str, Array]:
        with (floats := Floats()).active():
            built = self.build(self.parameters, floats)
        return built | (
            {name: x[..., self.pinned.which] for name, x in self.pinned.floats.items()} if self.pinned else {}
        )

    def is_like(self, other: Batch) -> bool:
        """Whether the two can be joined."""
        points = [batch.pinned and batch.pinned.points for batch in (self, other)]
        return (self.families, self.plan) == (other.families, other.plan) and points[0] is points[1]

    def select(self, lanes: Array) -> Batch:
        pinned = self.pinned and replace(self.pinned, which=self.pinned.which[lanes])
        return replace(
            self, parameters={name: x.take(lanes, axis=-1) for name, x in self.parameters.items()}, pinned=pinned
        )

    def join(self, other: Batch) -> Batch:
        parameters = {name: np.concatenate([x, other.parameters[name]], axis=-1) for name, x in self.parameters.items()}
        pinned = (
            self.pinned
            and other.pinned
            and replace(self.pinned, which=np.concatenate([self.pinned.which, other.pinned.which]))
        )
        return replace(self, parameters=parameters, pinned=pinned)

    def instance(self, lane: int, swept: Integers) -> Instance | None:
        if not all(np.isfinite(x[..., lane]).all() for x in self.parameters.values()):
            return None
        with BUILDER.active():
            exact = {name: rationalised(x[..., lane : lane + 1]) for name, x in self.parameters.items()}
            return self.instance_at(exact, swept | (self.pinned.points[self.pinned.which[lane]] if self.pinned else {}))

    def instance_at(self, parameters: dict[str, Array], known: Mapping[str, ExactValue]) -> Instance | None:
        """From exact parameters of one lane. None if a value is only enclosed."""
        values = {**self.fixed, **known}
        for name, x in self.build(parameters, BUILDER).items():
            value = int(x.item().p) if self.space.free[name].type.kind is Kind.INTEGER else to_value(x[..., 0])
            if value is None:
                return None
            values[name] = value
        return {name: values[name] for name in self.space.statement.universals}

    def clutter(self) -> Array:
        """For each lane, roughly how many digits it takes to write down."""
        total = np.zeros(self.lanes)
        for x in self.values.values():
            with np.errstate(all="ignore"):
                halvings = sum((x * 2**bits % 1 != 0).astype(float) for bits in (0, 1, 2, 3, 4, 6, 8, 12, 20))
                digits = np.log2(1 + abs(x)) + 1.5 * halvings + 0.3 * (x < 0)
            total += digits.reshape(-1, digits.shape[-1]).sum(axis=0)
        return total
