"""Tell: the terminal, HTML, Markdown and JSON."""

from . import terminal
from .folder import prepare, write_report
from .stored import read_results
from .wording import printable

__all__ = [
    "prepare", "printable", "read_results", "terminal", "write_report",
]  # fmt: skip
