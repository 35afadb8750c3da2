"""What the form of a term guarantees wherever it has a value. The kernel trusts these answers.

Balls cannot show that a matrix is symmetric, that a singular one is PSD, or that a square is not negative.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from functools import cache

from ..operations.record import OPERATIONS
from .guarantees import Definiteness, Sign, Symmetry
from .shapes import constant
from .terms import Apply, Number, Over, Recurrence, Term, Variable, bare, is_apply

_SYMMETRIC_SORTS = ("symmetric", "psd", "pd", "diagonal")


class Structure:
    """A False answer means only that the form does not show it."""

    def __init__(self, sequences: Mapping[str, Recurrence]) -> None:
        self._sequences = sequences
        self._assumed: dict[str, set[str]] = {}
        self._reset()
        for quality in ("nonnegative", "symmetric", "psd"):
            self._settle(quality)

    def _reset(self) -> None:
        self.nonnegative: Callable[[Term], bool] = cache(self._nonnegative)
        self.psd: Callable[[Term], bool] = cache(self._psd)
        self._form: Callable[[Term, bool], int] = cache(self._number_form)
        self._factors: Callable[[Term, bool], tuple[tuple[Term, bool], ...]] = cache(self._list_factors)
        self._numbers: dict[Hashable, int] = {}

    def _settle(self, quality: str) -> None:
        """The largest set of sequences whose starts have a quality and whose steps keep it.

        By induction on the order of evaluation, every term of theirs has it.
        """
        matrices = quality != "nonnegative"
        kept = {name for name, r in self._sequences.items() if (len(r.next.shape) == 2) == matrices}
        while kept != self._assumed.get(quality):
            self._assumed[quality] = kept
            self._reset()
            kept = {name for name in kept if all(map(getattr(self, quality), self._sequences[name].parts))}

    def _inherits(self, term: Term, quality: str) -> bool:
        return is_apply(term, "step", "limit") and bare(term.parts[0]).name in self._assumed.get(quality, ())

    def _nonnegative(self, term: Term) -> bool:
        """Every entry is at least 0."""
        term = bare(term)
        if isinstance(term, Number):
            return True
        if isinstance(term, Variable):
            return term.item_sort in ("positive", "nonnegative", "natural", "size", "simplex", "uniform")
        if isinstance(term, Over):
            return self.nonnegative(term.body)
        if not isinstance(term, Apply):
            return False
        return self._is_nonnegative_by_record(term) or self._is_nonnegative_by_algebra(term)

    def _is_nonnegative_by_record(self, term: Apply) -> bool:
        parts = term.parts
        match OPERATIONS[term.op].sign:
            case Sign.POSITIVE | Sign.NONNEGATIVE | Sign.OF_MAGNITUDE:
                return True
            case Sign.NONNEGATIVE_IF_ALL:
                return all(map(self.nonnegative, parts))
            case Sign.NONNEGATIVE_IF_ANY:
                return any(map(self.nonnegative, parts))
            case Sign.NONNEGATIVE_IF_BRANCHES:
                return all(map(self.nonnegative, parts[1:]))
            case Sign.OF_ENTRIES:
                return self.nonnegative(parts[0])
            case Sign.OF_SPECTRUM:
                return self.psd(parts[0])
        return False

    def _is_nonnegative_by_algebra(self, term: Apply) -> bool:
        """The rules that look at how the operands are written, such as that for a square."""
        parts = term.parts
        match term.op:
            case "pow":
                exponent = constant(parts[1])
                return (exponent is not None and exponent % 2 == 0) or self.nonnegative(parts[0])
            case "mul" | "matmul":
                return len(parts[0].shape) < 2 and bare(parts[0]) is bare(parts[1])
            case "diag":
                return self.nonnegative(parts[0]) or (len(parts[0].shape) == 2 and self.psd(parts[0]))
        return self._inherits(term, "nonnegative")

    def symmetric(self, term: Term) -> bool:
        return self._form(term, False) == self._form(term, True)

    def _number_form(self, term: Term, flipped: bool) -> int:
        """A number for the matrix, or its transpose. Equal numbers mean equal matrices."""
        return self._numbers.setdefault(self._describe(bare(term), flipped), len(self._numbers))

    def _describe(self, term: Term, flipped: bool) -> Hashable:
        """A key for the matrix, or its transpose. That of a symmetric one does not depend on `flipped`."""
        if len(term.shape) < 2 or self._inherits(term, "symmetric"):
            return term
        if isinstance(term, Variable) and term.sort in _SYMMETRIC_SORTS:
            return term
        if isinstance(term, Over) and term.op == "sum":
            return ("over", term.index, term.start, term.stop, self._form(term.body, flipped))
        if not isinstance(term, Apply):
            return (term, flipped)
        match OPERATIONS[term.op].symmetry:
            case Symmetry.SYMMETRIC:
                return term
            case Symmetry.OF_OPERANDS:
                return (term.op, *self._forms(term.parts, flipped))
            case Symmetry.OF_UNORDERED_OPERANDS:
                return (term.op, frozenset(Counter(self._forms(term.parts, flipped)).items()))
        return self._describe_by_algebra(term, flipped)

    def _forms(self, terms: tuple[Term, ...], flipped: bool) -> list[int]:
        return [self._form(term, flipped) for term in terms]

    def _describe_by_algebra(self, term: Apply, flipped: bool) -> Hashable:
        """The operations whose transpose rearranges their operands, as in (AB)ᵀ = BᵀAᵀ."""
        parts = term.parts
        in_order = parts[::-1] if flipped else parts
        match term.op:
            case "zeros" | "ones":
                return (term.op, in_order)
            case "array" if all(is_apply(row, "array") for row in parts):
                rows = [tuple(map(bare, row.parts)) for row in parts]
                return ("array", *(zip(*rows, strict=True) if flipped else rows))
            case "transpose":
                return self._describe(bare(parts[0]), not flipped)
            case "outer":
                return ("outer", *self._forms(in_order, flipped))
            case "matmul" | "mul" if len(factors := self._factors(term, flipped)) > 1:
                scalars = Counter(bare(part) for part, _ in factors if not part.shape)
                matrices = (self._form(*factor) for factor in factors if factor[0].shape)
                return ("product", frozenset(scalars.items()), *matrices)
        return (term, flipped)

    def _list_factors(self, term: Term, flipped: bool) -> tuple[tuple[Term, bool], ...]:
        """A product of matrices and scalars, flattened. Each factor says whether it is transposed."""
        term = bare(term)
        if len(term.shape) == 2 and is_apply(term, "transpose"):
            return self._factors(term.parts[0], not flipped)
        if len(term.shape) == 2 and is_apply(term, "matmul", "mul"):
            parts = term.parts[::-1] if flipped else term.parts
            factors = tuple(factor for part in parts for factor in self._factors(part, flipped))
            if len(factors) <= 64:
                return factors
        return ((term, flipped),)

    def _psd(self, term: Term) -> bool:
        """Symmetric, with no negative eigenvalue."""
        term = bare(term)
        if isinstance(term, Variable):
            return term.sort in ("psd", "pd")
        if isinstance(term, Over):
            return term.op == "sum" and self.psd(term.body)
        if not isinstance(term, Apply) or len(term.shape) != 2:
            return False
        parts = term.parts
        match OPERATIONS[term.op].definiteness:
            case Definiteness.PSD | Definiteness.OF_ROOT:
                return True
            case Definiteness.PSD_IF_EQUAL:
                return bare(parts[0]) is bare(parts[1])
            case Definiteness.PD_IF_SYMMETRIC:
                return self.symmetric(parts[0])
            case Definiteness.OF_DIAGONAL:
                return self.nonnegative(parts[0])
            case Definiteness.PSD_IF_ALL:
                return all(map(self.psd, parts))
            case Definiteness.OF_FIRST:
                return self.psd(parts[0])
        match term.op:
            case "div":
                return self.psd(parts[0]) and self.nonnegative(parts[1])
            case "matmul" | "mul":
                return self._is_congruence(self._factors(term, False))
        return self._inherits(term, "psd")

    def _is_congruence(self, factors: tuple[tuple[Term, bool], ...]) -> bool:
        """c X Xᵀ or c X M Xᵀ, with c >= 0 and M PSD."""
        if len(factors) < 2 or not all(self.nonnegative(part) for part, _ in factors if not part.shape):
            return False
        matrices = [factor for factor in factors if factor[0].shape]
        mirrored = zip(matrices, reversed(matrices), strict=True)
        if not all(self._form(*left) == self._form(right, not flipped) for left, (right, flipped) in mirrored):
            return False
        return len(matrices) % 2 == 0 or self.psd(matrices[len(matrices) // 2][0])
