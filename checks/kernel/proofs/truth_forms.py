"""The formula of each kind of truth value. It is equivalent to the term wherever the term is defined."""

from __future__ import annotations

import itertools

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
from .definedness import is_total
from .formulas import FALSE, RELATIONS, TRUE, Formula, joined, negated, pieces, primitive, thawed
from .normal_form import NEGATIVE, NONNEGATIVE, NONPOSITIVE, POSITIVE, ZERO, Form, Signs
from .operation_forms import definition, normalised_function
from .refusals import RefusalError
from .syntax import along, defined, from_zero, masked


def has_sign(algebra: Algebra, form: Form, allowed: Signs) -> Formula:
    """That a number has one of these signs. It is decided here if the signs of its atoms suffice."""
    possible = normal_form.signs(form)
    has_denominator = any(e < 0 for monomial, _ in form for _, e in monomial)
    if len(form) > 1 and has_denominator and algebra.vanishes(form):
        possible = ZERO
    if possible <= allowed:
        return TRUE
    if not possible & allowed:
        return FALSE
    return Formula("sign", primitive(form, allowed))


def _comparison(algebra: Algebra, term: Term) -> Formula:
    """By the sign of right - left. Arrays are ordered entry by entry, and unequal if some entry differs."""
    left, right = term.parts
    if infinity_sign(left) or infinity_sign(right):
        gap = infinity_sign(right) - infinity_sign(left)
        return has_sign(algebra, normal_form.number(gap), RELATIONS[term.op])
    shape = left.shape or right.shape
    if shape and term.op not in ("eq", "ne"):
        return algebra.formula(along(algebra, "all", term, shape[0], lambda i: masked(term, i)))
    difference = normal_form.minus(*words.operand_forms(algebra, term)[::-1])
    if not shape:
        return has_sign(algebra, difference, RELATIONS[term.op])
    if lengths := algebra.literal(shape):
        entries = (algebra.form((right - left)[place]) for place in itertools.product(*map(range, lengths)))
        zero = joined("and", (has_sign(algebra, form, ZERO) for form in entries))
    elif algebra.vanishes(difference):
        zero = TRUE
    else:
        zero = Formula("zero", (primitive(difference)[0],))
    return zero if term.op == "eq" else negated(zero)


def definite(algebra: Algebra, form: Form, *, strict: bool) -> Formula:
    """That a matrix is semidefinite, or definite if `strict`. For c·I that is the sign of c."""
    if not any(word for _, word in form):
        return has_sign(algebra, form, POSITIVE if strict else NONNEGATIVE)
    frozen = frozenset(normal_form.scaled(form, 1 / normal_form.content(form, signed=False)).items())
    return Formula("pd" if strict else "psd", (frozen,))


def _definiteness(algebra: Algebra, term: Term) -> Formula:
    """For an expanded matrix, by Sylvester's criterion on its leading minors, or on all principal ones for `is_psd`."""
    M = term.parts[1] - term.parts[0] if term.op == "loewner" else term.parts[0]
    strict = term.op == "is_pd"
    if (rows := matrix_forms.written_out(algebra, M)) is None:
        return definite(algebra, algebra.form(M), strict=strict)
    orders = range(1, len(rows) + 1)
    if strict:
        subsets = [tuple(range(order)) for order in orders]
    else:
        subsets = [subset for order in orders for subset in itertools.combinations(range(len(rows)), order)]
    minors = (matrix_forms.minor(algebra, rows, subset, subset) for subset in subsets)
    return joined("and", (has_sign(algebra, form, POSITIVE if strict else NONNEGATIVE) for form in minors))


def _at_worst(algebra: Algebra, piece: Formula, index: Term, count: Form) -> Formula | None:
    """An inequality a + b·j ≥ 0, with b a constant, at the end of 0 ≤ j < count where it is hardest to meet.

    It holds throughout a range that is not empty just if it holds there. Likewise for the other inequalities, and
    None for any other formula.
    """
    if piece.kind != "sign" or piece.parts[1] not in (POSITIVE, NONNEGATIVE, NEGATIVE, NONPOSITIVE):
        return None
    form, allowed = thawed(piece.parts[0]), piece.parts[1]
    moving = [part for part in form if any(index.name in atom.term.free for atom, _ in part[0])]
    if len(moving) != 1 or [(atom.term, e) for atom, e in moving[0][0]] != [(index, 1)]:
        return None
    slope = form[moving[0]]
    at_first = {part: c for part, c in form.items() if part != moving[0]}
    last_index = normal_form.minus(count, normal_form.number(1))
    at_last = normal_form.total((at_first, normal_form.scaled(last_index, slope)))
    is_upper_bound = -1 in allowed
    return has_sign(algebra, at_last if (slope > 0) == is_upper_bound else at_first, allowed)


def _for_all(algebra: Algebra, loop: Over) -> Formula:
    """∀ distributes over a conjunction. A short range is written out, and a linear inequality is taken at one end."""
    index, length, body = from_zero(algebra, loop)
    count = algebra.form(length)
    if (value := normal_form.as_number(count)) is not None and (value <= 0 or algebra.literal((length,))):
        return joined("and", (algebra.formula(substitute(body, {index.name: number(i)})) for i in range(int(value))))
    found = []
    for piece in pieces(algebra.formula(body)):
        if (worst := _at_worst(algebra, piece, index, count)) is not None:
            found.append(joined("or", (has_sign(algebra, count, NONPOSITIVE), worst)))
        elif piece.kind != "or" or all(_at_worst(algebra, part, index, count) != TRUE for part in piece.parts):
            found.append(Formula("all", (index.name, frozenset(count.items()), piece)))
    return joined("and", found)


def _has_value(algebra: Algebra, term: Term) -> Formula:
    """The formula of `defined(term)`: its conditions, with an atom for a term of a sequence that cannot be unfolded."""
    term = bare(term)
    if is_apply(term, "converges"):
        if is_total(algebra, term.parts[0]):
            return TRUE
        return Formula("atom", (defined(apply("converges", bare(term.parts[0]))),))
    if is_apply(term, "step") and definition(algebra.root, term) is None and not is_total(algebra, term.parts[0]):
        sequence, index = term.parts
        of_index = algebra.conditions(index)
        value = definition(algebra, term)  # the equations may show which case applies
        atom = Formula("atom", (defined(bare(sequence)[algebra.normalised(index)]),))
        found = [algebra.formula(condition) for condition in of_index]
        found.append(atom if value is None else _has_value(algebra, value))
        return joined("and", found)
    return joined("and", (algebra.formula(condition) for condition in algebra.conditions(term)))


def formula_of(algebra: Algebra, term: Term) -> Formula:
    """One level of `Algebra.formula`."""
    parts = term.parts
    if isinstance(term, Over):
        if term.op == "all":
            return _for_all(algebra, term)
        return negated(_for_all(algebra, Over(Str("all"), *parts[:3], ~term.body)))
    if is_apply(term, *COMPARISONS):
        return _comparison(algebra, term)
    match term.op:
        case "and" | "or":
            return joined(term.op, (algebra.formula(part) for part in parts))
        case "not":
            return negated(algebra.formula(parts[0]))
        case "if":
            return algebra.formula((~parts[0] | parts[1]) & (parts[0] | parts[2]))
        case "all" | "any":
            shape = mask_shape(parts[0])
            loop = along(algebra, term.op, term, shape[0], lambda i: masked(parts[0], i)) if shape else parts[0]
            return algebra.formula(loop)
        case "is_psd" | "is_pd" | "loewner":
            return _definiteness(algebra, term)
        case "defined":
            return _has_value(algebra, parts[0])
        case "member":
            return Formula(
                "atom", (term.with_parts((algebra.normalised(parts[0]), normalised_function(algebra, parts[1]))),)
            )
        case "converges" | "unique":
            return Formula("atom", (term.with_parts([bare(parts[0])]),))
    raise RefusalError(f"`{term}` is not a truth value")
