"""Builds recurrences, each of which keeps its shape, and finds those that need themselves at fixed lags."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from sympy.core.symbol import Str

from ..operations.operands import need_numbers
from .errors import ClaimError
from .shapes import describe, describe_shape, same_shape
from .terms import Recurrence, Sequence, Term, is_apply, walk

# A sequence, one that it uses, and how many steps the term that is used lies after the one that is defined.
Lead = tuple[str, str, float]


def reference(name: str, first: Term) -> Sequence:
    """The node that names a sequence whose terms have the shape of `first`."""
    if name == "t":
        raise ClaimError("`t` is the step of a sequence, so it cannot also be its name", "Rename the sequence.")
    need_numbers(first)
    return Sequence(Str(name), *first.shape)


def recurrence(name: str, start: list[Term], following: Term) -> Recurrence:
    """The definition whose first terms are `start`, and whose term t + 1 is `following`."""
    need_numbers(*start, following)
    if any(is_apply(node, "eventually") for node in walk(*start, following)):
        raise ClaimError(f"the sequence `{name}` cannot be defined by `eventually`", "Put it in `given` or `then`.")
    for term in (*start[1:], following):
        if same_shape(start[0].shape, term.shape):
            continue
        if any("t" in size.free for size in term.shape):
            raise ClaimError(
                f"the shape of `{name}` changes with the step `t`: {describe(term)}", "Give every term one shape."
            )
        raise ClaimError(
            f"the sequence `{name}` starts as {describe_shape(start[0].shape)}, but {describe(term)}",
            "Give every term one shape: a vector of zeros is zeros(d).",
        )
    return Recurrence(Str(name), following, *start)


def longest_leads(leads: Iterable[Lead]) -> dict[tuple[str, str], float]:
    """The greatest total lead of a chain of uses from one sequence to another, by Floyd and Warshall."""
    longest: dict[tuple[str, str], float] = {}
    for name, used, lead in leads:
        longest[name, used] = max(lead, longest.get((name, used), lead))
    for via, first, last in itertools.product(dict.fromkeys(itertools.chain(*longest)), repeat=3):
        if (first, via) in longest and (via, last) in longest:
            lead = longest[first, via] + longest[via, last]
            longest[first, last] = max(lead, longest.get((first, last), lead))
    return longest


def circular_names(leads: Iterable[Lead]) -> set[str]:
    """The sequences in which a term needs itself or a later one, through uses at fixed lags."""
    return {name for (name, used), lead in longest_leads(leads).items() if name == used and lead >= 0}


def circular(name: str, key: str = "", through: Term | None = None) -> ClaimError:
    where = "" if through is None else f", through `{through}`"
    return ClaimError(
        f"the definition of `{name}` is circular: a term needs itself or a later term{where}",
        f"`next` is {name}[t+1], and its step is always called `t`. It may use {name}[t], earlier terms, "
        f"and other sequences at t+1 if those do not use {name}[t+1].",
        key=("sequence", name, key) if key else (),
    )
