"""lemmata checks theorems in optimisation and linear algebra.

The public names load on first use, so that the command line starts without sympy.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .public import *  # noqa: F403

_FOLDERS = ("theorems", "numerics", "checks", "reports")


def __getattr__(name: str) -> Any:
    if name in _FOLDERS:
        return importlib.import_module(f"{__name__}.{name}")
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("lemmata")
    if name == "__all__" or not name.startswith("_"):
        public = importlib.import_module(f"{__name__}.public")
        if name == "__all__" or name in public.__all__:
            return globals().setdefault(name, getattr(public, name))
    raise AttributeError(f"module 'lemmata' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
