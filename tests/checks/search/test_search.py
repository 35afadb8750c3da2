"""The quality of the search: how small its witnesses are, thin sets, evidence, and users' own strategies."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy.optimize import linprog

import lemmata as lm
from lemmata.checks.search.batch import Batch
from lemmata.checks.search.screen import screen
from lemmata.checks.search.space import Space
from lemmata.numerics import Budget
from lemmata.numerics.convex.simplex import corner
from lemmata.theorems import from_table

pytestmark = pytest.mark.usefixtures("search_alone")


def claim(then, given=(), sequence=None, **sorts):
    return from_table({"id": "claim", "then": then, "given": list(given), "for": sorts, "sequence": sequence or {}})


def quick(*arguments, seed=0, **sorts):
    return lm.check(claim(*arguments, **sorts), effort="quick", seed=seed)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("then", "sorts", "smallest"),
    [
        ("norm(x, 1) <= 2*norm(x)", {"x": "vector(d)"}, {"d": "5", "x": "[1, 1, 1, 1, 1]"}),
        ("sum(x)**2 <= 11*(x @ x)", {"x": "vector(d)"}, {"d": "12", "x": str([1] * 12)}),
        ("sum(p**2) > 0.22", {"p": "simplex(d)"}, {"d": "5", "p": "[1/5, 1/5, 1/5, 1/5, 1/5]"}),
        ("k*k < 500", {"k": "natural"}, {"k": "23"}),
        ("a*a > a", {"a": "positive"}, {"a": "1"}),
        ("a*a != 2", {"a": "positive"}, {"a": "sqrt(2)"}),
        ("exp(a) != 3", {"a": "real"}, {"a": "log(3)"}),
    ],
)
def test_the_witness_is_the_smallest(then, sorts, smallest, seed):
    result = lm.check(claim(then, **sorts), seed=seed)
    assert result.sizes | result.witness == smallest


@pytest.mark.parametrize(
    ("then", "sorts", "sizes"),
    [
        ("norm(A, 'fro') <= 8*norm(A)", {"A": "matrix(n, n)"}, {"n": "65"}),  # with a tie on the way, at 64
        ("norm(x, 1) <= 30*norm(x)", {"x": "vector(d)"}, {"d": "901"}),
        ("-sum(where(p > 0, p*log(p), 0)) <= 7", {"p": "simplex(d)"}, {"d": "1097"}),
        ("log(sum(exp(x))) <= max(x) + 6", {"x": "vector(d)"}, {"d": "404"}),  # a ramp comes closer, and never fails
        ("sum(1/j for j in range(1, k + 1)) <= 10", {"k": "natural"}, {}),  # first at k = 12,367
    ],
)
def test_a_textbook_array_is_followed_to_the_size_where_it_fails(then, sorts, sizes):
    result = lm.check(claim(then, **sorts))
    assert (result.verdict, result.sizes) == ("violated", sizes)


@pytest.mark.parametrize(
    ("given", "sorts"),
    [
        (["sum(x) == 0", "x @ x == 1"], {"x": "vector(n)"}),
        (["a*b*c == 1"], dict.fromkeys("abc", "positive")),
        (["A @ x == b"], {"A": "matrix(n, d)", "x": "vector(d)", "b": "vector(n)"}),
        (["diag(C) == 1"], {"C": "psd(n)"}),
        (["diag(A.T @ A) == 1"], {"A": "matrix(n, d)"}),
        (["all(L[i, j] == 0 for i in range(0, n) for j in range(0, n) if i < j)", "n > 2"], {"L": "matrix(n, n)"}),
        (["y == exp(a)"], {"a": "real", "y": "real"}),
    ],
)
def test_a_thin_set_is_sampled_in_bulk_and_met_exactly(given, sorts):
    name = next(iter(sorts))
    size = f"norm({name})"
    assert quick(f"sin({size}) < 1.5", given, **sorts).evidence["admissible"] >= 1000
    broken = quick(f"{size} < 0.5", given, **sorts)
    assert broken.verdict == "violated"
    assert lm.check(broken.claim, at=broken.witness).verdict == "violated"


def test_the_same_seed_gives_the_same_result():
    first, second, other = (quick("sin(a*b) <= abs(a*b)", a="real", b="real", seed=seed) for seed in (1, 1, 2))
    assert first.evidence == second.evidence != other.evidence


def test_the_evidence_says_what_was_covered():
    given = ["x > -100", "sum(x) > 3*n"]
    evidence = quick("sin(k)*norm(x, inf) <= norm(x) + exp(-k)", given, x="vector(n)", k="natural").evidence
    assert evidence["tried"] > evidence["admissible"] > evidence["confirmed"] > 0
    assert evidence["ranges"]["n"][0] == 1 and evidence["ranges"]["k"][1] >= 32
    assert evidence["most_rejecting"]["hypothesis"] == given[1]
    assert evidence["smallest_margin"] > 0 and not evidence["attained"]
    assert evidence["closest"].keys() == {"n", "x", "k"}


def test_the_evidence_says_when_a_bound_is_attained():
    assert quick("det(A) <= prod(diag(A))", A="psd(n)").evidence["attained"]


def test_a_failure_below_rounding_error_is_found():
    assert quick("(a + 1e-40)**2 <= a**2", a="positive").verdict == "violated"


def test_a_real_failure_that_cannot_be_certified_is_not_support():
    result = quick("sin(a)**2 + cos(a)**2 < 1", ["1 < a < 2"], a="real")
    assert result.verdict == "unknown"
    assert result.suspect


def test_a_claim_s_own_strategy_reaches_what_search_does_not():
    a, b = lm.integer("a"), lm.integer("b")
    factors = st.sampled_from([{"a": 104729, "b": 1299709}, {"a": 2, "b": 3}])
    parts = {"given": [a > 1, b > 1], "then": lm.ne(a * b, 104729 * 1299709)}
    assert lm.check(lm.Claim("prime", **parts), effort="quick").verdict == "supported"
    assert lm.check(lm.Claim("prime", strategy=factors, **parts), effort="quick", timeout=60).verdict == "violated"


def test_what_a_strategy_draws_outside_the_sort_is_no_witness():
    a = lm.positive("a")
    anything = st.fixed_dictionaries({"a": st.floats() | st.just(Fraction(-1))})
    assert lm.check(lm.Claim("sign", then=lm.tanh(a) > 0, strategy=anything), effort="quick").as_expected


@pytest.mark.parametrize("strategy", [st.just({"other": 1}), st.integers(), "no strategy"])
def test_a_strategy_that_draws_no_instance_is_bad_input(strategy):
    with pytest.raises(lm.ClaimError, match="the strategy of `sign`"):
        lm.check(lm.Claim("sign", then=lm.positive("a") > 0, strategy=strategy), effort="quick")


@pytest.mark.parametrize(
    "then",
    [
        "norm(x[k]) <= (-0.9)**k*norm(y) + k",
        "sum(x[j] @ y for j in range(0, k)) > x[k-1][i] or y[i] > 1",
        "all(y[j] > -1 for j in range(0, k)) and sum(y[0:i]) < 1/(k - 2)",
        "(x[k] if k % 2 == 0 else y) <= 1",
    ],
)
def test_steps_screened_together_are_as_if_screened_apart(then):
    halving = {"x": {"start": "y", "next": "x[t]/2 + t"}}
    space = Space(claim(then, ["i <= k"], halving, y="vector(3)", k="natural", i="natural").statement)
    batch = Batch(space, {}, {"y": "vector"}, {"y": np.random.default_rng(0).standard_normal((3, 20))})
    sweep = [{"k": k, "i": i} for k in range(6) for i in range(4)]
    together, apart = screen(batch, sweep, Budget()), [screen(batch, [point], Budget()) for point in sweep]
    assert (together.seen == np.concatenate([row.seen for row in apart])).all()
    assert len(np.unique(together.seen)) >= 3


@pytest.mark.parametrize("maximum", [False, True])
def test_the_batched_simplex_agrees_with_highs(maximum):
    rng = np.random.default_rng(0)
    A, w = rng.integers(-2, 3, (3, 5, 40)).astype(float), rng.integers(1, 4, (5, 40)).astype(float)
    A[2, :, :10] = A[0, :, :10]
    b = np.einsum("ijl,jl->il", A, rng.integers(-2, 3, (5, 40)))
    with np.errstate(all="ignore"):
        x = corner(A, b, w, maximum=maximum)
    bounds = np.ones((5, 1)) if maximum else np.eye(5)
    for lane in range(40):
        W, count = np.diag(w[:, lane]), bounds.shape[1]
        system = np.hstack([A[..., lane], np.zeros((3, count))])
        below = np.block([[W, -bounds], [-W, -bounds]])
        best = linprog(np.r_[np.zeros(5), np.ones(count)], below, np.zeros(10), system, b[:, lane], (None, None)).fun
        assert A[..., lane] @ x[:, lane] == pytest.approx(b[:, lane])
        assert np.linalg.norm(W @ x[:, lane], np.inf if maximum else 1) == pytest.approx(best)


def test_a_float_just_outside_a_decimal_bound_is_explained():
    bounded = claim("a < 0.9", ["a <= 0.9"], a="real")
    assert "exact binary value" in lm.check(bounded, at={"a": 0.9}).details[0]
    assert lm.check(bounded, at={"a": "0.9"}).verdict == "violated"
    assert not lm.check(bounded, at={"a": 1.5}).details


@pytest.mark.parametrize("rate", ["3.7", "3.9", "3.99"])
def test_a_run_that_never_calms_down_is_not_support(rate):
    chaotic = {"x": {"start": "a", "next": f"{rate}*x[t]*(1 - x[t]) if a > 0.3 else x[t]/2"}}
    assert quick("converges(x)", ["a < 0.5"], chaotic, a="positive").verdict in ("unknown", "violated")


def test_a_costly_expectation_is_still_sampled_at_its_first_steps():
    claim = lm.catalog()["sgd-falling-step"]
    assert lm.check(claim, effort="quick").verdict == "supported"


def test_a_limit_that_is_only_estimated_is_no_support():
    a = lm.real("a")
    x = lm.sequence("x", start=a, next=lambda x, t: lm.sin(x[t]) / (t + 2))
    result = lm.check(lm.Claim("c", then=lm.limit(x) < 1), at={"a": 1})
    assert (result.verdict, result.reason) == ("unknown", "no rule decides the limit of `x`")
    assert "Only the first steps" in result.details[0]


def test_an_expectation_is_followed_past_its_first_steps():
    walk = {"s": {"start": "0", "next": "s[t] + 2*i[t] - 1"}}
    result = lm.check(claim("E(abs(s[k])) <= 2", sequence=walk, i="uniform(2)", k="natural"))
    assert (result.verdict, result.witness["k"]) == ("violated", "7")


def test_a_failed_membership_is_told_in_the_words_of_the_claim():
    result = quick("norm(x) >= 0 and x in C", x="vector(d)", C="indicator(d)")
    assert result.reason == "`x in C` is false"


def test_a_claim_that_no_family_fits_names_the_term():
    result = quick("norm(prox(f + g, x))**4 >= norm(x)", x="vector(d)", f="convex(d)", g="convex(d)")
    assert "no family gives `prox(f + g, x)`" in result.reason
