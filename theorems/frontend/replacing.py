"""`term.subs`, for users and for sympy when a term stands inside one of its expressions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy

from ..core import protocols
from ..core.errors import ClaimError
from ..core.substitution import over, rewrite, substitute, unabbreviated
from ..core.terms import Defined, Kind, Let, Over, Term, Variable, apply, as_term, is_apply, walk
from .guards import holds_symbol_of, refusal
from .sympy_input import from_sympy


@protocols.substituted.provide
def _subs(term: Term, pairs: tuple[Any, ...], simultaneous: bool) -> Term:
    given = [pairs] if len(pairs) == 2 else pairs[0]
    listed = list(given.items() if isinstance(given, Mapping) else given)
    values = _as_terms(term, listed)
    if not simultaneous:
        _refuse_chains(values)
    _refuse_namesakes(term, values)
    replaced = _replaced(term, values)
    if not simultaneous and not isinstance(given, Mapping) and listed[1:]:
        _refuse_order(term, listed, replaced)
    _refuse_arguments(term, values, replaced)
    return replaced


def _name_and_rank(term: Term) -> tuple[str, int] | None:
    """Of a variable, whether it was declared or is a sympy symbol."""
    x = term.parts[0] if is_apply(term, "assuming") else term
    return (x.name, len(x.shape)) if isinstance(x, Variable) and x.sort != "index" else None


def _refuse_namesakes(term: Term, values: Mapping[Term, Term]) -> None:
    """A claim takes a sympy symbol and a variable of its name for one, so `subs` must not replace only one of them."""
    names = {*map(_name_and_rank, values)} - {None}
    met, stack = set(values), [term]
    while names and stack:
        if (node := stack.pop()) in met:
            continue
        if _name_and_rank(node) in names:
            raise ClaimError(
                f"`subs` would leave another `{node}` in `{term}`, which a claim takes for the same variable",
                "Build the term from one of them, and replace that one.",
            )
        met.add(node)
        stack += node.parts


def _refuse_order(term: Term, pairs: list[Any], at_once: Term) -> None:
    """sympy takes a list of pairs one after another."""
    try:
        for pair in pairs:
            term = _replaced(term, _as_terms(term, [pair]))
    except ClaimError:
        return  # the shapes fit only once all are replaced, so there is one reading
    if term is not at_once:
        raise ClaimError(
            f"`subs` has two readings: `{term}` pair by pair, and `{at_once}` all at once",
            "Call subs once for each step, or pass simultaneous=True.",
        )


def _is_argument(node: Term) -> bool:
    """Whether it stands for an argument, while `let` takes down the text of a definition."""
    return isinstance(node, Let) and not node.definition


def _refuse_arguments(term: Term, values: Mapping[Term, Term], replaced: Term) -> None:
    """The text of an abbreviation must say what its value is, even where an argument is also used by its own name."""
    if not any(map(_is_argument, walk(term, *values))):
        return

    def filled(part: Term) -> Term:
        return rewrite(part, lambda node: node.value if _is_argument(node) else node)

    value = _replaced(filled(term), {filled(old): filled(new) for old, new in values.items()})
    if unabbreviated(value) is not unabbreviated(replaced):
        raise ClaimError(
            f"`subs` has two readings in an abbreviation whose argument also occurs in `{term}`",
            "Substitute outside `let`.",
        )


def _as_terms(term: Term, pairs: list[Any]) -> dict[Term, Term]:
    values: dict[Term, Term] = {}
    for old, new in pairs:
        replacement = as_term(new)
        values[as_term(old)] = replacement
        for size in _sizes_named(term, old):
            values[size] = from_sympy(new, size=True) if isinstance(new, sympy.Expr) else replacement
    return values


def _sizes_named(term: Term, old: Any) -> list[Term]:
    """The sizes that a claim takes for the sympy symbol `old`. In a shape it is an integer, and so another term."""
    if not isinstance(old, sympy.Symbol):
        return []
    symbol = as_term(old).parts[0]

    def is_that_size(node: Term) -> bool:
        if is_apply(node, "assuming"):
            x = node.parts[0]
            return x.type.kind is Kind.INTEGER and (x.spelling, x.assumed) == (symbol.spelling, symbol.assumed)
        return isinstance(node, Variable) and node.sort == "size" and node.spelling == symbol.spelling

    return [node for node in walk(term) if is_that_size(node) and node is not as_term(old)]


def _refuse_chains(values: Mapping[Term, Term]) -> None:
    for old, new in values.items():
        if chained := [node for node in walk(new) if node in values and node is not old]:
            raise ClaimError(
                f"`subs` both brings in `{chained[0]}` and replaces it, which has two readings",
                "Call subs once for each step, or pass simultaneous=True.",
            )


@protocols.replaced_by_sympy.provide
def _xreplace(term: Term, rule: Mapping[Any, Any]) -> Term:
    pairs = [(old, new) for old, new in rule.items() if isinstance(old, Term) or holds_symbol_of(term, old)]
    if any(isinstance(new, sympy.Basic) and new.atoms(sympy.Dummy) for _, new in pairs):
        raise refusal(term, "sympy")  # a step of one of sympy's algorithms
    values = _as_terms(term, pairs)
    _refuse_namesakes(term, values)
    return _replaced(term, values)


def _replaced(term: Term, values: Mapping[Term, Term]) -> Term:
    """Replace whole subterms. A bound index is renamed where it would capture a variable."""
    done = dict(values)

    def visit(node: Term) -> Term:
        if node not in done:
            done[node] = rebuilt(node)
        return done[node]

    def rebuilt(node: Term) -> Term:
        if isinstance(node, Defined):
            return apply(node.name, *map(visit, node.arguments))
        parts = tuple(map(visit, node.parts))
        if parts == node.parts:
            return node
        if isinstance(node, Let):
            return parts[0]  # the text of its definition may no longer be true
        if isinstance(node, Over):
            name = node.index.name
            return over(node.op, name, parts[1], parts[2], lambda j: visit(substitute(node.body, {name: j})))
        return node.with_parts(parts)

    return visit(term)
