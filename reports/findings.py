"""catalog.md: the verdict on each statement of the catalogue. `python -m lemmata.reports.findings FILE` writes it."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from lemmata.checks import Options, Result, run
from lemmata.theorems import Claim, catalog_parts, statement_text, to_table

from . import wording

COMMAND = "python -m lemmata.reports.findings reports/catalog.md"
_ROW = re.compile(r"^\| .* \| \[?`([\w-]+)`\S* \| (?:\*\*)?(\w+).* <!-- (\w+) --> \|$", re.MULTILINE)
_LONGEST_VALUE = 120


def fingerprint(claim: Claim) -> str:
    """Changes with anything that the page says of a claim, or that its verdict rests on."""
    return hashlib.sha256(json.dumps(to_table(claim), sort_keys=True).encode()).hexdigest()[:8]


def recorded(page: str) -> dict[str, tuple[str, str]]:
    """The verdict and the fingerprint that a page has for each id."""
    return {name: (verdict, mark) for name, verdict, mark in _ROW.findall(page)}


def _text(text: str) -> str:
    return re.sub(r"[\\*_\[\]|<]", r"\\\g<0>", text)


def _holds(result: Result) -> bool:
    return result.verdict in ("proved", "supported")


def _place(result: Result) -> str:
    """The source without the name of the publication, which the heading gives."""
    return _text(re.sub(r"^.*?(\d{4}\)|arXiv:[\d.]+), ", "", result.claim.labels.source))


def _row(result: Result) -> str:
    name = f"`{result.id}`" if _holds(result) else f"[`{result.id}`](#{result.id})"
    verdict = result.verdict if _holds(result) else f"**{result.verdict}**"
    remarks = []
    if result.claim.labels.is_step:
        remarks.append("a step, not the theorem")
    if result.evidence.get("supplied"):
        remarks.append("example supplied")
    if remarks:
        verdict += f" ({'; '.join(remarks)})"
    title = f"{_text(result.claim.labels.title)} <!-- {fingerprint(result.claim)} -->"
    return f"| {_place(result)} | {name} | {verdict} | {title} |"


def _witness(result: Result) -> dict[str, str]:
    values = wording.point(result)[1]
    for name, function in result.certificate.get("functions", {}).items():
        values[name] = (
            f"{function['family']}({wording.assignments({k: v for k, v in function.items() if k != 'family'})})"
        )
    return {name: text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…" for name, text in values.items()}


def _finding(result: Result, results: Mapping[str, Result]) -> list[str]:
    labels = result.claim.labels
    scope = " This is a step of a proof: the verdict is not that of the theorem." if labels.is_step else ""
    parts = [f"### {result.id}", f"{_place(result)}: **{result.verdict}**.{scope}", _text(labels.note)]
    parts.append(f"```text\n{statement_text(to_table(result.claim))}\n```")
    if witness := _witness(result):
        supplied = result.evidence.get("supplied")
        origin = "The witness comes from an example that the entry supplied" if supplied else "The search found"
        parts.append(f"{origin}: `{wording.assignments(witness)}`.")
    else:
        parts.append(wording.sentence(result.reason))
    if repaired := results.get(labels.corrected):
        title = _text(repaired.claim.labels.title)
        opening = "The corrected form is" if repaired.verdict == "unknown" else "What holds is"
        parts.append(f"{opening} `{repaired.id}`, which is {repaired.verdict}. {wording.sentence(title)}")
    return parts


def to_findings(parts: Mapping[str, Sequence[Result]], options: Options) -> str:
    """The page: a table of verdicts for each part of the catalogue, and then each claim that does not hold."""
    results = {result.id: result for group in parts.values() for result in group}
    steps = [result for result in results.values() if result.claim.labels.is_step]
    statements = [result for result in results.values() if not result.claim.labels.is_step]
    page = [
        "# Findings",
        f"The verdicts on the {len(results)} claims of [the catalogue](../docs/catalog.md). "
        f"{wording.settings(options)} This page is generated, by `{COMMAND}`.",
        f"- {len(statements)} statements: {wording.counts(statements)}.\n"
        f"- {len(steps)} steps of proofs: {wording.counts(steps)}. A false step does not make its theorem false.",
        "`supported` is evidence and not proof; every other verdict but `unknown` is [certain](../docs/verdicts.md). "
        "Each is about one reading of the printed text, which is model-labelled, and which `lemmata show ID` prints.",
    ]
    for heading, group in parts.items():
        rows = ["| Source | Claim | Verdict | It says |", "|---|---|---|---|", *map(_row, group)]
        page += [f"## {heading}", "\n".join(rows)]
    for heading, group in (("Statements that fail", statements), ("Steps of proofs that fail", steps)):
        findings = [part for result in group if not _holds(result) for part in _finding(result, results)]
        page += [f"## {heading}", *findings] if findings else []
    return "\n\n".join(page) + "\n"


def main(path: str) -> None:
    parts, options = catalog_parts(), Options()
    claims = [claim for group in parts.values() for claim in group]
    results = {result.id: result for result in run(claims, options, jobs=os.cpu_count() or 1, cache=True)}
    page = to_findings({name: [results[claim.id] for claim in group] for name, group in parts.items()}, options)
    Path(path).write_text(page, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"Usage: {COMMAND}")
    main(sys.argv[1])
