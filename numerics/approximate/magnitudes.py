"""The size of the terms that a value is summed from: the scale of its rounding error, and of a margin."""

from __future__ import annotations

from functools import lru_cache

from lemmata.theorems import Apply, Over, Term, apply, bare, constant, is_apply, number

# Each of these grows with the size of its operands.
_MONOTONE = ("add", "mul", "matmul", "hadamard", "outer", "kron", "transpose", "sum", "trace", "diag", "entries")


@lru_cache(maxsize=4096)
def magnitude(term: Term) -> Term:
    """The term with cancellation taken out: |a| + |b| for a − b, |A| @ |x| for A @ x, and |term| if no rule applies."""
    term = bare(term)
    if constant(term) == 0:
        return number(0)
    if isinstance(term, Over) and term.op in ("sum", "array"):
        return term.with_parts([*term.parts[:3], magnitude(term.body)])
    if not isinstance(term, Apply):
        return apply("magnitude", term)
    parts = term.parts
    match term.op:
        case op if op in _MONOTONE:
            return term.with_parts(map(magnitude, parts))
        case "sub":
            return magnitude(parts[0]) + magnitude(parts[1])
        case "neg" | "abs":
            return magnitude(parts[0])
        case "div":
            return magnitude(parts[0]) / apply("magnitude", parts[1])
        case "index":
            return _through_first_operand(term)
        case "pow" if constant(parts[1]) == 2:
            return _through_first_operand(term)
        case "norm" if len(parts[0].shape) == 1:
            return _through_first_operand(term)
        case "norm" if is_apply(bare(parts[0]), "add", "sub"):
            return apply("norm", magnitude(parts[0]), "fro")
        case "eigmin" | "eigmax":
            return apply("norm", magnitude(parts[0]), "fro")
        case "limit":
            return _of_limit(term)
    return apply("magnitude", term)


def _through_first_operand(term: Apply) -> Term:
    return term.with_parts([magnitude(term.parts[0]), *term.parts[1:]])


def _of_limit(limit: Apply) -> Term:
    """An entry is approached only as closely as the sequence's first terms and its other entries are large."""
    sequence = limit.parts[0]
    first, second, last = (apply("magnitude", x) for x in (sequence[number(0)], sequence[number(1)], limit))
    total = first + second + last
    return apply("sum", total) * apply("ones", *limit.shape) if limit.shape else total
