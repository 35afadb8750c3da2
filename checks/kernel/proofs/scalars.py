"""Reciprocals, roots, powers and the elementary functions of a form."""

from __future__ import annotations

from collections.abc import Callable

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from lemmata.theorems import Term, apply, bare, constant, is_apply

from . import normal_form
from .algebra import Algebra
from .form_to_term import rational, to_term
from .normal_form import ANY, NONNEGATIVE, NONPOSITIVE, POSITIVE, Atom, Form, Monomial


def split(algebra: Algebra, form: Form, allowed: Callable[[Atom], bool]) -> tuple[fmpq, Monomial, Form]:
    """A positive number, a monomial of allowed atoms, and the rest."""
    common = normal_form.common_factor(form, allowed)
    rest = algebra.times(form, normal_form.single(normal_form.inverted(common)))
    size = normal_form.content(rest, signed=False)
    return size, common, normal_form.scaled(rest, 1 / size)


def factors(algebra: Algebra, form: Form) -> tuple[fmpq, list[tuple[Form, int]]]:
    """Of a polynomial with no negative exponent, over the rationals."""
    atoms = sorted(normal_form.scalars_in(form), key=lambda atom: atom.key)
    algebra.context.spend(20_000 * len(form) * len(atoms))
    if len(form) > 300 or any(e > 64 for monomial, _ in form for _, e in monomial):
        return fmpq(1), [(form, 1)]
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)))
    size, found = ring.from_dict({tuple(dict(m).get(a, 0) for a in atoms): c for (m, _), c in form.items()}).factor()
    return size, [
        ({(normal_form.monomial_of(dict(zip(atoms, map(int, es), strict=True))), ()): c for es, c in p.terms()}, int(e))
        for p, e in found
    ]


def reciprocal(algebra: Algebra, form: Form) -> Form:
    """The form is not 0 where this has a value, so neither is any factor of it."""
    if len(form) <= 1:
        return normal_form.total(
            normal_form.scaled(algebra.monomial(normal_form.inverted(m)), 1 / c) for (m, _), c in form.items()
        )
    top, below = algebra.cleared(form)
    if len(top) <= 1:
        return algebra.times(reciprocal(algebra, top), normal_form.single(below))
    size, found = factors(algebra, top)
    result: Form = {(below, ()): 1 / size}
    for factor, exponent in found:
        lead = normal_form.content(factor)
        factor = normal_form.scaled(factor, 1 / lead)
        if len(factor) == 1:
            inverse = normal_form.inverted(next(iter(factor))[0])
        else:
            group = algebra.context.atom(to_term(factor), normal_form.signs(factor), "group")
            algebra.powers[group], inverse = (1, factor), ((group, -1),)
        result = {
            (normal_form.merged(m, tuple((a, e * exponent) for a, e in inverse)), ()): c / lead**exponent
            for (m, _), c in result.items()
        }
    return algebra.times(result, normal_form.number(1))


def over_term(algebra: Algebra, term: Term) -> Form:
    """1/term, factor by factor as it is written, since multiplying out can hide a factor."""
    term = bare(term)
    if is_apply(term, "mul"):
        return algebra.product(*(over_term(algebra, part) for part in term.parts))
    if is_apply(term, "div"):
        return algebra.times(over_term(algebra, term.parts[0]), algebra.form(term.parts[1]))
    if is_apply(term, "pow") and (exponent := constant(term.parts[1])) and exponent > 0 and exponent.denominator == 1:
        return power(algebra, over_term(algebra, term.parts[0]), int(exponent))
    return reciprocal(algebra, algebra.form(term))


def power(algebra: Algebra, form: Form, exponent: int) -> Form:
    if exponent < 0:
        return power(algebra, reciprocal(algebra, form), -exponent)
    if exponent <= 1:
        return form if exponent else normal_form.number(1)
    half = power(algebra, form, exponent // 2)
    return algebra.product(half, half, *[form] * (exponent % 2))


def _primes(value: fmpq) -> list[tuple[int, int]]:
    def of(whole: fmpz) -> list[tuple[int, int]]:
        return [(int(p), int(e)) for p, e in whole.factor()] if whole < 2**64 else [(int(whole), 1)]

    return of(value.p) + [(p, -e) for p, e in of(value.q)]


def _of_atom(algebra: Algebra, atom: Atom) -> Form:
    return algebra.monomial(((atom, 1),))


def absolute(algebra: Algebra, form: Form) -> Form:
    def whole(part: Form) -> Form:
        own = normal_form.signs(part)
        if own <= NONNEGATIVE or own <= NONPOSITIVE:
            return part if own <= NONNEGATIVE else normal_form.scaled(part, -1)
        size = normal_form.content(part)
        part = normal_form.scaled(part, 1 / size)
        atom = algebra.scalar(abs(to_term(part)), NONNEGATIVE, (2, algebra.times(part, part)))
        return normal_form.scaled(atom, abs(size))

    size, common, rest = split(algebra, form, lambda atom: True)

    def one(atom: Atom, exponent: int) -> Form:
        if exponent % 2 == 0 or atom.signs <= NONNEGATIVE:
            return normal_form.single(((atom, exponent),))
        return power(algebra, whole(_of_atom(algebra, atom)), exponent)

    return algebra.product(normal_form.number(size), whole(rest), *(one(atom, e) for atom, e in common))


def root(algebra: Algebra, form: Form, order: int) -> Form:
    """Of a form that is not negative. A factor comes out only if what is left is not negative either."""

    def whole(part: Form) -> Form:
        if not part or part == normal_form.number(1):
            return part
        inner = to_term(part)
        if order == 2 and is_apply(inner, "pow") and is_apply(inner.parts[0], "norm") and constant(inner.parts[1]) == 2:
            term = inner.parts[0]
        else:
            term = apply("sqrt", inner) if order == 2 else inner ** rational(fmpq(1, order))
        return algebra.scalar(term, POSITIVE if normal_form.signs(part) == POSITIVE else NONNEGATIVE, (order, part))

    plain = all(
        normal_form.signs(normal_form.single((factor,))) <= NONNEGATIVE for monomial, _ in form for factor in monomial
    )
    plain = plain and all(c > 0 for c in form.values())
    size, common, rest = split(algebra, form, lambda atom: plain or atom.signs == POSITIVE)
    pieces = [whole(rest), *(power(algebra, whole(normal_form.number(p)), e) for p, e in _primes(size))]
    for atom, exponent in common:
        base = absolute(algebra, _of_atom(algebra, atom))
        pieces.append(
            power(algebra, base, exponent // order) if exponent % order == 0 else power(algebra, whole(base), exponent)
        )
    return algebra.product(*pieces)


def rational_power(algebra: Algebra, form: Form, exponent: fmpq) -> Form:
    return power(algebra, form if exponent.q == 1 else root(algebra, form, int(exponent.q)), int(exponent.p))


def raised(algebra: Algebra, base: Term, exponent: Term) -> Form:
    """b**(p + q) is b**p * b**q if b > 0, or if p and q are whole and not negative."""
    parts = algebra.form(exponent)
    if (value := normal_form.as_number(parts)) is not None:
        if value < 0 and value.q == 1:
            return power(algebra, over_term(algebra, base), -int(value))
        return rational_power(algebra, algebra.form(base), value)
    form = algebra.form(base)
    own = normal_form.signs(form)
    if form == normal_form.number(1):
        return form
    signs = own | POSITIVE if own <= NONNEGATIVE else ANY if 0 in own else normal_form.NONZERO
    if own != POSITIVE and not normal_form.is_count(parts):
        return algebra.scalar(to_term(form) ** to_term(parts), signs)
    bases = {m: algebra.scalar(to_term(form) ** to_term(normal_form.single(m)), signs) if m else form for m, _ in parts}
    return algebra.product(*(rational_power(algebra, bases[m], c) for (m, _), c in parts.items()))


def exponential(algebra: Algebra, form: Form) -> Form:
    def base(monomial: Monomial) -> Form:
        term = to_term(normal_form.single(monomial))
        return algebra.form(term.parts[0]) if is_apply(term, "log") else algebra.scalar(apply("exp", term), POSITIVE)

    return algebra.product(*(rational_power(algebra, base(monomial), c) for (monomial, _), c in form.items()))


def logarithm(algebra: Algebra, form: Form) -> Form:
    def whole(part: Form) -> Form:
        term = to_term(part)
        if is_apply(term, "exp"):
            return algebra.form(term.parts[0])
        if is_apply(term, "sqrt"):
            return normal_form.scaled(logarithm(algebra, algebra.form(term.parts[0])), fmpq(1, 2))
        return {} if part == normal_form.number(1) else algebra.scalar(apply("log", term))

    # A factor that is not negative is positive here, since the product is.
    size, common, rest = split(algebra, form, lambda atom: atom.signs <= NONNEGATIVE)
    pieces = [(rest, 1), *((normal_form.number(p), e) for p, e in _primes(size))]
    pieces += [(_of_atom(algebra, atom), e) for atom, e in common]
    return normal_form.total(normal_form.scaled(whole(part), e) for part, e in pieces)


def symmetric_function(algebra: Algebra, op: str, form: Form) -> Form:
    """cos is even, and sin and sign are odd."""
    own = normal_form.signs(form)
    if not form or (op == "sign" and len(own) == 1):
        return normal_form.number(1 if op == "cos" else min(own))
    side = 1 if normal_form.content(form) > 0 else -1
    return normal_form.scaled(
        algebra.scalar(apply(op, to_term(normal_form.scaled(form, side)))), 1 if op == "cos" else side
    )


def floor(algebra: Algebra, form: Form) -> Form:
    if (value := normal_form.as_number(form)) is not None:
        return normal_form.number(int(value.floor()))
    whole = {part: c for part, c in form.items() if normal_form.is_whole({part: c})}
    rest = normal_form.minus(form, whole)
    signs = NONNEGATIVE if normal_form.signs(rest) <= NONNEGATIVE else ANY
    return normal_form.total((whole, algebra.scalar(apply("floor", to_term(rest)), signs) if rest else {}))


def extremum(algebra: Algebra, op: str, operands: list[Form]) -> Form:
    beaten = NONPOSITIVE if op == "max" else NONNEGATIVE
    kept: list[Form] = []
    for form in operands:
        if not any(normal_form.signs(normal_form.minus(form, other)) <= beaten for other in kept):
            kept = [other for other in kept if not normal_form.signs(normal_form.minus(other, form)) <= beaten] + [form]
    if len(kept) == 1:
        return kept[0]
    pick = max if op == "max" else min
    # An operand that can have no value has no sign.
    low, high = (pick(end(normal_form.signs(form) or ANY) for form in kept) for end in (min, max))
    return algebra.scalar(apply(op, *sorted(map(to_term, kept), key=str)), normal_form.Signs(range(low, high + 1)))
