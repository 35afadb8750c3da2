"""The rule that the answers drawn from a table belong to one function of its class.

Finitely many points, values and subgradients do exactly when each pair meets the inequalities of the class
(Taylor, Hendrickx and Glineur). Two answers from one row lie on one patch, which is of the class, so they meet
them. A point at which the gradient of a convex function is 0 minimises it. For a smooth function that is not convex,
the points lie on one whose least value is the least of their floors (Drori and Shamir).
"""

from __future__ import annotations

import itertools

from lemmata.numerics import TRUE, Answer, Array, Evaluator, UndecidedError, reals
from lemmata.theorems import Term, class_of, parameters_of, template


def _meets(evaluator: Evaluator, truths: list[Term], first: Answer, second: Answer, known: dict[str, Array]) -> bool:
    values = {"x": first.x, "gx": first.g, "fx": first.f, "y": second.x, "gy": second.g, "fy": second.f}
    inner = Evaluator(evaluator.arithmetic, {}, values | known)
    found = [inner.value(truth) for truth in truths]
    evaluator.spend(inner.work)
    return all(value.fault is None and value.data[0] == TRUE for value in found)


def _differ(left: Answer, right: Answer) -> bool:
    return any(low == high != 0 for low, high in map(reals.signs, (left.x - right.x).flat))


def _check(evaluator: Evaluator, member: Term, answers: list[Answer]) -> None:
    own = class_of(member)
    known: dict[str, Array] = {name: evaluator.value(term).data for name, term in parameters_of(member).items()}
    truths = [template(text) for text in own.inequalities.values()]
    single = [truth for truth in truths if truth.free.isdisjoint(("x", "gx", "fx"))]
    floor = [] if own.is_convex else [template(own.floor)]
    for first, second in itertools.product(answers, repeat=2):
        apart = first.row != second.row
        if second.role == "stationary" and not own.is_convex:
            raise UndecidedError("no table shows that a point minimises a sum that is not convex")
        if apart and first.role == second.role == "grad" and not own.is_smooth and not _differ(first, second):
            raise UndecidedError("a table may give two subgradients at one point")
        needed = truths + floor * (second.role == "least") if apart else single * (first is second)
        if needed and not _meets(evaluator, needed, first, second, known):
            raise UndecidedError(f"the table of `{member}` is not seen to fit its class")


def need_interpolation(evaluator: Evaluator) -> None:
    if evaluator.tables is not None:
        for key, answers in evaluator.tables.answers.items():
            _check(evaluator, evaluator.tables.members[key], list(answers.values()))
