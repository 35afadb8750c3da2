"""Worst cases over function classes, beside PEPit: whether they agree, and how long a fixed horizon takes."""

import gc
import math
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import lemmata as lm

from .tables import print_table

_FOLDER = Path(__file__).parent.parent / "tests" / "claims"
_AGREED_AT, _AGREEMENT, _HORIZONS, _SLACK = 5, 1e-5, (10, 20, 40), 1e-3
_SMOOTH, _STRONG = {"f": "smooth_convex(d, 1)"}, {"f": "smooth_strongly_convex(d, 0.01, 1)"}
_DESCENT, _PROXIMAL = "{0}[t] - grad(f, {0}[t])", "prox(g, {0}[t] - grad(f, {0}[t]), 1)"
_THETA = {"theta": "(1 + sqrt(1 + 4*theta[t]**2))/2"}


def _momentum(beta, more=""):
    return {"y": f"x[t+1] + {beta}*(x[t+1] - x[t]){more}"}


@dataclass(frozen=True)
class Pair:
    """Both tools read these texts. The measure is the least of `measures`, over j from 0 to N."""

    name: str
    functions: dict
    steps: dict
    measures: str = "F(x[N]) - F(xs)"
    start: str = "norm(x0 - xs)**2"
    tight: str = ""  # a closed form, which is then the bound that is timed


PAIRS = [
    Pair("Gradient descent, smooth convex", _SMOOTH, {"x": _DESCENT.format("x")}, tight="1/(4*N + 2)"),
    Pair("Gradient descent, strongly convex", _STRONG, {"x": _DESCENT.format("x")}, "norm(x[N] - xs)**2"),
    Pair(
        "Gradient descent, smooth",
        {"f": "smooth(d, 1)"},
        {"x": _DESCENT.format("x")},
        "norm(grad(f, x[j]))**2",
        "f(x0) - f(x[N])",
    ),
    Pair("Nesterov, smooth convex", _SMOOTH, {"x": _DESCENT.format("y")} | _momentum("t/(t + 3)")),
    Pair("Nesterov, strongly convex", _STRONG, {"x": _DESCENT.format("y")} | _momentum("9/11")),
    Pair(
        "Optimised gradient, smooth convex",
        _SMOOTH,
        _THETA
        | {"x": _DESCENT.format("y")}
        | _momentum("(theta[t] - 1)/theta[t+1]", " + theta[t]/theta[t+1]*(x[t+1] - y[t])"),
    ),
    Pair(
        "Heavy ball, smooth convex",
        _SMOOTH,
        {"x": "x[t] - grad(f, x[t])/(t + 2) + t/(t + 2)*(x[t] - y[t])", "y": "x[t]"},
    ),
    Pair(
        "Subgradient, Lipschitz convex",
        {"f": "lipschitz_convex(d, 1)"},
        {"x": "x[t] - grad(f, x[t])/sqrt(N + 1)"},
        "F(x[j]) - F(xs)",
    ),
    Pair("Proximal point, convex", {"f": "convex(d)"}, {"x": "prox(f, x[t], 1)"}, tight="1/(4*N)"),
    Pair("Proximal gradient, composite", _SMOOTH | {"g": "convex(d)"}, {"x": _PROXIMAL.format("x")}),
    Pair(
        "FISTA, composite",
        _SMOOTH | {"g": "convex(d)"},
        _THETA | {"x": _PROXIMAL.format("y")} | _momentum("(theta[t] - 1)/theta[t+1]"),
    ),
    Pair("Projected gradient, convex set", _SMOOTH | {"g": "indicator(d)"}, {"x": _PROXIMAL.format("x")}),
]


def _start(name):
    return "1" if name == "theta" else "x0"


def claim(pair, N, bound):
    measure = f"min({pair.measures} for j in range(0, N + 1))" if "j" in pair.measures else pair.measures
    minimised = {"xs": "argmin(F)"} if "xs" in pair.start else {}
    table = {
        "id": "bound",
        "for": pair.functions | {"x0": "vector(d)"},
        "let": {"N": str(N), "F": " + ".join(pair.functions)} | minimised,
        "sequence": {name: {"start": _start(name), "next": text} for name, text in pair.steps.items()},
        "given": [f"{pair.start} <= 1"],
        "then": f"{measure} <= {bound}",
    }
    return lm.theorems.from_table(table)


class _Run:
    """A recurrence over PEPit's points."""

    def __init__(self, name, text, names):
        self.terms, self.text, self.names = [eval(_start(name), names)], text, names

    def __getitem__(self, k):
        while len(self.terms) <= k:
            self.terms.append(eval(self.text, self.names | {"t": len(self.terms) - 1}))
        return self.terms[k]


def _clear_heap():
    """So that neither tool pays for the collector's walks over what the other has left."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def pepit(pair, N, solver=None):
    """Its worst case, and the seconds from an empty problem to that."""
    from PEPit import PEP, functions
    from PEPit.primitive_steps import proximal_step

    _clear_heap()
    began, problem = time.perf_counter(), PEP()
    declare = problem.declare_function
    sorts = {
        "convex": lambda d: declare(functions.ConvexFunction),
        "indicator": lambda d: declare(functions.ConvexIndicatorFunction),
        "lipschitz_convex": lambda d, M: declare(functions.ConvexLipschitzFunction, M=M),
        "smooth": lambda d, L: declare(functions.SmoothFunction, L=L),
        "smooth_convex": lambda d, L: declare(functions.SmoothConvexFunction, L=L),
        "smooth_strongly_convex": lambda d, mu, L: declare(functions.SmoothStronglyConvexFunction, mu=mu, L=L),
    }
    names = {name: eval(text, sorts | {"d": None}) for name, text in pair.functions.items()}
    names["F"] = names["f"] + names["g"] if "g" in names else names["f"]
    names |= {"xs": names["F"].stationary_point()} if "xs" in pair.start else {}
    names |= {"N": N, "x0": problem.set_initial_point(), "sqrt": math.sqrt, "norm": lambda x: x}
    names |= {"grad": lambda f, x: f.gradient(x), "prox": lambda f, x, h: proximal_step(x, f, h)[0]}
    names |= {name: _Run(name, text, names) for name, text in pair.steps.items()}
    problem.set_initial_condition(eval(pair.start, names) <= 1)
    for j in range(N + 1 if "j" in pair.measures else 1):
        problem.set_performance_metric(eval(pair.measures, names | {"j": j}))
    return problem.solve(verbose=0, solver=solver), time.perf_counter() - began


def agreement():
    """A proof just above PEPit's value and a violation just below it enclose the exact worst case."""
    rows = []
    for pair in PAIRS:
        value = pepit(pair, _AGREED_AT, "CLARABEL")[0]
        bounds = (f"{value * (1 + side * _AGREEMENT):.10f}" for side in (1, -1))
        rows.append((pair.name, f"{value:.8f}", *(lm.check(claim(pair, _AGREED_AT, b)).verdict for b in bounds)))
    headers = ("Method and class", "PEPit, Clarabel", f"{_AGREEMENT:g} of it above", "The same below")
    print_table(f"Worst cases after {_AGREED_AT} steps", headers, rows)


def _timed(pair, N):
    """Against the quicker of PEPit's default solver and Clarabel."""
    # The short runs are repeated, since they are the noisy ones.
    runs = [[pepit(pair, N, solver) for _ in range(3 if N < 20 else 1)] for solver in ("CLARABEL", None)]
    value, theirs = runs[0][0][0], min(statistics.median(seconds for _, seconds in own) for own in runs)
    own = claim(pair, N, pair.tight or f"{value * (1 + _SLACK):.8f}")
    _clear_heap()
    results = [lm.check(own) for _ in range(5)]
    ours = statistics.median(result.seconds for result in results)
    return f"{ours:.3f} / {theirs:.2f} = 1/{theirs / ours:.1f}" if results[0].verdict == "proved" else "no proof"


def decided() -> None:
    rows = []
    for path in sorted(_FOLDER.rglob("*.toml")):
        if claims := [claim for claim in lm.load(path) if claim.statement.abstract]:
            results = lm.check_all(claims, jobs=2)
            certain = [result for result in results if result.verdict not in ("supported", "unknown")]
            wrong = sum(not result.as_expected for result in certain)
            left = ", ".join(result.id for result in results if result not in certain)
            seconds = statistics.median(result.seconds for result in certain)
            rows.append((path.relative_to(_FOLDER), len(claims), len(certain), wrong, f"{seconds:.1f}", left))
    headers = ("Set", "Claims", "Decided for certain", "Wrongly", "Median seconds", "Left open")
    print_table("Claims about function classes", headers, rows)


def run() -> None:
    agreement()
    rows = ((pair.name, *(_timed(pair, N) for N in _HORIZONS)) for pair in PAIRS)
    headers = ("Method and class", *(f"N = {N}" for N in _HORIZONS))
    print_table("Seconds for an exact proof / for PEPit's float", headers, rows)
