"""Exact values for the variables of a statement, from users' objects or text."""

from __future__ import annotations

import ast
import numbers
import re
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import singledispatch
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpz
from numpy.typing import NDArray

from ..operations.operands import need_numbers
from .errors import ClaimError, did_you_mean
from .extension import ExtensionPoint
from .input_limits import MAX_DIGITS, MAX_ENTRIES
from .literals import too_long
from .names import clean_name, refuse_merged
from .parser import Fixed, parse
from .shapes import constant, describe_shape, polynomial
from .sorts import sort_text
from .statement import Statement
from .terms import Defined, Kind, Term, Variable, as_term, is_apply, number, walk

# An integer, an array of rationals (with no axes for a scalar), or a closed term where it is irrational.
ExactValue = int | NDArray[Any] | Term
Instance = dict[str, ExactValue]

_RATIONAL = re.compile(r"-?\d+(?:/0*[1-9]\d*)?")
_RATIONALS = re.compile(rf"(?:[\[\], ]|{_RATIONAL.pattern}(?=[\], ]|$))+", re.ASCII)
_NO_COMMA = re.compile(r"\d +-?\d")  # literal_eval would join "1" "2" into "12"
_NOT_A_VALUE = ("limit", "min_norm")


@singledispatch
def as_rational(value: Any) -> fmpq:
    """The exact value of one entry. `frontend/python_values.py` registers floats and other libraries' numbers."""
    if isinstance(value, list | np.ndarray):
        raise ClaimError("the rows have different lengths")
    raise ClaimError(f"{value!r:.40} is not a real number", "Give ints, fractions, floats or arrays of them.")


as_rational.register(fmpq | fmpz, fmpq)
as_rational.register(bool, as_rational.dispatch(object))


@as_rational.register(numbers.Rational)
def _ratio(value: numbers.Rational) -> fmpq:
    return fmpq(int(value.numerator), int(value.denominator))


def rationals(values: Any) -> NDArray[Any]:
    """Floats count as their exact binary values."""
    if np.ma.is_masked(values):
        raise ClaimError("the array has masked entries")
    array = np.array(values, dtype=object)
    if array.ndim > 3:
        raise ClaimError("the array is nested too deeply")
    if array.size > MAX_ENTRIES:
        raise ClaimError(f"an array may have at most {MAX_ENTRIES:,} entries")
    return np.array([as_rational(entry) for entry in array.flat], dtype=object).reshape(array.shape)


def _nested(term: Term) -> Any:
    if is_apply(term, "array"):
        items = [_nested(part) for part in term.parts]
        return None if any(item is None for item in items) else items
    return constant(term)


def _is_symbolic(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_symbolic, value))
    return isinstance(value, str | sympy.Basic) and not isinstance(value, sympy.Float)


def _symbolic(value: Any, sizes: Mapping[str, Term]) -> Term:
    if isinstance(value, list | tuple):
        return as_term([_symbolic(item, sizes) for item in value])
    if isinstance(value, str):
        return parse(value, Fixed(sizes))
    return as_term(value if _is_symbolic(value) else Fraction(str(as_rational(value))))


def parse_value(text: str) -> Term:
    return parse(text, Fixed({}))


def _rational_array(text: str) -> NDArray[Any] | None:
    """Reads nested lists of fractions without the parser: a stored witness may be far longer than an expression."""
    if not _RATIONALS.fullmatch(text) or _NO_COMMA.search(text):
        return None
    with suppress(SyntaxError, ValueError, TypeError, MemoryError):
        texts = np.array(ast.literal_eval(_RATIONAL.sub(r'"\g<0>"', text.strip())), dtype=object)
        is_bracketed = text.startswith("[") and text.endswith("]")
        if texts.size and (is_bracketed or texts.ndim == 0):
            return rationals(np.array([*map(fmpq, texts.flat)], dtype=object).reshape(texts.shape))
    return None


def read_value(value: Any, sizes: Mapping[str, Term] | None = None) -> NDArray[Any] | Term:
    """An array of rationals, or else a closed term. Text may use the names of `sizes`."""
    if isinstance(value, str) and (array := _rational_array(value)) is not None:
        return array
    if isinstance(value, sympy.MatrixBase) or (type(value) is np.ndarray and value.dtype == object):
        value = value.tolist()
    if not _is_symbolic(value):
        return rationals(value)
    term = _symbolic(value, sizes or {})
    need_numbers(term)
    if term.free or any(is_apply(node, *_NOT_A_VALUE) for node in walk(term)):
        raise ClaimError(f"`{term}` is not a plain value")
    nested = _nested(term)
    return term if nested is None else rationals(nested)


def _as_integer(value: NDArray[Any] | Term) -> int:
    if isinstance(value, Term):
        whole = polynomial(value) if not value.shape else None
        if whole is not None and whole.is_Integer and abs(whole) < 10**MAX_DIGITS:
            return int(whole)
    elif value.shape == () and value.item().q == 1:
        if abs(value.item()) >= 10**MAX_DIGITS:
            raise too_long()
        return int(value.item().p)
    raise ClaimError("an integer is needed")


def shape_of(value: ExactValue) -> tuple[int, ...]:
    if not isinstance(value, Term):
        return np.shape(value)
    sizes = [polynomial(size) for size in value.shape]
    if not all(size.is_Integer for size in sizes):
        raise ClaimError(f"the shape of `{value}` is not plain")
    return tuple(map(int, sizes))


def by_name(values: Any) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise ClaimError("an instance maps each variable to its value", 'Write {"x": [1, 2], "eta": 1}.')
    spellings = [key.spelling if isinstance(key, Variable) else str(key) for key in values]
    refuse_merged(spellings)
    named: dict[str, Any] = {}
    for name, value in zip(map(clean_name, spellings), values.values(), strict=True):
        if name in named:
            raise ClaimError(f"the instance has two values for `{name}`", "Drop one.", key=(name,))
        named[name] = value
    return named


def as_instance(statement: Statement, values: Any) -> Instance:
    """A value for each variable, and for each size, which is read off the arrays where it can be."""
    named = by_name(values)
    wanted = statement.universals
    for name in named.keys() - wanted.keys():
        fix = did_you_mean(name, wanted, f"Its variables are: {', '.join(statement.variables) or 'none'}.")
        raise ClaimError(f"`{name}` is not a `for` variable of this claim", fix, key=(name,))
    if missing := [name for name in statement.variables if name not in named]:
        raise ClaimError(f"the instance has no value for {', '.join(f'`{name}`' for name in missing)}")
    instance: Instance = {}
    for name in sorted(named, key=lambda name: wanted[name].type.kind is not Kind.INTEGER):
        try:
            known = {key: number(value) for key, value in instance.items() if isinstance(value, int)}
            value = read_value(named[name], known)
            _refuse_hidden_words(statement, value)
            instance[name] = _as_integer(value) if wanted[name].type.kind is Kind.INTEGER else value
        except ClaimError as error:
            error.cause = f"the value of `{name}`: {error.cause}"
            error.key = (name,)
            raise
    _read_sizes(statement, instance)
    return {name: instance[name] for name in wanted}


def _refuse_hidden_words(statement: Statement, value: NDArray[Any] | Term) -> None:
    """A value cannot use the claim's names, and must not take one for the word that it hides."""
    for node in walk(value) if isinstance(value, Term) else ():
        if isinstance(node, Defined) and node.name in statement.hidden_words:
            raise ClaimError(f"`{node.name}` is a name of this claim, which a value cannot use", "Write it out.")


def _read_sizes(statement: Statement, instance: Instance) -> None:
    axes = []
    for name, x in statement.variables.items():
        shape = shape_of(instance[name])
        if len(shape) != len(x.shape) or 0 in shape:
            raise ClaimError(f"`{name}` is {describe_shape(x.shape)}, but its value has shape {shape}", key=(name,))
        axes += [(x, size, length) for size, length in zip(x.shape, shape, strict=True)]
    for x, size, length in sorted(axes, key=lambda axis: axis[1].depth):
        if not _fit_size(statement, instance, size, length):
            sizes = ", ".join(f"{name} = {instance[name]}" for name in sorted(size.free & instance.keys()))
            sort = f"{sort_text(x)} with {sizes}" if sizes else sort_text(x)
            cause = f"`{x.name}` is {sort}, but its value has shape {shape_of(instance[x.name])}"
            raise ClaimError(cause, key=(x.name,))
    if missing := [name for name in statement.sizes if name not in instance]:
        raise ClaimError(f"the instance does not determine the size `{missing[0]}`", "Give it a value too.")


def _fit_size(statement: Statement, instance: Instance, size: Term, length: int) -> bool:
    """Solves size = length for the one size that the instance lacks, if any. False if they cannot be equal."""
    if isinstance(size, Variable) and size.name not in instance:
        instance[size.name] = length
        return True
    known = {sympy.Symbol(name): value for name, value in instance.items() if isinstance(value, int)}
    gap = polynomial(size).xreplace(known) - sympy.Integer(length)
    unknown = [symbol for symbol in gap.free_symbols if symbol.name in statement.sizes]
    if len(gap.free_symbols) == len(unknown) == 1:
        roots = [root for root in sympy.Poly(gap).ground_roots() if root.is_Integer and root > 0]
        instance[unknown[0].name] = int(min(roots, default=0))
        return bool(roots)
    return not (gap.is_Integer and gap != 0)


@ExtensionPoint
def value_text(value: Any) -> str:
    """Text for `read_value`. The kernel checks whatever it finds under such a text, or reads from one."""
    if isinstance(value, np.ndarray) and value.ndim:
        return f"[{', '.join(map(value_text, value))}]"
    return str(value)
