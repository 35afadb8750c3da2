"""The ways in which the checker of proofs declines a step."""


class RefusalError(Exception):
    """A step does not follow, or uses something that the kernel has no meaning for."""


class GaveUpError(RefusalError):
    """z3 stopped with no answer, so the step is neither shown to follow nor shown not to."""
