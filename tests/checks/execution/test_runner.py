"""One claim's crash or time-out costs only that claim, and the cache is replayed, not believed."""

import ctypes
import os
import resource
import signal
import sqlite3
import time
from dataclasses import replace

import psutil
import pytest

import lemmata as lm
from lemmata.checks import Decision, Options, run
from lemmata.checks.engine import conclusions, decide
from lemmata.checks.execution import workers
from lemmata.checks.execution.base_pool import Pool
from lemmata.checks.execution.cache import Cache
from lemmata.checks.execution.calls import Call
from lemmata.checks.execution.replay import replay_decision
from lemmata.checks.records.hints import Hints

QUICK = Options(effort="quick")
a, doomed = lm.real("a"), lm.real("doomed")
FALSE = lm.Claim("false", then=a < 3)
CLAIMS = [FALSE, lm.Claim("doomed", then=doomed < 3), lm.Claim("true", then=lm.pi > 3)]
(OF_A_FUNCTION,) = lm.loads(
    '[[claim]]\nid = "f"\nthen = "f(x) <= f(y)"\nfor = {f = "convex(d)", x = "vector(d)", y = "vector(d)"}'
)


@pytest.fixture
def sabotage(monkeypatch):
    """Makes something happen in place of the check of `doomed`. Forked workers inherit the change."""
    real = decide.decide

    def install(action):
        monkeypatch.setattr(workers, "START_METHOD", "fork")
        monkeypatch.setattr(decide, "decide", lambda t: action() if "doomed" in t.statement.variables else real(t))

    return install


def hang_in_native_code():
    """It holds the interpreter and is deaf to polite signals, as a solver may be."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    ctypes.PyDLL(None).sleep(60)


def fill_memory():
    held = b"x" * 400_000_000
    time.sleep(60)
    return held


def stored(claim):
    cache = Cache()
    return cache.get(cache.key(claim, Hints(), QUICK), 0)


@pytest.mark.parametrize(
    ("action", "timeout", "reason"),
    [
        (lambda: 1 / 0, None, "crashed: ZeroDivisionError"),
        (lambda: 1 / 0, 60, "crashed: ZeroDivisionError"),
        (lambda: os._exit(9), 60, "died with exit code 9"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), 60, "killed by signal 9"),
        (hang_in_native_code, 1.5, "timed out after 1.5 s"),
        (fill_memory, 60, "more than 0.2 GB"),
        (lambda: bytes(2**60), None, "ran out of memory"),
    ],
)
def test_a_failure_makes_one_claim_unknown_and_is_not_cached(sabotage, cache_folder, action, timeout, reason):
    sabotage(action)
    before = psutil.Process().children()
    results = run(CLAIMS, replace(QUICK, timeout=timeout, memory=0.2), cache=True)
    assert [result.verdict for result in results] == ["violated", "unknown", "proved"]
    assert reason in results[1].reason
    assert [stored(claim) is not None for claim in CLAIMS] == [True, False, True]
    assert set(psutil.Process().children()) <= set(before)


def test_a_worker_that_dies_while_idle_costs_nothing(monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", "fork")
    before = set(psutil.Process().children())

    def kill(result):
        for worker in set(psutil.Process().children()) - before:
            worker.kill()
            os.waitid(os.P_PID, worker.pid, os.WEXITED | os.WNOWAIT)

    results = run(CLAIMS[:2], replace(QUICK, timeout=60), on_result=kill)
    assert [result.verdict for result in results] == ["violated", "violated"]


@pytest.mark.parametrize(
    ("claim", "action", "timeout"),
    [(FALSE, hang_in_native_code, 1), (FALSE, lambda: 1 / 0, None), (OF_A_FUNCTION, lambda: os._exit(9), 60)],
)
def test_a_failure_while_shrinking_keeps_the_violation(monkeypatch, cache_folder, claim, action, timeout):
    monkeypatch.setattr(workers, "START_METHOD", "fork")
    monkeypatch.setattr(conclusions, "smallest", lambda arena, found: action())
    (result,) = run([claim], replace(QUICK, timeout=timeout), cache=True)
    assert (result.verdict, result.interrupted, stored(claim)) == ("violated", True, None)
    assert "not shrunk" in result.details[-1]
    assert replay_decision(claim.statement, result.data()).accepted


def test_the_command_line_still_reports_the_others(sabotage, cli, tmp_path):
    sabotage(lambda: time.sleep(60))
    (tmp_path / "c.toml").write_text(lm.dumps(CLAIMS))
    result = cli("check", "c.toml", "--effort", "quick", "--jobs", "1", "--timeout", "1.5")
    assert result.status == 1
    assert "1 violated, 1 unknown, 1 proved" in result.out
    assert "timed out" in (tmp_path / "lemmata-report" / "report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("timeout", [None, 60])
def test_a_circle_that_shows_only_in_a_run_is_bad_input(timeout):
    z = lm.sequence("z", start=0, next=lambda z, t: z[lm.max(2 * t, 0)])
    with pytest.raises(lm.ClaimError, match="claim `loop`: the definition of `z` is circular"):
        lm.check(lm.Claim("loop", then=z[5] > 0), timeout=timeout)


def test_workers_that_are_spawned_give_the_same_results(monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", "spawn")
    assert lm.check(FALSE, effort="quick", timeout=60).witness == lm.check(FALSE, effort="quick").witness


def test_the_cache_knows_a_claim_by_its_mathematics(cache_folder):
    run([FALSE], QUICK, cache=True)
    renamed, changed = lm.Claim("other", then=a < 3, expect="violated"), lm.Claim("false", then=a < 4)
    results = run([renamed, changed], QUICK, cache=True)
    assert [(result.id, result.cached) for result in results] == [("other", True), ("false", False)]
    assert not run([FALSE], replace(QUICK, effort="normal"), cache=True)[0].cached


@pytest.mark.parametrize("change", [{"witness": {"a": "0"}}, {"verdict": "proved"}, {"certificate": {}}])
def test_a_cached_certificate_is_replayed(cache_folder, change):
    (first,) = run([FALSE], QUICK, cache=True)
    Cache().put(Cache.key(FALSE, Hints(), QUICK), 0, Decision(**first.data() | change))
    (second,) = run([FALSE], QUICK, cache=True)
    assert (second.cached, second.verdict, second.witness) == (False, "violated", first.witness)


def test_a_damaged_cache_costs_a_warning(cache_folder):
    (cache_folder / "cache.db").write_text("not a database" * 100)
    with pytest.warns(UserWarning, match="safe to delete"):
        assert run([FALSE], QUICK, cache=True)[0].verdict == "violated"


def test_a_damaged_entry_is_computed_again(cache_folder):
    run([FALSE], QUICK, cache=True)
    with sqlite3.connect(cache_folder / "cache.db") as database:
        database.execute("UPDATE Cache SET value = substr(value, 1, 20)")
    with pytest.warns(UserWarning, match="safe to delete"):
        assert not run([FALSE], QUICK, cache=True)[0].cached
    assert run([FALSE], QUICK, cache=True)[0].cached


def test_the_python_api_uses_no_cache(cache_folder):
    assert [result.id for result in lm.check_all(CLAIMS, effort="quick")] == ["false", "doomed", "true"]
    assert list(cache_folder.iterdir()) == []


def test_a_loop_of_calls_maps_no_memory_at_any_depth():
    def page_faults(depth):
        if depth:
            return page_faults(depth - 1)
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        for _ in range(1000):
            (lambda: (lambda: None)())()
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

    calls = (Call(lambda depth, keep: page_faults(depth), (depth,)) for depth in range(300))
    assert max(Pool().submit(call).result().value for call in calls) < 100
