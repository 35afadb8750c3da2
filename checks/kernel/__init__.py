"""The trusted core. Only its `verify` says that a claim is proved, violated, undefined or vacuous.

The search asks it about instances with `examine`. Provers build on the packages `proofs` and `gram`.
"""

from .cases import partial_cases, specialised
from .certificates import (
    Certificate,
    DriftCertificate,
    DualCertificate,
    InstanceCertificate,
    PartialCertificate,
    ProofCertificate,
    StoredLemma,
    StoredProof,
    StoredStep,
    ValueText,
)
from .drift import drift_of
from .instances.certifier import Advice, Certifier
from .instances.farkas import Multipliers, System, derive, refutes, unknowns_for
from .instances.instance_certificate import settles, tables_of
from .instances.min_norm import Program, Solution
from .instances.witness import LADDER, Finding, Outcome, examine
from .rejections import RefusedError, UnfinishedError
from .verification import Verdict, Verified, verify
