"""Finds the claims that the command line names."""

from __future__ import annotations

import fnmatch
import os
import re
import runpy
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from lemmata.theorems import Claim, ClaimError, did_you_mean, from_table, load

from .checking import catalog


def _from_python(path: Path) -> list[Claim]:
    """Runs the file, as Python would, and takes the claims among its top-level names."""
    search_path = sys.path
    sys.path = [str(path.resolve().parent), *search_path]
    try:
        names = runpy.run_path(str(path), run_name="lemmata_claims")
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", 1)
        problem = (
            error
            if isinstance(error, ClaimError)
            else ClaimError(f"{type(error).__name__}: {getattr(error, 'msg', error)}")
        )
        if not problem.place:
            text = (frames[-1].line if frames else getattr(error, "text", "")) or ""
            problem.at(text.strip(), 0, len(text.strip())).place = f"{path}:{line}"
        raise problem from None
    finally:
        sys.path = search_path
    groups = (
        v.values() if isinstance(v, dict) else v if isinstance(v, list | tuple) else [v]
        for n, v in names.items()
        if n[:2] != "__"
    )
    claims = [claim for group in groups for claim in group if isinstance(claim, Claim)]
    if not claims:
        raise ClaimError(
            "this file defines no claims", "Give each a top-level name: claim = lm.Claim(...).", place=str(path)
        )
    return claims


def _from_folder(folder: Path) -> list[Claim]:
    """Every .toml file below it, but for hidden ones and a project's own settings."""
    files = [
        file
        for file in sorted(folder.rglob("*.[tT][oO][mM][lL]"))
        if file.name != "pyproject.toml" and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise ClaimError("this folder has no .toml files", place=str(folder))
    return [claim for file in files for claim in load(file)]


def _from_target(target: str) -> list[Claim]:
    path = Path(target)
    # Unlike Path, os.path answers no for an empty name and for one that is too long.
    if os.path.isdir(target):
        return _from_folder(path)
    if os.path.exists(target):
        return _from_python(path) if path.suffix.lower() == ".py" else load(path)
    known = catalog()
    if matches := [claim for name, claim in known.items() if fnmatch.fnmatchcase(name, target)]:
        return list(matches)
    if path.suffix.lower() in (".toml", ".py"):
        raise ClaimError("there is no such file", place=target)
    fix = (
        "To check an expression, put -e before it."
        if re.search("[<>=]", target)
        else "`lemmata list` shows the catalogue."
    )
    raise ClaimError(f"`{target}` is neither a file nor in the catalogue", did_you_mean(target, known, fix))


def find(targets: Sequence[str]) -> list[Claim]:
    """With no target, the catalogue. A claim that is named twice counts once."""
    found: dict[str, Claim] = {}
    for target in targets:
        for claim in _from_target(target):
            if found.setdefault(claim.id, claim) != claim:
                raise ClaimError(f"two different claims have the id `{claim.id}`", "Rename one of them.", place=target)
    return list((found if targets else catalog()).values())


def _declarations(text: str) -> list[tuple[str, str]]:
    """Reads "x, y: vector(d), eta: positive"."""
    declared, names = list[tuple[str, str]](), list[str]()
    for piece in filter(str.strip, re.split(r"[,;](?![^()]*\))", text)):
        name, colon, sort = piece.partition(":")
        names += name.split() if colon else [name.strip()]
        if colon:
            declared += [(name, sort.strip()) for name in names]
            names = []
    if names or not declared:
        error = ClaimError("a declaration is `name: sort`", 'Write --for "x: vector(d)".', place="--for")
        raise error.at(text, 0, len(text))
    return declared


def from_expression(then: str, declarations: Sequence[str], given: Sequence[str]) -> Claim:
    pairs = [pair for text in declarations for pair in _declarations(text)]
    if len(dict(pairs)) < len(pairs):
        raise ClaimError("a variable is declared twice", place="--for")
    try:
        return from_table({"id": "expression", "given": list(given), "then": then, "for": dict(pairs)})
    except ClaimError as error:
        error.place = {"for": "--for", "given": "--given"}.get(str(error.key[0]) if error.key else "", "-e")
        error.fix = error.fix.replace("Declare it in `for`, or in `let`.", 'Declare it, as in --for "x: real".')
        raise
