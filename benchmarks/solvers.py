"""lemmata's interior-point and simplex methods beside Clarabel and HiGHS, on the same programs.

Each library is called through its own interface, with no modelling layer. The times are processor times.
"""

import math
import statistics
import time
from dataclasses import replace

import highspy
import numpy as np

from lemmata.checks.kernel.gram import ARITHMETIC
from lemmata.checks.provers.core.dual_proofs import fixed_problem
from lemmata.checks.search.worst_case.gram_model import Model
from lemmata.checks.search.worst_case.multipliers import program_of
from lemmata.numerics.convex import clarabel_solver, interior_point, simplex

from .rates import PAIRS, claim
from .tables import print_table

_HORIZONS = (2, 5, 10, 20, 40)
_SHAPES = ((1, 3, 6), (256, 3, 6), (256, 10, 30), (16, 30, 100))  # programs, rows and columns
_TOLERANCE, _AGREEMENT = 1e-9, 1e-7


def _timed(job):
    """The answer, and the median milliseconds of up to nine runs in about a second. A first run warms up."""
    answer, seconds = job(), []
    while len(seconds) < 9 and sum(seconds) < 1:
        start = time.process_time()
        job()
        seconds.append(time.process_time() - start)
    return answer, 1000 * statistics.median(seconds)


def _compared(ours, theirs):
    """The cells for two jobs, each of which returns its optima."""
    (our_optima, our_time), (their_optima, their_time) = _timed(ours), _timed(theirs)
    difference = np.max(abs(our_optima - their_optima) / np.maximum(1, abs(their_optima)))
    if not difference < _AGREEMENT:
        raise SystemExit(f"the optima differ: {our_optima} and {their_optima}")
    return f"{our_time:.1f}", f"{their_time:.1f}", f"{their_time / our_time:.1f}", f"{difference:.0e}"


def _semidefinite_row(pair, N):
    """The program for the multipliers that prove f(x[N]) - f* <= 1/N, and its largest margin."""
    _, problem = fixed_problem(claim(pair, N, f"1/{N}").statement, math.inf)
    with ARITHMETIC.active():
        (case,) = problem.cases(False)
        program = program_of(Model(problem, case, math.inf))

    def ours():
        return interior_point.widest(program, lambda _, gap, residual: max(gap, residual) < _TOLERANCE).x[-1]

    def theirs():
        return clarabel_solver.solve(program.with_margin(), _TOLERANCE).x[-1]

    return pair.name, N, program.count, len(program.constraints[0].constant), *_compared(ours, theirs)


def _highs_model(program, lane):
    constraints = [replace(own, constant=own.constant[lane], slopes=own.slopes[lane]) for own in program.constraints]
    slopes = np.hstack([own.slopes for own in constraints])
    columns, rows = slopes.nonzero()
    model = highspy.HighsLp()
    model.num_col_, model.num_row_ = slopes.shape
    model.col_cost_ = program.cost[lane]
    model.col_lower_, model.col_upper_ = np.zeros(len(slopes)), np.full(len(slopes), np.inf)
    model.row_lower_ = model.row_upper_ = -np.concatenate([own.constant for own in constraints])
    matrix = model.a_matrix_
    matrix.start_ = np.searchsorted(columns, np.arange(len(slopes) + 1))
    matrix.index_, matrix.value_ = rows, slopes[columns, rows]
    return model


def _linear_row(maximum, lanes, rows, columns):
    """HiGHS gets its models ready-made, one solver object for all, and no presolve, which only slows it here."""
    rng = np.random.default_rng(0)
    A, b = rng.standard_normal((lanes, rows, columns)), rng.standard_normal((lanes, rows))
    program = simplex.least_norm_program(A, b, np.ones((lanes, columns)), maximum=maximum)
    models, highs = [_highs_model(program, lane) for lane in range(lanes)], highspy.Highs()
    for option, value in {"output_flag": False, "presolve": "off", "solver": "simplex", "threads": 1}.items():
        highs.setOptionValue(option, value)

    def optimum(model):
        highs.passModel(model)
        highs.run()
        return highs.getObjectiveValue()

    cells = _compared(
        lambda: (simplex.solve(program).x * program.cost).sum(axis=1), lambda: np.array([*map(optimum, models)])
    )
    return "ℓ∞" if maximum else "ℓ₁", f"{rows} × {columns}", lanes, *cells


def run() -> None:
    pairs = [pair for pair in PAIRS if pair.name in ("Gradient descent, smooth convex", "Nesterov, smooth convex")]
    headers = ("Method and class", "N", "Unknowns", "Matrix", "Interior point", "Clarabel", "Ratio", "Optima differ by")
    rows = (_semidefinite_row(pair, N) for pair in pairs for N in _HORIZONS)
    print_table("Milliseconds for a semidefinite program", headers, rows)
    headers = ("Norm", "System", "Programs", "Batched simplex", "HiGHS", "Ratio", "Optima differ by")
    rows = (_linear_row(maximum, *shape) for maximum in (False, True) for shape in _SHAPES)
    print_table("Milliseconds for least-norm solutions", headers, rows)
