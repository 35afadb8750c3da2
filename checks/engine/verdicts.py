"""Writes decisions that have a certificate. Each certain verdict is copied from what `verify` returns."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from lemmata.theorems import Statement

from ..explain.function_descriptions import descriptions, graphs
from ..explain.violations import explain
from ..kernel import Finding, PartialCertificate, RefusedError, UnfinishedError, Verified, verify
from ..records.crashes import contained
from ..records.decisions import OUR_FAULT, Decision, contradiction
from ..records.stored_instances import Point, Subject, point_of, with_values


def with_descriptions(decision: Decision, subject: Subject, finding: Finding) -> Decision:
    """Adds the functions of the instance in words, and the graphs of those of a witness."""
    if example := subject.example(finding):
        with contained("The description of the functions"):
            decision = replace(decision, details=[*decision.details, *descriptions(example)])
            if decision.witness is not None:
                decision = replace(decision, graphs=graphs(example))
    return decision


def with_instance(decision: Decision, point: Point) -> Decision:
    return replace(decision, instance=point.values, sizes=point.sizes, certificate={**point.certificate})


def by_instance(subject: Subject, finding: Finding, evidence: dict[str, Any]) -> Decision:
    """Of a counterexample, or of the one instance of a claim with no variables.

    The kernel checks the text that will be stored, against the claim as it was stated.
    """
    point = point_of(subject, finding)
    try:
        verified = verify(subject.claimed, with_values(point.certificate, point.values))
    except (RefusedError, UnfinishedError) as error:
        return _not_verified(error.cause, point, evidence)
    if verified.verdict is None:
        return _not_verified(verified.grounds.reason, point, evidence)
    reason, details, failure = explain(subject.statement, verified.grounds)
    reason = reason or "the claim has no variables, and is true"
    decision = with_instance(
        Decision(verified.verdict, reason, details=details, failure=failure, evidence=evidence), point
    )
    if verified.grounds.refutes:
        decision = replace(decision, witness=point.values, instance=None)
    return with_descriptions(decision, subject, finding)


def _not_verified(cause: str, point: Point, evidence: dict[str, Any]) -> Decision:
    reason = f"an instance decides the claim, but not once it is written down: {cause}"
    return Decision("unknown", reason, suspect=point.values, sizes=point.sizes, details=[OUR_FAULT], evidence=evidence)


def by_proof(
    statement: Statement, proof: Verified[Any], instance: tuple[Subject, Finding] | None, evidence: dict[str, Any]
) -> Decision:
    """`instance` meets the hypotheses."""
    from ..explain.narration import lines_of

    assert proof.verdict is not None
    is_vacuous = proof.verdict == "vacuous"
    if instance and (is_vacuous or instance[1].refutes):
        return contradiction()
    lines = lines_of(statement, proof)
    what = "the hypotheses contradict each other" if is_vacuous else "it holds for all values"
    decision = Decision(
        proof.verdict,
        f"{what}, by a proof of {len(lines)} {'steps' if len(lines) > 1 else 'step'}",
        evidence=evidence | {"admissible": max(evidence["admissible"], 1) if instance else 0},
        certificate={**proof.certificate},
        proof=lines,
        trusts=list(proof.trusts),
    )
    if instance:
        point = point_of(*instance)
        certificate = {**proof.certificate, "instance": point.certificate}
        return replace(with_instance(decision, point), certificate=certificate)
    if is_vacuous:
        return decision
    return replace(
        decision, details=["No instance that meets the hypotheses was found, so they may contradict each other."]
    )


def with_partial(decision: Decision, partial: PartialCertificate) -> Decision:
    up_to = partial["up_to"]
    bounds = " and ".join(f"{name} <= {bound}" for name, bound in up_to.items())
    return replace(
        decision,
        reason=f"{decision.reason}; proved for {bounds}",
        evidence=decision.evidence | {"proved_up_to": up_to},
        certificate=decision.certificate | {"partial": {"up_to": up_to, "proofs": partial["proofs"]}},
    )
