"""Decide: the kernel, the search, the provers, the experiments and the runner."""

from .ablation import Ablation, Dropped, ablate
from .calls import ENGINE_LOCK
from .curves import Curves
from .illustrating import illustrate, illustrate_all, wants_illustration
from .options import EFFORTS, TIMEOUTS, Options
from .pools import never
from .replay import Replay, replay_all, replay_entry
from .results import FORMAT, Decision, Result
from .runner import Interrupted, candidates, run
from .scripts import MARK as SCRIPT_MARK
from .sharpening import Probe, Sharpened, first_value, number_text, sharpen
from .typesetting import assignment, briefly, witness_parts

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
    "replay_all",
    "replay_entry",
    "run",
    "sharpen",
    "wants_illustration",
    "witness_parts",
]  # fmt: skip
