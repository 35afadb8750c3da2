"""Hands a goal to z3, with the facts that bear on it."""

from __future__ import annotations

from lemmata.theorems import Term

from ..kernel.proofs.algebra import SpentError
from ..kernel.proofs.forms import RefusalError
from ..kernel.proofs.steps import Fact, Step
from .reading import atoms_of, relevant
from .scope import Scope


def _ask(scope: Scope, goal: Term, facts: list[Fact], engine: str) -> Fact | bool:
    """The fact; or whether z3 found that the goal does not follow."""
    try:
        return scope.kernel.accept(
            Step("arithmetic", goal, (), tuple(facts), scope.equations, scope.facts, name=engine)
        )
    except SpentError:
        raise
    except RefusalError as error:
        return str(error).endswith(" sat")


def by_z3(scope: Scope, goal: Term, depth: int = 0) -> Fact | None:
    """With all the facts first, since that mostly settles it either way. Fewer make it easier, if they suffice."""
    everything = relevant(scope, goal, 4)
    if not scope.once("z3", goal, tuple(everything), scope.equations, scope.kernel.patience):
        return None
    whole = any(
        atom.whole for truth in (goal, *(f.claim for f in everything)) for atom in atoms_of(scope.algebra, truth)
    )
    answer = _ask(scope, goal, everything, "nlsat")
    if answer is False or (answer is True and whole and _is_about_integers(scope, goal)):
        refuted, answer = answer, _ask(scope, goal, everything, "smt")
        for facts in dict.fromkeys(tuple(relevant(scope, goal, hops)) for hops in (0, 1)):
            if answer is False and not refuted and len(facts) < len(everything):
                answer = found if isinstance(found := _ask(scope, goal, list(facts), "nlsat"), Fact) else False
    if isinstance(answer, Fact):
        scope.done.discard(("z3", goal, tuple(everything), scope.equations, scope.kernel.patience))
    return answer if isinstance(answer, Fact) else None


def _is_about_integers(scope: Scope, goal: Term) -> bool:
    atoms = atoms_of(scope.algebra, goal)
    return all(atom.whole for atom in atoms) or any(str(atom.term).startswith("floor") for atom in atoms)
