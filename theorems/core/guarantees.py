"""What the form of a result guarantees, wherever it has a value. An operation's record picks one of each kind.

`structure.py` and the sign rules of the proof kernel believe these. "First" means the first operand.
"""

from enum import Enum, auto


class Sign(Enum):
    """Of every entry of the result."""

    UNKNOWN = auto()
    POSITIVE = auto()  # > 0
    NONNEGATIVE = auto()  # ≥ 0
    OF_MAGNITUDE = auto()  # 0 where the operand is 0, and > 0 elsewhere
    OF_ARGUMENT = auto()  # that of the operand
    OF_ENTRIES = auto()  # each is an entry of the first
    OF_SPECTRUM = auto()  # ≥ 0 for a PSD matrix, > 0 for a PD one, and 0 for the matrix 0
    NONNEGATIVE_IF_ALL = auto()  # ≥ 0 if all operands are
    NONNEGATIVE_IF_ANY = auto()  # ≥ 0 if some operand is
    NONNEGATIVE_IF_BRANCHES = auto()  # ≥ 0 if all operands after the first are


class Symmetry(Enum):
    """Of a result that is a matrix."""

    UNKNOWN = auto()
    SYMMETRIC = auto()
    OF_OPERANDS = auto()  # f(A, B)ᵀ = f(Aᵀ, Bᵀ)
    OF_UNORDERED_OPERANDS = auto()  # f(A, B)ᵀ = f(Aᵀ, Bᵀ) = f(Bᵀ, Aᵀ)


class Definiteness(Enum):
    """Of a result that is a matrix. PSD and PD include symmetry."""

    UNKNOWN = auto()
    PSD = auto()
    OF_FIRST = auto()  # PSD if the first is, and PD if it is
    OF_ROOT = auto()  # PSD, and PD if the first is
    OF_DIAGONAL = auto()  # PSD if the entries of the first are ≥ 0, and PD if they are > 0
    PD_IF_SYMMETRIC = auto()  # PD if the first is symmetric
    PSD_IF_ALL = auto()  # PSD if all operands are
    PSD_IF_EQUAL = auto()  # PSD if the two operands are equal
