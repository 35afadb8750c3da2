"""Cuts experiments into pieces, runs those in worker processes, and puts the results together."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass

import numpy as np

from lemmata.theorems import ClaimError

from ..execution.calls import Call
from ..execution.pools import open_pool
from . import thesis, thesis_claims
from .outcomes import Experiment, Reproduction, Rerun, Runs
from .shah import Shah

_ALL: tuple[Experiment, ...] = (*thesis.TABLES, Shah())
EXPERIMENTS = {experiment.id: experiment for experiment in _ALL}
_OTHER_NAMES = {"1": "shah-1", "shah": "shah-1"}
_MOST_REPEATS = 1000


def chosen(names: Sequence[str]) -> list[Experiment]:
    """Each once, in the publications' order. No name means all."""
    wanted = set()
    for name in names:
        plain = name.lower().removeprefix("table").strip(" -")
        wanted.add(found := _OTHER_NAMES.get(plain, plain))
        if found not in EXPERIMENTS:
            raise ClaimError(f"there is no table `{name}`", f"Choose from: {', '.join(EXPERIMENTS)}.")
    return [experiment for name, experiment in EXPERIMENTS.items() if name in wanted or not wanted]


def generator(seed: int, table: str, setting: Hashable, repeat: int) -> np.random.Generator:
    """A run depends on nothing else: not on the workers, the other tables, or the number of repeats."""
    return np.random.default_rng([seed, zlib.crc32(f"{table} {setting}".encode()), repeat])


@dataclass(frozen=True)
class _Piece:
    experiment: Experiment
    setting: Hashable
    repeats: range
    seed: int

    def run(self, keep: object) -> tuple[Runs, float]:
        start = time.process_time()
        generators = [generator(self.seed, self.experiment.id, self.setting, repeat) for repeat in self.repeats]
        return self.experiment.run(self.setting, generators), time.process_time() - start


def _finished(pieces: list[_Piece], jobs: int) -> Iterator[tuple[_Piece, tuple[Runs, float]]]:
    if jobs == 1:
        yield from ((piece, piece.run(None)) for piece in pieces)
        return
    with open_pool(jobs, len(pieces)) as pool:
        futures = {pool.submit(Call(piece.run, ())): piece for piece in pieces}
        for future in as_completed(futures):
            if (ending := future.result()).lost:
                raise ClaimError(f"a run was lost: {ending.lost.reason}", "Lower --jobs.")
            yield futures[future], ending.value


def reproduce(
    experiments: Sequence[Experiment],
    *,
    repeats: int = 5,
    seed: int = 0,
    jobs: int = 1,
    on_progress: Callable[[int, int, str], None] = lambda done, total, table: None,
) -> Reproduction:
    """`on_progress` hears of the start, and then of each piece that ends."""
    if not 2 <= repeats <= _MOST_REPEATS:
        raise ClaimError(f"the repeats must number from 2, the fewest that have a spread, to {_MOST_REPEATS:,}")
    pieces = [
        _Piece(experiment, setting, range(first, min(first + experiment.lanes, repeats)), seed)
        for experiment in experiments
        for setting in experiment.settings
        for first in range(0, repeats, experiment.lanes)
    ]
    done: dict[_Piece, tuple[Runs, float]] = {}
    on_progress(0, len(pieces), "")
    for piece, outcome in _finished(pieces, jobs):
        done[piece] = outcome
        on_progress(len(done), len(pieces), piece.experiment.id)
    reruns = []
    for experiment in experiments:
        own, runs = [piece for piece in pieces if piece.experiment is experiment], {}
        for setting in experiment.settings:
            parts = [done[piece][0] for piece in own if piece.setting == setting]
            runs[setting] = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        told = experiment.cells(runs), experiment.findings(runs), experiment.notes(runs)
        reruns.append(Rerun(experiment, runs, *told, sum(done[piece][1] for piece in own)))
    across = thesis_claims.across({rerun.experiment.id: rerun.runs for rerun in reruns})
    return Reproduction(reruns, across, repeats, seed)
