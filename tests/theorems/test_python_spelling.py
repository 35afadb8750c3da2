"""Claims built in Python: Python's own traps, native sympy, and instances of the user's own."""

from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

import lemmata as lm

n, d = lm.sizes("n d")
a, b, k = lm.real("a"), lm.real("b"), lm.natural("k")
x, A = lm.vector("x", d), lm.matrix("A", n, d)


def claim(then, **more):
    """Every claim that Python accepts must read back from its text, since replay reads that."""
    made = lm.Claim("c", then=then, **more)
    (again,) = lm.loads(made.to_toml())
    assert again.statement == made.statement
    return made


def unrolled(steps):
    term = a
    for _ in range(steps):
        term = term - term / 2
    return term


def nested(depth):
    term = a
    for _ in range(depth):
        term = lm.sqrt(term)
    return term


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: 0 < a < 1, r"\(0 < x\) & \(x < 1\)"),
        (lambda: a > 0 and b > 0, "cannot tell whether it is true"),
        (lambda: max(a, b), "lm.max"),
        (lambda: claim(a == a), "plain True"),
        (lambda: claim(a > 0, given=[a != b]), "lm.ne"),
        (lambda: claim(sympy.Symbol("p", positive=True) > 0), "plain True"),
        (lambda: a > 1 / 3, r"Fraction\(1, 3\)"),
        (lambda: a > 0.1 + 0.2, r"Fraction\(3, 10\)"),
        (lambda: a > np.pi, "looks rounded"),
        (lambda: a > float("nan"), "nan"),
        (lambda: a > 1j, "cannot be part"),
        (lambda: a ^ 2, r"Write \*\*"),
        (lambda: claim("a > 0"), "lm.loads"),
        (lambda: claim(a > 0, gven=[]), "Did you mean `given`"),
        (lambda: claim(a > lm.positive("a")), "two meanings"),
        (lambda: lm.real("a b"), "not a name"),
        (lambda: lm.vector("v"), "takes one size"),
        (lambda: lm.all([]), "cannot be part"),
        (lambda: lm.block(x), "one list"),
        (lambda: lm.sum(lambda j: x[j]), "needs a range"),
        (lambda: lm.let("f", lambda: a), "no argument"),
        (lambda: lm.let("f", lambda a: a + lm.real("a"))(b), "both as an argument"),
        (lambda: lm.let("f", lambda pi: pi * lm.pi)(b), "both as an argument"),
        (lambda: claim(lm.let("pi", a) > lm.pi), "word of the language"),
        (lambda: claim(lm.let("norm", lambda v: v @ v)(x) > lm.norm(x)), "word of the language"),
        (lambda: claim(unrolled(40) > 0), "as a sequence"),
        (lambda: lm.let("w", unrolled(40)), "as a sequence"),
        (lambda: claim(nested(250) > 0), "nested too deeply"),
        (lambda: lm.sequence("z", start=0, next=lambda z, t: z[t] + lm.real("t")), "the step"),
        (lambda: claim(lm.sequence("z", start=0, next=lambda z, t: z[t] + t)[lm.natural("t")] > 0), "the step"),
        (lambda: claim(lm.sequence("z", start=0, next=lambda z, t: z[t + 1])[k] > 0), "circular"),
        (lambda: lm.sequence("z", start=0, next=lambda z, t: x), "starts as a scalar"),
        (lambda: sympy.Abs(a), "lm.abs"),
        (lambda: claim(sympy.gamma(sympy.Symbol("s")) > 1), "no counterpart"),
        (lambda: claim(sympy.Symbol("p", prime=True) > 5), "no counterpart"),
        (lambda: claim(sympy.Dummy("q") < sympy.Dummy("q")), "Dummy"),
        (lambda: claim(sympy.Symbol("q") < sympy.Symbol("q", negative=True)), "different assumptions"),
        (lambda: lm.check(a > 0), "not a term"),
        (lambda: lm.check([claim(a > 0)]), "check_all"),
        (lambda: lm.check(claim(a > 0), effort="hard"), "unknown effort"),
        (lambda: lm.check_all([claim(a > 0)], jobs=0), "jobs"),
    ],
)
def test_a_mistake_names_its_fix(build, message):
    with pytest.raises(lm.ClaimError, match=message):
        build()


@pytest.mark.parametrize("build", [lambda: range(d), lambda: sum(x)])
def test_a_python_loop_over_a_term_points_to_lm_sum(build):
    with pytest.raises(TypeError, match=r"lm\.sum\(lambda j"):
        build()


def test_terms_are_sympy_nodes_that_never_evaluate():
    term = a / a + 0 * (1 / b)
    assert isinstance(term, sympy.Basic)
    assert term.func(*term.args) is term is term.doit()
    assert str(term.subs(b, 0)) == "a/a + 0*(1/0)"


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.1, "0.1"), (np.float32(0.1), "0.1"), (1e-30, "1e-30"), (Fraction(-1, 3), "-1/3"), (np.int8(3), "3")],
)
def test_a_short_float_is_its_decimal(value, text):
    assert str(value * a) == f"{text}*a"


def test_numpy_arrays_work_on_either_side():
    v = lm.vector("v", 2)
    assert str(claim(np.eye(2) @ v <= np.array([1, 2])).statement.then) == "[[1, 0], [0, 1]] @ v <= [1, 2]"


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (lm.sum(lambda d: x[d], d), "sum(x[d1] for d1 in range(0, d))"),
        (lm.sum(lambda pi: pi * lm.pi, d), "sum(pi1*pi for pi1 in range(0, d))"),
        (lm.sum(lambda inf: lm.min(inf, lm.inf), d), "sum(min(inf1, inf) for inf1 in range(0, d))"),
    ],
)
def test_an_index_never_hides_a_name_that_its_body_uses(term, text):
    assert str(claim(term > 0).statement.then.parts[0]) == text


def test_sequences_may_use_each_other_and_start_with_several_terms():
    fibonacci = lm.sequence("f", start=[0, 1], next=lambda f, t: f[t] + f[t - 1])
    p, _ = lm.sequences(start={"p": 0, "q": 1}, next={"p": lambda p, q, t: q[t], "q": lambda p, q, t: p[t + 1] + p[t]})
    assert lm.check(claim([lm.eq(fibonacci[10], 55), lm.eq(p[10], 55)])).verdict == "proved"


@pytest.mark.parametrize(
    ("assumptions", "sort", "given"),
    [
        ({}, "real", []),
        ({"positive": True}, "positive", []),
        ({"nonnegative": True}, "nonnegative", []),
        ({"negative": True}, "real", ["q < 0"]),
        ({"nonpositive": True}, "real", ["q <= 0"]),
        ({"nonzero": True}, "real", ["q != 0"]),
        ({"integer": True}, "integer", []),
        ({"integer": True, "positive": True}, "natural", ["q > 0"]),
        ({"even": True}, "integer", ["q % 2 == 0"]),
    ],
)
def test_assumptions_become_a_sort_and_hypotheses(assumptions, sort, given):
    statement = claim(sympy.Symbol("q", **assumptions) < a).statement
    assert (statement.variables["q"].sort, [*map(str, statement.given)]) == (sort, given)


s, m, j = sympy.Symbol("s"), sympy.Symbol("m"), sympy.Symbol("j", integer=True)
N = sympy.MatrixSymbol("N", m, m)


@pytest.mark.parametrize(
    ("native", "text"),
    [
        (sympy.sqrt(s) >= 1 / s, "sqrt(s) >= 1/s"),
        (sympy.Symbol("ϵ") > 1, "ε > 1"),
        (sympy.tan(s) > sympy.cosh(s), "sin(s)/cos(s) > (exp(s) + exp(-s))/2"),
        (sympy.Sum(s**j, (j, 0, 3)) > 0, "sum(s**j for j in range(0, 4)) > 0"),
        (sympy.Piecewise((s, s > 0), (0, True)) > a, "a < (s if s > 0 else 0)"),
        (sympy.Trace(N.T * N) >= 0, "trace(N.T @ N) >= 0"),
        (lm.eq(N @ lm.pd("G", m), 0), "N @ G == 0"),
        (s * x > 0, "s*x > 0"),
    ],
)
def test_native_sympy_is_shown_as_it_was_received(native, text):
    assert str(claim(native).statement.then) == text


def test_a_native_claim_is_checked_under_its_assumptions():
    p, q = sympy.Symbol("p", positive=True), sympy.Symbol("p", nonzero=True)
    assert lm.check(claim(p + 1 / p >= 2), at={p: 3}).verdict == "supported"
    assert lm.check(claim(q + 1 / q >= 2), effort="quick").witness == {"p": "-1"}


# The double and the single nearest to 0.1 both lie just above 1/10.
@pytest.mark.parametrize("value", [0.1, np.float32(0.1), np.array(0.1), sympy.Float(0.1), mpmath.mpf(0.1)], ids=repr)
def test_a_float_in_an_instance_is_its_binary_value(value):
    assert lm.check(claim(a > 0.1), at={"a": value}).verdict == "supported"


@pytest.mark.parametrize("value", [Fraction(1, 10), Decimal("0.1"), "0.1", "1/10", sympy.Rational(1, 10)], ids=repr)
def test_an_exact_tenth_is_a_tenth(value):
    assert lm.check(claim(a > 0.1), at={a: value}).witness == {"a": "1/10"}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.array([3, 200], dtype=np.uint8), "[3, 200]"),
        (np.array([0.5, 2.0]), "[1/2, 2]"),
        ((1, Fraction(1, 3)), "[1, 1/3]"),
        (np.array([1, sympy.sqrt(2)]), "[1, sqrt(2)]"),
    ],
)
def test_an_instance_is_reported_as_given_with_its_sizes_apart(value, text):
    result = lm.check(claim(x @ x < 1), at={"x": value})
    assert (result.verdict, result.witness, result.sizes) == ("violated", {"x": text}, {"d": "2"})


@pytest.mark.parametrize("point", [{"a": 0, "k": 1}, {"a": 2, "k": -1}])
def test_an_instance_outside_the_claim_decides_nothing(point):
    result = lm.check(claim(a * k < 0, given=a > 1), at=point)
    assert result.verdict == "unknown"
    assert "outside the claim" in result.reason


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [1, 2, 3]}, "with d = "),
        ({"x": [[1], [2]]}, r"has shape \(2, 1\)"),
        ({"x": [1, np.nan]}, "not a real number"),
        ({"x": np.array([1j, 1])}, "not a real number"),
        ({"A": [[1, 2], [3]]}, "different lengths"),
        ({"k": 2.5}, "an integer is needed"),
        ({"k": True}, "not a real number"),
        ({"k": 10**5000}, "digits"),
        ({"X": [1, 2]}, "Did you mean `x`"),
    ],
    ids=range(9),
)
def test_a_bad_instance_is_refused(change, message):
    with pytest.raises(lm.ClaimError, match=message):
        lm.check(claim(A @ x > k), at={"A": [[1, 2]], "x": [1, 2], "k": 0} | change)


def test_every_public_name_exists():
    assert [name for name in lm.__all__ if getattr(lm, name) is None] == []
    assert not hasattr(lm, "nrom")
