"""The names that `import lemmata` offers."""

from lemmata.checks import Result
from lemmata.reports import write_report
from lemmata.theorems import Claim, ClaimError, Term, dumps, load, loads, optimisers
from lemmata.theorems import vocabulary as _words

from .checking import catalog, check, check_all

globals().update({name: getattr(_words, name) for name in _words.__all__})

__all__ = [
    "Claim",
    "ClaimError",
    "Result",
    "Term",
    "catalog",
    "check",
    "check_all",
    "dumps",
    "load",
    "loads",
    "optimisers",
    "write_report",
]
__all__ += _words.__all__
