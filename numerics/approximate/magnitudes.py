"""The size of the terms that a value is summed from: the scale of its rounding error, and of a margin."""

from __future__ import annotations

from functools import lru_cache

from lemmata.theorems import Apply, Over, Term, apply, bare, constant, is_apply, number

# Each of these grows with the size of its operands.
_MONOTONE = ("add", "mul", "matmul", "hadamard", "outer", "kron", "transpose", "sum", "trace", "diag", "entries")


@lru_cache(maxsize=4096)
def magnitude(term: Term) -> Term:
    term = bare(term)
    if constant(term) == 0:
        return number(0)
    if isinstance(term, Over) and term.op in ("sum", "array"):
        return term.with_parts([*term.parts[:3], magnitude(term.body)])
    if isinstance(term, Apply):
        parts = term.parts
        if term.op in _MONOTONE:
            return term.with_parts(map(magnitude, parts))
        if term.op == "sub":
            return magnitude(parts[0]) + magnitude(parts[1])
        if term.op in ("neg", "abs"):
            return magnitude(parts[0])
        if term.op == "div":
            return magnitude(parts[0]) / apply("magnitude", parts[1])
        if term.op == "index" or (term.op == "pow" and constant(parts[1]) == 2):
            return term.with_parts([magnitude(parts[0]), *parts[1:]])
        if term.op == "norm" and len(parts[0].shape) == 1:
            return term.with_parts([magnitude(parts[0]), *parts[1:]])
        if term.op == "norm" and is_apply(bare(parts[0]), "add", "sub"):
            return apply("norm", magnitude(parts[0]), "fro")
        if term.op in ("eigmin", "eigmax"):
            return apply("norm", magnitude(parts[0]), "fro")
        if term.op == "limit":
            # An entry is approached only as closely as the sequence's first terms and its other entries are large.
            first, second, last = (apply("magnitude", x) for x in (parts[0][number(0)], parts[0][number(1)], term))
            total = first + second + last
            return apply("sum", total) * apply("ones", *term.shape) if term.shape else total
    return apply("magnitude", term)
