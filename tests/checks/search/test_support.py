"""`supported` needs instances that were decided, says how far they reach, and gives way to a failure in sight."""

import os
import subprocess
import sys

import numpy as np
import pytest

import lemmata as lm
from lemmata.checks.engine.merging import merged
from lemmata.checks.engine.narrowed_sorts import narrowed_sorts
from lemmata.checks.engine.support_line import support_line
from lemmata.checks.kernel import examine
from lemmata.checks.records.decisions import Decision
from lemmata.checks.search.evidence.extrapolation import heads_below_zero
from lemmata.checks.search.supplied import unused_example
from lemmata.theorems import as_instance, from_table

THOROUGH = os.environ.get("LEMMATA_THOROUGH") == "1"
COIN = {"k": "natural", "i": "uniform(2)"}
pytestmark = pytest.mark.usefixtures("search_alone")


def claim(then, given=(), exists=None, **parts):
    """Each other keyword is a sort, or the start and the step of a sequence."""
    sequences = {name: {"start": x[0], "next": x[1]} for name, x in parts.items() if isinstance(x, tuple)}
    sorts = {name: x for name, x in parts.items() if name not in sequences}
    table = {"for": sorts, "given": list(given), "then": then, "sequence": sequences, "exists": exists or {}}
    return from_table({"id": "c", **table})


def cases(quick, slow):
    return [pytest.param(*case, id=str(case[0].statement.then)) for case in (*quick, *(slow if THOROUGH else ()))]


def eventually(condition):
    return f"eventually({condition} for k in range(0, inf))"


WALK, SUM = ("0", "x[t] + 2*i[t] - 1"), ("0", "x[t] + i[t]")
FULL_ADAGRAD = "sum(g[j] @ pinv(sqrtm(G[j+1])) @ g[j] for j in range(0, T)) <= 1.9*trace(sqrtm(G[T]))"
SQUARES = ("zeros(d, d)", "G[t] + outer(g[t], g[t])")
BROKEN = [
    (claim("E(x[k]) <= 20", x=SUM, **COIN), {"k": "41"}),
    (claim("E(sum(i[j] for j in range(0, k))) <= 30", **COIN), {"k": "61"}),
    (claim("x[k] <= 0", x=("0", "x[t] + (1 if t > 400 else 0)"), k="natural"), {"k": "402"}),
    (claim("converges(x)", x=("0", "x[t] + (1 if t > 1100 else 0)")), {}),
    (claim("sin(1)**2 + cos(1)**2 == 1 + 1e-2000"), {}),
]
SLOWLY_BROKEN = [
    (claim("E(x[k]**2) <= 50", x=WALK, **COIN), {"k": "51"}),
    (claim("E(x[k]) <= 30*n", x=SUM, k="natural", n="size", i="uniform(n)"), {"k": "121"}),
    (claim("x[k] > 0", x=("10", "x[t] - 1/(t + 1)"), k="natural"), {"k": "12367"}),
    (claim("converges(x)", x=("0", "x[t] + (1 if t > 10000 else 0)")), {}),
    (claim(FULL_ADAGRAD, G=SQUARES, g="sequence(vector(d))", T="natural"), {"T": "204"}),
    (claim("sin(a)**2 + cos(a)**2 == 1 + exp(-3000)", a="real"), {}),
]


@pytest.mark.parametrize(("own", "witness"), cases(BROKEN, SLOWLY_BROKEN))
def test_a_failure_that_the_claims_numbers_point_to_is_reached_and_shown(own, witness, tmp_path):
    result = lm.check(own, effort="quick")
    assert result.verdict == "violated"
    assert witness.items() <= result.witness.items()
    (path := tmp_path / "witness.py").write_text(result.script(), encoding="utf-8")
    assert subprocess.run([sys.executable, path], capture_output=True, timeout=300).returncode == 0


SERIES = {"P": ("0", "P[t] + a[t]"), "Q": ("0", "Q[t] + a[t]**2")}
OPEN = [
    (claim(eventually("x[k] > 0"), x=("10", "x[t] - 1/(t + 1)")), "no rule decides"),
    (claim("converges(x)", x=("a", "x[t] + (1 if t > 10**7 else 0)"), a="real"), "not be decided at any instance"),
    (claim("converges(x)", x=("0", "x[t] + max(a, 0)/(t + 1)"), a="real"), "still drifting"),
    (claim("converges(P)", ["converges(Q)"], a="sequence(nonnegative)", **SERIES), "trivial: `a` is 0"),
    (claim("a[1] <= a[0]", ["converges(x)"], x=("0", "a[t]"), a="sequence(real)"), "trivial: `a` is constant"),
    (claim("sum(1/j for j in range(1, k)) <= 30", k="natural"), "falling steadily"),
    (claim("E(sum(i[j] for j in range(0, k))**2) <= 300", **COIN), "stop at k = 8,"),
    (claim("2*m <= n and n < 2*m + 2 and m != 7", exists={"m": "integer"}, n="natural"), "no m were found"),
    (claim("limit(x) == 1", x=("0", "min(1, x[t] + floor(t/10000))")), "could not be decided"),
]
SLOWLY_OPEN = [
    (claim("converges(s)", s=("0", "s[t] + sin(t + 1)")), "could not be decided"),
    (claim("E(x[k]) <= 1000000", x=SUM, **COIN), "falling steadily"),
    (claim("norm(x, 1) <= 10000*norm(x)", x="vector(d)"), "falling steadily"),
    (claim("x[k] <= 0", x=("0", "x[t] + (1 if t > 10**8 else 0)"), k="natural"), "near k = 100,000,000"),
    (claim("a[99] <= 0", ["all(a[t+1] <= a[t]/2 for t in range(0, 99))"], a="sequence(nonnegative)"), "`a` is 0"),
]


@pytest.mark.parametrize(("own", "why"), cases(OPEN, SLOWLY_OPEN))
def test_what_was_not_decided_is_unknown_and_says_why_and_what_to_try(own, why):
    result = lm.check(own, effort="quick")
    assert (result.verdict, result.interrupted) == ("unknown", False)
    assert why in result.reason
    assert "false" not in result.reason
    assert result.details


@pytest.mark.parametrize(
    ("own", "said"),
    cases(
        [
            (claim("sum(1/j**2 for j in range(1, k)) <= pi**2/6", k="natural"), "with k <= "),
            (claim("sum(1/j for j in range(1, k)) <= 30", ["k <= 1000000"], k="natural"), "with k <= "),
            (claim("2*m <= n and n < 2*m + 2", exists={"m": "integer"}, n="natural"), "with n <= "),
            (claim("norm(x) <= norm(x, 1)", ["d >= 3"], x="vector(d)"), "with 3 <= d <= "),
            (claim("limit(x) == 2", x=("a", "x[t]/2 + 1"), a="real"), "could be decided"),
            (claim("sin(3*a) == 3*sin(a) - 4*sin(a)**3", a="real"), "holds to 50 digits"),
            (claim("sin(3) == 3*sin(1) - 4*sin(1)**3"), "holds to 50 digits"),
        ],
        [
            (claim("x == zeros(d)", ["norm(x) <= 0"], x="vector(d)"), "with d <= "),
            (
                claim("norm(A @ pinv(A) @ y - y) <= norm(A @ w - y)", A="matrix(m, n)", y="vector(m)", w="vector(n)"),
                "m <= ",
            ),
            (claim("E(abs(x[k])) <= 3", x=("0", "0.9*x[t] + 2*i[t] - 1"), **COIN), "among"),
        ],
    ),
)
def test_a_true_claim_stays_supported_and_its_first_line_says_how_far(own, said):
    result = lm.check(own, effort="quick")
    assert result.verdict == "supported"
    assert said in result.reason


@pytest.mark.parametrize(
    ("margin", "heads"),
    [
        (lambda k: 20 - np.log(k), True),
        (lambda k: 5000 - k, True),
        (lambda k: 3 / np.sqrt(k) - 0.1, True),
        (lambda k: 0.99**k - 0.05, True),
        (lambda k: 1 / k, False),
        (lambda k: k**-0.1, False),
        (lambda k: 1 / np.log(k), False),
        (lambda k: 1 / (k + 10), False),
        (lambda k: 0.999**k, False),
        (lambda k: 0.9**k, False),
        (lambda k: 2 + np.sin(k), False),
    ],
)
def test_a_margin_that_only_tends_to_zero_heads_for_no_failure(margin, heads):
    assert heads_below_zero(margin(np.array([32.0, 64, 128, 256]))) == heads


def test_the_first_line_of_several_searches_covers_them_all():
    counts = [{"admissible": 900, "ranges": {"d": [2, 40]}}, {"admissible": 200, "ranges": {"d": [1, 3000]}}]
    decisions = [Decision("supported", f"{support_line(own)}; proved for d <= 2", evidence=own) for own in counts]
    expected = "no counterexample among 1,100 admissible instances, with d <= 3,000; proved for d <= 2"
    assert merged(decisions).reason == expected


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ({"a": -1}, "`a` is not positive"),
        ({"a": 3}, "the hypothesis `a < 2` is false"),
        ({"a": 1}, "could not be decided"),
    ],
)
def test_an_example_that_is_not_used_says_why(values, why):
    statement = claim("sin(a)**2 + cos(a)**2 == 1", ["a < 2"], a="positive").statement
    (note,) = unused_example(2, examine(statement, as_instance(statement, values), rungs=[0]))
    assert note.startswith("Example 2 ")
    assert why in note


@pytest.mark.parametrize(
    ("hypothesis", "sort", "need"),
    [
        ("eigmax(A) <= 1", "matrix(n, n)", "symmetric"),
        ("loewner(A, eye(n))", "matrix(n, n)", "symmetric"),
        ("trace(sqrtm(A)) <= 1", "symmetric(n)", "semidefinite"),
        ("norm(inv(A)) <= 1", "psd(n)", "full rank"),
        ("log(A) <= 1", "real", "positive"),
        ("eigmax(A) <= 1", "symmetric(n)", None),
        ("eigmax(A.T @ A) <= 1", "matrix(n, n)", None),
        ("is_psd(A)", "matrix(n, n)", None),
        ("A <= 0 or log(A) <= 1", "real", None),
    ],
)
def test_a_hypothesis_that_narrows_a_sort_says_so(hypothesis, sort, need):
    notes = narrowed_sorts(claim("A == A", [hypothesis], A=sort).statement)
    assert [need in note for note in notes] == ([True] if need else [])


def test_a_result_of_any_verdict_carries_both_notes():
    table = {"for": {"A": "matrix(n, n)"}, "given": ["eigmax(A) <= 1"], "example": [{"A": "[[0, 5], [0, 0]]"}]}
    for then, verdict in (("trace(A) <= n", "supported"), ("trace(A) < 0", "violated")):
        result = lm.check(from_table({"id": "c", "then": then, **table}), effort="quick")
        assert result.verdict == verdict
        assert "Example 1 was not used" in " ".join(result.details)
        assert "needs a symmetric matrix" in result.details[-1]


def test_a_size_may_be_chosen_by_exists():
    assert lm.check(claim("n == 2", exists={"n": "size"}), effort="quick").verdict == "proved"
