"""The types of a sequence's terms and limit, and of loops over a range."""

from __future__ import annotations

from ..core.errors import ClaimError
from ..core.shapes import describe
from ..core.terms import Kind, Over, Term, Type, is_apply, number
from .function_types import is_function, repeated
from .operands import TRUTH, WORD, ambiguous, has_matrix, need_integer, need_numbers, need_rank
from .scalar_types import connective

LATE = "late"  # the loop inside `eventually`, which has no end
LATE_SPELLING = "Write eventually(x[k] > 0 for k in range(0, inf)), or lm.eventually(lambda k: x[k] > 0)."


def _need_sequence(x: Term) -> None:
    if x.type.kind is Kind.INPUT:
        raise ClaimError(f"`{x}` is an input, and only a sequence with `start` and `next` has a limit here")
    if x.type.kind is not Kind.SEQUENCE:
        raise ClaimError(f"{describe(x)}, and the name of a sequence is needed", "Write limit(x), with no index.")


def step(x: Term, *keys: Term) -> Type:
    if len(keys) != 1 or is_apply(keys[0], "slice"):
        raise ClaimError("a sequence takes one index", "Write x[k][i] for an entry of a term.")
    need_integer(keys[0], "a step")
    return limit(x)


def limit(x: Term) -> Type:
    _need_sequence(x)
    return Type(Kind.REAL, x.shape)


def converges(x: Term) -> Type:
    _need_sequence(x)
    return TRUTH


def eventually(loop: Term) -> Type:
    if not isinstance(loop, Over) or loop.op != LATE:
        raise ClaimError("`eventually` needs a condition and its step", LATE_SPELLING)
    return TRUTH


def over_range(term: Over) -> Type:
    """The type of a loop over start <= i < stop: that of its body, with one more axis for `array`."""
    if term.op == LATE:
        # Not a truth value by itself, so that nothing can mistake it for a loop that ends.
        connective(term.body)
        return WORD
    need_integer(term.start, "the start of a range")
    need_integer(term.stop, "the end of a range")
    body = term.body
    if term.op in ("all", "any"):
        return connective(body)
    if any(term.index.name in size.free for size in body.shape):
        raise ClaimError(f"the shape of `{body}` changes along the range")
    if term.op == "sum" and is_function(body):
        return repeated(body)
    need_numbers(body)
    if term.op == "array":
        need_rank(body, 0, 1)
        return Type(Kind.REAL, (term.stop if term.start is number(0) else term.stop - term.start, *body.shape))
    if term.op != "sum" and has_matrix(body):
        raise ambiguous(f"`{term.op}`", "Write a product of matrices as a sequence, or use entries(A).")
    return body.type
