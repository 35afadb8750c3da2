"""Takes a multiple of a known fact away from a goal. That is how an induction hypothesis is mostly used."""

from __future__ import annotations

from collections.abc import Iterator

from lemmata.theorems import Over, Term, apply, bare, is_apply, number

from ...kernel.proofs import Fact, Form, factorised, normal_form, reciprocal, to_term
from ..core.goal_parts import by_power, compared, gap_of, is_power, relation
from ..core.scope import ProofScope


def _repeated(powers: list[tuple[Form, int]]) -> list[Form]:
    return [factor for factor, exponent in powers for _ in range(exponent)]


def _without(factors: list[Form], divisors: list[Form]) -> list[Form] | None:
    """The factors that are left, if each divisor is among them."""
    left = list(factors)
    for divisor in divisors:
        if divisor not in left:
            return None
        left.remove(divisor)
    return left


def _quotient(scope: ProofScope, top: Form, below: Form) -> Term:
    """In lowest terms, if that leaves no denominator."""
    algebra = scope.algebra
    (numerator, under), (denominator, over) = algebra.cleared(top), algebra.cleared(below)
    if len(numerator) > 1 and len(denominator) > 1:
        (a, ours), (b, theirs) = factorised(algebra, numerator), factorised(algebra, denominator)
        if (left := _without(_repeated(ours), _repeated(theirs))) is not None:
            monomial = normal_form.merged(over, normal_form.inverted(under))
            return to_term(algebra.product({(monomial, ()): a / b}, *left))
    return to_term(algebra.times(top, reciprocal(algebra, below)))


def _multiples(scope: ProofScope, goal: Form, known: Form, assumed: bool) -> Iterator[Term]:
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


def _usable(scope: ProofScope) -> Iterator[tuple[Fact, Term, bool]]:
    """The comparisons in hand, induction hypotheses first and then the latest, each with its gap and strictness."""
    for fact in dict.fromkeys((*scope.hypothesis[::-1], *scope.facts[::-1])):
        if fact.step.rule == "law" or ("eliminated", fact) in scope.done:
            continue
        if (stated := relation(fact.claim)) and len(scope.form(stated[0])) >= 2:
            yield fact, *stated


def by_elimination(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """gap >= 0 follows from known >= 0, m >= 0 and gap - m*known >= 0. If known == 0, m may have any sign."""
    gap, strict = gap_of(goal)
    tried: set[Term] = set()
    for fact, known, known_strict in _usable(scope):
        is_equation, assumed = is_apply(bare(fact.claim), "eq"), fact in scope.hypothesis
        for multiple in _multiples(scope, scope.form(gap), scope.form(known), assumed):
            rest = compared(scope.form(gap - multiple * known), strict and not known_strict)
            if is_apply(bare(goal), "eq"):
                rest = apply("eq", *rest.parts)
            inner = scope.child()
            inner.done.add(("eliminated", fact))
            if rest in tried or len(tried) > 2 or inner.is_refuted(rest):
                continue
            with scope.session.share(0.7):
                if not inner.valued(multiple, 0) or not (is_equation or inner.have(multiple >= 0, 1)):
                    continue
                tried.add(rest)
                if inner.have(rest, depth if assumed else depth - 1):
                    whole = rest.parts[1] - rest.parts[0] + multiple * known
                    return inner.step("identity", goal, terms={"gap": whole}) or inner.show(goal, 0)
    return None
