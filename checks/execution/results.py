"""The result of checking one claim, as users hold it."""

from __future__ import annotations

from dataclasses import dataclass

from ..explain.stored_point import revisit
from ..explain.typesetting import result_latex
from ..records.decisions import Checked
from .calls import ENGINE_LOCK


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Checked):
    def script(self) -> str | None:
        """A Python program that shows the witness with mpmath alone, if there is one to show."""
        from ..explain.scripts.composing import script

        with ENGINE_LOCK:
            return script(self, seen) if (seen := revisit(self)) else None

    def _repr_latex_(self) -> str:
        return f"$${result_latex(self)}$$"

    def __repr__(self) -> str:
        point = ", ".join(f"{name} = {value}" for name, value in (self.sizes | (self.witness or {})).items())
        verdict = f"{self.verdict} (proof step)" if self.is_failed_step else self.verdict
        return f"<{self.id}: {verdict}{f' at {point}' if self.witness else ''}. {self.reason}>"
