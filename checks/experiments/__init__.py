"""Reruns the publications' tables in floats. This is statistics: it makes no verdict, and the kernel has no part."""

from .agreement import ORDER_TEST
from .outcomes import Cell, Finding, Reproduction, Rerun, Runs
from .running import EXPERIMENTS, chosen, reproduce
from .thesis_claims import ADAGRAD, CORNER, DATA, L2, METHODS, STOCHASTIC

__all__ = [
    "ADAGRAD", "CORNER", "DATA", "EXPERIMENTS", "L2", "METHODS", "ORDER_TEST", "STOCHASTIC",
    "Cell", "Finding", "Reproduction", "Rerun", "Runs", "chosen", "reproduce",
]  # fmt: skip
