"""The bar charts and the interpolation plots, as PNG."""

from __future__ import annotations

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from lemmata.checks.experiments import ADAGRAD, CORNER, DATA, L2, METHODS, STOCHASTIC, Rerun

from . import wording

# These stay apart for readers who cannot tell red from green.
_BLUE, _PALE, _ORANGE = "#0072b2", "#8dc0e0", "#d55e00"


@dataclass(frozen=True)
class Plot:
    file: str
    caption: str
    png: bytes


def _png(figure: Figure) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=120, metadata={"Software": wording.MARK})
    return stream.getvalue()


def _beside_print(rerun: Rerun) -> Figure:
    """A panel for each column of the table."""
    columns, rows = wording.grid(rerun.cells)
    across = 4 if len(columns) == 4 else 3
    down = len(columns) // across
    figure = Figure((10, 0.6 + down * (0.9 + 0.26 * len(rows))), layout="constrained")
    panels = figure.subplots(down, across, sharey=True, squeeze=False)
    # Table 6.7 alternates two measures, which go in a line each.
    for position, axes in enumerate(panels.T.flat if rerun.experiment.kind == "spikes" else panels.flat):
        cells = [row[position] for row in rows.values()]
        colours = [_PALE if cell.agrees else _ORANGE for cell in cells]
        bars = [cell.mean for cell in cells]
        axes.barh([*rows], bars, xerr=[cell.sd for cell in cells], color=colours, error_kw={"ecolor": "#666"})
        axes.plot([cell.printed for cell in cells], [*rows], "D", color="black", markersize=4)
        axes.set_xlim(left=0)
        axes.set_title(columns[position], fontsize=10)
    panels[0, 0].invert_yaxis()
    keys = {"our mean ± sd": Patch(color=_PALE), "the same, where it differs from the print": Patch(color=_ORANGE)}
    handles = [*keys.values(), Line2D([], [], marker="D", color="black", markersize=4, linestyle="")]
    figure.legend(handles, [*keys, "printed"], loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def _by_step(rerun: Rerun) -> Figure:
    figure = Figure((10, 2.8), layout="constrained")
    least = np.mean([runs[L2, "LSM"] for runs in rerun.runs.values()])
    panels = figure.subplots(1, 2, sharey=True)
    for axes, method in zip(panels, (ADAGRAD, STOCHASTIC), strict=True):
        scores = np.array([runs[method, "LSM"] for runs in rerun.runs.values()])
        steps, spread = [f"{step:g}" for step in rerun.runs], scores.std(axis=1, ddof=1)
        axes.bar(steps, scores.mean(axis=1), yerr=spread, color=_PALE, error_kw={"ecolor": "#666"})
        axes.axhline(least, color="black", linestyle="--", linewidth=1, label="least 2-norm solution")
        axes.set_title(method, fontsize=10)
        axes.set_xlabel("η")
    panels[0].set_ylabel("LSM")
    panels[1].legend(frameon=False, fontsize=9, loc="upper right")
    return figure


def _interpolation(rerun: Rerun, step: float) -> Figure:
    runs = rerun.runs[step]
    points = runs[DATA, "points"][0]
    n = len(points) // 2
    figure = Figure((10, 5), layout="constrained")
    for axes, method in zip(figure.subplots(2, 3, sharex=True).flat, (*METHODS, CORNER), strict=True):
        fit, order = runs[method, "fit"][0], points.argsort()
        axes.plot([0, 1], [0, 1], color="black", linewidth=0.8, label="the line y = x")
        axes.plot(points[order], fit[order], color="#bbb", linewidth=0.6)
        axes.plot(points[:n], fit[:n], "o", color=_BLUE, markersize=3, label="training points")
        axes.plot(points[n:], fit[n:], "x", color=_ORANGE, markersize=4, label="unseen points")
        axes.set_title(f"{method}: residual {runs[method, 'residual'][0]:.3f}", fontsize=10)
    keys = figure.axes[0].get_legend_handles_labels()
    figure.legend(*keys, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def plots(rerun: Rerun) -> Iterator[Plot]:
    experiment = rerun.experiment
    file = partial(wording.plot_file, experiment.id)
    if rerun.cells:
        yield Plot(file("bars"), "Our means beside the printed values.", _png(_beside_print(rerun)))
    if experiment.kind == "sparsity":
        yield Plot(file("steps"), "The two Adagrads by step size, as mean ± sd.", _png(_by_step(rerun)))
    if experiment.kind == "spikes":
        for end, step in (("small", min(experiment.settings)), ("large", max(experiment.settings))):
            caption = f"The first run at η = {step:g}. Each panel has its own vertical scale."
            yield Plot(file(f"{end}-step"), caption, _png(_interpolation(rerun, step)))
