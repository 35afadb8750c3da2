"""The weights that a potential may give to each measure of the state: simple ones, of the right dimension."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lemmata.numerics import Array
from lemmata.theorems import Term, substitute

from ...kernel.proofs import Atom, Form, Monomial, normal_form, to_term
from ...records.hints import STEP
from ..core.goal_parts import is_power
from ..core.scope import ProofScope
from .quadratics import Measure, Quadratic, is_tied, need_quadratic, parameters
from .region import Region

Ansatz = list[tuple[int, Term, float]]  # a measure, a weight for it, and how complicated their product is
_MOST_STATIC, _MOST_WEIGHTS = 3, 10


class _Dimensions:
    """The scalings of parameters, vectors and values under which some quadratics keep their form."""

    def __init__(self, scope: ProofScope, quadratics: list[Quadratic], more: list[Form]) -> None:
        atoms = parameters(scope.algebra, quadratics, more)
        every = [*quadratics]
        for atom in (atom for atom in atoms if atom in scope.algebra.powers):
            order, value = scope.algebra.powers[atom]
            radicand = need_quadratic(scope.algebra, to_term(value))
            every.append(radicand | {(): radicand.get((), {}) | normal_form.single(((atom, order),))})
        self.atoms = list(dict.fromkeys((*atoms, *(atom for own in every for measure in own for atom in measure))))
        rows = [np.eye(len(self.atoms))[place] for place, atom in enumerate(self.atoms) if atom.whole]
        for own in every:
            terms = [self._exponents(measure, monomial) for measure, form in own.items() for monomial, _ in form]
            rows += [term - terms[0] for term in terms[1:]]
        matrix = np.array(rows).reshape(-1, len(self.atoms))
        values, vectors = np.linalg.eigh(matrix.T @ matrix)
        self.scalings = vectors[:, values < 1e-8]

    def _exponents(self, measure: Measure, monomial: Monomial) -> Array:
        return np.array([measure.count(atom) + dict(monomial).get(atom, 0) for atom in self.atoms], dtype=float)

    def of(self, quadratic: Quadratic) -> Array:
        """Its degree under each scaling."""
        measure, form = next(iter(quadratic.items()), ((), normal_form.number(1)))
        found: Array = self._exponents(measure, next(iter(form))[0]) @ self.scalings
        return found


def _is_static(scope: ProofScope, atom: Atom, at: Term) -> bool:
    """Whether it is a plain real parameter, which does not move with the step."""
    if atom.kind == "group" or atom.whole or not at.free.isdisjoint(atom.term.free):
        return False
    return not is_tied(scope.algebra, atom) and not is_power(scope.algebra, atom)


class _Monomials:
    """Products of a few parameters with exponents from -2 to 2, the simplest first."""

    def __init__(self, atoms: list[Atom], dimensions: _Dimensions) -> None:
        self.atoms = atoms
        exponents = itertools.product(range(-2, 3), repeat=len(atoms))
        self.exponents = np.array(sorted(exponents, key=lambda own: (sum(map(abs, own)), -sum(own))))
        degrees = np.array([dimensions.of({(): normal_form.single(((atom, 1),))}) for atom in atoms])
        self.degrees = self.exponents @ degrees.reshape(len(atoms), dimensions.scalings.shape[1])

    def of_degree(self, wanted: Array, region: Region) -> list[tuple[Term, Array]]:
        """A few that are linearly independent, with their values."""
        options = []
        for exponents in self.exponents[abs(self.degrees - wanted).sum(axis=1) < 1e-6][:20]:
            form = normal_form.single(normal_form.monomial_of(dict(zip(self.atoms, map(int, exponents), strict=True))))
            options.append((0.0, to_term(form), region.of(form)))
        return [(term, values) for _, term, values in itertools.islice(_independent(options), _MOST_STATIC)]


@dataclass(frozen=True)
class Shape:
    """The invariant is that a weighted sum of the `measures` is at most the `budget`. All are about the step t."""

    gap: Term  # of the goal, scaled
    budget: Term
    rate: Term  # by which the budget shrinks at each step
    measures: list[Term]
    clocks: list[Term]  # weights that move with the step

    def ansatz(self, scope: ProofScope, at: Term, known: list[Quadratic]) -> Ansatz:
        """For each measure, clocks times monomials that give it the dimension of the gap, at the step `at`."""

        def read(term: Term, step: Term = at) -> Quadratic:
            return need_quadratic(scope.algebra, substitute(term, {STEP.name: step}))

        clocks = [(clock, own[()]) for clock in self.clocks if (own := read(clock))]
        gap, later, measures = read(self.gap), read(self.gap, at + 1), [*map(read, self.measures)]
        dimensions = _Dimensions(scope, [*known, gap, later, *measures], [form for _, form in clocks])
        atoms = parameters(scope.algebra, [*known, gap])
        monomials = _Monomials([atom for atom in atoms if _is_static(scope, atom, at)][:5], dimensions)
        region = Region(scope, parameters(scope.algebra, [*known, gap], (form for _, form in clocks)))
        found: Ansatz = []
        for place, measure in enumerate(measures):
            if not measure:
                continue
            options = []
            for age, (clock, form) in enumerate(clocks):
                wanted = dimensions.of(gap) - dimensions.of(measure) - dimensions.of({(): form})
                for rank, (monomial, values) in enumerate(monomials.of_degree(wanted, region)):
                    options.append((1 + age / 4 + rank / 2, clock * monomial, region.of(form) * values))
            found += [(place, weight, cost) for cost, weight, _ in _independent(options)]
        return found


def _independent(options: list[tuple[float, Term, Array]]) -> Iterator[tuple[float, Term, Array]]:
    """The cheapest options whose values are linearly independent. Each is a cost, a term and its values."""
    kept: list[Array] = []
    options = [option for option in options if np.isfinite(option[2]).all()]
    size = np.max([abs(values) for _, _, values in options], axis=0, initial=1e-300) if options else 1
    for cost, weight, values in sorted(options, key=lambda option: option[0]):
        if len(kept) < _MOST_WEIGHTS and np.linalg.matrix_rank(np.array([*kept, values / size]), 1e-9) > len(kept):
            kept.append(values / size)
            yield cost, weight, values
