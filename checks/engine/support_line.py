"""The first line of a `supported` verdict, which says how far the evidence reaches."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..search.mpmath_check import DIGITS


def _range(name: str, low: int, high: int) -> str:
    if low == high:
        return f"{name} = {high:,}"
    return f"{name} <= {high:,}" if 0 <= low <= 1 else f"{low:,} <= {name} <= {high:,}"


def support_line(evidence: Mapping[str, Any]) -> str:
    line = f"no counterexample among {evidence['admissible']:,} admissible instances"
    if "decided" in evidence:
        line += f", of which {evidence['decided']:,} could be decided"
    if ranges := evidence.get("ranges"):
        line += f", with {', '.join(_range(name, *ends) for name, ends in ranges.items())}"
    if evidence.get("rounded"):
        line += f"; it holds to {DIGITS} digits where it could not be decided exactly"
    return line
