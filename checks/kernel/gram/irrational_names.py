"""Rational functions of irrational numbers, each of which is only a name here.

An expression that divides by no zero, and whose rational function is a constant, has that constant as its value.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from lemmata.numerics import Ring


@dataclass(frozen=True, eq=False)
class Ratio(Ring):
    """In lowest terms, and never a constant: arithmetic gives that as a rational."""

    top: fmpq_mpoly
    bottom: fmpq_mpoly

    def _beside(self, other: Any) -> list[Any]:
        """Both tops and bottoms, over the same names."""
        if not isinstance(other, Ratio):
            return [self.top, self.bottom, other, 1]
        names = max(self.top.context(), other.top.context(), key=fmpq_mpoly_ctx.nvars)
        return [p.project_to_context(names) for p in (self.top, self.bottom, other.top, other.bottom)]

    def __add__(self, other: Any) -> Any:
        a, b, c, d = self._beside(other)
        return _reduced(a * d + c * b, b * d)

    def __mul__(self, other: Any) -> Any:
        a, b, c, d = self._beside(other)
        return _reduced(a * c, b * d)

    def reciprocal(self) -> Ratio:
        return Ratio(self.bottom, self.top)


def _reduced(top: fmpq_mpoly, bottom: fmpq_mpoly) -> Any:
    common = top.gcd(bottom) * bottom.leading_coefficient()
    top, bottom = top / common, bottom / common
    return top.leading_coefficient() if top.is_constant() and bottom.is_constant() else Ratio(top, bottom)


def irrational(place: int) -> Ratio:
    """Different places give different names."""
    names = fmpq_mpoly_ctx.get(("r", place + 1))
    return Ratio(names.gen(place), names.constant(1))
