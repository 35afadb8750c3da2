"""Reads and writes claim files, and finds the line that an error belongs to."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..core.errors import ClaimError, did_you_mean
from ..core.input_limits import MAX_CLAIM_FILE, MAX_KEY
from .claim import Claim
from .toml_form import from_table

_CLAIM_HEADER = re.compile(r"\s*\[\[?\s*claim\s*\]\]?")
_STRING = re.compile(r""""(?:[^"\\]|\\.?)*+"?|'[^']*+'?""")
_LONG_KEY = re.compile(rf"(?:\.\s*+[\w-]++\s*+){{{MAX_KEY}}}")
_TOML_FIXES = [
    (r"^\s*(```|~~~)", "Remove the lines of the Markdown code fence."),
    (r"^[^\"'#]*[\xa0\u2000-\u200b\u202f\u3000]", "Replace the no-break or invisible space with a plain one."),
    (r"[“”‘’]", 'Use straight quotes ("), not curly ones.'),
    (r'"[^"]*\\', "A backslash starts an escape in TOML. Write names without it, or use 'single quotes'."),
    (r'"[^"]*"(fro|nuc)"', "Quotes cannot nest: write norm(A, 'fro') inside double quotes."),
    (r"^\s*\[claim\]", "Start each claim with [[claim]], in double brackets."),
    (
        r"^\s*[^\s\"'=]*[^\w\s\"'=.\[\]#-][^=]*=|^\s*[^\"'=]*[^\x00-\x7f][^=]*=",
        'Put this name in quotes: "g(x)" = ..., "η" = ....',
    ),
    (r"=\s*\[?\s*[^\s\"'\[{]", 'Put expressions and sorts in quotes: x = "vector(n)".'),
    (r"^\s*\w+\s*:", "TOML writes key = value."),
]


def _within(text: str, most: int, place: str) -> str:
    if len(text) > most:
        raise ClaimError(f"this file has more than {most:,} characters", "Split it into several.", place=place)
    return text


def read_text(path: Path, most: int = MAX_CLAIM_FILE) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return _within(file.read(most + 1), most, str(path))
    except UnicodeDecodeError:
        raise ClaimError("this file is not UTF-8 text", "Save it as UTF-8.", place=str(path)) from None
    except OSError as error:
        raise ClaimError(f"cannot read this file: {error.strerror}", place=str(path)) from None


def load(path: str | Path) -> list[Claim]:
    """The claims of a TOML file."""
    return linked(loads(read_text(Path(path)), str(path)), str(path))


def loads(text: str, name: str = "<text>") -> list[Claim]:
    """The claims of TOML text. `name` stands for the file in messages."""
    text = _within(text.removeprefix("\ufeff"), MAX_CLAIM_FILE, name)
    lines = text.split("\n")
    tables = _claim_tables(text, lines, name)
    starts = [number for number, line in enumerate(lines) if _CLAIM_HEADER.match(line)]
    claims: dict[str, Claim] = {}
    for position, table in enumerate(tables):
        try:
            claim = from_table(table)
            if claims.setdefault(claim.id, claim) is not claim:
                raise ClaimError(f"two claims have the id `{claim.id}`", "Rename one of them.", key=("id",))
        except ClaimError as error:
            # A claim that is written inline has no header, so the whole file is searched.
            start = starts[position] if position < len(starts) else 0
            stop = starts[position + 1] if position + 1 < len(starts) else len(lines)
            error.place = f"{name}:{_line_of(lines[:stop], start, error.key, error.expression) + 1}"
            raise
    return linked(claims.values())


def _claim_tables(text: str, lines: list[str], name: str) -> list[Any]:
    for number, line in enumerate(lines, 1):
        # tomllib takes time and memory in the square of a key's length.
        if line.count(".") >= MAX_KEY and _LONG_KEY.search(_STRING.sub("s", line)):
            raise ClaimError(f"a key has more than {MAX_KEY} parts", place=f"{name}:{number}")
    try:
        document = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise _not_toml(error, lines, name) from None
    for key in document.keys() - {"claim"}:
        fix = did_you_mean(key, ["claim"], "Start each claim with [[claim]], and its tables with [claim.for].")
        raise ClaimError(f"unknown key `{key}`", fix, place=f"{name}:{_line_of(lines, 0, (key,)) + 1}")
    tables = document.get("claim", [])
    if not tables:
        raise ClaimError("this file has no claims", "Start each claim with [[claim]].", place=name)
    return tables if isinstance(tables, list) else [tables]


def linked(claims: Iterable[Claim], file: str = "") -> list[Claim]:
    """Tells claims that stand together of their lemmas and corrected forms, and of the file that they are in."""
    listed = list(claims)
    known = {claim.id: claim for claim in listed}
    for claim in listed:
        cited = claim.proof.get("lemmas", [])
        names = cited if isinstance(cited, list) else [cited]
        claim.lemmas = {name: known[name] for name in names if name in known} | claim.lemmas
        claim.correction = known.get(claim.labels.corrected, claim.correction)
        if file:
            path = f"./{file}" if file.startswith("-") else file
            claim.origin = (path, f"--only={claim.id}") if len(known) > 1 else (path,)
    return listed


def dumps(claims: Claim | Iterable[Claim]) -> str:
    """TOML text that `loads` reads back to the same claims."""
    claims = claims if isinstance(claims, Iterable) else [claims]
    return "\n".join(claim.to_toml() for claim in claims)


def _not_toml(error: Exception, lines: list[str], name: str) -> ClaimError:
    cause, _, place = str(error).partition(" (at ")
    found = re.match(r"line (\d+), column (\d+)", place)
    if not found:
        return ClaimError(f"this is not valid TOML: {cause:.200}", place=f"{name}:{len(lines)}")
    line, column = lines[int(found[1]) - 1].rstrip("\r"), int(found[2])
    fix = next((fix for pattern, fix in _TOML_FIXES if re.search(pattern, line[:500])), "")
    if "twice" in cause or "overwrite" in cause:
        fix = "Each key and table stands once in a claim, and each claim starts with [[claim]]."
    problem = ClaimError(f"this is not valid TOML: {cause}", fix, place=f"{name}:{found[1]}")
    return problem.at(line, column - 1, column)


def _line_of(lines: list[str], start: int, key: tuple[str | int, ...], expression: str = "") -> int:
    """Follows a path of keys down the text, since tomllib keeps no positions."""

    def first(pattern: str) -> int:
        found = (n for n in range(start, len(lines)) if re.search(pattern, lines[n]) and not is_comment(n))
        return next(found, start)

    def is_comment(number: int) -> bool:
        return lines[number].lstrip().startswith("#")

    for part in key:
        if isinstance(part, str):
            start = first(rf"""(^|[.\[{{,])\s*["']?{re.escape(part)}["']?\s*(=(?!=)|[.\]])""")
        elif lines[start].lstrip().startswith("[["):
            headers = [n for n in range(start, len(lines)) if lines[n].split()[:1] == lines[start].split()[:1]]
            start = headers[min(part, len(headers) - 1)]
    if expression.strip():
        start = first(re.escape(expression.strip().split("\n")[0].strip()[:60]))
    return start
