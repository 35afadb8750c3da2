"""sympy's `And` and `Or`, whose meaning must not depend on the order that sympy gave their parts."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.connectives import joined
from ..core.errors import ClaimError
from ..core.shapes import constant
from ..core.substitution import over, substitute
from ..core.terms import Over, Term, Variable, apply, bare, is_apply
from ..operations.record import Need
from ..operations.scalar_types import COMPARISONS
from ..operations.table import OPERATIONS


def unordered(op: str, conditions: Sequence[Term]) -> Term:
    """`and` or `or` as in Kleene's logic: a part that settles it does so even if another has no value.

    Evaluation goes left to right, so parts that need less come first. Where no order will do, all but the last
    are tried under a guard, and once more at the end, where one with no value leaves the whole with none.
    """
    needs = {condition: _needs(condition) for condition in conditions}
    ordered = sorted(needs, key=lambda condition: _how_many(needs[condition]))
    tried, again = [], []
    for position, condition in enumerate(ordered):
        own, later = needs[condition], ordered[position + 1 :]
        if own is None and later:
            raise ClaimError(
                f"`{condition}` and `{later[0]}` may have no value, and sympy has lost their order",
                "Join them with lm.all([...]) or lm.any([...]), which go from left to right.",
            )
        if not own or all(set(own) <= set(needs[other] or ()) for other in later):
            tried.append(condition)
        else:
            tried.append(_under_guard(op, own, condition))
            again.append(condition)
    return joined(op, [*tried, *again])


def _under_guard(op: str, needs: list[Term], condition: Term) -> Term:
    """The condition where it has a value, and elsewhere the truth value that leaves `op` open."""
    if op == "or":
        return apply("and", *needs, condition)
    return apply("or", ~joined("and", needs), condition)


def _how_many(needs: list[Term] | None) -> float:
    return float("inf") if needs is None else len(needs)


def _needs(term: Term) -> list[Term] | None:
    """Conditions that are all true exactly where the term has a value, or None if they are not known.

    Each has a value where those before it are true.
    """
    try:
        return list(dict.fromkeys(_domain(term)))
    except _UnknownDomainError:
        return None


class _UnknownDomainError(Exception):
    pass


_TOTAL = (*COMPARISONS, "not", "pi", "inf", "matmul", "transpose", "array", "trace", "det", "kron", "min", "max")
_FILLED = ("eye", "zeros", "ones")


def _domain(term: Term) -> list[Term]:
    term = bare(term)
    if isinstance(term, Variable) or is_apply(term, "assuming") or not term.parts:
        return []
    if is_apply(term, "and", "or"):
        first, *rest = term.parts
        return _domain(first) + _provided(first if term.op == "and" else ~first, _domain(joined(term.op, rest)))
    if is_apply(term, "if"):
        test, chosen, otherwise = term.parts
        return _domain(test) + _provided(test, _domain(chosen)) + _provided(~test, _domain(otherwise))
    if isinstance(term, Over) and term.op in ("sum", "prod"):
        return _domain(term.start) + _domain(term.stop) + _throughout(term, _domain(term.body))
    return [need for part in term.parts for need in _domain(part)] + _own_domain(term)


def _provided(test: Term, needs: list[Term]) -> list[Term]:
    return [~test | joined("and", needs)] if needs else []


def _throughout(loop: Over, needs: list[Term]) -> list[Term]:
    if not needs:
        return []
    name, each = loop.index.name, joined("and", needs)
    return [over("all", name, loop.start, loop.stop, lambda j: substitute(each, {name: j}))]


def _own_domain(term: Term) -> list[Term]:
    """What an operation needs of operands that have values."""
    if isinstance(term, Over):
        raise _UnknownDomainError
    if is_apply(term, *_TOTAL) or (is_apply(term, *_FILLED) and all(map(_is_positive, term.parts))):
        return []
    if is_apply(term, "inv"):
        return [apply("ne", apply("det", *term.parts), 0)]
    if is_apply(term, "mpow") and _is_natural(term.parts[1]):
        return []
    if is_apply(term, "index") and not term.shape:
        base, *keys = term.parts
        return [need for key, size in zip(keys, base.shape, strict=True) for need in _within(key, size)]
    operation = OPERATIONS[term.op]
    if not operation.entrywise or (term.shape and (operation.domain or term.op == "pow")):
        raise _UnknownDomainError
    if term.op == "pow":
        return _power_domain(*term.parts)
    return [met for position, need in operation.domain for met in _meeting(need, term.parts[position])]


def _within(key: Term, size: Term) -> list[Term]:
    position, length = constant(key), constant(size)
    if position is not None and 0 <= position < (1 if length is None else length):
        return []
    return [key >= 0, key < size]


def _power_domain(base: Term, exponent: Term) -> list[Term]:
    power = constant(exponent)
    if _is_natural(exponent) or _is_positive(base):
        return []
    if power is None:
        return [(base > 0) | (apply("eq", base, 0) & (exponent >= 0)) | ((base < 0) & apply("eq", exponent % 1, 0))]
    if power.denominator == 1:
        return _meeting(Need.NONZERO, base)
    return _meeting(Need.NONNEGATIVE if power > 0 else Need.POSITIVE, base)


def _meeting(need: Need, operand: Term) -> list[Term]:
    if _is_positive(operand):
        return []
    return [apply({Need.NONZERO: "ne", Need.NONNEGATIVE: "ge", Need.POSITIVE: "gt"}[need], operand, 0)]


def _sort(term: Term) -> str:
    term = term.parts[0] if is_apply(term, "assuming") else term
    return term.sort if isinstance(term, Variable) else ""


def _is_positive(term: Term) -> bool:
    return (constant(term) or 0) > 0 or _sort(term) in ("positive", "size")


def _is_natural(term: Term) -> bool:
    value = constant(term)
    return _sort(term) in ("natural", "size") if value is None else value >= 0 and value.denominator == 1
