"""Proofs at each small size, or at each early step, for a claim that has none in general."""

from __future__ import annotations

from lemmata.numerics import Budget
from lemmata.theorems import ClaimError, Over, Statement

from ...kernel import PartialCertificate, Verified, partial_cases, specialised
from ...records.crashes import contained
from ...records.hints import Hints
from ...search.admissible_instances import Admitted
from .dual_proofs import dual_proof
from .prove import Prover

_FURTHEST = {"size": 3, "natural": 20}


def _one_case(statement: Statement, allowance: float) -> tuple[dict[str, object] | None, float]:
    if statement.abstract:
        with (solving := Budget()).paying():
            dual = dual_proof(statement, allowance / 8)
        if isinstance(dual, Verified):
            return {**dual.certificate}, solving.spent + 2 * dual.grounds.lowering.evaluator.budget.spent
        allowance /= 5
    prover = Prover(statement, Hints(), lambda _: Admitted(), allowance)
    found = None if statement.random else prover.prove()
    if found is None:
        return None, prover.budget.spent
    return {**found.certificate}, prover.budget.spent + found.grounds.work


def _as_far_as_it_goes(
    statement: Statement, names: list[str], sort: str, left: float
) -> tuple[PartialCertificate | None, float]:
    """A partial proof that covers more than the least case, if there is one, and the work that is left."""
    proofs: dict[tuple[int, ...], dict[str, object]] = {}
    best: PartialCertificate | None = None
    least = 1 if sort == "size" else 0
    for bound in range(least, _FURTHEST[sort] + 1):
        cases = list(partial_cases(statement, up_to := dict.fromkeys(names, bound)))
        for case in (case for case in cases if tuple(case.values()) not in proofs):
            try:
                fixed = specialised(statement, case)
            except ClaimError:  # x[0:k - 3] cannot be written with k = 0
                return best, left
            found, work = _one_case(fixed, left / 2) if left > 0 else (None, 0)
            left -= work
            if found is None:
                return best, left
            proofs[tuple(case.values())] = found
        if bound > least:
            best = {"kind": "partial", "up_to": up_to, "proofs": [proofs[tuple(case.values())] for case in cases]}
    return best, left


def _counters(statement: Statement, sort: str) -> list[str]:
    counts = statement.uses("step", "pow", "mpow") or any(isinstance(term, Over) for term in statement.terms)
    named = (name for name, x in statement.universals.items() if x.sort == sort and name != "t")
    return list(named) if (not statement.functions if sort == "size" else counts) else []


def partial_proof(statement: Statement, allowance: float) -> PartialCertificate | None:
    """Each of its cases has been verified."""
    for sort in _FURTHEST:
        if 0 < len(names := _counters(statement, sort)) <= 2:
            with contained("The prover of small cases"):
                found, allowance = _as_far_as_it_goes(statement, names, sort, allowance)
                if found is not None:
                    return found
    return None
