"""JUnit XML: one test case for each claim, for CI systems to show."""

from __future__ import annotations

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lemmata.checks import Result

from . import wording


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
