"""One member of a family, with terms for its parameters: its value, its gradient and its proximal point."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..core.errors import ClaimError
from ..core.parser import Fixed, parse
from ..core.terms import Term, apply, is_apply, number
from .answer_conditions import only_if
from .families import Family
from .queries import class_of, stated


class Words(Fixed):
    """The names in a family's texts, for one function. `Family` says what they mean.

    With a `concavity`, the least curvature is that share of the class's, which is negative.
    """

    def __init__(self, member: Term, family: Family, parameters: Mapping[str, Term], concavity: Term | None) -> None:
        own = class_of(member)
        low = stated(member, own.low)
        self.is_concave = concavity is not None and concavity is not number(0)
        if concavity is None:
            self._least = low
        elif concavity is number(0):
            self._least = concavity
        else:
            self._least = low * apply("min", abs(concavity), 1)
        self._greatest = stated(member, own.high) if own.high else None
        self.slope = stated(member, own.slope) if own.slope else number(1)
        values = {"m": low if own.is_convex else number(0), "low": low, **parameters}
        if self._greatest is not None:
            values["high"] = self._greatest
        super().__init__(values)
        for letter, text in family.lets.items():
            self.values = {**self.values, letter: self.read(text)}

    def takes_arguments(self, name: str) -> bool:
        return name in ("bend", "steep")

    def resolve(self, name: str, arguments: tuple[Term, ...], step: Term | None) -> Term | None:
        if not arguments:
            return self.values.get(name)
        if name == "steep":
            return self.slope * abs(arguments[0])
        if self._greatest is None:
            return self._least + abs(arguments[0])
        return self._least + (self._greatest - self._least) * apply("min", abs(arguments[0]), 1)

    def read(self, text: str, **more: Term) -> Term:
        return parse(text, self, more)


@dataclass(frozen=True)
class ExplicitFunction:
    """φ(u) + tilt @ u + level, with u = x - centre. Each of those parameters is 0 unless it is in `placed`."""

    member: Term
    family: Family
    placed: tuple[str, ...]
    words: Words

    @property
    def centre(self) -> Term:
        return self.words.values["centre"]

    @property
    def tilt(self) -> Term:
        return self.words.values["tilt"]

    @property
    def _is_tilted(self) -> bool:
        """The tilt of a set is not added to it."""
        return "tilt" in self.placed and not self.family.member

    def _offset(self, x: Term) -> Term:
        return x if is_apply(self.centre, "zeros") else x - self.centre

    def contains(self, x: Term) -> Term:
        return self.words.read(self.family.member, u=self._offset(x))

    def value(self, x: Term) -> Term:
        if self.family.member:
            return only_if(self.contains(x), self.words.read(self.family.value), self.member(x))
        u = self._offset(x)
        value = self.words.read(self.family.value, u=u)
        if self._is_tilted:
            value = value + self.tilt @ u
        return value + self.words.values["level"] if "level" in self.placed else value

    def gradient(self, x: Term) -> Term:
        gradient = self.words.read(self.family.gradient, u=self._offset(x))
        return gradient + self.tilt if self._is_tilted else gradient

    def proximal(self, x: Term, h: Term) -> Term:
        if not self.family.proximal:
            cause = f"`prox` has no formula where `{self.member}` is {self.family.title}"
            raise ClaimError(cause, "Choose another family.")
        u = self._offset(x)
        point = self.words.read(self.family.proximal, u=u - h * self.tilt if self._is_tilted else u, h=h)
        return point if is_apply(self.centre, "zeros") else self.centre + point

    def minorant(self) -> Term:
        """A vector q such that φ(u) >= sum(q*u**2)/2 for every u."""
        return self.words.read(self.family.minorant) + apply("zeros", *self.member.shape)

    def bounded_slope(self) -> Term:
        """The condition under which no gradient is longer than the class's `slope`."""
        steepest = self.words.read(f"{self.family.slopes} + abs(tilt)", u=apply("ones", *self.member.shape))
        return steepest @ steepest <= self.words.slope**2
