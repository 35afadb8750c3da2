"""Brings in the equations that define inverses, roots, powers and minimisers."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from lemmata.theorems import Term, apply, bare, is_apply, walk

from ...kernel.proofs import equal
from ..core.goal_parts import identity, letters_of
from ..core.scope import ProofScope
from .triggers import Stage, fire_laws


def inverse_candidates(scope: ProofScope, M: Term) -> Iterator[Term]:
    """What the conclusion says that inv(M) is."""
    for conclusion in scope.kernel.statement.conclusions:
        if not is_apply(conclusion, "eq"):
            continue
        for left, right in itertools.permutations(conclusion.parts):
            if is_apply(bare(left), "inv") and scope.root.form(bare(left).parts[0]) == scope.root.form(M):
                yield right if right.shape else right * identity(M)


def _may_have_full_rank(scope: ProofScope) -> bool:
    statement = scope.kernel.statement
    sorts = any(x.sort in ("pd", "orthogonal") for x in statement.variables.values())
    return sorts or any(is_apply(node, "rank", "det", "is_pd", "inv", "eigmin") for node in walk(*statement.given))


def _solve(scope: ProofScope, term: Term) -> bool:
    """Adds a formula for an inverse that is already verified, or for a pseudo-inverse at full rank, if there is one."""
    if is_apply(term, "inv"):
        M = term.parts[0]
        verified = (N for N in inverse_candidates(scope, M) if scope.recall(equal(M @ N, identity(M))))
        return any(scope.law("one_sided_inverse", M=M, N=N) for N in verified)
    if is_apply(term, "pinv") and _may_have_full_rank(scope):
        for A in (term.parts[0], term.parts[0].T):
            if scope.have(equal(apply("rank", A), A.shape[1]), 2) and scope.law("full_rank", A=A):
                return True
    return False


def define(scope: ProofScope, *terms: Term) -> None:
    """Inner arrays first. A definition may bring in more to define, so this goes round a few times."""
    for _ in range(3):
        atoms = letters_of(scope.algebra, *terms)
        letters = [atom.term for atom in atoms]
        for term in letters:
            if scope.once("define", term) and not _solve(scope, term):
                fire_laws(scope, Stage.DEFINITIONS, letters, atoms, focus=term)
