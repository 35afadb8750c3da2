"""Searches over families of explicit functions, and over inputs that repeat, with the ordinary search."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lemmata.theorems import (
    Choice,
    ClaimError,
    Kind,
    Realisation,
    Statement,
    Variable,
    class_of,
    declared,
    has_one_centre,
    is_apply,
    is_indicator,
    members,
    nonconvex_minimised,
)

from ...kernel import Finding
from ...records.options import Effort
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


def _families(f: Variable) -> Sequence[str]:
    """In the order in which they are tried."""
    own = class_of(f)
    if not own.families:
        raise ClaimError(f"the class of `{f}` names no family")
    return [name for name in (_SMOOTH if own.is_smooth else _KINKED) if name in own.families] or own.families


def _needs_centre(statement: Statement, f: Variable, freely: bool) -> bool:
    """One function can stay at the origin, unless a sequence starts at a fixed point."""
    if f.name != next(iter(statement.functions)):
        return not has_one_centre(statement)
    starts = (recurrence.start[0] for recurrence in statement.sequences.values())
    is_anchored = any(start.shape and start.free <= statement.sizes.keys() for start in starts)
    return freely or is_anchored or f.type.kind is Kind.INPUT


def _needs_tilt(statement: Statement, f: Variable, turn: Turn) -> bool:
    sums = [term.parts[0] for term in statement.terms if is_apply(term, "argmin")]
    minimised = [members(F) for F in sums if f in map(declared, members(F))]
    is_sequence = f.type.kind is Kind.INPUT
    if not minimised:
        return turn.freely or is_sequence
    can_be_balanced = has_one_centre(statement) and any(len(own) > 1 or own[0] is not f for own in minimised)
    # Few draws balance the tilts of a sequence, so every other family does without them.
    return can_be_balanced and (not is_sequence or turn.number % 2 == 0)


def _placed(statement: Statement, f: Variable, turn: Turn) -> tuple[str, ...]:
    """A function is left at the origin unless that may hide something."""
    wanted = {
        "centre": _needs_centre(statement, f, turn.freely),
        "tilt": class_of(f).tilts and _needs_tilt(statement, f, turn),
        "level": turn.freely and not is_indicator(f),
        "concavity": nonconvex_minimised(statement).get(f.name, False),
    }
    return tuple(role for role, is_wanted in wanted.items() if is_wanted)


def _realised(statement: Statement, turn: Turn) -> Realisation:
    choices = {}
    for name, f in statement.functions.items():
        families = _families(f)
        family = turn.preferred if turn.preferred in families else families[turn.number % len(families)]
        choices[name] = Choice(family, _placed(statement, f, turn))
    return Realisation(statement, choices)


def realisation(statement: Statement, turn: int, freely: bool, preferred: str = "") -> Realisation | None:
    """The statement over the families of one `Turn`, if they can answer all that it asks."""
    with contextlib.suppress(ClaimError):
        return _realised(statement, Turn(turn, freely, preferred))
    return None


def concave_turns(statement: Statement) -> tuple[Turn, ...]:
    """One member of a minimised sum can bend down only where another bends up, which a kink does not."""
    if has_one_centre(statement) and any(nonconvex_minimised(statement).values()):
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
