"""The experiments' numbers, their statistics, and the command that reports them."""

import json
import re
import runpy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from lemmata.checks.experiments import CORNER, EXPERIMENTS, agreement, chosen, printed, reproduce, shah, solvers
from lemmata.checks.experiments.fitting import Stop
from lemmata.checks.experiments.running import generator
from lemmata.numerics import programs
from lemmata.reports.tables import write_tables
from tests.support.paths import ROOT

plain_run = runpy.run_path(str(ROOT / "benchmarks/plain_tables.py"))["run"]

PLACE = ("table", "row", "column")
SMALL = {
    "6.1": replace(EXPERIMENTS["6.1"], full=Stop(300, 1e-8), stochastic=Stop(300, 1e-6)),
    "6.7": replace(EXPERIMENTS["6.7"], n=8, d=300, full=Stop(50), stochastic=Stop(100), slow=Stop(1100)),
    "shah-1": replace(EXPERIMENTS["shah-1"], settings=((10, 32),), adaptive=Stop(100)),
}


def generators(count=2):
    return [generator(0, "test", 0, repeat) for repeat in range(count)]


@pytest.mark.parametrize("name", SMALL)
def test_the_numbers_are_those_of_a_plain_script(name):
    table = SMALL[name]
    ours, plain = (run(table, table.settings[0], generators()) for run in (type(table).run, plain_run))
    for (method, measure), values in plain.items():
        # Where the ∞-norm solution is not unique, two interior-point runs end only near each other.
        np.testing.assert_allclose(
            ours[method, measure], values, rtol=0.05 if (name, method) == ("6.7", "∞-norm") else 1e-4
        )


def test_on_spikes_the_solvers_find_different_least_max_norm_solutions():
    runs = SMALL["6.7"].run(1.0, generators())
    np.testing.assert_allclose(runs[CORNER, "largest"], runs["∞-norm", "largest"], rtol=1e-6)
    assert max(runs[CORNER, "training"].max(), runs["∞-norm", "training"].max()) < 1e-6
    assert (abs(runs[CORNER, "LSM"] / runs["∞-norm", "LSM"] - 1) > 0.01).all()


@pytest.mark.parametrize("reweightings", [1, 20])
@pytest.mark.parametrize("p", [1, np.inf])
def test_few_columns_give_the_solution_of_the_whole_program(p, reweightings, monkeypatch):
    """One reweighting is a poor guess, which the multipliers must then repair."""
    monkeypatch.setattr(solvers, "_REWEIGHTINGS", reweightings)
    rng = np.random.default_rng(0)
    A, b = rng.standard_normal((12, 500)), rng.standard_normal(12)
    expected, _ = programs.least_norm(A, b, p, np.ones(500))
    np.testing.assert_allclose(solvers.by_few_columns(A, b, maximum=p != 1), expected, atol=1e-6 * abs(expected).max())


def test_the_example_of_wilson_has_its_closed_form():
    """At ℓ = 1 the least-norm weights are α₊ and α₋ on each example's own features."""
    plus, minus = 4, 2
    X, y = shah.training_set(plus + minus, plus, 1.0)
    w, determinant = np.linalg.pinv(X) @ y, 8 * plus * minus + 15 * plus + 3 * minus + 5
    assert w[[3, 3 + 5 * plus]] == pytest.approx([(4 * minus + 5) / determinant, -(4 * plus + 1) / determinant])


def test_the_test_of_a_mean_has_its_stated_level_and_can_fail():
    rng = np.random.default_rng(0)

    def refused(shift):
        pairs = ((rng.standard_normal(5).mean() + shift, rng.standard_normal(5)) for _ in range(4000))
        return np.mean([not agreement.mean_cell(PLACE, *pair, of=5, rounding=0).agrees for pair in pairs])

    assert 0.005 < refused(0) < 0.016
    assert refused(6) > 0.98


@pytest.mark.parametrize("counts", [[100, 100, 100], [85, 90, 88, 84, 86], [3, 0]])
def test_the_test_of_a_count_is_fishers(counts):
    cell, right, trials = agreement.count_cell(PLACE, 50, np.array(counts), of=100), sum(counts), 100 * len(counts)
    for k in {cell.low - 1, cell.low, cell.high, cell.high + 1} - {-1, 101}:
        p = stats.fisher_exact([[k, 100 - k], [right, trials - right]]).pvalue
        assert (p >= 0.01) == (cell.low <= k <= cell.high)


def test_orderings():
    low, high, mixed = np.zeros(5), np.ones(5), np.array([-1, -1, -1, 1, 1])
    holds, fails, unclear = {"a": (low, high)}, {"a": (low, high), "b": (high, low)}, {"a": (low, mixed)}
    assert [agreement.below(cases)[0] for cases in (holds, fails, unclear)] == ["holds", "fails", "unclear"]
    assert agreement.below({"tied": (low, low)})[0] == "fails"
    assert agreement.below({"no value": (low, low * np.nan)})[0] == "unclear"
    assert "b: 0 of 5" in agreement.below(fails)[1]
    outcomes = [agreement.below_by_solver(holds, other)[0] for other in (holds, fails, unclear)]
    assert outcomes == ["holds", "depends on the solver", "unclear"]


def test_every_printed_number_has_a_table():
    assert sum(len(row) for rows in printed.THESIS.values() for row in rows) == 150
    assert [*EXPERIMENTS] == [table.id for table in chosen([])]
    assert {*printed.THESIS, "shah-1"} <= {*EXPERIMENTS}
    assert [table.id for table in chosen(["Shah", "table 6.2", "6.2"])] == ["6.2", "shah-1"]


def test_a_real_column_reproduces_and_a_wrong_step_size_does_not():
    table = EXPERIMENTS["6.2"]
    runs = table.run(1.0, generators(5))
    cells = table.cells(dict.fromkeys(table.settings, runs))
    assert all(cell.agrees for cell in cells if cell.column == "η=1")
    assert not next(cell for cell in cells if (cell.row, cell.column) == ("Adagrad", "η=0.001")).agrees


def test_a_run_depends_only_on_the_seed():
    def values(**options):
        return np.array([cell.values[:2] for cell in reproduce([SMALL["6.1"]], **options).cells])

    first = values(repeats=2)
    np.testing.assert_allclose(values(repeats=6, jobs=2), first, rtol=1e-9)
    assert (values(repeats=2, seed=1) != first).all()


@pytest.fixture
def small(monkeypatch):
    for name, table in SMALL.items():
        monkeypatch.setitem(EXPERIMENTS, name, table)


def test_the_command_writes_every_cell_and_plot(cli, small, tmp_path):
    run, folder = cli("reproduce", "6.1", "6.7", "shah", "--repeats", 2, "--jobs", 1), tmp_path / "lemmata-report"
    assert run.status == 0
    assert "[8/8]" in run.err
    data = json.loads((folder / "tables.json").read_text())
    cells = {(cell["table"], cell["row"], cell["column"]): cell for cell in data["cells"]}
    assert (data["format"], len(cells)) == (1, 20 + 30 + 6)
    assert cells["6.7", "S-Adagrad", "η=10, residual"]["printed"] == 20.71838
    assert cells["shah-1", "n=10, ℓ=1/32", "Adam, p=1/8"]["printed"] == 91
    for cell in cells.values():
        assert (cell["mean"], cell["sd"]) == pytest.approx((np.mean(cell["values"]), np.std(cell["values"], ddof=1)))
        assert (cell["runs"], cell["agrees"]) == (2, cell["low"] <= cell["printed"] <= cell["high"])
    differing = sum(not cell["agrees"] for cell in cells.values())
    html, markdown = ((folder / name).read_text(encoding="utf-8") for name in ("tables.html", "tables.md"))
    assert 0 < differing == html.count('<td class="differs"') == markdown.count("**differs**")
    assert f"{56 - differing} of 56 cells agree" in run.out
    images = re.findall(r"\]\((.+\.png)\)", markdown)
    assert sorted(images) == sorted(path.name for path in folder.glob("*.png"))
    assert len(images) == html.count('src="data:image/png') == 6
    assert not re.search("https?:|<script", html)
    assert all(text in markdown for table in data["tables"] for text in table["assumptions"])
    assert all(claim["evidence"] in markdown for claim in data["claims"])


def test_a_run_with_no_value_differs_and_is_written_as_null(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "least_norm", lambda *arguments: None)
    write_tables(reproduce([SMALL["6.1"]], repeats=2), tmp_path)
    cells = json.loads((tmp_path / "tables.json").read_text(), parse_constant=pytest.fail)["cells"]
    assert {(cell["mean"], cell["agrees"]) for cell in cells if cell["row"] == "1-norm"} == {(None, False)}
    assert "no value" in (tmp_path / "tables.md").read_text(encoding="utf-8")


def test_it_replaces_its_own_files_and_no_others(cli, small, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    arguments = ("reproduce", "shah", "--repeats", 2, "--jobs", 1, "--out", tmp_path)
    assert [cli(*arguments).status for _ in range(2)] == [0, 0]
    for name in ("tables-shah-1-bars.png", "tables.json"):
        (tmp_path / name).write_text("mine")
        run = cli(*arguments)
        assert (run.status, "is there already" in run.err, "[1/1]" in run.err) == (2, True, False)
        assert (tmp_path / name).read_text() == (tmp_path / "notes.txt").read_text() == "mine"
    assert not [*tmp_path.glob(".tables*")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["6.8"], "no table `6.8`"),
        ([""], "no table"),
        (["--repeats", 1], "--repeats"),
        (["--out", "file"], "cannot write"),
    ],
)
def test_bad_input(cli, tmp_path, arguments, message):
    (tmp_path / "file").write_text("")
    run = cli("reproduce", *arguments)
    assert (run.status, message in run.err) == (2, True)
    assert not (tmp_path / "lemmata-report").exists()


def test_the_help_loads_nothing_heavy():
    script = "import sys, lemmata.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "lemmata.reproducing" in loaded
    assert {"numpy", "sympy", "matplotlib"}.isdisjoint(loaded)


def test_a_run_keeps_the_tables_of_earlier_ones(cli, small, tmp_path):
    for table, seed in (("shah", 0), ("shah", 1), ("6.1", 2)):
        assert cli("reproduce", table, "--repeats", 2, "--jobs", 1, "--seed", seed, "--out", tmp_path).status == 0
    data = json.loads((tmp_path / "tables.json").read_text())
    kept = [(table["table"], table["seed"]) for table in (*data["tables"], *data["earlier"])]
    assert (kept, len(data["cells"])) == ([("6.1", 2), ("shah-1", 1), ("shah-1", 0)], 26)
    html = (tmp_path / "tables.html").read_text(encoding="utf-8")
    assert ("Seed 1, 2 repeats" in html, html.count("data:image/png")) == (True, len([*tmp_path.glob("*.png")]))
