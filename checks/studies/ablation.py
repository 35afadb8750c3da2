"""Drops each hypothesis of a claim in turn, to see which are needed."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from lemmata.theorems import (
    CLASSES,
    Claim,
    ClaimError,
    Variable,
    class_of,
    parameters_of,
    restated,
    sort_text,
    statement_table,
)

from ..execution.results import Result
from ..execution.runner import run
from ..records.options import Options

# A sort is a hypothesis too. Each has the next wider one, over its own operands.
_WIDER = {
    **dict.fromkeys(("positive", "nonnegative"), "real"),
    **dict.fromkeys(("unit", "simplex"), "vector({0})"),
    **dict.fromkeys(("symmetric", "diagonal", "orthogonal"), "matrix({0}, {0})"),
    **{"pd": "psd({0})", "psd": "symmetric({0})"},
}


@dataclass(frozen=True)
class Dropped:
    """`widened` is the sort that took the place of a variable's own. It is empty for a hypothesis of `given`."""

    hypothesis: str
    widened: str
    result: Result

    @property
    def needed(self) -> bool | None:
        """False needs no proof: see `result.verdict` for whether it has one. None if nothing was established."""
        return None if self.result.verdict == "unknown" else self.result.verdict in ("violated", "undefined")


@dataclass(frozen=True)
class Ablation:
    """`dropped` is empty if the claim is false as it stands. `together` drops all that were not needed, if several."""

    whole: Result
    dropped: tuple[Dropped, ...] = ()
    together: Result | None = None

    def __repr__(self) -> str:
        without = [f"without {item.hypothesis}: {item.result.verdict}" for item in self.dropped]
        return f"<{self.whole.id}: {'; '.join([self.whole.verdict, *without])}>"


@dataclass(frozen=True)
class _Change:
    hypothesis: str
    variable: str = ""
    sort: str = ""


def _wider(x: Variable) -> str:
    """Empty if there is no wider sort."""
    if x.item_sort in CLASSES:
        return class_of(x).wider.format(d=x.parts[0], **parameters_of(x))
    return _WIDER.get(x.item_sort, "").format(*x.parts)


def _widening(x: Variable) -> _Change:
    wider = _wider(x)
    return _Change(f"{x.name}: {sort_text(x)}", x.name, wider if x.sort == x.item_sort else f"sequence({wider})")


def _without(claim: Claim, changes: Sequence[_Change]) -> Claim:
    statement, gone = claim.statement, [change.hypothesis for change in changes]
    parts = {
        "given": [text for text in map(str, statement.hypotheses) if text not in gone],
        "for": statement_table(statement)["for"] | {c.variable: c.sort for c in changes if c.variable},
        # The examples of a function name a family, which the wider class may read differently.
        **({"example": []} if any(change.variable in statement.functions for change in changes) else {}),
    }
    return restated(claim, id=f"{claim.id} without {' and '.join(gone)}", expect="holds", corrected="", **parts)


def _variants(claim: Claim, sorts: bool) -> Iterator[tuple[_Change, Claim]]:
    changes = [_Change(text) for text in dict.fromkeys(map(str, claim.statement.hypotheses))]
    changes += [_widening(x) for x in claim.statement.declared.values() if sorts and _wider(x)]
    for change in changes:
        # Where the wider sort leaves no claim, as with a weight that must be positive, there is nothing to ask.
        with contextlib.suppress(ClaimError):
            yield change, _without(claim, [change])


def ablate(
    claim: Claim,
    options: Options,
    *,
    sorts: bool = True,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: bool = False,
    on_result: Callable[[Result], None] = lambda result: None,
) -> Ablation:
    """Checks the claim without each hypothesis in turn, and then without all those that were not needed.

    With `sorts`, what the sort of a variable assumes counts as a hypothesis too.
    """

    def check(*claims: Claim) -> list[Result]:
        return run(claims, options, jobs=jobs, scheduler=scheduler, cache=cache, on_result=on_result)

    (whole,) = check(claim)
    if whole.witness is not None or whole.error:
        return Ablation(whole)
    variants = dict(_variants(claim, sorts))
    results = dict(zip(variants, check(*variants.values()), strict=True))
    dropped = {change: Dropped(change.hypothesis, change.sort, result) for change, result in results.items()}
    spare = [change for change, item in dropped.items() if item.needed is False]
    return Ablation(whole, (*dropped.values(),), check(_without(claim, spare))[0] if spare[1:] else None)
