"""The inequalities that may bear on a goal about functions. The kernel sees only those that a proof comes to use."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from lemmata.theorems import (
    COMPARISONS,
    FunctionClass,
    Kind,
    Over,
    Term,
    apply,
    bare,
    class_of,
    is_apply,
    is_function,
    is_indicator,
    is_sum,
    item_membership,
    members,
    number,
    substitute,
    unabbreviated,
)

from ...kernel.proofs import (
    NONNEGATIVE,
    OPTIMAL,
    Atom,
    Fact,
    Form,
    normal_form,
    normalised_function,
    of_class,
    of_optimum,
    to_term,
)
from ..core.goal_parts import atoms_of, compared, gap_of, inequality, outside_loops, relation
from ..core.scope import ProofScope
from ..tactics.instantiation import instantiate
from .quadratics import Quadratic, is_tied, parameters, quadratic, split
from .readable_terms import folded, note_steps

_MOST_POINTS = 8
Known = tuple[Term, Callable[[], object], str]  # a truth, the way to make it known, and its grade


@dataclass(frozen=True)
class Offer:
    gap: Term  # it is not negative, or else 0
    quadratic: Quadratic
    take: Callable[[], object]  # makes that known, and says whether it could
    is_equation: bool = False
    grade: str = ""  # `strong` for an inequality of a class that implies those that are `weak`


def queries(scope: ProofScope, *terms: Term) -> list[Term]:
    """What some terms ask of functions once they are written out, outside their sums. Inner ones come first."""
    found: dict[Term, None] = {}
    seen: set[Atom] = set()

    def visit(atom: Atom) -> None:
        if atom not in seen:
            seen.add(atom)
            for letter, _ in atom.word:
                visit(letter)
            if is_apply(atom.term, "value", "grad", *OPTIMAL):
                read(*atom.term.parts[1:])
                found[atom.term] = None
            elif atom.term.shape and atom.kind == "entries":
                read(*(node for node in outside_loops(atom.term.parts[-1]) if node.free <= atom.term.free))

    def read(*terms: Term) -> None:
        for term in terms:
            if is_apply(term := bare(term), "member"):
                read(term.parts[0])
            elif term.type.kind in (Kind.REAL, Kind.INTEGER) and term.shape:
                form = scope.root.form(term)
                for atom in (*normal_form.scalars_in(form), *(letter for _, word in form for letter, _ in word)):
                    visit(atom)
            elif term.type.kind in (Kind.REAL, Kind.INTEGER, Kind.TRUTH):
                for atom in atoms_of(scope.root, term):
                    visit(atom)

    read(*terms)
    return list(found)


def each_member(scope: ProofScope, F: Term) -> Iterator[Term]:
    """Those in a sum over a range are left out, unless it is short."""
    if not is_sum(F := bare(F)):
        yield normalised_function(scope.root, F)
    elif not isinstance(F, Over):
        yield from (f for part in F.parts if is_function(part) for f in each_member(scope, part))
    elif (length := normal_form.as_number(scope.form(F.stop - F.start))) is not None and length <= 3:
        for j in range(int(length)):
            yield from each_member(scope, substitute(F.body, {F.index.name: F.start + j}))


def _take(scope: ProofScope, rule: str, truth: Term, name: str, **terms: Term) -> Fact | None:
    truth, terms = folded(scope, truth), {key: x if key == "of" else folded(scope, x) for key, x in terms.items()}
    ready = all(scope.valued(term) for term in (*terms.values(), truth))
    return scope.add(scope.step(rule, truth, cites=[], modulo=[], name=name, terms=terms)) if ready else None


def settle(scope: ProofScope, *terms: Term) -> None:
    """Adds what is known of each minimiser by itself: its set, and the equation of its gradient."""
    for p in (term for term in queries(scope, *terms) if is_apply(term, *OPTIMAL) and scope.once("optimum", term)):
        for name, truth in of_optimum(p).items():
            if name in ("membership", "stationarity"):
                _take(scope, "optimum", truth(p), name, of=p)


def note_sorts(scope: ProofScope, goal: Term) -> None:
    """Adds what the sort of an input says of each of its arrays in the goal."""
    for item in outside_loops(goal):
        if is_apply(item, "input") and item.shape and not is_function(item) and scope.once("sort", item):
            for truth in item_membership(item):
                _take(scope, "sort", truth, "", of=item)


def _points(scope: ProofScope, asked: list[Term]) -> dict[Term, list[Term]]:
    found: dict[Term, dict[Term, None]] = {}
    for term in asked:
        for f in each_member(scope, term.parts[0]):
            found.setdefault(f, {})[term if is_apply(term, *OPTIMAL) else term.parts[1]] = None
    for claim in (bare(fact.claim) for fact in scope.facts):
        if is_apply(claim, "member"):
            found.setdefault(unabbreviated(claim.parts[1]), {})[scope.root.normalised(claim.parts[0])] = None
    return {f: list(points)[-_MOST_POINTS:] for f, points in found.items()}


def _of_optima(scope: ProofScope, asked: list[Term], points: dict[Term, list[Term]]) -> Iterator[Known]:
    for p in (term for term in asked if is_apply(term, *OPTIMAL)):
        summands, truths = list(each_member(scope, p.parts[0])), of_optimum(p)
        others = dict.fromkeys(x for f in summands or points for x in points[f] if x is not p)
        sets = [f for f in members(p.parts[0]) if is_indicator(f)]
        for name, x in itertools.product(truths, others or [p]):
            truth = truths[name](x)
            if inequality(truth) and all(scope.knows(apply("member", x, C)) for C in sets):
                yield truth, partial(_take, scope, "optimum", truth, name, of=p, x=x), ""


def _grade(own: FunctionClass, name: str) -> str:
    """The inequalities that interpolate a smooth class imply those of its curvature."""
    if not (own.is_smooth and own.interpolates):
        return ""
    return "strong" if name in own.pairs else "weak"


def _of_class(scope: ProofScope, asked: list[Term], f: Term, points: list[Term]) -> Iterator[Known]:
    own = class_of(f)
    for name, x, y in itertools.product(own.inequalities, points, points):
        # A second subgradient at a proximal point would be of no use.
        if own.has_kinks and is_apply(y, *OPTIMAL) and apply("grad", f, y) not in asked:
            continue
        truth = of_class(f, name, x, y)
        yield truth, partial(_take, scope, "class", truth, name, f=f, x=x, y=y), _grade(own, name)


def of_functions(scope: ProofScope, asked: list[Term]) -> Iterator[Known]:
    """Each inequality between the points that are asked about."""
    points = _points(scope, asked)
    yield from _of_optima(scope, asked, points)
    for f, own in points.items():
        if not is_indicator(f):
            yield from _of_class(scope, asked, f, own)


def has_lengths(scope: ProofScope, form: Form) -> bool:
    return any(is_tied(scope.algebra, atom) for atom in normal_form.scalars_in(form))


def _squared(scope: ProofScope, truth: Term) -> tuple[Term, Callable[[], object]] | None:
    """A bound on a norm as one on its square."""
    low, high = compared(scope.form(gap_of(truth)[0]), False).parts
    if has_lengths(scope, scope.form(high**2 - low**2)) or not scope.knowledge.signs(low + high) <= NONNEGATIVE:
        return None
    claim, gap = low**2 <= high**2, (high - low) * (high + low)
    return claim, lambda: scope.valued(claim) and scope.add(scope.step("identity", claim, terms={"gap": gap}))


def _in_hand(scope: ProofScope) -> Iterator[Known]:
    for truth in [fact.claim for fact in scope.facts if relation(fact.claim)]:
        bounds_a_norm = has_lengths(scope, scope.form(gap_of(truth)[0])) and inequality(truth)
        if bounds_a_norm and (squared := _squared(scope, truth)):
            yield *squared, ""
        else:
            yield truth, lambda: True, ""


def _stated(scope: ProofScope) -> list[Term]:
    """The sides of the comparisons in hand, but for those that only follow from them."""
    claims = (bare(fact.claim) for fact in scope.facts if fact.step.rule not in ("optimum", "class"))
    return [side for claim in claims if is_apply(claim, *COMPARISONS) for side in claim.parts]


def offers(scope: ProofScope, about: list[Term], targets: list[Quadratic], without: str | None = None) -> list[Offer]:
    """`about` are the terms whose points count, and `without` is a grade to leave out."""
    algebra, found = scope.algebra, dict[normal_form.Frozen, Offer]()
    asked = queries(scope, *_stated(scope), *about)
    for truth, take, grade in (*_in_hand(scope), *of_functions(scope, asked)):
        if grade == without:
            continue
        form = scope.form(gap := gap_of(truth)[0])
        if (own := quadratic(algebra, gap)) and own.keys() != {()}:
            found.setdefault(frozenset(form.items()), Offer(gap, own, take, is_apply(bare(truth), "eq"), grade))
    listed = list(found.values())
    for atom in parameters(algebra, [*targets, *(offer.quadratic for offer in listed)]):
        if is_tied(algebra, atom) and (equation := _root_equation(scope, atom)):
            listed.append(equation)
    return listed


def _root_equation(scope: ProofScope, root: Atom) -> Offer | None:
    """That q - r**n is 0, for r = q**(1/n). If it can, it also shows r >= sqrt(the constant of q)."""
    degree, form = scope.algebra.powers[root]
    if not (radicand := split(scope.algebra, form)):
        return None
    if () in radicand and scope.once("root", root):
        scope.have(root.term >= apply("sqrt", to_term(radicand[()])))
    constant = normal_form.minus(radicand.get((), {}), normal_form.single(((root, degree),)))
    return Offer(number(0), radicand | {(): constant}, lambda: True, is_equation=True)


def prepare(scope: ProofScope, *terms: Term) -> None:
    """Adds the facts that bear on some terms: instances of quantified ones, and those of their minimisers."""
    note_steps(scope, *terms)
    for term in (*terms, *(part for own in queries(scope, *terms) for part in own.parts[1:2])):
        instantiate(scope, term if not term.shape else term @ term)
    settle(scope, *_stated(scope), *terms)
