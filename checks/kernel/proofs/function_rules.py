"""What holds of a function by its class, of a point that minimises something, and of the terms of an input."""

from __future__ import annotations

from collections.abc import Callable

from lemmata.theorems import (
    Over,
    Term,
    Variable,
    apply,
    bare,
    class_of,
    distributed,
    is_apply,
    is_function,
    is_indicator,
    is_sum,
    item_membership,
    members,
    number,
    stated,
    stated_at,
    substitute,
)

from .refusals import RefusalError
from .step_check import Check
from .syntax import over

OPTIMAL = ("argmin", "prox", "proj")


def _member(f: Term) -> Term:
    if not is_function(f) or is_sum(f):
        raise RefusalError(f"`{f}` is not one function")
    return bare(f)


def of_class(f: Term, name: str, x: Term, y: Term) -> Term:
    """One of the inequalities that the class is declared by, at two points."""
    if name not in (texts := class_of(_member(f)).inequalities):
        raise RefusalError(f"`{name}` does not hold of `{f}`")
    return stated_at(bare(f), texts[name], x, y)


def _rise(f: Term, p: Term, x: Term) -> Term:
    """An upper bound on g @ (x - p) for every subgradient g at p, of a function that is smooth or convex."""
    own = class_of(f)
    if own.is_indicator:
        return f(x)  # 0, and defined only on the set
    if own.is_smooth:
        return apply("grad", f, p) @ (x - p)
    if own.strong_convexity:
        return stated_at(f, f"fx - fy - {own.strong_convexity}/2*norm(x - y)**2", x, p)
    return f(x) - f(p)


def of_optimum(p: Term) -> dict[str, Callable[[Term], Term]]:
    """Truths about a minimiser or a proximal point p of a sum F, and any other point x, by name.

    No weight is negative, and all members but one are finite. If each is smooth or convex, then some subgradients of
    theirs at p add up to 0 for argmin(F), and to (v - p)/h for prox(F, v, h). Otherwise only F(p) <= F(x) is known.
    """
    if not is_apply(point := bare(p), *OPTIMAL):
        raise RefusalError(f"`{p}` is not a minimiser")
    F, is_least = point.parts[0], point.op == "argmin"
    summands = members(F)
    minimality: dict[str, Callable[[Term], Term]] = {"minimality": lambda x: F(p) <= F(x)} if is_least else {}
    if not all(class_of(f).has_subgradients for f in summands):
        return minimality

    subgradient = _subgradient(p)

    def optimality(x: Term) -> Term:
        return distributed(F, lambda f: _rise(f, p, x)) >= (0 if is_least else subgradient @ (x - p))

    found = {"optimality": optimality, **minimality}
    if sets := [f for f in summands if is_indicator(f)]:
        found["membership"] = lambda x: apply("member", p, sets[0])
    elif all(class_of(f).is_smooth for f in summands):
        found["stationarity"] = lambda x: apply("eq", apply("grad", F, p), subgradient)
    if is_sum(F):
        return found
    only, own = summands[0], class_of(summands[0])
    if own.slope:
        found["the bounded slope"] = lambda x: subgradient @ subgradient <= stated(only, own.slope) ** 2
    if is_least and not own.is_convex:
        found["the descent to the minimum"] = lambda x: stated_at(only, own.floor, x, p)
    return found


def _subgradient(p: Term) -> Term:
    """The subgradient of the sum that shows p to be optimal."""
    match bare(p).parts:
        case (_, v, h):
            return (v - p) / h
        case (_, v):
            return v - p
    return apply("zeros", *p.shape)


def _valued(check: Check, truth: Term) -> list[Term]:
    for term in (*check.step.terms.values(), truth):
        check.need_value(term)
    return [truth]


def by_class(check: Check) -> list[Term]:
    """The inequalities hold for every subgradient, and so for the one that `grad` chooses."""
    return _valued(check, of_class(check.term("f"), check.step.name, check.term("x"), check.term("y")))


def by_optimum(check: Check) -> list[Term]:
    p = check.term("of")
    if check.step.name not in (truths := of_optimum(p)):
        raise RefusalError(f"`{check.step.name}` does not hold of `{p}`")
    return _valued(check, truths[check.step.name](check.step.terms.get("x", p)))


def by_sort(check: Check) -> list[Term]:
    """Each term of an input is of the input's sort."""
    if not is_apply(item := bare(check.term("of")), "input") or is_function(item):
        raise RefusalError(f"`{item}` is not a term of an input of numbers or arrays")
    check.need_value(item)
    return item_membership(item)


def of_mean(f: Term, index: Variable, length: Term, weight: Term, point: Term) -> Term:
    """Jensen's inequality: W*f(Σw*x/W) <= Σw*f(x), with W = Σw. For a set, the mean Σw*x/W lies in it."""
    whole = over("sum", index, length, weight)
    mean = over("sum", index, length, weight * point) / whole
    if is_indicator(f):
        return apply("member", mean, f)
    return apply("le", whole * f(mean), over("sum", index, length, weight * f(point)))


def by_jensen(check: Check) -> list[Term]:
    """At a mean of points, a convex function is at most the mean of its values. A convex set holds such a mean."""
    f, sums = _member(check.term("f")), [bare(check.term(name)) for name in ("weights", "points")]
    if len(loops := [loop for loop in sums if isinstance(loop, Over) and loop.start is number(0)]) < 2:
        raise RefusalError("the weights and the points are given as sums from 0")
    weights, points = loops
    if not class_of(f).is_convex or weights.stop is not points.stop or weights.body.shape:
        raise RefusalError("Jensen's inequality needs a convex function, and one number for each point")
    index = check.root.context.index(f.free | weights.free | points.free)
    weight, point = (substitute(loop.body, {loop.index.name: index}) for loop in loops)
    check.need(over("all", index, points.stop, weight >= 0))
    check.need_value(over("sum", index, points.stop, f(point)))
    return _valued(check, of_mean(f, index, points.stop, weight, point))


def by_betweenness(check: Check) -> list[Term]:
    """A convex set holds the segment between two of its points."""
    x, y, share = (check.term(name) for name in ("x", "y", "share"))
    if share.shape or not is_apply(claim := bare(check.step.claim), "member"):
        raise RefusalError("the rule needs a claim about a set, and a number for the share of the way")
    for need in (claim.with_parts((x, claim.parts[1])), claim.with_parts((y, claim.parts[1])), share >= 0, share <= 1):
        check.need(need)
    check.need(apply("eq", claim.parts[0], x + share * (y - x)))
    return _valued(check, claim)
