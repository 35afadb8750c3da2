"""Looks, among instances that no rule decides, for a run that drifts on like log k or a power of k."""

from __future__ import annotations

import numpy as np

from lemmata.numerics import Evaluator, ExhaustedError
from lemmata.theorems import Instance, Sequence, instance_text, walk

from ..referee import LONGER, Doubt, has_no_rule
from ..screen import FLOATS
from ..state import Arena

_STEPS = (64, 128, 256, 512, 1024)
_WORK = 3e8  # for one run


def _drifts(arena: Arena, instance: Instance, name: str) -> bool:
    """Whether each doubling of the step moves it as far as the one before, or further by a steady factor.

    A factor of 2 is left out, since every slow run starts so.
    """
    with FLOATS.active():
        evaluator = Evaluator(FLOATS, arena.statement.sequences, {}, arena.budget.share(_WORK))
        try:
            evaluator.bind(instance)
            terms = [evaluator.term_of(name, k) for k in _STEPS]
        except ExhaustedError:
            return False
        if any(term.fault is not None for term in terms):
            return False
        moves = np.linalg.norm(np.diff([term.data.ravel() for term in terms], axis=0), axis=1)
        ratios = moves[1:] / moves[:-1]
    return bool(((ratios > 0.98) & (ratios < 1.9)).all() and np.ptp(ratios) < 0.02)


def drifting(arena: Arena) -> Doubt | None:
    """The instances that were decided say nothing of such a run."""
    if not arena.has_limits:
        return None
    referee, deadline = arena.referee, arena.work + max(arena.effort.work / 10, _WORK)
    names = [node.name for node in walk(arena.statement.then) if isinstance(node, Sequence)]
    for finding in list(referee.ruleless):
        if arena.work > deadline:
            break
        name = next((name for name in names if _drifts(arena, finding.instance, name)), None)
        if name and has_no_rule(again := referee.consider(finding.instance, suspected=False, rungs=LONGER)):
            where = ", ".join(f"{key} = {text}" for key, text in instance_text(finding.instance).items())
            return Doubt(
                f"some instances could not be decided, and at one `{name}` is still drifting at step {_STEPS[-1]:,}",
                f"At {where:.200}, {again.reason}. Try a claim about finitely many steps.",
            )
    return None
