"""The LDLᵀ factorisation over any exact field: a symmetric matrix as a weighted sum of squares."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from ..evaluation.truth import Array
from ..exact import linear_algebra


@dataclass(frozen=True)
class Step:
    """Takes weight·row·rowᵀ off the matrix. Both `row` and `remainder` use the places of the whole matrix."""

    weight: Any
    row: dict[int, Any]  # the entries that are not 0, which is 1 at the pivot
    places: list[int]  # those that have not been pivots
    remainder: Array  # the Schur complement, on `places`


def steps(A: Array, choose: Callable[[Array, list[int]], int | None]) -> Iterator[Step]:
    """Eliminates until the diagonal is 0.

    `choose` is given the matrix that is left and its rows with a diagonal entry other than 0. It returns one of
    those as the pivot, or None to stop.
    """
    places = list(range(len(A)))
    while candidates := [i for i in range(len(A)) if A[i, i]]:
        if (pivot := choose(A, candidates)) is None:
            return
        weight, rest = A[pivot, pivot], [i for i in range(len(A)) if i != pivot]
        column = A[:, pivot] / weight
        row = {place: entry for place, entry in zip(places, column, strict=True) if entry}
        A, places = linear_algebra.schur_complement(A, pivot, rest, column[rest]), [places[i] for i in rest]
        yield Step(weight, row, places, A)


def squares(A: Array) -> list[tuple[fmpq, Array]] | None:
    """Weights w > 0 and vectors v with A = Σ w·vvᵀ, or None if the rational matrix A is not semidefinite."""
    found, remainder = [], A
    for step in steps(A, lambda _, candidates: candidates[0]):
        if step.weight < 0:
            return None
        vector = linear_algebra.zeros(len(A))
        vector[list(step.row)] = list(step.row.values())
        found.append((step.weight, vector))
        remainder = step.remainder
    return None if any(remainder.flat) else found
