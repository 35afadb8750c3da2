"""What the members of a class return at a point: a value, a vector, or both.

A *row* is a point with what is returned there, by column: `x` is the point, `g` the vector and `f` the value. A table
has these columns. An inequality is about two rows, and calls their entries x, gx, fx and y, gy, fy.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ..core.errors import ClaimError

COLUMN_SORTS = {"x": "vector", "g": "vector", "f": "real"}


@dataclass(frozen=True, kw_only=True)
class Oracle:
    """Each output is a function of the point. Only the class says how the two are related."""

    value: bool
    vector: bool

    def __post_init__(self) -> None:
        if not (self.value or self.vector):
            raise ValueError("an oracle returns a value, a vector, or both")

    @cached_property
    def outputs(self) -> dict[str, str]:
        """The column of each output, with the operation that asks for it."""
        found = {}
        if self.vector:
            found["g"] = "grad"
        if self.value:
            found["f"] = "value"
        return found

    @property
    def columns(self) -> tuple[str, ...]:
        return ("x", *self.outputs)

    def names(self, point: str) -> dict[str, str]:
        """The column that each name stands for, at the point `x` or `y` of an inequality."""
        return {point: "x"} | {column + point: column for column in self.outputs}

    def pair[Entry](self, first: Mapping[str, Entry], second: Mapping[str, Entry]) -> dict[str, Entry]:
        """The entries of two rows, by their names in an inequality."""
        found = {"x": first["x"], "y": second["x"]}
        for column in self.outputs:
            found[column + "x"], found[column + "y"] = first[column], second[column]
        return found

    def need_value(self, member: object) -> None:
        if not self.value:
            cause = f"the class of `{member}` returns a vector at each point, and no value"
            raise ClaimError(cause, f"Write grad({member}, x) for the vector.")

    def need_vector(self, member: object) -> None:
        if not self.vector:
            cause = f"the class of `{member}` returns a value at each point, and no vector"
            raise ClaimError(cause, f"Write {member}(x) for the value.")


FIRST_ORDER = Oracle(value=True, vector=True)
