"""Workers share the searches of a claim, here or on a Dask cluster, and never change a result."""

import contextlib
import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest
from distributed import Client

import lemmata as lm
from lemmata.checks import EFFORTS, Decision, Options, run
from lemmata.checks.engine import decide
from lemmata.checks.engine.merging import merged
from lemmata.checks.execution import cluster, workers

a, x, P = lm.real("a"), lm.vector("x", "d"), lm.psd("P", "n")
FALSE = lm.Claim("false", then=lm.norm(x, 1) <= 2 * lm.norm(x))
OPEN = lm.Claim("open", then=lm.det(P) <= lm.prod(lm.diag(P)))
CLAIMS = [FALSE, OPEN, lm.Claim("true", then=a * a >= 0)]
TWO = Options(7, "quick", searches=2)


def plain(results):
    return [result.data() | {"seconds": 0} for result in results]


def eventually(condition):
    """Waits for another process. The bound only keeps a failure from hanging."""
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


@pytest.fixture
def searching(monkeypatch):
    """Puts a function of the task in the place of each search. Forked workers inherit the change."""
    monkeypatch.setattr(workers, "START_METHOD", "fork")
    return lambda search: monkeypatch.setattr(decide, "decide", search)


def test_the_searches_of_a_deep_check_run_side_by_side_with_seeds_of_their_own(searching, tmp_path):
    def search(task):
        (tmp_path / f"{os.getpid()} {task.options.seed}").touch()
        eventually(lambda: len({path.name.split()[0] for path in tmp_path.iterdir()}) == 2)
        return Decision("supported", evidence={"tried": 5, "admissible": 2})

    searching(search)
    (result,) = run([OPEN], Options(effort="deep"), jobs=2)
    assert len({path.name.split()[1] for path in tmp_path.iterdir()}) == EFFORTS["deep"].searches
    assert (result.verdict, result.evidence["tried"]) == ("supported", 5 * EFFORTS["deep"].searches)


def test_the_earlier_search_wins_even_if_it_ends_later(searching, tmp_path):
    def search(task):
        if task.proves:
            eventually((tmp_path / "ended").exists)
            time.sleep(0.2)
        (tmp_path / "ended").touch()
        return Decision("violated", witness={"x": "first" if task.proves else "second"})

    searching(search)
    assert run([FALSE], TWO, jobs=2)[0].witness == {"x": "first"}


def test_a_certain_verdict_ends_the_later_searches(searching):
    searching(lambda task: Decision("proved") if task.proves else time.sleep(10_000))
    (result,) = run([OPEN], replace(TWO, searches=50), jobs=2)
    assert (result.verdict, result.interrupted) == ("proved", False)


def test_the_timeout_is_for_the_whole_claim(searching, tmp_path):
    searching(lambda task: (tmp_path / str(task.options.seed)).touch() or time.sleep(0.3) or Decision("supported"))
    (result,) = run([OPEN], replace(TWO, searches=20, timeout=1))
    assert (result.verdict, result.reason, result.interrupted) == ("unknown", "it timed out after 1 s", True)
    assert len([*tmp_path.iterdir()]) <= 4


def test_more_searches_go_on_from_those_in_the_cache(searching, cache_folder, tmp_path):
    def search(task):
        with (tmp_path / "seeds").open("a") as file:
            print(task.options.seed, file=file)
        return Decision("unknown")

    searching(search)
    cached = [run([OPEN], replace(TWO, searches=count), cache=True)[0].cached for count in (2, 3, 3)]
    seeds = (tmp_path / "seeds").read_text().split()
    assert (cached, len(seeds), len(set(seeds))) == ([False, False, True], 3, 3)


SUPPORTED, SUSPECT = Decision("supported"), Decision("unknown", suspect={"a": "1"})
VIOLATED, UNDEFINED = (Decision(verdict, witness={"a": "1"}) for verdict in ("violated", "undefined"))
LOST = Decision("unknown", "it timed out", interrupted=True)


@pytest.mark.parametrize(
    ("decisions", "verdict", "interrupted"),
    [
        ([SUPPORTED, SUSPECT, SUPPORTED], "unknown", False),
        ([SUPPORTED, UNDEFINED], "undefined", False),
        ([UNDEFINED, SUSPECT], "unknown", False),
        ([UNDEFINED, SUSPECT, VIOLATED], "violated", False),
        ([SUPPORTED, LOST], "unknown", True),
        ([LOST, VIOLATED], "violated", True),
        ([UNDEFINED, Decision("proved")], "unknown", False),
    ],
)
def test_support_never_hides_what_another_search_saw(decisions, verdict, interrupted):
    decision = merged(decisions)
    assert (decision.verdict, decision.interrupted) == (verdict, interrupted)


@contextlib.contextmanager
def dask(folder, *arguments):
    loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    command = [sys.executable, "-m", "dask", *arguments, *loopback, "--scheduler-file", "scheduler.json"]
    process = psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for member in (process, *process.children(recursive=True)):
                member.kill()
        process.wait()


def address_in(folder):
    with contextlib.suppress(OSError, ValueError):
        return json.loads((folder / "scheduler.json").read_text())["address"]
    return None


def test_a_real_cluster(tmp_path, cli, monkeypatch):
    """One test, so that the cluster starts once however the tests are shared out."""
    with dask(tmp_path, "scheduler", "--port", "0") as scheduler:
        address = eventually(lambda: address_in(tmp_path))
        with monkeypatch.context() as patch:
            patch.setattr(cluster, "PATIENCE", 0.1)
            assert "no worker" in cli("check", "-e", "1 > 0", "--scheduler", address).err
        with dask(tmp_path, "worker", "--nthreads", "2"), Client(address, set_as_default=False) as client:
            here = plain(run(CLAIMS, TWO))
            assert [entry["verdict"] for entry in here] == ["violated", "supported", "proved"]
            assert here[1]["evidence"]["searches"] == 2
            assert plain(run(CLAIMS, TWO, jobs=2)) == here
            assert plain(run(CLAIMS, TWO, scheduler=address)) == here

            (tmp_path / "c.toml").write_text(lm.dumps([OPEN, FALSE]))
            done = cli("check", "c.toml", "--effort", "deep", "--timeout", 1, "--scheduler", address)
            assert "timed out after 1 s" in done.out
            assert "1 violated" in done.out

            def busy():
                return sum(client.run(lambda dask_worker: len(dask_worker.active_threads)).values())

            def interrupt(result):
                eventually(busy)
                raise KeyboardInterrupt

            with pytest.raises(KeyboardInterrupt):
                run([FALSE, OPEN], Options(effort="deep", searches=1), scheduler=address, on_result=interrupt)
            eventually(lambda: not busy())

            with monkeypatch.context() as patch, pytest.raises(lm.ClaimError, match="another version"):
                patch.setattr(cluster, "engine", lambda: str(os.getpid()))
                run([FALSE], TWO, scheduler=address)

            client.close()
            options = Options(effort="deep", searches=1)
            results = run([FALSE, OPEN], options, scheduler=address, on_result=lambda result: stop(scheduler))
            assert [(r.verdict, r.interrupted) for r in results] == [("violated", False), ("unknown", True)]


def stop(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.kill()


@pytest.mark.parametrize("address", ["", "nothing://127.0.0.1:1"])
def test_a_bad_address_exits_2(cli, address):
    done = cli("check", "-e", "1 > 0", "--scheduler", address)
    assert (done.status, "cannot reach a scheduler" in done.err) == (2, True)


def test_a_cluster_without_dask_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[cluster]" in cli("check", "-e", "1 > 0", "--scheduler", "").err


def test_a_report_from_the_cache_has_its_scripts_and_plots_without_making_them_again(cli, tmp_path, monkeypatch):
    k, s = lm.natural("k"), lm.sequence("s", start=1, next=lambda s, t: 2 * s[t])
    (tmp_path / "c.toml").write_text(lm.dumps(lm.Claim("c", then=s[k] <= 10)))
    cli("check", "c.toml", "--out", "first")
    monkeypatch.setattr(workers, "START_METHOD", "fork")
    monkeypatch.setattr("lemmata.checks.execution.illustrations.revisit", None)
    cli("check", "c.toml", "--out", "second")
    first, second = ((tmp_path / name / "witnesses/show-c.py").read_text() for name in ("first", "second"))
    assert first == second
    assert "is ringed" in (tmp_path / "second/report.html").read_text(encoding="utf-8")
