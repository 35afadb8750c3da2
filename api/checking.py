"""Checking claims from Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from lemmata import checks
from lemmata.checks import Ablation, Options, Result, Sharpened, run
from lemmata.theorems import Claim, ClaimError, Term, catalog_claims, checked_values, linked


def need_claim(claim: object) -> None:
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
    need_claim(claim)
    instance = checked_values(claim.statement, at) if at is not None else None
    (result,) = run([claim], Options(seed, effort, timeout), at=instance)
    if result.error:
        raise result.error
    return result


def check_all(
    claims: Iterable[Claim],
    *,
    seed: int = 0,
    effort: str = "normal",
    timeout: float | None = None,
    memory: float = Options.memory,
    searches: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> list[Result]:
    """Decides each claim, in `jobs` processes or on the Dask cluster whose `scheduler` has that address.

    A mistake that shows only as a claim runs leaves that claim unknown, and is the `error` of its result.
    """
    listed = list(claims) if isinstance(claims, Iterable) else [claims]
    for claim in listed:
        need_claim(claim)
    return run(listed, Options(seed, effort, timeout, memory, searches), jobs=jobs, scheduler=scheduler)


def sharpen(
    claim: Claim,
    constant: str | Term,
    *,
    tolerance: float = 1e-6,
    seed: int = 0,
    effort: str = "normal",
    timeout: float | None = None,
) -> Sharpened:
    """Moves an abbreviation that is a number until the claim turns from true to false."""
    need_claim(claim)
    return checks.sharpen(claim, str(constant), Options(seed, effort, timeout), tolerance=tolerance)


def ablate(
    claim: Claim,
    *,
    sorts: bool = True,
    seed: int = 0,
    effort: str = "normal",
    timeout: float | None = None,
    jobs: int = 1,
) -> Ablation:
    """Decides the claim without each hypothesis in turn, and with each sort widened unless `sorts` is false."""
    need_claim(claim)
    found = checks.ablate(claim, Options(seed, effort, timeout), sorts=sorts, jobs=jobs)
    if found.whole.error:
        raise found.whole.error
    return found


def catalog() -> dict[str, Claim]:
    """The claims of the catalogue, by id."""
    claims = linked(catalog_claims())
    for claim in claims:
        claim.origin = (claim.id,)
    return {claim.id: claim for claim in claims}
