"""What all the steps of one proof share: the statement, its atoms, its names, and its budget."""

from __future__ import annotations

import itertools
import re

from lemmata.numerics import Budget
from lemmata.theorems import Kind, Statement, Structure, Term, Variable, bare, is_apply, variable, walk

from .normal_form import ANY, NONNEGATIVE, POSITIVE, Atom, Signs, Word
from .refusals import RefusalError

Partition = tuple[Term | None, ...]  # the size of each part, or None for a single row or column


class ProofContext:
    """Nothing here depends on an assumption or an equation. Arrays of a literal size up to `entries` are expanded."""

    def __init__(self, statement: Statement, entries: int, budget: Budget) -> None:
        if statement.random:
            raise RefusalError("no rule is about random draws")
        self.statement, self.structure, self.entries = statement, Structure(statement.sequences), entries
        self.budget = budget
        self.atoms: dict[Term, Atom] = {}
        self.embeddings: dict[Atom, tuple[Partition, int]] = {}  # the partition, and which part of it
        self.total_sequences: frozenset[str] | None = None  # those whose every term is defined
        self.well_shaped: set[tuple[Term, bool]] = set()
        self.open_sizes: set[Term] = set()  # those whose own conditions are being listed
        self._names = {*statement.universals, *statement.abstract, *statement.exists, *statement.sequences}
        self._names |= {header.partition("(")[0] for header in statement.lets}
        self._prefix = "j"
        while any(map(self._is_bound_name, self._names)):
            self._prefix += "j"

    def _is_bound_name(self, name: str) -> bool:
        return bool(re.fullmatch(rf"{self._prefix}\d+", name))

    def index(self, taken: frozenset[str]) -> Variable:
        """A natural number to bind in a loop. Its name is reserved, so no fact can be about it."""
        names = (f"{self._prefix}{count}" for count in itertools.count(1))
        return variable(next(name for name in names if name not in taken), "natural")

    def is_taken(self, name: str) -> bool:
        """A proof is read in the names of its claim, where a new `pi` would take the place of the constant."""
        return name in self._names or name in ("t", "pi", "π") or self._is_bound_name(name)

    def is_whole(self, term: Term) -> bool:
        """Whether its value is an integer. The type does not say: 2**k has an integer's type even where k < 0."""
        if term.type.kind is not Kind.INTEGER:
            return False
        if is_apply(bare(term), "floor", "sign", "rank"):
            return True
        exponents = (node.parts[1] for node in walk(term) if is_apply(node, "pow") and node.type.kind is Kind.INTEGER)
        return all(map(self.structure.nonnegative, exponents))

    def atom(self, term: Term, signs: Signs = ANY, kind: str = "", word: Word = (), symmetric: bool = False) -> Atom:
        """The one atom for a term. What the first caller says of it is kept, so that must hold with no assumption."""
        if term not in self.atoms:
            text = str(term)
            self.budget.spend(50_000 + 2000 * len(text))
            declared = bare(term.parts[0]) if is_apply(term, "input") else term
            if isinstance(declared, Variable) and declared.item_sort in ("positive", "size"):
                signs = POSITIVE
            elif self.structure.nonnegative(term):
                signs &= NONNEGATIVE
            # Atoms are told apart by identity. The key only orders factors and summands, and orients equations, which
            # hold either way. So any order is sound, ties included: at worst a cancellation is missed.
            key, serial = (term.depth, text), len(self.atoms)
            self.atoms[term] = Atom(term, key, serial, self.is_whole(term), signs, kind, symmetric, word)
        return self.atoms[term]
