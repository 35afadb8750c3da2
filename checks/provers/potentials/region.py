"""Floats for the parameters of a goal, drawn from where the facts in hand allow them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import reduce

import numpy as np

from lemmata.numerics import Array
from lemmata.theorems import is_apply

from ...kernel.proofs import NONNEGATIVE, Atom, Form, Formula, RefusalError, atoms_in, normal_form, pieces, thawed
from ...search.worst_case.parameter_draws import points_in
from ..core.goal_parts import deep, propositions
from ..core.scope import ProofScope
from .quadratics import is_tied, measure_of

_COUNT = 100
_STEPS = (0, 1, 2, 3, 6, 12, 20, 32)
_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "min": lambda *operands: np.min(operands, axis=0),
    "max": lambda *operands: np.max(operands, axis=0),
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
}


class Region:
    """Points inside and near the edge, of which any first few are well spread."""

    def __init__(self, scope: ProofScope, atoms: Iterable[Atom]) -> None:
        self.algebra = algebra = scope.algebra
        stated = (piece for fact in scope.facts for piece in pieces(algebra.formula(fact.claim)))
        about = {piece: deep(algebra, atoms_in(piece)) for piece in stated if not any(propositions(piece))}
        bounds = [piece for piece in about if not any(measure_of(algebra, atom) for atom in atoms_in(piece))]
        every = deep(algebra, [*atoms, *(atom for piece in bounds for atom in about[piece])])
        self.free = [atom for atom in every if not measure_of(algebra, atom) and not self._follows(atom)]
        self.values: dict[Atom, Array] = {}
        self.count = 1
        algebra.context.budget.spend(3e6 + 1e6 * len(bounds))

        if self.free:
            self._draw(bounds, [atom for atom in every if self._follows(atom)])

    def _draw(self, bounds: list[Formula], derived: list[Atom]) -> None:
        """Points that meet the bounds, and at which each derived atom is defined."""

        def admits(points: Array) -> Array:
            self._place(points)
            defined = [np.isfinite(self.of_atom(atom)) for atom in derived]
            return reduce(np.logical_and, [*defined, *map(self._holds, bounds)], np.ones(self.count, dtype=bool))

        signed = np.array([not atom.signs <= NONNEGATIVE for atom in self.free])
        constants = sorted(abs(float(c)) for own in bounds if own.kind == "sign" for _, c in own.parts[0])
        if any(atom.whole for atom in self.free):
            constants += _STEPS[-3:]  # a parameter may have to keep up with the step
        inside, edge = points_in(admits, signed, constants, np.random.default_rng(0), _COUNT, 1.5, 0.01)
        if not inside.size:
            raise RefusalError("no parameters were found that meet the facts")
        points = np.hstack([inside, edge])
        self._place(points)
        self._place(points[:, self._spread_out(bounds)])

    def _spread_out(self, bounds: list[Formula]) -> list[int]:
        """Each point is the farthest from those before it: in its steps, its room under each bound, and its scales."""
        marks = [np.log(abs(x) + 1) if atom.whole else 0.15 * np.log(abs(x)) for atom, x in self.values.items()]
        for form in (thawed(piece.parts[0]) for piece in bounds if piece.kind == "sign"):
            size = sum(abs(self.of({part: c})) for part, c in form.items())
            marks.append(2 * np.sqrt(abs(self.of(form)) / (size + 1e-300)))
        places = np.array(marks).T
        order, distance = [0], np.full(self.count, np.inf)
        while len(order) < self.count:
            distance = np.minimum(distance, np.linalg.norm(places - places[order[-1]], axis=1))
            if not distance.max() > 0:
                break
            order.append(int(np.argmax(distance)))
        return order

    def _follows(self, atom: Atom) -> bool:
        """Whether the others settle it. A power with the step in its exponent is left free, as it is in a proof."""
        if is_apply(atom.term, *_FUNCTIONS) and not atom.kind:
            inner = deep(self.algebra, [atom])
            return not any(measure_of(self.algebra, own) or (own.whole and atom.term.op == "exp") for own in inner)
        return atom.kind == "group" or (atom in self.algebra.powers and not is_tied(self.algebra, atom))

    def _place(self, points: Array) -> None:
        """An integer takes one of a few values, in the order of the numbers that stand for it."""
        self.count, self.values = points.shape[1], dict(zip(self.free, points, strict=True))
        for atom in (atom for atom in self.free if atom.whole):
            steps = np.array([k for k in _STEPS if k or 0 in atom.signs])
            size = abs(self.values[atom])
            self.values[atom] = steps[np.minimum(len(steps) * size / (1 + size), len(steps) - 1).astype(int)] * 1.0

    def of_atom(self, atom: Atom) -> Array:
        if atom not in self.values:
            if not self._follows(atom):
                raise RefusalError(f"`{atom}` is not a parameter")
            if is_apply(atom.term, *_FUNCTIONS) and not atom.kind:
                operands = (self.of(self.algebra.form(part)) for part in atom.term.parts)
                self.values[atom] = _FUNCTIONS[atom.term.op](*operands)
            else:
                order, value = self.algebra.powers[atom]
                self.values[atom] = self.of(value) ** (1 / order)
        return self.values[atom]

    def of(self, form: Form) -> Array:
        """Its value at each point."""
        total = np.zeros(self.count)
        for (monomial, _), c in form.items():
            total += math.prod((self.of_atom(atom) ** e for atom, e in monomial), start=float(c))
        return total

    def _holds(self, whole: Formula) -> Array:
        if whole.kind == "sign":
            signs = np.sign(self.of(thawed(whole.parts[0])))
            # An equation that no rewriting has solved would leave no point at all.
            allowed = normal_form.ANY if whole.parts[1] == normal_form.ZERO else whole.parts[1]
            return np.isin(signs, list(allowed))
        combine = np.logical_and if whole.kind == "and" else np.logical_or
        return reduce(combine, map(self._holds, whole.parts), np.full(self.count, whole.kind == "and"))
