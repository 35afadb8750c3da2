"""What each operation on arrays computes, in terms of an arithmetic's primitives."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce

import numpy as np
from flint import fmpq

from lemmata.theorems import MAX_ENTRIES, OPERATIONS, SCALAR_FUNCTIONS, Apply, Term, is_apply, is_row, order_of

from .arithmetic import Arithmetic
from .truth import Array, UndecidedError, is_zero

Meaning = Callable[..., Array]


def number(arithmetic: Arithmetic, value: int | fmpq) -> Array:
    return arithmetic.convert(np.array([fmpq(value)], dtype=object))


def is_integer(arithmetic: Arithmetic, x: Array) -> Array:
    return is_zero(arithmetic.signs(x - arithmetic.function("floor", x)))


def check_size(*lengths: int) -> None:
    if math.prod(lengths) > MAX_ENTRIES or max(lengths, default=0) > MAX_ENTRIES:
        raise UndecidedError(f"an array has more than {MAX_ENTRIES:,} entries")


def same_lanes(arrays: list[Array]) -> list[Array]:
    lanes = max(array.shape[-1] for array in arrays)
    return [np.broadcast_to(array, (*array.shape[:-1], lanes)) for array in arrays]


def transpose(A: Array) -> Array:
    return A.swapaxes(0, 1) if A.ndim == 3 else A


def entries(A: Array) -> Array:
    return A.reshape(A.size // A.shape[-1], A.shape[-1])


def diag(arithmetic: Arithmetic, x: Array) -> Array:
    if x.ndim == 3:
        return x[np.arange(len(x)), np.arange(len(x))]
    check_size(len(x), len(x))
    return np.where(np.eye(len(x), dtype=bool)[..., None], x, number(arithmetic, 0))


def matmul(arithmetic: Arithmetic, left: Array, right: Array) -> Array:
    if left.ndim == right.ndim == 3:
        check_size(len(left), right.shape[1])
    product = arithmetic.matmul(left if left.ndim == 3 else left[None], right if right.ndim == 3 else right[:, None])
    return product.reshape(*left.shape[:-2], *right.shape[1:-1], product.shape[-1])


def total(arithmetic: Arithmetic, x: Array) -> Array:
    result: Array = entries(x).sum(axis=0) if x.size else number(arithmetic, 0)
    return result


def least(arithmetic: Arithmetic, x: Array) -> Array:
    """Of the entries, of which there is one at least. Halving keeps the number of array operations small."""
    x = entries(x)
    while len(x) > 1:
        half = (len(x) + 1) // 2
        x = arithmetic.minimum(x[:half], x[-half:])
    result: Array = x[0]
    return result


def greatest(arithmetic: Arithmetic, x: Array) -> Array:
    return -least(arithmetic, -x)


def maximum(arithmetic: Arithmetic, x: Array, y: Array) -> Array:
    return -arithmetic.minimum(-x, -y)


def norm(arithmetic: Arithmetic, x: Array, order: str, p: Array | None = None) -> Array:
    """(Σ|x_i|ᵖ)^(1/p) of a vector; the induced, Frobenius or nuclear norm of a matrix. It is 0 if x is empty."""
    if not x.size:
        return number(arithmetic, 0)
    is_matrix = x.ndim == 3
    if is_matrix and order == "2":
        return arithmetic.spectral_norm(x)
    if is_matrix and order == "nuc":
        return total(arithmetic, arithmetic.svals(x))
    if order in ("2", "fro"):
        return arithmetic.function("sqrt", total(arithmetic, arithmetic.tidy(x * x)))
    sizes = arithmetic.function("abs", x)
    if is_matrix:
        # The greatest sum of a column for the 1-norm, and of a row for the ∞-norm.
        return greatest(arithmetic, sizes.sum(axis=0 if order == "1" else 1))
    if order == "1":
        return total(arithmetic, sizes)
    if order != "p":
        return greatest(arithmetic, sizes)
    assert p is not None
    powers = arithmetic.power(entries(sizes), p)
    return arithmetic.power(total(arithmetic, powers), arithmetic.whole_power(p, -1))


def matrix_power(arithmetic: Arithmetic, A: Array, n: int) -> Array:
    if n == 0:
        return diag(arithmetic, np.broadcast_to(number(arithmetic, 1), (len(A), 1)))
    result = A = arithmetic.inv(A) if n < 0 else A
    for bit in bin(abs(n))[3:]:
        result = arithmetic.matmul(result, result)
        if bit == "1":
            result = arithmetic.matmul(result, A)
    return result


def _outer(arithmetic: Arithmetic, term: Apply, x: Array, y: Array) -> Array:
    check_size(len(x), len(y))
    return arithmetic.tidy(x[:, None] * y[None])


def _kron(arithmetic: Arithmetic, term: Apply, A: Array, B: Array) -> Array:
    shape = [a * b for a, b in zip(A.shape[:-1], B.shape[:-1], strict=True)]
    check_size(*shape)
    blocks = A[:, None] * B[None] if A.ndim == 2 else A[:, None, :, None] * B[None, :, None, :]
    return arithmetic.tidy(blocks.reshape(*shape, blocks.shape[-1]))


def _as_block(part: Term, x: Array) -> Array:
    """A number as a 1 × 1 matrix, and a vector as a row or a column."""
    if is_row(part):
        return x[None]
    rows, columns = (*x.shape[:-1], 1, 1)[:2]
    return x.reshape(rows, columns, x.shape[-1])


def _row(arithmetic: Arithmetic, term: Apply, *pieces: Array) -> Array:
    blocks = [_as_block(part, x) for part, x in zip(term.parts, pieces, strict=True)]
    return np.concatenate(same_lanes(blocks), axis=1)


def _block(arithmetic: Arithmetic, term: Apply, *rows: Array) -> Array:
    check_size(sum(row.size // row.shape[-1] for row in rows))
    return np.concatenate(same_lanes([row if is_apply(term.parts[0], "row") else entries(row) for row in rows]))


def _extremum(pair: Meaning, whole: Meaning) -> Meaning:
    def meaning(arithmetic: Arithmetic, term: Apply, *operands: Array) -> Array:
        if len(term.parts) == 1:
            return whole(arithmetic, operands[0])
        return reduce(lambda x, y: pair(arithmetic, x, y), operands)

    return meaning


def _cond(arithmetic: Arithmetic, term: Apply, A: Array) -> Array:
    values = arithmetic.svals(A)
    return arithmetic.divide(values[0], values[-1])


def _function(name: str) -> Meaning:
    return lambda arithmetic, term, x: arithmetic.function(name, x)


def _primitive(name: str) -> Meaning:
    def meaning(arithmetic: Arithmetic, term: Apply, A: Array) -> Array:
        result: Array = getattr(arithmetic, name)(A)
        return result

    return meaning


_PRIMITIVES = {name: _primitive(operation.method) for name, operation in OPERATIONS.items() if operation.method}

# Each takes the arithmetic, the term, and the data of the operands.
MEANINGS: dict[str, Meaning] = {
    "add": lambda a, term, x, y: x + y,
    "sub": lambda a, term, x, y: x - y,
    "neg": lambda a, term, x: -x,
    "mul": lambda a, term, x, y: a.tidy(x * y),
    "hadamard": lambda a, term, x, y: a.tidy(x * y),
    "div": lambda a, term, x, y: a.divide(x, y),
    "mod": lambda a, term, x, y: x - y * a.function("floor", a.divide(x, y)),
    "matmul": lambda a, term, x, y: matmul(a, x, y),
    "pi": lambda a, term: a.pi(),
    "magnitude": _function("abs"),
    **{name: _function(name) for name in SCALAR_FUNCTIONS},
    "min": _extremum(lambda a, x, y: a.minimum(x, y), least),
    "max": _extremum(maximum, greatest),
    "sum": lambda a, term, x: total(a, x),
    "prod": lambda a, term, x: a.tidy(entries(x).prod(axis=0)) if x.size else number(a, 1),
    "transpose": lambda a, term, A: transpose(A),
    "entries": lambda a, term, A: entries(A),
    "diag": lambda a, term, x: diag(a, x),
    "trace": lambda a, term, A: total(a, diag(a, A)),
    "outer": _outer,
    "kron": _kron,
    "row": _row,
    "block": _block,
    "norm": lambda a, term, x, *p: norm(a, x, order_of(term.parts[1] if term.parts[1:] else None), *p),
    **_PRIMITIVES,
    "sqrtm": lambda a, term, A: a.spectral(A, number(a, fmpq(1, 2))),
    "logm": lambda a, term, A: a.spectral(A, None),
    "eigmin": lambda a, term, A: a.eigvals(A)[0],
    "eigmax": lambda a, term, A: a.eigvals(A)[-1],
    "cond": _cond,
}

# These factorise a matrix: they cost more than its entries, and are left undecided on an empty one.
FACTORISING = frozenset(
    (
        *_PRIMITIVES,
        *("sqrtm", "logm", "eigmin", "eigmax", "cond", "is_psd", "is_pd", "loewner", "mpow", "min_norm", "norm"),
    )
)
