"""What an experiment is, and what rerunning it gives."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from lemmata.numerics import Array

# By method and measure, an array whose first axis runs over the repeats.
Runs = dict[tuple[str, str], Array]


@dataclass(frozen=True)
class Cell:
    table: str
    row: str
    column: str
    printed: float
    mean: float
    sd: float  # of one run
    runs: int
    agrees: bool
    low: float  # the printed values that would have agreed
    high: float
    weak: bool  # so wide a range that agreement says little
    values: tuple[float, ...]


@dataclass(frozen=True)
class Finding:
    """A statement that a publication makes in words."""

    table: str
    claim: str
    source: str
    outcome: str  # holds, fails, unclear, or depends on the solver
    evidence: str


class Experiment(Protocol):
    """Its `settings` run apart from each other. A repeat draws from its own generator alone."""

    @property
    def id(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def title(self) -> str: ...
    @property
    def settings(self) -> Sequence[Any]: ...
    @property
    def assumptions(self) -> list[str]: ...
    @property
    def test(self) -> str: ...
    @property
    def lanes(self) -> int:
        """The most repeats to run at once."""

    def run(self, setting: Any, generators: Sequence[np.random.Generator]) -> Runs: ...
    def cells(self, runs: Mapping[Any, Runs]) -> list[Cell]: ...
    def findings(self, runs: Mapping[Any, Runs]) -> list[Finding]: ...
    def notes(self, runs: Mapping[Any, Runs]) -> list[str]: ...


@dataclass(frozen=True)
class Rerun:
    experiment: Experiment
    runs: dict[Hashable, Runs]
    cells: list[Cell]
    findings: list[Finding]
    notes: list[str]
    seconds: float  # of processor time


@dataclass(frozen=True)
class Reproduction:
    reruns: list[Rerun]
    across: list[Finding]  # those that compare tables
    repeats: int
    seed: int

    @property
    def cells(self) -> list[Cell]:
        return [cell for rerun in self.reruns for cell in rerun.cells]

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for rerun in self.reruns for finding in rerun.findings), *self.across]
