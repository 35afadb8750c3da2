"""Decide: the kernel, the search, the provers, the experiments and the runner."""

from .execution.calls import ENGINE_LOCK
from .execution.illustrations import illustrate, illustrate_all, wants_illustration
from .execution.pools import never
from .execution.replay import Replay, replay_all, replay_entry
from .execution.results import Result
from .execution.runner import Interrupted, candidates, run
from .explain.curves import Curves
from .explain.plurals import plural
from .explain.scripts import MARK as SCRIPT_MARK
from .explain.typesetting import assignment, briefly, witness_parts
from .records.decisions import FORMAT, Decision
from .records.options import EFFORTS, TIMEOUTS, Options
from .studies.ablation import Ablation, Dropped, ablate
from .studies.constants import first_value, number_text
from .studies.sharpening import Probe, Sharpened, sharpen

__all__ = [
    "EFFORTS",
    "ENGINE_LOCK",
    "FORMAT",
    "SCRIPT_MARK",
    "TIMEOUTS",
    "Ablation",
    "Curves",
    "Decision",
    "Dropped",
    "Interrupted",
    "Options",
    "Probe",
    "Replay",
    "Result",
    "Sharpened",
    "ablate",
    "assignment",
    "briefly",
    "candidates",
    "first_value",
    "illustrate",
    "illustrate_all",
    "never",
    "number_text",
    "plural",
    "replay_all",
    "replay_entry",
    "run",
    "sharpen",
    "wants_illustration",
    "witness_parts",
]  # fmt: skip
