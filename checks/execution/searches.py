"""Cuts the work on one claim into seeded searches, and follows them to its result."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lemmata.theorems import Claim, ClaimError, Instance

from ..engine import decide
from ..engine.merging import is_final, merged
from ..engine.task import Task
from ..records.decisions import OUR_FAULT, Decision
from ..records.hints import Hints
from ..records.options import EFFORTS, Options
from ..search.hypothesis_draws import draw
from .calls import Call, Ending, Lost
from .replay import replay_decision
from .results import Result

if TYPE_CHECKING:
    from .cache import Cache


def _cut_short(kept: Decision | None, lost: Lost, seconds: float = 0.0) -> Decision:
    if kept is None:
        return Decision("unknown", lost.reason, details=[lost.advice], seconds=seconds, interrupted=True)
    note = f"The witness was not shrunk, so another run may differ: {lost.reason}."
    return replace(kept, details=[*kept.details, note], seconds=seconds, interrupted=True)


class _Found(NamedTuple):
    decision: Decision
    cached: bool = False
    error: ClaimError | None = None


def _search(task: Task, name: str, stored: Decision | None, keep: Callable[[Decision], None]) -> _Found:
    """Runs in a worker. A stored decision is replayed, and not believed."""
    if stored and replay_decision(task.statement, stored.data()).accepted is not False:
        return _Found(stored, cached=True)
    start, kept, mistake = time.perf_counter(), None, None

    def keep_here_too(decision: Decision) -> None:
        nonlocal kept
        keep(kept := decision)

    try:
        return _Found(decide.decide(replace(task, keep=keep_here_too)))
    except ClaimError as error:
        error.place, mistake = f"claim `{name}`", error
        lost = Lost(f"the claim has an error: {error.cause}", error.fix or "Correct it, and check it again.")
    except MemoryError:
        lost = Lost("it ran out of memory", "Lower --jobs or --effort.")
    except Exception as error:
        lost = Lost(f"the check crashed: {type(error).__name__}: {error}", OUR_FAULT)
    return _Found(_cut_short(kept, lost, time.perf_counter() - start), error=mistake)


class Searches:
    """Their number and their seeds come from the options alone, so the workers cannot change the result."""

    def __init__(self, claim: Claim, hints: Hints, options: Options, at: Instance | None, store: Cache | None) -> None:
        effort = EFFORTS[options.effort]
        # Strategies seldom pickle, so they are drawn from here and not in a worker.
        drawn = draw(claim, effort.admissible, options.seed) if at is None else []
        self.claim, self.task = claim, Task(claim.statement, options, claim.examples, drawn, at, hints)
        has_choices = at is None and (claim.statement.universals or claim.statement.abstract)
        self.count = (options.searches or effort.searches) if has_choices else 1
        self._store, self._key = store, store.key(claim, hints, options) if store else None
        self._decisions: dict[int, Decision] = {}
        self._computed: set[int] = set()
        self._running: set[int] = set()
        self._errors: dict[int, ClaimError | None] = {}
        self._spent = self._ticked = 0.0

    def _tick(self) -> None:
        """The time-out counts the time during which any search of the claim runs."""
        now = time.monotonic()
        if self._running:
            self._spent += now - self._ticked
        self._ticked = now

    def needs(self, number: int) -> bool:
        return number < self.count and number not in self._decisions

    def start(self, number: int) -> Call:
        self._tick()
        self._running.add(number)
        task, options = self.task, self.task.options
        if number:
            seed = int(np.random.SeedSequence([options.seed, number]).generate_state(1)[0])
            task = replace(task, options=replace(options, seed=seed), examples=(), drawn=(), proves=False)
        stored = self._store.get(self._key, number) if self._store and self._key else None
        return Call(_search, (task, self.claim.id, stored), options.timeout, options.memory, self._spent)

    def end(self, number: int, ending: Ending) -> Result | None:
        """Returns the claim's result if this search completes it."""
        self._tick()
        self._running.discard(number)
        if not self.needs(number):
            return None
        lost, timeout = ending.lost, self.task.options.timeout
        found = _Found(_cut_short(ending.value, lost, ending.seconds)) if lost else ending.value
        decision, cached, self._errors[number] = found
        self._decisions[number] = decision
        if not cached:
            self._computed.add(number)
            if self._store and self._key:
                self._store.put(self._key, number, decision)
        if is_final(decision) or found.error:
            self.count = number + 1
        elif timeout is not None and self._spent >= timeout:
            unstarted = set(range(self.count)) - self._running - self._decisions.keys()
            self._decisions |= dict.fromkeys(unstarted, _cut_short(None, Lost.timed_out(timeout)))
        return None if any(map(self.needs, range(self.count))) else self.result()

    def result(self, lost: Lost | None = None) -> Result:
        """`lost` says why some searches have not ended."""
        missing = _cut_short(None, lost or Lost.stopped())
        decisions = [self._decisions.get(number, missing) for number in range(self.count)]
        if decisions[-1].verdict in ("proved", "vacuous"):
            # No later search can have a witness unless the kernel is wrong, which must not go unseen.
            decisions += [other for other in self._decisions.values() if other.witness is not None]
        decision = merged(decisions)
        cached = not decision.interrupted and self._computed.isdisjoint(range(self.count))
        options = self.task.options if self.task.at is None else None
        error = self._errors.get(self.count - 1) if decision.verdict == "unknown" else None
        return Result(**decision.data(), claim=self.claim, cached=cached, options=options, error=error)
