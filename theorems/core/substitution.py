"""Rewriting, substitution and the binding of an index, none of which captures a variable."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping

from .terms import Defined, Let, Over, Sequence, Term, Variable, as_word, is_apply, variable, walk


def rewrite(term: Term, rule: Callable[[Term], Term]) -> Term:
    """Apply `rule` to every subterm, from the leaves up."""
    done: dict[Term, Term] = {}
    for node in walk(term):
        parts = tuple(map(done.__getitem__, node.parts))
        rebuilt = node if parts == node.parts else node.with_parts(parts)
        # A defined word that loses its name is its value, which has had the rule already.
        done[node] = rebuilt if isinstance(node, Defined) and rebuilt is parts[0] else rule(rebuilt)
    return done[term]


def unabbreviated(term: Term) -> Term:
    """The term with every abbreviation written out."""
    return rewrite(term, lambda node: node.value if isinstance(node, Let) else node)


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    """Replace free variables by name. A bound index is renamed where it would capture one."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node.free.isdisjoint(values):
            return node
        if node not in done:
            if isinstance(node, Variable) and node.name in values:
                done[node] = values[node.name]
            elif isinstance(node, Over):
                done[node] = over(
                    node.op,
                    node.index.name,
                    visit(node.start),
                    visit(node.stop),
                    lambda index: substitute(node.body, {**values, node.index.name: index}),
                )
            else:
                done[node] = node.with_parts(map(visit, node.parts))
        return done[node]

    return visit(term)


_serial = itertools.count()


def fresh_index(hint: str) -> Variable:
    """An index whose name no user can type."""
    return variable(f"{hint.partition('#')[0]}#{next(_serial)}", "index")


def over(op: str, hint: str, start: Term, stop: Term, body_at: Callable[[Variable], Term]) -> Term:
    """`op(body_at(j) for j in range(start, stop))`, where j is named `hint` unless the body uses that name."""
    index = fresh_index(hint)
    return bind(op, hint, index, start, stop, body_at(index))


def bind(op: str, hint: str, index: Variable, start: Term, stop: Term, body: Term) -> Term:
    """As `over`, for a body that is built already on `fresh_index(hint)`."""
    taken = {name.partition("#")[0] for name in body.free - {index.name}}
    taken |= {node.name for node in walk(body) if isinstance(node, Let | Sequence)}
    taken |= {node.op for node in walk(body) if is_apply(node, "pi", "inf")}
    names = itertools.chain([hint], (f"{hint}{n}" for n in itertools.count(1)))
    named = variable(next(name for name in names if name not in taken), "index")
    return Over(as_word(op), named, start, stop, _rename(body, index, named))


def _rename(body: Term, old: Variable, new: Variable) -> Term:
    # An inner binder that uses `old` has avoided its hint, so the plain case captures nothing.
    if old.name.partition("#")[0] != new.name:
        return substitute(body, {old.name: new})
    return rewrite(body, lambda node: new if node is old else node)
