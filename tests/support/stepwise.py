"""Evaluates every step of an accepted proof at random and edge instances, apart from the rules that accepted it.

A step must be true wherever the sorts, the hypotheses that it rests on, and its assumptions are.
"""

import os
import random
import re
from collections import Counter
from functools import cache

import numpy as np
from flint import fmpq

from lemmata.checks.kernel import Advice, partial_cases, specialised
from lemmata.checks.kernel.drift import drift_of
from lemmata.checks.kernel.instances.certifier import Certifier
from lemmata.checks.kernel.proofs.laws import law
from lemmata.checks.search.worst_case.explicit_families import realisation
from lemmata.numerics import NO_VALUE, TRUE, UNDECIDED, Budget, Exact, ExhaustedError, UndecidedError, Value, faults_of
from lemmata.theorems import ClaimError, Kind, Number, Variable, bare, is_apply, membership, read_statement, walk
from tests.support.certificates import check_proof

THOROUGH = os.environ.get("LEMMATA_THOROUGH") == "1"
EXACT = Exact(128)
POOLS = [[0], [1], [0, 1], [-1, 0, 1], [1, 2, 3], [fmpq(1, 2), fmpq(1, 4), 1], [-2, fmpq(-1, 3), fmpq(3, 2), 5]]
LARGE = re.compile(r"(?<![\w.])\d{4,}(?![\w.])")


def shrunk(data):
    """Plain data with 3, 4, ... for its large whole numbers, which brings a failure at 987654321 within reach."""
    small = {text: str(3 + rank) for rank, text in enumerate(sorted(set(LARGE.findall(repr(data))), key=int))}

    def visit(value):
        if isinstance(value, dict):
            return {key: visit(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(visit, value)]
        return LARGE.sub(lambda match: small[match[0]], value) if isinstance(value, str) else value

    return visit(data)


class Point(Certifier):
    """One instance, with a meaning for the `defined` that only proofs use."""

    def __init__(self, statement):
        super().__init__(EXACT, statement.sequences, Advice(), Budget(0))

    def _compute(self, term, scope):
        if not is_apply(term, "defined"):
            return super()._compute(term, scope)
        inner = bare(term.parts[0])
        fault = faults_of(self.value(inner, scope)).max(initial=0)
        # To the kernel an empty array has no value.
        lengths, _ = self.integers((inner.parts[0] if is_apply(inner, "converges") else inner).shape, scope)
        lacking = fault >= NO_VALUE or min(lengths, default=1) < 1
        return Value(np.array([-TRUE if lacking else UNDECIDED if fault else TRUE], dtype=np.int8))

    def truth(self, term):
        """False also where it has no value, and None where that is not decided."""
        self.budget.allowance = self.budget.spent + 2e7
        try:
            with EXACT.active():
                value = self.value(term)
        except ExhaustedError, UndecidedError:
            return None
        except ClaimError:  # a term needs itself
            return False
        if fault := faults_of(value).max(initial=0):
            return False if fault >= NO_VALUE else None
        return None if value.data[0] == UNDECIDED else bool(value.data[0] == TRUE)

    def draw(self, rng, x, landmarks):
        """Whether the variable got a value of its sort."""
        if x.type.kind is Kind.INTEGER:
            choices = {"size": [1, 1, 2, 2, 3], "natural": [0, 0, 1, 1, 2, 3], "integer": [-2, -1, 0, 0, 1, 2]}[x.sort]
            self.variables[x.name] = rng.choice(landmarks if landmarks and rng.random() < 0.4 else choices)
        else:
            self.budget.allowance = self.budget.spent + 2e7
            with EXACT.active():
                shape, fault = self.integers(x.shape, self.root)
                if fault is not None or not all(1 <= length <= 12 for length in shape):
                    return False
                self.bind({x.name: np.array(array_of(rng, x.sort, shape), dtype=object)})
        return all(map(self.truth, membership(x)))


def array_of(rng, sort, shape):
    pool = rng.choice(POOLS)
    A = np.array([fmpq(rng.choice(pool)) for _ in range(int(np.prod(shape)))], dtype=object).reshape(shape)
    eye = np.eye(shape[0] if shape else 1, dtype=int).astype(object) * fmpq(1)
    match sort:
        case "positive" | "nonnegative":
            return abs(A) or fmpq(sort == "positive", 8)
        case "unit":
            return eye[-1] if len(A) == 1 or rng.random() < 0.5 else (3 * eye[0] - 4 * eye[1]) / 5
        case "simplex":
            return (abs(A) + eye[0]) / (abs(A).sum() + 1)
        case "symmetric":
            return A + A.T
        case "psd" | "pd":
            return A @ A.T + eye * fmpq(sort == "pd", 2)
        case "diagonal":
            return A * eye
        case "orthogonal":
            return eye[rng.sample(range(len(A)), len(A))] * rng.choice((1, -1))
    return A


def landmarks_of(statement):
    """The whole numbers that a claim names, and their neighbours."""
    named = {int(x.value) for x in statement.terms if isinstance(x, Number) and x.value >= 3 and x.value % 1 == 0}
    return sorted({n + shift for n in named for shift in (-1, 0, 0, 1)})


def points(rng, statement, variables, tries):
    landmarks = landmarks_of(statement)
    ordered = sorted(variables, key=lambda x: (x.depth, x.type.kind is not Kind.INTEGER))
    for _ in range(tries):
        point = Point(statement)
        try:
            if all(point.draw(rng, x, landmarks) for x in ordered):
                yield point
        except ExhaustedError, UndecidedError, ClaimError:
            continue


def false_steps(statement, facts, counts, tries):
    """The steps that are false at some instance, with that instance."""
    rng, chosen, given = random.Random(0), set(), {}
    for fact in facts:
        if fact.step.rule == "law":
            chosen |= {fact.step.terms[name].name for name in law(fact.step.name).exists}
        given[fact] = any(given[used] for used in fact.step.uses) or fact.step.rule == "given"
    # A variable that a law chose has no value here.
    facts = [f for f in facts if chosen.isdisjoint(f.claim.free.union(*(a.free for a in f.assumptions)))]
    own = realisation(statement, rng.randrange(3), True) if statement.abstract else None
    if statement.abstract and own is None:
        return
    concrete, realised = (own.statement, cache(own.realised)) if own else (statement, lambda term: term)
    # A realisation puts what its classes need before the claim's own hypotheses.
    cut = len(concrete.given) - len(statement.given)
    needs, stated = concrete.given[:cut], concrete.given[cut:]
    known = {*statement.universals, *statement.abstract}
    terms = walk(*(term for fact in facts for term in (fact.claim, *fact.assumptions)))
    local = [x for x in terms if isinstance(x, Variable) and x.sort != "index" and x.name not in known]
    free = frozenset().union(*(term.free for fact in facts for term in (fact.claim, *fact.assumptions)))
    variables = [*concrete.universals.values(), *(x for x in local if x.name in free)]
    for point in points(rng, concrete, variables, tries):
        if not all(map(point.truth, needs)):
            continue
        admissible = all(map(point.truth, stated))
        for fact in facts:
            try:
                claim, assumptions = realised(fact.claim), [*map(realised, fact.assumptions)]
            except ClaimError:
                continue
            if (admissible or not given[fact]) and all(map(point.truth, assumptions)):
                counts[truth := point.truth(claim)] += 1
                if truth is False:
                    yield f"`{fact.claim}`, by {fact.step.rule}, fails at {point.variables}"


def assert_steps_hold(statement, certificate, tries=40 if THOROUGH else 10):
    """For any kind of certificate that has steps. Returns how often a step was found true, or left undecided."""
    counts = Counter()
    if partial := certificate.get("partial"):
        for case, proof in zip(partial_cases(statement, partial["up_to"]), partial["proofs"], strict=True):
            counts += assert_steps_hold(specialised(statement, case), proof, 2)
    if certificate.get("kind") == "drift":
        drift = drift_of(statement, certificate.get("rate"), certificate.get("first", 0))
        counts += assert_steps_hold(drift, certificate["proof"], tries)
    for lemma in certificate.get("lemmas", {}).values():
        counts += assert_steps_hold(read_statement(lemma["claim"]), lemma["proof"], tries)
    if "steps" in certificate:
        failure = next(false_steps(statement, check_proof(statement, certificate).grounds.facts, counts, tries), None)
        assert failure is None, failure
    return counts
