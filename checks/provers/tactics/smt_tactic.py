"""Hands a goal to z3, with the facts that bear on it."""

from __future__ import annotations

import math

from lemmata.theorems import Term, is_apply

from ...kernel.proofs import Fact, RefusalError, Step
from ..core.goal_parts import atoms_of, on_the_surface, relevant
from ..core.scope import ProofScope

_MOST, _SIDE_CONDITION = 4e9, 2e7


def _ask(scope: ProofScope, goal: Term, facts: list[Fact], engine: str, patience: float) -> Fact | bool:
    """The fact; or whether z3 found that the goal does not follow."""
    session, key = scope.session, (goal, tuple(fact.claim for fact in facts), scope.algebra, engine)
    if (tried := session.answers.get(key, 0)) * 1.5 >= patience:
        return tried == math.inf
    before = session.left
    try:
        fact = scope.kernel.accept(
            Step("arithmetic", goal, (), tuple(facts), scope.equations, scope.facts, name=engine), patience
        )
    except RefusalError as error:
        session.answers[key] = patience if str(error).endswith("unknown") else math.inf
        return session.answers[key] == math.inf
    session.patience[fact] = min(patience, 1.5 * (before - session.left))
    return fact


def _other_attempts(scope: ProofScope, goal: Term, everything: list[Fact]) -> list[tuple[list[Fact], str]]:
    """Facts and engines to try where nlsat, with every fact, ran out of patience."""
    stated = [fact for fact in everything if fact.step.rule == "given"]
    subsets = dict.fromkeys(map(tuple, (relevant(scope, goal, 0), relevant(scope, goal, 1), stated)))
    attempts = [(on_the_surface(scope, goal), "surface")]
    # On one real unknown `smt` knows no more than nlsat, and at a high degree it ignores every limit.
    if not _has_one_real_unknown(scope, goal, everything):
        attempts.append((everything, "smt"))
    return attempts + [(list(facts), "nlsat") for facts in subsets if 0 < len(facts) < len(everything)]


def by_z3(scope: ProofScope, goal: Term, depth: int = 1) -> Fact | None:
    """With all the facts first, since that mostly settles it either way. Fewer make it easier, if they suffice."""
    everything = relevant(scope, goal, 4)
    patience = min(scope.session.left / 6, _MOST if depth else _SIDE_CONDITION)
    answer = _ask(scope, goal, everything, "nlsat", patience)
    if isinstance(answer, Fact):
        return answer
    if answer:
        # What fails over the reals may still hold over the integers.
        attempts = [(everything, "smt")] if _is_about_integers(scope, goal, everything) else []
    else:
        attempts = _other_attempts(scope, goal, everything)
    for facts, engine in attempts:
        if isinstance(found := _ask(scope, goal, facts, engine, patience), Fact):
            return found
    if not answer and patience < _MOST:
        scope.session.starved += 1
    return None


def does_not_follow(scope: ProofScope, goal: Term) -> bool:
    """Whether z3 has values for the atoms that meet the facts and break the goal."""
    return _ask(scope, goal, relevant(scope, goal, 4), "nlsat", _SIDE_CONDITION) is True


def _has_one_real_unknown(scope: ProofScope, goal: Term, facts: list[Fact]) -> bool:
    atoms = {atom for term in (goal, *(fact.claim for fact in facts)) for atom in atoms_of(scope.algebra, term)}
    return len(atoms) == 1 and not atoms.pop().whole


def _is_about_integers(scope: ProofScope, goal: Term, facts: list[Fact]) -> bool:
    atoms = atoms_of(scope.algebra, goal) or {a: None for fact in facts for a in atoms_of(scope.algebra, fact.claim)}
    return bool(atoms) and (all(atom.whole for atom in atoms) or any(is_apply(atom.term, "floor") for atom in atoms))
