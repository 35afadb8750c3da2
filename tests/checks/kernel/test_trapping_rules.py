"""Contraction, trapping and escape against long runs in mpmath, and on recurrences built to mislead them."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb, arb_mat, ctx, fmpq
from hypothesis import given
from hypothesis import strategies as st

from lemmata.checks.kernel import Outcome
from lemmata.checks.kernel.limits.jets import Jet, Jets
from lemmata.checks.kernel.limits.trapping import total_gain
from lemmata.numerics import Evaluator, Exact, reals
from lemmata.theorems import variable
from lemmata.theorems.core.parser import Fixed, parse
from tests.checks.kernel.test_limit_rules import assert_encloses, find, quarters, seeded

SMOOTH = "x*y - y; x/y; x**3; y**-2; sqrt(y); y**x; y**(1/3); 2**x; exp(x); log(y); sin(x); cos(x*y); tanh(x)"
KINKED = "abs(x); min(x, y); max(x*y, 0.1); norm([x, y]); sign(y)*x; floor(y/4)*x + y; where(y > 0, x*x, x)"


@pytest.mark.parametrize("text", f"{SMOOTH}; {KINKED}".split("; "))
@seeded
@given(quarters, st.tuples(*[st.integers(-8, 8)] * 4))
def test_a_jet_encloses_every_difference(text, centre, offsets):
    term = parse(text, Fixed({name: variable(name, "real") for name in "xy"}))
    middle = np.array([fmpq(centre.numerator, centre.denominator), fmpq(1)])
    first, second = (middle + np.array([fmpq(k, 32) for k in pair]) for pair in (offsets[:2], offsets[2:]))

    def at(arithmetic, point):
        variables = {name: np.array([x], dtype=object) for name, x in zip("xy", point, strict=True)}
        value = Evaluator(arithmetic, {}, variables).value(term)
        assert value.fault is None
        return value.data[0]

    with ctx.workprec(100):
        units = np.eye(2, dtype=object) * arb(1)
        jet = at(Jets(), [Jet(arb(x) + arb(0, 0.25), unit) for x, unit in zip(middle, units, strict=True)])
        jet += Jet(arb(0), units[0] * 0)  # a result that is constant on the box is a plain number
        assert jet.value.overlaps(reals.ball(at(Exact(), first)))
        assert jet.slopes.dot(first - second).overlaps(reals.ball(at(Exact(), first) - at(Exact(), second)))


@seeded
@given(st.lists(quarters, min_size=4, max_size=4), st.integers(0, 2**16))
def test_the_total_gain_bounds_every_product(entries, seed):
    middle = np.array(entries, dtype=float).reshape(2, 2)
    middle *= 0.7 / max(0.7, abs(np.linalg.eigvals(middle)).max())
    gain = total_gain(arb_mat([[arb(x, 1e-3) for x in row] for row in middle]))
    rng, product, total = np.random.default_rng(seed), np.eye(2), 0.0
    for _ in range(300):
        total += abs(product).sum(axis=1).max()
        product = (middle + rng.choice([-1e-3, 1e-3], (2, 2))) @ product
    assert total < gain


@seeded
@given(quarters, quarters, quarters)
def test_contraction_encloses_a_long_run(a, b, first):
    finding = find(
        x=(f"{first}", f"sin(y[t] + {a})/2 + exp(-1)"), y=(["0", "1"], f"tanh({b}*x[t+1])/2 + cos(y[t-1])/4")
    )
    with mpmath.workdps(60):
        a, b, x, y = *(mpmath.mpf(v.numerator) / v.denominator for v in (a, b, first)), [mpmath.mpf(0), mpmath.mpf(1)]
        for t in range(1, 600):
            x = mpmath.sin(y[t] + a) / 2 + mpmath.exp(-1)
            y.append(mpmath.tanh(b * x) / 2 + mpmath.cos(y[t - 1]) / 4)
        assert finding.limits["x"].rule == "contraction"
        assert_encloses(finding, [x])


@pytest.mark.parametrize(
    ("rate", "outcome", "account"),
    [
        ("2.8", Outcome.HOLDS, "contracts"),
        ("3.2", Outcome.VIOLATED, "period 2"),
        ("3.5", Outcome.VIOLATED, "period 4"),
        ("3.835", Outcome.VIOLATED, "period 3"),
        ("4.5", Outcome.VIOLATED, "doubles"),
    ],
)
def test_the_logistic_map(rate, outcome, account):
    finding = find(rungs=(0, 2), x=("0.4", f"{rate}*x[t]*(1 - x[t])"))
    assert finding.outcome is outcome
    assert account in finding.limits["x"].account


def test_a_contraction_refutes_a_wrong_limit_and_leaves_a_tie_open():
    newton = {"x": ("-1", "(x[t] + 2/x[t])/2")}
    assert find("limit(x) == sqrt(2)", **newton).outcome is Outcome.VIOLATED
    assert find("limit(x) == -sqrt(2)", **newton).outcome is Outcome.UNDECIDED


@pytest.mark.parametrize(
    ("start", "following"),
    [
        ("1e-60", "2*tanh(x[t])"),  # it rests near a fixed point that repels
        ("0", "x[t] + 1e-40*exp(-x[t])"),  # it creeps off for ever
        ("1", "sin(x[t])/2 if x[t] > 1e-100 else 1"),  # it jumps just before its limit
        ("1", "sin(x[t])/2 + 0*log(x[t] - 1e-100)"),
        ("1", "sin(x[t])/2 + floor(t/5000)"),
        ("1", "sin(x[t])/2 + sign(1e-100 - x[t]) + 1"),
    ],
)
def test_a_run_that_only_seems_to_settle_is_not_given_that_limit(start, following):
    assert find("abs(limit(x)) < 0.001", x=(start, following)).outcome is not Outcome.HOLDS


def test_a_sequence_does_not_diverge_with_its_neighbour():
    finding = find(x=("1", "sin(x[t])/2 + 0*y[t]"), y=("0.4", "3.2*y[t]*(1 - y[t])"))
    assert finding.outcome is not Outcome.VIOLATED


@seeded
@given(quarters, quarters, quarters.filter(bool), quarters)
def test_escape_agrees_with_a_long_run(a, b, c, first):
    finding = find(x=(f"{first}", f"{a} + {b}*x[t] + {c}*x[t]**2"))
    x = first
    for _ in range(200):
        x = Fraction(a + b * x + c * x * x).limit_denominator(10**40) if abs(x) < 1e9 else x
    assert (abs(x) >= 1e9) == ("x" in finding.limits and finding.limits["x"].rule == "escape")


def test_escape_needs_every_term_to_have_a_value():
    finding = find(x=("[2, 1]", "[x[t][0]**2, 1/(x[t][0] - 2**(2**70))]"))
    assert finding.outcome is not Outcome.VIOLATED


@pytest.mark.parametrize("back", [1, 2, 3])
@pytest.mark.parametrize("following", ["x[t]**2", "cos(x[t])", "3.2*x[t]*(1 - x[t])"])
def test_a_term_with_no_value_counts_though_it_is_read_late(following, back):
    x = (["2"] * 3 + ["2" if "**" in following else "0.4"], f"{following} + 0*y[t-{back}]")
    assert find(x=x, y=("1", "1/0 if t == 5 else 1")).outcome is Outcome.UNDEFINED
