"""A violation says where it fails, and its script shows that with mpmath alone."""

import ast
import dataclasses
import subprocess
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest
from flint import fmpq

import lemmata as lm
from lemmata.checks.explain.scripts import certifying
from lemmata.checks.explain.scripts.borrowing import borrowed
from lemmata.checks.explain.scripts.translating import Translator
from lemmata.numerics import NO_VALUE, Evaluator, Exact, faults_of, reals
from lemmata.theorems import Kind, from_table, is_apply
from tests.numerics.test_conformance import ENTRIES, SETTING, TERMS

VECTOR, MATRIX = {"x": "vector(d)"}, {"A": "matrix(n, d)", "b": "vector(n)"}
SMOOTH = {"L": "positive", "f": "smooth_convex(d, L)", "x0": "vector(d)"}
DESCENT = {"x": {"start": "x0", "next": "x[t] - grad(f, x[t])/L"}}
HALVING = {"s": {"start": "x", "next": "s[t]/2"}}


def claim(then, variables, **more):
    return from_table({"id": "c", "for": variables, "then": then, **more})


def table(*rows):
    return dict(zip(("family", "x", "g", "f"), ("table", *rows), strict=True))


# Each has its point, so that no search is needed.
CASES = {
    "chain": (claim("0 <= norm(x) <= norm(x, 1) <= 2*norm(x)", VECTOR), {"x": [1] * 5}),
    "tie": (claim("a/3 + 2*a/3 > a", {"a": "real"}, given="sqrt(a)**2 == 2"), {"a": 2}),
    "thin": (claim("s[k] <= 0", VECTOR | {"k": "natural"}, sequence=HALVING), {"x": [0, 1], "k": 700}),
    "range": (claim("all(s[j] >= 1/8 for j in range(0, 9))", VECTOR, sequence=HALVING), {"x": [4, 1]}),
    "irrational": (claim("x[0] > 3/4", {"x": "unit(2)"}), {"x": "[sqrt(1/2), sqrt(1/2)]"}),
    "definite": (claim("loewner(P @ P, P)", {"P": "pd(n)"}), {"P": [[2, 1], [1, 1]]}),
    "limit": (claim("limit(s) == x", VECTOR, sequence=HALVING), {"x": [0, 1]}),
    "cycle": (claim("converges(s)", VECTOR, sequence={"s": {"start": "x", "next": "-s[t]"}}), {"x": [1]}),
    "no value": (claim("sum(1/(3*x - 1)) > 0", VECTOR), {"x": [1, "1/3"]}),
    "program": (claim("norm(min_norm(A, b, 1), 1) < 1", MATRIX), {"A": [[1, 2]], "b": [2]}),
    "unique": (claim("not unique(min_norm(A, b, inf))", MATRIX), {"A": [[1, 2]], "b": [2]}),
    "two minimisers": (claim("unique(min_norm(A, b, 1))", MATRIX), {"A": [[1, 1]], "b": [2]}),
    "exists": (claim("0 <= y <= a", {"a": "real"}, exists={"y": "real"}), {"a": -1}),
    "names": (claim("gap + mp + lambda + sum > 4", dict.fromkeys(("gap", "mp", "lambda", "sum"), "real")), None),
    "family": (
        claim("f(x[3]) - f(argmin(f)) <= L*norm(x0 - argmin(f))**2/15", SMOOTH, sequence=DESCENT),
        {"L": 1, "x0": [7], "f": {"family": "huber", "curvature": "1", "width": "1"}},
    ),
    "table": (
        claim("f(x[1]) - f(argmin(f)) <= L*norm(x0 - argmin(f))**2/7", SMOOTH, sequence=DESCENT),
        {"L": 1, "x0": [3], "f": table("[[3], [2], [0]]", "[[1], [1], [0]]", "[5/2, 3/2, 0]")},
    ),
    "proximal table": (
        claim("norm(prox(f, x, 1) - x) < 1", {"f": "convex(d)"} | VECTOR),
        {"x": [3], "f": table("[[2]]", "[[1]]", "[2]")},
    ),
    "expectation": (
        claim(
            "E((w[3] - E(w[3]))**2) <= a**2/2",
            {"a": "real", "i": "uniform(2)"},
            sequence={"w": {"start": "0", "next": "w[t] + a*i[t]"}},
        ),
        {"a": 1},
    ),
    "outside": (
        claim("C(x) == 0", {"C": "indicator(d)"} | VECTOR),
        {"x": [3], "C": {"family": "box", "below": "[1]", "above": "[1]"}},
    ),
    "input": (claim("g[k] <= g[k + 1]", {"g": "sequence(real)", "k": "natural"}), {"g": [0, 1], "k": 1}),
}


def result_of(name):
    stated, point = CASES[name]
    return lm.check(stated, at=point or dict.fromkeys(stated.statement.variables, 1), effort="quick")


def run(code):
    names = {}
    with mpmath.workdps(15):
        exec(code, names)
    return names


@pytest.mark.parametrize("name", CASES)
def test_a_script_shows_the_failure_and_imports_only_mpmath(name, capsys):
    result = result_of(name)
    run(script := result.script())
    ending = {
        "violated": ("is false here.", "meet the conclusion."),
        "undefined": ("it divides by zero", "C(x) is outside its domain"),
    }
    assert capsys.readouterr().out.strip().endswith(ending[result.verdict])
    nodes = list(ast.walk(ast.parse(script)))
    imported = {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert imported <= {"mpmath", "functools", "itertools"}
    # A script with an expectation carries the code that merges states.
    assert script.count("\n") < (180 if "def expectation" in script else 140)


@pytest.mark.parametrize(
    ("name", "old", "new", "why"),
    [
        ("chain", "x = mp.matrix([1, 1, 1, 1, 1])", "x = mp.matrix([1, 1, 1, 1, 0])", "holds here"),
        ("tie", "a = mp.mpf(2)", "a = mp.mpf(3)", r"sqrt\(a\)"),
        ("thin", "x = mp.matrix([0, 1])", "x = mp.matrix([0, 0])", "holds here"),
        ("definite", "[[2, 1], [1, 1]]", "[[2, 3], [3, 1]]", "P: pd"),
        ("limit", "s[t] / 2", "(s[t] + x) / 2", "holds here"),
        ("cycle", "-s[t]", "-s[t] / 2", "holds here"),
        ("no value", "'1/3'", "'1/2'", "has a value"),
        ("program", "array([0, 1])", "array([2, 0])", "no solution at hand"),
        ("exists", "[[-1]]]", "[[1]]]", "may have a solution"),
        ("table", "'5/2'", "3", "interpolation"),
        ("expectation", "a = mp.mpf(1)", "a = mp.mpf(0)", "holds here"),
    ],
)
def test_a_script_fails_once_its_witness_is_spoilt(name, old, new, why):
    head, marker, body = result_of(name).script().partition("# The witness.")
    assert old in body
    with pytest.raises((AssertionError, SystemExit, LookupError), match=why):
        run(head + marker + body.replace(old, new))


def test_the_scripts_of_a_report_run_where_lemmata_cannot_be_imported(tmp_path):
    (tmp_path / "mpmath").symlink_to(Path(mpmath.__file__).parent)
    (script,) = lm.write_report(lm.check(lm.catalog()["ratio-lower-printed"], effort="quick"), tmp_path / "report")
    alone = {"capture_output": True, "text": True, "env": {"PYTHONPATH": str(tmp_path)}, "cwd": tmp_path}
    assert subprocess.run([sys.executable, "-S", "-c", "import lemmata"], **alone).returncode == 1
    shown = subprocess.run([sys.executable, "-S", script], **alone)
    assert (shown.returncode, shown.stderr) == (0, "")
    assert "r = 0.666666666667" in shown.stdout


def test_there_is_no_script_without_a_witness_that_the_kernel_confirms():
    assert lm.check(lm.Claim("c", then=lm.pi > 3)).script() is None
    assert dataclasses.replace(result_of("tie"), witness={"a": "3"}).script() is None


def instance(rng):
    n, d = map(int, rng.integers(1, 4, 2))
    shapes = {"a": (), "b": (), "x": (n,), "y": (n,), "R": (n, d), **dict.fromkeys("ASPG", (n, n))}
    values = {name: np.array(rng.choice(ENTRIES, shape) * fmpq(2, 3), dtype=object) for name, shape in shapes.items()}
    values |= {"S": values["S"] + values["S"].T, **{name: values[name].dot(values[name].T) for name in "PG"}}
    return values | {"n": n, "d": d, "k": int(rng.integers(-1, 4))}


@pytest.mark.parametrize("family", TERMS)
def test_scripts_compute_what_the_kernel_does(family):
    """Thirds are not exact in binary, so ties and zeros reach the script with rounding errors."""
    terms = [term for term in TERMS[family] if not is_apply(term, "magnitude")]
    translator = Translator(SETTING, True, lambda use: False)
    rule = SETTING.sequences["s"]
    lines = [f"new = lambda: Sequence(lambda: x, next=lambda {translator.index('t')}: {translator.code(rule.next)})"]
    lines.append(f"terms = [{', '.join(f'lambda: {translator.code(term)}' for term in terms)}]")
    imports, definitions = borrowed("\n".join([*lines, "array"]))
    rng, exact, compared = np.random.default_rng(0), Exact(300, algebraic=True), 0
    with mpmath.workdps(60), exact.active():
        exec("\n".join([*imports, "import mpmath as mp", *definitions, *lines]), names := {})
        for point in (instance(rng) for _ in range(12)):
            for name, value in point.items():
                plain = ast.literal_eval(certifying.literal(value, 0))
                names[name] = value if isinstance(value, int) else (mpmath.matrix if value.ndim else mpmath.mpf)(plain)
            names["s"], evaluator = names["new"](), Evaluator(exact, SETTING.sequences, {})
            evaluator.bind(point)
            for term, compute in zip(terms, names["terms"], strict=True):
                value = evaluator.value(term)
                if faults_of(value).max() >= NO_VALUE:
                    with pytest.raises(ArithmeticError):
                        compute()
                elif value.fault is None and term.type.kind is Kind.TRUTH:
                    assert not value.data[0] or bool(compute()) == (value.data[0] > 0), (term, point)
                elif value.fault is None:
                    found = list(found) if isinstance(found := compute(), mpmath.matrix) else [found]
                    wanted = [mpmath.mpf(reals.ball(x).mid().str(50, radius=False)) for x in value.data.flat]
                    assert not any(isinstance(x, float) for x in found), term
                    assert all(mpmath.almosteq(*pair, 1e-30, 1e-30) for pair in zip(found, wanted, strict=True)), term
                compared += value.fault is None
    assert compared >= 12


@pytest.mark.parametrize(
    ("name", "failure", "said"),
    [
        ("chain", {"part": "norm(x, 1) <= 2*norm(x)", "link": 3}, "link 3 of 3 in `0 <= norm(x) <= norm(x, 1) <= 2"),
        ("range", {"indices": {"j": 4}, "steps": [4], "entry": [1]}, "entry [1]: 1/16 against 1/8"),
        ("thin", {"steps": [700], "entry": [1]}, "It fails at step 700."),
        ("definite", {"part": "loewner(P @ P, P)"}, "eigmin(P - P @ P) = -4.236068…"),
        ("family", {"steps": [3]}, "= 7/2"),
    ],
)
def test_a_violation_says_where_it_fails(name, failure, said):
    result = result_of(name)
    assert failure.items() <= result.failure.items()
    assert said in "\n".join(result.details)


def test_a_filtered_range_names_its_index_in_the_reason():
    result = lm.check(claim("all(x[j] > 0 for j in range(0, d) if j > 0)", VECTOR), at={"x": [-1, 1, -2]})
    assert (result.reason, result.details) == ("`x[j] > 0` is false at j = 2", ["x[j] = -2"])
