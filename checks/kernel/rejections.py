"""The two ways in which a certificate can fail to be accepted."""

from __future__ import annotations

from lemmata.theorems import ClaimError


class RefusedError(ClaimError):
    """The certificate is wrong or malformed."""


class UnfinishedError(ClaimError):
    """A limit or a crash stopped the kernel, which says nothing of the certificate."""
