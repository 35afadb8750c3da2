"""What the provers must reach, how hints and lemmas are used, and how a proof is shown."""

import re
from pathlib import Path

import pytest

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.checks.engine import proving
from lemmata.checks.provers.core.prove import Prover
from lemmata.checks.records.hints import Hints
from lemmata.checks.search.admissible_instances import Admitted
from lemmata.theorems import Claim, from_table, to_table
from tests.support.methods import switch_off
from tests.support.paths import TESTS

FOLDER = TESTS / "claims"
KNOWN = {c.id: c for name in ("literature", "pitfalls", "textbook") for c in lm.load(FOLDER / f"{name}.toml")}
LITERATURE = "adagrad-log-sum nesbitt nesterov-theta-growth quadratic-recursion sqrt-operator-monotone"
LITERATURE += " gd-residual-shrinks gd-limit-min-norm adagrad-step-bounded variance-shifted ridge-push-through"
LITERATURE += " muller-recurrence"
PITFALLS = [
    c.id for c in lm.load(FOLDER / "pitfalls.toml") if isinstance(c, Claim) and c.expect in ("holds", "vacuous")
]
TEXTBOOK = [c.id for c in lm.load(FOLDER / "textbook.toml") if c.expect != "holds"]

DESCENT = """
[[claim]]
id = "rate"
given = ["eta*eigmax(H) <= 1", "k >= 1"]
then = "x[k] @ H @ x[k] <= (x0 @ x0)/(eta*k)"
for = {H = "psd(d)", x0 = "vector(d)", eta = "positive", k = "natural"}
sequence.x = {start = "x0", next = "x[t] - eta*(H @ x[t])"}
"""
PELL = """
[[claim]]
id = "pell"
then = "p[k] > c*q[k]"
given = ["c > 0", "c*c == 2"]
for = {c = "real", k = "natural"}
sequence.p = {start = "1", next = "p[t]*(c*c + 1) + 4*q[t]"}
sequence.q = {start = "0", next = "2*p[t] + 3*q[t]"}
"""


def replayed(result):
    return replay_entry({**result.data(), "claim": to_table(result.claim)}).accepted


@pytest.mark.parametrize("name", [*LITERATURE.split(), *PITFALLS, *TEXTBOOK])
def test_it_is_proved_with_no_hints(name):
    result = lm.check(KNOWN[name])
    assert result.verdict == ("vacuous" if KNOWN[name].expect == "vacuous" else "proved")
    assert replayed(result)


@pytest.mark.parametrize(
    "hint",
    [
        'invariant = "eta*t*(x[t] @ H @ x[t]) + x[t] @ x[t] <= x0 @ x0"',
        'invariant = "eta*k*(x[k] @ H @ x[k]) + x[k] @ x[k] <= x0 @ x0"',
        'potential = "eta*t*(x[t] @ H @ x[t]) + x[t] @ x[t]"',
    ],
)
def test_a_hint_is_about_t_or_the_claims_own_step(hint):
    (claim,) = lm.loads(f"{DESCENT}proof.{hint}")
    assert lm.check(claim).verdict == "proved"


def test_an_invariant_proves_what_the_claim_alone_does_not_carry():
    (claim,) = lm.loads(PELL + 'proof.invariant = ["p[t]**2 - 2*q[t]**2 == 1", "p[t] > 0 and q[t] >= 0"]')
    result = lm.check(claim)
    assert result.verdict == "proved"
    assert any("**2 - 2*q[" in line["claim"] for line in result.proof)


def test_a_hinted_decay_gives_a_limit():
    a = lm.sequence("a", start=1, next=lambda a, t: a[t] / (1 + a[t]))
    hint = [lambda t: a[t] > 0, lambda t: abs(a[t]) <= 1 / (t + 1)]
    assert lm.check(lm.Claim("harmonic", then=lm.eq(lm.limit(a), 0), proof={"invariant": hint})).verdict == "proved"


@pytest.mark.parametrize(
    ("hint", "note"),
    [
        ('invariant = "by convexity"', "The hint `by convexity` was not used"),
        ('potential = "P"', "it is not a number"),
        ('steps = ["det(P) <= 0"]', "The hint `det(P) <= 0` was not proved"),
        ('lemmas = ["ratio-cor"]', "ratio-core"),
        ('lemmas = ["diagonal"]', "circular"),
    ],
)
def test_a_hint_that_cannot_be_used_is_named_and_changes_no_verdict(hint, note):
    text = f'[[claim]]\nid = "diagonal"\nthen = "det(P) <= prod(diag(P))"\nfor.P = "psd(n)"\nproof.{hint}'
    result = lm.check(lm.loads(text)[0], effort="quick")
    assert result.verdict == "supported"
    assert note in " ".join(result.details)


def test_a_false_hint_does_not_prove_a_false_claim():
    (claim,) = lm.loads(DESCENT.replace("/(eta*k)", "/(6*eta*k)") + 'proof.invariant = "x[t] == 0"')
    assert lm.check(claim).verdict == "violated"


def test_lemmas_that_cite_each_other_prove_nothing():
    claim = '[[claim]]\nid = "{}"\nthen = "det(P) <= prod(diag(P))"\nfor.P = "psd(n)"\nproof.lemmas = ["{}"]\n'
    results = lm.check_all(lm.loads(claim.format("a", "b") + claim.format("b", "a")), effort="quick")
    assert [result.verdict for result in results] == ["supported"] * 2


def test_a_lemma_is_embedded_with_its_proof():
    lemma = PELL + 'proof.invariant = ["p[t]**2 - 2*q[t]**2 == 1", "p[t] > 0 and q[t] >= 0"]'
    user = PELL.replace('"pell"', '"user"').replace("p[k] > c*q[k]", "p[k + 3] > c*q[k + 3]") + 'proof.lemmas = "pell"'
    result = lm.check(lm.loads(lemma + user)[1])
    assert result.certificate["lemmas"]["pell"]["claim"]["then"] == "p[k] > c*q[k]"
    assert replayed(result)
    del result.certificate["lemmas"]["pell"]["proof"]["steps"][-1]
    assert not replayed(result)


def test_the_cache_knows_a_claim_by_its_lemmas_too(cli):
    user = '[[claim]]\nid = "user"\nthen = "a*a >= 0"\nfor.a = "real"\nproof.lemmas = "lemma"\n'
    for bound, cached in (("0", False), ("0", True), ("-1", False)):
        Path("c.toml").write_text(f'{user}[[claim]]\nid = "lemma"\nthen = "exp(a) > {bound}"\nfor.a = "real"\n')
        assert bool(re.search(r"user +proved +cached", cli("check", "c.toml", "--jobs", "1").out)) == cached


def test_induction_does_not_move_a_step_that_the_recurrence_uses():
    k = lm.natural("k")
    z = lm.sequence("z", start=0, next=lambda z, t: z[t] + k)
    assert lm.check(lm.Claim("square", then=lm.eq(z[k], k**2))).verdict == "proved"
    assert lm.check(lm.Claim("triangle", then=lm.eq(z[k], k * (k + 1) / 2))).verdict == "violated"


def test_the_step_may_be_called_t():
    (claim,) = lm.loads(DESCENT.replace("k", "t"))
    assert lm.check(claim).verdict == "proved"


def test_a_partial_proof_is_shown_and_stays_supported():
    result = lm.check(KNOWN["hadamard-determinant"])
    assert (result.verdict, result.evidence["proved_up_to"]) == ("supported", {"n": 3})
    assert "proved for n <= 3" in result.reason
    assert replayed(result)


def test_a_proof_comes_with_an_instance_and_names_what_it_trusts(cli):
    out = cli("check", "-e", "exp(a) < 2.72", "--for", "a: real", "--given", "a*a <= 1").out
    assert "expression: proved" in out and "The hypotheses are met at a = " in out
    assert re.search(r"The proof trusts: exact arithmetic, Arb", out)
    assert re.search(r"Proof:\n  1\. a\*a <= 1\n +given", out)


def test_a_proof_is_the_same_on_every_run():
    first, second = (lm.check(KNOWN["gd-limit-min-norm"], timeout=timeout) for timeout in (None, 100))
    assert first.certificate == second.certificate


def test_vacuous_outranks_proved():
    a = lm.real("a")
    assert lm.check(lm.Claim("both", given=a * a < 0, then=a * a >= 0)).verdict == "vacuous"


def test_a_claim_with_no_variables_gets_the_provers_too():
    assert lm.check(lm.Claim("circle", then=lm.eq(lm.sin(1) ** 2 + lm.cos(1) ** 2, 1))).verdict == "proved"


def test_a_prover_that_crashes_costs_no_verdict(monkeypatch):
    monkeypatch.setattr("lemmata.checks.provers.core.goals.tactics_for", lambda scope, goal: 1 / 0)
    result = lm.check(KNOWN["nesbitt"], effort="quick")
    assert result.verdict == "supported"
    assert "A prover crashed" in result.details[0]


def test_a_run_that_overflows_does_not_disturb_the_guesses():
    growing = {"s": {"start": "1", "next": "1/2 + sqrt(1/4 + s[t]**3)"}}
    table = {"id": "c", "for": {"k": "natural"}, "sequence": growing, "then": "s[k] >= k/2 + 1/2"}
    prover = Prover(from_table(table).statement, Hints(), lambda _: Admitted(), 3e8)
    prover.prove()
    assert not prover.notes


def test_a_polynomial_of_high_degree_in_one_unknown_does_not_hold_z3_up(monkeypatch):
    """Only the proofs of small cases meet such a polynomial."""
    switch_off(monkeypatch, proving.vacuity, proving.proof)
    (claim,) = lm.loads(PELL.replace("p[k] > c*q[k]", "p[k + 3] > c*q[k + 3]"))
    result = lm.check(claim, timeout=300)
    assert (result.verdict, result.interrupted) == ("supported", False)
    assert result.evidence["proved_up_to"]["k"] >= 1
