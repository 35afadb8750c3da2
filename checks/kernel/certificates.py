"""The kinds of certificate. Each is plain data, as in `results.json`, and holds terms and numbers as text."""

from typing import Literal, NotRequired, TypedDict

# An exact value. A person who writes a certificate may leave out the quotes.
type ValueText = str | int | float | list[object]


class Farkas(TypedDict):
    """Multipliers which show that no values of the `exists` variables meet the conclusion."""

    blocks: list[ValueText]
    equations: list[ValueText]


class InstanceCertificate(TypedDict):
    """One instance, with the advice that the kernel needs there. Limits are derived afresh."""

    kind: Literal["instance"]
    bits: int  # the precision that decides it
    sizes: dict[str, ValueText]
    values: NotRequired[dict[str, ValueText]]  # of the `for` variables; a result has them beside its certificate
    functions: NotRequired[dict[str, dict[str, ValueText]]]  # the family of each and its parameters, or a table
    programs: NotRequired[dict[str, dict[str, ValueText]]]  # a primal and dual solution of each `min_norm`
    exists: NotRequired[dict[str, ValueText]]
    farkas: NotRequired[Farkas]


# The lists hold the numbers of earlier steps, counted from 1.
StoredStep = TypedDict(
    "StoredStep",
    {
        "claim": str,
        "rule": str,
        "name": NotRequired[str],
        "with": NotRequired[dict[str, str]],
        "premises": NotRequired[list[int]],
        "cites": NotRequired[list[int]],
        "modulo": NotRequired[list[int]],
        "values": NotRequired[list[int]],
    },
)

StoredProof = TypedDict(
    "StoredProof",
    {
        "steps": list[StoredStep],
        "entries": NotRequired[int],  # arrays of a literal size up to this are written out
        "for": NotRequired[dict[str, str]],  # the sorts of the proof's own variables
        "lemmas": NotRequired[dict[str, "StoredLemma"]],
    },
)


class StoredLemma(TypedDict):
    claim: dict[str, object]  # as in a claim file
    proof: StoredProof


class ProofCertificate(StoredProof):
    kind: Literal["proof"]


class DriftCertificate(TypedDict):
    """A proof of the drift that `rate` and `first` choose."""

    kind: Literal["drift"]
    proof: StoredProof
    rate: NotRequired[str]
    first: NotRequired[int]


class DualCertificate(TypedDict):
    """For each case in which the claim could fail, the multiplier of each constraint by its label."""

    kind: Literal["dual"]
    scaled: list[str]  # the variables that are 1 without loss of generality
    cases: list[dict[str, str | int]]
    vacuous: NotRequired[bool]  # the cases are those of the hypotheses alone


class PartialCertificate(TypedDict):
    """A certificate for each choice of some sizes or steps, up to their bounds. One with no `kind` is a proof."""

    kind: Literal["partial"]
    up_to: dict[str, int]
    proofs: list[dict[str, object]]


type Certificate = InstanceCertificate | ProofCertificate | DriftCertificate | DualCertificate | PartialCertificate
