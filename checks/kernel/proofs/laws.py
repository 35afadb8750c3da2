"""Laws, and the claims that a proof cites as lemmas: statements that are known, and their instances."""

from __future__ import annotations

import ast
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from lemmata.theorems import (
    Kind,
    Statement,
    Term,
    Variable,
    as_column,
    membership,
    minimisers,
    read_statement,
    same_shape,
    substitute,
    unabbreviated,
)

from .algebra import Ground
from .definedness import defined, equal
from .normal_form import RefusalError


@cache
def table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("laws.toml").read_text(encoding="utf-8"))


def law_names() -> list[str]:
    return [name for name in table() if name != "sorts"]


def sorts() -> dict[str, str]:
    """The sort of each letter, which is the same in every law."""
    return {letter: sort for sort, letters in table()["sorts"].items() for letter in letters.split()}


@cache
def law(name: str) -> Statement:
    """The statement of a law. What its entry says about when to use it is for the provers, and is not read."""
    if name not in law_names():
        raise RefusalError(f"there is no law `{name}`")
    entry = table()[name]
    texts = [*entry.get("given", []), entry["then"]]
    used = {node.id for text in texts for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
    declared = {letter: sort for letter, sort in sorts().items() if letter in used}
    exists = {letter: declared.pop(letter) for letter in entry.get("exists", "").split()}
    return read_statement({"given": entry.get("given", []), "then": entry["then"], "for": declared, "exists": exists})


@dataclass(frozen=True)
class Instance:
    values: dict[str, Term]  # with the sizes
    needs: list[Term]  # that the values are of their sorts
    given: list[Term]
    then: Term


def instance(ground: Ground, statement: Statement, terms: Mapping[str, Term]) -> Instance:
    """A size that is not named is read from the shape of a value."""
    variables = statement.universals | statement.exists
    values = {name: as_column(value) for name, value in terms.items()}
    for name, x in variables.items():
        for size, length in zip(x.shape, terms[name].shape if name in terms else (), strict=False):
            if isinstance(size, Variable):
                values.setdefault(size.name, length)
    if values.keys() != variables.keys():
        raise RefusalError(f"values are needed for just {', '.join(variables)}")

    def filled(term: Term) -> Term:
        return substitute(unabbreviated(term), values)

    needs: list[Term] = []
    for name, x in variables.items():
        value, shape = values[name], tuple(map(filled, x.shape))
        fits = ground.is_whole(value) if x.type.kind is Kind.INTEGER else value.type.kind in (Kind.REAL, Kind.INTEGER)
        if not fits or not same_shape(shape, value.shape):
            raise RefusalError(f"`{value}` cannot stand for `{name}`")
        needs += [equal(a, b) for a, b in zip(shape, value.shape, strict=True) if a is not unabbreviated(b)]
        if name not in statement.exists:
            needs += [substitute(c, values) for c in map(unabbreviated, membership(x))]
            needs += [size >= 1 for size in shape]
    # A lemma's function is ours, and what it assumes to have a minimiser must have one here.
    for name, x in statement.abstract.items():
        if name not in ground.statement.abstract or filled(x) is not unabbreviated(ground.statement.abstract[name]):
            raise RefusalError(f"`{name}` of the lemma is not the claim's")
    needs += [defined(filled(point)) for point in minimisers(statement)]
    # A lemma's sequence is ours only if it has our name and our definition. Only in `next` is t the step.
    fixed = {name: value for name, value in values.items() if name != "t"}
    for name, recurrence in statement.sequences.items():
        ours = ground.statement.sequences.get(name)
        parts = [substitute(unabbreviated(recurrence.next), fixed), *map(filled, recurrence.start)]
        if ours is None or unabbreviated(recurrence.with_parts(parts)) is not unabbreviated(ours):
            raise RefusalError(f"the sequence `{name}` of the lemma is not the claim's")
    return Instance(values, needs, [*map(filled, statement.given)], filled(statement.then))
