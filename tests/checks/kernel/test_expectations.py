"""The rule for expectations: its drift against the exact sum over all runs, and on claims built to mislead it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lemmata as lm
from lemmata.checks.execution.replay import replay_entry
from lemmata.checks.kernel import Outcome, examine, verify
from lemmata.checks.kernel.drift import drift_of
from lemmata.checks.provers.core.drift_proofs import by_drift
from lemmata.checks.records.hints import Hints
from lemmata.checks.search.admissible_instances import Admitted, sampled
from lemmata.reports.stored import entry as stored_entry
from lemmata.theorems import ClaimError, as_instance, from_table

COIN = {"i": "uniform(2)", "k": "natural"}
WALK = {"s": ("0", "s[t] + 2*i[t] - 1")}
HALVING = {"s": ("1", "s[t]*(1 - i[t]/2)")}


def claim(then, sequences=WALK, given=(), let=None, **sorts):
    steps = {name: {"start": start, "next": following} for name, (start, following) in sequences.items()}
    table = {"for": COIN | sorts, "given": list(given), "then": then, "sequence": steps, "let": let or {}}
    return from_table({"id": "c", **table})


def proof_of(own, samples=sampled):
    return by_drift(own.statement, Hints(), samples, 2e9)


def holds(statement, **values):
    return examine(statement, as_instance(statement, values), rungs=[0, 1]).outcome is Outcome.HOLDS


steps = st.sampled_from(
    ["s[t] + i[t]", "s[t]*i[t] - t", "s[t]**2 - j[t]*i[t]", "u[t+1]*j[t]", "sum(s[t] + l for l in range(0, j[t]))"]
)
means = st.sampled_from(["s[{}]", "s[{0}]*u[{0}]", "abs(s[{}] - 1)", "s[{0}]*i[{0}]", "u[{}]**2 + s[0]"])


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(steps, means, st.integers(0, 1), st.sampled_from([1, 3, 5]))
def test_a_fixed_step_is_written_out_with_the_exact_mean(following, mean, at, count):
    sequences = {"s": ("2", following), "u": ("1", "u[t] - s[t]*i[t]")}
    own = claim(f"E({mean.format(at)}) <= c", sequences, j=f"uniform({count})", c="real").statement
    drift, instance = drift_of(own), {"c": 0, "k": 0}
    exact = examine(own, as_instance(own, instance)).evaluator.value(own.then.parts[0]).data[0]
    instance |= dict.fromkeys(drift.universals.keys() - instance.keys(), 1)
    assert holds(drift, **instance | {"c": str(exact)})
    assert not holds(drift, **instance | {"c": f"{exact} - 1/1000"})


@pytest.mark.parametrize(
    "own",
    [
        claim("E(s[k]**2) == k"),
        claim("E(s[k + 1]**2) > E(s[k]**2)"),
        claim("E(s[k]**2) <= (5/8)**k", HALVING),
        claim("E(s[k]) == (-1/2)**k", {"s": ("1", "-s[t]*i[t]")}),
        claim("E(s[k]**2) <= 1/k", {"s": ("0", "s[t] - (s[t] - (2*i[t] - 1))/(t + 1)")}, ["k >= 1"]),
        claim("E(G[i[0]]) == G.T @ ones(n)/n", {}, G="matrix(n, d)", i="uniform(n)"),
        claim(
            "E(norm(x[k] - z)**2) <= (1 - c/n)**k*norm(z)**2",
            {"x": ("zeros(d)", "x[t] + (A[i[t]] @ (z - x[t]))*A[i[t]]")},
            ["all(norm(A[j]) == 1 for j in range(0, n))", "loewner(c*eye(d), A.T @ A)", "c <= n"],
            **{"A": "matrix(n, d)", "z": "vector(d)", "c": "positive", "i": "uniform(n)"},
        ),
    ],
    ids=lambda own: str(own.statement.then),
)
def test_a_true_claim_is_proved_for_every_step(own):
    drifted = by_drift(own.statement, Hints(), sampled, 1e10)
    assert verify(own.statement, drifted.certificate).verdict == "proved"


@pytest.mark.parametrize(
    "own",
    [
        claim("E(s[k]**2) <= k - 1"),
        claim("E(s[k]**2) <= 0", {"s": ("1", "0*i[t]")}),  # only its first step fails
        claim("E(s[k])**2 == k"),
        claim("E(s[k])*E(s[k]) == E(s[k]**2)"),
        claim("abs(E(s[k])) == E(abs(s[k]))"),
        claim("E(s[k])/E(s[k]**2) == E(1/s[k])", HALVING),
        claim("E(s[k]**2) <= 0.6**k", HALVING),
        claim("E(s[k]) <= (-1)**k", {"s": ("0", "-s[t] + 0*i[t]")}),  # its rate is negative
        claim("E(s[k]**2) == k", {"s": ("0", "s[t] + 2*i[0] - 1")}),  # one draw serves every step
        claim("E(s[k]**2) == k", {"s": ("0", "s[t] + 2*i[t - t % 2] - 1")}),
        claim("E(s[k]*(2*i[0] - 1)) == 0"),
        claim("E(s[k]*(2*i[k] - 1)) == 0", {"s": ("0", "2*i[t + 1] - 1")}),
        claim("E(s[k]*s[1]) == 0"),
        claim("E(s[k]*(2*i[k] - 1)) == 0", {"s": ("2*i[0] - 1", "0")}),
        claim("E(0*s[k]) == 0", {"s": ("1", "1/(s[t] - i[t])")}),  # a later term has no value
        claim("E(s[k]) == k", {"s": ("0", "s[t] + 2*i[t]*k/(t + 1)")}),  # the k in the step does not move
        claim("E(s[k]) <= 0", given=["E(s[k]**2) >= 0"], sequences={"s": ("0", "s[t] + i[t]")}),
    ],
    ids=lambda own: f"{own.statement.then}, {own.statement.sequences['s'].next}",
)
def test_a_false_claim_has_no_proof_even_with_no_samples_to_warn(own):
    assert not all(holds(own.statement, k=k) for k in range(4))
    assert proof_of(own, lambda statement: Admitted()) is None


def test_no_index_captures_a_variable_of_a_step():
    then = "E(sum(s[0]*(n + 1) for k in range(0, 1)) + 0*s[n]) == c"
    table = {"for": {"i": "uniform(2)", "n": "natural", "k1": "real", "c": "real"}, "then": then}
    own = from_table({"id": "c", "sequence": {"s": {"start": "k1", "next": "s[t]*i[t]"}}, **table}).statement
    assert [holds(drift_of(own), n=1, k1=3, c=c, s_now=1) for c in (6, 0)] == [True, False]


@pytest.mark.parametrize("column", ["s[0]", "s[1]", "s[k + 1]", "E([1, 1].T)", "E(s[0].T.T)"])
def test_a_transposed_vector_that_replaces_a_column_is_still_one(column):
    width = f"sum(block([[{column}]])[0])"
    then = f"{width} == c" if "E" in column else f"E({width}) == c"
    drift = drift_of(claim(then, {"s": ("[1, 1].T", "([1, 1] + 0*i[t]).T")}, c="real").statement)
    assert [holds(drift, c=c, k=0) for c in (1, 2)] == [True, False]


def test_a_drift_assumes_no_minimiser_that_the_claim_does_not():
    functions = {"f": "sequence(convex(d))", "x": "vector(d)"}
    with pytest.raises(ClaimError, match="minimiser"):
        drift_of(claim("E(f[i[0]](x) - f[i[0]](argmin(f[i[0]]))) >= 0", {}, **functions).statement)
    with pytest.raises(ClaimError, match="minimiser"):
        drift_of(claim("E(s[k]) <= f[0](x)", **functions).statement, "norm(argmin(f[0]))")


@pytest.fixture(scope="module")
def entry():
    result = lm.check(claim("E(s[k]**2) <= (5/8)**(k - 1)", HALVING, ["k >= 1"]), effort="quick")
    assert "by induction from step 1" in result.proof[-1]["why"]
    return json.loads(json.dumps(stored_entry(result)))


def test_a_drift_replays(entry):
    assert (entry["certificate"]["kind"], replay_entry(entry).accepted) == ("drift", True)
    assert not replay_entry(
        entry | {"claim": entry["claim"] | {"given": []} | {"then": "E(s[k]**2) <= 0.6**k"}}
    ).accepted


@pytest.mark.parametrize(
    "damage",
    [
        *({"rate": rate} for rate in (None, "1/2", "-5/8", "s[t]", "E(s[1])", "[1]", "1 <", 5, [], "1 < 2")),
        *({"first": first} for first in (2, -1, 10**9, True, 1.0, "1", None)),
        *({"proof": proof} for proof in (None, {}, [], {"steps": []})),
    ],
    ids=str,
)
def test_a_damaged_drift_is_refused(entry, damage):
    assert replay_entry(entry | {"certificate": entry["certificate"] | damage}).accepted is False
