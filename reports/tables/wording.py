"""The words and the layout that the terminal and both pages share."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

from lemmata.checks.experiments import Cell, Finding

MARK = "lemmata tables"  # near the start of every file, which tells it as one of ours
PLOTS = ("bars", "steps", "small-step", "large-step")
LEGEND = (
    "A cell gives the printed value, then our mean ± the standard deviation of one run. It agrees weakly if the range "
    "that the test allows is more than twice as wide as the printed value, so that agreement says little."
)


def plot_file(table: str, plot: str) -> str:
    assert plot in PLOTS
    return f"tables-{table}-{plot}.png"


def name(table: str) -> str:
    if table.startswith("shah"):
        return "Shah et al., Table 1"
    return f"Rambidis, Figure {table.removeprefix('figure-')}" if "figure" in table else f"Rambidis, Table {table}"


def grid(cells: Sequence[Cell]) -> tuple[list[str], dict[str, list[Cell]]]:
    """The columns, and the cells of each row."""
    rows: dict[str, list[Cell]] = {}
    for cell in cells:
        rows.setdefault(cell.row, []).append(cell)
    return list(dict.fromkeys(cell.column for cell in cells)), rows


def number(cell: Cell, value: float) -> str:
    """To the places of the print, or one more for a count."""
    if not math.isfinite(value):
        return "no value"
    return f"{value:.1f}".removesuffix(".0") if isinstance(cell.printed, int) else f"{value:.5f}"


def ours(cell: Cell) -> str:
    return f"{number(cell, cell.mean)} ± {number(cell, cell.sd)}" if math.isfinite(cell.mean) else "no value"


def allowed(cell: Cell) -> str:
    return f"{number(cell, cell.low)} to {number(cell, cell.high)}"


def outcome(cell: Cell) -> str:
    if not cell.agrees:
        return "differs"
    return "agrees weakly" if cell.weak else "agrees"


def tally(cells: Sequence[Cell]) -> str:
    if not cells:
        return "no printed numbers"
    weak = sum(cell.weak for cell in cells)
    agreeing = f"{sum(cell.agrees for cell in cells)} of {len(cells)} cells agree"
    return f"{agreeing}, {weak} of them weakly" if weak else agreeing


def outcomes(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.outcome for finding in findings)
    plural = {"holds": "hold", "fails": "fail", "depends on the solver": "depend on the solver", "unclear": "unclear"}
    return ", ".join(
        f"{counts[one]} {one if counts[one] == 1 else many}" for one, many in plural.items() if counts[one]
    )
