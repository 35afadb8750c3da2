"""The rule that the answers drawn from a table belong to one function of its class.

The class must declare that it `interpolates`: then they do if each pair of them meets its inequalities. Two answers
from one row lie on one patch. If the class holds the patches, such a pair meets the inequalities, but for a bound on
the slope. That spares a check which balls could not pass, since it is often tight.

A point at which a convex function has the subgradient 0 minimises it. For any other class, a minimiser needs
`interpolates_minimum`.
"""

from __future__ import annotations

import itertools

from lemmata.numerics import TRUE, Answer, Array, Evaluator, UndecidedError, reals
from lemmata.theorems import FunctionClass, Term, class_of, parameters_of, template


def _meets(evaluator: Evaluator, truths: list[Term], values: dict[str, Array]) -> bool:
    inner = Evaluator(evaluator.arithmetic, {}, values, evaluator.budget)
    found = [inner.value(truth) for truth in truths]
    return all(value.fault is None and value.data[0] == TRUE for value in found)


def _differ(left: Answer, right: Answer) -> bool:
    return any(low == high != 0 for low, high in map(reals.signs, (left.x - right.x).flat))


def _holds_patches(own: FunctionClass) -> bool:
    """A patch is a tilted member of the family `linear`, or for a set a single point or the whole space."""
    if own.is_indicator:
        return not own.pairs  # a bound on the diameter, say, leaves out the whole space
    return own.tilts and "linear" in own.families


def _need_one_answer_per_point(own: FunctionClass, answers: list[Answer]) -> None:
    """The inequalities fix the value at a point if the class is convex or smooth, and the vector if it is smooth."""
    if own.is_smooth:
        return
    handed_out = [answer for answer in answers if answer.role == "grad" or not own.is_convex]
    for first, second in itertools.combinations(handed_out, 2):
        if first.row != second.row and not _differ(first, second):
            raise UndecidedError(f"a table may give two {'subgradients' if own.is_convex else 'answers'} at one point")


def _need_minimisers_shown(own: FunctionClass, answers: list[Answer]) -> None:
    if own.is_convex:
        return
    roles = {answer.role for answer in answers}
    if "stationary" in roles:
        raise UndecidedError("no table shows that a point minimises a sum that is not convex")
    if "least" in roles and not own.interpolates_minimum:
        raise UndecidedError("no table shows that a point minimises a function of this class")


def _check(evaluator: Evaluator, member: Term, answers: list[Answer]) -> None:
    own = class_of(member)
    _need_minimisers_shown(own, answers)
    _need_one_answer_per_point(own, answers)
    parameters: dict[str, Array] = {name: evaluator.value(term).data for name, term in parameters_of(member).items()}
    every = [template(text) for text in own.inequalities.values()]
    pointwise = [template(text) for text in own.inequalities.values() if own.is_pointwise(text)]
    at_minimum = every if own.is_convex else [*every, template(own.floor)]
    for first, second in itertools.product(answers, repeat=2):
        if first.row == second.row and _holds_patches(own):
            needed = pointwise if first is second else []
        else:
            needed = at_minimum if second.role == "least" else every
        if needed and not _meets(evaluator, needed, own.oracle.pair(vars(first), vars(second)) | parameters):
            raise UndecidedError(f"the table of `{member}` is not seen to fit its class")


def need_interpolation(evaluator: Evaluator) -> None:
    """Raises UndecidedError unless all that the evaluator took from tables is seen to fit the classes."""
    if evaluator.tables is not None:
        for key, answers in evaluator.tables.answers.items():
            _check(evaluator, evaluator.tables.members[key], list(answers.values()))
