"""All that the engine sees of a claim."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lemmata.theorems import Instance, Statement

from ..records.decisions import Decision
from ..records.hints import Hints
from ..records.options import Options


def _forget(decision: Decision) -> None:
    pass


@dataclass(frozen=True)
class Task:
    """With `at`, only that instance is examined, and it is reported as given."""

    statement: Statement
    options: Options
    examples: Sequence[Instance] = ()
    drawn: Sequence[Instance] = ()  # from the claim's own strategy
    at: Instance | None = None
    hints: Hints = field(default_factory=Hints)
    proves: bool = True  # of several searches, only the first gives the provers their turns
    keep: Callable[[Decision], None] = _forget  # hears of a certain verdict while its witness is still being shrunk
