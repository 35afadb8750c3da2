"""Polynomials in unknown real numbers, with exact coefficients. They run through the evaluator as reals."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, KeysView
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from ..evaluation.budget import charge
from ..evaluation.truth import Array, UndecidedError
from . import reals
from .reals import Real
from .ring import Ring

_MAX_PRODUCTS = 200_000


@dataclass(frozen=True, eq=False)
class Atom:
    """An unknown real number, distinct from every other atom. `label` is for whoever made it."""

    label: Hashable = None
    enclosure: arb | None = None
    base: Form | None = None  # if given, the atom equals this form, which is not negative
    serial: int = field(default_factory=itertools.count().__next__, repr=False)


Monomial = frozenset[tuple[Atom, int | Fraction]]
CONSTANT: Monomial = frozenset()


class Form(Ring):
    """A sum of monomials that is not a constant. Only an atom with a base has exponents other than 1, 2, ..."""

    __slots__ = ("terms",)

    def __init__(self, terms: dict[Monomial, Real]) -> None:
        self.terms = terms

    def ball(self) -> arb:
        def enclosure(atom: Atom) -> arb:
            if atom.enclosure is None:
                raise UndecidedError("this is not a polynomial in the unknowns")
            return atom.enclosure

        return reals.ball(evaluate(self, enclosure))

    def reciprocal(self) -> Real:
        return 1 / self.ball()

    def __add__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        return sum_of((self, other))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        if not isinstance(other, Form):
            return from_terms({monomial: c * other for monomial, c in self.terms.items()})
        if len(self.terms) * len(other.terms) > _MAX_PRODUCTS:
            return self.ball() * other.ball()
        charge(3000 * len(self.terms) * len(other.terms))
        total: dict[Monomial, Real] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                monomial = _times(left, right)
                total[monomial] = reals.tidy(total[monomial] + a * b if monomial in total else a * b)
        return unwrapped(total)


def factors(powers: Iterable[tuple[Atom, int | Fraction]]) -> list[tuple[Atom, int | Fraction]]:
    """In the order in which the atoms were made. A set's order depends on addresses, and so would the work."""
    return sorted(powers, key=lambda power: power[0].serial)


def _times(left: Monomial, right: Monomial) -> Monomial:
    exponents = dict(left)
    for atom, exponent in right:
        exponents[atom] = exponents.get(atom, 0) + exponent
    return frozenset(item for item in exponents.items() if item[1])


def unknown(atom: Atom) -> Form:
    return Form({frozenset({(atom, 1)}): reals.ONE})


def terms_of(x: Real) -> dict[Monomial, Real]:
    return x.terms if isinstance(x, Form) else {CONSTANT: fmpq(x) if isinstance(x, int) else x}


def from_terms(terms: dict[Monomial, Real]) -> Real:
    charge(2000 + 1000 * len(terms))
    kept = {m: c for m, c in terms.items() if not reals.is_zero(c)}
    return Form(kept) if len(kept) > (CONSTANT in kept) else kept.get(CONSTANT, reals.ZERO)


def sum_of(values: Iterable[Real]) -> Real:
    total: dict[Monomial, Real] = {}
    for x in values:
        for monomial, coefficient in terms_of(x).items():
            total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
    return from_terms(total)


def unwrapped(terms: dict[Monomial, Real]) -> Real:
    """The sum, with each whole positive power of a base multiplied out: sqrt(v)**2 is v."""
    products = []
    for monomial in list(terms):
        whole = [(a, e) for a, e in monomial if a.base is not None and e > 0 and e.denominator == 1]
        if whole:
            product = from_terms({monomial.difference(whole): terms.pop(monomial)})
            for atom, exponent in factors(whole):
                product = product * reals.whole_power(atom.base, int(exponent))
            products.append(product)
    return sum_of([from_terms(terms), *products]) if products else from_terms(terms)


def atoms_of(*values: Real) -> KeysView[Atom]:
    """A set, in the order in which they were made."""
    atoms = {atom for x in values for monomial in terms_of(x) for atom, _ in monomial}
    return dict.fromkeys(sorted(atoms, key=lambda atom: atom.serial)).keys()


def evaluate(x: Real, value_of: Callable[[Atom], Real]) -> Real:
    """A polynomial with each atom replaced."""
    atoms = atoms_of(x)
    if any(atom.base is not None for atom in atoms):
        raise UndecidedError("this is not a polynomial")
    values = {atom: value_of(atom) for atom in atoms}
    products = []
    for monomial, product in terms_of(x).items():
        for atom, exponent in factors(monomial):
            product = (values[atom] if exponent == 1 else reals.whole_power(values[atom], int(exponent))) * product
        products.append(product)
    return sum_of(products)


def affine(values: Iterable[Real], atoms: list[Atom]) -> Array:
    """Rows [a, c] such that each value is a·atoms + c."""
    columns = {frozenset({(atom, 1)}): j for j, atom in enumerate(atoms)} | {CONSTANT: len(atoms)}
    values = list(values)
    rows = np.full((len(values), len(atoms) + 1), reals.ZERO, dtype=object)
    for i, x in enumerate(values):
        for monomial, coefficient in terms_of(x).items():
            if monomial not in columns:
                raise UndecidedError("this is not affine in the unknowns")
            rows[i, columns[monomial]] = coefficient
    return rows


def quadratic(x: Real, atoms: list[Atom]) -> Array:
    """The symmetric Q such that x = zᵀQz, for z = (atoms, 1)."""
    places = {atom: j for j, atom in enumerate(atoms)}
    Q = np.full((len(atoms) + 1,) * 2, reals.ZERO, dtype=object)
    for monomial, coefficient in terms_of(x).items():
        if any(atom not in places or atom.base is not None for atom, _ in monomial) or sum(e for _, e in monomial) > 2:
            raise UndecidedError("this is not quadratic in the unknowns")
        i, j, *_ = [places[atom] for atom, e in monomial for _ in range(int(e))] + [len(atoms)] * 2
        Q[i, j] = Q[j, i] = coefficient if i == j else coefficient * fmpq(1, 2)
    return Q
