"""Tells when all the evidence for a claim comes from instances that are zero, or from inputs that are constant."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lemmata.theorems import UNENDING, Instance, Statement, Term, Variable, bare, is_apply

from ..referee import Doubt
from ..state import Arena


def _periods(statement: Statement) -> dict[str, str]:
    """The arrays that are read round and round, as a per-step input is, each with the size that is its period."""
    divisors = (bare(term.parts[1]) for term in statement.terms if is_apply(term, "mod"))
    sizes = [x.name for x in divisors if isinstance(x, Variable) and x.name in statement.sizes]
    arrays = [(name, x.shape[0]) for name, x in statement.variables.items() if x.shape]
    return {name: size for name, length in arrays for size in sizes if size in length.free}


def _is_constant(instance: Instance, name: str, period: str) -> bool:
    value, count = instance[name], instance[period]
    if not isinstance(value, np.ndarray) or not isinstance(count, int) or value.size % count:
        return False
    terms = value.reshape(count, -1)
    return bool((terms == terms[0]).all())


def _is_zero(value: object) -> bool:
    return not isinstance(value, Term) and not any(np.ravel(np.asarray(value)))


def _listed(names: Sequence[str], state: str) -> str:
    return f"{' and '.join(f'`{name}`' for name in names)} {'is' if len(names) == 1 else 'are'} {state}"


def only_trivial(arena: Arena, decided: Sequence[Instance]) -> Doubt | None:
    """A claim may well force a variable to be 0. Then it says so, in a hypothesis or in its conclusion."""
    statement, periods = arena.statement, _periods(arena.statement)
    equated = {bare(side) for h in statement.hypotheses if is_apply(h, "eq") for side in h.parts}
    names = [name for name, x in arena.space.free.items() if x not in equated]
    zero = [name for name in names if all(_is_zero(instance[name]) for instance in decided)]
    never = [name for name in zero if name not in arena.tally.nonzero]
    advice = "Give an instance that is not so as an `example`, or state the claim for finitely many steps."
    if any(is_apply(node, *UNENDING) for node in statement.reach(*statement.hypotheses)):
        inputs = (name for name in names if name in periods)
        constant = [name for name in inputs if all(_is_constant(x, name, periods[name]) for x in decided)]
        if zero or constant:
            what = _listed(zero, "0") if zero else _listed(constant, "constant")
            return Doubt(f"the only instances that were shown to meet the hypotheses are trivial: {what}", advice)
    if arena.exact_only and (undecided := [name for name in zero if name not in never]):
        return Doubt(f"the conclusion could be decided only where {_listed(undecided, '0')}", advice)
    if never and all(is_apply(part, "eq") for part in statement.conclusions) and periods.keys().isdisjoint(never):
        return None
    if never and (never == names or not periods.keys().isdisjoint(never)):
        reason = f"the only instances found to meet the hypotheses are trivial: {_listed(never, '0')}"
        return Doubt(reason, "The hypotheses may allow no other. If they do, give one as an `example`.")
    return None
