"""Plots as inline SVG. Their colours are the page's, and their legends are left to it, so that they wrap."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from markupsafe import Markup

from lemmata.checks import Curves, Result

from .sheets import Sheet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# matplotlib knows no CSS variables, so it draws in stand-ins for them.
_NAMES = ("quiet", "line", "bad", "paper", "series-0", "series-1", "series-2", "series-3")
_COLOURS = {name: f"#abcd{place:02x}" for place, name in enumerate(_NAMES)}
_DASHES = ("-", "--", "-.", ":")
_LARGEST = 1e250  # of the values that are drawn
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(("axes.labelcolor", "xtick.color", "ytick.color"), _COLOURS["quiet"]),
    **dict.fromkeys(("axes.edgecolor", "grid.color"), _COLOURS["line"]),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "text.parse_math", "text.usetex"), False),
    **{"svg.fonttype": "none", "font.size": 11, "axes.grid": True, "axes.grid.axis": "y", "axes.axisbelow": True},
}


@dataclass(frozen=True)
class Plot:
    svg: Markup
    caption: str  # backticks mark terms
    legend: tuple[str, ...] = ()


def _axes() -> Axes:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    axes = Figure(figsize=(4.4, 2.3)).add_axes((0.18, 0.22, 0.79, 0.74))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    return axes


def _svg(axes: Axes) -> Markup:
    drawn = io.StringIO()
    axes.figure.savefig(drawn, format="svg", transparent=True)  # type: ignore[union-attr]
    text = drawn.getvalue().replace("xlink:href", "href")
    root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        # Its style sheet would apply to the whole page, and its names for groups would repeat from plot to plot.
        element[:] = [child for child in element if not child.tag.endswith(("}metadata", "}style"))]
        element.tail = None
        if element.tag == "g":
            element.attrib.pop("id", None)
    root.attrib = {"viewBox": root.attrib["viewBox"], "aria-hidden": "true"}
    text = re.sub(r"\s+", " ", re.sub(r"(\.\d\d)\d+(?=[ )\"])", r"\1", ElementTree.tostring(root, encoding="unicode")))
    for name, colour in _COLOURS.items():
        text = text.replace(colour, f"var(--{name})")
    return Markup(text)


def _caption(curves: Curves, at_witness: bool) -> str:
    where = "at the witness" if at_witness else "at the closest call"
    sentences = [f"The run {where}." if curves.is_run else f"The two sides against `{curves.axis}`, {where}."]
    if curves.failure is not None:
        sentences.append(f"The failure at `{curves.axis} = {curves.failure}` is ringed.")
    if curves.outside:
        sentences.append("A hypothesis fails in the shaded part.")
    if curves.targets:
        sentences.append("The pale lines are the limit that was claimed.")
    return " ".join(sentences)


def _lines(curves: Curves, at_witness: bool) -> Plot:
    from matplotlib.ticker import LogLocator, NullLocator

    axes = _axes()
    values = [y for line in curves.lines.values() for y in line if math.isfinite(y)]
    is_log = not curves.is_run and min(values) > 0 and max(values) > 30 * min(values) and max(values) < _LARGEST
    for place, line in enumerate(curves.lines.values()):
        colour = _COLOURS[f"series-{place}"]
        shown = [y if abs(y) < _LARGEST else math.nan for y in line]
        axes.plot(curves.steps, shown, _DASHES[place], color=colour, marker="o", markersize=2.5, linewidth=1.4)
        if curves.failure is not None:
            ring: dict[str, Any] = {"markerfacecolor": "none", "markeredgewidth": 1.5, "markersize": 9}
            axes.plot(curves.failure, shown[curves.steps.index(curves.failure)], "o", color=_COLOURS["bad"], **ring)
    for place, target in enumerate(curves.targets):
        axes.axhline(target, color=_COLOURS[f"series-{place}"], linewidth=3, alpha=0.3)
    if curves.failure is not None:
        axes.axvline(curves.failure, color=_COLOURS["bad"], linewidth=0.8)
    half = (curves.steps[-1] - curves.steps[0]) / (2 * len(curves.steps) - 2)
    outside = [(k - half, 2 * half) for k in curves.outside]
    axes.broken_barh(outside, (0, 1), transform=axes.get_xaxis_transform(), color=_COLOURS["line"], alpha=0.5, lw=0)
    if is_log:
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(numticks=5), minor_locator=NullLocator(), major_formatter="{x:g}")
    axes.set_xlabel(curves.axis)
    return Plot(_svg(axes), _caption(curves, at_witness), tuple(curves.lines))


def _function(name: str, graph: dict[str, list[float]], is_table: bool, is_slice: bool) -> Plot:
    from matplotlib.ticker import MaxNLocator

    axes = _axes()
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.plot(
        graph["x"], graph["y"], "o:" if is_table else "-", color=_COLOURS["series-0"], linewidth=1.6, markersize=4
    )
    axes.set_xlabel("x")
    caption = f"The function `{name}` of the witness"
    if is_table:
        caption += ": the points that it passes through"
    elif is_slice:
        caption += ", along the first axis"
    return Plot(_svg(axes), f"{caption}.")


def _margin_label(power: float) -> str:
    """The tick for a margin of 10 to this power."""
    if power <= -12:
        return "tie"
    return f"{10.0**power:.0e}".replace("e-0", "e-") if power else "1"


def _margins(counts: list[list[float]]) -> Plot:
    axes = _axes()
    powers, heights = zip(*counts, strict=True)
    axes.bar(powers, heights, width=0.45, align="edge", color=_COLOURS["series-0"])
    axes.set(xlim=(min(*powers, -2) - 0.2, 0.2), xlabel="relative margin", ylabel="instances")
    axes.xaxis.set_major_formatter(lambda power, _: _margin_label(power))
    caption = f"How far {sum(heights):,} random admissible instances are from failing, as a share of the two sides."
    return Plot(_svg(axes), caption)


def _drawn(result: Result, lines: list[Curves]) -> Iterator[Plot]:
    yield from (_lines(curves, result.witness is not None) for curves in lines)
    for name, graph in result.graphs.items():
        is_table = result.certificate.get("functions", {}).get(name, {}).get("family") == "table"
        size = str(result.claim.statement.functions[name].shape[0])
        yield _function(name, graph, is_table, result.sizes.get(size, size) != "1")
    if counts := result.evidence.get("margins"):
        yield _margins(counts)


def plots(sheet: Sheet) -> list[Plot]:
    """A result's curves, the graphs of its witness's functions, and the histogram of its margins."""
    # The salt keeps the ids inside one plot apart from another's.
    result, lines, salt = sheet.result, sheet.curves, sheet.anchor
    if not (lines or result.graphs or result.evidence.get("margins")):
        return []
    import matplotlib.style

    found: list[Plot] = []
    with matplotlib.style.context(["default", _STYLE | {"svg.hashsalt": salt}]):
        for plot in _drawn(result, lines):
            found.append(plot)
            matplotlib.rcParams["svg.hashsalt"] = f"{salt}-{len(found)}"
    return found
