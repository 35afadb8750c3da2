"""Functions, per-step inputs and draws in the language: spellings, printing, misuse, `E` and examples."""

from fractions import Fraction

import pytest

import lemmata as lm
from lemmata.checks.kernel import Outcome, examine
from lemmata.theorems import CLASSES, ClaimError, as_instance, from_table, statement_latex, to_latex, to_table

SORTS = {
    **{"L": "positive", "a": "real", "k": "natural", "x": "vector(d)", "v": "vector(n)"},
    **{"f": "smooth_convex(d, L)", "r": "convex(d)", "s": "smooth(d, L)", "p": "convex(n)"},
    **{"C": "indicator(d)", "D": "indicator(d)", "i": "uniform(n)"},
    **{"g": "sequence(vector(d))", "l": "sequence(lipschitz_convex(d, L))"},
}
n, d = lm.sizes("n d")
L, a, k, x, v = lm.positive("L"), lm.real("a"), lm.natural("k"), lm.vector("x", d), lm.vector("v", n)
f, r, C, i = lm.smooth_convex("f", d, L), lm.convex("r", d), lm.indicator("C", d), lm.uniform("i", n)
g, losses = lm.sequence(lm.vector("g", d)), lm.sequence(lm.lipschitz_convex("l", d, L))


def claim_of(then, sorts=SORTS, **table):
    return from_table({"id": "claim", "then": then, "for": sorts, **table})


def read_back(claim):
    (again,) = lm.loads(claim.to_toml())
    return again


@pytest.mark.parametrize(
    ("text", "term", "latex"),
    [
        ("f(x)", f(x), r"f\left(x\right)"),
        ("grad(f, x)", lm.grad(f, x), r"\nabla f\left(x\right)"),
        ("(f + r)(x)", (f + r)(x), r"\left(f + r\right)\left(x\right)"),
        ("grad(f/L, x)", lm.grad(f / L, x), r"\frac{f}{L}"),
        ("argmin(2*f + C)", lm.argmin(2 * f + C), r"\mathrm{argmin}"),
        ("prox(r, x)", lm.prox(r, x), r"\mathrm{prox}_{r}\left(x\right)"),
        ("prox(r, x, L)", lm.prox(r, x, h=L), r"\mathrm{prox}_{L"),
        ("prox(C, x, L)", lm.prox(C, x, L), r"\mathrm{prox}_{L, C}"),
        ("proj(C, x)", lm.proj(C, x), r"\Pi_{C}\left(x\right)"),
        ("where(x in C, 1, 0)", lm.where(lm.member(x, C), 1, 0), r"x \in C"),
        ("g[k + 1]", g[k + 1], "{g}_{k + 1}"),
        ("l[k](x)", losses[k](x), r"{l}_{k}\left(x\right)"),
        ("sum(l[j] for j in range(0, k))(x)", lm.sum(lambda j: losses[j], 0, k)(x), r"\sum"),
        ("E(v[i[k]])", lm.E(v[i[k]]), r"\mathbb{E}\left[{v}_{{i}_{k}}\right]"),
    ],
)
def test_both_spellings_give_one_term_that_prints_as_it_was_typed(text, term, latex):
    assert claim_of(f"{text} <= 1").statement.then is (term <= 1)
    assert str(term) == text
    assert latex in to_latex(term)
    claim = lm.Claim("claim", then=term <= 1)
    assert read_back(claim).statement == claim.statement


def test_not_in_negates_in():
    assert claim_of("x not in C").statement.then is ~lm.member(x, C)


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("by_step", [False, True])
def test_each_class_converts_between_the_spellings(name, by_step):
    parameters = [L / 2, L][-len(CLASSES[name].parameters.split()) :] if CLASSES[name].parameters else []
    function, sort = getattr(lm, name)("f", d, *parameters), f"{name}({', '.join(map(str, [d, *parameters]))})"
    claim = lm.Claim("claim", then=(lm.sequence(function)[0] if by_step else function)(x) <= L)
    assert to_table(claim)["for"]["f"] == (f"sequence({sort})" if by_step else sort)
    assert read_back(claim).statement == claim.statement


def test_a_whole_claim_converts_without_loss():
    F = lm.let("F", lm.sum(lambda j: losses[j], 0, n) / n)
    y = lm.sequence("y", start=x, next=lambda y, t: lm.proj(C, y[t] - lm.grad(losses[i[t]], y[t]) + g[t]))
    python = lm.Claim("claim", given=lm.member(x, C), then=lm.E(F(y[k])) >= F(lm.argmin(F + C)))
    toml = claim_of(
        "E(F(y[k])) >= F(argmin(F + C))",
        {name: SORTS[name] for name in ("L", "k", "x", "C", "i", "g", "l")},
        given="x in C",
        let={"F": "sum(l[j] for j in range(0, n))/n"},
        sequence={"y": {"start": "x", "next": "proj(C, y[t] - grad(l[i[t]], y[t]) + g[t])"}},
    )
    assert python.statement == toml.statement == read_back(python).statement == read_back(toml).statement


def test_declarations_in_latex():
    sorts = {"f": "convex(d)", "g": "sequence(positive)", "i": "uniform(n)"}
    assert statement_latex(claim_of("g[0] > 0", sorts).statement)["For all"] == [
        r"f \in \mathrm{convex}\left(d\right)",
        "{g}_{t} > 0",
        r"{i}_{t} \sim \mathrm{uniform}\left(n\right)",
    ]


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("f > 0", "Write f(x) for its value"),
        ("g > 0", "Write g[t] for one term"),
        ("grad(x, x) > 0", "and a function is needed"),
        ("grad(l, x) > 0", "Write f[t] for one term"),
        ("l(x) > 0", "Write l[t](x)"),
        ("f(x, x) > 0", "takes one point"),
        ("f(a) > 0", "also in dimension 1"),
        ("f(v) > 0", "the shapes do not fit"),
        ("(f + 1)(x) > 0", "added only to a function"),
        ("(f + p)(x) > 0", "the shapes do not fit"),
        ("(f - r)(x) > 0", "Functions can be added"),
        ("(f*r)(x) > 0", "a number is needed"),
        ("(x*f)(x) > 0", "a scalar is needed"),
        ("(f + C + D)(x) > 0", "only one indicator"),
        ("(2*C)(x) > 0", "cannot be scaled"),
        ("sum(C for j in range(0, 2))(x) > 0", "summed over a range"),
        ("grad(f + C, x) > 0", "an indicator has no gradient"),
        ("argmin(f + a*r) > 0", "the weight `a` of a function that is minimised may be negative"),
        ("prox(r/a, x) > 0", "may be negative"),
        ("prox(s + r, x) > 0", "`prox` needs a convex function"),
        ("prox(r, x, x) > 0", "a scalar is needed"),
        ("proj(r, x) > 0", "`r` is not a set"),
        ("proj(r + C, x) > 0", "`r + C` is not a set"),
        ("x in v", "`in` needs a set"),
        ("g[0, 1] > 0", "Write g[k][i]"),
        ("g[0:2] > 0", "takes one index"),
        ("g[a] > 0", "integer"),
        ("limit(g) > 0", "`g` is an input"),
        ("gradient(f, x) > 0", "Write grad(f, x)"),
        ("E(i[0] > 0) > 0", "For a probability"),
        ("i[0] >= 0", "`i` is random, so it must stand inside E"),
        ("E(i[0]) >= v[i[0]]", "`i` is random"),
        ("sum(E(ones(i[0] + 1))) > 0", "the shape of `ones(i[0] + 1)` is random"),
    ],
)
def test_a_misuse_in_a_term_is_explained(then, message):
    with pytest.raises(ClaimError) as caught:
        claim_of(then)
    assert message in str(caught.value)


def walk(following):
    return {"sequence": {"y": {"start": "0", "next": following}}}


@pytest.mark.parametrize(
    ("then", "sorts", "table", "message"),
    [
        ("1 > 0", {"f": "smooth(d)"}, {}, "Write smooth(d, L)"),
        ("1 > 0", {"f": "smooth(d, L)"}, {}, "unknown name `L`"),
        ("1 > 0", {"f": "smooth(d, [1])"}, {}, "a scalar is needed"),
        ("1 > 0", {"f": "convex(0)"}, {}, "at least 1"),
        ("1 > 0", {"g": "sequence(real, real)"}, {}, "`sequence` takes one sort"),
        ("1 > 0", {"g": "sequence(uniform(2))"}, {}, "unknown sort `uniform`"),
        ("1 > 0", {"norm": "convex(d)"}, {}, "cannot name a function"),
        ("1 > 0", {}, {"exists": {"f": "convex(d)"}}, "`exists` takes numbers and arrays"),
        ("1 > 0", {"i": "uniform(2)", "x": "vector(i[0] + 1)"}, {}, "`i` is random"),
        ("y[2] > 0", {"i": "uniform(2)"}, walk("y[t] + i[t]"), "`y` is random"),
        ("converges(y)", {"i": "uniform(2)"}, walk("i[t]"), "`y` is random"),
        ("y[2] > 0", {"i": "uniform(2)"}, walk("E(i[t])"), "`E` inside a sequence has two readings"),
        ("E(limit(y)) > 0", {"i": "uniform(2)"}, walk("i[t]"), "cannot hold a limit"),
        ("E(y[2]) < t", {"i": "uniform(t)"}, walk("i[t]"), "the sort of `i` cannot use it"),
        ("y[2] < t", {"t": "positive", "f": "smooth(1, t)"}, walk("f([y[t]])"), "the sort of `f` cannot use it"),
    ],
)
def test_a_misuse_in_a_claim_is_explained(then, sorts, table, message):
    with pytest.raises(ClaimError) as caught:
        claim_of(then, sorts, **table)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: x in C, r"Write lm.member\(x, C\)"),
        (lambda: lm.sequence(g), "cannot have sequences as its terms"),
        (lambda: lm.sequence(i), "cannot have sequences as its terms"),
        (lambda: lm.sequence("g"), "For an input"),
    ],
)
def test_a_misuse_in_python_is_explained(misuse, message):
    with pytest.raises(ClaimError, match=message):
        misuse()


def outcome_of(then, **table):
    sorts = {"v": "vector(n)", "i": "uniform(n)", "coin": "uniform(2)"}
    statement = claim_of(then, sorts, **table).statement
    return examine(statement, as_instance(statement, {"v": [2, -3, 7]}), rungs=[0]).outcome


def mean(body, *indices):
    return f"sum({body} {' '.join(f'for {j} in range(0, n)' for j in indices)})/n**{len(indices)}"


@pytest.mark.parametrize(
    ("expectation", "written_out"),
    [
        ("E(5)", "5"),
        ("E(v[i[0]])", "2"),
        ("E(v[i[4]]*v[i[2 + 2]])", mean("v[a]**2", "a")),
        ("E(v[i[0]]*v[i[1]])", "4"),
        ("E(coin[0]*i[0])", "1/2"),
        ("E([v[i[0]], i[0]])", "[2, 1]"),
        ("E((v[i[0]] - E(v[i[0]]))**2)", mean("(v[a] - 2)**2", "a")),
        ("E(i[0]*E(i[0])) + E(i[0]**2)", "1 + 5/3"),
        ("E(v[i[0]] if coin[0] == 0 else i[1]*i[2] + coin[0])", "(2 + 2)/2"),
        ("E(1/i[0] if i[0] > 0 else coin[0])", "(1/2 + 1 + 1/2)/3"),
        ("E(i[i[0]])", "(0 + 1 + 1)/3"),
        ("E(sum(i[j] for j in range(0, i[0])))", "(0 + 1 + 3)/3"),
        ("sum(E(j*v[i[j]]*v[i[1]]) for j in range(0, 3))", "62/3 + 2*4"),
        ("E(y[2]**2)", mean("(v[a]/2 + v[b])**2", "a", "b")),
        ("E(y[2]*v[i[0]]) + E(y[1])", mean("(v[a]/2 + v[b])*v[a]", "a", "b") + " + 2"),
        ("E(v[i[0]])", mean("v[i]", "i")),
    ],
)
def test_an_expectation_is_the_sum_written_out(expectation, written_out):
    run = walk("y[t]/2 + v[i[t]]")
    assert outcome_of(f"{expectation} == {written_out}", **run) is Outcome.HOLDS
    assert outcome_of(f"{expectation} == {written_out} + 1e-60", **run) is Outcome.VIOLATED


@pytest.mark.parametrize("term", ["1/(i[0] - 2)", "i[0 - 1]", "v[i[0] + coin[0]]"])
def test_an_expectation_has_no_value_if_one_outcome_has_none(term):
    assert outcome_of(f"E({term}) < 99") is Outcome.UNDEFINED


def test_too_many_outcomes_leave_an_expectation_open():
    assert outcome_of("E(sin(sum(2**j*coin[j] for j in range(0, 13)))) < -2") is Outcome.UNDECIDED


SMALL = {"f": "smooth_convex(1, 2)", "g": "sequence(real)"}
TABLE = {"family": "table", "x": [[0], ["1"]], "g": [[0], [Fraction(3, 2)]], "f": [0, 0.75]}


@pytest.mark.parametrize("function", [{"family": "huber", "curvature": "3/4", "width": 1, "level": 0}, TABLE])
def test_an_example_is_kept_exactly_and_tried_first(function):
    claim = claim_of("f([1]) != g[3]", SMALL, example={"f": function, "g": [0, "3/4"]})
    assert read_back(claim) == claim
    result = lm.check(read_back(claim), effort="quick")
    assert (result.verdict, result.evidence["supplied"]) == ("violated", True)
    assert result.certificate["functions"]["f"]["family"] == function["family"]


@pytest.mark.parametrize("function", [{"family": "linear", "tilt": ["3/4"]}, TABLE])
def test_an_example_at_which_the_claim_has_no_value_is_called_supplied(function):
    claim = claim_of("(f([1]) - 3/4)**-2 > 0", {"f": SMALL["f"]}, example={"f": function})
    result = lm.check(claim, effort="quick")
    assert (result.verdict, result.evidence["supplied"]) == ("undefined", True)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (None, "needs a family and its parameters"),
        ("x**2", "needs a family and its parameters"),
        ({"family": "hubert"}, "Did you mean `huber`"),
        ({"family": "vee"}, "`vee` is not a family of the class of `f`"),
        ({"family": "well", "width": 1}, "is not a family"),
        ({"family": "box"}, "is not a family"),
        ({"family": "huber", "curvature": 1}, "`f` has no `width`"),
        ({"family": "linear", "center": [0]}, "Did you mean `centre`"),
        ({"family": "linear", "tilt": [0, 1]}, "but its value has shape"),
        ({"family": "table", "x": [[0]], "f": [0]}, "the table of `f` has no `g`"),
        (TABLE | {"f": "[0, pi]"}, "only rational numbers"),
    ],
)
def test_a_bad_example_is_explained(function, message):
    with pytest.raises(ClaimError, match=message):
        claim_of("f([1]) != g[3]", SMALL, example={"f": function, "g": [0]})


@pytest.mark.parametrize(
    ("then", "second", "message"),
    [
        ("argmin(f + h) > 0", {"family": "linear", "centre": [1]}, "have one centre"),
        ("argmin(f + h) > 0", TABLE, "partly by tables"),
        ("prox(f + h, [0]) > 0", {"family": "linear"}, "no family gives"),
    ],
)
def test_an_example_that_cannot_answer_for_a_sum_is_refused(then, second, message):
    example = {"f": {"family": "linear", "centre": [0]}, "h": second}
    with pytest.raises(ClaimError, match=message):
        claim_of(then, {"f": "convex(1)", "h": "convex(1)"}, example=example)
