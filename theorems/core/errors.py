"""The one error for bad input, which says where, why and what to write instead."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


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
