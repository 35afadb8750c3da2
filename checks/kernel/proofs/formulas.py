"""Formulas: the normal forms of truth values, as data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import normal_form
from .normal_form import ANY, NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, POSITIVE, ZERO, Form, Signs


class Formula(NamedTuple):
    """`and` and `or` have formulas as parts, `sign` a scalar form and its possible signs, `not` one formula.

    The other kinds are not taken apart: `all`, `zero`, `psd`, `pd`, and `atom` for anything else.
    """

    kind: str
    parts: tuple[Any, ...]


TRUE, FALSE = Formula("and", ()), Formula("or", ())
# The signs of b - a for which a compares so with b.
RELATIONS = {"lt": POSITIVE, "le": NONNEGATIVE, "gt": NEGATIVE, "ge": NONPOSITIVE, "eq": ZERO, "ne": NONZERO}


def joined(kind: str, formulas: Iterable[Formula]) -> Formula:
    """The conjunction or disjunction, flattened and without repeats."""
    parts = tuple(dict.fromkeys(part for f in formulas for part in (f.parts if f.kind == kind else (f,))))
    absorbing = FALSE if kind == "and" else TRUE
    if absorbing in parts:
        return absorbing
    return parts[0] if len(parts) == 1 else Formula(kind, parts)


def pieces(whole: Formula) -> tuple[Formula, ...]:
    """The conjuncts."""
    return whole.parts if whole.kind == "and" else (whole,)


def negated(whole: Formula) -> Formula:
    """By De Morgan's laws, and the complement of a set of signs."""
    if whole.kind in ("and", "or"):
        return joined("or" if whole.kind == "and" else "and", map(negated, whole.parts))
    if whole.kind == "sign":
        return Formula("sign", (whole.parts[0], ANY - whole.parts[1]))
    return whole.parts[0] if whole.kind == "not" else Formula("not", (whole,))


def primitive(form: Form, signs: Signs = ANY) -> tuple[normal_form.Frozen, Signs]:
    """The primitive part of a polynomial, and the signs that it has where the polynomial has one of these."""
    content = normal_form.content(form)
    frozen = frozenset(normal_form.scaled(form, 1 / content).items())
    return frozen, signs if content > 0 else Signs(-sign for sign in signs)


def thawed(frozen: normal_form.Frozen) -> Form:
    """A form that was frozen to be hashed, with its summands in the canonical order."""
    form = dict(frozen)
    return {part: form[part] for part in normal_form.in_order(form)}


def atoms_in(whole: Formula) -> Iterator[normal_form.Atom]:
    for part in whole.parts:
        if isinstance(part, Formula):
            yield from atoms_in(part)
        elif isinstance(part, frozenset) and part and isinstance(next(iter(part)), tuple):
            form = thawed(part)
            yield from (*normal_form.scalars_in(form), *(atom for _, word in form for atom, _ in word))
