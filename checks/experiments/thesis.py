"""Chapter 6 of Rambidis (2023): local sparsity on Gaussian systems, and interpolation by spikes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lemmata.numerics import Array
from lemmata.theorems import Term, optimisers
from lemmata.theorems import vocabulary as lm

from . import printed, thesis_claims
from .agreement import MEAN_TEST, mean_cell
from .fitting import FIT, RESIDUAL, SPARSITY, A, Problem, Stop, b, eta, fitted, gradient, measured, n, origin, problem
from .outcomes import Cell, Finding, Runs
from .solvers import simplex_corner, value_of
from .thesis_claims import ADAGRAD, CORNER, DATA, LINF, METHODS, STOCHASTIC, pooled

Generators = Sequence[np.random.Generator]

_ETAS = (0.001, 0.01, 0.1, 1.0)
_CONVERGED, _NEARLY = Stop(1_000_000, 1e-8), Stop(100_000, 1e-6, every=500)
_SHORT, _LONG, _LONGER = Stop(2000), Stop(10_000), Stop(50_000)
_SHARED = [
    "The thesis gives no ε and no rule for stopping. Ours were chosen with the printed tables in view: they fit, "
    "which does not show that they are the author's.",
    "Every run starts at 0, and each step size has instances of its own.",
    "Adagrad has (k + 1)ε under the root. The thesis's kε is 0/0 at the first step wherever a gradient entry is 0.",
    "Stochastic Adagrad draws rows uniformly, with replacement. Its step size η/n is the thesis's.",
]


def _solutions(
    on: Problem, generators: Generators, full: tuple[float, Stop], stochastic: tuple[float, Stop]
) -> dict[str, Array]:
    """By method. Each Adagrad is given as its ε and its end."""
    x, _ = optimisers.adagrad(gradient, origin, eta, full[0], count_from=1)
    rows, draws = optimisers.row_gradient(A, b), lm.uniform("i", n)
    y, _ = optimisers.stochastic_adagrad(rows, origin, eta / n, draws, stochastic[0], count_from=1)
    programs: list[Term] = [lm.min_norm(A, b, p) for p in (2, 1, lm.inf)]
    found = [value_of(program, on) for program in programs]
    found += [fitted(x, on, full[1]), fitted(y, on, stochastic[1], generators)]
    return dict(zip(METHODS, found, strict=True))


@dataclass(frozen=True)
class _Table:
    id: str
    n: int  # training rows
    d: int
    claims: Callable[[str, Mapping[float, Runs]], list[Finding]]
    settings: tuple[float, ...] = _ETAS
    measures: tuple[str, ...] = ("LSM",)

    test: ClassVar[str] = MEAN_TEST
    lanes: ClassVar[int] = 5

    def cells(self, runs: Mapping[float, Runs]) -> list[Cell]:
        """Each printed mean, beside the runs that it is compared with."""
        columns = [(step, measure) for step in self.settings for measure in self.measures]
        return [
            mean_cell(
                (self.id, method, self._heading(step, measure)),
                value,
                runs[step][method, measure],
                of=printed.THESIS_RUNS,
                rounding=printed.THESIS_ROUNDING,
            )
            for method, row in zip(METHODS, printed.THESIS.get(self.id, ()), strict=False)
            for (step, measure), value in zip(columns, row, strict=True)
        ]

    def _heading(self, step: float, measure: str) -> str:
        return f"η={step:g}, {measure}" if len(self.measures) > 1 else f"η={step:g}"

    def findings(self, runs: Mapping[float, Runs]) -> list[Finding]:
        return self.claims(self.id, runs)

    def notes(self, runs: Mapping[float, Runs]) -> list[str]:
        return [*self._whole_rows(runs), *self._unfitted(runs)]

    def _whole_rows(self, runs: Mapping[float, Runs]) -> list[str]:
        """The three programs ignore η, so a row is one larger sample, and that makes a stricter test."""
        notes, of = [], printed.THESIS_RUNS * len(self.settings)
        for method, row in zip(METHODS[:3], printed.THESIS.get(self.id, ()), strict=False):
            for position, measure in enumerate(self.measures):
                value, ours = float(np.mean(row[position :: len(self.measures)])), pooled(runs, method, measure)
                cell = mean_cell((self.id, method, measure), value, ours, of=of, rounding=printed.THESIS_ROUNDING)
                if not cell.agrees:
                    notes.append(
                        f"The {method} row ignores η. Taken as one sample of {of} runs, its {measure} differs by the "
                        f"same test: printed {value:.5f}, ours {cell.mean:.5f} ± {cell.sd:.5f}."
                    )
        return notes

    def _unfitted(self, runs: Mapping[float, Runs]) -> list[str]:
        """An iterate that has not fitted its data is not the solution that the table speaks of."""
        notes = []
        for method in (ADAGRAD, STOCHASTIC):
            medians = {step: float(np.median(runs[step][method, "training"])) for step in self.settings}
            if far := [f"{median:.2g} at η={step:g}" for step, median in medians.items() if not median <= 0.01]:
                notes.append(
                    f"{method} stops short of fitting its data. Median relative training residual: {', '.join(far)}."
                )
        return notes


@dataclass(frozen=True)
class Gaussian(_Table):
    full: Stop = _CONVERGED
    stochastic: Stop = _NEARLY
    eps: float = 1e-8

    kind: ClassVar[str] = "sparsity"

    @property
    def title(self) -> str:
        return f"local sparsity ‖x‖₂/‖x‖₁ (LSM) at n = {self.n}, d = {self.d}"

    @property
    def assumptions(self) -> list[str]:
        assumed = [
            *_SHARED,
            f"A and b are standard normal, and ε = {self.eps:g}.",
            f"Adagrad runs {self.full}, and stochastic Adagrad {self.stochastic}.",
        ]
        if self.id.startswith("fig"):
            assumed.append("The size is the caption's. The text beside the figure gives 63 by 4000.")
        return assumed

    def instance(self, generator: np.random.Generator) -> tuple[Array, Array]:
        return generator.standard_normal((self.n, self.d)), generator.standard_normal(self.n)

    def run(self, setting: float, generators: Generators) -> Runs:
        on = problem(*map(np.array, zip(*map(self.instance, generators), strict=True)), eta=setting)
        found = _solutions(on, generators, (self.eps, self.full), (self.eps, self.stochastic))
        terms = {"LSM": SPARSITY, "training": RESIDUAL}
        return {(method, name): measured(term, on, x) for method, x in found.items() for name, term in terms.items()}


@dataclass(frozen=True)
class Spikes(_Table):
    measures: tuple[str, ...] = ("residual",)
    full: Stop = _SHORT
    stochastic: Stop = _LONG
    slow: Stop = _LONGER  # for stochastic Adagrad at the least step size
    eps: float = 1e-6
    stochastic_eps: float = 1e-7

    kind: ClassVar[str] = "spikes"

    @property
    def title(self) -> str:
        what = "local sparsity (LSM) and relative residual" if self.measures[1:] else "relative residual"
        return f"{what} on all points, interpolating a line by spikes, at 2n = {2 * self.n}, d = {self.d}"

    @property
    def assumptions(self) -> list[str]:
        assumed = [
            *_SHARED,
            "The first n of the 2n points are for training.",
            f"Adagrad has ε = {self.eps:g} and runs {self.full}. Stochastic Adagrad has ε = {self.stochastic_eps:g} "
            f"and runs {self.stochastic}, or {self.slow} at η = {min(self.settings):g}.",
            "The least ∞-norm solution is not unique. The table takes that of an interior-point solver, Clarabel.",
        ]
        if self.id == "6.7":
            assumed.append("The first step size was lost from the copy that was read. It is taken as 0.001.")
        return assumed

    def instance(self, generator: np.random.Generator) -> tuple[Array, Array]:
        """Equation (6.3). A point is its own target."""
        points, widths, centres = generator.random(2 * self.n), 0.1 * generator.random(self.d), generator.random(self.d)
        return np.maximum(0, (widths - abs(points[:, None] - centres)) / widths**2), points

    def run(self, setting: float, generators: Generators) -> Runs:
        """Solves one instance for each generator by every method at this η, and measures each solution."""
        spikes, points = map(np.array, zip(*map(self.instance, generators), strict=True))
        seen, targets = spikes[:, : self.n].copy(), points[:, : self.n]
        whole, on = problem(spikes, points), problem(seen, targets, eta=setting)
        stop = self.slow if setting == min(self.settings) else self.stochastic
        found = _solutions(on, generators, (self.eps, self.full), (self.stochastic_eps, stop))
        found[CORNER] = np.stack([*map(simplex_corner, seen, targets, strict=True)], axis=-1)
        runs: Runs = {(DATA, "points"): points, (DATA, "norm"): value_of(lm.norm(A), on)}
        runs[DATA, "Gaussian norm"] = np.full(len(points), self.n**0.5 + self.d**0.5)
        for method, x in found.items():
            runs[method, "LSM"], runs[method, "training"] = measured(SPARSITY, on, x), measured(RESIDUAL, on, x)
            runs[method, "residual"], runs[method, "fit"] = measured(RESIDUAL, whole, x), measured(FIT, whole, x)
            runs[method, "largest"] = abs(x).max(axis=0)
        return runs

    def notes(self, runs: Mapping[float, Runs]) -> list[str]:
        gap = abs(pooled(runs, CORNER, "largest") / pooled(runs, LINF, "largest") - 1).max()
        lsm, residual = ([pooled(runs, way, name).mean() for way in (LINF, CORNER)] for name in ("LSM", "residual"))
        return [
            *super().notes(runs),
            f"The simplex method finds other least ∞-norm solutions, whose norms match to a relative {gap:.0e}. "
            f"Their mean LSM is {lsm[1]:.4f} against {lsm[0]:.4f}, and their mean residual {residual[1]:.3f} "
            f"against {residual[0]:.3f}.",
        ]


TABLES = (
    Gaussian("6.1", 5, 40, thesis_claims.sparsity),
    Gaussian("6.2", 20, 400, thesis_claims.sparsity),
    Gaussian("6.3", 63, 4000, thesis_claims.sparsity, stochastic=Stop(50_000, 1e-6, every=500)),
    Gaussian("figure-6.3", 20, 400, thesis_claims.large_steps, (2.0, 4.0, 6.0, 10.0, 20.0, 40.0)),
    Spikes("6.4", 40, 2000, thesis_claims.interpolation),
    Spikes("6.5", 80, 2000, thesis_claims.interpolation),
    Spikes("6.6", 100, 2000, thesis_claims.interpolation),
    Spikes("6.7", 40, 2000, thesis_claims.sparsity_of_spikes, (0.001, 1.0, 10.0), ("LSM", "residual")),
)
