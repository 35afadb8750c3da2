"""Operations that are defined by others. A use of one means its definition, so nothing else needs to know of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..core.connectives import explicit
from ..core.errors import ClaimError
from ..core.parser import Fixed, parse
from ..core.shapes import describe
from ..core.terms import DEFINITIONS, Defined, Kind, Term, as_word
from .operands import wrong_count
from .table import OPERATIONS


@dataclass(frozen=True)
class Operand:
    """What may stand for one parameter."""

    description: str
    ranks: tuple[int, ...]
    kinds: tuple[Kind, ...] = (Kind.REAL, Kind.INTEGER)

    def admits(self, term: Term) -> bool:
        return term.type.kind in self.kinds and len(term.shape) in self.ranks


INTEGER = Operand("an integer", (0,), (Kind.INTEGER,))
SCALAR = Operand("a scalar", (0,))
VECTOR = Operand("a vector", (1,))
SCALAR_OR_VECTOR = Operand("a scalar or a vector", (0, 1))
MATRIX = Operand("a matrix", (2,))


class _Parameters(Fixed):
    """The names inside a definition, which are none of the claim's.

    Other defined operations are written out there, so that a claim remains free to use their names.
    """

    def takes_arguments(self, name: str) -> bool:
        return name in DEFINITIONS

    def resolve(self, name: str, arguments: tuple[Term, ...], step: Term | None) -> Term | None:
        return DEFINITIONS[name].use(arguments).value if arguments else self.values.get(name)


@dataclass(frozen=True)
class DefinedOperation:
    name: str
    operands: Mapping[str, Operand]
    definition: str
    latex: str

    @property
    def parameters(self) -> list[str]:
        return list(self.operands)

    @property
    def header(self) -> str:
        return f"{self.name}({', '.join(self.operands)})"

    def use(self, operands: tuple[Term, ...]) -> Defined:
        self._check(operands)
        arguments = [*map(explicit, operands)]
        try:
            value = parse(self.definition, _Parameters(dict(zip(self.operands, arguments, strict=True))))
        except ClaimError as error:
            # A new error, which points at the user's text and not at the definition.
            fix = f"{self.header} means {self.definition}."
            raise ClaimError(f"in `{self.name}`, {error.cause}", fix) from None
        return Defined(as_word(self.header), as_word(self.definition), explicit(value), *arguments)

    def _check(self, operands: tuple[Term, ...]) -> None:
        if len(operands) != len(self.operands):
            raise wrong_count(self.name, self.operands, len(operands))
        for (parameter, wanted), operand in zip(self.operands.items(), operands, strict=True):
            if not wanted.admits(operand):
                raise ClaimError(
                    f"`{self.name}` needs {wanted.description} for `{parameter}`, and {describe(operand)}",
                    f"{self.header} means {self.definition}.",
                )


def define(name: str, *, operands: Mapping[str, Operand], definition: str, latex: str = "") -> None:
    """Adds a word to both spellings of the language.

    `definition` is text in the claim language, over the names of `operands` and the other words. `latex` is a
    template over #0, #1, ... that needs no brackets round it; without one, the word is typeset as a call.
    """
    if name in OPERATIONS or name in DEFINITIONS:
        raise ValueError(f"`{name}` is a word already")
    if not operands:
        raise ValueError(f"`{name}` needs an operand")
    DEFINITIONS[name] = DefinedOperation(name, operands, definition, latex)
