"""Looks for instances at which no values of the `exists` variables are found, and says what such misses amount to."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from lemmata.theorems import Instance, Kind

from ...kernel import Finding, Outcome
from ..shrinking.shrink import is_cluttered
from ..state import Arena

_COUNTED_UP_TO, _RETRIES = 20, 4


def _by_integers(arena: Arena, instance: Instance) -> Iterator[Instance]:
    """Each integer at every small value, and around the claim's own numbers and their products."""
    space = arena.space
    numbers = [1, *(int(abs(c)) for c in space.constants if c == int(c) and abs(c) < 1e9)][:8]
    products = (a * b + shift for a, b in itertools.combinations_with_replacement(numbers, 2) for shift in (0, 1, -1))
    scalars = [name for name, x in space.free.items() if x.type.kind is Kind.INTEGER]
    for value, name in itertools.product(dict.fromkeys((*products, *range(_COUNTED_UP_TO))), (*scalars, *space.swept)):
        yield instance | {name: value}


def _is_missed(finding: Finding) -> bool:
    return finding.admissible and finding.outcome is Outcome.UNDECIDED


def weigh_misses(arena: Arena, met: list[Finding], missed: list[Finding]) -> None:
    """A rare miss at long numbers is the solver's. One that lasts at plain numbers, or frequent ones, are in doubt."""
    referee, names = arena.referee, ", ".join(arena.statement.exists)
    frequent, total = 10 * len(missed) > len(met) + len(missed), len(met) + len(missed)
    if frequent and not referee.suspect:
        why = f"at {len(missed)} of {total} instances, no {names} were found, nor a proof that there are none"
        referee.suspect = missed[0], why
    deadline = arena.work + max(arena.effort.work / 4, 2e9)
    plain = [finding.instance for finding in missed if not is_cluttered(arena.space, finding.instance)]
    for instance in itertools.chain(plain, _by_integers(arena, met[0].instance) if met else ()):
        if referee.violation or referee.suspect or arena.work > deadline:
            return
        for _ in range(_RETRIES):
            if not _is_missed(finding := referee.consider(instance, suspected=False)):
                break
        else:
            referee.suspect = finding, f"at an instance, no {names} were found, nor a proof that there are none"
        if finding.outcome is Outcome.HOLDS:
            arena.tally.tried += 1
            arena.count(instance)
    if missed and not referee.suspect:
        arena.notes.append(f"At {len(missed)} of {total} instances, no {names} were found at the first try.")
