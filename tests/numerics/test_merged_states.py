"""Expectations by linearity and over merged states, against the plain sum over every run."""

import itertools
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lemmata as lm
from lemmata.checks.kernel import Outcome, examine
from lemmata.numerics import Evaluator, Floats, Precise
from lemmata.theorems import as_instance, from_table

STEPS = [
    "s[t] + i[t]",
    "s[t]*i[t] - t",
    "s[t]/2 + u[t]*i[t]",
    "s[t] + u[t + 1]",
    "s[t]*u[t]/3",
    "abs(s[t] - 1) - i[t]",
    "s[t] + i[0]",
    "s[t]*i[t] + i[max(t - 1, 0)]",
    "s[t] + i[t - t % 2]",
    "s[t]*i[t + 1] + i[t]",
    "s[max(t - 1, 0)] + i[t]*s[1 if t > 0 else 0]",
    "s[t] + 1 if i[t] == 0 else s[t]/2",
    "s[t] + 1 if s[t] < 3 else i[t]*s[t]",
    "s[t - i[t]*min(t, 2)] + i[t]",
    "sum(s[j] for j in range(0, t + 1))/2 - i[t]",
]
QUANTITIES = [
    "s[k]",
    "s[k]**2",
    "s[k]*u[k]",
    "s[k]*s[2]",
    "s[k + 1] - 2*s[k]",
    "s[k]*i[k - 1]",
    "s[k]*i[k] + i[0]*u[k]",
    "s[k]/(1 + i[1])",
    "1/(1 + s[k]**2)",
    "sum(j*s[j] for j in range(0, k))",
    "sum(s[j] for j in range(0, k + i[0]))",
    "max(s[j] for j in range(0, k))",
]


def claim(then, following, **sorts):
    sequences = {"s": {"start": "2", "next": following}, "u": {"start": "1", "next": "u[t] - i[t]"}}
    table = {"for": {"i": "uniform(2)", "k": "natural"} | sorts, "then": then, "sequence": sequences}
    return from_table({"id": "c", **table})


def plain_mean(quantity, following, k):
    total = Fraction(0)
    for i in itertools.product((0, 1), repeat=k + 2):
        run = {"i": [*i], "s": [Fraction(2)], "u": [Fraction(1)], "k": k}
        for t in range(k + 1):
            run["u"].append(run["u"][t] - i[t])
            run["s"].append(Fraction(eval(following, run | {"t": t})))
        total += eval(quantity, run)
    return total / 2 ** (k + 2)


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.sampled_from(STEPS), st.sampled_from(QUANTITIES))
def test_the_mean_is_that_over_all_runs_in_each_arithmetic(following, quantity):
    mean = plain_mean(quantity, following, 6)
    statement = claim(f"E({quantity}) == {mean}", following).statement
    assert examine(statement, as_instance(statement, {"k": 6}), rungs=[0, 1]).outcome is Outcome.HOLDS
    for arithmetic in (Floats(), Precise()):
        with arithmetic.active():
            evaluator = Evaluator(arithmetic, statement.sequences, {"k": 6})
            evaluator.most_runs = 256
            value = evaluator.value(statement.then.parts[0])
        assert (value.fault, float(value.data[0])) == (None, pytest.approx(float(mean)))


@pytest.mark.parametrize(
    ("then", "k", "outcome"),
    [
        ("E(s[k]) == 2 + k/2", 1000, Outcome.HOLDS),
        ("E((s[k] - E(s[k]))**2) == k/4", 40, Outcome.HOLDS),
        ("E(sum(i[j] for j in range(0, k))) == k/2", 500, Outcome.HOLDS),
        ("E(1/(s[k] - 22)) < 9", 19, Outcome.HOLDS),
        ("E(1/(s[k] - 22)) < 9", 20, Outcome.UNDEFINED),  # in one run of a million
        ("E(s[k] + 0/(i[17] - 1)) < 99", 20, Outcome.UNDEFINED),
        ("E(max(s[j]*u[j] for j in range(0, k))) < 99", 20, Outcome.UNDECIDED),
    ],
)
def test_late_steps_are_reached_and_no_outcome_is_lost(then, k, outcome):
    statement = claim(then, "s[t] + i[t]").statement
    assert examine(statement, as_instance(statement, {"k": k}), rungs=[0]).outcome is outcome


@pytest.mark.parametrize("least", [1, 2])
def test_states_of_two_shapes_are_not_averaged(least):
    # The step 1//2 is not plain, so the draw that sets the length is not kept.
    sequence = {"s": {"start": f"ones(i[1//2] + {least})", "next": "s[t] + i[t + 1]"}}
    table = {"for": {"i": "uniform(2)"}, "then": f"E(sum(s[20])) == ({least} + 1/2)*11", "sequence": sequence}
    assert examine(from_table({"id": "c", **table}).statement, {}, rungs=[0]).outcome is Outcome.HOLDS


@pytest.mark.parametrize(
    ("quantity", "following", "k"),
    [("s[k]", STEPS[0], 900), ("s[k]**2", STEPS[0], 30), ("sum(i[j] for j in range(0, k))", STEPS[0], 50)]
    + [(quantity, following, 6) for following, quantity in zip(STEPS, itertools.cycle(QUANTITIES))],
)
def test_a_script_finishes_with_the_same_mean(quantity, following, k, tmp_path):
    statement = claim(f"E({quantity}) == 0", following).statement
    mean = examine(statement, as_instance(statement, {"k": k})).evaluator.value(statement.then.parts[0]).data[0]
    result = lm.check(claim(f"E({quantity}) != {mean}", following), at={"k": k})
    (path := tmp_path / "witness.py").write_text(result.script(), encoding="utf-8")
    shown = subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=120)
    assert (shown.returncode, shown.stderr) == (0, "")
