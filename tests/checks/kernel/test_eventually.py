"""`eventually`, and the limit rules for powers of the step: against long runs, and on cases built to mislead them."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lemmata as lm
from lemmata.checks.kernel import Outcome, examine
from lemmata.theorems import as_instance
from tests.checks.kernel.test_limit_rules import assert_encloses, find, quarters, seeded, small
from tests.support.certificates import check_proof

HOLDS, VIOLATED, UNDECIDED = Outcome.HOLDS, Outcome.VIOLATED, Outcome.UNDECIDED
a = lm.real("a")
halving = lm.sequence("x", start=a, next=lambda x, t: x[t] / 2 + 1)


def late(condition, **sequences):
    return find(f"eventually({condition} for k in range(0, inf))", rungs=(0, 1), **sequences).outcome


def test_both_spellings_give_one_term():
    claim = lm.Claim("c", then=lm.eventually(lambda k: halving[k] < 3))
    assert 'then = "eventually(x[k] < 3 for k in range(0, inf))"' in claim.to_toml()
    assert lm.loads(claim.to_toml()) == [claim]
    assert lm.loads(claim.to_toml().replace("range(0, inf)", "range(inf)")) == [claim]


@pytest.mark.parametrize(
    "then",
    [
        "eventually(1 > 0)",
        "eventually(k > 0 for k in range(0, 5))",
        "eventually(k > 0 for k in range(1/2, inf))",
        "eventually(k for k in range(0, inf))",
        "eventually(k > j for k in range(0, inf) for j in range(0, inf))",
        "all(k > 0 for k in range(0, inf))",
    ],
)
def test_other_spellings_are_refused(then):
    with pytest.raises(lm.ClaimError):
        find(then)


def test_it_is_refused_in_a_sequence_and_in_an_expectation():
    test = lm.eventually(lambda k: k > a)
    with pytest.raises(lm.ClaimError, match="eventually"):
        lm.sequence("y", start=0, next=lambda y, t: lm.ifelse(test, 1, 0))
    with pytest.raises(lm.ClaimError, match="eventually"):
        lm.Claim("c", then=lm.E(lm.ifelse(test, lm.uniform("i", 2)[0], 0)) >= 0)
    with pytest.raises(lm.ClaimError, match="lambda k"):
        lm.eventually(a > 0)


@seeded
@given(st.lists(small, min_size=1, max_size=4), st.sampled_from(["<", "<=", "==", "!=", ">"]))
def test_a_polynomial_ends_as_it_is_at_a_large_step(coefficients, sign):
    text = " + ".join(f"({c})*k**{n}" for n, c in enumerate(coefficients)) + f" {sign} 0"
    assert late(text) is (HOLDS if eval(text, {"k": 1000}) else VIOLATED)


@settings(seeded, max_examples=60)
@given(quarters, small, small, st.sampled_from(["x[k] < {}", "x[k + 1]*k > {}", "x[2*k] + 1/k**2 >= {}"]))
def test_a_decided_condition_agrees_with_the_end_of_a_long_run(rate, shift, level, text):
    run = [Fraction(3)]
    for _ in range(420):
        run.append(rate * run[-1] + shift)
    outcome = late(text.format(level), x=("3", f"({rate})*x[t] + ({shift})"))
    truth = all(eval(text.format(level), {"x": run, "k": Fraction(k).numerator}) for k in range(200, 208))
    assert outcome in (UNDECIDED, HOLDS if truth else VIOLATED)
    assert outcome is not UNDECIDED or abs(rate) >= 1 or shift / (1 - rate) in (0, level)


@pytest.mark.parametrize(
    ("condition", "allowed"),
    [
        ("x[k] < 2", (HOLDS, UNDECIDED)),  # true at every step, and false at the limit
        ("x[k] >= 2", (VIOLATED, UNDECIDED)),
        ("x[k] == x[k + 1]", (VIOLATED, UNDECIDED)),
        ("x[5 - k] > 1", (VIOLATED, UNDECIDED)),
        ("x[k % 2] > 1", (VIOLATED, UNDECIDED)),
        ("x[k] > x[0] + 1", (HOLDS,)),
        ("abs(x[k] - limit(x)) < 1e-9", (HOLDS,)),
        ("sqrt(1 - x[k]) >= 0", (VIOLATED,)),  # it has no value from some step on
        ("1/(k - 7) < 1", (HOLDS,)),  # one step without a value does not matter
        ("0*sqrt(5 - k) == 0", (VIOLATED, UNDECIDED)),
        ("0/sin(pi*k) == 0", (VIOLATED, UNDECIDED)),
        ("1/k > 0", (HOLDS, UNDECIDED)),
        ("k % 2 == 0", (VIOLATED, UNDECIDED)),
        ("all(k > 10**j for j in range(0, 9))", (HOLDS,)),
        ("all(j < 1000 for j in range(0, k))", (VIOLATED, UNDECIDED)),
        ("not 0*(limit(y) + sin(k)) == 0", (HOLDS, UNDECIDED)),
        ("eventually(j > k for j in range(0, inf))", (HOLDS, UNDECIDED)),
        ("z[k] == 0", (HOLDS,)),
    ],
)
def test_conditions_that_could_mislead(condition, allowed):
    sequences = {"x": ("0", "x[t]/2 + 1"), "y": ("1", "-y[t]"), "z": ("3", "max(z[t] - 1, 0)")}
    assert (
        late(
            condition,
            **{name: rule for name, rule in sequences.items() if f"{name}[" in condition or f"({name})" in condition},
        )
        in allowed
    )


def test_an_index_of_a_range_around_it_is_read():
    inner = "eventually((2 - j)*k > 0 for k in range(0, inf))"
    assert [find(f"all({inner} for j in range(0, {n}))").outcome for n in (2, 3)] == [HOLDS, VIOLATED]


def test_an_index_around_it_is_not_refused_as_a_literal_would_be():
    inner = "eventually({}norm([1, 2], j) < k for k in range(0, inf))"
    outcomes = [find(f"all({inner.format(guard)} for j in range(0, 2))").outcome for guard in ("j == 0 or ", "")]
    assert outcomes == [HOLDS, VIOLATED]


coin = lm.uniform("i", 2)
heads = lm.sequence("heads", start=0, next=lambda heads, t: heads[t] + coin[t])


def has_variance(k):
    moments = lm.E(lm.array([coin[k], coin[k] * coin[k]]))
    return moments[1] > moments[0] ** 2


@pytest.mark.parametrize(
    ("condition", "allowed"),
    [
        (lambda k: lm.E(0 * lm.sqrt(5 - k)) >= 0, ("violated", "unknown")),  # it has no value from step 6 on
        (has_variance, ("supported", "unknown")),
        (lambda k: lm.E(heads[2]) * k > 7, ("proved", "supported")),
        (lambda k: (1 - lm.E(heads[2])) * k > 7, ("violated",)),
    ],
)
def test_an_expectation_inside_it(condition, allowed):
    assert lm.check(lm.Claim("c", then=lm.eventually(condition)), at={}).verdict in allowed


@settings(seeded, max_examples=40)
@given(st.lists(st.lists(small, min_size=3, max_size=3), min_size=2, max_size=2), st.booleans(), quarters)
def test_a_norm_is_bounded_below_whatever_the_weights_are(rows, singular, level):
    A = np.array([rows[0], [-2 * x for x in rows[0]] if singular else rows[1]])
    weights = "diag([sin(k), exp(-k), 1/sqrt(k)])/50"
    outcome = late(f"norm(eye(2) - {A.tolist()} @ ({weights}) @ {A.T.tolist()}) < {level}")
    norms = [np.linalg.norm(np.eye(2) - A * w @ A.T, 2) for w in np.random.default_rng(0).normal(size=(50, 3)) / 9]
    assert outcome is UNDECIDED or min(norms) >= level - 1e-9 if outcome is not HOLDS else not A.any() and level > 1
    assert outcome is VIOLATED or not (singular and level <= 1)


def test_the_search_finds_where_it_fails_and_supports_where_it_holds():
    assert lm.check(lm.Claim("c", then=lm.eventually(lambda k: halving[k] < 3)), effort="quick").verdict == "supported"
    result = lm.check(lm.Claim("c", then=lm.eventually(lambda k: halving[k] < a + 3)), effort="quick")
    assert result.verdict == "violated"
    assert Fraction(result.witness["a"]) <= -1


def test_a_long_true_start_does_not_pass_for_the_end():
    assert (
        lm.check(lm.Claim("c", then=lm.eventually(lambda k: k < 10**6 + a * a)), effort="quick").verdict == "violated"
    )


def test_a_failure_that_no_rule_decides_is_not_supported():
    claim = lm.Claim("c", given=a > 0, then=lm.eventually(lambda k: a * (k % 2) > 0))
    assert lm.check(claim, effort="quick").verdict == "unknown"


@pytest.mark.parametrize("rule", ["given", "plain", "assume", "arithmetic"])
def test_the_proof_kernel_has_no_meaning_for_it(rule):
    text = "eventually(k > a for k in range(0, inf))"
    truth = lm.eventually(lambda k: k > a)
    statement = lm.Claim("c", given=truth, then=truth).statement
    with pytest.raises(lm.ClaimError, match="refused"):
        check_proof(statement, {"steps": [{"claim": text, "rule": rule}]})


def test_a_table_of_a_function_says_nothing_of_it():
    f, x0 = lm.convex("f", 1), lm.vector("x0", 1)
    claim = lm.Claim("c", then=lm.eventually(lambda k: f(x0) > k))
    at = {"x0": [0], "f": {"family": "table", "x": [[0]], "g": [[0]], "f": [0]}}
    assert lm.check(claim, at=at).verdict == "unknown"
    assert lm.check(claim, effort="quick").verdict == "violated"


def test_a_hypothesis_that_fails_in_the_end_puts_the_instance_outside():
    statement = lm.Claim("c", given=lm.eventually(lambda k: a * k > 1), then=a > 5).statement
    outcomes = [examine(statement, as_instance(statement, {"a": value})).outcome for value in (0, 1)]
    assert outcomes == [Outcome.OUTSIDE, VIOLATED]


# Powers of the step


@settings(seeded, max_examples=60)
@given(quarters, quarters, small, st.sampled_from(["x[t]*(1 - {0}**t*{1})", "x[t] + {0}**(t + 1)*({1} - x[t]**2/9)"]))
def test_summable_steps_enclose_a_long_run(rate, size, start, text):
    following = text.format(f"({rate})", f"({size})")
    finding = find(x=(str(start), following))
    if "x" in finding.limits and finding.limits["x"].value is not None:
        with mpmath.workdps(80):
            x = mpmath.mpf(start)
            for t in range(500):
                x = eval(
                    text.format("r", "c").replace("x[t]", "x"),
                    {"r": mpmath.mpf(float(rate)), "c": float(size), "x": x, "t": t},
                )
            assert_encloses(finding, [x])
    else:
        assert abs(rate) >= 1 or "**2" in text


@pytest.mark.parametrize(
    ("following", "allowed"),
    [
        ("x[t] + 0.5**t", (HOLDS,)),
        ("x[t] + 0.5**t*x[t]", (HOLDS,)),
        ("x[t] + 0.5**t*x[t] + 1e-30", (VIOLATED, UNDECIDED)),
        ("x[t] + 0.5**t*x[t]*t*2**t", (VIOLATED, UNDECIDED)),
        ("x[t] + 0.5**t*2**t*x[t]", (VIOLATED, UNDECIDED)),
        ("x[t] + 0.9**t*x[t]**2", (VIOLATED, UNDECIDED)),
        ("x[t] + 0.5**(-t)*1e-60", (VIOLATED, UNDECIDED)),
        ("(-1)**t", (VIOLATED,)),
        ("-x[t]/(1 - 0**(t + 1))", (VIOLATED,)),
        ("x[t] + 0**(t - 3)", (Outcome.UNDEFINED,)),
        ("x[t] + 0.5**t/(2**t - 2**200)", (Outcome.UNDEFINED, UNDECIDED)),
    ],
)
def test_powers_that_could_mislead(following, allowed):
    assert find(x=("1", following)).outcome in allowed


def test_a_run_with_a_bias_correction_is_trapped_near_its_cycle():
    step = "x[t] - x[t]/sqrt(v[t + 1]/(1 - 0.75**(t + 1)))"
    finding = find(rungs=(2,), x=("3/4", step), v=("0", "0.75*v[t] + 0.25*x[t]**2"))
    x, v, run = 0.75, 0.0, []
    for t in range(2000):
        v = 0.75 * v + 0.25 * x * x
        run.append(x := x - x / (v / (1 - 0.75 ** (t + 1))) ** 0.5)
    assert abs(run[-1] - run[-3]) < 1e-9 < 0.9 < abs(run[-1] - run[-2])
    assert (finding.outcome, finding.limits["x"].rule) == (VIOLATED, "trapping")
