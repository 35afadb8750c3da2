"""Symbolic sizes: when two are the same, and how to name a shape in a message."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import sympy

from .errors import ClaimError
from .input_limits import MAX_ENTRIES
from .terms import Apply, Kind, Number, Sequence, Term, Variable, bare, is_apply, walk

Shape = tuple[Term, ...]

RING: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
}
_LEAST = {"size": 1, "natural": 0}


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


class _Part(sympy.Dummy):  # type: ignore[misc]
    """The symbol for a part of a size that is not a polynomial. Its term is kept only to print it."""

    term: Term

    def _sympystr(self, printer: Any) -> str:
        return str(self.term)


_parts: WeakValueDictionary[Hashable, _Part] = WeakValueDictionary()


def _part(key: Hashable, term: Term) -> _Part:
    """One symbol for each key."""
    if (symbol := _parts.get(key)) is None:
        symbol = _Part("#")
        symbol.term = term
        symbol = _parts.setdefault(key, symbol)
    return symbol


@lru_cache(maxsize=4096)
def _symbol(term: Term) -> Any:
    """Two terms share a symbol only if they are one term, once their abbreviations are written out.

    A name has one meaning in a claim. A bound index is none of its variables, even if it is spelt like one.
    """
    term = bare(term)
    if is_apply(term, "assuming"):
        return _symbol(term.parts[0])
    if isinstance(term, Variable) and term.sort != "index":
        return sympy.Symbol(term.name)
    if isinstance(term, Sequence):
        return _part((Sequence, term.name), term)
    key: list[Any] = [term.func, *(_symbol(arg) if isinstance(arg, Term) else arg for arg in term.args)]
    return _part(tuple(key), term)


@lru_cache(maxsize=4096)
def polynomial(size: Term) -> Any:
    """An integer term as an expanded sympy polynomial, with a symbol for each part that is not one."""
    size = bare(size)
    if isinstance(size, Number):
        return size.args[0]
    if isinstance(size, Apply) and size.op in RING:
        operands = [*map(polynomial, size.parts)]
        if size.op != "mul" or _is_small_product(operands):
            return sympy.expand(RING[size.op](*operands))
    if is_apply(size, "min", "max") and size.parts[1:]:
        return _extremum(size)
    if is_apply(size, "floor") and (value := constant(size.parts[0])) is not None:
        return sympy.Integer(math.floor(value))
    if is_apply(size, "pow", "abs", "mod") and (folded := _folded(size.op, *map(polynomial, size.parts))) is not None:
        return folded
    return _symbol(size)


def _is_small_product(factors: list[Any]) -> bool:
    """Each product may square the number of terms and double the digits, so a short text could fill the memory."""
    coefficients = [factor.as_coefficients_dict().values() for factor in factors]
    bits = sum(max(max(abs(c.p), c.q).bit_length() for c in own) for own in coefficients)
    return math.prod(map(len, coefficients)) <= 256 and bits <= 14_000


def _folded(op: str, a: Any, b: Any = None) -> Any:
    """None where the result is no polynomial, has no value, or is too large to be worth expanding."""
    if op == "abs":
        return abs(a) if a.is_Rational else None
    if op == "mod":
        return a % b if a.is_Rational and b.is_Rational and b else None
    return sympy.expand(a**b) if b.is_Integer and 0 <= b <= _highest_power(a) else None


def _highest_power(base: Any) -> int:
    """The greatest exponent to which a polynomial is expanded."""
    if base.is_Rational:
        return 4096 // int(max(abs(base.p), base.q)).bit_length()
    return 4 if sympy.count_ops(base) < 8 else 0


def _extremum(size: Term) -> Any:
    """Drops each operand that another always beats, so that min(2, 3) is 2 and min(d, 2*d) is d."""
    counts = (x for x in walk(size) if isinstance(x, Variable) and x.sort in _LEAST)
    shifts = {_symbol(x): _symbol(x) + _LEAST[x.sort] for x in counts}

    def beats(a: Any, b: Any) -> bool:
        gap = sympy.expand((b - a if size.op == "min" else a - b).xreplace(shifts))
        return gap.free_symbols <= shifts.keys() and all(c >= 0 for c in gap.as_coefficients_dict().values())

    operands = set(map(polynomial, size.parts))
    kept = [b for b in operands if not any(beats(a, b) for a in operands - {b})]
    return kept[0] if len(kept) == 1 else _part((size.op, frozenset(kept)), size)


_matches: ContextVar[list[tuple[Term, Term]] | None] = ContextVar("matches", default=None)


def same_shape(left: Shape, right: Shape) -> bool:
    """Whether the sizes are equal wherever they have values."""
    if len(left) != len(right):
        return False
    pairs = [(a, b) for a, b in zip(left, right, strict=True) if a is not b]
    if not all(polynomial(a) == polynomial(b) for a, b in pairs):
        return False
    if (matches := _matches.get()) is not None:
        matches += pairs
    return True


def matched_sizes(term: Term) -> list[tuple[Term, Term]]:
    """The pairs of different terms that the type of this one takes for equal sizes, for the kernel to check."""
    matches: list[tuple[Term, Term]] = []
    with _matches.set(matches):
        term._derive()
    return matches


def check_entries(shape: Shape) -> None:
    lengths = (polynomial(size) for size in shape if not size.free)
    if math.prod(max(int(length), 1) for length in lengths if length.is_Integer) > MAX_ENTRIES:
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
