"""Checking claims from Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from lemmata.checks import Options, Result, run
from lemmata.theorems import Claim, ClaimError, Term, catalog_claims, checked_values


def _need_claim(claim: object) -> None:
    if not isinstance(claim, Claim):
        raise ClaimError(
            f"a claim is needed, not a {'term' if isinstance(claim, Term) else type(claim).__name__}",
            'Write lm.Claim("name", given=[...], then=...). lm.check_all takes a list of claims.',
        )


def check(
    claim: Claim,
    at: Mapping[Any, Any] | None = None,
    *,
    seed: int = 0,
    effort: str = "normal",
    timeout: float | None = None,
) -> Result:
    """Decides a claim; with `at`, only at that instance, whose floats count as their exact binary values."""
    _need_claim(claim)
    instance = checked_values(claim.statement, at) if at is not None else None
    return run([claim], Options(seed, effort, timeout), at=instance)[0]


def check_all(
    claims: Iterable[Claim], *, seed: int = 0, effort: str = "normal", timeout: float | None = None, jobs: int = 1
) -> list[Result]:
    """Decides each claim, in `jobs` processes."""
    listed = list(claims) if isinstance(claims, Iterable) else [claims]
    for claim in listed:
        _need_claim(claim)
    return run(listed, Options(seed, effort, timeout), jobs=jobs)


def catalog() -> dict[str, Claim]:
    """The claims of the catalogue, by id."""
    return {claim.id: claim for claim in catalog_claims()}
