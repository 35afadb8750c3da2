"""Fails if pytest's JUnit XML has a skipped test: CI installs all that the tests need."""

import sys
from xml.etree import ElementTree

skipped = [
    f"skipped: {case.get('classname')} {case.get('name')}: {skip.get('message')}"
    for case in ElementTree.parse(sys.argv[1]).iter("testcase")
    for skip in case.iter("skipped")
    if skip.get("type") != "pytest.xfail"
]
sys.exit("\n".join(skipped) or None)
