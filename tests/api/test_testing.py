"""Claims in other people's tests and notebooks: the pytest plugin, assert_holds, instances and display."""

import os
import subprocess
import sys
from fractions import Fraction
from importlib.metadata import entry_points
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis.errors import NoSuchExample

import lemmata as lm
from lemmata.reports.mathml import mathml
from lemmata.theorems import from_table

a, x = lm.real("a"), lm.vector("x", "d")
FEW = settings(max_examples=25, derandomize=True, database=None, deadline=None)

CLAIMS = """
[[claim]]
id = "true"
then = "pi > 3"
[[claim]]
id = "false"
then = "a < 3"
for.a = "real"
[[claim]]
id = "known-false"
then = "pi > 4"
expect = "violated"
"""
MODULE = """
import lemmata as lm
one = lm.Claim("one", then=lm.pi > 2)
both = [one, lm.Claim("two", then=lm.pi > 1)]
_private = lm.Claim("hidden", then=lm.pi > 9)
def test_plain(): assert one.id == "one"
"""


def pytest_in(folder, files, *options):
    """Only this plugin is loaded, by its entry point, since others may import what it must not."""
    for name, text in files.items():
        (folder / name).write_text(text)
    assert "lemmata" in entry_points(group="pytest11").names
    command = [sys.executable, "-m", "pytest", "-p", "lemmata", "-rA", *options]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")


def test_the_plugin_makes_a_test_of_each_claim(tmp_path):
    files = {"a.claims.toml": CLAIMS, "other.toml": CLAIMS, "test_m.py": MODULE, "b.claims.toml": CLAIMS + "thn = 1"}
    run = pytest_in(tmp_path, files, "--continue-on-collection-errors", "--junit-xml=outcomes.xml")
    # pytest words its summary by the terminal's width and by whether it runs in CI; the XML is the same everywhere.
    cases = ElementTree.parse(tmp_path / "outcomes.xml").iter("testcase")
    faults = {
        (case.get("classname"), case.get("name")): [part.tag for part in case if part.tag != "properties"]
        for case in cases
    }
    assert faults == {
        **{("a.claims.toml", name): [] for name in ("true", "known-false")},
        **{("test_m", name): [] for name in ("one", "two", "test_plain")},
        ("a.claims.toml", "false"): ["failure"],
        ("", "b.claims.toml"): ["error"],
    }
    assert "Witness: a = 3" in run.stdout
    assert "b.claims.toml:13: unknown key `thn`" in run.stdout
    assert "Traceback" not in run.stdout


def test_the_plugin_and_the_help_load_nothing_heavy(tmp_path):
    heavy = "{'numpy', 'sympy', 'mpmath', 'lemmata.theorems'} & sys.modules.keys()"
    test = f"import sys\ndef test_light(): assert 'lemmata.pytest_plugin' in sys.modules and not {heavy}"
    assert "1 passed" in pytest_in(tmp_path, {"test_other.py": test}).stdout
    script = f"import atexit, sys; atexit.register(lambda: print({heavy})); from lemmata.cli import main; main()"
    for arguments in (["--help"], ["new", "idea"]):
        run = subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert (run.returncode, run.stdout.splitlines()[-1]) == (0, "set()")


def test_assert_holds_fails_with_the_witness_whatever_the_claim_expects():
    with pytest.raises(AssertionError, match=r"(?s)c: violated.*Witness: d = 5, x = \[1, 1, 1, 1, 1\]"):
        lm.assert_holds(lm.Claim("c", then=lm.norm(x, 1) <= 2 * lm.norm(x), expect="violated"), effort="quick")
    with pytest.raises(AssertionError, match="vacuous"):
        lm.assert_holds(lm.Claim("c", given=lm.pi > 4, then=lm.pi > 3))
    square = lm.Claim("c", then=a * a >= 0)
    assert lm.assert_holds(square, {"a": 1}).verdict == "supported"
    with pytest.raises(AssertionError, match="supported"):
        lm.assert_holds(square, {"a": 1}, require="proved")


def test_instances_meet_thin_hypotheses_exactly_even_of_a_false_claim():
    variables = {"A": "matrix(n, d)", "x": "vector(d)", "b": "vector(n)", "p": "simplex(n)", "k": "natural"}
    thin = from_table({"id": "c", "for": variables, "given": ["n < d", "A @ x == b"], "then": "x[k] > 0"})
    seen = set()

    @FEW
    @given(lm.instances(thin))
    def meets(point):
        assert (point["A"].dot(point["x"]) == point["b"]).all()
        assert point["A"].shape == (point["n"], point["d"])
        assert point["n"] < point["d"]
        assert (sum(point["p"]), type(point["p"][0])) == (1, Fraction)
        seen.add(str(point["A"]))

    meets()
    assert len(seen) > 15


def test_instances_shrink_and_come_as_floats_on_request():
    points = lm.instances(lm.Claim("c", given=x > 0, then=x < 0), floats=True)
    point = find(points, lambda point: point["d"] >= 2, settings=FEW)
    assert (point["d"], point["x"].dtype, (point["x"] > 0).all()) == (2, np.float64, True)


def test_instances_are_irrational_only_where_they_must_be():
    few = settings(FEW, max_examples=200)
    with pytest.raises(NoSuchExample):
        find(
            lm.instances(lm.Claim("c", given=a * a <= 2, then=a > 0)),
            lambda p: type(p["a"]) is not Fraction,
            settings=few,
        )
    root = lm.instances(lm.Claim("c", given=lm.eq(a * a, 2), then=a > 0), floats=True)
    assert find(root, lambda point: point["a"] > 0, settings=FEW)["a"] == pytest.approx(2**0.5)


def test_instances_of_a_function_can_be_handed_back():
    variables = {"L": "positive", "f": "smooth_convex(d, L)", "x": "vector(d)"}
    stated = from_table({"id": "c", "for": variables, "given": "f(x) > 1", "then": "f(x) >= f(argmin(f))"})

    @settings(FEW, max_examples=5)
    @given(lm.instances(stated))
    def holds(point):
        assert lm.check(stated, at=point).verdict == "supported"

    holds()


def test_instances_of_contradictory_hypotheses_are_an_error():
    with pytest.raises(lm.ClaimError, match="no instance"):
        lm.instances(lm.Claim("c", given=lm.pi > 4, then=a > 0)).validate()


def test_a_notebook_gets_mathematics():
    claim = lm.Claim("$c\\", given=a > 0, then=1 / a < 1)
    shown = {thing: thing._repr_latex_() for thing in (claim, claim.statement.then)}
    shown["result"] = lm.check(claim, at={a: "1/2"})._repr_latex_()
    assert all(r"\frac{1}{a} < 1" in text and text[0] == text[-1] == "$" for text in shown.values())
    body = shown["result"].strip("$")
    assert "$" not in body
    text = "".join(ElementTree.fromstring(f"<p>{mathml(body.replace('aligned', 'matrix'))}</p>").itertext())
    assert "violated" in text.replace("𝐯𝐢𝐨𝐥𝐚𝐭𝐞𝐝", "violated")
    assert text.endswith("a=12")
