"""Tells how the publications' tables reproduced: in the terminal, as JSON, and as a page with plots."""

from .files import prepare, write_tables
from .terminal import print_tables, progress

__all__ = ["prepare", "print_tables", "progress", "write_tables"]
