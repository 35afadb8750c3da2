"""Bounds the best iterate, or the value at an average of iterates, by a mean of values, which telescopes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from lemmata.theorems import Over, Term, apply, bare, is_apply, number, same_shape, substitute, unabbreviated

from ...kernel.proofs import Fact, cases_of, equal, from_zero, of_mean, over, to_term
from ..core.goal_parts import gap_of, outside_loops, replaced
from ..core.scope import ProofScope
from ..tactics.instantiation import as_array
from ..tactics.smt_tactic import by_z3
from .candidate_inequalities import each_member, has_lengths
from .quadratics import asks_a_function
from .readable_terms import times


def _sums(term: Term) -> list[Over]:
    return [node for node in outside_loops(term) if isinstance(node, Over) and node.op == "sum"]


def _item(loop: Over, at: Term) -> Term:
    return substitute(loop.body, {loop.index.name: at})


def _split(body: Term) -> tuple[Term, Term]:
    """A weight and a point."""
    if is_apply(body := bare(body), "mul", "div") and not all(part.shape for part in body.parts):
        (vector,) = (part for part in body.parts if part.shape)
        weight, point = _split(vector)
        return body.with_parts(weight if part is vector else part for part in body.parts), point
    return number(1), body


def _at_average(scope: ProofScope, node: Term) -> Term | None:
    """Makes Jensen's inequality known, and returns its bound."""
    F, average = node.parts
    (loop,) = _sums(average)
    index, length, body = from_zero(scope.root, loop)
    weight, point = _split(body)
    weights, points = (over("sum", index, length, term) for term in (weight, point))
    share = replaced(average, loop, number(1))
    if share.shape or not scope.have(equal(weights, scope.root.normalised(number(1) / share)), 2):
        return None
    for f in each_member(scope, F):
        truth = of_mean(f, index, length, weight, point)
        ready = scope.have(over("all", index, length, weight >= 0), 1) and scope.valued(truth)
        terms: dict[str, Term] = {"f": f, "weights": weights, "points": points}
        if not ready or not scope.add(scope.step("jensen", truth, terms=terms)):
            return None
    bound: Term = share * over("sum", index, length, times(weight, F(point)))
    return bound


def _at_best(scope: ProofScope, least: Over, weighting: Over | None) -> Term | None:
    """Makes it known that the least term is at most a weighted mean, of the squares if it is a norm."""
    index, length, item = from_zero(scope.root, least)
    weight = number(1) if weighting is None else _item(weighting, weighting.start + index)
    squared, m = has_lengths(scope, scope.root.form(item)), scope.session.fresh("i", "natural")
    low, high = (least**2, item**2) if squared else (least, item)
    each = over("all", index, length, low * weight <= times(weight, high))
    (inside, _), there = cases_of(scope.root, each, m)
    inner = scope.child(inside)
    if not inner.valued(there) or not inner.law("above_min", x=as_array(least), i=m):
        return None
    fact = scope.add(scope.step("induction", each, inner.plain(there) or by_z3(inner, there), terms={"index": m}))
    whole, total = (over("sum", index, length, term) for term in (weight, times(weight, high)))
    if not scope.add(scope.step("termwise", low * whole <= total, fact)) or not scope.have(whole > 0, 1):
        return None
    return apply("sqrt", total / whole) if squared else total / whole


def _weightings(goal: Term, least: Over) -> list[Over]:
    """The sums of numbers in the goal's denominators that have as many terms as the minimum."""
    denominators = [node.parts[1] for node in outside_loops(goal) if is_apply(node, "div")]
    sums = [loop for denominator in denominators for loop in _sums(denominator)]
    fitting = [loop for loop in sums if same_shape((loop.stop - loop.start,), (least.stop - least.start,))]
    return [loop for loop in fitting if not asks_a_function(loop)]


def _bounds(scope: ProofScope, goal: Term) -> Iterator[tuple[ProofScope, Term, Term | None]]:
    """Parts of the goal, each with an upper bound if one was found, and the scope in which that is known."""
    for node in outside_loops(goal):
        if is_apply(node, "value") and len(_sums(node.parts[1])) == 1:
            inner = scope.child()
            yield inner, node, _at_average(inner, node)
        elif isinstance(node, Over) and node.op == "min" and not node.shape:
            for weighting in (*_weightings(goal, node), None):
                inner = scope.child()
                yield inner, node, _at_best(inner, node, weighting)
            inner = scope.child()
            if inner.law("above_min", x=as_array(node), i=scope.root.normalised(node.stop - node.start - 1)):
                yield inner, node, _item(node, scope.root.normalised(node.stop - 1))


def by_means(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Proves the goal with a mean in place of a best or an averaged iterate."""
    whole = unabbreviated(goal)
    if not any(isinstance(node, Over) for node in outside_loops(gap_of(whole)[0])):
        return None
    for inner, node, bound in _bounds(scope, whole):
        if bound is not None:
            with scope.session.share(0.7):
                shown = inner.have(replaced(whole, node, bound), depth)
                if shown and (found := inner.plain(goal) or by_z3(inner, goal)):
                    return found
    return None


def _share(scope: ProofScope, part: Term, whole: Term) -> Term | None:
    """The s with part = s·whole if there is one, read off a vector that occurs once in the whole."""
    of_whole, of_part = scope.form(whole), scope.form(part)
    words = [word for _, word in of_whole]
    for (monomial, word), c in of_whole.items():
        if words.count(word) == 1:
            along = to_term({(m, ()): own for (m, w), own in of_part.items() if w == word})
            return scope.algebra.normalised(along / to_term({(monomial, ()): c}))
    return None


def by_mixing(scope: ProofScope, goal: Term) -> Fact | None:
    """A point is in a set if it lies between two that are."""
    x = bare(goal).parts[0]
    inside = [claim.parts[0] for claim in (bare(fact.claim) for fact in scope.facts) if is_apply(claim, "member")]
    for first, second in itertools.combinations(inside[-5:], 2):
        share = _share(scope, x - first, second - first)
        if share is None or not scope.is_trivial(equal(x, first + share * (second - first))):
            continue
        if scope.have((share >= 0) & (share <= 1)):
            return scope.step("between", goal, terms={"x": first, "y": second, "share": share})
    return None
