"""What a proof may take as given: the properties of the sorts, and the claim's hypotheses."""

from __future__ import annotations

from lemmata.theorems import Term, class_needs, membership, substitute

from .algebra import Algebra
from .definedness import is_exact
from .refusals import RefusalError
from .syntax import defined


def hypotheses(algebra: Algebra) -> list[Term]:
    """The sorts, and then each hypothesis that has a normal form.

    A fact is taken to meet the conditions of `definedness.py`, which can be stronger than the language's. So a
    hypothesis H that may be true without meeting them is given only as `not defined(H) or H`.
    """
    statement = algebra.context.statement
    stated = [size >= 1 for x in statement.declared.values() for size in x.shape]
    stated += [substitute(c, {name: x}) for name, x in statement.universals.items() for c in membership(x)]
    stated += [need for f in statement.functions.values() for need in class_needs(f)]
    found = []
    for hypothesis in (*stated, *statement.hypotheses):
        try:
            algebra.formula(hypothesis)
            meets_conditions = not algebra.conditions(hypothesis) or is_exact(algebra, hypothesis)
        except RefusalError:
            continue
        found.append(hypothesis if meets_conditions else ~defined(hypothesis) | hypothesis)
    return found
