"""Runs a call in another process, which is killed from outside when it takes too long or grows too large.

The standard pools cannot end one call without breaking the others, and import the user's script again when they spawn.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import gc
import importlib
import itertools
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import IO, NoReturn

import psutil

from .calls import ENGINE_LOCK, Call, Ending, Lost, with_room

# A fork starts at once, with everything imported. Other systems cannot fork safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"

_SPAWNED = f"import sys; sys.path[:] = sys.argv[2:]; import {__name__} as w; w.serve_standard_streams(int(sys.argv[1]))"
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_POLL, _START_UP = 0.02, 60.0
_PR_SET_PDEATHSIG = 1
# A terminal sends these to all of its processes, and it is for the parent to decide what ends.
_FROM_THE_TERMINAL = {getattr(signal, name) for name in ("SIGINT", "SIGHUP") if hasattr(signal, name)}

is_worker = False
_imported_by_forks: list[str] = []


def can_fork() -> bool:
    return START_METHOD == "fork" and multiprocessing.get_start_method(allow_none=True) in (None, "fork")


def _import_what_forks_did() -> None:
    """Otherwise each fork would load the provers and the solvers anew."""
    while _imported_by_forks:
        with contextlib.suppress(ImportError), warnings.catch_warnings(action="ignore"):
            importlib.import_module(_imported_by_forks.pop(0))


def _end_with(parent: int) -> None:
    """A parent that is killed has no chance to stop its workers."""
    if sys.platform == "linux":
        # Unlike the thread, this works while native code holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch() -> None:
        while psutil.pid_exists(parent):
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _close_files_but(*own: int) -> None:
    """A copy here would keep a pipe or a socket open after the parent has closed it."""
    for low, high in itertools.pairwise([2, *sorted(own), os.sysconf("SC_OPEN_MAX")]):
        os.closerange(low + 1, high)


def _serve(parent: int, calls: IO[bytes], answers: IO[bytes]) -> NoReturn:
    global is_worker
    is_worker = True

    def send(kind: str, value: object = None) -> None:
        answers.write(pickle.dumps((kind, value)))
        answers.flush()

    try:
        # A collection would touch, and so copy, every page that a fork shares with its parent.
        gc.freeze()
        for number in _FROM_THE_TERMINAL:
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _end_with(parent)
        while True:
            function, arguments = pickle.load(calls)
            send("started")
            loaded = set(sys.modules)
            try:
                value = with_room(function, *arguments, lambda value: send("kept", value))
                send("imported", [name for name in [*sys.modules] if name not in loaded])
                send("returned", value)
            except Exception as error:
                send("raised", error)
    finally:
        os._exit(1)


def serve_standard_streams(parent: int) -> NoReturn:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a solver prints must not pass for an answer
    _serve(parent, sys.stdin.buffer, answers)


@cache
def _spawning_thread(parent: int) -> ThreadPoolExecutor:
    """Linux ends a worker with the thread that started it, so that thread has to last."""
    return ThreadPoolExecutor(1)


@dataclass
class _Watch:
    deadline: float
    started: float | None = None
    verdict: Lost | None = None


class Worker:
    """A process that takes one call after another, so that it imports the solvers once."""

    def __init__(self, process: psutil.Process, calls: IO[bytes], answers: IO[bytes]) -> None:
        self.process, self.calls, self.answers = process, calls, answers
        self.alive = True

    @classmethod
    def spawned(cls) -> Worker:
        command = [sys.executable, "-c", _SPAWNED, str(os.getpid()), *map(str, sys.path)]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        # In a session of its own, Ctrl-C cannot reach it while it is still importing.
        start = partial(psutil.Popen, command, **streams, env=_ONE_THREAD | os.environ, start_new_session=True)
        process = _spawning_thread(os.getpid()).submit(start).result()
        return cls(process, process.stdin, process.stdout)

    @classmethod
    def forked(cls, lasting: bool) -> Worker:
        """Forks a worker, with a pipe each way. A lasting one closes the other files that it inherits."""
        (their_calls, calls), (answers, their_answers), parent = os.pipe(), os.pipe(), os.getpid()
        try:
            # Python warns of other threads, as in a notebook. ENGINE_LOCK keeps them out of what a worker uses.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pid = os.fork()
            if not pid:
                os.close(calls)
                if lasting:
                    _close_files_but(their_calls, their_answers)
                _serve(parent, os.fdopen(their_calls, "rb"), os.fdopen(their_answers, "wb"))
        finally:
            # A fork must never return into its parent's code, even if Ctrl-C strikes as it starts.
            if os.getpid() != parent:
                os._exit(1)
        os.close(their_calls)
        os.close(their_answers)
        return cls(psutil.Process(pid), os.fdopen(calls, "wb"), os.fdopen(answers, "rb"))

    def stop(self) -> int | None:
        """Returns its exit code."""
        self.alive = False
        with contextlib.suppress(psutil.NoSuchProcess):
            self.process.kill()
        for stream in (self.calls, self.answers):
            with contextlib.suppress(OSError):
                stream.close()
        code: int | None = self.process.wait()
        return code

    def _guard(self, call: Call, watch: _Watch, over: threading.Event, cancelled: Callable[[], bool]) -> None:
        with contextlib.suppress(psutil.Error):
            # A fork counts its parent's pages as its own, so only growth is held against it.
            most = self.process.memory_info().rss + call.memory * 1e9
            while not watch.verdict and not over.wait(_POLL):
                if cancelled():
                    watch.verdict = Lost.stopped()
                elif time.monotonic() > watch.deadline:
                    watch.verdict = Lost.timed_out(call.timeout or 0)
                elif self.process.memory_info().rss > most:
                    watch.verdict = Lost(f"it needed more than {call.memory:g} GB of memory", "Raise --memory.")
            if watch.verdict:
                self.process.kill()

    def run(self, call: Call, cancelled: Callable[[], bool]) -> Ending:
        """Sends a call and waits for its end, while a thread enforces the caps on time and memory."""
        timeout = float("inf") if call.seconds is None else call.seconds
        watch, over = _Watch(time.monotonic() + _START_UP + timeout), threading.Event()
        request, kind, value, kept = pickle.dumps((call.function, call.arguments)), "", None, None
        guard = threading.Thread(target=self._guard, args=(call, watch, over, cancelled), daemon=True)
        guard.start()
        # Whatever cuts an answer short or garbles it, the worker is lost.
        with contextlib.suppress(Exception):
            self.calls.write(request)
            self.calls.flush()
            while kind not in ("returned", "raised"):
                kind, value = pickle.load(self.answers)
                if kind == "started":
                    watch.started = time.monotonic()
                    watch.deadline = watch.started + timeout
                elif kind == "kept":
                    kept = value
                elif kind == "imported" and can_fork():
                    _imported_by_forks.extend(value or ())
        over.set()
        guard.join()
        answered = kind in ("returned", "raised")
        code = self.stop() if watch.verdict or not answered else None
        if kind == "raised":
            assert isinstance(value, Exception)
            raise value
        seconds = 0.0 if watch.started is None else time.monotonic() - watch.started
        if answered:
            return Ending(value, None, seconds)
        how = f"was killed by signal {-int(code)}" if code and code < 0 else f"died with exit code {code}"
        return Ending(kept, watch.verdict or Lost(f"its worker {how}", "It may have run out of memory."), seconds)


class Workers:
    """Lends a worker to each thread that has a call to run."""

    def __init__(self, ready: int = 0, *, lasting: bool = False) -> None:
        # Only here is it safe to fork: later, another thread may hold a lock that the child would wait on for ever.
        self._idle: list[Worker] = []
        if ready and can_fork():
            with ENGINE_LOCK:
                _import_what_forks_did()
                self._idle = [Worker.forked(lasting) for _ in range(ready)]

    def run(self, call: Call, cancelled: Callable[[], bool]) -> Ending:
        try:
            worker, fresh = self._idle.pop(), False
        except IndexError:
            worker, fresh = Worker.spawned(), True
        try:
            ending = worker.run(call, cancelled)
        finally:
            if worker.alive:
                self._idle.append(worker)
        # One that died while it was idle is no fault of this call.
        return self.run(call, cancelled) if ending.lost and not (ending.seconds or fresh or cancelled()) else ending

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()


@cache
def lasting_workers(parent: int) -> Workers:
    """Spawned ones, which are slow to start, and so serve their parent until it ends."""
    atexit.register((workers := Workers()).close)
    return workers


_kept: list[tuple[object, int, Workers]] = []


def workers_for(subject: object) -> Workers:
    """One fork serves a series of short calls about one subject, each of which would take less time than a fork."""
    if not _kept or _kept[0][0] is not subject or _kept[0][1] != os.getpid():
        release_kept()
        _kept.append((subject, os.getpid(), Workers(1, lasting=True)))
    return _kept[0][2]


@atexit.register
def release_kept() -> None:
    while _kept:
        _, parent, workers = _kept.pop()
        if parent == os.getpid():
            workers.close()
