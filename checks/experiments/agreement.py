"""The tests: whether a printed number agrees with our runs, and whether one quantity stays below another."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from lemmata.numerics import Array

from .outcomes import Cell

LEVEL = 0.01
_SIGN_LEVEL = 0.05  # five runs out of five reach this, and no stricter level
_MOST_SHOWN = 3

MEAN_TEST = (
    "A printed cell is a mean of 5 runs. It agrees if it lies in the 99% prediction interval for such a mean: "
    "our mean ± t·sd·√(1/r + 1/5), with r our runs and Student's t on r − 1 degrees of freedom, widened by the "
    "rounding of the print. So about 1 cell in 100 disagrees by chance, and more where runs have heavy tails."
)
COUNT_TEST = (
    "A printed cell is a count of right answers out of 100. It agrees unless Fisher's exact test, two-sided at 1%, "
    "tells it from our count over all runs."
)
ORDER_TEST = (
    "An ordering holds if most runs show it in every case. It fails if in some case a one-sided sign test at 5% finds "
    "that most runs do not, which with 5 runs takes all 5. Otherwise it is unclear."
)

Cases = Mapping[str, tuple[Array, Array]]


def _cell(place: tuple[str, str, str], printed: float, values: Array, low: float, high: float) -> Cell:
    """A run with no value makes the bounds NaN, and so a cell that does not agree."""
    mean, sd, agrees = float(values.mean()), float(values.std(ddof=1)), bool(low <= printed <= high)
    weak = agrees and high - low > 2 * abs(printed)
    return Cell(*place, printed, mean, sd, len(values), agrees, low, high, weak, tuple(values.tolist()))


def mean_cell(place: tuple[str, str, str], printed: float, values: Array, *, of: int, rounding: float) -> Cell:
    """For a printed mean `of` so many runs."""
    from scipy.special import stdtrit

    r = len(values)
    margin = stdtrit(r - 1, 1 - LEVEL / 2) * values.std(ddof=1) * math.sqrt(1 / r + 1 / of) + rounding
    return _cell(place, printed, values, float(values.mean() - margin), float(values.mean() + margin))


def count_cell(place: tuple[str, str, str], printed: int, counts: Array, *, of: int) -> Cell:
    """For a printed count of successes out `of` so many trials, as each of ours is."""
    from scipy.special import gammaln

    def log_choose(n: int, k: Array) -> Array:
        found: Array = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
        return found

    # Row k holds the chances of each split of the successes, had the print been k. scipy's fisher_exact would take
    # longer for these hundred tests than the experiment does.
    k = np.arange(of + 1)
    with np.errstate(invalid="ignore"):
        logs = log_choose(of, k) + log_choose(of * len(counts), counts.sum() + k[:, None] - k)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    p = (chances * (chances <= np.diag(chances)[:, None] * (1 + 1e-9))).sum(axis=1) / chances.sum(axis=1)
    accepted = k[p >= LEVEL]
    return _cell(place, printed, counts.astype(float), float(accepted.min()), float(accepted.max()))


def _details(cases: Cases, shown: list[str]) -> str:
    """The means in the first few of these cases, and how often the first run was the smaller."""
    details = []
    for name in shown[:_MOST_SHOWN]:
        a, b = cases[name]
        share = f"{name}: {int((a < b).sum())} of {len(a)}, " if len(cases) > 1 else ""
        details.append(f"{share}means {a.mean():.4g} and {b.mean():.4g}")
    if len(shown) > _MOST_SHOWN:
        details.append(f"{len(shown) - _MOST_SHOWN} more like these")
    return "; ".join(details)


def below(cases: Cases) -> tuple[str, str]:
    """The outcome and the evidence for the claim that, in each case, the first of a pair of runs is the smaller."""
    from scipy.special import bdtr

    counts = {name: (int((a < b).sum()), int((a >= b).sum())) for name, (a, b) in cases.items()}
    against = [name for name, (won, lost) in counts.items() if lost and bdtr(won, won + lost, 0.5) <= _SIGN_LEVEL]
    doubtful = [name for name, (won, _) in counts.items() if 2 * won <= len(cases[name][0])]
    evidence = f"True in {sum(won for won, _ in counts.values())} of {sum(len(a) for a, _ in cases.values())} runs"
    if against:
        outcome, shown = "fails", against
    elif doubtful:
        outcome, shown = "unclear", doubtful
    else:
        outcome, shown = "holds", [*cases] if len(cases) <= _MOST_SHOWN else []
    if not shown:
        return outcome, f"{evidence}."
    return outcome, f"{evidence} ({_details(cases, shown)})."


def below_by_solver(interior: Cases, corner: Cases) -> tuple[str, str]:
    """For a claim about the least ∞-norm solution, where there are many and each solver picks its own."""
    (first, inside), (second, at_corner) = below(interior), below(corner)
    outcome = first if first == second else "depends on the solver" if "unclear" not in (first, second) else "unclear"
    return outcome, f"Interior point: {first}. {inside} Simplex: {second}. {at_corner}"
