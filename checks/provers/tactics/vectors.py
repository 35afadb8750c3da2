"""Gathers the vectors and matrices that bear on a goal, for the triggers of laws, and notes their signs."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from lemmata.theorems import Term, Variable, apply, bare, is_apply, is_function, order_of, same_shape

from ...kernel.proofs import NONNEGATIVE, POSITIVE, Fact, Word, equal, flipped, normal_form, to_term
from ..core.goal_parts import (
    Atoms,
    atoms_of,
    fits,
    is_square,
    is_sum,
    letters_of,
    matrix_of,
    outside_loops,
    piece,
    relevant,
    rotations,
)
from ..core.scope import ProofScope
from .instantiation import pool_of
from .triggers import Stage, fire_laws, fire_laws_by_term

_MOST_VECTORS, _FEW_VECTORS = 14, 4
_DEEPEST_PART = 4
_LONGEST_TRACE = 6
_SPECTRAL_FUNCTIONS = ("det", "eigmin", "eigmax", "trace")


def _plainest(scope: ProofScope, terms: list[Term]) -> list[Term]:
    """Without those that are 0, or a multiple of an earlier one."""
    found: dict[object, Term] = {}
    for term in terms:
        if form := scope.form(term):
            reciprocal = normal_form.single(normal_form.inverted(normal_form.common_factor(form)))
            form = scope.algebra.times(form, reciprocal)
            primitive = normal_form.scaled(form, 1 / normal_form.content(form))
            found.setdefault(frozenset(primitive.items()), term)
    return list(found.values())


def _is_stated(fact: Fact) -> bool:
    """Whether it is neither an identity, nor a law or a part of one."""
    step = fact.step
    is_part_of_a_law = len(step.cites) == 1 and step.cites[0].step.rule == "law"
    return step.rule not in ("law", "identity") and not is_part_of_a_law


def _stated(scope: ProofScope, goal: Term) -> list[Term]:
    """The subterms of the goal and of the stated facts near it, as they are written."""
    return list(outside_loops(goal, *(fact.claim for fact in relevant(scope, goal, 2) if _is_stated(fact))))


def _written_vectors(scope: ProofScope, goal: Term) -> list[Term]:
    """Those under a norm or in an inner product, as they were written."""
    written = []
    for term in _stated(scope, goal):
        if not term.shape and is_apply(term, "norm", "matmul"):
            written += [part for part in term.parts if len(part.shape) == 1]
    return written


def _subvectors(vectors: list[Term]) -> list[Term]:
    """The sums, differences and products inside these vectors, and then the x of each product A @ x."""
    compound = [x for x in outside_loops(*vectors) if len(x.shape) == 1 and is_apply(x, "matmul", "sub", "add")]
    compound = [x for x in compound if not is_function(x)]
    operands = [x.parts[1] for x in compound if is_apply(x, "matmul") and len(x.parts[1].shape) == 1]
    return compound + operands


def _word_ends(pool: Atoms) -> list[Word]:
    """Up to half of each inner product, from either end and the shortest first; then inv(A) @ x and sqrtm(A) @ x."""
    words = [word for atom in pool if atom.kind == "word" for word in (atom.word, flipped(atom.word))]
    ends = sorted((word[-n:] for word in words for n in range(1, len(word) // 2 + 1)), key=len)
    solved = [word[-2:] for word in words if is_apply(word[-2][0].term, "inv", "sqrtm")]
    return ends + solved


def vectors_of(scope: ProofScope, goal: Term, pool: Atoms) -> list[Term]:
    """Those under a norm or in an inner product, as they were written, and then the ends of words."""
    written = _written_vectors(scope, goal)
    measured = [a.term.parts[0] for a in pool if is_apply(a.term, "norm") and len(a.term.parts[0].shape) == 1]
    found = _plainest(scope, [*written, *measured, *map(piece, _word_ends(pool)), *_subvectors(written)])
    return [x for x in found if scope.valued(x, 0)][:_MOST_VECTORS]


def _new(scope: ProofScope, pool: Atoms, term: Term) -> int:
    """How many inner products and sums a term has that are not in the pool."""
    return sum(1 for atom in atoms_of(scope.algebra, term) if atom not in pool and (atom.word or is_sum(atom)))


def semidefinite_matrices(scope: ProofScope, goal: Term, pool: Atoms) -> list[Term]:
    """Those known to be so, with the bounds that norms and extreme eigenvalues give."""
    terms = [atom.term for atom in pool]
    fire_laws_by_term(scope, Stage.SPECTRA, terms, pool)
    letters = [atom.term for atom in letters_of(scope.algebra, goal, *terms) if len(atom.term.shape) == 2]
    for M in letters:
        if is_apply(M, "diag") and M not in scope.failed and not scope.have(M.parts[0] > 0):
            scope.have(M.parts[0] >= 0)
    found = [M for M in letters if is_square(M) and scope.knowledge.definite(M) <= NONNEGATIVE]
    for fact in scope.facts:
        if is_apply(bare(fact.claim), "is_psd", "is_pd", "loewner"):
            found.append(matrix_of(fact.claim))
    return list({frozenset(scope.form(M).items()): M for M in found if scope.form(M)}.values())


def _note_sign(scope: ProofScope, term: Term) -> None:
    scope.add(scope.plain(term > 0) or scope.plain(term >= 0))


def _note_full_ranks(scope: ProofScope, goal: Term) -> None:
    """A.T @ A is definite if A is known to have independent columns."""
    if not scope.kernel.statement.uses("rank", "det", "inv"):
        return
    for atom in letters_of(scope.algebra, goal):
        if isinstance(atom.term, Variable) and atom.term.sort == "matrix":
            for A in (atom.term, atom.term.T):
                if scope.knows(equal(apply("rank", A), A.shape[1])):
                    scope.law("full_rank", A=A)


def _note_positive_form(scope: ProofScope, pool: Atoms, P: Term, x: Term, others: list[Term]) -> None:
    """x @ P @ x is positive unless x is 0, and then so is each inner product with x."""
    scope.law("definite_form", S=P, x=x)
    scope.law("zero_length", x=x)
    for y in others:
        if y is not x and same_shape(x.shape, y.shape) and not _new(scope, pool, x @ y):
            scope.law("gram_two", part=0, x=x, y=y)


def _note_signs_of_forms(scope: ProofScope, pool: Atoms, matrices: list[Term], vectors: list[Term], wide: bool) -> None:
    """Of x @ P @ x for each semidefinite P, and of x @ x."""
    for P, x in itertools.product(matrices, vectors):
        strict = scope.knowledge.definite(P) == POSITIVE
        most_new = 1 if wide or (strict and len(vectors) <= _FEW_VECTORS) else 0
        if not fits(P, x) or _new(scope, pool, x @ P @ x) > most_new or not scope.form(x @ P @ x):
            continue
        if strict:
            _note_positive_form(scope, pool, P, x, vectors[:_FEW_VECTORS])
        elif scope.once("form", P, x):
            scope.add(scope.step("plain", x @ P @ x >= 0))
    for x in vectors:
        if not _new(scope, pool, x @ x) and scope.once("square", x) and not scope.is_trivial(x @ x >= 0):
            scope.add(scope.step("plain", x @ x >= 0))


def _norms_of_parts(scope: ProofScope, x: Term, order: tuple[Term, ...], depth: int) -> Iterator[Term]:
    """The norm of an array and those of the parts that it is written with, unless they were given before."""
    x = bare(x)
    if not depth or not x.shape or not scope.once("apart", x, order):
        return
    yield apply("norm", x, *order)
    if is_apply(x, "add", "sub", "matmul", "mul", "div", "neg", "transpose"):
        for part in x.parts:
            yield from _norms_of_parts(scope, part, order if len(part.shape) == len(x.shape) else (), depth - 1)


def take_apart(scope: ProofScope, x: Term, order: tuple[Term, ...] = ()) -> None:
    """The triangle and product inequalities, along the way that an array was written."""
    if not order or order_of(order[0]) in ("fro", "nuc"):
        fire_laws_by_term(scope, Stage.NORMS, list(_norms_of_parts(scope, x, order, _DEEPEST_PART)))


def _determinants_of_factors(M: Term) -> Iterator[Term]:
    M = bare(M)
    yield apply("det", M)
    if is_apply(M, "matmul", "inv", "mul"):
        for part in M.parts:
            if same_shape(part.shape, M.shape):
                yield from _determinants_of_factors(part)


def _note_trace(scope: ProofScope, word: Word, wide: bool) -> None:
    """A trace is not negative if some rotation of its word is semidefinite, or a product of two that are."""
    for turned in rotations(word):
        whole = piece(turned)
        if scope.knowledge.definite(whole) <= NONNEGATIVE:
            _note_sign(scope, apply("trace", whole))
            if len(word) == 1 and wide:
                scope.law("semidefinite_norms", P=whole)
        for cut in range(1, len(word)):
            P, Q = piece(turned[:cut]), piece(turned[cut:])
            if same_shape(P.shape, Q.shape) and all(scope.knowledge.definite(M) <= NONNEGATIVE for M in (P, Q)):
                scope.law("trace_product", P=P, Q=Q)


def _matrix_functions(scope: ProofScope, goal: Term, wide: bool) -> None:
    """The laws and the signs of determinants, ranks, traces and the like."""
    pool, stated = pool_of(scope, goal), _stated(scope, goal)
    terms: list[Term] = []
    for term in stated:
        if not is_apply(term, "det"):
            terms.append(term)
        elif not scope.algebra.literal(term.parts[0].shape):  # or else it is multiplied out
            terms += _determinants_of_factors(term.parts[0])
    fire_laws(scope, Stage.MATRICES, terms, pool, wide=wide)
    for term in stated:
        if is_apply(term, "cond"):
            M = bare(term.parts[0])
            take_apart(scope, M @ apply("inv", M))
        elif is_apply(term, "is_pd") and is_apply(M := bare(term.parts[0]), "matmul"):
            full_rank = equal(apply("rank", M), M.shape[0])
            scope.have(full_rank)
            scope.add(scope.plain(full_rank))
    for atom in pool:
        if atom.kind == "trace" and len(atom.word) <= _LONGEST_TRACE:
            _note_trace(scope, atom.word, wide)
        elif is_apply(atom.term, *_SPECTRAL_FUNCTIONS) and scope.knowledge.signs(atom.term) <= NONNEGATIVE:
            _note_sign(scope, atom.term)


def first_laws(scope: ProofScope, goal: Term) -> None:
    """Those that every tactic should have."""
    terms = [term for term in outside_loops(goal) if scope.once("in a goal", term)]
    fire_laws(scope, Stage.GOAL, terms)
    for term in terms:
        if is_apply(term, "eigmin", "eigmax") and scope.once("extremes", M := term.parts[0]):
            _note_sign(scope, apply("eigmin", M))


def _note_equal_traces(scope: ProofScope) -> None:
    """Of the two sides of each hypothesis that equates square matrices."""
    for fact in scope.facts:
        claim = bare(fact.claim)
        if fact.step.rule != "given" or not is_apply(claim, "eq"):
            continue
        left, right = claim.parts
        if len(left.shape) == 2 and is_square(left):
            gap = apply("trace", right - left)
            scope.add(scope.step("identity", equal(gap, 0), modulo=[], terms={"gap": -gap}))


def array_laws(scope: ProofScope, goal: Term, wide: bool) -> None:
    """Adds instances of the laws about matrices, and then of those about the vectors in play."""
    if wide:
        _note_equal_traces(scope)
    _matrix_functions(scope, goal, wide)
    pool = pool_of(scope, goal)
    vectors = vectors_of(scope, goal, pool)
    _note_full_ranks(scope, goal)
    matrices = semidefinite_matrices(scope, goal, pool)
    _note_signs_of_forms(scope, pool, matrices, vectors, wide)
    terms = [*vectors, *matrices, *(atom.term for atom in pool), *(fact.claim for fact in scope.facts)]
    fire_laws(scope, Stage.VECTORS, terms, pool, wide=wide)


def norm_laws(scope: ProofScope, goal: Term) -> None:
    """Along the written form of each norm in the goal, and along its normal form."""
    for term in list(outside_loops(goal)):
        if is_apply(term, "norm") and term.parts[0].shape:
            x = term.parts[0]
            order = tuple(part for part in term.parts[1:] if str(part) != "2")
            take_apart(scope, x, order)
            if len(form := scope.form(x)) <= 4:
                take_apart(scope, to_term(form, x.shape), order)
