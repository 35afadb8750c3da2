"""Claims at a fixed horizon that are linear in inner products and function values, and their proofs."""

from .constraints import OPPOSITES, Cases, Constraint
from .duals import Problem, conditions_of, lowered, scaled_problem, with_definitions
from .homogeneity import scalable
from .lowering import ARITHMETIC, Lowering
from .measures import Measure, Quantity, Vector, as_measure
from .points import Function, Point
