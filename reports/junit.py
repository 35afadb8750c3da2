"""JUnit XML: one test case for each claim, for CI systems to show."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lemmata.checks import Result
from lemmata.theorems import ClaimError

from . import wording
from .checksums import State, state_of
from .files import prepare, write_files
from .sheets import SCRIPTS

_MARK = b'<?xml version="1.0" encoding="utf-8"?>\n<testsuites failures='
_IN_A_REPORT = rf"(results|sharpen|ablate)\b.*\.json|report\b.*\.(md|html)|tables\b.*\.(json|md|html|png)|{SCRIPTS}"


def to_junit(results: Sequence[Result], proof_required: bool = False) -> str:
    """A claim fails here exactly when it makes `lemmata check` exit with 1. A crash or a time-out is an error."""
    suite = Element("testsuite", name="lemmata")
    for result in results:
        group = next(iter(result.claim.origin), "")
        group = wording.printable(group) if group.lower().endswith((".toml", ".py", ".json")) else "lemmata"
        case = SubElement(suite, "testcase", classname=group, name=wording.printable(result.id))
        case.set("time", f"{result.seconds:.3f}")
        text = wording.printable(wording.account(result))
        if complaint := wording.complaint(result, proof_required):
            tag = "error" if result.interrupted else "failure"
            SubElement(case, tag, type=result.verdict, message=wording.printable(complaint)).text = text
        else:
            SubElement(case, "system-out").text = text
    totals = {f"{tag}s": str(len(suite.findall(f"*/{tag}"))) for tag in ("failure", "error")}
    totals |= {"tests": str(len(results)), "time": f"{sum(result.seconds for result in results):.3f}"}
    suite.attrib |= totals | {"skipped": "0"}
    suites = Element("testsuites", totals, name="lemmata")
    suites.append(suite)
    indent(suites)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(suites, encoding="unicode")}\n'


def prepare_junit(path: Path, folder: Path | None) -> None:
    """It may replace only the JUnit file of an earlier run, as that run left it."""
    own, report = Path(os.path.realpath(path)), Path(os.path.realpath(folder)) if folder else None
    fix = "Choose another place with --junit."
    if report and report.is_relative_to(own):
        raise ClaimError("this is the folder of the report, or holds it", fix, place=str(path))
    # The report of another run counts too, since its next run would stop at the file.
    reports = (above for above in own.parents if above == report or os.path.isfile(above / "results.json"))
    if any(re.fullmatch(_IN_A_REPORT, own.relative_to(above).parts[0].lower()) for above in reports):
        raise ClaimError("this name belongs to the report", fix, place=str(path))
    prepare(path.parent, [path.name], "--junit", _MARK)
    state = state_of(path)
    if state is State.EDITED or (state is not State.ABSENT and not path.read_bytes().startswith(_MARK)):
        raise ClaimError("this file is there already, and is not the JUnit XML of an earlier run", fix, place=str(path))


def write_junit(results: Sequence[Result], path: Path, proof_required: bool) -> None:
    prepare_junit(path, None)
    write_files(path.parent, {path.name: to_junit(results, proof_required)}, "--junit", keep=False)
