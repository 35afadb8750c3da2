"""Writes exact values as text."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from ..core import instances
from ..core.input_limits import MAX_DIGITS, MAX_TEXT
from ..core.instances import ExactValue
from ..core.terms import number


def _is_literal(value: Any) -> bool:
    """Whether it is a rational that is short enough for the parser."""
    return isinstance(value, fmpq) and value.height_bits() < 3 * MAX_DIGITS


def _entry_text(value: Any) -> str:
    text = str(value)
    if "0" * 12 not in text or not _is_literal(value) or 10**MAX_DIGITS % value.q != 0:
        return text
    return min(text, str(number(Fraction(int(value.p), int(value.q)))), key=len)


def _array_text(array: NDArray[Any], entry_text: Callable[[Any], str]) -> str:
    if not array.ndim:
        return entry_text(array.item())
    items = map(entry_text, array) if array.ndim == 1 else (_array_text(row, entry_text) for row in array)
    return f"[{', '.join(items)}]"


@instances.value_text.provide
def value_text(value: Any) -> str:
    """Text that `read_value` reads back. A decimal with a long run of zeros gets an exponent."""
    if not isinstance(value, np.ndarray):
        return _entry_text(value)
    # One exponent sends the whole array through the parser, which has limits that plain fractions have not.
    text = _array_text(value, _entry_text)
    return text if len(text) <= MAX_TEXT and all(map(_is_literal, value.flat)) else _array_text(value, str)


def instance_text(instance: Mapping[str, ExactValue]) -> dict[str, Any]:
    return {name: value if isinstance(value, dict) else value_text(value) for name, value in instance.items()}
