"""The vocabulary in both spellings, what it means, and that text reads back to the same claim."""

import pickle
from fractions import Fraction

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import lemmata as lm
from lemmata.reports.mathml import mathml
from lemmata.theorems import OPERATIONS, Apply, from_table, statement_latex, to_latex, vocabulary, walk
from lemmata.theorems.core.sorts import SORTS
from tests.support.paths import TESTS

n, d = lm.sizes("n d")
a, b, k = lm.real("a"), lm.real("b"), lm.natural("k")
x, y, A, S = lm.vector("x", d), lm.vector("y", d), lm.matrix("A", n, d), lm.symmetric("S", d)
z = lm.sequence("z", start=a, next=lambda z, t: z[t] / 2 + 1)
FOR = {"a": "real", "b": "real", "k": "natural", "x": "vector(d)", "y": "vector(d)"}
FOR |= {"A": "matrix(n, d)", "S": "symmetric(d)"}
POINT = {"a": 4, "b": -3, "k": 2, "x": [3, -4], "y": [1, 2], "A": [[1, 2]], "S": [[4, 0], [0, 9]]}


def read(then, **more):
    sequence = {"z": {"start": "a", "next": "z[t]/2 + 1"}}
    return from_table({"id": "c", "for": FOR, "sequence": sequence, "then": then, **more})


def closed(then, **more):
    return lm.check(from_table({"id": "c", "then": then, **more}), effort="quick").verdict


# The text, the same term in Python, and its value at POINT.
VALUES = [
    ("a + b - 2*a/b", a + b - 2 * a / b, "11/3"),
    ("-a**2", -(a**2), "-16"),
    ("b % a", b % a, "1"),
    ("a // b", a // b, "-2"),
    ("7 // a", 7 // a, "1"),
    ("0.1*a", 0.1 * a, "2/5"),
    ("abs(x)", abs(x), "[3, 4]"),
    ("abs(b)", lm.abs(b), "3"),
    ("sqrt(a)", lm.sqrt(a), "2"),
    ("exp(a - 4)", lm.exp(a - 4), "1"),
    ("log(a - 3)", lm.log(a - 3), "0"),
    ("sin(a - 4) + cos(a - 4) + tanh(a - 4)", lm.sin(a - 4) + lm.cos(a - 4) + lm.tanh(a - 4), "1"),
    ("sign(x)", lm.sign(x), "[1, -1]"),
    ("floor(100*pi)", lm.floor(100 * lm.pi), "314"),
    ("min(x, y)", lm.min(x, y), "[1, -4]"),
    ("max(x)", lm.max(x), "3"),
    ("min(a, inf)", lm.min(a, lm.inf), "4"),
    ("where(x > 0, x, 0)", lm.where(x > 0, x, 0), "[3, 0]"),
    ("a if b > 0 else b", lm.ifelse(b > 0, a, b), "-3"),
    ("root([1, -4, 5, -2], 1)", lm.root([1, -4, 5, -2], 1), "2"),
    ("sum(x) + prod(x)", lm.sum(x) + lm.prod(x), "-13"),
    ("sum(j*x[j] for j in range(d))", lm.sum(lambda j: j * x[j], d), "-4"),
    ("prod(j for j in range(1, 5))", lm.prod(lambda j: j, 1, 5), "24"),
    ("min(x[j] for j in range(0, d))", lm.min(lambda j: x[j], 0, d), "-4"),
    ("max(x[j] for j in range(0, d))", lm.max(lambda j: x[j], 0, d), "3"),
    ("[j*a for j in range(1, 3)]", lm.array(lambda j: j * a, 1, 3), "[4, 8]"),
    ("[[a, 0], [1, b]]", lm.array([[a, 0], [1, b]]), "[[4, 0], [1, -3]]"),
    ("A[0, 1]", A[0, 1], "2"),
    ("A[0]", A[0], "[1, 2]"),
    ("A[:, 1]", A[:, 1], "[2]"),
    ("x[1:]", x[1:], "[-4]"),
    ("A.T @ A @ x", A.T @ A @ x, "[-5, -10]"),
    ("x @ y", x @ y, "-5"),
    ("x*y", x * y, "[3, -8]"),
    ("zeros(d) + ones(d)", lm.zeros(d) + lm.ones(d), "[1, 1]"),
    ("eye(d) + ones(d, d)", lm.eye(d) + lm.ones(d, d), "[[2, 1], [1, 2]]"),
    ("diag(x)", lm.diag(x), "[[3, 0], [0, -4]]"),
    ("diag(S)", lm.diag(S), "[4, 9]"),
    ("outer(x, y)", lm.outer(x, y), "[[3, 6], [-4, -8]]"),
    ("block([x, a])", lm.block([x, a]), "[3, -4, 4]"),
    ("block([[S, x], [y.T, a]])", lm.block([[S, x], [y.T, a]]), "[[4, 0, 3], [0, 9, -4], [1, 2, 4]]"),
    ("kron(x, y)", lm.kron(x, y), "[3, 6, -4, -8]"),
    ("hadamard(A, A)", lm.hadamard(A, A), "[[1, 4]]"),
    ("entries(outer(x, y))", lm.entries(lm.outer(x, y)), "[3, 6, -4, -8]"),
    ("[norm(x), norm(x, p=1), norm(x, inf)]", lm.array([lm.norm(x), lm.norm(x, p=1), lm.norm(x, lm.inf)]), "[5, 7, 4]"),
    ("norm(S)", lm.norm(S), "9"),
    ("norm(S, 'fro')**2 + norm(S, 'nuc')", lm.norm(S, "fro") ** 2 + lm.norm(S, "nuc"), "110"),
    ("inv(S)", lm.inv(S), "[[1/4, 0], [0, 1/9]]"),
    ("pinv(A)", lm.pinv(A), "[[1/5], [2/5]]"),
    ("[det(S), trace(S), rank(A)]", lm.array([lm.det(S), lm.trace(S), lm.rank(A)]), "[36, 13, 1]"),
    ("mpow(S, k)", lm.mpow(S, k), "[[16, 0], [0, 81]]"),
    ("sqrtm(S)", lm.sqrtm(S), "[[2, 0], [0, 3]]"),
    ("floor(trace(expm(S/9)))", lm.floor(lm.trace(lm.expm(S / 9))), "4"),
    ("floor(trace(logm(S)))", lm.floor(lm.trace(lm.logm(S))), "3"),
    ("[eigmin(S), eigmax(S)]", lm.array([lm.eigmin(S), lm.eigmax(S)]), "[4, 9]"),
    ("eigvals(S)", lm.eigvals(S), "[4, 9]"),
    ("svals(S)", lm.svals(S), "[9, 4]"),
    ("spectral_radius(-S)", lm.spectral_radius(-S), "9"),
    ("cond(S)", lm.cond(S), "9/4"),
    ("z[k]", z[k], "5/2"),
    ("limit(z)", lm.limit(z), "2"),
    ("min_norm(A, A @ y)", lm.min_norm(A, A @ y), "[1, 2]"),
]
TRUTHS = [
    ("b < k <= a", (b < k) & (k <= a), True),
    ("a >= 5 or not b > 0", (a >= 5) | ~(b > 0), True),
    ("x > 0", x > 0, False),
    ("x != y", lm.ne(x, y), True),
    ("x == y", lm.eq(x, y), False),
    ("all(y > 0)", lm.all(y > 0), True),
    ("any(x > 0)", lm.any(x > 0), True),
    ("all([a > 0, b > 0])", lm.all([a > 0, b > 0]), False),
    ("any([a > 0, b > 0])", lm.any([a > 0, b > 0]), True),
    ("all(x[j] > 0 for j in range(d))", lm.all(lambda j: x[j] > 0, d), False),
    ("any(x[j] > 0 for j in range(d))", lm.any(lambda j: x[j] > 0, d), True),
    ("is_psd(-S)", lm.is_psd(-S), False),
    ("is_pd(S)", lm.is_pd(S), True),
    ("loewner(S, 2*S)", lm.loewner(S, 2 * S), True),
    ("converges(z)", lm.converges(z), True),
    ("unique(min_norm(A, A @ y, 2, y))", lm.unique(lm.min_norm(A, A @ y, 2, y)), True),
]


@pytest.mark.parametrize(("text", "term", "value"), VALUES, ids=[row[0] for row in VALUES])
def test_a_word_has_one_term_and_the_right_value(text, term, value):
    python = lm.Claim("c", then=lm.eq(term, term))
    assert read(f"({text}) == ({text})").statement.then is python.statement.then
    # Sizes are symbolic, so an array is compared with its value entry by entry.
    expected = read(f"0*({value}) == 0").statement.then.parts[0].parts[1]
    if len(term.shape) == 2:
        rows = [(i, j, entry) for i, row in enumerate(expected.parts) for j, entry in enumerate(row.parts)]
        then = [f"({text})[{i}, {j}] == {entry}" for i, j, entry in rows]
    else:
        then = [f"({text})[{i}] == {e}" for i, e in enumerate(expected.parts)] if term.shape else f"({text}) == {value}"
    assert lm.check(read(then), at=POINT).verdict == "supported"


@pytest.mark.parametrize(("text", "term", "truth"), TRUTHS, ids=[row[0] for row in TRUTHS])
def test_a_condition_has_one_term_and_the_right_truth(text, term, truth):
    assert read(text).statement.then is lm.Claim("c", then=term).statement.then
    assert lm.check(read(text), at=POINT).verdict == ("supported" if truth else "violated")


def test_the_tables_above_use_every_word_and_each_is_typeset():
    terms = [row[1] for row in (*VALUES, *TRUTHS)]
    f, C, i = lm.convex("f", n), lm.indicator("C", n), lm.uniform("i", 2)
    # These have no value at a point of numbers, so the tests of functions give their meanings.
    terms += [lm.grad(f, lm.argmin(f)), lm.prox(f, lm.proj(C, lm.zeros(n)), 1), lm.E(i[0])]
    terms += [lm.eventually(lambda k: k > 0)]
    words = {name for name, operation in OPERATIONS.items() if operation.callable}
    assert words <= set(vocabulary.__all__)
    assert words <= {node.op for node in walk(*terms) if isinstance(node, Apply)}
    assert [term for term in terms if "\\" in mathml(to_latex(term))] == []


@pytest.mark.parametrize("sort", SORTS)
def test_a_sort_has_both_spellings(sort):
    sizes = ["n", "3"][: len(set(SORTS[sort].axes))]
    v = getattr(lm, sort)("v", *[n, 3][: len(sizes)])
    text = f"{sort}({', '.join(sizes)})" if sizes else sort
    claim = from_table({"id": "c", "for": {"v": text}, "then": "v == v"})
    assert claim == lm.Claim("c", then=lm.eq(v, v))
    assert "\\" not in mathml(statement_latex(claim.statement)["For all"][0])


@pytest.mark.parametrize(
    ("then", "verdict"),
    [
        ("0.1 + 0.2 == 0.3", "proved"),
        ("sign(0) == 0 and 0**0 == 1 and sum(j for j in range(3, 1)) == 0 and -1 % 3 == 2", "proved"),
        ("[1, 0] != 0", "proved"),
        ("abs([1, 0]) > 0", "violated"),
        ("1 > 0 or 1/0 > 0", "proved"),
        ("1/0 > 0 or 1 > 0", "undefined"),
        ("any(1/(1 - j) > 0 for j in range(2))", "proved"),
        ("all(1/(1 - j) < 0 for j in range(2))", "violated"),
        ("sum(j for j in range(5) if j % 2 == 0) == 6", "proved"),
        ("where([1, 0] > 0, 1/[1, 0], 0) == [1, 0]", "proved"),
        ("[1, 2][-1] > 0", "undefined"),
        ("sum([1, 2][0:3]) > 0", "undefined"),
        ("sum([1, 2][2:1]) == 0", "proved"),
        ("sum([1, 2][1:1]) == 0", "proved"),
        ("sum([1, 2][0:rank([[0]]) - 1]) == 0", "undefined"),
        ("sum([j for j in range(2, 1)]) == 0", "proved"),
        ("max(j for j in range(0)) == 0", "undefined"),
        ("(-8)**(1/3) < 0", "undefined"),
        ("mpow([[4]], 1/2) == [[2]]", "proved"),
        ("mpow([[-4]], 1/2) == [[2]]", "undefined"),
        ("is_psd([[1, 1], [0, 1]])", "undefined"),
        ("root([1, -2, 1], 1) == 1", "undefined"),
    ],
)
def test_meaning(then, verdict):
    assert closed(then) == verdict


def test_a_claim_with_no_variables_and_a_false_hypothesis_is_vacuous():
    assert closed("1 > 2", given="2 < 1") == "vacuous"


@pytest.mark.parametrize("sign", ["==", "!=", "<"])
def test_any_comparison_with_a_divergent_limit_is_false(sign):
    assert closed(f"limit(s) {sign} 0", sequence={"s": {"start": "1", "next": "-s[t]"}}) == "violated"


@pytest.mark.parametrize(
    "then",
    [
        "svals([[3, 0, 0], [0, 4, 0]]) == [4, 3]",
        "svals(A[0:2, 0:3]) == [4, 3]",
        "svals(block([[S], [S]])) == svals(S)",
        "svals(A) == svals(A.T)",
        "svals(A) == zeros(min(d, n))",
        "entries(S) == zeros(d**2)",
        "zeros(2**2) == zeros(floor(9/2)) + zeros(max(1, 4)) + zeros(abs(-4)) + zeros(9 % 5)",
        "zeros(max(k, 0)) == zeros(k)",
    ],
)
def test_sizes_that_are_always_equal_fit(then):
    assert read(then).statement.then.op == "eq"


@pytest.mark.parametrize(
    "then",
    ["svals(A) == x", "zeros(min(d, 2)) == zeros(2)", "zeros(max(k, 1)) == zeros(k)", "zeros(abs(d - n)) == x[n:]"],
)
def test_sizes_that_can_differ_do_not_fit(then):
    with pytest.raises(lm.ClaimError, match="do not fit"):
        read(then)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("a^2 ≥ −1", "a**2 >= -1"),
        ("a²³ ≠ 10⁻³", "a**23 != 10**-3"),
        ("2·a ≤ 3×b", "2*a <= 3*b"),
        ("xᵀ @ y < ∞", "x.T @ y < inf"),
        ("norm(A, ‘fro’) > π", "norm(A, 'fro') > pi"),
        ("  a\xa0+\n b > 0", "a + b > 0"),
    ],
)
def test_signs_mean_what_they_look_like(typed, plain):
    assert read(typed) == read(plain)


def test_greek_names_work_in_every_variant():
    claim = from_table({"id": "c", "for": {"lambda": "real", "ϵ": "real", "x₁": "real"}, "then": "lambda*ε > x1"})
    assert list(claim.statement.variables) == ["lambda", "ε", "x1"]
    assert lm.loads(claim.to_toml()) == [claim]


def test_declarations_may_come_in_any_order():
    table = {"for": {"v": "vector(m)", "B": "matrix(p, q)"}, "let": {"m": "p*q"}, "then": "v == entries(B)"}
    assert list(from_table({"id": "c", **table}).statement.sizes) == ["p", "q"]


def with_t(following, sort="natural", **more):
    sequence = {"s": {"start": "1", "next": following}}
    return from_table({"id": "c", "for": {"t": sort}, "sequence": sequence, "then": "s[floor(t)] > 0", **more})


@pytest.mark.parametrize(
    ("following", "sort", "lets"),
    [
        ("s[t] - t*s[t]", "positive", {}),
        ("s[t] + t", "natural", {}),
        ("s[t]*h", "natural", {"h": "1/sqrt(t)"}),
        ("g(s[t])", "positive", {"g(u)": "u*h", "h": "t"}),
        ("sum(s[j] for j in range(0, t + 1))", "natural", {}),
        ("s[t] + norm(t, 'nuc')", "matrix(2, 2)", {}),
    ],
)
def test_a_variable_t_may_not_reach_next(following, sort, lets):
    with pytest.raises(lm.ClaimError, match="`t` is the step"):
        with_t(following, sort, let=lets, then="s[1] > 0")


def test_a_variable_t_is_fine_where_next_only_picks_terms():
    claim = with_t("2*s[t] + sum(t for t in range(2))", then="s[t] == 15")
    assert lm.check(claim, at={"t": 3}).verdict == "supported"


def test_no_other_name_may_be_a_second_t():
    sequence = {"s": {"start": "1", "next": "s[t]*t"}}
    with pytest.raises(lm.ClaimError, match="`t` is the step"):
        from_table({"id": "c", "let": {"t": "2"}, "sequence": sequence, "then": "s[1] > 0"})
    with pytest.raises(lm.ClaimError, match="Rename the sequence"):
        from_table({"id": "c", "sequence": {"t": {"start": "1", "next": "t[t]"}}, "then": "t[1] > 0"})


def assert_round_trip(claims):
    again = lm.loads(lm.dumps(claims))
    assert again == claims
    for before, after in zip(claims, again, strict=True):
        assert after.labels == before.labels
        if isinstance(before, lm.Claim):
            assert after.statement == before.statement == pickle.loads(pickle.dumps(before.statement))


def test_the_catalogue_survives_toml():
    assert_round_trip(list(lm.catalog().values()))


@pytest.mark.parametrize("path", sorted((TESTS / "claims").rglob("*.toml")), ids=lambda path: path.name)
def test_claim_files_survive_a_round_trip(path):
    assert_round_trip(lm.load(path))


def test_every_optional_key_survives_toml():
    labels = {"title": 'a "title"', "source": "[claim]", "note": "two\nlines", "tags": ["p", "q"], "corrected": "d"}
    examples = [{a: Fraction(1, 3)}, {a: lm.sqrt(2)}]
    proof = {"lemmas": ["other"], "invariant": a > 0}
    claim = lm.Claim("c", then=b > a, exists=b, example=examples, proof=proof, expect="violated", **labels)
    assert_round_trip([claim])


def applied(functions, *operands):
    return st.builds(lambda function, *parts: function(*parts), st.sampled_from(functions), *operands)


ARITHMETIC = [
    *(lambda p, q: p + q, lambda p, q: p - q, lambda p, q: p * q, lambda p, q: p / q, lambda p, q: p % q),
    *(lambda p, q: p**q, lambda p, q: lm.max(p, q)),
]
COMPARISONS = [lambda p, q: p < q, lambda p, q: p >= q, lm.eq, lm.ne]
NUMBERS = st.one_of(st.fractions(-9, 9, max_denominator=9), st.decimals(-99, 99, places=3), st.just(10**30))


def terms(depth):
    """Strategies for scalars, vectors and truths."""
    leaves = st.sampled_from([a, b, k, lm.pi, x[k], S[0, k + 1], z[k]]) | NUMBERS.map(lm.array)
    if not depth:
        return leaves, st.sampled_from([x, y, A[0], S[:, k]]), applied(COMPARISONS, leaves, leaves)
    scalar, vector, truth = terms(depth - 1)
    loops = [lambda p: lm.sum(lambda j: p * j, k), lambda p: lm.max(lambda a: p + a, 1, d)]
    return (
        leaves
        | applied(ARITHMETIC, scalar, scalar)
        | applied([lambda p: -p, lm.sqrt, *loops], scalar)
        | applied([lm.norm, lambda v: v[0], lambda v: x @ v, lambda v: v.T @ y], vector)
        | applied([lm.ifelse], truth, scalar, scalar),
        applied(ARITHMETIC, vector, scalar | vector)
        | applied([lambda v: -v, lambda v: S @ v, lambda v: v @ S], vector)
        | applied([lm.where, lm.ifelse], truth, vector, vector),
        applied(COMPARISONS, scalar | vector, scalar)
        | applied([lambda p, q: p & q, lambda p, q: p | q, lambda p, q: ~p & ~q], truth, truth)
        | applied([lambda p, q, r: (p < q) & (q <= r)], scalar, scalar, scalar)
        | applied([lm.ifelse], truth, truth, truth),
    )


@seed(0)
@settings(max_examples=200, deadline=None, database=None)
@given(terms(3)[2])
def test_printed_text_reads_back_to_the_same_term(term):
    statement = lm.Claim("c", then=term).statement
    assert read(str(statement.then)).statement.then is statement.then
    assert "\\" not in mathml(to_latex(statement.then))


def test_pi_under_a_word_in_a_size_is_the_constant():
    table = {"id": "c", "for": {"x": "vector(floor(pi))"}, "then": "floor(pi) == 3"}
    assert not lm.theorems.from_table(table).statement.sizes
