"""When a term is defined: a list of conditions, each of which is defined if those before it are true.

They are never weaker than the language's own. They are stronger for a few operations (an array must not be
empty, and a limit must exist), and `is_exact` says where.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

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
    """The condition that an operand is in a domain, unless its structure shows that."""
    structure = algebra.context.structure
    if need is Need.NONZERO:
        yield abs(x) > 0 if x.shape else apply("ne", x, 0)
    elif need is Need.POSITIVE:
        yield x > 0
    elif need is Need.NONNEGATIVE:
        if not structure.nonnegative(x):
            yield x >= 0
    elif need is Need.SYMMETRIC:
        yield equal(x, x.T)
    elif need is Need.FULL_RANK:
        yield equal(apply("rank", x), apply("min", *x.shape) if x.shape[0] is not x.shape[1] else x.shape[0])
    elif need is Need.PD:
        yield apply("is_pd", x)
    elif not structure.psd(x):
        yield apply("is_psd", x)


def _is_whole(algebra: Algebra, exponent: Term) -> bool:
    value = constant(exponent)
    return algebra.context.is_whole(exponent) or (value is not None and value.denominator == 1)


def _is_integer(x: Term) -> Term:
    return equal(apply("floor", x), x)


def _matrix_power(algebra: Algebra, M: Term, exponent: Term) -> Iterator[Term]:
    """M**p needs M invertible for an integer p < 0. For any other real p, M is semidefinite, and definite if p < 0."""
    whole = (exponent >= 0) | next(_need(algebra, Need.FULL_RANK, M))
    if _is_whole(algebra, exponent):
        yield whole
    else:
        real = (equal(M, M.T), apply("is_psd", M), (exponent > 0) | apply("is_pd", M))
        yield from (_is_integer(exponent) | condition for condition in real)
        yield ~_is_integer(exponent) | whole


def _power(algebra: Algebra, term: Term) -> Iterator[Term]:
    """b**p needs b ≠ 0 if p < 0, and b ≥ 0 unless p is an integer."""
    base, exponent = term.parts
    if (value := constant(exponent)) is not None:
        if value.denominator > 1:
            yield from _need(algebra, Need.POSITIVE if value < 0 else Need.NONNEGATIVE, base)
        elif value < 0:
            yield from _need(algebra, Need.NONZERO, base)
    elif term.shape:
        yield along(algebra, "all", term, term.shape[0], lambda i: defined(entry(term, i)))
    elif _is_whole(algebra, exponent):
        yield (exponent >= 0) | apply("ne", base, 0)
    else:
        yield (base > 0) | (((base >= 0) | _is_integer(exponent)) & (apply("ne", base, 0) | (exponent >= 0)))


def _index(term: Term) -> Iterator[Term]:
    """An index is in [0, size), and each end of a slice in [0, size]."""
    array, *keys = term.parts
    for key, size in zip(keys, array.shape, strict=False):
        is_slice = is_apply(key, "slice")
        for end in _ends(key):
            yield end >= 0
            yield end <= size if is_slice else end < size


def _ends(key: Term) -> list[Term]:
    """An index, or the ends of a slice that are written."""
    ends = key.parts if is_apply(key, "slice") else (key,)
    return [end for end in ends if not is_apply(end, "open")]


def _own(algebra: Algebra, term: Apply) -> Iterator[Term]:
    """The domain of an operation, given that its operands are defined."""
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
            if parts[2:] and order_of(parts[2]) != "inf":
                yield parts[2] >= 1
        case "converges" if not is_total(algebra, parts[0]):
            yield defined(term)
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
    """Whether every term of a sequence is defined.

    That holds, by induction, for sequences that need nothing but each other's terms, at fixed lags, if each chain
    of such uses that returns to its sequence ends at an earlier term.
    """
    context = algebra.context
    if context.total_sequences is None:
        context.total_sequences = frozenset()  # none is taken to be total while that is worked out
        context.total_sequences = _total_sequences(algebra.root)
    return bare(sequence).name in context.total_sequences


def _total_sequences(algebra: Algebra) -> frozenset[str]:
    statement = algebra.context.statement
    found = {name: _leads(algebra, name) for name in statement.sequences}
    safe = {name: leads for name, leads in found.items() if leads is not None}
    well_founded = safe.keys() - circular_names(lead for leads in safe.values() for lead in leads)

    def sequences_used(name: str) -> set[str]:
        return {node.name for node in statement.reach(statement.sequences[name]) if node.type.kind is Kind.SEQUENCE}

    return frozenset(name for name in well_founded if sequences_used(name) <= well_founded)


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
    """Whether an operation is defined wherever its operands are."""
    if isinstance(node, Over) or is_apply(node, "limit", "converges") or not _has_whole_indices(algebra, node):
        return False
    own = list(_own(algebra, node)) if isinstance(node, Apply) else []
    return all(algebra.formula(condition) == TRUE for condition in (*own, *_sizes(node)))


def _sizes(term: Term) -> list[Term]:
    """That an array is not empty."""
    return [size >= 1 for size in term.shape if not (isinstance(size, Variable) and size.sort == "size")]


def _loop(algebra: Algebra, term: Over) -> Iterator[Term]:
    """Both ends are defined, and the body at each index. The range of an extremum or an array is not empty."""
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
    keys = integer_operands(term)
    return is_apply(term, "mpow") or all(algebra.context.is_whole(end) for key in keys for end in _ends(key))


def _connective(algebra: Algebra, term: Term) -> Iterator[Term]:
    """`p and q` needs q to be defined only where p is true, and `p or q` only where p is false."""
    first, *others = term.parts
    of_first = algebra.conditions(first)
    yield from of_first
    rest = apply(term.op, *others) if len(others) > 1 else others[0]
    for condition in algebra.conditions(rest):
        # What the first part needs is settled, so it need not be asked again under a guard.
        if condition not in of_first:
            yield (~first if term.op == "and" else first) | condition


def _entrywise_choice(algebra: Algebra, term: Term, shape: tuple[Term, ...]) -> Iterator[Term]:
    """`where`, `all` or `any` of a condition on arrays has the conditions of the same loop over entries."""
    mask = term.parts[0]
    for size in shape:
        yield from (*algebra.conditions(size), size >= 1)
    if is_apply(bare(mask), "and", "or", "not"):
        need_sound_joins(algebra, mask)
    body = partial(entry, term) if is_entrywise(term) else partial(masked, mask)
    yield from algebra.conditions(along(algebra, "array" if term.shape else "all", term, shape[0], body))


def _choice(algebra: Algebra, term: Term) -> Iterator[Term]:
    """`a if c else b` needs a to be defined only where c is true, and b only where it is false."""
    test, chosen, otherwise = term.parts
    of_test = algebra.conditions(test)
    yield from of_test
    for not_taken, branch in ((~test, chosen), (test, otherwise)):
        yield from (not_taken | condition for condition in algebra.conditions(branch) if condition not in of_test)
    for size in _sizes(term):
        yield from (*algebra.conditions(size), size)
    if len(chosen.shape) != len(otherwise.shape):
        need_sound_joins(algebra, term)


def _term_of_sequence(algebra: Algebra, term: Term) -> Iterator[Term]:
    """x[k] needs k ≥ 0, and unless x is total, what its definition at k needs."""
    sequence, index = term.parts
    yield from (*algebra.conditions(index), index >= number(0))
    if is_total(algebra, sequence):
        return
    if (value := definition(algebra, term)) is None:
        yield defined(term)
    else:
        yield from algebra.conditions(value)


def _strict(algebra: Algebra, term: Term) -> Iterator[Term]:
    """Every other term needs all its operands."""
    for part in term.parts:
        yield from algebra.conditions(part)
    if isinstance(term, Apply):
        yield from _own(algebra, term)
    if isinstance(term, Variable) or is_apply(term, "zeros", "ones", "eye", "index"):
        yield from _sizes(term)


def conditions_of(algebra: Algebra, term: Term) -> Iterator[Term]:
    """One level of `Algebra.conditions`."""
    if not _has_whole_indices(algebra, term):
        raise RefusalError(f"an index or a size in `{term}` may not be an integer")
    if isinstance(term, Over):
        return _loop(algebra, term)
    if is_apply(term, "defined") or term.type.kind is Kind.SEQUENCE:
        return iter(())
    if is_apply(term, "and", "or"):
        return _connective(algebra, term)
    if is_apply(term, "where", "all", "any") and (shape := mask_shape(term.parts[0])):
        return _entrywise_choice(algebra, term, shape)
    if is_apply(term, "if", "where"):
        return _choice(algebra, term)
    if is_apply(term, "step"):
        return _term_of_sequence(algebra, term)
    return _strict(algebra, term)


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
        signs_of_sizes = (normal_form.signs(algebra.form(size)) for size in node.shape)
        if not isinstance(node, Variable) and any(signs != normal_form.POSITIVE for signs in signs_of_sizes):
            return False
    return True
