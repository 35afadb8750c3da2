"""`lemmata new`: a first claim file to run and change."""

from __future__ import annotations

import json
import os
import re
import shlex
from importlib.resources import files
from pathlib import Path
from string import Template

SUFFIX = ".claims.toml"


def new_file(name: str) -> Path:
    """A bare name gets the suffix that pytest collects. An existing file is never touched."""
    is_python = name.lower().endswith(".py")
    path = Path(name if is_python or name.lower().endswith(".toml") else name + SUFFIX)
    stem = re.sub(r"(?i)(\.claims)?\.toml$|\.py$", "", path.name).strip()
    try:
        if not stem or not name.isprintable() or stem.strip(".") == "":
            raise ValueError
        template = (files(__package__) / "templates" / f"new.{'py' if is_python else 'toml'}.txt").read_text("utf-8")
        # A JSON string is a string of TOML and of Python too.
        text = Template(template).substitute(id=json.dumps(stem, ensure_ascii=False), file=shlex.quote(str(path)))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except (OSError, ValueError) as error:
        from lemmata.theorems import ClaimError

        if not isinstance(error, OSError):
            raise ClaimError(f"{name!r} cannot name a file", "Write lemmata new my-bound.") from None
        cause = "this file is there already" if os.path.isfile(path) else f"cannot write this file: {error.strerror}"
        raise ClaimError(cause, "Choose another name. Nothing was changed.", place=str(path)) from None
    return path
