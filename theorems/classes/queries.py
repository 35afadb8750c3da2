"""What holds of a function variable, as terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache

from ..core.errors import ClaimError
from ..core.input_limits import MAX_STEPS
from ..core.parser import Fixed, parse
from ..core.statement import Statement
from ..core.substitution import over, substitute
from ..core.terms import Over, Term, Variable, apply, bare, is_apply, number, variable, walk
from ..operations.function_types import declared, is_function, members, pieces
from .declarations import CLASSES, POINT_NAMES, FunctionClass, names_in
from .oracles import COLUMN_SORTS

# The operations that ask something of a function.
QUERIES = ("value", "grad", "argmin", "prox", "proj", "member")


def class_of(member: Term) -> FunctionClass:
    """Of a function variable, or of a term of a sequence of functions."""
    return CLASSES[declared(member).item_sort]


def parameters_of(member: Term) -> dict[str, Term]:
    return dict(zip(class_of(member).parameters.split(), declared(member).parts[1:], strict=True))


@lru_cache(maxsize=256)
def template(text: str) -> Term:
    """A text of a class's declaration, with a variable for each name."""
    names = {}
    for name in names_in(text):
        is_vector = name in POINT_NAMES and COLUMN_SORTS[POINT_NAMES[name]] == "vector"
        names[name] = variable(name, "vector", variable("#d", "size")) if is_vector else variable(name, "real")
    return parse(text, Fixed(names))


def stated(member: Term, text: str, **values: Term) -> Term:
    """A text of the class's declaration, about this function."""
    return substitute(template(text), parameters_of(member) | values)


def stated_at(member: Term, text: str, x: Term, y: Term) -> Term:
    """An inequality of the class, about what this function returns at two points."""
    oracle = class_of(member).oracle

    def row(point: Term) -> dict[str, Term]:
        return {"x": point} | {column: apply(op, member, point) for column, op in oracle.outputs.items()}

    return stated(member, text, **oracle.pair(row(x), row(y)))


def class_needs(member: Term) -> list[Term]:
    """What the parameters meet, or else the class has no function."""
    return [stated(member, need) for need in class_of(member).needs]


def distributed(F: Term, of_member: Callable[[Term], Term]) -> Term:
    """Something that is linear in a function, from what it is for each member of the sum."""
    F = bare(F)
    if not is_sum(F):
        return of_member(F)
    if isinstance(F, Over):
        # The index is bound anew, since the point may use another of its name.
        name, body = F.index.name, F.body
        return over("sum", name, F.start, F.stop, lambda j: distributed(substitute(body, {name: j}), of_member))
    return F.with_parts(distributed(part, of_member) if is_function(part) else part for part in F.parts)


def is_sum(F: Term) -> bool:
    """Whether it is a sum or a multiple of functions, and not one by itself."""
    return isinstance(bare(F), Over) or is_apply(bare(F), "add", "mul", "div")


def has_several(F: Term) -> bool:
    """Whether a sum may have more than one member."""
    return len(members(F)) > 1 or any(isinstance(piece, Over) for piece in pieces(F))


def spread(query: Term) -> Term:
    """The value or the gradient of a sum is the sum of those of its members."""
    return distributed(query.parts[0], lambda member: query.with_parts((member, query.parts[1])))


def weighted(
    F: Term, integer: Callable[[Term], int], evaluate: Callable[[Term], object]
) -> Iterator[tuple[Term, tuple[str, int], Term]]:
    """Each member of a sum, with its name and step, and its weight. The caller evaluates what has to have a value."""
    F = bare(F)
    if isinstance(F, Over):
        start, stop = integer(F.start), integer(F.stop)
        if stop - start > MAX_STEPS:
            raise ClaimError(f"a sum of functions may have at most {MAX_STEPS:,} terms")
        for j in range(start, stop):
            yield from weighted(substitute(F.body, {F.index.name: number(j)}), integer, evaluate)
    elif is_apply(F, "add"):
        yield from (found for part in F.parts for found in weighted(part, integer, evaluate))
    elif is_apply(F, "mul", "div"):
        (inner,) = filter(is_function, F.parts)
        evaluate(factor := F.with_parts(number(1) if part is inner else part for part in F.parts))
        yield from ((member, key, factor * weight) for member, key, weight in weighted(inner, integer, evaluate))
    else:
        yield F, (declared(F).name, integer(F.parts[1]) if is_apply(F, "input") else 0), number(1)


def is_closed(term: Term) -> bool:
    """Whether it uses no index that is bound around it, even one that is named like a variable."""
    return not any(isinstance(x, Variable) and x.sort == "index" and x.name in term.free for x in walk(term))


def minimisers(statement: Statement) -> list[Term]:
    """The `argmin`s that use no bound index and no draw. The claim assumes that they exist."""
    found = (term for term in statement.terms if is_apply(term, "argmin") and is_closed(term))
    return [term for term in found if statement.depends_on(term).isdisjoint(statement.random)]
