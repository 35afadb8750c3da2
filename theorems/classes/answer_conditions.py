"""Keeps a realised term undefined wherever the claim's own term is, and prints it as the claim wrote it."""

from __future__ import annotations

from sympy.core.symbol import Str

from ..core.shapes import RING
from ..core.terms import Apply, Kind, Let, Number, Term, Variable, apply, bare, is_apply


class _Absent(Apply):
    """Stands where a query, or a term of an input, has no value, so that a message can blame the claim's own words.

    Args: its operation, an abbreviation with the name of its function and the type of its answer, then the rest.
    """

    def _derive(self) -> None:
        self.op, self.type = self.args[0].name, self.parts[0].type


def is_unanswered(node: Term, *ops: str) -> bool:
    """Whether it applies one of these operations, and is not what `only_if` left in the place of one."""
    return is_apply(node, *ops) and not isinstance(node, _Absent)


def named(text: str, value: Term, *arguments: Term) -> Term:
    """The value, under an abbreviation that prints as `text` or `text(arguments)`."""
    return Let(Str(f"{text}(…)" if arguments else text), Str(""), value, *arguments)


def only_if(condition: Term, answer: Term, asked: Term) -> Term:
    """The answer where the condition holds. Elsewhere `asked` has no value, through the fault of its last operand."""
    name = named(str(asked.parts[0]), answer)
    return apply("if", condition, answer, _Absent(asked.args[0], name, *asked.parts[1:]))


def _is_whole(term: Term) -> bool:
    """By its spelling. The type does not tell: 2**k has that of an integer."""
    term = bare(term)
    if isinstance(term, Number | Variable) or is_apply(term, "floor", "input"):
        return term.type.kind is Kind.INTEGER
    return is_apply(term, *RING, "mod", "min", "max") and all(map(_is_whole, term.parts))


def wholeness(term: Term) -> list[Term]:
    """The condition that an index or a size is whole, unless it always is."""
    return [] if _is_whole(term) else [apply("eq", apply("floor", term), term)]
