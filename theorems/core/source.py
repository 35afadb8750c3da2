"""Turns an expression as people type it into a Python syntax tree, which is never run."""

from __future__ import annotations

import ast
import re
import unicodedata
import warnings

from .errors import ClaimError
from .extension import ExtensionPoint
from .names import refuse_merged

# `lambda` is a Python keyword, so it passes through the parser under this name.
_LAMBDA = "lambda_ǂ"
_SIGNS = {
    **{"^": "**", "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "−": "-", "–": "-"},
    **{"≦": "<=", "≧": ">=", "÷": "/", "∗": "*", "⊤": ".T ", "^⊤": ".T "},
    **{"×": "*", "·": "*", "⋅": "*", "∞": " inf ", "ᵀ": ".T "},
    **{"“": '"', "”": '"', "‘": "'", "’": "'", "\ufeff": "", "\u200b": ""},
}
PLAIN_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_PIECE = re.compile(rf"\blambda(?![^\W{RAISED}ᵀ])|\^⊤|⁻?[{RAISED}]+|.", re.DOTALL)


@ExtensionPoint
def syntax_error(text: str, message: str, position: int) -> ClaimError:
    """The error for text that Python's parser refuses, with this message, at this position."""
    return ClaimError(f"cannot read this expression: {message}").at(text, position, position + 1)


def name_of(node: ast.Name) -> str:
    return "lambda" if node.id == _LAMBDA else node.id


class Source:
    """An expression, its tree, and the way back from a node to the characters that were typed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._origin: list[int] = []  # for each byte given to the parser, its place in `text`
        pieces: list[str] = []
        for match in _PIECE.finditer(text):
            piece = self._read(match.group())
            if not pieces and not (piece := piece.lstrip()):
                continue  # Python would take leading spaces for an indent
            pieces.append(piece)
            self._origin += [match.start()] * len(piece.encode(errors="replace"))
        self._origin.append(len(text))
        self._python = "".join(pieces).encode(errors="replace")
        self.tree = self._parse()
        if not text.isascii():
            self._refuse_merged()

    def _refuse_merged(self) -> None:
        try:
            refuse_merged(self.spelling(node) for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        except ClaimError as error:
            raise self.blame(error, self.tree) from None

    @staticmethod
    def _read(piece: str) -> str:
        if piece == "lambda":
            return _LAMBDA
        if piece[-1] in RAISED:
            # The brackets keep x²3 and x².5 from reading as one exponent.
            return f"**({unicodedata.normalize('NFKC', piece).replace('−', '-')})"
        return " " if piece.isspace() else _SIGNS.get(piece, piece.translate(PLAIN_DIGITS))

    def _parse(self) -> ast.expr:
        if not self._python:
            raise ClaimError("the expression is empty")
        if (comment := self.text.find("#")) >= 0:
            # Python would drop the rest, with any lines that follow.
            error = ClaimError("an expression cannot hold a comment", "Put it outside the quotes.")
            raise error.at(self.text, comment, comment + 1)
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self._python.decode(), mode="eval").body
        except RecursionError, MemoryError:
            raise ClaimError("this expression is nested too deeply") from None
        except (SyntaxError, ValueError) as error:
            column = getattr(error, "offset", None) or len(self._python) + 1
            position = self._origin[len(self._python.decode()[: column - 1].encode())]
            raise syntax_error(self.text, str(getattr(error, "msg", error)), position) from None

    def typed(self, node: ast.expr) -> str:
        """The characters of a node, as Python's parser got them."""
        return self._python[node.col_offset : node.end_col_offset].decode()

    def original(self, node: ast.expr) -> str:
        """The characters of a node before any was replaced."""
        return self.text[self._origin[node.col_offset] : self._origin[node.end_col_offset or 0]]

    def spelling(self, node: ast.Name) -> str:
        """A name before Python merged it with its variants. A subscript digit is already a plain one."""
        return name_of(node) if node.id == _LAMBDA else self.typed(node)

    def before(self, node: ast.expr) -> str:
        """The two characters in front of a node."""
        start = self._origin[node.col_offset]
        return self.text[max(start - 2, 0) : start]

    def between(self, left: ast.expr, right: ast.expr) -> str:
        """What was typed between two operands."""
        return self.text[self._origin[left.end_col_offset or 0] : self._origin[right.col_offset]]

    def blame(self, error: ClaimError, node: ast.expr) -> ClaimError:
        return error.at(self.text, self._origin[node.col_offset], self._origin[node.end_col_offset or 0])
