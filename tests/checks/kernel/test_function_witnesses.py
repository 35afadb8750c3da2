"""A witness against a claim about functions or inputs is real: families, tables, and their certificates."""

import copy
import json
import random
from fractions import Fraction

import numpy as np
import pytest

import lemmata as lm
from lemmata.checks.execution.replay import replay_entry
from lemmata.checks.kernel import LADDER, Outcome, examine
from lemmata.checks.kernel.instances.interpolation import need_interpolation
from lemmata.checks.search.worst_case.estimation import examined
from lemmata.numerics import Answer, Budget, Evaluator, Tables, UndecidedError
from lemmata.theorems import (
    CLASSES,
    FAMILIES,
    Choice,
    ClaimError,
    Realisation,
    as_example,
    as_instance,
    from_table,
    rationals,
    read_value,
    to_table,
)
from tests.support.certificates import recheck

HOLDS, VIOLATED, UNDEFINED = Outcome.HOLDS, Outcome.VIOLATED, Outcome.UNDEFINED
OUTSIDE, UNDECIDED = Outcome.OUTSIDE, Outcome.UNDECIDED
CERTIFICATE = {"kind": "instance", "bits": 128, "sizes": {}}


def claim_of(then, sorts, **table):
    return from_table({"id": "claim", "then": then, "for": sorts, **table})


def find(then, sorts, values, **table):
    statement = claim_of(then, sorts, **table).statement
    numbers = {name: value for name, value in values.items() if name not in statement.functions}
    functions = {name: value for name, value in values.items() if name in statement.functions}
    return recheck(statement, numbers, CERTIFICATE | {"functions": functions})


def family(name, **parameters):
    return {"family": name, **parameters}


def rows(*points, **more):
    """A table on the line, from each point, slope and value."""
    x, g, f = zip(*points, strict=True)
    return family("table", x=[[a] for a in x], g=[[a] for a in g], f=list(f), **more)


FLAT, BOWL, BOX = family("linear"), family("quadratic", curvature=[1]), family("box", below=[1], above=[1])

# The definitions of the classes, stated apart from the inequalities that the kernel trusts.
DEFINITIONS = {
    "convex(d)": "gap(x, y) >= 0",
    "strongly_convex(d, mu)": "gap(x, y) >= mu/2*square(x - y)",
    "lipschitz_convex(d, L)": "gap(x, y) >= 0 and square(grad(f, y)) <= L**2",
    "smooth(d, L)": "abs(gap(x, y)) <= L/2*square(x - y) and square(grad(f, x) - grad(f, y)) <= L**2*square(x - y)",
    "smooth_convex(d, L)": "square(grad(f, x) - grad(f, y))/(2*L) <= gap(x, y) <= L/2*square(x - y)",
    "smooth_strongly_convex(d, mu, L)": "mu/2*square(x - y) <= gap(x, y) <= L/2*square(x - y)",
}
LETS = {"gap(a, b)": "f(a) - f(b) - grad(f, b) @ (a - b)", "square(v)": "v @ v"}
SORTS = {"mu": "real", "L": "real", "h": "positive", "w": "nonnegative", "x": "vector(d)", "z": "vector(d)"}
OFFERED = [
    (name, sort) for name in FAMILIES for sort in DEFINITIONS if name in CLASSES[sort.partition("(")[0]].families
]
GRID = [Fraction(n, 2) for n in (0, 0, 0, 1, -1, 2, -2, 3, -5)] + [Fraction(1, 7), Fraction(-1, 9)]


def near_and_far(truth, point):
    """At y = point + s*z, for short steps too: they show a slope that is slightly wrong."""
    return {
        "then": [f"truth({point} + {s}*z)" for s in ("1", "-1", "1e-9", "-1e-9")],
        "let": LETS | {"truth(y)": truth},
    }


def holds_at_random(sorts, choices, then, let):
    statement = Realisation(claim_of(then, sorts, let=let).statement, choices).statement
    rng, held = random.Random(0), set()
    for _ in range(200):
        d = rng.choice([1, 2, 3])
        values = {
            name: [*rng.choices(GRID, k=d)] if x.shape else rng.choice(GRID) for name, x in statement.variables.items()
        }
        values |= {
            name: abs(values[name]) for name, x in statement.variables.items() if x.sort in ("positive", "nonnegative")
        }
        values["mu"] = abs(values["mu"])
        values["L"] = values["mu"] + rng.choice([0, 1, 4])
        if "f_centre" in values and rng.random() < 0.4:
            values["x"] = values["f_centre"]  # where a kink is
        if rng.random() < 0.3:
            values |= {name: [0] * d for name in values if name.endswith("tilt")}
        elif "g_tilt" in values:
            values["g_tilt"] = [-values["w"] * a for a in values["f_tilt"]]
        outcome = examine(statement, as_instance(statement, values), rungs=[0]).outcome
        assert outcome in (HOLDS, OUTSIDE), values
        held |= {str(values)} if outcome is HOLDS else set()
        if len(held) == 15:
            return
    pytest.fail("too few instances met the hypotheses")


def test_every_class_and_every_family_is_covered():
    assert {sort.partition("(")[0] for _, sort in OFFERED} == CLASSES.keys() - {"indicator"}
    assert {name for name, _ in OFFERED} == FAMILIES.keys() - {"box"}


@pytest.mark.parametrize(("name", "sort"), OFFERED)
def test_a_family_lies_in_its_class_with_its_gradient(name, sort):
    choices = {"f": Choice(name, ("centre", "tilt", "level"))}
    holds_at_random(SORTS | {"f": sort}, choices, **near_and_far(DEFINITIONS[sort], "x"))


@pytest.mark.parametrize(("name", "sort"), [(f, s) for f, s in OFFERED if s != "smooth(d, L)" and FAMILIES[f].proximal])
def test_the_proximal_point_of_a_family_is_optimal(name, sort):
    truth = "h*w*(f(y) - f(prox(w*f, x, h))) >= (x - prox(w*f, x, h)) @ (y - prox(w*f, x, h))"
    choices = {"f": Choice(name, ("centre", "tilt"))}
    holds_at_random(SORTS | {"f": sort}, choices, **near_and_far(truth, "prox(w*f, x, h)"))


@pytest.mark.parametrize(("name", "sort"), OFFERED)
def test_the_minimiser_of_a_sum_of_families_is_least(name, sort):
    truth = "(w*f + g)(y) >= (w*f + g)(argmin(w*f + g))"
    choices = {"f": Choice(name, ("centre", "tilt")), "g": Choice("linear", ("tilt",))}
    holds_at_random(SORTS | {"f": sort, "g": "convex(d)"}, choices, **near_and_far(truth, "argmin(w*f + g)"))


def test_the_projection_onto_a_box_is_its_nearest_point():
    truth = "proj(C, x) in C and (y not in C or (x - proj(C, x)) @ (y - proj(C, x)) <= 0 == C(y))"
    choices = {"C": Choice("box", ("centre", "tilt", "level"))}
    holds_at_random(SORTS | {"C": "indicator(d)"}, choices, **near_and_far(truth, "proj(C, x)"))


def test_the_minimiser_over_a_box_is_least():
    truth = "argmin(w*f + g) in g and (y not in g or w*f(y) >= w*f(argmin(w*f + g)))"
    choices = {"f": Choice("quadratic", ("centre", "tilt")), "g": Choice("box", ("tilt",))}
    sorts = SORTS | {"f": "smooth(d, L)", "g": "indicator(d)"}
    holds_at_random(sorts, choices, **near_and_far(truth, "argmin(w*f + g)"))


@pytest.mark.parametrize(
    ("sort", "function"),
    [
        ("smooth_convex(1, 0)", FLAT),
        ("strongly_convex(1, -1)", FLAT),
        ("smooth_strongly_convex(1, 2, 1)", FLAT),
        ("smooth(1, 1/0)", FLAT),
        ("lipschitz_convex(1, -1)", FLAT),
        ("lipschitz_convex(1, 1)", family("linear", tilt=[2])),
        ("lipschitz_convex(1, 1)", family("huber", curvature=3, width=1)),
        ("lipschitz_convex(1, 0)", family("huber", curvature=1, width=1)),
        ("sequence(lipschitz_convex(1, 1))", family("linear", tilt=[[0], [2]])),
        ("smooth_convex(1, 0)", rows((0, 0, 0))),
    ],
)
def test_an_empty_class_or_a_steep_member_is_outside_the_claim(sort, function):
    assert find("1 < 0", {"f": sort}, {"f": function}).outcome is OUTSIDE


@pytest.mark.parametrize(
    ("sort", "terms"),
    [
        ("positive", [1, 0]),
        ("natural", [1, "1/2"]),
        ("integer", ["1/2"]),
        ("unit(2)", [[1, 0], [1, 1]]),
        ("psd(1)", [[1], [-1]]),
        ("symmetric(2)", [[1, 0], [0, 1], [1, 2], [3, 4]]),
    ],
)
def test_every_term_of_a_period_must_be_of_its_sort(sort, terms):
    assert find("1 < 0", {"g": f"sequence({sort})"}, {"g": terms}).outcome is OUTSIDE


def test_an_input_repeats():
    sorts = {"a": "sequence(real)", "v": "sequence(vector(1))", "A": "sequence(matrix(2, 1))"}
    values = {"a": [1, 2], "v": [[3], [4]], "A": [[5], [6], [7], [8]]}
    assert find("a[5] == 2 and v[2] == [3] and A[3] == [[7], [8]]", sorts, values).outcome is HOLDS
    assert find("sum(A[j] for j in range(0, 3)) == [[17], [20]]", sorts, values).outcome is HOLDS


ONE, STEPS = {"f": "convex(1)"}, {"f": "sequence(convex(1))"}
SWINGS = {"sequence": {"x": {"start": "[1]", "next": "-x[t]"}}}
TRUE_CLAIMS = {
    "an index named like the period": (
        "sum(g[period] for period in range(1, 3)) == g[1] + g[2]",
        {"g": "sequence(real)"},
        {"g": [1, 2, 3]},
        {},
        HOLDS,
    ),
    "an index named like a parameter": (
        "sum(f([1]) for f_level in range(0, 1)) == f([1])",
        ONE,
        {"f": BOWL | {"level": 5}},
        {},
        HOLDS,
    ),
    "a negative t in an input": (
        "k >= 1",
        {"g": "sequence(real)", "k": "natural"},
        {"g": [1], "k": 0},
        {"given": "all(g[t] > 0 for t in range(k - 1, k))"},
        OUTSIDE,
    ),
    "a negative t in a sequence of functions": (
        "k >= 1",
        STEPS | {"k": "natural"},
        {"f": FLAT, "k": 0},
        {"given": "all(f[t]([0]) == 0 for t in range(k - 1, k))"},
        OUTSIDE,
    ),
    "a slope named t": (
        "norm(grad(f[1], [0])) <= t",
        {"t": "positive", "f": "sequence(lipschitz_convex(1, t))"},
        {"t": "1/2", "f": family("linear", tilt=[[0], [1]])},
        {},
        OUTSIDE,
    ),
    "a centre of another dimension": (
        "norm(argmin(h), 1) == norm(argmin(h)) and argmin(f + g) == argmin(g + f)",
        {"f": "convex(2)", "g": "convex(2)", "h": "convex(1)"},
        {"f": family("linear", centre=[1, 1]), "g": FLAT, "h": FLAT},
        {},
        HOLDS,
    ),
    "a point with one entry missing": (
        "abs(y) > 0",
        {"f": "convex(2)", "y": "vector(2)"},
        {"f": FLAT, "y": [1, 0]},
        {"given": "where(y != 0, grad(f, 1/y), 0) == 0"},
        OUTSIDE,
    ),
    **{
        f"an empty sum at no point, by {function['family']}": (
            "y != 0",
            STEPS | {"y": "real"},
            {"f": function, "y": 0},
            {"given": "sum(f[j] for j in range(0, 0))([1/y]) == 0"},
            OUTSIDE,
        )
        for function in (FLAT, rows((0, 0, 0)))
    },
    **{
        f"membership as one truth value, in {then}": (
            then,
            {"C": "indicator(2)", "x": "vector(2)"},
            {"C": family("box", below=[1, 1], above=[1, 1]), "x": [1, 2]},
            {},
            HOLDS,
        )
        for then in ("where(x in C, x, 0) == 0", "not any(x in C)", "all(x not in C)", "not any(x in C and x > 0)")
    },
    "a set at a divergent limit": ("not C(limit(x)) == 1", {"C": "indicator(1)"}, {"C": BOX}, SWINGS, HOLDS),
    "a divergent step": ("not prox(f, [1], limit(x)[0]) > inf", ONE, {"f": BOWL}, SWINGS, HOLDS),
    "weights of 0": (
        "argmin(0*f) == argmin(0*g)",
        ONE | {"g": "convex(1)"},
        {"f": BOWL | {"centre": [1]}, "g": BOWL},
        {},
        HOLDS,
    ),
    "a minimiser in a sort": (
        "1 < 0",
        {"g": "convex(1)", "f": "smooth(1, 1 + norm(argmin(g)))"},
        {"g": family("linear", tilt=[1]), "f": FLAT},
        {"given": "grad(g, [0]) == 1 and g([-9]) == -9"},
        OUTSIDE,
    ),
    "a set with values": (
        "f(argmin(f + C)) <= f(argmin(g + C))",
        ONE | {"g": "convex(1)", "C": "indicator(1)"},
        {"f": rows((0, -1, 0)), "g": rows((1, -1, 0)), "C": rows((0, 1, 0), (1, 1, 1))},
        {},
        UNDECIDED,
    ),
}


@pytest.mark.parametrize("name", TRUE_CLAIMS)
def test_a_stand_in_keeps_the_meaning_of_the_claim(name):
    then, sorts, values, table, outcome = TRUE_CLAIMS[name]
    assert find(then, sorts, values, **table).outcome is outcome


@pytest.mark.parametrize(
    ("then", "table"),
    [
        ("all(f[k](argmin(f[k])) <= f[k]([-1]) for k in range(0, 2))", {}),
        ("f[j](argmin(f[j])) <= f[j]([-1])", {"exists": {"j": "natural"}}),
    ],
)
def test_a_tilt_is_refused_where_no_hypothesis_can_balance_it(then, table):
    with pytest.raises(ClaimError, match="no family with a tilt"):
        find(then, STEPS | {"k": "natural"}, {"k": 0, "f": family("linear", tilt=[[0], [1]])}, **table)


@pytest.mark.parametrize(("given", "verdict"), [([], "supported"), ("f([0]) > 0", "unknown")])
def test_one_function_with_no_parameters_proves_nothing(given, verdict):
    assert lm.check(claim_of("f([1]) == f([0])", ONE, given=given), {"f": FLAT}).verdict == verdict


@pytest.mark.parametrize("tabled", [False, True])
@pytest.mark.parametrize(
    ("then", "sort", "reason"),
    [
        ("prox(f, [1], 0) < 9", "convex(1)", "`prox(f, [1], 0)` needs a positive number"),
        ("f([3]) == 0", "indicator(1)", "`f([3])` is outside the set"),
        ("grad(f[0 - 1], [0]) < 9", "sequence(convex(1))", "`f[0 - 1]` has a negative index"),
        ("[0] in f[0 - 1]", "sequence(indicator(1))", "`f[0 - 1]` has a negative index"),
        ("prox(f, [1], 1/0) < 9", "convex(1)", "`1/0` divides by zero"),
    ],
)
def test_a_missing_value_is_blamed_on_the_words_of_the_claim(then, sort, reason, tabled):
    box = family("box", below=[[1]], above=[[1]]) if "sequence" in sort else BOX
    finding = find(then, {"f": sort}, {"f": rows((1, 1, 0)) if tabled else box if "indicator" in sort else FLAT})
    assert (finding.outcome, finding.reason) == (UNDEFINED, reason)


@pytest.mark.parametrize(("sort", "terms"), [("vector(1)", [[1]]), ("psd(1)", [[1]])])
def test_an_input_at_a_negative_index_is_blamed_by_name(sort, terms):
    finding = find("norm(g[k - 1]) >= 0", {"g": f"sequence({sort})", "k": "natural"}, {"g": terms, "k": 0})
    assert finding.outcome is UNDEFINED
    assert finding.reason.startswith("`g[k - 1]` has a")


# Reads the table at 0 and at 1, and is false.
PROBE = "f([0]) + f([1]) + grad(f, [0])[0] + grad(f, [1])[0] > 99"


@pytest.mark.parametrize(
    ("sort", "fitting", "unfitting"),
    [
        ("convex(1)", (1, 5, 0), (1, 5, "-1/99")),
        ("convex(1)", (1, 5, 5), (1, 5, "5.01")),
        ("strongly_convex(1, 2)", (1, 2, 1), (1, 2, "0.99")),
        ("lipschitz_convex(1, 2)", (1, 2, 1), (1, "2.01", 1)),
        ("smooth_convex(1, 2)", (1, 1, "1/4"), (1, 1, "0.24")),
        ("smooth(1, 2)", (1, 0, "1/2"), (1, 0, "0.51")),
        ("smooth(1, 2)", (1, -2, -1), (1, "-2.01", -1)),
        ("smooth_strongly_convex(1, 2, 2)", (1, 2, 1), (1, 2, "1.01")),
        ("smooth_strongly_convex(1, 1, 3)", (1, 2, "3/4"), (1, 2, "0.74")),
    ],
)
def test_a_table_stands_exactly_as_far_as_its_class_reaches(sort, fitting, unfitting):
    assert find(PROBE, {"f": sort}, {"f": rows((0, 0, 0), fitting)}).outcome is VIOLATED
    refused = find(PROBE, {"f": sort}, {"f": rows((0, 0, 0), unfitting)})
    assert (refused.outcome, refused.admissible) == (UNDECIDED, False)
    assert "not seen to fit" in refused.reason


KINK = rows((0, 0, 0), (1, 1, 1))


@pytest.mark.parametrize(
    ("then", "sorts", "values", "table", "reason"),
    [
        ("f(limit(x)) > 9", ONE, {"f": KINK}, {"sequence": {"x": {"start": "[0]", "next": "x[t]"}}}, "of a limit"),
        ("not converges(x)", ONE, {"f": KINK}, {"sequence": {"x": {"start": "0", "next": "f([0])"}}}, "of a limit"),
        ("f([y]) > 9", ONE, {"f": KINK}, {"exists": {"y": "real"}}, "nothing of `exists`"),
        ("argmin(f) > 9", ONE, {"f": rows((0, 1, 0))}, {}, "no minimiser"),
        ("argmin(0*f) > 9", ONE, {"f": KINK}, {}, "no functions"),
        ("f[1]([0]) > 9", STEPS, {"f": rows((0, 0, 0), steps=[0])}, {}, "has no table"),
        ("f([1]) < 0", ONE, {"f": rows((10**400, 0, 0))}, {}, "too large"),
        ("argmin(f + g) > 9", ONE | {"g": "convex(1)"}, {"f": KINK, "g": rows((2, 0, 0))}, {}, "no point in common"),
        ("argmin(f + g) > 9", ONE | {"g": "smooth(1, 1)"}, {"f": KINK, "g": rows((0, 0, 0))}, {}, "not convex"),
        # A slope of 1 at the value 1/4 leads below 0, so the stationary point is no minimiser.
        ("f(argmin(f)) > f([9])", {"f": "smooth(1, 1)"}, {"f": rows((0, 0, 0), (9, 1, "1/4"))}, {}, "not seen to fit"),
        # The corner at 0 leaves out what lies to its right.
        ("[1] not in C or proj(C, [1/3]) > 9", {"C": "indicator(1)"}, {"C": rows((0, "1/3", 0), (1, 0, 0))}, {}, "fit"),
    ],
)
def test_a_table_is_refused(then, sorts, values, table, reason):
    finding = find(then, sorts, values, **table)
    assert finding.outcome is UNDECIDED
    assert reason in finding.reason


NOISE = "1e30*(sin(3)**2 + cos(3)**2 + sqrt(7)*sqrt(3) - sqrt(21) - 1)"  # 0, as a wide ball


def test_rounding_cannot_split_one_point_between_two_rows():
    """Both points are 1/2, where the rows meet, but rounding puts them on either side of it."""
    statement = claim_of(f"grad(f, [1/2 + {NOISE}]) == grad(f, [1/2 - {NOISE}])", ONE).statement
    finding = examined(as_example(statement, {"f": rows((0, 0, 0), (1, 1, "1/2"))}), Budget(1e9))
    assert finding.outcome is HOLDS
    assert finding.rung > 0


@pytest.mark.parametrize(("weight", "outcome"), [("3/3", HOLDS), (f"abs(1 + {NOISE})", UNDECIDED), ("2", VIOLATED)])
def test_rounding_cannot_give_one_sum_two_minimisers(weight, outcome):
    """Both rows minimise f + g, and the slopes at the first cancel only if the weights are equal."""
    f, g = (family("table", x=[[0, 0], [1, 0]], g=[[0, slope], [0, 0]], f=[0, 0]) for slope in (1, -1))
    then = f"argmin(f + g) == argmin({weight}*f + g)"
    assert find(then, {"f": "convex(2)", "g": "convex(2)"}, {"f": f, "g": g}).outcome is outcome


def test_two_rows_may_share_a_point_only_if_one_gives_the_gradient():
    def fit(role):
        point, value = rationals([[0]]), rationals([0])
        answers = [Answer(0, point, rationals([[-1]]), value, "grad"), Answer(1, point, rationals([[1]]), value, role)]
        with LADDER[0].active():
            evaluator = Evaluator(LADDER[0], {}, {})
            evaluator.tables = Tables(
                {}, {("f", 0): dict(zip("ab", answers, strict=True))}, {("f", 0): lm.convex("f", 1)}
            )
            need_interpolation(evaluator)

    fit("")
    with pytest.raises(UndecidedError, match="two subgradients"):
        fit("grad")


def test_the_size_of_a_table_may_depend_on_a_real_number():
    sorts = {"a": "positive", "f": "convex(floor(a))"}
    assert find("f(ones(floor(a))) <= 0", sorts, {"a": "3/2", "f": rows((0, 1, 0))}).outcome is VIOLATED
    with pytest.raises(ClaimError, match="does not have the shape"):
        find("f(ones(floor(a))) <= 0", sorts, {"a": "5/2", "f": rows((0, 1, 0))})


def test_a_periodic_input_does_not_make_a_sequence_seem_to_settle():
    late = {"x": {"start": "0", "next": "g[t]"}}
    assert not find("not converges(x)", {"g": "sequence(real)"}, {"g": [0] * 99 + [1]}, sequence=late).refutes


DESCENT = {"x": {"start": "x0", "next": "x[t] - grad(f, x[t])"}}
FALSE_CLAIMS = {
    "family": (
        claim_of("f(x[1]) <= f(x0) - 1", {"f": "smooth_convex(d, 1)", "x0": "vector(d)"}, sequence=DESCENT),
        {"f": family("huber", curvature=1, width=1, centre=[1]), "x0": [2]},
    ),
    "table": (
        claim_of("f(x) <= f(argmin(f)) + 1/8", {"f": "smooth_convex(1, 2)", "x": "vector(1)"}),
        {"f": rows((0, 0, 0), (1, 1, "1/2")), "x": [1]},
    ),
    "set": (claim_of("proj(C, x) == x", {"C": "indicator(1)", "x": "vector(1)"}), {"C": BOX, "x": [3]}),
    "functions by step": (claim_of("f[0]([1]) == f[1]([1])", STEPS), {"f": rows((0, 0, 0), (0, 1, 0), steps=[0, 1])}),
    "input": (claim_of("g[k] <= g[0]", {"g": "sequence(positive)", "k": "natural"}), {"g": [1, 2], "k": 3}),
    "draw": (claim_of("E(x[i[0]]) >= x[0]", {"x": "vector(n)", "i": "uniform(n)"}), {"x": [1, 0]}),
}


def entry_of(result):
    return json.loads(json.dumps(result.data() | {"claim": to_table(result.claim)}))


def fields(data, path=()):
    for key, value in data.items():
        yield (*path, key)
        yield from fields(value, (*path, key)) if isinstance(value, dict) else ()


def fractions(text):
    return np.vectorize(lambda x: Fraction(str(x)), otypes=[object])(read_value(text))


def still_breaks(kind, entry):
    """Each claim of FALSE_CLAIMS by hand."""
    at = {name: fractions(text) for name, text in entry["witness"].items()}
    functions = entry["certificate"].get("functions", {})
    own = {key: fractions(text) for f in functions.values() for key, text in f.items() if key != "family"}
    if kind == "family":
        q, w, u = min(own["curvature"], 1), own["width"], at["x0"] - own.get("centre", 0)
        before, after = (
            q * np.minimum(v, w) * (v - np.minimum(v, w) / 2) for v in map(abs, (u, u - q * u.clip(-w, w)))
        )
        return after.sum() > before.sum() - 1
    if kind == "table":
        least, row = list(own["g"][:, 0]).index(0), abs(own["x"] - at["x"]).argmin()
        return own["f"][row] + own["g"][row] @ (at["x"] - own["x"][row]) > own["f"][least] + Fraction(1, 8)
    if kind == "set":
        return not -abs(own["below"][0]) <= at["x"][0] <= abs(own["above"][0])
    if kind == "functions by step":
        return len(set(own["f"] + own["g"][:, 0] * (1 - own["x"][:, 0]))) == 2
    if kind == "input":
        return at["g"].min() > 0 and at["g"][int(at["k"].item()) % len(at["g"])] > at["g"][0]
    return at["x"].mean() < at["x"][0]


DAMAGE = [
    None,
    True,
    1.5,
    {},
    [],
    "",
    "0",
    "-1",
    "2",
    "1/0",
    "pi",
    "[]",
    "[0]",
    "[-7]",
    "[1, 0]",
    "[[3], [0]]",
    "table",
]


@pytest.mark.parametrize("kind", FALSE_CLAIMS)
def test_a_violation_replays_and_damage_to_it_is_noticed(kind):
    entry = entry_of(lm.check(*FALSE_CLAIMS[kind]))
    assert entry["verdict"] == "violated"
    assert replay_entry(entry).accepted
    assert still_breaks(kind, entry)
    statement, refusals = FALSE_CLAIMS[kind][0].statement, 0
    for *path, key in fields({part: entry[part] for part in ("witness", "certificate")}):
        for damage in (KeyError, *DAMAGE):
            damaged = inner = copy.deepcopy(entry)
            for step in path:
                inner = inner[step]
            inner.pop(key) if damage is KeyError else inner.update({key: damage})
            # Replay would catch a crash too, so the kernel is asked directly.
            try:
                outcome = recheck(statement, damaged.get("witness"), damaged.get("certificate")).outcome
            except ClaimError:
                outcome = None
            refusals += outcome is not VIOLATED
            assert outcome is not VIOLATED or damage == "pi" or still_breaks(kind, damaged), (path, key, damage)
    assert refusals > 3 * len(DAMAGE)


def test_a_certificate_cannot_replace_the_witness_that_is_shown():
    entry = entry_of(lm.check(*FALSE_CLAIMS["set"]))
    entry["certificate"]["functions"]["x"], entry["witness"]["x"] = entry["witness"]["x"], "[0]"
    assert replay_entry(entry).accepted is False


@pytest.mark.parametrize(
    ("then", "sorts", "verdict"),
    [
        ("f((x + y)/2) <= (f(x) + f(y))/2", {"f": "smooth(d, 1)", "x": "vector(d)", "y": "vector(d)"}, "violated"),
        ("trace(A[0]) <= trace(A[1])", {"A": "sequence(psd(n))"}, "violated"),
        ("E(i[0]*i[1]) == E(i[0]**2)", {"i": "uniform(n)"}, "violated"),
        ("C(x) == 0", {"C": "indicator(d)", "x": "vector(d)"}, "undefined"),
        ("norm(prox(f, x, h)) >= 0", {"f": "convex(d)", "x": "vector(d)", "h": "real"}, "undefined"),
    ],
)
def test_the_search_finds_a_witness_that_replays(then, sorts, verdict):
    result = lm.check(claim_of(then, sorts), effort="quick")
    assert result.verdict == verdict
    assert "1/0" not in result.reason
    assert replay_entry(entry_of(result)).accepted
