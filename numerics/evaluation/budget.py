"""The one count of work. A unit is about a nanosecond, but no clock is read, so a seed repeats its result anywhere.

A budget can only stop a computation. It never changes what one that finishes has found.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from dataclasses import dataclass


class ExhaustedError(Exception):
    """The work that was allowed has been spent."""


@dataclass(eq=False, slots=True)
class Budget:
    allowance: float = math.inf
    parent: Budget | None = None  # which pays too, at `rate` units for each
    rate: float = 1
    spent: float = 0

    @property
    def left(self) -> float:
        return self.allowance - self.spent

    def share(self, allowance: float = math.inf, rate: float = 1) -> Budget:
        """A budget for a part of the work."""
        return Budget(allowance, self, rate)

    def charge(self, work: float) -> None:
        """Counts work that cannot be stopped half way."""
        self.spent += work
        if self.parent is not None:
            self.parent.charge(self.rate * work)

    def spend(self, work: float) -> None:
        """Counts work, and raises ExhaustedError if this budget or one above it is overspent."""
        self.spent += work
        if self.parent is not None:
            self.parent.spend(self.rate * work)
        if self.spent > self.allowance:
            raise ExhaustedError

    @contextmanager
    def limited_to(self, work: float) -> Iterator[None]:
        """Allows the block no more than this."""
        whole = self.allowance
        self.allowance = min(whole, self.spent + work)
        try:
            yield
        finally:
            self.allowance = whole

    def paying(self) -> Token[Budget | None]:
        """A context in which this budget pays for each `charge`."""
        return payer.set(self)


payer: ContextVar[Budget | None] = ContextVar("payer", default=None)


def charge(work: float) -> None:
    """For an operation on numbers, such as `x * y` or a factorisation, which has no argument for a budget."""
    if (budget := payer.get()) is not None:
        budget.charge(work)
