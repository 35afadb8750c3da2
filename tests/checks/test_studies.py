"""new, sharpen and ablate, and the examples."""

import json
import math
from fractions import Fraction
from pathlib import Path

import pytest

import lemmata as lm
from lemmata.checks.studies import sharpening, trials
from lemmata.checks.studies.closed_form_guess import closed_form
from lemmata.checks.studies.optimise_witness import pushed
from lemmata.targets import find
from lemmata.theorems import as_instance, from_table, instance_text, restated, statement_table
from tests.support.paths import ROOT

EXAMPLES = ROOT / "examples"
QUICK = ("--effort", "quick")


def claim(then, variables, **more):
    return from_table({"id": "c", "for": variables, "then": then, **more})


def stored(name):
    return json.loads(Path("lemmata-report", name).read_text())


@pytest.mark.parametrize(
    ("name", "file", "id"),
    [("idea", "idea.claims.toml", "idea"), ('a/η "$id".toml', 'a/η "$id".toml', 'η "$id"'), ("b.py", "b.py", "b")],
)
def test_new_writes_a_file_that_loads_and_never_overwrites(cli, name, file, id):
    assert cli("new", name).status == 0
    (made,) = find([name])
    assert (made.id, str(made.statement.then)) == (id, "norm(x[k + 1]) <= norm(x[k])")
    Path(file).write_text("mine")
    again = cli("new", name)
    assert (again.status, Path(file).read_text()) == (2, "mine")
    assert "there already" in again.err


@pytest.mark.parametrize("name", ["", ".toml", "two\nlines", "x" * 300, "."])
def test_new_refuses_what_cannot_name_a_file(cli, name):
    assert cli("new", name).status == 2
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_an_example_says_the_same_in_both_spellings(path):
    def plain(claims):
        return [(c.labels, statement_table(c.statement), [*map(instance_text, c.examples)]) for c in claims]

    assert plain(find([str(path)])) == plain(lm.load(path.with_suffix(".toml")))


@pytest.mark.parametrize(
    "path", sorted(path.with_suffix(".toml") for path in EXAMPLES.glob("*.py")), ids=lambda path: path.stem
)
def test_an_example_gets_the_verdicts_that_it_expects(path):
    assert [result for result in lm.check_all(lm.load(path), effort="quick") if not result.as_expected] == []


def test_sharpen_finds_the_tight_rate_of_descent_and_its_file_replays(cli):
    run = cli("sharpen", EXAMPLES / "descent_rate.toml", "--constant", "C", *QUICK)
    assert run.status == 0
    found = stored("sharpen.json")
    assert (found["format"], found["holds_at"], found["guess"], found["guess_verdict"]) == (1, "1/14", "1/14", "proved")
    assert 0 < Fraction(1, 14) - Fraction(found["violated_at"]) < 1e-6
    assert "2 accepted, 0 refused" in cli("replay", "lemmata-report/sharpen.json").out


@pytest.mark.parametrize(
    ("stated", "edge", "guess", "at_guess"),
    [
        (claim("a + b <= C*sqrt(a*a + b*b)", {"a": "real", "b": "real"}, let={"C": "1"}), 2**0.5, "sqrt(2)", "proved"),
        (claim("a*a + a > C", {"a": "real"}, let={"C": "-3"}), -0.25, "-1/4", "violated"),
        (claim("a**3 <= a", {"a": "positive"}, let={"C": "0"}, given="a <= C"), 1, "1", "proved"),
        (claim("sum(j for j in range(0, C)) < 30", {}, let={"C": "2"}), 8.5, None, None),
    ],
    ids=["surd", "strict", "in a hypothesis", "whole"],
)
def test_sharpen_closes_in_from_either_side(stated, edge, guess, at_guess):
    found = lm.sharpen(stated, "C", effort="quick")
    assert min(found.violated_at, found.holds_at) <= edge <= max(found.violated_at, found.holds_at)
    assert found.gap <= (1e-6 if guess else 1)
    assert (found.violated.result.verdict, found.holding.result.verdict) == ("violated", "proved")
    assert (found.guess, found.at_guess and found.at_guess.verdict) == (guess, at_guess)


def test_sharpen_says_so_where_there_is_no_edge(cli):
    Path("c.toml").write_text(claim("a > C", {"a": "real"}, let={"C": "1"}).to_toml())
    run = cli("sharpen", "c.toml", "--constant", "C", *QUICK)
    assert (run.status, stored("sharpen.json")["holds_at"]) == (1, None)
    assert "from -1000 to 1000000, makes the claim hold" in run.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--constant", "c"], "Did you mean `C`?"),
        (["--constant", "L"], "is a variable"),
        (["--constant", "xs"], "not a number"),
        (["--constant", "C", "--tolerance", "0"], "positive number"),
        (["--constant", "C", "--only", "other"], "no claim has the id"),
    ],
)
def test_sharpen_refuses_bad_input(cli, options, message):
    run = cli("sharpen", EXAMPLES / "descent_rate.toml", *options)
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize(
    ("value", "form"),
    [
        (1 / 14, "1/14"),
        (0, "0"),
        (math.pi**2 / 6, "pi**2/6"),
        (2 / math.pi, "2/pi"),
        ((1 + 5**0.5) / 2, "(1 + sqrt(5))/2"),
        (1 - 1 / math.e, None),
        (-(14**0.5), "-sqrt(14)"),
    ],
)
def test_a_closed_form_is_guessed(value, form):
    assert closed_form(Fraction(value) - Fraction(1, 3 * 10**6), Fraction(value) + Fraction(1, 3 * 10**6)) == form


def test_numbers_with_no_closed_form_seldom_get_one():
    starts = (Fraction(math.sin(n) + 2) for n in range(1, 101))
    assert sum(closed_form(low, low + Fraction(1, 2 * 10**6)) is not None for low in starts) <= 3


def test_ablate_tells_what_is_needed_and_what_can_go_together(cli):
    stated = claim("b*b/a > 0", {"a": "real", "b": "positive"}, given=["a > 1 and a > 2", "a < 9"])
    Path("c.toml").write_text(stated.to_toml())
    run = cli("ablate", "c.toml", "--jobs", "1", *QUICK)
    rows = {row["hypothesis"]: (row["needed"], row["verdict"]) for row in stored("ablate.json")["hypotheses"]}
    assert rows == dict.fromkeys(("a > 1", "a > 2", "a < 9"), (False, "proved")) | {"b: positive": (True, "violated")}
    assert (run.status, "b = 0" in run.out, "at once: violated" in run.out) == (0, True, True)
    assert "6 accepted, 0 refused" in cli("replay", "lemmata-report/ablate.json").out


def test_ablate_widens_a_function_class():
    variables = {"L": "positive", "f": "smooth_convex(d, L)", "x": "vector(d)", "y": "vector(d)"}
    found = lm.ablate(claim("(grad(f, x) - grad(f, y)) @ (x - y) >= 0", variables), effort="quick")
    assert {item.widened: item.needed for item in found.dropped} == {"real": False, "smooth(d, L)": True}
    assert found.dropped[1].result.script()


def test_ablate_tells_a_hypothesis_that_gives_a_value_and_stops_at_a_false_claim(cli):
    (item,) = lm.ablate(claim("sqrt(a) >= 0", {"a": "real"}, given="a > 0"), effort="quick").dropped
    assert (item.needed, item.result.verdict) == (True, "undefined")
    run = cli("ablate", EXAMPLES / "momentum.toml", "--only", "momentum-descends", *QUICK)
    assert (run.status, stored("ablate.json")["hypotheses"]) == (1, [])


def test_sharpen_leaves_no_value_supported_that_its_own_witness_breaks(monkeypatch):
    """The search is made blind but for one value, where it is handed the point a = 1. The edge is at 2."""
    stated = claim("2*a*a <= C*a", {"a": "real"}, given="0 <= a <= 1", let={"C": "3"})
    run = sharpening.run

    def blind(claims, options, at=None, **others):
        seen = claims[0].statement.lets["C"] == "3/2"
        point = as_instance(claims[0].statement, {"a": int(seen)}) if at is None else at
        return run(claims, options, at=point)

    monkeypatch.setattr(sharpening, "run", blind)
    monkeypatch.setattr(trials, "run", blind)
    found = lm.sharpen(stated, "C", effort="quick")
    assert found.violated_at < 2 <= found.holds_at
    assert [probe.value for probe in found.probes if probe.result.verdict == "supported" and probe.value < 2] == []


def test_a_witness_is_pushed_to_the_edge():
    variables = {"P": "pd(2)", "x": "vector(2)", "C": "real"}
    stated = claim("x @ P @ x <= C", variables, given=["trace(P) <= 3", "norm(x) <= 1"]).statement
    start = {"P": "[[1, 0], [0, 1]]", "x": "[1/2, 0]", "C": "1/8"}
    far, point = list(pushed(stated, start, "C", 10))[7]
    assert 2.9999 < far < 3
    assert lm.check(lm.Claim("c", then=stated), at=point | {"C": "2.999"}).verdict == "violated"


def test_the_wide_examples_break_the_ratio_constants_that_small_matrices_leave():
    (stated,) = lm.load(EXAMPLES / "ratio_constants.toml")
    for example, constant in zip(stated.examples, ({"low": "0.49"}, {"high": "2.05"}), strict=True):
        assert lm.check(restated(stated, let=stated.statement.lets | constant), at=example).verdict == "violated"
