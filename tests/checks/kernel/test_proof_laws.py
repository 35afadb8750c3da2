"""Every law that a proof may quote, at exact instances: small, singular, zero, and built to meet `given`."""

import itertools
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import sympy

from lemmata.checks.kernel import Outcome, examine
from lemmata.checks.kernel.proofs import laws
from lemmata.checks.kernel.proofs.context import ProofContext
from lemmata.checks.kernel.proofs.normaliser import Normaliser
from lemmata.numerics import Budget
from lemmata.theorems import as_instance, conjuncts, is_apply, read_statement, walk

NUMBERS = [Fraction(x) for x in ("-4", "-2", "-1", "-1/2", "0", "0", "1/3", "1/2", "1", "1", "3/2", "2", "4")]
ADMISSIBLE, TRIES = 24, 400


def filled(shape, draw):
    return np.array([Fraction(draw()) for _ in range(int(np.prod(shape)))], dtype=object).reshape(shape)


def eye(n, d=None):
    return np.eye(n, d, dtype=int).astype(object) * Fraction(1)


def exactly(function, A):
    return np.array([[Fraction(int(x.p), int(x.q)) for x in row] for row in function(sympy.Matrix(A)).tolist()])


class Draw:
    """One instance. A matrix is built from rational orthogonal ones, so its spectrum is known exactly."""

    def __init__(self, rng, turn, spectral):
        self.rng, self.spectral, self.zero = rng, spectral, turn % 12 == 1
        self.sizes, self.largest = {}, 1 if turn % 6 == 0 else 3
        self.vectors, self.numbers = [], {Fraction(0)}

    def number(self):
        return Fraction(0) if self.zero else self.rng.choice(NUMBERS)

    def orthogonal(self, n):
        v = filled((n,), lambda: self.rng.randint(-2, 2))
        U = eye(n) - 2 * np.outer(v, v) / (v @ v) if any(v) else eye(n)
        self.vectors += list(U.T)
        return U

    def composed(self, U, V, value):
        middle = eye(len(U), len(V)) * filled((len(U), len(V)), value)
        self.numbers |= set(middle.flat)
        return U @ middle @ V.T

    def size(self, size):
        if size.name not in self.sizes:
            self.sizes[size.name] = self.rng.randint(1, self.largest)
        return self.sizes[size.name]

    def value(self, x):
        rng, shape = self.rng, tuple(map(self.size, x.shape))
        spectra = {"symmetric": self.number, "psd": lambda: abs(self.number()), "pd": lambda: abs(self.number()) + 1}
        match x.sort:
            case "size":
                return self.size(x)
            case "natural" | "integer":
                return rng.randint(0 if x.sort == "natural" else -3, 3)
            case "real" | "nonnegative" | "positive":
                return self.number() if x.sort == "real" else abs(self.number()) + (x.sort == "positive")
            case "symmetric" | "psd" | "pd":
                U = self.orthogonal(shape[0])
                return self.composed(U, U, spectra[x.sort])
            case "matrix" if self.spectral or rng.random() < 0.5:
                return self.composed(*map(self.orthogonal, shape), spectra["psd"])
            case "vector" | "matrix":
                return filled(shape, rng.choice([self.number] * 4 + [spectra["psd"], lambda: 0]))
            case "diagonal":
                return eye(shape[0]) * filled(shape, self.number)
            case "orthogonal" | "unit":
                return self.orthogonal(shape[0]) if x.sort == "orthogonal" else self.orthogonal(shape[0])[0]
        pytest.fail(f"these tests cannot draw the sort `{x.sort}` yet")

    def candidates(self, x):
        if not x.shape:
            return range(8) if x.sort == "natural" else sorted(self.numbers)
        n = self.size(x.shape[0])
        return [*(v for v in self.vectors if len(v) == n), *eye(n), filled((n,), lambda: 0)]


def with_eigenvector(M, x, a):
    along = np.outer(x, x) / (x @ x) if any(x) else 0 * M
    return (eye(len(x)) - along) @ M @ (eye(len(x)) - along) + a * along


# What to put for a variable so that a hypothesis is met, since chance alone would meet it only trivially.
BUILT = {
    "M @ N == eye(n)": lambda v: {"N": exactly(sympy.Matrix.pinv, v["M"])},
    "M @ N == N @ M": lambda v: {"N": v["M"] @ v["M"] / 4 - v["M"] + eye(v["n"])},
    "A @ X @ A == A": lambda v: {"X": exactly(sympy.Matrix.pinv, v["A"])},
    "A @ pinv(A) @ y == y": lambda v: {"y": v["A"] @ v["A"].T @ v["y"]},
    "Q @ Q == P": lambda v: {"P": v["Q"] @ v["Q"]},
    "M @ A == A @ K": lambda v: {"M": v["A"] @ v["K"] @ v["A"].T, "K": v["K"] @ v["A"].T @ v["A"]},
    **{f"{M} @ x == a*x": lambda v, M=M: {M: with_eigenvector(v[M], v["x"], v["a"])} for M in "MSP"},
}


def parts(law):
    """Each conclusion by itself, so that a tie hides nothing, and what the kernel reads from its having a value."""
    needed = Normaliser(ProofContext(law, 0, Budget())).conditions(law.then)
    plain = [c for c in needed if not any(is_apply(node, "defined") for node in walk(c))]
    opened = replace(law, declared=law.variables | law.exists, exists={})
    return [replace(opened, then=part) for part in (*conjuncts(law.then), *plain)]


def findings(statements, values):
    plain = {name: x.tolist() if isinstance(x, np.ndarray) else x for name, x in values.items()}
    instance = as_instance(statements[0], plain)
    return (examine(statement, instance, rungs=[0]) for statement in statements)


def counterexample(law, seed):
    """A tie that balls of 128 bits cannot settle counts as met. Also gives the instances that met `given`."""
    rng, met, statements = random.Random(seed), [], parts(law)
    hypotheses = [replace(law, exists={}, then=law.given[0])] if law.given else []
    for turn in range(TRIES):
        draw = Draw(rng, turn, spectral=bool(law.exists))
        values = {name: draw.value(x) for name, x in law.universals.items()}
        for hypothesis in law.hypotheses:
            values |= BUILT.get(str(hypothesis), lambda v: {})(values)
        if hypotheses and not next(findings(hypotheses, values)).admissible:
            continue
        choices = itertools.product(*map(draw.candidates, law.exists.values()))
        instances = (values | dict(zip(law.exists, choice, strict=True)) for choice in choices)
        fine = (Outcome.HOLDS, Outcome.UNDECIDED)
        if not any(all(f.admissible and f.outcome in fine for f in findings(statements, x)) for x in instances):
            return values, met
        met.append(values)
        if len(met) == ADMISSIBLE:
            break
    return None, met


@pytest.mark.parametrize("name", laws.law_names())
def test_a_law_holds(name):
    law = laws.law(name)
    broken, met = counterexample(law, name)
    assert broken is None
    arrays = [[x for x in values.values() if isinstance(x, np.ndarray)] for values in met]
    assert len(met) >= 8, "add to BUILT, so that more instances meet `given`"
    if arrays[0]:
        assert any(all(x.size == 1 for x in listed) for listed in arrays)
        assert any(all(x.any() for x in listed) and any(x.size > 1 for x in listed) for listed in arrays)


@pytest.mark.parametrize("name", laws.law_names())
def test_a_law_is_named_and_chooses_only_what_a_proof_can_declare(name):
    assert laws.table()[name]["says"]
    assert laws.table()[name].keys() <= {"says", "given", "exists", "then", "triggers", "most", "tactics"}
    assert {x.sort for x in laws.law(name).exists.values()} <= {"real", "natural", "vector"}


@pytest.mark.parametrize(
    "table",
    [
        {"for": {"A": "matrix(n, d)"}, "then": "pinv(A) @ A == eye(d)"},
        {"for": {"A": "matrix(n, d)"}, "then": "norm(A) > 0"},
        {"for": {"M": "matrix(n, n)"}, "then": "spectral_radius(M) == norm(M)"},
        {"for": {"M": "matrix(n, n)"}, "then": "inv(M) @ M == eye(n)"},
        {"for": {"x": "vector(n)"}, "then": "n > 1 or x @ x < 0"},
        {"for": {"S": "symmetric(n)"}, "exists": {"v": "vector(n)"}, "then": "v @ v == 1 and S @ v == norm(S)*v"},
        {"for": {"M": "matrix(n, n)", "x": "vector(n)", "a": "real"}, "given": ["M @ x == a*x"], "then": "M @ x == x"},
    ],
)
def test_a_false_law_would_be_noticed(table):
    assert counterexample(read_statement(table), "false")[0] is not None
