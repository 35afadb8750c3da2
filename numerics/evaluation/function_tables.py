"""The tables that stand for functions at an instance, and the answers that were read from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from lemmata.theorems import Term

from .truth import Array

Key = tuple[str, int]  # a function, and the step if it is a term of a sequence


@dataclass(frozen=True)
class Table:
    """Rationals, a row for each point."""

    x: Array
    g: Array
    f: Array


@dataclass(frozen=True)
class Answer:
    row: int
    x: Array
    g: Array
    f: Array
    role: str = ""  # `grad` if g was handed out as the gradient, and `least` if x was as the minimiser


@dataclass
class Tables:
    rows: Mapping[Key, Table]
    answers: dict[Key, dict[str, Answer]] = field(default_factory=dict)
    members: dict[Key, Term] = field(default_factory=dict)
