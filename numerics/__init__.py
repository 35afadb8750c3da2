"""Evaluate: one evaluator over three arithmetics, and convex programs."""

from . import elimination, forms, interior, logic, meanings, meter, programs, reals, spectra
from .algebraic import Algebraic, real_roots
from .arithmetic import Arithmetic, one_lane
from .chance import Run, runs
from .elementary import Elementary
from .estimates import Estimator
from .evaluator import Evaluator, ExhaustedError, Scope
from .exact import Exact, each
from .floats import Floats
from .folded import Folded
from .forms import Atom, Form
from .gradients import Differentiating
from .interior import Cone
from .linearity import randomness
from .precise import Precise
from .reals import Real
from .ring import Ring
from .rollout import Rollout
from .tables import Answer, Table, Tables
from .tracing import Traced
from .truth import FALSE, TRUE, UNDECIDED, Array, Truth, UndecidedError
from .values import DIVERGENT, NO_VALUE, UNSETTLED, Value, faults_of

__all__ = [
    "DIVERGENT",
    "FALSE",
    "NO_VALUE",
    "TRUE",
    "UNDECIDED",
    "UNSETTLED",
    "Algebraic",
    "Answer",
    "Arithmetic",
    "Array",
    "Atom",
    "Cone",
    "Differentiating",
    "Elementary",
    "Estimator",
    "Evaluator",
    "Exact",
    "ExhaustedError",
    "Floats",
    "Folded",
    "Form",
    "Precise",
    "Real",
    "Ring",
    "Rollout",
    "Run",
    "Scope",
    "Table",
    "Tables",
    "Traced",
    "Truth",
    "UndecidedError",
    "Value",
    "each",
    "elimination",
    "faults_of",
    "forms",
    "interior",
    "logic",
    "meanings",
    "meter",
    "one_lane",
    "programs",
    "randomness",
    "real_roots",
    "reals",
    "runs",
    "spectra",
]
