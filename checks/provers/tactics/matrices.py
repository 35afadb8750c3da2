"""Reduces equations, ranks and definiteness of arrays to rewriting, or to inequalities between numbers."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from lemmata.theorems import Term, apply, bare, is_apply, same_shape

from ...kernel.proofs import NEGATIVE, NONNEGATIVE, POSITIVE, Atom, Fact, Form, equal, normal_form, to_term
from ..core.goal_parts import (
    atoms_of,
    by_power,
    compared,
    gap_of,
    identity,
    inequality,
    letters_of,
    matrix_of,
    outside_loops,
    piece,
)
from ..core.rewriting import complete
from ..core.scope import ABSURD, ProofScope
from .definitions import define, inverse_candidates
from .instantiation import instantiate
from .smt_tactic import by_z3
from .vectors import array_laws


def rewritten(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """By completing the equations in hand until both sides have one normal form."""
    instantiate(scope, goal)
    define(scope, goal)
    reached = complete(scope, lambda: scope.is_trivial(goal), 5 + 2 * min(depth, 2), 12 + 14 * min(depth, 2))
    return scope.step("plain", goal) if reached else None


def _after(scope: ProofScope, goal: Term, needed: Term, depth: int) -> Fact | None:
    """A law has left the goal one step from `needed`."""
    return scope.plain(goal) or by_z3(scope, goal) if scope.add(scope.show(needed, depth)) else None


def by_entries(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Two arrays are equal if they agree at an arbitrary entry or row."""
    left, right = bare(goal).parts
    gap = left - right
    chosen = scope.law("some_entry", x=gap) if len(gap.shape) == 1 else scope.law("some_row", A=gap)
    return _after(scope, goal, equal(gap[chosen["i"]], 0), depth) if chosen else None


def by_length(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Two arrays are equal if the sum of the squares of their difference is at most 0."""
    gap = bare(goal).parts[0] - bare(goal).parts[1]
    define(scope, goal)
    if len(gap.shape) == 1:
        is_added, squares = scope.law("zero_length", x=gap), gap @ gap
    else:
        is_added, squares = scope.law("zero_matrix", A=gap), apply("trace", gap.T @ gap)
    return _after(scope, goal, squares <= 0, depth - 1) if is_added else None


def by_uniqueness(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """pinv(A) and sqrtm(P) are whatever has their defining properties."""
    for left, right in itertools.permutations(map(bare, bare(goal).parts)):
        if is_apply(left, "pinv") and scope.law("pseudo_inverse_unique", depth - 1, A=left.parts[0], X=right):
            return scope.plain(goal)
        if is_apply(left, "sqrtm") and scope.law("root_unique", depth - 1, P=left.parts[0], Q=right):
            return scope.plain(goal)
    return None


def by_kernel(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """A semidefinite matrix kills each vector on which its form vanishes."""
    array_laws(scope, apply("norm", bare(goal).parts[0] - bare(goal).parts[1]) <= 0, wide=True)
    return by_z3(scope, goal)


def _invertible(scope: ProofScope, goal: Term, M: Term, depth: int) -> Fact | None:
    """By the determinant, by the inverse that the claim names, or by definiteness."""
    if scope.kernel.statement.uses("det") or scope.algebra.literal(M.shape):
        inner, nonsingular = scope.child(), apply("ne", apply("det", M), 0)
        if inner.law("singular", M=M) and (found := _after(inner, goal, nonsingular, min(depth, 1))):
            return found
    for N in inverse_candidates(scope, M):
        with scope.session.share(0.5):
            if scope.once("inverse", M) and (inner := scope.child()).law("one_sided_inverse", depth - 1, M=M, N=N):
                return inner.plain(goal)
    if scope.is_trivial(equal(M, M.T)) and scope.have(apply("is_pd", M), depth - 1):
        return scope.plain(goal)
    return None


def _cancel_factors(scope: ProofScope, M: Term, depth: int) -> None:
    """If M is a product, brings in a left inverse of each factor that has full column rank."""
    words = [word for _, word in scope.root.form(M)]
    if len(words) != 1 or len(words[0]) < 2:
        return
    for A in (piece((letter,)) for letter in words[0]):
        has_full_rank = len(A.shape) == 2 and scope.have(equal(apply("rank", A), A.shape[1]), depth - 1)
        if has_full_rank and not scope.law("inverse", M=A):
            scope.law("full_rank", A=A)


def _without_null_vector(scope: ProofScope, goal: Term, M: Term, depth: int) -> Fact | None:
    """M @ z == 0 leads to z == 0."""
    if not (chosen := scope.law("null_vector", A=M)):
        return None
    z = chosen["z"]

    def contradiction(inner: ProofScope) -> Fact | None:
        if inner.knows(goal):
            return inner.plain(goal)
        _cancel_factors(inner, M, depth)
        define(inner, M)
        complete(inner, lambda: inner.knows(ABSURD), 6, 10)
        return inner.plain(goal) or _after(inner, goal, z @ z <= 0, depth - 1)

    return scope.cases(equal(M @ z, 0), goal, contradiction)


def full_rank(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """That the rank of a matrix is its number of columns, or of rows."""
    rank, size = map(bare, bare(goal).parts)
    M = rank.parts[0] if same_shape(rank.parts[0].shape[1:], (size,)) else rank.parts[0].T
    if not same_shape(M.shape[1:], (size,)):
        return None
    if same_shape(M.shape[:1], (size,)):
        return _invertible(scope, goal, M, depth) or _without_null_vector(scope, goal, M, depth)
    inner, gram = scope.child(), M.T @ M
    if inner.have(apply("is_pd", gram), depth - 1):
        inner.law("rank_bounds", A=M)
        return _after(inner, goal, equal(apply("rank", gram), size), 0)
    return _without_null_vector(scope, goal, M, depth)


def by_structure(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """From the parts of a sum, a multiple, an inverse or a diagonal matrix."""
    M, strict = bare(matrix_of(goal)), is_apply(bare(goal), "is_pd")

    def shown(part: Term, strict: bool) -> bool:
        if len(part.shape) == 2:
            return scope.have(apply("is_pd" if strict else "is_psd", part), depth)
        return scope.have(part > 0 if strict else part >= 0, depth)

    if is_apply(M, "mul", "div", "inv", "sqrtm", "diag", "transpose"):
        return scope.plain(goal) if all(shown(part, strict) for part in M.parts) else None
    if is_apply(M, "add") and all(part.shape and shown(part, False) for part in M.parts):
        return scope.plain(goal) if not strict or any(shown(part, True) for part in M.parts) else None
    return None


def by_quadratic_form(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    M, strict = matrix_of(goal), is_apply(bare(goal), "is_pd")
    if not (chosen := scope.law("definite" if strict else "semidefinite", depth - 1, S=M)):
        return None
    x = chosen["x"]
    return _after(scope, goal, x @ M @ x > 0 if strict else x @ M @ x >= 0, depth)


def by_least_eigenvector(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """The eigenvector's equation is more to work with than an arbitrary vector has."""
    M = matrix_of(goal)
    define(scope, goal)
    if is_apply(bare(goal), "is_pd") or not (chosen := scope.law("least_eigenvector", depth - 1, S=M)):
        return None
    v, least = chosen["v"], apply("eigmin", M)
    letters = [atom.term for atom in letters_of(scope.algebra, M) if same_shape(atom.term.shape, M.shape)]
    complete(scope, lambda: False, 4, 8)
    for P in (P for P in letters if scope.knows(apply("is_psd", P))):
        scope.law("semidefinite_form", P=P, x=v)
    for fact in scope.facts:
        claim = bare(fact.claim)
        if is_apply(claim, "is_psd", "is_pd", "loewner") and same_shape(claim.parts[0].shape, M.shape):
            scope.add(scope.step("plain", v @ matrix_of(claim) @ v >= 0))
    scope.add(scope.step("identity", equal(v @ M @ v, least), terms={"gap": v @ (least * v - M @ v)}))
    return _after(scope, goal, least >= 0, depth - 1)


def _isolated(scope: ProofScope, gap: Form, atom: Atom, op: str) -> tuple[Term, int] | None:
    """b and p, if the gap's sign says that atom**p <= b, or for a least eigenvalue that atom >= b."""
    groups = by_power(gap, atom)
    power, allowed = max(groups), (1, 2) if op == "norm" else (1,)
    if power not in allowed or groups.keys() - {0} != {power}:
        return None
    if scope.knowledge.of_form(groups[power]) != (POSITIVE if op == "eigmin" else NEGATIVE):
        return None
    rest = normal_form.scaled(groups.get(0, {}), -1)
    return scope.algebra.normalised(to_term(rest) / to_term(groups[power])), power


def _bounding_matrix(scope: ProofScope, term: Term, bound: Term, power: int, depth: int) -> Term | None:
    """Adds the law by which a norm or an extreme eigenvalue meets its bound if the result is semidefinite."""
    M = term.parts[0]
    if term.op != "norm":
        gap = M - bound * identity(M) if term.op == "eigmin" else bound * identity(M) - M
        return gap if scope.law("eigenvalue_bound", S=M, a=bound) else None
    if power == 1 and not scope.have(bound >= 0, depth - 1):
        return None
    level = bound**2 if power == 1 else bound
    return level * identity(M.T) - M.T @ M if scope.law("norm_bound", A=M, a=level) else None


def by_bounding_the_matrix(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """A bound on a norm or an extreme eigenvalue is a bound on the matrix, in the order of symmetric matrices."""
    if (found := inequality(goal)) is None:
        return None
    form, definite = scope.form(found[0]), "is_pd" if found[1] else "is_psd"
    written = {scope.algebra.normalised(t): t for t in outside_loops(goal) if is_apply(t, "norm", "eigmax", "eigmin")}
    for atom in sorted(atoms_of(scope.algebra, goal), key=lambda atom: atom.key, reverse=True):
        term = written.get(atom.term, atom.term)
        if not is_apply(term, "norm", "eigmax", "eigmin") or len(term.parts[0].shape) != 2 or atom.term.parts[1:]:
            continue
        if (isolated := _isolated(scope, form, atom, term.op)) is None:
            continue
        inner = scope.child()
        gap = _bounding_matrix(inner, term, *isolated, depth)
        with scope.session.share(0.6):
            if gap is not None and (proved := _after(inner, goal, apply(definite, gap), depth - 1)):
                return proved
    return None


def _linear_lengths(form: Form) -> Iterator[tuple[Term, Form]]:
    """Each vector in whose norm a form is linear, with the coefficient."""
    for atom in normal_form.scalars_in(form):
        if is_apply(atom.term, "norm") and len(atom.term.parts[0].shape) == 1:
            groups = by_power(form, atom)
            if groups.keys() <= {0, 1}:
                yield atom.term.parts[0], groups[1]


def by_distance(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """norm(x) <= norm(y) + c, if norm(x - y) <= c."""
    gap, strict = gap_of(goal)
    for (x, low), (y, high) in itertools.permutations(_linear_lengths(scope.form(gap)), 2):
        are_opposite = not normal_form.total((low, high))
        if not (same_shape(x.shape, y.shape) and are_opposite and scope.knowledge.of_form(high) <= NONNEGATIVE):
            continue
        step = min((scope.algebra.normalised(x - y), scope.algebra.normalised(x + y)), key=lambda z: len(scope.form(z)))
        slack = to_term(high) * (apply("norm", y) + apply("norm", step) - apply("norm", x))
        rest = compared(scope.form(gap - slack), strict)
        if scope.valued(slack, 0) and scope.have(rest, depth - 1) and scope.law("triangle", x=step, y=x - step):
            whole = slack + (rest.parts[1] - rest.parts[0])
            return scope.step("identity", goal, terms={"gap": whole}) or by_z3(scope, goal)
    return None


def by_extreme_vectors(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Each norm and extreme eigenvalue is attained at a vector, at which the others give bounds."""
    pool, terms = atoms_of(scope.algebra, goal), []
    for term in (atom.term for atom in pool):
        M = term.parts[0] if term.parts else term
        if is_apply(term, "eigmin", "eigmax"):
            chosen = scope.law("least_eigenvector" if term.op == "eigmin" else "greatest_eigenvector", S=M)
            terms += [chosen["v"]] if chosen else []
        elif is_apply(term, "norm") and len(M.shape) == 2 and not term.parts[1:]:
            chosen = scope.law("norm_attained", A=M)
            terms += [chosen["z"], M @ chosen["z"]] if chosen else []
    if not terms or len(terms) > 6:
        return None
    # The goal, with the vectors in view.
    view = goal & apply("and", *(apply("norm", x) >= 0 for x in terms * 2))
    for wide in (False, True):
        array_laws(scope, view, wide)
        if found := by_z3(scope, goal):
            return found
    return None
