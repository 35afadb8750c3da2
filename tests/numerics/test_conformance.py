"""Holds the three arithmetics against each other, and balls against the truth, for every operation."""

import mpmath
import numpy as np
import pytest
from flint import arb, ctx, fmpq
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from lemmata.numerics import NO_VALUE, UNSETTLED, Evaluator, Exact, Floats, Precise, each, faults_of, reals
from lemmata.theorems import OPERATIONS, Apply, Kind, Over, Sequence, apply, from_table, parse_value, walk
from lemmata.theorems.core.parser import Fixed, parse

# S is symmetric and P is PSD, but their sorts do not say so: the arithmetic has to find it out.
SETTING = from_table(
    {
        "id": "setting",
        "for": {
            **dict.fromkeys("ab", "real"),
            **dict.fromkeys("xy", "vector(n)"),
            **dict.fromkeys("ASP", "matrix(n, n)"),
            "R": "matrix(n, d)",
            "G": "psd(n)",
            "k": "integer",
        },
        "sequence": {"s": {"start": "x", "next": "A @ s[t] + y/(a + t)"}},
        "then": "s[0] == x",
    }
).statement
NAMES = SETTING.universals | {term.name: term for term in SETTING.terms if isinstance(term, Sequence)}

FAMILIES = {
    "ring": "a + b; x - y; -R; a*x; x*y; A + S; A @ R; x @ R; A @ x; x @ y; hadamard(A, S); pi*a",
    "division": "a/b; x/y; R/a; a % b; x % y; a // b; k % 2; n % k",
    "powers": "a**k; x**2; a**b; x**y; a**(1/3); x**(-3/2); abs(a)**(1/67); a**0",
    "scalars": "abs(x); sqrt(x); sqrt(x*x); exp(x); log(x); sin(x); cos(x); tanh(x); sign(x); floor(x)",
    "comparisons": "a < b; a <= b; x > y; x >= 0; x == y; x != y; A == A.T; a < inf; -inf >= x",
    "logic": "not a < b; a > 0 and 1/b > 0; a > 0 or log(b) > 0; all(x != y); any(x > y); any(x > 0 and 1/y > 0)",
    "choices": "1/a if a != 0 else sqrt(b); where(x > 0, log(x), 1/y); where(a > b, x, 0); A if a > 0 else 0",
    "reductions": "min(x); max(R); min(x, y, a); max(a, -inf); sum(R); prod(x); min(x[0:k]); sum(x[k:]); trace(A)",
    "ranges": "sum(x[j]/y[j] for j in range(0, k)); prod(a + j for j in range(k, 3)); [a**j for j in range(k, 3)];"
    "min(a*j for j in range(0, k)); max(x + j for j in range(0, k)); all(1/x[j] > 0 for j in range(0, n));"
    "any(x[j] > 0 for j in range(0, k)); s[k]",
    "arrays": "[a, 1/b]; [x, y]; x[k]; R[k]; R[:, k]; A[0, k]; R.T; zeros(k); ones(n, d); eye(n); diag(x); diag(A);"
    "outer(x, y); kron(A, R); kron(x, y); entries(R); block([x, a]); block([[A, x], [y.T, a]])",
    "vector norms": "norm(x); norm(x, 1); norm(x, inf); norm(x, 3); norm(x, 3/2); norm(x, a); norm(a); norm(x[0:k])",
    "matrix norms": "norm(R); norm(R, 1); norm(R, inf); norm(R, 'fro'); norm(R, 'nuc'); svals(R); cond(R)",
    "elimination": "inv(A); inv(P); pinv(R); pinv(P); det(A); det(P); rank(R); rank(P); mpow(A, k)",
    "eigenvalues": "eigvals(S); eigvals(A); eigmin(P); eigmax(G); eigvals(diag(x)); spectral_radius(A)",
    "matrix functions": "sqrtm(P); sqrtm(G); sqrtm(S); logm(G); logm(A); expm(A); expm(diag(x))",
    "matrix powers": "mpow(G, 1/3); mpow(G, -1/2); mpow(G, 3/2); mpow(S, 1/2); mpow(G, pi)",
    "definiteness": "is_psd(A); is_psd(S); is_psd(P); is_pd(G); is_pd(S); loewner(S, G); loewner(A, A)",
    "roots": "root(x, 0); root(block([x, a]), k); root([1, -2*a, a*a], 0); root([1, 0, -a], 1)",
}
TERMS = {family: [parse(text.strip(), Fixed(NAMES)) for text in texts.split(";")] for family, texts in FAMILIES.items()}
TERMS["ring"].append(apply("magnitude", NAMES["R"]))

# Limits and programs need more than an arithmetic, and `assuming` is gone before evaluation.
ELSEWHERE = {"limit", "converges", "eventually", "min_norm", "unique", "assuming", "defined"}
# These ask a function or an input, which test_function_rules.py gives them.
ELSEWHERE |= {"value", "grad", "argmin", "prox", "proj", "member", "input", "E"}
REFERENCE = Exact(300, algebraic=True)
# Few values, so that ties, zeros and singular matrices are common.
ENTRIES = [fmpq(top, 2) for top in (-4, -2, -1, 0, 0, 0, 1, 2, 2, 2, 4, 6)]

families = pytest.mark.parametrize("family", FAMILIES)


def examples(count):
    return settings(derandomize=True, deadline=None, max_examples=count, phases=[Phase.generate])


@st.composite
def batches(draw, lanes):
    """Instances that share their integers."""
    n, d, k = draw(st.sampled_from([2, 1, 3])), draw(st.sampled_from([3, 1, 2])), draw(st.integers(-1, 3))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))

    def array(*shape):
        return np.array(rng.choice(np.array(ENTRIES, dtype=object), shape or None), dtype=object)

    def instance():
        S, F = array(n, n), array(n, rng.integers(1, n + 2))
        plain = {"a": array(), "b": array(), "x": array(n), "y": array(n), "A": array(n, n), "R": array(n, d)}
        return {"n": n, "d": d, "k": k, "S": S + S.T, "P": F.dot(F.T), "G": F.dot(F.T), **plain}

    return [instance() for _ in range(lanes)]


def evaluate(arithmetic, instances, terms, change=lambda data: data):
    """For each term, the data and the faults, both with every lane written out."""
    with arithmetic.active():
        variables = {
            name: value
            if isinstance(value, int)
            else change(arithmetic.convert(np.stack([instance[name] for instance in instances], axis=-1)))
            for name, value in instances[0].items()
        }
        evaluator = Evaluator(arithmetic, SETTING.sequences, variables)
        values = [evaluator.value(term) for term in terms]
    lanes = np.zeros(len(instances), dtype=int)
    return [
        (
            np.broadcast_to(value.data, (*value.data.shape[:-1], len(instances))),
            faults_of(value).reshape(-1, faults_of(value).shape[-1]).max(axis=0) + lanes,
        )
        for value in values
    ]


def enclosure(x, error=0):
    if isinstance(x, float | mpmath.mpf):
        return arb(x) + arb(0, error * (1 + abs(float(x))))
    return reals.ball(x)


def assert_consistent(term, found, expected, *, lane=0, error=0, decided=False):
    """`found` is undecided, or says the same as `expected`. Rounded numbers are allowed a relative `error`."""
    (data, fault), (true_data, true_fault) = found, expected
    data, fault, true_data, true_fault = data[..., lane], fault[lane], true_data[..., 0], true_fault[0]
    truth = term.type.kind is Kind.TRUTH
    assert true_fault != UNSETTLED, term
    if fault == UNSETTLED or (truth and not fault and not data):
        assert not decided, term
        return
    assert (fault >= NO_VALUE) == (true_fault >= NO_VALUE), term
    if fault:
        return
    assert data.shape == true_data.shape, term
    if truth:
        assert data == true_data, term
        return
    with ctx.workprec(400):
        for x, true in zip(data.flat, true_data.flat, strict=True):
            assert enclosure(x, error).overlaps(enclosure(true, error)), (term, x, true)
            assert not decided or enclosure(x).rad() < 1e-9 * (1 + abs(enclosure(x).mid())), (term, x)


def test_every_operation_is_covered():
    nodes = list(walk(*(term for terms in TERMS.values() for term in terms)))
    assert {node.op for node in nodes if isinstance(node, Apply)} == OPERATIONS.keys() - ELSEWHERE
    assert {node.op for node in nodes if isinstance(node, Over)} == {"sum", "prod", "min", "max", "all", "any", "array"}


@families
@examples(10)
@given(instances=batches(lanes=3))
def test_the_arithmetics_agree(family, instances):
    terms = TERMS[family]
    floats = evaluate(Floats(), instances, terms)
    # A repeated eigenvalue or root is found to only a fraction of the digits.
    float_error, precise_error = (1e-4, 1e-15) if family in ("eigenvalues", "roots") else (1e-8, 1e-45)
    for lane, instance in enumerate(instances):
        results = [evaluate(arithmetic, [instance], terms) for arithmetic in (REFERENCE, Exact(128), Precise(50))]
        for term, batch, exact, balls, precise in zip(terms, floats, *results, strict=True):
            assert_consistent(term, exact, exact, decided=True)
            assert_consistent(term, balls, exact, decided=True)
            assert_consistent(term, precise, exact, error=precise_error, decided=True)
            assert_consistent(term, batch, exact, lane=lane, error=float_error, decided=True)


@families
@examples(15)
@given(instances=batches(lanes=1), bits=st.integers(2, 8), algebraic=st.booleans())
def test_few_bits_enclose_the_truth(family, instances, bits, algebraic):
    terms = TERMS[family]
    results = evaluate(Exact(bits, algebraic=algebraic), instances, terms), evaluate(REFERENCE, instances, terms)
    for term, found, expected in zip(terms, *results, strict=True):
        assert_consistent(term, found, expected)


@families
@examples(20)
@given(instances=batches(lanes=1), bits=st.sampled_from([64, 2, 3, 5, 8, 20]), seed=st.integers(0, 2**32))
def test_balls_around_a_point_enclose_its_result(family, instances, bits, seed):
    """The point may be a tie, and may lie on the very edge of a ball."""
    terms, rng = TERMS[family], np.random.default_rng(seed)
    radius = fmpq(1, 2 ** int(rng.choice([0, 2, 5, 10, 40])))

    def blur(x):
        if rng.random() < 0.02:
            return arb("nan") if rng.random() < 0.5 else arb(0, arb("inf"))
        return x if rng.random() < 0.3 else arb(x + radius * int(rng.integers(-1, 2)), radius)

    found = evaluate(Exact(bits), instances, terms, lambda data: each(blur, data))
    for term, balls, expected in zip(terms, found, evaluate(REFERENCE, instances, terms), strict=True):
        assert_consistent(term, balls, expected)


@families
@examples(10)
@given(
    instances=batches(lanes=1),
    bits=st.sampled_from([100, 2, 4, 8, 30]),
    algebraic=st.booleans(),
    factor=st.sampled_from(["sqrt(2)", "pi/3", "root([1, 0, -1, -1], 0)"]),
)
def test_irrational_inputs_enclose_what_mpmath_finds(family, instances, bits, algebraic, factor):
    terms = TERMS[family]

    def scaled(arithmetic):
        def change(data):
            return data * Evaluator(arithmetic, {}, {}).value(parse_value(factor)).data

        return evaluate(arithmetic, instances, terms, change)

    results = scaled(Exact(bits, algebraic=algebraic)), scaled(Precise(60))
    for term, found, expected in zip(terms, *results, strict=True):
        assert_consistent(term, found, expected, error=1e-18)


@pytest.mark.parametrize("bits", [2, 8, 30, 128])
@pytest.mark.parametrize(
    "text", ["M @ M", "(pi*M) @ M", "spectral_radius(M)", "spectral_radius(pi*M)", "sqrtm(L @ L.T)", "pinv(pi*M)"]
)
def test_the_routes_for_large_matrices(text, bits):
    names = {
        "M": parse_value("[[(i*i + 3*j*j*j + i*j) % 7 - 3 for j in range(0, 6)] for i in range(0, 6)]"),
        "L": parse_value("[[(i*i + j) % 5 - 2 for j in range(0, 3)] for i in range(0, 13)]"),
    }
    term = parse(text, Fixed(names))
    (found,), (expected,) = (evaluate(arithmetic, [{}], [term]) for arithmetic in (Exact(bits), Precise(50)))
    assert_consistent(term, found, expected, error=1e-30, decided=bits == 128)


def test_what_the_kernel_assumes_of_arb():
    nan, wide = arb("nan"), arb(0, arb("inf"))
    for unknown in (nan, wide, nan * 0, nan.min(arb(1)), arb(1).min(nan), arb(0, nan), 1 / arb(1, 1), arb(0).log()):
        assert reals.signs(unknown) == (-1, 1)
        assert unknown.contains(0)
    assert reals.signs(arb(0, 1).nonnegative_part()) == (0, 1)
    assert arb(0, arb(1, 1)).contains(2)
    with ctx.workprec(2):
        assert reals.lower(arb(fmpq(1, 3))) < fmpq(1, 3) < reals.upper(arb(fmpq(1, 3)))
