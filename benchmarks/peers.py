"""Random testing as people do it: Gaussian samples in batches, and Hypothesis.

Both are lent lemmata's float evaluator and its maps onto the sorts, and a failure counts once the kernel confirms it.
"""

import time
from collections.abc import Callable
from contextlib import suppress

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from lemmata.checks.search.batch import Batch
from lemmata.checks.search.referee import Referee
from lemmata.checks.search.screen import FAILS, UNDEFINED, screen
from lemmata.checks.search.space import Space
from lemmata.numerics import Array, Budget
from lemmata.theorems import Claim, Kind

_LARGEST_SIZE, _LATEST_STEP = 30, 100


class _OverError(BaseException):
    """Ends a Hypothesis run without its taking this for a failure to shrink."""


class _Trial:
    def __init__(self, claim: Claim, seconds: float) -> None:
        self.space, self.referee = Space(claim.statement), Referee(claim.statement, 2e9)
        self.status = UNDEFINED if claim.expect == "undefined" else FAILS
        self.deadline, self.broken = time.process_time() + seconds, False

    def step(self, integer: Callable[[int], int], numbers: Callable[[tuple[int, ...]], Array]) -> None:
        space = self.space
        fixed = {name: integer(_LARGEST_SIZE) + (name in space.sizes) for name in space.fixed}
        swept = {name: integer(_LATEST_STEP) for name in space.swept}
        if (shapes := space.shapes(fixed)) is not None:
            parameters = {
                name: numbers(shape) * (10 if space.free[name].type.kind is Kind.INTEGER else 1)
                for name, shape in shapes.items()
            }
            batch = Batch(space, fixed, {name: x.sort for name, x in space.free.items()}, parameters)
            for lane in np.flatnonzero(screen(batch, [swept], Budget(1e9)).seen[0] == self.status)[:1]:
                if (instance := batch.instance(int(lane), swept)) is not None:
                    self.broken = self.referee.consider(instance, suspected=False).refutes
        if self.broken or time.process_time() > self.deadline:
            raise _OverError


def gaussian(claim: Claim, seconds: float) -> bool:
    trial, rng = _Trial(claim, seconds), np.random.default_rng(0)
    with suppress(_OverError):
        while True:
            trial.step(lambda top: int(top * rng.random() ** 3), lambda shape: rng.standard_normal((*shape, 256)))
    return trial.broken


def run_hypothesis(test: Callable[..., None], *strategies: st.SearchStrategy[object], count: int = 10**9) -> None:
    settings = hypothesis.settings(
        max_examples=count, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    with suppress(_OverError):
        hypothesis.seed(0)(settings(hypothesis.given(*strategies)(test)))()


def float_arrays(shape: tuple[int, ...]) -> st.SearchStrategy[Array]:
    return arrays(float, shape, elements=st.floats(-10, 10))


def with_hypothesis(claim: Claim, seconds: float) -> bool:
    trial = _Trial(claim, seconds)

    def test(data: st.DataObject) -> None:
        trial.step(lambda top: data.draw(st.integers(0, top)), lambda shape: data.draw(float_arrays((*shape, 1))))

    run_hypothesis(test, st.data())
    return trial.broken
