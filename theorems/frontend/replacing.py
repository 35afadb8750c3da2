"""`term.subs`, for users and for sympy when a term stands inside one of its expressions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy

from ..core import protocols
from ..core.errors import ClaimError
from ..core.substitution import over, substitute
from ..core.terms import Defined, Let, Over, Term, apply, as_term, walk
from .guards import holds_symbol_of, refusal


@protocols.substituted.provide
def _subs(term: Term, pairs: tuple[Any, ...], simultaneous: bool) -> Term:
    values = _as_terms([pairs] if len(pairs) == 2 else pairs[0])
    if not simultaneous:
        _refuse_chains(values)
    return _replaced(term, values)


def _as_terms(pairs: Any) -> dict[Term, Term]:
    return {as_term(old): as_term(new) for old, new in dict(pairs).items()}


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
    return _replaced(term, _as_terms(pairs))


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
