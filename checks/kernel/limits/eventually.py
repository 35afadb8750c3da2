"""The rules for `eventually`: its condition is evaluated once, for all large steps together.

One evaluation asks finitely many questions, and each answer is right from some step on. So the result is too.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from flint import arb

from lemmata.numerics import (
    FALSE,
    NO_VALUE,
    TRUE,
    UNDECIDED,
    Array,
    Atom,
    Evaluator,
    Exact,
    Form,
    Real,
    Run,
    Scope,
    UndecidedError,
    Value,
    each,
    linear_algebra,
    one_lane,
    polynomials,
    reals,
)
from lemmata.theorems import UNENDING, Kind, Over, Term, bare, is_apply, substitute, variable, walk

from .algebraic_limits import Limit
from .growth_orders import Orders
from .tail_recurrence import sound

_STEP = variable("#late", "index")
_MOST_UNKNOWNS = 2000
BY_GROWTH = "by the orders of growth of its terms"


class _Large(Exact):
    """Polynomials in the step, which is large; in excesses, which are not negative; and in any other numbers."""

    def __init__(self, like: Exact) -> None:
        super().__init__(like.bits, algebraic=like.algebraic)
        self.step, self.excesses = Atom(), set[Atom]()
        self.near_zero = arb(0, arb(2) ** -(like.bits // 2))

    def _growth(self, x: Real) -> tuple[int, Real] | None:
        """The degree and the leading coefficient of a polynomial in the step alone, if it is sure to grow."""
        if polynomials.atoms_of(x) != {self.step} or not all(reals.ball(c).is_finite() for c in x.terms.values()):
            return None
        coefficients = {int(dict(monomial).get(self.step, 0)): c for monomial, c in x.terms.items()}
        leading = coefficients[max(coefficients)]
        return None if reals.ball(leading).contains(0) else (max(coefficients), leading)

    def signs_of(self, x: Real) -> tuple[int, int]:
        """With bounded coefficients, a polynomial ends with the sign of the leading one."""
        if not isinstance(x, Form):
            return reals.signs(x)
        if (growth := self._growth(x)) is not None:
            return reals.signs(reals.ball(growth[1]))
        if all(atom.enclosure is not None for atom in polynomials.atoms_of(x)):
            return reals.signs(x)
        if not polynomials.atoms_of(x) <= self.excesses:
            return -1, 1
        low, high = reals.signs(x.terms.get(polynomials.CONSTANT, reals.ZERO))
        others = [reals.signs(c) for monomial, c in x.terms.items() if monomial]
        # The excesses are not negative, so each term has the sign of its coefficient, or is 0.
        only_rises = all(least >= 0 for least, _ in others)
        only_falls = all(greatest <= 0 for _, greatest in others)
        return (low if only_rises else -1), (high if only_falls else 1)

    def whole_power(self, x: Array, n: int) -> Array:
        """The reciprocal of a polynomial that grows ends up in any ball around 0."""
        return each(lambda e: self.near_zero if n < 0 and self._growth(e) else reals.whole_power(e, n), x)

    def spectral_norm(self, A: Array) -> Array:
        """Let P project on the vectors that the coefficients of the unknowns all send to 0. Then MP is the
        constant part of M times P, and ‖M‖ exceeds ‖MP‖ by something that is not negative.
        """
        entries = [[polynomials.terms_of(x) for x in row] for row in A[..., 0]]
        monomials = [m for m in dict.fromkeys(m for row in entries for x in row for m in x) if m]
        if not monomials:
            return super().spectral_norm(A)
        constant, *varying = (
            np.array([[x.get(m, reals.ZERO) for x in row] for row in entries], dtype=object)
            for m in (polynomials.CONSTANT, *monomials)
        )
        if not all(map(linear_algebra.is_rational, varying)):
            raise UndecidedError("a matrix depends on unknowns in an irrational way")
        null, least = linear_algebra.null_space(np.vstack(varying))[0], reals.ZERO
        if null.size:
            projection = linear_algebra.product(null, linear_algebra.pseudo_inverse(null))
            least = super().spectral_norm(one_lane(linear_algebra.product(constant, projection)))[0]
        self.excesses.add(excess := Atom())
        return one_lane(polynomials.sum_of([least, polynomials.unknown(excess)]))


class _Late(Evaluator):
    """The step is an unknown. What does not depend on it is as the instance has it."""

    arithmetic: _Large

    def __init__(self, concrete: Evaluator) -> None:
        assert isinstance(concrete.arithmetic, Exact)
        arithmetic = _Large(concrete.arithmetic)
        step = one_lane(polynomials.unknown(arithmetic.step))
        super().__init__(
            arithmetic, concrete.sequences, {**concrete.variables, _STEP.name: step}, concrete.budget.share(rate=2)
        )
        self.concrete = concrete

    def term_of(self, name: str, k: int) -> Value:
        return self.concrete.term_of(name, k)

    def in_run(self, run: Run, term: Term, scope: Scope) -> Value:
        """An unknown is one number, so it cannot stand for a part that differs from one outcome to the next."""
        if _STEP.name in term.free:
            raise UndecidedError("an expectation moves with the step")
        return self.concrete.in_run(run, term, scope)

    def limit(self, name: str) -> Value:
        return self.concrete.limit(name)

    def minimiser(self, A: Array, b: Array, p: Array | None, weights: Array) -> Array:
        return self.concrete.minimiser(A, b, p, weights)


class _ByUnknowns(_Late):
    """Each part that cannot be evaluated becomes new unknowns, or an undecided truth.

    Giving a value to a part that has none changes nothing in a condition that has one. So a condition that is
    false for all values of the unknowns is false wherever it has a value. One that is true may still have none.
    """

    unknowns = 0

    def _compute(self, term: Term, scope: Scope) -> Value:
        if _STEP.name not in term.free or term.type.kind not in (Kind.REAL, Kind.INTEGER, Kind.TRUTH):
            return super()._compute(term, scope)
        with suppress(UndecidedError):
            if (value := super()._compute(term, scope)).fault is None:
                return value
        self.unknowns += 1
        if term.type.kind is Kind.TRUTH:
            return Value(np.array([UNDECIDED], dtype=np.int8))
        shape, fault = self.lengths(term, scope)
        self.unknowns += int(np.prod(shape, dtype=float))
        if fault is not None or min(shape, default=1) < 1 or self.unknowns > _MOST_UNKNOWNS:
            raise UndecidedError(f"the size of `{term}` is out of reach")
        return Value(each(lambda _: polynomials.unknown(Atom()), np.empty((*shape, 1), dtype=object)))


class _ByLimits(_Late):
    """A late term of a convergent sequence has a value, and lies in any ball around the limit."""

    limits: Mapping[str, Limit]

    def _is_large_integer(self, x: Real) -> bool:
        """A polynomial in the step with whole coefficients is one, if it grows."""
        coefficients = polynomials.terms_of(x).values()
        if not all(linear_algebra.is_rational(np.array([c])) and c.q == 1 for c in coefficients):
            return False
        return polynomials.atoms_of(x) == {self.arithmetic.step} and self.arithmetic.signs_of(x) == (1, 1)

    def _compute(self, term: Term, scope: Scope) -> Value:
        if not is_apply(term, "step") or _STEP.name not in term.free:
            return super()._compute(term, scope)
        index, name = sound(self.value(term.parts[1], scope))[()], bare(term.parts[0]).name
        if not self._is_large_integer(index):
            raise UndecidedError("an index is not seen to grow with the step")
        limit = sound(self.concrete.limit(name))[..., None]
        if self.limits[name].rule == "fixed point":
            return Value(limit)
        return Value(each(lambda x: reals.ball(x) + self.arithmetic.near_zero, limit))


def decide_late(concrete: Evaluator, limits: Mapping[str, Limit], loop: Over, scope: Scope) -> tuple[int, str]:
    """TRUE or FALSE, and why. `limits` is where `concrete` records the limits that it certifies."""
    condition, indices = substitute(loop.body, {loop.index.name: _STEP}), scope.indices()
    what = f"For all large {loop.index}, `{loop.body}`"
    # A comparison with a divergent limit is false, so no unknown can stand for one of its sides.
    if not any(is_apply(node, *UNENDING) for node in walk(condition, *concrete.sequences.values())):
        by_unknowns = _ByUnknowns(concrete)
        value = by_unknowns.value(condition, by_unknowns.scope(indices))
        if value.fault is None and value.data[0] == FALSE:
            return FALSE, f"{what} fails, whatever the terms of the sequences are."
        if value.fault is None and value.data[0] == TRUE and not by_unknowns.unknowns:
            return TRUE, f"{what} holds."
    by_limits = _ByLimits(concrete)
    by_limits.limits = limits
    value = by_limits.value(condition, by_limits.scope(indices))
    if value.fault is not None and value.fault[0] >= NO_VALUE:
        return FALSE, f"{what} has no value."
    if value.fault is not None or value.data[0] == UNDECIDED:
        try:
            holds = Orders(by_limits, by_limits.scope(indices), _STEP, by_limits.arithmetic.step).truth(condition)
        except UndecidedError:
            raise UndecidedError(f"no rule decides whether `{loop.body}` holds eventually") from None
        return TRUE if holds else FALSE, f"{what} {'holds' if holds else 'fails'}, {BY_GROWTH}."
    return int(value.data[0]), f"{what} {'holds' if value.data[0] == TRUE else 'fails'}, as it does near the limit."
