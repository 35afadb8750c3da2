"""Words the error for text that the parser has refused, with a guess at what was meant."""

from __future__ import annotations

import ast
import re

from ..core.errors import ClaimError, did_you_mean
from ..core.literals import too_long
from ..core.parser import Reader, unreadable
from ..core.source import Source, name_of, syntax_error
from ..core.terms import DEFINITIONS
from ..operations.table import FUNCTIONS
from .error_hints import CALLED_ONLY, MISTAKES, OTHER_NAMES

_KEYWORD = r"(?:and|or|not|if|else|for|in)\b"
_SIDE_BY_SIDE = rf"(?:\b(?!{_KEYWORD})\w+\s+|[)\]]\s*)(?!{_KEYWORD})\w+"


def _known_mistake(text: str) -> ClaimError | None:
    for pattern, cause, fix in MISTAKES:
        if match := re.search(pattern, text):
            return ClaimError(cause, fix).at(text, *match.span())
    return None


@syntax_error.provide
def _syntax_error(text: str, message: str, position: int) -> ClaimError:
    if "digits" in message:
        return too_long()
    if "nested" in message:
        return ClaimError("this expression is nested too deeply", "Name a part of it with `let`.")
    if mistake := _known_mistake(text):
        return mistake
    if "never closed" not in message and (match := re.search(_SIDE_BY_SIDE, text[:2000])):
        fix = "Write a*b for a product, A @ x for a matrix product, and f(x) for a function."
        return ClaimError("an operator is missing", fix).at(text, *match.span())
    error = syntax_error.default(text, message, position)
    if "never closed" in message or "match" in message:
        error.fix = "Check that the brackets pair up."
    elif "character" in message:
        error.fix = "Write it with plain letters, digits and signs."
    else:
        error.fix = "Is an operand or a bracket missing here?"
    return error


@unreadable.provide
def _unreadable(reader: Reader, node: ast.expr) -> ClaimError:
    match node:
        case ast.Constant():
            return _bad_constant(reader.source, node)
        case ast.Name():
            return _unknown_name(reader, name_of(node))
        case ast.Call(func=ast.Name() as called):
            return reader.source.blame(_not_a_function(reader, name_of(called)), called)
        case ast.Call():
            return ClaimError("a product needs its sign", "Write 2*(a + b) for 2(a + b).")
        case ast.BinOp(op=ast.BitAnd() | ast.BitOr()) | ast.UnaryOp(op=ast.Invert()):
            return ClaimError("& | and ~ belong to the Python spelling", "Write `and`, `or` and `not`.")
        case ast.Attribute():
            return ClaimError("the only attribute is .T", "Call functions by their plain name: norm(x).")
        case ast.ListComp():
            return ClaimError("a list takes one `for`", "Nest two lists for a matrix.")
        case ast.GeneratorExp():
            fix = "Write max(0, max(e for j in ...))."
            return ClaimError("a loop must be the only argument of a reduction", fix)
        case ast.Tuple():
            fix = "Write 0.5 for a decimal, [a, b] for a vector, and `and` between conditions."
            return ClaimError("a comma cannot stand here", fix)
    fix = "It has arithmetic, comparisons, `and`, `or`, `not`, indices and calls."
    return _known_mistake(reader.source.text) or ClaimError("this is not part of the claim language", fix)


def _bad_constant(source: Source, node: ast.Constant) -> ClaimError:
    if node.value is ...:
        return _known_mistake(source.text) or ClaimError("dots cannot stand for terms")
    if isinstance(node.value, complex):
        return ClaimError("a product needs its sign", "Write 2*j for 2j. Numbers are real.")
    if isinstance(node.value, str):
        return ClaimError("text cannot stand here", 'Only "fro" and "nuc" take quotes, as the order of a norm.')
    if isinstance(node.value, bool):
        return ClaimError(f"`{node.value}` is not part of the claim language", "Write the condition itself.")
    return ClaimError(f"`{source.typed(node)}` is not a decimal number", "Write numbers as 16, 0.5 or 1e-3.")


def _unknown_name(reader: Reader, name: str) -> ClaimError:
    if name in FUNCTIONS or name in DEFINITIONS:
        return ClaimError(f"`{name}` is a function", f"Write {name}(...), with any power after the bracket.")
    if name == "t":
        return ClaimError("`t` is the step only inside `next`", 'Declare k = "natural" and write x[k].')
    known = [*reader.local, *reader.names.known()]
    habit = "" if CALLED_ONLY.fullmatch(name) else _other_spelling(name)
    fix = habit or _run_together(name, known) or did_you_mean(name, known, "Declare it in `for`, or in `let`.")
    return ClaimError(f"unknown name `{name}`", fix)


def _run_together(name: str, known: list[str]) -> str:
    """The fix for `Ax` or `x_k`, where the pieces are known."""
    for left in filter(name.startswith, reversed(known)):
        right = name.removeprefix(left)
        if right in known:
            return f"Write {left}*{right} for a product, or {left} @ {right} for a matrix product."
        if right.startswith("_") and (right[1:] in known or right[1:].isdigit()):
            return f"Write {left}[{right[1:]}] for an entry or a step."
    return ""


def _other_spelling(name: str) -> str:
    return f"Write {OTHER_NAMES[name]}." if name in OTHER_NAMES else ""


def _not_a_function(reader: Reader, name: str) -> ClaimError:
    if reader.knows(name):
        fix = f"Write {name}*(...) for a product, or {name}[...] for an entry or a step."
        return ClaimError(f"`{name}` is not a function", fix)
    known = [*FUNCTIONS, *DEFINITIONS, *filter(reader.names.takes_arguments, reader.names.known())]
    fix = _other_spelling(name) or did_you_mean(name, known, f'Define it in `let`, as "{name}(u)" = "...".')
    return ClaimError(f"unknown function `{name}`", fix)
