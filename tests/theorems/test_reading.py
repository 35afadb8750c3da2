"""Reading never changes a claim: each spelling has the meaning that was meant, or is refused with its cause."""

import itertools
import json
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import strategies as st

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.theorems import from_table
from tests.support.paths import TESTS

a, b, k = lm.real("a"), lm.real("b"), lm.natural("k")
u, v, A = lm.vector("u", 2), lm.vector("v", 2), lm.matrix("A", 2, 2)
p, q = sympy.symbols("p q", real=True)
i = sympy.Symbol("i", integer=True)


def claim(then, **more):
    made = lm.Claim("c", then=then, **more)
    assert lm.loads(made.to_toml())[0].statement == made.statement
    return made


def read(then, sorts=None, **more):
    return from_table({"id": "c", "then": then, "for": sorts or {}, **more})


def verdict(made, at=None):
    return lm.check(made, at, effort="quick").verdict


# Reductions

U, V = lm.array([1, -2]), lm.array([3, 4])


@pytest.mark.parametrize(
    ("term", "value"),
    [
        (lm.sum(w for w in (U, V)), [4, 2]),
        (lm.sum(map(abs, (U, V))), [4, 6]),
        (lm.sum(U for _ in range(1000)), [1000, -2000]),
        (lm.sum(lm.outer(w, w) for w in (U, V)), [[10, 10], [10, 20]]),
        (lm.sum(w for w in ([1, 2], np.array([3, 4]))), [4, 6]),
        (lm.prod(w for w in (U, V)), [3, -8]),
        (lm.min(w for w in (U, V, -V)), [-3, -4]),
        (lm.max(w for w in (U, -V)), [1, -2]),
        (lm.max(w for w in [U]), [1, -2]),
        (lm.sum(j for j in range(4)), 6),
        (lm.sum(j for j in ()), 0),
        (lm.prod(j for j in ()), 1),
        (lm.sum([[1, 2], [3, 4]]), 10),
        (lm.sum(lm.array([U, V])), 6),
        (sum([U, V]), [4, 2]),
    ],
    ids=itertools.count(),
)
def test_a_loop_over_arrays_combines_them_entry_by_entry(term, value):
    assert len(term.shape) == np.ndim(value)
    assert verdict(claim(lm.eq(term, value))) == "proved"


def test_a_sum_of_a_generator_is_the_same_loop_in_toml():
    x = lm.sequence("x", start=u, next=lambda x, t: -x[t])
    assert verdict(claim(lm.eq(lm.sum(x[j] for j in range(3)), u))) == "proved"
    assert verdict(claim(lm.norm(lm.sum(w for w in (u, v))) <= lm.norm(u) + lm.norm(v))) == "proved"


LETS = {"v": "[1, -1]", "w": "[1, 1]", "c": "v > 0", "both": "v > 0 and w > 0", "listed": "all([v > 0, w > 0])"}
LETS |= {"kept(p)": "where(p, w, 0)"}


@pytest.mark.parametrize(
    ("condition", "truth"),
    [
        ("all([v > 0, w > 0])", False),
        ("all([v > 0])", False),
        ("all([w > 0, v != w])", True),
        ("all([not v > 0])", True),
        ("all([v > 0 or v < 0])", False),
        ("any([v > 0, v < 0])", False),
        ("any([v > 0, w > 0])", True),
        ("not all([v > 0, w > 0])", True),
        ("all([c, w > 0])", False),
        ("all([both])", False),
        ("any([any([c]), all([both, w > 0])])", False),
        ("listed", False),
    ],
)
def test_all_or_any_of_a_list_is_one_truth_value_wherever_it_stands(condition, truth):
    mixed = read(f"({condition}) and kept({condition}) == where({condition}, w, 0)", let=LETS)
    assert lm.loads(mixed.to_toml())[0].statement == mixed.statement
    assert verdict(read(condition, let=LETS)) == ("proved" if truth else "violated")
    assert verdict(read(f"where({condition}, w, 0) == {int(truth)}", let=LETS)) == "proved"
    assert verdict(read(f"kept({condition}) == {int(truth)}", let=LETS)) == "proved"
    assert verdict(read(f"any({condition})", let=LETS)) == ("proved" if truth else "violated")


@pytest.mark.parametrize("items", [list, tuple, iter])
def test_all_of_a_python_list_is_one_truth_value(items):
    condition = lm.all(items([U > 0, V > 0]))
    for same in (condition, lm.let("c", condition), lm.let("g", lambda p: p)(condition)):
        assert verdict(claim(lm.eq(lm.where(same, U, 0), 0) & ~same)) == "proved"


def test_a_list_of_conditions_on_vectors_can_be_used_in_a_proof():
    sorts = {"x": "vector(d)", "y": "vector(d)"}
    assert verdict(read("all([x + y > 0, x > 0])", sorts, given="all([x > 0, y > 0])")) == "proved"
    assert read("all([x > 0, x != y])", sorts) == read("x > 0 and x != y", sorts)


# Python's own operations

USES = {
    "==": lambda j: 1 if j == 0 else 0,
    "!=": lambda j: 1 if j != 0 else 0,
    "reflected": lambda j: int(Fraction(0) == j),
    "product": lambda j: (j == 0) * 1.0,
    "parity": lambda j: 1 if j % 2 == 0 else -1,
    "two terms": lambda j: 1 if j == k else 0,
    "truths": lambda j: 1 if (j > 0) == (k > 0) else 0,
    "tuple": lambda j: 1 if j in (0, 2) else 0,
    "range": lambda j: 1 if j in range(2) else 0,
    "set": lambda j: 1 if j in {0, 2} else 0,
    "dict": lambda j: {0: 5}.get(j, 0),
    "dict of a sum": lambda j: {(1, 0): 5}.get((j + 1, 0), 0),
    "count": lambda j: [0, 1].count(j),
    "index": lambda j: [0, 1].index(j),
    "numpy": lambda j: int((np.arange(3) == j).any()),
}
BINDERS = {
    "sum": lambda f: lm.sum(f, 0, 3),
    "inner": lambda f: lm.array(lambda m: lm.max(lambda j: f(m + j), 2), 2),
    "next": lambda f: lm.sequence("z", start=0, next=lambda z, t: z[t] + f(t)),
    "term": lambda f: lm.sequence("z", start=0, next=lambda z, t: f(z[t])),
    "let": lambda f: lm.let("g", f)(0),
    "eventually": lambda f: lm.eventually(lambda n: a > f(n)),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("binder", BINDERS)
def test_python_cannot_decide_what_a_bound_index_equals(binder, use):
    with pytest.raises(lm.ClaimError, match=r"lm\.ifelse\(lm\.eq\(j, 0\)"):
        BINDERS[binder](USES[use])


def test_a_comparison_with_a_bound_index_keeps_its_sides():
    assert (
        str(lm.all(lambda j: (a > j) & (a + 1 <= j + 1), 0, 2)) == "all(a > j and a + 1 <= j + 1 for j in range(0, 2))"
    )
    assert claim(lm.let("g", lambda w: a + 1 > w + 1)(b)).statement.lets == {"g(w)": "a + 1 > w + 1"}


def test_an_abbreviation_cannot_use_an_index_that_is_also_its_argument():
    with pytest.raises(lm.ClaimError, match="uses the index `k`"):
        lm.Claim("c", then=lm.sum(lambda k: lm.let("h", lambda w: w * k)(k), 0, 3) > k)
    s = lm.sequence("s", start=0, next=lambda s, t: lm.let("h", lambda w: w + t)(s[t]))
    assert verdict(claim(lm.eq(s[3], 3))) == "proved"


def test_an_argument_cannot_hide_the_step():
    with pytest.raises(lm.ClaimError, match="uses `t` both as an argument"):
        lm.sequence("s", start=0, next=lambda s, k: lm.let("h", lambda t: t + k + 1)(s[k]))
    s = lm.sequence("s", start=0, next=lambda s, k: s[k] + lm.let("h", lambda t: t + 1)(k))
    assert verdict(claim(lm.eq(s[3], 6))) == "proved"


def test_subs_captures_no_index():
    inner = lm.sum(lambda j: j * a, 0, 3)
    assert verdict(claim(lm.eq(lm.sum(lambda j: inner.subs(a, j), 0, 2), 3))) == "proved"
    assert verdict(claim(lm.eq(inner.subs(a, lm.integer("j")), 5)), {"j": 1}) == "violated"


@pytest.mark.parametrize("size", [sympy.Symbol("n"), "n"])
def test_subs_replaces_a_sympy_symbol_in_shapes_too(size):
    n, m = sympy.symbols("n m")
    x = lm.vector("x", size)
    bound = lm.norm(x, 1) <= n * lm.norm(x, lm.inf)
    assert str(claim(bound.subs(n, 3)).statement.variables["x"].shape) == "(3,)"
    assert claim(bound.subs(n, m)).statement.sizes.keys() == {"m"}


def test_subs_leaves_no_abbreviation_with_a_stale_definition():
    W, h = lm.let("W", a + 1), lm.let("h", lambda w: w * a)
    assert str(claim(lm.eq(W.subs(a, 2) + h(b).subs(a, 2), W.subs(b, 2))).statement.then) == "2 + 1 + b*2 == W"


def multiples(of):
    return lm.sequence("s", start=0, next=lambda s, t: s[t] + of)


@pytest.mark.parametrize(
    "build",
    [
        lambda: lm.sum(lambda t: multiples(t)[2], 0, 3),
        lambda: lm.sum(lambda t: multiples(a)[2].subs(a, t), 0, 3),
        lambda: lm.sum(lambda k: multiples(k)[2], 0, 3) + k,
        lambda: a + sympy.Sum(multiples(i)[2], (i, 0, 2)) + i,
        lambda: lm.sequence("w", start=0, next=lambda w, t: multiples(t)[2])[4],
    ],
)
def test_a_sequence_cannot_depend_on_an_index_around_it(build):
    with pytest.raises(lm.ClaimError, match="in the definition of `s`"):
        lm.Claim("c", then=build() > 0)


@pytest.mark.parametrize(
    "build",
    [
        lambda: lm.sum(lambda k: lm.smooth("f", 2, k)(u), 1, 3) + k,
        lambda: lm.sum(lambda k: lm.norm(lm.vector("x", k + 1)), 0, 3),
        lambda: sympy.Sum(lm.norm(lm.vector("x", i + 1)), (i, 0, 2)) + a,
    ],
)
def test_a_sort_cannot_depend_on_an_index_around_it(build):
    with pytest.raises(lm.ClaimError, match="in the sort of"):
        lm.Claim("c", then=a > build())


def test_a_range_in_a_sort_may_name_its_index_like_a_variable():
    n = lm.size("n")
    x = lm.vector("x", lm.sum(lambda n: n, 1, n + 1))
    assert str(lm.Claim("c", then=lm.norm(x) >= 0).statement.declared["x"].shape[0]).startswith("sum(n for n in")


def test_sympy_substitutes_inside_our_terms():
    for replaced in (sympy.Eq(a * p, q).subs(p, 2), sympy.Eq(a * p, q).xreplace({p: 2})):
        assert verdict(claim(replaced), {"a": 3, "q": 7}) == "violated"
        assert claim(replaced).statement.variables.keys() == {"a", "q"}
    assert str((a * p).xreplace({p: 2})) == "a*2"
    M = sympy.MatrixSymbol("M", 2, 2)
    assert verdict(claim(sympy.Eq(lm.trace(M), 0).subs(M, sympy.ZeroMatrix(2, 2)))) == "proved"
    assert str((a - b).subs({a: b, b: a}, simultaneous=True)) == "b - a"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: (a + b).subs([(a, b), (b, 1)]), "two readings"),
        (lambda: (a + b).subs([(a, 1), (a, 2)]), "two readings"),
        (lambda: (lm.real("p") - p).subs(p, 3), "leave another `p`"),
        (lambda: (lm.real("p") - p).xreplace({p: 3}), "leave another `p`"),
        (lambda: sympy.Eq(lm.real("p") - p, 0).subs(p, 3), "leave another `p`"),
        (lambda: (lm.real("\N{MICRO SIGN}") - lm.real("μ")).subs(lm.real("μ"), 3), "leave another `μ`"),
        (lambda: (lm.vector("x", "p") - (x := lm.vector("x", p))).subs(x, 2 * x), "leave another `x`"),
        (lambda: (p * lm.norm(x := lm.vector("x", p))).subs(x.shape[0], 3), "leave another `p`"),
        (lambda: (p * lm.norm(lm.vector("x", p))).subs(lm.size("p"), 3), "leave another `p`"),
        (lambda: (a * b).subs([(a, 2), (2 * b, 1)]), "two readings"),
        (lambda: lm.let("g", lambda w: (w * a).subs(w, 1))(a), "two readings"),
        (lambda: sympy.limit(a * p, p, 0), "sympy's functions"),
        (lambda: (a * p).replace(p, 0), "sympy's functions"),
        (lambda: lm.sum(lambda j: 1 if j.is_even else 0, 0, 3), "is_even"),
        (lambda: 1 if (k + 1).is_positive else 0, "is_positive"),
        (
            lambda: lm.sequences(start={"x": 1, "m": 2}, next={"x": lambda x, m, t: m[t], "m": lambda m, x, t: x[t]}),
            "another order",
        ),
    ],
)
def test_a_habit_that_would_change_the_claim_is_refused(build, message):
    with pytest.raises(lm.ClaimError, match=message):
        build()


def test_a_variable_is_still_a_key_and_a_lambda_leaves_ordinary_terms():
    assert {a: 1, b: 2}[b] == 2
    assert lm.sum(lambda j: {a: j}[a] + 1, 3) is read("sum(j + 1 for j in range(3)) > 0").statement.then.parts[0]
    assert str((p * a).subs(p, 2)) == "2*a"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: 1 if k == 0 else 0, "lm.eq"),
        (lambda: 1 if a != b else 0, "lm.ne"),
        (lambda: claim(a > 0, given=[a == b]), "lm.eq"),
        (lambda: 1 if u == [0, 0] else 0, "lm.eq"),
        (lambda: [a, b] <= [b, a], "lm.eq"),
        (lambda: lm.sum([u, v]), "two readings"),
        (lambda: lm.max((u, v)), "two readings"),
        (lambda: lm.max((w for w in (a, b)), 0), "only argument"),
        (lambda: lm.prod(B for B in (A, A)), "two readings"),
        (lambda: lm.min(w for w in ()), "no items"),
        (lambda: lm.sequence("z", start=(0, 1), next=lambda z, t: z[t]), "two readings"),
        (lambda: np.dot(u, v), "numpy's `dot`"),
        (lambda: np.transpose(A), "numpy's `transpose`"),
        (lambda: np.mean(u), "numpy's `mean`"),
        (lambda: lm.eq(np.array([1, 2]).dot(u), 0), "single entry"),
        (lambda: lm.eq(np.array([u, v]).T, A), "single entry"),
        (lambda: u > np.ma.array([1, 2], mask=[0, 1]), "masked"),
        (lambda: sympy.diff(p * a, p), "cannot take the term"),
        (lambda: sympy.summation(u[i], (i, 0, 1)), "cannot take the term"),
        (lambda: claim(claim(a > 0).statement, given=a > 1), "its own hypotheses"),
        (lambda: claim(a > 0, strategy=[1, 2]), "Hypothesis strategy"),
        (
            lambda: claim(a > 0, strategy=st.fixed_dictionaries({"a": st.integers(2, 1)})),
            "strategy of `c` is not valid",
        ),
    ],
    ids=itertools.count(),
)
def test_what_python_would_misread_is_refused(build, message):
    with pytest.raises(lm.ClaimError, match=message):
        build()


# Native sympy


def test_a_guard_guards_wherever_sympy_sorts_it():
    outside = claim(p >= 0, given=[(p * q**2 <= 0) | (sympy.sqrt(p) > 1)])
    assert verdict(outside, {p: -1, q: 0}) == "violated"
    assert verdict(claim((p * (1 + q**2) <= 0) | (sympy.log(p) < p))) == "proved"


def kleene(truths, settling):
    return settling if settling in truths else None if None in truths else not settling


# Each with its truth, which is None where it has no value.
PARTIAL = [
    (p * q**2 + p <= 0, lambda p, q: p <= 0),
    (sympy.sqrt(p) > 1, lambda p, q: None if p < 0 else p > 1),
    (sympy.log(q) < 1, lambda p, q: None if q <= 0 else q < 2.7),
    (1 / q > 0, lambda p, q: None if q == 0 else q > 0),
    (sympy.Mod(3, p) > 0, lambda p, q: None if p == 0 else 3 % p > 0),
    (p**q > 0, lambda p, q: None if p == 0 and q < 0 else p**q > 0),
    (sympy.Sum(1 / (i + q), (i, 1, 2)) > 0, lambda p, q: None if q == -1 else True),
    (sympy.Piecewise((sympy.sqrt(q), p > 0), (1, True)) > 0, lambda p, q: True if p <= 0 else None if q < 0 else q > 0),
]


@pytest.mark.parametrize(("join", "other"), [(sympy.Or, sympy.And), (sympy.And, sympy.Or)], ids=["or", "and"])
@pytest.mark.parametrize("first", range(len(PARTIAL)))
def test_a_part_that_settles_a_native_connective_does_so_in_any_order(join, other, first):
    (x, y, z), meanings = zip(*(PARTIAL[(first + step) % len(PARTIAL)] for step in (0, 1, 3)), strict=True)
    flat, nested = (claim(then, variables=[p, q]) for then in (join(x, y, z), join(x, other(y, z))))
    words = {True: "supported", False: "violated", None: "undefined"}
    for point in itertools.product([-1, 0, 4], repeat=2):
        at, truths = dict(zip("pq", point, strict=True)), [meaning(*point) for meaning in meanings]
        assert verdict(flat, at) == words[kleene(truths, join is sympy.Or)]
        assert (
            verdict(nested, at) == words[kleene([truths[0], kleene(truths[1:], other is sympy.Or)], join is sympy.Or)]
        )


def test_operands_whose_domains_are_not_known_need_an_order():
    M, N = (sympy.MatrixSymbol(name, 2, 2) for name in "MN")
    assert (
        verdict(claim(sympy.Eq(sympy.det(M), 0) | sympy.Eq(M.I, N)), {M: np.zeros((2, 2)), N: np.eye(2)}) == "supported"
    )
    with pytest.raises(lm.ClaimError, match="lost their order"):
        claim((sympy.Trace(M**sympy.S.Half) > 0) | (sympy.Trace(N**sympy.S.Half) > 0))


@pytest.mark.parametrize(
    ("then", "right"),
    [
        (sympy.Implies(p > 0, sympy.log(p) < p), "supported"),
        (sympy.ITE(p > 0, sympy.log(p) < p, p < -5), "violated"),
        (sympy.Not(sympy.And(p * (1 + p**2) > 0, sympy.log(p) > p)), "supported"),
        (sympy.Piecewise((0, (p**3 <= 0) | (sympy.log(p) < 0)), (p, True)) >= 0, "supported"),
        (sympy.Max(sympy.sqrt(p), 1) > p, "undefined"),
    ],
    ids=itertools.count(),
)
def test_a_native_guard_at_a_point_that_it_guards(then, right):
    assert verdict(claim(then), {p: -1}) == right


POINTS = [Fraction(x) for x in ("-2", "-1", "-1/2", "0", "1/2", "1", "2")]
FACTS = {
    **{"positive": lambda x: x > 0, "negative": lambda x: x < 0, "zero": lambda x: x == 0},
    **{"nonnegative": lambda x: x >= 0, "nonpositive": lambda x: x <= 0, "nonzero": lambda x: x != 0},
    **{"integer": lambda x: x % 1 == 0, "noninteger": lambda x: x % 1 != 0},
    **{"even": lambda x: x % 2 == 0, "odd": lambda x: x % 2 == 1},
}


def admitted(made, name, points, more=lambda x: {}):
    statement = made.statement
    whole = statement.universals[name].sort in ("integer", "natural", "size")
    candidates = [x for x in points if x.denominator == 1 or not whole]
    return [x for x in candidates if verdict(made, {name: x} | more(x)) == "violated"]


@pytest.mark.parametrize("base", [{}, {"integer": True}, {"positive": False}], ids=str)
@pytest.mark.parametrize("fact", FACTS)
@pytest.mark.parametrize("value", [True, False])
def test_a_symbol_ranges_over_exactly_the_reals_that_meet_its_assumptions(base, fact, value):
    assumptions = base | {fact: value}
    right = [x for x in POINTS if all(FACTS[name](x) == wanted for name, wanted in assumptions.items())]
    if not right:
        return
    symbol = sympy.Symbol("s", **assumptions)
    if fact in ("even", "odd", "noninteger") and not value and "integer" not in base:
        with pytest.raises(lm.ClaimError, match="no counterpart"):
            claim(lm.abs(symbol) < 0)
    else:
        assert admitted(claim(lm.abs(symbol) < 0), "s", POINTS) == right


@pytest.mark.parametrize(
    "assumptions",
    [
        *({"complex": True}, {"real": False}, {"imaginary": True}, {"finite": False}, {"commutative": False}),
        *({"rational": True}, {"irrational": True}, {"algebraic": True}, {"transcendental": True}),
        *({"integer": True, "prime": False}, {"integer": True, "composite": False}, {"composite": True}),
    ],
    ids=str,
)
def test_an_assumption_that_a_claim_cannot_state_is_refused(assumptions):
    with pytest.raises(lm.ClaimError, match="no counterpart"):
        claim(a > sympy.Symbol("s", **assumptions))


@pytest.mark.parametrize(
    ("assumptions", "length", "right"),
    [
        ({"integer": True, "nonnegative": True}, lambda n: n + 1, [0, 1, 2]),
        ({"integer": True}, lambda n: n + 2, [-1, 0, 1, 2]),
        ({}, lambda n: n + 2, [-1, 0, 1, 2]),
        ({"integer": True, "negative": True}, lambda n: -n, [-2, -1]),
        ({"even": True}, lambda n: n + 3, [-2, 0, 2]),
        ({"positive": True}, lambda n: n + 3, [1, 2]),
        ({"odd": True}, lambda n: n, [1]),
    ],
    ids=itertools.count(),
)
def test_a_symbol_keeps_its_range_inside_a_shape(assumptions, length, right):
    n = sympy.Symbol("n", **assumptions)
    made = claim(lm.norm(lm.vector("x", length(n))) + lm.abs(n) < 0)
    points = [x for x in POINTS if length(x) >= 1]
    assert admitted(made, "n", points, lambda x: {"x": [1] * int(length(x))}) == right


@pytest.mark.parametrize("assumptions", [{}, {"integer": True}, {"integer": True, "positive": True}], ids=str)
def test_a_symbol_that_is_a_whole_dimension_is_a_size(assumptions):
    n = sympy.Symbol("n", **assumptions)
    statement = claim(sympy.Trace(sympy.MatrixSymbol("M", n, n) + sympy.Identity(n)) > n).statement
    assert ([*statement.sizes], statement.given) == (["n"], ())


def test_a_native_sum_binds_its_index_inside_our_terms():
    made = claim(lm.eq(sympy.Sum(u[i], (i, 0, 1)), u[0] + u[1]))
    assert [*made.statement.variables] == ["u"]
    assert verdict(made, {u: [1, 5]}) == "supported"


# Names


@pytest.mark.parametrize(
    "build",
    [
        lambda: claim(sympy.Symbol("ϕ") * sympy.Symbol("φ") >= 0),
        lambda: claim(lm.real("ℓ") * lm.real("l") >= 0),
        lambda: claim(lm.real("ϵ") > 0, given=lm.real("ε") > 0),
        lambda: claim(lm.real("σ²") > sympy.Symbol("σ2")),
        lambda: claim(lm.eq(lm.vector("𝐱", 2), lm.vector("x", 2))),
        lambda: claim(lm.eq(lm.vector("x", "ℓ"), lm.vector("y", "l"))),
        lambda: claim(lm.eq(sympy.MatrixSymbol("ℋ", 2, 2), sympy.MatrixSymbol("H", 2, 2))),
        lambda: claim(lm.sequence(lm.real("ϑ"))[0] > lm.sequence(lm.real("θ"))[0]),
        lambda: claim(lm.real("φ") > 0, example={"ϕ": 1, "φ": 2}),
        lambda: lm.check(claim(lm.real("φ") > 0), at={lm.real("ϕ"): 1, "φ": 2}),
        lambda: read("φ > 0", {"ϕ": "real", "φ": "real"}),
        lambda: read("ϕ*φ >= 0", {"φ": "real"}),
        lambda: read("sum(l*ℓ for ℓ in range(3)) > 0", {"l": "real"}),
        lambda: read("g(1) > 0", {"φ": "real"}, let={"g(ϕ)": "2*φ"}),
        lambda: read("x == y", {"x": "vector(ℓ)", "y": "vector(l)"}),
        lambda: read("x > l", {"x": "vector(ℓ)", "l": "natural"}),
    ],
    ids=itertools.count(),
)
def test_two_spellings_are_never_merged_into_one_name(build):
    with pytest.raises(lm.ClaimError, match="two spellings"):
        build()


def test_two_symbols_of_one_name_are_never_merged():
    with pytest.raises(lm.ClaimError, match="different assumptions"):
        claim(sympy.Symbol("p") * p >= 0)
    with pytest.raises(lm.ClaimError, match="different assumptions"):
        claim(lm.norm(lm.vector("x", i)) > sympy.Symbol("i", negative=True))
    with pytest.raises(lm.ClaimError, match="two values for `a`"):
        lm.check(claim(a > 0), at={a: 1, "a": 2})
    with pytest.raises(lm.ClaimError, match="not a name"):
        lm.real("a·b")


def test_one_spelling_of_a_name_works_throughout():
    phi, ell = lm.real("ϕ"), lm.size("ℓ")
    made = claim(lm.norm(lm.vector("x", ell)) + phi > lm.real("\N{MICRO SIGN}") - lm.real("μ"))
    assert verdict(made, {phi: -2, "x": [1], "μ": 0}) == "violated"
    scripted = read("βₖ + h > lambda²", {"β": "real", "k": "natural", "lambda": "real"}, let={"βₖ": "β^k", "h": "βₖ"})
    assert lm.loads(scripted.to_toml()) == [scripted]


# Text

SORTS = {"x": "vector(d)", "a": "real", "n": "natural", "an": "real", "xi": "real", "T": "natural"}


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("norm(x)^2₂ == x @ x", "no subscript"),
        ("norm(x)^0.5_2 > 0", "no subscript"),
        ("a > 1.₅", "no subscript"),
        ("a²^3 > 0", "needs brackets"),
        ("a⁻¹⁻¹ > 0", "needs brackets"),
        ("aⁿ > 0", r"a\*\*n"),
        ("sum(xᵢ for i in range(d)) > 0", r"x\[i\]"),
        ("x^T @ x >= 0", "two readings"),
        ("min(a, 1,000) > 0", "does not group"),
        ("[1 -2] > 0", "need commas"),
        ("a >= 0\n-1 <= an", "two readings"),
    ],
)
def test_text_that_python_would_misread_is_refused(then, message):
    with pytest.raises(lm.ClaimError, match=message):
        read(then, SORTS)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("a^n² > 1_000.000_1", "a**(n**2) > 1000.0001"),
        ("(a²)^3 > a^T", "(a**2)**3 > a**T"),
        ("x**T > [1 - 2, a -1][0]", "x**T > [1 - 2, a - 1][0]"),
        ("0 <= a\n - 1 <= max(1,0)", "0 <= a - 1 <= max(1, 0)"),
    ],
)
def test_text_with_one_reading_is_read(typed, plain):
    assert read(typed, SORTS) == read(plain, SORTS)


@pytest.mark.parametrize("value", ["[1 2]", "[1 -2]", "[[1 2]]", "[1 1/2]"])
def test_a_value_without_commas_is_refused(value):
    with pytest.raises(lm.ClaimError, match="the value of `x`"):
        read("x > 0", {"x": "vector(d)"}, example={"x": value})


# Numbers


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (sympy.Float("1e-400"), "1e-400"),
        (sympy.Float("-2.5e-400"), "(-25e-401)"),
        (sympy.Float("1e400", 15), "1e400"),
        (sympy.Float("1.23456e-320"), "123456e-325"),
        (sympy.Float("0.1", 50), "0.1"),
        (sympy.Float(1.25, 3), "1.25"),
        (np.float32(123456), "123456"),
        (np.float16(0.1), "0.1"),
        (np.longdouble("0.1"), "0.1"),
        (Decimal("1e-400"), "1e-400"),
        (1 - Fraction(1, 10**17), "(99999999999999999/1e17)"),
    ],
    ids=itertools.count(),
)
def test_a_number_arrives_whole_on_the_left_of_an_operator(value, text):
    for sign in ("+", "-", "*", "/", "%", "**"):
        built = eval(f"value {sign} k", {"value": value, "k": k})
        assert built is read(f"{text} {sign} k > 0", {"k": "natural"}).statement.then.parts[0]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.float32(1 / 3), r"Fraction\(1, 3\)"),
        (np.float16(1 / 3), "looks rounded"),
        (sympy.Float(1 + 1e-15), "looks rounded"),
        (sympy.pi.evalf(5), "looks rounded"),
        (sympy.Float("1.000000000000000000000000000000001"), "looks rounded"),
        (3e-324, "underflowed"),
        (sympy.Float("1e-99999"), "digits"),
        (mpmath.mpf("1e-400"), "cannot be part"),
    ],
    ids=itertools.count(),
)
def test_a_float_that_has_lost_digits_is_refused(value, message):
    with pytest.raises(lm.ClaimError, match=message):
        claim(a > value)


# Errors are found on loading

FILE = """[[claim]]
id = "first"
then = "1 > 0"

[[claim]]
id = "second"
given = "{given}"
then = "{then}"
for = {{ x = "vector(d)", f = "convex(d)", i = "uniform(2)" }}
exists = {{ y = "real" }}
sequence.z = {{ start = "0", next = "{next}" }}

[[claim.example]]
x = [1]
f = {{ family = "table", x = [[1]], g = {g}, f = [0], steps = {steps} }}
"""
SOUND = {"given": "x > 0", "then": "f(x) > y", "next": "z[t] + 1", "g": "[[1]]", "steps": "[0]"}


@pytest.mark.parametrize(
    ("change", "line", "message"),
    [
        ({"given": "E(i[0]) > 0", "then": "i[0] > 0"}, 8, "is random"),
        ({"given": "E(limit(z)) > 0"}, 7, "cannot hold a limit"),
        ({"next": "E(i[t])"}, 11, "two readings"),
        ({"then": "x.T * x > 0"}, 8, "two readings"),
        ({"given": "y > 0"}, 7, "chosen after"),
        ({"g": "[[1, 2]]"}, 15, "shape of its sort"),
        ({"g": "[1]"}, 15, "shape of its sort"),
        ({"steps": "[0.5]"}, 15, "whole numbers"),
    ],
    ids=itertools.count(),
)
def test_an_error_is_found_on_loading_with_its_line(change, line, message):
    assert len(lm.loads(FILE.format(**SOUND))) == 2
    with pytest.raises(lm.ClaimError, match=f"claims.toml:{line}: .*{message}"):
        lm.loads(FILE.format(**SOUND | change), "claims.toml")


def test_a_table_must_have_the_dimension_of_its_function():
    table = {"family": "table", "x": [[1, 1]], "g": [[1, 1]], "f": [0]}
    with pytest.raises(lm.ClaimError, match="shape of its sort"):
        read("f(x) > 0", {"x": "vector(d)", "f": "convex(d)"}, example={"x": [1], "f": table})


def test_released_results_whose_abbreviations_keep_their_typed_text_still_replay():
    stored = json.loads((TESTS / "stored" / "typed.json").read_text(encoding="utf-8"))
    assert [replay_entry(entry).accepted for entry in stored["results"]] == [True] * 5


def test_sizes_fit_inside_a_function_as_they_do_outside():
    padded = lm.let("padded", lambda m: lm.zeros(m % 2 + 1) + lm.ones(k % 2 + 1))
    assert verdict(claim(padded(k) > 0), {k: 3}) == "supported"
