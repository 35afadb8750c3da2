"""Writes the gap of an inequality as a sum of squares times known facts.

A square is that of a polynomial, of a vector in the metric of a semidefinite matrix, or of a matrix under the
trace. So one certificate serves every dimension.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from flint import fmpq

from lemmata.numerics import Array, linear_algebra
from lemmata.theorems import Term, apply, bare, is_apply, number

from ...kernel.proofs import (
    NONNEGATIVE,
    POSITIVE,
    Atom,
    Fact,
    Form,
    Monomial,
    Word,
    flipped,
    is_vector,
    normal_form,
    rational,
    summed,
    to_term,
)
from ..core import semidefinite
from ..core.goal_parts import Atoms, atoms_of, fits, gap_of, letters_of, piece, relation, relevant, rotations
from ..core.scope import ProofScope
from .instantiation import pool_of
from .vectors import semidefinite_matrices

_MOST_ENTRIES, _LARGEST_BLOCK = 4000, 45


@dataclass(frozen=True)
class Kind:
    """The squares that may be mixed: of one shape, in one metric, and times one product of facts."""

    factors: tuple[Term, ...]
    atoms: Monomial  # none of them is negative
    metric: Term | None
    shape: tuple[Term, ...]


Member = tuple[Monomial, Term | None]  # a monomial times a vector or a matrix
Seed = tuple[tuple[Term, ...], Term | None, Term | None, list[Monomial]]  # facts, P, x, and the monomials of facts·xᵀPx


def _inner(metric: Term | None, x: Term | None, y: Term | None) -> Term:
    if x is None or y is None:
        return number(1)
    right: Term = y if metric is None else metric @ y
    return x @ right if len(x.shape) == 1 else apply("trace", x.T @ right)


def _ends(atom: Atom) -> Iterator[Word]:
    """The last letters of its word, up to half of them, read either way. A trace may start anywhere."""
    if not atom.word:
        return
    is_trace, length = atom.kind == "trace", len(atom.word)
    longest = (length + 1) // 2 if is_trace or length > 1 else 0
    for word in (atom.word, flipped(atom.word)):
        for turn in rotations(word) if is_trace else [word]:
            yield from (turn[-n:] for n in range(1, longest + 1))


def _behind_inverses(scope: ProofScope, terms: list[Term], arrays: list[Term]) -> list[Term]:
    """M @ x, for each inverse or root M in the terms and each array x of at most three letters."""
    matrices = [atom.term for atom in letters_of(scope.algebra, *terms) if is_apply(atom.term, "inv", "sqrtm", "pinv")]
    return [M @ x for M in matrices for x in arrays if fits(M, x) and all(len(word) < 4 for _, word in scope.form(x))]


def _embedded(scope: ProofScope, metrics: list[Term], arrays: list[Term]) -> list[Term]:
    """Each array, put in the place of each block of the metrics that it fits."""
    embeddings = [atom.term for atom in letters_of(scope.algebra, *metrics) if atom.kind == "embedding"]
    return [E @ x for E in embeddings for x in arrays if len(E.shape) == 2 and fits(E, x)]


def _arrays(scope: ProofScope, goal: Term, pool: Atoms, metrics: list[Term]) -> list[Term]:
    """The ends of the words in play, also behind an inverse or a root."""
    words = dict.fromkeys(end for atom in pool for end in _ends(atom))
    found = [piece(word) for word in words if not any(map(is_vector, word[:-1]))]
    found += [apply("eye", M.shape[0]) for M in found if len(M.shape) == 2]
    found += _behind_inverses(scope, [goal, *metrics], found)
    found += _embedded(scope, metrics, found)
    distinct = {frozenset(form.items()): x for x in found if len(form := scope.form(x)) == 1}
    return list(distinct.values())[:40]


def _quotients(tops: list[Monomial], divisors: list[Monomial]) -> Iterator[Monomial]:
    found = (normal_form.merged(top, normal_form.inverted(divisor)) for top in tops for divisor in divisors)
    return (quotient for quotient in found if all(e > 0 for _, e in quotient))


def _known(scope: ProofScope, goal: Term) -> tuple[list[Term], list[Term]]:
    """What is known not to be negative, and what is known to be 0, with no denominators."""
    facts, zeros = list[Term](), list[Term]()
    for fact in relevant(scope, goal, 2):
        is_equation = is_apply(bare(fact.claim), "eq")
        if (found := relation(fact.claim)) is None:
            continue
        # The sign of a single monomial is known without the fact.
        if len(scope.form(found[0])) < (1 if is_equation else 2):
            continue
        gap = reduce(Term.__mul__, _denominators(scope, found[0]), found[0])
        if scope.valued(gap, 0):
            (zeros if is_equation else facts).append(gap)
    return sorted(facts, key=lambda gap: len(scope.form(gap)))[:10], zeros


def _squared(root: Term, kind: Kind) -> Term:
    """As a reader would write it."""
    if not kind.shape:
        return root if root is number(1) else root**2
    if len(kind.shape) == 1:
        return apply("norm", root) ** 2 if kind.metric is None else root @ kind.metric @ root
    return apply("trace", root.T @ root if kind.metric is None else root.T @ kind.metric @ root)


class _Search:
    def __init__(self, scope: ProofScope, goal: Term, target: Form) -> None:
        self.scope, self.target, self.algebra = scope, target, scope.algebra
        pool = pool_of(scope, goal)
        metrics = semidefinite_matrices(scope, goal, pool)
        self.signed = {a for a in pool if a.kind != "group" and scope.knowledge.signs(a.term) <= NONNEGATIVE}
        facts, self.zeros = _known(scope, goal)
        self.weights = {own: self.algebra.product(*map(scope.form, own)) for own in self._products(facts)}
        self.seeds = self._seeds(metrics, _arrays(scope, goal, pool, metrics))
        self.members: dict[Kind, dict[Member, None]] = {Kind((f,), (), None, ()): {((), None): None} for f in facts}
        self.multiples: dict[tuple[Term, Monomial], Form] = {(gap, ()): scope.form(gap) for gap in self.zeros}
        self._entries: dict[tuple[Kind, Member, Member], Form] = {}
        self._seen: set[Monomial] = set()

    def _seeds(self, metrics: list[Term], arrays: list[Term]) -> list[Seed]:
        """Each product of facts, times 1 and times the square of each array in each metric."""
        bases: list[tuple[Term | None, Term | None]] = [(None, None), *((None, x) for x in arrays)]
        bases += [(P, x) for P in metrics for x in arrays if fits(P, x)]
        seeds: list[Seed] = []
        for factors, weight in self.weights.items():
            takes_arrays = len(factors) == 1 or not any(atom.word for atom in normal_form.scalars_in(weight))
            for P, x in bases if takes_arrays else bases[:1]:
                square = self.algebra.times(weight, self.scope.form(_inner(P, x, x)))
                seeds.append((factors, P, x, [monomial for monomial, _ in square]))
        return seeds

    def _products(self, facts: list[Term]) -> list[tuple[Term, ...]]:
        """Of no fact, of one, and of a short one with another."""
        short = [gap for gap in facts if len(self.scope.form(gap)) <= 3][:5]
        mixed = [(f, g) for f in short for g in facts if g not in short]
        return [(), *((f,) for f in facts), *itertools.combinations(short, 2), *mixed]

    def run(self, strict: bool) -> Term | None:
        """The target as a sum of squares times facts, with more of them at each turn."""
        for _ in range(3):
            before = sum(map(len, self.members.values()))
            self.grow()
            if not self.is_small() or sum(map(len, self.members.values())) == before:
                break
            if (found := self.solve(strict)) is not None:
                return found
        return None

    def entry(self, kind: Kind, a: Member, b: Member) -> Form:
        if (kind, a, b) not in self._entries:
            scalar = normal_form.single(normal_form.merged(kind.atoms, normal_form.merged(a[0], b[0])))
            inner = self.scope.form(_inner(kind.metric, a[1], b[1]))
            self._entries[kind, a, b] = self.algebra.product(scalar, self.weights[kind.factors], inner)
        return self._entries[kind, a, b]

    def grow(self) -> None:
        """Takes in each square that, times its weight, has a monomial that is in play."""
        in_play = (m for form in (self.target, *self._all_entries(), *self.multiples.values()) for m, _ in form)
        wanted = [m for m in dict.fromkeys(in_play) if m not in self._seen]
        self._seen.update(wanted)
        self.scope.root.context.budget.spend(1500 * len(wanted) * sum(len(seed[3]) for seed in self.seeds))
        for seed in self.seeds:
            self._add_squares(seed, wanted)
        for gap in self.zeros:
            for quotient in _quotients(wanted, [m for m, _ in self.scope.form(gap)]):
                self.multiples[gap, quotient] = self.algebra.times(normal_form.single(quotient), self.scope.form(gap))

    def _add_squares(self, seed: Seed, wanted: list[Monomial]) -> None:
        """Writes each wanted monomial as one of the seed's times odd·half², where no atom of `odd` may be negative."""
        factors, P, x, monomials = seed
        shape = () if x is None else tuple(map(self.algebra.size, x.shape))
        for quotient in _quotients(wanted, monomials):
            odd = tuple((atom, 1) for atom, e in quotient if e % 2)
            # An inner product that is a square is better taken as one, mixed with other vectors.
            is_lone_product = x is None and len(odd) == 1 and odd[0][0].word
            if not is_lone_product and all(atom in self.signed for atom, _ in odd):
                half = tuple((atom, e // 2) for atom, e in quotient if e > 1)
                self.members.setdefault(Kind(factors, odd, P, shape), {})[half, x] = None

    def _all_entries(self) -> Iterator[Form]:
        for kind, members in self.members.items():
            yield from (self.entry(kind, a, b) for a, b in itertools.combinations_with_replacement(members, 2))

    def is_small(self) -> bool:
        sizes = [len(members) for members in self.members.values()]
        return sum(n * (n + 1) // 2 for n in sizes) <= _MOST_ENTRIES and max(sizes, default=0) <= _LARGEST_BLOCK

    def _signs(self, members: dict[Kind, list[Member]]) -> dict[object, set[bool]]:
        """The signs that each monomial can have in the sum less the target. True stands for positive."""
        signs: dict[object, set[bool]] = {part: {c < 0} for part, c in self.target.items()}
        signs |= {part: {True, False} for form in self.multiples.values() for part in form}
        for kind, own in members.items():
            for a, b in itertools.combinations_with_replacement(own, 2):
                for part, c in self.entry(kind, a, b).items():
                    signs.setdefault(part, set()).update({c > 0} if a is b else {True, False})
        return signs

    def usable(self) -> dict[Kind, list[Member]]:
        """Without the squares that would bring in a monomial that nothing could cancel."""
        members = {kind: list(own) for kind, own in self.members.items()}
        while True:
            signs = self._signs(members)
            self.scope.root.context.budget.spend(20_000 * sum(len(own) ** 2 for own in members.values()) / 4)
            kept = {
                k: [a for a in own if all(len(signs[p]) == 2 for p in self.entry(k, a, a))]
                for k, own in members.items()
            }
            if kept == members:
                return {kind: own for kind, own in kept.items() if own}
            members = kept

    def solve(self, strict: bool) -> Term | None:
        """The target as Σ facts·squares + Σ multiples of equations, by one semidefinite program, or None."""
        members = self.usable()
        rows: dict[object, int] = {}

        def column(form: Form) -> semidefinite.Column:
            return {rows.setdefault(part, len(rows)): c for part, c in form.items()}

        blocks = []
        for kind, own in members.items():
            # What is surely positive comes last, where it is left as a square by itself.
            own.sort(
                key=lambda member: (-sum(e for _, e in member[0]), -(member[1].depth if member[1] is not None else 0))
            )
            pairs = itertools.combinations_with_replacement(range(len(own)), 2)
            columns = {(i, j): column(self.entry(kind, own[i], own[j])) for i, j in pairs}
            blocks.append(semidefinite.Block(columns, linear_algebra.identity(len(own))))
        free = list(map(column, self.multiples.values()))
        if not all(part in rows for part in self.target):
            return None
        found = semidefinite.solve(
            blocks, free, column(self.target), len(rows), not strict, self.scope.root.context.budget.spend
        )
        if found is None:
            return None
        terms = []
        for (kind, own), squares in zip(members.items(), found[0], strict=True):
            terms += [self._square(kind, own, weight, vector) for weight, vector in squares]
        return summed([*terms, *self._vanishing(found[1])])

    def _vanishing(self, coefficients: list[fmpq]) -> Iterator[Term]:
        """The multiple of each equation."""
        for gap in self.zeros:
            pairs = zip(self.multiples, coefficients, strict=True)
            factor: Form = {(monomial, ()): c for (own, monomial), c in pairs if c and own is gap}
            if factor:
                yield to_term(factor) * gap

    def _square(self, kind: Kind, members: list[Member], weight: fmpq, vector: Array) -> Term:
        form = normal_form.total(
            self.algebra.times({(m, ()): c}, normal_form.number(1) if x is None else self.scope.form(x))
            for (m, x), c in zip(members, vector, strict=True)
            if c
        )
        size = normal_form.content(form)
        root = to_term(normal_form.scaled(form, 1 / size), kind.shape)
        factors = [rational(weight * size**2), *(atom.term for atom, _ in kind.atoms), *kind.factors]
        factors.append(_squared(root, kind))
        product: Term = reduce(Term.__mul__, [f for f in factors if f is not number(1)] or factors[:1])
        return product


def _denominators(scope: ProofScope, gap: Term) -> list[Term]:
    """Each as often as it divides, or once more where that makes it positive."""
    factors = []
    for atom, exponent in scope.algebra.cleared(scope.form(gap))[1]:
        may_be_negative = scope.knowledge.signs(atom.term) - normal_form.ZERO != POSITIVE
        power = exponent + 1 if exponent % 2 and may_be_negative else exponent
        factors.append(atom.term if power == 1 else atom.term**power)
    return factors


def _positive_factors(scope: ProofScope, goal: Term, gap: Term) -> list[Term]:
    """A few sizes and inner products in the gap of a goal about vectors or matrices."""
    sums = [atom.term for atom in normal_form.scalars_in(scope.form(gap)) if atom.whole or atom.word]
    if not sums or not any(atom.word for atom in atoms_of(scope.algebra, goal)):
        return []
    return [term for term in sums[:3] if scope.knows(term > 0)]


def decompose(scope: ProofScope, goal: Term) -> Fact | None:
    """The gap itself, and then the gap times something positive."""
    if len(atoms_of(scope.algebra, goal)) > 60:
        return None
    gap, strict = gap_of(goal)
    divisors = _denominators(scope, gap)
    choices = [divisors, *([*divisors, term] for term in _positive_factors(scope, goal, gap))]
    for factors in choices:
        target = scope.form(reduce(Term.__mul__, factors, gap))
        if scope.algebra.cleared(target)[1] or len(target) > 400:
            return None
        if (squares := _Search(scope, goal, target).run(strict)) is not None:
            squares = squares / reduce(Term.__mul__, factors) if factors else squares
            return scope.step("identity", goal, terms={"gap": squares}) if scope.valued(squares, 0) else None
    return None
