"""Reads from a bound at the step t what its potential may look like: the budget, and the measures of the state."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from flint import fmpq

from lemmata.theorems import Over, Term, apply, class_of, is_apply, is_function, is_indicator, number, substitute

from ...kernel.proofs import Atom, Form, Monomial, RefusalError, normal_form, rational, summed, to_term
from ...records.hints import STEP
from ..core.goal_parts import gap_of, outside_loops
from ..core.scope import ProofScope
from ..tactics.invariants import sequences_of
from .ansatz import Shape
from .candidate_inequalities import queries
from .quadratics import Measure, Quadratic, asks_a_function, need_quadratic
from .readable_terms import times


def _moves(atom: Atom) -> bool:
    """Whether it depends on the step."""
    return STEP.name in atom.term.free


def _is_of_state(measure: Measure) -> bool:
    return any(map(_moves, measure))


def _moving(monomial: Monomial) -> Monomial:
    return tuple(factor for factor in monomial if _moves(factor[0]))


def _product(a: Term, b: Term) -> Term:
    return apply("norm", a) ** 2 if a is b else a @ b


def _length(*vectors: Term) -> int:
    """The power of the step size in the unit of their product, beside that of a value."""
    return 1 - sum(is_apply(vector, "grad") for vector in vectors)


def _unless_near_one(unit: fmpq) -> fmpq:
    """A number close to 1 is more likely a coefficient than a unit."""
    return fmpq(1) if fmpq(1, 8) <= unit <= 8 else unit


def _is_exponential(scope: ProofScope, atom: Atom) -> bool:
    return is_apply(atom.term, "pow", "exp") and atom not in scope.algebra.powers and not atom.kind


def _scaled(scope: ProofScope, gap: Term) -> Term:
    """So that a running sum has the weight 1, or else so that no denominator but a power moves."""
    algebra, quadratic = scope.algebra, need_quadratic(scope.algebra, gap)
    of_sums = [form for m, form in quadratic.items() if m and isinstance(m[0].term, Over) and _moves(m[0])]
    if weight := next((form for form in of_sums if len(form) == 1), None):
        ((monomial, _),) = weight
        factor = normal_form.inverted(monomial)
    else:
        common = normal_form.common_factor(algebra.form(gap), lambda atom: not _is_exponential(scope, atom))
        factor = tuple((atom, -e) for atom, e in _moving(common) if e < 0)
    of_state = next((form for measure, form in quadratic.items() if _is_of_state(measure)), {})
    return to_term(algebra.times(algebra.form(gap), {(factor, ()): 1 / _unit_of(of_state)}))


def _unit_of(form: Form) -> fmpq:
    return _unless_near_one(normal_form.content(form, signed=False))


def _rate(scope: ProofScope, budget: Term) -> Term:
    """The factor by which the budget's first exponential changes in a step."""
    for monomial, _ in scope.form(budget):
        own = ((a, e) for a, e in _moving(monomial) if _is_exponential(scope, a))
        if (power := to_term(normal_form.single(tuple(own)))) is not number(1):
            return scope.algebra.normalised(substitute(power, {STEP.name: STEP + 1}) / power)
    return number(1)


class _State:
    """The vectors that the recurrences carry from step to step, and the measures that can be taken of them."""

    def __init__(self, scope: ProofScope, gap: Term) -> None:
        self.scope, self.statement, self.gap = scope, scope.kernel.statement, need_quadratic(scope.algebra, gap)
        self.sequences = sequences_of(scope, gap)
        starts = {x: self.statement.sequences[x.name].start for x in self.sequences if len(x.shape) == 1}
        self.asked = queries(scope, gap, *(x[STEP + len(own)] for x, own in starts.items()))
        self.vectors = [x[STEP + lag if lag else STEP] for x, own in starts.items() for lag in range(len(own))]
        self.points = self._points({x: own[0] for x, own in starts.items()}) or self.vectors[:1]
        self.anchor = self._anchor([scope.root.normalised(own[0]) for own in starts.values()])

    def _points(self, firsts: dict[Term, Term]) -> list[Term]:
        """A momentum starts at 0 or at a gradient. It is a point only if a function is queried at it."""
        visited = [term.parts[1] for term in self.asked if term.parts[1:]]
        of_points = [x for x, first in firsts.items() if self.scope.root.form(first) and not asks_a_function(first)]
        return [x for x in self.vectors if x.parts[0] in of_points or x in visited]

    def _anchor(self, starts: list[Term]) -> Term:
        """The point that the others are measured from."""
        statement, names = self.statement, {*self.statement.declared, *self.statement.sizes}
        reached = statement.reach(statement.then, *statement.given)
        named = [x if x.op == "argmin" else x.parts[1] for x in reached if is_apply(x, "argmin", "value")]
        closed = [x for x in named if x.free <= names and not sequences_of(self.scope, x)]
        vectors = [atom for measure in self.gap if len(measure) == 2 for atom in measure]
        fixed = [atom.term for atom in vectors if not _moves(atom)]
        options = [*map(self.scope.root.normalised, closed), *fixed, *starts]
        if not options:
            raise RefusalError("there is no point to measure from")
        return min(options, key=lambda x: (not is_apply(x, "argmin"), x in starts))

    def _at_rest(self, measure: Measure) -> Term:
        """What it comes to where the state has arrived at the anchor."""
        if not measure:
            return number(1)
        terms = [atom.term for atom in measure]
        if not _is_of_state(measure) or isinstance(terms[0], Over):
            return _product(*terms) if len(terms) == 2 else terms[0]
        if len(terms) == 1:
            return terms[0].parts[0](self.anchor) if is_apply(terms[0], "value") else number(0)
        ends = [self.anchor if x in self.points or is_apply(x, "prox", "proj") else x for x in terms]
        return number(0) if any(STEP.name in end.free for end in ends) else _product(*ends)

    def _centred(self, quadratic: Quadratic) -> Term:
        """In differences from the anchor, which come to the same if the claim has no origin."""

        def written(measure: Measure) -> Term:
            if len(measure) < 2:
                return self._at_rest(measure)
            return _product(*(a.term if is_apply(a.term, "grad") else a.term - self.anchor for a in measure))

        kept = {m: form for m, form in quadratic.items() if all(a.term is not self.anchor for a in m)}
        return summed([times(to_term(form), written(m)) for m, form in kept.items()])

    def budget(self) -> Term:
        """The gap where the state has arrived at the anchor."""
        algebra = self.scope.algebra
        whole = algebra.normalised(summed([to_term(form) * self._at_rest(m) for m, form in self.gap.items()]))
        centred = self._centred(need_quadratic(algebra, whole))
        return centred if algebra.form(centred) == algebra.form(whole) else whole

    def _differences(self) -> list[Term]:
        """The state's vectors, with the first point measured from the anchor and the others from the first."""
        found = []
        for x in self.vectors:
            if x not in self.points:
                found.append(x)
            else:
                found.append(x - (self.anchor if x is self.points[0] else self.points[0]))
        return found

    def _gradients(self, functions: list[Term], valued: list[Term]) -> list[Term]:
        smooth = [f for f in functions if class_of(f).is_smooth]
        gradients = [apply("grad", f, x) for x in self.points for f in smooth]
        return [g for g in gradients if g in self.asked or g.parts[1] in valued]

    def _length_of_goal(self) -> int:
        """`_length` for the goal's first measure of the state."""
        measure = next(filter(_is_of_state, self.gap), ())
        return _length(*(atom.term for atom in measure)) if len(measure) == 2 else 0

    def _valued_points(self, functions: list[Term]) -> list[Term]:
        """The points of each sequence at which the value of a function is asked for."""
        sequences = [x.parts[0] for x in self.points if any(f(x) in self.asked for f in functions)]
        return [x for x in self.points if x.parts[0] in sequences]

    def measures(self, with_gradients: bool) -> list[Term]:
        """Values above the anchor's, inner products of the state's vectors, and a constant."""
        functions: list[Term] = [f for f in self.statement.functions.values() if is_function(f) and not is_indicator(f)]
        functions = [f for f in functions if class_of(f).oracle.value]
        valued = self._valued_points(functions)
        points = valued if valued and not with_gradients else self.points
        lengths = [(f(x) - f(self.anchor), 0) for f in functions for x in points]
        vectors = self._differences()
        if with_gradients:
            vectors += self._gradients(functions, valued)
        pairs = [(x - self.anchor, x - self.anchor) for x in self.points[1:]]
        pairs += itertools.combinations_with_replacement(vectors, 2)
        lengths += [(_product(a, b), _length(a, b)) for a, b in pairs]
        # With L = 1e6 written out, weights are round numbers only in units of the step.
        unit, wanted = self._unit(), self._length_of_goal()
        scaled = [times(rational(unit ** (wanted - length)), measure) for measure, length in lengths]
        return [*scaled, rational(_unit_of(self.gap.get((), {})))]

    def residuals(self, truth: Term) -> list[Term]:
        """The squares of what the goal takes norms of, where that is more than a point or a gradient."""
        norms = (node for node in outside_loops(truth) if is_apply(node, "norm") and STEP.name in node.free)
        return [own**2 for own in norms if any(is_apply(q, "prox", "proj") for q in queries(self.scope, own))]

    def _unit(self) -> fmpq:
        """The number in the step size."""
        algebra = self.scope.algebra
        steps = [algebra.form(term.parts[2]) for term in self.asked if is_apply(term, "prox") and term.parts[2:]]
        updates = [x.parts[0][x.parts[1] + 1] for x in self.points]
        queried = [query.parts[1] for query in self.asked if query.parts[1:]]
        for term in updates + queried:
            steps.append({part: c for part, c in algebra.form(term).items() if is_apply(part[1][-1][0].term, "grad")})
        first = next(filter(None, steps), None)
        return fmpq(1) if first is None else _unless_near_one(max(map(abs, first.values())))

    def clocks(self, is_geometric: bool) -> list[Term]:
        """Weights that move with the step. A geometric rate mostly comes of a potential that stays the same."""
        scalars = [x[STEP] for x in self.sequences if not x.shape and not self.statement.depends_on(x)]
        weights = [form for measure, form in self.gap.items() if not is_geometric or _is_of_state(measure)]
        seen = [to_term(normal_form.single(_moving(monomial))) for form in weights for monomial, _ in form]
        if scalars:
            # Such a sequence stands in for t, and with both, floats fit many combinations that are no potential.
            seen = [clock for clock in seen if sequences_of(self.scope, clock) or clock.free != STEP.free]
        found: list[Term] = [number(1)]
        if not is_geometric:
            linear = scalars or [STEP]
            found += [*linear, *(x**2 for x in linear)]
        return list(dict.fromkeys(found + seen))


def shapes(scope: ProofScope, truth: Term) -> Iterator[Shape]:
    """Without the gradients in the state, and then with them."""
    gap = _scaled(scope, gap_of(truth)[0])
    state = _State(scope, gap)
    budget = state.budget()
    plain, rich = ([*state.residuals(truth), *state.measures(with_gradients)] for with_gradients in (False, True))
    rate = _rate(scope, budget)
    for measures in [plain] if plain == rich else [plain, rich]:
        yield Shape(gap, budget, rate, measures, state.clocks(rate is not number(1)))
