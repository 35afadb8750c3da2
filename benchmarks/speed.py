"""Instances a second on one claim about Adagrad, the time to an easy answer, and memory."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st

import lemmata as lm
from lemmata.checks.search.batch import Batch
from lemmata.checks.search.screen import HOLDS, screen
from lemmata.checks.search.space import Space
from lemmata.numerics import Array, Budget
from lemmata.theorems import Claim

from .peers import float_arrays, run_hypothesis
from .tables import print_table

# True, since no step moves an entry by more than eta.
_ADAGRAD = """
[[claim]]
id = "adagrad-20-steps"
then = "norm(A @ x[20]) <= 20*sqrt(6)*eta*norm(A)"
for = { A = "matrix(3, 6)", b = "vector(3)", eta = "positive" }
let = { "g(x)" = "A.T @ (A @ x - b)" }
sequence.x = { start = "zeros(6)", next = "x[t] - eta*g(x[t])/sqrt(s[t+1])" }
sequence.s = { start = "1e-8*ones(6)", next = "s[t] + g(x[t])**2" }
"""
_EASY = ["check", "-e", "norm(x, 1) <= 2*norm(x)", "--for", "x: vector(d)"]


def _by_hand(A: Array, b: Array, eta: float) -> None:
    x, s = np.zeros(6), np.full(6, 1e-8)
    for _ in range(20):
        g = A.T @ (A @ x - b)
        s = s + g * g
        x = x - eta * g / np.sqrt(s)
    assert np.linalg.norm(A @ x) <= 20 * 6**0.5 * eta * np.linalg.norm(A, 2) + 1e-12


def _rate(count: int, job: Callable[[], object]) -> float:
    """The median of five runs, in processor time."""

    def once() -> float:
        start = time.process_time()
        job()
        return count / (time.process_time() - start)

    return statistics.median(once() for _ in range(5))


def _screening(claim: Claim, lanes: int, rng: np.random.Generator) -> None:
    space = Space(claim.statement)
    parameters = {name: rng.standard_normal((*shape, lanes)) for name, shape in (space.shapes({}) or {}).items()}
    batch = Batch(space, {}, {name: x.sort for name, x in space.free.items()}, parameters)
    assert (screen(batch, [{}], Budget()).seen == HOLDS).all()


def _throughput() -> None:
    (claim,), rng = lm.loads(_ADAGRAD), np.random.default_rng(0)
    assert isinstance(claim, Claim)
    strategies = float_arrays((3, 6)), float_arrays((3,)), st.floats(0.001, 10)
    result = lm.check(claim)
    assert result.verdict == "supported"
    rates = {
        "Hypothesis, with the claim in numpy": _rate(1000, lambda: run_hypothesis(_by_hand, *strategies, count=1000)),
        "Gaussian samples in a numpy loop": _rate(
            5000, lambda: [_by_hand(rng.standard_normal((3, 6)), rng.standard_normal(3), 1.0) for _ in range(5000)]
        ),
        "lemmata, screening": _rate(100 * 2400, lambda: [_screening(claim, 2400, rng) for _ in range(100)]),
        "lemmata, end to end": result.evidence["tried"] / result.seconds,
    }
    rows = ((name, f"{rate:,.0f}", f"{rate / next(iter(rates.values())):,.0f}") for name, rate in rates.items())
    print_table("20 steps of Adagrad at 3 x 6, on one core", ("Method", "Instances a second", "Ratio"), rows)


def _start_up() -> None:
    commands = {"import sympy, numpy": ["-c", "import sympy, numpy"], "an easy false claim": ["-m", "lemmata", *_EASY]}
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(11):
        for name, arguments in commands.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, *arguments], capture_output=True, check=False)
            seconds[name].append(time.perf_counter() - start)
    medians = [statistics.median(times) for times in seconds.values()]
    rows = (
        (name, f"{median:.2f}", f"{median / medians[0]:.1f}") for name, median in zip(commands, medians, strict=True)
    )
    print_table("A whole command", ("Command", "Seconds", "Ratio"), rows)


def run() -> None:
    _throughput()
    _start_up()


def peak_megabytes() -> int:
    """Of the largest worker so far."""
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10)
