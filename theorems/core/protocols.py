"""The questions that Python, numpy and sympy ask of any object, and that mean nothing for a term.

Their usual answers would let a user's program build another claim than it shows. `frontend/guards.py` decides when
to refuse, and words the refusal.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NoReturn

import sympy

from .extension import ExtensionPoint


@cache
def is_users(module: str | None) -> bool:
    """In our code and the libraries that it calls, `==` asks whether two terms are one. A user asks about values."""
    return (module or "").partition(".")[0] not in {"lemmata", "sympy", *sys.stdlib_module_names}


@ExtensionPoint
def refusal(term: Any, use: str, detail: str = "") -> Exception:
    """The error for a use that no term allows."""
    return TypeError(f"a term does not support `{use}`")


@ExtensionPoint
def guard_equality(term: Any, other: object) -> None:
    """May refuse a user's `==` or `!=`."""


@ExtensionPoint
def guard_symbols(term: Any, patterns: tuple[Any, ...] | None) -> None:
    """May refuse sympy's search of a term for these patterns, or with None for any symbol."""


@ExtensionPoint
def substituted(term: Any, pairs: tuple[Any, ...], simultaneous: bool) -> Any:
    raise refusal(term, "subs")


@ExtensionPoint
def replaced_by_sympy(term: Any, rule: Mapping[Any, Any]) -> Any:
    raise refusal(term, "xreplace")


@ExtensionPoint
def typeset(term: Any) -> str:
    raise refusal(term, "latex")


def _refused(use: str) -> Callable[..., NoReturn]:
    def method(term: Any, *arguments: Any, **options: Any) -> NoReturn:
        raise refusal(term, use)

    return method


def _unknown_fact(name: str) -> property:
    """sympy answers None, which `1 if j.is_even else 0` would take for False."""

    def ask(term: Any) -> None:
        if is_users(sys._getframemodulename(1)):
            raise refusal(term, "assumption", f"is_{name}")

    return property(ask)


class Opaque(sympy.Basic):  # type: ignore[misc]
    """A sympy object that is equal only to itself, and has no truth value, entries or symbols for others to find."""

    __hash__ = object.__hash__
    __array_ufunc__ = None

    __bool__, __iter__, __index__, __contains__ = map(_refused, ("bool", "iter", "index", "in"))
    __xor__ = __rxor__ = _refused("^")
    _eval_power = _eval_Abs = diff = replace = _refused("sympy")

    is_positive, is_negative, is_zero = map(_unknown_fact, ("positive", "negative", "zero"))
    is_nonpositive, is_nonnegative, is_nonzero = map(_unknown_fact, ("nonpositive", "nonnegative", "nonzero"))
    is_integer, is_even, is_odd, is_prime = map(_unknown_fact, ("integer", "even", "odd", "prime"))

    def __eq__(self, other: object) -> bool:
        if self is not other and is_users(sys._getframemodulename(1)):
            guard_equality(self, other)
        return self is other

    def __ne__(self, other: object) -> bool:
        if self is not other and is_users(sys._getframemodulename(1)):
            guard_equality(self, other)
        return self is not other

    def __array_function__(self, function: Callable[..., Any], types: Any, arguments: Any, options: Any) -> Any:
        if is_users(sys._getframemodulename(1)):
            raise refusal(self, "numpy", function.__name__)
        return function.__wrapped__(*arguments, **options)  # type: ignore[attr-defined]

    @property
    def free_symbols(self) -> set[Any]:
        guard_symbols(self, None)
        return set()

    def has(self, *patterns: Any) -> bool:
        guard_symbols(self, patterns)
        return bool(super().has(*patterns))

    def subs(self, *pairs: Any, simultaneous: bool = False) -> Any:
        """As in sympy, but nothing is evaluated and no string is run."""
        return substituted(self, pairs, simultaneous)

    # sympy calls the rest on a term inside one of its expressions.
    def _subs(self, old: Any, new: Any, **hints: Any) -> Any:
        return replaced_by_sympy(self, {old: new})

    def _xreplace(self, rule: Mapping[Any, Any]) -> tuple[Any, bool]:
        replaced = replaced_by_sympy(self, rule)
        return replaced, replaced is not self

    def _sympystr(self, printer: Any) -> str:
        return str(self)

    def _latex(self, printer: Any) -> str:
        return typeset(self)
