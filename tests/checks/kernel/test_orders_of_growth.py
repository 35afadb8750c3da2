"""The rule for orders of growth, against mpmath at steps so large that every term has reached its order."""

import os

import mpmath as mp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lemmata as lm
from tests.checks.kernel.test_eventually import HOLDS, UNDECIDED, VIOLATED, late

# A logarithm of a logarithm is still small at any step that mpmath can reach, so only the table below has one.
logs = ["log(k)", "log(k**2 + 1)", "log(2**k + k)", "log(1/k)", "log(3 + 1/k)"]
leaves = st.sampled_from(["k", "(3/2)**k", "(1/2)**(2*k - 1)", "exp(-k/3)", "sin(k)", "1/k", "0", "2", "-3", *logs])
forms = st.sampled_from(["({} + {})", "({} - {})", "({} * {})", "({} / {})", "sqrt({})", "abs({})", "({})**-2"])
terms = st.recursive(
    leaves, lambda inner: st.builds(lambda form, a, b: form.format(a, b), forms, inner, inner), max_leaves=5
)


def real(function):
    def checked(x):
        if isinstance(y := function(x), mp.mpc) or mp.isinf(y):
            raise ArithmeticError
        return y

    return checked


def plainly(condition, k):
    words = {name: real(getattr(mp, name)) for name in ("log", "sqrt", "exp", "sin")}
    try:
        return bool(eval(condition, words | {"k": mp.mpf(k)}))
    except ArithmeticError:
        return False


@settings(
    derandomize=True,
    deadline=None,
    max_examples=2000 if os.environ.get("LEMMATA_THOROUGH") == "1" else 120,
    database=None,
)
@given(terms, st.sampled_from(["<", "<=", ">", "!="]), terms)
def test_a_decided_condition_is_what_it_is_at_huge_steps(left, sign, right):
    condition = f"{left} {sign} {right}"
    if (outcome := late(condition)) is not UNDECIDED:
        with mp.workdps(160):
            truths = [plainly(condition, 10**150 + shift) for shift in range(4)]
        assert truths == [outcome is HOLDS] * 4


@pytest.mark.parametrize(
    ("condition", "outcome"),
    [
        ("log(k) < 10", VIOLATED),
        ("log(k) >= 10", HOLDS),
        ("log(log(k)) < 1000", VIOLATED),
        ("0.9999**k > 1/100", VIOLATED),
        ("k**10/2**(k/1000) < 1", HOLDS),
        ("log(k)**100 < k**0.001", HOLDS),
        ("floor(k/10000) + sin(k) < 5", VIOLATED),
        ("x[k]*log(k) > 100 and not sqrt(k) < 9", HOLDS),
        ("sin(k) < 1/2", UNDECIDED),
        ("sqrt(k + 1) > sqrt(k)", UNDECIDED),  # the leading terms cancel
        ("(2 - x[k])*log(k) > 1", UNDECIDED),  # a factor that tends to 0, at a rate that is not known
        ("log(k)/sin(k) != 0", UNDECIDED),
        ("0*log(5 - log(k)) == 0", UNDECIDED),
        ("(1 + 1/k)**k < 2", UNDECIDED),
    ],
)
def test_conditions_that_a_run_would_misjudge(condition, outcome):
    assert late(condition, **({"x": ("0", "x[t]/2 + 1")} if "x[" in condition else {})) is outcome


def test_no_script_pretends_to_show_what_no_run_can():
    result = lm.check(lm.Claim("c", then=lm.eventually(lambda k: lm.log(k) < 1000)), effort="quick")
    assert (result.verdict, result.script()) == ("violated", None)
