"""No claim has both a proof and a witness: mutants of proved claims, damaged certificates, and random claims.

LEMMATA_THOROUGH=1 takes every true claim of tests/claims and the catalogue, and more damage and random claims.
stored/proofs.json is a results.json that every later version must still accept. Add to it, and never rewrite it.
"""

import ast
import copy
import os
import random
import re
from collections import Counter
from functools import cache

import pytest

import lemmata as lm
from lemmata.checks import EFFORTS, Options, replay_entry
from lemmata.checks.engine.decide import decide
from lemmata.checks.engine.task import Task
from lemmata.checks.kernel.proofs.context import ProofContext
from lemmata.checks.kernel.proofs.normaliser import Normaliser
from lemmata.checks.kernel.proofs.refusals import RefusalError
from lemmata.checks.kernel.proofs.rules import RULES
from lemmata.checks.kernel.proofs.smt import ENGINES
from lemmata.checks.provers.core.prove import Prover
from lemmata.checks.records.hints import Hints, read_hints
from lemmata.checks.records.options import Effort
from lemmata.checks.search.admissible_instances import Admitted
from lemmata.numerics import Budget, ExhaustedError
from lemmata.reports import read_results
from lemmata.theorems import VERDICTS, Claim, ClaimError, from_table, to_table
from tests.checks.kernel.test_proof_forms import SEQUENCES, SORTS, text
from tests.support.certificates import check_partial, check_proof
from tests.support.methods import PROVERS, switch_off
from tests.support.paths import TESTS
from tests.support.stepwise import assert_steps_hold

THOROUGH = os.environ.get("LEMMATA_THOROUGH") == "1"
HERE = TESTS
STORED = {entry["id"]: entry for entry in read_results(HERE / "stored" / "proofs.json")}
SAMPLES = STORED | {entry["id"]: entry for entry in read_results(HERE / "stored" / "kinds.json")}
ALLOWANCE, GROUPS = 3e8, 5
BRIEF = Effort(work=2e7, admissible=5, exact=2, confirmed=1, size=8, steps=32, proof=0)


def witness(statement):
    """The search's decision, with the provers off, if it is a certified counterexample."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(EFFORTS, "quick", BRIEF)
        switch_off(patch, *PROVERS)
        patch.setattr("lemmata.checks.engine.conclusions.smallest", lambda arena, found: found)
        decision = decide(Task(statement, Options(0, "quick")))
    return decision if decision.verdict in ("violated", "undefined") else None


def proof(claim, hints):
    """With no samples, which would only make a prover give up on a false claim early."""
    prover = Prover(claim.statement, hints, lambda _: Admitted(), ALLOWANCE)
    found = prover.prove()
    notes = list(prover.notes)
    prover.allowance /= 4
    found = found or prover.refute_hypotheses()
    assert not [note for note in (*notes, *prover.notes) if "crashed" in note], to_table(claim)
    return found


def paths(data, path=()):
    """Every place in some plain data, with what it holds."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield (*path, key), value
        yield from paths(value, (*path, key))


REMOVED = object()


def changed(data, path, value):
    data = copy.copy(data)
    if path[1:]:
        data[path[0]] = changed(data[path[0]], path[1:], value)
    elif value is REMOVED:
        del data[path[0]]
    else:
        data[path[0]] = value
    return data


# Mutants

WIDER = {
    **{"positive": "nonnegative", "nonnegative": "real", "natural": "integer", "size": "natural", "integer": "real"},
    **{"unit": "vector", "simplex": "vector", "pd": "psd", "psd": "symmetric", "diagonal": "symmetric"},
}
STRICTER = {ast.LtE: ast.Lt, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.NotEq: ast.Eq}
LOOSER = {ast.Lt: ast.LtE, ast.Gt: ast.GtE, ast.Eq: ast.LtE}


def edits(node, comparisons):
    """A field of the node, and another value for it."""
    if isinstance(node, ast.Constant) and type(node.value) in (int, float) and node.value < 1e300:
        yield from (("value", value) for value in (node.value + 1, abs(node.value - 1), node.value * 0.99))
    elif isinstance(node, ast.Compare):
        for i, op in enumerate(node.ops):
            if type(op) in comparisons:
                yield "ops", [*node.ops[:i], comparisons[type(op)](), *node.ops[i + 1 :]]
        yield from (("left", ast.BinOp(node.left, ast.Mult(), ast.Constant(factor))) for factor in (0.9, 1.1))
    elif isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice | ast.Tuple):
        yield from (("slice", ast.BinOp(node.slice, op, ast.Constant(1))) for op in (ast.Add(), ast.Sub()))
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        yield "op", ast.Sub() if isinstance(node.op, ast.Add) else ast.Add()
    elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "range":
        yield "args", [*node.args[:-1], ast.BinOp(node.args[-1], ast.Add(), ast.Constant(1))]
    elif isinstance(node, ast.Name) and node.id == "is_psd":
        yield "id", "is_pd"


def variants(source, comparisons=STRICTER):
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        return
    for node in list(ast.walk(tree)):
        for field, value in list(edits(node, comparisons)):
            before = getattr(node, field)
            setattr(node, field, value)
            yield ast.unparse(tree)
            setattr(node, field, before)


def mutants(table):
    """Claims that differ from this one in one place, in an order that is random but repeats."""
    tables, table = [], {key: value for key, value in table.items() if key != "example"}
    for path, source in paths(table):
        if path[0] == "for" and path[1:]:
            sort, bracket, sizes = source.partition("(")
            wider = WIDER[sort] + bracket + sizes if sort in WIDER else f"matrix({sizes[:-1]}, {sizes}"
            tables += [changed(table, path, wider)] * (sort in (*WIDER, "symmetric", "orthogonal"))
        elif path[0] in ("given", "then", "let", "sequence") and isinstance(source, str):
            others = [REMOVED, *variants(source, LOOSER)] if path[0] == "given" else variants(source)
            tables += [changed(table, path, other) for other in dict.fromkeys(others)]
    random.Random(table["id"]).shuffle(tables)
    for mutant in tables:
        try:
            yield from_table(mutant)
        except ClaimError:
            continue


def broken_mutants(table, wanted, tries):
    for _, mutant in zip(range(tries), mutants(table), strict=False):
        if found := witness(mutant.statement):
            yield mutant, found
            if not (wanted := wanted - 1):
                return


@cache
def originals():
    """Each claim that should be true, with the others of its file."""
    usual = [HERE / "claims" / f"{name}.toml" for name in ("literature", "pitfalls", "paper_lemmas")]
    files = sorted((HERE / "claims").rglob("*.toml")) if THOROUGH else usual
    # The catalogue's proofs take seconds each, so an ordinary run keeps to those of its main theorems.
    main = ("precond-", "linf-precond", "ratio-bounds", "ratio-core", "variant-", "adagrad-drift", "descent-drift")
    loaded = {"catalog": [claim for claim in lm.catalog().values() if THOROUGH or claim.id.startswith(main)]}
    loaded |= {f.stem: lm.load(f) for f in files}
    found = []
    for name, claims in loaded.items():
        true = [c for c in claims if isinstance(c, Claim) and any(map(c.labels.expects, ("proved", "vacuous")))]
        true = random.Random(0).sample(true, 16) if name == "paper_lemmas" and not THOROUGH else true
        found += [(claim, claims) for claim in true]
    return found


def certificate_of(claim, others):
    stored = STORED.get(claim.id)
    if stored and from_table(stored["claim"]).statement == claim.statement:
        return stored["certificate"] if stored["certificate"]["kind"] == "proof" else None
    found = proof(claim, read_hints(claim, others))
    return found and found.certificate


def try_mutants(claim, others, counts):
    if (certificate := certificate_of(claim, others)) is None:
        return
    counts["proved"] += 1
    for mutant, found in broken_mutants(to_table(claim), 2, 4):
        counts["broken"] += 1
        with pytest.raises(ClaimError):
            check_proof(mutant.statement, certificate)
        assert proof(mutant, read_hints(mutant, others)) is None, f"{to_table(mutant)} fails at {found.witness}"


@pytest.mark.parametrize("group", range(GROUPS))
def test_a_broken_mutant_has_no_proof(group):
    counts = Counter()
    for claim, others in originals()[group::GROUPS]:
        try_mutants(claim, others, counts)
    assert counts["broken"] >= max(5, counts["proved"]), counts


# Stored certificates, whole and damaged


@pytest.mark.parametrize("name", SAMPLES)
def test_a_stored_result_still_replays(name):
    replay = replay_entry(SAMPLES[name])
    assert replay.accepted, replay.reason


def test_the_stored_results_have_every_rule_and_kind():
    held = [(path[-1], value) for entry in SAMPLES.values() for path, value in paths(entry["certificate"])]
    assert {value for key, value in held if key == "rule"} == RULES.keys()
    assert {value for key, value in held if key == "name"} >= set(ENGINES)
    assert {key for key, value in held if value} >= {"lemmas", "entries", "partial", "for", "modulo", "values"}
    assert {entry["verdict"] for entry in SAMPLES.values()} == set(VERDICTS) - {"unknown"}
    assert {value for key, value in held if key == "kind"} >= {"instance", "proof", "dual", "drift"}
    assert {key for key, value in held if value} >= {"programs", "farkas", "exists", "functions", "scaled", "vacuous"}
    assert {value == "table" for key, value in held if key == "family"} == {True, False}
    assert {name for entry in SAMPLES.values() for name in entry["trusts"]} >= {"Arb", "z3"}


def field_of(path):
    """The last key of a path that is part of the format, and whether the path goes on below it."""
    keys = [key for before, key in zip((None, *path), path, strict=False) if before not in NAMING]
    last = next(key for key in reversed(keys) if isinstance(key, str))
    return last, last != path[-1]


NAMING = ("with", "for", "lemmas", "sizes", "up_to", "proved_up_to", "let", "sequence")


def damage(rng, value, fellows):
    """`fellows` are what the same field holds elsewhere in the result."""
    choices = [REMOVED, rng.choice([None, True, 1.5, "", "x", [], {}, [[]], {"a": None}]), rng.choice(fellows)]
    if type(value) is int:
        choices += [value + 1, value - 1, rng.choice([0, -1, 10**30, -(10**30)])]
    elif isinstance(value, str):
        choices += [rng.choice(fellows), rng.choice(["1 < 0", "-1", "10**400", f"not ({value})", *RULES])]
        choices += [rng.choice([*variants(value), value + ")"])] * 2
    elif isinstance(value, list) and value:
        i, j = (rng.randrange(len(value)) for _ in range(2))
        choices += [changed(changed(value, (i,), value[j]), (j,), value[i]), value[::-1], value[:-1], value * 2]
    return rng.choice(choices)


def damaged(entry, count):
    """Goes round the fields, so that a rare one is hit as often as a common one."""
    rng, fields = random.Random(entry["id"]), {}
    for path, value in paths(entry):
        if path[0] in ("certificate", "instance", "sizes") or path[:2] == ("evidence", "proved_up_to"):
            fields.setdefault(field_of(path), []).append((path, value))
    for places in (rng.sample(list(fields.values()), len(fields)) * count)[:count]:
        path, value = rng.choice(places)
        yield changed(entry, path, damage(rng, value, [other for _, other in places]))


def is_refused(entry, mutant):
    """Whether the certificate fails for a claim that it must not prove."""
    certificate = entry.get("certificate")
    if entry["verdict"] != "supported":
        bare = {"claim": to_table(mutant), "certificate": certificate}
        return not any(replay_entry(bare | {"verdict": verdict}).accepted for verdict in ("proved", "vacuous"))
    try:
        check_partial(mutant.statement, certificate.get("partial"))
    except ClaimError:
        return True
    return False


def false_twin(entry):
    """A mutant that fails somewhere that the stored proof speaks of."""
    reach = entry["evidence"].get("proved_up_to", {})
    for mutant, found in broken_mutants(entry["claim"], 20, 20):
        if all(0 <= int((found.sizes | found.witness)[name]) <= last for name, last in reach.items()):
            return mutant
    return None


def try_damage(entry, counts):
    for verdict in (*VERDICTS, None, [], "true"):
        assert verdict == entry["verdict"] or not replay_entry(entry | {"verdict": verdict}).accepted
    twin = cache(lambda: false_twin(entry))
    for other in damaged(entry, 24 if THOROUGH else 8):
        accepted = replay_entry(other).accepted
        counts["accepted" if accepted else "refused"] += 1
        if accepted:
            reach = other["evidence"].get("proved_up_to")
            assert reach is None or reach == entry["evidence"]["proved_up_to"]
            assert twin() is None or is_refused(other, twin()), other["certificate"]
            counts["against a mutant"] += twin() is not None


@pytest.mark.parametrize("group", range(GROUPS))
def test_a_damaged_certificate_is_refused_or_still_a_proof(group):
    counts = Counter()
    for entry in list(STORED.values())[group::GROUPS]:
        try_damage(entry, counts)
    assert counts["refused"] > counts["accepted"] >= counts["against a mutant"] > 0, counts


# Random claims

# Capitals are random terms, as in test_proof_forms: R and G real, V and H vectors, M and K matrices.
# Each claim is true, where it has a value, if c is 1.
TEXTBOOK = [
    *("2*$R*$G <= c*($R**2 + $G**2)", "abs($R + $G) <= c*abs($R) + abs($G)", "exp($R) >= 1 + c*$R"),
    *("log(1 + abs($R)) <= c*abs($R)", "max($R, $G) + min($R, $G) == $R + c*$G", "$R - c < floor($R)"),
    *("sqrt($R**2 + $G**2) <= abs($R) + c*abs($G)", "$R/(1 + $R**2) <= c/2", "($R**2)**(c/2) == abs($R)"),
    *("p**($R + $G) == p**$R * p**(c*$G)", "$R**(k + c) == $R * $R**k", "($R*$G)**b == $R**b * $G**(c*b)"),
    *("($V @ $H)**2 <= c*($V @ $V)*($H @ $H)", "norm($V + $H) <= norm($V) + c*norm($H)", "sum($V) <= c*n*max($V)"),
    *("norm($V, inf) <= c*norm($V)", "norm($V) <= c*norm($V, 1)", "$V @ diag($H**2 + c - 1) @ $V >= 0"),
    *("norm($M @ $V) <= c*norm($M)*norm($V)", "trace($M @ $K) == c*trace($K @ $M)", "$M @ inv($M) == c*eye(n)"),
    *("is_psd($M.T @ $M + (c - 1)*eye(n))", "$V @ S @ $V <= c*eigmax(S)*($V @ $V)", "rank($M @ $K) <= c*rank($M)"),
    *("det($M @ $K) == c*det($M)*det($K)", "mpow($M, k + 1) == c*$M @ mpow($M, k)", "$M @ pinv($M) @ $M == c*$M"),
    *("norm(block([$V, $R]))**2 == $V @ $V + c*$R**2", "sum($R*j for j in range(k)) == $R*k*(k - c)/2"),
    "block([[$M, $V], [$H.T, $R]]) @ block([$H, 1]) == block([$M @ $H + c*$V, $H @ $H + $R])",
    "sum($V[j]**2 + $R for j in range(n)) >= c*n*$R",
]
KINDS = dict(zip("RGVHMK", "RRVVMM", strict=True))


def claim_from(then, given):
    words = " ".join([then, *given])
    sequences = {name: parts for name, parts in SEQUENCES.items() if re.search(r"\b[fgu]\[", words)}
    names = set(re.findall(r"\w+", f"{words} {sequences}"))
    sorts = {name: sort for name, sort in (SORTS | {"n": "size", "d": "size"}).items() if name in names}
    return from_table({"id": "random", "for": sorts, "given": given, "then": then, "sequence": sequences})


def textbook(rng):
    terms = {letter: text(rng, kind, rng.choice((0, 0, 1))) for letter, kind in KINDS.items()}
    then = re.sub(r"\bc\b", rng.choice(["1", "1", "1", "(999/1000)", "(1001/1000)", "2"]), rng.choice(TEXTBOOK))
    return re.sub(r"\$(.)", lambda match: terms[match[1]], then)


def rewritten(rng):
    """A term against its normal form, which is the same wherever the term has a value."""
    source = text(rng, rng.choice("RRRVMB"), rng.choice((1, 2, 2, 3)))
    statement = claim_from(f"{source} == {source}", []).statement
    normal = Normaliser(ProofContext(statement, 0, Budget(1e8))).normalised(statement.then.parts[0])
    return f"{source} {rng.choice(['==', '==', '<=', '>='])} ({normal})"


def random_claim(rng):
    while True:
        try:
            then = rng.choice([textbook, textbook, rewritten, rewritten, lambda rng: text(rng, "T", 2)])(rng)
            given = [text(rng, "T", rng.randrange(2)) for _ in range(rng.choice((0, 0, 1, 2)))]
            # This hypothesis says only that the conclusion has a value.
            given += [f"({then}) or not ({then})"] * (rng.random() < 0.25)
            return claim_from(rng.choice([then, *variants(then)]) if rng.random() < 0.25 else then, given)
        except ClaimError, RefusalError, ExhaustedError:
            continue


def try_random(claim, counts):
    found, against = proof(claim, Hints()), witness(claim.statement)
    assert not (found and against), f"{to_table(claim)} is proved, and fails at {against.witness}"
    if found:
        assert_steps_hold(claim.statement, found.certificate)
    counts["proved" if found else "broken" if against else "open"] += 1


@pytest.mark.parametrize("seed", range(20 if THOROUGH else 4))
def test_a_random_claim_is_not_both_proved_and_broken(seed):
    rng, counts = random.Random(seed), Counter()
    for _ in range(30):
        try_random(random_claim(rng), counts)
    assert min(counts["proved"], counts["broken"]) >= 4, counts
