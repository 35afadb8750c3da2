"""What the thesis says in words about its experiments, each as a comparison of runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lemmata.numerics import Array

from .agreement import Cases, below, below_by_solver
from .outcomes import Finding, Runs

L2, L1, LINF, ADAGRAD, STOCHASTIC = METHODS = ("2-norm", "1-norm", "∞-norm", "Adagrad", "S-Adagrad")
CORNER = "∞-norm, simplex"
DATA = "data"

ByStep = Mapping[Any, Runs]


def pooled(runs: ByStep, method: str, measure: str) -> Array:
    return np.concatenate([column[method, measure] for column in runs.values()])


def _at(runs: ByStep, steps: Iterable[float], measure: str, smaller: str, larger: str) -> Cases:
    """Two methods on the same instances."""
    return {f"η={step:g}": (runs[step][smaller, measure], runs[step][larger, measure]) for step in steps}


def _rises(runs: ByStep, method: str, measure: str, first: float, *later: float) -> Cases:
    """One method at several step sizes. The runs are independent, so pairing them by number is fair."""
    start = runs[first][method, measure]
    return {f"η={first:g} against {step:g}": (start, runs[step][method, measure]) for step in later}


def _in_order(runs: ByStep, measure: str, least: str) -> Cases:
    """The programs ignore η, so all columns count together."""
    pairs = ((least, L2), (L2, L1))
    return {f"{a} against {b}": (pooled(runs, a, measure), pooled(runs, b, measure)) for a, b in pairs}


def sparsity(table: str, runs: ByStep) -> list[Finding]:
    """Tests what the thesis says of each method's local sparsity (LSM), and of how it changes with η."""
    small = runs[0.001]
    diffuse = "Adagrad's LSM is below the 2-norm solution's for η ≤ 0.01"
    level = "At small η Adagrad's LSM is level with the ∞-norm solution's, taken as under 1.05 times it"
    claims = {
        "LSM is least for the ∞-norm solution and greatest for the 1-norm solution": _in_order(runs, "LSM", LINF),
        diffuse: _at(runs, (0.001, 0.01), "LSM", ADAGRAD, L2),
        "The 2-norm solution's LSM is below Adagrad's for large η, taken as 1": _at(runs, (1.0,), "LSM", L2, ADAGRAD),
        "Adagrad's LSM rises with η": _rises(runs, ADAGRAD, "LSM", 0.001, 0.1, 1.0),
        "Stochastic Adagrad's LSM rises with η": _rises(runs, STOCHASTIC, "LSM", 0.001, 1.0),
        level: {"η=0.001": (small[ADAGRAD, "LSM"], 1.05 * small[LINF, "LSM"])},
    }
    sections = {diffuse: "Section 5.4", level: "Section 6.2"}
    return [Finding(table, claim, sections.get(claim, "Section 6.1"), *below(cases)) for claim, cases in claims.items()]


def large_steps(table: str, runs: ByStep) -> list[Finding]:
    level = pooled(runs, ADAGRAD, "LSM").mean()
    gaps = {f"η={step:g}": abs(column[ADAGRAD, "LSM"] / level - 1) for step, column in runs.items()}
    claims = {
        "Adagrad's LSM levels off past η = 1, taken as within 20% of its mean over these η": {
            name: (gap, np.full(len(gap), 0.2)) for name, gap in gaps.items()
        },
        "Stochastic Adagrad's LSM has grown by η = 6": _rises(runs, STOCHASTIC, "LSM", 2.0, 6.0),
        "Stochastic Adagrad's LSM falls again after η = 10": _rises(runs, STOCHASTIC, "LSM", 40.0, 6.0),
    }
    return [Finding(table, claim, "Section 6.1", *below(cases)) for claim, cases in claims.items()]


def interpolation(table: str, runs: ByStep) -> list[Finding]:
    """Tests what the thesis says of each method's residual when a line is interpolated by spikes."""

    def beats(method: str, steps: Iterable[float]) -> tuple[str, str]:
        return below_by_solver(*(_at(runs, steps, "residual", method, solver) for solver in (LINF, CORNER)))

    first = runs[0.001][ADAGRAD, "residual"]
    doubled = np.full(len(first), 2 * first.mean())
    norms, gaussian = pooled(runs, DATA, "norm"), pooled(runs, DATA, "Gaussian norm")
    claims = {
        "The residual is least for the ∞-norm solution and greatest for the 1-norm solution": below_by_solver(
            *(_in_order(runs, "residual", solver) for solver in (LINF, CORNER))
        ),
        "Adagrad's residual is below the ∞-norm solution's": beats(ADAGRAD, runs),
        "Stochastic Adagrad's residual is below the ∞-norm solution's for small η, taken as 0.001 and 0.01": beats(
            STOCHASTIC, (0.001, 0.01)
        ),
        "Adagrad's residual hardly grows with η, taken as staying under twice its mean at η = 0.001": below(
            {f"η={step:g}": (runs[step][ADAGRAD, "residual"], doubled) for step in (0.01, 0.1, 1.0)}
        ),
        "Stochastic Adagrad's residual rises with η": below(_rises(runs, STOCHASTIC, "residual", 0.01, 0.1, 1.0)),
        "‖A‖₂ is very small, taken as below √n + √d, the size for a Gaussian matrix": below(
            {"all η": (norms, gaussian)}
        ),
    }
    return [Finding(table, claim, "Section 6.2", *outcome) for claim, outcome in claims.items()]


def sparsity_of_spikes(table: str, runs: ByStep) -> list[Finding]:
    """Tests what the thesis says of Adagrad's local sparsity (LSM) and residual on spikes, up to η = 10."""
    stalled = runs[1.0][STOCHASTIC, "training"]
    claims = {
        "Adagrad's LSM is below the ∞-norm solution's for η ≤ 1": below_by_solver(
            *(_at(runs, (0.001, 1.0), "LSM", ADAGRAD, solver) for solver in (LINF, CORNER))
        ),
        "Adagrad's LSM does rise by η = 10": below(_rises(runs, ADAGRAD, "LSM", 0.001, 10.0)),
        "Adagrad's residual does rise by η = 10": below(_rises(runs, ADAGRAD, "residual", 0.001, 10.0)),
        "At η = 1 stochastic Adagrad stalls at a training residual near 0.1, taken as ending in 0.05 to 0.2": below(
            {"above 0.05": (np.full(len(stalled), 0.05), stalled), "below 0.2": (stalled, np.full(len(stalled), 0.2))}
        ),
    }
    return [Finding(table, claim, "Section 6.2", *outcome) for claim, outcome in claims.items()]


def across(tables: Mapping[str, ByStep]) -> list[Finding]:
    if not {"6.4", "6.6"} <= tables.keys():
        return []
    cases = {
        method: (pooled(tables["6.6"], method, "residual"), pooled(tables["6.4"], method, "residual"))
        for method in METHODS
    }
    return [Finding("6.4, 6.6", "More training points lower every method's residual", "Section 6.2", *below(cases))]
