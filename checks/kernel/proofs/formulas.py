"""The normal form of a truth value. Where two terms have values and one formula, they are true together."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sympy.core.symbol import Str

from lemmata.theorems import (
    COMPARISONS,
    Over,
    Term,
    apply,
    bare,
    infinity_sign,
    is_apply,
    mask_shape,
    number,
    substitute,
)

from . import matrix_forms, normal_form, words
from .algebra import Algebra
from .definedness import conditions, is_total
from .normal_form import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, Form, RefusalError, Signs
from .operation_forms import along, definition, masked, tidy_function
from .sum_forms import from_zero


class Formula(NamedTuple):
    """`and` and `or` have formulas as parts, `sign` a scalar form and its possible signs, `not` one formula.

    The other kinds are not taken apart: `all`, `zero`, `psd`, `pd`, and `atom` for anything else.
    """

    kind: str
    parts: tuple[Any, ...]


TRUE, FALSE = Formula("and", ()), Formula("or", ())
RELATIONS = {"lt": POSITIVE, "le": NONNEGATIVE, "gt": NEGATIVE, "ge": NONPOSITIVE, "eq": ZERO, "ne": NONZERO}


def joined(kind: str, formulas: Iterable[Formula]) -> Formula:
    parts = tuple(dict.fromkeys(part for f in formulas for part in (f.parts if f.kind == kind else (f,))))
    if (decisive := FALSE if kind == "and" else TRUE) in parts:
        return decisive
    return parts[0] if len(parts) == 1 else Formula(kind, parts)


def pieces(whole: Formula) -> tuple[Formula, ...]:
    return whole.parts if whole.kind == "and" else (whole,)


def negated(whole: Formula) -> Formula:
    if whole.kind in ("and", "or"):
        return joined("or" if whole.kind == "and" else "and", map(negated, whole.parts))
    if whole.kind == "sign":
        return Formula("sign", (whole.parts[0], ANY - whole.parts[1]))
    return whole.parts[0] if whole.kind == "not" else Formula("not", (whole,))


def primitive(form: Form, signs: Signs = ANY) -> tuple[normal_form.Frozen, Signs]:
    size = normal_form.content(form)
    return frozenset(normal_form.scaled(form, 1 / size).items()), signs if size > 0 else Signs(-s for s in signs)


def thawed(frozen: normal_form.Frozen) -> Form:
    form = dict(frozen)
    return {part: form[part] for part in normal_form.in_order(form)}


def has_sign(algebra: Algebra, form: Form, allowed: Signs) -> Formula:
    possible = normal_form.signs(form)
    if len(form) > 1 and any(e < 0 for monomial, _ in form for _, e in monomial) and algebra.vanishes(form):
        possible = ZERO
    if possible <= allowed or not possible & allowed:
        return TRUE if possible <= allowed else FALSE
    return Formula("sign", primitive(form, allowed))


def _comparison(algebra: Algebra, term: Term) -> Formula:
    left, right = term.parts
    if infinity_sign(left) or infinity_sign(right):
        gap = infinity_sign(right) - infinity_sign(left)
        return has_sign(algebra, normal_form.number(gap), RELATIONS[term.op])
    shape = left.shape or right.shape
    if shape and term.op not in ("eq", "ne"):
        return formula(algebra, along(algebra, "all", term, shape[0], lambda i: masked(term, i)))
    difference = normal_form.minus(*words.sides(algebra, term)[::-1])
    if not shape:
        return has_sign(algebra, difference, RELATIONS[term.op])
    if lengths := algebra.literal(shape):
        entries = (algebra.form((right - left)[place]) for place in itertools.product(*map(range, lengths)))
        zero = joined("and", (has_sign(algebra, form, ZERO) for form in entries))
    else:
        zero = TRUE if algebra.vanishes(difference) else Formula("zero", primitive(difference)[:1])
    return zero if term.op == "eq" else negated(zero)


def definite(algebra: Algebra, form: Form, *, strict: bool) -> Formula:
    if not any(word for _, word in form):
        return has_sign(algebra, form, POSITIVE if strict else NONNEGATIVE)
    frozen = frozenset(normal_form.scaled(form, 1 / normal_form.content(form, signed=False)).items())
    return Formula("pd" if strict else "psd", (frozen,))


def _definiteness(algebra: Algebra, term: Term) -> Formula:
    M, strict = term.parts[0] if term.op != "loewner" else term.parts[1] - term.parts[0], term.op == "is_pd"
    if (rows := matrix_forms.written_out(algebra, M)) is None:
        return definite(algebra, algebra.form(M), strict=strict)
    # Sylvester: the leading minors for a definite matrix, and every principal minor for a semidefinite one.
    every = range(len(rows))
    subsets = (s for m in every for s in ([tuple(every[: m + 1])] if strict else itertools.combinations(every, m + 1)))
    minors = (matrix_forms.minor(algebra, rows, subset, subset) for subset in subsets)
    return joined("and", (has_sign(algebra, form, POSITIVE if strict else NONNEGATIVE) for form in minors))


def atoms_in(whole: Formula) -> Iterator[normal_form.Atom]:
    for part in whole.parts:
        if isinstance(part, Formula):
            yield from atoms_in(part)
        elif isinstance(part, frozenset) and part and isinstance(next(iter(part)), tuple):
            form = thawed(part)
            yield from (*normal_form.scalars_in(form), *(atom for _, word in form for atom, _ in word))


def _at_worst(algebra: Algebra, piece: Formula, index: Term, count: Form) -> Formula | None:
    """An inequality that is linear in the index holds throughout a range if it holds at one of its ends."""
    if piece.kind != "sign" or piece.parts[1] not in (POSITIVE, NONNEGATIVE, NEGATIVE, NONPOSITIVE):
        return None
    form, allowed = thawed(piece.parts[0]), piece.parts[1]
    moving = [part for part in form if any(index.name in atom.term.free for atom, _ in part[0])]
    if len(moving) != 1 or [(atom.term, e) for atom, e in moving[0][0]] != [(index, 1)]:
        return None
    slope = form.pop(moving[0])
    last = normal_form.total((form, normal_form.scaled(normal_form.minus(count, normal_form.number(1)), slope)))
    return has_sign(algebra, last if (slope > 0) == (-1 in allowed) else form, allowed)


def _for_all(algebra: Algebra, loop: Over) -> Formula:
    index, length, body = from_zero(algebra, loop)
    count = algebra.form(length)
    if (value := normal_form.as_number(count)) is not None and (value <= 0 or algebra.literal((length,))):
        return joined("and", (formula(algebra, substitute(body, {index.name: number(i)})) for i in range(int(value))))
    found = []
    for piece in pieces(formula(algebra, body)):
        if (worst := _at_worst(algebra, piece, index, count)) is not None:
            found.append(joined("or", (has_sign(algebra, count, NONPOSITIVE), worst)))
        elif piece.kind != "or" or all(_at_worst(algebra, part, index, count) != TRUE for part in piece.parts):
            found.append(Formula("all", (index.name, frozenset(count.items()), piece)))
    return joined("and", found)


def _has_value(algebra: Algebra, term: Term) -> Formula:
    term = bare(term)
    if is_apply(term, "converges"):
        every = apply("defined", apply("converges", bare(term.parts[0])))
        return TRUE if is_total(algebra, term.parts[0]) else Formula("atom", (every,))
    if is_apply(term, "step") and definition(algebra.root, term) is None and not is_total(algebra, term.parts[0]):
        before = conditions(algebra, term.parts[1])
        value = definition(algebra, term)
        own = Formula("atom", (apply("defined", bare(term.parts[0])[algebra.tidy(term.parts[1])]),))
        return joined(
            "and", [*(formula(algebra, c) for c in before), own if value is None else _has_value(algebra, value)]
        )
    return joined("and", (formula(algebra, condition) for condition in conditions(algebra, term)))


def _formula(algebra: Algebra, term: Term) -> Formula:
    parts = term.parts
    if isinstance(term, Over):
        if term.op == "all":
            return _for_all(algebra, term)
        return negated(_for_all(algebra, Over(Str("all"), *parts[:3], ~term.body)))
    if is_apply(term, *COMPARISONS):
        return _comparison(algebra, term)
    match term.op:
        case "and" | "or":
            return joined(term.op, (formula(algebra, part) for part in parts))
        case "not":
            return negated(formula(algebra, parts[0]))
        case "if":
            return formula(algebra, (~parts[0] | parts[1]) & (parts[0] | parts[2]))
        case "all" | "any":
            shape = mask_shape(parts[0])
            loop = along(algebra, term.op, term, shape[0], lambda i: masked(parts[0], i)) if shape else parts[0]
            return formula(algebra, loop)
        case "is_psd" | "is_pd" | "loewner":
            return _definiteness(algebra, term)
        case "defined":
            return _has_value(algebra, parts[0])
        case "member":
            return Formula("atom", (term.with_parts((algebra.tidy(parts[0]), tidy_function(algebra, parts[1]))),))
        case "converges" | "unique":
            return Formula("atom", (term.with_parts([bare(parts[0])]),))
    raise RefusalError(f"`{term}` is not a truth value")


def formula(algebra: Algebra, term: Term) -> Formula:
    term = bare(term)
    if term not in algebra.memory:
        algebra.ground.spend(40_000)
        algebra.memory[term] = _formula(algebra, term)
    found = algebra.memory[term]
    assert isinstance(found, Formula)
    return found
