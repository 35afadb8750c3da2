"""Guesses what stays true along a sequence. Admissible instances discard most wrong guesses before any proof."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
from flint import fmpq

from lemmata.numerics import Budget, Evaluator, Exact, ExhaustedError, Floats, UndecidedError, linear_algebra
from lemmata.theorems import (
    COMPARISONS,
    Kind,
    Sequence,
    Term,
    Variable,
    apply,
    bare,
    is_apply,
    is_indicator,
    members,
    number,
    same_shape,
    substitute,
    walk,
)

from ...kernel.proofs import Form, defined, equal, is_total, normal_form, rational, summed, to_term
from ...records.hints import STEP
from ..core.goal_parts import inequality, is_square, replaced, sides_of
from ..core.scope import ProofScope

_STEPS_TRIED = 5


def sequences_of(scope: ProofScope, *terms: Term) -> list[Term]:
    return [node for node in scope.kernel.statement.reach(*terms) if isinstance(node, Sequence)]


def survives(scope: ProofScope, guess: Term, first: int = 0) -> bool:
    """Whether a truth about the step t is not seen to fail."""
    steps = range(first, first + _STEPS_TRIED)
    return not any(scope.is_refuted(substitute(guess, {STEP.name: number(t)})) for t in steps)


def _levels(scope: ProofScope, goal: Term, x: Term) -> list[Term]:
    """What a sequence may stay above or below: 0, its start, and the constant sides of the goal."""
    statement = scope.kernel.statement
    comparisons = (node for node in walk(goal, statement.then) if is_apply(node, *COMPARISONS))
    sides = [side for node in comparisons for side in node.parts if side.type.kind in (Kind.REAL, Kind.INTEGER)]
    fixed = {name for name, own in statement.universals.items() if own.sort != "natural"}
    found: dict[object, Term] = {}
    levels = [number(0), statement.sequences[x.name].start[0]]
    if not x.shape:
        levels.append(number(1))
    for level in levels + sides:
        is_constant = level.free <= fixed and not sequences_of(scope, level)
        if is_constant and (not level.shape or same_shape(level.shape, x.shape)):
            found.setdefault(frozenset(scope.root.form(level).items()), level)
    return list(found.values())


def _bounds(scope: ProofScope, levels: list[Term], x: Term, partial: bool) -> Iterator[Term]:
    """The strongest that survive. Where terms may lack a value, the first may be outside the others' region."""
    for level, ops in itertools.product(levels, (("gt", "ge"), ("lt", "le"))):
        for bound in (apply(op, x[STEP], level) for op in ops):
            if survives(scope, bound):
                yield bound
                break
            if partial and survives(scope, late := equal(STEP, 0) | bound):
                yield late


def _relations(scope: ProofScope, sequences: list[Term]) -> Iterator[Term]:
    """Equations of degree 2 that the first terms of a run with no parameters meet exactly."""
    statement, t = scope.kernel.statement, STEP
    if any(x.shape for x in sequences) or statement.depends_on(*sequences):
        return
    state = [x[t + lag if lag else t] for x in sequences for lag in range(len(statement.sequences[x.name].start))]
    monomials = [number(1), *state, *(a * b for a, b in itertools.combinations_with_replacement(state, 2))]
    if len(state) > 3:
        return
    with (arithmetic := Exact(128)).active():
        evaluator = Evaluator(arithmetic, statement.sequences, {}, Budget(2e8))
        try:
            rows = [
                [evaluator.value(substitute(m, {STEP.name: number(k)})).data[0] for m in monomials]
                for k in range(len(monomials) + 2)
            ]
        except UndecidedError, ExhaustedError:
            return
    if linear_algebra.is_rational(A := np.array(rows, dtype=object)):
        for column in linear_algebra.null_space(A)[0].T[:2]:
            yield equal(summed([rational(fmpq(c)) * m for c, m in zip(column, monomials, strict=True) if c]), 0)


def _closed_form(scope: ProofScope, x: Term) -> Iterator[Term]:
    """Of x[t+1] = a*x[t] + b, with a number a. It is not divided by 1 - a, which may be 0."""
    recurrence, own = scope.kernel.statement.sequences[x.name], scope.root.form(x[STEP])
    if len(own) != 1 or recurrence.start[1:]:
        return
    ((letters, word),) = own
    coefficient: Form = {
        (normal_form.merged(m, normal_form.inverted(letters)), ()): c
        for (m, w), c in scope.root.form(x[STEP + 1]).items()
        if w == word and set(letters) <= set(m)
    }
    a = to_term(coefficient)
    b = scope.root.normalised(x[STEP + 1] - a * x[STEP])
    if STEP.name in a.free | b.free or a is number(0):
        return
    start, fall = recurrence.start[0], number(1) - a
    if a is number(1):
        yield equal(x[STEP], start + STEP * b)
    else:
        yield equal(fall * x[STEP], a**STEP * (fall * start - b) + b)


def _lines(scope: ProofScope, x: Term) -> Iterator[Term]:
    """A line below a sequence that has no parameters, and that rises by ever smaller steps."""
    statement = scope.kernel.statement
    if x.shape or statement.depends_on(x):
        return
    with (floats := Floats()).active():
        evaluator = Evaluator(floats, statement.sequences, {})
        values = np.array([evaluator.value(x[k]).data[0] for k in range(40)], dtype=float)
    rises = np.diff(values) if np.isfinite(values).all() else np.zeros(1)
    if rises[0] > rises[-1] >= 0.25 and (np.diff(rises) <= 0).all():
        slope = rational(fmpq(int(4 * rises[-1]), 4))
        yield x[STEP] >= scope.root.normalised(x[0] + slope * STEP)
        if normal_form.as_number(scope.root.form(x[1])) is not None:
            yield equal(STEP, 0) | (x[STEP] >= scope.root.normalised(x[1] + slope * (STEP - 1)))


def _memberships(scope: ProofScope, x: Term) -> Iterator[Term]:
    """That a projected sequence stays in its set, at least once it has made a step."""
    if len(x.shape) != 1 or not scope.kernel.statement.functions:
        return
    letters = [word[-1][0].term for _, word in scope.root.form(x[STEP + 1])]
    # A mean of a projected point and of others that stay in the set stays there too.
    mixes = all(is_apply(letter, "step", "prox", "proj") for letter in letters)
    for C in (C for letter in letters if mixes and letter.op != "step" for C in members(letter.parts[0])):
        if is_indicator(C) and STEP.name not in C.free:
            inside = apply("member", x[STEP], C)
            yield inside if scope.knows(substitute(inside, {STEP.name: number(0)})) else equal(STEP, 0) | inside


def _about_a_matrix(scope: ProofScope, x: Term) -> list[Term]:
    """That it stays symmetric, and definite or else semidefinite."""
    symmetric = equal(x[STEP], x[STEP].T) if is_square(x) else None
    if symmetric is None or not survives(scope, symmetric):
        return []
    definite = [guess for op in ("is_pd", "is_psd") if survives(scope, guess := apply(op, x[STEP]))]
    return [symmetric, *definite[:1]]


def _conserved(scope: ProofScope, x: Term) -> list[Term]:
    """That a vector keeps the sum or the norm of its start."""
    start = scope.kernel.statement.sequences[x.name].start[0]
    if not x.shape or not scope.root.form(start):
        return []
    guesses = (equal(apply(op, x[STEP]), apply(op, start)) for op in ("sum", "norm"))
    return [guess for guess in guesses if survives(scope, guess)]


def _comparisons(scope: ProofScope, sequences: list[Term]) -> Iterator[Term]:
    """That one sequence, or its square, stays below another."""
    for x, y in itertools.permutations(sequences, 2):
        if len(x.shape) < 2 and same_shape(x.shape, y.shape) and scope.session.samples.evaluators:
            yield from (guess for guess in (x[STEP] ** 2 <= y[STEP], x[STEP] <= y[STEP]) if survives(scope, guess))


def simple_invariants(scope: ProofScope, goal: Term, signs_only: bool = False) -> list[Term]:
    """That the terms have values, and their signs; and unless that is all, bounds and what stays the same."""
    sequences = sequences_of(scope, goal)
    partial = [x for x in sequences if not is_total(scope.root, x)]
    found = [defined(x[STEP]) for x in partial]
    for x in sequences:
        if len(x.shape) == 2:
            found += _about_a_matrix(scope, x)
            continue
        found += [*_lines(scope, x), *_memberships(scope, x)]
        levels = [number(0)] if signs_only else _levels(scope, goal, x)
        found += _bounds(scope, levels, x, bool(partial))
        if not signs_only:
            found += [*_closed_form(scope, x), *_conserved(scope, x)]
    if not signs_only:
        found += [*_comparisons(scope, sequences), *_relations(scope, sequences)]
    return [guess for guess in dict.fromkeys(found) if not _is_plain(scope, guess)]


def _is_plain(scope: ProofScope, guess: Term) -> bool:
    return not is_apply(guess, "defined") and scope.kernel.knowledge(scope.root, ()).shows(guess)


def _at_the_step(scope: ProofScope, budget: Term, x: Term) -> Term | None:
    """A function of the start, taken at x[t]. A start of 0 does not show, so a point is measured from x[t] instead."""
    start = bare(scope.kernel.statement.sequences[x.name].start[0])
    points = [v for v in walk(budget) if isinstance(v, Variable) or is_apply(v, "matmul")]
    points = [v for v in points if v.type.kind is Kind.REAL and v.shape and same_shape(v.shape, x.shape)]
    if start.free and start in walk(budget):
        return replaced(budget, start, x[STEP])
    return replaced(budget, points[-1], points[-1] - x[STEP]) if points and not scope.root.form(start) else None


def telescoped(scope: ProofScope, truth: Term) -> Iterator[Term]:
    """`used(t) <= V(x[0])` mostly holds because `used(t) + V(x[t]) <= V(x[0])` does."""
    if (found := inequality(truth)) is None:
        return
    common = normal_form.common_factor(scope.root.form(found[0]))
    denominator = tuple((atom, -e) for atom, e in common if e < 0 and STEP.name in atom.term.free)
    used, budget = sides_of(truth)
    if denominator:
        factor = to_term(normal_form.single(denominator))
        used, budget = scope.root.normalised(used * factor), scope.root.normalised(budget * factor)
    if STEP.name in budget.free:
        return
    for x in sequences_of(scope, truth):
        if (potential := _at_the_step(scope, budget, x)) is not None:
            yield used + potential <= budget
