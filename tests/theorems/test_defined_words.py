"""A word that is defined by other words works everywhere, and takes no name from a claim."""

import importlib.util
import json
import pickle
import subprocess
import sys

import pytest
import sympy

import lemmata as lm
from lemmata.checks.execution.replay import replay_entry
from lemmata.reports.mathml import mathml
from lemmata.theorems import apply, from_table, is_apply, rewrite, statement_latex, to_latex, unabbreviated, vocabulary
from lemmata.theorems.core.terms import DEFINITIONS
from lemmata.theorems.operations import defining
from lemmata.theorems.operations.defining import SCALAR, VECTOR, define

x, y, a, k = lm.vector("x", "n"), lm.vector("y", "n"), lm.real("a"), lm.natural("k")
FOR = {"x": "vector(n)", "y": "vector(n)", "z": "vector(m)", "A": "matrix(n, n)", "a": "real"}


def read(then, **more):
    return from_table({"id": "c", "for": {"x": "vector(n)"}, "then": then} | more)


def stored(result, folder):
    """The entry of results.json, once it has replayed."""
    lm.write_report([result], folder)
    [entry] = json.loads((folder / "results.json").read_text(encoding="utf-8"))["results"]
    assert replay_entry(entry).accepted
    return entry


def assert_script_shows(result, word):
    assert f"def {word}(" in result.script()
    subprocess.run([sys.executable, "-c", result.script()], check=True, capture_output=True, timeout=60)


@pytest.fixture
def more_words():
    """The Python vocabulary, had `defined_words.py` two more records."""
    before = dict(DEFINITIONS)
    define("excess", operands={"u": VECTOR, "c": SCALAR}, definition="logsumexp(u) - c", latex=r"\Delta_{#1}(#0)")
    define("distance", operands={"u": VECTOR, "v": VECTOR}, definition="sum(abs(u - v))")
    words = importlib.util.module_from_spec(vocabulary.__spec__)
    vocabulary.__spec__.loader.exec_module(words)
    yield words
    DEFINITIONS.clear()
    DEFINITIONS.update(before)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_every_word_has_both_spellings_and_is_typeset(name):
    samples = {defining.INTEGER: k, defining.SCALAR: a, defining.MATRIX: lm.matrix("A", "n", "n")}
    term = getattr(lm, name)(*(samples.get(wanted, x) for wanted in DEFINITIONS[name].operands.values()))
    claim = lm.Claim("c", then=lm.eq(term, term))
    assert str(term).startswith(f"{name}(")
    assert lm.loads(claim.to_toml()) == [claim]
    assert "\\" not in mathml(to_latex(term))


def test_a_word_is_proved_as_its_definition_is(tmp_path):
    result = lm.check(read("logsumexp(x) >= max(x)"), effort="quick")
    spelt_out = lm.check(read("log(sum(exp(x))) >= max(x)"), effort="quick")
    assert result.verdict == spelt_out.verdict == "proved"
    assert result.certificate["steps"][:-1] == spelt_out.certificate["steps"][:-1]
    entry = stored(result, tmp_path)
    assert entry["claim"]["then"] == entry["certificate"]["steps"][-1]["claim"] == "logsumexp(x) >= max(x)"
    assert "let" not in entry["claim"]


def test_a_word_is_typeset_by_its_template_and_not_defined_again():
    formulas = statement_latex(read("g(x) > 0", let={"g(u)": "logsumexp(2*u)"}).statement)
    assert formulas["where"] == [r"g\left(u\right) = \mathrm{LSE}\left(2\, u\right)"]


def test_a_word_keeps_its_name_wherever_it_stands():
    g = lm.let("g", lambda u: lm.logsumexp(u / 2))
    s = lm.sequence("s", start=x, next=lambda s, t: s[t] - lm.logsumexp(s[t]))
    p = sympy.Symbol("p", negative=True)
    total = lm.sum(lambda j: lm.logsumexp(j * x), 0, k) + g(s[k]) + lm.logsumexp([p, 1])
    claim = lm.Claim("c", then=total > 0, proof={"invariant": lambda t: lm.logsumexp(s[t]) >= 0})
    text = claim.to_toml()
    for part in ("logsumexp(j*x)", "logsumexp(u/2)", "s[t] - logsumexp(s[t])", "logsumexp([p, 1])", "(s[t]) >= 0"):
        assert part in text
    assert "log(" not in text
    assert lm.loads(text)[0].statement == claim.statement
    assert pickle.loads(pickle.dumps(claim.statement.then)) is claim.statement.then
    assert lm.logsumexp(x).subs(x, 2 * y) is lm.logsumexp(x=2 * y)
    assert read("logsumexp(x=x) > 0") == read("logsumexp(x) > 0")


def test_a_word_loses_its_name_when_its_value_is_no_longer_its_definition():
    changed = rewrite(lm.logsumexp(x), lambda node: y if node is lm.exp(x) else node)
    assert str(changed) == "log(sum(y))"


def test_a_rule_meets_the_value_of_a_word_once():
    def shifted(node):
        return lm.log(node.parts[0] + 1) if is_apply(node, "log") else node

    assert str(rewrite(lm.logsumexp(x), shifted)) == "log(sum(exp(x)) + 1)"


def test_a_script_takes_the_logarithm_of_a_tiny_sum():
    result = lm.check(read("logsumexp(x) > -2000"), effort="quick")
    assert result.verdict == "violated"
    assert_script_shows(result, "logsumexp")


def test_a_word_takes_the_gradient_of_a_function():
    sorts = {"f": "convex(n)", "x": "vector(n)"}
    result = lm.check(read("logsumexp(grad(f, x)) <= 0", **{"for": sorts}), effort="quick")
    assert result.verdict == "violated"
    assert "logsumexp(grad(f, x))" in result.reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("logsumexp(A)", r"`logsumexp` needs a vector for `x`, and `A` is a matrix\(n, n\)"),
        ("logsumexp(a)", "`logsumexp` needs a vector for `x`, and `a` is a scalar"),
        ("logsumexp(x > 0)", "`logsumexp` needs a vector for `x`, and `x > 0` is a truth value"),
        ("logsumexp(x, y)", "`logsumexp` cannot take 2 arguments"),
        ("logsumexp()", "`logsumexp` cannot take 0 arguments"),
        ("logsumexp(u=x)", "`logsumexp` has no such keyword"),
        ("logsumexp", "`logsumexp` is a function"),
        ("logsumex(x)", "Did you mean `logsumexp`"),
        ("distance(x, z)", "in `distance`, the shapes do not fit: `x` is"),
    ],
)
def test_a_word_complains_in_its_own_name(text, cause, more_words):
    with pytest.raises(lm.ClaimError, match=cause) as caught:
        read(f"{text} > 0", **{"for": FOR})
    assert caught.value.expression == f"{text} > 0"


OWN = {
    "let": ("logsumexp == 2", {"let": {"logsumexp": "2"}}),
    "let with arguments": ("logsumexp(x) == x", {"let": {"logsumexp(u)": "u"}}),
    "argument": ("g(1) == 1", {"let": {"g(logsumexp)": "logsumexp"}}),
    "variable": ("logsumexp > 0", {"for": {"logsumexp": "positive"}}),
    "size": ("logsumexp > 0", {"for": {"x": "vector(logsumexp)"}}),
    "function": ("logsumexp(x) == logsumexp(x)", {"for": {"x": "vector(n)", "logsumexp": "convex(n)"}}),
    "sequence": ("logsumexp[1] == 1", {"sequence": {"logsumexp": {"start": "0", "next": "logsumexp[t] + 1"}}}),
    "index": ("sum(logsumexp for logsumexp in range(0, 3)) == 3", {}),
}


@pytest.mark.parametrize("kind", OWN)
def test_a_claims_own_name_reads_as_if_there_were_no_such_word(kind, monkeypatch):
    then, parts = OWN[kind]
    claim = read(then, **parts)
    assert lm.loads(claim.to_toml()) == [claim]
    monkeypatch.delitem(DEFINITIONS, "logsumexp")
    assert read(then, **parts).statement == claim.statement


def test_an_example_does_not_take_the_claims_own_name_for_the_word():
    with pytest.raises(lm.ClaimError, match="`logsumexp` is a name of this claim"):
        read("logsumexp(x) > 0", let={"logsumexp(u)": "u[0]"}, example={"x": "[logsumexp([1, 2])]"})


def test_a_claim_cannot_have_both_its_own_name_and_the_word():
    with pytest.raises(lm.ClaimError, match="`logsumexp` is not a function"):
        read("logsumexp(x) > logsumexp", **{"for": {"x": "vector(n)", "logsumexp": "real"}})
    for own in (lm.real("logsumexp"), lm.let("logsumexp", lambda u: u @ u)(x), lm.convex("logsumexp", "n")(x)):
        with pytest.raises(lm.ClaimError, match="both a name of this claim and a word"):
            lm.Claim("c", then=lm.logsumexp(x) > own)
    hinted = lm.Claim("c", then=lm.real("logsumexp") > x[0], proof={"steps": [lm.logsumexp(x) > 0]})
    assert hinted.proof["steps"] == ["log(sum(exp(x))) > 0"]


def test_a_new_word_is_proved_and_broken_with_no_other_code(more_words, tmp_path):
    excess = more_words.excess
    assert unabbreviated(excess(x, a)) is lm.log(lm.sum(lm.exp(x))) - a
    assert to_latex(excess(x, a)) == r"\Delta_{a}(x)"
    assert to_latex(more_words.distance(x, y)) == r"\mathrm{distance}\left(x, y\right)"

    true = lm.Claim("true", then=excess(x, lm.max(x)) >= 0)
    assert lm.loads(true.to_toml()) == [true]
    entry = stored(lm.check(true, effort="quick"), tmp_path / "true")
    assert (entry["verdict"], entry["certificate"]["steps"][-1]["claim"]) == ("proved", "excess(x, max(x)) >= 0")

    result = lm.check(read("excess(x, max(x)) <= 1"), effort="quick")
    assert stored(result, tmp_path / "false")["verdict"] == "violated"
    assert_script_shows(result, "excess")


def test_a_definition_does_not_see_the_names_of_the_claim(more_words):
    claim = read("excess(x, u) > logsumexp", let={"logsumexp": "1", "u": "2"})
    assert unabbreviated(claim.statement.then) is (unabbreviated(apply("logsumexp", x)) - 2 > 1)


@pytest.mark.parametrize("name", ["exp", "logsumexp"])
def test_a_word_is_defined_once(name):
    with pytest.raises(ValueError, match="is a word already"):
        define(name, operands={"x": VECTOR}, definition="x")
