"""Draws instances from the Hypothesis strategy that a claim brings."""

from __future__ import annotations

from typing import Any

from lemmata.theorems import Claim, ClaimError, Instance, checked_values


def draw(claim: Claim, count: int, seed: int) -> list[Instance]:
    """Draws that are not instances, such as NaN or an empty array, are passed over unless all of them are."""
    if claim.strategy is None:
        return []
    import hypothesis

    instances: list[Instance] = []
    errors: list[ClaimError] = []

    def collect(values: Any) -> None:
        try:
            instances.append(checked_values(claim.statement, values))
        except ClaimError as error:
            errors.append(error)

    settings = hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    place = f"the strategy of `{claim.id}`"
    try:
        given: Any = hypothesis.given
        hypothesis.seed(seed)(settings(given(claim.strategy)(collect)))()
    except Exception as error:
        raise ClaimError(f"{type(error).__name__}: {error}", place=place) from error
    if not instances:
        raise ClaimError(errors[0].cause, errors[0].fix, place=place)
    return instances
