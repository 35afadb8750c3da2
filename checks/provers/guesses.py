"""Guesses what stays true along a sequence. Admissible instances discard most wrong guesses before any proof."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
from flint import fmpq

from lemmata.numerics import Evaluator, Exact, ExhaustedError, UndecidedError, elimination
from lemmata.theorems import (
    Kind,
    Sequence,
    Term,
    Variable,
    apply,
    bare,
    is_apply,
    number,
    rewrite,
    same_shape,
    substitute,
    unabbreviated,
    walk,
)

from ..hints import STEP
from ..kernel.proofs import forms
from ..kernel.proofs.conditions import defined, equal, is_total
from ..kernel.proofs.spelling import rational, spell, summed
from .reading import inequality
from .scope import Scope

_STEPS_TRIED = 5


def sequences_of(scope: Scope, *terms: Term) -> list[Term]:
    return [node for node in scope.kernel.statement.reach(*terms) if isinstance(node, Sequence)]


def survives(scope: Scope, guess: Term, first: int = 0) -> bool:
    """Whether a truth about the step t is not seen to fail."""
    steps = range(first, first + _STEPS_TRIED)
    return not any(scope.is_refuted(substitute(guess, {STEP.name: number(t)})) for t in steps)


def _levels(scope: Scope, goal: Term, x: Term) -> list[Term]:
    """What the goal and the hypotheses compare things with, and the sequence's start."""
    statement = scope.kernel.statement
    sides = [
        side
        for node in walk(goal, statement.then)
        if is_apply(node, "lt", "le", "gt", "ge", "eq")
        for side in node.parts
    ]
    found = [number(0), statement.sequences[x.name].start[0], *[number(1)] * (not x.shape), *sides]
    fixed = (
        t
        for t in found
        if t.free <= statement.universals.keys()
        and not sequences_of(scope, t)
        and t.type.kind in (Kind.REAL, Kind.INTEGER)
    )
    naturals = {name for name, v in statement.variables.items() if v.sort in ("natural", "size")}
    usable = (t for t in fixed if not t.free & naturals and (not t.shape or same_shape(t.shape, x.shape)))
    return list({frozenset(scope.root.form(t).items()): t for t in list(usable)[::-1]}.values())[::-1]


def _relations(scope: Scope, sequences: list[Term]) -> Iterator[Term]:
    """Equations of degree 2 that the first terms of a run with no parameters meet exactly."""
    statement, t = scope.kernel.statement, STEP
    if any(x.shape for x in sequences) or statement.depends_on(*sequences):
        return
    state = [x[t + lag if lag else t] for x in sequences for lag in range(len(statement.sequences[x.name].start))]
    monomials = [number(1), *state, *(a * b for a, b in itertools.combinations_with_replacement(state, 2))]
    if len(state) > 3:
        return
    with (arithmetic := Exact(128)).active():
        evaluator = Evaluator(arithmetic, statement.sequences, {}, 2e8)
        try:
            rows = [
                [evaluator.value(substitute(m, {STEP.name: number(k)})).data[0] for m in monomials]
                for k in range(len(monomials) + 2)
            ]
        except (UndecidedError, ExhaustedError):
            return
    if elimination.is_rational(A := np.array(rows, dtype=object)):
        for column in elimination.null_space(A)[0].T[:2]:
            yield equal(summed([rational(fmpq(c)) * m for c, m in zip(column, monomials, strict=True) if c]), 0)


def simple_invariants(scope: Scope, goal: Term) -> list[Term]:
    t, sequences = STEP, sequences_of(scope, goal)
    found = [defined(x[t]) for x in sequences if not is_total(scope.root, x)]
    for x in sequences:
        if len(x.shape) == 2:
            square = same_shape(x.shape[:1], x.shape[1:]) and survives(scope, equal(x[t], x[t].T))
            kinds = [apply(op, x[t]) for op in ("is_pd", "is_psd") if square]
            found += [equal(x[t], x[t].T)] * square + [g for g in kinds if survives(scope, g)][:1]
            continue
        for level, ops in itertools.product(_levels(scope, goal, x), (("gt", "ge"), ("lt", "le"))):
            bounds = [apply(op, x[t], level) for op in ops]
            # The first term may be outside the region that the others keep to.
            late = [equal(t, 0) | bound for bound in bounds if not is_total(scope.root, sequences[0])]
            found += itertools.islice(
                (guess for guess in (bounds[0], *late[:1], bounds[1], *late[1:]) if survives(scope, guess)), 1
            )
            found += [bounds[1]] * (bool(found) and found[-1] in late and survives(scope, bounds[1]))
        start = scope.kernel.statement.sequences[x.name].start[0]
        if x.shape and scope.root.form(start):
            kept = (equal(apply(op, x[t]), apply(op, start)) for op in ("sum", "norm"))
            found += [g for g in kept if survives(scope, g)]
    for x, y in itertools.permutations(sequences, 2):
        if len(x.shape) < 2 and same_shape(x.shape, y.shape):
            found += [
                guess
                for guess in (x[t] ** 2 <= y[t], x[t] <= y[t])
                if scope.session.samples.evaluators and survives(scope, guess)
            ]
    found += _relations(scope, sequences)
    return [guess for guess in dict.fromkeys(found) if not _is_plain(scope, guess)]


def _is_plain(scope: Scope, guess: Term) -> bool:
    return not is_apply(guess, "defined") and scope.kernel.knowledge(scope.root, ()).shows(guess)


def telescoped(scope: Scope, truth: Term) -> Iterator[Term]:
    """`used(t) <= V(x[0])` mostly holds because `used(t) + V(x[t]) <= V(x[0])` does."""
    if (found := inequality(truth)) is None:
        return
    t, statement = STEP, scope.kernel.statement
    form = scope.root.form(unabbreviated(found[0]))
    below = tuple((a, -e) for a, e in forms.common_factor(form) if e < 0 and STEP.name in a.term.free)
    low, high = (unabbreviated(side) for side in (truth.parts if truth.op in ("lt", "le") else truth.parts[::-1]))
    for side in (high, scope.root.tidy(high)):
        factor = spell(forms.single(below))
        budget = scope.root.tidy(side * factor) if below else side
        if STEP.name in budget.free:
            continue
        for x in sequences_of(scope, truth):
            start = bare(statement.sequences[x.name].start[0])
            others = [
                v
                for v in walk(budget)
                if v.shape and same_shape(v.shape, x.shape) and (isinstance(v, Variable) or is_apply(v, "matmul"))
            ]
            swaps = (
                [(start, x[t])]
                if start in walk(budget) and start.free
                else [(v, v - x[t]) for v in others[-1:] if not scope.root.form(start)]
            )
            for old, new in swaps:
                potential = rewrite(budget, lambda node, old=old, new=new: new if node is old else node)  # type: ignore[misc]
                yield (scope.root.tidy(low * factor) if below else low) + potential <= budget
        return
