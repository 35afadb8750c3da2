"""Polynomials whose scalars commute and whose matrices do not: what every term is brought to.

A form maps a monomial and a word to a coefficient. The empty word is the number 1 or the identity matrix, and
a vector is a column. Nothing here knows what an atom means.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from flint import fmpq

from lemmata.theorems import Term

Signs = frozenset[int]
ANY, ZERO, NONZERO = Signs({-1, 0, 1}), Signs({0}), Signs({-1, 1})
POSITIVE, NONNEGATIVE, NEGATIVE, NONPOSITIVE = Signs({1}), Signs({0, 1}), Signs({-1}), Signs({-1, 0})


@dataclass(eq=False)
class Atom:
    """A term that is not taken apart further. Everything here follows from the term alone.

    An array has one of these kinds, or none: `basis` for eye(n)[i]; `entries` for one given entry by entry;
    `diagonal` for diag(v); `embedding` for the matrix that puts a block in its place; `sum` for a sum over a range.
    A scalar has one of these, or none: `word` for an inner product x.T @ … @ y; `trace`; `group` for a polynomial
    that is a factor of a denominator.
    """

    term: Term
    key: tuple[int, str]  # an order that does not depend on which atom was met first
    serial: int  # the order in which atoms were met, which sorts a monomial
    whole: bool  # an integer
    signs: Signs = ANY  # wherever it has a value
    kind: str = ""
    symmetric: bool = False
    word: Word = ()  # of the kinds word and trace

    def __repr__(self) -> str:
        return self.key[1]


Monomial = tuple[tuple[Atom, int], ...]
Letter = tuple[Atom, bool]  # and whether it is transposed
Word = tuple[Letter, ...]
Form = dict[tuple[Monomial, Word], fmpq]
Frozen = frozenset[tuple[tuple[Monomial, Word], fmpq]]

UNIT: tuple[Monomial, Word] = ((), ())


def number(value: int | fmpq) -> Form:
    return {UNIT: fmpq(value)} if value else {}


def single(monomial: Monomial = (), word: Word = ()) -> Form:
    return {(monomial, word): fmpq(1)}


def as_number(form: Form) -> fmpq | None:
    return form.get(UNIT, fmpq(0)) if form.keys() <= {UNIT} else None


def total(forms: Iterable[Form]) -> Form:
    result: Form = {}
    for form in forms:
        for key, coefficient in form.items():
            result[key] = result[key] + coefficient if key in result else coefficient
    return {key: coefficient for key, coefficient in result.items() if coefficient}


def scaled(form: Form, factor: int | fmpq) -> Form:
    return {key: coefficient * factor for key, coefficient in form.items()} if factor else {}


def minus(left: Form, right: Form) -> Form:
    return total((left, scaled(right, -1)))


def merged(left: Monomial, right: Monomial) -> Monomial:
    """The product of two monomials."""
    if not left or not right:
        return left or right
    exponents = dict(left)
    for atom, exponent in right:
        exponents[atom] = exponents.get(atom, 0) + exponent
    return monomial_of(exponents)


def monomial_of(exponents: dict[Atom, int]) -> Monomial:
    return tuple(sorted(((atom, e) for atom, e in exponents.items() if e), key=lambda factor: factor[0].serial))


def inverted(monomial: Monomial) -> Monomial:
    return tuple((atom, -exponent) for atom, exponent in monomial)


def flipped(word: Word) -> Word:
    """The transpose of a product."""
    return tuple((atom, not (transposed or atom.symmetric)) for atom, transposed in reversed(word))


def is_vector(letter: Letter) -> bool:
    return len(letter[0].term.shape) == 1


def word_order(word: Word) -> tuple[int, list[tuple[tuple[int, str], bool]]]:
    """The degree-lexicographic order, which is well founded and compatible with concatenation."""
    return len(word), [(atom.key, transposed) for atom, transposed in word]


def in_order(form: Form) -> list[tuple[Monomial, Word]]:
    """The summands of a form, in an order that does not depend on which atom was met first."""

    def key(part: tuple[Monomial, Word]) -> tuple[object, ...]:
        return word_order(part[1]), len(part[0]), sorted((atom.key, exponent) for atom, exponent in part[0])

    return sorted(form, key=key)


def scalars_in(form: Form) -> Iterator[Atom]:
    return iter({atom: None for monomial, _ in form for atom, _ in monomial})


def content(form: Form, *, signed: bool = True) -> fmpq:
    """The number that leaves whole coefficients with no common factor; if `signed`, the first is left positive."""
    numerator = math.gcd(*(int(c.p) for c in form.values())) or 1
    size = fmpq(numerator, math.lcm(*(int(c.q) for c in form.values())))
    return -size if signed and form and form[in_order(form)[0]] < 0 else size


def common_factor(form: Form, allowed: Callable[[Atom], bool] = lambda atom: True) -> Monomial:
    """The lowest power of each allowed atom over the terms."""
    monomials = [dict(monomial) for monomial, _ in form]
    return monomial_of({atom: min(m.get(atom, 0) for m in monomials) for atom in scalars_in(form) if allowed(atom)})


def is_whole(form: Form) -> bool:
    """Whether it is a polynomial in integers with integer coefficients."""
    return all(c.q == 1 and all(e > 0 and atom.whole for atom, e in monomial) for (monomial, _), c in form.items())


def is_count(form: Form) -> bool:
    """Whether it is a sum of monomials that are natural numbers, each taken a natural number of times."""
    return is_whole(form) and all(c > 0 and signs({part: c}) <= NONNEGATIVE for part, c in form.items())


@cache
def signs_of_sum(left: Signs, right: Signs) -> Signs:
    return Signs(s for a in left for b in right for s in (ANY if a * b < 0 else {a or b}))


@cache
def signs_of_product(left: Signs, right: Signs) -> Signs:
    return Signs(a * b for a in left for b in right)


@cache
def signs_of_power(base: Signs, exponent: int) -> Signs:
    return Signs(s ** abs(exponent) for s in base if s or exponent >= 0)


def signs(form: Form, of_atom: Callable[[Atom], Signs] = lambda atom: atom.signs) -> Signs:
    """The possible signs of a scalar, summand by summand.

    A positive integer m is split as (m - 1) + 1, and a negative one likewise, so that n - 1 is not negative.
    """
    result, constant = ZERO, fmpq(0)
    for (monomial, _), coefficient in form.items():
        own = POSITIVE if coefficient > 0 else NEGATIVE
        for atom, exponent in monomial:
            own = signs_of_product(own, signs_of_power(of_atom(atom), exponent))
        if len(own) == 1 and is_whole(single(monomial)):
            (sign,) = own
            constant += abs(coefficient) * sign
            own = own | ZERO if monomial else ZERO
        result = signs_of_sum(result, own)
    if constant == 0:
        return result
    return signs_of_sum(result, POSITIVE if constant > 0 else NEGATIVE)
