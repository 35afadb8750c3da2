"""Tactics for a comparison of numbers: z3 with ever more laws, and changes that make the comparison easier."""

from __future__ import annotations

from functools import reduce

from lemmata.theorems import Term, apply, bare, is_apply

from ...kernel.proofs import NONNEGATIVE, POSITIVE, Fact, factorised, normal_form, to_term
from ..core.goal_parts import atoms_of, compared, gap_of, is_power, letters_of, sides_of
from ..core.rewriting import complete
from ..core.scope import ABSURD, ProofScope
from . import squares, sums, vectors
from .definitions import define
from .instantiation import instantiate, number_laws
from .smt_tactic import by_z3, does_not_follow


def by_facts(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    instantiate(scope, goal)
    return scope.plain(goal) or by_z3(scope, goal, depth)


def by_laws(scope: ProofScope, goal: Term, depth: int, wide: bool = False) -> Fact | None:
    """Adds the instances of laws that the goal's terms trigger, and then asks z3. `wide` brings in more laws."""
    # A contradiction has no atoms of its own, so the facts say what it is about.
    about = [goal] if atoms_of(scope.algebra, goal) else [goal, *(fact.claim for fact in scope.facts)]
    has_arrays = not scope.on_eigenvalue and bool(letters_of(scope.algebra, *about))
    if has_arrays:
        define(scope, goal)
        if complete(scope, lambda: scope.knows(goal), 6, 4 * depth):
            return scope.step("plain", goal)
    number_laws(scope, goal, wide)
    if has_arrays:
        vectors.array_laws(scope, goal, wide)
    if wide and not scope.on_eigenvalue:
        sums.sum_laws(scope, goal)
        number_laws(scope, goal, wide)
    return scope.plain(goal) or by_z3(scope, goal)


def by_more_laws(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    return by_laws(scope, goal, depth, wide=True)


def by_norms(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    count = len(scope.facts)
    vectors.norm_laws(scope, goal)
    if len(scope.facts) == count:
        return None
    number_laws(scope, goal, wide=False)
    return by_z3(scope, goal)


def by_squares(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Without vectors, squares can show only what z3 has not found false."""
    on_arrays = goal is ABSURD or any(atom.word for atom in atoms_of(scope.algebra, goal))
    if (scope.on_eigenvalue or not on_arrays) and does_not_follow(scope, goal):
        return None
    metrics = (fact.claim for fact in scope.facts if is_apply(bare(fact.claim), "is_psd", "is_pd", "loewner"))
    define(scope, goal, *metrics)
    complete(scope, lambda: False, 5, 6)
    return squares.decompose(scope, goal)


def by_squaring(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Between two sides that are not negative, squaring may remove roots."""
    gap, strict = gap_of(goal)

    def roots(term: Term) -> int:
        return sum(
            atom in scope.algebra.powers and atom.kind != "group" for atom in normal_form.scalars_in(scope.form(term))
        )

    for low, high in (sides_of(goal), compared(scope.form(gap), strict).parts):
        if roots(high**2 - low**2) < roots(gap) and scope.have(high >= 0, 1) and scope.valued(low, 0):
            needed = apply("lt" if strict else "le", low**2, high**2)
            shown = scope.add(scope.show(needed, depth)) and scope.law("squaring", a=low, b=high)
            return (scope.plain(goal) or by_z3(scope, goal)) if shown else None
    return None


def by_factors(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Without the factors of the gap whose sign is plain, fewer variables are left."""
    gap, strict = gap_of(goal)
    top, below = scope.algebra.cleared(scope.form(gap))
    if not 1 < len(top) <= 200 or scope.knowledge.of_form(normal_form.single(below)) != POSITIVE:
        return None
    size, found = factorised(scope.algebra, top)
    powers = [to_term(factor) ** e if e > 1 else to_term(factor) for factor, e in found]
    plain = [power for power in powers if scope.knowledge.signs(power) <= (POSITIVE if strict else NONNEGATIVE)]
    if not any(len(scope.form(power)) > 1 for power in plain):
        return None
    left = scope.algebra.product(
        normal_form.number(size), *(scope.form(power) for power in powers if power not in plain)
    )
    rest = compared(left, strict)
    whole = reduce(Term.__mul__, plain, gap_of(rest)[0])
    whole = whole / to_term(normal_form.single(below)) if below else whole
    ready = scope.valued(whole, 0) and scope.have(rest, depth)
    return scope.step("identity", goal, terms={"gap": whole}) if ready else None


def by_logarithms(scope: ProofScope, goal: Term, depth: int) -> Fact | None:
    """Products of real powers are sums, once logarithms are taken."""
    atoms = atoms_of(scope.algebra, goal)
    exponents = [atom.term.parts[1] for atom in atoms if is_power(scope.algebra, atom)]
    plain = all(map(scope.root.context.is_whole, exponents)) and not any(is_apply(atom.term, "exp") for atom in atoms)
    if plain or not exponents or not scope.once("logarithms"):
        return None
    low, high = sides_of(goal)
    logs = apply("lt" if gap_of(goal)[1] else "le", apply("log", low), apply("log", high))
    return scope.plain(goal) if scope.have(logs, depth - 1) and scope.law("log_order", a=low, b=high) else None
