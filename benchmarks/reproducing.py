"""Processor time for each of the publications' tables, against a plain script that does the same runs."""

import time

import numpy as np

from lemmata.checks.experiments import EXPERIMENTS
from lemmata.checks.experiments.running import generator

from . import plain_tables
from .tables import print_table

_REPEATS = 5


def _row(table) -> tuple[str, ...]:
    """The two take turns at each setting, so that a change of load falls on both."""
    seconds, gaps = np.zeros(2), []
    for setting in table.settings:
        found = []
        for side, job in enumerate((table.run, lambda *arguments: plain_tables.run(table, *arguments))):
            generators = [generator(0, table.id, setting, repeat) for repeat in range(_REPEATS)]
            start = time.process_time()
            found.append(job(setting, generators))
            seconds[side] += time.process_time() - start
        gaps += [(abs(found[0][key].mean() / values.mean() - 1), key[0]) for key, values in found[1].items()]
    ours, plain = seconds
    return table.id, f"{ours:.1f}", f"{plain:.1f}", f"{ours / plain:.2f}", "{:.0e}, {}".format(*max(gaps))


def run() -> None:
    # Neither side should pay for the first use of a solver.
    plain_tables.least_norm(np.eye(2), np.ones(2), 1)
    rows = [_row(table) for name, table in EXPERIMENTS.items() if not name.startswith("figure")]
    headers = ("Table", "lemmata, s", "Plain script, s", "Ratio", "Largest relative gap between their cells")
    print_table("The tables with 5 repeats, on one core", headers, rows)
