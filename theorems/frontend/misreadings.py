"""Refuses text that Python's parser accepts, but reads otherwise than whoever typed it."""

from __future__ import annotations

import ast
import re
import unicodedata
from collections.abc import Callable

from ..core.errors import ClaimError
from ..core.names import clean_name
from ..core.parser import Reader, refuse_ambiguous_sign, refuse_misreading
from ..core.source import PLAIN_DIGITS, RAISED, Source
from ..core.terms import Term

_GROUPED = re.compile(r"(?:\d{1,3}(?:_\d{3})+|\d*)(?:\.(?:\d{3}_)*\d*)?(?:[eE][-+]?\d+)?")


@refuse_misreading.provide
def _refuse_misreading(reader: Reader, node: ast.expr) -> None:
    source = reader.source
    match node:
        case ast.Name():
            spelling = source.spelling(node)
            if not (spelling.isascii() or node.id in reader.local or reader.names.declares(spelling)):
                _refuse_scripts(spelling, reader.knows)
        case ast.BinOp(op=ast.Pow(), right=ast.Name(id="T")) if not reader.knows("T"):
            raise ClaimError("a transpose is not a power", "Write A.T.")
        case ast.Constant(value=int() | float()):
            _refuse_odd_number(source, node)
        case ast.BinOp(op=ast.Pow(), right=ast.BinOp(op=ast.Pow()) as tower):
            # x²^3 would be the 8th power.
            if source.original(tower).startswith(("⁻", *RAISED)):
                raise ClaimError("a power after a superscript needs brackets", "Write (x²)^3, or x^(2^3).")
        case ast.List(elts=[entry]) if any(re.fullmatch(r"\s+-", sign) for sign in _signs(source, entry)):
            raise ClaimError("entries need commas", "Write [1, -2] for two entries, or [1 - 2] for one.")
        case ast.Compare(comparators=[*inner, _]):
            # The lines `a >= 0` and `-1 <= b` would be the chain a >= 0 - 1 <= b.
            if any(re.fullmatch(r"\s*\n\s*-", sign) for side in inner for sign in _signs(source, side)):
                raise ClaimError(
                    "a line that starts with a minus sign has two readings",
                    "Write `and` between two conditions, or a space after the sign to continue one.",
                )


@refuse_ambiguous_sign.provide
def _refuse_ambiguous_sign(source: Source, node: ast.BinOp, left: Term, right: Term) -> None:
    sign = source.between(node.left, node.right)
    if left.shape and sign.strip(" )") == "^" and source.typed(node.right) == "T":
        raise ClaimError(
            "`^T` has two readings, since `T` is a name of this claim",
            "Write x.T for the transpose, or x**T for the power of each entry.",
        )
    if left.shape and right.shape and set(sign) & set("·⋅×"):
        raise ClaimError(
            "a dot or a cross has two readings between arrays",
            "Write x @ y for the inner or matrix product, or hadamard(x, y) entry by entry.",
        )


def _signs(source: Source, node: ast.expr) -> list[str]:
    """The signs of a sum, each with the spaces round it."""
    signs = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        signs.append(source.between(node.left, node.right).replace("−", "-").lstrip(")").rstrip("("))
        node = node.left
    return signs


def _refuse_odd_number(source: Source, node: ast.expr) -> None:
    typed, original = source.typed(node), source.original(node)
    if original != original.translate(PLAIN_DIGITS) or ("_" in typed and not _GROUPED.fullmatch(typed)):
        # norm(x)^2_2 and norm(x)^2₂ would be the 22nd power.
        raise ClaimError("a number has no subscript", "Write norm(x, 2)**2 for the square of a 2-norm.")
    if re.match(r"0\d", typed) and re.fullmatch(r"\d,", source.before(node)):
        raise ClaimError("a comma does not group digits", "Write 1000 or 1_000.")


def _refuse_scripts(spelling: str, knows: Callable[[str], bool]) -> None:
    """aⁿ would be the name `an`, and xᵢ the name `xi`."""
    for position, letter in enumerate(spelling):
        if (script := unicodedata.decomposition(letter).partition(" ")[0]) in ("<super>", "<sub>"):
            base, small = clean_name(spelling[:position]), clean_name(spelling[position:])
            if knows(base) and knows(small):
                meant = f"{base}**{small} for a power" if script == "<super>" else f"{base}[{small}] for an entry"
                raise ClaimError(f"`{spelling}` would be read as the name `{base}{small}`", f"Write {meant}.")
            return
