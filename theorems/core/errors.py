"""The one error for bad input, which says where, why and what to write instead."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from .extension import ExtensionPoint


class ClaimError(ValueError):
    """Each layer that the error passes through adds what it knows of the place."""

    def __init__(self, cause: str, fix: str = "", *, place: str = "", key: tuple[str | int, ...] = ()) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix
        self.place = place
        self.key = key  # the path to the entry at fault, in the claim's TOML form
        self.expression = ""
        self.span = (0, 0)

    def at(self, expression: str, start: int, stop: int) -> ClaimError:
        """Point at a part of an expression, unless an inner part is to blame already."""
        if not self.expression:
            self.expression, self.span = expression, (start, max(stop, start + 1))
        return self

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.cause}" if self.place else self.cause]
        if self.expression:
            start, stop = self.span
            left = max(0, start - 60)
            shown = "".join(c if c.isprintable() else " " for c in self.expression[left : left + 140])
            lines += [f"    {shown}", "    " + " " * (start - left) + "^" * min(stop - start, 80)]
        if self.fix:
            lines.append(f"  {self.fix}")
        return "\n".join(lines)


class UnknownOperationError(Exception):
    """A slip in lemmata's own code. It is no `ClaimError`, so that nothing takes it for bad input and carries on."""

    def __init__(self, name: str, known: Iterable[str] = ()) -> None:
        super().__init__(name, list(known))

    def __str__(self) -> str:
        name, known = self.args
        return f"there is no operation `{name}`. {did_you_mean(name, known)}".strip()


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Blames an error on this entry of the claim's TOML form, unless an inner one is to blame already."""
    try:
        yield
    except ClaimError as error:
        error.key = error.key or key
        raise


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    names = list(known)
    close = [name for name in names if name.lower() == word.lower()]
    close += difflib.get_close_matches(word, names, n=1)
    return f"Did you mean `{close[0]}`?" if close else otherwise


@ExtensionPoint
def key_fix(key: str, known: list[str]) -> str:
    """What to write for a key that is not known."""
    return ""


def refuse_unknown(keys: Iterable[str], known: Iterable[str], what: str, *path: str | int) -> None:
    """Refuses the first key that is not known. `path` leads to their table in the claim's TOML form."""
    names = list(known)
    for key in keys:
        if key not in names:
            raise ClaimError(f"unknown {what} `{key}`", key_fix(key, names), key=(*path, key))
