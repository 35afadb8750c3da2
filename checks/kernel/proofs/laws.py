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

from .context import ProofContext
from .refusals import RefusalError
from .syntax import defined, equal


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


def _with_sizes(variables: Mapping[str, Variable], terms: Mapping[str, Term]) -> dict[str, Term]:
    """A value for each variable. A size that is not named is read from the shape of a value."""
    values = {name: as_column(value) for name, value in terms.items()}
    for name, x in variables.items():
        if name not in terms:
            continue
        for size, length in zip(x.shape, terms[name].shape, strict=False):
            if isinstance(size, Variable):
                values.setdefault(size.name, length)
    if values.keys() != variables.keys():
        raise RefusalError(f"values are needed for just {', '.join(variables)}")
    return values


def _filled(term: Term, values: Mapping[str, Term]) -> Term:
    return substitute(unabbreviated(term), values)


def _sort_conditions(
    context: ProofContext, statement: Statement, x: Variable, values: Mapping[str, Term]
) -> list[Term]:
    """What must hold for the value of x to be of its sort. A wrong kind or shape is refused."""
    value, shape = values[x.name], tuple(_filled(size, values) for size in x.shape)
    fits = context.is_whole(value) if x.type.kind is Kind.INTEGER else value.type.kind in (Kind.REAL, Kind.INTEGER)
    if not fits or not same_shape(shape, value.shape):
        raise RefusalError(f"`{value}` cannot stand for `{x.name}`")
    needs = [equal(a, b) for a, b in zip(shape, value.shape, strict=True) if a is not unabbreviated(b)]
    if x.name not in statement.exists:
        needs += [_filled(condition, values) for condition in membership(x)]
        needs += [size >= 1 for size in shape]
    return needs


def _need_our_functions(ours: Statement, lemma: Statement, values: Mapping[str, Term]) -> None:
    for name, x in lemma.abstract.items():
        if name not in ours.abstract or _filled(x, values) is not unabbreviated(ours.abstract[name]):
            raise RefusalError(f"`{name}` of the lemma is not the claim's")


def _need_our_sequences(ours: Statement, lemma: Statement, values: Mapping[str, Term]) -> None:
    """A lemma's sequence is ours only if it has our name and our definition. Only in `next` is t the step."""
    fixed = {name: value for name, value in values.items() if name != "t"}
    for name, recurrence in lemma.sequences.items():
        own = ours.sequences.get(name)
        parts = [_filled(recurrence.next, fixed), *(_filled(first, values) for first in recurrence.start)]
        if own is None or unabbreviated(recurrence.with_parts(parts)) is not unabbreviated(own):
            raise RefusalError(f"the sequence `{name}` of the lemma is not the claim's")


def instance(context: ProofContext, statement: Statement, terms: Mapping[str, Term]) -> Instance:
    """A law or a lemma with terms for its variables, and what must be shown for them to stand there."""
    variables = statement.universals | statement.exists
    values = _with_sizes(variables, terms)
    needs = [need for x in variables.values() for need in _sort_conditions(context, statement, x, values)]
    _need_our_functions(context.statement, statement, values)
    # What a lemma assumes to have a minimiser must have one here.
    needs += [defined(_filled(point, values)) for point in minimisers(statement)]
    _need_our_sequences(context.statement, statement, values)
    given = [_filled(hypothesis, values) for hypothesis in statement.given]
    return Instance(values, needs, given, _filled(statement.then, values))
