"""What a report shows beside a verdict: a script and curves, from one visit to the kernel."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from lemmata.theorems import to_table

from ..explain.curves import Curves, curves_of
from ..explain.stored_point import revisit
from ..records.options import Options
from .base_pool import Pool
from .calls import ENGINE_LOCK, Call, Lost
from .pools import endings, never, open_pool
from .results import Result

if TYPE_CHECKING:
    from .cache import Cache


def _made(result: Result, keep: object = None) -> dict[str, Any]:
    """A fault here costs an illustration and a warning. It must never cost the report of a long run."""
    from ..explain.scripts.composing import script

    try:
        seen = revisit(result)
        return {"script": script(result, seen) if seen else None, "curves": [*map(asdict, curves_of(result, seen))]}
    except Exception as error:
        return {"fault": f"by a fault in lemmata ({type(error).__name__}: {error})"}


def illustrate(result: Result) -> tuple[str | None, list[Curves]]:
    with ENGINE_LOCK:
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


def wants_illustration(result: Result) -> bool:
    return result.illustration is None and (result.witness is not None or "closest" in result.evidence)


def illustrated(
    results: Sequence[Result],
    pool: Pool,
    options: Options,
    store: Cache | None = None,
    out_of_time: Callable[[], bool] = never,
) -> list[Result]:
    """An illustration may cost as much as the verdict did, so it has the same workers, limits and cache.

    One that is not ready when time is out stays None.
    """
    keys = {
        place: store.digest(to_table(result.claim), result.data()) if store else ""
        for place, result in enumerate(results)
        if wants_illustration(result)
    }
    made = {place: store.read(key) if store else None for place, key in keys.items()}
    # The small ones go first, so that one large witness does not use up their time.
    places = sorted((place for place in keys if not made[place]), key=lambda place: len(str(results[place].witness)))
    calls = (Call(_made, (_portable(results[place]),), options.timeout, options.memory) for place in places)
    for place, ending in zip(places, endings(calls, pool, out_of_time), strict=True):
        if ending.lost is None:
            made[place] = ending.value
            if store and "fault" not in ending.value:
                store.write(keys[place], ending.value)
        elif ending.lost != Lost.stopped():
            made[place] = {"fault": f"since {ending.lost.reason}"}
    return [replace(result, illustration=made.get(place, result.illustration)) for place, result in enumerate(results)]


def illustrate_all(results: Sequence[Result], options: Options, out_of_time: Callable[[], bool]) -> list[Result]:
    """Makes the illustrations that a run has not, in a pool of its own."""
    with open_pool(1, sum(map(wants_illustration, results)), limited=options.timeout is not None) as pool:
        return illustrated(results, pool, options, None, out_of_time)
