"""Instances that meet a claim's hypotheses: one to go with a proof, and some at which a prover tests its guesses."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lemmata.numerics import Budget, Evaluator
from lemmata.theorems import ClaimError, Instance, Realisation, Statement, as_instance, rationals

from ..kernel import Finding, examine
from ..records.options import EFFORTS
from .parametrisation import BUILDER, to_value
from .referee import QUICK, Referee
from .state import Arena
from .strategies import rounds
from .tally import Lead

_SAMPLES, _SAMPLING, _SMALL = 14, 1e8, 40


class Admitted(NamedTuple):
    """Admissible instances. Those of a claim about functions or inputs are instances of its realisation."""

    instances: Sequence[Instance] = ()
    realisation: Realisation | None = None


def _leads(arena: Arena) -> Iterator[Lead]:
    """The batches take turns, so that the first few leads differ in their sizes."""
    return (lead for group in itertools.zip_longest(*arena.spread) for lead in group if lead is not None)


def _is_small(instance: Instance) -> bool:
    return all((value if isinstance(value, int) else np.size(value)) <= _SMALL for value in instance.values())


def small_instances(arena: Arena, realisation: Realisation | None = None) -> Admitted:
    """Those that floats or the kernel found admissible. A wrong one can only cost a proof."""
    leads = itertools.islice((lead for lead in _leads(arena) if lead.counted), 4 * _SAMPLES)
    found: list[Instance] = [] if arena.statement.universals else [{}]
    found += [finding.instance for finding in arena.referee.holding[:4]]
    found += filter(None, (lead.instance() for lead in leads))
    return Admitted([*filter(_is_small, found)][:_SAMPLES], realisation)


def sampled(statement: Statement) -> Admitted:
    """By a short search of its own."""
    realisation = None
    if statement.abstract:
        from .worst_case import explicit_families

        if (realisation := explicit_families.realisation(statement, 0, freely=True)) is None:
            return Admitted()
    arena = Arena(realisation.statement if realisation else statement, EFFORTS["quick"], 0)
    with arena.budget.paying():
        for _ in rounds.first_round(arena):
            if arena.work > _SAMPLING or arena.referee.violation:
                break
    return small_instances(arena, realisation)


def admissible_instance(arena: Arena) -> Finding | None:
    """One that the kernel certifies to meet the hypotheses. It need not settle the conclusion."""
    # Apart from the search's own referee, whose count of work decides how the search goes on.
    referee = Referee(arena.statement, arena.referee.allowance / 20)
    instances = filter(None, (lead.instance() for lead in itertools.islice(_leads(arena), 20)))
    findings = (referee.examine(instance, QUICK[:1] if arena.needs_kernel else QUICK) for instance in instances)
    return next((finding for finding in findings if finding.admissible), arena.referee.admissible)


def _plain_instances(statement: Statement) -> Iterator[Instance]:
    """Every size and number 1, or what the hypotheses make it, and the arrays all ones or all zeros."""
    from ..kernel.gram import with_definitions

    defined = with_definitions(statement, {})
    numbers = {
        name: 1 if x.sort in ("size", "natural", "integer") else rationals(1)
        for name, x in statement.universals.items()
        if not x.shape and name not in defined
    }
    with BUILDER.active():
        evaluator = Evaluator(BUILDER, statement.sequences, {})
        if evaluator.bind(numbers | defined) is not None:
            return
        known = {name: x if isinstance(x, int) else to_value(x[..., 0]) for name, x in evaluator.variables.items()}
        arrays = {name: x for name, x in statement.variables.items() if x.shape}
        shapes = {name: evaluator.integers(x.shape, evaluator.root)[0] for name, x in arrays.items()}
    if not all(0 < size < 50 for shape in shapes.values() for size in shape):
        return
    for entry in (1, 0):
        with contextlib.suppress(ClaimError):
            yield as_instance(statement, known | {name: np.full(shape, entry) for name, shape in shapes.items()})


def plain_instance(statement: Statement) -> tuple[Realisation, Finding] | None:
    """Of an abstract claim, with no search: its plainest functions and numbers, if they meet the hypotheses."""
    from .worst_case import explicit_families

    if (realisation := explicit_families.realisation(statement, 0, freely=False)) is None:
        return None
    for instance in _plain_instances(realisation.statement):
        if (finding := examine(realisation.statement, instance, rungs=[0], budget=Budget(1e9))).admissible:
            return realisation, finding
    return None
