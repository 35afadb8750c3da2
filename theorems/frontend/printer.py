"""Prints terms and sorts in the claim language. The parser reads the result back to the same term."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

from ..core import sorts
from ..core.terms import Apply, Let, Number, Over, Term, Variable, is_apply, text_of
from ..operations.record import Binding
from ..operations.scalar_types import COMPARISONS
from ..operations.sequence_types import LATE
from ..operations.table import OPERATIONS


def decimal_text(value: Fraction) -> str:
    """A terminating decimal, with an exponent where that saves a run of zeros."""
    places = value.denominator.bit_length()
    digits = Decimal(value.numerator * 10**places // value.denominator).as_tuple().digits
    mantissa = "".join(map(str, digits)).rstrip("0")
    if not mantissa:
        return "0"
    exponent = len(digits) - len(mantissa) - places
    plain = format(Decimal(f"{mantissa}e{exponent}"), "f")
    return plain if len(plain) <= len(mantissa) + 6 else f"{mantissa}e{exponent}"


def chains(parts: tuple[Term, ...]) -> list[list[Term]]:
    """Groups the parts of an `and` into runs such as a < b, b <= c."""
    runs: list[list[Term]] = []
    for part in parts:
        last = runs[-1][-1] if runs else part
        linked = is_apply(last, *COMPARISONS) and is_apply(part, *COMPARISONS)
        if runs and linked and last.parts[1] is part.parts[0]:
            runs[-1].append(part)
        else:
            runs.append([part])
    return runs


def binding_of(term: Term) -> Binding:
    if not isinstance(term, Apply):
        return Binding.ATOM
    return Binding.IF if term.op == "if" else OPERATIONS[term.op].binding


def to_text(term: Term, context: int = Binding.IF) -> str:
    """The text of a term, in brackets if it binds less tightly than `context`."""
    text = _text(term)
    return f"({text})" if binding_of(term) < context else text


@sorts.sort_text.provide
def sort_text(x: Variable) -> str:
    text = f"{x.item_sort}({', '.join(map(str, x.parts))})" if x.parts else x.item_sort
    return text if x.sort == x.item_sort else f"sequence({text})"


def _listed(terms: tuple[Term, ...]) -> str:
    return ", ".join(map(to_text, terms))


@text_of.provide
def _text(term: Term) -> str:
    if isinstance(term, Number):
        return decimal_text(term.value)
    if isinstance(term, Let):
        return f"{term.name}({_listed(term.arguments)})" if term.arguments else term.name
    if isinstance(term, Over):
        inside = f"{to_text(term.body)} for {term.index} in range({_listed((term.start, term.stop))})"
        if term.op == LATE:
            return inside
        return f"[{inside}]" if term.op == "array" else f"{term.op}({inside})"
    if isinstance(term, Apply):
        return _applied(term)
    return str(term.name).partition("#")[0]


def _chain(links: list[Term]) -> str:
    if len(links) == 1:
        return to_text(links[0], Binding.NOT)
    rest = (f" {OPERATIONS[link.op].symbol} {to_text(link.parts[1], Binding.SUM)}" for link in links)
    return to_text(links[0].parts[0], Binding.SUM) + "".join(rest)


def _applied(term: Apply) -> str:
    """An operation that has a syntax of its own, or else a call or an operator."""
    parts = term.parts
    match term.op:
        case "and":
            return " and ".join(map(_chain, chains(parts)))
        case "if":
            return f"{to_text(parts[1], Binding.OR)} if {to_text(parts[0], Binding.OR)} else {parts[2]}"
        case "pow":
            return f"{to_text(parts[0], Binding.ATOM)}**{to_text(parts[1], Binding.ATOM)}"
        case "transpose":
            return f"{to_text(parts[0], Binding.ATOM)}.T"
        case "value":
            return f"{to_text(parts[0], Binding.ATOM)}({parts[1]})"
        case "index" | "step" | "input":
            return f"{to_text(parts[0], Binding.ATOM)}[{_listed(parts[1:])}]"
        case "slice":
            return ":".join(to_text(end, Binding.OR) for end in parts)
        case "array" | "row":
            return f"[{_listed(parts)}]"
        case "block":
            # A bare list would be read as a row of a block matrix.
            pieces = (f"+{part}" if is_apply(part, "array") else to_text(part) for part in parts)
            return f"block([{', '.join(pieces)}])"
        case "assuming":
            return to_text(parts[0])
        case "open":
            return ""
        case "fro" | "nuc":
            return f'"{term.op}"'
    if OPERATIONS[term.op].symbol:
        return _operator(term)
    return f"{term.op}({_listed(parts)})" if parts else term.op


def _operator(term: Apply) -> str:
    """A prefix operator, or an infix one that associates to the left."""
    operation = OPERATIONS[term.op]
    first, *rest = term.parts
    tighter = operation.binding + 1
    if not rest:
        return operation.symbol + to_text(first, tighter)
    sign = operation.symbol if term.op in ("mul", "div") else f" {operation.symbol} "
    return sign.join([to_text(first, operation.binding), *(to_text(part, tighter) for part in rest)])
