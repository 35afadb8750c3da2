"""Decide: the kernel, the search, the provers, the experiments and the runner."""

from .ablation import Ablation, Dropped, ablate
from .curves import Curves
from .illustrating import illustrate
from .options import EFFORTS, Options
from .replay import replay_all, replay_entry
from .results import FORMAT, Decision, Result
from .runner import Interrupted, candidates, run
from .scripts import MARK as SCRIPT_MARK
from .sharpening import Probe, Sharpened, first_value, number_text, sharpen
from .typesetting import assignment, briefly, witness_parts

__all__ = [
    "EFFORTS",
    "FORMAT",
    "SCRIPT_MARK",
    "Ablation",
    "Curves",
    "Decision",
    "Dropped",
    "Interrupted",
    "Options",
    "Probe",
    "Result",
    "Sharpened",
    "ablate",
    "assignment",
    "briefly",
    "candidates",
    "first_value",
    "illustrate",
    "number_text",
    "replay_all",
    "replay_entry",
    "run",
    "sharpen",
    "witness_parts",
]  # fmt: skip
