"""The trusted core. Only it says that a claim is proved, violated, undefined or vacuous."""

from .instances.certifier import Advice
from .instances.farkas import Multipliers, System, refutes, unknowns_for
from .instances.instance_certificate import certificate_of, recheck, tables_of, verdict_of
from .instances.min_norm import Program, Solution
from .instances.witness import LADDER, Finding, Outcome, examine

__all__ = [
    "LADDER", "Advice", "Finding", "Multipliers", "Outcome", "Program", "Solution", "System",
    "certificate_of", "examine", "recheck", "refutes", "tables_of", "unknowns_for", "verdict_of",
]  # fmt: skip
