"""Symmetric matrices as vectors: the lower triangle by rows, with √2 off the diagonal, which keeps inner products."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..evaluation.truth import Array


@cache
def _entries(n: int) -> tuple[Array, Array]:
    rows, columns = np.tril_indices(n)
    return rows, columns


def is_diagonal(n: int) -> Array:
    """Which entries of a packed n × n matrix lie on its diagonal."""
    rows, columns = _entries(n)
    found: Array = rows == columns
    return found


@cache
def factors(n: int) -> Array:
    """What each entry is multiplied by when it is packed."""
    return np.where(is_diagonal(n), 1, 2**0.5)


def packed(matrices: Array) -> Array:
    n = matrices.shape[-1]
    rows, columns = _entries(n)
    vectors: Array = matrices[..., rows, columns] * factors(n)
    return vectors


def unpacked(vectors: Array, n: int) -> Array:
    rows, columns = _entries(n)
    matrices = np.zeros((*vectors.shape[:-1], n, n))
    matrices[..., rows, columns] = matrices[..., columns, rows] = vectors / factors(n)
    return matrices
