"""Scopes: the integers that are bound around a term, and where its value is remembered."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from lemmata.theorems import Recurrence, Term


@dataclass(slots=True, eq=False)
class Scope:
    """Binds one integer, and remembers the values that depend on it but on nothing bound further in."""

    parent: Scope | None = None
    name: str = ""
    index: int = 0
    memory: dict[Any, Any] = field(default_factory=dict)

    def home(self, free: frozenset[str]) -> Scope:
        """The innermost scope that binds one of these names, or else the root."""
        scope = self
        while scope.parent is not None and scope.name not in free:
            scope = scope.parent
        return scope

    def indices(self) -> dict[str, int]:
        """The bound integers, the outermost first. An inner one hides an outer one of the same name."""
        if self.parent is None:
            return {}
        return self.parent.indices() | {self.name: self.index}

    def rebased(self, root: Scope) -> Scope:
        """The same integers under another root, with nothing remembered."""
        if self.parent is None:
            return root
        return Scope(self.parent.rebased(root), self.name, self.index)


class Steps:
    """The scopes that bind t. Sequences share the scope of a step, and so a gradient that they both use.

    With `kept`, a step is forgotten once the run is that many steps further on.
    """

    def __init__(self, root: Scope, kept: int | None = None) -> None:
        self._root, self._kept = root, kept
        self._scopes: dict[int, Scope] = {}

    def scope(self, t: int) -> Scope:
        if self._kept is not None:
            self._scopes.pop(t - self._kept, None)
        if t not in self._scopes:
            self._scopes[t] = Scope(self._root, "t", t)
        return self._scopes[t]

    def definition(self, recurrence: Recurrence, k: int) -> tuple[Term, Scope]:
        """What term k of a sequence is: one of its first terms, or else its step at t = k − 1."""
        if k < len(recurrence.start):
            return recurrence.start[k], self._root
        return recurrence.next, self.scope(k - 1)
