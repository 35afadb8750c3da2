"""The normal form of a term, under some equations.

One invariant carries every proof: where a term has a value and the equations hold, each atom of its form has a
value, none with a negative exponent is 0, and the form equals the term. So x/x may become 1 here. That x/x has
a value is a separate obligation, which `conditions` lists.
"""

from __future__ import annotations

import copy
import itertools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from flint import fmpq

from lemmata.theorems import Kind, Let, Number, Statement, Structure, Term, Variable, bare, is_apply, variable, walk

from . import normal_form
from .form_to_term import Shape, spell
from .normal_form import ANY, NONNEGATIVE, POSITIVE, Atom, Form, Monomial, RefusalError, Signs, Word

if TYPE_CHECKING:
    from .knowledge import Knowledge


class SpentError(RefusalError):
    """The work that was allowed has been used."""


class Ground:
    """What all the algebras of one proof share. Arrays of a literal size up to `entries` are written out."""

    def __init__(self, statement: Statement, entries: int, allowance: float) -> None:
        if statement.random:
            raise RefusalError("no rule is about random draws")
        self.statement, self.structure, self.entries = statement, Structure(statement.sequences), entries
        self.work, self.allowance = 0, allowance
        self.atoms: dict[Term, Atom] = {}
        self.conditions: dict[Term, tuple[Term, ...]] = {}
        self.embeddings: dict[Atom, tuple[tuple[Term | None, ...], int]] = {}  # a partition, and one part of it
        self.total: frozenset[str] | None = None  # the sequences whose every term has a value
        self.well_shaped: set[tuple[Term, bool]] = set()
        self.open_sizes: set[Term] = set()  # those whose own conditions are being listed
        self.given: Knowledge | None = None  # what the hypotheses say
        self.names = {*statement.universals, *statement.abstract, *statement.exists, *statement.sequences}
        self.names |= {header.partition("(")[0] for header in statement.lets}
        prefixes = ("j" * length for length in itertools.count(1))
        self._prefix = next(p for p in prefixes if not any(re.fullmatch(rf"{p}\d+", name) for name in self.names))

    def spend(self, work: float) -> None:
        self.work += int(work)
        if self.work > self.allowance:
            raise SpentError("it needs more work than is allowed")

    def index(self, taken: frozenset[str]) -> Variable:
        """A name to bind, running from 0. No fact can be about it."""
        names = (f"{self._prefix}{count}" for count in itertools.count(1))
        return variable(next(name for name in names if name not in taken), "natural")

    def is_taken(self, name: str) -> bool:
        """A proof is read beside the text of its claim, where a new `pi` would take the place of the constant."""
        return name in self.names or name in ("t", "pi", "π") or bool(re.fullmatch(rf"{self._prefix}\d+", name))

    def is_whole(self, term: Term) -> bool:
        """The type alone does not say, since 2**k has the type of an integer even where k is negative."""
        powers = (node.parts[1] for node in walk(term) if is_apply(node, "pow") and node.type.kind is Kind.INTEGER)
        if term.type.kind is not Kind.INTEGER:
            return False
        return is_apply(bare(term), "floor", "sign", "rank") or all(map(self.structure.nonnegative, powers))

    def atom(self, term: Term, signs: Signs = ANY, kind: str = "", word: Word = (), symmetric: bool = False) -> Atom:
        if term not in self.atoms:
            text = str(term)
            self.spend(50_000 + 2000 * len(text))
            x = bare(term.parts[0]) if is_apply(term, "input") else term
            if isinstance(x, Variable) and x.item_sort in ("positive", "size"):
                signs = POSITIVE
            elif self.structure.nonnegative(term):
                signs &= NONNEGATIVE
            self.atoms[term] = Atom(
                term, (term.depth, text), len(self.atoms), self.is_whole(term), signs, kind, symmetric, word
            )
        return self.atoms[term]


class Algebra:
    def __init__(self, ground: Ground) -> None:
        from .operation_forms import meaning
        from .words import reduced

        self.ground, self.root = ground, self
        self._meaning, self._reduced = meaning, reduced
        self.values: dict[Atom, Form] = {}
        self.rules: dict[Word, Form] = {}
        self.powers: dict[Atom, tuple[int, Form]] = {}  # atom**order is this form
        self._forget()

    def _forget(self) -> None:
        self.memory: dict[object, object] = {}
        self._forms: dict[Term, Form] = {}
        self._words: dict[Word, Form] = {}
        self._children: dict[Term, Algebra] = {}

    def given(self, equation: Term) -> Algebra:
        """The algebra that also uses a true equation, as a definition of its left side or as a rule on words."""
        from .words import orient

        if equation not in self._children:
            values, rules = orient(self, equation)
            child = self._children[equation] = copy.copy(self)
            child.values, child.rules, child.powers = self.values | values, rules | self.rules, dict(self.powers)
            child._forget()
        return self._children[equation]

    def form(self, term: Term) -> Form:
        if term not in self._forms:
            self.ground.spend(10_000)
            if isinstance(term, Number):
                form = normal_form.number(fmpq(term.value.numerator, term.value.denominator))
            else:
                form = self.form(term.value) if isinstance(term, Let) else self._meaning(self, term)
            self._forms[term] = form
        return self._forms[term]

    def tidy(self, term: Term) -> Term:
        # A long form costs more to write out, and to substitute in, than it did to compute.
        self.ground.spend(300_000 * max(0, len(form := self.form(term)) - 50))
        return spell(form, term.shape)

    def size(self, term: Term) -> Term:
        """Equations are left out, since shapes must fit by their spelling."""
        return self.root.tidy(term)

    def literal(self, shape: Shape) -> list[int] | None:
        """The lengths of an array that is to be written out."""
        lengths = [normal_form.as_number(self.root.form(size)) for size in shape] if self.ground.entries else [None]
        short = [int(n) for n in lengths if n is not None and 1 <= n <= self.ground.entries]
        return short if len(short) == len(lengths) else None

    def scalar(self, term: Term, signs: Signs = ANY, power: tuple[int, Form] | None = None) -> Form:
        atom = self.ground.atom(term, signs)
        if power is not None:
            self.powers[atom] = power
        return self.of_atom(atom)

    def of_atom(self, atom: Atom) -> Form:
        if atom in self.values:
            return self.values[atom]
        return self.word(((atom, False),)) if atom.term.shape else normal_form.single(((atom, 1),))

    def word(self, word: Word) -> Form:
        if word not in self._words:
            self.ground.spend(10_000 + 3000 * len(word))
            self._words[word] = self._reduced(self, word)
        return self._words[word]

    def monomial(self, monomial: Monomial) -> Form:
        """With sqrt(p)**2 as p, and a denominator that has moved up multiplied out."""
        from .scalars import power

        for atom, exponent in monomial:
            order, value = self.powers.get(atom, (0, {}))
            if order and (exponent >= order or (order > 1 and exponent <= -order)):
                times = abs(exponent) // order * (1 if exponent > 0 else -1)
                rest = normal_form.merged(monomial, ((atom, -times * order),))
                return self.times(normal_form.single(rest), power(self, value, times))
        return normal_form.single(monomial)

    def times(self, left: Form, right: Form) -> Form:
        self.ground.spend(3000 + 4000 * len(left) * len(right))
        pieces = []
        for (monomial, word), a in left.items():
            for (other, rest), b in right.items():
                product, c = normal_form.merged(monomial, other), a * b
                self.ground.spend(c.height_bits() ** 2 >> 6)
                if word and rest:
                    pieces.append(self.times({(product, ()): c}, self.word(word + rest)))
                elif any(e != 1 or atom.kind == "group" for atom, e in product if atom in self.powers):
                    pieces.append({(m, word or rest): c * x for (m, _), x in self.monomial(product).items()})
                else:
                    pieces.append({(product, word or rest): c})
        return normal_form.total(pieces)

    def product(self, *factors: Form) -> Form:
        result = normal_form.number(1)
        for factor in factors:
            result = self.times(result, factor)
        return result

    def mapped(self, form: Form, linear: Callable[[Word], Form]) -> Form:
        return normal_form.total(self.times({(m, ()): c}, linear(word)) for (m, word), c in form.items())

    def transposed(self, form: Form) -> Form:
        return self.mapped(form, lambda word: self.word(normal_form.flipped(word)))

    def cleared(self, form: Form) -> tuple[Form, Monomial]:
        """A numerator with no negative exponent, and its denominator."""
        denominator: Monomial = ()
        while below := tuple((atom, -e) for atom, e in normal_form.common_factor(form) if e < 0):
            form, denominator = self.times(form, normal_form.single(below)), normal_form.merged(denominator, below)
        return form, denominator

    def vanishes(self, form: Form) -> bool:
        return not self.cleared(form)[0]
