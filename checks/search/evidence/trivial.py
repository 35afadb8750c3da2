"""Tells when all the evidence for a claim comes from instances that are zero, or from inputs that are constant."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lemmata.theorems import UNENDING, Instance, Statement, Term, Variable, bare, is_apply

from ..referee import Doubt
from ..state import Arena

_ADVICE = "Give an instance that is not so as an `example`, or state the claim for finitely many steps."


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


def _trivial_runs(statement: Statement, decided: Sequence[Instance], names: list[str], zero: list[str]) -> Doubt | None:
    """A hypothesis on a whole run may be decidable only where a variable is 0, or an input is constant."""
    if not any(is_apply(node, *UNENDING) for node in statement.reach(*statement.hypotheses)):
        return None
    periods = _periods(statement)
    inputs = [name for name in names if name in periods]
    constant = [name for name in inputs if all(_is_constant(x, name, periods[name]) for x in decided)]
    if not zero and not constant:
        return None
    what = _listed(zero, "0") if zero else _listed(constant, "constant")
    return Doubt(f"the only instances that were shown to meet the hypotheses are trivial: {what}", _ADVICE)


def _trivial_samples(statement: Statement, names: list[str], always_zero: list[str]) -> Doubt | None:
    """Even in floats, the hypotheses were met only where an input is 0, or where every variable is."""
    if not always_zero:
        return None
    has_zero_input = not _periods(statement).keys().isdisjoint(always_zero)
    concludes_equations = all(is_apply(part, "eq") for part in statement.conclusions)
    if has_zero_input or (always_zero == names and not concludes_equations):
        reason = f"the only instances found to meet the hypotheses are trivial: {_listed(always_zero, '0')}"
        return Doubt(reason, "The hypotheses may allow no other. If they do, give one as an `example`.")
    return None


def only_trivial(arena: Arena, decided: Sequence[Instance]) -> Doubt | None:
    """A claim may well force a variable to be 0. Then it says so, in a hypothesis or in its conclusion."""
    statement = arena.statement
    equated = {bare(side) for h in statement.hypotheses if is_apply(h, "eq") for side in h.parts}
    names = [name for name, x in arena.space.free.items() if x not in equated]
    zero = [name for name in names if all(_is_zero(instance[name]) for instance in decided)]
    if doubt := _trivial_runs(statement, decided, names, zero):
        return doubt
    nonzero_in_floats = [name for name in zero if name in arena.tally.nonzero]
    if arena.exact_only and nonzero_in_floats:
        return Doubt(f"the conclusion could be decided only where {_listed(nonzero_in_floats, '0')}", _ADVICE)
    always_zero = [name for name in zero if name not in arena.tally.nonzero]
    return _trivial_samples(statement, names, always_zero)
