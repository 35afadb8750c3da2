"""Refuses terms whose text would have two readings, or could not be read back at all.

A result stores its claim as text, and a replay gives its verdict on that text.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ..core.errors import ClaimError
from ..core.input_limits import MAX_TEXT
from ..core.source import Source
from ..core.statement import Statement, refuse_ambiguous_names, refuse_long_text
from ..core.terms import Apply, Defined, Kind, Let, Over, Recurrence, Sequence, Term, Variable, is_apply, step, walk
from ..operations.table import FUNCTIONS

# Python's parser stops at 200 open brackets, and an operation opens at most two.
_SURELY_SHALLOW = 100


def printed_parts(term: Term) -> tuple[Term, ...]:
    if isinstance(term, Let):
        return term.arguments
    return () if isinstance(term, Variable | Sequence) else term.parts


def readable_text(term: Term) -> str:
    """The text of a term. A Python loop can share subterms so heavily that printing would never end."""
    lengths: dict[Term, int] = {}
    for node in walk(term):
        lengths[node] = 1 + sum(lengths[part] for part in printed_parts(node))
    if lengths[term] > MAX_TEXT or len(text := str(term)) > MAX_TEXT:
        raise ClaimError(
            f"an expression may have at most {MAX_TEXT:,} characters",
            "Write a loop as a sequence, and name a repeated part with `let`.",
        )
    if term.depth > _SURELY_SHALLOW:
        Source(text)
    return text


@refuse_long_text.provide
def _refuse_long_text(statement: Statement) -> None:
    definitions = (part for recurrence in statement.sequences.values() for part in recurrence.parts)
    for term in (*statement.given, statement.then, *definitions):
        readable_text(term)


@refuse_ambiguous_names.provide
def _refuse_ambiguous_names(statement: Statement, named: Mapping[str, Term]) -> None:
    _refuse_hidden_words(statement, named)
    if "t" in named or "t" in statement.lets:
        _refuse_second_t(statement.sequences.values())


def _refuse_hidden_words(statement: Statement, named: Mapping[str, Term]) -> None:
    """A name may be `pi` or `norm`, unless the claim also needs the word that it hides."""
    for name, term in named.items():
        if term.type.kind is Kind.FUNCTION and name in FUNCTIONS:
            cause = f"`{name}` is a word of the language, and cannot name a function"
            raise ClaimError(cause, "Rename it.", key=("for", name))
    for term in statement.terms:
        if (word := _word_of(term)) in statement.hidden_words:
            cause = f"`{word}` is both a name of this claim and a word of the language"
            raise ClaimError(cause, "Rename it.", key=statement.key_of(term))


def _word_of(term: Term) -> str | None:
    if isinstance(term, Defined):
        return term.name
    return term.op if isinstance(term, Apply | Over) else None


def _loose_step(term: Term) -> Term | None:
    """The smallest part that uses the step as a number, and not merely to pick a term of a sequence."""
    seen: set[Term] = set()
    stack = [(term, term)]
    while stack:
        node, around = stack.pop()
        if node is step():
            return around
        if node in seen or "t" not in node.free or is_apply(node, "step", "input"):
            continue
        seen.add(node)
        parts = (node.start, node.stop) if isinstance(node, Over) and node.index is step() else node.parts
        for part in parts:
            if isinstance(around, Let):
                stack.append((part, around))  # what is inside an abbreviation does not show in the text
            else:
                stack.append((part, part if part.parts else node))
    return None


def _refuse_second_t(recurrences: Iterable[Recurrence]) -> None:
    """For a claim that has a `t` of its own. In `next`, x[t] can only mean the step, but t*g could mean either."""
    for recurrence in recurrences:
        if (part := _loose_step(recurrence.next)) is not None:
            error = ClaimError(
                f"`{part}` has two readings: `t` is the step inside `next`, and also a name of this claim",
                "Rename the claim's `t`, say to `k`.",
                key=("sequence", recurrence.name, "next"),
            )
            text = str(recurrence.next)
            start = max(text.find(str(part)), 0)
            raise error.at(text, start, start + len(str(part)))
