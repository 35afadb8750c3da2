"""Evaluates a statement with its numbers fixed and its vectors and functions unknown.

Each result equals its term at every instance, for some values of the unknowns that meet the classes' inequalities.
A term that may have no value is refused. So is anything that reads an entry or the dimension.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from flint import fmpq

from lemmata.numerics import TRUE as HOLDS
from lemmata.numerics import (
    UNDECIDED,
    Budget,
    Evaluator,
    Exact,
    Real,
    Run,
    Scope,
    Steps,
    distribution_of,
    leaves,
    reals,
    weighted_sum,
)
from lemmata.theorems import (
    COMPARISONS,
    MAX_STEPS,
    RING,
    Apply,
    ExactValue,
    Kind,
    Over,
    Sequence,
    Statement,
    Term,
    Variable,
    bare,
    class_of,
    declared,
    is_apply,
    is_indicator,
    is_sum,
    number,
    parameters_of,
    spread,
    substitute,
    weighted,
)

from . import points
from .constraints import FALSE, OPPOSITES, TRUE, Cases, both, compared, either, positive, saying
from .irrational_names import irrational
from .measures import Extreme, NotLinearError, Vector, as_measure, is_known, operation, root, scaled, total
from .points import Function, Unknowns, Weighted

ARITHMETIC = Exact(512)
MOST_VECTORS = 400
_NODE_WORK, _MEMBER_WORK = 5000, 30_000


class Lowering:
    """Use it inside `ARITHMETIC.active()`. `values` fixes some numbers, each perhaps in terms of those before."""

    def __init__(self, statement: Statement, values: Mapping[str, ExactValue], budget: Budget) -> None:
        self.statement, self.fixed, self.unknowns = statement, values, Unknowns()
        self.evaluator = Evaluator(ARITHMETIC, statement.sequences, {}, budget)
        if self.evaluator.bind(values) is not None:
            raise NotLinearError("a fixed number has no value")
        self.functions: dict[tuple[str, int], Function] = {}
        self.variables: dict[tuple[str, int], Any] = {}  # by name, and step of an input
        self.radicands: list[Any] = []
        self._open = (statement.universals.keys() | statement.abstract.keys()) - values.keys()
        self._needs = cache(self._list_needs)
        self._run: Run | None = None
        self._known: dict[object, Any] = {}
        self._irrationals: dict[object, int] = {}
        self._steps = Steps(self.evaluator.root)

    def _list_needs(self, term: Term) -> frozenset[str]:
        """The variables that a term depends on and that are not fixed."""
        if isinstance(term, Sequence):
            return self.statement.depends_on(term) & self._open
        needs = frozenset[str]().union(*map(self._needs, term.parts))
        if isinstance(term, Variable) and term.sort != "index" and term.name in self._open:
            return needs | {term.name}
        return needs

    def _plain(self, term: Term, scope: Scope) -> Any:
        """A number or a truth that depends on no unknown."""
        value = self.evaluator.value(term, scope)
        if value.fault is not None or value.data.size != 1 or term.shape:
            raise NotLinearError(f"`{term}` is not a known number")
        return value.data[0]

    def _draws(self, term: Term) -> Run | None:
        """The run, if the term depends on it. Otherwise all runs share its value."""
        return None if self._needs(term).isdisjoint(self.statement.random) else self._run

    def value(self, term: Term, scope: Scope) -> Any:
        """A known number, a `Vector`, a `Measure` or an `Extreme`."""
        term = bare(term)
        if term.type.kind not in (Kind.REAL, Kind.INTEGER) or len(term.shape) > 1:
            raise NotLinearError(f"`{term}` is neither a number nor a vector")
        if not self._needs(term) and not term.shape:
            return self._plain(term, scope)
        scope, key = scope.home(term.free), (self._draws(term), term)
        if key not in scope.memory:
            found = self._compute(term, scope)
            scope.memory[key] = reals.tidy(found) if is_known(found) else found
            self.evaluator.budget.spend(10_000 + 300 * self.unknowns.vectors)
            if self.unknowns.vectors > MOST_VECTORS:
                raise NotLinearError(f"there are more than {MOST_VECTORS} unknown vectors")
        return self._walked(scope.memory[key])

    def _walked(self, value: Any) -> Any:
        """Each use of a min or a max goes through all of it."""
        if isinstance(value, Extreme):
            self.evaluator.budget.spend(_NODE_WORK * value.nodes)
        return value

    def _total(self, items: list[Any], term: Term) -> Any:
        return total(items, Vector({}) if term.shape else reals.ZERO, self._walked)

    def _number(self, term: Term, scope: Scope) -> Real:
        if not is_known(value := self.value(term, scope)):
            raise NotLinearError(f"`{term}` is not a known number")
        return value

    def _integer(self, term: Term, scope: Scope, least: int = -MAX_STEPS) -> int:
        value = self._number(term, scope)
        if not isinstance(value, fmpq) or value.q != 1 or not least <= value <= MAX_STEPS:
            raise NotLinearError(f"`{term}` is not a usable index")
        return int(value.p)

    def _range(self, term: Over, scope: Scope) -> Iterator[Scope]:
        for j in range(self._integer(term.start, scope), self._integer(term.stop, scope)):
            self.evaluator.budget.spend(2000)  # the body may be remembered, and then costs nothing
            yield Scope(scope, term.index.name, j)

    def _formal(self, term: Term, scope: Scope) -> Any:
        """A known number as a rational function of irrational ones, which are named by what they are."""
        term, value = bare(term), self._number(term, scope)
        if isinstance(value, fmpq):
            return value
        if is_apply(term, *RING, "div"):
            operands = [self._formal(part, scope) for part in term.parts]
            return operands[0] * reals.reciprocal(operands[1]) if term.op == "div" else RING[term.op](*operands)
        if is_apply(term, "step"):
            name: object = self._draws(term), term.parts[0], self._integer(term.parts[1], scope)
        else:
            name = self._draws(term), term, scope.home(term.free)
        return irrational(self._irrationals.setdefault(name, len(self._irrationals)))

    def _unknown(self, x: Variable, k: int, term: Term) -> Any:
        """The variable x, which is a point if it is a vector; or term k of the input x, which is a direction."""
        if (x.name, k) not in self.variables:
            if term.type.kind is Kind.INTEGER and x.name in self.statement.sizes:
                raise NotLinearError("the claim reads the dimension")
            if not term.shape:
                self.variables[x.name, k] = self.unknowns.number()
            elif term is x:
                self.variables[x.name, k] = self.unknowns.point()
            else:
                self.variables[x.name, k] = self.unknowns.direction()
        return self.variables[x.name, k]

    def _term_of(self, x: Term, k: int) -> Any:
        """Terms are filled in order. None stands for one that is being computed, or that turned out to have no form."""
        recurrence = self.statement.sequences[x.name]
        terms = self._known.setdefault((self._draws(x), x.name), [])
        if terms and terms[-1] is None and k >= len(terms) - 1:
            raise NotLinearError(f"`{x}` may need itself")
        while len(terms) <= k:
            definition, scope = self._steps.definition(recurrence, len(terms))
            terms.append(None)
            terms[-1] = self.value(definition, scope)
        return terms[k]

    def _input(self, term: Apply, scope: Scope) -> Any:
        """A term of an input sequence, which is unknown, or a draw, which the run decides."""
        x, k = declared(term), self._integer(term.parts[1], scope, 0)
        if x.name not in self.statement.random:
            return self._unknown(x, k, term)
        assert self._run is not None
        # A sort is read outside every scope, where t is not the step.
        parameters = [self._integer(part, self.evaluator.root) for part in x.parts]
        distribution = distribution_of(x, parameters)
        if distribution.count < 1:
            raise NotLinearError(f"`{x.parts[0]}` is not a usable index")
        return fmpq(self._run.draw((x.name, k), distribution))

    def _expectation(self, body: Term, scope: Scope) -> Any:
        def in_run(run: Run) -> Any:
            outer, self._run = self._run, run
            try:
                return self.value(body, scope)
            finally:
                self._run = outer

        return weighted_sum(leaves(in_run), scaled, lambda shares: self._total(list(shares), body))

    def _compute(self, term: Term, scope: Scope) -> Any:
        if isinstance(term, Variable):
            return self._unknown(term, 0, term)
        if isinstance(term, Over):
            items = [self.value(term.body, inner) for inner in self._range(term, scope)]
            if term.op == "sum" and (items or not term.shape):
                return self._total(items, term)
            if term.op in ("min", "max") and items and not term.shape:
                return Extreme(term.op == "max", tuple(items))
            raise NotLinearError(f"`{term}` is not linear")
        assert isinstance(term, Apply)
        return self._applied(term, scope)

    def _applied(self, term: Apply, scope: Scope) -> Any:
        parts = term.parts
        match term.op:
            case "step":
                return self._term_of(bare(parts[0]), self._integer(parts[1], scope, 0))
            case "input":
                return self._input(term, scope)
            case "E":
                return self._expectation(parts[0], scope)
            case "value" | "grad" | "argmin" | "prox" | "proj":
                return self._query(term, scope)
            case "zeros" if any(parts[0] in x.shape for x in self.statement.declared.values()):
                return Vector({})
            case "transpose":
                return self.value(parts[0], scope)
            case "if" if (test := self.truth(parts[0], scope)) in (TRUE, FALSE):
                if len(parts[1].shape) == len(parts[2].shape):
                    return self.value(parts[1 if test else 2], scope)
            case "min" | "max" if parts[1:] and not term.shape:
                return Extreme(term.op == "max", tuple(self.value(part, scope) for part in parts))
            case "sqrt":
                self.radicands.append(square := as_measure(self.value(parts[0], scope)))
                return root(square)
        if not 0 < len(parts) <= 2:
            raise NotLinearError(f"`{term}` is not linear")
        operands = [self.value(part, scope) for part in parts]
        return operation(term.op, *operands, formal=lambda place: self._formal(parts[place], scope))

    def _function(self, member: Term, key: tuple[str, int]) -> Function:
        if key[1] < 0:
            raise NotLinearError(f"`{member}` has a negative index")
        if key not in self.functions:
            parameters = {name: self._number(p, self.evaluator.root) for name, p in parameters_of(member).items()}
            name = f"{key[0]}[{key[1]}]" if is_apply(member, "input") else key[0]
            self.functions[key] = Function(name, class_of(member), is_indicator(member), parameters, self.unknowns)
        return self.functions[key]

    def _sum(self, F: Term, scope: Scope) -> Weighted:
        """The members of a sum of functions whose weights are not 0, in one order however it is written."""

        def integer(j: Term) -> int:
            self.evaluator.budget.spend(_MEMBER_WORK)  # an inner sum may be empty, and then has no member to pay for it
            return self._integer(j, scope)

        weights: dict[tuple[str, int], Real] = {}
        for member, key, weight in weighted(F, integer, lambda w: self._number(w, scope)):
            self.evaluator.budget.spend(_MEMBER_WORK if is_sum(F) else 0)
            self._function(member, key)
            weights[key] = weights.get(key, reals.ZERO) + self._number(weight, scope)
        found = [(self.functions[key], weight) for key, weight in sorted(weights.items()) if reals.sign(weight)]
        if not found:
            raise NotLinearError(f"`{F}` is 0")
        return found

    def _name(self, term: Term, scope: Scope) -> points.Name:
        return cache(lambda: str(substitute(term, {name: number(j) for name, j in scope.indices().items()})))

    def _query(self, term: Apply, scope: Scope) -> Any:
        F, *rest = term.parts
        if term.op in ("value", "grad") and is_sum(F):
            self.value(rest[0], scope)  # the point needs a value even if the sum is empty
            return self.value(spread(term), scope)
        functions = self._sum(F, scope)
        x = self.value(rest[0], scope) if rest else Vector({})
        if term.op in ("value", "grad"):
            f, name = functions[0][0], self._name(rest[0], scope)
            return f.value(x, name) if term.op == "value" else f.tilted(f.gradient(x, name).g)
        h = self._number(rest[1], scope) if len(rest) > 1 else reals.ONE
        if reals.sign(h) <= 0:
            raise NotLinearError(f"`{term}` has no value")
        return self._optimum(term, functions, x, h, scope)

    def _optimum(self, term: Apply, functions: Weighted, x: Vector, h: Real, scope: Scope) -> Any:
        """A minimiser or a proximal point. Two queries share one if their data are seen to be equal."""
        key = object()
        if isinstance(h, fmpq) and all(isinstance(weight, fmpq) for _, weight in functions):
            key = (term.op == "argmin", x.key(), h, *((f.name, weight) for f, weight in functions))
        if key not in self._known:
            name = self._name(term, scope)
            if term.op == "argmin":
                self._known[key] = points.minimiser(functions, self.unknowns, name)
            else:
                self._known[key] = points.proximal(functions, x, h, self.unknowns, name)
        return self._known[key]

    def _indicator(self, C: Term, scope: Scope) -> Function:
        return self._sum(C, scope)[0][0]

    def place(self, hypothesis: Term) -> None:
        """Takes note of `x in C`, which is true."""
        (x, C), scope = hypothesis.parts, self.evaluator.root
        self._indicator(C, scope).add(self.value(x, scope), Vector({}), "member", self._name(x, scope))

    def truth(self, term: Term, scope: Scope, holds: bool = True) -> Cases:
        """The cases in which a condition is true, or else false."""
        term = bare(term)
        if not self._needs(term):
            known = self._plain(term, scope)
            if known == UNDECIDED:
                raise NotLinearError(f"`{term}` is too close to call")
            return TRUE if (known == HOLDS) == holds else FALSE
        # By De Morgan's laws, a conjunction fails as a disjunction holds.
        conjunction, disjunction = (both, either) if holds else (either, both)
        if isinstance(term, Over):
            items = (self.truth(term.body, inner, holds) for inner in self._range(term, scope))
            return conjunction(items) if term.op == "all" else disjunction(items)
        if is_apply(term, "and", "or"):
            parts = (self.truth(part, scope, holds) for part in term.parts)
            return conjunction(parts) if term.op == "and" else disjunction(parts)
        if is_apply(term, "not"):
            return self.truth(term.parts[0], scope, not holds)
        if is_apply(term, "member") and self._indicator(term.parts[1], scope).at(self.value(term.parts[0], scope)):
            return TRUE if holds else FALSE
        if not is_apply(term, *COMPARISONS):
            raise NotLinearError(f"`{term}` is not a comparison")
        cases = compared(term.op if holds else OPPOSITES[term.op], *(self.value(side, scope) for side in term.parts))
        return saying(cases, self._name(term if holds else ~term, scope)())

    def failures(self, term: Term) -> Cases:
        """The cases in which a conclusion is false, or a root in it has no value."""
        cases = self.truth(term, self.evaluator.root, holds=False)
        negative = (positive(scaled(square, -reals.ONE), True) for square in self.radicands)
        return cases + saying(either(negative), "a number under a root is negative")
