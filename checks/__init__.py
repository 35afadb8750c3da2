"""Decide: the kernel, the search, and the runner."""

from .options import EFFORTS, Options
from .replay import Replay, replay_decision
from .results import FORMAT, Decision, Result
from .runner import run
