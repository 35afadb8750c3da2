"""The rule for expectations: a claim about random runs follows from one, its drift, that has no draws.

Each step may use only the latest terms and its own draws. Those draws are then independent of the terms before them,
so an expectation is that of its mean over them. At a fixed step, that leaves a finite sum. At a step k, let V(k) be the
gap between the sides of a comparison, with the terms at k as unknowns. If it is affine in the expectations that move,
the true gap is the expectation of V(k). So the claim holds

- if V(k) has the right sign whatever those terms are; or
- if the claim holds at a first step, and from there the mean of V(t + 1) is at least rate*V(t), with rate >= 0.

The drift also says that a step has a value from any terms. So every term of every run has one.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping
from functools import partial, reduce

from lemmata.numerics import Distribution, distribution_of, weighted_sum
from lemmata.theorems import (
    ClaimError,
    Number,
    Over,
    Statement,
    Term,
    Variable,
    apply,
    as_column,
    as_term,
    assemble,
    conjuncts,
    declared,
    fresh_index,
    is_apply,
    minimisers,
    number,
    over,
    rewrite,
    step,
    substitute,
    term_reader,
    unabbreviated,
    variable,
    walk,
)

_MOST_DRAWS, _MOST_STEPS, _WRITTEN_OUT = 4, 4, 4


def _refusal(cause: str) -> ClaimError:
    return ClaimError(f"the rule for expectations does not apply: {cause}")


def _need(met: object, cause: str) -> None:
    if not met:
        raise _refusal(cause)


def _offset(index: Term, base: Term | None) -> int | None:
    """The c of an index that is spelt as base + c, or as c if there is no base."""
    if base is None:
        return int(index.value) if isinstance(index, Number) else None
    if index is base:
        return 0
    return _offset(index.parts[1], None) if is_apply(index, "add") and index.parts[0] is base else None


def _plus(base: Term, c: int) -> Term:
    if base is number(0):
        return number(c)
    return base + c if c else base


def _is_surely_positive(size: Term) -> bool:
    if isinstance(size, Number):
        return size.value >= 1
    return isinstance(size, Variable) and size.sort == "size"


def _has_nested_expectation(term: Term) -> bool:
    expectations = (node for node in walk(term) if is_apply(node, "E"))
    return any(is_apply(inner, "E") for node in expectations for inner in walk(*node.parts))


def _has_value(term: Term) -> Term:
    return apply("eq", term, term)


def _few_outcomes(distribution: Distribution[Term]) -> list[Term] | None:
    """The numbers of the outcomes, if there are few enough to write out."""
    count = distribution.count
    if isinstance(count, Number) and 1 <= count.value <= _WRITTEN_OUT:
        return [number(j) for j in range(int(count.value))]
    return None


def _scaled(term: Term, weight: Term | int) -> Term:
    factor = as_term(weight)
    return term if factor is number(1) else factor * term


def _mean(distribution: Distribution[Term], quantity: Callable[[Term], Term]) -> Term:
    """Σⱼ weight(j)·quantity(outcome(j)) / total."""

    def sum_at(*numbers: Term) -> Term:
        weighted = ((distribution.weight(j), quantity(distribution.outcome(j))) for j in numbers)
        return weighted_sum(weighted, _scaled, partial(reduce, Term.__add__))

    few = _few_outcomes(distribution)
    weighted_total = sum_at(*few) if few else over("sum", "j", number(0), distribution.count, sum_at)
    return weighted_total / unabbreviated(distribution.total)


def _surely(distribution: Distribution[Term], condition: Callable[[Term], Term]) -> Term:
    """That the condition holds at every outcome."""

    def at(j: Term) -> Term:
        return condition(distribution.outcome(j))

    if few := _few_outcomes(distribution):
        return reduce(Term.__and__, map(at, few))
    return over("all", "j", number(0), distribution.count, at)


def _with_outcome(term: Term, draw: Variable, outcome: Term) -> Term:
    return substitute(term, {draw.name: outcome})


class _Run:
    """The terms after step `base`, from those at it. Each draw is an index, until a mean or a range binds it."""

    def __init__(self, drift: _Drift, base: Term, state: Mapping[str, Term]) -> None:
        self.drift, self.base = drift, base
        self._terms = {(name, 0): term for name, term in state.items()}
        self._draws: dict[tuple[Variable, int], Variable] = {}

    def read(self, node: Term, c: int) -> Term:
        """What a term of a random sequence, or a draw, is at step base + c."""
        _need(c <= _MOST_STEPS, "it looks too many steps ahead")
        if node.op == "step":
            return as_column(self.term(node.parts[0].name, c))
        return self._draws.setdefault((declared(node), c), fresh_index("j"))

    def term(self, name: str, c: int) -> Term:
        """Term base + c of a sequence. A step may read terms at t and t + 1, and draws at t."""

        def unfolded(node: Term) -> Term:
            if not self.drift.is_read(node):
                return node
            ahead = _offset(node.parts[1], step())
            _need(ahead == 0 or (ahead == 1 and node.op == "step"), f"a step uses `{node}`")
            return self.read(node, c - 1 + (ahead or 0))

        if (name, c) not in self._terms:
            following = rewrite(self.drift.sequences[name].next, unfolded)
            self._terms[name, c] = substitute(following, {"t": _plus(self.base, c - 1)})
        return self._terms[name, c]

    def over_draws(self, bind: Callable[[Distribution[Term], Callable[[Term], Term]], Term], term: Term) -> Term:
        """Binds each draw that a term uses, by `_mean` or `_surely`. They are independent, so one at a time will do."""
        used = [(x, draw) for (x, _), draw in self._draws.items() if draw.name in term.free]
        _need(len(used) <= _MOST_DRAWS, "it has too many draws")
        for x, draw in used:
            term = bind(distribution_of(x, x.parts), partial(_with_outcome, term, draw))
        return term


class _Drift:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        bound = {term.index.name for term in statement.terms if isinstance(term, Over)}
        names = {*statement.universals, *statement.declared, *statement.sequences}
        # Then a name means one thing everywhere, and no range can capture one.
        _need("t" not in names and bound.isdisjoint({"t", *names}), "an index is named like something else")
        _need(statement.random and not statement.exists, "it has no draws, or has an `exists`")
        self._taken = {"t", *names, *bound}
        self.sequences = {name: unabbreviated(r) for name, r in statement.sequences.items()}
        self.random = {name: r for name, r in self.sequences.items() if self.is_random(r)}
        for name, r in self.random.items():
            _need(len(r.start) == 1 and not self.is_random(r.start[0]), f"`{name}` has no one fixed start")
        self.from_start = _Run(self, number(0), {name: r.start[0] for name, r in self.random.items()})
        self.state = {name: self._unknown(name, r.start[0].shape) for name, r in self.random.items()}

    def is_random(self, term: Term) -> bool:
        return not self.statement.depends_on(term).isdisjoint(self.statement.random)

    def is_read(self, node: Term) -> bool:
        """Whether it is a term of a random sequence, or a draw."""
        return is_apply(node, "step", "input") and node.parts[0].name in (*self.random, *self.statement.random)

    def fresh(self, hint: str, sort: str, *sizes: Term) -> Variable:
        name = next(name for count in itertools.count() if (name := hint + "_" * count) not in self._taken)
        self._taken.add(name)
        return variable(name, sort, *sizes)

    def _unknown(self, name: str, shape: tuple[Term, ...]) -> Variable:
        # A variable assumes that its sizes are at least 1.
        _need(all(map(_is_surely_positive, shape)), f"`{name}` may be empty")
        return self.fresh(f"{name}_now", ("real", "vector", "matrix")[len(shape)], *shape)

    def moving(self, term: Term) -> list[Term]:
        """The terms and draws that are not at a fixed step."""
        return [node for node in walk(term) if self.is_read(node) and _offset(node.parts[1], None) is None]

    def is_affine(self, term: Term) -> bool:
        """Whether it is affine in the expectations that move, with coefficients that do not."""
        moves = [part for part in term.parts if self.moving(part)]
        if not moves or is_apply(term, "E"):
            return True
        if is_apply(term, "mul", "matmul"):
            return len(moves) == 1 and self.is_affine(moves[0])
        if is_apply(term, "div"):
            return len(moves) == 1 and moves[0] is term.parts[0] and self.is_affine(moves[0])
        return is_apply(term, "add", "sub", "neg") and all(map(self.is_affine, moves))

    def _mean_from(self, run: _Run, body: Term, base: Term | None, shift: int) -> Term:
        """The mean over the draws of a run, where the index base + c is read as its step shift + c."""

        def read(node: Term) -> Term:
            if not self.is_read(node):
                return node
            if node.op == "step" and node.parts[1] is number(0):
                return self.from_start.read(node, 0)
            c = _offset(node.parts[1], base)
            if c is None:
                raise _refusal(f"it has `{node}`")
            return run.read(node, shift + c)

        return as_column(run.over_draws(_mean, rewrite(body, read)))

    def averaged(self, term: Term, k: Term | None = None, run: _Run | None = None, shift: int = 0) -> Term:
        """With means for its expectations, where k is `shift` steps after the base of the run."""
        place = fresh_index("k")

        def mean(node: Term) -> Term:
            if not is_apply(node, "E"):
                return node
            if run is not None and self.moving(node):
                return self._mean_from(run, node.parts[0], place, shift)
            return self._mean_from(self.from_start, node.parts[0], None, 0)

        _need(not _has_nested_expectation(term), "E is nested")
        if k is None or run is None:
            return rewrite(term, mean)
        # The k that stands inside a step stays as it is. `substitute` could rename an index, which might then capture.
        placed = rewrite(term, lambda node: place if node is k else node)
        return substitute(rewrite(placed, mean), {place.name: _plus(run.base, shift)})

    def counter(self, then: Term) -> Variable:
        """The one natural number k with which the steps in the conclusion move."""
        found = {x for node in self.moving(then) for x in walk(node.parts[1]) if isinstance(x, Variable)}
        _need(len(found) == 1 and (k := found.pop()).sort == "natural", "its steps are not one natural number")
        sorts = (part for x in self.statement.declared.values() for part in x.parts)
        shapes = (size for term in self.statement.terms for size in term.shape)
        _need(all(k.name not in part.free for part in (*sorts, *shapes)), f"a sort or a shape depends on `{k}`")
        return k

    def values(self, m: Variable) -> Iterator[Term]:
        """Each random sequence has a first term, and step m has a value from any terms and at every outcome."""
        run = _Run(self, m, self.state)
        for name, recurrence in self.random.items():
            yield _has_value(recurrence.start[0])
            yield run.over_draws(_surely, _has_value(run.term(name, 1)))

    def conclusions(self, m: Variable, rate: Term | None, first: int) -> Iterator[Term]:
        """Conditions with no draws that imply the conclusion: at any terms, or with a rate by induction."""
        then = unabbreviated(self.statement.then)
        # A rate of 0 would lose a strict inequality.
        comparisons = ("le", "ge", "eq", "lt", "gt") if rate is None else ("le", "ge", "eq")
        for part in conjuncts(then):
            if not self.moving(part):
                yield self.averaged(part)
                continue
            k = self.counter(then)
            affine = is_apply(part, *comparisons) and all(map(self.is_affine, part.parts))
            _need(affine, f"`{part}` is not affine in E")
            if rate is None:
                yield self.averaged(part, k, _Run(self, k, self.state))
            else:
                yield from self._induction(part, k, m, rate, first)

    def _induction(self, comparison: Term, k: Variable, m: Variable, rate: Term, first: int) -> Iterator[Term]:
        """It holds at k = first, and for t = first + m it holds of mean(side(t + 1)) − rate·side(t)."""
        run = _Run(self, _plus(m, first), self.state)
        rate_now = substitute(rate, {"t": run.base})
        yield k >= first
        yield self.averaged(comparison, k, self.from_start, first)
        if comparison.op != "eq":
            yield rate_now >= 0
        changes = (self.averaged(side, k, run, 1) - rate_now * self.averaged(side, k, run) for side in comparison.parts)
        yield apply(comparison.op, *changes)


def drift_of(statement: Statement, rate: str | None = None, first: int = 0) -> Statement:
    """A statement with no draws that implies this one. `rate` is text, in which t is the step."""
    drift = _Drift(statement)
    factor = None if rate is None else unabbreviated(term_reader(statement, {})(rate, step()))
    _need(factor is None or not (factor.shape or drift.is_random(factor)), "the rate is not a plain number")
    _need(type(first) is int and first >= 0, "the first step is not a natural number")
    m = drift.fresh("m", "natural")
    # Leaving a hypothesis out only asks for more.
    given = [drift.averaged(h) for h in map(unabbreviated, statement.hypotheses) if not drift.moving(h)]
    kept = (x for name, x in (statement.sizes | statement.declared).items() if name not in statement.random)
    has_outcomes = [unabbreviated(distribution_of(x, x.parts).count) >= 1 for x in statement.random.values()]
    conclusions = dict.fromkeys([*drift.values(m), *drift.conclusions(m, factor, first)])
    found = assemble(
        [*has_outcomes, *given],
        reduce(Term.__and__, conclusions),
        variables=map(unabbreviated, kept),
        sequences=[r for name, r in drift.sequences.items() if name not in drift.random],
    )
    assumed = set(map(unabbreviated, minimisers(statement)))
    _need(assumed.issuperset(minimisers(found)), "it would assume one more minimiser")
    return found
