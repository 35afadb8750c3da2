"""Hard sizes, lags and indices: the type checker, the evaluator and the rules of proof agree on them."""

import itertools
import math
import random
import re
from collections import Counter
from fractions import Fraction

import pytest

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.checks.kernel.proofs.context import ProofContext
from lemmata.checks.kernel.proofs.definedness import is_total
from lemmata.checks.kernel.proofs.normaliser import Normaliser
from lemmata.checks.kernel.proofs.refusals import RefusalError
from lemmata.checks.provers.core.prove import Prover
from lemmata.checks.records.hints import Hints
from lemmata.checks.search.admissible_instances import Admitted
from lemmata.numerics import Budget, ExhaustedError
from lemmata.theorems import ClaimError, from_table, read_statement, same_shape, term_reader
from lemmata.theorems.core import shapes
from tests.support.certificates import check_proof
from tests.support.stepwise import EXACT, THOROUGH, Point, assert_steps_hold, shrunk

FAR = 987654321
SORTS = {"k": "natural", "m": "integer", "n": "size"}
GRID = [dict(zip("kmn", at, strict=True)) for at in itertools.product((0, 1, 2, 3), (-2, 0, 1, 3), (1, 2, 3))]
SEEDS = range(12 if THOROUGH else 2)

# Each # is a new integer term, and each ? a new condition.
INTEGERS = [
    *("# + #", "# - #", "# * #", "2 * #", "# % #", "# // #", "# // 2", "# % n", "max(#, #)", "min(#, #)", "max(#, 1)"),
    *("abs(#)", "# if ? else #", "2 ** #", "# + 0 * (1 // #)", "floor(# / 2)", "sign(#)", "# + 1"),
]
CONDITIONS = ["# != #", "# > #", "# == 0", "k != FAR", "k == FAR", "m < FAR"]
LEAVES = ["k", "m", "n", "0", "1", "1", "2", "k - FAR"]


def integer(rng, depth, leaves=LEAVES):
    def part(match):
        return (integer if match[0] == "#" else condition)(rng, depth - rng.choice((1, 1, 2)), leaves)

    return f"({re.sub(r'[#?]', part, rng.choice(INTEGERS)) if depth > 0 else rng.choice(leaves)})"


def condition(rng, depth, leaves=LEAVES):
    return re.sub("#", lambda _: integer(rng, depth - 1, leaves), rng.choice(CONDITIONS))


def lookalike(rng, text):
    """A text with the same value where it has one, or with nearly the same letters."""
    opening = rng.choice([match.start() for match in re.finditer(r"(?<!\w)\(", text)])
    depths = itertools.accumulate((c == "(") - (c == ")") for c in text[opening:])
    closing = opening + next(place for place, depth in enumerate(depths) if not depth)
    unbracketed = text[:opening] + text[opening + 1 : closing] + text[closing + 1 :]
    other = integer(rng, 1)
    same = [text, f"{text} + 0*(1 // {other})", f"{text} + {other} - {other}", f"max({text}, {text} - n)"]
    return f"({rng.choice([unbracketed, unbracketed, *same])})"


def plain_value(text, at):
    """By Python's own arithmetic. None where there is no value."""
    words = {"floor": math.floor, "sign": lambda x: (x > 0) - (x < 0), "F": Fraction}
    try:
        return eval(re.sub(r"\d+", r"F(\g<0>)", text), words | {name: Fraction(x) for name, x in at.items()})
    except ZeroDivisionError:
        return None


def point_at(statement, at):
    point = Point(statement)
    point.variables = dict(at)
    return point


@pytest.mark.parametrize("seed", SEEDS)
def test_sizes_that_fit_are_equal_wherever_they_have_values(seed):
    rng, read, counts = (
        random.Random(seed),
        term_reader(read_statement({"for": SORTS, "then": "k == k"}), {}),
        Counter(),
    )
    for _ in range(150):
        choice = f"({rng.choice('km1')} if {rng.choice('kmn')} > 1 else {rng.choice('n2')})"
        inner = rng.choice([integer(rng, 2), f"2*{choice}", f"k - {choice}", f"(m*{choice})"])
        wrap = rng.choice(["{}", "max({}, 1)", "min(n, {})", "({}) // 2", "max({}, m) % n"])
        texts = [wrap.format(text).replace("FAR", "3") for text in (inner, lookalike(rng, inner))]
        try:
            fits = same_shape(*((read(text),) for text in texts))
        except ClaimError:
            continue
        counts[fits] += 1
        for at in GRID[::5] if fits else ():
            left, right = (plain_value(text, at) for text in texts)
            assert left is None or right is None or isinstance(left, float) or left == right, (texts, at)
    assert min(counts[True], counts[False]) > 10, counts


# Each S is the size, or a lookalike of it, and each V a new vector of that size.
VECTORS = [
    *("ones(S)", "zeros(S)", "V + V", "V * V", "V if ? else V", "V if ? else 0", "where(V > 0, V, V)", "eye(S) @ V"),
    *("ones(S + 2)[2:]", "ones(9)[:S]", "ones(9)[1:S + 1]", "[j for j in range(0, S)]", "diag(eye(S))", "s[#]"),
    *("block([ones(9)[2:S], ones(2)])", "sum(V for j in range(0, #))", "entries(ones(S, 1))", "kron(V, [1])"),
    *("ones(S, 2)[:, #]", "max(V, V)", "svals(ones(S, S))", "limit(s)"),
]


def vector(rng, depth, size):
    def part(match):
        if match[0] == "V":
            return vector(rng, depth - 1, size)
        return lookalike(rng, size) if match[0] == "S" else (integer if match[0] == "#" else condition)(rng, 1)

    return f"({re.sub(r'[SV#?]', part, rng.choice(VECTORS if depth > 0 else VECTORS[:2]))})"


def claim_on_shapes(rng, then):
    """With a vector for V in the conclusion, and a sequence `s` of such vectors."""
    size = rng.choice(["{}", "(max({}, 1))", "(abs({}) % 3 + 1)"]).format(integer(rng, rng.randrange(3)))
    then = re.sub(r"\bV\b", lambda _: vector(rng, rng.choice((0, 1, 1, 2)), size), then).replace("SIZE", size)
    sequence = {"start": vector(rng, 0, size), "next": rng.choice([vector(rng, 0, size), "s[t] / 2"])}
    return {"for": SORTS, "then": then, "sequence": {"s": sequence} if re.search(r"\bs[\[)]", then) else {}}


def with_far(table, far):
    return eval(repr(table).replace("FAR", str(far)))


@pytest.mark.parametrize("seed", SEEDS)
def test_an_evaluated_shape_is_its_type(seed):
    rng, counts = random.Random(seed), Counter()
    for _ in range(60):
        try:
            statement = read_statement(with_far(claim_on_shapes(rng, "V == 0"), 3))
        except ClaimError:
            continue
        term = statement.then.parts[0]
        try:
            needs = Normaliser(ProofContext(statement, 0, Budget(1e9))).conditions(term)
        except RefusalError, ExhaustedError:
            needs = None
        for at in rng.sample(GRID, 8):
            point = point_at(statement, at)
            relied_on = needs is not None and all(map(point.truth, needs))
            point.budget.allowance = math.inf
            with EXACT.active():
                value, (lengths, fault) = point.value(term), point.integers(term.shape, point.root)
            if relied_on:
                assert value.fault is None and fault is None and lengths[0] >= 1, (term, at)
            if value.fault is None and fault is None:
                assert list(value.data.shape[:-1]) == [max(length, 0) for length in lengths], (term, at)
                counts[relied_on] += 1
    assert min(counts[True], counts[False]) > 20, counts


def claim_on_lags(rng):
    leaves = [*LEAVES, "t", "t", "t - FAR"]
    lag = integer(rng, rng.randrange(1, 3), leaves)
    index = rng.choice([f"t + {lag} - {lookalike(rng, lag)}", f"t - {lag}", f"max(t - {lag}, 0)", f"t + 0*{lag}"])
    inner = rng.choice(["t", "t", "t + 1", "t - 1", index])
    uses = [f"x[{index}]", f"x[t] if t < FAR else x[{index}]", f"x[t + 0*floor(x[{inner}])]", f"y[{inner}]"]
    sequences = {"x": {"start": rng.choice(["1", ["1", "1"]]), "next": rng.choice(uses)}}
    sequences["y"] = {"start": "1", "next": rng.choice(["1", "x[t]", f"x[{index}]"])}
    return {"for": SORTS, "sequence": sequences, "then": rng.choice(["x[k] >= 0", "x[1] >= 0", "x[k + 1] == 1"])}


def hard_claim(rng):
    if rng.random() < 0.4:
        return claim_on_lags(rng)
    if rng.random() < 0.3:
        hypothesis = rng.choice(["sum(V) >= 0", "V == V", "norm(V) >= 0", "V[0] >= 0"])
        table = claim_on_shapes(rng, hypothesis)
        return table | {"given": table["then"], "then": condition(rng, 1)}
    return claim_on_shapes(rng, rng.choice(["sum(0*V + 1) == SIZE", "norm(V) >= 0", "V @ V >= 0", "V[0] >= 0"]))


def assert_true_on_the_grid(table, verdict):
    statement = read_statement(table)
    for at in GRID:
        point = point_at(statement, at)
        if all(map(point.truth, statement.given)):
            assert verdict == "proved" and point.truth(statement.then) is not False, (table, at)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_claim_with_a_large_constant_is_proved_only_if_it_holds_with_a_small_one(seed):
    rng, counts = random.Random(seed), Counter()
    for _ in range(60):
        try:
            statement = read_statement(table := with_far(hard_claim(rng), FAR))
        except ClaimError:
            continue
        prover = Prover(statement, Hints(), lambda _: Admitted(), 5e7)
        found = prover.prove() or prover.refute_hypotheses()
        assert not [note for note in prover.notes if "crashed" in note], table
        counts["proved" if found else "open"] += 1
        if found:
            assert_steps_hold(statement, found.certificate)
            try:
                verdict = check_proof(read_statement(shrunk(table)), shrunk(found.certificate)).verdict
            except ClaimError:  # the proof needs the constant to be large
                continue
            assert_true_on_the_grid(shrunk(table), verdict)
            counts["shrunk"] += 1
    assert min(counts["shrunk"], counts["open"]) >= 5, counts


@pytest.mark.parametrize("seed", SEEDS)
def test_a_sequence_that_the_kernel_calls_total_has_every_term(seed):
    rng, counts = random.Random(seed), Counter()
    for _ in range(100):
        try:
            statement = read_statement(with_far(claim_on_lags(rng), 3) | {"then": "x[6] == x[6]"})
            total = is_total(Normaliser(ProofContext(statement, 0, Budget(1e9))), statement.then.parts[0].parts[0])
        except ClaimError, RefusalError, ExhaustedError:
            continue
        counts[total] += 1
        assert not total or all(point_at(statement, at).truth(statement.then) for at in GRID[::3]), statement
    assert min(counts[True], counts[False]) > 10, counts


# Certificates and claims that once got a wrong verdict

BRACKETED, UNBRACKETED = "max(2*(1 if 0 > 1 else 2), 1)", "max(2*1 if 0 > 1 else 2, 1)"
PARTIAL = f"ones(1 + 0*(1 // (k - {FAR})))"


def out_of_range(claim):
    """Entry 3 of a comparison whose sides have four entries and two."""
    steps = [{"claim": f"ones({BRACKETED}) >= zeros({UNBRACKETED})", "rule": "plain"}]
    return {
        "kind": "proof",
        "steps": [*steps, {"claim": claim, "rule": "instance", "premises": [1], "with": {"at": "3"}}],
    }


@pytest.mark.parametrize(("verdict", "last"), [("proved", "a > 0"), ("vacuous", "0 == 1")])
def test_sizes_that_print_alike_prove_nothing(verdict, last):
    entry = {"verdict": verdict, "claim": {"for": {"a": "real"}, "then": "a > 0"}, "certificate": out_of_range(last)}
    assert "the shapes do not fit" in replay_entry(entry).reason


def test_the_kernel_checks_the_sizes_that_the_type_checker_matched(monkeypatch):
    monkeypatch.setattr(shapes, "polynomial", lambda size: shapes.sympy.Integer(1))
    certificate = out_of_range("a > 0")
    certificate["steps"][0]["claim"] = "ones(7 - 3) >= zeros(7 - 5)"
    with pytest.raises(ClaimError, match="not plainly equal"):
        check_proof(read_statement({"for": {"a": "real"}, "then": "a > 0"}), certificate)


def test_the_kernel_looks_for_circles_itself(monkeypatch):
    monkeypatch.setattr("lemmata.theorems.core.statement.refuse_circles", lambda *_: None)
    sequences = {"x": {"start": "1", "next": "y[t + 1]"}, "y": {"start": "1", "next": "x[t + 1]"}}
    statement = read_statement({"for": {"k": "natural"}, "sequence": sequences, "then": "x[k] >= 0"})
    with pytest.raises(ClaimError, match="has a value only if"):
        check_proof(statement, {"steps": [{"claim": "x[k] >= 0", "rule": "plain"}]})


def test_the_size_of_a_first_term_is_not_assumed_to_have_a_value():
    then = f"x[1][i] == 1 and k != {FAR}"
    table = {"for": {"k": "natural", "i": "natural"}, "given": "i < 1", "then": then}
    statement = read_statement(table | {"sequence": {"x": {"start": PARTIAL, "next": "ones(1)"}}})
    steps = [{"claim": "i < 1", "rule": "given"}, {"claim": then, "rule": "arithmetic", "name": "nlsat", "cites": [1]}]
    with pytest.raises(ClaimError, match=r"the size .* has a value only if"):
        check_proof(statement, {"steps": steps})


@pytest.mark.parametrize(
    ("table", "verdict"),
    [
        ({"given": f"sum({PARTIAL} if k != {FAR} else ones(1)) == 1", "then": f"k != {FAR}"}, "violated"),
        ({"given": [f"sum({PARTIAL} if k != {FAR} else ones(1)) == 1", f"k == {FAR}"], "then": "k < 0"}, "violated"),
        (
            {
                "let": {"A": f"max(2*(1 if k != {FAR} else 2), 1)", "B": f"max(2*1 if k != {FAR} else 2, 1)"},
                "sequence": {"x": {"start": "1", "next": "x[t + B - A]"}},
                "then": "x[1] >= 0",
            },
            "undefined",
        ),
    ],
)
def test_a_claim_that_fails_at_one_far_point_has_no_proof(table, verdict):
    claim = from_table({"id": "far", "for": {"k": "natural"}, **table})
    prover = Prover(claim.statement, Hints(), lambda _: Admitted(), 3e8)
    assert prover.prove() is None and prover.refute_hypotheses() is None
    assert lm.check(claim, at={"k": FAR}).verdict == verdict
    assert lm.check(claim, effort="quick").verdict in (verdict, "unknown")


@pytest.mark.parametrize(
    "choice",
    [
        f"1 if 0 < 1 else ones(2)*sum(block([{PARTIAL}, ones(1)]))",
        f"1 if 0 < 1 or sum(entries({PARTIAL})) > 0 else ones(2)",
        "x[1]",
    ],
)
def test_a_hypothesis_says_nothing_of_a_joined_size_that_it_does_not_evaluate(choice):
    following = f"1 if 0 < 1 else x[t]*sum(kron(ones(1 + 0*(1 // (k + t - {FAR}))), [1]))"
    table = {"for": {"k": "natural"}, "given": f"sum({choice}) >= 0", "then": f"k != {FAR}"}
    table["sequence"] = {"x": {"start": "ones(2)", "next": following}} if choice == "x[1]" else {}
    claim = from_table({"id": "far", **table})
    steps = [{"claim": table["given"], "rule": "given"}, {"claim": table["then"], "rule": "plain", "cites": [1]}]
    with pytest.raises(ClaimError, match="refused"):
        check_proof(claim.statement, {"steps": steps})
    assert lm.check(claim, at={"k": FAR}).verdict == "violated"


@pytest.mark.parametrize(
    ("value", "then"),
    [
        (f"ones(2)*(1 if 0 < 1 else sum(entries({PARTIAL})))", f"k != {FAR}"),
        (f"ones(2) if 0 < 1 else block([ones({FAR} - k), ones(k + 2 - {FAR})])", f"k <= {FAR}"),
    ],
)
def test_an_instance_of_a_lemma_says_nothing_of_a_joined_size_in_its_argument(value, then):
    general = "sum(1 if 0 < 1 else u) == 2"
    lemma = {"claim": {"for": {"u": "vector(2)"}, "then": general}}
    lemma["proof"] = {"steps": [{"claim": general, "rule": "plain"}]}
    used = {"claim": general.replace(" u)", f" ({value}))"), "rule": "lemma", "name": "spread", "with": {"u": value}}
    proof = {"lemmas": {"spread": lemma}, "steps": [used, {"claim": then, "rule": "plain", "cites": [1]}]}
    with pytest.raises(ClaimError, match="step 2"):
        check_proof(read_statement({"for": {"k": "natural"}, "then": then}), proof)


def test_an_instance_of_a_range_says_nothing_of_a_joined_size_in_its_index():
    body, at = "sum(1 if 0 < 1 else j*ones(2)) == 2", f"0 if 0 < 1 else floor(sum(entries({PARTIAL})))"
    steps = [
        {"claim": f"all({body} for j in range(0, 1))", "rule": "plain"},
        {"claim": body.replace("j", f"({at})"), "rule": "instance", "premises": [1], "with": {"at": at}},
        {"claim": f"k != {FAR}", "rule": "plain", "cites": [2]},
    ]
    with pytest.raises(ClaimError, match="step 3"):
        check_proof(read_statement({"for": {"k": "natural"}, "then": f"k != {FAR}"}), {"steps": steps})


@pytest.mark.parametrize(
    "table",
    [
        {"for": {"k": "natural", "r": "integer"}, "given": ["r > 0", "k // r >= 1"], "then": "sum(ones(k // r)) >= 1"},
        {"for": {"x": "vector(n // r)", "r": "integer"}, "then": "x @ x >= 0"},
        {
            "for": {"v": "vector(n)", "i": "natural"},
            "given": "i <= n",
            "then": "sum(1 if 0 < 1 else block([v[i:], v[:i]])) == n",
        },
        {"for": {"x": "vector(min(d, 2*d))", "y": "vector(d)"}, "then": "2*(x @ y) <= x @ x + y @ y"},
        {
            "for": {"x": "vector(h % n + 1)", "y": "vector((n + 1) % n + 1)"},
            "let": {"h": "n + 1"},
            "then": "x @ y == y @ x",
        },
    ],
)
def test_a_size_that_the_hypotheses_give_a_value_is_used(table):
    assert lm.check(from_table({"id": "sized", **table}), effort="quick").verdict == "proved"


@pytest.mark.parametrize(
    "table",
    [
        {"for": {"r": "natural", "n": "size"}, "then": "r == 0 or sum(ones(n // r + 1)) >= 1"},
        {"for": {"A": "matrix(n*d, d)", "x": "vector(d)"}, "then": "norm(svals(A) + x) >= 0"},
        {
            "for": {"k": "natural", "a": "real"},
            "sequence": {"x": {"start": "1", "next": "sum(ones(floor(x[t]) + 1))"}},
            "given": ["x[k] > 0", "a > 1"],
            "then": "a > 0",
        },
    ],
)
def test_a_size_that_is_evaluated_with_its_term_is_used(table):
    assert lm.check(from_table({"id": "sized", **table}), effort="quick").verdict == "proved"


def test_the_size_of_a_sequence_is_not_assumed_to_be_whole():
    table = {"for": {"k": "integer", "m": "natural"}, "sequence": {"x": {"start": "ones(2**k + 1)", "next": "x[t]"}}}
    whole = "floor(rank(diag(1 if 0 < 1 else x[m]))) == rank(diag(1 if 0 < 1 else x[m]))"
    with pytest.raises(ClaimError, match="may not be an integer"):
        check_proof(
            read_statement(table | {"then": "0 < 1"}),
            {"steps": [{"claim": whole, "rule": "assume"}, {"claim": "0 < 1", "rule": "plain", "cites": [1]}]},
        )


@pytest.mark.parametrize(
    "then", ["sum(a if 0 < 1 else JOINED) == 2*a", "sum(1 + sum(JOINED for j in range(0, 0))) == 2 + 0*a"]
)
def test_a_slice_that_ends_before_it_starts_does_not_shorten_a_block(then):
    table = {"for": {"a": "real", "v": "vector(5)"}, "then": then.replace("JOINED", "block([v[3:1], ones(4)])")}
    assert Prover(read_statement(table), Hints(), lambda _: Admitted(), 3e8).prove() is None


@pytest.mark.parametrize("one", ["1", "sum(1 for j in range(0, 1))", "max(j for j in range(0, 2))"])
def test_a_joined_size_is_checked_even_if_it_has_a_range_of_its_own(one):
    def prove(start, length):
        then = f"sum(a if 0 < 1 else block([v[{start}:{one}], ones(4)])) == {length}*a"
        statement = read_statement({"for": {"a": "real", "v": "vector(5)"}, "then": then})
        return check_proof(statement, {"entries": 5, "steps": [{"claim": then, "rule": "plain"}]})

    assert prove(0, 5).verdict == "proved"
    with pytest.raises(ClaimError, match="may be negative"):
        prove(3, 2)


def test_a_claim_that_cannot_be_written_at_step_0_is_still_checked():
    sequence = {"x": {"start": "ones(2**(k - 1) + 1)", "next": "x[t]"}}
    table = {"for": {"k": "natural"}, "given": "k >= 1", "sequence": sequence, "then": "sum(x[1]) >= 2"}
    result = lm.check(from_table({"id": "halved", **table}), effort="quick")
    assert result.verdict == "supported" and not result.interrupted


@pytest.mark.parametrize("size", ["k", "2**(k - 1)", "1 // k"])
def test_no_array_is_chosen_at_a_size_that_it_cannot_have(size):
    claim = from_table({"id": "chosen", "for": {"k": "natural"}, "exists": {"y": f"vector({size})"}, "then": "y >= 0"})
    result = lm.check(claim, at={"k": 0})
    assert (result.verdict, result.interrupted) == ("unknown", False)


def with_sequences(given=(), **definitions):
    parts = {name: {"start": start, "next": following} for name, (start, following) in definitions.items()}
    return read_statement({"for": SORTS, "given": [*given], "sequence": parts, "then": "x[k] >= 0"})


@pytest.mark.parametrize(
    "definitions",
    [
        *({"x": ("1", f"2*x[{index}]")} for index in ("n", "k", "k + 1", "n - 1", "n - t", "t + k", "2*t", "t*t", "1")),
        {"x": ("1", "x[t] if t < 500000 else x[t + 0*floor(x[t + 1])]")},
        {"x": ("1", "sum(1 for j in range(0, floor(x[t + 1])))")},
        {"x": ("1", "sum(x[j] for j in range(0, k))")},
        {"x": ("1", "2*x[n]"), "given": ["n >= 4", "k < n"]},
        {"x": ("1", "y[k]"), "y": ("0", "x[t]")},
        {"x": ("y[1]", "1"), "y": ("0", "x[t]")},
        {"x": (["1", "x[1]"], "1")},
    ],
    ids=str,
)
def test_a_circle_is_found_on_loading(definitions):
    with pytest.raises(ClaimError, match=r"`[xy]` is circular") as error:
        with_sequences(**definitions)
    assert error.value.key[0] == "sequence"


@pytest.mark.parametrize(
    "definitions",
    [
        *({"x": ("1", f"x[{index}]")} for index in ("0", "t // 2", "min(t, k)", "max(t - k, 0)", "t - t % n", "t - m")),
        {"x": (["1", "2*x[0]"], "x[1] + x[n % 2]")},
        {"x": ("1", "x[k] if t >= k else 1")},
        {"x": ("1", "1 + sum(0.5**j * x[t - j] for j in range(0, t))")},
        {"x": ("1", "1 + sum(x[t + 1 - j] for j in range(1, t + 1))")},
        {"x": ("1", "sum(x[j] for j in range(0, k) if j <= t)")},
        {"x": ("1", "y[k]"), "y": ("0", "y[t] + x[0]")},
        {"x": ("1", "y[2*t]"), "y": ("0", "x[1]")},
        {"x": (["1", "1", "1"], "x[t - 2 + n]"), "given": ["n <= 2"]},
        {"x": ("y[0]", "1"), "y": ("0", "x[t + 1]")},
    ],
    ids=str,
)
def test_a_definition_that_only_looks_back_is_accepted(definitions):
    statement = with_sequences(**definitions)
    assert point_at(statement, {"k": 3, "m": 0, "n": 2}).truth(statement.then)


def test_the_step_in_a_shape_is_not_the_claims_own_t():
    sized = "ones(1 + floor(y[t]/500000))"
    sequences = {"y": {"start": "0", "next": "y[t] + 1"}, "x": {"start": sized, "next": sized}}
    with pytest.raises(ClaimError, match="the shape of `x` changes with the step"):
        read_statement({"for": {"t": "natural"}, "sequence": sequences, "then": "sum(x[1]) == 1"})
