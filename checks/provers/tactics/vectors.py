"""Picks the instances of the laws about vectors and matrices that may bear on a goal.

An instance is taken if it speaks of few inner products that nothing else does.
"""

from __future__ import annotations

import itertools

from lemmata.theorems import Term, Variable, apply, bare, is_apply, is_function, same_shape

from ...kernel.proofs import NONNEGATIVE, POSITIVE, Atom, equal, flipped, normal_form, spell
from ..core.goal_parts import (
    Atoms,
    atoms_of,
    fits,
    identity,
    is_square,
    is_sum,
    letters_of,
    matrix_of,
    outside_loops,
    piece,
    relevant,
    rotations,
)
from ..core.scope import Scope
from .instantiation import pool_of

_MOST_VECTORS = 14


def _plainest(scope: Scope, terms: list[Term]) -> list[Term]:
    """Without those that are 0, or a multiple of an earlier one."""
    found: dict[object, Term] = {}
    for term in terms:
        if form := scope.form(term):
            form = scope.algebra.times(form, normal_form.single(normal_form.inverted(normal_form.common_factor(form))))
            found.setdefault(frozenset(normal_form.scaled(form, 1 / normal_form.content(form)).items()), term)
    return list(found.values())


def _norms(pool: Atoms, rank: int) -> list[Term]:
    return [a.term.parts[0] for a in pool if is_apply(a.term, "norm") and len(a.term.parts[0].shape) == rank]


def _stated(scope: Scope, goal: Term) -> list[Term]:
    own = (fact for fact in relevant(scope, goal, 2) if fact.step.rule not in ("law", "identity"))
    return list(
        outside_loops(
            goal, *(f.claim for f in own if not any(c.step.rule == "law" for c in f.step.cites[:1]) or f.step.cites[1:])
        )
    )


def vectors_of(scope: Scope, goal: Term, pool: Atoms) -> list[Term]:
    """Those under a norm or in an inner product, as they were written, and then the ends of words."""
    written = []
    for term in _stated(scope, goal):
        if not term.shape and is_apply(term, "norm", "matmul"):
            written += [part for part in term.parts if len(part.shape) == 1]
    inner = [t for t in outside_loops(*written) if len(t.shape) == 1 and is_apply(t, "matmul", "sub", "add")]
    inner = [t for t in inner if not is_function(t)]
    inner += [t.parts[1] for t in inner if is_apply(t, "matmul") and len(t.parts[1].shape) == 1]
    words = [word for atom in pool if atom.kind == "word" for word in (atom.word, flipped(atom.word))]
    ends = sorted((word[-n:] for word in words for n in range(1, len(word) // 2 + 1)), key=len)
    solved = [word[-2:] for word in words if is_apply(word[-2][0].term, "inv", "sqrtm")]
    found = _plainest(scope, [*written, *_norms(pool, 1), *map(piece, ends + solved), *inner])
    return [x for x in found if scope.valued(x, 0)][:_MOST_VECTORS]


def _new(scope: Scope, pool: Atoms, *terms: Term) -> int:
    return len({a for term in terms for a in atoms_of(scope.algebra, term) if a not in pool and (a.word or is_sum(a))})


def semidefinite_matrices(scope: Scope, goal: Term, pool: Atoms) -> list[Term]:
    """Those known to be so, with the bounds that norms and extreme eigenvalues give."""
    for atom in pool:
        M = atom.term.parts[0] if atom.term.parts else atom.term
        if is_apply(atom.term, "eigmin", "eigmax") or (
            M in _norms({atom: None}, 2) and scope.is_trivial(_symmetric(M))
        ):
            scope.law("extreme_eigenvalues", S=M)
        if is_apply(atom.term, "norm") and len(M.shape) == 2 and not atom.term.parts[1:]:
            for A in dict.fromkeys((M, scope.algebra.tidy(M.T))):
                scope.law("norm_order", A=A)
    found = [
        atom.term
        for atom in letters_of(scope.algebra, goal, *(atom.term for atom in pool))
        if len(atom.term.shape) == 2
    ]
    for M in (M for M in found if is_apply(M, "diag") and M not in scope.failed):
        scope.have(M.parts[0] > 0) or scope.have(M.parts[0] >= 0)
    found = [M for M in found if is_square(M) and scope.knowledge.definite(M) <= NONNEGATIVE]
    for claim in (bare(fact.claim) for fact in scope.facts):
        if is_apply(claim, "is_psd", "is_pd", "loewner"):
            found.append(matrix_of(claim))
    return list({frozenset(scope.form(M).items()): M for M in found if scope.form(M)}.values())


def _symmetric(M: Term) -> Term:
    return equal(M, M.T) if is_square(M) else equal(M.shape[0], -1)


def _quadratic_forms(scope: Scope, goal: Term, pool: Atoms, vectors: list[Term], wide: bool) -> None:
    if scope.kernel.statement.uses("rank", "det", "inv"):
        for atom in letters_of(scope.algebra, goal):
            for A in (atom.term, atom.term.T) if isinstance(atom.term, Variable) and atom.term.sort == "matrix" else ():
                if scope.knows(equal(apply("rank", A), A.shape[1])):
                    scope.law("full_rank", A=A)
    matrices = semidefinite_matrices(scope, goal, pool)
    for P, x in itertools.product(matrices, vectors):
        strict = scope.knowledge.definite(P) == POSITIVE
        allowed = wide or (strict and len(vectors) <= 4)
        if fits(P, x) and _new(scope, pool, x @ P @ x) <= allowed and scope.form(x @ P @ x):
            if strict:
                scope.law("definite_form", S=P, x=x)
                scope.law("zero_length", x=x)
                for y in (
                    y
                    for y in vectors[:4]
                    if y is not x and same_shape(x.shape, y.shape) and not _new(scope, pool, x @ y)
                ):
                    scope.law("gram_two", part=0, x=x, y=y)
            elif scope.once("form", P, x):
                scope.add(scope.step("plain", x @ P @ x >= 0))
    for P, (x, y) in itertools.product(matrices * wide, itertools.combinations(vectors, 2)):
        if fits(P, x) and fits(P, y) and not _new(scope, pool, x @ P @ y, x @ P @ x, y @ P @ y):
            scope.law("gram_weighted", P=P, x=x, y=y)
    for P, x in itertools.product(matrices * wide, vectors):
        if fits(P, x) and scope.knowledge.definite(P) != POSITIVE and not _new(scope, pool, x @ P @ x):
            scope.law("semidefinite_form", P=P, x=x)


def _is_known(scope: Scope, pool: Atoms, term: Term) -> bool:
    return all(
        atom in pool
        for atom in normal_form.scalars_in(scope.form(term))
        if is_apply(atom.term, "norm", "sqrt") or atom.word
    )


def _lengths(scope: Scope, pool: Atoms, vectors: list[Term], wide: bool) -> None:
    def norm(x: Term) -> Term:
        return apply("norm", x)

    for x in vectors:
        if not _new(scope, pool, x @ x) and scope.once("square", x):
            scope.add(scope.step("plain", x @ x >= 0) if not scope.is_trivial(x @ x >= 0) else None)
            if any(is_apply(bare(fact.claim), "ne") and bare(fact.claim).parts[0].shape for fact in scope.facts):
                scope.law("zero_length", x=x)
    for A, x in itertools.product(_norms(pool, 2), vectors):
        for side in (side for side in dict.fromkeys((A, scope.algebra.tidy(A.T))) if fits(side, x)):
            if not _new(scope, pool, norm(side @ x), norm(x)) > wide:
                scope.law(
                    "operator_norm", part=0 if _is_known(scope, pool, norm(side @ x) + norm(x)) else 1, A=side, z=x
                )
    pairs = [(x, y) for x, y in itertools.combinations(vectors, 2) if same_shape(x.shape, y.shape)]
    for x, y in pairs:
        rooted = _is_known(scope, pool, norm(x) + norm(y))
        for other in (y, -y) if rooted else ():
            if _is_known(scope, pool, norm(x + other)):
                scope.law("triangle", x=x, y=other)
    plain = [(x, y) for x, y in pairs if not _new(scope, pool, x @ y, x @ x, y @ y) > wide]
    for x, y in sorted(plain, key=lambda pair: len(scope.form(pair[0] @ pair[1])))[: 10 if wide else 4]:
        scope.law("gram_two", part=int(_is_known(scope, pool, norm(x) + norm(y))), x=x, y=y)
    single = [x for x in vectors if len(scope.form(x)) == 1]
    for x, y, u in itertools.islice(itertools.combinations(single * wide, 3), 4):
        if same_shape(x.shape, y.shape) and same_shape(x.shape, u.shape) and not _new(scope, pool, x @ y, y @ u, x @ u):
            scope.law("gram_three", x=x, y=y, u=u)


def take_apart(scope: Scope, x: Term, order: tuple[Term, ...] = (), depth: int = 4) -> None:
    """The triangle and product inequalities, along the way that an array was written."""
    x = bare(x)
    place = {"fro": 1, "nuc": 2}.get(str(order[0]).strip('"'), -1) if order else 0
    if not depth or place < 0 or not x.shape or not scope.once("apart", x, order):
        return
    if is_apply(x, "add", "sub") and all(part.shape for part in x.parts):
        first, second = x.parts[0], x.parts[1] if x.op == "add" else -x.parts[1]
        if len(x.shape) == 1:
            scope.law("triangle", part=0, x=first, y=second)
        else:
            scope.law("norm_triangle", part=place, A=first, B=second)
    elif is_apply(x, "matmul") and len(x.shape) == 1:
        A, z = x.parts if len(x.parts[0].shape) == 2 else (x.parts[1].T, x.parts[0])
        scope.law("operator_norm", part=0, A=A, z=z)
    elif is_apply(x, "matmul") and place < 2:
        for part in x.parts * place:
            scope.law("singular_norms", part=0, A=part)
        for conjunct in (1, 2) if place else (0,):
            scope.law("norm_product", part=conjunct, A=x.parts[0], C=x.parts[1])
    elif is_apply(x, "mpow") and not place:
        scope.law("norm_power", M=x.parts[0], k=x.parts[1])
    elif is_apply(x, "outer"):
        scope.law("norm_outer", x=x.parts[0], z=x.parts[1])
    for part in x.parts if is_apply(x, "add", "sub", "matmul", "mul", "div", "neg", "transpose") else ():
        take_apart(scope, part, order if len(part.shape) == len(x.shape) else (), depth - 1)


def _determinant(scope: Scope, M: Term) -> None:
    M = bare(M)
    scope.law("singular", M=M)
    if is_apply(M, "matmul") and same_shape(M.parts[0].shape, M.shape):
        scope.law("det_product", M=M.parts[0], N=M.parts[1])
    elif is_apply(M, "inv"):
        scope.law("det_product", M=M, N=M.parts[0])
    elif is_apply(M, "mul"):
        a, N = M.parts if M.parts[1].shape else M.parts[::-1]
        scope.law("det_multiple", a=a, M=N)
    elif is_apply(M, "add", "sub") and is_apply(change := bare(M.parts[1]), "outer"):
        base, y = M.parts[0], change.parts[1] if M.op == "add" else -change.parts[1]
        x = apply("inv", base) @ change.parts[0]
        if scope.law("inverse", 1, M=base) and scope.law("det_shear", x=x, y=y):
            scope.law("det_product", M=base, N=identity(M) + apply("outer", x, y))
    if getattr(M, "sort", "") == "orthogonal":
        scope.law("det_product", M=M.T, N=M)
    for part in M.parts if is_apply(M, "matmul", "inv", "mul") else ():
        if same_shape(part.shape, M.shape):
            _determinant(scope, part)


def _trace(scope: Scope, atom: Atom, wide: bool) -> None:
    word = atom.word
    for turned in rotations(word):
        whole = piece(turned)
        if scope.knowledge.definite(whole) <= NONNEGATIVE:
            scope.add(scope.plain(apply("trace", whole) > 0) or scope.plain(apply("trace", whole) >= 0))
            if len(word) == 1 and wide:
                scope.law("semidefinite_norms", P=whole)
        for cut in range(1, len(word)):
            P, Q = piece(turned[:cut]), piece(turned[cut:])
            if same_shape(P.shape, Q.shape) and all(scope.knowledge.definite(M) <= NONNEGATIVE for M in (P, Q)):
                scope.law("trace_product", P=P, Q=Q)


def _matrix_functions(scope: Scope, goal: Term, pool: Atoms, wide: bool) -> None:
    for term in _stated(scope, goal):
        M = bare(term.parts[0]) if term.parts else term
        if is_apply(term, "det") and not scope.algebra.literal(M.shape):
            _determinant(scope, M)
        elif is_apply(term, "rank"):
            scope.law("rank_bounds", A=M)
            if is_apply(M, "matmul"):
                scope.law("rank_product", A=M.parts[0], C=M.parts[1])
            elif is_apply(M, "add", "sub") and all(part.shape for part in M.parts):
                scope.law("rank_sum", A=M.parts[0], B=M.parts[1] if M.op == "add" else -M.parts[1])
        elif is_apply(term, "cond"):
            scope.law("condition", 1, M=M)
            scope.law("inverse", M=M)
            take_apart(scope, M @ apply("inv", M))
        elif is_apply(term, "spectral_radius"):
            scope.law("radius", M=M)
        elif is_apply(term, "norm") and len(M.shape) == 2 and term.parts[1:]:
            scope.law("singular_norms", A=M)
        elif is_apply(term, "trace") and is_apply(M, "matmul") and wide:
            scope.law("norm_duality", A=M.parts[0].T, B=M.parts[1])
            scope.law("norm_duality", A=M.parts[1].T, B=M.parts[0])
        elif is_apply(term, "is_pd") and is_apply(M, "matmul"):
            scope.law("rank_bounds", A=M.parts[1])
            scope.have(equal(apply("rank", M), M.shape[0]))
            scope.add(scope.plain(equal(apply("rank", M), M.shape[0])))
    for atom in pool:
        if atom.kind == "trace" and len(atom.word) <= 6:
            _trace(scope, atom, wide)
        elif (
            is_apply(atom.term, "det", "eigmin", "eigmax", "trace") and scope.knowledge.signs(atom.term) <= NONNEGATIVE
        ):
            scope.add(scope.plain(atom.term > 0) or scope.plain(atom.term >= 0))


def first_laws(scope: Scope, goal: Term) -> None:
    """Those that every tactic should have."""
    for term in outside_loops(goal):
        if is_apply(term, "log") and is_apply(bare(term.parts[0]), "det") and scope.once("log det", term):
            scope.law("log_det", S=bare(term.parts[0]).parts[0])
        elif is_apply(term, "eigmin", "eigmax") and scope.once("extremes", M := term.parts[0]):
            scope.law("extreme_eigenvalues", part=2, S=M)
            scope.add(scope.plain(apply("eigmin", M) > 0) or scope.plain(apply("eigmin", M) >= 0))


def array_laws(scope: Scope, goal: Term, wide: bool) -> None:
    for fact in scope.facts if wide else ():
        claim = bare(fact.claim)
        if (
            fact.step.rule == "given"
            and is_apply(claim, "eq")
            and len(shape := claim.parts[0].shape) == 2
            and same_shape(shape[:1], shape[1:])
        ):
            gap = apply("trace", claim.parts[1] - claim.parts[0])
            scope.add(scope.step("identity", equal(gap, 0), modulo=[], terms={"gap": -gap}))
    _matrix_functions(scope, goal, pool_of(scope, goal), wide)
    pool = pool_of(scope, goal)
    vectors = vectors_of(scope, goal, pool)
    _quadratic_forms(scope, goal, pool, vectors, wide)
    _lengths(scope, pool, vectors, wide)


def norm_laws(scope: Scope, goal: Term) -> None:
    """Along the written form of each norm in the goal, and along its normal form."""
    for term in list(outside_loops(goal)):
        if is_apply(term, "norm") and term.parts[0].shape:
            order = tuple(part for part in term.parts[1:] if str(part) != "2")
            take_apart(scope, term.parts[0], order)
            if len(form := scope.form(term.parts[0])) <= 4:
                take_apart(scope, spell(form, term.parts[0].shape), order)
