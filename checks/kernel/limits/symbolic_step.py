"""Runs one late step of a recurrence on unknowns, so that rules see its mathematics and not its spelling."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from flint import arb

from lemmata.numerics import (
    Array,
    Atom,
    Elementary,
    Evaluator,
    Exact,
    Real,
    Scope,
    Steps,
    UndecidedError,
    Value,
    one_lane,
    polynomials,
    reals,
)
from lemmata.theorems import Term, is_apply

from .tail_recurrence import ELAPSED, MOVING, Eventual, sound

_MAX_UNKNOWNS = 2000


def enclosed(x: Real) -> Real:
    """The same number, with each constant atom replaced by its ball."""
    products = []
    for monomial, coefficient in polynomials.terms_of(x).items():
        constants = {(atom, e) for atom, e in monomial if atom.enclosure is not None}
        balls = (reals.whole_power(atom.enclosure, int(e)) for atom, e in polynomials.factors(constants))
        products.append(polynomials.from_terms({monomial - constants: math.prod(balls, start=coefficient)}))
    return polynomials.sum_of(products)


class Symbolic(Evaluator):
    """Term `now` + lag of a sequence is an array of atoms where `is_unknown(name, lag)`, and else its step.

    An atom's label is (name, lag, entry). A result with no fault holds at every step from `now` on.
    A constant that is only enclosed, such as an irrational rate, is an atom too: unlike a ball, it cancels.
    """

    def __init__(self, eventual: Eventual, now: int, arithmetic: Exact, is_unknown: Callable[[str, int], bool]) -> None:
        self.elapsed = Atom()
        concrete = eventual.evaluator
        variables = {**concrete.variables, ELAPSED.name: one_lane(polynomials.unknown(self.elapsed))}
        super().__init__(arithmetic, concrete.sequences, variables, concrete.budget.share(rate=2))
        self.eventual, self.now, self.is_unknown = eventual, now, is_unknown
        self.atoms: dict[tuple[str, int], list[Atom]] = {}
        self._states: dict[tuple[str, int], Array] = {}
        self._increments: dict[int, tuple[Real, Real]] = {}
        self._moving_steps = Steps(self.root)
        self._open: set[tuple[str, int]] = set()

    def _is_constant(self, term: Term, scope: Scope) -> bool:
        return ELAPSED.name not in term.free and scope.home(term.free) is self.root

    def _compute(self, term: Term, scope: Scope) -> Value:
        # Arrays are scaled here, and not by the concrete evaluator, so that all entries share one atom.
        scaling = term.shape and is_apply(term, "add", "sub", "neg", "mul", "div", "matmul")
        if scaling or not self._is_constant(term, scope):
            if is_apply(term, "div") and not term.parts[1].shape and self._is_constant(term.parts[1], scope):
                return self.value(term.parts[0] * (1 / term.parts[1]), scope)
            return super()._compute(term, scope)
        value = self.eventual.evaluator.value(term)
        if value.fault is None and not term.shape and isinstance(value.data[0], arb | Elementary):
            return Value(one_lane(polynomials.unknown(Atom(enclosure=reals.ball(value.data[0])))))
        return value

    def minimiser(self, A: Array, b: Array, p: Array | None, weights: Array) -> Array:
        return self.eventual.evaluator.minimiser(A, b, p, weights)

    def term_of(self, name: str, k: int) -> Value:
        if not name.startswith(MOVING):
            return self.eventual.evaluator.term_of(name, k)
        return Value(self.state(name.removeprefix(MOVING), k - self.now)[..., None])

    def following(self, name: str, lag: int) -> Array:
        """The term at this lag, by its step."""
        t = self.now + lag - 1
        if t < self.eventual.since or (name, lag) in self._open or lag > 64:
            raise UndecidedError("a recurrence has not reached its final form")
        self._open.add((name, lag))
        value = self.value(self.eventual.steps[name], self._moving_steps.scope(t))
        self._open.remove((name, lag))
        return sound(value)

    def state(self, name: str, lag: int) -> Array:
        """Term `now` + lag of a sequence, as polynomials in the atoms."""
        if (name, lag) not in self._states:
            if self.is_unknown(name, lag):
                self._states[name, lag] = self._unknowns(name, lag)
            else:
                self._states[name, lag] = self.following(name, lag)
        return self._states[name, lag]

    def _unknowns(self, name: str, lag: int) -> Array:
        shape = sound(self.eventual.term(name, self.now + lag)).shape
        atoms = self.atoms[name, lag] = [Atom((name, lag, entry)) for entry in range(int(np.prod(shape)))]
        if sum(map(len, self.atoms.values())) > _MAX_UNKNOWNS:
            raise UndecidedError(f"the state of a recurrence has more than {_MAX_UNKNOWNS:,} entries")
        return np.array([polynomials.unknown(atom) for atom in atoms], dtype=object).reshape(shape)

    def _place(self, atom: Atom) -> tuple[str, int, int]:
        if not isinstance(atom.label, tuple):
            raise UndecidedError("a recurrence depends on a number that is not known")
        return atom.label

    def at(self, x: Real, t: int) -> Real:
        """The true value of a polynomial at step t."""

        def value_of(atom: Atom) -> Real:
            if atom is self.elapsed:
                return reals.ONE * (t - self.now)
            name, lag, entry = self._place(atom)
            return sound(self.eventual.term(name, t + lag)).flat[entry]

        return polynomials.evaluate(enclosed(x), value_of)

    def increment(self, x: Real) -> Real:
        """By how much a polynomial grows from one step to the next."""

        def successor(atom: Atom) -> Real:
            if atom is self.elapsed:
                return polynomials.unknown(atom) + 1
            if atom.enclosure is not None:
                return polynomials.unknown(atom)
            name, lag, entry = self._place(atom)
            return self.state(name, lag + 1).flat[entry]

        if id(x) not in self._increments:
            self._increments[id(x)] = x, enclosed(polynomials.evaluate(x, successor) - x)
        return self._increments[id(x)][1]
