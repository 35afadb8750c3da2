"""The scheduler: it gives the methods of one table their turns, until one of them has a decision."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..records import crashes
from ..records.decisions import Decision
from ..records.hints import Hints
from . import proving, searching
from .narrowed_sorts import narrowed_sorts
from .progress import Progress
from .task import Task


@dataclass(frozen=True)
class Method:
    """`run` is given its share of the effort, and returns None to let the next method go on.

    A claim with hints gets `hinted_share` where there is one. A share of 0 skips the method.
    """

    run: Callable[[Progress, float], Decision | None]
    accepts: Callable[[Task], bool]
    share: float = 1
    hinted_share: float | None = None


def _any_claim(task: Task) -> bool:
    return True


def _one_instance(task: Task) -> bool:
    return task.at is not None


def _abstract(task: Task) -> bool:
    """It has functions or per-step inputs, which a search must first make explicit."""
    return bool(task.statement.abstract)


def _concrete(task: Task) -> bool:
    return not task.statement.abstract and bool(task.statement.universals)


def _closed(task: Task) -> bool:
    return not task.statement.abstract and not task.statement.universals


# Cheap turns come first: most false claims fall in the first hundredth of the search, and most proofs are found early.
# The share of `search` and of `worst_case` is the total that it may have spent by the end of that turn.
METHODS = (
    Method(searching.given_instance, _one_instance),
    Method(searching.examples, _concrete),
    Method(searching.function_examples, _abstract),
    Method(searching.evaluation, _closed),
    Method(proving.dual_certificate, _abstract),
    Method(searching.search, _concrete, 0.01),
    Method(searching.plainest_families, _abstract, 0.03),
    Method(proving.dual_vacuity, _abstract),
    Method(proving.vacuity, _concrete, 0.1, hinted_share=0.5),
    Method(proving.vacuity, _closed, 0.5),
    Method(proving.vacuity, _abstract, 0.5),
    Method(proving.proof, _concrete, 0.2, hinted_share=1),
    Method(proving.proof, _closed, 1),
    Method(proving.without_instance, _abstract),
    Method(searching.worst_case, _abstract, 0.05, hinted_share=0.01),
    Method(searching.search, _concrete, 0.15, hinted_share=0),
    Method(searching.families_if_no_program, _abstract, 0.15, hinted_share=0),
    Method(proving.vacuity, _concrete, 0.4, hinted_share=0),
    Method(proving.proof, _concrete, 0.8, hinted_share=0),
    Method(proving.proof, _abstract, 2),
    Method(proving.without_instance, _abstract),
    Method(searching.worst_case, _abstract, 0.3),
    Method(searching.search, _concrete, math.inf),
    Method(searching.families, _abstract, 0.7),
    Method(proving.without_instance, _any_claim),
    Method(searching.weigh_evidence, _any_claim),
    Method(proving.small_cases, _concrete, 0.2),
    Method(proving.small_cases, _abstract, 1),
)


def _take_turns(progress: Progress) -> Decision:
    task = progress.task
    has_hints = task.hints != Hints()
    for method in METHODS:
        share = method.hinted_share if has_hints and method.hinted_share is not None else method.share
        if share and method.accepts(task) and (decision := method.run(progress, share)):
            return decision
    assert progress.provisional is not None
    return progress.provisional


def decide(task: Task) -> Decision:
    start = time.perf_counter()
    with crashes.collected() as crashed:
        progress = Progress(task)
        decision = _take_turns(progress)
    details = [*dict.fromkeys(crashed), *decision.details, *progress.all_remarks()]
    if decision.verdict in ("supported", "unknown"):
        details += progress.all_notes()
    details += narrowed_sorts(task.statement)
    return replace(decision, details=details, seconds=time.perf_counter() - start, interrupted=bool(crashed))
