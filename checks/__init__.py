"""Decide: the kernel, the search, and the runner."""

from .options import EFFORTS, Options
from .replay import Replay, replay_entry
from .results import FORMAT, Decision, Result
from .runner import run

__all__ = [
    "EFFORTS", "FORMAT", "Decision", "Options", "Replay", "Result", "replay_entry", "run",
]  # fmt: skip
