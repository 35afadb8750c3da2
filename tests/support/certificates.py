"""Short ways to put each kind of certificate before `verify`."""

from lemmata.checks.kernel import verify
from lemmata.checks.records.stored_instances import Subject, point_of, with_values


def check_proof(statement, proof):
    return verify(statement, {"kind": "proof", **proof} if isinstance(proof, dict) else proof)


def check_dual(statement, certificate):
    return verify(statement, {"kind": "dual", **certificate} if isinstance(certificate, dict) else certificate)


def check_partial(statement, partial):
    return verify(statement, {"kind": "partial", **partial} if isinstance(partial, dict) else partial)


def recheck(statement, values, certificate):
    return verify(statement, with_values(certificate, values) if isinstance(certificate, dict) else certificate).grounds


def certificate_of(statement, finding):
    return point_of(Subject(statement), finding).certificate
