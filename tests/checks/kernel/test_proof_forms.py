"""Normal forms, formulas and conditions for a value, against the exact evaluator on random terms."""

import itertools
import random
from collections import Counter
from functools import reduce

import numpy as np
import pytest
from flint import fmpq

from lemmata.checks.kernel.proofs.context import ProofContext
from lemmata.checks.kernel.proofs.definedness import is_exact
from lemmata.checks.kernel.proofs.form_to_term import array_of, to_term
from lemmata.checks.kernel.proofs.formulas import RELATIONS, thawed
from lemmata.checks.kernel.proofs.normal_form import is_vector
from lemmata.checks.kernel.proofs.normaliser import Normaliser
from lemmata.checks.kernel.proofs.refusals import RefusalError
from lemmata.checks.kernel.proofs.syntax import over
from lemmata.numerics import NO_VALUE, TRUE, UNDECIDED, Budget, Evaluator, Exact, ExhaustedError, Value, faults_of
from lemmata.theorems import ClaimError, Kind, apply, is_apply, number, read_statement, term_reader, variable
from tests.support.certificates import check_proof

SORTS = {
    **{"a": "real", "b": "real", "p": "positive", "k": "natural", "m": "integer"},
    **{"x": "vector(n)", "y": "vector(n)", "w": "vector(d)", "z": "vector(2)"},
    **{"A": "matrix(n, n)", "B": "matrix(n, d)", "Z": "matrix(2, 2)"},
    **{"S": "psd(n)", "D": "diagonal(n)", "Q": "orthogonal(n)"},
}
SEQUENCES = {
    "f": {"start": ["a", "1"], "next": "f[t] - b * f[t - 1] + t"},
    "g": {"start": "a", "next": "1 / g[t] + sum(f[j] for j in range(t))"},
    "u": {"start": "x", "next": "A @ u[t] + f[t + 1] * y"},
}
STATEMENT = read_statement({"for": SORTS, "sequence": SEQUENCES, "then": "a == a"})
READ = term_reader(STATEMENT, {})
EQUATIONS = [
    *("n == d", "n == 1", "k == 0", "k == m + 1", "m == k", "a == 0", "a == p", "p == b", "b == a * b", "x == y"),
    *("A @ x == y", "y == A @ x", "Q.T @ Q == eye(n)", "Q @ Q.T == eye(n)", "S @ S == S", "A == A.T", "A == S"),
    *("A @ S == S @ A", "p * B @ w == x", "x @ x == 1", "outer(x, x) == S", "B.T @ B == eye(d)"),
    *("A @ A == 0", "x == 1"),
]

# In a pattern, a capital after $ is a new term: R real, I integer, T truth, V vector, M square matrix, C mask.
# W and N are a vector and a matrix with the other size, which is `o` where this one is `s`. J binds an index.
REALS = [
    *("$R + $R", "$R - $R", "$R * $R", "$R / $R", "-$R", "$R % $R", "$R // $R", "$R ** $I", "$R ** $R", "$I"),
    *("$R ** 2", "$R ** -1", "$R ** (1/2)", "$R ** (-2/3)", "$R ** 0", "abs($R)", "sqrt($R)", "exp($R)", "log($R)"),
    *("sin($R)", "cos($R)", "tanh($R)", "sign($R)", "min($R, $R)", "max($R, $R, -inf)", "$R if $T else $R"),
    *("$V @ $V", "$V[$I]", "$M[$I, $I]", "$V[0]", "sum($V)", "prod($V)", "min($V)", "max($V)", "sum($M)", "max($M)"),
    *("norm($V)", "norm($V, 1)", "norm($V, inf)", "norm($V, 3)", "norm($V, $R)", "norm($M)", "norm($N, 1)"),
    *("norm($N, inf)", 'norm($N, "fro")', 'norm($M, "nuc")', "trace($M)", "det($M)", "eigmin($M)", "cond($N)"),
    *("f[$I]", "g[$I]", "f[k + 2]", "g[k + 1]", "sum($V[$I:$I])", "sum($M[0:$I, 0])", "trace($N.T @ $N)"),
    *("sum($R $J)", "sum($R $J)", "prod($R $J)", "min($R $J)", "max($R $J)", "sum($R $J if $T)", "where($T, $R, $R)"),
    *("sum($R * $V[j] for j in range(0, $s))", "sum($V[j] * $V[j] for j in range(0, $s))"),
    *("sum($M[j, j] for j in range(0, $s))", "sum($R * $M[0:k, 0][j] for j in range(0, k))"),
    *("sum(svals($N))", "spectral_radius($M)", "eigmax($M)", "trace(logm($M))", "entries($N)[$I]", "pi", "floor($R)"),
    *("det(block([[$M, $V], [$V.T, $R]]))", "min_norm($N, $V) @ $W", "sum($M[$I:, :$I])"),
]
# For blocks, X is a vector and Y a square matrix of both sizes together, and U and Z have one more than this size.
JOINED = [
    *("block([$V, $W])", "block([$V, $W])", "block([$W, $V])", "block([$V, zeros($o)])", "$Y @ $X", "$X @ $Y"),
    *("$X + $X", "$R * $X", "$Y[$I]", "diag($Y)", "$X * $X", "ones($s + $o)", "block([$V[:$I], $V, $W])[:$s + $o]"),
    *("block([[eye($s)], [zeros($o, $s)]]) @ $V", "block([[zeros($s, $o)], [eye($o)]]) @ $W"),
]
TILED = [
    *["block([[$M, $N], [$N.T, outer($W, $W)]])", "block([[$M, zeros($s, $o)], [$N.T, eye($o)]])"] * 2,
    *("block([[$N, $M], [eye($o), $N.T]])", "block([[eye($o), $N.T], [$N, $M]])", "block([[$M, $N], [$N.T, eye($o)]])"),
    *("block([[$M, $N], [eye($o), $N.T]])", "block([[$M], [$N.T]]) @ block([[$M, $N]])", "$Y @ $Y", "$Y.T", "$Y - $Y"),
    *("outer($X, $X)", "eye($s + $o)", "diag($X)", "inv($Y)", "mpow($Y, 2)", "sum($Y $J)"),
]
LONGER = ["block([$V, $R])", "block([$R, $V])", "block([$V, [$R]])", "block([zeros($s), 1])", "$Z @ $U", "$U - $U"]
BORDERED = [
    *("block([[$M, $V], [$V.T, $R]])", "block([[$R, $V.T], [$V, $M]])", "block([[$V, $M], [$R, $V.T]])", "$Z @ $Z"),
    *("block([[$M, $V], [[$V], [[$R]]]])", "block([[$M, zeros($s, 1)], [ones(1, $s), eye(1)]])", "outer($U, $U)"),
    *("$Z.T + eye($s + 1)", "block([[$M], [$V.T]]) @ block([[$M, $V]])"),
]
BLOCKS = [
    *("$X", "$Y", "$U", "$Z", "$X @ $X", "$X @ $Y @ $X", "$U @ $Z @ $U", "$Y @ $Y", "$Z @ $Z", "trace($Y @ $Y)"),
    *("trace($Z)", "$Y[$I, $I]", "$U[$I]", "sum($X)", "norm($U)", 'norm($Y, "fro")', "det($Z)", "$X[$I:]", "$Y == $Y"),
    *("$U >= 0", "is_psd($Z)", "block([[$V, $V], [$V, $V]]).T @ block([$V, $V])", "block([$R, $R]) @ block([$R, $R])"),
    *("block([[$V.T, $R], [$V.T, $R]]) @ $U", "block([$V, $R, $W]) @ block([$V, $R, $W])", "block([$V, $V[k:]])"),
    "sum(block([$V[:j], $V[j:]]) for j in range(1, $s))",
]
INTEGERS = [
    *("$I + $I", "$I - $I", "$I * $I", "-$I", "$I % $I", "$I // 2", "$I ** $I", "abs($I)", "min($I, 0)", "floor($R)"),
    *("max($I, $I)", "-min($I, 0)", "sign($R)", "rank($N)", "$I if $T else $I", "sum($I $J)", "$I + 1", "$I - 1"),
]
VECTORS = [
    *("$V + $V", "$V - $R", "$R * $V", "$V * $V", "$V / $R", "$R / $V", "$V ** 2", "$V ** $I", "$R ** $V", "abs($V)"),
    *("sqrt($V)", "max($V, $R)", "$M @ $V", "$V @ $M", "$N @ $W", "$M[$I]", "$M[:, $I]", "diag($M)", "$V[:]"),
    *("where($C, $V, $R)", "where($C, $V, $V)", "$V if $T else $V", "$R if $T else $V", "sum($V $J)", "prod($V $J)"),
    *("max($V $J)", "[$R for j in range(0, $s)]", "[$R for j in range(1, $s + 1)]", "hadamard($V, $V)", "eigvals($M)"),
    *("sum($V[j] * $M[j] for j in range(0, $s))", "block([$V, $R])[1:]", "$V % $R"),
]
MATRICES = [
    *("$M + $M", "$M - $M", "$R * $M", "$M / $R", "$M @ $M", "$M @ $M", "$M.T", "$N @ $N.T", "outer($V, $V)"),
    *("diag($V)", "inv($M)", "pinv($M)", "mpow($M, $I)", "mpow($M, 2)", "mpow($M, -1)", "mpow($M, $R)", "sqrtm($M)"),
    *("expm($M)", "hadamard($M, $M)", "sum($M $J)", "$M if $T else $M", "$M if $T else 0", "$N @ pinv($N)"),
    *("[$V for j in range(0, $s)]", "sum(outer($M[j], $M[j]) for j in range(0, $s))", "kron($M, [[$R]])"),
]
OBLONGS = ["$M @ $N", "$N + $N", "outer($V, $W)", "$R * $N", "sum($N $J)", "[$W for j in range(0, $s)]"]
MASKS = ["$V > $R", "$V != 0", "$V == $V", "$C and $C", "$C or $C", "not $C", "$T or $C"]
TRUTHS = [
    *("$R < $R", "$R <= $R", "$R == $R", "$R != 0", "$R >= 0", "$R > 0", "$I < $I", "$I >= $I", "$R < inf"),
    *("$V == $V", "$V != $R", "$V >= $R", "$M == $M", "$M != 0", "$T and $T", "$T or $T", "not $T", "$T if $T else $T"),
    *("all($C)", "any($C)", "all($T $J)", "any($T $J)", "is_psd($M)", "is_pd($M)", "loewner($M, $M)"),
    *("all($I * j < $R for j in range($I, $I))", "any(2 * j >= $R for j in range($I, $I))"),
]
PATTERNS = dict(zip("RIVMNCT", (REALS, INTEGERS, VECTORS, MATRICES, OBLONGS, MASKS, TRUTHS), strict=True))
PATTERNS |= {"X": JOINED, "Y": TILED, "U": LONGER, "Z": BORDERED, "B": BLOCKS}
ARRAYS = {
    "n": (["x", "y", "u[k]", "u[k + 1]"], ["A", "A", "S", "D", "Q"], ["B"]),
    "d": (["w", "B[0]"], ["B.T @ B"], ["B.T"]),
    "2": (["z", "[a, b]"], ["Z", "[[a, 1], [1, b]]"], ["outer(z, x)"]),
}
OTHER = {"n": "d", "d": "n", "2": "n"}


def text(rng, kind, depth, size="n", bound=()):
    if kind in "RIT":
        size = rng.choice(["n", "n", "n", "d", "2"])
    if kind == "W":
        kind, size = "V", OTHER[size]
    if kind not in "BXYUZ" and (depth <= 0 or (kind not in "TC" and rng.random() < 0.15)):
        vectors, matrices, oblongs = ARRAYS[size]
        leaves = {
            "R": ["a", "a", "b", "p", "0", "1", "2", "-1", "1/2", "k", *bound, *bound],
            "I": ["k", "k", "m", "n", "d", "0", "0", "1", "2", *bound, *bound, *bound],
            "V": [*vectors, *vectors, f"ones({size})", f"zeros({size})", f"1 / {vectors[0]}"],
            "M": [*matrices, *matrices, f"eye({size})", f"ones({size}, {size})"],
            "N": oblongs,
            "C": [f"{vectors[0]} != 0", f"{vectors[1]} > 0"],
            "T": ["a > 0", "a != 0", "k == 0", "m < k", "n == d", *(f"{j} < 1" for j in bound)],
        }
        return f"({rng.choice(leaves[kind])})"
    patterns = [p for p in PATTERNS[kind] if depth > 0 or p.startswith("block")]
    pattern, index = rng.choice(patterns), rng.choice("ijk")
    inside = (*bound, index) if "$J" in pattern else (*bound, "j") if "for j" in pattern else bound
    first, *rest = pattern.split("$")
    for piece in rest:
        if piece[0] == "J":
            start = "0" if rng.random() < 0.6 else text(rng, "I", 0, size, bound)
            first += f"for {index} in range({start}, {text(rng, 'I', rng.randrange(2), size, bound)})"
        elif piece[0] in "so":
            first += size if piece[0] == "s" else OTHER[size]
        else:
            first += text(rng, piece[0], depth - rng.choice((1, 1, 2)), size, bound if "range(" in first else inside)
        first += piece[1:]
    return f"({first})"


def instance(rng):
    def array(*shape):
        pool = rng.choice([[0, 1], [-1, 0, 1, 2], [1, 2, 3, 4], [-2, -1, fmpq(1, 2), 3]])
        return np.array([fmpq(rng.choice(pool)) for _ in range(int(np.prod(shape)))], dtype=object).reshape(shape)

    n, d = rng.choice((1, 2, 2, 3)), rng.choice((1, 2))
    values = {"n": n, "d": d, "k": rng.choice((0, 0, 1, 2, 3)), "m": rng.randint(-2, 2)}
    values |= {"a": array(), "b": array(), "p": np.array(fmpq(rng.choice((1, 2, 4)), rng.choice((1, 2))))}
    values |= {"x": array(n), "y": array(n), "w": array(d), "z": array(2)}
    values |= {"A": array(n, n), "B": array(n, d), "Z": array(2, 2)}
    half, eye = array(n, rng.randint(1, n)), np.eye(n, dtype=int).astype(object) * fmpq(1)
    values |= {"S": half @ half.T, "D": eye * array(n), "Q": eye[rng.sample(range(n), n)] * rng.choice((1, -1))}
    # Ties, so that each equation is true somewhere.
    if rng.random() < 0.5:
        values |= {"a": values["p"], "b": values["p"], "y": values["A"] @ values["x"]}
    return values


class Reference(Evaluator):
    def _compute(self, term, scope):
        if not is_apply(term, "defined"):
            return super()._compute(term, scope)
        fault = faults_of(self.value(term.parts[0], scope)).max()
        return Value(np.array([-TRUE if fault >= NO_VALUE else UNDECIDED if fault else TRUE], dtype=np.int8))


class Point:
    def __init__(self, values):
        self.values, self.exact = values, Exact(128)
        self.evaluator = Reference(self.exact, STATEMENT.sequences, {})
        self.evaluator.bind(values)

    def __call__(self, term):
        """A truth value or an array of floats; `none` if there is no value, and `unknown` if that is not settled."""
        self.evaluator.budget.allowance = self.evaluator.budget.spent + 3e7
        try:
            with self.exact.active():
                value = self.evaluator.value(term)
                if fault := faults_of(value).max(initial=0):
                    return "none" if fault >= NO_VALUE else "unknown"
                if term.type.kind is Kind.TRUTH:
                    return "unknown" if value.data[0] == UNDECIDED else bool(value.data[0] == TRUE)
                floats = self.exact.to_floats(value.data)[..., 0]
                # The middle of a wide ball says nothing.
                low, high = self.exact.signs((value.data - value.data) * 10**12 + 1)
        except ExhaustedError:
            return "unknown"
        return floats if np.isfinite(floats).all() and (low == high).all() else "unknown"

    def meets(self, truths):
        """Each has a value if those before it are true."""
        for truth in truths:
            found = self(truth)
            assert found != "none", f"the condition `{truth}` has no value"
            if found is not True:
                return found
        return True


def as_term(whole):
    """The truth that a formula stands for."""
    kind, parts = whole
    if kind in ("and", "or"):
        empty = apply("eq" if kind == "and" else "ne", 0, 0)
        return reduce(lambda p, q: apply(kind, p, q), map(as_term, parts)) if parts else empty
    if kind in ("not", "atom"):
        return ~as_term(parts[0]) if kind == "not" else parts[0]
    if kind == "all":
        return over("all", variable(parts[0], "natural"), to_term(thawed(parts[1])), as_term(parts[2]))
    form = thawed(parts[0])
    if kind == "sign":
        return apply(next(op for op, signs in RELATIONS.items() if signs == parts[1]), 0, to_term(form))
    word = max((word for _, word in form), key=len)
    column = word and is_vector(word[-1]) and not word[-1][1]
    array = to_term(form, array_of(word, (number(1),) * (1 if column else 2)).shape)
    return apply("eq", array, 0) if kind == "zero" else apply(f"is_{kind}", array)


def unknown(value):
    return isinstance(value, str) and value == "unknown"


def compare_atoms(context, points):
    """What an atom says of itself holds wherever it has a value, whatever equations were in use."""
    for atom, point in itertools.product(list(context.atoms.values()), points):
        if atom.term.free <= point.values.keys() and not isinstance(value := point(atom.term), str):
            assert value.ndim or abs(value) < 1e-9 or np.sign(value) in atom.signs, f"the sign of `{atom}`"
            assert not atom.whole or np.allclose(value, np.round(value)), f"`{atom}` is not whole"
            assert not atom.symmetric or np.allclose(value, value.T), f"`{atom}` is not symmetric"


def compare(source, entries, equations, points, counts):
    try:
        term = READ(source)
    except ClaimError:
        return
    algebra = Normaliser(ProofContext(STATEMENT, entries, Budget(2e8)))
    equations, truth = [READ(equation) for equation in equations], term.type.kind is Kind.TRUTH
    try:
        needs, exact = algebra.conditions(term), truth and is_exact(algebra, term)
        child = reduce(Normaliser.modulo, equations, algebra)
        normal = as_term(child.formula(term)) if truth else child.normalised(term)
    except RefusalError, ClaimError, ExhaustedError:
        counts["refused"] += 1
        return
    counts["embeddings"] += bool(algebra.context.embeddings)
    for point in points:
        value, met = point(term), point.meets(needs)
        if exact and value is True:
            counts["exact"] += 1
            assert met is not False, f"the conditions {needs} are not exact at {point.values}"
        if met is not True or unknown(value):
            counts["outside"] += met is False
            continue
        assert not isinstance(value, str), f"the conditions {needs} are too weak at {point.values}"
        if all(point(equation) is True for equation in equations) and not unknown(other := point(normal)):
            counts["truths" if truth else "numbers"] += 1
            counts["under equations"] += bool(equations)
            same = not isinstance(other, str) and np.shape(value) == np.shape(other) and np.allclose(value, other)
            assert same, f"`{normal}` is {other}, not {value}, at {point.values}"
    compare_atoms(algebra.context, points[:3])


def coincidences(rng, point):
    """Random equations that happen to be true at the point."""
    for kind in rng.choices("RIVM", k=8):
        source = f"{text(rng, kind, rng.randrange(2))} == {text(rng, kind, rng.randrange(2))}"
        try:
            if (
                point.meets(
                    (*Normaliser(ProofContext(STATEMENT, 0, Budget(2e8))).conditions(READ(source)), READ(source))
                )
                is True
            ):
                yield source
        except RefusalError, ClaimError, ExhaustedError:
            continue


def cases(seed, count, kinds):
    rng = random.Random(seed)
    for case in range(count):
        if case % 50 == 0:
            points = [Point(instance(rng)) for _ in range(8)]
        if case % 10 == 0:
            point = rng.choice(points)
            true = [equation for equation in EQUATIONS if point(READ(equation)) is True] + [*coincidences(rng, point)]
        equations = rng.sample(true, min(len(true), rng.choice((0, 0, 1, 2, 3))))
        source = text(rng, rng.choice(kinds), rng.choice((2, 3, 3, 4)), rng.choice("nn2"))
        yield source, rng.choice((0, 0, 2, 3)), equations, points


def compare_all(seed, count, kinds):
    counts = Counter()
    for source, entries, equations, points in cases(seed, count, kinds):
        try:
            compare(source, entries, equations, points, counts)
        except AssertionError as error:
            pytest.fail(f"{source}, with {entries} entries and under {equations}: {error}")
    return counts


@pytest.mark.parametrize("seed", range(2))
def test_blocks_agree_with_the_evaluator(seed):
    counts = compare_all(seed, 120, "B")
    assert counts["numbers"] > 200
    assert counts["embeddings"] > 30


@pytest.mark.parametrize("seed", range(3))
def test_forms_agree_with_the_evaluator(seed):
    counts = compare_all(seed, 400, "RRRVMTT")
    assert counts["numbers"] > 500
    assert min(counts[name] for name in ("truths", "under equations", "exact", "outside")) > 50


@pytest.mark.parametrize(
    ("source", "entries"),
    [
        ("mpow(A, -min(m, 0))", 0),
        ("a ** -min(m, 0)", 0),
        ("where(x != 0, 1 / x if p > 0 else x, 0)", 0),
        ("all(x == 0 or (1 / x if p > 0 else x) != 0)", 0),
        ("sum(A[0:k, 0][j] / a for j in range(0, k))", 0),
        ("sum(A[0:m, 0][j] for j in range(0, m))", 0),
        ("a if p > 0 else max(1 / max(0 for j in range(n)) + a, 1 / max(0 for j in range(n)) + b)", 0),
        ("eye(2) + inv(Z)", 2),
    ],
)
def test_awkward_terms(source, entries):
    rng, counts = random.Random(0), Counter()
    compare(source, entries, [], [Point(instance(rng)) for _ in range(60)], counts)
    assert counts["numbers"] + counts["truths"] > 10


@pytest.mark.parametrize("equation", ["x == abs(x)", "x == x * x", "k == (k if m < k else 0)"])
def test_an_equation_may_have_its_left_side_on_the_right(equation):
    rng, counts = random.Random(0), Counter()
    compare("sum(abs(u[k + 1] * x))", 0, [equation], [Point(instance(rng)) for _ in range(40)], counts)
    assert counts["under equations"] > 3


def plain(claim, **more):
    return {"claim": claim, "rule": "plain", **more}


def refused(table, *steps, entries=0):
    statement = read_statement({"for": SORTS} | table)
    with pytest.raises(ClaimError, match="refused"):
        check_proof(statement, {"entries": entries, "steps": [*steps, plain(table["then"])]})


@pytest.mark.parametrize(
    "claim",
    ["mpow(A, -min(m, 0)) == eye(n)", "0 ** -min(m, 0) > 0", "where([0, 1] != 0, 1 / [0, 1] if a > 0 else 1, 0) < inf"],
)
def test_false_claims_are_not_plain(claim):
    refused({"then": claim}, entries=2)


def test_an_atom_takes_no_sign_from_an_assumption():
    loop = "sum(max(a + i - i for j in range(n)) for i in range(1, k))"
    assumed = [{"claim": claim, "rule": "assume"} for claim in ("a == p", "p == b")]
    refused({"then": "max(b for j in range(n)) > 0"}, *assumed, plain(f"{loop} - {loop} + p == b", modulo=[1, 2]))


def test_a_sequence_is_not_total_by_an_assumption():
    refused(
        {"sequence": {"f": {"start": "1", "next": "1 / a"}}, "then": "f[k] == f[k]"},
        {"claim": "a == 1", "rule": "assume"},
        {"claim": "defined(f[k])", "rule": "arithmetic", "name": "smt", "modulo": [1]},
    )


@pytest.mark.parametrize(
    "following",
    [
        *("f[abs(t) + 1] + 1", "f[max(t, 0) + 1] + 1", "sum(ones(1 + 2 ** -t))", "f[t - 1]"),
        "f[t + 1 + 1e3000*1e3000*t - 1e3000*(1e3000*t)] + 1",
    ],
)
def test_a_sequence_that_cannot_be_evaluated_is_not_total(following):
    refused({"sequence": {"f": {"start": "1", "next": following}}, "then": "f[k] == f[k]"})


def test_a_sum_over_a_declared_size_is_contracted():
    claim = "sum(x[j] * y[j] for j in range(0, n - 1)) == x @ y"
    statement = read_statement({"for": {"x": "vector(n - 1)", "y": "vector(n - 1)"}, "then": claim})
    algebra = Normaliser(ProofContext(statement, 0, Budget(2e8)))
    assert algebra.form(statement.then.parts[0]) == algebra.form(statement.then.parts[1])
