"""The record of an operation: its type, domain, meaning, sign, derivative and printing."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, IntEnum

from ..core.guarantees import Definiteness, Sign, Symmetry
from ..core.shapes import check_entries
from ..core.terms import OPERATION_TYPES, Term, Type
from .operands import Signature, wrong_count


class Need(Enum):
    """A condition on one operand. The value says how it fails."""

    NONZERO = "divides by zero"
    NONNEGATIVE = "takes the root of a negative number"
    POSITIVE = "needs a positive number"
    SYMMETRIC = "needs a symmetric matrix"
    PSD = "needs a positive semidefinite matrix"
    PD = "needs a positive definite matrix"
    FULL_RANK = "needs a matrix of full rank"


class Binding(IntEnum):
    """How tightly a printed form holds together, as in Python."""

    IF = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    SUM = 5
    PRODUCT = 6
    SIGN = 7
    POWER = 8
    ATOM = 9


@dataclass(frozen=True, kw_only=True)
class ScalarFunction:
    """A real function f of one number: its name in each library that computes it, and what is known of it.

    A formula is text in the claim language over `x`, with + - * /, whole powers, numbers and scalar functions. To give
    a `derivative` is to say that f is continuous on its domain, and has that derivative wherever the formula has a
    value inside the domain.
    """

    numpy: str  # a ufunc
    mpmath: str
    arb: str  # a method of a ball
    derivative: str = ""
    identity: str = ""  # a formula that proofs write for f(x). It equals f on the domain.
    rational_at: tuple[int, int] | None = None  # (x, f(x)), which a ball would only enclose
    parity: int = 0  # f(−x) = parity·f(x), if this is 1 or −1
    bound: int | None = None  # f is defined everywhere, and |f| ≤ bound
    transcendental: bool = True  # if not, exact arithmetic has code of its own for f


@dataclass(frozen=True)
class Operation:
    """`latex` is a template over #0, #1, ...; for an infix operation, the sign between operands.

    The meaning is `function` or `method`. An operation with neither is composed of others in `numerics/evaluation/`.
    """

    name: str
    operands: str  # as shown in messages; `?` marks an optional one and `...` any number more
    signature: Signature
    latex: str = ""
    domain: tuple[tuple[int, Need], ...] = ()
    entrywise: bool = False
    symbol: str = ""  # the sign of an infix or prefix operation
    binding: Binding = Binding.ATOM
    callable: bool = True  # users write it as name(...)
    function: ScalarFunction | None = None  # applied to each entry
    method: str = ""  # of `Arithmetic`, applied to the one operand, a matrix
    sympy: str = ""  # the class in sympy that means the same, with the same operands
    sign: Sign = Sign.UNKNOWN
    symmetry: Symmetry = Symmetry.UNKNOWN
    definiteness: Definiteness = Definiteness.UNKNOWN

    @property
    def parameters(self) -> list[str]:
        return self.operands.replace("?", "").split()

    def type_of(self, operands: tuple[Term, ...]) -> Type:
        names = self.operands.split()
        least = sum(not name.endswith(("?", "...")) for name in names)
        if len(operands) < least or (len(operands) > len(names) and "..." not in names):
            raise wrong_count(self.name, self.parameters, len(operands))
        result = self.signature(*operands)
        check_entries(result.shape)
        return result


# `table.py` fills this, so it has the operation of any term that exists.
OPERATIONS: dict[str, Operation] = {}


def declare(*operations: Operation) -> None:
    for operation in operations:
        if operation.name in OPERATIONS:
            raise ValueError(f"`{operation.name}` is an operation already")
        OPERATIONS[operation.name] = operation
        OPERATION_TYPES[operation.name] = operation.type_of
