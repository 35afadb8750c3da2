"""Tell: the terminal, HTML, Markdown, LaTeX, JSON and JUnit."""

from . import studies, terminal
from .files import prepare, write_files
from .folder import REPORT_FILES, Written, update_report, write_report
from .junit import prepare_junit, to_junit, write_junit
from .latex import to_latex
from .stored import read_results
from .wording import account, complaint, printable

__all__ = [
    "REPORT_FILES", "Written", "account", "complaint", "prepare", "prepare_junit", "printable", "read_results",
    "studies", "terminal", "to_junit", "to_latex", "update_report", "write_files", "write_junit", "write_report",
]  # fmt: skip
