"""Guesses the closed form of a number that is known only to lie in a short interval."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from lemmata.numerics.convex import simplest

_CONSTANTS = {"pi": math.pi, "pi**2": math.pi**2, "exp(1)": math.e, "log(2)": math.log(2), "sqrt(pi)": math.pi**0.5}
_SURDS = (2, 3, 5, 6, 7, 10, 11, 13, 17)
# A form counts only if it is this many times shorter than the forms that would hit the interval by chance.
_SURPRISE = 200


def _between(*ends: float) -> Fraction:
    return simplest(*sorted(map(Fraction, ends)))


def _times(share: Fraction, above: str = "", below: str = "") -> str:
    """The text of share·above/below, with no needless factor of 1."""
    top, bottom = [above] if above else [], [below] if below else []
    if abs(share.numerator) != 1 or not top:
        top.insert(0, str(abs(share.numerator)))
    if share.denominator != 1:
        bottom.insert(0, str(share.denominator))
    text = ("-" if share < 0 else "") + "*".join(top)
    if len(bottom) > 1:
        return f"{text}/({'*'.join(bottom)})"
    return f"{text}/{bottom[0]}" if bottom else text


def _forms(low: Fraction, high: Fraction) -> Iterator[tuple[float, str]]:
    """Each form in the interval, with about how many forms as short there are in an interval of length 1."""
    fraction = simplest(low, high)
    yield fraction.denominator**2 / 3, str(fraction)
    if not (fraction and 1e-12 < abs(fraction) < 1e12):
        return
    a, b = float(low), float(high)
    for name, value in (*_CONSTANTS.items(), *((f"sqrt({n})", n**0.5) for n in _SURDS)):
        share = _between(a / value, b / value)
        yield 8 * share.denominator**2 / value, _times(share, name)
        share = _between(a * value, b * value)
        yield 16 * share.denominator**2 * value, _times(share, below=name)
        for multiple in (1, -1, 2, -2, 3, -3, 4, -4):
            for denominator in range(1, 13):
                whole = math.ceil(a * denominator - multiple * value)
                if whole and whole + multiple * value <= b * denominator:
                    text = f"{whole} {'-' if multiple < 0 else '+'} {_times(Fraction(abs(multiple)), name)}"
                    yield 30 * abs(multiple) * denominator**2, f"({text})/{denominator}" if denominator > 1 else text
    square = _between(a * a, b * b)
    yield 8 * square.denominator**2 * abs(a) + 10, f"-sqrt({square})" if a < 0 else f"sqrt({square})"


def closed_form(low: Fraction, high: Fraction) -> str | None:
    """In the claim language. None if every form that fits could be a coincidence."""
    crowd, text = min(_forms(low, high), key=lambda form: (form[0], len(form[1])))
    return text if crowd * (high - low) * _SURPRISE <= 1 else None
