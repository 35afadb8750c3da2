"""Notes on a hypothesis that narrows a sort without saying so."""

from __future__ import annotations

from collections.abc import Iterator

from lemmata.theorems import OPERATIONS, Apply, Need, Statement, Structure, Term, Variable, bare, is_apply

# The sorts that meet a need by themselves.
_MET_BY = {
    Need.NONNEGATIVE: ("positive", "nonnegative", "natural", "size", "simplex", "index"),
    Need.POSITIVE: ("positive", "size", "index"),
    Need.FULL_RANK: ("pd", "orthogonal"),
    Need.PD: ("pd",),
}


def _always_read(term: Term) -> Iterator[Apply]:
    """The operations in a condition that no other part of it guards."""
    seen, waiting = set[Term](), [term]
    while waiting:
        if (node := bare(waiting.pop())) not in seen:
            seen.add(node)
            waiting += node.parts[:1] if is_apply(node, "and", "or", "if", "where") else node.parts
            if isinstance(node, Apply):
                yield node


def _narrows(structure: Structure, node: Apply, operand: Term, need: Need) -> bool:
    if isinstance(operand, Variable) and is_apply(node, "is_psd", "is_pd"):
        return False  # it says so itself
    if need in (Need.SYMMETRIC, Need.PSD):
        return not (structure.symmetric if need is Need.SYMMETRIC else structure.psd)(operand)
    return isinstance(operand, Variable) and need in _MET_BY and operand.sort not in _MET_BY[need]


def narrowed_sorts(statement: Statement) -> list[str]:
    """A hypothesis with no value is not met, so what its operations need is assumed without being stated."""
    structure, notes = Structure(statement.sequences), dict[Term, str]()
    for node in (node for hypothesis in statement.hypotheses for node in _always_read(hypothesis)):
        for position, need in OPERATIONS[node.op].domain if node.op in OPERATIONS else ():
            if (operand := bare(node.parts[position])).free and _narrows(structure, node, operand, need):
                left_out = f"so the claim leaves out every other `{node.parts[position]}`"
                notes[operand] = f"`{node}` in a hypothesis {need.value}, {left_out}."
    return list(notes.values())
