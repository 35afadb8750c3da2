"""Reciprocals, roots, powers and the elementary functions of a form."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from lemmata.theorems import OPERATIONS, SCALAR_FUNCTIONS, Apply, Sign, Term, apply, bare, constant, is_apply

from . import normal_form
from .algebra import Algebra
from .form_to_term import rational, to_term
from .normal_form import ANY, NONNEGATIVE, NONPOSITIVE, POSITIVE, Atom, Form, Monomial


def split(algebra: Algebra, form: Form, allowed: Callable[[Atom], bool]) -> tuple[fmpq, Monomial, Form]:
    """The form as a product of a positive number, a monomial of allowed atoms, and the rest."""
    common = normal_form.common_factor(form, allowed)
    rest = algebra.times(form, normal_form.single(normal_form.inverted(common)))
    size = normal_form.content(rest, signed=False)
    return size, common, normal_form.scaled(rest, 1 / size)


def factorised(algebra: Algebra, form: Form) -> tuple[fmpq, list[tuple[Form, int]]]:
    """The factorisation over the rationals of a polynomial with no negative exponent. A very large one stays whole."""
    atoms = sorted(normal_form.scalars_in(form), key=lambda atom: atom.key)
    algebra.context.budget.spend(20_000 * len(form) * len(atoms))
    if len(form) > 300 or any(e > 64 for monomial, _ in form for _, e in monomial):
        return fmpq(1), [(form, 1)]

    def exponents_of(monomial: Monomial) -> tuple[int, ...]:
        return tuple(dict(monomial).get(atom, 0) for atom in atoms)

    def monomial_of(exponents: Iterable[int | fmpz]) -> Monomial:
        return normal_form.monomial_of(dict(zip(atoms, map(int, exponents), strict=True)))

    ring = fmpq_mpoly_ctx.get(("x", len(atoms)))
    size, found = ring.from_dict({exponents_of(monomial): c for (monomial, _), c in form.items()}).factor()
    return size, [({(monomial_of(es), ()): c for es, c in factor.terms()}, int(times)) for factor, times in found]


def reciprocal(algebra: Algebra, form: Form) -> Form:
    """1/form, as a monomial in the form's irreducible factors, each of which is an atom of the kind `group`.

    The form is not 0 where this is defined, so neither is any factor of it.
    """
    if len(form) <= 1:
        return normal_form.total(
            normal_form.scaled(algebra.monomial(normal_form.inverted(m)), 1 / c) for (m, _), c in form.items()
        )
    top, below = algebra.cleared(form)
    if len(top) <= 1:
        return algebra.times(reciprocal(algebra, top), normal_form.single(below))
    size, found = factorised(algebra, top)
    monomial, coefficient = below, 1 / size
    for factor, exponent in found:
        lead = normal_form.content(factor)
        factor = normal_form.scaled(factor, 1 / lead)
        if len(factor) == 1:
            inverse = normal_form.inverted(next(iter(factor))[0])
        else:
            group = algebra.context.atom(to_term(factor), normal_form.signs(factor), "group")
            algebra.powers[group], inverse = (1, factor), ((group, -1),)
        monomial = normal_form.merged(monomial, tuple((atom, e * exponent) for atom, e in inverse))
        coefficient /= lead**exponent
    # Multiplying by 1 reduces the powers of roots.
    return algebra.times({(monomial, ()): coefficient}, normal_form.number(1))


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
    """An integer power, by repeated squaring."""
    if exponent < 0:
        return power(algebra, reciprocal(algebra, form), -exponent)
    if exponent <= 1:
        return form if exponent else normal_form.number(1)
    half = power(algebra, form, exponent // 2)
    return algebra.product(half, half, form) if exponent % 2 else algebra.product(half, half)


def _primes(value: fmpq) -> list[tuple[int, int]]:
    """The prime factors of a positive rational, with their exponents. A very large integer stays whole."""

    def of(whole: fmpz) -> list[tuple[int, int]]:
        return [(int(p), int(e)) for p, e in whole.factor()] if whole < 2**64 else [(int(whole), 1)]

    return of(value.p) + [(p, -e) for p, e in of(value.q)]


def _of_atom(algebra: Algebra, atom: Atom) -> Form:
    return algebra.monomial(((atom, 1),))


def absolute(algebra: Algebra, form: Form) -> Form:
    """|a·b| = |a|·|b|, and |a| is a or -a if its sign is known. Any other is an atom whose square is a**2."""

    def whole(part: Form) -> Form:
        own = normal_form.signs(part)
        if own <= NONNEGATIVE:
            return part
        if own <= NONPOSITIVE:
            return normal_form.scaled(part, -1)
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


def _root_as_atom(algebra: Algebra, form: Form, order: int) -> Form:
    if not form or form == normal_form.number(1):
        return form
    inner = to_term(form)
    if order != 2:
        term = inner ** rational(fmpq(1, order))
    elif is_apply(inner, "pow") and is_apply(inner.parts[0], "norm") and constant(inner.parts[1]) == 2:
        term = inner.parts[0]
    else:
        term = apply("sqrt", inner)
    return algebra.scalar(term, POSITIVE if normal_form.signs(form) == POSITIVE else NONNEGATIVE, (order, form))


def root(algebra: Algebra, form: Form, order: int) -> Form:
    """The root of a form that is not negative, by root(a·b) = root(a)·root(b) for a, b ≥ 0.

    So a factor comes out only if what is left is not negative either: if the factor is positive, or if no coefficient
    and no power of an atom in the form is negative.
    """
    powers = (normal_form.single((factor,)) for monomial, _ in form for factor in monomial)
    is_termwise = all(normal_form.signs(p) <= NONNEGATIVE for p in powers) and all(c > 0 for c in form.values())
    size, common, rest = split(algebra, form, lambda atom: is_termwise or atom.signs == POSITIVE)
    roots = [_root_as_atom(algebra, rest, order)]
    for prime, exponent in _primes(size):
        roots.append(power(algebra, _root_as_atom(algebra, normal_form.number(prime), order), exponent))
    for atom, exponent in common:
        base = absolute(algebra, _of_atom(algebra, atom))
        if exponent % order == 0:
            roots.append(power(algebra, base, exponent // order))
        else:
            roots.append(power(algebra, _root_as_atom(algebra, base, order), exponent))
    return algebra.product(*roots)


def rational_power(algebra: Algebra, form: Form, exponent: fmpq) -> Form:
    return power(algebra, form if exponent.q == 1 else root(algebra, form, int(exponent.q)), int(exponent.p))


def _signs_of_any_power(base: normal_form.Signs) -> normal_form.Signs:
    """The exponent may be 0, and 0**0 is 1."""
    if base <= NONNEGATIVE:
        return base | POSITIVE
    return ANY if 0 in base else normal_form.NONZERO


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
    signs = _signs_of_any_power(own)
    if own != POSITIVE and not normal_form.is_count(parts):
        return algebra.scalar(to_term(form) ** to_term(parts), signs)
    bases = {m: algebra.scalar(to_term(form) ** to_term(normal_form.single(m)), signs) if m else form for m, _ in parts}
    return algebra.product(*(rational_power(algebra, bases[m], c) for (m, _), c in parts.items()))


def exponential(algebra: Algebra, form: Form) -> Form:
    """exp(Σ c·m) = Π exp(m)**c over the monomials m, and exp(log(a)) = a."""

    def base(monomial: Monomial) -> Form:
        term = to_term(normal_form.single(monomial))
        return algebra.form(term.parts[0]) if is_apply(term, "log") else algebra.scalar(apply("exp", term), POSITIVE)

    return algebra.product(*(rational_power(algebra, base(monomial), c) for (monomial, _), c in form.items()))


def logarithm(algebra: Algebra, form: Form) -> Form:
    """log(a·b) = log(a) + log(b) for a, b > 0; log(exp(a)) = a; and log(sqrt(a)) = log(a)/2."""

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


def guaranteed_signs(term: Term) -> normal_form.Signs:
    """Whether a record says that a result is positive. Every atom learns from `Structure` that it is not negative."""
    return POSITIVE if isinstance(term, Apply) and OPERATIONS[term.op].sign is Sign.POSITIVE else ANY


def by_record(algebra: Algebra, op: str, form: Form) -> Form:
    """A scalar function: its rational value, or else an atom. With a parity, one atom serves f(a) and f(-a)."""
    function = SCALAR_FUNCTIONS[op]
    if function.rational_at and form == normal_form.number(function.rational_at[0]):
        return normal_form.number(function.rational_at[1])
    if op == "sign" and len(own := normal_form.signs(form)) == 1:
        return normal_form.number(min(own))
    is_flipped = bool(function.parity and form) and normal_form.content(form) < 0
    term = apply(op, to_term(normal_form.scaled(form, -1 if is_flipped else 1)))
    atom = algebra.scalar(term, guaranteed_signs(term))
    return normal_form.scaled(atom, function.parity if is_flipped else 1)


def floor(algebra: Algebra, form: Form) -> Form:
    """floor(n + a) = n + floor(a) for an integer n."""
    if (value := normal_form.as_number(form)) is not None:
        return normal_form.number(int(value.floor()))
    whole = {part: c for part, c in form.items() if normal_form.is_whole({part: c})}
    rest = normal_form.minus(form, whole)
    signs = NONNEGATIVE if normal_form.signs(rest) <= NONNEGATIVE else ANY
    return normal_form.total((whole, algebra.scalar(apply("floor", to_term(rest)), signs) if rest else {}))


def extremum(algebra: Algebra, op: str, operands: list[Form]) -> Form:
    """`max` or `min`, without the operands that another is known to dominate.

    The sign function is monotone, so the sign of a maximum is the maximum of the signs.
    """
    no_better = NONPOSITIVE if op == "max" else NONNEGATIVE

    def is_dominated(form: Form, other: Form) -> bool:
        return normal_form.signs(normal_form.minus(form, other)) <= no_better

    kept: list[Form] = []
    for form in operands:
        if not any(is_dominated(form, other) for other in kept):
            kept = [*(other for other in kept if not is_dominated(other, form)), form]
    if len(kept) == 1:
        return kept[0]
    pick = max if op == "max" else min
    signs = [normal_form.signs(form) or ANY for form in kept]  # an operand that is never defined has no sign
    low, high = pick(map(min, signs)), pick(map(max, signs))
    return algebra.scalar(apply(op, *sorted(map(to_term, kept), key=str)), normal_form.Signs(range(low, high + 1)))
