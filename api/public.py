"""The names that `import lemmata` offers."""

from lemmata.checks import Ablation, Result, Sharpened
from lemmata.reports import to_latex, write_report
from lemmata.theorems import Claim, ClaimError, Term, dumps, load, loads, optimisers
from lemmata.theorems import vocabulary as _words

from .checking import ablate, catalog, check, check_all, sharpen
from .testing import assert_holds, instances

globals().update({name: getattr(_words, name) for name in _words.__all__})

__all__ = [
    "Ablation",
    "Claim",
    "ClaimError",
    "Result",
    "Sharpened",
    "Term",
    "ablate",
    "assert_holds",
    "catalog",
    "check",
    "check_all",
    "dumps",
    "instances",
    "load",
    "loads",
    "optimisers",
    "sharpen",
    "to_latex",
    "write_report",
]
__all__ += _words.__all__
