"""Tells when the search met the equations among the hypotheses only where the conclusion says nothing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from lemmata.numerics import Budget, Evaluator, ExhaustedError, Floats
from lemmata.theorems import Instance, Realisation, Statement, Term, is_apply

from ..admissible_instances import small_instances
from .explicit_families import Hunted

_WORK, _ZERO = 1e8, 1e-12


def _vanishes(side: Term, realisation: Realisation, instance: Instance) -> bool:
    with (floats := Floats()).active():
        evaluator = Evaluator(floats, realisation.statement.sequences, {}, Budget(_WORK))
        try:
            evaluator.bind(instance)
            value = evaluator.value(realisation.realised(side))
        except ExhaustedError:
            return False
        return value.fault is None and bool(np.all(abs(value.data) < _ZERO))


def vanishing_side(statement: Statement, hunts: Sequence[Hunted]) -> Term | None:
    """A side of an inequality between two quantities that is 0 at every admissible instance in hand.

    Equations between gradients are easily met where points coincide or functions are flat, and hardly elsewhere.
    """
    equations = (term for term in statement.reach(*statement.given) if is_apply(term, "eq"))
    if statement.depends_on(*equations).isdisjoint(statement.functions):
        return None
    samples = [
        (hunted.realisation, instance) for hunted in hunts for instance in small_instances(hunted.arena).instances
    ]
    inequalities = (part for part in statement.conclusions if is_apply(part, "lt", "le", "gt", "ge"))
    sides = (side for part in inequalities if all(map(statement.depends_on, part.parts)) for side in part.parts)
    return next((side for side in sides if samples and all(_vanishes(side, *sample) for sample in samples)), None)
