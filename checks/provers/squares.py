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

from lemmata.numerics import elimination
from lemmata.theorems import Term, apply, bare, is_apply, number

from ..kernel.proofs import forms
from ..kernel.proofs.forms import NONNEGATIVE, POSITIVE, Form, Monomial, Word, flipped, is_vector
from ..kernel.proofs.spelling import rational, spell, summed
from ..kernel.proofs.steps import Fact
from . import semidefinite
from .instances import pool_of
from .reading import Atoms, atoms_of, fits, inequality, letters_of, piece, relevant
from .scope import Scope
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


def _inner(metric: Term | None, x: Term | None, y: Term | None) -> Term:
    if x is None or y is None:
        return number(1)
    right: Term = y if metric is None else metric @ y
    return x @ right if len(x.shape) == 1 else apply("trace", x.T @ right)


def _arrays(scope: Scope, goal: Term, pool: Atoms) -> list[Term]:
    """The ends of the words in play, also behind an inverse or a root."""
    words: list[Word] = []
    for atom in pool:
        for word in (atom.word, flipped(atom.word)) if atom.word else ():
            turns = [word[p:] + word[:p] for p in range(len(word))] if atom.kind == "trace" else [word]
            words += [
                turn[-n:]
                for turn in turns
                for n in range(1, len(word) // 2 + 1 + len(word) % 2)
                if n < len(word) or atom.kind == "trace"
            ]
    found = [piece(word) for word in dict.fromkeys(words) if not any(map(is_vector, word[:-1]))]
    found += [apply("eye", M.shape[0]) for M in found if len(M.shape) == 2]
    functions = [atom.term for atom in letters_of(scope.algebra, goal) if is_apply(atom.term, "inv", "sqrtm", "pinv")]
    found += [M @ x for M in functions for x in found if fits(M, x) and x.depth < 4]
    return list({frozenset(form.items()): x for x in found if len(form := scope.form(x)) == 1}.values())[:40]


def _quotient(top: Monomial, below: Monomial) -> Monomial | None:
    quotient = forms.merged(top, forms.inverted(below))
    return quotient if all(e > 0 for _, e in quotient) else None


class _Search:
    def __init__(self, scope: Scope, goal: Term, target: Form) -> None:
        self.scope, self.target, self.algebra = scope, target, scope.algebra
        pool = pool_of(scope, goal)
        matrices: list[Term | None] = [None, *semidefinite_matrices(scope, goal, pool)]
        self.signed = {
            atom for atom in pool if scope.knowledge.signs(atom.term) <= NONNEGATIVE and atom.kind != "group"
        }
        facts, self.zeros = list[Term](), list[Term]()
        for claim in (bare(fact.claim) for fact in relevant(scope, goal, 2)):
            found = inequality(claim)
            gap = (
                found[0]
                if found
                else claim.parts[1] - claim.parts[0]
                if is_apply(claim, "eq") and not claim.parts[0].shape
                else None
            )
            if (
                gap is not None
                and len(scope.form(gap)) > (found is not None)
                and (gap := cleared(scope, gap)) is not None
            ):
                (facts if found else self.zeros).append(gap)
        facts = sorted(facts, key=lambda gap: len(scope.form(gap)))[:10]
        short = [gap for gap in facts if len(scope.form(gap)) <= 3][:5]
        products = [
            (),
            *((f,) for f in facts),
            *itertools.combinations(short, 2),
            *((f, g) for f in short for g in facts if g not in short),
        ]
        arrays = _arrays(scope, goal, pool)
        bases = [(None, None), *((P, x) for P in matrices for x in arrays if P is None or fits(P, x))]
        weights = {factors: self.algebra.product(*map(scope.form, factors)) for factors in products}
        diagonals = {(P, x): scope.form(_inner(P, x, x)) for P, x in bases}
        self.weights = weights
        self.seeds = [
            (factors, P, x, [m for m, _ in self.algebra.times(weight, diagonal)])
            for factors, weight in weights.items()
            for (P, x), diagonal in diagonals.items()
            if x is None or not any(a.word for a in forms.scalars_in(weight)) or len(factors) == 1
        ]
        self.members: dict[Kind, dict[Member, None]] = {Kind((f,), (), None, ()): {((), None): None} for f in facts}
        self.multiples: dict[tuple[Term, Monomial], Form] = {(gap, ()): scope.form(gap) for gap in self.zeros}
        self._entries: dict[tuple[Kind, Member, Member], Form] = {}
        self._seen: set[Monomial] = set()

    def entry(self, kind: Kind, a: Member, b: Member) -> Form:
        if (kind, a, b) not in self._entries:
            scalar = forms.single(forms.merged(kind.atoms, forms.merged(a[0], b[0])))
            inner = self.scope.form(_inner(kind.metric, a[1], b[1]))
            self._entries[kind, a, b] = self.algebra.product(scalar, self.weights[kind.factors], inner)
        return self._entries[kind, a, b]

    def grow(self) -> None:
        """Takes in each square that, times its weight, has a monomial that is in play."""
        wanted = [m for m, _ in self.target] + [
            m for form in (*self._all_entries(), *self.multiples.values()) for m, _ in form
        ]
        wanted = [m for m in dict.fromkeys(wanted) if m not in self._seen]
        self._seen.update(wanted)
        self.scope.root.ground.spend(1500 * len(wanted) * sum(len(seed[3]) for seed in self.seeds))
        for factors, P, x, own in self.seeds:
            for quotient in filter(
                lambda q: q is not None, itertools.starmap(_quotient, itertools.product(wanted, own))
            ):
                assert quotient is not None
                odd = tuple((atom, 1) for atom, e in quotient if e % 2)
                # An inner product that is a square is better taken as one, mixed with other vectors.
                if all(atom in self.signed and (x is not None or not atom.word or len(odd) > 1) for atom, _ in odd):
                    half = tuple((atom, e // 2) for atom, e in quotient if e > 1)
                    shape = () if x is None else tuple(map(self.algebra.size, x.shape))
                    self.members.setdefault(Kind(factors, odd, P, shape), {})[half, x] = None
        for gap in self.zeros:
            for m, (own, _) in itertools.product(wanted, self.scope.form(gap)):
                if (quotient := _quotient(m, own)) is not None:
                    self.multiples[gap, quotient] = self.algebra.times(forms.single(quotient), self.scope.form(gap))

    def _all_entries(self) -> Iterator[Form]:
        for kind, members in self.members.items():
            yield from (self.entry(kind, a, b) for a, b in itertools.combinations_with_replacement(members, 2))

    def is_small(self) -> bool:
        sizes = [len(members) for members in self.members.values()]
        return sum(n * (n + 1) // 2 for n in sizes) <= _MOST_ENTRIES and max(sizes, default=0) <= _LARGEST_BLOCK

    def usable(self) -> dict[Kind, list[Member]]:
        """Without the squares that would bring in a monomial that nothing could cancel."""
        members = {kind: list(own) for kind, own in self.members.items()}
        while True:
            signs: dict[object, set[bool]] = {part: {c < 0} for part, c in self.target.items()}
            signs |= {part: {True, False} for form in self.multiples.values() for part in form}
            for kind, own in members.items():
                for a, b in itertools.combinations_with_replacement(own, 2):
                    for part, c in self.entry(kind, a, b).items():
                        signs.setdefault(part, set()).update({c > 0} if a is b else {True, False})
            self.scope.root.ground.spend(20_000 * sum(len(own) ** 2 for own in members.values()) / 4)
            kept = {
                k: [a for a in own if all(len(signs[p]) == 2 for p in self.entry(k, a, a))]
                for k, own in members.items()
            }
            if kept == members:
                return {kind: own for kind, own in kept.items() if own}
            members = kept

    def solve(self, strict: bool) -> Term | None:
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
            blocks.append(semidefinite.Block(columns, elimination.identity(len(own))))
        free = list(map(column, self.multiples.values()))
        if not all(part in rows for part in self.target):
            return None
        found = semidefinite.solve(
            blocks, free, column(self.target), len(rows), not strict, self.scope.root.ground.spend
        )
        if found is None:
            return None
        terms = [
            self._square(kind, own, *square)
            for (kind, own), squares in zip(members.items(), found[0], strict=True)
            for square in squares
        ]
        for gap in self.zeros:
            factor = {(m, ()): c for (own, m), c in zip(self.multiples, found[1], strict=True) if c and own is gap}
            terms += [spell(factor) * gap] if factor else []
        return summed(terms)

    def _square(self, kind: Kind, members: list[Member], weight: fmpq, vector: object) -> Term:
        pieces = [
            {(m, ()): c} if x is None else self.algebra.times({(m, ()): c}, self.scope.form(x))
            for (m, x), c in zip(members, vector, strict=True)
            if c
        ]  # type: ignore[call-overload]
        form = forms.total(pieces)
        size = forms.content(form)
        root = spell(forms.scaled(form, 1 / size), kind.shape)
        if not kind.shape:
            square = [] if root is number(1) else [root**2]
        elif len(kind.shape) == 1:
            square = [apply("norm", root) ** 2 if kind.metric is None else root @ kind.metric @ root]
        else:
            square = [apply("trace", root.T @ root if kind.metric is None else root.T @ kind.metric @ root)]
        factors = [rational(weight * size**2), *(atom.term for atom, _ in kind.atoms), *kind.factors, *square]
        product: Term = reduce(Term.__mul__, [f for f in factors if f is not number(1)] or factors[:1])
        return product


def cleared(scope: Scope, gap: Term) -> Term | None:
    """Times its denominators, if they are positive."""
    below = scope.algebra.cleared(scope.form(gap))[1]
    factors = [
        atom.term ** (e + e % 2 * (scope.knowledge.signs(atom.term) - forms.ZERO != POSITIVE)) for atom, e in below
    ]
    product: Term = reduce(Term.__mul__, [f.parts[0] if str(f.parts[1]) == "1" else f for f in factors], gap)
    return product if scope.valued(product, 0) else None


def by_squares(scope: Scope, goal: Term, depth: int) -> Fact | None:
    if (found := inequality(goal)) is None or (whole := cleared(scope, found[0])) is None:
        return None
    divisors, part = [], whole
    while part is not found[0]:
        part, divisor = part.parts
        divisors.append(divisor)
    target = scope.algebra.cleared(scope.form(whole))
    atoms = [atom for atom in atoms_of(scope.algebra, goal) if atom.kind != "group"]
    if target[1] or len(target[0]) > 400 or len(atoms) > 60:
        return None
    search = _Search(scope, goal, target[0])
    for _ in range(3):
        before = sum(map(len, search.members.values()))
        search.grow()
        if not search.is_small() or sum(map(len, search.members.values())) == before:
            break
        if (gap := search.solve(found[1])) is not None:
            gap = gap / reduce(Term.__mul__, divisors) if divisors else gap
            return scope.step("identity", goal, terms={"gap": gap}) if scope.valued(gap, 0) else None
    return None
