"""Each rule for limits against an independent computation, and on recurrences built to mislead it."""

from fractions import Fraction

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lemmata.checks.kernel import LADDER, Outcome, examine
from lemmata.checks.kernel.limits.algebraic_limits import is_stable
from lemmata.checks.search.mpmath_check import opinion
from lemmata.numerics import reals
from lemmata.theorems import as_instance, loads

seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)
small = st.integers(-3, 3)
quarters = st.integers(-5, 5).map(lambda n: Fraction(n, 4))
rows = st.integers(1, 3).flatmap(lambda d: st.lists(st.lists(small, min_size=d, max_size=d), min_size=1, max_size=2))


def find(then="converges(x)", rungs=(0,), **sequences):
    """Each sequence is given as (start, next). A list as the start gives the first terms."""
    text = f'[[claim]]\nid = "c"\nthen = "{then}"\n'
    for name, (start, following) in sequences.items():
        text += f"[claim.sequence.{name}]\nstart = {start!r}\nnext = {following!r}\n"
    statement = loads(text)[0].statement
    return examine(statement, as_instance(statement, {}), rungs=rungs)


def bounds(finding, name="x"):
    with LADDER[finding.rung].active():
        ends = [(reals.lower(x), reals.upper(x)) for x in finding.limits[name].value.flat]
    return [tuple(Fraction(int(end.p), int(end.q)) for end in pair) for pair in ends]


def assert_encloses(finding, truth, slack=Fraction(1, 10**30)):
    for (low, high), x in zip(bounds(finding), truth, strict=True):
        assert low - slack <= Fraction(mpmath.nstr(x, 50, min_fixed=-mpmath.inf)) <= high + slack


@seeded
@given(st.lists(st.tuples(quarters, quarters), max_size=3), st.lists(quarters, max_size=3))
def test_stability_is_that_of_the_roots(pairs, real_roots):
    coefficients = [Fraction(1)]
    for factor in [[a * a + b * b, -2 * a, 1] for a, b in pairs] + [[-r, 1] for r in real_roots]:
        product = [0] * (len(coefficients) + len(factor) - 1)
        for i, a in enumerate(coefficients):
            for j, b in enumerate(factor):
                product[i + j] += a * b
        coefficients = product
    inside = all(a * a + b * b < 1 for a, b in pairs) and all(abs(r) < 1 for r in real_roots)
    assert is_stable([reals.ONE * c.numerator / c.denominator for c in coefficients]) == inside


@settings(seeded, max_examples=80)
@given(quarters, quarters, small, small, small)
def test_spectrum_agrees_with_a_long_run(a, b, q, first, second):
    finding = find(x=([str(first), str(second)], f"({a})*x[t] + ({b})*x[t-1] + ({q})"))
    with mpmath.workdps(200):
        run = [mpmath.mpf(first), mpmath.mpf(second)]
        for _ in range(900):
            run.append(float(a) * run[-1] + float(b) * run[-2] + q)
        settled = max(abs(run[-1] - x) for x in run[-4:]) < 1e-30
        assert finding.limits["x"].rule == "spectrum"
        assert finding.outcome is (Outcome.HOLDS if settled else Outcome.VIOLATED)
        if settled:
            assert_encloses(finding, run[-1:])


@settings(seeded, max_examples=60)
@given(st.lists(st.tuples(quarters, st.integers(0, 1)), min_size=2, max_size=3), small, st.integers(1, 2))
def test_spectrum_with_a_period_agrees_with_a_long_run(steps, target, stride):
    rates, pushes = (
        f"[{', '.join(map(str, column))}][{stride}*t % {len(steps)}]" for column in zip(*steps, strict=True)
    )
    finding = find(x=("7", f"({target}) + {rates}*(x[t] - ({target})) + {pushes}"))
    with mpmath.workdps(200):
        run = [mpmath.mpf(7)]
        for t in range(4000):
            rate, push = steps[stride * t % len(steps)]
            run.append(target + float(rate) * (run[-1] - target) + push)
        settled = max(abs(run[-1] - x) for x in run[-7:]) < 1e-30
        assert finding.outcome is (Outcome.HOLDS if settled else Outcome.VIOLATED)
        if settled:
            assert_encloses(finding, run[-1:])


@pytest.mark.parametrize(
    ("following", "outcome"),
    [
        ("x[t] + (1 if t % 9 == 8 else 0)", Outcome.VIOLATED),  # at rest for most of a period
        ("x[t]/2 if t % 2 == 0 else 2*x[t]", Outcome.VIOLATED),
        ("x[t]/2 if t % 2 == 0 else x[t - t % 3]", Outcome.HOLDS),
        ("x[t]/2 + (t % 2)/2**3", Outcome.VIOLATED),
        ("x[t]/2 + (t % 2)*(1/3)**t", Outcome.HOLDS),
        ("x[t]**2 if t % 5 < 4 else 1 - x[t]", Outcome.VIOLATED),  # not linear, but it cycles
        ("x[t]/2 + (t % 2)*max(0, t - 5000)", Outcome.UNDECIDED),
        ("x[t]/2 + (1 if t % 5000 == 4999 else 0)", Outcome.UNDECIDED),
        ("x[t]/(2*(t % 4 - 3))", Outcome.UNDEFINED),
    ],
)
def test_every_step_of_a_period_counts(following, outcome):
    assert find(x=("1", following)).outcome is outcome


def test_cyclic_projections_reach_the_solution_exactly():
    row = "[[1, 0], [2, 2]][t % 2]"
    step = f"x[t] + ([0, -2][t % 2] - {row} @ x[t])/({row} @ {row})*{row}"
    finding = find("limit(x) == [0, -1]", x=("zeros(2)", step))
    assert finding.outcome is Outcome.HOLDS
    # The first entry starts at 0 and ends there, so only the other one gives its error a scale.
    statement = loads(
        f'[[claim]]\nid = "c"\nthen = "limit(x) == [0, -1]"\nsequence.x = {{start = "zeros(2)", next = "{step}"}}'
    )[0].statement
    assert opinion(statement, finding, steps=2048, patient=True).outcome is Outcome.HOLDS


@seeded
@given(rows, small, st.sampled_from([1, 2, 5]))
def test_spectrum_with_a_transcendental_step_projects_the_start(row, b, size):
    a = row[0]
    square = sum(x * x for x in a)
    finding = find(x=(f"ones({len(a)})", f"x[t] - pi/{size * square + 1} * ({a} @ x[t] - ({b})) * {a}"))
    with mpmath.workdps(60):
        if square == 0 or mpmath.pi * square / (size * square + 1) < 2:
            assert_encloses(finding, [1 + mpmath.mpf(b - sum(a)) * x / (square or 1) for x in a])
        else:
            assert finding.outcome is not Outcome.HOLDS or sum(a) == b


@seeded
@given(st.integers(2, 9), small, small, small, st.integers(0, 12))
def test_cycle_agrees_with_a_long_run(modulus, a, b, first, switch):
    following = f"(x[t]**2 + ({a})*x[t-1] + (({b}) if t >= {switch} else 0)) % {modulus}"
    finding = find(x=([str(first), "1"], following))
    run = [first, 1]
    for t in range(1, 300):
        run.append((run[t] ** 2 + a * run[t - 1] + (b if t >= switch else 0)) % modulus)
    settled = len(set(run[-100:])) == 1
    assert finding.outcome is (Outcome.HOLDS if settled else Outcome.VIOLATED)
    if settled:
        assert bounds(finding) == [(run[-1], run[-1])]


@seeded
@given(small, small, small, st.integers(-3, 3).map(lambda n: Fraction(n, 4)))
def test_continuity_is_the_polynomial_at_the_limit(a, b, q, rate):
    finding = find(x=(["0", "0"], f"y[t]**3 + ({a})*y[t+1]*y[t-1] + ({b})"), y=("5", f"({rate})*y[t] + ({q})"))
    y = q / (1 - rate)
    assert finding.limits["x"].rule == "continuity"
    assert bounds(finding) == [(y**3 + a * y * y + b,) * 2]


@settings(seeded, max_examples=20)
@given(
    rows,
    st.lists(small, min_size=2, max_size=2),
    st.sampled_from(["1/4", "1", "pi/4"]),
    st.sampled_from([(1, 0, 0), (0, 1, 0), (1, 0, 1), (1, 1, 1)]),
    st.booleans(),
)
def test_tail_bound_encloses_a_long_run(A, b, eta, guards, fresh):
    (inside, outside, growing), b, d = guards, b[: len(A)], len(A[0])
    g = f"({A}.T @ ({A} @ x[t] - {b}))"
    finding = find(
        x=(f"ones({d})", f"x[t] - {eta}*{g}/(sqrt(s[t+{int(fresh)}] + {inside} + {growing}*t) + {outside})"),
        s=(f"zeros({d})", f"s[t] + {g}**2"),
    )
    assert finding.outcome is Outcome.HOLDS
    with mpmath.workdps(40):
        rate = {"1/4": 0.25, "1": 1, "pi/4": mpmath.pi / 4}[eta]
        x, s = [mpmath.mpf(1)] * d, [0] * d
        for t in range(400):
            residual = [mpmath.fdot(row, x) - entry for row, entry in zip(A, b, strict=True)]
            gradient = [mpmath.fdot(column, residual) for column in zip(*A, strict=True)]
            before, s = s, [v + entry**2 for v, entry in zip(s, gradient, strict=True)]
            scales = [mpmath.sqrt(v + inside + growing * t) + outside for v in (s if fresh else before)]
            x = [entry - rate * slope / scale for entry, slope, scale in zip(x, gradient, scales, strict=True)]
        # The run itself is still this far from its limit: small integers keep the least eigenvalue above 1/50.
        assert_encloses(finding, x, Fraction(float(1000 * mpmath.norm(gradient))) + Fraction(1, 10**30))


G = "([[1, 2]].T @ ([[1, 2]] @ x[t] - [1]))"
ADAGRAD, SQUARES = f"x[t] - {G}/sqrt(s[t+1] + 1)", ("zeros(2)", f"s[t] + {G}**2")


@pytest.mark.parametrize("gain", ["abs(x[t][0])/100", "1/(100 + x[t][0]**2)"])
def test_a_root_or_a_quotient_in_an_increment_does_not_make_a_sign_last(gain):
    sequences = {"s": SQUARES, "fuel": ("40", f"fuel[t] - 1 + {gain}")}
    fuel = "fuel[max(0, t - 2)]"
    diverging = find(x=("zeros(2)", f"{ADAGRAD} if {fuel} > 0 else x[t] + [0, 1]"), **sequences)
    assert diverging.outcome is not Outcome.HOLDS
    assert find(x=("zeros(2)", f"{ADAGRAD} + 0*sqrt({fuel})"), **sequences).outcome is Outcome.UNDEFINED


def test_a_term_with_no_value_outranks_an_earlier_divergent_one():
    assert find(x=(["limit(y)", "1/0", "1"], "1"), y=("1", "-y[t]")).outcome is Outcome.UNDEFINED
    assert find(x=("limit(y)", "1"), y=("1", "-y[t]")).outcome is Outcome.UNDECIDED


@pytest.mark.parametrize(
    "extra",
    [
        "0/(t - 5000)",
        "0*sqrt(5000 - t)",
        "0*clock[200 - t]",
        "0*log(5000.5 - t)",
        "(0 if t < 5000 else 1/0)",
        "(0 if t/2 < 2500 else 1/0)",
        "(0 if t*t < 5000**2 else 1/0)",
        "(1/0 if t % 5000 == 4999 else 0)",
        "0*[1, 2][floor(t/2500)]",
        "0*min(j for j in range(t, 100))",
        "0/(5000 - sum(1 for j in range(t)))",
        "0/(5000 - sum(1 for t in range(t)))",
        "0/(5000 - sum(sum(1 for i in range(j)) for j in range(t, t + 1)))",
        "0/(5000 - max(t for t in range(t - 1, t + 1)))",
        "0/(5000 - clock[t])",
        "(clock[t] - 5000)/(clock[t] - 5000) - 1",
    ],
)
@pytest.mark.parametrize("following", ["x[t]", "x[t]/2", "-x[t] + 1", ADAGRAD])
def test_no_rule_overlooks_a_late_term_with_no_value(following, extra):
    finding = find(x=("zeros(2)", f"{following} + ({extra})"), s=SQUARES, clock=("0", "clock[t] + 1"))
    assert finding.outcome is Outcome.UNDECIDED


@pytest.mark.parametrize(
    ("start", "following", "then"),
    [
        ("0", "x[t] + (1 if t == 100 else 0)", "limit(x) == 1"),
        ("0", "x[t] + (1 if t > 100 else 0)", "not converges(x)"),
        ("0", "min(t, 70)", "limit(x) == 70"),
        ("1", "x[min(t, 3)] + 1", "limit(x) == 5"),
        ("0", "sum(x[j] for j in range(max(0, t - 1), t + 1))/4 + 1", "limit(x) == 2"),
        ("0", "sum(x[t] for t in range(max(0, t - 1), t + 1))/4 + 1", "limit(x) == 2"),
        ("0", "sum(t - j for j in range(t - 3, t))", "limit(x) == 6"),
        ("1", "-sum(x[j] for j in range(t + 1))/2", "limit(x) == 0"),
        ("1", "x[t] + sum(1 for j in range(30, t))", "not converges(x)"),
        (["0", "1", "0", "0"], "x[t-3]", "not converges(x)"),
        (["7", "1", "1"], "x[t-1]", "limit(x) == 1"),
        ("[0, 1]", "[[2, 0], [0, 1/2]] @ x[t]", "limit(x) == 0"),
        ("[0, 1]", "[[1, 1], [0, 1]] @ x[t]", "not converges(x)"),
        ("[1, 2]", "zeros(2, 2) @ x[t]", "limit(x) == 0"),
        ("0", "sum(sum(i*(1 - x[j])/18 for j in range(t + 1)) for i in range(-1, 5))", "limit(x) == 1"),
        ("0", "sum(sum(i*(1 - x[j])/4 for j in range(t + 1)) for i in range(2, 5))", "not converges(x)"),
        ("pi", "x[t]", "abs(limit(x) - pi) < 1e-30"),
        ("zeros(0)", "x[t]", "converges(x)"),
        ("0", "x[t]/sqrt(2) + 1", "abs(limit(x) - 2 - sqrt(2)) < 1e-30"),
    ],
)
def test_the_final_form_of_a_recurrence_decides(start, following, then):
    assert find(then, x=(start, following)).outcome is Outcome.HOLDS


@pytest.mark.parametrize(("start", "following"), [("0", "x[t]/x[t]"), (["1/0", "1"], "x[t]"), ("1", "x[t-1]")])
def test_an_early_term_with_no_value_leaves_no_limit(start, following):
    assert find(x=(start, following)).outcome is Outcome.UNDEFINED


@pytest.mark.parametrize(
    ("following", "squares"),
    [
        (f"x[t] + {G}/sqrt(s[t+1] + 1)", SQUARES[1]),
        (f"x[t] + (-pi)*(-{G})/sqrt(s[t+1] + 1)", SQUARES[1]),
        (f"x[t] + log(1/2)*(-{G})/sqrt(s[t+1] + 1)", SQUARES[1]),
        (f"x[t] - {G}/sqrt(s[t+1] + 1)", "s[t] + t**4"),
        (f"x[t] - {G}/sqrt(s[t+1] + 1)", "4*s[t] + 1"),
        (f"x[t] - 9*{G}/sqrt(s[t+1] + 1)", "s[t]"),
        (f"x[t] - ({G} + [2, -1])/sqrt(s[t+1] + 1)", SQUARES[1]),
    ],
)
def test_a_lookalike_is_not_said_to_solve_the_system(following, squares):
    finding = find("[1, 2] @ limit(x) == 1", x=("zeros(2)", following), s=("zeros(2)", squares))
    assert finding.outcome is not Outcome.HOLDS


@pytest.mark.parametrize(
    ("following", "limit"),
    [("x[t] - limit(x)", "0"), ("y[t]/2 + limit(x)", "2*limit(x)"), ("(x[t] - limit(x))**2", "0")],
)
def test_an_enclosed_limit_serves_in_another_sequence(following, limit):
    then = f"norm(limit(y) - {limit}) < 1e-9"
    assert find(then, x=("zeros(2)", ADAGRAD), s=SQUARES, y=("zeros(2)", following)).outcome is Outcome.HOLDS


def test_a_fixed_term_of_another_sequence_is_a_constant():
    following = "x[t]/2 + sum(y[j] + 0*x[t] for j in range(2))"
    assert find("limit(x) == 6", x=("0", following), y=("1", "y[t]**2 + 1")).outcome is Outcome.HOLDS


@pytest.mark.parametrize("following", ["x[t] + [pi, -pi]", "[pi*x[t][1], x[t][0]]", "[x[t][0] + pi*x[t][1], x[t][1]]"])
def test_an_enclosed_constant_hides_no_drift(following):
    assert find(x=("ones(2)", following)).outcome is not Outcome.HOLDS
