"""Searches over families of explicit functions, and over inputs that repeat, with the ordinary search."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lemmata.theorems import (
    FAMILIES,
    Choice,
    ClaimError,
    Realisation,
    Statement,
    Variable,
    class_of,
    declared,
    is_apply,
    is_indicator,
    members,
)

from ...engine.options import Effort
from ...kernel import Finding
from ..portfolio import hunt
from ..state import Arena

_SMOOTH = ("quadratic", "huber", "piecewise", "well", "ridge")
_KINKED = ("vee", "huber", "linear", "creases", "quadratic", "piecewise")
_FIRST_ROUNDS = 1e9


class Turn(NamedTuple):
    """Each function takes the `preferred` family if its class has it, and else the family of this number."""

    number: int
    freely: bool = False  # with a centre, a tilt and a level
    preferred: str = ""


@dataclass(frozen=True)
class Hunted:
    realisation: Realisation
    arena: Arena
    supplied: Sequence[Finding] = ()  # at the claim's own examples


def _families(f: Variable) -> list[str]:
    fitting = [name for name, family in FAMILIES.items() if family.fits(class_of(f), is_indicator(f))]
    if not fitting:
        raise ClaimError(f"the class of `{f}` names no family")
    return [name for name in (_SMOOTH if class_of(f).is_smooth else _KINKED) if name in fitting] or fitting


def _placed(statement: Statement, f: Variable, turn: int, freely: bool) -> tuple[str, ...]:
    """A function is left at the origin unless that may hide something."""
    sums = [term.parts[0] for term in statement.terms if is_apply(term, "argmin")]
    inside = [F for F in sums if f in map(declared, members(F))]
    shared = Realisation.has_one_centre(statement)
    balanced = any(len(members(F)) > 1 or members(F)[0] is not f for F in inside) and shared
    # Few draws balance the tilts of a sequence, so every other family does without them.
    tilted = (balanced and (f.sort == f.item_sort or turn % 2 == 0)) or (
        not inside and (freely or f.sort != f.item_sort)
    )
    anchored = any(r.start[0].shape and r.start[0].free <= statement.sizes.keys() for r in statement.sequences.values())
    first = f.name == next(iter(statement.functions))
    centred = (freely or anchored or not first or f.sort != f.item_sort) and (first or not shared)
    wanted = {
        "centre": centred,
        "tilt": tilted and class_of(f).tilts,
        "level": freely and not is_indicator(f),
        "concavity": Realisation.nonconvex_minimised(statement).get(f.name, False),
    }
    return tuple(role for role, is_wanted in wanted.items() if is_wanted)


def _realised(statement: Statement, turn: Turn) -> Realisation:
    choices = {}
    for name, f in statement.functions.items():
        families = _families(f)
        family = turn.preferred if turn.preferred in families else families[turn.number % len(families)]
        choices[name] = Choice(family, _placed(statement, f, turn.number, turn.freely))
    return Realisation(statement, choices)


def realisation(statement: Statement, turn: int, freely: bool, preferred: str = "") -> Realisation | None:
    with contextlib.suppress(ClaimError):
        return _realised(statement, Turn(turn, freely, preferred))
    return None


def concave_turns(statement: Statement) -> tuple[Turn, ...]:
    """One member of a minimised sum can bend down only where another bends up, which a kink does not."""
    if Realisation.has_one_centre(statement) and any(Realisation.nonconvex_minimised(statement).values()):
        return (Turn(1, preferred="quadratic"),)
    return ()


def obstacle(statement: Statement) -> str:
    """Why the first choice of families gives no realisation, if it gives none."""
    try:
        _realised(statement, Turn(0))
    except ClaimError as error:
        return error.cause
    return ""


def hunts(statement: Statement, turns: Sequence[Turn], effort: Effort, work: float, seed: int) -> Iterator[Hunted]:
    """One search after another, each on a share of the work."""
    found = filter(None, (realisation(statement, *turn) for turn in turns))
    distinct = list({str(own.choices): own for own in found}.values())
    each = replace(effort, work=work / max(len(distinct), 1), admissible=effort.admissible // 10)
    # A search finishes its first round whatever that costs, which for an expectation may be the whole share.
    left = max(2 * work, _FIRST_ROUNDS)
    for own in distinct:
        hunt(arena := Arena(own.statement, each, seed))
        yield Hunted(own, arena)
        if (left := left - arena.work) <= 0:
            return
