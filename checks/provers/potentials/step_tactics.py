"""The tactics for an inequality about a few points of some functions."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from lemmata.theorems import Term, is_apply

from ...kernel.proofs import Fact, normal_form, summed, to_term
from ..core.goal_parts import by_power, compared, gap_of, letters_of
from ..core.scope import ProofScope
from .candidate_inequalities import Known, of_functions, offers, prepare, queries
from .quadratics import need_quadratic
from .readable_terms import times
from .summing import summed_up
from .weights import weighings


def by_weights(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Writes the gap as a weighted sum of known inequalities and of squares."""
    prepare(scope, goal)
    if found := scope.plain(goal):
        return found
    target = need_quadratic(scope.algebra, gap_of(goal)[0])

    def again(inner: ProofScope) -> Fact | None:
        return by_weights(inner, goal, depth - 1) if depth >= 0 else None

    found_weights = weighings(scope, target, offers(scope, [goal], [target]))
    return next(filter(None, (summed_up(scope, goal, own, again) for own in found_weights)), None)


def _without_values(scope: ProofScope, gap: Term, known: list[Known], most: int) -> Iterator[list[tuple[Term, Known]]]:
    """Weighted inequalities that take each value of a function out of a gap, the latest first."""
    form = scope.form(gap)
    if not (values := [atom for atom in normal_form.scalars_in(form) if is_apply(atom.term, "value")]):
        yield []
        return
    last = max(values, key=lambda atom: atom.key)
    powers = by_power(form, last)
    if not most or not powers.keys() <= {0, 1}:
        return
    for own in known:
        slack = gap_of(own[0])[0]
        unit = normal_form.as_number(by_power(scope.form(slack), last).get(1, {}))
        if not unit:
            continue
        weight = to_term(normal_form.scaled(powers[1], 1 / unit))
        if scope.knows(weight >= 0):
            others = [other for other in known if other is not own]
            for rest in _without_values(scope, gap - weight * slack, others, most - 1):
                yield [(weight, own), *rest]


def by_values(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Leaves a goal about vectors alone, for the tactics that can look at their entries."""
    gap, strict = gap_of(goal)
    if not any(atom.kind == "entries" for atom in letters_of(scope.algebra, *queries(scope, goal), goal)):
        return None
    known = [own for own in of_functions(scope, queries(scope, goal)) if own[2] != "strong"]
    for used in itertools.islice(filter(None, _without_values(scope, gap, known, 3)), 6):
        pieces = [times(weight, gap_of(own[0])[0]) for weight, own in used]
        rest, inner = compared(scope.form(gap - summed(pieces)), strict), scope.child()
        with scope.session.share(0.5):
            if scope.add(inner.show(rest, depth)) and all(own[1]() for _, own in used):
                return scope.step("identity", goal, terms={"gap": summed([*pieces, gap_of(rest)[0]])})
    return None
