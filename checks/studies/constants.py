"""The constants of a claim: the abbreviations that stand for plain numbers."""

from __future__ import annotations

import math
from fractions import Fraction

from lemmata.numerics import Evaluator, Precise
from lemmata.theorems import Claim, ClaimError, Kind, Let, constant, did_you_mean, number


def number_text(value: Fraction) -> str:
    """A fraction, or a decimal where that is exact and shorter."""
    is_decimal = 10 ** value.denominator.bit_length() % value.denominator == 0
    return min(str(value), str(number(value)), key=len) if is_decimal else str(value)


def _constants(claim: Claim) -> dict[str, Fraction]:
    """The abbreviations in use that stand for plain numbers."""
    found, statement = {}, claim.statement
    for use in statement.terms:
        numeric = use.type.kind in (Kind.REAL, Kind.INTEGER) and not use.shape
        if isinstance(use, Let) and numeric and not use.arguments and not statement.depends_on(use):
            with (arithmetic := Precise(30)).active():
                value = Evaluator(arithmetic, statement.sequences, {}).value(use)
            if value.fault is None and math.isfinite(near := float(value.data[0])):
                found[use.name] = exact if (exact := constant(use)) is not None else Fraction(f"{near:.9g}")
    return found


def first_value(claim: Claim, name: str) -> Fraction:
    """The value that the claim gives a constant. If the name is not one, the error says how to make it one."""
    known = _constants(claim)
    if name in known:
        return known[name]
    place = f"claim `{claim.id}`"
    if name in claim.statement.declared:
        fix = f'Move it to [claim.let], with a first guess: {name} = "1".'
        raise ClaimError(f"`{name}` is a variable, and a constant is needed", fix, place=place)
    if name in (header.partition("(")[0] for header in claim.statement.lets):
        fix = f'Give it a plain number, as in {name} = "1", and use it in the claim.'
        raise ClaimError(f"`{name}` is not a number that the claim uses", fix, place=place)
    advice = f'Write {name} in place of the number, and {name} = "1" under [claim.let].'
    fix = did_you_mean(name, known, f"Its constants are: {', '.join(known)}." if known else advice)
    raise ClaimError(f"there is no constant `{name}`", fix, place=place)
