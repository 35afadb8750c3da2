"""Rational functions of a goal's parameters and of unknown weights, kept in lowest terms."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mpoly_ctx

from lemmata.numerics import Array
from lemmata.theorems import Term, is_apply, number

from ...kernel.proofs import Algebra, Atom, Form, normal_form, rational, to_term
from .quadratics import is_tied
from .region import Region

Polynomial = Any


@dataclass(frozen=True)
class Ratio:
    field: Field
    top: Polynomial
    below: Polynomial

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __add__(self, other: Ratio) -> Ratio:
        if not (self and other):
            return self or other
        return self.field.ratio(self.top * other.below + other.top * self.below, self.below * other.below)

    def __neg__(self) -> Ratio:
        return Ratio(self.field, -self.top, self.below)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return self.field.ratio(self.top * other.top, self.below * other.below) if self and other else self.field.zero

    def __truediv__(self, other: Ratio) -> Ratio:
        return self * Ratio(self.field, other.below, other.top)

    def __pow__(self, exponent: int) -> Ratio:
        top, below = (self.top, self.below) if exponent >= 0 else (self.below, self.top)
        return self.field.ratio(top ** abs(exponent), below ** abs(exponent))

    @property
    def size(self) -> int:
        return len(self.top) + len(self.below)

    def slope(self, unknown: int) -> Ratio:
        """In an unknown that is not in the denominator."""
        return self.field.ratio(self.top.derivative(len(self.field.atoms) + unknown), self.below)


class Field:
    """A root stands for its radicand where that can be solved for: with s = sqrt(L), L is s**2."""

    def __init__(self, algebra: Algebra, atoms: Iterable[Atom], unknowns: int) -> None:
        self.algebra = algebra
        # Outer roots first, so that the remainder by the equation of one is of low degree in it.
        self.atoms = sorted((atom for atom in atoms if atom.kind != "group"), key=lambda atom: atom.key, reverse=True)
        self.ring = fmpq_mpoly_ctx.get(("x", len(self.atoms) + unknowns + 1), "lex")
        self._equations: list[Polynomial] = []
        self.zero, self.one = self.number(0), self.number(1)
        generators = [self.ratio(x) for x in self.ring.gens()]
        self._values = dict(zip(self.atoms, generators, strict=False))
        self.unknowns = generators[len(self.atoms) : -1]
        roots = [atom for atom in self.atoms[::-1] if atom in algebra.powers and not is_tied(algebra, atom)]
        used: set[Atom] = set(roots)
        for root in roots:
            if not is_apply(root.term, "abs"):
                used |= self._relate(root, used)

    def _relate(self, root: Atom, used: set[Atom]) -> set[Atom]:
        """Solves the root's equation for an unused atom in which it is linear, or else keeps it. Returns its atoms."""
        order, radicand = self.algebra.powers[root]
        inner = [atom for monomial, _ in radicand for atom, _ in monomial]
        linear = [atom for atom in inner if inner.count(atom) == 1 and (((atom, 1),), ()) in radicand]
        gap = self._values[root] ** order - self.of(radicand)
        lone = next((atom for atom in linear if atom not in used), None)
        if lone is not None and lone.kind != "group":
            self._values[lone] += gap / self.number(radicand[((lone, 1),), ()])
        else:
            self._equations.insert(0, gap.top)
        return set(inner)

    def ratio(self, top: Polynomial, below: Polynomial = None) -> Ratio:
        below = self.ring.constant(1) if below is None else below
        self.algebra.context.budget.spend(10_000 + 1000 * (len(top) + len(below)))
        if self._equations:
            common = top.gcd(below)
            top, below = (reduce(lambda p, q: p % q, self._equations, part / common) for part in (top, below))
        common = top.gcd(below) * below.leading_coefficient()
        return Ratio(self, top / common, below / common)

    def number(self, value: int | fmpq) -> Ratio:
        return self.ratio(self.ring.constant(value))

    def of(self, form: Form) -> Ratio:
        total = self.zero
        for (monomial, _), c in form.items():
            total += reduce(Ratio.__mul__, (self._of_atom(atom) ** e for atom, e in monomial), self.number(c))
        return total

    def _of_atom(self, atom: Atom) -> Ratio:
        if atom not in self._values:
            self._values[atom] = self.of(self.algebra.powers[atom][1])
        return self._values[atom]

    def degrees(self, polynomial: Polynomial) -> list[int]:
        """Of each of its terms, in the unknowns."""
        return [int(sum(exponents[len(self.atoms) :])) for exponents in polynomial.monoms()]

    def unknowns_in(self, ratio: Ratio) -> list[int]:
        return [j for j, degree in enumerate(ratio.top.degrees()[len(self.atoms) :]) if degree > 0]

    def form(self, polynomial: Polynomial) -> Form:
        """With the unknowns at 0, and powers of roots left as they are."""
        terms = ((exponents, c) for exponents, c in polynomial.terms() if not any(exponents[len(self.atoms) :]))
        return {(normal_form.monomial_of(dict(zip(self.atoms, map(int, es), strict=False))), ()): c for es, c in terms}

    def floats(self, ratio: Ratio, region: Region) -> Array:
        self.algebra.context.budget.spend(20_000 * ratio.size)
        found: Array = region.of(self.form(ratio.top)) / region.of(self.form(ratio.below))
        return found

    def factors(self, polynomial: Polynomial, region: Region) -> tuple[fmpq, list[tuple[Term, int]]]:
        """Each is turned to be positive in most of the region."""
        size, found = polynomial.factor()
        factors = []
        for factor, exponent in found:
            # Its coefficients are whole, and may be too large for floats.
            scaled = factor / max(map(abs, factor.coeffs()))
            sign = 1 if np.median(region.of(self.form(scaled))) >= 0 else -1
            size *= sign**exponent
            factors.append((to_term(normal_form.scaled(self.form(factor), sign)), int(exponent)))
        return size, factors

    def term(self, ratio: Ratio, region: Region) -> Term:
        """Written as a quotient of products of factors."""
        if not ratio:
            return number(0)
        (above, top), (under, below) = self.factors(ratio.top, region), self.factors(ratio.below, region)
        size = above / under
        quotient = self._product(fmpq(abs(size.p)), top)
        if below or size.q != 1:
            quotient = quotient / self._product(fmpq(size.q), below)
        return quotient if size > 0 else -quotient

    def _product(self, whole: fmpq, factors: list[tuple[Term, int]]) -> Term:
        parts = [self._power(factor, exponent) for factor, exponent in factors]
        if whole != 1 or not parts:
            parts.insert(0, rational(whole))
        product: Term = reduce(Term.__mul__, parts)
        return product

    def _power(self, factor: Term, exponent: int) -> Term:
        power: Term = factor**exponent if exponent > 1 else factor
        return min(power, self.algebra.normalised(power), key=lambda term: len(str(term)))
