"""What a record says is true, and one record is all that a new scalar function needs."""

import inspect
import json
import shutil
import subprocess
import sys
from fractions import Fraction
from itertools import chain

import numpy as np
import pytest
import sympy
from flint import arb, ctx
from mpmath import mp

import lemmata as lm
from lemmata.checks.explain.scripts import runtime
from lemmata.checks.explain.scripts.translating import Translator, _by_mpmath
from lemmata.checks.kernel.limits.jets import Jet, Jets
from lemmata.numerics import Exact, Floats, Precise, one_lane
from lemmata.numerics.approximate.autodiff import Traced
from lemmata.numerics.approximate.matrix_derivatives import Differentiating
from lemmata.numerics.evaluation.array_operations import MEANINGS
from lemmata.numerics.evaluation.evaluation_rules import RULES, strict
from lemmata.theorems import (
    OPERATIONS,
    SCALAR_FUNCTIONS,
    Apply,
    Need,
    Numbers,
    Sign,
    apply,
    as_term,
    formula_term,
    from_table,
    walk,
)
from lemmata.theorems.operations.record import declare
from tests.numerics.test_conformance import SETTING, TERMS
from tests.support.paths import ROOT

MPMATH = Numbers(lambda c: mp.mpf(c.numerator) / c.denominator, pow, lambda function: getattr(mp, function.mpmath))
MEETS = {Need.POSITIVE: lambda x: x > 0, Need.NONNEGATIVE: lambda x: x >= 0, Need.NONZERO: lambda x: x != 0}
# These are read by the operation around them, or are gone before a claim is evaluated.
NOT_EVALUATED = {"slice", "open", "fro", "nuc", "inf", "assuming", "defined"}

scalar_functions = pytest.mark.parametrize("op", SCALAR_FUNCTIONS)


def points(op):
    every = (-7.25, -1.5, -0.125, 0.0, 0.375, 1.0, 2.5, 11.0)
    return [x for x in every if all(MEETS[need](x) for _, need in OPERATIONS[op].domain)]


def value(op, x):
    return getattr(mp, SCALAR_FUNCTIONS[op].mpmath)(x)


def close(x):
    return pytest.approx(float(x), rel=1e-6, abs=1e-12)


@scalar_functions
def test_the_libraries_and_sympy_mean_one_function(op):
    function, symbol = SCALAR_FUNCTIONS[op], sympy.Symbol("x", real=True)
    native = getattr(sympy, OPERATIONS[op].sympy or op)
    assert as_term(native(symbol)) is getattr(lm, op)(symbol)
    for x in points(op):
        assert getattr(np, function.numpy)(x) == close(value(op, x))
        assert float(getattr(arb(x), function.arb)()) == close(value(op, x))
        assert float(native(x)) == close(value(op, x))


@scalar_functions
def test_what_a_record_says_of_the_values_is_true(op):
    function = SCALAR_FUNCTIONS[op]
    if function.rational_at:
        assert value(op, function.rational_at[0]) == function.rational_at[1]
    if function.bound or function.parity:
        assert not OPERATIONS[op].domain
    for x in points(op):
        y = value(op, x)
        signs = {
            Sign.UNKNOWN: (-1, 0, 1),
            Sign.POSITIVE: (1,),
            Sign.NONNEGATIVE: (0, 1),
            Sign.OF_MAGNITUDE: (abs(mp.sign(x)),),
            Sign.OF_ARGUMENT: (mp.sign(x),),
        }
        assert mp.sign(y) in signs[OPERATIONS[op].sign]
        assert not function.bound or abs(y) <= function.bound
        assert not function.parity or value(op, -x) == function.parity * y
        assert not function.identity or MPMATH.compiled(formula_term(function.identity), op)(x, y) == close(y)


@pytest.mark.parametrize("op", [op for op, function in SCALAR_FUNCTIONS.items() if function.derivative])
def test_gradients_and_jets_have_the_true_derivative(op):
    for x in filter(None, points(op)):
        with mp.workdps(40), ctx.workprec(128):
            slope = close(mp.diff(lambda u: value(op, u), x))
            [jet] = Jets().function(op, one_lane(Jet(arb(x), np.array([arb(1)]))))
        argument = Traced(np.array([x]), [])
        Differentiating().function(op, argument).backward()
        assert argument.gradient[0] == slope
        assert float(jet.slopes[0]) == slope


def test_a_formula_keeps_its_numbers_exact_and_refuses_other_operations():
    fractions = Numbers(Fraction, pow, lambda function: None)
    assert fractions.compiled(formula_term("1/3 - 0.1*x**-2"), "exp")(Fraction(2), None) == Fraction(37, 120)
    for text in ("x**(1/2)", "max(x, 0)", "pi*x"):
        with pytest.raises(ValueError, match="cannot be part of a formula for `exp`"):
            fractions.compiled(formula_term(text), "exp")


def test_a_name_has_one_record():
    with pytest.raises(ValueError, match="`exp` is an operation already"):
        declare(OPERATIONS["exp"])


def test_every_record_has_a_meaning_in_each_arithmetic():
    """That the meanings agree is for the conformance test."""
    assert {op for op in OPERATIONS if op not in MEANINGS and RULES.get(op, strict) is strict} == NOT_EVALUATED
    for arithmetic in (Floats(), Differentiating(), Precise(), Exact(), Jets()):
        for method in filter(None, (operation.method for operation in OPERATIONS.values())):
            assert len(inspect.signature(getattr(arithmetic, method)).parameters) == 1


def test_every_record_has_a_script_text():
    sorts = {"f": "convex(n)", "C": "indicator(n)", "x": "vector(n)", "A": "matrix(n, n)", "i": "uniform(2)"}
    then = (
        "f(argmin(f)) > 0 and grad(f, x) == prox(f, proj(C, x)) and x in C and E(i[0]) > 0 and converges(s)"
        " and limit(s) == min_norm(A, x) and unique(min_norm(A, x)) and eventually(k > 0 for k in range(0, inf))"
    )
    rest = from_table({"id": "c", "for": sorts, "sequence": {"s": {"start": "x", "next": "s[t]/2"}}, "then": then})
    translated = set()
    for statement, terms in ((SETTING, chain(*TERMS.values())), (rest.statement, [rest.statement.then])):
        for term in terms:
            if term is not apply("magnitude", SETTING.universals["R"]):
                compile(Translator(statement, True, lambda use: True).code(term), "script", "eval")
                translated |= {node.op for node in walk(term) if isinstance(node, Apply)}
    # No claim holds these three.
    assert OPERATIONS.keys() - translated == {"magnitude", "assuming", "defined"}


@pytest.mark.parametrize(("op", "inside", "outside"), [("log", 1, 0), ("sqrt", 0, -1)])
def test_a_script_text_from_a_record_checks_the_domain(op, inside, outside):
    assert eval(_by_mpmath(op).format(inside), vars(runtime)) == 0
    with pytest.raises(ArithmeticError, match="it needs"):
        eval(_by_mpmath(op).format(outside), vars(runtime))


NEW_RECORD = """
    _scalar(
        "atan",
        ScalarFunction(
            numpy="arctan", mpmath="atan", arb="atan", derivative="1/(1 + x**2)", rational_at=(0, 0), parity=-1, bound=2
        ),
        sign=Sign.OF_ARGUMENT,
        sympy="atan",
        latex=r"\\arctan\\left(#0\\right)",
    ),
"""

USE = """
import json, sys
import numpy as np, sympy
import lemmata as lm
from lemmata.checks.execution.replay import replay_entry
from lemmata.numerics.approximate.autodiff import Traced
from lemmata.numerics.approximate.matrix_derivatives import Differentiating
from lemmata.theorems import as_term, to_latex

a, c, s = lm.real("a"), lm.positive("c"), sympy.Symbol("s")
x = lm.sequence("x", start=1, next=lambda x, t: lm.atan(x[t])/2 + 1)
claims = [
    lm.Claim("false", then=lm.atan(c) <= c/(1 + c*c/2)),
    lm.Claim("by-sign", then=lm.atan(c) > 0),
    lm.Claim("by-parity", then=lm.eq(lm.atan(-a), -lm.atan(a))),
    lm.Claim("by-derivative", then=lm.atan(c) < c),
    lm.Claim("by-jets", then=lm.limit(x) > 1.5),
    lm.Claim("by-bound", then=lm.eventually(lambda k: lm.atan(k) > k)),
]
results = [lm.check(claim, effort="quick") for claim in claims]
lm.write_report(results, "report")
entries = json.load(open("report/results.json", encoding="utf-8"))["results"]
point = Traced(np.array([2.0]), [])
Differentiating().function("atan", point).backward()
found = {
    "verdicts": {claim.id: result.verdict for claim, result in zip(claims, results)},
    "replays": [replay_entry(entry).accepted for entry in entries],
    "rules": [step["rule"] for step in results[3].certificate["steps"]],
    "script": results[0].script(),
    "gradient": point.gradient[0],
    "spellings": ["atan" in dir(lm), as_term(sympy.atan(s)) is lm.atan(s), lm.loads(lm.dumps(claims)) == claims],
    "latex": to_latex(lm.atan(a)),
}
json.dump(found, sys.stdout)
"""


def run(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_record_adds_a_function_to_all_of_lemmata(tmp_path):
    """The record goes into a copy of the source, which a new interpreter finds before the installed one."""
    package = shutil.copytree(ROOT / "api", tmp_path / "lemmata")
    for layer in ("theorems", "numerics", "checks", "reports"):
        shutil.copytree(ROOT / layer, package / layer)
    table = package / "theorems/operations/scalar_functions.py"
    table.write_text(table.read_text("utf-8").replace("RECORDS = [", "RECORDS = [" + NEW_RECORD), "utf-8")

    found = json.loads(run(USE, tmp_path))
    assert found["verdicts"] == {
        **dict.fromkeys(("false", "by-jets", "by-bound"), "violated"),
        **dict.fromkeys(("by-sign", "by-parity", "by-derivative"), "proved"),
    }
    assert found["replays"] == [True] * 6
    assert "slope" in found["rules"]
    assert found["gradient"] == pytest.approx(1 / 5)
    assert found["spellings"] == [True] * 3
    assert found["latex"] == r"\arctan\left(a\right)"
    assert "mp.atan(" in found["script"]
    run(found["script"], tmp_path)
