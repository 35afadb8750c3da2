"""What a report shows beside a verdict: a script and curves, from one visit to the kernel."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from lemmata.theorems import to_table

from .calls import Call
from .curves import Curves, curves_of
from .options import Options
from .pools import Pool, ending_of
from .results import Result
from .revisiting import revisit

if TYPE_CHECKING:
    from .cache import Cache


def _made(result: Result, keep: object = None) -> dict[str, Any]:
    """A fault here costs an illustration and a warning. It must never cost the report of a long run."""
    from .scripts.composing import script

    try:
        seen = revisit(result)
        return {"script": script(result, seen) if seen else None, "curves": [*map(asdict, curves_of(result, seen))]}
    except Exception as error:
        return {"fault": f"by a fault in lemmata ({type(error).__name__}: {error})"}


def illustrate(result: Result) -> tuple[str | None, list[Curves]]:
    made = result.illustration or _made(result)
    if "fault" in made:
        warnings.warn(f"`{result.id}` gets no script or plot, {made['fault']}", RuntimeWarning, stacklevel=1)
        return None, []
    return made["script"], [Curves(**curves) for curves in made["curves"]]


def _portable(result: Result) -> Result:
    """Strategies seldom pickle, and the claims that this one names may have them too."""
    claim = copy.copy(result.claim)
    claim.strategy, claim.lemmas, claim.correction = None, {}, None
    return replace(result, claim=claim)


def illustrated(results: Sequence[Result], pool: Pool, options: Options, store: Cache | None) -> list[Result]:
    """An illustration may cost as much as the verdict did, so it has the same workers, limits and cache."""
    keys = {
        place: store.digest(to_table(result.claim), result.data()) if store else ""
        for place, result in enumerate(results)
        if result.witness is not None or "closest" in result.evidence
    }
    made = {place: store.read(key) if store else None for place, key in keys.items()}
    futures = {
        place: pool.submit(Call(_made, (_portable(results[place]),), options.timeout, options.memory))
        for place in keys
        if not made[place]
    }
    for place, future in futures.items():
        ending = ending_of(future, pool)
        made[place] = {"fault": f"since {ending.lost.reason}"} if ending.lost else ending.value
        if store and not ending.lost:
            store.write(keys[place], ending.value)
    return [replace(result, illustration=made.get(place)) for place, result in enumerate(results)]
