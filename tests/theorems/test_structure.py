"""Whatever `Structure` asserts of a term is true of its values."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from lemmata.numerics import Evaluator, Floats, faults_of
from lemmata.theorems import Kind, Structure, from_table, walk

SORTS = {
    **{"a": "real", "c": "nonnegative", "k": "natural", "x": "vector(n)", "y": "vector(n)", "w": "simplex(n)"},
    **{"A": "matrix(n, n)", "B": "matrix(n, n)", "S": "symmetric(n)", "D": "diagonal(n)", "P": "psd(n)", "G": "pd(n)"},
}
# In a form, #s, #v and #m each stand for a new scalar, vector or matrix; $s, $v and $m for the same one each time.
LEAVES = {
    "s": ["a", "c", "k", "2", "n", "pi", "r[k]"],
    "v": ["x", "y", "w", "ones(n)", "zeros(n)", "z[k]"],
    "m": ["A", "B", "S", "D", "P", "G", "eye(n)", "ones(n, n)", "zeros(n, n)", "X[k]", "Y[k]"],
}
FORMS = {
    "s": "#s + #s; #s - #s; -#s; #s * #s; $s * $s; #s / #s; #s**2; #s**3; #s**(-2); #s**(1/2); abs(#s); sqrt(#s);"
    "exp(#s); log(#s); #v @ #v; $v @ $v; norm(#m); sum(#v); prod(#v); min(#v); max(#v); min(#s, #s); max(#s, #s);"
    "#v[0]; #m[0, n - 1]; trace(#m); det(#m); eigmin(#m); eigmax(#m); spectral_radius(#m); #s if a > 0 else #s;"
    "sum(#s - j for j in range(0, k)); prod(#v[j] for j in range(0, n)); trace(kron(#m, #m));"
    "det([[#s, $s], [$s, #s]]); det([[#s, #s], [#s, #s]]); trace(zeros(n, k + 1) @ ones(k + 1, n))",
    "v": "#v + #v; #v - #v; #s * #v; $v * $v; #v / #v; #m @ #v; #v @ #m; diag(#m); eigvals(#m); svals(#m); #m[0];"
    "where(x > 0, #v, #v); max(#v, #s); min(#v, #s); hadamard(#v, #v); [#s for j in range(0, n)]",
    "m": "#m + #m; #m - #m; -#m; #s * #m; #m * #s; #m / #s; #m @ #m; #m.T; $m @ $m; $m @ $m.T; $m.T @ #m @ $m;"
    "$m @ #m @ $m; $m + $m.T; $m - $m.T; $m @ A + A.T @ $m.T; $m @ A + $m.T @ A.T; hadamard(#m, #m); outer($v, $v);"
    "hadamard($m, $m.T); outer(#v, #v); outer(x, $v) + outer($v, x); diag(#v); inv(#m); pinv(#m); expm(#m);"
    "sqrtm(#m); logm(#m); mpow(#m, k - 1); mpow(#m, 1/2); #m if a > 0 else #m; #m if a > 0 else 0;"
    "sum(j * #m for j in range(-1, k)); sum(outer($m[j], $m[j]) for j in range(0, n)); kron(#m, #m)[0:n, 0:n];"
    "(#s * $m) @ (#s * $m).T; inv($m) @ #m @ inv($m.T)",
}


def expression(rng, kind, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(LEAVES[kind])
    text = rng.choice(FORMS[kind].split(";")).strip()
    for part in "svm":
        if f"${part}" in text:
            text = text.replace(f"${part}", expression(rng, part, depth - 1))
        while f"#{part}" in text:
            text = text.replace(f"#{part}", expression(rng, part, depth - 1), 1)
    return f"({text})"


def random_statement(rng):
    def sequence(kind):
        start = rng.choice([leaf for leaf in LEAVES[kind] if "[" not in leaf])
        return {"start": start, "next": expression(rng, kind, 2).replace("[k]", "[t]")}

    sequences = {"r": sequence("s"), "z": sequence("v"), "X": sequence("m"), "Y": sequence("m")}
    terms = [expression(rng, kind, depth) for kind, depth in zip("svmmmm", (3, 2, 1, 2, 2, 3), strict=True)]
    then = " and ".join(f"{term} == 0" for term in (*terms, "r[k]", "z[k]", "X[k]", "Y[k]", "c*P"))
    return from_table({"id": "random", "for": SORTS, "sequence": sequences, "then": then}).statement


def random_values(rng, lanes=16):
    n = int(rng.integers(2, 4))
    A, B, S, F, H = rng.normal(size=(5, n, n, lanes))
    x, y, w = rng.normal(size=(3, n, lanes))
    a, c = rng.normal(size=(2, lanes))
    identity = np.eye(n)[..., None]
    return {
        **{"n": n, "k": int(rng.integers(0, 4)), "a": a, "c": c * c, "x": x, "y": y, "w": w * w / (w * w).sum(axis=0)},
        **{"A": A, "B": B, "S": S + S.swapaxes(0, 1), "D": identity * H[0]},
        **{"P": F[0][:, None] * F[0][None], "G": np.einsum("ikl,jkl->ijl", H, H) + identity},
    }


def check_assertions(statement, values):
    """Returns how many assertions of each kind were tested."""
    structure, counts = Structure(statement.sequences), Counter()
    evaluator = Evaluator(Floats(), statement.sequences, values)
    for term in walk(statement.then):
        if term.type.kind not in (Kind.REAL, Kind.INTEGER) or not term.free <= values.keys():
            continue
        value = evaluator.value(term)
        if value.lost:
            continue
        data, fault = np.broadcast_arrays(value.data, faults_of(value))
        inner = tuple(range(data.ndim - 1))
        data = data[..., ((fault == 0) & (abs(data) < 1e6)).all(axis=inner)]
        if not data.size:
            continue
        slack = 1e-5 * (1 + abs(data).max(axis=inner))
        if structure.nonnegative(term):
            counts["nonnegative"] += 1
            assert (data >= -slack).all(), term
        if len(term.shape) == 2 and (structure.symmetric(term) or structure.psd(term)):
            counts["symmetric"] += 1
            assert (abs(data - data.swapaxes(0, 1)) <= slack).all(), term
        if structure.psd(term):
            counts["psd"] += 1
            assert (np.linalg.eigvalsh(np.moveaxis(data, -1, 0))[:, 0] >= -slack).all(), term
    return counts


@settings(derandomize=True, deadline=None, max_examples=100, phases=[Phase.generate])
@given(st.integers(0, 2**32))
def test_assertions_are_true_of_the_values(seed):
    with Floats().active():
        counts = check_assertions(random_statement(random.Random(seed)), random_values(np.random.default_rng(seed)))
    assert counts.keys() == {"nonnegative", "symmetric", "psd"}


def qualities(text, **sequences):
    table = {"id": "one", "for": SORTS, "sequence": sequences, "then": f"({text}) == 0"}
    statement = from_table(table).statement
    structure, term = Structure(statement.sequences), statement.then.parts[0]
    names = ("symmetric", "psd") if len(term.shape) == 2 else ("nonnegative",)
    return " ".join(name for name in names if getattr(structure, name)(term))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A.T @ P @ A", "symmetric psd"),
        ("c * S @ S + outer(x, x)", "symmetric psd"),
        ("kron(P, G)", "symmetric psd"),
        ("kron(S, P)", "symmetric"),
        ("A @ S @ A.T", "symmetric"),
        ("a * P", "symmetric"),
        ("logm(G)", "symmetric"),
        ("[[a, c], [c, 1]]", "symmetric"),
        ("P @ G", ""),
        ("A @ A", ""),
        ("A @ P @ A", ""),
        ("expm(A)", ""),
        ("ones(n, k)", ""),
        ("x @ x + max(a, c)", "nonnegative"),
        ("diag(P)", "nonnegative"),
        ("P[0]", ""),
        ("min(a, c)", ""),
        ("a**3", ""),
        ("(A @ A)[0]", ""),
    ],
)
def test_what_the_form_shows(text, expected):
    assert qualities(text) == expected


def test_a_sequence_has_what_its_start_has_and_its_step_keeps():
    assert qualities("X[k]", X={"start": "P", "next": "A @ X[t] @ A.T + G"}) == "symmetric psd"
    assert qualities("X[k]", X={"start": "S", "next": "A @ X[t] @ A.T + G"}) == "symmetric"
    assert qualities("X[k]", X={"start": ["P", "A"], "next": "X[t]"}) == ""


def test_a_sequence_loses_what_one_that_it_uses_loses():
    chain = {"u": {"start": "1", "next": "v[t]"}, "v": {"start": "1", "next": "z[t]"}}
    assert qualities("u[k]", **chain, z={"start": "1", "next": "u[t] + 1"}) == "nonnegative"
    assert qualities("u[k]", **chain, z={"start": "1", "next": "u[t] - 1"}) == ""
