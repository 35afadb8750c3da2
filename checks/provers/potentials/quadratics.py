"""Reads a form as linear in inner products and function values, with coefficients that depend on parameters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from lemmata.theorems import QUERIES, Over, Term, bare, constant, is_apply, rewrite, walk

from ...kernel.proofs import NONNEGATIVE, Algebra, Atom, Form, RefusalError, normal_form
from ..core.goal_parts import Atoms, by_power, deep, is_inner_product

# Two vectors for their inner product, one number, or none for the constant term.
Measure = tuple[Atom, ...]
Quadratic = dict[Measure, Form]


def asks_a_function(term: Term) -> bool:
    return any(is_apply(node, *QUERIES) for node in walk(term))


def measure_of(algebra: Algebra, atom: Atom) -> Measure:
    """Empty for a parameter. A norm is one, tied to its square by an equation."""
    if is_inner_product(atom) and len(atom.word) == 2:
        return tuple(sorted((letter[0] for letter in atom.word), key=lambda own: own.serial))
    if atom in algebra.powers:
        return ()
    summed = isinstance(atom.term, Over) and any(node.shape for node in walk(atom.term))
    return (atom,) if summed or atom.word or is_apply(atom.term, "value") else ()


def _as_product(node: Term) -> Term:
    """A norm would take a common factor out of its vector, and leave a product of measures."""
    if is_apply(node, "pow") and constant(node.parts[1]) == 2 and is_apply(size := bare(node.parts[0]), "norm"):
        vector = size.parts[0]
        return vector @ vector if len(size.parts) == len(vector.shape) == 1 else node
    return node


def _with_roots(algebra: Algebra, form: Form) -> Form:
    """A denominator that holds a measure is written as the square of its root."""
    for group in [atom for atom in normal_form.scalars_in(form) if atom.kind == "group" and is_tied(algebra, atom)]:
        radicand = algebra.powers[group][1]
        root = next((atom for atom, power in algebra.powers.items() if power == (2, radicand)), None)
        if root is None:
            continue
        parts: list[Form] = []
        for exponent, factor in by_power(form, group).items():
            power = ((root, 2 * exponent),) if exponent else ()
            parts += [{(normal_form.merged(monomial, power), ()): c} for (monomial, _), c in factor.items()]
        form = normal_form.total(parts)
    return form


def split(algebra: Algebra, form: Form) -> Quadratic | None:
    """The coefficient of each measure, or None if the form is not linear in them."""
    found: Quadratic = {}
    algebra.context.budget.spend(5000 * len(form))
    for (monomial, _), c in _with_roots(algebra, form).items():
        measured = [(atom, e) for atom, e in monomial if measure_of(algebra, atom)]
        if len(measured) > 1 or any(e != 1 for _, e in measured):
            return None
        measure = measure_of(algebra, measured[0][0]) if measured else ()
        found.setdefault(measure, {})[tuple(factor for factor in monomial if factor not in measured), ()] = c
    return found


def quadratic(algebra: Algebra, term: Term) -> Quadratic | None:
    found = split(algebra, algebra.form(term))
    return split(algebra, algebra.form(rewrite(term, _as_product))) if found is None else found


def need_quadratic(algebra: Algebra, term: Term) -> Quadratic:
    if (found := quadratic(algebra, term)) is None:
        raise RefusalError(f"`{term}` is not linear in inner products and values")
    return found


def parameters(algebra: Algebra, quadratics: Iterable[Quadratic], more: Iterable[Form] = ()) -> Atoms:
    """With those that roots and denominators are made of."""
    every = (*(form for own in quadratics for form in own.values()), *more)
    atoms = (atom for form in every for atom in normal_form.scalars_in(form))
    return {atom: None for atom in deep(algebra, atoms) if not measure_of(algebra, atom)}


def is_tied(algebra: Algebra, atom: Atom) -> bool:
    """Whether it is a root of something that holds a measure, and so is free until its equation is used."""
    return atom in algebra.powers and any(
        measure_of(algebra, own) for own in normal_form.scalars_in(algebra.powers[atom][1])
    )


@dataclass(frozen=True)
class Layout:
    """What is left of a goal must be 0 at `zero`, not negative at `signed`, and semidefinite on `vectors`."""

    zero: list[Measure]
    signed: list[Measure]
    vectors: list[Atom]

    @property
    def measures(self) -> list[Measure]:
        return [*self.zero, *self.signed, *self.pairs]

    @property
    def pairs(self) -> list[Measure]:
        """The upper triangle, by columns."""
        return [pair(a, b) for j, b in enumerate(self.vectors) for a in self.vectors[: j + 1]]


def pair(a: Atom, b: Atom) -> Measure:
    return (a, b) if a.serial <= b.serial else (b, a)


def layout(quadratics: Iterable[Quadratic]) -> Layout:
    """Sorts the measures by what a remainder may keep: nothing, a signed multiple, or an entry of a Gram matrix."""
    measures = dict.fromkeys(measure for own in quadratics for measure in own)
    squared = [m[0] for m in measures if len(m) == 2 and m[0] is m[1]]
    zero, signed = list[Measure](), list[Measure]()
    for measure in measures:
        if len(measure) == 2:
            # A vector whose square occurs nowhere cannot be left at all.
            if not all(atom in squared for atom in measure):
                zero.append(measure)
        elif all(atom.signs <= NONNEGATIVE for atom in measure):
            signed.append(measure)
        else:
            zero.append(measure)
    return Layout(zero, signed, sorted(squared, key=lambda atom: atom.key))
