"""Each rule of proof: a use that is accepted, the misuses that are refused, and random steps against the evaluator."""

import itertools
import random
from dataclasses import replace
from fractions import Fraction

import pytest

from lemmata.checks import replay_entry
from lemmata.checks.kernel import LADDER, Outcome, examine, specialised
from lemmata.checks.kernel.proofs import rules
from lemmata.checks.kernel.proofs.checker import Kernel
from lemmata.checks.kernel.proofs.normal_form import ANY, POSITIVE
from lemmata.checks.kernel.proofs.refusals import RefusalError
from lemmata.checks.kernel.proofs.smt import ENGINES
from lemmata.checks.kernel.proofs.steps import Step
from lemmata.numerics import Budget, ExhaustedError
from lemmata.theorems import ClaimError, as_instance, read_statement, statement_table, term_reader
from tests.support.certificates import check_partial, check_proof

SORTS = {
    **dict.fromkeys("abt", "real"),
    **{"k": "natural", "r": "integer", "x": "vector(n)", "y": "vector(n)", "M": "matrix(n, n)", "S": "symmetric(n)"},
}
OWN = {"m": "natural", "i": "natural", "h": "natural", "s": "real", "v": "vector(n)"}
ABSURD = "1 < 0"


def step(claim, rule="plain", premises=(), cites=(), name="", modulo=(), **terms):
    terms = {key.strip("_").replace("_", " "): text for key, text in terms.items()}
    lists = {"premises": list(premises), "cites": list(cites), "modulo": list(modulo)}
    return {"claim": claim, "rule": rule, "name": name, "with": terms, **lists}


def table(then, given=(), sorts=SORTS, **sequences):
    recurrences = {name: {"start": start, "next": following} for name, (start, following) in sequences.items()}
    return {"for": sorts, "given": list(given), "then": then, "sequence": recurrences}


def case(*steps, given=(), then=None, lemma=None, entries=0, own=OWN, **sequences):
    """The hypotheses are the first steps, and the last step is the conclusion."""
    proof = {"for": own, "entries": entries, "steps": [*(step(h, "given") for h in given), *steps]}
    return table(then or steps[-1]["claim"], given, **sequences), proof | ({"lemmas": {"L": lemma}} if lemma else {})


def lemma(then, sorts, given=(), steps=None, **sequences):
    return {"claim": table(then, given, sorts, **sequences), "proof": {"steps": steps or [step(then)]}}


def z3(claim, *cites, engine="nlsat"):
    return step(claim, "arithmetic", cites=cites, name=engine)


def law(name, claim, *cites, **terms):
    return step(claim, "law", cites=cites, name=name, **terms)


def cited(claim, *cites, **terms):
    return step(claim, "lemma", cites=cites, name="L", **terms)


def induction(claim, *premises, index="m"):
    return step(claim, "induction", premises, index=index)


def boxed(claim, low, high, *cites):
    return step(claim, "intervals", cites=cites, least_a=low, greatest_a=high)


def slope(claim, f, low, high, *premises, cites=(), variable="s"):
    return step(claim, "slope", premises, cites, variable=variable, function=f, from_=low, to=high)


def limit(claim, premise, value, **terms):
    return step(claim, "limit", [premise], sequence="z", index="m", value=value, **terms)


def monotone(premise, **terms):
    return step("converges(z)", "monotone", [premise], sequence="z", index="m", **terms)


TRUE = step("0 < 1")
HALVING, COUNTING = ("1", "z[t]/2"), ("0", "z[t] + 1")
HALVES = [
    step("all(z[j] == (1/2)**j for j in range(0, m + 1))", "assume"),
    step("z[m] == (1/2)**m", "instance", [1], at="m"),
    step("z[m + 1] == (1/2)**(m + 1)", modulo=[2]),
    TRUE,
    induction("all(z[j] == (1/2)**j for j in range(0, h + 1))", 4, 3),
    step("z[h] == (1/2)**h", "instance", [5], at="h"),
]
POSITIVES = "all(exp(j) > 0 for j in range(0, k))"
INVERSE = lemma("a*(1/a) == 1", {"a": "positive"})
GUARDED = lemma("a > 1", {"a": "real"}, ["a > 2"], [step("a > 2", "given"), step("a > 1", cites=[1])])
SHIFTED = lemma("z[1] == k", {"k": "natural"}, z=("0", "z[t] + k"))
STARTED = lemma("z[0] == t", {"t": "real"}, z=("t", "z[t]"))
TOWER = lemma("a**(2**k) == a**(2**k)", {"a": "real", "k": "natural"})
WIDTH = "trace(mpow(block([[x]]).T @ block([[x]]), 0)) == 1"
COLUMN = lemma(WIDTH, {"x": "vector(n)"})
NEVER = "max(1/max(0 for j in range(n)) for j in range(n))"
PI = {
    "claim": {"for": {"x": "vector(c)"}, "let": {"c": "floor(pi)"}, "then": "trace(0*outer(x, x) + eye(c)) == c"},
    "proof": {"steps": [step("floor(pi) >= 1", "intervals"), step("trace(0*outer(x, x) + eye(c)) == c", cites=[1])]},
}


# For a negative a, these are negative if they are multiplied out.
SQUARES = ["(sqrt(a) - 1)**2", "(sqrt(a) - 2)**2"]
SIGNLESS = [f"({NEVER}*b + a)", f"({NEVER}*b - a)"]


def unreached(function, denominators):
    return f"a < 0 or {' + '.join(function.format(f'1/{below}') for below in denominators)} > b"


def tending(value, **terms):
    return step(f"limit(z) == {value}", "limit", [7], sequence="z", index="h", value=value, **terms)


CLOSE = step("abs(z[h]) <= (1/2)**h", modulo=[6])
FALLING = step("z[h] >= z[h + 1] and z[h] >= 0", modulo=[6])

ACCEPTED = {
    "given": [case(given=["a > b"], then="a > b"), case(step("S == S.T", "given"))],
    "assume": [
        case(step("a > 0", "assume"), step("a <= 0", "assume"), step("a > 0 or a <= 0", "cases", [1, 2], on="a > 0"))
    ],
    "plain": [case(step("1/a > 0", cites=[1]), given=["a > 0"]), case(step("is_psd(M.T @ M + eye(n))"))],
    "identity": [case(step("2*a*b <= a**2 + b**2", "identity", gap="(a - b)**2"))],
    "arithmetic": [
        case(z3("a + 1/a >= 2", 1), given=["a > 0"]),
        case(z3("r >= 1", 1, engine="smt"), given=["3*r > 1"]),
        case(z3("1/(sqrt(a**2 - 2*a + 1) + b) > 0", 1), given=["b > 0"]),
        case(z3("floor(1/a) <= 1/a < floor(1/a) + 1", 1), given=["a != 0"]),
        case(z3("max(1/(sqrt(a) - 1)**2, b) == 1", 1, 2), given=["a == 4", "b < 1"]),
        case(z3("sqrt(1 + 1/a) == 2", 1), given=["3*a == 1"]),
    ],
    "law": [
        case(law("gram_two", "abs(x @ y) <= norm(x)*norm(y)", x="x", y="y")),
        case(law("at_max", "i < n and x[i] == max(x)", x="x", i="i"), step("n > 0", cites=[1])),
    ],
    "lemma": [
        case(cited("b*(1/b) == 1", 1, a="b"), given=["b > 0"], lemma=INVERSE),
        case(cited("b <= 2 or b > 1", a="b"), lemma=GUARDED),
        case(cited("z[1] == k", k="k"), lemma=SHIFTED, z=("0", "z[t] + k")),
        case(cited("z[0] == b", t="b"), lemma=STARTED, z=("b", "z[t]")),
        case(cited("b**(2**k) == b**(2**k)", a="b", k="k"), lemma=TOWER),
    ],
    "cases": [
        case(
            step("a > 0", "assume"),
            step("a + 1 > 0", cites=[1]),
            TRUE,
            step("a <= 0 or a > -1", "cases", [2, 3], on="a > 0"),
        )
    ],
    "induction": [
        case(*HALVES, induction("all(z[j] == (1/2)**j for j in range(0, k))", 4, 3), z=HALVING),
        case(
            step("a**(m/2) > 0", cites=[1]),
            step("all(a**(j/2) > 0 for j in range(0, k))", "induction", [2], index="m"),
            given=["a > 0"],
        ),
    ],
    "instance": [case(step("x[n - 1] > 0", "instance", [1], at="n - 1"), given=["x > 0"])],
    "termwise": [case(step("sum(x) < sum(y)", "termwise", [1]), given=["x < y"])],
    "intervals": [case(boxed("exp(a) < 3", "0", "1", 1), given=["0 <= a <= 1"]), case(step("pi < 22/7", "intervals"))],
    "slope": [case(TRUE, slope("exp(a) <= exp(b)", "exp(s)", "a", "b", 2, 2, cites=[1]), given=["a <= b"])],
    "limit": [case(*HALVES, CLOSE, tending("0", scale="1", rate="1/2"), z=HALVING)],
    "monotone": [
        case(*HALVES, FALLING, step("converges(z)", "monotone", [7], sequence="z", index="h", below="0"), z=HALVING)
    ],
}

# It is the last step that must be refused, so that no slip before it passes for a refusal.
REFUSED = {
    "given": {
        "no hypothesis": case(step("a > 0", "given")),
        "one side of a choice": case(step("a > 0", "given"), given=["a > 0 or b > 0"]),
    },
    "assume": {"left standing": case(step("a > 0", "assume"))},
    "plain": {
        "no value": case(step("a/a == 1")),
        "strictness": case(step("a**2 > 0")),
        "an empty sum": case(step("sum(exp(j) for j in range(0, k)) > 0")),
        "not symmetric": case(step("is_psd(M @ M)")),
        "singular": case(step("is_pd(M.T @ M)")),
        "one entry differs": case(step("abs(x) > 0", cites=[1]), given=["x != 0"]),
        "an assumption in a citation": case(step("a > 1", "assume"), step("a > 0", cites=[1])),
        "an assumption in an equation": case(step("a == 1", "assume"), step("a > 0", modulo=[1])),
        "itself": case(step("a > 0", cites=[1])),
        "a row for a column": case(cited(WIDTH.replace("x", "x.T"), x="x.T"), lemma=COLUMN),
    },
    "identity": {
        "another gap": case(step("3*a*b <= a**2 + b**2", "identity", gap="(a - b)**2")),
        "strictness": case(step("2*a*b < a**2 + b**2", "identity", gap="(a - b)**2")),
        "no value": case(step("0 <= 1", "identity", gap="(a/a)**2")),
        "entries are not eigenvalues": case(step("is_psd(S)", "identity", gap="S")),
    },
    "arithmetic": {
        f"{why} ({engine})": case(z3(claim, *range(1, len(given) + 1), engine=engine), given=given)
        for engine in ENGINES
        for why, claim, given in [
            ("a denominator", "1/a != 0", []),
            ("its sign", "b > 0", ["b/a > 0"]),
            ("a root in a branch not taken", "a >= 0", ["a < 0 or sqrt(a) >= 0"]),
            ("a choice", "a > 0", ["(1/sqrt(a) if a > 0 else 1) > 0"]),
            ("an atom that never has a value", "a < 0", [f"b > 0 or sqrt({NEVER} + a) > 1/sqrt({NEVER} + a)"]),
            ("not an integer", "a >= 1", ["a > 0"]),
            ("a power that is no integer", "2**r >= 1", []),
            ("a plain condition after one that is not", "1/(sqrt(a) + b) > 0", ["b > 0"]),
            ("a maximum in a branch not taken", "a > -100", [unreached("max({}, 1)", SQUARES)]),
            ("a floor in a branch not taken", "a > -100", [unreached("floor({})", SQUARES)]),
            ("a denominator that never has a value", "a >= 0 or b != 0", [unreached("floor({})", SIGNLESS)]),
        ]
    },
    "law": {
        "unknown": case(law("sorts", ABSURD)),
        "its hypothesis": case(law("inverse", "inv(M) @ M == eye(n)", M="M")),
        "its sort": case(law("semidefinite_form", "x @ S @ x >= 0", x="x", P="S")),
        "not natural": case(law("power_size", "abs(a**r) == abs(a)**r", a="a", k="r")),
        "a scalar for a vector": case(law("zero_length", "0 < 1", x="a", n="1")),
        "an argument with no value": case(law("circle", "sin(1/a)**2 + cos(1/a)**2 == 1", a="1/a")),
        "choosing the claim's variable": case(law("at_max", "k < n", x="x", i="k")),
        "choosing twice": case(law("at_max", "i < n", x="x", i="i"), law("at_min", "i < n", x="x", i="i"), then=ABSURD),
        "choosing an argument": case(law("count", ABSURD, r="i + 1", s="0", k="i"), then="0 < 1"),
    },
    "lemma": {
        "unproved": case(cited(ABSURD)),
        "its sort": case(cited("b*(1/b) == 1", a="b"), lemma=INVERSE),
        "its hypothesis": case(cited("b > 1", a="b"), lemma=GUARDED),
        "a variable of `next`": case(cited("z[1] == k + 1", k="k + 1"), lemma=SHIFTED, z=("0", "z[t] + k")),
        "another sequence": case(cited("z[1] == k", k="k"), lemma=SHIFTED, z=COUNTING),
        "its own t in `start`": case(cited("t == 5", t="5"), lemma=STARTED, z=("t", "z[t]")),
        "an exponent no longer whole": case(cited(ABSURD, 1, a="-1", k="r"), given=["r >= 0"], lemma=TOWER),
    },
    "cases": {
        "one case twice": case(step("a > 0", "assume"), step("a > 0", "cases", [1, 1], on="a > 0")),
        "no value": case(TRUE, step("0 < 1", "cases", [1, 1], on="1/a > 0")),
        "entries of both signs": case(
            step("x > 0", "assume"), step("x <= 0", "assume"), step("x > 0 or x <= 0", "cases", [1, 2], on="x > 0")
        ),
    },
    "induction": {
        "no base": case(*HALVES[:3], induction("all(z[j] == (1/2)**j for j in range(0, k))", 3), z=HALVING),
        "the claim's index": case(TRUE, induction(POSITIVES, 1, index="k")),
        "the index in the claim": case(TRUE, induction("all(j == m for j in range(0, k))", 1), then=ABSURD),
        "the index in an assumption": case(step("m == 0", "assume"), induction("all(j == 0 for j in range(0, k))", 1)),
        "a chosen index": case(
            law("at_max", "i < n and x[i] == max(x)", x="x", i="i"), induction("x == max(x)", 1, index="i")
        ),
        "a choice that depends on the index": case(
            law("count", "m == i", r="m", s="0", k="i"), induction("all(j == i for j in range(0, k))", 1), then=ABSURD
        ),
    },
    "instance": {
        "past the end": case(step(POSITIVES), step("k > 0", "instance", [1], at="0")),
        "not an integer": case(
            step("all(j != 1/2 for j in range(0, 2))"), step(ABSURD, "instance", [1], at="1/2"), entries=2
        ),
        "some is not every": case(step("x[0] != 0", "instance", [1], at="0"), given=["x != 0"]),
        "an assumption": case(step("x > 0", "assume"), step("x[0] > 0", "instance", [1], at="0")),
        "an exponent no longer whole": case(
            step("all((-1)**(2**j) == (-1)**(2**j) for j in range(0, r + 1))"),
            step(ABSURD, "instance", [2], [1], at="r"),
            given=["r >= 0"],
        ),
    },
    "termwise": {
        "an empty range": case(step(POSITIVES), step("sum(exp(j) for j in range(0, k)) > 0", "termwise", [1])),
        "differences cancel": case(step("sum(x) != sum(y)", "termwise", [1]), given=["all(x != y)"]),
        "an assumption": case(step("x < y", "assume"), step("sum(x) < sum(y)", "termwise", [1])),
    },
    "intervals": {
        "false at an end": case(boxed("exp(a) > 1", "0", "1", 1), given=["0 <= a <= 1"]),
        "too small a box": case(boxed("exp(a) < 3", "0", "1", 1), given=["0 <= a <= 2"]),
        "no value": case(boxed("1/a > 0", "0", "1", 1), given=["0 <= a <= 1"]),
        "a sequence": case(step("z[3] > 0", "intervals"), z=HALVING),
    },
    "slope": {
        "the order of the ends": case(TRUE, slope("exp(a) <= exp(b)", "exp(s)", "a", "b", 1, 1)),
        "a pole": case(TRUE, slope(ABSURD, "-1/s", "-1", "1", 1, 1)),
        "a jump": case(TRUE, slope(ABSURD, "-floor(s)", "0", "1", 1, 1)),
        "a jump at an end": case(TRUE, slope(ABSURD, "0**s", "0", "1", 1, 1)),
        "strictness": case(TRUE, slope("exp(a) < exp(b)", "exp(s)", "a", "b", 2, 2, cites=[1]), given=["a <= b"]),
        "the claim's variable": case(TRUE, slope("0 <= 1", "a", "0", "1", 1, 1, variable="a")),
        "an assumption about the variable": case(TRUE, step("s < 0", "assume"), slope(ABSURD, "-s**2", "0", "1", 1, 2)),
    },
    "limit": {
        "a rate of 1": case(TRUE, limit("limit(z) == 0", 1, "0", scale="1", rate="1"), z=("1", "z[t]")),
        "a scale that moves": case(TRUE, limit("limit(z) == 0", 1, "0", scale="abs(z[m])*(m + 1)"), z=COUNTING),
        "a value that moves": case(TRUE, limit("converges(z)", 1, "z[m]", scale="1"), z=COUNTING),
        "another value": case(*HALVES, CLOSE, tending("1", scale="1", rate="1/2"), z=HALVING),
    },
    "monotone": {
        "an infinite bound": case(TRUE, monotone(1, above="inf"), z=COUNTING),
        "a bound that moves": case(TRUE, monotone(1, above="z[m]"), z=COUNTING),
        "the wrong side": case(TRUE, monotone(1, below="0"), z=COUNTING),
    },
}
# These are sound steps, which end in a fact that still rests on an assumption.
ASSUMING = ("left standing", "an assumption", "an assumption in a citation", "an assumption in an equation")
ASSUMING += ("one case twice", "entries of both signs")


def checked(claim, proof):
    return check_proof(read_statement(claim), proof)


def test_every_rule_is_covered():
    """Those about functions have a file of their own."""
    general = {name for name, rule in rules.RULES.items() if not rule.__module__.endswith("function_rules")}
    assert ACCEPTED.keys() == REFUSED.keys() == general


@pytest.mark.parametrize(("rule", "place"), [(rule, i) for rule, uses in ACCEPTED.items() for i in range(len(uses))])
def test_a_valid_use_is_accepted(rule, place):
    proof = checked(*ACCEPTED[rule][place])
    assert proof.verdict == "proved"
    assert rule in {fact.step.rule for fact in proof.grounds.facts}


@pytest.mark.parametrize(("rule", "why"), [(rule, why) for rule, misuses in REFUSED.items() for why in misuses])
def test_a_misuse_is_refused_at_its_own_step(rule, why):
    claim, proof = REFUSED[rule][why]
    reason = "rests on an assumption" if why in ASSUMING else f"refused: step {len(proof['steps'])}:"
    with pytest.raises(ClaimError, match=reason):
        checked(claim, proof)


@pytest.mark.parametrize("pi", ["pi", "π"])
def test_a_variable_of_the_proof_does_not_change_how_the_claim_is_read(pi):
    """It would be the function's parameter, and take every value."""
    claim = {"for": {"f": "smooth(d, L)"}, "let": {"L": pi}, "then": "0 < 1"}
    with pytest.raises(ClaimError, match="name that is taken"):
        checked(claim, {"for": {pi: "real"}, "steps": [TRUE]})


@pytest.mark.parametrize(
    ("let", "name", "word"), [({"floor(u)": "0"}, "floor(k/1)", "k // 1"), ({"pi": "k"}, "floor(pi)", "floor(π)")]
)
def test_two_sizes_that_print_alike_are_not_taken_for_one(let, name, word):
    x = f"0*ones(abs(sign({name})) + 1) + ones(abs(sign({word})) + 1)"
    then = f"abs(sign({name})) == abs(sign({word}))"
    with pytest.raises(ClaimError, match="the shapes do not fit"):
        checked(table("0 < 1") | {"let": let}, {"steps": [law("by_entries", then, x=x, y=x)]})


def test_a_joined_vector_does_not_print_like_a_block_matrix():
    p, q = (f"floor(norm(block([{piece}]), 1))" for piece in ("+[1, 1]", "[1, 1]"))
    statement = read_statement(table(f"{p} == 2*{q}"))
    assert read_statement(statement_table(statement)) == statement
    x = f"0*ones({p} + 1) + ones({q} + 1)"
    with pytest.raises(ClaimError, match="shapes do not fit"):
        check_proof(statement, {"steps": [law("by_entries", f"{p} == {q}", x=x, y=x)]})


def test_the_text_of_an_abbreviation_cannot_give_a_variable_another_sort():
    statement = read_statement({"for": {"f": "smooth(d, L)"}, "let": {"L": "2"}, "then": "0 < 1"})
    read = term_reader(replace(statement, lets={"L": "1"}), {})
    assert read("f") is statement.declared["f"]


def test_a_size_of_a_lemma_is_not_taken_for_one_that_prints_alike():
    steps = [step("floor(pi) >= 1", "assume"), cited("0 < 1", 1, x="ones(floor(pi))")]
    with pytest.raises(ClaimError, match="step 2"):
        checked(table("0 < 1", sorts={"pi": "real"}), {"lemmas": {"L": PI}, "steps": steps})


@pytest.mark.parametrize(("let", "size"), [({"pi": "-1"}, "π"), ({"floor(u)": "-1"}, "3 // 2")])
def test_an_unused_abbreviation_may_not_hide_a_word_of_the_claim(let, size):
    """A proof is read beside the claim's text, in which the function would have another parameter."""
    with pytest.raises(ClaimError, match="is both a name"):
        read_statement({"for": {"f": f"smooth(d, {size})"}, "let": let, "then": "0 < 1"})


def test_only_hypotheses_that_cannot_be_met_are_vacuous():
    assert checked(*case(z3(ABSURD, 1, 2), given=["a > 1", "a**2 < 1"], then="b > 0")).verdict == "vacuous"
    with pytest.raises(ClaimError, match="not the conclusion"):
        checked(*case(TRUE, then="b > 0"))


@pytest.mark.parametrize("hypothesis", ["not limit(z) > 0", "any(1/j > 0 for j in range(-1, 1)) or a > 0"])
def test_a_hypothesis_does_not_give_more_than_its_value(hypothesis):
    with pytest.raises(ClaimError, match="step 1"):
        checked(*case(given=[hypothesis], then=hypothesis, z=COUNTING))


def test_a_sequence_that_has_a_value_by_its_spelling_is_refused():
    steps = [
        TRUE,
        induction("all(defined(z[j]) for j in range(0, 2))", 2, 2, 2),
        step("defined(z[k + 1])", "instance", [3], [1], at="k + 1"),
        step(ABSURD, cites=[4]),
    ]
    claim = table(ABSURD, ["k == 0"], {"k": "natural"}, z=("1", "(-1)**(t/2)"))
    with pytest.raises(ClaimError, match="refused"):
        checked(claim, {"for": {"m": "natural"}, "steps": [step("k == 0", "given"), *steps]})


def test_a_lemma_cannot_cite_itself():
    circular = lemma(ABSURD, {}, steps=[cited(ABSURD)])
    with pytest.raises(ClaimError, match="has no proof here"):
        checked(*case(cited(ABSURD), lemma=circular))


def test_a_claim_with_exists_is_not_proved():
    claim = {"exists": {"a": "real"}, "then": "0 < 1"}
    with pytest.raises(ClaimError, match="not the conclusion"):
        checked(claim, {"steps": [TRUE]})


def test_a_fixed_step_is_fixed_inside_next_too():
    statement = specialised(read_statement(table("z[1] == 2", sorts={"k": "natural"}, z=("0", "z[t] + k"))), {"k": 2})
    assert check_proof(statement, {"steps": [step("z[1] == 2")]}).verdict == "proved"


@pytest.mark.parametrize(
    "proof",
    [
        *(None, [], "", {}, {"steps": []}, {"steps": [1]}, {"steps": [{"claim": "0 < 1", "rule": []}]}),
        *(
            {"steps": [TRUE], key: value}
            for key in ("for", "lemmas", "entries")
            for value in (None, True, [1], {"a": 1})
        ),
        *({"steps": [TRUE, TRUE | {"cites": value}]} for value in ([0], [2], [-1], [True], [1.0], "1", 1)),
        *({"steps": [TRUE], "for": {name: "natural"}} for name in ("a", "n", "t", "j1")),
        {"steps": [step("a")]},
        {"steps": [z3("0 < 1", engine="other")]},
    ],
)
def test_a_malformed_proof_is_a_claim_error(proof):
    with pytest.raises(ClaimError):
        checked(table("0 < 1"), proof)


def test_a_partial_proof_needs_every_case():
    statement, one = read_statement(table("k < 2", sorts={"k": "natural"})), {"steps": [step("k < 2")]}
    check_partial(statement, {"up_to": {"k": 1}, "proofs": [one] * 2})
    short = [{"up_to": {"k": last}, "proofs": [one] * count} for last, count in ((0, 0), (1, 1), (2, 2), (2, 3))]
    for partial in (*short, None, {}, {"up_to": 1, "proofs": []}, {"up_to": {}, "proofs": []}):
        with pytest.raises(ClaimError):
            check_partial(statement, partial)


def test_a_result_claims_no_more_than_its_partial_proof():
    partial = {"up_to": {"k": 1}, "proofs": [{"steps": [step("k < 2")]}] * 2}
    point = {"kind": "instance", "bits": LADDER[0].bits, "sizes": {}}

    def accepted(verdict, certificate, last):
        stored = {"verdict": verdict, "certificate": certificate, "evidence": {"proved_up_to": {"k": last}}}
        return replay_entry(stored | {"claim": table("k < 2", sorts={"k": "natural"}), "instance": {"k": "0"}}).accepted

    assert accepted("supported", point | {"partial": partial}, 1)
    assert accepted("supported", point | {"partial": partial}, 2) is False
    assert accepted("supported", point, 1) is False
    assert accepted("unknown", point | {"partial": partial}, 1) is False


def test_any_failure_inside_a_rule_is_a_claim_error(monkeypatch):
    monkeypatch.setitem(rules.RULES, "plain", lambda check: 1 // 0)
    with pytest.raises(ClaimError, match="ZeroDivisionError"):
        checked(*case(TRUE))


# Random steps. Whatever the kernel accepts must be true wherever the evaluator finds the hypotheses met.

GRID = [Fraction(x) for x in ("-2", "-1", "-1/2", "0", "1/2", "1", "4")]
SCALARS = ["{} + {}", "{} - {}", "{}*{}", "{}/{}", "-{}", "{}**2", "{}**3", "sqrt({})", "abs({})", "1/{}"]
PIECEWISE = ["max({}, {})", "min({}, {})", "sign({})", "floor({})", "({} if {} > 0 else {})"]
SMOOTH = ["exp({})", "log({})", "sin({})", "cos({})", "tanh({})", "{}**(3/2)", "2**{}", "{}**(-1)"]
MATRICES = ["{} + {}", "{} - {}", "{} @ {}", "{}.T", "-{}", "a*{}", "{}/a", "inv({})", "pinv({})", "mpow({}, 2)"]
MATRICES += ["M.T @ {} @ M", "M @ {} @ M", "a**2*{}", "{} + eye(n)"]


def text(rng, leaves, shapes, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(leaves)
    shape = rng.choice(shapes)
    return f"({shape.format(*(text(rng, leaves, shapes, depth - 1) for _ in range(shape.count('{}'))))})"


def comparison(rng, leaves, shapes, depth=2):
    sides = text(rng, leaves, shapes, depth), text(rng, [*leaves, "0", "0", "0"], shapes, rng.randint(0, 1))
    return f" {rng.choice(['<', '<=', '>', '>=', '>=', '!=', '=='])} ".join(sides)


def assert_holds(claim, instances, may_lack_value=False):
    statement = read_statement(claim)
    for values in instances:
        outcome = examine(statement, as_instance(statement, values), rungs=[0]).outcome
        assert outcome is not Outcome.VIOLATED, (claim, values)
        assert may_lack_value or outcome is not Outcome.UNDEFINED, (claim, values)


def accepts(claim, steps, **own):
    """As check_proof does, with little patience."""
    statement = read_statement(claim)
    kernel, read, facts = Kernel(statement, 0, Budget(1e10), 2e7), term_reader(statement, own), []
    for name, sort in own.items():
        kernel.variables.declare(name, sort)
    try:
        for s in steps:
            premises, cites = (tuple(facts[i - 1] for i in s[key]) for key in ("premises", "cites"))
            terms = {name: read(term) for name, term in s["with"].items()}
            facts.append(kernel.accept(Step(s["rule"], read(s["claim"]), premises, cites, (), (), terms, s["name"])))
    except RefusalError, ExhaustedError:
        return False
    return not facts[-1].assumptions


def points(rng, count):
    return [{"a": rng.choice(GRID), "b": rng.choice(GRID), "r": rng.randint(-2, 2)} for _ in range(count)]


def knowledge_of(claim):
    statement = read_statement(claim)
    kernel = Kernel(statement, 0, Budget(1e11), 0)
    return kernel.knowledge(kernel.root, tuple(rules.hypotheses(kernel.root))), term_reader(statement, {})


def test_signs_and_plain_truths_agree_with_the_evaluator():
    rng, sorts, used = random.Random(1), {"a": "real", "b": "real", "r": "integer"}, 0
    leaves, shapes = ["a", "b", "r", "1", "2"], SCALARS + PIECEWISE + SMOOTH[:2]
    for _ in range(150):
        given = [comparison(rng, leaves[:3], SCALARS, rng.randint(0, 1)) for _ in range(2)]
        given[1] += f" or {comparison(rng, leaves, shapes, 1)}" * (rng.random() < 0.3)
        known, read = knowledge_of(table("0 < 1", given, sorts))
        term, truth = text(rng, leaves, shapes, 2), comparison(rng, leaves, shapes)
        signs = known.signs(read(term))
        said = [" or ".join(f"sign({term}) == {s}" for s in (2, *signs))] * (signs != ANY)
        for then in said + [truth] * known.shows(read(truth)):
            used += 1
            assert_holds(table(then, given, sorts), points(rng, 25), may_lack_value=True)
    assert used > 50


def test_definiteness_agrees_with_the_evaluator():
    rng, used = random.Random(2), 0
    sorts = {"a": "real", "M": "matrix(n, n)", "P": "psd(n)", "x": "vector(n)"}
    squares = [([[0]], [[0]], [0]), ([[-1]], [[2]], [-1]), ([[0, 1], [0, 0]], [[1, 1], [1, 1]], [1, -1])]
    squares += [([[1, 2], [-1, 1]], [[2, 1], [1, 2]], [1, 2]), ([[0, 1], [-1, 0]], [[0, 0], [0, 0]], [0, 1])]
    instances = [{"a": a, "M": M, "P": P, "x": x} for a, (M, P, x) in itertools.product((-1, 0, 2), squares)]
    for _ in range(150):
        given = [rng.choice(["a > 0", "a >= 0", "a != 0", "is_pd(P)", "x > 0", "is_psd(M + M.T)"])]
        known, read = knowledge_of(table("0 < 1", given, sorts))
        M = text(rng, ["M", "P", "P", "eye(n)", "diag(x)", "outer(x, x)"], MATRICES, 2)
        if (signs := known.definite(read(M))) != ANY:
            used += 1
            then = f"{M} == {M}.T and {'is_pd' if signs == POSITIVE else 'is_psd'}({M})"
            assert_holds(table(then, given, sorts), instances, may_lack_value=True)
    assert used > 25


@pytest.mark.parametrize("engine", ENGINES)
def test_arithmetic_agrees_with_the_evaluator(engine):
    rng, sorts, used = random.Random(engine), {"a": "real", "b": "real", "r": "integer"}, 0
    leaves, shapes = ["a", "a", "b", "r", "1"], SCALARS + PIECEWISE
    for _ in range(120):
        given = [comparison(rng, leaves, shapes, 1), " or ".join(comparison(rng, leaves, shapes) for _ in range(2))]
        then = rng.choice([" or ", " or ", " and "]).join(comparison(rng, leaves, shapes) for _ in range(2))
        claim = table(then, given, sorts)
        if accepts(claim, [*(step(h, "given") for h in given), z3(then, 1, 2, engine=engine)]):
            used += 1
            assert_holds(claim, points(rng, 30))
    assert used > 12


def test_intervals_agree_with_the_evaluator():
    rng, used = random.Random(3), 0
    for _ in range(80):
        low, high = sorted(rng.sample(GRID, 2))
        then = comparison(rng, ["a", "a", "1"], SCALARS + PIECEWISE + SMOOTH)
        claim = table(then, [f"{low} <= a <= {high}"], {"a": "real"})
        if accepts(claim, [step(claim["given"][0], "given"), boxed(then, str(low), str(high), 1)]):
            used += 1
            assert_holds(claim, [{"a": a} for a in (*GRID, *(low + (high - low) * i / 7 for i in range(7)))])
    assert used > 8


def test_slopes_agree_with_the_evaluator():
    rng, used = random.Random(4), 0
    for _ in range(150):
        f, floor = (
            text(rng, ["@", "@", "@", "2"], SCALARS + SMOOTH, 2),
            rng.choice(["a > 0", "a >= 0", "b < 0", "a > 1"]),
        )
        then, given = f"{f.replace('@', 'a')} {rng.choice(['<', '<='])} {f.replace('@', 'b')}", ["a < b", floor]
        claim = table(then, given, {"a": "real", "b": "real"})
        side = step(floor.replace("a", "s").replace("b", "s"), cites=[2, 3, 4])
        steps = [*(step(h, "given") for h in given), step("a <= s", "assume"), step("s <= b", "assume"), side]
        if accepts(claim, [*steps, slope(then, f.replace("@", "s"), "a", "b", 5, 5, cites=[1, 2])], s="real"):
            used += 1
            assert_holds(claim, [{"a": a, "b": b} for a, b in itertools.combinations(GRID, 2)])
    assert used > 15
