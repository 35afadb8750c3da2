"""What the kernel decides at one instance: ties, precision, sorts, and the meaning of the language."""

import numpy as np
import pytest
from flint import arb, fmpq

from lemmata.checks.kernel import LADDER, Outcome, examine, verify
from lemmata.checks.records.stored_instances import with_values
from lemmata.numerics import Budget, Truth
from lemmata.theorems import ClaimError, as_instance, from_table, instance_text, parse_value
from tests.support.certificates import certificate_of, recheck

HOLDS, VIOLATED, UNDEFINED = Outcome.HOLDS, Outcome.VIOLATED, Outcome.UNDEFINED
OUTSIDE, UNDECIDED = Outcome.OUTSIDE, Outcome.UNDECIDED
# True, but no ball and no algebraic number shows it.
TIE = "sin(1)**2 + cos(1)**2 == 1"


def statement_of(then, sorts=None, **table):
    return from_table({"id": "claim", "then": then, "for": sorts or {}, **table}).statement


def find(then, sorts=None, values=None, rungs=range(4), **table):
    statement = statement_of(then, sorts, **table)
    return examine(statement, as_instance(statement, values or {}), rungs=rungs)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("0.1 + 0.2", "0.3"),
        ("sqrt(2)*sqrt(3)", "sqrt(6)"),
        ("sqrt(3 + 2*sqrt(2))", "1 + sqrt(2)"),
        ("(2**(1/3))**3", "2"),
        ("floor(sqrt(2)**2)", "2"),
        ("sign(sqrt(8) - 2*sqrt(2))", "0"),
        ("norm([[3/5, -4/5], [4/5, 3/5]])", "1"),
        ("norm([[1, 1], [0, 1]])", "(1 + sqrt(5))/2"),
        ("norm([1, 2], 3)**3", "9"),
        ("eigmin([[1, 2], [2, 4]])", "0"),
        ("spectral_radius([[1, -1], [1, 1]])", "sqrt(2)"),
        ("spectral_radius([[1, 1], [-1, -1]])", "0"),
        ("rank([[sqrt(2), 2], [1, sqrt(2)]])", "1"),
        ("trace(sqrtm([[2, 1], [1, 2]]))", "1 + sqrt(3)"),
        ("root([1, -1, -1], 1)", "(1 + sqrt(5))/2"),
        ("exp(0) + log(1) + sin(0) + cos(0) + tanh(0)", "2"),
        ("exp(log(2))", "2"),
        ("log(12/5)", "2*log(2) + log(3) - log(5)"),
        ("exp(1/2)**3/exp(1)", "exp(1/2)"),
        ("log(3*exp(2))", "2 + log(3)"),
        ("exp(log(2)/2)", "sqrt(2)"),
        ("cos(pi/5) + sin(7*pi/6)", "(sqrt(5) - 1)/4"),
        ("(1 + pi)**2 + log(1 + exp(1))", "log(exp(1) + 1) + pi*pi + 2*pi + 1"),
    ],
)
def test_an_exact_tie_is_decided(left, right):
    outcomes = {sign: find(f"{left} {sign} {right}").outcome for sign in ("==", "<=", ">=", "!=", "<", ">")}
    assert list(outcomes.values()) == [HOLDS] * 3 + [VIOLATED] * 3


@pytest.mark.parametrize(("digits", "bits"), [(10, 128), (60, 256), (200, 1024), (1000, 4096)])
def test_the_precision_rises_only_as_far_as_needed(digits, bits):
    finding = find(f"exp(1 + 1e-{digits}) <= exp(1)")
    assert (finding.outcome, LADDER[finding.rung].bits) == (VIOLATED, bits)


def test_running_out_of_work_decides_nothing():
    statement = statement_of("sum(j for j in range(0, 1000)) < 0")
    assert examine(statement, {}, budget=Budget(10**5)).outcome is UNDECIDED
    assert examine(statement, {}).outcome is VIOLATED


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (TIE, UNDECIDED),
        (f"not {TIE}", UNDECIDED),
        (TIE.replace("==", "!="), UNDECIDED),
        (f"{TIE} and 1 < 0", VIOLATED),
        (f"{TIE} or 1 > 0", HOLDS),
        (f"{TIE} and 1 > 0", UNDECIDED),
        (f"{TIE} or 1/0 > 0", UNDECIDED),
        (f"not {TIE} and 1/0 > 0", UNDECIDED),
        (f"(1 if {TIE} else 1/0) > 0", UNDECIDED),
        ("[exp(log(2)), 1] == [2, 0]", VIOLATED),
        ("1/(sin(1)**2 + cos(1)**2 - 1) > 0 or 1 > 0", UNDECIDED),
        ("0*sqrt(sin(1)**2 + cos(1)**2 - 1) == 0", UNDECIDED),
        ("sqrt(sin(pi)**2) < 1", HOLDS),
        ("1/sin(pi) + 1/0 > 0", UNDEFINED),
        ("(-1)**(sin(1)**2 + cos(1)**2) > 0", UNDECIDED),
        ("[1, 2][floor(sin(1)**2 + cos(1)**2)] > 0", UNDECIDED),
        ("rank((1 + pi)*[[1, 2], [2, 4]]) == 2", UNDECIDED),
        ("is_psd((1 + pi)*[[1, 2], [2, 4]])", UNDECIDED),
        ("is_psd(outer([pi, pi], [pi, pi]))", HOLDS),
        ("exp(exp(exp(20))) - exp(exp(exp(20))/2)**2 != 0", UNDECIDED),
    ],
)
def test_truth_has_three_values(text, outcome):
    assert find(text, rungs=range(2)).outcome is outcome


def test_a_three_valued_truth_refuses_bool():
    with pytest.raises(TypeError):
        bool(Truth.UNDECIDED)


def test_an_undecided_hypothesis_admits_no_witness():
    finding = find("1 < 0", given=[TIE])
    assert (finding.outcome, finding.admissible) == (UNDECIDED, False)
    assert find("1 < 0", given=[TIE, "1 < 0"]).outcome is OUTSIDE
    assert find("1 < 0", given=["1/0 > 0"]).outcome is OUTSIDE


@pytest.mark.parametrize(
    ("sort", "member", "stranger"),
    [
        ("real", "sqrt(2)", "sqrt(-1)"),
        ("positive", "1e-900", "0"),
        ("positive", "pi - 3", "sqrt(2)**2 - 2"),
        ("nonnegative", "0", "-1e-900"),
        ("natural", "0", "-1"),
        ("vector(2)", "[1, pi]", "[1, 1/0]"),
        ("unit(2)", "[1, 1]/sqrt(2)", "[0.6, 0.8000000000000000001]"),
        ("simplex(2)", "[0, 1]", "[-1, 2]"),
        ("simplex(1)", "[1]", "[1/2]"),
        ("symmetric(2)", "[[0, sqrt(8)], [2*sqrt(2), 0]]", "[[0, 1], [1 + 1e-90, 0]]"),
        ("psd(2)", "[[1, 1], [1, 1]]", "[[1, 1], [1, 1 - 1e-90]]"),
        ("psd(2)", "[[0, 0], [0, 0]]", "[[0, 1], [1, 0]]"),
        ("psd(2)", "[[1, sqrt(2)], [sqrt(2), 2]]", "[[1, 1], [0, 1]]"),
        ("psd(3)", "[[1, 0, 1], [0, 0, 0], [1, 0, 1]]", "[[1, 1, 1], [1, 1, 0], [1, 0, 1]]"),
        ("pd(2)", "[[1, 1], [1, 1 + 1e-90]]", "[[1, 1], [1, 1]]"),
        ("pd(1)", "[[1]]", "[[0]]"),
        ("diagonal(2)", "[[0, 0], [0, -1]]", "[[1, 1], [1, 1]]"),
        ("orthogonal(2)", "[[1, 1], [1, -1]]/sqrt(2)", "[[1, 1], [1, -1]]"),
    ],
)
def test_a_witness_belongs_to_its_sort(sort, member, stranger):
    assert find("1 < 0", {"x": sort}, {"x": member}).outcome is VIOLATED
    assert find("1 < 0", {"x": sort}, {"x": stranger}).outcome is OUTSIDE


def test_a_witness_has_the_shape_of_its_sort():
    statement = statement_of("1 < 0", {"x": "vector(n)"})
    assert examine(statement, {"n": 2, "x": parse_value("[1, 2]")}).outcome is VIOLATED
    assert examine(statement, {"n": 3, "x": parse_value("[1, 2]")}).outcome is OUTSIDE
    assert examine(statement, {"n": 0, "x": parse_value("zeros(0)")}).outcome is OUTSIDE


def test_a_witness_is_measured_by_its_entries_and_not_by_its_type():
    """By its type this vector has (-1)·(-1) entries. It has none."""
    empty = "kron([1, 2][2:1], [1, 2][2:1])"
    assert find("sum(x*0 + 1) == 1", {"x": "vector(1)"}, {"x": empty}).outcome is UNDECIDED


@pytest.mark.parametrize(
    "instance",
    [
        {},
        {"x": 1},
        {"x": 0.5},
        {"x": np.array(0.5)},
        {"x": np.array(arb(1), dtype=object)},
        {"x": parse_value("1 < 2")},
        {"x": statement_of("y > 0", {"y": "real"}).variables["y"]},
        {"x": np.array(fmpq(1), dtype=object), "y": 1},
    ],
)
def test_a_malformed_instance_decides_nothing(instance):
    assert examine(statement_of("1/x < 0", {"x": "real"}), instance, rungs=[0]).outcome is UNDECIDED


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sign(0)", "0"),
        ("[0**0, 0**(1/2), 0**(1/100), 0**pi]", "[1, 0, 0, 0]"),
        ("(-2)**(6/2)", "-8"),
        ("[-7 % 3, 7 % -3, 5.5 % 2, -7 // 2]", "[2, -2, 1.5, -4]"),
        ("sum(1/0 for j in range(2, 2))", "0"),
        ("sum(j for j in range(5, 2))", "0"),
        ("prod(0 for j in range(0, 0))", "1"),
        ("sum([j, 1] for j in range(0, 0))", "[0, 0]"),
        ("[sum([1, 2][2:]), prod([1, 2][1:1]), norm([1][0:0])]", "[0, 1, 0]"),
        ("zeros(2, 0) @ zeros(0)", "[0, 0]"),
        ("[1, 2] * [3, 4] + 1", "[4, 9]"),
        ("[1, 2] @ [3, 4]", "11"),
        ("[[1, 2], [3, 4]][1]", "[3, 4]"),
        ("[[1, 2], [3, 4]][:, 1]", "[2, 4]"),
        ("where([0, 2] != 0, 1/[0, 2], 7)", "[7, 1/2]"),
        ("where([1, -1] > 0, sqrt([4, -1]), log([0, 1]))", "[2, 0]"),
        ("where([0, 1] > 0 and 1/[0, 1] > 0, 1, 2)", "[2, 1]"),
        ("(1 if 0 == 0 else 1/0)", "1"),
        ("sum(sum(j for j in range(0, j)) for j in range(0, 4))", "4"),
        ("sum(j * sum(j for j in range(0, 3)) for j in range(0, 3))", "9"),
        ("[sum(i*j for j in range(0, 3)) for i in range(0, 3)]", "[0, 3, 6]"),
        ("eigvals([[2, 1], [1, 2]])", "[1, 3]"),
        ("eigvals(diag([3, 1, 2]))", "[1, 2, 3]"),
        ("svals([[0, 1], [-2, 0]])", "[2, 1]"),
        ("[norm([[1, -2], [3, 4]], 1), norm([[1, -2], [3, 4]], inf)]", "[6, 7]"),
        ("pinv([[1, 1], [1, 1]])", "ones(2, 2)/4"),
        ("pinv(zeros(1, 2))", "zeros(2, 1)"),
        ("mpow([[0, 1], [0, 0]], 0)", "eye(2)"),
        ("mpow([[1, 1], [0, 1]], -2)", "[[1, -2], [0, 1]]"),
        ("sqrtm([[2, 2], [2, 2]])", "ones(2, 2)"),
        ("[root([1, -4, 5, -2], 0), root([1, -4, 5, -2], 1), root([0, 2, -1], 0)]", "[1, 2, 1/2]"),
    ],
)
def test_values(text, value):
    assert find(f"{text} == {value}").outcome is HOLDS


@pytest.mark.parametrize(
    "text",
    [
        *("0/0", "0*(1/0)", "(1/0)**0", "1 % 0", "0**(-1)", "0**(-1/2)", "(-8)**(1/3)", "(-1)**pi", "sqrt(-1e-90)"),
        *("log(0)", "[1, 2][2]", "[1, 2][0 - 1]", "[1, 2][0:3]", "[1, 1/0][0]", "zeros(0 - 1)", "norm([1], sign(0))"),
        *("min([1][0:0])", "max(j for j in range(0, 0))", "sum(1/j for j in range(0, 2))", "min(0, 1/0)"),
        *("where([1, 0] >= 0, 1/[1, 0], 1)", "where(1/0 > 0, 1, 1)", "inv([[0]])", "0*inv([[1, 2], [2, 4]])"),
        *("mpow([[0]], -1)", "mpow([[0]], -1/2)", "mpow([[1, 1], [0, 1]], 1/2)", "cond([[1, 1], [1, 1]])"),
        *("sqrtm([[0, 1], [1, 0]])", "logm([[1, 1], [1, 1]])", "eigvals([[1, 1], [0, 1]])", "root([1, 0, 1], 0)"),
        *("root([1, -2, 1], 1)", "root([0, 0], 0)", "min_norm([[1], [1]], [1, 2])"),
        *("sum(sum(ones(2**(-j))) for j in range(0, 2))", "sum([1, 2][2**(-j)] for j in range(0, 2))"),
    ],
)
def test_what_has_no_value(text):
    assert find(f"{text} == {text}").outcome is UNDEFINED


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("1 < 0 and 1/0 > 0", VIOLATED),
        ("1/0 > 0 and 1 < 0", UNDEFINED),
        ("1 > 0 or 1/0 > 0", HOLDS),
        ("1/0 > 0 or 1 > 0", UNDEFINED),
        ("not 1/0 > 0", UNDEFINED),
        ("2 < 1 < 1/0", VIOLATED),
        ("1/0 < inf", UNDEFINED),
        ("[1, 0] > 0", VIOLATED),
        ("[1, 0] != 0", HOLDS),
        ("all([1, 0] != 0)", VIOLATED),
        ("any([1, 0] > 0)", HOLDS),
        ("[-1, 1/0] > 0", UNDEFINED),
        ("all(1/(j - 1) > 0 for j in range(0, 2))", VIOLATED),
        ("all(1/(1 - j) > 0 for j in range(0, 2))", UNDEFINED),
        ("any(1/(1 - j) > 0 for j in range(0, 2))", HOLDS),
        ("all(1/0 > 0 for j in range(0, 0))", HOLDS),
        ("any(1 > 0 for j in range(0, 0))", VIOLATED),
        ("is_psd([[1, 1], [0, 1]])", UNDEFINED),
        ("loewner([[1, 1], [0, 1]], [[1, 1], [0, 1]])", UNDEFINED),
        ("loewner([[1, 1], [1, 1]], 2*eye(2))", HOLDS),
        ("is_pd([[1, 1], [1, 1]])", VIOLATED),
    ],
)
def test_reading_from_left_to_right(text, outcome):
    assert find(text).outcome is outcome


@pytest.mark.parametrize(
    "text",
    [
        "max([1, 2][0:rank((1 + pi)*[[1, 2], [2, 4]])]) > 0",
        f"max(ones(1 if {TIE} else 2)) > 0",
        f"where([1, -1] > 0, [1, 2, 3, 4][(1 if {TIE} else 2):(1 if {TIE} else 2) + 2], 1) > 0",
    ],
)
def test_an_undecided_size_decides_nothing(text):
    assert find(text).outcome is UNDECIDED


@pytest.mark.parametrize("piece", ["x[1:k]", "[1 for j in range(1, k)]"])
def test_an_array_that_ends_before_it_starts_is_empty_and_misleads_no_size(piece):
    assert find(f"sum({piece}) == 0", {"x": "vector(n)", "k": "natural"}, {"x": [1], "k": 0}).outcome is HOLDS
    text, sorts = f"sum(block([x, {piece}]) * ones(n + k - 1)) == n + k - 1", {"x": "vector(n)", "k": "natural"}
    assert [find(text, sorts, {"x": [1, 1], "k": k}).outcome for k in (0, 1, 2)] == [UNDECIDED, HOLDS, HOLDS]


@pytest.mark.parametrize(
    "text",
    [
        "sum(block([E, ones(2)]) if 1 > 2 else 1) == 2",
        "sum(1 + sum(kron(E, E) for j in range(0, 0))) == 0",
        "any(1 > 0 or kron(E, E) > 0)",
        "sum(where(1 > 2, y[0], 1)) == 3",
        "sum(where(1 > 2, limit(y), 1)) == 3",
    ],
)
def test_a_backward_slice_that_is_never_evaluated_misleads_no_size(text):
    joined = {"y": {"start": "block([ones(3)[3:1], ones(3)])", "next": "y[t]"}}
    assert find(text.replace("E", "[1, 2, 3][2:1]"), sequence=joined).outcome is UNDECIDED


def test_a_quantifier_over_no_entries_ignores_a_scalar_part():
    assert find("all(1 > 2 and [1][0:0] > 0)").outcome is HOLDS
    assert find("any(1 < 2 or [1][0:0] > 0)").outcome is VIOLATED
    assert find("all(1 > 2 and [1][0:1] > 0)").outcome is VIOLATED


def test_an_index_out_of_range_outranks_divergence():
    doubling = {"x": {"start": "[1, 1]", "next": "2*x[t]"}}
    assert [find(f"limit(x)[{i}] > 0", sequence=doubling).outcome for i in (1, 5)] == [VIOLATED, UNDEFINED]
    for text in ("min(limit(x)[0:0]) > 0", "min(limit(x)[0]*zeros(0)) > 0", "[1/0, 1][1:floor(limit(x)[0])] > 0"):
        assert find(text, sequence=doubling).outcome is UNDEFINED


def test_a_huge_power_in_a_recurrence_does_not_fill_the_memory():
    huge = {"x": {"start": "1", "next": "(2*x[t])**100000000000"}}
    assert find("converges(x)", sequence=huge, rungs=[0]).outcome is not HOLDS


def test_abbreviations_and_sequences_are_evaluated_when_used():
    definitions = {"let": {"c": "1/0"}, "sequence": {"x": {"start": ["1", "1"], "next": "(x[t] + x[t - 1])/(3 - t)"}}}
    assert find("x[3] == 2 or c > 0", **definitions).outcome is HOLDS
    assert find("x[4] == 2", **definitions).outcome is UNDEFINED
    assert find("x[0 - 1] == 2", **definitions).outcome is UNDEFINED


def test_an_index_hides_a_variable_only_inside_its_range():
    table = {"let": {"c": "j"}, "sequence": {"x": {"start": "j", "next": "x[t] + j"}}}
    then = "[sum(j for j in range(0, j)), sum(c for j in range(0, 2)), sum(x[j] for j in range(0, 2))] == [10, 10, 15]"
    assert find(then, {"j": "natural"}, {"j": 5}, **table).outcome is HOLDS


def test_the_guilty_subterm_is_named():
    assert find("sum(1/(j - 2) for j in range(0, 4)) > 0").reason == "`1/(j - 2)` divides by zero at j = 2"


@pytest.mark.parametrize(
    ("then", "sorts", "given", "verdict"),
    [
        ("1 < 2", {}, [], "proved"),
        ("1 > 2", {}, [], "violated"),
        ("1/0 > 2", {}, [], "undefined"),
        ("1 > 2", {}, ["1 > 2"], "vacuous"),
        (TIE, {}, [], None),
        ("x > 0", {"x": "real"}, [], None),
        ("x > 0", {"x": "real"}, ["x > 2"], None),
        ("min_norm([[1]], [1]) == 1", {}, [], None),
    ],
)
def test_one_instance_proves_only_a_claim_that_has_no_other(then, sorts, given, verdict):
    statement = statement_of(then, sorts, given=given)
    finding = examine(statement, as_instance(statement, dict.fromkeys(sorts, 1)), rungs=[0])
    assert (
        verify(statement, with_values(certificate_of(statement, finding), dict.fromkeys(sorts, 1))).verdict == verdict
    )


def test_a_certificate_replays_and_a_damaged_one_is_refused():
    statement = statement_of("norm(x)**2 < 2", {"x": "vector(n)"})
    finding = examine(statement, as_instance(statement, {"x": [1, 1]}))
    values, certificate = instance_text(finding.instance), certificate_of(statement, finding)
    assert recheck(statement, values, certificate).outcome is VIOLATED
    assert recheck(statement, {"x": "[1, 0]"}, certificate).outcome is HOLDS
    for change in ({"kind": "other"}, {"bits": 7}, {"sizes": {"n": "3"}}, {"sizes": None}):
        with pytest.raises(ClaimError):
            recheck(statement, {"x": values["x"]}, certificate | change)
