"""Evaluate: one evaluator over several arithmetics, and convex programs."""

from .approximate.autodiff import Traced
from .approximate.estimates import Estimator
from .approximate.floats import Floats
from .approximate.folded import Folded
from .approximate.matrix_derivatives import Differentiating
from .approximate.multiprecision import Precise
from .convex import programs
from .evaluation import array_operations, logic
from .evaluation.arithmetic import Arithmetic, Source, one_lane
from .evaluation.budget import Budget, ExhaustedError, charge, payer
from .evaluation.distributions import Distribution, Run, distribution_of, leaves, weighted_sum
from .evaluation.evaluator import Evaluator
from .evaluation.interpolation_data import Answer, Table, Tables
from .evaluation.linearity import randomness
from .evaluation.scopes import Scope, Steps
from .evaluation.truth import FALSE, TRUE, UNDECIDED, Array, Truth, UndecidedError
from .evaluation.values import DIVERGENT, NO_VALUE, UNSETTLED, Value, faults_of
from .exact import linear_algebra, polynomials, reals, spectra
from .exact.algebraic import Algebraic, real_roots
from .exact.elementary import Elementary
from .exact.exact_arithmetic import Exact, each
from .exact.polynomials import Atom, Form
from .exact.reals import Real
from .exact.ring import Ring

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
    "Budget",
    "Differentiating",
    "Distribution",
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
    "Run",
    "Scope",
    "Source",
    "Steps",
    "Table",
    "Tables",
    "Traced",
    "Truth",
    "UndecidedError",
    "Value",
    "array_operations",
    "charge",
    "distribution_of",
    "each",
    "faults_of",
    "leaves",
    "linear_algebra",
    "logic",
    "one_lane",
    "payer",
    "polynomials",
    "programs",
    "randomness",
    "real_roots",
    "reals",
    "spectra",
    "weighted_sum",
]
