"""From a statement to a verdict: when the search and the provers take their turns."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from lemmata.numerics import meter
from lemmata.theorems import Instance, Statement

from ..search.portfolio import hunt
from ..search.referee import QUICK, THOROUGH
from ..search.state import Arena
from . import crashes
from .conclusions import concluded, one_instance, proved, told, try_given, with_partial
from .hints import Hints
from .notes import narrowed_sorts
from .options import EFFORTS, Options
from .prover_turns import Proving
from .results import Decision


def _forget(decision: Decision) -> None:
    pass


@dataclass(frozen=True)
class Task:
    """All that the engine sees of a claim. With `at`, only that instance is examined, and reported as given."""

    statement: Statement
    options: Options
    examples: Sequence[Instance] = ()
    drawn: Sequence[Instance] = ()  # from the claim's own strategy
    at: Instance | None = None
    hints: Hints = field(default_factory=Hints)
    proves: bool = True  # of several searches, only the first gives the provers their turns
    keep: Callable[[Decision], None] = _forget  # hears of a certain verdict while its witness is still being shrunk


def decide(task: Task) -> Decision:
    start = time.perf_counter()
    meter.collect()  # what an earlier claim left must not change this one's result
    with crashes.collected() as crashed:
        if task.statement.abstract:
            from .decide_functions import decide_abstract

            decision, notes = decide_abstract(task)
        else:
            decision, notes = _decide_concrete(task)
    unused = [*dict.fromkeys((*task.hints.notes, *notes))] if decision.verdict in ("supported", "unknown") else []
    details = [*dict.fromkeys(crashed), *decision.details, *unused, *narrowed_sorts(task.statement)]
    return replace(decision, details=details, seconds=time.perf_counter() - start, interrupted=bool(crashed))


def _decide_concrete(task: Task) -> tuple[Decision, list[str]]:
    arena = Arena(task.statement, EFFORTS[task.options.effort], task.options.seed)
    proving = Proving(arena, task.hints)
    if task.at is None and task.statement.universals:
        decision = _searched(arena, task, proving)
        return replace(decision, details=[*decision.details, *arena.notes]), proving.notes
    decision = one_instance(arena, task.at or {})
    if task.at is None and decision.verdict in ("supported", "unknown") and (proving.settles(1) or proving.found):
        decision = _proved(arena, proving) or decision
    return decision, proving.notes


def _proved(arena: Arena, proving: Proving) -> Decision | None:
    assert proving.found is not None
    evidence = {"tried": arena.tally.tried, "admissible": arena.tally.admissible, "confirmed": 0}
    refuted = bool(arena.referee.violation or arena.referee.undefined)
    with crashes.contained("The writing of a proof"):
        return proved(arena.statement, told(proving.found), proving.instance, evidence, refuted)
    return None


def _searched(arena: Arena, task: Task, proving: Proving) -> Decision:
    referee = arena.referee
    supplied = try_given(arena, task.examples, THOROUGH, math.inf)
    drawn = try_given(arena, task.drawn, QUICK, arena.effort.work / 2)[: arena.effort.confirmed // 2]
    if not referee.violation:
        # Most false claims have fallen by the first pause, and most proofs take a small part of the budget.
        shares = ((0.01, 1),) if task.hints != Hints() else ((0.01, 0.2), (0.15, 0.8))
        hunt(arena, [(after, partial(proving.settles, share)) for after, share in shares if task.proves])
    if proving.found and (proof := _proved(arena, proving)):
        return proof
    decision = concluded(arena, supplied, drawn, task.keep)
    return with_partial(decision, proving.partial()) if decision.verdict == "supported" and task.proves else decision
