"""Takes a multiple of a known fact away from a goal. That is how an induction hypothesis is mostly used."""

from __future__ import annotations

from collections.abc import Iterator

from lemmata.theorems import Over, Term, apply, bare, is_apply, number

from ...kernel.proofs import Fact, Form, normal_form, scalars, spell
from ..core.goal_parts import by_power, compared, gap_of, is_power, relation
from ..core.scope import Scope


def _quotient(scope: Scope, top: Form, below: Form) -> Term:
    """In lowest terms, if that leaves no denominator."""
    algebra = scope.algebra
    (numerator, under), (denominator, over) = algebra.cleared(top), algebra.cleared(below)
    if len(numerator) > 1 and len(denominator) > 1:
        (a, ours), (b, theirs) = scalars.factors(algebra, numerator), scalars.factors(algebra, denominator)
        left = [factor for factor, exponent in ours for _ in range(exponent)]
        wanted = [factor for factor, exponent in theirs for _ in range(exponent)]
        if all(factor in left and not left.remove(factor) for factor in wanted):  # type: ignore[func-returns-value]
            return spell(algebra.product({(normal_form.merged(over, normal_form.inverted(under)), ()): a / b}, *left))
    return spell(algebra.times(top, scalars.reciprocal(algebra, below)))


def _multiples(scope: Scope, goal: Form, known: Form, assumed: bool) -> Iterator[Term]:
    """Those that remove an atom from the goal: a sum or a power first, since little else is known of them."""
    atoms = [
        a
        for a in normal_form.scalars_in(known)
        if a.word or isinstance(a.term, Over) or is_apply(a.term, "pow", "norm", "log", "step")
    ]
    atoms.sort(key=lambda atom: not (isinstance(atom.term, Over) or is_power(scope.algebra, atom)))
    for atom in atoms[:2]:
        ours, theirs = by_power(goal, atom), by_power(known, atom)
        if (power := max(theirs)) > 0 and ours.keys() - {0} == {power} == theirs.keys() - {0}:
            yield _quotient(scope, ours[power], theirs[power])
    if assumed and any(atom in normal_form.scalars_in(goal) for atom in normal_form.scalars_in(known)):
        yield number(1)


def by_elimination(scope: Scope, goal: Term, depth: int) -> Fact | None:
    gap, strict = gap_of(goal)
    tried: set[Term] = set()
    for fact in dict.fromkeys((*scope.hypothesis[::-1], *scope.facts[::-1])):
        stated, equation = relation(fact.claim), is_apply(bare(fact.claim), "eq")
        if (
            not stated
            or fact.step.rule == "law"
            or ("eliminated", fact) in scope.done
            or len(scope.form(stated[0])) < 2
        ):
            continue
        for multiple in _multiples(scope, scope.form(gap), scope.form(stated[0]), fact in scope.hypothesis):
            rest = compared(scope.form(gap - multiple * stated[0]), strict and not stated[1])
            rest = apply("eq", *rest.parts) if is_apply(bare(goal), "eq") else rest
            inner = scope.child()
            inner.done.add(("eliminated", fact))
            if rest in tried or len(tried) > 2 or inner.is_refuted(rest):
                continue
            with scope.session.share(0.7):
                if inner.valued(multiple, 0) and (equation or inner.have(multiple >= 0, 1)):
                    tried.add(rest)
                    if inner.have(rest, depth - (fact not in scope.hypothesis)):
                        whole = rest.parts[1] - rest.parts[0] + multiple * stated[0]
                        return inner.step("identity", goal, terms={"gap": whole}) or inner.show(goal, 0)
    return None
