"""Checks on recurrences: each keeps its shape, and none needs itself."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping

from sympy.core.symbol import Str

from .errors import ClaimError
from .shapes import describe, describe_shape, polynomial, same_shape
from .signatures.operands import need_numbers
from .terms import Over, Recurrence, Sequence, Term, bare, is_apply, step, substitute, walk


def reference(name: str, first: Term) -> Sequence:
    if name == "t":
        raise ClaimError("`t` is the step of a sequence, so it cannot also be its name", "Rename the sequence.")
    need_numbers(first)
    return Sequence(Str(name), *first.shape)


def recurrence(name: str, start: list[Term], following: Term) -> Recurrence:
    need_numbers(*start, following)
    if any(is_apply(node, "eventually") for node in walk(*start, following)):
        raise ClaimError(f"the sequence `{name}` cannot be defined by `eventually`", "Put it in `given` or `then`.")
    for term in (*start[1:], following):
        if not same_shape(start[0].shape, term.shape):
            raise ClaimError(
                f"the sequence `{name}` starts as {describe_shape(start[0].shape)}, but {describe(term)}",
                "Give every term one shape: a vector of zeros is zeros(d).",
            )
    return Recurrence(Str(name), following, *start)


def _uses(term: Term) -> Iterator[tuple[str, float]]:
    """Each sequence that `term` is sure to ask for, and how far past t + 1.

    Indices that are not t plus a constant, and uses under a condition, are left to evaluation.
    """
    seen: set[Term] = set()
    stack = [term]
    while stack:
        node = bare(stack.pop())
        if node in seen:
            continue
        seen.add(node)
        if is_apply(node, "limit", "converges"):
            yield bare(node.parts[0]).name, float("inf")
        elif is_apply(node, "step"):
            ahead = polynomial(node.parts[1] - step() - 1)
            if ahead.is_Integer:
                yield bare(node.parts[0]).name, int(ahead)
        elif isinstance(node, Over):
            stack.append(substitute(node.body, {node.index.name: node.stop - 1}))
        else:
            stack += node.parts


def refuse_circles(recurrences: Mapping[str, Recurrence]) -> None:
    ahead: dict[tuple[str, str], float] = {}
    for name, definition in recurrences.items():
        for used, steps in _uses(definition.next):
            ahead[name, used] = max(steps, ahead.get((name, used), steps))
    for via, first, last in itertools.product(recurrences, repeat=3):
        if (first, via) in ahead and (via, last) in ahead:
            steps = ahead[first, via] + ahead[via, last]
            ahead[first, last] = max(steps, ahead.get((first, last), steps))
    for name in recurrences:
        if ahead.get((name, name), -1) >= 0:
            error = circular(name)
            error.key = ("sequence", name, "next")
            raise error


def circular(name: str) -> ClaimError:
    return ClaimError(
        f"the definition of `{name}` is circular: a term needs itself or a later term",
        f"`next` is {name}[t+1]. It may use {name}[t], earlier terms, and other sequences at t+1 "
        f"if those do not use {name}[t+1].",
    )
