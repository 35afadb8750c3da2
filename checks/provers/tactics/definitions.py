"""Brings in the equations that define inverses, roots, powers and minimisers."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from lemmata.theorems import Term, apply, bare, is_apply, order_of, same_shape, walk

from ...kernel.proofs import equal
from ..core.goal_parts import fits, identity, letters_of
from ..core.scope import Scope


def inverse_candidates(scope: Scope, M: Term) -> Iterator[Term]:
    """What the conclusion says that inv(M) is."""
    for conclusion in scope.kernel.statement.conclusions:
        for left, right in itertools.permutations(conclusion.parts) if is_apply(conclusion, "eq") else ():
            if is_apply(bare(left), "inv") and scope.root.form(bare(left).parts[0]) == scope.root.form(M):
                yield right if right.shape else right * identity(M)


def _inverse(scope: Scope, M: Term) -> None:
    shown = (N for N in inverse_candidates(scope, M) if scope.recall(equal(M @ N, identity(M))))
    if not any(scope.law("one_sided_inverse", M=M, N=N) for N in shown):
        scope.law("inverse", 1, M=M)


def _may_have_full_rank(scope: Scope) -> bool:
    statement = scope.kernel.statement
    sorts = any(x.sort in ("pd", "orthogonal") for x in statement.variables.values())
    return sorts or any(is_apply(node, "rank", "det", "is_pd", "inv", "eigmin") for node in walk(*statement.given))


def _pseudo_inverse(scope: Scope, M: Term, letters: list[Term]) -> None:
    for A in (M, M.T) if _may_have_full_rank(scope) else ():
        if scope.have(equal(apply("rank", A), A.shape[1]), 2) and scope.law("full_rank", A=A):
            return
    if apply("pinv", scope.algebra.tidy(M.T @ M)) in letters:
        scope.law("gram_pseudo_inverse", A=M)
    scope.law("pseudo_inverse", A=M)


def _power(scope: Scope, M: Term, k: Term, letters: list[Term]) -> None:
    """Lets mpow(M, k) pass through M, and through each matrix that carries M to the base of another power."""
    scope.law("power_commutes", M=M, K=M, A=M, k=k)
    bases = [term.parts[0] for term in letters if is_apply(term, "mpow") and term.parts[1] is k]
    matrices = [term for term in letters if len(term.shape) == 2 and not is_apply(term, "mpow")]
    carriers = dict.fromkeys((*matrices, *(scope.algebra.tidy(term.T) for term in matrices)))
    for K, A in itertools.product(bases, carriers):
        if fits(M, A) and fits(A, K) and scope.is_trivial(equal(M @ A, A @ K)):
            scope.law("power_commutes", M=M, K=K, A=A, k=k)


def _define(scope: Scope, term: Term, letters: list[Term]) -> None:
    M, *rest = term.parts or (term,)
    if is_apply(term, "inv"):
        _inverse(scope, M)
    elif is_apply(term, "pinv"):
        _pseudo_inverse(scope, M, letters)
    elif is_apply(term, "sqrtm"):
        scope.law("root", P=M)
    elif is_apply(term, "mpow"):
        _power(scope, M, rest[0], letters)
    elif is_apply(term, "min_norm") and order_of(rest[1] if rest[1:] else None) == "2":
        scope.law("least_length", 1, A=M, y=rest[0], w=rest[2] if rest[2:] else apply("ones", *term.shape))
    elif is_apply(term, "expm"):
        for N in (other.parts[0] for other in letters if is_apply(other, "expm")):
            if same_shape(M.shape, N.shape) and scope.is_trivial(equal(M @ N, N @ M)):
                scope.law("exponential_commutes", M=M, N=N)
    elif getattr(term, "sort", "") == "orthogonal":
        scope.law("one_sided_inverse", M=term.T, N=term)
        scope.law("inverse", M=term.T)


def define(scope: Scope, *terms: Term) -> None:
    """A definition may bring in more to define, so this goes round a few times."""
    for _ in range(3):
        letters = [atom.term for atom in letters_of(scope.algebra, *terms)]
        for term in letters:
            if scope.once("define", term):
                _define(scope, term, letters)
