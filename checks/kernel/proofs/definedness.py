"""When a term has a value: a list of conditions, each of which has a value if those before it are true.

They are never weaker than the language's own. They are stronger for a few operations (an array must not be
empty, and a limit must exist), and `is_exact` says where.
"""

from __future__ import annotations

from collections.abc import Iterator

from lemmata.theorems import (
    OPERATIONS,
    Apply,
    Kind,
    Need,
    Over,
    Term,
    Variable,
    apply,
    bare,
    circular_names,
    constant,
    integer_operands,
    is_apply,
    is_indicator,
    mask_shape,
    members,
    minimisers,
    number,
    order_of,
    unabbreviated,
    walk,
)

from . import normal_form
from .algebra import Algebra
from .formulas import TRUE
from .operation_forms import definition
from .refusals import RefusalError
from .sizes import defining_terms, need_sound_joins
from .syntax import along, defined, entry, equal, from_zero, is_entrywise, masked, over


def _need(algebra: Algebra, need: Need, x: Term) -> Iterator[Term]:
    structure = algebra.context.structure
    if need is Need.NONZERO:
        yield abs(x) > 0 if x.shape else apply("ne", x, 0)
    elif need is Need.POSITIVE:
        yield x > 0
    elif need is Need.NONNEGATIVE:
        yield from [x >= 0] * (not structure.nonnegative(x))
    elif need is Need.SYMMETRIC:
        yield equal(x, x.T)
    elif need is Need.FULL_RANK:
        yield equal(apply("rank", x), apply("min", *x.shape) if x.shape[0] is not x.shape[1] else x.shape[0])
    elif need is Need.PD or not structure.psd(x):
        yield apply("is_pd" if need is Need.PD else "is_psd", x)


def _is_whole(algebra: Algebra, exponent: Term) -> bool:
    value = constant(exponent)
    return algebra.context.is_whole(exponent) or (value is not None and value.denominator == 1)


def _is_integer(x: Term) -> Term:
    return equal(apply("floor", x), x)


def _matrix_power(algebra: Algebra, M: Term, exponent: Term) -> Iterator[Term]:
    whole = (exponent >= 0) | next(_need(algebra, Need.FULL_RANK, M))
    if _is_whole(algebra, exponent):
        yield whole
    else:
        real = (equal(M, M.T), apply("is_psd", M), (exponent > 0) | apply("is_pd", M))
        yield from (_is_integer(exponent) | condition for condition in real)
        yield ~_is_integer(exponent) | whole


def _power(algebra: Algebra, term: Term) -> Iterator[Term]:
    base, exponent = term.parts
    if (value := constant(exponent)) is not None:
        if value < 0 or value.denominator > 1:
            need = Need.NONZERO if value.denominator == 1 else Need.POSITIVE if value < 0 else Need.NONNEGATIVE
            yield from _need(algebra, need, base)
    elif term.shape:
        yield along(algebra, "all", term, term.shape[0], lambda i: defined(entry(term, i)))
    elif _is_whole(algebra, exponent):
        yield (exponent >= 0) | apply("ne", base, 0)
    else:
        yield (base > 0) | (((base >= 0) | _is_integer(exponent)) & (apply("ne", base, 0) | (exponent >= 0)))


def _index(term: Term) -> Iterator[Term]:
    for key, size in zip(term.parts[1:], term.parts[0].shape, strict=False):
        for end in key.parts if is_apply(key, "slice") else (key,):
            if not is_apply(end, "open"):
                yield from (end >= 0, end < size if end is key else end <= size)


def _own(algebra: Algebra, term: Apply) -> Iterator[Term]:
    """Beyond values for the operands."""
    parts = term.parts
    for place, need in OPERATIONS[term.op].domain:
        yield from _need(algebra, need, parts[place])
    match term.op:
        case "pow":
            yield from _power(algebra, term)
        case "index":
            yield from _index(term)
        case "norm" if order_of(parts[1] if parts[1:] else None) == "p":
            yield parts[1] > 0
        case "mpow":
            yield from _matrix_power(algebra, *parts)
        case "min_norm":
            yield equal(parts[0] @ apply("pinv", parts[0]) @ parts[1], parts[1])
            yield from [parts[2] >= 1] if parts[2:] and order_of(parts[2]) != "inf" else []
        case "converges":
            yield from [] if is_total(algebra, parts[0]) else [defined(term)]
        case "limit":
            yield from algebra.conditions(converges := apply("converges", parts[0]))
            yield converges
        case "input":
            yield parts[1] >= 0
        case "value":
            yield from (apply("member", parts[1], f) for f in members(parts[0]) if is_indicator(f))
        case "prox":
            yield from (h > 0 for h in parts[2:])
        case "argmin" if unabbreviated(term) not in map(unabbreviated, minimisers(algebra.context.statement)):
            raise RefusalError(f"the claim does not assume that `{term}` exists")
        case "root" | "assuming" | "magnitude" | "E":
            raise RefusalError(f"`{term.op}` has no place in a proof")


def is_total(algebra: Algebra, sequence: Term) -> bool:
    """Whether every term has a value.

    That holds, by induction, for sequences that need nothing but each other's terms, at fixed lags, if each chain
    of such uses that returns to its sequence ends at an earlier term.
    """
    context = algebra.context
    if context.total_sequences is None:
        context.total_sequences = frozenset()
        found = {name: _leads(algebra.root, name) for name in context.statement.sequences}
        plain = {name: leads for name, leads in found.items() if leads is not None}
        total = plain.keys() - circular_names(lead for leads in plain.values() for lead in leads)
        reach = {name: context.statement.reach(r) for name, r in context.statement.sequences.items()}
        context.total_sequences = frozenset(
            name for name in total if all(r.name in total for r in reach[name] if r.type.kind is Kind.SEQUENCE)
        )
    return bare(sequence).name in context.total_sequences


def _leads(algebra: Algebra, name: str) -> list[tuple[str, str, int]] | None:
    """Each sequence that a step uses, and how far the term that it uses lies past the one that it defines.

    None unless those leads are fixed, and the definition has a value wherever the terms that it uses have.
    """
    *start, following = defining_terms(algebra, name)
    if any(is_apply(node, "step", "limit", "converges") for node in walk(*start)):
        return None
    if not all(is_apply(node, "step") or _is_safe(algebra, node) for node in walk(*start, following)):
        return None
    own, leads = algebra.context.index(frozenset()) + len(start), []
    for node in (node for node in walk(following) if is_apply(node, "step")):
        lead = normal_form.as_number(algebra.form(node.parts[1] - own))
        if lead is None or lead.q != 1 or lead < -len(start):
            return None
        leads.append((name, bare(node.parts[0]).name, int(lead)))
    return leads


def _is_safe(algebra: Algebra, node: Term) -> bool:

    if isinstance(node, Over) or is_apply(node, "limit", "converges") or not _has_whole_indices(algebra, node):
        return False
    own = list(_own(algebra, node)) if isinstance(node, Apply) else []
    return all(algebra.formula(condition) == TRUE for condition in (*own, *_sizes(node)))


def _sizes(term: Term) -> list[Term]:
    return [size >= 1 for size in term.shape if not (isinstance(size, Variable) and size.sort == "size")]


def _loop(algebra: Algebra, term: Over) -> Iterator[Term]:
    yield from (*algebra.conditions(term.start), *algebra.conditions(term.stop))
    index, length, body = from_zero(algebra, term)
    if term.op in ("min", "max", "array"):
        yield length >= 1
    for size in _sizes(term):
        yield from (*algebra.conditions(size), size)
    filled = normal_form.signs(algebra.form(length)) == normal_form.POSITIVE or term.op in ("min", "max", "array")
    if term.shape and not filled:
        need_sound_joins(algebra, term)
    for condition in algebra.conditions(body):
        if index.name in condition.free:
            yield over("all", index, length, condition)
        else:
            yield condition if filled else (length <= 0) | condition


def _has_whole_indices(algebra: Algebra, term: Term) -> bool:
    ends = (end for key in integer_operands(term) for end in (key.parts if is_apply(key, "slice") else (key,)))
    return is_apply(term, "mpow") or all(is_apply(end, "open") or algebra.context.is_whole(end) for end in ends)


def conditions_of(algebra: Algebra, term: Term) -> Iterator[Term]:
    parts = term.parts
    if not _has_whole_indices(algebra, term):
        raise RefusalError(f"an index or a size in `{term}` may not be an integer")
    if isinstance(term, Over):
        yield from _loop(algebra, term)
    elif is_apply(term, "defined") or term.type.kind is Kind.SEQUENCE:
        return
    elif is_apply(term, "and", "or"):
        yield from algebra.conditions(parts[0])
        rest = apply(term.op, *parts[1:]) if parts[2:] else parts[1]
        # What the first part needs is settled, so it need not be asked again under a guard.
        later = (c for c in algebra.conditions(rest) if c not in algebra.conditions(parts[0]))
        yield from ((~parts[0] if term.op == "and" else parts[0]) | c for c in later)
    elif is_apply(term, "where", "all", "any") and (shape := mask_shape(parts[0])):
        for size in shape:
            yield from (*algebra.conditions(size), size >= 1)
        if is_apply(bare(parts[0]), "and", "or", "not"):
            need_sound_joins(algebra, parts[0])
        body = (lambda i: entry(term, i)) if is_entrywise(term) else (lambda i: masked(parts[0], i))
        yield from algebra.conditions(along(algebra, "array" if term.shape else "all", term, shape[0], body))
    elif is_apply(term, "if", "where"):
        yield from algebra.conditions(parts[0])
        for guard, branch in ((~parts[0], parts[1]), (parts[0], parts[2])):
            yield from (guard | c for c in algebra.conditions(branch) if c not in algebra.conditions(parts[0]))
        yield from (c for size in _sizes(term) for c in (*algebra.conditions(size), size))
        if len(parts[1].shape) != len(parts[2].shape):
            need_sound_joins(algebra, term)
    elif is_apply(term, "step"):
        yield from (*algebra.conditions(parts[1]), parts[1] >= number(0))
        if not is_total(algebra, parts[0]):
            value = definition(algebra, term)
            yield from [defined(term)] if value is None else algebra.conditions(value)
    else:
        yield from (c for part in parts for c in algebra.conditions(part))
        yield from _own(algebra, term) if isinstance(term, Apply) else ()
        yield from _sizes(term) if isinstance(term, Variable) or is_apply(term, "zeros", "ones", "eye", "index") else ()


def is_exact(algebra: Algebra, hypothesis: Term) -> bool:
    """Whether a true hypothesis is sure to meet these conditions."""
    hypothesis = bare(hypothesis)
    while isinstance(hypothesis, Over) and hypothesis.op == "all":
        if not is_exact(algebra, hypothesis.start <= hypothesis.stop):
            return False
        hypothesis = bare(hypothesis.body)
    for node in algebra.context.statement.reach(hypothesis):
        if isinstance(node, Over) and (node.op in ("all", "any", "array") or node.shape):
            return False
        if is_apply(node, "limit", "converges", "where", "all", "any"):
            return False
        if not isinstance(node, Variable) and any(
            normal_form.signs(algebra.form(size)) != normal_form.POSITIVE for size in node.shape
        ):
            return False
    return True
