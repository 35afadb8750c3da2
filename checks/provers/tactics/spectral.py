"""Turns an inequality about one matrix into one about a single eigenvalue or singular value."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from lemmata.theorems import Term, Variable, apply, is_apply, same_shape

from ...kernel.proofs import Atom, Fact, Form, Word, equal, flipped, is_vector, normal_form, summed, to_term
from ..core.goal_parts import fits, gap_of, inequality, is_square, is_sum, letters_of, piece, rotations, rows
from ..core.rewriting import complete
from ..core.scope import ProofScope
from .instantiation import pool_of
from .smt_tactic import by_z3
from .triggers import Stage, fire_laws, laws_at
from .vectors import semidefinite_matrices


@cache
def _matrix_functions() -> tuple[str, ...]:
    """The operations that keep eigenvectors: those on which a law of that stage is triggered."""
    triggers = (trigger for law in laws_at(Stage.EIGENVECTORS) for trigger in law.triggers)
    return tuple(pattern.op for trigger in triggers for pattern in trigger.sought[0])


def _is_matrix_function(term: Term) -> bool:
    return is_apply(term, *_matrix_functions())


def _is_symmetric(scope: ProofScope, M: Term) -> bool:
    return is_square(M) and scope.is_trivial(equal(M, M.T))


def _core(scope: ProofScope, M: Term) -> Term | None:
    """H, for a*I + b*H."""
    found = {word for _, word in scope.form(M) if word}
    return piece(found.pop()) if len(found) == 1 else None


def _matrices_in(scope: ProofScope, goal: Term) -> list[Term]:
    """Those that occur in the inner products and traces of the goal."""
    gap = scope.form(goal.parts[0] - goal.parts[1])
    products = [atom.term for atom in normal_form.scalars_in(gap) if atom.word]
    return [atom.term for atom in letters_of(scope.algebra, *products) if len(atom.term.shape) == 2]


def _common_core(scope: ProofScope, goal: Term, matrices: list[Term]) -> Iterator[Term]:
    """The one H that the matrix functions are of. With no such function, each H whose norm or spectrum is in play."""
    measured = [a.term.parts[0] for a in pool_of(scope, goal) if is_apply(a.term, "norm", "eigmin", "eigmax")]
    cores = dict.fromkeys(_core(scope, M.parts[0]) for M in matrices if _is_matrix_function(M))
    if len(cores) > 1 or all(map(_is_matrix_function, matrices)):
        return
    if not cores:
        cores = dict.fromkeys(_core(scope, M) for M in measured if len(M.shape) == 2)
    yield from (H for H in cores if H is not None and _is_symmetric(scope, H))


def _candidates(scope: ProofScope, goal: Term) -> Iterator[Term]:
    """Symmetric matrices that all the goal's words may be functions of, or one rectangular matrix."""
    matrices = _matrices_in(scope, goal)
    bases = [M for M in matrices if not _is_matrix_function(M)]
    if len(bases) != 1:
        yield from _common_core(scope, goal, matrices)
        return
    (A,) = bases
    yield A
    if not _is_symmetric(scope, A):
        yield from (A.T @ A, A @ A.T)


def _cut(word: Word, S: Word, size: Term) -> int | None:
    """Where to open an inner product: just before the matrix, or else in the middle."""
    places = [p for p in range(1, len(word)) if same_shape((rows(word[p:]),), (size,))]
    starts = [p for p in places if word[p : p + len(S)] == S or _is_matrix_function(word[p][0].term)]
    return starts[0] if starts else min(places, key=lambda p: abs(2 * p - len(word)), default=None)


def _as_trace(atom: Atom, S: Word, size: Term) -> Term | None:
    word = atom.word
    if atom.kind == "trace":
        return next((piece(turn) for turn in rotations(word) if same_shape((rows(turn),), (size,))), None)
    cut = _cut(word, S, size)
    if cut is None or any(map(is_vector, word[1:-1])):
        return None
    return apply("outer", piece(word[cut:]), piece(word[:cut]))


def _as_traces(scope: ProofScope, form: Form, S: Word, sizes: list[Term]) -> list[Term] | None:
    """A matrix of each size, whose traces add up to the form."""
    found: list[list[Term]] = [[] for _ in sizes]
    for (monomial, _), c in form.items():
        words = [atom for atom, exponent in monomial if atom.word and exponent > 0]
        if not words:
            place = next((p for p, size in enumerate(sizes) if any(atom.term is size for atom, _ in monomial)), 0)
            found[place].append(to_term({(monomial, ()): c}) * (apply("eye", sizes[place]) / sizes[place]))
            continue
        longest = max(words, key=lambda atom: (len(atom.word), atom.key))
        options = [(p, M) for p, size in enumerate(sizes) if (M := _as_trace(longest, S, size)) is not None]
        if not options:
            return None
        place, matrix = options[0]
        factor = to_term({(normal_form.merged(monomial, ((longest, -1),)), ()): c})
        found[place].append(factor * matrix)
    return [summed(terms) if terms else apply("zeros", size, size) for terms, size in zip(found, sizes, strict=True)]


def _eigenvalue(scope: ProofScope, M: Term, v: Term) -> Term | None:
    form, own = scope.form(M @ v), {word for _, word in scope.form(v)}
    return to_term({(m, ()): c for (m, _), c in form.items()}) if {word for _, word in form} <= own else None


def _note_signs(scope: ProofScope, goal: Term, semidefinite: list[Term], v: Term) -> None:
    """Of the eigenvalue that v has for each semidefinite matrix."""
    operands = [M for M in _operands(scope, goal) if scope.knows(apply("is_psd", M))]
    for P in semidefinite + operands:
        if not fits(P, v) or _eigenvalue(scope, P, v) is None or not scope.once("eigenvalue", P, v):
            continue
        if scope.knows(apply("is_pd", P)) and scope.law("definite_form", S=P, x=v):
            scope.law("zero_length", x=v)
        else:
            scope.add(scope.step("plain", v @ P @ v >= 0))


def _carry_through(scope: ProofScope, term: Term, v: Term) -> bool:
    """Makes an eigenvector of M one of the term f(M), unless it is known to be one. Returns whether it did."""
    M = term.parts[0]
    if not fits(M, v) or not fits(M.T, v) or _eigenvalue(scope, term, v) is not None:
        return False
    if (value := _eigenvalue(scope, M, v)) is None:
        return False
    if term.op == "inv" and not scope.have(apply("ne", value, 0)):
        # value*(v @ inv(M) @ v) == v @ v shows that the eigenvalue is not 0.
        scope.law("inverse", M=M)
        gap = v @ (term @ (M @ v) - (term @ M) @ v)
        scope.add(scope.step("identity", equal(value * (v @ term @ v), v @ v), terms={"gap": -gap}))
    return scope.once("carry", term, v) and fire_laws(scope, Stage.EIGENVECTORS, [term, equal(M @ v, value * v)])


def _carry(scope: ProofScope, goal: Term, vectors: list[Term]) -> None:
    """Takes eigenvectors through each function of the matrix, and notes the signs of the eigenvalues."""
    semidefinite = semidefinite_matrices(scope, goal, pool_of(scope, goal))
    for _ in range(4):
        for v in vectors:
            _note_signs(scope, goal, semidefinite, v)
        letters = (atom.term for atom in letters_of(scope.algebra, goal, *semidefinite))
        waiting = [term for term in letters if _is_matrix_function(term) and not scope.is_trivial(equal(term, 0))]
        carried = [_carry_through(scope, term, v) for term in waiting for v in vectors]
        if not any(carried):
            return


def _operands(scope: ProofScope, goal: Term) -> list[Term]:
    found = [atom.term.parts[0] for atom in letters_of(scope.algebra, goal) if _is_matrix_function(atom.term)]
    return [M for M in found if _is_symmetric(scope, M)]


def _nonzero_vector(scope: ProofScope, form: Form, size: Term) -> Term | None:
    ends = (
        piece(w[-1:])
        for atom in normal_form.scalars_in(form)
        if atom.kind == "word"
        for w in (atom.word, flipped(atom.word))
    )
    return next((x for x in ends if same_shape(x.shape, (size,)) and scope.have(x @ x > 0)), None)


def _through_gram_matrices(scope: ProofScope, goal: Term, S: Term) -> None:
    """Writes each pseudo-inverse of a matrix that is not symmetric through its Gram matrix of the size of S."""
    for atom in letters_of(scope.algebra, goal):
        if is_apply(atom.term, "pinv") and not _is_symmetric(scope, A := atom.term.parts[0]):
            scope.law("gram_pseudo_inverse", A=A if fits(A, S) else A.T)


def _note_definiteness(scope: ProofScope, S: Term, v: Term, strict: bool) -> None:
    """The sign of v @ S @ v. A strict goal is worth a deeper try at showing that S is definite."""
    if scope.knows(apply("is_psd", S)) and scope.have(apply("is_psd", S)):
        scope.add(scope.step("plain", v @ S @ v >= 0))
    if scope.have(apply("is_pd", S), 2 if strict else 0) and scope.law("definite_form", S=S, x=v):
        scope.law("zero_length", x=v)


def _by_eigenvalue(scope: ProofScope, goal: Term, S: Term, depth: int) -> Fact | None:
    """Writes the gap as trace(M), and shows that v @ M @ v is not negative for a unit eigenvector v of S."""
    gap, strict = gap_of(goal)
    _through_gram_matrices(scope, goal, S)
    lead = max((word for _, word in scope.form(S)), key=normal_form.word_order, default=())
    form = scope.form(gap)
    middles = {atom.word[1:-1] for atom in normal_form.scalars_in(form) if atom.word}
    if middles == {lead} and len(form) == 1:
        # The sign of x @ S @ x is that of the eigenvalues, so nothing would be gained.
        return None
    matrices = _as_traces(scope, form, lead, [S.shape[0]])
    if matrices is None:
        return None
    (M,) = matrices
    x = _nonzero_vector(scope, scope.form(gap), S.shape[0]) if strict else None
    if strict and x is None:
        return None
    chosen = scope.law("spectral", S=S, M=M) if x is None else scope.law("spectral_strict", S=S, M=M, x=x)
    if not chosen:
        return None
    v = chosen["v"]
    _note_definiteness(scope, S, v, strict)
    _carry(scope, goal & (v @ M @ v >= 0), [v])
    return _finish(scope, goal, v @ M @ v, None if x is None else v @ x, depth)


def _by_singular_value(scope: ProofScope, goal: Term, A: Term, depth: int) -> Fact | None:
    gap, strict = gap_of(goal)
    matrices = None if strict else _as_traces(scope, scope.form(gap), (), list(A.shape))
    if matrices is None or not (chosen := scope.law("singular_values", A=A, M=matrices[0], K=matrices[1])):
        return None
    u, z = chosen["u"], chosen["z"]
    value = u @ matrices[0] @ u + z @ matrices[1] @ z
    _carry(scope, goal & (value >= 0), [u, z])
    return _finish(scope, goal, value, None, depth)


def _finish(scope: ProofScope, goal: Term, value: Term, weight: Term | None, depth: int) -> Fact | None:
    complete(scope, lambda: False, 5, 6)
    scope.on_eigenvalue = True
    tidy = scope.algebra.normalised(value)
    value = tidy if scope.valued(tidy, 0) else value
    if not scope.add(scope.show(value >= 0, depth - 1)):
        return None
    if weight is not None and not scope.add(scope.show(equal(weight, 0) | (value > 0), depth - 1)):
        return None
    return by_z3(scope, goal)


def _is_a_trace(form: Form) -> bool:
    """Only what is linear in inner products and traces is a sum over a basis."""
    degrees = [sum(abs(e) for atom, e in monomial if atom.word) for monomial, _ in form]
    return max(degrees, default=0) == 1 and all(is_sum(atom) for atom in normal_form.scalars_in(form) if atom.word)


def by_spectrum(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """By the spectral theorem or the SVD, for each matrix that the whole goal may be a function of."""
    if (found := inequality(goal)) is None or "spectral" in scope.done or not _is_a_trace(scope.form(found[0])):
        return None
    for M in list(_candidates(scope, goal))[:3]:
        inner = scope.child()
        inner.done.add("spectral")
        symmetric = _is_symmetric(scope, M)
        if symmetric or isinstance(M, Variable) or is_apply(M, "step"):
            with scope.session.share(0.6):
                if proved := (_by_eigenvalue if symmetric else _by_singular_value)(inner, goal, M, depth):
                    return proved
    return None
