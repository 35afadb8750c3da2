"""The rule for planes of fixed points against long runs in mpmath, and on recurrences built to mislead it."""

import mpmath
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from lemmata.checks.kernel import Outcome, examine
from lemmata.numerics import Budget
from lemmata.theorems import as_instance, loads
from tests.checks.kernel.test_limit_rules import assert_encloses, find, seeded

STEPS = {
    "rmsprop": "x[t] - G/(sqrt(v[t+1]) + 1)/32",
    "amsgrad": "x[t] - G/(sqrt(w[t+1]) + 1)/32",
    "adam": "x[t] - m[t+1]/(1 - 0.25**(t + 1))/(sqrt(v[t+1]/(1 - 0.5**(t + 1))) + 1)/32",
}


def optimiser(method, row, then="converges(x)"):
    zeros, gradient = f"zeros({len(row)})", f"(({row} @ x[t] - 1)*{row})"
    steps = {"x": STEPS[method], "v": "(v[t] + G**2)/2", "w": "max(w[t], v[t+1])", "m": "(m[t] + 3*G)/4"}
    return find(then, (2,), **{name: (zeros, step.replace("G", gradient)) for name, step in steps.items()})


@pytest.mark.parametrize("method", STEPS)
@settings(seeded, max_examples=6, phases=[Phase.generate])
@given(row=st.lists(st.sampled_from([2, -2, 3]), min_size=2, max_size=3))
def test_the_enclosure_holds_a_long_run(method, row):
    finding = optimiser(method, row)
    with mpmath.workdps(60):
        a, root = np.array([*map(mpmath.mpf, row)]), np.vectorize(mpmath.sqrt)
        x = v = w = m = a * 0
        for t in range(1, 900):
            g = a * (a.dot(x) - 1)
            v, m = (v + g * g) / 2, (m + 3 * g) / 4
            w = np.maximum(w, v)
            if method == "adam":
                x = x - m / (1 - mpmath.mpf(4) ** -t) / (root(v / (1 - mpmath.mpf(2) ** -t)) + 1) / 32
            else:
                x = x - g / (root(w if method == "amsgrad" else v) + 1) / 32
        assert finding.limits["x"].rule == "residual"
        assert_encloses(finding, x)


@pytest.mark.parametrize("method", STEPS)
def test_the_limit_solves_the_system_exactly_but_is_not_the_shortest_solution(method):
    assert optimiser(method, [1, 3], "[1, 3] @ limit(x) == 1").outcome is Outcome.HOLDS
    assert optimiser(method, [1, 3], "limit(x) == [0.1, 0.3]").outcome is Outcome.VIOLATED


@pytest.mark.parametrize(
    ("start", "following"),
    [
        ("1e-80", "x[t] + x[t]/(1 + abs(x[t]))"),  # the plane repels
        ("1", "x[t] - x[t]*0.5**(t + 1)"),  # the steps die out first
        ("1", "x[t] - x[t]/(t + 2)**2"),
        ("1", "x[t] - x[t]/(2 + sin(x[t])) + 1e-300"),
        ("1", "x[t] - x[t]/(2 + sin(x[t])) + x[t]*1.0001**t*1e-50"),
        ("1", "x[t] - x[t]/(2 + sin(x[t])) + 0*sqrt(x[t] - 1e-300)"),
    ],
)
def test_a_run_that_does_not_reach_the_plane_is_not_said_to(start, following):
    assert find("limit(x) == 0", (0, 2), x=(start, following)).outcome is not Outcome.HOLDS


def test_expanding_a_step_on_the_plane_stops_at_the_allowance():
    following = "x[t] - (sum(x[t]) - 1)*(1/(24 + abs(x[t])) - x[t]**40*sum(x[t]**3)**3)"
    text = '[[claim]]\nid = "c"\nthen = "converges(x)"\n[claim.sequence.x]\nstart = "ones(12)/13"\n'
    statement = loads(f"{text}next = {following!r}\n")[0].statement
    finding = examine(statement, as_instance(statement, {}), rungs=(0,), budget=Budget(3e9))
    assert finding.outcome is Outcome.UNDECIDED
    assert "more work" in finding.reason
