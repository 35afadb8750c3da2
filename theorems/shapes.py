"""Symbolic sizes: when two are the same, and how to name a shape in a message."""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy

from .errors import ClaimError
from .limits import MAX_ENTRIES
from .terms import Apply, Kind, Number, Term, bare

Shape = tuple[Term, ...]

RING: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
}


@lru_cache(maxsize=4096)
def constant(term: Term) -> Fraction | None:
    """The value of a term made of literals and + - * / alone."""
    term = bare(term)
    if isinstance(term, Number):
        return term.value
    if not isinstance(term, Apply) or term.op not in (*RING, "div"):
        return None
    values = [constant(part) for part in term.parts]
    if any(v is None or max(abs(v.numerator), v.denominator).bit_length() > 100_000 for v in values):
        return None
    if term.op == "div" and values[1] == 0:
        return None
    combine: Callable[..., Fraction] = RING.get(term.op, operator.truediv)
    return combine(*values)


@lru_cache(maxsize=4096)
def polynomial(size: Term) -> Any:
    """An integer term as an expanded sympy polynomial, with a symbol for each part that is not one."""
    size = bare(size)
    if isinstance(size, Number):
        return size.args[0]
    if isinstance(size, Apply) and size.op in RING:
        return sympy.expand(RING[size.op](*map(polynomial, size.parts)))
    return sympy.Symbol(str(size))


def same_shape(left: Shape, right: Shape) -> bool:
    return len(left) == len(right) and all(
        a is b or polynomial(a) == polynomial(b) for a, b in zip(left, right, strict=True)
    )


def check_entries(shape: Shape) -> None:
    count = Fraction(1)
    for size in shape:
        count *= max(constant(size) or Fraction(1), Fraction(1))
    if count > MAX_ENTRIES:
        raise ClaimError(f"an array may have at most {MAX_ENTRIES:,} entries")


def describe_shape(shape: Shape) -> str:
    sizes = ", ".join(str(polynomial(size)) for size in shape)
    return ("a scalar", f"a vector({sizes})", f"a matrix({sizes})")[len(shape)]


def describe(term: Term) -> str:
    """Such as "`A @ x` is a vector(n)"."""
    numeric = term.type.kind in (Kind.REAL, Kind.INTEGER)
    text = str(term)
    shown = text if len(text) <= 60 else text[:57] + "..."
    return f"`{shown}` is {describe_shape(term.shape) if numeric else term.type.kind.value}"
