"""No verdict rests on the printer: whatever it writes, the kernel judges the terms."""

import json

import pytest

import lemmata as lm
from lemmata.checks.kernel import RefusedError, specialised, verify
from lemmata.checks.records.stored_instances import with_values
from lemmata.theorems import Apply, from_table, is_apply, read_statement, term_reader, value_text
from lemmata.theorems.core.sorts import sort_text
from lemmata.theorems.core.terms import text_of
from tests.support.paths import TESTS

honest = text_of.provider


def alike(term):
    return "a"


def swapping(term):
    if is_apply(term, "le", "lt", "ge", "gt", "sub", "add"):
        return honest(Apply(term.args[0], *reversed(term.parts)))
    return honest(term)


def dropping(term):
    """Leaves out all but the first part of a conjunction."""
    return honest(term.parts[0] if is_apply(term, "and") else term)


def silent(term):
    return "0 == 0" if is_apply(term, "le", "lt", "ge", "gt", "eq", "ne") else honest(term)


LIARS = [alike, swapping, dropping, silent]


@pytest.fixture
def lie(monkeypatch):
    def install(printer):
        monkeypatch.setattr(text_of, "provider", printer)
        monkeypatch.setattr(sort_text, "provider", lambda x: "positive")

    return install


def stored_cases():
    """The table of each claim and its certificate, by id."""
    cases = {}
    for entry in json.loads((TESTS / "stored" / "kinds.json").read_text(encoding="utf-8"))["results"]:
        certificate = entry["certificate"]
        if "partial" in certificate:
            certificate = {"kind": "partial", **certificate["partial"]}
        elif certificate["kind"] == "instance":
            certificate = with_values(certificate, entry.get("witness") or entry["instance"])
        cases[entry["id"]] = entry["claim"], certificate
    return cases


STORED = stored_cases()
# A change to a stored claim, after which the verdict of its certificate is wrong.
TWINS = {
    "instance": {"then": "sum(x) < sum(x) + 3"},
    "no-value": {"then": "a < a + 1"},
    "no-variables": {"then": "1.5 < sqrt(2)"},
    "farkas": {"then": "y >= a and y <= a + 1"},
    "chosen": {"then": "y >= 1 and y <= 0"},
    "program": {"then": "2*min_norm([[1, 1]], [a], inf)[0] <= a"},
    "limit": {"then": "limit(s) == 2"},
    "family": {"then": "f(x) <= max(f(x), f(y))"},
    "table": {"then": "f(y) + grad(f, y) @ (x - y) <= f(x)"},
    "dual": {"then": "f(x) <= f(x - grad(f, x)/L)"},
    "dual-vacuous": {"given": ["f(argmin(f)) < f(x)"]},
    "by-class": {"then": "f(z[k]) + grad(f, z[k]) @ (z[k + 1] - z[k]) >= f(z[k + 1])"},
    "by-optimum": {"then": "f(argmin(f)) <= f(z[k]) and f(x) <= 0"},
    "by-sort": {"for": STORED["by-sort"][0]["for"] | {"h": "sequence(vector(d))"}},
    "by-betweenness": {"given": ["x in C"]},
    "dual-partial": {"then": "f(x) <= f(z[k])"},
    "drift": {"then": "(5/8)**k <= E(s[k]**2)/2"},
}


def established(statement, certificate):
    try:
        verdict = verify(statement, certificate).verdict
    except RefusedError:
        return None
    return "each case" if certificate["kind"] == "partial" else verdict


def flattering(twin, original):
    """The printer under which one statement looks like the other."""
    disguises = dict(zip((twin.then, *twin.given), (original.then, *original.given), strict=False))
    return lambda term: honest(disguises.get(term, term))


@pytest.mark.parametrize("name", TWINS)
def test_a_transplanted_certificate_is_never_accepted(name, lie):
    table, certificate = STORED[name]
    original, twin = read_statement(table), read_statement(table | TWINS[name])
    verdict = established(original, certificate)
    assert verdict is not None
    for printer in (flattering(twin, original), *LIARS):
        lie(printer)
        assert established(twin, certificate) != verdict


@pytest.mark.parametrize("printer", LIARS)
@pytest.mark.parametrize(
    "then", ["a >= 0", "a == b", "a - b >= b - a", "exp(a) == exp(b)", "max(a, b) == max(a, 0)", "A @ B == B @ A"]
)
def test_a_forged_proof_is_refused(then, printer, lie):
    sorts = {"a": "real", "b": "real", "A": "matrix(n, n)", "B": "matrix(n, n)", "k": "natural"}
    false, true = (read_statement({"for": sorts, "then": text}) for text in (then, "a**2 >= 0"))
    lie(printer)
    assert established(true, {"kind": "proof", "steps": [{"claim": "a**2 >= 0", "rule": "plain"}]}) == "proved"
    for claim in (then, "0 == 0"):
        proof = {"steps": [{"claim": claim, "rule": "plain"}]}
        assert established(false, {"kind": "proof", **proof}) is None
        assert established(false, {"kind": "partial", "up_to": {"k": 0}, "proofs": [proof]}) is None


def test_two_programs_under_one_key_do_not_share_a_solution(monkeypatch):
    table, certificate = STORED["program"]
    statement = read_statement(
        table | {"then": "min_norm([[1, 1]], [a], inf)[0] < min_norm([[1, 1]], [a + 2], inf)[0]"}
    )
    (solution,) = certificate["programs"].values()
    monkeypatch.setattr(value_text, "provider", lambda value: "0")
    verified = verify(statement, certificate | {"programs": {"min_norm(0, 0, inf, 0)": solution}})
    assert verified.verdict is None
    assert "its point is not feasible" in verified.grounds.reason


def test_names_and_cases_come_from_the_terms(lie):
    table = {
        "for": {"x": "vector(d)", "k": "natural"},
        "sequence": {"z": {"start": "x", "next": "z[t]/(k + 1)"}},
        "given": "x[0] > 0 and k < 5",
        "then": "sum(z[k][j] for j in range(0, d)) <= sum(abs(x))",
    }
    statement = read_statement(table)
    case = read_statement(table | {"for": {"x": "vector(d)"}, "let": {"d": "2", "k": "3"}})
    lie(alike)
    assert term_reader(statement, {})(table["then"]) is statement.then
    assert specialised(statement, {"d": 2, "k": 3}) == case


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("printer", LIARS)
@pytest.mark.parametrize(
    ("table", "right"),
    [
        ({"for": {"a": "real"}, "then": "a**2 >= 0 and a - 1 >= 0"}, "violated"),
        ({"for": {"f": "convex(1)", "x": "vector(1)"}, "then": "f(x) <= f(2*x)"}, "violated"),
        ({"given": "1 < 2 and 3 < 2", "then": "1 > 3"}, "vacuous"),
        ({"for": {"a": "real"}, "given": "a < 5 and a > 1", "then": "a > 0"}, "proved"),
    ],
)
def test_a_run_gives_no_wrong_certain_verdict(table, right, printer, lie):
    claim = from_table({"id": "c", **table})
    lie(printer)
    # A prover writes its certificate with the printer, so a proof may be lost.
    allowed = ("proved", "supported", "unknown") if right == "proved" else (right,)
    assert lm.check(claim, effort="quick").verdict in allowed
