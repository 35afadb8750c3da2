"""Guesses exactly a subspace that is known in floats.

A tight inequality has no certificate with a margin: every solution of its program is singular in the same directions,
and rounding would break it. Restricted to the exact complement of those directions, the program has a margin again.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from ..evaluation.truth import Array
from .rounding import rationals, simplest_near


def _float_echelon(span: Array, share: float) -> tuple[Array, list[int]]:
    """Rows with the same span, which are the identity at the pivots.

    Each pivot is the first column that reaches this share of the largest entry.
    """
    rows, pivots = span.copy(), list[int]()
    for i in range(len(rows)):
        sizes = abs(rows[i:]).max(axis=0)
        pivot = int(np.argmax(sizes >= share * sizes.max()))
        top = i + int(abs(rows[i:, pivot]).argmax())
        rows[[i, top]] = rows[[top, i]]
        rows[i] /= rows[i, pivot]
        others = np.arange(len(rows)) != i
        rows[others] -= np.outer(rows[others, pivot], rows[i])
        pivots.append(pivot)
    return rows, pivots


def _continued(x: float, error: float, unit: Fraction, before: list[Fraction]) -> Fraction:
    """x·unit as a simple fraction, or as a simple multiple of the entry before it, as along a geometric run."""
    plain = simplest_near(x, error)
    if not before or abs(last := before[-1] / unit) <= error:
        return plain * unit
    if len(before) > 1 and before[-2]:
        geometric = before[-1] ** 2 / before[-2]
        if abs(x - geometric / unit) < error:
            return geometric
    ratio = simplest_near(x / last, error / abs(last))
    return plain * unit if plain.denominator <= ratio.denominator else ratio * before[-1]


def rational_basis(span: Array, error: float, units: Sequence[Fraction] | None = None) -> tuple[list[Array], list[int]]:
    """Rational vectors that span what the rows of `span` do, to within the error, and the pivot of each.

    With `units`, the columns are the steps of a run, each measured in its unit. The vectors are then given without
    units, and an entry may be guessed from those before it.
    """
    # The largest pivots keep the noise least. A run is read from its start, even if that is a little smaller.
    rows, pivots = _float_echelon(span, 0.99 if units is None else 0.3)
    vectors = []
    for row, pivot in zip(rows, pivots, strict=True):
        entries: list[Fraction] = []
        for j, x in enumerate(row.tolist()):
            if units is None:
                entries.append(simplest_near(x, error))
            else:
                entries.append(_continued(x, error, units[j] / units[pivot], entries))
        vectors.append(rationals(entries))
    return vectors, pivots
