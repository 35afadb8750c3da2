"""Finds the claims that the command line names."""

from __future__ import annotations

import fnmatch
import os
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lemmata.reports import read_results
from lemmata.theorems import Claim, ClaimError, did_you_mean, from_table, linked, load

from .checking import catalog
from .starting import SUFFIX


def claims_in(value: Any) -> list[Claim]:
    """Those that a top-level name holds: alone, or in a list, a tuple or a dict."""
    # Someone else's object is asked nothing: isinstance would read `__class__`, which a lazy proxy evaluates.
    group: Iterable[Any] = [value]
    for container, items in ((dict, dict.values), (list, list.__iter__), (tuple, tuple.__iter__)):
        if issubclass(type(value), container):
            group = items(value)
    return [claim for claim in group if issubclass(type(claim), Claim)]


def _from_results(path: Path) -> list[Claim]:
    """They get no origin: the report that they go into holds them, and so can repeat them."""
    try:
        return linked(from_table(entry.get("claim")) for entry in read_results(path))
    except ClaimError as error:
        error.place = error.place or str(path)
        raise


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
    claims = [claim for name, value in names.items() if name[:2] != "__" for claim in claims_in(value)]
    if not claims:
        raise ClaimError(
            "this file defines no claims", "Give each a top-level name: claim = lm.Claim(...).", place=str(path)
        )
    return linked(claims, str(path))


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


def _matching(names: Collection[str], pattern: str) -> list[str]:
    return [pattern] if pattern in names else [name for name in names if fnmatch.fnmatchcase(name, pattern)]


def _from_target(target: str, catalog: Callable[[], dict[str, Claim]]) -> list[Claim]:
    path = Path(target)
    # Unlike Path, os.path answers no for an empty name and for one that is too long.
    if os.path.isdir(target):
        return _from_folder(path)
    if os.path.exists(target):
        return {".py": _from_python, ".json": _from_results}.get(path.suffix.lower(), load)(path)
    known = catalog()
    if matches := _matching(known, target):
        return [known[name] for name in matches]
    # The name that was given to `lemmata new`.
    if os.path.isfile(target + SUFFIX):
        return load(target + SUFFIX)
    if path.suffix.lower() in (".toml", ".py", ".json"):
        nearby = map(str, path.parent.glob(f"*{path.suffix}")) if os.path.isdir(path.parent) else ()
        raise ClaimError("there is no such file", did_you_mean(target, nearby), place=target)
    fix = (
        "To check an expression, put -e before it."
        if re.search("[<>=]", target)
        else "`lemmata list` shows the catalogue."
    )
    raise ClaimError(f"`{target}` is neither a file nor in the catalogue", did_you_mean(target, known, fix))


def _by_id(targets: Sequence[str]) -> dict[str, list[Claim]]:
    """The distinct claims of the targets, under each id."""
    found: dict[str, list[Claim]] = {}
    read_once = cache(catalog)
    for target in targets:
        for claim in _from_target(target, read_once):
            if claim in (namesakes := found.setdefault(claim.id, [])):
                continue
            # A report may have gathered claims of one id from several runs.
            if namesakes and not target.lower().endswith(".json"):
                raise ClaimError(f"two different claims have the id `{claim.id}`", "Rename one of them.", place=target)
            namesakes.append(claim)
    return found


def find(targets: Sequence[str], only: Sequence[str] | None = None) -> list[Claim]:
    """With no target, the catalogue. A claim that is named twice counts once."""
    found = _by_id(targets) if targets else {name: [claim] for name, claim in catalog().items()}
    for pattern in only or ():
        if not _matching(found, pattern):
            fix = did_you_mean(pattern, found, "`lemmata list` with the same target shows the ids.")
            raise ClaimError(f"no claim has the id `{pattern}`", fix, place="--only")
    kept = {name for pattern in only for name in _matching(found, pattern)} if only else found.keys()
    return [claim for name, claims in found.items() if name in kept for claim in claims]


def find_with_constant(target: str, only: Sequence[str] | None, constant: str) -> Claim:
    """Of several claims, the one that has the constant."""
    claims = find([target], only)
    fitting = [claim for claim in claims if constant in claim.statement.lets] or claims[:1]
    if fitting[1:]:
        fix = f"Choose one with --only: {', '.join(claim.id for claim in fitting[:10])}."
        raise ClaimError(f"{len(fitting)} claims have a constant `{constant}`", fix, place=target)
    return fitting[0]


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
    """The claim that -e, --for and --given state. An error names the option at fault."""
    pairs = [pair for text in declarations for pair in _declarations(text)]
    if len(dict(pairs)) < len(pairs):
        raise ClaimError("a variable is declared twice", place="--for")
    try:
        claim = from_table({"id": "expression", "given": list(given), "then": then, "for": dict(pairs)})
    except ClaimError as error:
        error.place = {"for": "--for", "given": "--given"}.get(str(error.key[0]) if error.key else "", "-e")
        error.fix = error.fix.replace("Declare it in `for`, or in `let`.", 'Declare it, as in --for "x: real".')
        raise
    named = (("-e", [then]), ("--for", declarations), ("--given", given))
    claim.origin = tuple(word for option, texts in named for text in texts for word in (option, text))
    return claim
