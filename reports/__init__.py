"""Tell: the terminal, HTML, Markdown, LaTeX, JSON and JUnit."""

from . import studies, terminal
from .folder import prepare, write_files, write_report
from .junit import to_junit
from .latex import to_latex
from .stored import read_results
from .wording import account, complaint, printable

__all__ = [
    "account", "complaint", "prepare", "printable", "read_results", "studies", "terminal", "to_junit", "to_latex",
    "write_files", "write_report",
]  # fmt: skip
