"""The rules for `E` and for a draw. An expectation runs over finitely many outcomes, and is summed exactly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

from flint import fmpq

from lemmata.theorems import Apply, Kind, declared

from . import markov_chains
from .array_operations import number
from .distributions import DISTRIBUTIONS, TooManyOutcomesError, distribution_of, leaves, too_many_outcomes, weighted_sum
from .interpolation_data import absent
from .linearity import randomness
from .recursion import Evaluation
from .scopes import Scope
from .truth import UndecidedError
from .values import Value, everywhere, under, worst

_FEW_OUTCOMES = 32  # up to here, nothing is cheaper than the whole tree


def _mean(evaluator: Evaluation, term: Apply, outcomes: Iterable[tuple[fmpq, Value]]) -> Value:
    """It has a value only in the lanes where every outcome has one."""
    arithmetic = evaluator.arithmetic

    def scaled(value: Value, probability: fmpq) -> Value:
        return value if value.lost else Value(number(arithmetic, probability) * value.data, value.fault)

    def total(shares: Iterator[Value]) -> Value:
        data, fault = number(arithmetic, 0), None
        for share in shares:
            fault = worst(fault, share.fault)
            if everywhere(fault):
                return evaluator.lost(term, fault)
            data = arithmetic.tidy(data + share.data)
        return Value(data, fault)

    return weighted_sum(outcomes, scaled, total)


def _mean_over_tree(evaluator: Evaluation, term: Apply, scope: Scope, most: int) -> Value:
    body = term.parts[0]
    return _mean(evaluator, term, leaves(lambda run: evaluator.in_run(run, body, scope), most, TooManyOutcomesError))


def expectation(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """Over a small tree of draws; or else by linearity, over merged states, or over a large tree."""
    body = term.parts[0]
    with suppress(TooManyOutcomesError):
        return _mean_over_tree(evaluator, term, scope, _FEW_OUTCOMES)
    if (combination := randomness(evaluator.sequences).distributed(body)) is not None:
        return evaluator.value(combination, scope)
    with suppress(TooManyOutcomesError, markov_chains.NoChainError):
        return _mean(evaluator, term, markov_chains.outcomes(evaluator, body, scope))
    if evaluator.most_runs > _FEW_OUTCOMES:
        with suppress(TooManyOutcomesError):
            return _mean_over_tree(evaluator, term, scope, evaluator.most_runs)
    raise UndecidedError(too_many_outcomes(evaluator.most_runs))


def draw(evaluator: Evaluation, term: Apply, scope: Scope) -> Value:
    """The outcome i[k] of a random variable, in the run that is being evaluated."""
    if term.parts[0].type.kind is not Kind.INPUT:
        return absent(evaluator, term, scope)
    x = declared(term)
    if evaluator.run is None or x.sort not in DISTRIBUTIONS:
        raise UndecidedError(f"`{x}` has no terms here")
    (k, *parameters), fault = evaluator.integers((term.parts[1], *x.parts), scope)
    if everywhere(fault):
        return evaluator.lost(term, fault)
    if k < 0:
        return under(fault, evaluator.no_value(term, "has a negative index", scope))
    distribution = distribution_of(x, parameters)
    if distribution.count < 1:
        return under(fault, evaluator.no_value(term, "has no outcome", scope))
    return Value(number(evaluator.arithmetic, evaluator.run.draw((x.name, k), distribution)), fault)
