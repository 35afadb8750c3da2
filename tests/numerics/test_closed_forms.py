"""Closed forms against mpmath, their size, and the lengths of slices that end before they start."""

import operator

import mpmath
import pytest
from flint import arb, ctx, fmpq
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from lemmata.checks.kernel import Outcome, examine
from lemmata.checks.search.parametrisation import real_term, to_value
from lemmata.numerics import NO_VALUE, Algebraic, Elementary, Evaluator, Exact, one_lane, reals
from lemmata.theorems import as_instance, from_table

SEEDED = settings(derandomize=True, deadline=None, max_examples=400, phases=[Phase.explicit, Phase.generate])
BITS = 2000
BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "**": operator.pow}

RATIONALS = st.tuples(st.just("/"), st.integers(-6, 12), st.sampled_from([1, 1, 2, 3, 4, 5, 12]))
# These are the arguments at which identities apply.
LEAVES = st.one_of(
    RATIONALS,
    st.just("pi"),
    st.tuples(st.sampled_from(["sqrt", "exp", "log"]), RATIONALS),
    st.tuples(st.sampled_from(["sin", "cos"]), st.tuples(st.just("*"), RATIONALS, st.just("pi"))),
)
TREES = st.recursive(
    LEAVES,
    lambda trees: st.one_of(
        st.tuples(st.sampled_from("+-*/"), trees, trees),
        st.tuples(st.sampled_from(["sqrt", "exp", "log", "sin", "cos", "tanh"]), trees),
        st.tuples(st.just("**"), trees, RATIONALS | trees),
        st.tuples(st.just("exp"), st.tuples(st.just("*"), RATIONALS, st.tuples(st.just("log"), trees))),
    ),
    max_leaves=6,
)


class UnclearError(Exception):
    """mpmath is too near the edge of a domain, or the numbers are too large, for it to be a reference."""


def text(tree):
    if not isinstance(tree, tuple):
        return f"({tree})"
    op, *parts = tree
    return f"({op.join(map(text, parts))})" if op in BINARY else f"{op}({text(parts[0])})"


def reference(tree):
    """None where there is no value."""
    if not isinstance(tree, tuple):
        return +mpmath.pi if tree == "pi" else mpmath.mpf(tree)
    op, *parts = tree
    values = [reference(part) for part in parts]
    if None in values:
        return None
    edge = {"/": values[-1], "**": values[0], "sqrt": values[0], "log": values[0]}.get(op, 1)
    if abs(edge) < 1e-50 or max(map(abs, values)) > (1000 if op in ("exp", "**") else 1e50):
        raise UnclearError
    if op == "**" and 0 < abs(values[1] - mpmath.nint(values[1])) < 1e-50:
        raise UnclearError
    value = (BINARY.get(op) or getattr(mpmath, op))(*values)
    return value if isinstance(value, mpmath.mpf) else None


def statement_of(then, **table):
    return from_table({"id": "claim", "then": then, "for": {}, **table}).statement


def term_of(tree):
    return statement_of(f"{text(tree)} == 0").then.parts[0]


def evaluate(term, bits):
    return Evaluator(Exact(bits, algebraic=True), {}, {}).value(term)


def assert_encloses(term, bits, truth):
    with ctx.workprec(bits):
        value = evaluate(term, bits)
        coarse = reals.ball(value.data[0])
    if value.fault is not None:
        assert truth is None or value.fault[0] < NO_VALUE
        return
    assert truth is not None
    # A wrong identity may hide in a wide ball, so the same number is enclosed again with more bits.
    with ctx.workprec(BITS):
        near = arb(truth) + arb(0, (1 + abs(arb(truth))) * arb(2) ** (-BITS // 2))
        assert coarse.overlaps(near)
        assert reals.ball(value.data[0]).overlaps(near)
        if isinstance(x := value.data[0], Algebraic):
            assert sum(c * reals.whole_power(near, n) for n, c in enumerate(x.polynomial.coeffs())).contains(0)


@SEEDED
@given(tree=TREES, bits=st.integers(2, 12))
@example(tree=("exp", ("*", ("/", -3, 2), ("log", ("-", "pi", 3)))), bits=4)
@example(tree=("log", ("/", ("exp", ("/", 1, 3)), 12)), bits=2)
def test_a_closed_form_encloses_the_true_value(tree, bits):
    try:
        with mpmath.workprec(BITS):
            truth = reference(tree)
    except UnclearError:
        return
    for precision in (bits, 53, 256):
        assert_encloses(term_of(tree), precision, truth)


@SEEDED
@given(tree=TREES)
def test_a_printed_closed_form_is_the_same_number(tree):
    with ctx.workprec(256):
        value = evaluate(term_of(tree), 256)
        if value.fault is not None or to_value(value.data) is None or not reals.ball(value.data[0]).is_finite():
            return
        x = value.data[0]
        again = evaluate(statement_of(f"{real_term(x)} == 0").then.parts[0], 256)
        assert again.fault is None
        gap = x - again.data[0]
        assert reals.ball(gap).contains(0)
        assert reals.ball(gap).rad() <= (1 + abs(reals.ball(x))).upper() * arb(2) ** -100
        # Algebraic numbers of a high degree are only enclosed once they are subtracted.
        if all(isinstance(c, fmpq) for c in (x.terms.values() if isinstance(x, Elementary) else [x])):
            assert reals.is_zero(gap)


@pytest.mark.parametrize(
    "step",
    [
        lambda exact, x, t: x * exact.function("sin", one_lane(fmpq(t))),
        lambda exact, x, t: x * exact.function("exp", one_lane(fmpq(1, t**40))),
        lambda exact, x, t: x * x,
    ],
    ids=["symbols", "rate", "exponent"],
)
def test_a_closed_form_does_not_grow_without_bound(step):
    exact = Exact(256, algebraic=True)
    with exact.active():
        x = exact.pi()
        for t in range(1, 400):
            x = step(exact, x, t)
    assert isinstance(x[0], arb)


@pytest.mark.parametrize(
    ("then", "outcome"),
    [
        ("not min(kron(limit(x)[3:1], limit(x)[3:1])) > 0", Outcome.UNDECIDED),
        ("not entries(outer(limit(x)[3:1], limit(x)[3:1]))[0] > 0", Outcome.UNDECIDED),
        ("not block([limit(x)[3:1], ones(2)])[1] > 0", Outcome.UNDECIDED),
        ("not block([limit(x)[3:3], ones(2)])[1] > 0", Outcome.HOLDS),
        ("not min(limit(x)[3:1]) > 0", Outcome.UNDEFINED),
    ],
)
def test_a_backward_slice_of_a_divergent_limit_has_no_negative_length(then, outcome):
    statement = statement_of(then, sequence={"x": {"start": "[1, 1, 1]", "next": "-x[t]"}})
    assert examine(statement, as_instance(statement, {}), rungs=[0]).outcome is outcome
