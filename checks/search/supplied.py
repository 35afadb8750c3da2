"""The instances that a user gives: how they are read, and why one was not used."""

from __future__ import annotations

from collections.abc import Iterator

from lemmata.theorems import FAMILIES, TABLE, Example, Instance, Statement, as_example, nonconvex_minimised

from ..kernel import Finding, Outcome


def read(statement: Statement, values: Instance) -> Example:
    """A curvature is a share of the class's whole range, also under `argmin`, unless a `concavity` is given."""
    bending = (name for name, acts in nonconvex_minimised(statement).items() if acts)
    functions = {name: own for name in bending if isinstance(own := values[name], dict) and own["family"] != TABLE}
    return as_example(statement, values | {name: {"concavity": "1"} | own for name, own in functions.items()})


def unused_example(number: int, finding: Finding) -> list[str]:
    """Why an example, counted from 1, says nothing of the claim. Empty if it was decided."""
    if finding.outcome is Outcome.OUTSIDE:
        return [f"Example {number} was not used, since it is outside the claim: {finding.reason}."]
    if finding.outcome is Outcome.UNDECIDED:
        return [f"Example {number} could not be decided: {finding.reason}."]
    return []


def remarks(number: int, example: Example, finding: Finding) -> Iterator[str]:
    """On an example that was not decided, or not as it was written."""
    realisation = example.realisation
    for name, acts in nonconvex_minimised(realisation.original).items():
        if not acts and (family := FAMILIES.get(realisation.choices[name].family)) and family.can_fall:
            yield (
                f"In example {number}, the curvature of `{name}` was measured from 0, since its `argmin` varies with "
                "an index, a draw or an `exists`."
            )
    yield from unused_example(number, finding)
