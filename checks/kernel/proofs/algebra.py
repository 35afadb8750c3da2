"""The arithmetic of normal forms modulo some equations, and the recursion that normalisation goes through.

One invariant carries every proof: where a term is defined and the equations hold, each atom of its form is
defined, none with a negative exponent is 0, and the form equals the term. So x/x may become 1 here. That x/x is
defined is a separate obligation, which `Algebra.conditions` lists.

Normalisation is mutually recursive. The form of `a if c else b` needs the formula of c; the formula of `defined(x)`
needs the conditions of x; and a condition is dropped if its formula is true. `Algebra` declares these functions and
remembers their results. The modules that treat each case call back through it, and `normaliser.py` joins them up.
"""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Self

from flint import fmpq

from lemmata.theorems import Let, Number, Term, bare, is_apply

from . import normal_form
from .context import ProofContext
from .form_to_term import Shape, to_term
from .formulas import TRUE, Formula, pieces
from .normal_form import ANY, Atom, Form, Monomial, Signs, Word

Rewriting = tuple[dict[Atom, Form], dict[Word, Form]]  # values for atoms, and rules for words


class Algebra(ABC):
    """`root` is the algebra of the same proof with no equations."""

    def __init__(self, context: ProofContext) -> None:
        self.context = context
        self.root: Algebra = self
        self.values: dict[Atom, Form] = {}
        self.rules: dict[Word, Form] = {}
        self.powers: dict[Atom, tuple[int, Form]] = {}  # atom**order is this form
        self._conditions: dict[Term, tuple[Term, ...]] = {}  # shared with every quotient
        self._forget()

    def _forget(self) -> None:
        """Drops all that depends on the equations."""
        self._forms: dict[Term, Form] = {}
        self._formulas: dict[Term, Formula] = {}
        self._consequences: dict[Term, tuple[Formula, ...]] = {}
        self._words: dict[Word, Form] = {}
        self._rewritten: dict[Word, Form] = {}
        self._quotients: dict[Term, Self] = {}

    # One level of each recursion.

    @abstractmethod
    def _form_of(self, term: Term, /) -> Form: ...

    @abstractmethod
    def _formula_of(self, truth: Term, /) -> Formula: ...

    @abstractmethod
    def _conditions_of(self, term: Term, /) -> Iterator[Term]: ...

    @abstractmethod
    def _need_sound_shapes(self, term: Term, /) -> None: ...

    @abstractmethod
    def _reduced(self, word: Word, /) -> Form: ...

    @abstractmethod
    def _oriented(self, equation: Term, /) -> Rewriting: ...

    @abstractmethod
    def _power(self, form: Form, exponent: int, /) -> Form: ...

    @abstractmethod
    def follows_from_hypotheses(self, condition: Term, /) -> bool:
        """Whether the sign rules show the condition from the claim's hypotheses alone."""

    # The recursions themselves.

    def form(self, term: Term) -> Form:
        """The normal form of a number or an array."""
        if term not in self._forms:
            self.context.budget.spend(10_000)
            if isinstance(term, Number):
                self._forms[term] = normal_form.number(fmpq(term.value.numerator, term.value.denominator))
            elif isinstance(term, Let):
                self._forms[term] = self.form(term.value)
            else:
                self._forms[term] = self._form_of(term)
        return self._forms[term]

    def formula(self, truth: Term) -> Formula:
        """The normal form of a truth value. Two terms with one formula are equivalent where both are defined."""
        truth = bare(truth)
        if truth not in self._formulas:
            self.context.budget.spend(40_000)
            self._formulas[truth] = self._formula_of(truth)
        return self._formulas[truth]

    def conditions(self, term: Term) -> tuple[Term, ...]:
        """Conditions that imply that the term is defined. Each is defined if those before it are true.

        No equation is used, so they are the same in every algebra of a proof.
        """
        root, term = self.root, bare(term)
        if term not in self._conditions:
            root._need_sound_shapes(term)
            listed = dict.fromkeys(root._conditions_of(term))
            self._conditions[term] = tuple(condition for condition in listed if root.formula(condition) != TRUE)
        return self._conditions[term]

    def consequences(self, truth: Term) -> tuple[Formula, ...]:
        """The conjuncts of a true term, and those of the conditions under which it is defined."""
        if truth not in self._consequences:
            conditions = self.conditions(truth)
            if is_apply(bare(truth), "and"):
                found = [piece for part in bare(truth).parts for piece in self.consequences(part)]
            else:
                found = [piece for part in (truth, *conditions) for piece in pieces(self.formula(part))]
            self._consequences[truth] = tuple(dict.fromkeys(found))
        return self._consequences[truth]

    def word(self, word: Word) -> Form:
        """The normal form of a product of matrices and vectors."""
        if word not in self._words:
            self.context.budget.spend(10_000 + 3000 * len(word))
            self._words[word] = self._reduced(word)
        return self._words[word]

    def rewritten(self, word: Word) -> Form:
        """A word reduced by the equations' rules alone, always at the subword that ends first."""
        if not self.rules:
            return normal_form.single((), word)
        if word not in self._rewritten:
            self.context.budget.spend(500 * len(word) ** 2)
            spans = ((start, stop) for stop in range(1, len(word) + 1) for start in range(stop))
            span = next((span for span in spans if word[slice(*span)] in self.rules), None)
            if span is None:
                self._rewritten[word] = normal_form.single((), word)
            else:
                before, replacement, after = word[: span[0]], self.rules[word[slice(*span)]], word[span[1] :]
                self._rewritten[word] = self.mapped(replacement, lambda middle: self.rewritten(before + middle + after))
        return self._rewritten[word]

    def modulo(self, equation: Term) -> Self:
        """The algebra that also uses a true equation, as a definition of its left side or as a rule on words."""
        if equation not in self._quotients:
            values, rules = self._oriented(equation)
            quotient = self._quotients[equation] = copy.copy(self)
            quotient.values = self.values | values
            quotient.rules = rules | self.rules
            quotient.powers = dict(self.powers)
            quotient._forget()
        return self._quotients[equation]

    # Terms and sizes in normal form.

    def normalised(self, term: Term) -> Term:
        """The term's normal form, as a term."""
        form = self.form(term)
        # A long form costs more to write out, and to substitute in, than it did to compute.
        self.context.budget.spend(300_000 * max(0, len(form) - 50))
        return to_term(form, term.shape)

    def size(self, term: Term) -> Term:
        """A size in normal form. Equations are left out, since shapes must fit as they are written."""
        return self.root.normalised(term)

    def literal(self, shape: Shape) -> list[int] | None:
        """The lengths of an array that is to be expanded entry by entry, or None for any other."""
        if not self.context.entries:
            return None
        lengths = [normal_form.as_number(self.root.form(size)) for size in shape]
        short = [int(n) for n in lengths if n is not None and 1 <= n <= self.context.entries]
        return short if len(short) == len(lengths) else None

    # Arithmetic.

    def scalar(self, term: Term, signs: Signs = ANY, power: tuple[int, Form] | None = None) -> Form:
        """A number as an atom. A `power` of (n, p) says that atom**n = p."""
        atom = self.context.atom(term, signs)
        if power is not None:
            self.powers[atom] = power
        return self.of_atom(atom)

    def of_atom(self, atom: Atom) -> Form:
        if atom in self.values:
            return self.values[atom]
        return self.word(((atom, False),)) if atom.term.shape else normal_form.single(((atom, 1),))

    def monomial(self, monomial: Monomial) -> Form:
        """With sqrt(p)**2 as p, and a denominator that has moved up multiplied out."""
        for atom, exponent in monomial:
            order, value = self.powers.get(atom, (0, {}))
            if order and (exponent >= order or (order > 1 and exponent <= -order)):
                times = abs(exponent) // order * (1 if exponent > 0 else -1)
                rest = normal_form.merged(monomial, ((atom, -times * order),))
                return self.times(normal_form.single(rest), self._power(value, times))
        return normal_form.single(monomial)

    def times(self, left: Form, right: Form) -> Form:
        """By the distributive law: monomials multiply, and words are concatenated."""
        self.context.budget.spend(3000 + 4000 * len(left) * len(right))
        summands = []
        for (left_monomial, left_word), a in left.items():
            for (right_monomial, right_word), b in right.items():
                monomial, c = normal_form.merged(left_monomial, right_monomial), a * b
                self.context.budget.spend(c.height_bits() ** 2 >> 6)
                word = left_word or right_word
                if left_word and right_word:
                    summands.append(self.times({(monomial, ()): c}, self.word(left_word + right_word)))
                elif any(e != 1 or atom.kind == "group" for atom, e in monomial if atom in self.powers):
                    summands.append({(m, word): c * x for (m, _), x in self.monomial(monomial).items()})
                else:
                    summands.append({(monomial, word): c})
        return normal_form.total(summands)

    def product(self, *factors: Form) -> Form:
        result = normal_form.number(1)
        for factor in factors:
            result = self.times(result, factor)
        return result

    def mapped(self, form: Form, linear: Callable[[Word], Form]) -> Form:
        """The image of a form under a linear map, which is given on words."""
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
        """Whether the form is 0 once its denominators are cleared."""
        return not self.cleared(form)[0]
