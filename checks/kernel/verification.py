"""`verify`, which makes every certain verdict, in a run and in a replay alike.

The checkers of proofs and of dual certificates are imported on first use, since an easy false claim needs neither.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, overload

import msgspec

from lemmata.numerics import ExhaustedError, UndecidedError
from lemmata.theorems import ClaimError, Statement

from .cases import partial_cases, specialised
from .certificates import (
    Certificate,
    DriftCertificate,
    DualCertificate,
    InstanceCertificate,
    PartialCertificate,
    ProofCertificate,
)
from .drift import drift_of
from .instances.instance_certificate import check_instance, settles
from .instances.witness import Finding, Outcome
from .rejections import RefusedError, UnfinishedError

if TYPE_CHECKING:
    from .gram.duals import Problem
    from .proofs.certificate import Proof

type Verdict = Literal["proved", "vacuous", "violated", "undefined"]

_VERDICT_AT_AN_INSTANCE: dict[Outcome, Verdict] = {
    Outcome.VIOLATED: "violated",
    Outcome.UNDEFINED: "undefined",
    Outcome.HOLDS: "proved",
    Outcome.OUTSIDE: "vacuous",
}
# What a rule raises on data that has the right types and the wrong contents, such as a label that names nothing.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, SyntaxError, OverflowError, ZeroDivisionError)


@dataclass(frozen=True)
class Verified[Grounds]:
    """What a certificate establishes. `grounds` is what the kernel derived on the way, for those who explain it.

    The verdict is None for a partial proof, and for an instance that is undecided or does not settle the claim.
    """

    verdict: Verdict | None
    certificate: Certificate
    grounds: Grounds
    trusts: tuple[str, ...] = ()


def _instance(statement: Statement, certificate: InstanceCertificate) -> Verified[Finding]:
    finding = check_instance(statement, certificate)
    return Verified(
        _VERDICT_AT_AN_INSTANCE[finding.outcome] if settles(statement, finding) else None, certificate, finding
    )


def _proof(statement: Statement, certificate: ProofCertificate) -> Verified[Proof]:
    from .proofs.certificate import check_proof

    proof = check_proof(statement, certificate)
    trusts = ("exact arithmetic", *sorted(proof.trusts))
    return Verified("vacuous" if proof.is_vacuous else "proved", certificate, proof, trusts)


def _drift(statement: Statement, certificate: DriftCertificate) -> Verified[Proof]:
    drift = drift_of(statement, certificate.get("rate"), certificate.get("first", 0))
    return replace(_proof(drift, {**certificate["proof"], "kind": "proof"}), certificate=certificate)


def _dual(statement: Statement, certificate: DualCertificate) -> Verified[Problem]:
    from .gram.duals import check_dual

    problem, is_vacuous = check_dual(statement, certificate)
    return Verified("vacuous" if is_vacuous else "proved", certificate, problem, ("exact arithmetic", "Arb"))


def _partial(statement: Statement, certificate: PartialCertificate) -> Verified[None]:
    up_to, proofs = certificate["up_to"], certificate["proofs"]
    specialised(statement, up_to)  # refuses a name that is no size or step
    # Before the cases are listed, since a bound may be huge.
    if not up_to or any(bound > len(proofs) for bound in up_to.values()):
        raise RefusedError("the partial proof lacks a case")
    for case, proof in itertools.zip_longest(partial_cases(statement, up_to), proofs):
        if case is None or proof is None:
            raise RefusedError("the partial proof does not have one proof for each case")
        if _checked(specialised(statement, case), {"kind": "proof", **proof}).verdict not in ("proved", "vacuous"):
            raise RefusedError("a case of the partial proof is not proved")
    return Verified(None, certificate, None)


# The type and the checker of each kind of certificate.
KINDS: dict[str, tuple[type, Callable[[Statement, Any], Verified[Any]]]] = {
    "instance": (InstanceCertificate, _instance),
    "proof": (ProofCertificate, _proof),
    "drift": (DriftCertificate, _drift),
    "dual": (DualCertificate, _dual),
    "partial": (PartialCertificate, _partial),
}


def _checked(statement: Statement, certificate: Mapping[str, object]) -> Verified[Any]:
    kind = certificate["kind"]
    if not isinstance(kind, str) or kind not in KINDS:
        raise RefusedError(f"unknown kind of certificate `{kind}`")
    schema, check = KINDS[kind]
    return check(statement, msgspec.convert(certificate, schema))


@overload
def verify(statement: Statement, certificate: InstanceCertificate) -> Verified[Finding]: ...
@overload
def verify(statement: Statement, certificate: ProofCertificate | DriftCertificate) -> Verified[Proof]: ...
@overload
def verify(statement: Statement, certificate: DualCertificate) -> Verified[Problem]: ...
@overload
def verify(statement: Statement, certificate: PartialCertificate) -> Verified[None]: ...
def verify(statement: Statement, certificate: Certificate) -> Verified[Any]:
    """Checks a certificate from its text alone, its types included. Raises RefusedError or UnfinishedError."""
    try:
        return _checked(statement, certificate)
    except RefusedError, UnfinishedError:
        raise
    except ClaimError as error:
        raise RefusedError(error.cause) from error
    except UndecidedError as error:
        raise RefusedError(f"the proof is refused: {error}") from error
    except (msgspec.ValidationError, *_MALFORMED) as error:
        raise RefusedError(f"the certificate is malformed ({type(error).__name__}: {error})") from error
    except ExhaustedError as error:
        raise UnfinishedError("it needs more work than is allowed") from error
    except Exception as error:
        raise UnfinishedError(f"{type(error).__name__}: {error}") from error
