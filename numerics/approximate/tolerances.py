"""What the rounded arithmetics share: a tolerance that tells a tie from rounding error, and margins."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lemmata.theorems import Term, constant

from ..evaluation.arithmetic import Arithmetic, Source
from ..evaluation.truth import Array, Signs, is_nonnegative, is_positive
from .magnitudes import magnitude

# Keeps a margin from being the ratio of two rounding errors.
_NOISE_FLOOR = 1e-5


def _scale(source: Source) -> Array:
    """The size of the terms that a result was summed from."""
    first, *others = (source.read(magnitude(term)) for term in source.terms)
    return sum(others, first)


def _is_negligible(side: Term) -> bool:
    return (value := constant(side)) is not None and abs(value) <= 0.01


class Rounded(Arithmetic):
    """A difference that is below `tolerance` times its scale counts as 0."""

    def _relative(self, difference: Array, scale: Array, sides: Callable[[], Array] | None) -> tuple[Signs, Array]:
        """The signs of a difference, and its margin.

        The margin is relative to `sides`, the size of what is compared, and to the scale where that is 0.
        """
        scale = np.where(scale == 0, scale + 1, scale)
        relative = self.divide(difference, scale)
        signs = self.signs(np.where(abs(relative) <= self.tolerance, relative * 0, relative))
        if sides is not None:
            size = sides()
            relative = np.where(size > 0, self.divide(difference, size + _NOISE_FLOOR * scale), relative)
        return signs, self.to_floats(relative)

    def compare(self, x: Array, y: Array, source: Source, *, ordered: bool) -> tuple[Signs, Array | None]:
        # Against 0, or across it, |x| + |y| would make the margin ±1 everywhere.
        signs, margin = self._relative(y - x, _scale(source), lambda: abs(x + y) * ((x * y > 0) * 1))
        if ordered and not any(map(_is_negligible, source.terms)):
            # Sides of opposite signs are further apart than any of one sign, however large their terms are.
            margin = np.where((signs[0] > 0) & ~(x * y > 0), 1 + margin / 8, margin)
        return signs, margin

    def signs_beside(self, differences: Array, source: Source) -> Signs:
        return self._relative(differences, _scale(source).max(axis=(0, 1)), None)[0]

    def definite(self, A: Array, source: Source, *, strict: bool) -> tuple[Array, Array | None]:
        values = self.eigvals(A)
        signs, margin = self._relative(values[0], _scale(source).max(axis=(0, 1)), lambda: abs(values).max(axis=0))
        return (is_positive(signs) if strict else is_nonnegative(signs)), margin
