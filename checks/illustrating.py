"""What a report shows beside a verdict: a script and curves, from one visit to the kernel."""

from __future__ import annotations

import warnings

from .curves import Curves, curves_of
from .results import Result
from .revisiting import revisit


def illustrate(result: Result) -> tuple[str | None, list[Curves]]:
    """A fault here costs an illustration and a warning. It must never cost the report of a long run."""
    from .scripts.composing import script

    try:
        seen = revisit(result)
        return script(result, seen) if seen else None, curves_of(result, seen)
    except Exception as error:
        why = f"{type(error).__name__}: {error}"
        warnings.warn(
            f"`{result.id}` gets no script or plot, by a fault in lemmata ({why})", RuntimeWarning, stacklevel=1
        )
        return None, []
