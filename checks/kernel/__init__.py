"""The trusted core. Only it says that a claim is proved, violated, undefined or vacuous."""

from .alternatives import Multipliers, System, refutes, unknowns_for
from .certificates import certificate_of, recheck, tables_of, verdict_of
from .certifier import Advice
from .programs import Program, Solution
from .witness import LADDER, Finding, Outcome, examine

__all__ = [
    "LADDER", "Advice", "Finding", "Multipliers", "Outcome", "Program", "Solution", "System",
    "certificate_of", "examine", "recheck", "refutes", "tables_of", "unknowns_for", "verdict_of",
]  # fmt: skip
