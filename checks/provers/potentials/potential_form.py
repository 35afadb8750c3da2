"""Reads from a bound at the step t what its potential may look like: the budget, and the measures of the state."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from flint import fmpq

from lemmata.theorems import Over, Term, apply, class_of, is_apply, is_function, is_indicator, number, substitute

from ...engine.hints import STEP
from ...kernel.proofs import Atom, Monomial, RefusalError, normal_form, rational, spell, summed
from ..core.goal_parts import gap_of, outside_loops
from ..core.scope import Scope
from ..tactics.invariants import sequences_of
from .ansatz import Shape
from .candidate_inequalities import queries
from .quadratics import Measure, Quadratic, asks_a_function, need_quadratic
from .readable_terms import times


def _moves(atom: Atom) -> bool:
    return STEP.name in atom.term.free


def _moving(monomial: Monomial) -> Monomial:
    return tuple(factor for factor in monomial if _moves(factor[0]))


def _product(a: Term, b: Term) -> Term:
    return apply("norm", a) ** 2 if a is b else a @ b


def _length(*vectors: Term) -> int:
    """The power of the step size in the unit of their product, beside that of a value."""
    return 1 - sum(is_apply(vector, "grad") for vector in vectors)


def _far(unit: fmpq) -> fmpq:
    return fmpq(1) if fmpq(1, 8) <= unit <= 8 else unit


def _grows(scope: Scope, atom: Atom) -> bool:
    return is_apply(atom.term, "pow", "exp") and atom not in scope.algebra.powers and not atom.kind


def _scaled(scope: Scope, gap: Term) -> Term:
    """So that a running sum has the weight 1, or else so that no denominator but a power moves."""
    algebra, own = scope.algebra, need_quadratic(scope.algebra, gap)
    running = (form for m, form in own.items() if m and isinstance(m[0].term, Over) and _moves(m[0]))
    if weight := next((form for form in running if len(form) == 1), None):
        factor = normal_form.inverted(next(iter(weight))[0])
    else:
        below = _moving(normal_form.common_factor(algebra.form(gap), lambda atom: not _grows(scope, atom)))
        factor = tuple((atom, -e) for atom, e in below if e < 0)
    state = next((form for m, form in own.items() if any(map(_moves, m))), {})
    return spell(algebra.times(algebra.form(gap), {(factor, ()): 1 / _far(normal_form.content(state, signed=False))}))


def _rate(scope: Scope, budget: Term) -> Term:
    for monomial, _ in scope.form(budget):
        own = ((a, e) for a, e in _moving(monomial) if _grows(scope, a))
        if (power := spell(normal_form.single(tuple(own)))) is not number(1):
            return scope.algebra.tidy(substitute(power, {STEP.name: STEP + 1}) / power)
    return number(1)


class _State:
    def __init__(self, scope: Scope, gap: Term) -> None:
        self.scope, self.statement, self.gap = scope, scope.kernel.statement, need_quadratic(scope.algebra, gap)
        self.sequences = sequences_of(scope, gap)
        starts = {x: self.statement.sequences[x.name].start for x in self.sequences if len(x.shape) == 1}
        self.asked = queries(scope, gap, *(x[STEP + len(own)] for x, own in starts.items()))
        visited = [term.parts[1] for term in self.asked if term.parts[1:]]
        self.vectors = [x[STEP + lag if lag else STEP] for x, own in starts.items() for lag in range(len(own))]
        # A momentum starts at 0 or at a gradient, and is not a place.
        placed = [x for x, own in starts.items() if scope.root.form(own[0]) and not asks_a_function(own[0])]
        self.points = [x for x in self.vectors if x.parts[0] in placed or x in visited] or self.vectors[:1]
        self.anchor = self._anchor([scope.root.tidy(own[0]) for own in starts.values()])

    def _anchor(self, starts: list[Term]) -> Term:
        """The point that the others are measured from."""
        statement, names = self.statement, {*self.statement.declared, *self.statement.sizes}
        reached = statement.reach(statement.then, *statement.given)
        points = (x if x.op == "argmin" else x.parts[1] for x in reached if is_apply(x, "argmin", "value"))
        closed = [x for x in points if x.free <= names and not sequences_of(self.scope, x)]
        fixed = [a.term for m in self.gap if m[1:] for a in m if not _moves(a)]
        options = [*map(self.scope.root.tidy, closed), *fixed, *starts]
        if not options:
            raise RefusalError("there is no point to measure from")
        return min(options, key=lambda x: (not is_apply(x, "argmin"), x in starts))

    def _at_rest(self, measure: Measure) -> Term:
        """What it comes to where the state has arrived at the anchor."""
        if not measure or not any(map(_moves, measure)) or isinstance(measure[0].term, Over):
            return _product(*(a.term for a in measure)) if measure[1:] else measure[0].term if measure else number(1)
        if not measure[1:]:
            return measure[0].term.parts[0](self.anchor) if is_apply(measure[0].term, "value") else number(0)
        ends = [self.anchor if a.term in self.points or is_apply(a.term, "prox", "proj") else a.term for a in measure]
        return number(0) if any(STEP.name in end.free for end in ends) else _product(*ends)

    def _centred(self, quadratic: Quadratic) -> Term:
        """In differences from the anchor, which come to the same if the claim has no origin."""

        def written(measure: Measure) -> Term:
            if not measure[1:]:
                return self._at_rest(measure)
            return _product(*(a.term if is_apply(a.term, "grad") else a.term - self.anchor for a in measure))

        kept = {m: form for m, form in quadratic.items() if all(a.term is not self.anchor for a in m)}
        return summed([times(spell(form), written(m)) for m, form in kept.items()])

    def budget(self) -> Term:
        algebra = self.scope.algebra
        whole = algebra.tidy(summed([spell(form) * self._at_rest(m) for m, form in self.gap.items()]))
        centred = self._centred(need_quadratic(algebra, whole))
        return centred if algebra.form(centred) == algebra.form(whole) else whole

    def measures(self, slopes: bool) -> list[Term]:
        functions = [f for f in self.statement.functions.values() if is_function(f) and not is_indicator(f)]
        functions = [f for f in functions if class_of(f).oracle.value]
        read = [x.parts[0] for x in self.points if any(f(x) in self.asked for f in functions)]
        valued = [x for x in self.points if x.parts[0] in read]
        values = [f(x) - f(self.anchor) for f in functions for x in (self.points if slopes or not valued else valued)]
        first, *others = self.points or [self.anchor]
        vectors = [x - self.anchor if x is first else x - first if x in others else x for x in self.vectors]
        slopes_at = (x for x in self.points if slopes)
        gradients = [apply("grad", f, x) for x in slopes_at for f in functions if class_of(f).is_smooth]
        vectors += [g for g in gradients if g in self.asked or g.parts[1] in valued]
        pairs = [*((x - self.anchor,) * 2 for x in others), *itertools.combinations_with_replacement(vectors, 2)]
        lengths = [(value, 0) for value in values] + [(_product(a, b), _length(a, b)) for a, b in pairs]
        # With L = 1e6 written out, weights are round numbers only in units of the step.
        own = next((_length(*(a.term for a in m)) if m[1:] else 0 for m in self.gap if any(map(_moves, m))), 0)
        unit, constant = self._unit(), _far(normal_form.content(self.gap.get((), {}), signed=False))
        return [*(times(rational(unit ** (own - length)), measure) for measure, length in lengths), rational(constant)]

    def residuals(self, truth: Term) -> list[Term]:
        """The squares of what the goal takes norms of, where that is more than a point or a gradient."""
        norms = (node for node in outside_loops(truth) if is_apply(node, "norm") and STEP.name in node.free)
        return [own**2 for own in norms if any(is_apply(q, "prox", "proj") for q in queries(self.scope, own))]

    def _unit(self) -> fmpq:
        """The number in the step size."""
        algebra = self.scope.algebra
        steps = [algebra.form(term.parts[2]) for term in self.asked if is_apply(term, "prox") and term.parts[2:]]
        for term in (
            *(x.parts[0][x.parts[1] + 1] for x in self.points),
            *(q.parts[1] for q in self.asked if q.parts[1:]),
        ):
            steps.append({part: c for part, c in algebra.form(term).items() if is_apply(part[1][-1][0].term, "grad")})
        return _far(next((max(map(abs, form.values())) for form in steps if form), fmpq(1)))

    def clocks(self, is_geometric: bool) -> list[Term]:
        """A geometric rate mostly comes of a potential that stays the same."""
        scalars = [x[STEP] for x in self.sequences if not x.shape and not self.statement.depends_on(x)] or [STEP]
        weights = (form for m, form in self.gap.items() if not is_geometric or any(map(_moves, m)))
        seen = [spell(normal_form.single(_moving(monomial))) for form in weights for monomial, _ in form]
        if scalars != [STEP]:
            # Such a sequence stands in for t, and with both, floats fit many combinations that are no potential.
            seen = [clock for clock in seen if sequences_of(self.scope, clock) or clock.free != STEP.free]
        return list(dict.fromkeys([number(1), *([] if is_geometric else (*scalars, *(x**2 for x in scalars))), *seen]))


def shapes(scope: Scope, truth: Term) -> Iterator[Shape]:
    """Without the gradients in the state, and then with them."""
    state = _State(scope, gap := _scaled(scope, gap_of(truth)[0]))
    budget, lists = state.budget(), [[*state.residuals(truth), *state.measures(slopes)] for slopes in (False, True)]
    rate = _rate(scope, budget)
    for measures in lists if lists[0] != lists[1] else lists[:1]:
        yield Shape(gap, budget, rate, measures, state.clocks(rate is not number(1)))
