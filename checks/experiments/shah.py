"""Table 1 of Shah, Kyrillidis and Sanghavi: test accuracy on the example of Wilson et al. with a smaller margin."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lemmata.numerics import Array
from lemmata.theorems import Term, optimisers
from lemmata.theorems import vocabulary as lm

from . import printed
from .agreement import COUNT_TEST, Cases, below, count_cell
from .fitting import RESIDUAL, A, Stop, b, fitted, gradient, measured, origin, problem
from .outcomes import Cell, Finding, Runs
from .solvers import value_of

DESCENT, VARIANT, ADAM = METHODS = ("Gradient descent", "Adagrad variant", "Adam")
DAMPED = "Adagrad variant, ε=1"
CHANCES = {"p=7/8": 7 / 8, "p=1/8": 1 / 8}

Setting = tuple[int, int]  # n and 1/ℓ

_LANES = 16
_CONVERGED, _FIXED = Stop(20_000, 1e-8), Stop(2000)


def training_set(n: int, positives: int, margin: float) -> tuple[Array, Array]:
    """Model (1): the label, two ones, and then one feature of its own for a positive example and five otherwise."""
    labels = np.where(np.arange(n) < positives, margin, -margin)
    X = np.zeros((n, 6 * n))
    X[:, 0], X[:, 1:3] = labels, 1
    for i, label in enumerate(labels):
        X[i, 3 + 5 * i : 3 + 5 * i + (1 if label > 0 else 5)] = 1
    return X, labels


def _row(setting: Setting) -> str:
    return f"n={setting[0]}, ℓ=1/{setting[1]}"


@dataclass(frozen=True)
class Shah:
    id: str = "shah-1"
    settings: tuple[Setting, ...] = tuple(printed.SHAH)
    descent: Stop = _CONVERGED
    adaptive: Stop = _FIXED
    eps: float = 1e-8
    window: int = 10

    kind: ClassVar[str] = "accuracy"
    title: ClassVar[str] = "test accuracy in percent, with the positive class at probability p"
    test: ClassVar[str] = COUNT_TEST
    lanes: ClassVar[int] = 1000

    @property
    def assumptions(self) -> list[str]:
        """What had to be chosen or reconstructed to rerun the table."""
        return [
            "The copy of the paper that was read had lost its formulas and the table's row labels. The rows, d = 6n, "
            "p = 7/8, the step size 1/‖X‖² and the variant's formula are reconstructed.",
            "Labels are ±ℓ. The first feature is the label, and the next two are 1. A positive example has one unit "
            "feature of its own, and a negative one has five.",
            "p = 1/8 makes the class with five features the common one. It was the best fit to the printed column of "
            "gradient descent among 39 values tried, so that column's agreement there is not independent evidence.",
            f"A run is {printed.SHAH_INSTANCES} training sets with one test example each, classed by the sign of its "
            "prediction. More test examples would make the printed value less noisy, and the test stricter.",
            f"Every method starts at 0. Gradient descent runs {self.descent}, and the others {self.adaptive}.",
            f"The variant has ε = {self.eps:g} and sums the last {self.window + 1} squared gradients. Adam has the "
            f"same step size, β = (0.9, 0.999) and ε = {self.eps:g} under the root; nothing else was tried for it.",
        ]

    def methods(self) -> dict[str, tuple[Term, Stop]]:
        eta = 1 / lm.norm(A) ** 2
        return {
            DESCENT: (optimisers.gradient_descent(gradient, origin, eta), self.descent),
            VARIANT: (optimisers.windowed_variant(gradient, origin, eta, self.window, eps=self.eps), self.adaptive),
            ADAM: (optimisers.adam(gradient, origin, eta, 0.9, 0.999, self.eps)[0], self.adaptive),
            DAMPED: (optimisers.windowed_variant(gradient, origin, eta, self.window, eps=1), self.adaptive),
        }

    def _trained(self, n: int, margin: float, counts: Array) -> Runs:
        """With a lane for each count of positive examples."""
        X, y = map(np.array, zip(*(training_set(n, count, margin) for count in counts), strict=True))
        # A feature that no example has stays at 0 under every method.
        on, found = problem(X[..., X.any(axis=(0, 1))], y), {}
        least = value_of(lm.min_norm(A, b), on)
        for method, (x, stop) in self.methods().items():
            w = fitted(x, on, stop)
            # A new example shares only the first three features with the training set.
            found[method, "positive"] = margin * w[0] + w[1] + w[2] > 0
            found[method, "negative"] = -margin * w[0] + w[1] + w[2] < 0
            found[method, "training"] = measured(RESIDUAL, on, w)
            found[method, "distance"] = np.linalg.norm(w - least, axis=0) / np.linalg.norm(least, axis=0)
        return found

    def drawn(self, n: int, generator: np.random.Generator) -> Array:
        """For each p: the count of positive examples in each training set, and whether its test example is one."""
        size = printed.SHAH_INSTANCES
        return np.array([[generator.binomial(n, p, size), generator.binomial(1, p, size)] for p in CHANCES.values()])

    def run(self, setting: Setting, generators: Sequence[np.random.Generator]) -> Runs:
        """The order of the examples changes nothing, so one training serves every set with the same count."""
        n, margin = setting[0], 1 / setting[1]
        drawn = np.array([self.drawn(n, generator) for generator in generators])
        counts = np.unique(drawn[:, :, 0])
        parts = [self._trained(n, margin, some) for some in np.array_split(counts, -(-len(counts) // _LANES))]
        found = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        runs: Runs = {}
        for position, chance in enumerate(CHANCES):
            lane, positive = np.searchsorted(counts, drawn[:, position, 0]), drawn[:, position, 1] == 1
            for method in (*METHODS, DAMPED):
                name = f"{method}, {chance}"
                on_positive, on_negative = (found[method, label][lane] for label in ("positive", "negative"))
                runs[name, "accuracy"] = np.where(positive, on_positive, on_negative).sum(axis=1)
                runs[name, "one class"] = (on_positive != on_negative).sum(axis=1)
                runs[name, "training"] = np.median(found[method, "training"][lane], axis=1)
                runs[name, "distance"] = found[method, "distance"][lane].max(axis=1)
        return runs

    def cells(self, runs: Mapping[Setting, Runs]) -> list[Cell]:
        return [
            count_cell(
                (self.id, _row(setting), f"{method}, {chance}"),
                value,
                runs[setting][f"{method}, {chance}", "accuracy"],
                of=printed.SHAH_INSTANCES,
            )
            for setting in self.settings
            for chance in CHANCES
            for method, value in zip(METHODS, printed.SHAH[setting], strict=True)
        ]

    def findings(self, runs: Mapping[Setting, Runs]) -> list[Finding]:
        return [finding for chance in CHANCES for finding in self._findings(runs, chance)]

    def _findings(self, runs: Mapping[Setting, Runs], chance: str) -> list[Finding]:
        def of(method: str, measure: str) -> dict[str, Array]:
            return {_row(setting): runs[setting][f"{method}, {chance}", measure] for setting in self.settings}

        def under(method: str, measure: str, bound: float) -> Cases:
            return {row: (values, np.full(len(values), bound)) for row, values in of(method, measure).items()}

        # The paper makes its claims on accuracy for small ℓ, so they are read for the smallest alone.
        narrowest = max(inverse for _, inverse in self.settings)
        small = [_row(setting) for setting in self.settings if setting[1] == narrowest]

        def beaten(by: str) -> Cases:
            return {row: (of(DESCENT, "accuracy")[row], of(by, "accuracy")[row]) for row in small}

        descent, adam = map(np.concatenate, zip(*beaten(ADAM).values(), strict=True))
        one_class = {row: under(DESCENT, "one class", 50)[row][::-1] for row in small}
        at = f"At ℓ = 1/{narrowest}, gradient descent"
        claims = {
            "Gradient descent ends at the least 2-norm solution, taken as within a relative 1e-6": under(
                DESCENT, "distance", 1e-6
            ),
            f"{at} predicts one class only, taken as on over 50 training sets in 100": one_class,
            f"{at} is less accurate than the variant": beaten(VARIANT),
            f"{at} is less accurate than the variant with ε = 1, a value that the text leaves open": beaten(DAMPED),
            f"{at} is mostly less accurate than Adam": {"all n": (descent, adam)},
            "The variant fits its training data, taken as to a median relative residual under 0.01": under(
                VARIANT, "training", 0.01
            ),
        }
        return [
            Finding(self.id, f"{claim} ({chance})", "Sections 4.2 and 4.3", *below(cases))
            for claim, cases in claims.items()
        ]

    def notes(self, runs: Mapping[Setting, Runs]) -> list[str]:
        cells = self.cells(runs)
        columns = {cell.column: [other.agrees for other in cells if other.column == cell.column] for cell in cells}
        return [f"Agreeing cells: {'; '.join(f'{name}: {sum(x)} of {len(x)}' for name, x in columns.items())}."]
