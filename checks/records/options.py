"""How hard to try. Effort is counted in work, not in time, so that results repeat."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real

from lemmata.theorems import ClaimError

MEMORY = 4.0  # GB by which one call may grow its worker
_MOST_SEARCHES = 10_000


@dataclass(frozen=True)
class Effort:
    work: float  # for one search; a unit is about a nanosecond
    admissible: int  # the search goes on past its work, for a while, until it has this many instances
    exact: int  # instances that go through the kernel where each needs a program or a limit
    confirmed: int  # closest calls to repeat in mpmath
    size: int  # the largest size, and
    steps: int  # the latest step, that the search grows to
    proof: float  # work for the provers
    searches: int = 1  # each has a seed of its own, so that workers can share one claim


EFFORTS = {
    "quick": Effort(5e8, 100, 10, 5, 34, 256, 6e8),
    "normal": Effort(1e10, 1000, 110, 25, 400, 4096, 5e9),
    "deep": Effort(6e10, 10_000, 1000, 100, 1500, 32_768, 6e10, 4),
}


# A cap, in seconds, for claims that hang. Ordinary ones end long before, when their work is spent.
TIMEOUTS = {"quick": 120.0, "normal": 600.0, "deep": 7200.0}


@dataclass(frozen=True)
class Options:
    seed: int = 0
    effort: str = "normal"
    timeout: float | None = None
    memory: float = MEMORY
    searches: int | None = None  # None leaves it to the effort

    def __post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise ClaimError(f"unknown effort `{self.effort}`", f"Choose from: {', '.join(EFFORTS)}.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise ClaimError("the seed must be a whole number, 0 or more")
        object.__setattr__(self, "seed", int(self.seed))
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout < math.inf):
            raise ClaimError("the timeout must be a positive number of seconds")
        if not (isinstance(self.memory, Real) and 0 < self.memory < math.inf):
            raise ClaimError("the memory must be a positive number of GB")
        if self.searches is not None and not (isinstance(self.searches, int) and 1 <= self.searches <= _MOST_SEARCHES):
            raise ClaimError(f"the number of searches must be a whole number from 1 to {_MOST_SEARCHES:,}")
