"""Tries a goal at a few admissible instances, so that no work goes into one that is false."""

from __future__ import annotations

import random
from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
from flint import fmpq

from lemmata.numerics import NO_VALUE, Evaluator, Exact, ExhaustedError, Truth, UndecidedError
from lemmata.theorems import ClaimError, Over, Term, bare, conjuncts, is_apply, walk

from ...kernel.proofs import Kernel
from ...search.admissible_instances import Admitted

_ARITHMETIC = Exact(128)
_WORK = 2e7  # for one term at one instance


def _can_evaluate(term: Term) -> bool:
    return not any(is_apply(node, "defined", "limit", "converges", "min_norm") for node in walk(term))


@lru_cache(maxsize=4096)
def _parts(truth: Term) -> list[Term]:
    """The conjuncts that can be evaluated, also inside a range."""
    truth = bare(truth)
    if _can_evaluate(truth):
        return [truth]
    if isinstance(truth, Over) and truth.op == "all":
        return [truth.with_parts((*truth.parts[:3], part)) for part in _parts(truth.body)]
    return [part for own in conjuncts(truth) if own is not truth for part in _parts(own)]


class Samples:
    """Each variable of the proof gets one random value at each instance."""

    def __init__(self, kernel: Kernel, admitted: Admitted) -> None:
        self.kernel, self.random = kernel, random.Random(0)
        instances, self.realisation = admitted
        statement = self.realisation.statement if self.realisation else kernel.statement
        self.evaluators = [
            Evaluator(_ARITHMETIC, statement.sequences, {}, kernel.context.budget.share()) for _ in instances
        ]
        self._realised = cache(self.realisation.realised if self.realisation else lambda term: term)
        with _ARITHMETIC.active():
            for evaluator, instance in zip(self.evaluators, instances, strict=True):
                evaluator.bind(instance)
        self.evaluators = [
            e for e in self.evaluators if all(self._truth(e, h) is not Truth.FALSE for h in kernel.statement.given)
        ]

    def _draw(self, evaluator: Evaluator, name: str) -> None:
        x = self.kernel.variables.declared[name]
        if x.sort == "natural":
            evaluator.variables[name] = self.random.choice((0, 0, 0, 1, 1, 2, 3))
        else:
            shape = evaluator.integers(x.shape, evaluator.root)[0]
            entries = [fmpq(self.random.randint(-8, 8), 4) for _ in range(int(np.prod(shape)))]
            evaluator.bind({name: np.array(entries, dtype=object).reshape(shape)})

    def _truth(self, evaluator: Evaluator, truth: Term) -> Truth:
        try:
            with _ARITHMETIC.active(), evaluator.budget.limited_to(_WORK):
                for name in sorted(truth.free & self.kernel.variables.declared.keys() - evaluator.variables.keys()):
                    self._draw(evaluator, name)
                value = evaluator.value(self._realised(truth))
        except UndecidedError, ExhaustedError, ClaimError:
            return Truth.UNDECIDED
        if value.fault is not None:
            return Truth.FALSE if value.fault.max() >= NO_VALUE else Truth.UNDECIDED
        return Truth(int(value.data[0]))

    def refute(self, goal: Term, assumed: Iterable[Term]) -> bool:
        """Whether at some instance the goal is false, and no assumption is."""
        goals, conditions = _parts(goal), [part for truth in assumed for part in _parts(truth)][::-1]
        return any(
            any(self._truth(evaluator, part) is Truth.FALSE for part in goals)
            and all(self._truth(evaluator, part) is not Truth.FALSE for part in conditions)
            for evaluator in self.evaluators
        )
