"""Signals, closed pipes, threads, and a mistake that shows only as a claim runs."""

import os
import pickle
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import mpmath
import psutil
import pytest

import lemmata as lm
from lemmata.checks import Options, run
from lemmata.checks.engine import decide
from lemmata.checks.execution import workers
from lemmata.checks.execution.cache import Cache
from lemmata.reports import read_results
from tests.api.test_testing import pytest_in

a = lm.real("a")
ONE, TWO = (lm.Claim(name, then=a < bound, expect="violated") for name, bound in (("one", 1), ("two", 2)))
# It says that it has begun, and then holds the interpreter and hears no signal, as python-flint does.
DEAF = """
import ctypes, os, signal, sys
import lemmata as lm
from lemmata.checks.engine import decide
from lemmata.checks.execution import workers
from lemmata.checks.execution import illustrations

def deaf(*arguments):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    os.write(1, b"begun\\n")
    ctypes.PyDLL(None).sleep(600)

workers.START_METHOD = "fork"
"""


def stopped(folder, program, *signals):
    command, streams = [sys.executable, "-c", DEAF + program], {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, start_new_session=True, encoding="utf-8", **streams) as process:
        try:
            assert process.stdout.readline() == "begun\n"
            for number in signals:
                os.killpg(process.pid, number)
            out, err = process.communicate(timeout=100)
        finally:
            process.kill()
    return process.returncode, out, err


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGHUP, signal.SIGHUP]], ids=str)
def test_a_signal_leaves_a_report_though_a_script_would_never_end(tmp_path, cache_folder, signals):
    (tmp_path / "c.toml").write_text(lm.dumps([ONE, TWO]))
    program = """
from lemmata.cli import main
illustrations.revisit, sys.argv = deaf, ["lemmata", "check", "c.toml", "--effort", "quick", "--jobs", "1"]
main()
"""
    status, out, err = stopped(tmp_path, program, *signals)
    assert (status, "may lack some scripts" in out, "Traceback" in err) == (130, True, False)
    assert [entry["verdict"] for entry in read_results(tmp_path / "lemmata-report/results.json")] == ["violated"] * 2


@pytest.mark.parametrize(
    "call", ["check(c)", "check(c, at={'a': 0})", "check_all([c])", "assert_holds(c)", "ablate(c)", "sharpen(c, 'C')"]
)
def test_ctrl_c_ends_a_check_from_python(tmp_path, call):
    program = f"c = lm.Claim('c', then=lm.real('a') < lm.let('C', 3))\ndecide.decide = deaf\nlm.{call}"
    status, _, err = stopped(tmp_path, program, signal.SIGINT)
    assert (status, "KeyboardInterrupt" in err.splitlines()) == (-signal.SIGINT, True)


@pytest.mark.parametrize(
    ("arguments", "written"),
    [(["check"], "report.html"), (["ablate"], "ablate.json"), (["show", "--toml"], None), (["list"], None)],
)
def test_a_closed_pipe_changes_nothing(tmp_path, cache_folder, arguments, written):
    (tmp_path / "c.toml").write_text(lm.dumps([lm.Claim(name, then=lm.pi > 3) for name in "cd"]))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "lemmata", *arguments, "c.toml"]
        assert subprocess.run(command, cwd=tmp_path, stdout=pipe, stderr=pipe).returncode == 0
    assert written is None or (tmp_path / "lemmata-report" / written).exists()


def test_threads_get_the_results_of_one_and_leave_the_precision_alone():
    x = lm.vector("x", 2)
    claims = [lm.Claim("c", then=lm.exp(lm.norm(x)) < lm.sqrt(bound)) for bound in range(2, 8)]

    def check(claim):
        return lm.check(claim, effort="quick").data() | {"seconds": 0}

    precisions, interval = (flint.ctx.prec, mpmath.mp.prec), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as threads:
            found = threads.map(check, claims)
            alone = [*map(check, claims)]
    finally:
        sys.setswitchinterval(interval)
    assert ([*found], (flint.ctx.prec, mpmath.mp.prec)) == (alone, precisions)


def test_instances_of_one_claim_share_a_worker_that_holds_no_file_open(monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", "fork")
    claim, (reader, writer), seen = lm.Claim("c", then=a < 1), os.pipe(), []
    for value, verdict in ((0, "supported"), (2, "violated")):
        assert lm.check(claim, at={a: value}).verdict == verdict
        seen.append(psutil.Process().children())
    os.close(writer)
    with os.fdopen(reader, "rb", buffering=0) as pipe:
        os.set_blocking(reader, False)
        assert (pipe.read(1), seen[0]) == (b"", seen[1])


def test_a_mistake_that_shows_in_a_run_costs_one_claim(cli, monkeypatch):
    def mistaken(task):
        if task.statement == ONE.statement:
            raise lm.ClaimError("it is circular", "Mend it.")
        return real(task)

    real = decide.decide
    monkeypatch.setattr(workers, "START_METHOD", "fork")
    monkeypatch.setattr(decide, "decide", mistaken)
    Path("c.toml").write_text(lm.dumps([lm.Claim("one", then=a < 1, expect="unknown"), TWO]))
    done = cli("check", "c.toml", "--effort", "deep", "--jobs", 1, "--junit", "j.xml")
    assert (done.status, "error: claim `one`: it is circular" in done.err) == (2, True)
    assert [entry["verdict"] for entry in read_results(Path("lemmata-report/results.json"))] == ["unknown", "violated"]
    assert 'errors="1"' in Path("j.xml").read_text()
    assert [bool(result.error) for result in lm.check_all([ONE, TWO], effort="quick")] == [True, False]


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_row_of_the_cache_runs_no_code_and_deletes_no_file(cache_folder, tmp_path):
    run([ONE], Options(effort="quick"), cache=True)
    (mine := tmp_path / "mine").write_bytes(code := pickle.dumps(Touch(tmp_path / "made")))
    for value in (code, None):
        with sqlite3.connect(cache_folder / "cache.db") as database:
            database.execute("UPDATE Cache SET mode = 4, value = ?, filename = ?", (value, str(mine)))
        with pytest.warns(UserWarning, match="safe to delete"):
            assert not run([ONE], Options(effort="quick"), cache=True)[0].cached
    assert [*tmp_path.iterdir()] == [mine]
    Cache().write("large", large := os.urandom(100_000).hex())
    assert Cache().read("large") == large


def test_the_plugin_passes_over_a_lazy_proxy_and_ends_a_claim_that_hangs(tmp_path, cache_folder):
    module = """
import time
import lemmata as lm
from lemmata import checks
from lemmata.checks.engine import decide

class Proxy:
    @property
    def __class__(self):
        raise RuntimeError("there is no request")

proxies, by_name = [Proxy()], {"request": Proxy()}
request = Proxy()
claim = lm.Claim("hangs", then=lm.pi > 3)
decide.decide, checks.TIMEOUTS["normal"] = lambda task: time.sleep(600), 0.2
"""
    done = pytest_in(tmp_path, {"test_m.py": module})
    assert (done.returncode, "timed out after 0.2 s" in done.stdout) == (1, True)


def test_the_checks_of_sharpen_share_one_worker_that_ends_with_it(monkeypatch):
    started, forked = [], workers.Worker.forked
    monkeypatch.setattr(workers, "START_METHOD", "fork")
    monkeypatch.setattr(workers.Worker, "forked", lambda lasting: started.append(forked(lasting)) or started[-1])
    found = lm.sharpen(lm.Claim("c", given=a < 2, then=a < lm.let("C", 1)), "C", tolerance=0.1, effort="quick")
    assert (found.gap is not None, [worker.alive for worker in started]) == (True, [False])


def test_a_program_may_check_and_write_its_report_as_it_exits(tmp_path):
    program = """
import atexit, lemmata as lm
claim = lm.Claim("c", then=lm.real("a") < 1)
lm.check(claim, effort="quick")
atexit.register(lambda: lm.write_report([lm.check(claim, effort="quick")], "out"))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert (done.stderr, (tmp_path / "out/witnesses/show-c.py").exists()) == ("", True)
