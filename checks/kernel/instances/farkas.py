"""Refutes `exists`: derives conic conditions from the conclusion, and checks a Farkas certificate."""

from __future__ import annotations

import itertools
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from lemmata.numerics import (
    FALSE,
    NO_VALUE,
    Array,
    Atom,
    Evaluator,
    Scope,
    Truth,
    UndecidedError,
    linear_algebra,
    polynomials,
    reals,
)
from lemmata.theorems import (
    MAX_STEPS,
    Over,
    Statement,
    Term,
    Variable,
    bare,
    infinity_sign,
    is_apply,
    membership,
    order_of,
)

from ..limits.tail_recurrence import sound

_MAX_UNKNOWNS = 2000


@dataclass
class System:
    """Conditions on the unknowns y that hold wherever the conclusion is true. It may ask for more.

    Each block F, of shape (m, m, unknowns + 1), says F·(y, 1) ⪰ 0, or ≻ 0 if it is strict. Each equation
    says e·(y, 1) = 0. `values` gives each `exists` variable as polynomials in `atoms`.
    """

    atoms: list[Atom] = field(default_factory=list)
    values: dict[str, Array] = field(default_factory=dict)
    blocks: list[tuple[Array, bool]] = field(default_factory=list)
    equations: list[Array] = field(default_factory=list)
    doomed: bool = False  # the part of the conclusion after these conditions has no value for any y


@dataclass(frozen=True, eq=False)
class Multipliers:
    """Untrusted: a PSD matrix for each block, and a number for each equation."""

    blocks: list[Array]
    equations: Array


def refutes(system: System, multipliers: Multipliers) -> bool:
    """At a solution each ⟨Z, F⟩ is at least 0, and above 0 if F is strict and Z is not 0.

    So there is none if the weighted sum does not depend on y and is negative, or is 0 with such a Z.
    """
    Zs, weights = multipliers.blocks, multipliers.equations
    if [Z.shape for Z in Zs] != [F.shape[:2] for F, _ in system.blocks] or weights.shape != (len(system.equations),):
        return False
    if not all(map(linear_algebra.is_rational, [*Zs, weights])):
        return False
    if not all((Z == Z.T).all() and linear_algebra.definite(Z) is Truth.TRUE for Z in Zs):
        return False
    total = linear_algebra.zeros(len(system.atoms) + 1)
    for Z, (F, _) in zip(Zs, system.blocks, strict=True):
        total = total + (F * Z[:, :, None]).sum(axis=(0, 1))
    for weight, equation in zip(weights, system.equations, strict=True):
        total = total + equation * weight
    strictly = any(strict and any(Z.flat) for Z, (_, strict) in zip(Zs, system.blocks, strict=True))
    return not any(total[:-1]) and bool(total[-1] < 0 or (total[-1] == 0 and strictly))


def unknowns_for(x: Variable, shape: list[int], atoms: list[Atom]) -> Array:
    """An array of new unknowns that ranges over the linear span of the sort of x."""
    value = linear_algebra.zeros(*shape)
    for place in np.ndindex(*shape):
        if x.sort in ("symmetric", "psd", "pd", "diagonal") and place[0] > place[1]:
            value[place] = value[place[::-1]]
        elif x.sort != "diagonal" or place[0] == place[1]:
            atoms.append(Atom(x.name))
            value[place] = polynomials.unknown(atoms[-1])
    return value


def derive(evaluator: Evaluator, statement: Statement) -> System:
    """Binds the `exists` variables to unknowns. Leaving a condition out is always safe."""
    system = System()
    for name, x in statement.exists.items():
        shape, fault = evaluator.integers(x.shape, evaluator.root)
        if fault is not None or min(shape, default=1) < 1 or np.prod(shape, dtype=float) > _MAX_UNKNOWNS:
            raise UndecidedError(f"the size of `{name}` is out of reach")
        system.values[name] = unknowns_for(x, shape, system.atoms)
        evaluator.variables[name] = system.values[name][..., None]
    reader = _Reader(evaluator, system)
    for condition in (*(c for x in statement.exists.values() for c in membership(x)), statement.then):
        reader.condition(condition, evaluator.root)
    return system


@dataclass
class _Reader:
    evaluator: Evaluator
    system: System

    def condition(self, term: Term, scope: Scope) -> None:
        if not self.system.doomed:
            with suppress(UndecidedError):
                self._read(bare(term), scope)

    def _read(self, term: Term, scope: Scope) -> None:
        evaluator = self.evaluator
        if is_apply(term, "and"):
            for part in term.parts:
                self.condition(part, scope)
        elif isinstance(term, Over) and term.op == "all":
            (start, stop), fault = evaluator.integers((term.start, term.stop), scope)
            for j in range(start, stop) if fault is None and stop - start <= MAX_STEPS else ():
                self.condition(term.body, Scope(scope, term.index.name, j))
        elif (truth := evaluator.value(term, scope)).fault is not None and truth.fault.max() >= NO_VALUE:
            self.system.doomed = True
        elif truth.fault is None and truth.data[0] == FALSE:
            self._block(-linear_algebra.identity(1), strict=False)
        else:
            self._relation(bare(term.parts[0]) if is_apply(term, "all") else term, scope)

    def _data(self, term: Term, scope: Scope) -> Array:
        if infinity_sign(term):
            raise UndecidedError("a bound is infinite")
        return sound(self.evaluator.value(term, scope))

    def _rows(self, values: Array) -> Array:
        rows = polynomials.affine(np.ravel(values), self.system.atoms)
        if not linear_algebra.is_rational(rows):
            raise UndecidedError("a coefficient is irrational")
        return rows

    def _block(self, matrix: Array, *, strict: bool) -> None:
        self.system.blocks.append((self._rows(matrix).reshape(*matrix.shape, -1), strict))

    def _relation(self, term: Term, scope: Scope) -> None:
        if is_apply(term, "eq"):
            difference = self._data(term.parts[0], scope) - self._data(term.parts[1], scope)
            self.system.equations += [row for row in self._rows(difference) if any(row)]
        elif is_apply(term, "is_psd", "is_pd", "loewner"):
            M = self._data(term.parts[-1], scope) - (self._data(term.parts[0], scope) if term.parts[1:] else 0)
            self.system.equations += [row for row in self._rows(M - M.T) if any(row)]
            self._block(M + M.T, strict=term.op == "is_pd")
        elif is_apply(term, "lt", "le", "gt", "ge"):
            low, high = map(bare, term.parts[::-1] if term.op in ("gt", "ge") else term.parts)
            lengths, fault = self.evaluator.lengths(term, scope, (*low.shape, *high.shape))
            if fault is not None or min(lengths, default=1) < 1:
                # Between empty arrays it holds, whatever the scalars inside a `min` or a `max` are.
                return
            for bound in self._pieces(high, scope, "min"):
                self._below(low, bound, scope, strict=term.op in ("lt", "gt"))

    def _pieces(self, term: Term, scope: Scope, op: str) -> list[Array]:
        """Arrays whose entrywise minimum or maximum is the term."""
        if op == "max" and is_apply(term, "abs"):
            return [sign * self._data(term.parts[0], scope) for sign in (1, -1)]
        if not is_apply(term, op):
            return [self._data(term, scope)]
        if term.parts[1:]:
            return [piece for part in term.parts for piece in self._pieces(bare(part), scope, op)]
        return [np.array(x) for piece in self._pieces(bare(term.parts[0]), scope, op) for x in np.ravel(piece)]

    def _below(self, low: Term, bound: Array, scope: Scope, *, strict: bool) -> None:
        if is_apply(low, "norm"):
            x, order = self._data(low.parts[0], scope), order_of(low.parts[1] if low.parts[1:] else None)
            if x.size and (order == "fro" or order == "2"):
                # ‖X‖ <= t exactly when [[tI, X], [Xᵀ, tI]] ⪰ 0.
                X = x if x.ndim == 2 and order == "2" else x.reshape(-1, 1)
                for t in np.ravel(bound):
                    corners = [linear_algebra.diagonal([t] * size) for size in X.shape]
                    self._block(np.block([[corners[0], X], [X.T, corners[1]]]), strict=strict)
                return
            if x.ndim == 1 and order == "inf":
                pieces = [sign * entry for entry in x for sign in (1, -1)]
            elif x.ndim == 1 and order == "1" and 0 < len(x) <= 8:
                pieces = [x.dot(np.array(signs, dtype=object)) for signs in itertools.product((1, -1), repeat=len(x))]
            else:
                pieces = [self._data(low, scope)]
        else:
            pieces = self._pieces(low, scope, "max")
        for piece in pieces:
            for gap in np.ravel(bound - piece):
                self._block(np.array([[gap + reals.ZERO]], dtype=object), strict=strict)
