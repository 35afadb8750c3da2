"""When the centre that some explicit functions share is a minimiser of their weighted sum."""

from __future__ import annotations

from collections.abc import Callable

from ..core.errors import ClaimError
from ..core.statement import Statement
from ..core.terms import Term, apply, is_apply
from ..operations.function_types import declared, is_indicator, members
from .answer_conditions import named
from .explicit_functions import ExplicitFunction
from .queries import class_of, distributed, has_several, is_closed, minimisers


def has_one_centre(statement: Statement) -> bool:
    """The minimiser of a sum is known only where its members have the same centre."""
    return any(has_several(term.parts[0]) for term in statement.terms if is_apply(term, "argmin"))


def nonconvex_minimised(statement: Statement) -> dict[str, bool]:
    """The functions under an `argmin` whose class is not convex, and whether a `concavity` acts on each.

    It does not if the `argmin` varies with an index, a draw or an `exists`, since no hypothesis can speak of that.
    """
    fixed = [term for term in minimisers(statement) if statement.depends_on(term).isdisjoint(statement.exists)]
    found: dict[str, bool] = {}
    for term in (term for term in statement.terms if is_apply(term, "argmin")):
        for name in (declared(member).name for member in members(term.parts[0]) if not class_of(member).is_convex):
            found[name] = found.get(name, True) and term in fixed
    return found


def _can_fall(f: ExplicitFunction) -> bool:
    """Otherwise its minorant is never negative."""
    return f.words.is_concave and f.family.can_fall


def centre_is_least(statement: Statement, argmin: Term, explicit: Callable[[Term], ExplicitFunction]) -> list[Term]:
    """Hypotheses under which the centre is a value of an `argmin` of the statement.

    With u = x - centre, each member has f(x) >= f(centre) + tilt @ u + sum(minorant*u**2)/2. No weight is negative,
    so the sum F meets the same with the weighted sums T of the tilts and Q of the minorants. If T = 0 and Q >= 0,
    then F(x) >= F(centre) for every x, whether or not the members are convex. With a set among them, T is minus
    the set's tilt, and its `leeway` gives the same for every x in the set.
    """
    F, needs = argmin.parts[0], []
    summands = [explicit(member) for member in members(F)]
    if any(map(_can_fall, summands)):
        room = distributed(F, lambda member: explicit(member).minorant())
        for C in (f for f in summands if is_indicator(f.member)):
            room = C.words.read(C.family.leeway, Q=room)
        needs.append(named(f"{F} does not bend below its value at the centre", room >= 0))
    if any("tilt" in f.placed for f in summands):
        balance = distributed(F, lambda member: explicit(member).tilt)
        if not is_closed(balance) or statement.depends_on(balance) & statement.exists.keys():
            raise ClaimError(f"no family with a tilt gives `{argmin}` for every index and every `exists` value")
        needs.append(named(f"the tilts of {F} add up to 0", apply("eq", balance, 0)))
    return needs
