"""Ctrl-C, a full disk, and files from strangers."""

import contextlib
import copy
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from flint import arb
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import lemmata as lm
from lemmata.checks import replay_entry
from lemmata.checks.execution import replay, workers
from lemmata.checks.kernel.gram.lowering import ARITHMETIC, Lowering
from lemmata.checks.records.hints import read_hints
from lemmata.numerics import Budget, ExhaustedError, reals
from lemmata.reports import read_results, write_files
from lemmata.theorems import from_table
from lemmata.theorems.core import input_limits
from tests.support.paths import TESTS

a = lm.real("a")
FALSE = lm.Claim("false", then=a < 3, expect="violated")
ENDLESS = lm.Claim("endless", then=lm.det(P := lm.psd("P", "n")) <= lm.prod(lm.diag(P)))
STORED = read_results(TESTS / "stored" / "kinds.json")
SMALL = sorted(STORED, key=lambda entry: len(str(entry)))[:8]
HEAD = '[[claim]]\nid = "c"\n'


@pytest.fixture
def running(tmp_path, cache_folder):
    """A run whose first claim has finished and whose second goes on, with its workers."""
    (tmp_path / "c.toml").write_text(lm.dumps([FALSE, ENDLESS]))
    command = [sys.executable, "-m", "lemmata", "check", "c.toml", "--effort", "deep", "--jobs", "1"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with psutil.Popen(command, cwd=tmp_path, start_new_session=True, **streams) as process:
        try:
            assert "[1/2] false: violated" in process.stderr.readline()
            children = process.children()
            assert children
            yield process, children
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_a_report_and_no_process_and_the_run_resumes(running, cli, tmp_path, number):
    process, children = running
    os.killpg(process.pid, number)  # as a terminal does
    out, err = process.communicate(timeout=60)
    assert (process.returncode, err, "Interrupted" in out) == (130, "", True)
    assert [child for child in children if child.is_running()] == []
    entries = read_results(tmp_path / "lemmata-report" / "results.json")
    assert [(e["verdict"], e["interrupted"]) for e in entries] == [("violated", False), ("unknown", True)]
    cli("check", "c.toml", "--effort", "deep", "--only", "false")
    assert read_results(tmp_path / "lemmata-report" / "results.json")[0]["cached"]


def test_workers_end_with_a_run_that_is_killed(running):
    process, _ = running
    process.kill()
    # A worker has the same standard streams, so they close only once it has gone.
    assert process.communicate(timeout=20) == ("", "")


def test_ctrl_c_before_any_result_keeps_the_earlier_report(cli, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    lm.write_report(lm.check(FALSE), "r")
    before = contents(Path("r"))
    monkeypatch.setattr("lemmata.checks.execution.runner.wait", interrupt)
    Path("c.toml").write_text(lm.dumps(ENDLESS))
    assert cli("check", "c.toml", "--effort", "deep", "--out", "r").status == 130
    assert contents(Path("r")) == before


def test_one_ctrl_c_while_the_report_is_written_does_not_lose_it(cli, monkeypatch):
    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        write_files(*arguments)

    monkeypatch.setattr("lemmata.reports.folder.write_files", interrupted)
    assert "Writing the report" in cli("check", "-e", "1 > 0", "--out", "r").err
    assert read_results(Path("r/results.json"))[0]["verdict"] == "proved"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_full_disk_loses_no_earlier_report(tmp_path, cache_folder):
    """A cap on the size of files fails a write part of the way through, as a full disk does."""
    lm.write_report(lm.check(FALSE), tmp_path / "r")
    (tmp_path / "c.toml").write_text(HEAD + 'then = "1 > 0"')
    before = contents(tmp_path)
    run = subprocess.run(
        [sys.executable, "-B", "-m", "lemmata", "check", "c.toml", "--out", "r"],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
    )
    assert (run.returncode, "c: proved" in run.stdout, "Traceback" in run.stderr) == (2, True, False)
    assert "cannot be used" in run.stderr
    assert "cannot write the report: File too large" in run.stderr
    assert contents(tmp_path) == before


def test_a_link_in_the_way_is_left_alone(tmp_path):
    (tmp_path / "report.md").symlink_to("elsewhere")
    with pytest.raises(lm.ClaimError, match="there already"):
        lm.write_report(lm.check(FALSE), tmp_path)
    assert (tmp_path / "report.md").is_symlink()


# Files from strangers


def doubled(first, step, count=60):
    return f'let.v0 = "{first}"\n' + "".join(f'let.v{i + 1} = "v{i} {step} v{i}"\n' for i in range(count))


HOSTILE = {
    'then = "A == A"\nfor.A = "matrix(1000000, 1000000)"': "entries",
    f'then = "{"(" * 5000}1{")" * 5000} > 0"': "nested too deeply",
    f"then = {'[' * 5000}{']' * 5000}": "not valid TOML",
    f"{'a.' * 200_000}a = 1": "50 parts",
    '"a".' * 200_000 + "a = 1": "50 parts",
    "#" * input_limits.MAX_CLAIM_FILE: "5,000,000 characters",
    'then = "v60"\n' + doubled("1 > 0", "and"): "10,000 parts",
    'then = "zeros(v60) == zeros(2)"\n' + doubled("3", "*"): "shapes do not fit",
    'then = "zeros(v60) == zeros(2)"\nfor.n = "size"\n' + doubled("n + 1", "*"): "shapes do not fit",
    f'then = "a > 0"\nfor.a = "real"\nexample = [{{a = {"[" * 2000}1{"]" * 2000}}}]': "nested too deeply",
    'then = "9**9**9**9 > 0"': "unknown",
    'then = "zeros(9**9**9**9) == 0"': "unknown",
}
CAPPED = """
import json, resource, sys, lemmata as lm
resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)
for text in json.load(sys.stdin):
    try:
        print(lm.check(*lm.loads(text), effort="quick").verdict)
    except lm.ClaimError as error:
        print(error.cause)
"""


def test_hostile_claims_are_refused_under_a_memory_cap():
    run = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps([HEAD + text for text in HOSTILE]),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert run.stderr == ""
    said = zip(run.stdout.splitlines(), HOSTILE.values(), strict=True)
    assert [(line, cause) for line, cause in said if cause not in line] == []


def test_lemmas_that_all_cite_each_other_are_cut_off():
    names = [f"c{i}" for i in range(30)]
    claims = [lm.Claim(name, then=a <= a, proof={"lemmas": names}) for name in names]
    assert any("1,000 at most" in note for note in read_hints(claims[0], claims).notes)


def test_a_ball_with_a_long_exponent_costs_more_work():
    costs = []
    for x in (arb(3), arb((3, 2**100_000))):
        with (budget := Budget()).paying():
            reals.whole_power(x, 10**6)
        costs.append(budget.spent)
    assert 0 < 3 * costs[0] < costs[1]


@pytest.mark.parametrize(
    "left",
    [
        "norm(argmin(sum(sum(f for i in range(300)) for j in range(300))))",
        "sum(max(f(x) + i for i in range(1000)) if j == 0 else 1 for j in range(999))",
    ],
)
def test_long_sums_of_functions_and_of_maxima_use_up_the_allowance(left):
    statement = from_table({"id": "c", "then": f"{left} >= 0", "for": {"f": "convex(d)", "x": "vector(d)"}}).statement
    with ARITHMETIC.active(), pytest.raises(ExhaustedError):
        Lowering(statement, {}, Budget(2e8)).failures(statement.then)


def test_replay_leaves_what_passes_its_limits_and_goes_on(cli, monkeypatch):
    def replayed(entry):
        held = b"x" * (300_000_000 if entry["id"] == "large" else 0)
        return signal.pause() if held or entry["id"] == "slow" else replay_entry(entry)

    monkeypatch.setattr(workers, "START_METHOD", "fork")
    monkeypatch.setattr(replay, "replay_entry", replayed)
    entries = [STORED[0] | {"id": name} for name in ("slow", "large", "plain")]
    Path("results.json").write_text(json.dumps({"format": 1, "results": entries}))
    run = cli("replay", "results.json", "--timeout", 2, "--memory", 0.1, "--jobs", 3)
    assert run.status == 3
    assert [text for text in ("after 2 s", "0.1 GB", "1 accepted, 0 refused, 2 could not") if text not in run.out] == []


def test_replay_runs_no_text(cli):
    code = "__import__('pathlib').Path('made').touch()"
    entries = [changed(entry, path, code) for entry in SMALL for path in [*places(entry)][::3]]
    Path("results.json").write_text(json.dumps({"format": 1, "results": entries}))
    assert cli("replay", "results.json", "--jobs", 1).status == 1
    assert not Path("made").exists()


@pytest.mark.parametrize("depth", [900, 5000, 100_000])
def test_a_deeply_nested_result_is_refused(cli, depth):
    nested = "[" * depth + "]" * depth
    Path("results.json").write_text(f'{{"format": 1, "results": [{{"verdict": {nested}, "claim": {nested}}}]}}')
    assert cli("replay", "results.json").status == (2 if depth > 5000 else 1)


def places(data, path=()):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ():
        yield (*path, key)
        yield from places(value, (*path, key))


def changed(entry, path, value):
    part = entry = copy.deepcopy(entry)
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    return entry


WORDS = st.sampled_from(["1", "-1/2", "[[1]]", "a", "1/0", "real", "proved", "instance", "9**9**9**9", "\ud800"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


@seed(0)
@settings(max_examples=250, deadline=None, database=None)
@given(st.sampled_from([(entry, path) for entry in SMALL for path in places(entry)]), JSON)
def test_no_value_in_a_result_crashes_replay_or_changes_the_verdict(place, value):
    entry, path = place
    other = changed(entry, path, value)
    outcome = replay_entry(other)
    assert outcome.reason
    assert not outcome.accepted or other["verdict"] == entry["verdict"]


def spliced(text):
    pieces = st.sampled_from([*"[]{}\"'=.,#\n\\", "", "[[claim]]", "1e999", "nan", "1979-05-27"]) | st.text(max_size=3)
    cuts = st.tuples(st.integers(0, len(text)), st.integers(0, 12), pieces)
    return cuts.map(lambda cut: text[: cut[0]] + cut[2] + text[cut[0] + cut[1] :])


@seed(0)
@settings(max_examples=250, deadline=None, database=None)
@given(spliced(lm.dumps([FALSE, ENDLESS])))
def test_no_edit_of_a_claim_file_crashes_the_reader(text):
    try:
        claims = lm.loads(text, "c.toml")
    except lm.ClaimError as error:
        assert str(error).startswith("c.toml")
    else:
        assert lm.loads(lm.dumps(claims)) == claims


@seed(0)
@settings(max_examples=100, deadline=None, database=None)
@given(text=spliced(json.dumps({"format": 1, "results": [{"verdict": "unknown"}]})) | JSON.map(json.dumps))
def test_no_edit_of_a_results_file_crashes_the_reader(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "edited.json").write_text(text, encoding="utf-8")
    try:
        entries = read_results(path)
    except lm.ClaimError as error:
        assert str(error).startswith(str(path))
    else:
        assert [replay_entry(entry).accepted for entry in entries] == [False] * len(entries)
